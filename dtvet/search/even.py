"""Light curves on an even grid of times, which ARIMA, the TCF and the whitened search need."""

from dataclasses import dataclass

import numpy as np

from dtvet.arrays import Floats, Ints, group_means, median
from dtvet.lightcurve import LightCurve

HALF_HOUR = 1 / 48


@dataclass(frozen=True, eq=False)
class EvenSeries:
    """Values at start, start + step, ...; NaN where there is no point."""

    start: float
    step: float
    values: Floats

    @property
    def time(self) -> Floats:
        return self.start + self.step * np.arange(self.values.size)


def cadence(time: Floats) -> float:
    """The usual step between points, averaged so that it holds over many of them."""
    steps = np.diff(time)
    usual = np.sort(steps[steps > 0])[(np.count_nonzero(steps) - 1) // 2]
    return float(steps[np.abs(steps - usual) < 0.05 * usual].mean())


def grid_step(curve: LightCurve, wanted: float) -> float:
    """The whole number of the slowest segment's cadences that is nearest to a wanted step."""
    slowest = curve.exposure > 0.9 * np.quantile(curve.exposure, 0.95)
    step = cadence(curve.time[slowest] if slowest.sum() > 2 else curve.time)
    return step * max(1, round(wanted / step))


def slots(time: Floats, step: float) -> tuple[float, Ints]:
    """The grid's first time, and each point's place on the grid.

    Barycentric times wander by minutes against any even grid, and sectors start out of step. Each
    unbroken run is therefore laid down whole, which leaves no false gaps or doubled points in it.
    """
    steps = np.diff(time, prepend=time[0] - step)
    first = np.union1d(0, np.flatnonzero(steps > 1.5 * step))
    run = np.repeat(np.arange(first.size), np.diff(first, append=time.size))
    own = min(median(steps[1:]), step)
    start = time[0] + (step - own) / 2
    within = np.floor((time - time[first][run] + own / 2) / step).astype(np.int64)
    origin = np.rint((time[first] - time[0]) / step).astype(np.int64)
    return float(start), np.maximum.accumulate(origin[run] + within)


def even_series(curve: LightCurve, wanted: float = HALF_HOUR) -> EvenSeries:
    """The flux, binned to about the wanted step."""
    step = grid_step(curve, wanted)
    start, slot = slots(curve.time, step)
    return EvenSeries(start, step, group_means(slot, curve.flux, curve.error**-2))
