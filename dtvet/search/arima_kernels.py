"""The compiled parts of ARMA fitting: the exact Kalman filter, and Whittle's fast likelihood.

A model is x[t] = Σ ar[k] x[t-1-k] + e[t] + Σ ma[k] e[t-1-k], and its `terms` are the p values of
ar followed by those of ma.
"""

import numpy as np

from dtvet.arrays import Floats
from dtvet.cholesky import solve_in_place
from dtvet.jit import kernel

MAX_ORDER = 10
_SIZE = MAX_ORDER + 2  # the longest state, and a zero after it for the shift to read
_FORGOTTEN = 2000  # cadences of gap, after which the slowest root allowed has faded to 2e-9


@kernel
def _step_down(
    terms: Floats, first: int | np.int64, end: int, scale: float, table: Floats
) -> float:
    """Levinson's recursion backwards, on terms[first:end] with their roots divided by |scale|.

    A negative scale is for MA terms. Row m of the table receives the best predictor of order m.
    Returns the share of the variance that cannot be predicted, or 0 if a root is within |scale|.
    """
    order = end - first
    factor = scale
    for k in range(order):
        table[order, k] = terms[first + k] * factor
        factor *= abs(scale)
    share = 1.0
    for m in range(order, 0, -1):
        reflection = table[m, m - 1]
        left = 1 - reflection * reflection
        if not left > 0:
            return 0.0
        share *= left
        for k in range(m - 1):
            table[m - 1, k] = (table[m, k] + reflection * table[m, m - 2 - k]) / left
    return share


@kernel
def roots_outside(terms: Floats, p: int, radius: float) -> bool:
    """Whether every AR and MA root lies further from the origin than the radius."""
    table = np.zeros((_SIZE, _SIZE))
    first = np.int64(0)  # a literal would compile the callee twice
    return (
        _step_down(terms, first, p, radius, table) > 0
        and _step_down(terms, p, terms.size, -radius, table) > 0
    )


@kernel
def _stationary(ar: Floats, ma: Floats, p: int, size: int, covariance: Floats) -> bool:
    """Fill the upper triangle with the state's covariance before any data; False if none exists."""
    table = np.zeros((_SIZE, _SIZE))
    share = _step_down(ar, np.int64(0), p, 1.0, table)
    if share == 0:
        return False
    work = np.zeros((3, 2 * _SIZE))
    pure, gamma, psi = work[0], work[1], work[2]  # autocovariance without and with the MA part
    pure[0] = 1 / share
    for lag in range(1, 2 * size):
        order = min(lag, p)
        for k in range(order):
            pure[lag] += table[order, k] * pure[lag - 1 - k]
    for lag in range(size + 1):
        for i in range(size):
            for j in range(size):
                gamma[lag] += ma[i] * ma[j] * pure[abs(lag + i - j)]
        psi[lag] = ma[lag]
        for k in range(lag):
            psi[lag] += ar[k] * psi[lag - 1 - k]
    for j in range(size):
        total = 0.0
        for k in range(j, size):
            total += ar[k] * gamma[k - j + 1] + ma[k] * psi[k - j]
        covariance[0, j] = total
    for i in range(size - 1, 0, -1):
        for j in range(i, size):
            covariance[i, j] = (
                covariance[i + 1, j + 1]
                + ma[i] * ma[j]
                + ar[i] * (ar[j] * covariance[0, 0] + covariance[0, j + 1])
                + ar[j] * covariance[0, i + 1]
            )
    return True


@kernel
def kalman(values: Floats, terms: Floats, p: int, innovations: Floats) -> float:
    """Whiten a series in which NaN is missing, and return Σ ln(relative variance).

    `innovations` receives, in turn, each present value's prediction error divided by the root of
    its relative variance. The result is infinite if the AR part is not stationary.
    """
    q = terms.size - p
    size = max(p, q + 1)
    work = np.zeros((4, _SIZE))
    ar, ma, state, top = work[0], work[1], work[2], work[3]
    ma[0] = 1
    for k in range(p):
        ar[k] = terms[k]
    for k in range(q):
        ma[k + 1] = terms[p + k]
    covariance = np.zeros((_SIZE, _SIZE))
    if not _stationary(ar, ma, p, size, covariance):
        return np.inf
    settled = 1e-8  # the trace that the covariance falls to, with a tolerance
    for k in range(size):
        settled += ma[k] * ma[k]

    one, length = np.uint64(1), np.uint64(size)  # unsigned indices need no test for wrapping
    steady, missed, count, log_sum, product = False, 0, 0, 0.0, 1.0
    for t in range(values.size):
        value = values[t]
        present = value == value
        missed = 0 if present else missed + 1
        if missed > _FORGOTTEN:
            continue
        if present and steady:
            error = value - state[0]
            for i in range(length):
                state[i] = state[i + one] + ar[i] * value + ma[i + one] * error
            innovations[count] = error
            count += 1
            continue

        variance, predicted = covariance[0, 0], state[0]
        for i in range(length):
            top[i] = covariance[0, i + one]
        if present:
            inverse, trace = 1 / variance, 0.0
            error = value - predicted
            for i in range(length):
                gain, shock = top[i] * inverse, ma[i]
                state[i] = state[i + one] + ar[i] * value + gain * error
                for j in range(i, length):
                    covariance[i, j] = covariance[i + one, j + one] + shock * ma[j] - gain * top[j]
                trace += covariance[i, i]
            steady = trace < settled
            innovations[count] = error * np.sqrt(inverse)
            count += 1
            product *= variance
            if product > 1e100:
                log_sum, product = log_sum + np.log(product), 1.0
        else:
            steady = False
            for i in range(length):
                state[i] = state[i + one] + ar[i] * predicted
                gain, shock, carried = ar[i] * variance + top[i], ma[i], ar[i]
                for j in range(i, length):
                    fresh = shock * ma[j] + gain * ar[j] + carried * top[j]
                    covariance[i, j] = covariance[i + one, j + one] + fresh
    return log_sum + np.log(product)


