"""Simulated stars for the search's tests. Their transits come from batman."""

from dataclasses import replace

import batman
import numpy as np

from dtvet.lightcurve import LightCurve


def star(time=None, noise=1e-3, seed=0):
    """White noise, by default over one sector of half-hour exposures with its gap."""
    if time is None:
        time = 1500 + np.arange(1300) / 48
        time = time[np.abs(time - 1513.5) > 0.6]
    flux = 1 + noise * np.random.default_rng(seed).normal(size=time.size)
    exposure = np.minimum(np.diff(time, prepend=-np.inf), np.diff(time, append=np.inf))
    return LightCurve(time, flux, np.full(time.size, noise), np.clip(exposure, 1e-4, 1 / 48))


def with_planet(curve, period, epoch, ratio, impact=0.3):
    params = batman.TransitParams()
    params.per, params.t0, params.rp, params.a = period, epoch, ratio, 4.2 * period ** (2 / 3)
    params.inc, params.ecc, params.w = np.degrees(np.arccos(impact / params.a)), 0, 90
    params.limb_dark, params.u = "quadratic", [0.4, 0.2]
    exposure = float(np.median(curve.exposure))
    model = batman.TransitModel(params, curve.time, supersample_factor=7, exp_time=exposure)
    return replace(curve, flux=curve.flux * model.light_curve(params))


def with_waves(curve, *waves):
    """Add sinusoids, each given as (cycles a day, amplitude)."""
    added = sum(amplitude * np.sin(2 * np.pi * f * curve.time + f) for f, amplitude in waves)
    return replace(curve, flux=curve.flux + added)


def nights(count=120, seed=0):
    """Uneven times, seven hours a night, with a third of the nights lost."""
    rng = np.random.default_rng(seed)
    clear = np.flatnonzero(rng.random(count) > 0.33)
    return np.sort((2456000.5 + clear[:, None] + rng.uniform(0, 0.3, (clear.size, 60))).ravel())
