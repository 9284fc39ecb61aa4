"""A whole light curve's noise, as the inverse covariance that the matched filter needs."""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtvet.arrays import Floats, Ints, Mask, group_means, median, robust_std
from dtvet.lightcurve import LightCurve
from dtvet.search.sampling import Sampling, running_median
from dtvet.search.stretch import Stretch, fit_stretch

#: The durations at which `Noise.gain` is tabulated, in days.
DURATIONS = np.geomspace(0.004, 12, 24)
_USUAL = 10  # the index of a duration of about three hours


@dataclass(frozen=True, eq=False)
class Noise(ABC):
    curve: LightCurve
    residual: Floats  # the flux less its level and its pulsations

    @abstractmethod
    def inverse(self, values: Floats) -> Floats:
        """The inverse covariance times a vector."""

    @abstractmethod
    def without(self, hidden: Mask) -> Noise:
        """The same model, as if the hidden points had not been observed."""

    def pulsations(self, period: float) -> tuple[Floats, Floats]:
        """The pulsations at each point: the star's own, and the harmonics of this period."""
        return np.zeros(len(self.curve)), np.zeros(len(self.curve))

    @property
    @abstractmethod
    def weight(self) -> Floats:
        """A dip m of duration D has a squared S/N of about gain(D) × Σ weight × m²."""

    @property
    @abstractmethod
    def gains(self) -> Floats:
        """The gain at each of DURATIONS."""

    def gain(self, duration: Floats | float) -> Floats:
        return np.exp(np.interp(np.log(duration), np.log(DURATIONS), np.log(self.gains)))

    @cached_property
    def dips(self) -> Floats:
        """The filtered flux, positive in a dip: its product with a template is the signal."""
        return -self.inverse(self.residual)


@dataclass(frozen=True, eq=False)
class EvenNoise(Noise):
    """Independent stretches, each with its own cadence, spectrum and pulsations."""

    stretches: tuple[tuple[slice, Stretch], ...]

    def inverse(self, values: Floats) -> Floats:
        result = np.zeros(values.size)
        for part, stretch in self.stretches:
            if values[part].any():
                result[part] = stretch.covariance.inverse(values[part])
        return result

    def without(self, hidden: Mask) -> EvenNoise:
        stretches = []
        for part, stretch in self.stretches:
            if hidden[part].any():
                share = stretch.covariance.share * ~hidden[part]
                stretch = replace(stretch, covariance=replace(stretch.covariance, share=share))
            stretches.append((part, stretch))
        return replace(self, stretches=tuple(stretches))

    def pulsations(self, period: float) -> tuple[Floats, Floats]:
        own, harmonics = super().pulsations(period)
        for part, stretch in self.stretches:
            if stretch.frequency.size:
                tied = np.isfinite(period) & stretch.harmonics(np.nan_to_num(period))
                own[part], harmonics[part] = stretch.terms @ ~tied, stretch.terms @ tied
        return own, harmonics

    @cached_property
    def _stretch_gains(self) -> Floats:
        return np.array(
            [s.covariance.spectrum.box_gains(DURATIONS / s.step) for _, s in self.stretches]
        )

    @cached_property
    def weight(self) -> Floats:
        pairs = zip(self.stretches, self._stretch_gains[:, _USUAL], strict=True)
        return np.concatenate([stretch.covariance.weight * gain for (_, stretch), gain in pairs])

    @cached_property
    def gains(self) -> Floats:
        totals = np.array([stretch.covariance.weight.sum() for _, stretch in self.stretches])
        gains = (totals + 1e-300) @ self._stretch_gains
        return gains / gains[_USUAL]


@dataclass(frozen=True, eq=False)
class NightlyNoise(Noise):
    """White noise, and an offset of its own for each night, on any sampling."""

    night: Ints
    white_weight: Floats
    offset_variance: float

    def inverse(self, values: Floats) -> Floats:
        total = np.bincount(self.night, self.white_weight) + 1 / self.offset_variance
        offsets = np.bincount(self.night, self.white_weight * values) / total
        return self.white_weight * (values - offsets[self.night])

    def without(self, hidden: Mask) -> NightlyNoise:
        return replace(self, white_weight=self.white_weight * ~hidden)

    @property
    def weight(self) -> Floats:
        return self.white_weight

    @cached_property
    def gains(self) -> Floats:
        total = np.bincount(self.night, self.white_weight)
        hours = np.bincount(self.night, self.curve.exposure)
        covered = np.minimum(DURATIONS[:, None] / hours, 1)
        absorbed = covered * total / (total + 1 / self.offset_variance)
        return np.maximum((1 - 0.7 * absorbed) @ total / (total.sum() + 1e-300), 1e-9)


def fit_noise(sampling: Sampling, hidden: Mask | None = None) -> Noise:
    """Fit the noise without the hidden points, such as transits. The model covers them too."""
    curve = sampling.curve
    usable = np.ones(len(curve), bool) if hidden is None else ~hidden
    if not sampling.even:
        return _fit_nightly(curve, usable if usable.sum() > 0.4 * usable.size else usable | True)
    residual, stretches = np.empty(len(curve)), []
    for part, slot, step in sampling.stretches:
        values = curve.flux[part] - median(curve.flux[part])
        fitted = fit_stretch(curve.time[part], values, curve.error[part], slot, step, usable[part])
        residual[part] = values - fitted.terms.sum(axis=1)
        stretches.append((part, fitted))
    return EvenNoise(curve, residual, tuple(stretches))


def _fit_nightly(curve: LightCurve, usable: Mask) -> NightlyNoise:
    """Error bars are scaled to the scatter within nights, and a noisy night counts for less."""
    night = np.cumsum(np.diff(curve.time, prepend=curve.time[0]) > 0.25, dtype=np.int64)
    level = running_median(curve.time[usable], curve.flux[usable], 30.0)
    residual = curve.flux - np.interp(curve.time, curve.time[usable], level)
    weight = usable / curve.error**2
    means = np.nan_to_num(group_means(night, residual, weight))
    count = np.bincount(night, usable)
    scaled = (residual - means[night]) / curve.error
    repeated = usable & (count[night] > 2)
    scale = robust_std(scaled[repeated] if repeated.sum() > 20 else residual / curve.error)
    scale = max(scale, 1e-3)
    squares = np.bincount(night, np.minimum((scaled / scale) ** 2, 16) * usable)
    excess = np.maximum((squares + 8) / (np.maximum(count - 1, 0) + 8), 0.7)
    white_weight = 1 / ((curve.error * scale) ** 2 * excess[night])
    white = 1 / np.bincount(night, white_weight)
    offset_variance = max(robust_std(means[count > 0]) ** 2 - median(white), 0.1 * median(white))
    return NightlyNoise(curve, residual, night, white_weight, offset_variance)
