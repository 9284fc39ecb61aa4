"""Recognising a signal again, after a re-run or in a colleague's project, by its transit times."""

from math import isfinite, nan
from typing import NamedTuple

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.results import Candidate, StarResult

#: An overlap above this is the very same signal, and not one of its harmonics.
SAME = 0.7
#: The share of the sparser signal's transits that must fall on the other's.
_SHARED = 0.75
#: The most transits that one signal may have for each of the other's: P/2 and P/3 match P.
_HARMONIC = 3.2
#: A lone event falls by chance on a periodic signal as often as that signal is in transit.
_CHANCE = 0.1
_LOCAL_DAYS = 10.0
_MAX_TRANSITS = 1_000_000


class Signal(NamedTuple):
    """An ephemeris and the span of the data that showed it, in days; full Julian dates if known."""

    period: float
    epoch: float
    duration: float
    start: float
    end: float

    @property
    def ephemeris(self) -> Ephemeris:
        return Ephemeris(self.period if self.period > 0 else nan, self.epoch, self.duration)

    def shift(self, days: float) -> Signal:
        return self._replace(epoch=self.epoch + days, start=self.start + days, end=self.end + days)

    def within(self, time_offset: float | None) -> Ephemeris:
        """The ephemeris in the time of a light curve that has this offset."""
        return shifted(self.ephemeris, -(time_offset or 0.0))


def shifted(ephemeris: Ephemeris, days: float) -> Ephemeris:
    return Ephemeris(ephemeris.period, ephemeris.epoch + days, ephemeris.duration)


def signal_of(result: StarResult, candidate: Candidate | Ephemeris) -> Signal:
    own = candidate if isinstance(candidate, Ephemeris) else candidate.ephemeris
    offset = result.time_offset or 0.0
    span = (result.start + offset, result.end + offset)
    return Signal(own.period, own.epoch + offset, own.duration, *span)


def overlap(old: Signal, new: Signal) -> float:
    """1 for the same transits, about 1/2 at half or twice the period, and 0 for another signal.

    They are compared over the old signal's data: beyond that, the error of its period adds up.
    """
    if old[:3] == new[:3]:
        return 1.0
    a, b = old.ephemeris, new.ephemeris
    reach = (a.duration + b.duration) / 2
    start, end = min(old.start, old.epoch) - reach, max(old.end, old.epoch) + reach
    if not isfinite(end - start + b.epoch) or reach <= 0:
        return 0.0
    if a.single or b.single:
        lone, other = (a, b) if a.single else (b, a)
        apart = abs(other.offset(np.array([lone.epoch]))[0])
        alike = max(a.duration, b.duration) <= _HARMONIC * min(a.duration, b.duration)
        if apart > reach or not (other.single or (alike and 2 * apart < _CHANCE * other.period)):
            return 0.0
        return 0.9 if other.single else 0.3
    dense, sparse = sorted((a, b), key=lambda ephemeris: ephemeris.period)
    if end - start > _MAX_TRANSITS * dense.period:
        return 0.0
    times = sparse.times(start, end)
    ratio = min(sparse.period / dense.period, dense.times(start, end).size / max(times.size, 1))
    if times.size == 0 or ratio > _HARMONIC:
        return 0.0
    # At the shortest periods, transits are so wide that any two signals would overlap.
    shared = np.abs(dense.offset(times)) < min(reach, dense.period / 5)
    # Two aliases of a long gap disagree inside it, where there are no data, but not at the epoch.
    local = shared[np.abs(times - old.epoch) < max(_LOCAL_DAYS, 2.1 * sparse.period)]
    share = max(shared.mean(), 0.8 * (local.size > 2 and local.all()))
    return float(0.99 * share * dense.period / sparse.period) if share >= _SHARED else 0.0
