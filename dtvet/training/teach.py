"""Retrain `score` and the map from a vetter's labels, together with the model's training set."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats, Mask
from dtvet.classify.models import Models
from dtvet.classify.scoring import from_log_odds, pick, score_many, table
from dtvet.classify.som import place, train_templates
from dtvet.errors import DtvetError
from dtvet.paths import resource
from dtvet.training.dataset import TrainingSet, load_set
from dtvet.training.folds import Labelled, balanced_sample, folds_by_star
from dtvet.training.metrics import auc, confusion
from dtvet.training.progress import IsCancelled, OnProgress, Progress
lazy from dtvet.training.boosting import boost, held_out_odds

FEWEST_STARS = 10
#: One label counts as this many simulated candidates, until the labels weigh as much as they do.
LABEL_WEIGHT = 25
FOLDS = 3
_TAUGHT = ", taught"
_NOT_PLANETS = ("binary", "variable", "junk")


class Example(NamedTuple):
    star_id: str
    label: str  # anything but planet, binary, variable or junk is left out
    features: Mapping[str, float]
    shape: Floats
    shape_error: Floats


class Figures(NamedTuple):
    """On the labelled candidates, each scored by a model that had not seen its star.

    A score above 0.5 counts as a planet. A figure is NaN if a class that it needs is empty.
    """

    auc: float
    precision: float
    recall: float
    accuracy: float
    labels: int


class Retrained(NamedTuple):
    models: Models
    before: Figures
    after: Figures


def retrain(
    examples: Iterable[tuple[str, str, Mapping[str, float], Floats, Floats]],
    models: Models,
    progress: OnProgress | None = None,
    cancelled: IsCancelled | None = None,
) -> Retrained:
    """New models, with figures before and after. The papers' forests stay as they are."""
    job = Progress(progress, cancelled)
    taught = [Example(*example) for example in examples if example[1] in ("planet", *_NOT_PLANETS)]
    stars = [example.star_id for example in taught]
    if len(set(stars)) < FEWEST_STARS:
        raise DtvetError(
            f"retraining needs labels other than unsure on at least {FEWEST_STARS} stars, "
            f"and there are {len(set(stars))}"
        )
    base = load_set(Path(models.training_set or resource("models.training.npz")))
    base = base.select(~np.isin(base.column("host"), stars))  # the vetter knows these better
    if not 0 < base.planet.sum() < base.planet.size:
        raise DtvetError("every star that trained this model is labelled; train it on more stars")
    data = _combined(base, taught, models, job.part("Retraining the map", 0, 0.12))
    own = np.arange(data.planet.size) >= base.planet.size
    chosen, (slope, offset) = models.score.names, models.calibration

    def held_out(unseen: Mask) -> Floats:
        return from_log_odds(slope * held_out_odds(data, chosen, unseen) + offset)

    step = job.part("Cross-validating", 0.12, 0.8)
    if set(stars).isdisjoint(models.hosts):
        features = [example.features for example in taught]
        before = np.array([found.score for found in score_many(features, *_shapes(taught), models)])
    else:  # the model has seen these stars, so its stand-in is one fitted without them
        before = held_out(own)
    after = np.zeros(data.planet.size)
    for fold in range(FOLDS):
        step(fold / FOLDS)
        unseen = own & (data.fold == fold)
        after[unseen] = held_out(unseen)
    job.part("Fitting the score", 0.8, 1)
    names, rows = data.table()
    trees = boost(chosen, pick(names, rows, chosen), data.planet, data.weight)
    job(1.0)
    retrained = replace(
        models,
        name=models.name.removesuffix(_TAUGHT) + _TAUGHT,
        hosts=tuple(sorted({*models.hosts, *stars})),
        som=data.som,
        score=trees.rescaled(slope, offset),
        notes=models.notes | {"labels": len(taught)},
    )
    planet = data.planet[own]
    return Retrained(retrained, _figures(before, planet), _figures(after[own], planet))


def _shapes(taught: list[Example]) -> tuple[Floats, Floats]:
    return np.array([e.shape for e in taught]), np.array([e.shape_error for e in taught])


def _combined(
    base: TrainingSet, taught: list[Example], models: Models, progress: Progress
) -> Labelled:
    """The training set's rows and then the vetter's, on a map that has learnt from both."""
    shapes, errors = _shapes(taught)
    weight = int(np.clip(base.planet.size // len(taught), 1, LABEL_WEIGHT))
    inputs = np.vstack(
        (base.shape[balanced_sample(base.planet, 3000)], *[shapes] * max(round(weight / 5), 1))
    )
    # Starting from the old map with a small radius keeps its regions where the vetter knows them.
    templates = train_templates(
        np.random.default_rng(0).permutation(inputs),
        epochs=40,
        rate=0.03,
        radius=1.5,
        start=models.som.templates,
        on_epoch=progress,
    )
    stars = [example.star_id for example in taught]
    return Labelled(
        base.names,
        np.vstack((base.features, table([example.features for example in taught], base.names))),
        np.append(base.planet, [example.label == "planet" for example in taught]),
        np.append(np.ones(base.planet.size, int), np.full(len(taught), weight)),
        np.append(folds_by_star(base.column("host")), folds_by_star(stars, FOLDS)),
        templates,
        place(templates, np.vstack((base.shape, shapes)), np.vstack((base.shape_error, errors))),
    )


def _figures(scores: Floats, planet: Mask) -> Figures:
    counts = confusion(scores, planet, np.array([0.5]))
    precision, recall, accuracy = (
        v.item() for v in (counts.precision, counts.recall, counts.accuracy)
    )
    return Figures(auc(scores, planet), precision, recall, accuracy, planet.size)
