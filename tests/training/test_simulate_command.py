"""`dtvet simulate`: its options, its files and its truth table."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtvet.cli import main
from dtvet.io.read import read_file
from dtvet.simulate.survey import demo_trial
from dtvet.training.hosts import Plan, find_hosts
from dtvet.training.recipes import RECIPES
from dtvet.training.simulate import simulate


def run_simulate(output_directory, *arguments):
    return main(["simulate", *map(str, arguments), "--out", str(output_directory)])


def assert_output_matches(directory, trials, hosts):
    rows = []
    for index, (trial, host) in enumerate(zip(trials, hosts, strict=True), 1):
        names = (f"SIM{index:04d}.fits", f"SIM {index:04d}")
        curve = read_file(directory / "curves" / names[0])
        assert curve.star_id == names[1]
        np.testing.assert_allclose(
            curve.flux, trial.curve.flux / np.median(trial.curve.flux), rtol=1e-6
        )
        for s in trial.signals:
            sizes = (s.duration * 24, s.depth * 1e6, s.radius_earth, s.snr(trial.noise))
            rows.append((*names, host, trial.kind, s.period, s.epoch + 2457000, *sizes))
    columns = ["source", "star_id", "host", "kind", "period_days", "epoch_bjd"]
    columns += ["duration_hours", "depth_ppm", "radius_earth", "snr"]
    truth = pd.read_csv(directory / "truth.csv", dtype={"host": str}).fillna({"host": ""})[columns]
    pd.testing.assert_frame_equal(truth, pd.DataFrame(rows, columns=columns), rtol=1e-10)


def test_simulate_without_input_writes_the_demo_survey(tmp_path, capsys):
    assert run_simulate(tmp_path, "--trials", 8, "--seed", 3) == 0
    assert_output_matches(tmp_path, [demo_trial(index, 3) for index in range(8)], [""] * 8)
    assert capsys.readouterr().out.startswith(f"Wrote 8 light curves in {tmp_path / 'curves'},")


@pytest.mark.parametrize(
    ("options", "recipe", "seed"),
    [
        ("", RECIPES["evaluation"], 0),
        ("--recipe dtarps --seed 2", RECIPES["dtarps"], 2),
        (
            "--recipe survey --kind multi --kind twin",
            replace(RECIPES["survey"], shares={"multi": 1, "twin": 1}),
            0,
        ),
    ],
)
def test_simulate_injects_the_trials_of_its_plan(host_directory, tmp_path, options, recipe, seed):
    assert run_simulate(tmp_path, host_directory, "--trials", 5, *options.split()) == 0
    plan = Plan(find_hosts([host_directory]), recipe, seed)
    trials = [plan.trial(index, []) for index in range(5)]
    assert_output_matches(tmp_path, trials, [trial.curve.star_id for trial in trials])


@pytest.mark.parametrize("option", ["--recipe ngts", "--kind giant", "--stars stars.csv"])
def test_simulate_refuses_host_options_without_input(tmp_path, capsys, option):
    assert run_simulate(tmp_path, "--trials", 1, *option.split()) == 2
    assert "need light curves" in capsys.readouterr().err


@pytest.mark.parametrize("name", ["truth.csv", "curves/own.txt"])
def test_simulate_refuses_to_overwrite(tmp_path, name):
    (tmp_path / "curves").mkdir()
    (tmp_path / name).write_text("kept")
    assert run_simulate(tmp_path, "--trials", 1) == 2
    assert (tmp_path / name).read_text() == "kept"


def test_simulate_fails_if_the_listed_stars_cannot_host_the_kind(host_directory, tmp_path, capsys):
    (tmp_path / "stars.csv").write_text(
        "star_id,radius\n" + "".join(f"H {i},0.12\n" for i in range(4))
    )
    options = ("--trials", 1, "--kind", "circular", "--stars", tmp_path / "stars.csv")
    assert run_simulate(tmp_path / "out", host_directory, *options) == 1
    assert "no host could hold these signals" in capsys.readouterr().err


def test_simulate_reports_an_unreadable_file_and_continues(host_directory, tmp_path, capsys):
    inputs = shutil.copytree(host_directory, tmp_path / "inputs")
    (inputs / "empty.fits").touch()
    assert run_simulate(tmp_path / "out", inputs, "--trials", 2) == 1
    output = capsys.readouterr()
    assert "empty.fits" in output.err and "Wrote 2 light curves" in output.out


def test_simulate_reports_progress(tmp_path):
    reports = []
    simulate(None, tmp_path, 2, progress=lambda *report: reports.append(report))
    assert reports == [("Simulating", 0), ("Simulating", 0.5)]
