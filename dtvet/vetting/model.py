"""The limb-darkened transit and the trapezoid, and the least-squares fit of either.

The transit is that of Mandel & Agol (2002), on a circular orbit. Their elliptic integrals are
replaced by one integral along the planet's limb (Green's theorem), which has no special cases. The
dip is tabulated between the contacts and integrated once, so an exposure of any length costs two
look-ups.
"""

from math import acos, asin, cos, exp, log, pi, sin, sqrt, tanh

import numpy as np

from dtvet.arrays import Floats, Ints
from dtvet.cholesky import solve_in_place
from dtvet.jit import kernel

SOLAR_LIMB = (0.35, 0.22)
#: A grazing eclipse hardly changes shape beyond this radius ratio, so fits stop at it.
MAX_RADIUS_RATIO = 1.0

# The places in a vector of parameters. SHIFT and DRIFT are days added to the epoch and the period.
# SHAPE is atanh(impact / (1 + radius ratio)) for a transit. For a trapezoid it is the share of the
# duration spent in ingress and egress.
SHIFT, DRIFT, DURATION, DEPTH, SHAPE, PERIOD, U1, U2 = range(8)
#: Table nodes on each side of the second contact. One node makes the model a trapezoid.
TRAPEZOID_NODES, FIT_NODES, FINE_NODES = 1, 14, 300

_ROOTS, _WEIGHTS = np.polynomial.legendre.leggauss(8)


def transit_flux(
    time: Floats,
    exposure: Floats | float,
    period: float,
    epoch: float,
    radius_ratio: float,
    a_over_rstar: float,
    impact: float,
    limb: tuple[float, float] = SOLAR_LIMB,
) -> Floats:
    """The star's flux, 1 out of transit, averaged over each exposure. Times are days."""
    flux = np.ones(np.size(time))
    if abs(impact) >= 1 + radius_ratio or radius_ratio <= 0:
        return flux
    duration = transit_duration(period, radius_ratio, a_over_rstar, impact)
    table = np.empty((3, 2 * FINE_NODES + 1))
    geometry = (radius_ratio, abs(impact), duration, period, *limb)
    _tabulate(table, *map(float, geometry))
    offset = (np.asarray(time, float) - epoch + period / 2) % period - period / 2
    _subtract_dip(flux, table, 1.0, offset, np.zeros(flux.size) + exposure)
    return flux


def transit_duration(
    period: float, radius_ratio: float, a_over_rstar: float, impact: float
) -> float:
    """Days from first to last contact; half the period if the two bodies touch."""
    chord = max((1 + radius_ratio) ** 2 - impact**2, 0.0)
    orbit = a_over_rstar**2 - impact**2
    return period / pi * asin(sqrt(chord / orbit)) if orbit > chord else period / 2


@kernel
def _blocked(ratio: float, distance: float, u1: float, u2: float) -> float:
    """The share of the star's light behind a disc of this radius, this far from its centre."""
    if distance >= 1 + ratio:
        return 0.0
    if distance <= ratio - 1:
        return 1.0
    planet_arc, star_arc = pi, 0.0
    if distance > 1 - ratio:
        gap = ratio * ratio - 1
        planet_arc = acos(max(-1.0, min(1.0, (distance * distance + gap) / (2 * ratio * distance))))
        star_arc = acos(max(-1.0, min(1.0, (distance * distance - gap) / (2 * distance))))
    # `inside` is the light within a radius r, over 2 pi r^2.
    flat, linear, square = (1 - u1 - u2) / 2, (u1 + 2 * u2) / 3, -u2 / 4
    total = 0.0
    for i in range(_ROOTS.size):
        cross = ratio * distance * cos(planet_arc * (_ROOTS[i] + 1) / 2)
        mu2 = max(1 - distance * distance - ratio * ratio + 2 * cross, 0.0)
        inside = flat + linear * (1 + mu2 / (1 + sqrt(mu2))) + square * (1 + mu2)
        total += _WEIGHTS[i] * inside * (ratio * ratio - cross)
    return (total * planet_arc / (2 * (flat + linear + square)) + star_arc) / pi


