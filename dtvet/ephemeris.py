"""When a signal's transits happen."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import ceil, floor, isnan

import numpy as np

from dtvet.arrays import Floats, Ints, Mask


@dataclass(frozen=True)
class Ephemeris:
    """Days, in the light curve's own time. A single transit has a period of NaN."""

    period: float
    epoch: float
    duration: float  # first to last contact

    @property
    def single(self) -> bool:
        return isnan(self.period)

    def cycle(self, time: Floats) -> Ints:
        """The number of the nearest transit to each time, zero at the epoch."""
        if self.single:
            return np.zeros(time.size, np.int64)
        return np.rint((time - self.epoch) / self.period).astype(np.int64)

    def offset(self, time: Floats) -> Floats:
        """Days from the middle of the nearest transit."""
        since = time - self.epoch
        return since if self.single else since - np.rint(since / self.period) * self.period

    def in_transit(self, time: Floats, durations: float = 1.0) -> Mask:
        """Which times lie in a window of so many durations about a transit."""
        return np.abs(self.offset(time)) < durations * self.duration / 2

    def times(self, start: float, end: float) -> Floats:
        """The middles of the transits between two times."""
        if self.single:
            return np.array([self.epoch] if start <= self.epoch <= end else [])
        first = ceil((start - self.epoch) / self.period)
        last = floor((end - self.epoch) / self.period)
        return self.epoch + self.period * np.arange(first, last + 1)


def in_any_transit(ephemerides: Iterable[Ephemeris], time: Floats, durations: float) -> Mask:
    """Which times lie in a window of so many durations about a transit of any of the signals."""
    inside = np.zeros(time.size, bool)
    for ephemeris in ephemerides:
        inside |= ephemeris.in_transit(time, durations)
    return inside
