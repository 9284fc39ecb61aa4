"""The noise spectrum: white noise plus an autoregressive process, fitted by Whittle's likelihood.

That sum is an ARMA(p, p) model. Written this way it can fall as steeply as a pulsator's spectrum
does and still end on a flat floor, and the white part can change from point to point.
"""

from dataclasses import dataclass
from functools import cached_property
from math import exp, log

import numpy as np

from dtvet.arrays import Floats, group_means, median
from dtvet.jit import kernel
from dtvet.search.banded import factor, solve

ORDERS = (1, 2, 4, 6, 10)
_PARAMETER_COST = 1.5  # in log likelihood; a little stricter than AIC


@dataclass(frozen=True, eq=False)
class Spectrum:
    """Power = white + 1 / |A(f)|², where A is the polynomial with these coefficients."""

    white: float
    coefficients: Floats

    def power(self, size: int) -> Floats:
        """The power at the frequencies of a real Fourier transform of so many points."""
        response = np.fft.rfft(self.coefficients, size)
        return self.white + 1 / (response.real**2 + response.imag**2 + 1e-300)

    def box_gains(self, widths: Floats) -> Floats:
        """The share of a box's white-noise information that the red noise leaves."""
        return np.interp(widths, np.arange(1, 1025), self._box_gains)

    @cached_property
    def _box_gains(self) -> Floats:
        lags = np.fft.irfft(self.white / self.power(2048))[:1024]
        return np.maximum(np.cumsum(2 * np.cumsum(lags) - lags[0]) / np.arange(1, 1025), 1e-9)

    @cached_property
    def filters(self) -> Floats:
        """Row h turns a point and the h before it into an innovation of unit variance.

        The shorter rows give a run's first points their stationary distribution.
        """
        order = self.coefficients.size - 1
        roots = np.roots(self.coefficients).astype(complex)
        radius = np.abs(roots)
        gain = abs(self.coefficients[0]) * np.prod(np.maximum(radius, 1))
        roots *= np.minimum(np.minimum(radius, 1 / (radius + 1e-300)), 0.9995) / (radius + 1e-300)
        row, table = np.poly(roots).real, np.zeros((order + 1, order + 1))
        for h in range(order, -1, -1):
            table[h, : h + 1] = gain * row
            shrink = max(1 - row[-1] ** 2, 1e-12)
            row = (row - row[-1] * row[::-1])[:-1] / shrink
            gain *= np.sqrt(shrink)
        return table


def fit_spectrum(power: Floats, points: int, last: Spectrum) -> Spectrum:
    """Fit a periodogram of so many points, given from zero to the Nyquist frequency."""
    place = np.arange(1, power.size) / (power.size - 1)
    group = np.unique((40 * (np.log(place) / 4 + 2 * place)).round(), return_inverse=True)[1]
    angle, level = group_means(group, np.pi * place), group_means(group, power[1:])
    count = np.bincount(group) * (points / 2 / place.size)
    phases = np.outer(angle, np.arange(ORDERS[-1] + 1))
    cosines, sines = np.cos(phases), np.sin(phases)
    white = min(median(level[level.size // 2 :]), float(np.mean(level[-level.size // 5 :])))
    excess = np.maximum(level - 1.3 * white, 0) + 0.01 * white
    covariance = (excess * count / count.sum()) @ cosines
    covariance[0] *= 1 + 1e-12
    best, best_cost = last, np.inf
    below = np.array([log(white), 0.0])
    for order in ORDERS:
        starts = [np.concatenate(([log(white)], _yule_walker(covariance, order)))]
        if order == last.coefficients.size - 1:
            starts.append(np.concatenate(([log(last.white)], last.coefficients)))
        elif order > 1:
            starts.append(np.concatenate((below, np.zeros(order + 2 - below.size))))
        costs = [_descend(start, cosines, sines, level, count, 0.03 * white) for start in starts]
        below = starts[int(np.argmin(costs))]
        cost = min(costs) + _PARAMETER_COST * order
        if cost < best_cost:
            best, best_cost = Spectrum(exp(below[0]), below[1:]), cost
    return best


def _yule_walker(covariance: Floats, order: int) -> Floats:
    band = np.tile(covariance[: order + 1], (order + 1, 1))
    first = np.zeros(order + 1)
    first[0] = 1
    factor(band)
    solve(band, first)
    return first / np.sqrt(abs(first[0]))


@kernel
def _descend(
    theta: Floats, cosines: Floats, sines: Floats, level: Floats, count: Floats, least: float
) -> float:
    """Damped Fisher scoring of (ln white, coefficients), in place. Returns −ln likelihood."""
    size = theta.size
    trial, slope, step = np.empty(size), np.empty(size), np.empty(size)
    gradient, fisher = np.empty((2, size)), np.empty((2, size, size))
    system = np.empty((size, size))
    for a in range(size):
        trial[a] = theta[a]
    best, damping, kept = np.inf, 1e-6, 0
    for _ in range(40):
        new = 1 - kept
        for a in range(size):
            gradient[new, a] = 0.0
            for b in range(size):
                fisher[new, a, b] = 0.0
        white, cost = exp(trial[0]), 0.0
        for k in range(level.size):
            real = imaginary = 0.0
            for a in range(1, size):
                real += trial[a] * cosines[k, a - 1]
                imaginary += trial[a] * sines[k, a - 1]
            red = 1 / (real * real + imaginary * imaginary + 1e-200)
            inverse = 1 / (white + red)
            cost += count[k] * (level[k] * inverse - log(inverse))
            slope[0] = white * inverse
            pull = -2 * red * red * inverse
            for a in range(1, size):
                slope[a] = pull * (real * cosines[k, a - 1] + imaginary * sines[k, a - 1])
            miss = level[k] * inverse
            for a in range(size):
                gradient[new, a] += count[k] * slope[a] * (miss - 1)
                lever = count[k] * slope[a] * max(miss, 1.0)
                for b in range(a + 1):
                    fisher[new, a, b] += lever * slope[b]
        if cost < best:
            gained, best, kept, damping = best - cost, cost, new, damping * 0.1
            for a in range(size):
                theta[a] = trial[a]
            if gained < 0.03:
                break
        elif damping > 10 or best == np.inf:
            break
        else:
            damping *= 30
        for a in range(size):
            step[a] = gradient[kept, a]
            for b in range(a + 1):
                system[a, a - b] = fisher[kept, a, b]
            system[a, 0] *= 1 + damping
        factor(system)
        solve(system, step)
        for a in range(size):
            trial[a] = theta[a] + step[a]
        trial[0] = max(theta[0] + min(max(step[0], -1.0), 1.0), log(least))
    return best