@kernel
def radius_ratio_of(depth: float, shape: float, u1: float, u2: float) -> float:
    """The radius ratio that gives this central depth, by secant steps in the logarithms."""
    target, grazing = log(min(max(depth, 1e-7), 0.99)), tanh(shape)
    x, slope, last_x, last_miss = target / 2, 2.0, 0.0, 0.0
    for step in range(20):
        ratio = exp(x)
        miss = log(_blocked(ratio, grazing * (1 + ratio), u1, u2)) - target
        if step > 0:
            slope = max((miss - last_miss) / (x - last_x), 0.1)
        last_x, last_miss = x, miss
        x = min(x - miss / slope, log(MAX_RADIUS_RATIO))
        if abs(x - last_x) < 1e-7:
            break
    return exp(x)


@kernel
def _tabulate(
    table: Floats, ratio: float, impact: float, duration: float, period: float, u1: float, u2: float
) -> None:
    """Fill the rows with times since mid-transit, the dip there and its integral."""
    nodes = table.shape[1] // 2
    chord = (1 + ratio) * (1 + ratio) - impact * impact
    edge = sin(pi * min(duration / period, 0.5))
    inner = max((1 - ratio) * (1 - ratio) - impact * impact, 0.0)
    second = asin(edge * sqrt(inner / chord)) * period / (2 * pi)
    for i in range(2 * nodes + 1):
        beyond = i / nodes - 1
        # Inside the second contact, nodes crowd towards the limb, where the light changes fastest.
        time = second + beyond * (duration / 2 - second if i > nodes else -beyond * second)
        along = sin(2 * pi * min(time / period, 0.25)) / edge
        table[0, i] = time
        table[1, i] = _blocked(ratio, sqrt(impact * impact + chord * along * along), u1, u2)
        table[2, i] = 0.0
        if i > 0:
            mean = (table[1, i] + table[1, i - 1]) / 2
            table[2, i] = table[2, i - 1] + mean * (time - table[0, i - 1])


@kernel
def _subtract_dip(
    flux: Floats, table: Floats, scale: float, offset: Floats, exposure: Floats
) -> None:
    nodes = table.shape[1] // 2
    second, first = table[0, nodes], table[0, 2 * nodes]
    for i in range(flux.size):
        half = max(exposure[i], 1e-7) / 2
        if abs(offset[i]) >= first + half:
            continue
        lost = 0.0
        for side in range(-1, 2, 2):
            signed = offset[i] + side * half
            time, area = abs(signed), table[2, 2 * nodes]
            if time < first:
                if time < second:
                    j = int(nodes * (1 - sqrt(1 - time / second)))
                else:
                    j = nodes + int(nodes * (time - second) / (first - second))
                j = min(j, 2 * nodes - 1)
                past = time - table[0, j]
                slope = (table[1, j + 1] - table[1, j]) / max(table[0, j + 1] - table[0, j], 1e-30)
                area = table[2, j] + past * (table[1, j] + slope * past / 2)
            lost += side * area if signed > 0 else -side * area
        flux[i] -= scale * lost / (2 * half)


@kernel
def evaluate(
    flux: Floats, values: Floats, nodes: int, offset: Floats, cycle: Floats, exposure: Floats
) -> None:
    """Fill `flux` with the model of a parameter vector, at offsets from the unshifted transits."""
    table = np.empty((3, 2 * nodes + 1))
    if nodes == TRAPEZOID_NODES:
        first = values[DURATION] / 2
        second = first * max(1 - values[SHAPE], 0.0)
        table[0, 0], table[0, 1], table[0, 2] = 0.0, second, first
        table[1, 0], table[1, 1], table[1, 2] = 1.0, 1.0, 0.0
        table[2, 0], table[2, 1], table[2, 2] = 0.0, second, (first + second) / 2
    else:
        ratio = radius_ratio_of(values[DEPTH], values[SHAPE], values[U1], values[U2])
        impact = tanh(values[SHAPE]) * (1 + ratio)
        _tabulate(table, ratio, impact, values[DURATION], values[PERIOD], values[U1], values[U2])
    moved = np.empty(flux.size)
    for i in range(flux.size):
        flux[i] = 1.0
        moved[i] = offset[i] - values[SHIFT] - cycle[i] * values[DRIFT]
    _subtract_dip(flux, table, values[DEPTH] / table[1, 0], moved, exposure)


