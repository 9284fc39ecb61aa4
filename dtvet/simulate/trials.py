"""One trial: a host star's light curve with a signal of a known kind hidden in it."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from math import isnan, pi

import numpy as np
from numpy.random import Generator

from dtvet.arrays import median, point_noise
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve, Star
from dtvet.search.even import HALF_HOUR, grid_step, slots
from dtvet.simulate import binaries, planets, variables
from dtvet.simulate.flatten import flattened
from dtvet.simulate.signals import Signal, log_uniform
from dtvet.simulate.stars import catalogued, random_star
from dtvet.vetting.stellar import resolve

type Draw = Callable[[LightCurve, Star, Generator], Signal | None]


@dataclass(frozen=True)
class Conditions:
    """The chance of each change to a host. None depends on the kind, so none can give it away."""

    no_parameters: float = 0.0
    flattened: float = 0.0
    spotted: float = 0.0
    binned: float = 0.0  # to 30 minutes
    disturbed: float = 0.0  # a gap, more noise and perhaps reversed time: a reused host is new
    centroids: float = 0.0  # simulated, for a host that has none


AS_IT_IS = Conditions()


@dataclass(frozen=True, eq=False)
class Trial:
    curve: LightCurve
    kind: str
    signals: tuple[Signal, ...]  # more than one only for "multi"
    noise: float  # of one point of the host
    spread: float  # the host's interquartile range

    @property
    def effective_snr(self) -> float:
        """Equation 8 of Melton et al. (2024), for the first signal."""
        signal = self.signals[0]
        points = len(self.curve) * signal.duration / signal.period
        return float(signal.depth / self.spread * points**0.5)

    def recovered(self, found: Ephemeris) -> int:
        """Which signal has these events, or -1. Half and double periods count, as in DTARPS."""
        time = self.curve.time
        for number, signal in enumerate(self.signals):
            if isnan(signal.duration):
                continue
            true = Ephemeris(signal.period, signal.epoch, signal.duration)
            # One width for both, so that only the times of the events are compared.
            width = max(true.duration, 3 * float(self.curve.exposure[0]))
            ours, theirs = (replace(e, duration=width).in_transit(time) for e in (true, found))
            overlap = (ours & theirs).sum() / max(np.sqrt(ours.sum() * theirs.sum()), 1)
            alias = any(abs(found.period / true.period / k - 1) < 0.01 for k in (0.5, 1, 2))
            if overlap > (0.4 if alias else 0.65):
                return number
        return -1


def _variable(shape: Callable[..., Signal], shortest: float, longest: float) -> Draw:
    def draw(curve: LightCurve, star: Star, rng: Generator) -> Signal:
        amplitude = min(point_noise(curve.flux) * log_uniform(rng, 0.3, 50), 0.15)
        return shape(curve.time, amplitude, log_uniform(rng, shortest, longest), rng)

    return draw


def _nothing(curve: LightCurve, star: Star, rng: Generator) -> Signal:
    return Signal(np.ones(len(curve)))


KINDS: dict[str, Draw] = {
    "planet": planets.planet,
    "giant": planets.giant,
    "multi": planets.planet,
    "kepler": planets.kepler_planet,
    "ngts": planets.ngts_planet,
    "census": planets.census_planet,
    "circular": binaries.circular,
    "eccentric": binaries.eccentric,
    "twin": binaries.twin,
    "contact": binaries.contact,
    "blend": binaries.blend,
    "sinusoid": _variable(variables.sinusoid, 0.15, 8),
    "spots": _variable(variables.spots, 0.25, 15),
    "pulsator": _variable(variables.pulsator, 0.06, 4),
    "untouched": _nothing,
    "inverted": _nothing,
}
PLANET_KINDS = ("planet", "giant", "multi", "kepler", "ngts", "census")


def make_trial(
    host: LightCurve, kind: str, rng: Generator, conditions: Conditions = AS_IT_IS
) -> Trial | None:
    """None if this host can hold no such signal, as a giant star cannot show a planet."""
    host = _prepared(host, rng, conditions)
    star, listed = resolve(host.star), host.star
    if "radius" in star.assumed:
        star = random_star(rng)
        place = {"ra": listed.ra, "dec": listed.dec, "flux_share": listed.flux_share}
        listed = replace(catalogued(star, rng), **place, assumed=())
    else:  # the catalogue is known, and the truth differs from it
        star = replace(star, radius=star.radius * rng.lognormal(0, 0.06))
    if rng.random() < conditions.no_parameters:
        listed = Star(mag=listed.mag, ra=listed.ra, dec=listed.dec, flux_share=listed.flux_share)
    draws = (KINDS[kind](host, star, rng) for _ in range(25))
    if (first := next(filter(None, draws), None)) is None:
        return None
    signals = (first, *_siblings(host, star, first, rng)) if kind == "multi" else (first,)
    change = 1 + listed.flux_share * (np.prod([signal.flux for signal in signals], axis=0) - 1)
    flux = (np.maximum(2 - host.flux, 0.01) if kind == "inverted" else host.flux) * change
    # A source away from the aperture's centre of light pulls the centroid as it dims.
    pixels = log_uniform(rng, 0.1, 2.5) if kind == "blend" else log_uniform(rng, 0.005, 0.4)
    angle = rng.uniform(0, 2 * pi)
    extras = {name: values for name, values in host.extras.items() if name == "background"}
    for name, along in (("centroid_col", np.cos(angle)), ("centroid_row", np.sin(angle))):
        if name in host.extras:
            extras[name] = host.extras[name] + pixels * along * (change - median(change))
    curve = replace(host, flux=flux / median(flux), star=listed, extras=extras, pixels=())
    if rng.random() < conditions.flattened:
        curve = flattened(curve, rng)
    spread = float(np.ptp(np.percentile(host.flux, (25, 75))))
    return Trial(curve, kind, signals, point_noise(host.flux), spread)


def _siblings(host: LightCurve, star: Star, first: Signal, rng: Generator) -> list[Signal]:
    step = 1 if first.period < host.baseline / 6 else -1
    periods = first.period * np.cumprod(rng.uniform(1.3, 2.6, rng.integers(1, 3))) ** step
    found = (planets.planet(host, star, rng, period) for period in periods)
    return [signal for signal in found if signal]


def _prepared(host: LightCurve, rng: Generator, conditions: Conditions) -> LightCurve:
    if rng.random() < conditions.binned and host.exposure.max() < 0.6 * HALF_HOUR:
        host = host.binned(slots(host.time, grid_step(host, HALF_HOUR))[1])
    noise = point_noise(host.flux)
    if rng.random() < conditions.disturbed:
        if rng.random() < 0.5 and len(host.segments) < 2:
            mirror = host.time[0] + host.time[-1]
            host = host.select(np.arange(len(host))[::-1])
            host = replace(host, time=mirror - host.time, dumps=np.sort(mirror - host.dumps))
        gap = np.arange(len(host)) / len(host) - rng.random()
        host = host.select(np.abs(gap) > rng.uniform(0, 0.08))
        added = rng.uniform(0, 0.7)
        flux = host.flux + added * noise * rng.standard_normal(len(host))
        host = replace(host, flux=flux, error=host.error * np.hypot(1, added))
    if rng.random() < conditions.spotted:
        amplitude = min(noise * log_uniform(rng, 0.5, 20), 0.05)
        spots = variables.spots(host.time, amplitude, log_uniform(rng, 0.8, 25), rng)
        host = replace(host, flux=host.flux * spots.flux)
    if rng.random() < conditions.centroids and "centroid_col" not in host.extras:
        col, row = noise * log_uniform(rng, 0.4, 3) * rng.standard_normal((2, len(host)))
        host = replace(host, extras=host.extras | {"centroid_col": col, "centroid_row": row})
    return host
