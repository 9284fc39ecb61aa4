"""Measures of a classifier. NaN means that a class was empty."""

from dataclasses import dataclass
from math import isnan, nan

import numpy as np
lazy from sklearn.metrics import roc_auc_score

from dtvet.arrays import Floats, Mask
from dtvet.simulate.trials import PLANET_KINDS
from dtvet.training.dataset import BY_TCF, TrainingSet
from dtvet.training.recipes import RECIPES, is_negative

DTARPS_RATE = 0.0043  # the false-positive rate of its Analysis List
FIGURE_TITLES = {
    "auc": "AUC, recovered planets against negatives",
    "threshold_at_1pct": "Threshold that passes 1% of negatives",
    "recovered_planets_at_1pct": "Recovered planets above it",
    "blends_at_1pct": "Blends above it",
    "dtarps_recipe_at_0.43pct": "DTARPS's recipe: recovered injections at 0.43%",
    "dtarps_recipe_by_tcf_at_0.43pct": "DTARPS's recipe: those that the TCF recovered",
    "dtarps_recipe_recovered": "DTARPS's recipe: number of recovered injections",
    "dtarps_recipe_negatives": "DTARPS's recipe: number of negatives",
    "threshold": "Usual threshold",
    "inverted_passing": "Inverted stars above it",
    "reliability": "Reliability of untouched stars above it",
}


def figure_text(value: float) -> str:
    return str(value) if isinstance(value, int) else "none" if isnan(value) else f"{value:.4f}"


@dataclass(frozen=True, eq=False)
class Confusion:
    """The four counts at each of several thresholds. A score passes if it is above."""

    threshold: Floats
    tp: Floats
    fp: Floats
    fn: Floats
    tn: Floats

    @property
    def recall(self) -> Floats:
        return _ratio(self.tp, self.tp + self.fn)

    @property
    def false_positive_rate(self) -> Floats:
        return _ratio(self.fp, self.fp + self.tn)

    @property
    def precision(self) -> Floats:
        return _ratio(self.tp, self.tp + self.fp)

    @property
    def accuracy(self) -> Floats:
        return _ratio(self.tp + self.tn, self.tp + self.fp + self.fn + self.tn)

    @property
    def mcc(self) -> Floats:
        tp, fp, fn, tn = self.tp, self.fp, self.fn, self.tn
        return _ratio(tp * tn - fp * fn, np.sqrt((tp + fp) * (tp + fn) * (tn + fp) * (tn + fn)))

    @property
    def youden_j(self) -> Floats:
        return self.recall - self.false_positive_rate

    @property
    def adjusted_f(self) -> Floats:
        """Equation 6 of Melton et al. (2024), which weighs a false positive as four misses."""
        errors = 4 * self.fp + self.fn
        return 5 * np.sqrt(
            _ratio(self.tp * self.tn, (5 * self.tp + errors) * (5 * self.tn + errors))
        )


def confusion(scores: Floats, planet: Mask, thresholds: Floats | None = None) -> Confusion:
    """By default, at every threshold that changes a count."""
    if thresholds is None:
        thresholds = np.append(-1e-9, np.unique(scores))
    fn, tn = (
        np.searchsorted(np.sort(scores[side]), thresholds, "right").astype(float)
        for side in (planet, ~planet)
    )
    return Confusion(thresholds, planet.sum() - fn, (~planet).sum() - tn, fn, tn)


def auc(scores: Floats, planet: Mask) -> float:
    return float(roc_auc_score(planet, scores)) if 0 < planet.sum() < planet.size else nan


def threshold_for(negatives: Floats, rate: float) -> float:
    """The lowest threshold above which lies at most this share of the negatives."""
    return float(np.sort(negatives)[::-1][int(rate * negatives.size)]) if negatives.size else nan


def share_above(scores: Floats, threshold: float) -> float:
    return float(np.mean(scores > threshold)) if scores.size and threshold == threshold else nan


@dataclass(frozen=True, eq=False)
class StarScores:
    """One score for each trial: its recovered planet's, or else its best candidate's.

    A planet that the search missed, and a star with no candidate, score 0.
    """

    kind: np.ndarray
    score: Floats
    recovered: Mask
    by_tcf: Mask  # recovered by the TCF, which is all that DTARPS counts

    @property
    def injected(self) -> Mask:
        return np.isin(self.kind, PLANET_KINDS)

    @property
    def negative(self) -> Mask:
        return np.array([is_negative(kind) for kind in self.kind], bool)

    @property
    def judged(self) -> tuple[Floats, Mask]:
        """The scores and labels of the recovered planets and the negatives."""
        rows = self.recovered | self.negative
        return self.score[rows], self.recovered[rows]

    def figures(self) -> dict[str, float]:
        threshold = threshold_for(self.score[self.negative], 0.01)
        own = np.isin(self.kind, list(RECIPES["dtarps"].shares))
        others = self.score[own & self.negative]
        strict = threshold_for(others, DTARPS_RATE)
        return {
            "auc": auc(*self.judged),
            "threshold_at_1pct": threshold,
            "recovered_planets_at_1pct": share_above(self.score[self.recovered], threshold),
            "blends_at_1pct": share_above(self.score[self.kind == "blend"], threshold),
            "dtarps_recipe_at_0.43pct": share_above(self.score[own & self.recovered], strict),
            "dtarps_recipe_by_tcf_at_0.43pct": share_above(self.score[own & self.by_tcf], strict),
            "dtarps_recipe_recovered": int(np.sum(own & self.recovered)),
            "dtarps_recipe_negatives": others.size,
        }


def star_scores(data: TrainingSet, scores: Floats) -> StarScores:
    counted = data.planet | ~np.isin(data.column("kind"), PLANET_KINDS)
    best = np.zeros(len(data))
    np.maximum.at(best, data.trial[counted], scores[counted])
    seen = data.planet & (data.with_features([BY_TCF]).features[:, 0] == 1)
    recovered, by_tcf = (np.bincount(data.trial, f, len(data)) > 0 for f in (data.planet, seen))
    return StarScores(data.trials["kind"], best, recovered, by_tcf)


def _ratio(top: Floats, bottom: Floats) -> Floats:
    return top / np.where(bottom > 0, bottom, nan)
