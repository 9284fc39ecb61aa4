"""Stars with no signal, as a space telescope or a ground survey would record them."""

import numpy as np
from numpy.random import Generator

from dtvet.arrays import Floats
from dtvet.lightcurve import LightCurve, Segment
from dtvet.simulate.signals import log_uniform

SURVEY = "simulated"
START = 3000.0
TIME_OFFSET = 2457000.0
MINUTE = 1 / 1440
SECTOR = 27.4


def space_star(rng: Generator, days: float, cadence: float, noise: float) -> LightCurve:
    """Even sampling with downlink gaps, red noise, thermal ramps after gaps, and a few flares."""
    time = np.arange(0, days, cadence)
    stretch = SECTOR / 2 if days < 3.5 * SECTOR else 31.0
    since_gap = time % stretch
    keep = (since_gap < stretch - 1.1) & (rng.random(time.size) > 0.01)
    flux = 1 + noise * rng.standard_normal(time.size)
    flux += noise * log_uniform(rng, 0.03, 0.8) * _red(time, log_uniform(rng, 0.05, 0.5), rng)
    flux += noise * log_uniform(rng, 0.1, 4) * _red(time, log_uniform(rng, 1, 10), rng)
    ramps = rng.normal(0, 2 * noise, int(days / stretch) + 1)[(time / stretch).astype(int)]
    flux += ramps * np.exp(-since_gap / rng.uniform(0.1, 0.6))
    for peak in rng.uniform(0, days, rng.poisson(days / 10) if rng.random() < 0.12 else 0):
        decay = np.exp(-np.abs(time - peak) / rng.uniform(0.01, 0.06))
        flux += noise * log_uniform(rng, 3, 40) * (time >= peak) * decay
    flux += noise * rng.normal(0, 5, time.size) * (rng.random(time.size) < 0.001)
    return _curve(time[keep], flux[keep], np.full(keep.sum(), noise), cadence, "space")


def ground_star(rng: Generator, nights: int, cadence: float, noise: float) -> LightCurve:
    """Clear nights of a few hours, each with its own offset, airmass trend and precision."""
    clear = np.union1d(np.flatnonzero(rng.random(nights) < 0.6), (0, nights - 1))
    hours = [np.arange(-half, half, cadence) for half in rng.uniform(0.07, 0.19, clear.size)]
    night = np.repeat(np.arange(clear.size), [len(part) for part in hours])
    from_meridian = np.concatenate(hours)
    time = 0.99727 * clear[night] + from_meridian + 0.2
    airmass = (from_meridian / 0.19) ** 2
    error = noise * rng.lognormal(0, 0.25, clear.size)[night] * (1 + 0.3 * airmass)
    systematic = noise * log_uniform(rng, 0.05, 0.6)
    flux = 1 + error * rng.standard_t(8, time.size) * 0.87
    flux += systematic * rng.standard_normal(clear.size)[night]
    flux += systematic * rng.normal(rng.normal(), 1, clear.size)[night] * airmass
    flux += systematic * 0.5 * _red(time, 0.05, rng)
    return _curve(time, flux, error, cadence, "ground")


def random_space_star(rng: Generator) -> LightCurve:
    """TESS sectors at 10 minutes, or 30-minute data from a K2 campaign to a year of Kepler."""
    if rng.random() < 0.55:
        days, cadence = SECTOR * int(rng.choice((1, 1, 1, 2, 3))), 10 * MINUTE
        return space_star(rng, days, cadence, log_uniform(rng, 1.5e-4, 5e-3))
    days = 80.0 if rng.random() < 0.7 else log_uniform(rng, 120, 400)
    return space_star(rng, days, 29.4 * MINUTE, log_uniform(rng, 3e-5, 6e-4))


def random_ground_star(rng: Generator) -> LightCurve:
    cadence = rng.choice((6, 8, 12)) * MINUTE
    return ground_star(rng, int(rng.integers(50, 140)), cadence, log_uniform(rng, 1.5e-3, 1.5e-2))


def _red(time: Floats, scale: float, rng: Generator) -> Floats:
    """Noise of unit size that is correlated over about this many days."""
    knots = np.arange(time[0] - 2 * scale, time[-1] + 2 * scale, scale / 4)
    window = np.hanning(9)
    smooth = np.convolve(rng.standard_normal(knots.size), window / np.linalg.norm(window), "same")
    return np.interp(time, knots, smooth)


def _curve(time: Floats, flux: Floats, error: Floats, cadence: float, field: str) -> LightCurve:
    time = START + time
    name = f"{SURVEY} {field}"
    return LightCurve(
        time,
        flux / np.median(flux),
        error,
        np.full(time.size, cadence),
        time_offset=TIME_OFFSET,
        survey=SURVEY,
        segments=(Segment(name, "", SURVEY, time[0], time[-1], name),),
    )
