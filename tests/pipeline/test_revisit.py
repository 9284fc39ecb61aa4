"""Redrawing, correcting and searching again a star that has been analysed."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from dtvet import pipeline
from dtvet.classify.models import load_models
from dtvet.ephemeris import Ephemeris
from dtvet.panels.layers import Line
from dtvet.panels.sheet import candidate_panels
from dtvet.results import ArimaModel, Correction
from dtvet.settings import Settings
from tests.transits import HALF_HOUR, Orbit, observed, sector

TIME = sector()
SETTINGS = Settings(period_min=2.0, period_max=9.0)
INNER, OUTER = Orbit(3.1, 1.3, 0.08), Orbit(7.3, 2.5, 0.06)
CURVE = observed(TIME, INNER.flux(TIME) * OUTER.flux(TIME))
MASK = (4.0, 4.8)  # the inner planet's second transit


@pytest.fixture(scope="module")
def result():
    return pipeline.analyse(CURVE, SETTINGS)


def replace_candidate(result, number, **fields):
    candidates = list(result.candidates)
    candidates[number - 1] = replace(candidates[number - 1], **fields)
    return replace(result, candidates=tuple(candidates))


def count_points_in_transit(curve, orbit):
    return np.count_nonzero(orbit.flux(curve.time, 0) < 1)


@pytest.mark.parametrize(("number", "own", "other"), [(1, INNER, OUTER), (2, OUTER, INNER)])
def test_evidence_reproduces_stored_fit_without_other_signal(result, number, own, other):
    evidence = pipeline.evidence(CURVE, result, number, SETTINGS)
    stored = result.candidates[number - 1]
    assert evidence.ephemeris.period == pytest.approx(own.period, rel=1e-3)
    assert evidence.fit.depth_ppm == pytest.approx(stored.fit.depth_ppm, rel=0.03)
    assert evidence.event_depth_ppm == pytest.approx(1e6 * own.depth, rel=0.12)
    assert count_points_in_transit(evidence.curve, own) == count_points_in_transit(CURVE, own)
    assert count_points_in_transit(evidence.curve, other) == 0


def test_evidence_applies_stored_mask_and_detrending_window(result):
    corrected = replace_candidate(result, 1, correction=Correction(None, (MASK,), 1.7))
    evidence = pipeline.evidence(CURVE, corrected, 1, SETTINGS)
    assert not ((evidence.curve.time >= MASK[0]) & (evidence.curve.time <= MASK[1])).any()
    expected_times = INNER.epoch + INNER.period * np.array([0, 2, 3, 5, 6, 7, 8])
    assert evidence.event_times == pytest.approx(expected_times, abs=0.005)
    assert evidence.detrend_days == 1.7


def test_evidence_uses_thresholds_of_settings(result):
    evidence = pipeline.evidence(CURVE, result, 1, Settings(thresholds={"size": 2.0}))
    assert [check.name for check in evidence.checks if check.status == "fail"] == ["size"]


def test_evidence_removes_pulsations():
    pulsation = 3e-3 * np.sin(2 * np.pi * 9.3 * TIME)
    curve, settings = observed(TIME, INNER.flux(TIME) + pulsation), Settings(searches=("bls",))
    result = pipeline.analyse(curve, settings, None, [INNER.guess])
    evidence = pipeline.evidence(curve, result, 1, settings)
    assert np.std(evidence.flat - INNER.flux(evidence.curve.time)) == pytest.approx(3e-4, rel=0.15)


@pytest.mark.parametrize(("epoch", "expected_excluded"), [(7.52, False), (9.8, True)])
def test_single_transit_is_excluded_unless_ephemeris_predicts_it(result, epoch, expected_excluded):
    changed = replace_candidate(result, 2, ephemeris=Ephemeris(np.nan, epoch, 0.12))
    time = pipeline.evidence(CURVE, changed, 1, SETTINGS).curve.time
    assert (np.abs(time - epoch).min() > HALF_HOUR) == expected_excluded


def test_harmonic_of_candidate_is_not_excluded(result):
    harmonic = replace(result.candidates[0].ephemeris, period=3 * INNER.period)
    changed = replace_candidate(result, 2, ephemeris=harmonic)
    assert pipeline.evidence(CURVE, changed, 1, SETTINGS).fit.n_transits == 8


def test_empty_correction_reproduces_candidate(result):
    stored = result.candidates[1]
    candidate = pipeline.correct(CURVE, result, 2, Correction(), SETTINGS, load_models())
    assert candidate.scores.score > 0.5
    assert (candidate.number, candidate.found_by) == (2, stored.found_by)
    assert candidate.fit.depth_ppm == pytest.approx(stored.fit.depth_ppm, rel=0.03)
    assert candidate.features["search_snr"] == pytest.approx(
        stored.features["search_snr"], rel=0.05
    )
    assert list_finite_features(candidate) == list_finite_features(stored)


def list_finite_features(candidate):
    return {name for name, value in candidate.features.items() if np.isfinite(value)}


def test_correction_to_other_candidates_ephemeris_fits_that_signal(result):
    candidate = pipeline.correct(
        CURVE, result, 1, Correction(OUTER.guess, ((2, 3),)), SETTINGS, None
    )
    assert candidate.event_times == pytest.approx([9.8, 17.1, 24.4], abs=0.01)
    assert candidate.fit.depth_ppm.value == pytest.approx(1e6 * OUTER.depth, rel=0.06)


def test_search_again_numbers_next_signal_after_highest_number(result):
    first_only = replace(result, candidates=(replace(result.candidates[0], number=4),))
    candidate = pipeline.search_again(CURVE, first_only, SETTINGS, load_models())
    stored = result.candidates[1]
    assert candidate.number == 5 and candidate.scores.score > 0.5
    assert candidate.ephemeris.period == pytest.approx(OUTER.period, rel=1e-3)
    assert candidate.fit.snr == pytest.approx(stored.fit.snr, rel=0.05)
    assert list_finite_features(candidate) == list_finite_features(stored)


def test_search_again_returns_none_without_candidates(result):
    assert pipeline.search_again(CURVE, replace(result, candidates=()), SETTINGS, None) is None


def test_stored_periodograms_are_returned_without_search(result):
    assert pipeline.periodograms(CURVE, result, 2, SETTINGS) is result.candidates[1].periodograms


def test_recomputed_periodograms_equal_stored_ones(result):
    cleared = replace_candidate(result, 1, periodograms=())
    recomputed = {each.search: each for each in pipeline.periodograms(CURVE, cleared, 1, SETTINGS)}
    stored = {each.search: each for each in result.candidates[0].periodograms}
    assert recomputed.keys() == stored.keys() == {"whitened", "tcf", "bls"}
    for search, periodogram in recomputed.items():
        assert periodogram.peaks[0].ephemeris.period == pytest.approx(INNER.period, rel=0.01)
        assert_array_equal(periodogram.power, stored[search].power)


def test_recomputed_whitened_periodogram_masks_earlier_candidates(result):
    periodograms = pipeline.periodograms(
        CURVE, replace_candidate(result, 2, periodograms=()), 2, SETTINGS
    )
    (whitened,) = (each for each in periodograms if each.search == "whitened")
    assert whitened.peaks[0].ephemeris.period == pytest.approx(OUTER.period, rel=0.01)


def test_arima_residuals_apply_stored_model(result):
    time = HALF_HOUR * np.arange(500)
    curve = observed(time, 1.0)
    model = ArimaModel((0.5,), (), 1e-7, 0.0, HALF_HOUR)
    residuals = pipeline.arima_residuals(curve, replace(result, arima=model))
    changes = np.diff(curve.flux)
    assert_allclose(residuals.time, time, atol=1e-9)
    assert_allclose(residuals.values[2:], changes[1:] - 0.5 * changes[:-1], atol=1e-9)
    assert pipeline.arima_residuals(curve, replace(result, arima=None)) is None


def test_correction_masks_own_transits_in_noise_model():
    orbit = Orbit(0.9, 0.3, 0.04)  # too shallow to be masked as a deep dip
    curve, settings = observed(TIME, orbit.flux(TIME)), Settings(searches=("bls",))
    result = pipeline.analyse(curve, settings, None, [orbit.guess])
    candidate = pipeline.correct(curve, result, 1, Correction(), settings, None)
    expected_snr = result.candidates[0].features["search_snr"]
    assert candidate.features["search_snr"] == pytest.approx(expected_snr, rel=0.05)


def test_candidate_panels_draw_the_periodogram_of_that_candidate(result):
    for number, orbit in enumerate((INNER, OUTER), 1):
        panel = candidate_panels(CURVE, result, number, SETTINGS)["whitened"]
        line = max(
            (each for each in panel.layers if isinstance(each, Line)), key=lambda a: a.y.size
        )
        assert line.x[line.y.argmax()] == pytest.approx(orbit.period, rel=0.01)
