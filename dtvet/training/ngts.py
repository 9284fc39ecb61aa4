"""Fitting NGTS's two forests, with the checks that Armstrong et al. (2018) made on them."""

from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy.stats import ks_2samp
from sklearn.ensemble import RandomForestClassifier

from dtvet.arrays import Floats, Mask
from dtvet.classify.ngts_names import ND_NAMES, WD_NAMES
from dtvet.classify.scoring import pick
from dtvet.classify.trees import Trees, as_inputs, from_forest
from dtvet.training.progress import SILENT, Progress

#: The paper's choices. It limits the depth to 8 whatever the grid says, against overfitting.
PARAMETERS = {"n_estimators": 200, "max_features": 5, "max_depth": 8, "min_samples_split": 3}
GRID: dict[str, Sequence[int | None]] = {
    "max_features": (2, 3, 5, 6, 7, 9),
    "max_depth": (2, 5, 8, 11, None),
    "min_samples_split": (2, 3, 4, 5),
    "n_estimators": (100, 300, 500),
}
_FEWEST_IN_FIELD = 10
_BIAS_CHANCE = 0.01


class FittedNgts(NamedTuple):
    with_depth: Trees
    no_depth: Trees
    out_of_bag: Floats  # each row's score from the trees with depth that did not draw it
    notes: dict[str, Any]


def fit_ngts(
    names: Sequence[str],
    rows: Floats,
    planet: Mask,
    grid: Mapping[str, Sequence[int | None]] | None = None,
    progress: Progress = SILENT,
) -> FittedNgts:
    """With a grid, search it for the features tried at a split and the fewest rows to split."""
    parameters, notes = dict(PARAMETERS), dict[str, Any]()
    wd_rows = as_inputs(pick(names, rows, WD_NAMES))
    if grid:
        best = grid_search(wd_rows, planet, grid, progress.part("NGTS grid search", 0, 0.9))[0]
        parameters |= {name: best[name] for name in ("max_features", "min_samples_split")}
        notes["grid_best"] = best
    weak = weaker_than_random(WD_NAMES, wd_rows, planet, parameters)
    forests: list[Trees] = []
    scores = []
    for variant, wanted in (("wd", WD_NAMES), ("nd", ND_NAMES)):
        progress(0.9 if grid else (len(forests) + 1) / 3)
        kept = [name for name in wanted if name not in weak] or list(wanted)
        forest = _forest(parameters, planet, oob_score=True)
        forest.fit(as_inputs(pick(names, rows, kept)), planet)
        forests.append(from_forest(forest, kept))
        scores.append(forest.oob_decision_function_[:, 1])
        notes[f"{variant}_out_of_bag_accuracy"] = float(forest.oob_score_)
    notes |= {"parameters": parameters, "weaker_than_random": weak}
    return FittedNgts(forests[0], forests[1], scores[0], notes)


def grid_search(
    rows: Floats,
    planet: Mask,
    grid: Mapping[str, Sequence[int | None]] = GRID,
    progress: Progress = SILENT,
) -> list[dict[str, Any]]:
    """Every combination with its out-of-bag accuracy, the best first."""
    shapes = {name: values for name, values in grid.items() if name != "n_estimators"}
    combinations = [dict(zip(shapes, values, strict=True)) for values in product(*shapes.values())]
    results = []
    for done, combination in enumerate(combinations):
        progress(done / len(combinations))
        forest = _forest(combination, planet, oob_score=True, warm_start=True)
        for trees in grid["n_estimators"]:  # rising, so that each forest grows from the last
            forest.set_params(n_estimators=trees).fit(rows, planet)
            results.append(combination | {"n_estimators": trees, "accuracy": forest.oob_score_})
    return sorted(results, key=lambda result: -result["accuracy"])


def weaker_than_random(
    names: Sequence[str], rows: Floats, planet: Mask, parameters: Mapping[str, Any] = PARAMETERS
) -> list[str]:
    """The features that matter less to the forest than an added column of random numbers."""
    noise = np.random.default_rng(0).random(len(rows))
    *own, chance = _forest(parameters, planet).fit(np.c_[rows, noise], planet).feature_importances_
    return [name for name, importance in zip(names, own, strict=True) if importance < chance]


def field_bias(scores: Floats, fields: np.ndarray) -> list[dict[str, Any]]:
    """For each field, how its real candidates' scores compare with those of all other fields."""
    names, counts = np.unique(fields, return_counts=True)
    names = names[counts >= _FEWEST_IN_FIELD]
    report = []
    for name in names:
        own, rest = scores[fields == name], scores[fields != name]
        chance = float(ks_2samp(own, rest, method="asymp").pvalue) if rest.size > 1 else 1.0
        report.append(
            {
                "field": str(name),
                "candidates": own.size,
                "median_score": float(np.median(own)),
                "share_above_half": float(np.mean(own > 0.5)),
                "chance": chance,
                "differs": bool(chance * names.size < _BIAS_CHANCE),
            }
        )
    return report


def _forest(parameters: Mapping[str, Any], planet: Mask, **options: Any) -> RandomForestClassifier:
    """With balanced class weights, given as numbers so that a growing forest keeps them."""
    weights = dict(enumerate(planet.size / 2 / np.bincount(planet)))
    return RandomForestClassifier(class_weight=weights, random_state=0, **parameters, **options)
