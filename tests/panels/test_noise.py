"""The ARIMA-residual, autocorrelation and normality panels against numpy and scipy."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import signal, stats

from dtvet.ephemeris import Ephemeris
from dtvet.panels.layers import Line, Marks, Points
from dtvet.panels.noise import noise_panels
from dtvet.panels.sheet import candidate_panels
from dtvet.results import ArimaModel
from dtvet.search.even import EvenSeries
from tests.panels.simulation import (
    PLANET,
    SETTINGS,
    analyse_planet,
    fold_hours,
    get_layer,
    get_notes,
    parse_numbers,
)
from tests.transits import HALF_HOUR, observed

TIME = HALF_HOUR * np.arange(1200)
EPHEMERIS = Ephemeris(3.0, 1.01, 0.2)
HOURS = fold_hours(TIME, EPHEMERIS.epoch, EPHEMERIS.period)
IS_OUTSIDE_TRANSIT = np.abs(HOURS) > 0.75 * 24 * EPHEMERIS.duration


def make_noise(seed, coefficient=0.0):
    """Return an AR(1) series whose innovations have a standard deviation of 1e-4."""
    innovations = np.random.default_rng(seed).normal(0, 1e-4, TIME.size)
    return signal.lfilter([1], [1, -coefficient], innovations)


CURVE = observed(TIME, 1 + make_noise(9, 0.8), noise=1e-6)


def build_panels(residuals, ephemeris=EPHEMERIS):
    return noise_panels(CURVE, EvenSeries(0.0, HALF_HOUR, residuals), ephemeris)


def compute_autocorrelation(values, lag_count, is_used):
    centred = np.where(is_used, values - values[is_used].mean(), 0)
    products = [centred[:-lag] @ centred[lag:] for lag in range(1, lag_count + 1)]
    return np.array(products) / (centred @ centred)


def test_autocorrelation_matches_numpy_outside_transits():
    residuals = make_noise(0, -0.5) + 0.01 * (np.abs(HOURS) < 3.5)
    panel = build_panels(residuals)["autocorrelation"]
    stems, flux = get_layer(panel, Line, "binned"), get_layer(panel, Line, "data")
    lag_hours = 0.5 * np.arange(1, flux.x.size + 1)
    expected = compute_autocorrelation(residuals, lag_hours.size, IS_OUTSIDE_TRANSIT)
    assert expected[0] == pytest.approx(-0.5, abs=0.06)
    assert_allclose(stems.y.reshape(-1, 3)[:, :2], np.outer(expected, [0, 1]), atol=1e-9)
    assert_allclose(stems.x, lag_hours.repeat(3))
    assert_allclose(flux.x, lag_hours)
    assert_allclose(flux.y, compute_autocorrelation(CURVE.flux, flux.x.size, TIME >= 0), atol=1e-9)
    band = get_layer(panel, Line, "model")
    half_width = stats.norm.ppf(0.975) / np.sqrt(IS_OUTSIDE_TRANSIT.sum())
    assert_allclose(band.y, half_width * np.array([1, 1, np.nan, -1, -1]), rtol=1e-4)
    assert panel.x.limits == pytest.approx((0, lag_hours[-1] + 0.5))
    assert panel.y.low < expected.min() and flux.y.max() < panel.y.high


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_ljung_box_p_value_matches_chi_squared_tail(seed):
    residuals, count = make_noise(seed), IS_OUTSIDE_TRANSIT.sum()
    panel = build_panels(residuals)["autocorrelation"]
    lags = np.arange(1, get_layer(panel, Line, "data").x.size + 1)
    correlations = compute_autocorrelation(residuals, lags.size, IS_OUTSIDE_TRANSIT)
    statistic = count * (count + 2) * np.sum(correlations**2 / (count - lags))
    assert get_notes(panel)[:2] == [f"p = {stats.chi2.sf(statistic, lags.size):.2f}", "Ljung–Box"]


def test_ljung_box_rejects_correlated_residuals():
    assert get_notes(build_panels(make_noise(0, 0.4))["autocorrelation"])[0] == "p < 0.01"


@pytest.mark.parametrize("seed", [1, 2, 3])
def test_jarque_bera_p_value_matches_scipy(seed):
    residuals = make_noise(seed)
    expected = stats.jarque_bera(residuals[IS_OUTSIDE_TRANSIT]).pvalue
    notes = get_notes(build_panels(residuals)["normality"])
    assert notes == [f"p = {expected:.2f}", "Jarque–Bera"]


def test_normality_quantiles_match_scipy_for_skewed_residuals():
    residuals = np.random.default_rng(0).exponential(1e-4, TIME.size)
    panel = build_panels(residuals)["normality"]
    points, diagonal = get_layer(panel, Points), get_layer(panel, Line)
    expected = np.quantile(stats.zscore(residuals[IS_OUTSIDE_TRANSIT]), stats.norm.cdf(points.x))
    assert_allclose(points.y, expected, atol=1e-9)
    max_score = stats.norm.isf(0.5 / IS_OUTSIDE_TRANSIT.sum())
    assert max_score - 0.125 < points.x[-1] == -points.x[0] < max_score
    assert_allclose(diagonal.x, diagonal.y)
    assert panel.x.high < 4 < points.y.max() < panel.y.high
    assert get_notes(panel)[0] == "p < 0.01"


def test_residual_panel_shows_ingress_and_egress_spikes():
    residuals = make_noise(0) + 3e-3 * np.sign(HOURS) * (np.abs(np.abs(HOURS) - 2.4) < 0.25)
    panel = build_panels(residuals)["arima"]
    points, bins = get_layer(panel, Points), get_layer(panel, Line)
    is_visible = np.abs(HOURS) < 9.6
    assert panel.x.limits == pytest.approx((-9.6, 9.6)) and panel.y.label == "ppm"
    assert_allclose(points.x, HOURS[is_visible])
    assert_allclose(points.y, 1e6 * residuals[is_visible])
    assert get_layer(panel, Marks).x == pytest.approx([-2.4, 2.4])
    assert bins.x[[bins.y.argmin(), bins.y.argmax()]] == pytest.approx([-2.4, 2.4], abs=0.25)
    assert (bins.y.min(), bins.y.max()) == pytest.approx((-3000, 3000), abs=120)


def test_candidate_residuals_of_random_walk_model_are_flux_differences():
    planet = analyse_planet()
    result = replace(planet.result, arima=ArimaModel((), (), 1e-8, 0.0, HALF_HOUR))
    panels = candidate_panels(planet.curve, result, 1, SETTINGS)
    bins = get_layer(panels["arima"], Line)
    assert bins.y[bins.x < 0].sum() == pytest.approx(-1e6 * PLANET.depth, rel=0.1)
    assert bins.y[bins.x > 0].sum() == pytest.approx(1e6 * PLANET.depth, rel=0.1)
    # Differenced white noise has a lag-1 autocorrelation of -0.5.
    stems = get_layer(panels["autocorrelation"], Line, "binned")
    assert stems.y[1] == pytest.approx(-0.5, abs=0.1)


def test_transits_are_kept_if_too_few_points_lie_outside():
    residuals = make_noise(1)
    panel = build_panels(residuals, Ephemeris(3.0, 1.0, 1.95))["normality"]
    expected = stats.jarque_bera(residuals).pvalue
    assert parse_numbers(get_notes(panel)[0]) == pytest.approx([expected], abs=0.005)


@pytest.mark.parametrize(
    "residuals", [np.zeros(TIME.size), make_noise(0)[:40]], ids=["constant", "short"]
)
def test_noise_panels_are_empty_for_unusable_residuals(residuals):
    panels = build_panels(residuals).values()
    assert [bool(panel.empty and not panel.layers) for panel in panels] == [True] * 3
