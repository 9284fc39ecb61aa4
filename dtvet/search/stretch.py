"""The noise of one stretch of evenly sampled photometry, about a sector long."""

from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import next_fast_len
from scipy.ndimage import uniform_filter1d

from dtvet.arrays import Floats, Ints, Mask, median, point_noise, robust_std
from dtvet.search.covariance import Covariance
from dtvet.search.pulsations import OVERSAMPLING, Pulsations, fit_pulsations, revise
from dtvet.search.spectrum import Spectrum, fit_spectrum

_ROUNDS = 5
_FEWEST = 60  # points that a spectrum is fitted to
_SLOWEST_PULSATION = 0.5  # per day; the spectrum copes with slower ones at no cost to transits
_LOCAL_DAYS = 1.5


@dataclass(frozen=True, eq=False)
class Stretch:
    covariance: Covariance
    step: float
    frequency: Floats  # of the pulsations, per day
    terms: Floats  # each pulsation at each point, in columns

    def harmonics(self, period: float) -> Mask:
        """Which pulsations belong to a signal of this period: its tides, or a second eclipse.

        High harmonics count only if there are more of them than chance would put there.
        """
        tolerance = min(0.25 * period / (self.step * (self.covariance.slot[-1] + 1)), 0.1)
        number = self.frequency * period
        hit = np.abs(number - np.rint(number)) < tolerance
        comb = hit.sum() >= 2 + 4 * tolerance * hit.size
        return hit & (comb | (number < 2.5))


def fit_stretch(
    time: Floats, values: Floats, error: Floats, slot: Ints, step: float, usable: Mask
) -> Stretch:
    """Fit the spectrum and the pulsations in turn, to the usable points of zero-mean values."""
    if np.count_nonzero(usable) < 0.4 * usable.size:
        usable = np.ones_like(usable)
    share = np.clip(median(error) / error, 0.05, 1.5) ** 2
    covariance = _first_guess(values[usable], slot, share * usable)
    size = 2 * OVERSAMPLING * next_fast_len(int(slot[-1]) // 2 + 8)
    points = int(usable.sum())
    terms: Floats = np.empty((time.size, 0))
    found, rest = Pulsations(), values
    if points < _FEWEST:
        return Stretch(replace(covariance, share=share), step, found.frequency, terms)
    for turn in range(_ROUNDS):
        power, residual = covariance.periodogram(rest, size)
        frequency, new = revise(power, found, points, _SLOWEST_PULSATION * step)
        if frequency.size or found.frequency.size:
            found, terms = fit_pulsations(time / step, values, frequency, covariance)
            rest = values - terms.sum(axis=1)
            power, residual = covariance.periodogram(rest, size)
        ordinary = usable & (np.abs(residual) <= 5 * robust_std(residual[usable]))
        spectrum = fit_spectrum(power, points, covariance.spectrum)
        covariance = Covariance(spectrum, slot, share * ordinary)
        if turn and not new:
            break
    share /= _local_variance(residual, usable, round(_LOCAL_DAYS / step))
    return Stretch(replace(covariance, share=share), step, found.frequency / step, terms)


def _first_guess(values: Floats, slot: Ints, share: Floats) -> Covariance:
    """A smooth process that has the values' variance, over their point-to-point noise."""
    noise = point_noise(values) if values.size > 4 else 0.0
    noise = max(noise, 1e-4 * float(np.std(values)), 1e-9)
    root = 0.9
    innovation = (np.std(values) + 0.3 * noise) * 2 * (1 - root) ** 1.5
    spectrum = Spectrum(noise**2, np.array([1, -2 * root, root * root]) / innovation)
    return Covariance(spectrum, slot, share)


def _local_variance(residual: Floats, usable: Mask, window: int) -> Floats:
    """The white variance near each point over the usual one, shrunk where chance explains it."""
    square = np.minimum(residual**2, (4 * robust_std(residual[usable])) ** 2) + 1e-12
    square /= square[usable].mean()
    square[~usable] = 1
    change = np.log(uniform_filter1d(square, window, mode="reflect") + 1e-3)
    chance = 2 * 2 / window
    return np.exp(change * change**2 / (change**2 + chance))
