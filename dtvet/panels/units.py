"""The units and the bins that the panels share."""

from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats, group_means, robust_std
from dtvet.panels.layers import Points, Role

HOURS = 24.0
_TIME_NAMES = {None: "days", 0.0: "BJD", 2457000.0: "BTJD", 2454833.0: "BKJD"}


class FluxUnit(NamedTuple):
    name: str
    factor: float  # so many to a relative flux of one

    def of(self, flux: Floats) -> Floats:
        """The departure from a relative flux of one."""
        return (flux - 1) * self.factor

    def of_ppm(self, ppm: Floats) -> Floats:
        return ppm * 1e-6 * self.factor


def flux_unit(reach: float) -> FluxUnit:
    """The unit in which ticks out to this relative flux stay short."""
    return FluxUnit("ppm", 1e6) if reach < 0.008 else FluxUnit("%", 100.0)


def time_name(offset: float | None) -> str:
    return _TIME_NAMES.get(offset) or f"JD − {offset:.10g}"


def binned(
    x: Floats,
    y: Floats,
    width: float,
    role: Role = "binned",
    size: float = 4.0,
    errors: Floats | None = None,
) -> Points:
    """Means in bins of x, one of which is centred on zero.

    The points' errors only weigh them: the bins' errors come from the scatter within the bins.
    """
    keep = np.isfinite(y)
    x, y, weights = x[keep], y[keep], None if errors is None else errors[keep] ** -2
    if x.size == 0:
        return Points(x, y, role, size, y)
    _, group, count = np.unique(np.rint(x / width), return_inverse=True, return_counts=True)
    means = group_means(group, y, weights)
    shared = count[group] > 1
    spread = (y - means[group])[shared] / np.sqrt(1 - 1 / count[group][shared])
    return Points(group_means(group, x), means, role, size, robust_std(spread) / np.sqrt(count))


def bulk(values: Floats, share: float) -> Floats:
    """The least and the greatest of the values, but for this share at each end."""
    ordered = np.sort(values[np.isfinite(values)])
    spared = int(share * ordered.size)
    return ordered[[spared, -1 - spared]] if ordered.size else ordered


def broken(x: Floats, y: Floats, gap: float) -> tuple[Floats, Floats]:
    """A line's points, with a break wherever x steps by more than the gap."""
    after = np.flatnonzero(np.diff(x) > gap) + 1
    return np.insert(x, after, np.nan), np.insert(y, after, np.nan)
