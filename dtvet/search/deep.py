"""Dips so deep that they need no period to be seen, and would wreck any model of the noise."""

import numpy as np

from dtvet.arrays import Ints, median, point_noise
from dtvet.lightcurve import LightCurve
from dtvet.search.sampling import running_median

_WINDOW_DAYS = 3.0
_SIGMAS = 8.0  # of all the star's variation within the window


def deep_dips(curve: LightCurve) -> Ints:
    """A number above zero for each point of a deep dip, the same throughout one dip.

    A dip reaches to where the flux is back at its level, and one point further.
    """
    window = max(_WINDOW_DAYS, 15 * median(np.diff(curve.time)))
    residual = curve.flux - running_median(curve.time, curve.flux, window)
    # The bright side gives the scatter, as eclipses may fill much of the faint side.
    scatter = max(1.4826 * median(residual[residual >= 0]), point_noise(curve.flux))
    low = residual < -scatter
    low[1:] |= low[:-1].copy()
    low[:-1] |= low[1:].copy()
    number = np.cumsum(np.diff(low, prepend=False) & low, dtype=np.int64) * low
    deep = np.zeros(number.max() + 1, bool)
    deep[number[residual < -_SIGMAS * scatter]] = True
    return number * deep[number]
