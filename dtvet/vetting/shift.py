"""The model-shift test: slide the transit's box through time and through phase.

Every box is measured as the transit is, against a trend that does not see it. So other dips are not
made shallower than the transit, and their scatter is the true error of one event's depth.
"""

from dataclasses import dataclass
from math import ceil, nan, sqrt
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats, Ints, Mask, median
from dtvet.ephemeris import Ephemeris
from dtvet.vetting.detrend import Detrender

_STEPS_PER_BOX = 3
_SHOULDER_WIDTHS = 4.0


class Dip(NamedTuple):
    """The folded box at one phase."""

    offset: float = nan  # days after mid-transit
    depth: float = nan
    error: float = nan
    #: How much more the single events scatter than their errors allow; at least 1.
    scatter: float = nan

    @property
    def snr(self) -> float:
        return self.depth / self.error


@dataclass(frozen=True, eq=False)
class ModelShift:
    # The boxes that hold no transit, in time order.
    time: Floats
    snr: Floats
    red_variance: float  # of one box's depth, beyond what white noise gives it
    secondary: Dip
    tertiary: Dip
    brightening: Dip
    opposite: Dip  # at phase 0.5
    primary: Dip
    #: The scatter of the folded S/N away from the transit and the secondary; 1 if errors are right.
    fold_scatter: float

    def local_noise(self, times: Floats, days: float) -> Floats:
        """The scatter of the boxes' S/N within so many days of each time; 1 if as elsewhere."""
        squares = np.append(0, np.cumsum(self.snr**2))
        first, last = np.searchsorted(self.time, (times - days, times + days))
        return np.sqrt((squares[last] - squares[first] + 3) / (last - first + 3))


def model_shift(detrender: Detrender, ephemeris: Ephemeris) -> ModelShift:
    time = detrender.sampling.time
    since = time - ephemeris.epoch
    step = detrender.box / _STEPS_PER_BOX
    # A fold on twice the data's reach leaves every box alone, as a single transit needs.
    reach = 2 * (max(-since[0], since[-1]) + 2 * detrender.hole)
    period = reach if ephemeris.single else min(ephemeris.period, reach)
    phases = 2 * ceil(period / step / 2)
    step = period / phases
    number = _filled_boxes(since, step, detrender.box)
    centres = ephemeris.epoch + number * step
    depth, box_variance, trend_variance = detrender.boxes(centres)
    white, phase = box_variance + trend_variance, number % phases
    guard = (detrender.hole + detrender.box) / 2 / step

    def apart(places: Ints, centre: int, widths: float = 1.0) -> Mask:
        distance = np.abs(places - centre)
        return np.minimum(distance, phases - distance) > widths * guard

    clear = apart(phase, 0) & np.isfinite(depth)
    quiet = clear & (np.interp(centres, time, detrender.trend_weight) > 0)
    red = _red_variance(depth[quiet], white[quiet])
    weight = np.where(np.isfinite(depth), 1 / (white + red), 0.0)
    depth = np.nan_to_num(depth)
    total = np.bincount(phase, weight, phases)
    snr = np.bincount(phase, weight * depth, phases) / np.sqrt(np.maximum(total, 1e-300))
    places = np.arange(phases)

    def strongest(among: Mask, sign: int = 1) -> tuple[int, Dip]:
        among = among & (total > 0)
        if not among.any():
            return 0, Dip()
        place = int(np.argmax(np.where(among, sign * snr, -np.inf)))
        error, own = float(total[place] ** -0.5), np.flatnonzero(phase == place)
        mean = float(snr[place]) * error
        scatter = sqrt(max(weight[own] @ (depth[own] - mean) ** 2 / max(own.size - 1, 1), 1.0))
        offset = (place if period < reach or 2 * place < phases else place - phases) * step
        offset = offset if ephemeris.single else offset % ephemeris.period
        return place, Dip(offset, mean, error, scatter)

    # A filter upstream leaves bright shoulders, beside which the trend is too high.
    outside = apart(places, 0, max(1.2, min(_SHOULDER_WIDTHS, 0.15 * phases / guard)))
    place, secondary = strongest(outside)
    rest = outside & apart(places, place, 1.2)
    others = snr[rest & (total > 0)]
    return ModelShift(
        time=centres[clear],
        snr=(depth * np.sqrt(weight))[clear],
        red_variance=red,
        secondary=secondary,
        tertiary=strongest(rest)[1],
        brightening=strongest(rest, -1)[1],
        opposite=strongest(outside & (places == phases // 2) & (period < reach))[1],
        primary=strongest(places == 0)[1],
        # A few boxes of unit scatter are counted in, since a short period leaves few phases.
        fold_scatter=sqrt((others @ others + 6) / (others.size + 6)),
    )


def _filled_boxes(since: Floats, step: float, box: float) -> Ints:
    """The multiples of `step` whose box holds a point: years of gaps then cost nothing."""
    first = np.ceil((since - 0.499 * box) / step).astype(np.int64)
    last = np.floor((since + 0.499 * box) / step).astype(np.int64)
    first[1:] = np.maximum(first[1:], last[:-1] + 1)
    count = np.maximum(last - first + 1, 0)
    return np.repeat(first - np.cumsum(count) + count, count) + np.arange(count.sum())


def _red_variance(depth: Floats, white: Floats) -> float:
    """From the mean square, with boxes beyond about four sigma counted as four."""
    if depth.size < 5:
        return 0.0
    squares = depth**2 / white
    mean = float(np.minimum(squares, 35 * median(squares)).mean())
    return max(mean - 1, 0.0) * median(white)
