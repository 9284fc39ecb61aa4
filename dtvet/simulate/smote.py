"""Adaptive-neighbour SMOTE (Siriseriwan & Sinapiromsaran 2017), and DTARPS's use of it."""

from functools import cache

import numpy as np
from numpy.random import Generator

from dtvet.arrays import Floats, Mask
from dtvet.paths import resource

DTARPS_INJECTIONS = 10_850


def ans_smote(
    minority: Floats, count: int, rng: Generator, majority: Floats | None = None
) -> Floats:
    """New points on lines between each minority point and a neighbour within a common radius.

    The radius is the largest distance to a second neighbour, as in R's smotefamily. Points deep
    among the majority are outcasts, and make nothing.
    """
    if majority is not None:
        minority = minority[~_outcasts(minority, majority)]
    distance = _separations(minority)
    loneliest = distance.min(axis=1).argmax()
    neighbours = (distance <= np.sort(distance[loneliest])[1]).sum(axis=1)
    parent = np.arange(count) % len(minority)
    partner = np.argsort(distance, axis=1)[parent, rng.integers(neighbours[parent])]
    return minority[parent] + rng.random((count, 1)) * (minority[partner] - minority[parent])


def _outcasts(minority: Floats, majority: Floats) -> Mask:
    nearest = _separations(minority).min(axis=1, keepdims=True)
    rank = 1 + (np.linalg.norm(minority[:, None] - majority, axis=2) < nearest).sum(axis=1)
    without = (rank[:, None] > np.arange(1, 30)).mean(axis=0)
    settled = np.flatnonzero(-np.diff(without) < 0.01)
    return np.asarray(rank >= (settled[0] + 2 if settled.size else 5))


def _separations(points: Floats) -> Floats:
    distance = np.linalg.norm(points[:, None] - points, axis=2)
    np.fill_diagonal(distance, np.inf)
    return distance


@cache
def kepler_transits() -> Floats:
    """Rows of period (days), duration (days) and depth, multiplied from Kepler's planets.

    The paper states no scaling. In raw units only the depth would count, so distances are between
    standardised logarithms.
    """
    logs = np.log(np.loadtxt(resource("kepler_transits.csv"), delimiter=",") / (1, 24, 1e6))
    scale = logs.std(axis=0)
    return np.exp(scale * ans_smote(logs / scale, DTARPS_INJECTIONS, np.random.default_rng(0)))
