"""Trials as files, for a blind test of dtvet or of any other search."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from dtvet.errors import DtvetError, UsageError
from dtvet.io.export import write_table
from dtvet.simulate.survey import demo_trial, write_trial
from dtvet.training.hosts import Failure, Hosts, Plan
from dtvet.training.progress import IsCancelled, OnProgress, Progress
from dtvet.training.recipes import RECIPES, Recipe

TRIALS = 200
_COLUMNS = (
    *("source", "star_id", "host", "kind", "period_days", "epoch_bjd"),
    *("duration_hours", "depth_ppm", "radius_earth", "snr"),
)


class Simulated(NamedTuple):
    folder: Path
    curves: int
    truth: Path  # a row for each signal
    failures: tuple[Failure, ...]


def simulate(
    hosts: Hosts | None,
    out: str | Path,
    trials: int = TRIALS,
    recipe: Recipe = RECIPES["evaluation"],
    seed: int = 0,
    progress: OnProgress | None = None,
    cancelled: IsCancelled | None = None,
) -> Simulated:
    """Write `curves/` and `truth.csv`. Without hosts, this is the demo's survey."""
    folder, truth = Path(out) / "curves", Path(out) / "truth.csv"
    if truth.exists() or any(folder.glob("*")):
        raise UsageError(f"{out} already holds curves or a truth table; give a new folder")
    step = Progress(progress, cancelled, "Simulating")
    plan = Plan(hosts, recipe, seed) if hosts else None
    failures, rows, written = list(hosts.failures if hosts else ()), [], 0
    for number in range(trials):
        step(number / trials)
        trial = plan.trial(number, failures) if plan else demo_trial(number, seed)
        if trial is None:
            continue
        written += 1
        name, host = f"SIM {number + 1:04d}", trial.curve.star_id if plan else ""
        path = folder / f"{name.replace(' ', '')}.fits"
        write_trial(replace(trial, curve=replace(trial.curve, star_id=name)), path)
        for signal in trial.signals:
            epoch = signal.epoch + (trial.curve.time_offset or 0)
            sizes = (24 * signal.duration, 1e6 * signal.depth, signal.radius_earth)
            values = (signal.period, epoch, *sizes, signal.snr(trial.noise))
            rows.append((path.name, name, host, trial.kind, *values))
    if not written:
        cause = ": ".join(failures[0]) if failures else "they are too noisy or too large"
        raise DtvetError(f"no host could hold these signals: {cause}")
    write_table([pd.DataFrame(rows, columns=_COLUMNS)], truth)
    return Simulated(folder, written, truth, tuple(failures))
