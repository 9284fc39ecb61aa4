"""The centroid and difference-image panels against injected shifts and sources."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dtvet.lightcurve import Pixels
from dtvet.panels.layers import Image, Line, Points, Spans
from tests.panels.simulation import (
    CENTROID_SHIFTS,
    PLANET,
    TIME,
    analyse_binary,
    analyse_curve,
    analyse_planet,
    compute_transit_ppm,
    get_layer,
    get_notes,
    make_curve,
)

TARGET, SOURCE = (6.0, 4.0), (9.0, 6.0)
ROWS, COLUMNS = np.mgrid[:10, :15]
APERTURE = (np.abs(COLUMNS - 6) <= 2) & (np.abs(ROWS - 4) <= 1)


def make_star_image(position, peak):
    return peak * np.exp(-((COLUMNS - position[0]) ** 2 + (ROWS - position[1]) ** 2) / 1.28)


@pytest.fixture(scope="module")
def blend():
    """A constant target, and a fainter star that loses 200 counts at its peak in each transit."""
    time = TIME[::3]
    in_transit = PLANET.flux(time, 0) < 1
    frames = make_star_image(TARGET, 1e4) + make_star_image(SOURCE, 1e3)
    frames = frames - np.multiply.outer(in_transit, make_star_image(SOURCE, 200))
    frames += np.random.default_rng(0).normal(size=frames.shape)
    pixels = Pixels(time, frames, APERTURE, TARGET, 21.0)
    return analyse_curve(make_curve(PLANET.flux(TIME), pixels=(pixels,)), PLANET.guess)


@pytest.mark.parametrize(("name", "shift"), CENTROID_SHIFTS.items())
def test_centroid_bins_match_injected_shift(name, shift):
    panel = analyse_planet().panels["centroid"]
    bins = get_layer(panel, Points, dict(panel.notes)[name])
    expected = -1e3 * shift * compute_transit_ppm(PLANET, bins.x) / (1e6 * PLANET.depth)
    away_from_limb = np.abs(np.abs(bins.x) / (24 * PLANET.duration) - 0.5) > 0.1
    assert panel.y.label == "millipixels" and away_from_limb.sum() == 15
    assert_allclose(bins.y[away_from_limb], expected[away_from_limb], atol=0.7)
    assert panel.y.low < bins.y.min() and bins.y.max() < panel.y.high


def test_centroid_panel_shades_transit():
    panel = analyse_planet().panels["centroid"]
    span, half_hours = get_layer(panel, Spans), 12 * PLANET.duration
    assert (*span.start, *span.end) == pytest.approx((-half_hours, half_hours), rel=0.02)
    assert panel.x.limits == pytest.approx((-4 * half_hours, 4 * half_hours), rel=0.02)


def test_centroid_panel_without_values_gives_reason():
    planet = analyse_planet()
    missing = np.full(planet.evidence.flat.size, np.nan)
    panel = planet.build_panels(centroid_col=missing, centroid_row=missing)["centroid"]
    assert not panel.layers and panel.empty == "The transits have no centroids."
    assert planet.build_panels(centroid_row=None)["centroid"].empty.startswith("The file holds no")


def test_difference_image_shows_only_source_of_dip(blend):
    panel = blend.panels["difference"]
    image = get_layer(panel, Image)
    assert_allclose(image.values, make_star_image(SOURCE, 200), atol=1.5)
    assert (image.low, image.high) == pytest.approx((0, 200), abs=1.5)
    assert panel.square


def test_difference_image_marks_target_source_and_separation(blend):
    panel = blend.panels["difference"]
    roles = dict(panel.notes)
    cross, circle = (get_layer(panel, Line, roles[note]) for note in ("+ star", "○ dip"))
    assert_allclose(cross.x, TARGET[0] + np.array([-0.45, 0.45, np.nan, 0, 0]))
    assert_allclose(cross.y, TARGET[1] + np.array([0, 0, np.nan, 0.45, -0.45]))
    assert_allclose(np.hypot(circle.x - SOURCE[0], circle.y - SOURCE[1]), 0.3, atol=0.01)
    assert np.ptp(circle.x) == pytest.approx(0.6, abs=0.01) == np.ptp(circle.y)
    assert "76″" in get_notes(panel)  # 21 arcsec × √13 pixels
    assert panel.x.limits == pytest.approx((1.5, 11.5), abs=0.01)
    assert panel.y.limits == pytest.approx((0.5, 8.5), abs=0.01)


def test_difference_image_outlines_aperture(blend):
    outline = get_layer(blend.panels["difference"], Line, "data")
    vertices = np.column_stack((outline.x, outline.y))
    edges = vertices[np.isfinite(outline.x)].reshape(-1, 2, 2)
    expected = {(x, y) for x in (3.5, 8.5) for y in (3, 4, 5)}
    expected |= {(x, y) for x in range(4, 9) for y in (2.5, 5.5)}
    assert set(map(tuple, edges.mean(axis=1).tolist())) == expected
    assert_allclose(np.abs(np.diff(edges, axis=1)).sum(axis=2), 1)


def test_difference_image_uses_segment_with_highest_snr(blend):
    (image,) = blend.evidence.difference_images
    best = replace(image, source=(14.0, 0.0), error=0.4, snr=2 * image.snr, arcsec_per_pixel=np.nan)
    images = (replace(image, snr=np.nan), image, best, image)
    panel = blend.build_panels(difference_images=images)["difference"]
    circle = get_layer(panel, Line, "bad")
    assert_allclose(np.hypot(circle.x - 14, circle.y), 3 * 0.4)
    assert (panel.x.high, panel.y.low) == (14.5, -0.5)
    assert not any("″" in note for note in get_notes(panel))


def test_difference_panel_without_image_gives_reason(blend):
    assert "No transit" in blend.build_panels(difference_images=())["difference"].empty
    assert "Needs the star's pixel file" in analyse_binary().panels["difference"].empty
