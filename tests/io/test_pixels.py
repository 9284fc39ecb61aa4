"""Aperture photometry from target pixel files and cutouts, against numpy and astropy's WCS."""

import numpy as np
import pytest
from astropy.io import fits
from astropy.wcs import WCS
from numpy.testing import assert_allclose, assert_array_equal
from scipy.ndimage import binary_dilation

from dtvet.errors import InputError
from dtvet.io.read import read_file
from tests.ioproducts import days, write_fits

TIME = days(points=100)
SHAPE = (9, 12)
APERTURE = np.zeros(SHAPE, bool)
APERTURE[3:6, 5:9] = True


def make_star(column, row, peak=1e4, shape=SHAPE, variance=0.75):
    rows, columns = np.indices(shape)
    return peak * np.exp(-((columns - column) ** 2 + (rows - row) ** 2) / (2 * variance))


def make_frames(scene):
    noise = np.random.default_rng(0).normal(size=(TIME.size, *scene.shape))
    return (scene + noise).astype(np.float32)


def make_wcs_cards(column, row):
    """Return the FLUX column's keywords for a target at this zero-based position."""
    cards = {"1CRPX2": column + 1, "2CRPX2": row + 1, "1CRVL2": 10.0, "2CRVL2": 60.0}
    return cards | {"1CDLT2": -21 / 3600, "2CDLT2": 21 / 3600}


def read_frames(directory, frames, *, aperture=APERTURE, columns=(), primary=(), cards=()):
    """Write a pixel file and read it. Bit 1 of APERTURE is "collected"; bit 2 is "optimal"."""
    data = {"TIME": TIME, "FLUX": frames, "QUALITY": np.zeros(TIME.size, np.int32)} | dict(columns)
    header = {"TELESCOP": "TESS", "TICID": 1, "SECTOR": 1} | dict(primary)
    extension = fits.ImageHDU(np.where(aperture, 3, 1).astype(np.int32), name="APERTURE")
    table = {"BJDREFI": 2457000} | dict(cards)
    return read_file(write_fits(directory / "a.fits", data, header, table, [extension]))


def divide_by_median(values):
    return values / np.median(values)


def test_flux_errors_background_and_centroids_are_sums_over_mission_aperture(tmp_path):
    frames = make_frames(make_star(6.3, 4.1))
    errors, background = np.random.default_rng(1).uniform(1, 3, (2, *frames.shape))
    curve = read_frames(tmp_path, frames, columns={"FLUX_ERR": errors, "FLUX_BKG": background})
    inside = frames.astype(float) * APERTURE
    flux, (rows, columns) = inside.sum(axis=(1, 2)), np.indices(SHAPE)
    assert_allclose(curve.flux, divide_by_median(flux), rtol=1e-9)
    assert_allclose(
        curve.error, np.linalg.norm(errors[:, APERTURE], axis=1) / np.median(flux), 1e-5
    )
    assert_allclose(curve.extras["background"], background[:, APERTURE].sum(axis=1), rtol=1e-5)
    assert_allclose(curve.extras["centroid_col"], (inside * columns).sum(axis=(1, 2)) / flux)
    assert_allclose(curve.extras["centroid_row"], (inside * rows).sum(axis=(1, 2)) / flux)
    assert_array_equal(curve.pixels[0].aperture, APERTURE)
    assert_array_equal(curve.pixels[0].flux, frames)
    assert "summed 12 pixels of a.fits, in the mission's aperture" in " ".join(curve.notes)


def test_other_apertures_are_brightest_pixels_and_dilated_mask(tmp_path):
    scene = make_star(6.3, 4.1)
    frames = make_frames(scene).astype(float)
    extras = read_frames(tmp_path, frames).extras
    brightest = scene >= np.sort(scene[APERTURE])[-5]  # 40% of 12 pixels
    for name, mask in (("flux_small", brightest), ("flux_large", binary_dilation(APERTURE))):
        assert_allclose(extras[name], divide_by_median(frames[:, mask].sum(axis=1)), rtol=1e-9)


def test_blank_and_flagged_cadences_and_dead_pixels_are_dropped(tmp_path):
    frames, quality = make_frames(make_star(6.3, 4.1)), np.zeros(TIME.size, np.int32)
    frames[10], frames[20], frames[:, 3, 8], quality[30] = np.nan, 0, np.nan, 1
    curve = read_frames(tmp_path, frames, columns={"QUALITY": quality})
    assert_array_equal(curve.time, np.delete(TIME, [10, 20, 30]))
    assert_array_equal(curve.pixels[0].time, curve.time)
    assert np.argwhere(curve.pixels[0].aperture != APERTURE).tolist() == [[3, 8]]


