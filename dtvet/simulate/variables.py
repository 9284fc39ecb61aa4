"""Variable stars and microlensing events. Amplitudes are shares of the star's light."""

from math import pi

import numpy as np
from numpy.random import Generator

from dtvet.arrays import Floats
from dtvet.simulate.signals import Signal, log_uniform


def sinusoid(time: Floats, amplitude: float, period: float, rng: Generator) -> Signal:
    return Signal(1 + amplitude * np.sin(2 * pi * (time / period + rng.random())), period)


def spots(time: Floats, amplitude: float, period: float, rng: Generator) -> Signal:
    """A few spots that turn in and out of view at slightly different rates, and grow and fade."""
    lost = np.zeros(time.size)
    for _ in range(rng.integers(1, 5)):
        turn = 2 * pi * (time / (period * rng.normal(1, 0.01)) + rng.random())
        facing = np.maximum(rng.uniform(-0.1, 0.7) + np.cos(turn), 0)
        life = np.sin(2 * pi * (time / (period * log_uniform(rng, 5, 60)) + rng.random()))
        lost += rng.uniform(0.3, 1) * (1 + 0.6 * life) * facing**1.5
    return Signal(1 - amplitude * (lost - lost.mean()) / max(np.ptp(lost) / 2, 0.1), period)


def pulsator(time: Floats, amplitude: float, period: float, rng: Generator) -> Signal:
    """Several beating modes, as in delta Scuti stars, or the sawtooth of RR Lyrae and Cepheids."""
    if rng.random() < 0.5:
        phase, steep = 2 * pi * (time / period + rng.random()), rng.uniform(0.2, 0.65)
        wave = sum(steep ** (n - 1) * np.sin(n * phase - 0.35 * (n - 1)) for n in range(1, 7))
        return Signal(10 ** (0.43 * amplitude * np.asarray(wave)), period)
    flux = sinusoid(time, amplitude, period, rng).flux
    for _ in range(rng.integers(1, 7)):
        size, own = amplitude * rng.uniform(0.05, 0.6), period * rng.uniform(0.6, 1.4)
        flux = flux * sinusoid(time, size, own, rng).flux
    return Signal(flux, period)


def microlensing(
    time: Floats, peak: float, crossing: float, closest: float, share: float
) -> Signal:
    """Paczynski's (1986) curve, for a source that gives this share of the light."""
    squared = closest**2 + ((time - peak) / crossing) ** 2
    gain = (squared + 2) / np.sqrt(squared * (squared + 4))
    return Signal(1 + share * (gain - 1), epoch=peak, duration=crossing)