@kernel
def least_squares(
    values: Floats, free: Ints, limits: Floats, nodes: int, points: Floats, covariance: Floats
) -> float:
    """Move the `free` values to the least chi-square by Levenberg-Marquardt steps, and return it.

    The rows of `limits` are the lower and upper bound of each parameter, and those of `points`
    are offset, cycle, exposure, flux and weight. `covariance` is filled for the free values, with
    each one's range as a weak prior, so that it is finite where the data say nothing.
    """
    size, count = free.size, points.shape[1]
    offset, cycle, exposure, flux, weight = points[0], points[1], points[2], points[3], points[4]
    model, slopes = np.empty(count), np.empty((size + 1, count))
    normal, system = np.empty((size + 1, size)), np.empty((2 * size, size))
    trial = np.empty(values.size)
    for j in range(values.size):
        trial[j] = values[j]
    best, damping, failures = np.inf, 1e-3, 0
    for _ in range(40):
        evaluate(model, trial, nodes, offset, cycle, exposure)
        chi2 = 0.0
        for i in range(count):
            chi2 += weight[i] * (flux[i] - model[i]) * (flux[i] - model[i])
        if chi2 < best:
            settled = best - chi2 < 0.03 + 1e-4 * chi2
            best, damping, failures = chi2, damping / 4, 0
            for j in range(size):
                values[free[j]] = trial[free[j]]
            if settled:
                break
            for j in range(size):
                step = 1e-5 * (limits[1, free[j]] - limits[0, free[j]])
                trial[free[j]] += step
                evaluate(slopes[j], trial, nodes, offset, cycle, exposure)
                trial[free[j]] = values[free[j]]
                for i in range(count):
                    slopes[j, i] = (slopes[j, i] - model[i]) / step
            for i in range(count):
                slopes[size, i] = flux[i] - model[i]
            for j in range(size + 1):
                for k in range(min(j + 1, size)):
                    total = 0.0
                    for i in range(count):
                        total += weight[i] * slopes[j, i] * slopes[k, i]
                    normal[j, k] = total
            for j in range(size):
                span = limits[1, free[j]] - limits[0, free[j]]
                normal[j, j] += 4 / (span * span)
        else:
            damping, failures = max(10 * damping, 0.1), failures + 1
            if failures > 3:
                break
        for j in range(size):
            for k in range(j + 1):
                system[j, k] = normal[j, k]
            # A value that presses on its bound stays there, and the others move without it.
            side = 1 if normal[size, j] > 0 else 0
            system[j, j] *= 1e12 if values[free[j]] == limits[side, free[j]] else 1 + damping
            system[size, j] = normal[size, j]
        solve_in_place(system[: size + 1], size)
        gain = 0.0
        for j in range(size):
            gain += system[size, j] * normal[size, j]
            moved = values[free[j]] + system[size, j]
            trial[free[j]] = min(max(moved, limits[0, free[j]]), limits[1, free[j]])
        if gain < 0.02:
            break
    for j in range(size):
        for k in range(size):
            system[j, k] = normal[j, k] if k <= j else 0.0
            system[size + j, k] = 1.0 if j == k else 0.0
    solve_in_place(system, size)
    for j in range(size):
        for k in range(size):
            covariance[free[j], free[k]] = system[size + j, k]
    return best
