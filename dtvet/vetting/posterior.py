"""The limb-darkened fit, with errors that allow for the impact parameter being poorly known.

The impact parameter trades against a/R*, the duration and the radius ratio along a curved valley,
where a covariance matrix means little. So the transit is fitted at a series of fixed shapes, from
central to grazing, and these are weighed by their likelihood and a prior that is nearly even in
the impact parameter.
"""

from dataclasses import dataclass, replace
from math import hypot, isnan, nan

import numpy as np

from dtvet.arrays import Floats
from dtvet.results import Value
from dtvet.vetting.fitting import MAX_SHAPE, Fitted, Points, fit
from dtvet.vetting.model import DEPTH, DURATION, SHAPE
from dtvet.vetting.stellar import density_of
from dtvet.vetting.transit import Transit

_SHAPES = (0.0, 0.45, 0.8, 1.1, 1.4, 1.8, 2.4, MAX_SHAPE)
_SIGMAS = (0.1587, 0.5, 0.8413)
_DENSITY_ERROR = 0.35  # in the logarithm: the catalogue's error, and a slight eccentricity
_PLANET_IMPACT = 0.9


@dataclass(frozen=True, eq=False)
class Valley:
    """The best fit at each of many shapes, with its chi-square above the least."""

    shape: Floats
    excess: Floats
    weight: Floats  # the probability of each shape's stretch
    duration: Floats
    depth: Floats
    ratio: Floats
    impact: Floats
    orbit: Floats  # a/R*
    duration_error: float  # at a fixed shape, as a share of the duration
    depth_error: float  # the same

    def quantiles(self, values: Floats) -> tuple[float, float, float]:
        """The median, between the values one sigma below and above it."""
        order = np.argsort(values)
        weight = self.weight[order]
        low, middle, high = np.interp(_SIGMAS, np.cumsum(weight) - weight / 2, values[order])
        return float(low), float(middle), float(high)

    def value(self, values: Floats, share: float = 0.0) -> Value:
        """The median and its error, to which a further relative error is added."""
        low, middle, high = self.quantiles(values)
        return Value(middle, hypot((high - low) / 2, share * middle))

    def allowed(self, values: Floats) -> Floats:
        """The values at the shapes that fit within two sigma of the best, whatever the prior."""
        return values[self.excess < 4]

    def planet_excess(self, period: float = nan, density: float = nan) -> float:
        """How much worse than the best a planet fits: not grazing, and about a star so dense."""
        excess = self.excess
        if not isnan(density * period):
            miss = np.log(density_of(1.0, period) * self.orbit**3 / density)
            excess = excess + miss**2 / (_DENSITY_ERROR**2 + 9 * self.duration_error**2)
        return float(excess[self.impact <= _PLANET_IMPACT].min())


def explore(best: Fitted, points: Points, noise: float) -> tuple[Transit, Valley]:
    """The transit at the median shape, and the valley about the best fit.

    `noise` is the factor by which the points' errors are too small.
    """
    start, fits = best.transit, [best]
    below = [shape for shape in reversed(_SHAPES) if shape < best.transit.shape - 0.02]
    above = [shape for shape in _SHAPES if shape > best.transit.shape + 0.02]
    for shapes in (below, above):
        last = best
        for shape in shapes:
            last = fit(replace(last.transit, shape=shape), points, DURATION, DEPTH)
            fits.append(last)
            if shapes is above and last.chi2 - best.chi2 > 25 * noise**2:
                break
    valley = _valley(sorted(fits, key=lambda each: each.transit.shape), noise)
    shape = valley.quantiles(valley.shape)[1]
    duration, depth = (
        float(np.interp(shape, valley.shape, each)) for each in (valley.duration, valley.depth)
    )
    ephemeris = replace(start.ephemeris, duration=duration)
    return replace(start, ephemeris=ephemeris, depth=depth, shape=shape), valley


def _valley(fits: list[Fitted], noise: float) -> Valley:
    shapes = np.array([each.transit.shape for each in fits])
    chi2 = np.nan_to_num([each.chi2 for each in fits]) / noise**2
    best = int(chi2.argmin())
    # The root of the excess is a straight line in a Gaussian valley, so few fits are needed. The
    # fine grid crowds about the best, where a strong signal has all its probability.
    crowded = np.linspace(0, 1, 81) ** 3
    top = shapes[best]
    fine = np.concatenate((top * (1 - crowded[:0:-1]), top + (shapes[-1] - top) * crowded))
    # Light curves depend on the square of a small impact parameter.
    along, nodes = np.hypot(fine, 1), np.hypot(shapes, 1)
    excess = np.interp(along, nodes, np.sqrt(chi2 - chi2[best])) ** 2
    table = np.array(
        [(each.duration.value, each.depth.value, *each.transit.geometry()) for each in fits]
    )
    duration, depth, ratio, _, orbit = (
        np.exp(np.interp(along, nodes, column)) for column in np.log(table.T + 1e-12)
    )
    # Large companions are rarer than small ones, and short transits are found less often.
    prior = (np.gradient(np.tanh(fine)) + 1e-12) / ratio / np.sqrt(np.cosh(fine))
    weight = np.exp(-excess / 2) * prior
    fixed = [each for each in fits if isnan(each.error(SHAPE))]
    nearest = min(fixed, key=lambda each: each.chi2)
    return Valley(
        shape=fine,
        excess=excess,
        weight=weight / weight.sum(),
        duration=duration,
        depth=depth,
        ratio=ratio,
        impact=np.tanh(fine) * (1 + ratio),
        orbit=orbit,
        duration_error=noise * nearest.duration.error / nearest.duration.value,
        depth_error=noise * nearest.depth.error / nearest.depth.value,
    )
