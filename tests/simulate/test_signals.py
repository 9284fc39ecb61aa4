import batman
import numpy as np
import pytest
from astropy.io import fits
from hypothesis import assume, given
from hypothesis import strategies as st

from dtvet.ephemeris import Ephemeris
from dtvet.io.read import read_file
from dtvet.simulate import binaries, planets, sampling
from dtvet.simulate.five_classes import white_star
from dtvet.simulate.flatten import biweight_trend, spline_trend
from dtvet.simulate.signals import brightness_ratio, orbit_size
from dtvet.simulate.smote import ans_smote, kepler_transits
from dtvet.simulate.stars import dwarf
from dtvet.simulate.survey import demo_trial, write_demo_survey
from dtvet.simulate.trials import KINDS, Conditions, make_trial
from dtvet.vetting.stellar import limb_darkening

HOST = white_star(np.random.default_rng(0), 4e-4, 27)
EVERYTHING = Conditions(*[0.5] * 6)


@pytest.mark.parametrize(("eccentricity", "omega"), [(0, 0), (0.3, 0.5), (0.4, 4.0)])
def test_binaries_match_batman(eccentricity, omega):
    star, companion, period = dwarf(1.0), dwarf(0.6), 12.0
    ours = binaries.eclipses(HOST, star, companion, period, 3.0, 0.3, eccentricity, omega)
    orbit = batman.TransitParams()
    orbit.per, orbit.t0, orbit.rp, orbit.ecc, orbit.w = (
        period,
        3.0,
        0.6,
        eccentricity,
        np.degrees(omega),
    )
    orbit.a = orbit_size(period, star.mass + companion.mass, 1.0)
    distance = orbit.a * (1 - eccentricity**2) / (1 + eccentricity * np.sin(omega))
    orbit.inc = np.degrees(np.arccos(0.3 / distance))
    orbit.limb_dark, orbit.u = "quadratic", list(limb_darkening(star))
    orbit.fp = 0.36 * brightness_ratio(companion.teff, star.teff)
    orbit.t_secondary = batman.TransitModel(orbit, HOST.time[:2]).get_t_secondary(orbit)
    exposure = {"supersample_factor": 15, "exp_time": 1 / 48}
    light = sum(
        batman.TransitModel(orbit, HOST.time, transittype=event, **exposure).light_curve(orbit)
        for event in ("primary", "secondary")
    )
    np.testing.assert_allclose(ours.flux, (light - 1) / (1 + orbit.fp), atol=0.005)


def test_the_earth_takes_13_hours_to_cross_the_sun():
    earth = planets.transit(HOST, dwarf(1.0), 365.25, 10.0, 0.00917, 0.0)
    assert 24 * earth.duration == pytest.approx(13.1, abs=0.1)
    assert earth.radius_earth == pytest.approx(1, abs=0.01)


@given(kind=st.sampled_from(list(KINDS)), seed=st.integers(0, 10**6), ground=st.booleans())
def test_make_trial_returns_valid_light_curve(kind, seed, ground):
    rng = np.random.default_rng(seed)
    host = (
        sampling.ground_star(rng, 30, 0.01, 2e-3)
        if ground
        else sampling.space_star(rng, 27, 0.007, 4e-4)
    )
    trial = make_trial(host, kind, rng, EVERYTHING)
    assume(trial is not None)  # hypothesis fails the test if most examples are rejected
    curve = trial.curve
    assert np.all(np.diff(curve.time) > 0) and np.all(curve.flux > 0) and np.all(curve.error > 0)
    assert np.median(curve.flux) == pytest.approx(1, abs=0.05)
    assert all(values.shape == curve.time.shape for values in curve.extras.values())


def test_blanking_does_not_depend_on_the_kind():
    def blanked(kind):
        rngs = map(np.random.default_rng, range(40))
        trials = (make_trial(HOST, kind, rng, Conditions(no_parameters=0.5)) for rng in rngs)
        return np.array([np.isnan(trial.curve.star.radius) for trial in trials])

    assert 0.25 < blanked("planet").mean() < 0.75
    assert np.array_equal(blanked("planet"), blanked("sinusoid"))


def test_a_planet_is_recovered_only_on_its_own_transits():
    trial = demo_trial(0)
    true = trial.signals[0]
    for factor, shift, expected in [(1, 0, 0), (2, 1, 0), (0.5, 0, 0), (1, 0.3, -1), (1.13, 0, -1)]:
        found = Ephemeris(true.period * factor, true.epoch + shift * true.period, true.duration)
        assert trial.recovered(found) == expected


@pytest.mark.parametrize("trend_of", [biweight_trend, spline_trend])
def test_flattening_removes_a_trend_and_eats_into_transits(trend_of):
    transit = planets.transit(HOST, dwarf(1.0), 3.3, 1.0, 0.04, 0.2)
    flux = HOST.flux * transit.flux * (1 + 0.002 * np.sin(0.5 * HOST.time))
    flat, inside = flux / trend_of(HOST.time, flux, 14), transit.dip > 0.8 * transit.depth
    assert np.std(flat[transit.dip == 0]) < 5e-4
    assert 0.2 < np.mean(1 - flat[inside]) / np.mean(transit.dip[inside]) < 0.9


def test_smote_stays_within_clusters_and_ignores_outcasts():
    rng = np.random.default_rng(0)
    minority = np.vstack((rng.normal(0, 0.1, (100, 2)), rng.normal(10, 0.1, (100, 2)), [[5, 5]]))
    made = ans_smote(minority, 1000, rng, majority=rng.normal(5, 0.3, (200, 2)))
    assert np.abs(made - 5).min() > 4
    assert len(np.unique(made, axis=0)) == 1000


def test_dtarps_injections_follow_the_koi_table(data):
    import pandas as pd

    kois = pd.read_csv(next((data / "catalogues").glob("koi_*.csv")), comment="#")
    kois = kois.query(
        "koi_disposition == 'CONFIRMED' and koi_period < 13.5 and koi_model_snr >= 20"
    )
    expected = kois[["koi_period", "koi_duration", "koi_depth"]].median().to_numpy() / (1, 24, 1e6)
    assert len(kepler_transits()) == 10_850
    np.testing.assert_allclose(np.median(kepler_transits(), axis=0), expected, rtol=0.1)


def test_the_demo_survey_reads_back_and_is_marked_as_simulated(tmp_path):
    calls = []
    paths = write_demo_survey(tmp_path, 4, progress=lambda *call: calls.append(call))
    curve, made = read_file(paths[3]), demo_trial(3).curve
    assert calls[-1] == (4, 4) and fits.getval(paths[3], "TELESCOP") == "simulated"
    assert (curve.star_id, curve.survey, curve.time_offset) == ("SIM 0004", "simulated", 2457000)
    np.testing.assert_allclose(curve.flux, made.flux, rtol=1e-6)
    assert curve.star.radius == pytest.approx(made.star.radius)
