"""Trial periods and durations, and how likely each is before the data are seen."""

from dataclasses import dataclass
from itertools import pairwise
from math import ceil, isfinite, log

import numpy as np

from dtvet.arrays import Floats, Ints
from dtvet.errors import SearchError
from dtvet.settings import Settings

MOST_PERIODS = 20_000_000
_BAND_RATIO = 1.5
_DURATION_RATIO = 1.3
_DRIFTS = 3.0  # neighbouring periods drift apart by a duration over this
_LONGEST_SHARE = 0.22  # of the period


def central_duration(period: float, density: float = 1.0) -> float:
    """Days that a small planet takes to cross the middle of a star of this solar density."""
    return 0.0757 * (period / density) ** (1 / 3)


def duration_prior(duration: Floats | float, period: float, density: float) -> Floats:
    """The log density of ln(duration). Its floor keeps binaries and wrong catalogues in reach."""
    known = isfinite(density)
    centre = 0.92 * central_duration(period, density if known else 0.7)
    x = np.log(duration / centre)
    width = np.where(x > 0, 0.2, 0.33) if known else np.where(x > 0, 0.45, 0.55)
    return np.log(np.exp(-0.5 * (x / width) ** 2) + 0.02 * np.exp(-0.5 * (x / 1.2) ** 2))


def period_prior(period: float) -> float:
    """The log density of ln(period): flat, except that planets are rare below about half a day."""
    return -log(1 + (0.5 / period) ** 4)


@dataclass(frozen=True, eq=False)
class Band:
    """Periods that share one binning and one list of durations."""

    periods: Floats
    bin_days: float
    widths: Ints  # in bins

    @property
    def durations(self) -> Floats:
        return self.widths * self.bin_days

    @property
    def middle(self) -> float:
        return float(self.periods[self.periods.size // 2])


def period_range(baseline: float, settings: Settings) -> tuple[float, float]:
    """The periods of the settings that can show two transits."""
    longest = min(settings.period_max, 0.99 * baseline)
    if longest <= settings.period_min:
        raise SearchError(
            f"the data span {baseline:.3g} d, too short for two transits at periods of "
            f"{settings.period_min:g} d or more"
        )
    return settings.period_min, longest


def bands(baseline: float, step: float, density: float, settings: Settings) -> list[Band]:
    """A grid that is even in the cube root of the period, for points `step` days apart."""
    shortest, longest = period_range(baseline, settings)
    density = min(max(density, 1.0), 30.0) if isfinite(density) else 1.0
    root_step = central_duration(1.0, density) / (3 * _DRIFTS * baseline)
    count = ceil((shortest ** (-1 / 3) - longest ** (-1 / 3)) / root_step) + 1
    if count > MOST_PERIODS:
        raise SearchError(
            f"periods from {shortest:g} d over {baseline:.4g} d need {count:,} trials, more than "
            f"the limit of {MOST_PERIODS:,}; raise the shortest period"
        )
    periods = np.linspace(shortest ** (-1 / 3), longest ** (-1 / 3), max(count, 50)) ** -3.0
    edges = np.geomspace(shortest, longest, ceil(log(longest / shortest, _BAND_RATIO)) + 1)
    cuts = np.unique([0, *np.searchsorted(periods, edges[1:-1]), periods.size])
    return [
        _band(periods[first:end], step, density, settings.duration_max_hours / 24)
        for first, end in pairwise(cuts)
    ]


def _band(periods: Floats, step: float, density: float, longest: float) -> Band:
    usual = central_duration(periods[0], density)
    bin_days = (
        step * int(usual / 5 / step) if usual >= 5 * step else step / (1 + (usual < 3 * step))
    )
    bin_days = min(bin_days, periods[0] / 8, longest)
    first = max(1, int(max(0.25 * usual, 0.9 * step) / bin_days + 0.5))
    last = max(1, int(min(longest, _LONGEST_SHARE * periods[0]) / bin_days + 0.5))
    first = min(first, last)
    steps = ceil(log(last / first, _DURATION_RATIO))
    widths = first * (last / first) ** (np.arange(steps + 1) / max(steps, 1))
    return Band(periods, bin_days, np.unique(np.rint(widths)).astype(np.int64))
