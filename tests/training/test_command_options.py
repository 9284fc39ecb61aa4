"""Each option of `dtvet train` and `evaluate`. Searching and fitting are stubs."""

from dataclasses import replace
from io import StringIO
from types import SimpleNamespace

import numpy as np
import pytest
from tqdm import tqdm

from dtvet.classify.models import SOM_FEATURES, load_models, save_models
from dtvet.cli import main
from dtvet.cli.trials import progress_bar
from dtvet.settings import Settings
from dtvet.training.dataset import load_set
from dtvet.training.recipes import RECIPES
from tests.training.synthetic import make_training_set

SHARED_OPTIONS = "--trials 31 --seed 6 --workers 3 --period-max 9 --time-offset 2457000"
NOTES = {
    **{"trials": 40, "candidates": 55, "planets": 12, "cross_validated": {"auc": 0.875}},
    "ngts": {
        "parameters": {"max_depth": 8},
        "wd_out_of_bag_accuracy": 0.75,
        "nd_out_of_bag_accuracy": 0.5,
        "weaker_than_random": ["orion_rank"],
        "fields": [{"field": "north", "differs": False}, {"field": "south", "differs": True}],
    },
}


@pytest.fixture
def stubs(monkeypatch):
    """The arguments that reach the slow stages, and the training set that the search returns."""
    record = SimpleNamespace(training_set=make_training_set(["giant", "twin", "untouched"] * 3))

    def generate(plan, trial_count, directory, settings, workers, progress):
        record.plan = plan
        record.search = (plan.recipe, plan.seed, trial_count, directory, settings, workers)
        return record.training_set

    def make_sidra_stars(plan, host_count, directory, progress):
        record.sidra = (host_count, directory)

    def fit_models(training_set, stars, name, grid_search, progress):
        record.grid_search = grid_search
        return replace(load_models(), name=name, hosts=("a", "b"), notes=NOTES)

    monkeypatch.setattr("dtvet.training.train.generate", generate)
    monkeypatch.setattr("dtvet.training.train.training_stars", make_sidra_stars)
    monkeypatch.setattr("dtvet.training.train.fit_models", fit_models)
    monkeypatch.setattr("dtvet.training.evaluate.generate", generate)
    monkeypatch.setattr("dtvet.training.evaluate.write_report", lambda *_: None)
    return record


def run_command(command, host_directory, output_path, *options):
    return main([command, str(host_directory), "--out", str(output_path), *map(str, options)])


def split_lines(text):
    return [" ".join(line.split()) for line in text.splitlines()]


def test_train_defaults_and_summary(stubs, host_directory, tmp_path, capsys):
    path = tmp_path / "new" / "own.npz"
    assert run_command("train", host_directory, path) == 0
    work = path.with_name("own.work")
    assert stubs.search == (RECIPES["survey"], 0, 5000, work, Settings(), None)
    assert (stubs.sidra, stubs.grid_search) == ((2500, work), False)
    assert split_lines(capsys.readouterr().out)[:-1] == [
        "40 trials on 2 stars gave 55 candidates, of which 12 are planets. "
        "Cross-validated by star:",
        "score",
        "AUC, recovered planets against negatives 0.8750",
        "NGTS's forest: max_depth 8",
        "out-of-bag accuracy: 0.7500",
        "dropped as weaker than a random feature: orion_rank",
        "fields whose real candidates score differently: south",
    ]
    models, stored = load_models(path), load_set(path.with_name("own.training.npz"))
    assert (models.name, models.training_set) == ("own", str(path.with_name("own.training.npz")))
    assert set(stored.names) == set(models.score.names) - set(SOM_FEATURES)
    expected = stubs.training_set.with_features(stored.names).features
    assert 0.002 < np.abs(stored.features / expected - 1).max() < 0.004