@kernel
def _whittle(terms: Floats, p: int, spectrum: Floats, waves: Floats, work: Floats) -> float:
    """Whittle's −2 ln L, less a constant. Leaves in `work` what `_score` needs.

    Rows 0 to 3 of `work` are the real and imaginary parts of the AR and MA polynomials, and row 4
    is the power divided by the model's.
    """
    bins = spectrum.shape[1]
    for b in range(bins):
        work[0, b], work[1, b], work[2, b], work[3, b] = 1.0, 0.0, 1.0, 0.0
    for k in range(terms.size):
        row, lag, term = (0, k, -terms[k]) if k < p else (2, k - p, terms[k])
        for part in range(2):
            for b in range(bins):
                work[row + part, b] += term * waves[2 * lag + part, b]
    count = total = log_sum = 0.0
    for b in range(bins):
        work[4, b] = (work[0, b] ** 2 + work[1, b] ** 2) / (work[2, b] ** 2 + work[3, b] ** 2)
        count += spectrum[0, b]
        total += spectrum[0, b] * spectrum[1, b] * work[4, b]
    for b in range(bins):
        log_sum += spectrum[0, b] * np.log(work[4, b])
        work[4, b] *= spectrum[1, b] * count / total
    return count * np.log(total / count) - log_sum


@kernel
def _score(
    order: int, p: int, spectrum: Floats, waves: Floats, work: Floats, system: Floats
) -> None:
    """Fisher's information (upper triangle), with the score in the column after it."""
    bins = spectrum.shape[1]
    count = 0.0
    for b in range(bins):
        count += spectrum[0, b]
    for k in range(order):
        row, lag = (0, k) if k < p else (2, k - p)
        mean = 0.0
        for b in range(bins):  # the slope of the model's log power with this term
            real, imaginary = work[row, b], work[row + 1, b]
            along = real * waves[2 * lag, b] + imaginary * waves[2 * lag + 1, b]
            work[5 + k, b] = 2 * along / (real * real + imaginary * imaginary)
            mean += spectrum[0, b] * work[5 + k, b]
        score = 0.0
        for b in range(bins):
            work[5 + k, b] -= mean / count  # the variance is fitted too
            score += spectrum[0, b] * work[5 + k, b] * work[4, b]
        system[k, order] = score
        for j in range(k + 1):
            total = 0.0
            for b in range(bins):
                total += spectrum[0, b] * work[5 + k, b] * work[5 + j, b]
            system[j, k] = total

    # Fisher's information loses a rank as an MA root nears the unit circle, where differencing
    # puts one, and the steps then overshoot. The curvature that it leaves out mends that.
    for b in range(bins):
        work[0, b] = 2 * spectrum[0, b] * (1 - work[4, b]) / (work[2, b] ** 2 + work[3, b] ** 2)
    for lag in range(order - p):
        total = 0.0
        for b in range(bins):
            total += work[0, b] * (waves[2 * lag - 2, b] if lag else 1.0)
        if lag == 0 and total <= 0:
            break
        for k in range(p + lag, order):
            system[k - lag, k] += total


@kernel
def _damped_step(system: Floats, damping: float, reduced: Floats, step: Floats) -> None:
    """Solve the system that `_score` made, with its diagonal raised as Marquardt does."""
    order = step.size
    for i in range(order):
        for j in range(i, order + 1):
            reduced[j, i] = system[i, j] * (1 + damping if i == j else 1)
    solve_in_place(reduced, order)
    for i in range(order):
        step[i] = reduced[order, i]


@kernel
def fit_whittle(terms: Floats, p: int, spectrum: Floats, waves: Floats) -> float:
    """Move the terms to the nearest maximum of Whittle's likelihood, and return −2 ln L.

    The spectrum's two rows are each frequency bin's count and mean power. Rows 2k and 2k + 1 of
    `waves` are the cosine and sine of k + 1 times the frequency.
    """
    order = terms.size
    work = np.zeros((5 + order, spectrum.shape[1]))
    system, reduced = np.zeros((_SIZE, _SIZE)), np.zeros((order + 1, order + 1))
    rows = np.zeros((2, order))
    step, trial = rows[0], rows[1]
    best = _whittle(terms, p, spectrum, waves, work)
    damping, moved = 1e-4, True
    for _ in range(40):
        if moved:
            _score(order, p, spectrum, waves, work, system)
        _damped_step(system, damping, reduced, step)
        for k in range(order):
            trial[k] = terms[k] + step[k]
        value = np.inf
        if roots_outside(trial, p, 1.0):
            value = _whittle(trial, p, spectrum, waves, work)
        moved = value < best
        if not moved:
            damping *= 6
            continue
        for k in range(order):
            terms[k] = trial[k]
        gain, best = best - value, value
        if gain < 0.02 and damping < 0.01:
            break
        damping = max(damping / 6, 1e-9)
    return best
