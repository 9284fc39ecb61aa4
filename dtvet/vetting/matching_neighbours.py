"""Which neighbours are bright and near enough to be the real host of a dip.

As in TRICERATOPS, each star is a Gaussian 0.75 pixels wide, and a neighbour is cleared if it would
have to lose more than all of its light. The aperture is taken as 3 by 3 pixels about the target.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial import KDTree
from scipy.special import ndtr

from dtvet.arrays import Floats, Ints
from dtvet.vetting.matching_sky import SAME_STAR

_PSF_PIXELS = 0.75
_HALF_APERTURE_PIXELS = 1.5
#: A list that has no star this near to a target does not cover it.
_COVERED_PIXELS = 10.0
#: Beyond this, less than a millionth of a star's light is in the aperture.
_REACH_PIXELS = 5.5
#: A listed star this near and this alike is the target, moved by its proper motion.
_MOVED_ARCSEC, _MOVED_MAG = 3.0, 1.0
_CHUNK = 50_000


class Hosts(NamedTuple):
    """How many neighbours could host each dip (NaN if unknown), and then one item for each host."""

    number: Floats
    candidate: Ints
    neighbour: Ints
    arcsec: Floats
    depth: Floats  # the share of its light that the neighbour would have to lose


def possible_hosts(
    position: Floats, mag: Floats, pixel: Floats, depth: Floats, listed: Floats, listed_mag: Floats
) -> Hosts:
    """Positions are from `on_sphere`, pixels in arcseconds, depths shares of the target's light.

    The list may hold the targets too. A neighbour with no magnitude cannot be cleared.
    """
    count = np.full(depth.size, np.nan)
    parts = [(np.empty(0, int), np.empty(0, int), np.empty(0), np.empty(0))]
    placed = np.flatnonzero(np.isfinite(listed).all(axis=1))
    tree = KDTree(listed[placed])
    usable = np.isfinite(position).all(axis=1) & np.isfinite(mag) & (depth > 0)
    for width in np.unique(pixel[usable]):
        group = np.flatnonzero(usable & (pixel == width))
        for rows in np.array_split(group, group.size // _CHUNK + 1):
            nearest, _ = tree.query(position[rows], distance_upper_bound=_COVERED_PIXELS * width)
            count[rows[np.isfinite(nearest)]] = 0
            pairs = KDTree(position[rows]).sparse_distance_matrix(
                tree, _REACH_PIXELS * width, output_type="ndarray"
            )
            target, other, arcsec = rows[pairs["i"]], placed[pairs["j"]], pairs["v"]
            fainter = listed_mag[other] - mag[target]
            light = 10 ** (-0.4 * np.clip(fainter, -50, 50)) * _in_aperture(arcsec / width)
            needed = depth[target] / light
            itself = (arcsec < _MOVED_ARCSEC) & (np.abs(fainter) < _MOVED_MAG)
            keep = ~(itself | (arcsec < SAME_STAR) | (needed > 1))
            parts.append((target[keep], other[keep], arcsec[keep], needed[keep]))
    target, other, arcsec, needed = map(np.concatenate, zip(*parts, strict=True))
    order = np.lexsort((other, needed, target))
    count += np.bincount(target, minlength=depth.size)
    return Hosts(count, target[order], other[order], arcsec[order], needed[order])


def _in_aperture(pixels: Floats) -> Floats:
    """The light that a star so far away puts in the aperture, relative to one at its centre."""
    half, offset = _HALF_APERTURE_PIXELS / _PSF_PIXELS, pixels / _PSF_PIXELS
    return np.asarray((ndtr(half - offset) - ndtr(-half - offset)) / (ndtr(half) - ndtr(-half)))
