"""How a light curve is sampled, which decides the searches that suit it."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise

import numpy as np
from scipy.ndimage import median_filter

from dtvet.arrays import Floats, Ints, median
from dtvet.lightcurve import LightCurve
from dtvet.search.even import HALF_HOUR, grid_step, slots

TEN_MINUTES = 1 / 144
_STRETCH_DAYS = 50.0
_FINE_DAYS = 120.0  # with more data than this, half-hour bins keep the search quick


@dataclass(frozen=True, eq=False)
class Sampling:
    """The curve as the searches bin it."""

    curve: LightCurve
    #: For even sampling, each stretch's points, their places on its grid, and the grid's step.
    stretches: tuple[tuple[slice, Ints, float], ...]

    @property
    def even(self) -> bool:
        return bool(self.stretches)

    @property
    def step(self) -> float:
        return min((step for *_, step in self.stretches), default=TEN_MINUTES)


def runs(time: Floats, gap: float) -> list[slice]:
    """The parts between gaps of more than so many days."""
    edges = [0, *(np.flatnonzero(np.diff(time) > gap) + 1), time.size]
    return [slice(start, end) for start, end in pairwise(edges)]


def running_median(time: Floats, values: Floats, days: float) -> Floats:
    """The median of about so many days of points about each, within its own run."""
    result = np.empty(values.size)
    for run in runs(time, days / 2):
        size = run.stop - run.start
        span = time[run.stop - 1] - time[run.start]
        if span <= days:
            result[run] = median(values[run])
        else:
            half = max(int(size * days / span / 2), min(2, size // 2))
            result[run] = median_filter(values[run], 2 * half + 1, mode="mirror")
    return result


def is_even(time: Floats) -> bool:
    """Whether most points come at a steady step of an hour or less, in runs of over a day."""
    steps = np.diff(time)
    if median(steps) > 0.05 or np.mean(np.abs(np.diff(steps)) < 0.1 * steps[1:]) < 0.4:
        return False
    unbroken = (run for run in runs(time, 0.3) if time[run.stop - 1] - time[run.start] > 1)
    return sum(run.stop - run.start for run in unbroken) > 0.5 * time.size


def sample(curve: LightCurve) -> Sampling:
    """Bin even data onto grids, a stretch at a time, and other data to ten minutes."""
    time = curve.time
    if not is_even(time):
        return Sampling(curve.binned(((time - time[0]) / TEN_MINUTES).astype(np.int64)), ())
    observed = np.minimum(np.diff(time), 0.1).sum()
    wanted = TEN_MINUTES if observed < _FINE_DAYS else HALF_HOUR
    stretches, slot, first, taken = [], np.empty(time.size, np.int64), 0, 0
    for part in _stretches(time, slice(0, time.size)):
        own = curve.select(np.arange(part.start, part.stop))
        step = grid_step(own, wanted) if own.baseline > 0 else wanted
        step = min(step, 0.05)
        places = slots(own.time, step)[1] if own.baseline > 0 else np.zeros(len(own), np.int64)
        slot[part] = taken + places
        places = np.unique(places)
        stretches.append((slice(first, first + places.size), places, step))
        first, taken = first + places.size, taken + int(places[-1]) + 1
    return Sampling(curve.binned(slot), tuple(stretches))


def _stretches(time: Floats, part: slice) -> Iterator[slice]:
    """Split at long gaps, and at the widest gap near the middle until every part is short."""
    own = time[part]
    steps, span = np.diff(own), own[-1] - own[0]
    if span <= _STRETCH_DAYS and steps.max(initial=0) < 12:
        yield part
        return
    middle = 1.05 - np.abs(own[1:] + own[:-1] - own[0] - own[-1]) / span
    cut = part.start + 1 + int(np.argmax(steps if steps.max() >= 12 else steps * middle**2))
    yield from _stretches(time, slice(part.start, cut))
    yield from _stretches(time, slice(cut, part.stop))
