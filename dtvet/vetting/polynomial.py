"""Kernels that fit a polynomial to the points in a moving window.

Points are weighted by 1 - x^2, with x running from -1 to 1 over the window. Each coefficient has a
Gaussian prior about zero, whose inverse variance is `ridge`. It keeps a fit with few points, or
with all of them on one side, from running wild.
"""

import numpy as np

from dtvet.arrays import Floats
from dtvet.cholesky import solve_in_place
from dtvet.jit import kernel

_KNOTS_PER_WINDOW = 8


@kernel
def _fill_system(
    system: Floats,
    time: Floats,
    value: Floats,
    weight: Floats,
    centre: float,
    half: float,
    hole: float,
    ridge: float,
) -> None:
    """The normal equations of up to five terms, without the points within `hole` of the centre."""
    s0 = s1 = s2 = s3 = s4 = s5 = s6 = s7 = s8 = t0 = t1 = t2 = t3 = t4 = 0.0
    for i in range(time.size):
        x = (time[i] - centre) / half
        x2 = x * x
        w0 = weight[i] * max(1 - x2, 0.0) * (abs(time[i] - centre) >= hole)
        w1, w2 = w0 * x, w0 * x2
        w3, w4 = w1 * x2, w2 * x2
        s0, s1, s2, s3, s4 = s0 + w0, s1 + w1, s2 + w2, s3 + w3, s4 + w4
        s5, s6, s7, s8 = s5 + w4 * x, s6 + w4 * x2, s7 + w4 * x2 * x, s8 + w4 * x2 * x2
        y = value[i]
        t0, t1, t2, t3, t4 = t0 + w0 * y, t1 + w1 * y, t2 + w2 * y, t3 + w3 * y, t4 + w4 * y
    moments, sums = (s0, s1, s2, s3, s4, s5, s6, s7, s8), (t0, t1, t2, t3, t4)
    terms = system.shape[1]
    for j in range(terms):
        for k in range(j + 1):
            system[j, k] = moments[j + k]
        system[j, j] += ridge
        system[terms, j] = sums[j]


@kernel
def _polynomial(system: Floats, row: int, x: float) -> float:
    total = 0.0
    for j in range(system.shape[1]):
        total = total * x + system[row, system.shape[1] - 1 - j]
    return total


@kernel
def smooth(
    trend: Floats,
    time: Floats,
    value: Floats,
    weight: Floats,
    window: float,
    terms: int,
    ridge: float,
) -> None:
    """Fill `trend` by blending the polynomials fitted about the two knots beside each point."""
    half, spacing = window / 2, window / _KNOTS_PER_WINDOW
    systems = np.empty((2, terms + 1, terms))
    last_knot, low, high = -1, 0, 0
    for i in range(time.size):
        place = (time[i] - time[0]) / spacing
        left = int(place)
        for knot in range(max(left, last_knot + 1), left + 2):
            centre = time[0] + knot * spacing
            while time[low] < centre - half:
                low += 1
            while high < time.size and time[high] < centre + half:
                high += 1
            system = systems[knot % 2]
            _fill_system(
                system, time[low:high], value[low:high], weight[low:high], centre, half, 0.0, ridge
            )
            solve_in_place(system, terms)
        last_knot, share = left + 1, place - left
        before = _polynomial(systems[left % 2], terms, share * spacing / half)
        after = _polynomial(systems[last_knot % 2], terms, (share - 1) * spacing / half)
        trend[i] = before + share * (after - before)


@kernel
def box_depths(
    out: Floats,
    centres: Floats,
    time: Floats,
    value: Floats,
    weight: Floats,
    trend_weight: Floats,
    widths: tuple[float, float, float],
    terms: int,
    ridge: float,
) -> None:
    """How far the mean in a box lies below the polynomial fitted about it, at rising centres.

    `widths` are those of the box, of the hole that the polynomial does not see, and of the window.
    The rows of `out` become the depth, the variance of the box's mean and that of the polynomial
    there, both for white noise. They are NaN where the box is empty.
    """
    box, hole, half = widths[0] / 2, widths[1] / 2, widths[2] / 2
    system = np.empty((terms + 2, terms))
    basis = np.empty(terms)
    low = high = start = 0
    for c in range(centres.size):
        centre = centres[c]
        while low < time.size and time[low] < centre - half:
            low += 1
        while high < time.size and time[high] < centre + half:
            high += 1
        while start < time.size and time[start] < centre - box:
            start += 1
        for j in range(terms):
            basis[j] = 0.0
        total, i = 0.0, start
        while i < time.size and time[i] <= centre + box:
            power, x = weight[i], (time[i] - centre) / half
            total += power * value[i]
            for j in range(terms):
                basis[j] += power
                power *= x
            i += 1
        _fill_system(
            system,
            time[low:high],
            value[low:high],
            trend_weight[low:high],
            centre,
            half,
            hole,
            ridge,
        )
        for j in range(terms):
            system[terms + 1, j] = basis[j] / basis[0]
        solve_in_place(system, terms)
        level = variance = 0.0
        for j in range(terms):
            level += system[terms, j] * basis[j]
            variance += system[terms + 1, j] * basis[j]
        out[0, c] = (level - total) / basis[0]
        out[1, c] = 1 / basis[0]
        # The taper makes the fit's formal variance too large, by about its mean weight.
        out[2, c] = 0.8 * variance / basis[0]
