"""Make a search's or a catalogue's ephemeris ready for fitting."""

from dataclasses import replace

import numpy as np

from dtvet.arrays import Floats, group_means, median, robust_std
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve
from dtvet.vetting.detrend import Detrender, Sampling
from dtvet.vetting.fitting import MAX_DUTY

_PLAIN_DIP = 8.0  # in scatters of the fold
_REACH_DAYS = 1.5


def centred(ephemeris: Ephemeris, curve: LightCurve) -> Ephemeris:
    """With the epoch at the transit whose time is least correlated with the period."""
    if ephemeris.single:
        return ephemeris
    inside = ephemeris.in_transit(curve.time)
    inside = inside if inside.any() else ~inside
    weights = curve.error[inside] ** -2
    cycle = round(np.average(ephemeris.cycle(curve.time[inside]), weights=weights))
    duration = min(ephemeris.duration, MAX_DUTY * ephemeris.period)
    return Ephemeris(ephemeris.period, ephemeris.epoch + cycle * ephemeris.period, duration)


def widened(ephemeris: Ephemeris, sampling: Sampling, value: Floats, error: Floats) -> Ephemeris:
    """The whole dip, if the ephemeris covers only part of one that is plain to see in the fold.

    A trend fitted about too narrow a mask sinks into the rest of the transit and hides it.
    """
    offset = ephemeris.offset(sampling.time)
    masked = np.abs(offset) < ephemeris.duration / 2
    stiff = Detrender.of(sampling, value, error, masked, ephemeris.duration, ephemeris.duration)
    stiff = replace(stiff, window=max(stiff.window, 2 * _REACH_DAYS))
    reach = min(
        max(_REACH_DAYS, 4 * ephemeris.duration), np.nan_to_num(ephemeris.period / 2, nan=np.inf)
    )
    step = max(ephemeris.duration / 3, sampling.cadence)
    near = np.abs(offset) < reach
    slot = ((offset[near] + reach) / step).astype(int)
    fold = group_means(slot, (stiff.trend() - value)[near], stiff.weight[near])
    middles = (np.flatnonzero(np.isfinite(fold)) + 0.5) * step - reach
    fold = fold[np.isfinite(fold)]
    fold -= median(fold)
    own = np.flatnonzero(np.abs(middles) < ephemeris.duration / 2 + 2 * step)
    if not own.size or not fold[own].max() > _PLAIN_DIP * robust_std(fold):
        return ephemeris
    deepest = own[fold[own].argmax()]
    outside = np.flatnonzero(fold < fold[deepest] / 3)
    before, after = outside[outside < deepest], outside[outside > deepest]
    if not (before.size and after.size):
        return ephemeris
    first, last = float(middles[before[-1] + 1]), float(middles[after[0] - 1])
    if max(-first, last) < 0.7 * ephemeris.duration:
        return ephemeris
    return Ephemeris(ephemeris.period, ephemeris.epoch + (first + last) / 2, last - first + step)
