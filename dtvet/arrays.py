"""Array types and the few statistics that every stage needs."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

type Floats = NDArray[np.floating[Any]]
type Ints = NDArray[np.integer[Any]]
type Mask = NDArray[np.bool_]


def median(values: Floats) -> float:
    """The median of finite values, or NaN of none. Several times faster than `np.median`."""
    if values.size == 0:
        return np.nan
    ordered = np.sort(values, axis=None)
    return float(ordered[(values.size - 1) // 2] + ordered[values.size // 2]) / 2


def robust_std(values: Floats) -> float:
    """The standard deviation that the median absolute deviation implies for Gaussian values."""
    return 1.4826 * median(np.abs(values - median(values)))


def point_noise(flux: Floats) -> float:
    """The white noise of one point, from second differences, which a smooth trend hardly moves."""
    return 1.4826 * median(np.abs(np.diff(flux, 2))) / np.sqrt(6)


def group_sums(group: Ints, values: Floats, size: int = 0) -> Floats:
    """The sum of the values in each group 0, 1, 2, ..."""
    return np.bincount(group, values, size).astype(np.float64, copy=False)


def group_means(
    group: Ints, values: Floats, weights: Floats | None = None, size: int = 0
) -> Floats:
    """The mean of the values in each group 0, 1, 2, ...; NaN for an empty group."""
    total = np.bincount(group, weights, size)
    sums = np.bincount(group, values if weights is None else values * weights, size)
    return sums / np.where(total > 0, total, np.nan)
