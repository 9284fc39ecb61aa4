"""Take out the star's own variation and leave the transits as they are.

The trend is a robust local polynomial that never sees the transits. Its window and degree are those
that best predict the flux across transit-sized holes cut elsewhere in the curve.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats, Mask, median, robust_std
from dtvet.vetting import polynomial

GAP_DAYS = 0.4
_QUADRATIC, _QUARTIC = 3, 5  # terms
_WINDOWS = (2.2, 3.3, 5.0, 8.0, 14.0, 25.0)  # in holes
_NIGHTLY_WINDOWS = (0.7, 3.0, 10.0, 30.0, 100.0, 300.0)  # in days
_TRIAL_BOXES = 160


@dataclass(frozen=True, eq=False)
class Sampling:
    """When a curve was observed."""

    time: Floats
    cadence: float
    exposure: float
    starts: Floats  # of the stretches between gaps
    ends: Floats

    @classmethod
    def of(cls, time: Floats, exposure: Floats) -> Sampling:
        steps = np.diff(time)
        gaps = np.flatnonzero(steps > GAP_DAYS)
        usual = median(exposure)
        cadence = max(median(steps), usual, 1e-5) if steps.size else max(usual, 1e-5)
        return cls(time, cadence, usual, time[np.append(0, gaps + 1)], time[np.append(gaps, -1)])

    @cached_property
    def nightly(self) -> bool:
        """Whether the data come in stretches too short to hold a transit and its baseline."""
        return self.starts.size > 3 and float(np.mean(self.ends - self.starts)) < 0.7

    def breaks(self, hole: float) -> Floats:
        """The middles of the gaps at which the trend may jump: those between long stretches."""
        long = self.ends - self.starts > max(1.0, 3 * hole)
        return ((self.ends[:-1] + self.starts[1:]) / 2)[long[:-1] & long[1:]]


class Boxes(NamedTuple):
    """Box depths, and their white-noise variance in two parts."""

    depth: Floats
    box_variance: Floats
    trend_variance: Floats


@dataclass(frozen=True, eq=False)
class Detrender:
    """A series that varies about zero, and the polynomial chosen for it. Widths are days."""

    sampling: Sampling
    value: Floats
    weight: Floats  # inverse variances
    trend_weight: Floats  # the same, but zero in eclipse and lower for outliers
    box: float
    hole: float
    ridge: float
    breaks: Floats
    window: float
    terms: int = _QUADRATIC

    @classmethod
    def of(
        cls,
        sampling: Sampling,
        value: Floats,
        error: Floats,
        masked: Mask,
        box: float,
        hole: float,
    ) -> Detrender:
        """With a middling window. `masked` marks the points that the trend must not follow."""
        weight = error**-2.0
        trend_weight = np.where(masked, 0.0, weight)
        spread = float((trend_weight @ value**2 + 1) / (trend_weight.sum() + weight.max() + 1))
        window = max(5 * hole, 20 * sampling.cadence, 10.0 if sampling.nightly else 0.0)
        ridge, breaks = 1 / (25 * spread), sampling.breaks(hole)
        return cls(sampling, value, weight, trend_weight, box, hole, ridge, breaks, window)

    def _apart(self, time: Floats) -> Floats:
        """Times with each break widened until no window reaches across it."""
        return time + self.window * self.breaks.searchsorted(time)

    def trend(self) -> Floats:
        trend, time = np.empty(self.value.size), self._apart(self.sampling.time)
        polynomial.smooth(
            trend, time, self.value, self.trend_weight, self.window, self.terms, self.ridge
        )
        return trend

    def boxes(self, centres: Floats) -> Boxes:
        """The depth that a transit at each of these rising times would be given."""
        out = np.empty((3, centres.size))
        polynomial.box_depths(
            out,
            self._apart(centres),
            self._apart(self.sampling.time),
            self.value,
            self.weight,
            self.trend_weight,
            (float(self.box), float(self.hole), float(self.window)),
            self.terms,
            self.ridge,
        )
        return Boxes(*out)

    def trial_centres(self) -> Floats:
        """Times spread over the data, whose boxes hold no masked point."""
        time = self.sampling.time
        centres = time[:: max(1, time.size // _TRIAL_BOXES)]
        masked = np.append(0, np.cumsum(self.trend_weight == 0))
        first, last = np.searchsorted(time, (centres - self.box / 2, centres + self.box / 2))
        clear = masked[first] == masked[last]
        return centres[clear] if clear.sum() >= 10 else time[self.trend_weight > 0][:_TRIAL_BOXES]

    def tuned(self, window: float | None = None, coarse: bool = False) -> Detrender:
        """With the degree, and the window unless one is given, that predict boxes best.

        `coarse` tries every other window.
        """
        shortest = max(_WINDOWS[0] * self.hole, self.hole + 8 * self.sampling.cadence)
        if window is not None:
            windows = [max(window, 1.5 * self.hole)]
        elif self.sampling.nightly:
            windows = sorted({max(days, shortest) for days in _NIGHTLY_WINDOWS})
        else:
            windows = sorted({max(holes * self.hole, shortest) for holes in _WINDOWS})
        windows, centres = windows[:: 1 + coarse], self.trial_centres()

        def miss(option: Detrender) -> float:
            return float(np.abs(option.boxes(centres).depth).sum())

        options = [replace(self, window=days, terms=_QUADRATIC) for days in reversed(windows)]
        misses = [miss(option) for option in options]
        # A star that needs a short window varies fast, and a quartic may follow it better.
        if (best := options[int(np.argmin(misses))].window) in windows[: 3 - coarse]:
            quartics = [days for days in reversed(windows) if best <= days < 2.5 * best]
            options += [replace(self, window=days, terms=_QUARTIC) for days in quartics]
            misses += [miss(option) for option in options[len(misses) :]]
        # Among near equals the stiffest is the safest.
        return options[int(np.argmax(np.array(misses) <= 1.03 * min(misses)))]

    def robust(self) -> Detrender:
        """With outliers down-weighted, and all weights scaled to the scatter about the trend."""
        used = self.trend_weight > 0
        if used.sum() < 5:
            return self
        residual = (self.value - self.trend()) * np.sqrt(self.weight)
        # The trend follows a little of the noise, the more so the fewer points its window holds.
        points = max(self.window / self.sampling.cadence, 2.0 * self.terms)
        scale = max(robust_std(residual[used]) / np.sqrt(1 - self.terms / points), 1e-3)
        weight = self.weight / scale**2
        taper = 1 / (1 + (residual / (3.5 * scale)) ** 2 * (residual / (3.5 * scale)) ** 2)
        return replace(self, weight=weight, trend_weight=weight * taper * used)