def test_train_passes_each_option(stubs, host_directory, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("dtvet.training.train.MOST_KEPT", 7)
    stubs.training_set = replace(stubs.training_set, failures=(("a.fits", "empty"),) * 2)
    (tmp_path / "stars.csv").write_text("star_id,radius\nH 0,0.5\n")
    options = f"{SHARED_OPTIONS} --recipe general --name mine --grid-search".split()
    options += ["--work", tmp_path / "work", "--stars", tmp_path / "stars.csv"]
    assert run_command("train", host_directory, tmp_path / "own.npz", *options) == 1
    assert capsys.readouterr().err == "dtvet: a.fits: empty\n"
    assert stubs.search == (RECIPES["general"], 6, 31, tmp_path / "work", Settings(period_max=9), 3)
    assert (stubs.sidra, stubs.grid_search) == ((15, tmp_path / "work"), True)
    assert (stubs.plan.hosts.options.time_offset, stubs.plan.hosts.read(0).star.radius) == (
        2457000,
        0.5,
    )
    stored = load_set(tmp_path / "own.training.npz")
    assert load_models(tmp_path / "own.npz").name == "mine"
    assert (stored.trial.tolist(), stored.failures) == (list(range(7)), ())


@pytest.mark.parametrize("name", ["models.txt", "directory.npz"])
def test_train_refuses_output_that_is_not_an_npz_file(
    stubs, host_directory, tmp_path, capsys, name
):
    (tmp_path / "directory.npz").mkdir()
    assert run_command("train", host_directory, tmp_path / name) == 2
    assert "ends in .npz" in capsys.readouterr().err


def test_evaluate_defaults_and_table(stubs, host_directory, tmp_path, capsys):
    assert run_command("evaluate", host_directory, tmp_path) == 0
    assert stubs.search == (RECIPES["evaluation"], 1, 2000, tmp_path / "trials", Settings(), None)
    lines = split_lines(capsys.readouterr().out)
    assert lines[0] == "score score_dtarps score_ngts_wd score_ngts_nd"
    assert "Usual threshold 0.5000 0.3000 0.5000 0.5000" in lines
    assert "DTARPS's recipe: number of negatives 3 3 3 3" in lines
    assert lines[-1] == f"Wrote {tmp_path / 'report.html'}"


def test_evaluate_passes_each_option(stubs, host_directory, tmp_path, capsys):
    save_models(replace(load_models(), name="own", hosts=("H 2",)), tmp_path / "own.npz")
    options = [*SHARED_OPTIONS.split(), "--recipe", "ngts", "--work", tmp_path / "work"]
    assert (
        run_command("evaluate", host_directory, tmp_path, *options, "--model", tmp_path / "own.npz")
        == 0
    )
    assert stubs.search == (RECIPES["ngts"], 6, 31, tmp_path / "work", Settings(period_max=9), 3)
    assert capsys.readouterr().out.startswith("Stars left out because they trained own: 1\n")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("train --trials 0", "'0' is not a whole number above 0"),
        ("train --workers 1.5", "'1.5' is not a whole number above 0"),
        ("train --seed -1", "'-1' is not a whole number of 0 or more"),
        ("train --recipe dtarps", "invalid choice"),
        ("evaluate --trials 1 --seed 0", "required: INPUT"),
    ],
)
def test_invalid_option_exits_with_status_2(arguments, message, tmp_path, capsys):
    with pytest.raises(SystemExit, match="2"):
        main([*arguments.split(), "--out", str(tmp_path / "own.npz")])
    assert message in capsys.readouterr().err


def test_progress_bar_shows_the_stage_and_the_fraction(monkeypatch):
    bar = tqdm(total=1.0, file=StringIO())
    monkeypatch.setattr("dtvet.cli.trials.tqdm", lambda **_: bar)
    with progress_bar() as report_progress:
        for stage, fraction, expected in (("a", 0.25, 0.25), ("b", 0.5, 0.5), ("b", 1.25, 1)):
            report_progress(stage, fraction)
            assert (bar.desc, bar.n) == (stage, expected)
