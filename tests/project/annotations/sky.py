"""Four stars whose true signals are known, and a pipeline that reports them by its settings.

A candidate's depth encodes its star and its true signal, so a test can tell what any row really is.
"""

import zlib
from contextlib import contextmanager
from dataclasses import replace
from math import isnan, nan
from typing import NamedTuple
from unittest.mock import patch

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.results import Value
from tests.fakeproject import START, candidate, no_processes, result

#: Each star's first file, under the data directory. The last two have one name and one size.
STAR_FILES = ("named/TIC1.csv", "named/TIC2.csv", "fieldA/star1.csv", "fieldB/star1.csv")
#: Every star has these, in its files' own time. The two single events join into the last.
SIGNALS = (
    (3.0, 1501.0),
    (6.0, 1501.0),
    (4.37, 1502.9),
    (nan, 1505.4),
    (nan, 1516.5),
    (11.1, 1505.4),
)
#: Pairs of signals whose transits coincide.
RELATED = {frozenset(pair) for pair in ((0, 1), (3, 5), (4, 5))}
_SECTOR_DAYS = 20


class Truth(NamedTuple):
    star: int
    signal: int
    is_noise: bool = False  # whether a correction has moved the row to an unrelated peak

    @classmethod
    def from_depth(cls, depth_ppm):
        star, signal, is_noise = map(int, f"{depth_ppm:04.0f}"[1:])
        return cls(star, signal, bool(is_noise))

    @property
    def depth_ppm(self):
        return 1000.0 + 100 * self.star + 10 * self.signal + self.is_noise


def write_sectors(path, star, sectors):
    """The error bar encodes `star`."""
    times = np.concatenate([START + _SECTOR_DAYS * (s + np.arange(60) / 60) for s in sectors])
    fluxes = 1 + np.random.default_rng(star).normal(0, 1e-3, times.size)
    rows = (
        f"{t:.5f},{f:.6f},{(10 + star) / 1e4:.4f}\n" for t, f in zip(times, fluxes, strict=True)
    )
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text("time,flux,flux_err\n" + "".join(rows))


def _create_candidate(truth, period, epoch, seed):
    rng = np.random.default_rng(zlib.crc32(repr((truth, seed)).encode()))
    period, epoch = period + rng.normal(0, 2e-4), epoch + rng.normal(0, 2e-3)
    return candidate(period, epoch, depth=truth.depth_ppm)


def _identify_signal(ephemeris):
    """Return the index in SIGNALS, and for one at a harmonic only its own period tells."""
    for index, (period, epoch) in enumerate(SIGNALS):
        is_same_period = (
            ephemeris.single if isnan(period) else abs(ephemeris.period - period) < 0.01
        )
        if is_same_period and abs(ephemeris.epoch - epoch) < 0.05:
            return index
    return 2


def analyse(curve, settings, models, ephemerides=None):
    star = round(float(curve.error[0]) * 1e4) - 10
    seed = (repr(settings), len(curve))
    if ephemerides is None:
        visible = {}
        for index in (0, 1, 2, 5) if curve.baseline > _SECTOR_DAYS else range(5):
            period, epoch = SIGNALS[index]
            if index == 2 and not settings.period_min < period < settings.period_max:
                period *= 2 if period < settings.period_min else 0.5
            if isnan(period) or settings.period_min < period < settings.period_max:
                visible[index] = (period, epoch)
        indices = list(visible)[:: -1 if settings.max_candidates % 2 else 1]
        signals = [(index, *visible[index]) for index in indices]
    else:
        signals = [(_identify_signal(e), e.period, e.epoch) for e in ephemerides]
    candidates = [_create_candidate(Truth(star, i), *ephemeris, seed) for i, *ephemeris in signals]
    analysed = result(curve.star_id, *candidates, offset=curve.time_offset, end=curve.time[-1])
    return replace(analysed, source=curve.source, start=curve.time[0], segments=curve.segments)


def correct(curve, analysed, number, correction, settings, models):
    (original,) = (c for c in analysed.candidates if c.number == number)
    ephemeris = correction.ephemeris or original.ephemeris
    assert curve.time[0] < ephemeris.epoch < curve.time[-1], "the correction is in another time"
    assert all(curve.time[0] < start < curve.time[-1] for start, _ in correction.masked)
    truth = Truth.from_depth(original.fit.depth_ppm.value)
    truth = truth._replace(is_noise=ephemeris == get_noise_peak(truth, ephemeris))
    corrected = candidate(ephemeris.period, ephemeris.epoch, number=number)
    fit = replace(corrected.fit, depth_ppm=Value(truth.depth_ppm))
    return replace(corrected, fit=fit, correction=correction, found_by=original.found_by)


def get_noise_peak(truth, near=None):
    """Return an ephemeris unrelated to every other, or `near` if it is that one, to rounding."""
    peak = Ephemeris((0.83, 0.97, 1.13, 1.31, 1.73, 1.91)[truth.signal], 1500.63, 0.1)
    return near if near is not None and near.period == peak.period else peak


@contextmanager
def patch_pipeline():
    with no_processes(), patch.multiple("dtvet.pipeline", analyse=analyse, correct=correct):
        yield
