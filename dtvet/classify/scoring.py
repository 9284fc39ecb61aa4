"""A candidate's scores, and the reasons for `score`."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats
from dtvet.classify.models import CANDIDATE_FORESTS, SOM_FEATURES, Models
from dtvet.classify.som import place
from dtvet.classify.titles import title
from dtvet.classify.trees import Trees
from dtvet.errors import DtvetError
from dtvet.results import Scores

#: DTARPS's Analysis List is the candidates whose `score_dtarps` is above this.
ANALYSIS_LIST_THRESHOLD = 0.3


class MissingFeatureError(DtvetError):
    """A model reads the feature `args[0]`, and a candidate or a training set does not have it."""

    def __str__(self) -> str:
        return (
            f"the model reads the feature {self.args[0]}, which is missing from the candidates. "
            "Recompute stored candidates with `dtvet run --project PROJECT`, or retrain the model "
            "with `dtvet train INPUT... --out NEW.npz`"
        )


class Push(NamedTuple):
    name: str  # in plain words
    value: float  # NaN if the feature is missing, which can itself move the score
    push: float  # log-odds; positive is towards a planet


def score(
    features: Mapping[str, float], shape: Floats, shape_error: Floats, models: Models
) -> Scores:
    """A feature that is None or not finite counts as unknown. An absent one is an error."""
    return score_many([features], shape[None], shape_error[None], models)[0]


def score_many(
    features: Sequence[Mapping[str, float]], shapes: Floats, shape_errors: Floats, models: Models
) -> list[Scores]:
    """The same as `score` on each, and much faster. Shapes are (candidate, bin)."""
    if not features:
        return []
    columns = score_rows(
        models.features, table(features, models.features), shapes, shape_errors, models
    )
    rows = zip(*(values.tolist() for values in columns.values()), strict=True)
    return [Scores(**dict(zip(columns, row, strict=True))) for row in rows]


def score_rows(
    names: Sequence[str], rows: Floats, shapes: Floats, shape_errors: Floats, models: Models
) -> dict[str, np.ndarray]:
    """A column for each field of `Scores`, from a (candidate, feature) table with these names."""
    placed = place(models.som.templates, shapes, shape_errors)
    theta1 = placed.theta1(models.som)
    names, rows = (*names, *SOM_FEATURES), np.column_stack((rows, theta1, placed.distance))
    forests: list[Trees] = [getattr(models, name) for name in CANDIDATE_FORESTS]
    odds, *votes = (forest.predict(pick(names, rows, forest.names))[:, 0] for forest in forests)
    dtarps, ngts_wd, ngts_nd = np.clip(votes, 0, 1).round(6)  # sums of single-precision shares
    return {
        "score": from_log_odds(odds),
        "score_dtarps": dtarps,
        "score_ngts_wd": ngts_wd,
        "score_ngts_nd": ngts_nd,
        "som_theta1": theta1,
        "som_distance": placed.distance,
        "som_cell": placed.cell,
    }


def explain(
    features: Mapping[str, float], shape: Floats, shape_error: Floats, models: Models
) -> list[Push]:
    """What moved `score` from that of the average training candidate, the strongest first."""
    placed = place(models.som.templates, shape[None], shape_error[None])
    on_map = zip(SOM_FEATURES, (placed.theta1(models.som)[0], placed.distance[0]), strict=True)
    (row,) = table([{**features, **dict(on_map)}], models.score.names)
    pushes = zip(models.score.names, row, models.score.contributions(row), strict=True)
    found = [Push(title(name), float(value), float(push)) for name, value, push in pushes if push]
    return sorted(found, key=lambda push: -abs(push.push))


def from_log_odds(odds: Floats) -> Floats:
    return np.exp(-np.logaddexp(0, -odds))


def table(features: Sequence[Mapping[str, float]], names: Sequence[str]) -> Floats:
    """Return a (candidate, name) array. Raises MissingFeatureError for an absent name."""
    try:
        rows = [[candidate[name] for name in names] for candidate in features]
    except KeyError as error:
        raise MissingFeatureError(*error.args) from None
    return np.array(rows, float).reshape(len(rows), len(names))


def pick(names: Sequence[str], rows: Floats, requested: Sequence[str]) -> Floats:
    """Return the `requested` columns of `rows`. Raises MissingFeatureError for an absent name."""
    column_indices = {name: index for index, name in enumerate(names)}
    try:
        return np.take(rows, [column_indices[name] for name in requested], axis=1)
    except KeyError as error:
        raise MissingFeatureError(*error.args) from None
