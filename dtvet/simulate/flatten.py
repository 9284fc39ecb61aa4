"""What other people's pipelines do to a curve: remove its trend, with the transits unmasked.

This makes transits shallower and raises shoulders beside them. The classifier has to have seen
that, in every class.
"""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from numpy.random import Generator
lazy from scipy.interpolate import make_lsq_spline

from dtvet.arrays import Floats, robust_std
from dtvet.lightcurve import LightCurve
from dtvet.search.even import cadence
from dtvet.simulate.signals import log_uniform


def flattened(curve: LightCurve, rng: Generator) -> LightCurve:
    """The curve divided by a running biweight or a clipped spline of a random stiffness."""
    step = cadence(curve.time)
    smooth: Callable[[Floats, Floats, int], Floats]
    if rng.random() < 0.6:
        smooth, days = biweight_trend, log_uniform(rng, 0.17, 0.9)
    else:
        smooth = partial(spline_trend, clips=int(rng.integers(3)))
        days = log_uniform(rng, 0.15, 0.8)
    points = max(round(days / step), 7)
    breaks = np.flatnonzero(np.diff(curve.time) > max(0.3, 3 * step)) + 1
    runs = zip(np.split(curve.time, breaks), np.split(curve.flux, breaks), strict=True)
    trend = [
        smooth(time, flux, points) if flux.size > points else np.full(flux.size, np.median(flux))
        for time, flux in runs
    ]
    return replace(curve, flux=curve.flux / np.maximum(np.concatenate(trend), 0.01))


def biweight_trend(time: Floats, flux: Floats, points: int) -> Floats:
    """Tukey's biweight in windows of so many points, a few of which overlap at each time."""
    stride = max(points // 8, 1)
    windows = sliding_window_view(flux, points)[::stride]
    centre = np.median(windows, axis=1, keepdims=True)
    reach = 5 * np.median(np.abs(windows - centre), axis=1, keepdims=True) + 1e-12
    for _ in range(3):
        weight = np.maximum(1 - ((windows - centre) / reach) ** 2, 0) ** 2
        centre = np.average(windows, axis=1, weights=weight, keepdims=True)
    return np.interp(time, sliding_window_view(time, points)[::stride].mean(axis=1), centre[:, 0])


def spline_trend(time: Floats, flux: Floats, points: int, clips: int = 0) -> Floats:
    """A cubic spline with a knot every so many points, refitted without 3-sigma outliers."""
    inner = time[points : -points // 2 : points]
    knots = np.concatenate(([time[0]] * 4, inner, [time[-1]] * 4))
    weight = np.ones(time.size)
    for _ in range(clips + 1):
        trend = make_lsq_spline(time, flux, knots, w=weight)(time)
        weight = np.where(np.abs(flux - trend) > 3 * robust_std(flux - trend), 0.05, 1.0)
    return np.asarray(trend)
