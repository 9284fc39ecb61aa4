import warnings
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from astropy.time import Time
from astropy.timeseries import TimeSeries
from hypothesis import given
from hypothesis import strategies as st

import dtvet
from dtvet import pipeline
from dtvet.classify.models import load_models
from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError, SearchError
from dtvet.io.convert import as_light_curve
from dtvet.results import Correction
from dtvet.settings import Settings
from tests.stars import nights, star, with_planet

SUN = dtvet.Star(teff=5772, logg=4.44, radius=1.0)


@pytest.fixture(scope="module")
def planet():
    return replace(with_planet(star(noise=5e-4), 3.7, 1501.2, 0.07), star=SUN)


@pytest.fixture(scope="module")
def result(planet):
    return dtvet.analyse(planet)


def test_a_planet_is_seen_by_all_three_searches_and_passes(result):
    (candidate,) = result.candidates
    assert set(candidate.found_by) == {"whitened", "tcf", "bls"}
    assert {found.search for found in candidate.periodograms} == {"whitened", "tcf", "bls"}
    assert candidate.verdict == "PC" and candidate.scores.score > 0.5
    assert candidate.fit.radius_earth.value == pytest.approx(0.07 * 109.1, rel=0.2)


def test_noise_is_a_false_alarm_whose_periodograms_are_made_on_demand():
    curve = star(seed=3)
    result = dtvet.analyse(curve)
    (candidate,) = result.candidates
    assert candidate.verdict == "FA" and not candidate.periodograms
    assert len(pipeline.periodograms(curve, result, 1, Settings())) == 3


def test_nightly_data_skip_the_even_searches_and_say_so():
    result = dtvet.analyse(with_planet(star(nights(), noise=4e-3), 2.63, 2456001, 0.11))
    assert result.candidates[0].found_by == ("bls",) and result.arima is None
    assert result.candidates[0].ephemeris.period == pytest.approx(2.63, rel=2e-4)
    assert any("skipped" in note for note in result.notes)


@pytest.mark.parametrize("search", ["whitened", "tcf", "bls"])
def test_each_search_works_alone(planet, search):
    (candidate,) = dtvet.analyse(planet, searches=(search,)).candidates
    assert candidate.found_by == (search,) and candidate.verdict == "PC"
    assert candidate.ephemeris.period == pytest.approx(3.7, rel=1e-3)


def test_a_given_ephemeris_is_vetted_without_a_search(planet):
    candidate = dtvet.vet(planet, ephemeris=Ephemeris(3.7, 1501.2 - 370, 0.12))
    assert candidate.found_by == ("imported",) and candidate.verdict == "PC"


def test_doubling_a_planets_period_shows_a_secondary(planet, result):
    doubled = Correction(replace(result.candidates[0].ephemeris, period=7.4))
    candidate = pipeline.correct(planet, result, 1, doubled, Settings(), load_models())
    assert "secondary" in candidate.failed_tests and candidate.verdict == "FP"
    assert candidate.correction == doubled


def test_a_correction_to_a_false_alarm_keeps_the_periodograms(planet, result):
    wrong = Correction(Ephemeris(2.345, 1501.0, 0.1))
    candidate = pipeline.correct(planet, result, 1, wrong, Settings(), load_models())
    assert candidate.verdict == "FA" and len(candidate.periodograms) == 3


def test_dropping_an_event_drops_a_transit(planet, result):
    correction = Correction(masked=((1504.5, 1505.3),))
    candidate = pipeline.correct(planet, result, 1, correction, Settings(), None)
    assert candidate.fit.n_transits == result.candidates[0].fit.n_transits - 1


def test_searching_again_finds_the_next_planet(planet):
    curve = with_planet(planet, 5.9, 1502.9, 0.04)
    result = dtvet.analyse(curve, max_candidates=1)
    candidate = pipeline.search_again(curve, result, Settings(), None)
    assert candidate.number == 2 and candidate.ephemeris.period == pytest.approx(5.9, rel=1e-3)


