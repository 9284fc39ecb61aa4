"""Random eclipsing binaries. Each function returns None for a draw that could not exist or show."""

from dataclasses import replace
from math import atan2, cos, pi, sin, sqrt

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
from dtvet.simulate.stars import dwarf, random_star
from dtvet.vetting.model import transit_duration, transit_flux
from dtvet.vetting.stellar import limb_darkening

#: DTARPS's limit. Photometry can hardly tell a smaller star from a planet.
SMALLEST_COMPANION = 2.5 * JUPITER


def eclipses(
    curve: LightCurve,
    star: Star,
    companion: Star,
    period: float,
    epoch: float,
    impact: float,
    eccentricity: float = 0.0,
    omega: float = 0.0,
) -> Signal | None:
    """Two limb-darkened spheres, with tides and reflection. The companion is the smaller."""
    ratio = companion.radius / star.radius
    size = orbit_size(period, star.mass + companion.mass, star.radius)
    if size * (1 - eccentricity) < 1.25 * (1 + ratio):
        return None
    near, far = (speed_at_transit(eccentricity, angle) for angle in (omega, -omega))
    lag = _mean_anomaly(eccentricity, -pi / 2 - omega) - _mean_anomaly(eccentricity, pi / 2 - omega)
    second = epoch + period * (lag / (2 * pi) % 1)
    sampling = (curve.time, curve.exposure, period)
    primary = transit_flux(*sampling, epoch, ratio, size * near, impact, limb_darkening(star))
    behind = transit_flux(*sampling, second, ratio, size * far, impact * near / far, (0.0, 0.0))
    phase = 2 * pi * (curve.time - epoch) / period
    light = ratio**2 * brightness_ratio(companion.teff, star.teff)
    reflected = 0.3 * (ratio / size) ** 2 * (1 - np.cos(phase))
    tide = 1.2 * companion.mass / star.mass / size**3 * np.cos(2 * phase)
    flux = primary - tide + (light + reflected) * (1 - (1 - behind) / ratio**2)
    duration = transit_duration(period, ratio, size * near, impact)
    return Signal(flux / (1 + light), period, epoch, duration)


def circular(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """From central to barely grazing."""
    return _detached(curve, star, rng, _companion(star, rng), 0.0)


def eccentric(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """The secondary eclipse is displaced and of another length, and may miss altogether."""
    return _detached(curve, star, rng, _companion(star, rng), rng.uniform(0.02, 0.55))


def twin(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """Nearly equal stars, which a search finds at half their period."""
    scale = rng.uniform(0.88, 1.0)
    other = replace(
        star, radius=scale * star.radius, mass=scale * star.mass, teff=scale**0.4 * star.teff
    )
    return _detached(curve, star, rng, other, 0.0)


def contact(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """A W UMa star, as the first terms of its Fourier series."""
    period, epoch = log_uniform(rng, 0.22, 1.2), observed_epoch(curve, rng)
    phase = 2 * pi * (curve.time - epoch) / period
    terms = (rng.uniform(0, 0.2), 1.0, rng.uniform(0, 0.08), rng.uniform(0.02, 0.3))
    wave = sum(term * np.cos(n * phase) for n, term in enumerate(terms, 1))
    spots = rng.normal(0, 0.05) * np.sin(phase)
    return Signal(1 - log_uniform(rng, 0.01, 0.22) * (wave + spots), period, epoch, period / 4)


def blend(curve: LightCurve, star: Star, rng: Generator) -> Signal | None:
    """Another star's binary, whose light is diluted to a planet's depth in this aperture."""
    draw = (circular, eccentric, twin, contact)[rng.choice(4, p=(0.55, 0.3, 0.11, 0.04))]
    if (found := draw(curve, random_star(rng), rng)) is None:
        return None
    share = log_uniform(rng, 10, 160) / found.snr(point_noise(curve.flux))
    return replace(found, flux=1 - share * found.dip) if share < 0.5 else None


def _companion(star: Star, rng: Generator) -> Star | None:
    if star.radius < 1.1 * SMALLEST_COMPANION:
        return None
    small = dwarf(rng.uniform(SMALLEST_COMPANION, min(star.radius, 2.0)))
    return replace(small, teff=small.teff * rng.lognormal(0, 0.06))


def _detached(
    curve: LightCurve, star: Star, rng: Generator, companion: Star | None, eccentricity: float
) -> Signal | None:
    period = random_period(curve, rng)
    if companion is None or (eccentricity and period < 1.5):
        return None
    impact = rng.uniform(0, 1 + 0.9 * companion.radius / star.radius)
    epoch, omega = observed_epoch(curve, rng), rng.uniform(0, 2 * pi)
    found = eclipses(curve, star, companion, period, epoch, impact, eccentricity, omega)
    if found is None or found.snr(point_noise(curve.flux)) < 7:
        return None
    # Most apertures hold some light from other stars.
    return replace(found, flux=1 - found.dip * (1 - min(rng.exponential(0.06), 0.5)))


def _mean_anomaly(eccentricity: float, true_anomaly: float) -> float:
    angle = atan2(sqrt(1 - eccentricity**2) * sin(true_anomaly), eccentricity + cos(true_anomaly))
    return angle - eccentricity * sin(angle)
