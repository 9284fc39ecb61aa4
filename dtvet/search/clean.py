"""Removing flares, stray points and the ramps beside gaps, and never a transit.

DTARPS clips at five standard deviations on both sides, which would cut the floor out of a deep
transit. Here a low point goes only if it stands alone and nothing else in the curve is like it.
"""

import numpy as np

from dtvet.arrays import Floats, Mask, median, point_noise, robust_std
from dtvet.errors import SearchError
from dtvet.lightcurve import LightCurve
from dtvet.search.sampling import running_median, runs

FEWEST_POINTS = 30
LONGEST_BASELINE = 50_000
_FINEST_STEP = 2 / 1440
_SIGMAS = 5.0
_GAP_DAYS = 0.5


def clean(curve: LightCurve) -> LightCurve:
    """The curve without outliers and ramps, binned to two minutes if it is faster."""
    if len(curve) >= FEWEST_POINTS and median(np.diff(curve.time)) < 0.75 * _FINEST_STEP:
        start = curve.time[0] - median(np.diff(curve.time)) / 2
        binned = curve.binned(((curve.time - start) / _FINEST_STEP).astype(np.int64))
        curve = binned if len(binned) >= FEWEST_POINTS else curve
    if len(curve) < FEWEST_POINTS:
        raise SearchError(f"only {len(curve)} points; a search needs at least {FEWEST_POINTS}")
    if curve.baseline == 0:
        raise SearchError("every point has the same time")
    if curve.baseline > LONGEST_BASELINE:
        raise SearchError(
            f"the times span {curve.baseline:.4g}, over the limit of {LONGEST_BASELINE:,} days; "
            "are they in days?"
        )
    if np.ptp(curve.flux) == 0:
        raise SearchError("the flux is constant")
    time, flux = curve.time, curve.flux
    window = max(0.3, 9 * median(np.diff(time)))
    residual = flux - running_median(time, flux, window)
    # On a slope a running median leaves no residual at all, so the median one would be too small.
    scatter = max(np.sort(np.abs(residual))[len(curve) * 3 // 4] / 1.15, point_noise(flux))
    if scatter == 0:
        return curve
    height = residual / (scatter * np.maximum(curve.error / median(curve.error), 1))
    bad = _ramps(time, flux, scatter) | _flares(height, flux) | _floods(flux)
    bad |= _lone_drops(height * ~bad, time)
    return curve.select(~bad) if bad.mean() < 0.3 and (~bad).sum() >= FEWEST_POINTS else curve


def _flares(height: Floats, flux: Floats) -> Mask:
    """High points, with their rise and decay. A pulsator's maxima are high too, but not sharp."""
    raised = height > 1.5
    event = np.cumsum(~raised)
    bend = np.concatenate(([0], -np.diff(flux, 2), [0]))
    sharp = bend > np.maximum(2.5, 0.2 * height) * robust_std(bend)
    peaked = np.zeros(event[-1] + 1, bool)
    peaked[event[(height > _SIGMAS - 0.5) & sharp]] = True
    return raised & peaked[event]


def _floods(flux: Floats) -> Mask:
    """Stray light or an outburst: a small part of the curve, far above all its other variation."""
    low, level, high = np.sort(flux)[(np.array([0.1, 0.5, 0.9]) * flux.size).astype(int)]
    return flux > level + 15 * (high - low)


def _lone_drops(height: Floats, time: Floats) -> Mask:
    """Low points between two ordinary ones, if they are too brief to be transits."""
    beside = np.minimum(np.append(height[1:], 0), np.append(0, height[:-1]))
    low = height < -_SIGMAS
    lone = low & (beside > np.maximum(0.2 * height, -3))
    span = np.append(time[1:], np.inf) - np.append(-np.inf, time[:-1])
    brief = lone & (span < 11 / 1440)
    # A transit that fits in one exposure would at other times be split between two.
    return brief | (lone & (height < 3 * height[~lone].min(initial=0)) & (span < 0.1))


def _ramps(time: Floats, flux: Floats, scatter: float) -> Mask:
    """Points at the ends of runs that stray further from the level than the points inside."""
    bad = np.zeros(time.size, bool)
    long_runs = [run for run in runs(time, _GAP_DAYS) if time[run.stop - 1] - time[run.start] > 2]
    residual = flux - running_median(time, flux, 1.5)
    inside = np.zeros(time.size, bool)
    for run in long_runs:
        inside[run] = (time[run] > time[run.start] + 0.5) & (time[run] < time[run.stop - 1] - 0.5)
    if not inside.any():
        return bad
    low = min(1.2 * np.sort(residual[inside])[1:2].min(initial=0), -_SIGMAS * scatter)
    high = max(1.2 * np.quantile(residual[inside], 0.995), _SIGMAS * scatter)
    stray = ((residual < low) | (residual > high)) & ~inside
    for run in long_runs:
        bad[run] = np.logical_and.accumulate(stray[run])
        bad[run] |= np.logical_and.accumulate(stray[run][::-1])[::-1]
    return bad
