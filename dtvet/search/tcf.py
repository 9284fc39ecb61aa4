"""The Transit Comb Filter: a search for the spikes that transits leave in ARIMA residuals."""

from dataclasses import dataclass
from math import ceil, inf

import numpy as np

from dtvet.arrays import Floats, Ints, median
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.results import Peak, Periodogram
from dtvet.search.continuum import fit_continuum, peak_indices
from dtvet.search.even import EvenSeries
from dtvet.search.grid import central_duration
from dtvet.search.tcf_kernel import MARGIN, comb

PAPER_GRID = (0.2, 30.0, 354_982)  # days, days, periods
PEAKS = 5
REFINED = 40
SHORTEST = 4.0  # cadences; a shorter period has no room for two spikes
LONG_GAP = 1000  # cadences


@dataclass(frozen=True, eq=False)
class Combs:
    """The best comb at each trial period. Where there is none, the power is 0."""

    power: Floats  # in units of the squared median absolute deviation
    depth: Floats  # in units of the flux, and not calibrated: see `arima.arimax_depth`
    ingress: Floats  # cadences from the start of the series
    duration: Floats  # cadences


@dataclass(frozen=True, eq=False)
class _Scaled:
    """Residuals as the kernel reads them."""

    pairs: Floats
    runs: Ints
    scale: float

    def combs(self, periods: Floats, near: float = 0.0, reach: float = inf) -> Combs:
        found = np.zeros((4, periods.size))
        comb(self.pairs, self.runs, periods, float(near), float(min(reach, 1e30)), found)
        return Combs(found[0], found[1] * self.scale, found[2], found[3])


def transit_comb_filter(values: Floats, periods: Floats) -> Combs:
    """The TCF of evenly spaced residuals (NaN is missing), at periods given in cadences."""
    periods = np.array(periods, np.float64)
    if periods.size == 0 or not np.all((periods >= SHORTEST) & np.isfinite(periods)):
        raise SearchError(f"the TCF needs periods of at least {SHORTEST:g} cadences")
    return _scaled(values, periods.max()).combs(periods)


def tcf_periodogram(
    residuals: EvenSeries, period_min: float, period_max: float, paper_grid: bool = False
) -> Periodogram:
    """The TCF between two periods (days), with its best peaks refined.

    Peaks are ranked by power above the trend. DTARPS ranks by S/N, which favours long periods
    where one event sets the power and leaves little scatter.

    The grid stops at the baseline. `paper_grid` uses DTARPS's periods instead, those that lie in
    the range. Raises SearchError if there is no period to try or the residuals do not vary.
    """
    step = residuals.step
    baseline = step * residuals.values.size
    shortest = max(period_min, SHORTEST * step)
    period: Floats
    if paper_grid:
        period = np.geomspace(*PAPER_GRID)
        period = period[(period >= shortest) & (period <= period_max)]
    else:
        period = period_grid(shortest, min(period_max, baseline), baseline)
    if period.size < 2:
        raise SearchError(
            f"the TCF has no period to try between {period_min:g} and {period_max:g} days "
            f"in {baseline:.3g} days of data"
        )
    scaled = _scaled(residuals.values, period[-1] / step)
    power = scaled.combs(period / step).power
    continuum = fit_continuum(period, power)

    # The grid is coarser than the peaks are sharp, so many of them get a closer look.
    tops = peak_indices(period, power - continuum.level_at(period), REFINED, baseline)
    tops = tops[power[tops] > 0]
    places = tops[:, None] + np.linspace(-1, 1, 11)
    fine = np.interp(places, np.arange(period.size), period).ravel()
    combs = scaled.combs(fine / step)
    best = combs.power.reshape(places.shape).argmax(1) + places.shape[1] * np.arange(tops.size)
    best = best[np.argsort(continuum.level_at(fine[best]) - combs.power[best])[:PEAKS]]
    peaks = tuple(
        Peak(
            _ephemeris(residuals, float(fine[k]), combs.ingress[k], combs.duration[k]),
            float(combs.power[k]),
            float(continuum.snr(fine[k], combs.power[k])),
        )
        for k in best
    )
    return Periodogram("tcf", period, power, continuum, peaks)


def comb_at(residuals: EvenSeries, ephemeris: Ephemeris) -> tuple[float, float]:
    """The power and depth of the best comb whose ingress is close to an ephemeris's.

    The power is jagged on a scale finer than any fitted period's error, so periods that drift by
    up to a cadence over the series are tried too. Raises SearchError as `tcf_periodogram` does.
    """
    step, size = residuals.step, residuals.values.size
    period, duration = ephemeris.period / step, ephemeris.duration / step
    ingress = (ephemeris.epoch - residuals.start) / step - duration / 2
    if not (period > SHORTEST and np.isfinite(period + ingress)):
        raise SearchError(f"the TCF needs a period of more than {SHORTEST:g} cadences")
    ingress %= period
    period = min(period, 2.0 * size + MARGIN)  # any longer period folds alike
    periods = period * (1 + np.linspace(-1, 1, 9) / max(size, 4))
    reach = 3 + duration / 4 if ingress < period else -1
    combs = _scaled(residuals.values, periods[-1]).combs(periods, ingress, reach)
    best = combs.power.argmax()
    return float(combs.power[best]), float(combs.depth[best])


def period_grid(shortest: float, longest: float, baseline: float) -> Floats:
    """Rising periods, all in days.

    Between neighbours, the last transit drifts by half of a transit across the Sun. That makes the
    grid even in frequency^(1/3).
    """
    if not shortest < longest:
        return np.empty(0)
    drift = central_duration(1.0) / 2
    first, last = shortest ** (-1 / 3), longest ** (-1 / 3)
    return np.linspace(first, last, ceil(3 * (first - last) * baseline / drift) + 2) ** -3.0


def _scaled(values: Floats, longest: float) -> _Scaled:
    """Centre and scale the residuals, and lay them out for periods up to `longest` cadences.

    The Fortran takes a missing residual as 0 before it subtracts the median, and never reads the
    last one. Over a gap of months that offset would swamp the data, so long gaps add nothing.
    """
    present = np.isfinite(values)
    centre = median(values[present])
    scale = median(np.abs(values[present] - centre))
    if not scale > 0:
        raise SearchError("the TCF needs residuals that vary")
    both = np.empty((values.size, 2), np.float32)
    both[:, 0] = np.clip((np.where(present, values, 0) - centre) / scale, -1e15, 1e15)
    both[:, 1] = present

    places = np.flatnonzero(present)
    breaks = np.flatnonzero(np.diff(places) > LONG_GAP)
    first = np.append(0, places[breaks + 1])
    end = np.append(places[breaks] + 1, values.size - 1)
    padding = ceil(longest) + MARGIN
    shift = np.cumsum(end - first + padding) - end
    pairs = np.zeros((end[-1] + shift[-1] + padding, 2), np.float32)
    runs = np.column_stack((first, end, shift))
    for start, stop, moved in runs.tolist():
        pairs[start + moved : stop + moved] = both[start:stop]
    return _Scaled(pairs.ravel(), runs, scale)


def _ephemeris(residuals: EvenSeries, period: float, ingress: float, duration: float) -> Ephemeris:
    epoch = residuals.start + residuals.step * (ingress + duration / 2)
    return Ephemeris(period, float(epoch), float(duration * residuals.step))
