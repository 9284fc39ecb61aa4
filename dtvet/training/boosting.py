"""Fitting `score`: boosted trees on the most useful features, calibrated on held-out stars."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.linear_model import LogisticRegression
from threadpoolctl import threadpool_limits

from dtvet.arrays import Floats, Ints, Mask
from dtvet.classify.scoring import from_log_odds, pick
from dtvet.classify.trees import Trees, as_inputs, from_boosting
from dtvet.training.dataset import BY_TCF
from dtvet.training.folds import Labelled
from dtvet.training.progress import SILENT, Progress

MOST_FEATURES = 80
#: Kept whatever their gain, since a vetter's labels may single out an artefact by them.
ALWAYS = ("vet_period", "vet_duty", "vet_depth", "som_theta1")
#: Names that start so tell more of a star's catalogue, error bars or sampling than of its signal,
#: or need a periodogram, which an imported or corrected ephemeris lacks.
NEVER = (
    *(BY_TCF, "bls_", "dtarps_colour", "dtarps_luminosity", "dtarps_flux_median"),
    *(
        "dtarps_flux_chisq",
        "dtarps_resid_chisq",
        "orion_rank",
        "orion_sde",
        "orion_sn_anti",
        "dtarps_tcf_snr",
        "dtarps_peaks",
    ),
)


class FittedScore(NamedTuple):
    trees: Trees
    calibration: tuple[float, float]  # the slope and offset of the log-odds
    held_out: Floats  # each row's score from the fold that did not see its star


def fit_score(data: Labelled, progress: Progress = SILENT) -> FittedScore:
    names, rows = data.table()
    allowed = [name for name in names if not name.startswith(NEVER)]
    first = boost(allowed, pick(names, rows, allowed), data.planet, data.weight)
    best = {first.names[i] for i in np.argsort(-first.importance)[:MOST_FEATURES]}
    chosen = [name for name in allowed if name in best or name in ALWAYS]
    odds, folds = np.zeros(data.planet.size), np.unique(data.fold)
    for done, fold in enumerate(folds, 2):
        progress(done / (folds.size + 3))
        odds[data.fold == fold] = held_out_odds(data, chosen, data.fold == fold)
    calibration = _platt(odds, data.planet)
    trees = boost(chosen, pick(names, rows, chosen), data.planet, data.weight)
    held_out = from_log_odds(calibration[0] * odds + calibration[1])
    return FittedScore(trees.rescaled(*calibration), calibration, held_out)


def held_out_odds(data: Labelled, chosen: Sequence[str], unseen: Mask) -> Floats:
    """The uncalibrated log-odds of some rows, from trees and map counts made of the others."""
    names, rows = data.table(unseen)
    seen = ~unseen
    trees = boost(chosen, pick(names, rows[seen], chosen), data.planet[seen], data.weight[seen])
    return trees.predict(pick(names, rows[unseen], trees.names))[:, 0]


def boost(names: Sequence[str], rows: Floats, planet: Mask, weight: Ints) -> Trees:
    """Weights repeat rows, since scikit-learn takes three times as long with `sample_weight`."""
    # scikit-learn cannot bin a column that is missing throughout.
    rows = as_inputs(rows)
    rows = np.where(np.isnan(rows).all(axis=0), 0, rows)
    model = HistGradientBoostingClassifier(
        learning_rate=0.06,
        max_iter=500,
        max_leaf_nodes=int(np.clip(len(rows) // 1000, 8, 16)),
        min_samples_leaf=20,
        l2_regularization=2.0,
        max_features=0.2,
        max_bins=127,
        early_stopping=False,
        random_state=0,
    )
    # On a busy machine OpenMP's threads wait for one another, and are far slower than one.
    with threadpool_limits(1, "openmp"):
        model.fit(np.repeat(rows, weight, axis=0), np.repeat(planet, weight))
    return from_boosting(model, names)


def _platt(odds: Floats, planet: Mask) -> tuple[float, float]:
    line = LogisticRegression().fit(odds[:, None], planet)
    return float(line.coef_[0, 0]), float(line.intercept_[0])
