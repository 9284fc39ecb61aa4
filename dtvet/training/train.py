"""Train every model on a survey's own light curves."""

from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtvet.classify.models import SOM_FEATURES, Models, save_models
from dtvet.errors import UsageError
from dtvet.settings import Settings
from dtvet.training.dataset import TrainingSet, save_set
from dtvet.training.generate import generate, stored_trials
from dtvet.training.hosts import Failure, Hosts, Plan
from dtvet.training.progress import IsCancelled, OnProgress, Progress
from dtvet.training.recipes import RECIPES
from dtvet.training.triage import stored_stars, training_stars
lazy from dtvet.training.fit import fit_models

TRIALS = 5000
#: Candidates kept for retraining, which bounds both its time and the file's size.
MOST_KEPT = 24_000
_MOST_SIDRA_HOSTS = 2500


class Trained(NamedTuple):
    models: Models
    failures: tuple[Failure, ...]  # hosts that could not be used


def train(
    hosts: Hosts | None,
    out: str | Path,
    *,
    trials: int = TRIALS,
    work: str | Path | None = None,
    recipe: str = "survey",
    seed: int = 0,
    name: str | None = None,
    settings: Settings | None = None,
    grid_search: bool = False,
    workers: int | None = None,
    progress: OnProgress | None = None,
    cancelled: IsCancelled | None = None,
) -> Trained:
    """Write the models to `out`, and what retraining needs beside it.

    Trials are kept in `work`, by default a folder beside `out`. Without hosts, this only fits the
    trials that are already there.
    """
    out = Path(out)
    if out.suffix != ".npz" or out.is_dir():
        raise UsageError(f"{out}: models are written to a file whose name ends in .npz")
    out.parent.mkdir(parents=True, exist_ok=True)
    folder = Path(work) if work else out.with_suffix(".work")
    job = Progress(progress, cancelled)
    if hosts is None:
        data, stars = stored_trials(folder), stored_stars(folder)
    else:
        plan = Plan(hosts, RECIPES[recipe], seed)
        data = generate(
            plan, trials, folder, settings, workers, job.part("Searching trials", 0, 0.8)
        )
        rounds = min(trials // 2, _MOST_SIDRA_HOSTS)
        stars = training_stars(
            plan, rounds, folder, job.part("Simulating SIDRA's stars", 0.8, 0.85)
        )
        job = job.part("Fitting", 0.85, 1)
    models = fit_models(data, stars, name or out.stem, grid_search, job)
    job(1.0)
    beside = out.with_suffix(".training.npz")
    save_set(_for_retraining(data, models), beside, rounded=True)
    save_models(replace(models, training_set=beside.name), out)
    return Trained(replace(models, training_set=str(beside.resolve())), data.failures)


def _for_retraining(data: TrainingSet, models: Models) -> TrainingSet:
    names = [name for name in models.score.names if name not in SOM_FEATURES]
    kept = np.arange(data.planet.size) < MOST_KEPT  # trials come in random order
    return replace(data.select(kept).with_features(names), failures=())
