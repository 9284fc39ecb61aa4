"""A light curve by aperture from a target pixel file or a TESScut cutout."""

import re
from collections.abc import Iterator
from dataclasses import replace
from math import isfinite, nan, sqrt

import numpy as np

from dtvet.arrays import Floats, Mask, median, robust_std
from dtvet.errors import InputError
from dtvet.io.fitscurves import observation
from dtvet.io.fitsfile import Extension, Header
from dtvet.io.headers import star_of, survey_of
from dtvet.io.options import ReadOptions
from dtvet.io.photometry import NoPoints, Photometry
from dtvet.io.products import Product
from dtvet.lightcurve import Pixels

#: The mission's optimal aperture, in the bits of the APERTURE image.
OPTIMAL = 2
#: Pixels from the target, within which an aperture is grown and images of a cutout are kept.
APERTURE_REACH = 2.6
CUTOUT_REACH = 7
ARCSEC_PER_PIXEL = {"TESS": 21.0, "Kepler": 3.98, "K2": 3.98}


def has_pixels(table: Extension) -> bool:
    return {"TIME", "FLUX"} <= table.columns.keys() and table.is_vector("FLUX")


def read_pixels(
    table: Extension, header: Header, rest: Iterator[Extension], options: ReadOptions
) -> Photometry:
    cutout = "astrocut" in header.text("CREATOR").lower()
    name = "TESScut pixels" if cutout else f"{survey_of(header)} target pixels".strip()
    found = observation(table, header, Product(name, ("FLUX",)), options)
    shape = _image_shape(table)
    images = table.floats("FLUX", np.float32).reshape(-1, *shape)
    # A cadence that was not downlinked is all NaN, or in TESScut all zero.
    present = np.isfinite(found.time) & (np.nan_to_num(images) != 0).any(axis=(1, 2))
    good = present if found.flagged is None else present & ~found.flagged
    if not good.any():
        raise NoPoints(table.path, "has no usable images: every cadence is NaN or flagged")
    sample = images[good][:: max(1, int(good.sum()) // 300)]
    lit = np.isfinite(sample).mean(axis=0) > 0.9
    if not lit.any():
        raise NoPoints(table.path, "has no pixel that is lit throughout")
    scene = np.median(np.nan_to_num(sample), axis=0)
    target, scale = _astrometry(table, header, found.survey)
    centre = target if all(map(isfinite, target)) else ((shape[1] - 1) / 2, (shape[0] - 1) / 2)
    aperture = _mission_aperture(rest, shape) & lit
    chosen = "the mission's aperture"
    if cutout or not aperture.any():
        aperture, chosen = (
            _threshold_aperture(scene, lit, centre),
            "an aperture grown on the target",
        )
    extras: dict[str, Floats] = {}
    if cutout:  # These hold the sky, which the missions' own pixel files have had removed.
        sky = lit & ~aperture
        if sky.any():
            sky &= scene <= np.quantile(scene[sky], 0.4)
            extras["background"] = np.median(images[:, sky], axis=1).astype(np.float64)
            images -= extras["background"][:, None, None]
    elif "FLUX_BKG" in table.columns:
        extras["background"] = _summed(table, "FLUX_BKG", aperture)
    rows, columns = np.nonzero(aperture)
    inside = images[:, aperture].astype(np.float64)
    flux = np.where(present, inside.sum(axis=1), nan)
    if not median(flux[good & np.isfinite(flux)]) > 0:
        raise NoPoints(table.path, "shows no star above the background at the target's position")
    with np.errstate(all="ignore"):
        extras["centroid_col"], extras["centroid_row"] = (
            inside @ columns / flux,
            inside @ rows / flux,
        )
    core = aperture & (scene >= np.quantile(scene[aperture], 0.6))
    for extra, other in (("flux_small", core), ("flux_large", _grown(aperture) & lit)):
        if other.sum() != aperture.sum():
            extras[extra] = images[:, other].sum(axis=1, dtype=np.float64)
    has_errors = "FLUX_ERR" in table.columns
    pixels = Pixels(found.time[good], images[good], aperture, target, scale)
    return replace(
        found,
        value=flux,
        error=np.sqrt(_summed(table, "FLUX_ERR", aperture, power=2)) if has_errors else None,
        value_column="FLUX",
        star=star_of(header, header.number("CROWDSAP")),
        extras=extras,
        pixels=_cropped(pixels) if cutout else pixels,
        notes=(f"summed {aperture.sum()} pixels of {table.path.name}, in {chosen}",),
    )


def _image_shape(table: Extension) -> tuple[int, int]:
    """(rows, columns). TDIM gives the columns first."""
    sizes = re.findall(r"[0-9]+", table.header.text(f"TDIM{table.columns['FLUX']}"))
    if len(sizes) != 2 or int(sizes[0]) * int(sizes[1]) != table.raw("FLUX").shape[1]:
        raise InputError(table.path, "its FLUX column holds arrays that are not images")
    return int(sizes[1]), int(sizes[0])


def _summed(table: Extension, column: str, aperture: Mask, power: int = 1) -> Floats:
    values = table.floats(column, np.float32)
    if values.shape[1:] != (aperture.size,):
        return np.full(table.rows, nan)
    return np.asarray((values[:, aperture.ravel()].astype(np.float64) ** power).sum(axis=1))


def _mission_aperture(rest: Iterator[Extension], shape: tuple[int, int]) -> Mask:
    for part in rest:
        image = part.integer_image() if part.header.text("EXTNAME") == "APERTURE" else None
        if image is not None and image.shape == shape:
            return np.asarray(image & OPTIMAL != 0)
    return np.zeros(shape, bool)


def _astrometry(table: Extension, header: Header, survey: str) -> tuple[tuple[float, float], float]:
    """The target's (column, row) and the arcseconds in a pixel.

    The missions put the reference point at or beside the target, so the projection is flat enough.
    """
    n, cards = table.columns["FLUX"], table.header
    rotation = [[cards.number(f"{i}{j}PC{n}", default=float(i == j)) for j in "12"] for i in "12"]
    matrix = np.array(rotation) * [[cards.number(f"{axis}CDLT{n}")] for axis in "12"]
    area = abs(matrix[0, 0] * matrix[1, 1] - matrix[0, 1] * matrix[1, 0])
    if not 1e-16 < area < 0.01:
        return (nan, nan), ARCSEC_PER_PIXEL.get(survey, nan)
    ra, dec = cards.number(f"1CRVL{n}"), cards.number(f"2CRVL{n}")
    east = ((header.number("RA_OBJ", default=ra) - ra + 180) % 360 - 180) * np.cos(np.radians(dec))
    shift = np.linalg.solve(matrix, [east, header.number("DEC_OBJ", default=dec) - dec])
    column, row = (cards.number(f"{axis + 1}CRPX{n}") - 1 + float(shift[axis]) for axis in (0, 1))
    return (column, row), 3600 * sqrt(area)


def _grown(mask: Mask) -> Mask:
    """With the four neighbours of each pixel."""
    padded = np.pad(mask, 1)
    return mask | padded[:-2, 1:-1] | padded[2:, 1:-1] | padded[1:-1, :-2] | padded[1:-1, 2:]


def _threshold_aperture(scene: Floats, lit: Mask, centre: tuple[float, float]) -> Mask:
    """Bright pixels that touch the target's, not climbing onto a brighter neighbour."""
    rows, columns = np.indices(scene.shape)
    distance = np.where(lit, np.hypot(columns - centre[0], rows - centre[1]), np.inf)
    aperture = distance <= max(distance.min(), 0.75)
    faint = scene[lit][scene[lit] <= median(scene[lit])]
    sky, peak = median(faint), float(scene[aperture].max())
    floor = sky + max(5 * robust_std(faint), 0.05 * (peak - sky))
    allowed = (distance <= APERTURE_REACH) & (scene > floor) & ((scene <= peak) | (distance < 1.3))
    for _ in range(4):
        aperture |= _grown(aperture) & allowed
    return np.asarray(aperture)


def _cropped(pixels: Pixels) -> Pixels:
    row, column = (int(indices.mean()) for indices in np.nonzero(pixels.aperture))
    top, left = max(row - CUTOUT_REACH, 0), max(column - CUTOUT_REACH, 0)
    rows, columns = slice(top, row + CUTOUT_REACH + 1), slice(left, column + CUTOUT_REACH + 1)
    return replace(
        pixels,
        flux=np.ascontiguousarray(pixels.flux[:, rows, columns]),
        aperture=pixels.aperture[rows, columns],
        target=(pixels.target[0] - left, pixels.target[1] - top),
    )
