"""A periodogram's trend and scatter, and the peaks that stand above them."""

from bisect import bisect

import numpy as np

from dtvet.arrays import Floats, Ints, median
from dtvet.errors import SearchError
from dtvet.results import Continuum

KNOTS = 28
HALF_WINDOW = 0.15  # in ln(period), as in DTARPS
FEWEST_POINTS = 240  # a window is widened to this many, as neighbouring periods are correlated


def fit_continuum(period: Floats, power: Floats) -> Continuum:
    """A robust LOESS line of power on log period, and the scatter about it (1.4826 MAD).

    Periods rise, on any grid. Powers that are not finite are left out. The scatter is positive.
    """
    finite = np.isfinite(power)
    if not finite.all():
        period, power = period[finite], power[finite]
    if period.size == 0:
        raise SearchError("the periodogram is empty")
    knots, window = _windows(period)
    x = np.log(period[window] / knots[:, None])
    y = power[window].astype(np.float64)

    # The start is the line through the medians of each half window, which no peak can pull.
    half = window.shape[1] // 2
    left, right = _medians(y[:, :half]), _medians(y[:, half:])
    x_left, x_right = x[:, half // 2, None], x[:, half + half // 2, None]
    slope = (right - left) / np.maximum(x_right - x_left, 1e-12)
    level = left - slope * x_left
    residual = y - level - slope * x

    # One step of Cleveland's weights: tricube in distance, bisquare in the residual.
    reach = np.abs(x) / (1.001 * np.maximum(-x[:, :1], x[:, -1:]) + 1e-12)
    near = 1 - reach * reach * reach
    stray = residual / np.maximum(6 * _medians(np.abs(residual)), 1e-100)
    weight = near * near * near * np.maximum(1 - stray * stray, 0) ** 2
    weight /= np.maximum(weight.sum(1, keepdims=True), 1e-100)
    centre = _dots(weight, x)
    spread = x - centre
    lever = weight * spread
    tilt = _dots(lever, residual) / np.maximum(_dots(lever, spread), 1e-24)
    shift = _dots(weight, residual)
    scatter = 1.4826 * _medians(np.abs(residual - shift - tilt * spread))[:, 0]

    # Where one event sets the power at every period, the power is flat and has no scatter.
    floor = 0.1 * median(scatter[scatter > 0]) if scatter.any() else 1.0
    return Continuum(knots, (level + shift - tilt * centre)[:, 0], np.maximum(scatter, floor))


def peak_indices(period: Floats, height: Floats, count: int, baseline: float) -> Ints:
    """Where the highest distinct local maxima are, highest first; there may be fewer than asked.

    Two periods are distinct if their transits drift apart over the baseline (days) by half a
    period or half a day, whichever is less. Harmonics are distinct. NaN is never a peak.
    """
    padded = np.concatenate(([-np.inf], np.fmax(height, -np.inf), [-np.inf]))
    tops = np.flatnonzero((padded[1:-1] > padded[:-2]) & (padded[1:-1] >= padded[2:]))
    tops = tops[np.argsort(-height[tops])]
    days = period[tops]
    places = 2 * baseline * np.where(days < 1, 1 - 1 / days, np.log(days))  # distinct if 1 apart
    taken, chosen = [-np.inf, np.inf], list[int]()
    for rank, place in enumerate(map(float, places)):
        if len(chosen) >= count:
            break
        after = bisect(taken, place)
        if place - taken[after - 1] > 1 and taken[after] - place > 1:
            taken.insert(after, place)
            chosen.append(rank)
    return tops[chosen]


def _windows(period: Floats) -> tuple[Floats, Ints]:
    """The knots' periods, and a row of evenly sampled grid indices about each."""
    size = period.size
    wanted = period[0] * (period[-1] / period[0]) ** (np.arange(KNOTS) / (KNOTS - 1))
    middle = np.unique(np.minimum(np.searchsorted(period, wanted), size - 1))
    knots = period[middle].astype(np.float64)
    first = np.searchsorted(period, period[middle] * float(np.exp(-HALF_WINDOW)))
    end = np.searchsorted(period, period[middle] * float(np.exp(HALF_WINDOW)), "right")
    fewest = min(FEWEST_POINTS, size)
    widened = np.minimum(np.maximum(middle - fewest // 2, 0), size - fewest)
    first, end = np.minimum(first, widened), np.maximum(end, widened + fewest)
    samples = 4 * min(max(size // 120, 40), 1024)
    steps = (np.arange(samples) + 0.5) / samples
    return knots, first[:, None] + ((end - first)[:, None] * steps).astype(np.int64)


def _medians(rows: Floats) -> Floats:
    middle = rows.shape[1] // 2
    return np.sort(rows, axis=1)[:, middle, None]


def _dots(rows: Floats, others: Floats) -> Floats:
    return np.einsum("ij,ij->i", rows, others)[:, None]
