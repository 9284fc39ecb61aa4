"""Positions on the sky, in a form that a k-d tree can search."""

import numpy as np

from dtvet.arrays import Floats

ARCSEC_PER_RADIAN = 180 * 3600 / np.pi
#: Two positions closer than this, in arcseconds, are one star under two names.
SAME_STAR = 1.0

_PIXEL_ARCSEC = {"Kepler": 3.98, "K2": 3.98, "NGTS": 5.0}
_TESS_PIXEL_ARCSEC = 21.0


def on_sphere(ra: Floats, dec: Floats) -> Floats:
    """(n, 3) points from degrees, on a sphere where short distances are arcseconds."""
    lon, lat = np.radians(ra), np.radians(dec)
    unit = np.column_stack((np.cos(lat) * np.cos(lon), np.cos(lat) * np.sin(lon), np.sin(lat)))
    return np.asarray(ARCSEC_PER_RADIAN * unit)


def pixel_arcsec(survey: str) -> float:
    """A pixel's width. An unknown survey gets TESS's, which is wide and clears few neighbours."""
    return _PIXEL_ARCSEC.get(survey, _TESS_PIXEL_ARCSEC)