@pytest.mark.parametrize("search", [dtvet.whitened_search, dtvet.tcf_search, dtvet.bls_search])
def test_a_search_takes_arrays_or_a_time_series(planet, search):
    order = np.random.default_rng(0).permutation(len(planet)).repeat(2)
    series = TimeSeries(time=Time(planet.time + 2457000, format="jd", scale="tdb"))
    series["flux"] = planet.flux
    for found in (search(planet.time[order], planet.flux[order]), search(series, period_max=9)):
        assert found.peaks[0].ephemeris.period == pytest.approx(3.7, rel=3e-3)


@pytest.mark.parametrize(
    ("time", "flux", "settings", "reason"),
    [
        (np.arange(900) / 48, np.ones(900), {}, "constant"),
        (np.arange(900) / 48, np.full(900, np.nan), {}, "finite|NaN|usable"),
        (np.arange(10) / 48, 1 + np.arange(10) / 100, {}, "points"),
        (np.zeros(900), 1 + np.arange(900) / 1e4, {}, "time|points"),
        (star().time, star().flux, {"period_min": 50.0}, "too short"),
        (star().time * 86400, star().flux, {}, "days"),
        (star().time * 1000, star().flux, {"period_min": 1e-4}, "limit"),
    ],
)
def test_a_hopeless_curve_gets_its_reason(time, flux, settings, reason):
    with pytest.raises(DtvetError, match=reason):
        dtvet.analyse(time, flux, **settings)


@st.composite
def awkward_curves(draw):
    rng = np.random.default_rng(draw(st.integers(0, 9999)))
    size = draw(st.sampled_from([31, 45, 90, 400]))
    steps = np.full(size, draw(st.sampled_from([1 / 720, 1 / 144, 1 / 48, 0.3])))
    steps *= rng.uniform(0.2, 2, size) if draw(st.booleans()) else 1
    steps[rng.integers(size, size=draw(st.integers(0, 4)))] = draw(st.sampled_from([0, 0.7, 30]))
    flux = 1 + draw(st.sampled_from([1e-7, 1e-3, 0.1])) * rng.standard_t(2, size).clip(-9, 9)
    flux[rng.random(size) < draw(st.sampled_from([0, 0.9]))] = 1
    return np.cumsum(steps), flux * (1 + draw(st.sampled_from([0, 0.3])) * np.sin(np.arange(size)))


@given(awkward_curves())
def test_analyse_refuses_only_curves_that_cannot_be_searched(arrays):
    time, flux = arrays
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        if np.unique(time).size < 30 or np.ptp(flux) == 0 or 0.99 * np.ptp(time) <= 0.2:
            with pytest.raises(SearchError, match=r"at least 30|constant|too short"):
                dtvet.analyse(time, flux)
            return
        result = dtvet.analyse(time, flux)
    assert result.n_points == np.unique(time).size
    for candidate in result.candidates:
        assert 0 <= candidate.scores.score <= 1 and candidate.ephemeris.duration > 0


def test_search_stops_when_signals_mask_every_point():
    time = np.cumsum(np.random.default_rng(55).uniform(0.2, 2, 31)) / 144
    flux = np.ones(31)
    flux[[20, 29]] = 1.00017, 1.00059
    with warnings.catch_warnings(action="error", category=RuntimeWarning):
        result = dtvet.analyse(time, flux)
    assert {candidate.verdict for candidate in result.candidates} == {"FA"}
    with pytest.raises(SearchError, match="mask every point"):
        pipeline.search_again(as_light_curve(time, flux), result, Settings(), None)


def test_wasp_18_b_is_a_planet_despite_its_occultation(data):
    (candidate,) = dtvet.analyse(
        dtvet.read(data / "formats/lightkurve_to_fits_wasp18.fits")
    ).candidates
    assert candidate.ephemeris.period == pytest.approx(0.941452, rel=1e-4)
    assert candidate.verdict == "PC"


def test_four_years_of_kepler_give_the_catalogues_periods(data):
    known = pd.read_csv(data / "known.csv").query("source == 'KIC8644288.fits'")
    result = dtvet.analyse(dtvet.read(data / "known/KIC8644288.fits"), searches=("whitened", "bls"))
    periods = sorted(candidate.ephemeris.period for candidate in result.candidates[:3])
    assert periods == pytest.approx(sorted(known["true_period"]), rel=2e-5)
