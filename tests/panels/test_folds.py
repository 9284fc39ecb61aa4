"""The transit, full-fold, odd, even and secondary panels against the injected signals."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dtvet.panels.layers import Line, Marks, Points, Spans
from dtvet.results import Value
from dtvet.vetting.evidence import Secondary
from tests.panels.simulation import (
    BINARY,
    ECLIPSE_SCALES,
    NOISE,
    PLANET,
    SECONDARY_DEPTH,
    SECONDARY_PHASE,
    TIME,
    TRANSIT_TIMES,
    analyse_binary,
    analyse_planet,
    compute_transit_ppm,
    fold_hours,
    get_bins,
    get_layer,
    get_layers,
    get_notes,
    parse_numbers,
)

NOISE_PPM = 1e6 * NOISE


def test_transit_points_and_model_match_batman():
    panel = analyse_planet().panels["fold"]
    points, model = get_layer(panel, Points, "data"), get_layer(panel, Line, "model")
    assert (panel.x.label, panel.y.label) == ("hours", "ppm")
    assert panel.x.limits == pytest.approx(24 * PLANET.duration * np.array([-2.5, 2.5]), rel=0.02)
    expected_count = (np.abs(fold_hours(TIME, PLANET.epoch, PLANET.period)) < panel.x.high).sum()
    assert points.x.size == pytest.approx(expected_count, abs=4)
    residuals = points.y - compute_transit_ppm(PLANET, points.x)
    assert np.sqrt(np.mean(residuals**2)) == pytest.approx(NOISE_PPM, rel=0.15)
    assert model.x[[0, -1]] == pytest.approx(panel.x.limits)
    assert_allclose(model.y, compute_transit_ppm(PLANET, model.x), atol=120)
    assert get_notes(panel)[0] == "8 transits"


def test_transit_bins_match_batman_within_their_errors():
    panel = analyse_planet().panels["fold"]
    bins, points = get_bins(panel), get_layer(panel, Points, "data")
    assert np.median(np.diff(bins.x)) == pytest.approx(24 * PLANET.duration / 12, rel=0.1)
    expected_error = NOISE_PPM / np.sqrt(points.x.size / bins.x.size)
    assert np.median(bins.error) == pytest.approx(expected_error, rel=0.2)
    away_from_limb = np.abs(np.abs(bins.x) / (24 * PLANET.duration) - 0.48) > 0.1
    residuals = bins.y - compute_transit_ppm(PLANET, bins.x)
    assert np.abs(residuals / bins.error)[away_from_limb].max() < 4


@pytest.mark.parametrize("name", ["fold", "full_fold", "odd", "even"])
def test_flux_axis_spans_transit_with_small_margin(name):
    axis, depth_ppm = analyse_planet().panels[name].y, 1e6 * PLANET.depth
    assert -1.2 * depth_ppm < axis.low < -1.03 * depth_ppm
    assert 2 * NOISE_PPM < axis.high < 0.2 * depth_ppm


def test_flux_axis_clips_scatter_much_wider_than_transit():
    planet = analyse_planet()
    scatter = 0.004 * (-1) ** np.arange(planet.evidence.flat.size)
    panel = planet.build_panels(flat=planet.evidence.flat + scatter)["fold"]
    points, bins = get_layer(panel, Points, "data"), get_bins(panel)
    assert points.y.min() < panel.y.low < bins.y.min()
    assert bins.y.max() < panel.y.high < points.y.max()
    # Half the range of the bins and the model is left for the scatter on each side.
    assert panel.y.label == "%" and panel.y.high == pytest.approx(62 * PLANET.depth, rel=0.1)


@pytest.mark.parametrize("name", ["fold", "full_fold", "odd", "secondary"])
def test_bins_are_weighted_by_inverse_variance(name):
    planet = analyse_planet()
    evidence = planet.evidence
    is_outlier = np.random.default_rng(0).random(evidence.flat.size) < 0.1
    curve = replace(evidence.curve, error=np.where(is_outlier, 1.0, NOISE))
    panel = planet.build_panels(curve=curve, flat=evidence.flat + 0.003 * is_outlier)[name]
    assert np.median(get_bins(panel).y - get_bins(planet.panels[name]).y) == pytest.approx(
        0, abs=20
    )


def test_full_fold_shows_both_eclipses_at_their_phases():
    panel = analyse_binary().panels["full_fold"]
    points, bins = get_layer(panel, Points, "data"), get_bins(panel)
    assert panel.x.limits == (-0.25, 0.75) and panel.y.label == "%"
    assert (points.x.min(), points.x.max()) == pytest.approx((-0.25, 0.75), abs=0.002)
    assert points.y.min() == pytest.approx(-100 * BINARY.depth, rel=0.03)
    assert bins.x[bins.y.argmin()] == pytest.approx(0, abs=0.002)
    assert np.median(np.diff(bins.x)) == pytest.approx(1 / 60, rel=0.03)
    expected_depths = [BINARY.depth * ECLIPSE_SCALES.mean(), SECONDARY_DEPTH, 0]
    depths = -np.interp([0, SECONDARY_PHASE, 0.6], bins.x, bins.y) / 100
    assert depths == pytest.approx(expected_depths, rel=0.05, abs=5e-5)
    assert get_layer(panel, Marks).x == pytest.approx([SECONDARY_PHASE], abs=0.006)


def test_full_fold_wraps_secondary_mark_into_axis():
    secondary = Secondary(0.9 * PLANET.period, Value(100.0, 10.0), 10.0)
    panel = analyse_planet().build_panels(secondary=secondary)["full_fold"]
    assert get_layer(panel, Marks).x == pytest.approx([-0.1], abs=1e-3)


@pytest.mark.parametrize(("name", "parity"), [("odd", 1), ("even", 0)])
def test_parity_panel_shows_own_depth_and_other_fit_dashed(name, parity):
    binary = analyse_binary()
    panel, ephemeris = binary.panels[name], binary.evidence.ephemeris
    is_own = np.rint((TRANSIT_TIMES - ephemeris.epoch) / BINARY.period) % 2 == parity
    scale, other_scale = ECLIPSE_SCALES[is_own].mean(), ECLIPSE_SCALES[~is_own].mean()
    assert panel.title == name.title() and {scale, other_scale} == {0.7, 1.0}
    assert panel.x.high == pytest.approx(1.5 * 24 * BINARY.duration, rel=0.03)
    points = get_layer(panel, Points, "data")
    assert_allclose(1e4 * points.y, scale * compute_transit_ppm(BINARY, points.x), atol=600)
    assert get_bins(panel).y.min() == pytest.approx(-100 * scale * BINARY.depth, rel=0.02)
    lines = {line.dashed: line for line in get_layers(panel, Line)}
    for dashed, line_scale in ((False, scale), (True, other_scale)):
        expected = line_scale * compute_transit_ppm(BINARY, lines[dashed].x)
        assert 1e4 * lines[dashed].y.min() == pytest.approx(expected.min(), rel=0.02)
        assert np.trapezoid(1e4 * lines[dashed].y) == pytest.approx(np.trapezoid(expected), 0.03)
    note = get_notes(panel)[0]
    assert parse_numbers(note)[0] == pytest.approx(100 * scale * BINARY.depth, rel=0.02)
    assert note.endswith(" %")


def test_parity_note_has_depth_and_error_in_panel_unit():
    depths = {"odd_depth_ppm": Value(15000.0, 400.0), "even_depth_ppm": Value(9000.0, 500.0)}
    panels = analyse_binary().build_panels(**depths)
    assert get_notes(panels["odd"])[0] == "1.50 ± 0.04 %"
    assert get_notes(panels["even"])[0] == "0.90 ± 0.05 %"


def test_parity_panel_without_transits_is_empty():
    panels = analyse_planet().build_panels(odd=None)
    assert not panels["odd"].layers and "No odd transit" in panels["odd"].empty
    assert [line.dashed for line in get_layers(panels["even"], Line)] == [False]


def test_secondary_panel_is_centred_on_injected_eclipse():
    panel = analyse_binary().panels["secondary"]
    points, bins = get_layer(panel, Points, "data"), get_bins(panel)
    half_hours, depth_ppm = 12 * BINARY.duration, 1e6 * SECONDARY_DEPTH
    assert panel.y.label == "ppm" and panel.x.high == pytest.approx(4 * half_hours, rel=0.03)
    assert points.y[np.abs(points.x) < 0.7 * half_hours].mean() == pytest.approx(-depth_ppm, abs=50)
    assert points.y[np.abs(points.x) > 1.3 * half_hours].mean() == pytest.approx(0, abs=30)
    assert np.interp(0, bins.x, bins.y) == pytest.approx(-depth_ppm, abs=60)
    span, box = get_layer(panel, Spans), get_layer(panel, Line)
    assert (*span.start, *span.end) == pytest.approx((-half_hours, half_hours), rel=0.03)
    assert box.x / half_hours == pytest.approx([-4, -1, -1, 1, 1, 4], rel=0.03)
    assert box.y / depth_ppm == pytest.approx([0, 0, -1, -1, 0, 0], abs=0.06)
    assert parse_numbers(get_notes(panel)[0])[1] == SECONDARY_PHASE
    assert parse_numbers(get_notes(panel)[1]) == pytest.approx([depth_ppm], rel=0.06)


def test_secondary_panel_prints_significance_and_excludes_primary():
    secondary = Secondary(0.06 * PLANET.period, Value(1234.0, 100.0), 12.34)
    panel = analyse_planet().build_panels(secondary=secondary)["secondary"]
    assert get_notes(panel) == ["12.3σ at phase 0.06", "1,234 ppm"]
    assert get_layer(panel, Points, "data").y.min() > -5 * NOISE_PPM


def test_secondary_panel_without_offset_is_empty():
    panel = analyse_planet().build_panels(secondary=Secondary(np.nan, Value(), np.nan))["secondary"]
    assert not panel.layers and "outside the transit" in panel.empty


def test_fold_of_long_transit_stops_at_half_period():
    planet = analyse_planet()
    panel = planet.build_panels(ephemeris=replace(planet.evidence.ephemeris, duration=1.0))["fold"]
    assert panel.x.high == pytest.approx(12 * PLANET.period, rel=1e-3)


def test_noisy_fold_of_shallow_transit_uses_percent():
    planet = analyse_planet()
    noise = np.random.default_rng(0).normal(0, 0.01, planet.evidence.flat.size)
    panels = planet.build_panels(flat=planet.evidence.flat + noise)
    assert panels["fold"].y.label == panels["secondary"].y.label == "%"


def test_full_fold_axis_includes_fitted_depth_if_bins_hide_it():
    planet = analyse_planet()
    panel = planet.build_panels(flat=np.ones_like(planet.evidence.flat))["full_fold"]
    assert panel.y.low == pytest.approx(-1.06e6 * PLANET.depth, rel=0.02)
