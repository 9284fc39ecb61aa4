"""The difference image of a Gaussian source, on frames with unit white noise."""

from dataclasses import replace

import numpy as np
import pytest

from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import Pixels
from dtvet.vetting.pixels import difference_image, difference_reading
from tests.transits import observed, sector

EPHEMERIS = Ephemeris(1.0, 0.5, 0.2)
ROWS, COLUMNS = np.mgrid[:11, :12]


def make_profile(column, row):
    return np.exp(-((COLUMNS - column) ** 2 + (ROWS - row) ** 2) / (2 * 0.8**2))


PROFILE = make_profile(7, 4)


def make_times(transit_count):
    return (np.arange(100 * transit_count) + 0.5) / 100


def make_pixels(time, loss, scene=0.0):
    """Return frames in which the source's peak falls by `loss` at each time."""
    frames = scene - np.multiply.outer(loss, PROFILE)
    frames += np.random.default_rng(2).normal(size=frames.shape)
    return Pixels(time, frames, PROFILE > 0.01, (7.0, 4.0), 21.0)


@pytest.mark.parametrize("transit_count", [2, 8])
def test_snr_and_error_match_white_noise_despite_linear_drift(transit_count):
    time = make_times(transit_count)
    pixels = make_pixels(time, 30 * EPHEMERIS.in_transit(time), 5 * time[:, None, None])
    image = difference_image(pixels, EPHEMERIS)
    # Each transit has 16 frames in its central 80%, and 22 on each side.
    noise = np.sqrt((1 / 16 + 1 / 44) / transit_count)
    assert np.std(image.difference - 30 * PROFILE) == pytest.approx(noise, rel=0.15)
    assert np.mean(image.difference - 30 * PROFILE) == pytest.approx(0, abs=0.3 * noise)
    # The variance is the larger of two estimates, plus a floor, so the S/N is biased low.
    assert 0.75 < image.snr / (30 * np.linalg.norm(PROFILE) / noise) < 1.05
    assert image.error == pytest.approx(np.sqrt(2) * 0.8 / image.snr)
    assert image.source == pytest.approx((7, 4), abs=0.01)


def test_scatter_between_transits_lowers_snr():
    time = make_times(4)
    loss = np.array([0, 60, 0, 60])[time.astype(int)] * EPHEMERIS.in_transit(time)
    image = difference_image(make_pixels(time, loss), EPHEMERIS)
    standard_error = np.std([0, 60, 0, 60], ddof=1) / 2
    # The scatter has the source's profile. The S/N is that of the best matched filter.
    products = [PROFILE * make_profile(column, row) for column in (6, 7, 8) for row in (3, 4, 5)]
    expected = max(30 * each.sum() / (standard_error * np.linalg.norm(each)) for each in products)
    assert image.snr == pytest.approx(expected, rel=0.1)


def test_transits_are_weighted_by_inverse_variance():
    time = make_times(2)
    time = time[(time < 1) | ~EPHEMERIS.in_transit(time) | np.isclose(time, 1.505)]
    loss = np.where(time < 1, 1000, 0) * EPHEMERIS.in_transit(time)
    image = difference_image(make_pixels(time, loss), EPHEMERIS)
    expected = np.average([1000, 0], weights=[1 / (1 / 16 + 1 / 44), 1 / (1 + 1 / 44)])
    assert image.difference[4, 7] == pytest.approx(expected, abs=3)


def test_long_exposures_that_overlap_transit_are_not_used_as_baseline():
    time = 0.1 * np.arange(40) + 0.02
    overlap = np.clip((0.15 - np.abs(EPHEMERIS.offset(time))) / 0.1, 0, 1)
    image = difference_image(make_pixels(time, 1000 * overlap), EPHEMERIS)
    assert image.direct[4, 7] == pytest.approx(0, abs=1)


def test_unknown_target_is_located_inside_aperture():
    time = make_times(2)
    scene = 100 * PROFILE + 1000 * make_profile(2, 8)
    pixels = make_pixels(time, 30 * EPHEMERIS.in_transit(time), scene)
    image = difference_image(replace(pixels, target=(np.nan, np.nan)), EPHEMERIS)
    assert image.target == pytest.approx((7, 4), abs=0.05)


def test_offset_within_three_sigma_is_reported_as_zero():
    time = make_times(2)
    pixels = make_pixels(time, 3 * EPHEMERIS.in_transit(time))
    curve = observed(sector(), 1.0, pixels=(pixels,))
    assert difference_reading(curve, (difference_image(pixels, EPHEMERIS),)).value == 0
