"""Fit transits to the points near them."""

from dataclasses import dataclass, replace
from math import nan, sqrt

import numpy as np

from dtvet.arrays import Floats, Mask, median
from dtvet.ephemeris import Ephemeris
from dtvet.results import Value
from dtvet.vetting import model
from dtvet.vetting.model import DEPTH, DRIFT, DURATION, SHAPE, SHIFT
from dtvet.vetting.transit import Transit

MAX_SHAPE = 3.2  # of a limb-darkened transit: the planet dips 0.3% of the radii's sum into the disc
MAX_DUTY = 0.45  # the longest duration, in periods
_BINS_PER_DURATION = 50


@dataclass(frozen=True, eq=False)
class Points:
    """The detrended points near the transits of an ephemeris."""

    ephemeris: Ephemeris
    rows: Floats  # offset, cycle, exposure, flux and weight, as `model.least_squares` takes them

    @classmethod
    def near(cls, ephemeris: Ephemeris, near: Mask, time: Floats, *columns: Floats) -> Points:
        """The points marked `near`, from each one's exposure, flux and weight."""
        time = time[near]
        rows = [ephemeris.offset(time), ephemeris.cycle(time), *(each[near] for each in columns)]
        return cls(ephemeris, np.array(rows, float))

    def __len__(self) -> int:
        return int(self.rows.shape[1])

    @property
    def offset(self) -> Floats:
        return self.rows[0]

    @property
    def odd(self) -> Mask:
        return self.rows[1] % 2 == 1

    def select(self, keep: Mask) -> Points:
        return Points(self.ephemeris, self.rows.compress(keep, axis=1))

    def binned(self) -> Points:
        """Many points in narrow phase bins, which keep odd from even and long exposures from short.

        The period cannot be fitted to them.
        """
        if len(self) < 8 * _BINS_PER_DURATION:
            return self
        offset, _, exposure, flux, weight = self.rows
        slot = ((offset - offset.min()) * (_BINS_PER_DURATION / self.ephemeris.duration)).astype(
            int
        )
        kind = np.clip(np.log2(np.maximum(exposure * 1440, 1)), 0, 7).astype(int)
        key = (slot * 8 + kind) * 2 + self.odd
        total = np.bincount(key, weight)
        full = np.flatnonzero(total > 0)
        offset, exposure, flux = (
            np.bincount(key, weight * each)[full] / total[full] for each in (offset, exposure, flux)
        )
        return Points(self.ephemeris, np.array([offset, full % 2, exposure, flux, total[full]]))


@dataclass(frozen=True, eq=False)
class Fitted:
    transit: Transit
    chi2: float
    covariance: Floats  # by the places in `model`; NaN for what was held fixed

    def error(self, place: int) -> float:
        return sqrt(abs(self.covariance[place, place]))

    @property
    def depth(self) -> Value:
        return Value(self.transit.depth, self.error(DEPTH))

    @property
    def duration(self) -> Value:
        return Value(self.transit.ephemeris.duration, self.error(DURATION))

    @property
    def epoch(self) -> Value:
        return Value(self.transit.ephemeris.epoch, self.error(SHIFT))


def fit(start: Transit, points: Points, *free: int) -> Fitted:
    """Fit the parameters at these places, and hold the others at those of `start`.

    No transit moves by more than about a duration from the points' own ephemeris, and the duration
    stays within a factor of three, so that a fit cannot wander off a weak signal.
    """
    about, values = points.ephemeris, start.vector()
    covariance = np.full((SHAPE + 1, SHAPE + 1), nan)
    if len(points) == 0:
        return Fitted(start, nan, covariance)
    reach = 0.0
    if DRIFT in free:
        cycles = points.rows[1][np.abs(points.offset) < about.duration / 2]
        reach = float(np.abs(cycles).max()) if cycles.size and cycles[0] != cycles[-1] else 0.0
        free = free if reach else tuple(place for place in free if place != DRIFT)
    slack = (about.duration + start.exposure) / 2
    longest = min(3 * about.duration, MAX_DUTY * start.orbit_days)
    shortest = min(max(about.duration / 3, start.exposure / 2), longest / 2)
    deepest = min(10 * start.depth + 10 / sqrt(points.rows[4].sum()), 1.0)
    shapes = (0.02, 1.0) if start.limb is None else (0.0, MAX_SHAPE)
    drift = slack / max(reach, 1.0)
    limits = np.array(
        [(-slack, -drift, shortest, 1e-7, shapes[0]), (slack, drift, longest, deepest, shapes[1])]
    )
    values[SHIFT] = start.ephemeris.epoch - about.epoch
    values[DRIFT] = 0.0 if about.single else start.ephemeris.period - about.period
    for place in free:
        values[place] = min(max(values[place], limits[0, place]), limits[1, place])
    chi2 = model.least_squares(values, np.array(free), limits, start.nodes, points.rows, covariance)
    shift, drift, duration, depth, shape = values[: SHAPE + 1].tolist()
    ephemeris = Ephemeris(about.period + drift, about.epoch + shift, duration)
    return Fitted(Transit(ephemeris, depth, shape, start.limb, start.exposure), chi2, covariance)


def first_trapezoid(points: Points, exposure: float) -> Fitted:
    """The trapezoid that fits best, starting from the points' own ephemeris."""
    inside = np.abs(points.offset) < points.ephemeris.duration / 2
    dips = 1 - points.rows[3][inside]
    depth = max(float(dips.mean()), median(np.abs(dips)) / 10, 1e-6) if dips.size else 1e-6
    start = Transit(points.ephemeris, depth, 0.4, None, exposure)
    return fit(start, points, SHIFT, DRIFT, DURATION, DEPTH, SHAPE)


def by_parity(start: Transit, points: Points, *free: int) -> tuple[Fitted, Fitted]:
    """The fits to the odd transits alone and to the even ones."""
    odd = points.odd
    return fit(start, points.select(odd), *free), fit(start, points.select(~odd), *free)


def first_transit(trapezoid: Transit, points: Points, limb: tuple[float, float]) -> Fitted:
    """The limb-darkened transit that fits best, starting from the trapezoid's length of ingress."""
    central = min(2 * sqrt(trapezoid.depth) + 0.15, 0.9)
    shapes = [min(max(2 * (trapezoid.shape - central), 0.0) + 0.5, 1.6)]
    if trapezoid.depth > 0.1:  # a total and a partial eclipse may then be separate minima
        shapes.append(0.15)
    starts = (replace(trapezoid, shape=shape, limb=limb) for shape in shapes)
    fits = (fit(start, points, DURATION, DEPTH, SHAPE) for start in starts)
    return min(fits, key=lambda each: each.chi2)