@pytest.mark.parametrize("reference_ra", [10.0, 359.999])
def test_target_position_matches_astropy_for_rotated_wcs(tmp_path, reference_ra):
    wcs = WCS(naxis=2)
    wcs.wcs.ctype, wcs.wcs.crval = ["RA---TAN", "DEC--TAN"], [reference_ra, 60]
    wcs.wcs.crpix, wcs.wcs.cdelt = [4, 7], [-0.005, 0.006]
    wcs.wcs.pc = [[0.8, -0.6], [0.6, 0.8]]
    ra, dec = map(float, wcs.pixel_to_world_values(6.3, 4.1))
    cards = {f"{i + 1}{j + 1}PC2": wcs.wcs.pc[i, j] for i in (0, 1) for j in (0, 1)}
    for key, values in (("CRPX", wcs.wcs.crpix), ("CRVL", wcs.wcs.crval), ("CDLT", wcs.wcs.cdelt)):
        cards |= {f"1{key}2": values[0], f"2{key}2": values[1]}
    frames, primary = make_frames(make_star(6.3, 4.1)), {"RA_OBJ": ra, "DEC_OBJ": dec}
    (pixels,) = read_frames(tmp_path, frames, primary=primary, cards=cards).pixels
    assert pixels.target == pytest.approx((6.3, 4.1), abs=0.005)
    assert pixels.arcsec_per_pixel == pytest.approx(3600 * np.sqrt(0.005 * 0.006))


@pytest.mark.parametrize(("telescope", "expected_scale"), [("TESS", 21.0), ("Kepler", 3.98)])
def test_file_without_wcs_or_aperture_uses_image_centre(tmp_path, telescope, expected_scale):
    frames, primary = make_frames(make_star(5.5, 4)), {"TELESCOP": telescope}
    (pixels,) = read_frames(tmp_path, frames, aperture=np.zeros(SHAPE), primary=primary).pixels
    assert np.isnan(pixels.target).all() and pixels.arcsec_per_pixel == expected_scale
    assert np.argwhere(pixels.aperture).mean(axis=0).tolist() == [4, 5.5]


def test_cutout_is_sky_subtracted_and_cropped_around_target(tmp_path):
    shape, sky = (25, 31), 300 + 100 * np.sin(TIME)
    star = make_star(18, 10, shape=shape)
    frames = make_frames(star) + sky[:, None, None]
    curve = read_frames(
        tmp_path,
        frames,
        aperture=np.ones(shape),
        primary={"CREATOR": "astrocut"},
        cards=make_wcs_cards(18, 10),
    )
    (pixels,) = curve.pixels
    assert pixels.target == pytest.approx((7, 7))
    assert_allclose(pixels.flux.mean(axis=0), star[3:18, 11:26], atol=0.6)
    assert_array_equal(pixels.aperture, star[3:18, 11:26] > 0.05 * star.max())
    assert_allclose(curve.extras["background"], sky, atol=1)  # the noise of one pixel
    assert_allclose(curve.flux, 1, atol=5e-4)


@pytest.mark.parametrize(
    ("scene", "excluded", "included"),
    [
        (make_star(5, 4) + make_star(8, 4, 5e4), (4, 7), (4, 6)),
        (make_star(5, 4, variance=2.0), (4, 8), (5, 7)),
    ],
    ids=["brighter neighbour", "wide profile"],
)
def test_grown_aperture_stays_on_target(tmp_path, scene, excluded, included):
    options = {"aperture": np.zeros(SHAPE), "cards": make_wcs_cards(5, 4)}
    aperture = read_frames(tmp_path, make_frames(scene), **options).pixels[0].aperture
    assert aperture[included] and not aperture[excluded]


@pytest.mark.parametrize(
    ("frames", "message"),
    [
        (np.zeros((TIME.size, *SHAPE)), "no usable images"),
        (make_frames(-make_star(6, 4)), "no star above the background"),
        (np.ones((TIME.size, 12)), "not images"),
    ],
)
def test_read_raises_for_unusable_images(tmp_path, frames, message):
    with pytest.raises(InputError, match=message):
        read_frames(tmp_path, frames)


def test_cutout_sky_ignores_crowding_and_crop_stops_at_edge(tmp_path):
    scene = make_star(2, 3, shape=(21, 24)) + 200 + 100 * (np.arange(24) > 10)
    options = {"primary": {"CREATOR": "astrocut"}, "cards": make_wcs_cards(2, 3)}
    curve = read_frames(tmp_path, make_frames(scene), **options)
    assert np.median(curve.extras["background"]) == pytest.approx(200, abs=1)
    assert curve.pixels[0].target == pytest.approx((2, 3))
    assert curve.pixels[0].flux.shape[1:] == (11, 10)


def test_grown_aperture_excludes_pixels_within_scatter_of_sky(tmp_path):
    scene = np.random.default_rng(4).uniform(0, 40, SHAPE)
    scene[4, 5:7] = 200, 150
    options = {"aperture": np.zeros(SHAPE), "cards": make_wcs_cards(5, 4)}
    aperture = read_frames(tmp_path, make_frames(scene), **options).pixels[0].aperture
    assert np.argwhere(aperture).tolist() == [[4, 5], [4, 6]]


def test_target_position_defaults_to_unrotated_wcs(tmp_path):
    primary = {"RA_OBJ": 10.0, "DEC_OBJ": 60 + 42 / 3600}
    frames = make_frames(make_star(6, 4))
    (pixels,) = read_frames(tmp_path, frames, primary=primary, cards=make_wcs_cards(6, 2)).pixels
    assert pixels.target == pytest.approx((6, 4))
