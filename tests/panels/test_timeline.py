"""The light-curve, events, background and depth panels against the injected signals."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from dtvet.panels.layers import Line, Marks, Points, Spans
from dtvet.panels.sheet import candidate_panels
from dtvet.panels.timeline import plain_curve
from dtvet.results import Correction, Value
from tests.panels.simulation import (
    APERTURE_DEPTH_RATIOS,
    BACKGROUND_RISE,
    BINARY,
    CADENCE,
    DUMP_TIMES,
    ECLIPSE_SCALES,
    NOISE,
    PLANET,
    SETTINGS,
    TIME,
    TRANSIT_TIMES,
    TREND,
    analyse_binary,
    analyse_curve,
    analyse_planet,
    fold_hours,
    get_layer,
    get_layers,
    get_notes,
    make_curve,
    parse_numbers,
)
from tests.transits import Orbit

DEPTH_PPM = 1e6 * PLANET.depth


def compute_planet_ppm(time):
    return 1e6 * (PLANET.flux(time, CADENCE) - 1)


def test_light_curve_shows_flux_trend_and_transits():
    planet = analyse_planet()
    panel = planet.panels["light_curve"]
    assert (panel.x.label, panel.y.label) == ("BTJD", "ppm")
    assert panel.x.limits == pytest.approx((1499.892, 1527.1), abs=0.01)
    points, in_transit = get_layer(panel, Points, "data"), get_layer(panel, Points, "transit")
    assert points.x.size > 0.99 * TIME.size
    for layer in (points, in_transit):
        assert_allclose(layer.y, 1e6 * (np.interp(layer.x, TIME, planet.curve.flux) - 1))
    is_inside = np.abs(fold_hours(TIME, PLANET.epoch, PLANET.period)) < 12 * PLANET.duration
    assert np.setxor1d(in_transit.x, TIME[is_inside]).size <= 4
    trend = get_layer(panel, Line)
    (break_index,) = np.flatnonzero(np.isnan(trend.y))
    assert trend.x[[break_index - 1, break_index + 1]] == pytest.approx([1513, 1514.2], abs=0.02)
    assert_allclose(trend.y, 1e6 * (np.interp(trend.x, TIME, TREND) - 1), atol=100)
    assert get_layer(panel, Marks, "transit").x == pytest.approx(TRANSIT_TIMES, abs=1e-3)
    assert get_layer(panel, Marks, "good").x == pytest.approx(DUMP_TIMES)
    gap = get_layer(panel, Spans)
    assert (*gap.start, *gap.end) == pytest.approx((1513, 1514.2), abs=0.02)
    assert points.y.min() - 1200 < panel.y.low < points.y.min()
    assert points.y.max() < panel.y.high < points.y.max() + 1200
    assert "dumps" in get_notes(panel)


def test_deep_light_curve_uses_percent_for_every_layer():
    panel = analyse_binary().panels["light_curve"]
    assert panel.y.label == "%" and "dumps" not in get_notes(panel)
    for role in ("data", "transit"):
        minimum = get_layer(panel, Points, role).y.min()
        assert minimum == pytest.approx(-100 * BINARY.depth, rel=0.03)


def test_corrected_candidate_omits_masked_interval_from_every_panel():
    planet = analyse_planet()
    correction = Correction(masked=((1504.0, 1504.8),), detrend_days=1.3)
    candidate = replace(planet.result.candidates[0], correction=correction)
    panels = candidate_panels(
        planet.curve, replace(planet.result, candidates=(candidate,)), 1, SETTINGS
    )
    panel, is_masked = panels["light_curve"], (TIME >= 1504.0) & (TIME <= 1504.8)
    span, masked = get_layer(panel, Spans, "bad"), get_layer(panel, Points, "bad")
    assert (*span.start, *span.end) == (1504.0, 1504.8)
    assert_allclose(masked.x, TIME[is_masked], rtol=0)
    assert_allclose(masked.y, 1e6 * (planet.curve.flux[is_masked] - 1))
    assert not np.isin(get_layer(panel, Points, "data").x, masked.x).any()
    assert {"trend, 1.3 d window", "masked"} <= set(get_notes(panel))
    assert get_notes(panels["fold"])[0] == "7 transits"
    event_times = np.concatenate([each.x for each in get_layers(panels["event_depths"], Points)])
    assert np.sort(event_times) == pytest.approx(np.delete(TRANSIT_TIMES, 1), abs=1e-3)


def test_second_candidate_is_drawn_with_first_as_other_signal():
    outer = Orbit(period=7.3, epoch=1502.5, ratio=0.04)
    curve = make_curve(PLANET.flux(TIME, CADENCE) * outer.flux(TIME, CADENCE))
    result = analyse_curve(curve, PLANET.guess, outer.guess).result
    panels = candidate_panels(curve, result, 2, SETTINGS)
    others = get_layer(panels["light_curve"], Points, "other")
    is_inside = np.abs(fold_hours(TIME, PLANET.epoch, PLANET.period)) < 12 * PLANET.duration
    assert np.setxor1d(others.x, TIME[is_inside]).size <= 4
    assert_allclose(others.y, compute_planet_ppm(others.x), atol=500)
    assert not np.isin(get_layer(panels["light_curve"], Points, "data").x, others.x).any()
    assert get_layer(panels["fold"], Line).y.min() == pytest.approx(-1e6 * outer.depth, rel=0.03)


@pytest.mark.parametrize(("low_point_count", "expected_visible"), [(2, False), (3, True)])
def test_plain_curve_axis_includes_dip_of_three_points(low_point_count, expected_visible):
    flux = np.ones(TIME.size)
    flux[100 : 100 + low_point_count] -= 5e-3
    assert (plain_curve(make_curve(flux)).y.low < -5000) == expected_visible


def test_plain_curve_axis_ignores_points_with_large_errors():
    curve = make_curve(np.where(TIME < 1501, 1.5, 1.0))
    panel = plain_curve(replace(curve, error=np.where(TIME < 1501, 5 * NOISE, NOISE)))
    assert panel.y.label == "ppm" and 250 < panel.y.high < 500


def test_plain_curve_shortens_gap_between_seasons():
    time = np.append(np.linspace(0, 20, 500), np.linspace(300, 320, 500))
    axis = plain_curve(make_curve(1.0, time)).x
    assert np.diff(axis.place(np.array([0.0, 20, 300, 320]))) == pytest.approx([20, 1, 20])


def test_plain_curve_of_nightly_data_shades_only_long_gaps():
    nights = np.delete(np.arange(60), np.arange(40, 46))
    time = (nights[:, None] + np.linspace(0, 0.3, 10)).ravel()
    gap = get_layer(plain_curve(make_curve(1.0, time)), Spans)
    assert (*gap.start, *gap.end) == pytest.approx((39.3, 46))


def test_events_panel_shows_each_transit_with_model():
    planet = analyse_planet()
    panel, half_width = planet.panels["events"], 1.96 * PLANET.duration
    points, model = get_layer(panel, Points), get_layer(panel, Line)
    assert points.x.size == pytest.approx(8 * 2 * half_width / CADENCE, rel=0.03)
    assert_allclose(points.y, compute_planet_ppm(points.x), atol=450)
    is_finite = np.isfinite(model.y)
    assert (~is_finite).sum() == 8
    assert_allclose(model.y[is_finite], compute_planet_ppm(model.x[is_finite]), atol=150)
    expected_limits = (TRANSIT_TIMES[0] - half_width, TRANSIT_TIMES[-1] + half_width)
    assert (panel.x.low, panel.x.high) == pytest.approx(expected_limits, abs=0.01)
    spacing = np.diff(panel.x.place(TRANSIT_TIMES))
    assert spacing == pytest.approx(np.full(7, half_width * 13 / 6), rel=0.03)
    separators = get_layer(panel, Spans)
    assert separators.start == pytest.approx(TRANSIT_TIMES[:-1] + half_width, abs=0.01)
    assert separators.end == pytest.approx(TRANSIT_TIMES[1:] - half_width, abs=0.01)
    assert get_layer(panel, Marks, "good").x == pytest.approx(DUMP_TIMES[:1])
    assert -1.2 * DEPTH_PPM < panel.y.low < -DEPTH_PPM
    assert 0.25 * DEPTH_PPM < panel.y.high < 0.5 * DEPTH_PPM
    assert not panel.notes


def test_few_densely_sampled_events_get_wider_window_and_bins():
    time = 1500 + np.arange(0, 9, CADENCE)
    panel = analyse_curve(make_curve(PLANET.flux(time, CADENCE), time), PLANET.guess).panels[
        "events"
    ]
    assert panel.x.low == pytest.approx(PLANET.epoch - 3.92 * PLANET.duration, abs=0.015)
    bins = get_layer(panel, Points, "binned")
    assert np.median(np.diff(bins.x)) == pytest.approx(PLANET.duration / 4, rel=0.1)
    assert np.interp(TRANSIT_TIMES[:3], bins.x, bins.y) == pytest.approx(-DEPTH_PPM, rel=0.05)


def test_event_labels_give_signal_to_noise_of_each_transit():
    labels = get_layer(analyse_binary().panels["events"], Marks, "guide")
    assert labels.x == pytest.approx(TRANSIT_TIMES - 1.96 * BINARY.duration, abs=0.01)
    white_snr = ECLIPSE_SCALES * np.linalg.norm(1 - BINARY.flux(TIME, CADENCE)) / NOISE / np.sqrt(8)
    ratios = np.array([parse_numbers(label)[0] for label in labels.labels]) / white_snr
    # The trend's uncertainty adds to the white noise.
    assert ratios.min() > 0.6 and ratios.max() < 1.02 and np.ptp(ratios) < 0.15


@pytest.mark.parametrize(("strongest_index", "first_index"), [(1, 0), (15, 9), (29, 18)])
def test_events_panel_opens_on_twelve_events_around_strongest(strongest_index, first_index):
    times = PLANET.epoch + PLANET.period * np.arange(30)
    panel = analyse_planet().build_panels(
        event_times=times,
        event_snr=np.where(np.arange(30) == strongest_index, 9.0, 5.0),
        event_depth_ppm=np.full(30, DEPTH_PPM),
        event_error_ppm=np.full(30, 50.0),
    )["events"]
    visible = np.flatnonzero((times > panel.x.low) & (times < panel.x.high))
    assert visible.tolist() == list(range(first_index, first_index + 12))
    assert get_notes(panel) == ["12 of 30"]


def test_background_panel_shows_rise_under_each_transit():
    panels = analyse_planet().panels
    panel = panels["background"]
    points, spans = get_layer(panel, Points), get_layer(panel, Spans, "transit")
    assert_allclose(points.y, -BACKGROUND_RISE * compute_planet_ppm(points.x) / DEPTH_PPM, atol=4.5)
    assert spans.start == pytest.approx(TRANSIT_TIMES - PLANET.duration / 2, abs=0.003)
    assert spans.end == pytest.approx(TRANSIT_TIMES + PLANET.duration / 2, abs=0.003)
    assert -10 < panel.y.low < -3 and BACKGROUND_RISE + 3 < panel.y.high < BACKGROUND_RISE + 10
    assert panel.x.limits == panels["events"].x.limits and panels["events"].x.named == ()
    assert [label for _, label in panel.x.named] == [f"{time:.1f}" for time in TRANSIT_TIMES]


@pytest.mark.parametrize(("role", "parity"), [("transit", 1), ("binned", 0)])
def test_event_depths_match_injected_depths(role, parity):
    binary = analyse_binary()
    panel = binary.panels["event_depths"]
    is_own = np.rint((TRANSIT_TIMES - binary.evidence.ephemeris.epoch) / 3.1) % 2 == parity
    points, expected = get_layer(panel, Points, role), 100 * BINARY.depth * ECLIPSE_SCALES
    assert panel.y.label == "%" and (("even", "odd")[parity], role) in panel.notes
    assert points.x == pytest.approx(TRANSIT_TIMES[is_own], abs=1e-3)
    assert points.y == pytest.approx(expected[is_own], rel=0.02)
    white_error = 100 * NOISE / np.sqrt(BINARY.duration / CADENCE)
    assert (white_error < points.error).all() and (points.error < 2 * white_error).all()
    assert get_layer(panel, Line).y == pytest.approx([np.median(expected)] * 2, rel=0.02)
    assert panel.y.limits == pytest.approx(expected.max() * np.array([-0.1, 1.1]), rel=0.02)
    assert panel.x.limits == pytest.approx((1499.08, 1527.92), abs=0.03)


def test_sector_depths_match_injected_depth_of_each_segment_and_aperture():
    panel = analyse_planet().panels["sector_depths"]
    segments, apertures = get_layer(panel, Points, "binned"), get_layer(panel, Points, "other")
    assert panel.x.named == ((0, "S14"), (1, "#2"), (2, "small"), (3, "large"))
    assert (*segments.x, *apertures.x) == (0, 1, 2, 3)
    assert segments.y == pytest.approx([DEPTH_PPM] * 2, rel=0.02)
    expected = DEPTH_PPM * np.array(list(APERTURE_DEPTH_RATIOS.values()))
    assert apertures.y == pytest.approx(expected, rel=0.02)
    assert apertures.error == pytest.approx([segments.error.mean() / np.sqrt(2)] * 2, rel=0.4)
    assert panel.x.limits == pytest.approx((-0.6, 3.6)) and get_notes(panel) == ["apertures"]


def test_sector_depths_show_errors_and_median():
    depths = {"quarter 3": Value(900, 10), "quarter 4": Value(1000, 20), "x": Value(2000, 500)}
    planet = analyse_planet()
    panel = planet.build_panels(segment_depths_ppm=depths, aperture_depths_ppm={})["sector_depths"]
    assert get_layer(panel, Points, "binned").error == pytest.approx([10, 20, 500])
    assert get_layer(panel, Line).y == pytest.approx([1000, 1000])
    assert panel.y.limits == pytest.approx((-300, 2800)) and not panel.notes
    del depths["x"]
    assert planet.build_panels(segment_depths_ppm=depths, aperture_depths_ppm={})[
        "sector_depths"
    ].x.named == ((0, "Q3"), (1, "Q4"))


@pytest.mark.parametrize(
    ("name", "reason"), [("background", "no background"), ("sector_depths", "nothing to compare")]
)
def test_panel_without_input_column_gives_reason(name, reason):
    panel = analyse_binary().panels[name]
    assert not panel.layers and reason in panel.empty
