"""How far a series is from white Gaussian noise, before or after ARIMA. NaN is a missing value."""

from math import log, log10, nan

import numpy as np
from scipy.special import chdtrc, log_ndtr

from dtvet.arrays import Floats

LAGS = 20


def autocorrelation(values: Floats, lags: int = LAGS) -> Floats:
    """The autocorrelation at 0 to `lags` cadences; NaN if the values do not vary."""
    present = np.isfinite(values)
    known = values[present]
    if known.size == 0 or known.min() == known.max():
        return np.full(lags + 1, nan)
    products = _lagged_products(np.where(present, values - known.mean(), 0), lags)
    return products / products[0]


def ljung_box(values: Floats, lags: int = LAGS, fitted: int = 0) -> tuple[float, float]:
    """Ljung and Box's Q, and log10 of the chance of so large a Q in white noise.

    `fitted` is the number of ARMA coefficients behind residuals. Each lag is weighed by the pairs
    that are really present, which keeps the test's size when there are gaps.
    """
    pairs = _lagged_products(np.isfinite(values).astype(np.float64), lags)
    seen = pairs[1:] > 0
    freedom = np.count_nonzero(seen) - fitted
    if freedom < 1:
        return nan, nan
    squares = autocorrelation(values, lags)[1:][seen] ** 2
    statistic = float(pairs[0] * (pairs[0] + 2) * np.sum(squares / pairs[1:][seen]))
    return statistic, log10_p(chdtrc(freedom, statistic))


def normality(values: Floats) -> float:
    """log10 of Anderson and Darling's p for a Gaussian of unknown mean and width.

    The fits to p are those of D'Agostino and Stephens (1986), and are extrapolated below 1e-30.
    """
    known = np.sort(values[np.isfinite(values)])
    if known.size < 8 or known[0] == known[-1]:
        return nan
    z = (known - known.mean()) / known.std(ddof=1)
    a = anderson_darling(log_ndtr(z), log_ndtr(-z)) * (1 + 0.75 / z.size + 2.25 / z.size**2)
    if a < 0.2:
        return log10(1 - np.exp(-13.436 + 101.14 * a - 223.73 * a**2))
    if a < 0.34:
        return log10(1 - np.exp(-8.318 + 42.796 * a - 59.938 * a**2))
    if a < 0.6:
        return (0.9177 - 4.279 * a - 1.38 * a**2) / log(10)
    a = min(a, 150)  # where the parabola turns
    return (1.2937 - 5.709 * a + 0.0186 * a**2) / log(10)


def anderson_darling(log_below: Floats, log_above: Floats) -> float:
    """A², from the log chances of a draw below and above each of the sorted values."""
    size = log_below.size
    return float(-size - np.arange(1, 2 * size, 2) @ (log_below + log_above[::-1]) / size)


def log10_p(chance: float) -> float:
    """log10 of a p-value, which stops at −300 rather than underflow."""
    return float(np.log10(np.maximum(chance, 1e-300)))


def _lagged_products(values: Floats, lags: int) -> Floats:
    return np.correlate(np.append(values, np.zeros(lags)), values) if values.size else np.zeros(1)
