"""Random planets. Each function returns None for a draw that this star could not host or show."""

from dataclasses import replace
from math import pi, sin, sqrt

import numpy as np
from numpy.random import Generator

from dtvet.arrays import point_noise
from dtvet.lightcurve import LightCurve, Star
from dtvet.simulate.signals import (
    JUPITER,
    Signal,
    brightness_ratio,
    log_uniform,
    observed_epoch,
    orbit_size,
    random_period,
    speed_at_transit,
)
from dtvet.simulate.smote import kepler_transits
from dtvet.vetting.model import transit_duration, transit_flux
from dtvet.vetting.stellar import EARTHS_PER_SUN, limb_darkening

LARGEST = 2.1 * JUPITER
LARGEST_RATIO = 0.35  # about the largest known, of a Jupiter to an M dwarf
CLOSEST = 1.7  # a/R*; tides destroy a planet nearer than this
#: No search finds a fainter injection, so it would be neither a positive nor a new negative.
FAINTEST_SNR = 5.0


def transit(
    curve: LightCurve,
    star: Star,
    period: float,
    epoch: float,
    ratio: float,
    impact: float,
    speed: float = 1.0,
) -> Signal | None:
    """A planet of this radius ratio, moving at `speed` times a circular orbit's."""
    size = orbit_size(period, star.mass, star.radius) * speed
    if size < CLOSEST or ratio * star.radius > LARGEST or ratio > 1 or impact >= 1 + ratio:
        return None
    limb = limb_darkening(star)
    return Signal(
        transit_flux(curve.time, curve.exposure, period, epoch, ratio, size, impact, limb),
        period,
        epoch,
        transit_duration(period, ratio, size, impact),
        ratio * star.radius * EARTHS_PER_SUN,
    )


def planet(
    curve: LightCurve, star: Star, rng: Generator, period: float | None = None
) -> Signal | None:
    """A planet sized for an S/N of 6 to 100, where the classifier's work is."""
    period = period or random_period(curve, rng)
    epoch, impact, speed = observed_epoch(curve, rng), _impact(rng), _speed(period, rng)
    trial = transit(curve, star, period, epoch, 0.02, min(impact, 0.97), speed)
    if trial is None or not (snr := trial.snr(point_noise(curve.flux))) > 0:
        return None
    ratio = 0.02 * sqrt(log_uniform(rng, 6, 100 if rng.random() < 0.6 else 20) / snr)
    found = transit(curve, star, period, epoch, ratio, impact, speed)
    return _seen(found, curve) if ratio < LARGEST_RATIO else None


def giant(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """A Jupiter, however deep, with its occultation, phase curve and the tide on its star."""
    period = rng.lognormal(1.15, 0.6) if rng.random() < 0.6 else random_period(curve, rng)
    ratio = rng.uniform(0.65, 2.0) * JUPITER / star.radius
    epoch, impact = observed_epoch(curve, rng), _impact(rng, ratio)
    found = _seen(transit(curve, star, period, epoch, ratio, impact, _speed(period, rng)), curve)
    size = orbit_size(period, star.mass, star.radius)
    if found is None or size < 2.2 or ratio > LARGEST_RATIO:
        return None
    dayside = star.teff / sqrt(2 * size) * rng.uniform(1.0, 1.28)
    glow = ratio**2 * (brightness_ratio(dayside, star.teff) + rng.uniform(0, 0.3) / size**2)
    behind = transit_flux(
        curve.time, curve.exposure, period, epoch + period / 2, ratio, size, impact, (0.0, 0.0)
    )
    visible = 1 - (1 - behind) / ratio**2
    phase = 2 * pi * (curve.time - epoch) / period
    mass_ratio = log_uniform(rng, 0.3, 10) / 1047 / star.mass
    tide = 1.2 * mass_ratio / size**3 * np.cos(2 * phase)
    return replace(found, flux=found.flux - tide + glow * visible * (1 - np.cos(phase)) / 2)


def kepler_planet(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """DTARPS's injection: the period, duration and depth of Kepler's planets, after ANS-SMOTE.

    The paper's trapezoid ignores the host. Here the transit is limb-darkened, and its impact and
    speed are chosen to give that duration on this star, so that it can also train `score`.
    """
    table = kepler_transits()
    noise = point_noise(curve.flux)
    promising = table[:, 2] * np.sqrt(len(curve) * table[:, 1] / table[:, 0]) > FAINTEST_SNR * noise
    if not promising.any():
        return None
    period, duration, depth = table[rng.choice(np.flatnonzero(promising))]
    ratio, impact = sqrt(depth / 1.1), rng.uniform(0, 0.9)
    along = sqrt((1 + ratio) ** 2 - impact**2) / sin(pi * duration / period)
    speed = sqrt(along**2 + impact**2) / orbit_size(period, star.mass, star.radius)
    if not 0.8 < speed < 1.25:
        return None
    found = transit(curve, star, period, observed_epoch(curve, rng), ratio, impact, speed)
    if found is None or found.depth <= 0:
        return None
    return replace(found, flux=1 - (1 - found.flux) * min(depth / found.depth, 1.25))


def ngts_planet(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """NGTS's injection: depths of 0.1 to 2%, periods of 0.35 to 20 days, grazing allowed."""
    ratio = sqrt(log_uniform(rng, 0.001, 0.02))
    period, impact = rng.uniform(0.35, 20), rng.uniform(0, 1 + ratio)
    return _seen(transit(curve, star, period, observed_epoch(curve, rng), ratio, impact), curve)


def census_planet(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """1 to 20 Earth radii at a random phase, seen or not: the measure of completeness."""
    period = log_uniform(rng, 0.5, float(np.clip(curve.baseline, 2, 100)))
    ratio = log_uniform(rng, 1, 20) / EARTHS_PER_SUN / star.radius
    epoch = curve.time[0] + rng.uniform(0, period)
    return transit(curve, star, period, epoch, ratio, rng.uniform(0, 0.95))


def _impact(rng: Generator, ratio: float = 0.03) -> float:
    return rng.uniform(0.9, 1 + ratio / 3) if rng.random() < 0.06 else rng.uniform(0, 0.9)


def _speed(period: float, rng: Generator) -> float:
    """Tides round off short orbits. The rest follow Kipping's (2013) eccentricities."""
    if period < 4 or rng.random() < 0.5:
        return 1.0
    return speed_at_transit(min(rng.beta(0.867, 3.03), 0.7), rng.uniform(0, 2 * pi))


def _seen(found: Signal | None, curve: LightCurve) -> Signal | None:
    return found if found and found.snr(point_noise(curve.flux)) >= FAINTEST_SNR else None
