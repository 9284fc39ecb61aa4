"""What every simulated signal shares."""

from dataclasses import dataclass
from math import exp, expm1, log, nan, sqrt

import numpy as np
from numpy.random import Generator

from dtvet.arrays import Floats, median
from dtvet.lightcurve import LightCurve
from dtvet.vetting.stellar import ONE_DAY_ORBIT

JUPITER = 0.1028  # solar radii
LONGEST_PERIOD = 100.0


@dataclass(frozen=True, eq=False)
class Signal:
    """A factor on the star's flux at each time, and the truth about it. Times are days."""

    flux: Floats
    period: float = nan
    epoch: float = nan
    duration: float = nan
    radius_earth: float = nan  # for planets only

    @property
    def dip(self) -> Floats:
        return median(self.flux) - self.flux

    @property
    def depth(self) -> float:
        return float(self.dip.max())

    def snr(self, noise: float) -> float:
        """In white noise of this size at each point."""
        return float(np.linalg.norm(self.dip)) / noise


def log_uniform(rng: Generator, low: float, high: float) -> float:
    return exp(rng.uniform(log(low), log(high)))


def random_period(curve: LightCurve, rng: Generator) -> float:
    """0.2 to 100 days; mostly short enough to repeat. Planets and binaries share this."""
    repeats = float(np.clip(0.55 * curve.baseline, 1.0, LONGEST_PERIOD / 2))
    low, high = [(0.2, 0.6), (0.6, repeats), (repeats, LONGEST_PERIOD)][
        rng.choice(3, p=(0.07, 0.84, 0.09))
    ]
    return log_uniform(rng, low, high)


def observed_epoch(curve: LightCurve, rng: Generator) -> float:
    """A time within the data, so that even the longest period shows one event."""
    point = rng.integers(len(curve))
    return float(curve.time[point] + rng.uniform(-0.5, 0.5) * curve.exposure[point])


def orbit_size(period: float, mass: float, radius: float) -> float:
    """The semi-major axis in radii of the star, for a total mass and a radius in solar units."""
    return float(ONE_DAY_ORBIT * (mass * period**2) ** (1 / 3) / radius)


def speed_at_transit(eccentricity: float, omega: float) -> float:
    """Relative to a circular orbit. A transit looks like a circular one with a/R* times this."""
    return float(1 + eccentricity * np.sin(omega)) / sqrt(1 - eccentricity**2)


def brightness_ratio(teff: float, other_teff: float) -> float:
    """The first black body's surface brightness over the second's, at 800 nm."""
    hc_over_k = 17_985.0  # kelvin, at this wavelength
    return expm1(hc_over_k / other_teff) / expm1(hc_over_k / max(teff, 50.0))
