"""SIDRA's five classes of star: as its paper simulates them, and at real surveys' noise."""

from dataclasses import replace

import numpy as np
from numpy.random import Generator

from dtvet.arrays import point_noise
from dtvet.lightcurve import LightCurve, Star
from dtvet.simulate import binaries, planets, variables
from dtvet.simulate.signals import JUPITER, Signal, log_uniform
from dtvet.simulate.stars import dwarf, random_star

# Rounded radii of dwarfs at F0, G0, K0, M0 and M5, by the number of subtypes from F0.
_SUBTYPES, _RADII = (0, 10, 20, 30, 35), (1.5, 1.1, 0.85, 0.6, 0.27)


def white_star(rng: Generator, noise: float, days: float = 30.0) -> LightCurve:
    """Pure white noise, every 30 minutes."""
    time = np.arange(0, days, 1 / 48)
    flux = 1 + noise * rng.standard_normal(time.size)
    return LightCurve(time, flux, np.full(time.size, noise), np.full(time.size, 1 / 48))


def paper_star(name: str, rng: Generator) -> tuple[LightCurve, Signal]:
    """A star of the named class, from Table 1 and section 2.1 of Mislis et al. (2016)."""
    curve = white_star(rng, rng.uniform(0.01, 0.05))
    while (signal := _paper_signal(name, curve, rng)) is None:
        pass
    return replace(curve, flux=curve.flux + signal.flux - 1), signal


def paper_dwarf(rng: Generator) -> Star:
    return dwarf(float(np.interp(rng.uniform(0, _SUBTYPES[-1]), _SUBTYPES, _RADII)))


def _paper_signal(name: str, curve: LightCurve, rng: Generator) -> Signal | None:
    period = rng.uniform(1, 15)
    epoch = rng.uniform(0, period)
    match name:
        case "transit":
            star = paper_dwarf(rng)
            ratio = rng.uniform(0.7, 2.0) * JUPITER / star.radius
            return planets.transit(curve, star, period, epoch, ratio, rng.uniform(0, 1 + ratio))
        case "variable":
            return variables.sinusoid(curve.time, rng.uniform(0.01, 0.1), period, rng)
        case "binary":  # the paper's equation 5 has no inclination, so the orbit is edge-on
            small, large = sorted((paper_dwarf(rng), paper_dwarf(rng)), key=lambda s: s.radius)
            return binaries.eclipses(curve, large, small, period, epoch, 0.0)
        case "microlensing":
            source, blend = rng.uniform(1, 10, 2)
            event = (rng.uniform(0, 30), abs(rng.normal(20, 5)), rng.uniform(0.01, 1))
            return variables.microlensing(curve.time, *event, source / (source + blend))
    return Signal(np.ones(len(curve)))


def survey_star(name: str, host: LightCurve, rng: Generator) -> LightCurve | None:
    """A quiet host with a signal of the named class; None if the signal would not show.

    Four statistics cannot see a signal that leaves the scatter as it was, and to train on such
    stars would only teach the forest to doubt constant ones.
    """
    signal = _survey_signal(name, host, rng)
    if signal is None:
        return None
    scatter = float(np.std(host.flux))
    if name == "variable":
        shows = float(np.std(signal.flux)) > 0.7 * scatter
    else:
        skewness = float(np.mean(signal.dip**3) / (scatter**2 + np.var(signal.flux)) ** 1.5)
        shows = name == "constant" or abs(skewness) > 0.25
    flux = host.flux * signal.flux
    # The errors of a brightened star grow with its photons.
    error = host.error * np.sqrt(np.maximum(signal.flux, 1))
    level = np.median(flux)
    return replace(host, flux=flux / level, error=error / level) if shows else None


def _survey_signal(name: str, host: LightCurve, rng: Generator) -> Signal | None:
    star, noise = random_star(rng), point_noise(host.flux)
    match name:
        case "transit":
            return (planets.giant if rng.random() < 0.6 else planets.planet)(host, star, rng)
        case "binary":
            draws = (binaries.circular, binaries.eccentric, binaries.twin, binaries.contact)
            return draws[rng.choice(4, p=(0.45, 0.2, 0.2, 0.15))](host, star, rng)
        case "variable":
            shape = (variables.sinusoid, variables.spots, variables.pulsator)[rng.integers(3)]
            amplitude = min(noise * log_uniform(rng, 1, 200), rng.uniform(0.1, 0.4))
            return shape(host.time, amplitude, log_uniform(rng, 0.06, 30), rng)
        case "microlensing":
            crossing = host.baseline * log_uniform(rng, 0.005, 0.4)
            event = (float(rng.choice(host.time)), crossing, log_uniform(rng, 0.01, 1))
            return variables.microlensing(host.time, *event, rng.uniform(0.1, 1))
    return Signal(np.ones(len(host)))
