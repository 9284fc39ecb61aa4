"""Coherent oscillations, found in the spectrum and fitted together under the noise model.

Frequencies are cycles per grid step. Each sinusoid's amplitude and phase may drift linearly, which
also gives the correction to its frequency.
"""

from dataclasses import dataclass, field
from math import cos, pi, sin

import numpy as np
from scipy.ndimage import maximum_filter1d, median_filter

from dtvet.arrays import Floats
from dtvet.jit import kernel
from dtvet.search.covariance import Covariance

MOST = 32
OVERSAMPLING = 4
_FOUND = 16.0  # a peak's power over the local mean, which noise hardly ever reaches
_KEPT = 7.0
_WINDOW = 41  # independent frequencies in the local level


@dataclass(frozen=True, eq=False)
class Pulsations:
    frequency: Floats = field(default_factory=lambda: np.empty(0))
    amplitude: Floats = field(default_factory=lambda: np.empty(0))


def revise(power: Floats, known: Pulsations, points: int, slowest: float) -> tuple[Floats, int]:
    """The frequencies to fit next, and how many are new, given the residuals' oversampled power."""
    size = 2 * (power.size - 1)
    level = median_filter(power[::OVERSAMPLING], _WINDOW, mode="mirror") / np.log(2)
    level = np.repeat(level, OVERSAMPLING)[: power.size]
    place = np.minimum(np.rint(known.frequency * size).astype(int), power.size - 1)
    kept = known.frequency[known.amplitude**2 * points / 4 > _KEPT * level[place]]
    peak = power > _FOUND * level
    peak[: max(int(slowest * size), 2 * OVERSAMPLING)] = peak[-1] = False
    if not peak.any():
        return kept, 0
    peak &= power == maximum_filter1d(power, 2 * OVERSAMPLING + 1)
    peak &= power > 0.08 * maximum_filter1d(power, 12 * OVERSAMPLING + 1)  # not a side lobe
    at = np.flatnonzero(peak)
    at = at[np.argsort(-power[at] / level[at])]
    before, top, after = (np.log(power[at + k]) for k in (-1, 0, 1))
    new = (at + 0.5 * (before - after) / (before - 2 * top + after - 1e-12)) / size
    apart = np.abs(new[:, None] - kept).min(axis=1, initial=1) > 0.8 * OVERSAMPLING / size
    new = new[apart][: MOST - kept.size]
    return np.concatenate((kept, new)), new.size


def fit_pulsations(
    place: Floats, values: Floats, frequency: Floats, covariance: Covariance
) -> tuple[Pulsations, Floats]:
    """Generalised least squares at the points' true places on the grid.

    Also gives the sinusoids at the points, one in each column.
    """
    half = (place[-1] - place[0]) / 2
    columns = np.empty((place.size, 4 * frequency.size))
    _fill_columns(place - place[0] - half, half, frequency, columns)
    filtered = covariance.inverse(columns)
    gram = columns.T @ filtered
    gram.flat[:: len(gram) + 1] *= 1 + 1e-5  # close frequencies are nearly degenerate
    gram.flat[:: len(gram) + 1] += 1e-12
    parts = np.linalg.solve(gram, values @ filtered).reshape(4, frequency.size)
    a, b, a_drift, b_drift = parts
    square = a * a + b * b + 1e-300
    turn = np.clip((b * a_drift - a * b_drift) / square, -1, 1)
    revised = np.abs(frequency + turn / (2 * pi * half))
    terms = np.einsum("ijk,jk->ik", columns.reshape(place.size, 4, a.size), parts)
    return Pulsations(revised, np.sqrt(square)), terms


@kernel
def _fill_columns(x: Floats, half: float, frequency: Floats, columns: Floats) -> None:
    """Cosines, sines, and both times x / half.

    Each phase is turned on from the last point's, by one step and then by the small remainder.
    """
    count = frequency.size
    step_cos, step_sin = np.empty(count), np.empty(count)
    for k in range(count):
        step_cos[k], step_sin[k] = cos(2 * pi * frequency[k]), sin(2 * pi * frequency[k])
    for i in range(x.size):
        slip = x[i] - x[i - 1] - 1 if i else 1.0
        for k in range(count):
            if abs(slip) < 0.003:
                small = 2 * pi * frequency[k] * slip
                shrink = 1 - 0.5 * small * small
                turn_cos = step_cos[k] * shrink - step_sin[k] * small
                turn_sin = step_sin[k] * shrink + step_cos[k] * small
                c, s = columns[i - 1, k], columns[i - 1, count + k]
                c, s = c * turn_cos - s * turn_sin, s * turn_cos + c * turn_sin
            else:
                c, s = cos(2 * pi * frequency[k] * x[i]), sin(2 * pi * frequency[k] * x[i])
            columns[i, k], columns[i, count + k] = c, s
            columns[i, 2 * count + k], columns[i, 3 * count + k] = c * x[i] / half, s * x[i] / half
