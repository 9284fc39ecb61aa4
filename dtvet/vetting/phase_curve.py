"""Sines at the period, its half and its double, fitted outside the eclipses."""

from dataclasses import dataclass, replace
from math import hypot, nan, pi
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from dtvet.arrays import Floats, median
from dtvet.ephemeris import Ephemeris
from dtvet.vetting.detrend import Detrender

_NEIGHBOURS = 4  # frequencies on each side, from which the noise is taken


class Wave(NamedTuple):
    """cosine × cos(x) + sine × sin(x), where x is zero at mid-transit."""

    cycles: float  # in one period
    cosine: float = nan
    sine: float = nan
    error: float = nan  # of each

    @property
    def amplitude(self) -> float:
        return hypot(self.cosine, self.sine)

    @property
    def snr(self) -> float:
        return self.amplitude / self.error


@dataclass(frozen=True)
class PhaseCurve:
    slow: Wave
    orbital: Wave
    tidal: Wave
    shortfall: float  # how far the middle of the transit lies below the waves

    @property
    def waves(self) -> tuple[Wave, ...]:
        return self.slow, self.orbital, self.tidal


def phase_curve(detrender: Detrender, ephemeris: Ephemeris) -> PhaseCurve:
    """Each wave's error is the amplitude at nearby frequencies, so spots and drifts count in it."""
    sampling, used = detrender.sampling, detrender.trend_weight > 0
    covered = float((sampling.ends - sampling.starts).sum())
    span = float(sampling.time[-1] - sampling.time[0])
    if not ephemeris.period < span or used.sum() < 30:
        return PhaseCurve(Wave(0.5), Wave(1.0), Wave(2.0), nan)
    weight = detrender.weight * used
    window = max(8 * ephemeris.period, 30.0 if sampling.nightly else 2.0)
    slow = replace(detrender, trend_weight=weight, window=window, terms=3).trend()
    value, weight = (detrender.value - slow)[used], weight[used] / weight.sum()
    since = sampling.time[used] - ephemeris.epoch

    phasors, design = _terms(since / ephemeris.period)
    weighted = design * weight
    inverse = np.linalg.inv(weighted @ design.T + 1e-4 * np.eye(7))
    solution = inverse @ (weighted @ value)

    residual = weight * (value - solution @ design)
    beat = np.exp(2j * pi / (span if sampling.nightly else max(covered, 1e-3)) * since)
    power = np.zeros(3)
    for _ in range(_NEIGHBOURS):
        residual = residual * beat
        power += np.abs(phasors @ residual) ** 2 + np.abs(phasors @ residual.conj()) ** 2
    # With even coverage the inverse's diagonal is 2. It grows where the eclipses hide a wave.
    spread = np.maximum(inverse.diagonal()[:3], inverse.diagonal()[3:6])
    errors = np.sqrt(power / (2 * _NEIGHBOURS) * spread) + 1e-12
    cycles = (0.5, 1.0, 2.0)
    rows = zip(cycles, solution[:3].tolist(), solution[3:6].tolist(), errors.tolist(), strict=True)
    slow_wave, orbital, tidal = (Wave(*row) for row in rows)

    middle = ephemeris.in_transit(sampling.time, 0.4)
    waves = solution @ _terms((sampling.time[middle] - ephemeris.epoch) / ephemeris.period)[1]
    shortfall = median(waves + slow[middle] - detrender.value[middle])
    return PhaseCurve(slow_wave, orbital, tidal, shortfall)


def _terms(orbits: Floats) -> tuple[NDArray[np.complex128], Floats]:
    """The three waves as complex numbers, and as rows of cosines, sines and a constant."""
    phasors = np.empty((3, orbits.size), complex)
    phasors[0] = np.exp(1j * pi * orbits)
    phasors[1] = phasors[0] ** 2
    phasors[2] = phasors[1] ** 2
    return phasors, np.concatenate((phasors.real, phasors.imag, np.ones((1, orbits.size))))
