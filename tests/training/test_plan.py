"""Hosts, recipes, the numbered trials of a plan, and progress reports."""

from collections import Counter
from dataclasses import astuple, replace

import numpy as np
import pytest

from dtvet.errors import DtvetError, InputError
from dtvet.io.options import ReadOptions
from dtvet.lightcurve import Star
from dtvet.simulate.trials import Conditions
from dtvet.training import recipes
from dtvet.training.hosts import Plan, find_hosts
from dtvet.training.progress import Cancelled, Progress
from dtvet.training.recipes import RECIPES, Recipe
from tests.training.synthetic import write_hosts

UNTOUCHED = Recipe({"untouched": 1})
TRAINING_MIX = {
    **{"planet": 17, "giant": 8, "multi": 3, "kepler": 8, "ngts": 5},
    **{"circular": 9, "eccentric": 8, "twin": 3, "contact": 2, "blend": 14},
    **{"sinusoid": 5, "spots": 3, "pulsator": 2, "untouched": 7, "inverted": 6},
}
DTARPS_MIX = {"kepler": 25, "circular": 11, "eccentric": 11, "sinusoid": 11, "untouched": 42}
EVALUATION_MIX = {
    **{"census": 22, "planet": 10, "giant": 5, "kepler": 9, "ngts": 2, "circular": 6},
    **{"eccentric": 6, "twin": 2, "blend": 6, "sinusoid": 6, "untouched": 14, "inverted": 12},
}


def write_table(path, flux):
    rows = (f"{2459000 + index / 48},{value}" for index, value in enumerate(flux))
    path.write_text("\n".join(["bjd,flux", *rows]))
    return path


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        ("survey", (TRAINING_MIX, (0.18, 0.15, 0.1, 0, 0.4, 0), 0.08, 0, 0)),
        ("general", (TRAINING_MIX, (0.18, 0.22, 0.12, 0.25, 0.5, 0.25), 0.08, 0.09, 0.03)),
        ("dtarps", (DTARPS_MIX, (0,) * 6, 0, 0, 0)),
        ("ngts", ({"ngts": 1, "untouched": 1}, (0,) * 6, 0, 0, 0)),
        ("evaluation", (EVALUATION_MIX, (0,) * 6, 0, 0, 0)),
    ],
)
def test_recipe_has_the_mix_behind_the_published_figures(name, expected):
    assert astuple(RECIPES[name]) == expected


def test_papers_forests_learn_from_the_documented_kinds():
    common = {"circular", "eccentric", "twin", "sinusoid", "untouched", "inverted"}
    assert list(map(set, recipes.DTARPS)) == [{"kepler", "giant"}, common]
    others = common | {"contact", "spots", "pulsator"}
    assert list(map(set, recipes.NGTS)) == [{"ngts", "giant"}, others]


def test_find_hosts_sorts_by_id_and_applies_stellar_parameters(host_directory):
    hosts = find_hosts([host_directory], parameters={"H 1": Star(radius=0.5)})
    assert [star.star_id for star in hosts.stars] == ["H 0", "H 1", "H 2", "H 3"]
    assert [hosts.read(index).star.radius for index in range(3)] == [1, 0.5, 1]
    assert [star.star_id for star in hosts.without(["H 0", "H 2"]).stars] == ["H 1", "H 3"]


def test_find_hosts_raises_without_a_readable_star(tmp_path):
    (tmp_path / "empty.fits").touch()
    with pytest.raises(DtvetError, match=r"empty\.fits"):
        find_hosts([tmp_path])


def test_host_needs_100_points_with_noise(tmp_path):
    flux = np.random.default_rng(0).normal(1, 1e-3, 100)
    assert len(find_hosts([write_table(tmp_path / "valid.csv", flux)]).read(0)) == 100
    for name, invalid in (("short", flux[:99]), ("steps", 1 + (np.arange(200) // 20) / 64)):
        with pytest.raises(InputError, match="needs 100 points, with noise"):
            find_hosts([write_table(tmp_path / f"{name}.csv", invalid)]).read(0)


def test_every_star_hosts_one_trial_before_any_hosts_two(host_directory):
    def list_host_ids(seed):
        plan = Plan(find_hosts([host_directory]), UNTOUCHED, seed)
        return [plan.trial(index, []).curve.star_id for index in range(8)]

    ids = list_host_ids(0)
    assert sorted(ids[:4]) == ["H 0", "H 1", "H 2", "H 3"] and ids[4:] == ids[:4]
    assert list_host_ids(1) != ids


def test_trial_depends_only_on_seed_and_index(host_directory):
    def draw_period(seed, index):
        plan = Plan(find_hosts([host_directory]), Recipe({"sinusoid": 1}), seed)
        return plan.trial(index, []).signals[0].period

    periods = [draw_period(*key) for key in ((0, 1), (1, 0), (1, 1), (0, 5), (0, 1))]
    assert len(set(periods)) == 4 and periods[0] == periods[-1]


def test_plan_draws_kinds_and_simulated_hosts_in_the_recipes_proportions(host_directory):
    recipe = Recipe({"untouched": 3, "inverted": 1}, Conditions(no_parameters=1))
    plan = Plan(find_hosts([host_directory]), replace(recipe, space=0.6, ground=0.25))
    trials = [plan.trial(index, []) for index in range(300)]
    assert np.mean([trial.kind == "inverted" for trial in trials]) == pytest.approx(0.25, abs=0.06)
    assert np.isnan([trial.curve.star.radius for trial in trials]).all()
    simulated = {i: t.curve for i, t in enumerate(trials) if not t.curve.star_id.startswith("H ")}
    assert all(curve.star_id == f"simulated {index}" for index, curve in simulated.items())
    fields = Counter(curve.segments[0].field for curve in simulated.values())
    assert fields == pytest.approx({"simulated space": 180, "simulated ground": 75}, abs=20)


def test_plan_records_an_unreadable_host_and_tries_another(tmp_path):
    short = write_table(write_hosts(tmp_path, 1) / "short.csv", 1 + np.sin(np.arange(99)) / 100)
    plan, failures = Plan(find_hosts([tmp_path]), UNTOUCHED), []
    assert [plan.trial(index, failures).curve.star_id for index in range(2)] == ["H 0"] * 2
    assert set(failures) == {(str(short), "a host needs 100 points, with noise")}
    assert replace(plan, hosts=plan.hosts.without(["H 0"])).trial(0, []) is None


def test_progress_maps_nested_stages_onto_the_whole_job():
    reports = []
    inner = Progress(lambda *report: reports.append(report)).part("a", 0.5, 1).part("b", 0.25, 0.5)
    inner(0.5)
    assert reports == [("a", 0.5), ("b", 0.625), ("b", 0.6875)]


def test_progress_raises_once_cancelled():
    progress = Progress(cancelled=iter([False, True]).__next__)
    progress(0.1)
    with pytest.raises(Cancelled):
        progress(0.2)


def test_hosts_are_read_with_the_reading_options(tmp_path):
    values = np.random.default_rng(0).normal(10, 0.01, 101)
    hosts = find_hosts(
        [write_table(tmp_path / "a.csv", values)], ReadOptions(value_kind="magnitude")
    )
    assert hosts.read(0).flux == pytest.approx(10 ** (-0.4 * (values - np.median(values))))
