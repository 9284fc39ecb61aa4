"""SIDRA (Mislis et al. 2016): a star's class from four statistics of its flux, without a search."""

from functools import cache
from math import erfc, log2, nan, pi, sqrt

import numpy as np

from dtvet.arrays import Floats, group_means, median
from dtvet.classify.trees import Trees
from dtvet.jit import kernel
from dtvet.lightcurve import LightCurve
lazy from dtvet.classify.models import Models

CLASSES = ("constant", "transit", "variable", "binary", "microlensing")
UNKNOWN = "unknown"
STATISTICS = ("skewness", "kurtosis", "autocorrelation", "entropy")
#: The paper takes the statistics once. Taking them again on the means of 4 and of 16 points shows
#: how long a signal lasts, which tells transits from eclipses and microlensing from variables.
SCALES = (1, 4, 16)
FEATURES = tuple(f"{name}_{scale}" for scale in SCALES for name in STATISTICS)
THRESHOLD = 0.6

_STEPS, _REACH = 64, 36  # of the entropy's table: steps in one sigma, and sigmas
_MOST_SINUSOIDS = 8
# Each harmonic of a transit holds a smaller share of the variance than this, and so stays.
_STRONG = 0.12


def classify_star(
    curve: LightCurve, models: Models, threshold: float = THRESHOLD
) -> tuple[str, float]:
    """The class, or "unknown" below the threshold, and the leading class's probability.

    A variable is looked at again without its periodicities, in case they hid eclipses.
    """
    first = decide(features(curve.flux, curve.error), models.sidra, threshold)
    if first[0] != "variable":
        return first
    rest = features(without_periodicities(curve.time, curve.flux), curve.error)
    second = decide(rest, models.sidra, threshold)
    return second if second[0] in ("transit", "binary") else first


def decide(values: Floats, forest: Trees, threshold: float = THRESHOLD) -> tuple[str, float]:
    if not np.isfinite(values).all():
        return UNKNOWN, nan
    shares = forest.predict(values[None])[0]
    best = int(shares.argmax())
    return CLASSES[best] if shares[best] >= threshold else UNKNOWN, min(float(shares[best]), 1.0)


def features(flux: Floats, error: Floats) -> Floats:
    """The four statistics at each of the `SCALES`."""
    sizes = (max(min(scale, flux.size // 8), 1) for scale in SCALES)
    return np.concatenate([statistics(flux, error, size) for size in sizes])


def statistics(flux: Floats, error: Floats, size: int = 1) -> Floats:
    """SIDRA's four features, on means of so many points; NaN for a curve that does not vary.

    The autocorrelation integral and the entropy are divided by the number of points, so that one
    model serves curves of any length.
    """
    z = np.empty(flux.size // size, np.float32)
    flux, error = (np.require(values, float, ("C", "W")) for values in (flux, error))
    skewness, kurtosis, entropy = _moments(flux, error, size, _entropy_table(), z)
    return np.array([skewness, kurtosis, _autocorrelation_integral(z), entropy])


def _autocorrelation_integral(z: Floats) -> float:
    """The mean size of the autocorrelation, at lags of up to half the curve.

    The paper sums before it takes the size, and a periodic signal's lobes then cancel.
    """
    lags = z.size // 2
    size = _fft_size(z.size + lags)
    spectrum = np.fft.rfft(z, size)
    sums = np.fft.irfft(spectrum.real**2 + spectrum.imag**2, size)[1 : lags + 1]
    return float(np.mean(np.abs(sums) / np.arange(z.size - 1, z.size - 1 - lags, -1)))


@kernel
def _moments(
    flux: Floats, error: Floats, size: int, table: Floats, z: Floats
) -> tuple[float, float, float]:
    """Skewness, kurtosis and entropy. Fills `z` with the binned flux, standardised.

    The entropy is the mean integral of log2(Φ(x) / Φ(−x)) over each point's error bar. That is the
    difference of the paper's two terms, whose sum lacks the signs that it reports.
    """
    count = z.size
    binned, width, mean, variance = np.empty(count), np.empty(count), 0.0, 0.0
    for i in range(count):
        level, spread = 0.0, 0.0
        for j in range(i * size, (i + 1) * size):
            level += flux[j] - flux[0]
            spread += error[j]
        binned[i], width[i] = level / size, spread / (size * sqrt(size))
        mean += binned[i] / count
    for i in range(count):
        variance += (binned[i] - mean) * (binned[i] - mean) / count
    rms, third, fourth, entropy = sqrt(variance), 0.0, 0.0, 0.0
    for i in range(count):
        x = (binned[i] - mean) / rms
        z[i] = x
        third += x * x * x
        fourth += x * x * x * x
        for side in range(-1, 2, 2):
            place = abs(x + side * width[i] / rms) * _STEPS
            k = int(place) if place < table.size - 2 else table.size - 2
            entropy += side * (table[k] + (table[k + 1] - table[k]) * (place - k))
    return third / count, fourth / count, rms * entropy / count


@cache
def _entropy_table() -> Floats:
    """The integral from 0 to each step, which is the same on both sides of the mean."""
    middles = (np.arange(_REACH * _STEPS) + 0.5) / _STEPS / sqrt(2)
    return np.cumsum([0, *(log2(erfc(-x)) - log2(erfc(x)) for x in middles)]) / _STEPS


def _fft_size(least: int) -> int:
    """A length with small factors."""
    return min(factor << ((least - 1) // factor).bit_length() for factor in (2, 3, 5, 15, 27))


def without_periodicities(time: Floats, flux: Floats) -> Floats:
    """The flux less its strongest sinusoids, whose amplitudes and phases may drift."""
    since = time - time[0]
    step = max(median(np.diff(time)), since[-1] / (20 * time.size), 1e-9)
    slot = np.rint(since / step).astype(np.int64)
    size = _fft_size(4 * (int(slot[-1]) + 1))
    drift = np.vander(2 * since / max(since[-1], step) - 1, 3).T
    basis, rest = drift, flux - flux.mean()
    for count in range(_MOST_SINUSOIDS):
        gridded = np.nan_to_num(group_means(slot, rest))
        power = np.abs(np.fft.rfft(gridded, size)) ** 2 + 1e-300
        top = 1 + int(power[1:-1].argmax())
        if count and 2 * power[top] < _STRONG * np.count_nonzero(gridded) * (gridded @ gridded):
            break
        before, peak, after = np.log(power[top - 1 : top + 2])
        shift = np.clip(0.5 * (before - after) / (before - 2 * peak + after - 1e-12), -1, 1)
        phase = 2 * pi * (top + shift) / (size * step) * since
        basis = np.vstack((basis, np.cos(phase) * drift, np.sin(phase) * drift))
        gram = basis @ basis.T + 1e-9 * time.size * np.eye(len(basis))
        rest = flux - np.linalg.solve(gram, basis @ flux) @ basis
    return rest + flux.mean()
