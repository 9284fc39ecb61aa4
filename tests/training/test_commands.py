"""`dtvet simulate`, `train` and `evaluate`, on a small simulated survey."""

import json
import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtvet.classify.models import load_models
from dtvet.cli import main
from dtvet.errors import DtvetError, UsageError
from dtvet.io.read import read_file
from dtvet.simulate.survey import demo_trial, write_trial
from dtvet.training.dataset import load_set, save_set
from dtvet.training.evaluate import Evaluation
from dtvet.training.generate import generate, stored_trials
from dtvet.training.hosts import Plan, find_hosts
from dtvet.training.progress import Cancelled, Progress
from dtvet.training.recipes import RECIPES, Recipe
from dtvet.training.train import train

# Rich in the planets that the papers' forests learn from, so that a few trials are enough.
RICH = Recipe({"kepler": 3, "giant": 3, "circular": 2, "untouched": 2})


def write_hosts(folder, numbers):
    for number in numbers:
        trial = demo_trial(20 * number + 2)  # untouched
        curve = trial.curve.select(np.arange(600))
        write_trial(replace(trial, curve=curve), folder / f"{number}.fits")
    return folder


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return write_hosts(tmp_path_factory.mktemp("hosts"), range(10))


@pytest.fixture(scope="module")
def trained(folder, tmp_path_factory):
    out, shares = tmp_path_factory.mktemp("models") / "own.npz", []
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(RECIPES, "survey", RICH)
        train(
            find_hosts([folder]), out, trials=40, workers=1, progress=lambda _, x: shares.append(x)
        )
    assert shares == sorted(shares) and shares[-1] == pytest.approx(1)
    return out


def test_simulate_writes_curves_with_the_dips_of_its_truth_table(folder, tmp_path):
    call = ["simulate", str(folder), "--out", str(tmp_path), "--trials", "3", "--kind", "giant"]
    assert main(call) == 0
    truth = pd.read_csv(tmp_path / "truth.csv")
    assert len(truth) == 3
    for row in truth.itertuples():
        curve = read_file(tmp_path / "curves" / row.source)
        nearest = np.abs(curve.time + curve.time_offset - row.epoch_bjd).argmin()
        assert 1e6 * (1 - curve.flux[nearest]) == pytest.approx(row.depth_ppm, rel=0.3, abs=3000)
    assert main(call) == 2  # and overwrites nothing


def test_training_records_its_hosts_and_can_be_refitted_and_moved(trained, tmp_path, capsys):
    models = load_models(trained)
    assert models.hosts == tuple(f"SIM {20 * number + 3:04d}" for number in range(10))
    again = tmp_path / "a" / "again.npz"
    assert main(["train", "--work", str(trained.with_suffix(".work")), "--out", str(again)]) == 0
    assert "weaker than a random feature" in capsys.readouterr().out
    moved = load_models(again.parent.rename(tmp_path / "b") / again.name)
    assert moved.digest == models.digest
    assert len(load_set(tmp_path / moved.training_set)) == 40


def test_only_recovered_planets_are_positives(trained):
    data = stored_trials(trained.with_suffix(".work"))
    assert set(data.column("kind")[data.planet]) == {"kepler", "giant"}
    ratio = (data.with_features(["vet_period"]).features[:, 0] / data.column("period"))[data.planet]
    assert np.nanmedian(np.abs(ratio - 1)) < 1e-3


def test_workers_resume_a_cancelled_run_and_give_the_same_trials(folder, trained, tmp_path):
    plan, work = Plan(find_hosts([folder]), RICH), trained.with_suffix(".work")
    with pytest.raises(Cancelled):
        generate(plan, 40, tmp_path, workers=1, progress=Progress(cancelled=lambda: True))
    made, expected = generate(plan, 40, tmp_path, workers=2), stored_trials(work)
    np.testing.assert_array_equal(made.features, expected.features)
    kept = tmp_path / "trials-000000.npz"
    stamp = kept.stat().st_mtime_ns
    (tmp_path / "trials-000001.npz").unlink()
    assert len(generate(plan, 20, tmp_path)) == 20 and kept.stat().st_mtime_ns == stamp
    with pytest.raises(UsageError, match="differ in their seed"):
        generate(replace(plan, seed=5), 40, tmp_path)


def test_a_rounded_training_set_keeps_values_to_half_a_per_cent(trained, tmp_path):
    data = stored_trials(trained.with_suffix(".work"))
    save_set(data, tmp_path / "small.npz", rounded=True)
    rounded = load_set(tmp_path / "small.npz").features
    np.testing.assert_allclose(rounded, data.features, rtol=0.004, atol=1e-37)


def test_evaluation_leaves_out_the_hosts_that_trained_the_model(folder, trained, tmp_path, capsys):
    options = ["--model", str(trained), "--out", str(tmp_path / "out"), "--trials", "20"]
    assert main(["evaluate", str(folder), *options]) == 1
    assert "all 10 stars trained own" in capsys.readouterr().err
    with pytest.raises(DtvetError, match="trained own"):
        Evaluation.of(stored_trials(trained.with_suffix(".work")), load_models(trained))

    mixed = write_hosts(shutil.copytree(folder, tmp_path / "mixed"), range(10, 14))
    (mixed / "broken.fits").write_bytes(b"SIMPLE")
    assert main(["evaluate", str(mixed), *options]) == 1
    assert "broken.fits" in capsys.readouterr().err
    figures = json.loads((tmp_path / "out" / "figures.json").read_text())
    assert (figures["hosts"], figures["hosts_left_out"]) == (4, 10)
    assert (tmp_path / "out" / "report.html").read_text().count("<img") == 8
