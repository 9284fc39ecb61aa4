"""Planets must pass, and each impostor must fail the test that is meant for it."""

from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import savgol_filter

from dtvet.classify.ngts_names import TITLES as NGTS_TITLES
from dtvet.ephemeris import Ephemeris
from dtvet.errors import UsageError
from dtvet.lightcurve import Star
from dtvet.results import Check
from dtvet.vetting.checks import STAR_TESTS, judge, sentence
from dtvet.vetting.examine import examine
from dtvet.vetting.feature_names import TITLES
from dtvet.vetting.stellar import resolve
from dtvet.vetting.verdict import verdict
from tests.transits import Orbit, observed, sector

TIME = sector()
PLANET = Orbit()
UNKNOWN = resolve(Star())


def vetted(flux, ephemeris=PLANET.guess, others=(), **fields):
    """The verdict, and the names of the tests that failed."""
    found = examine(observed(TIME, flux, **fields), ephemeris, others=others)
    failed = {check.name for check in found.checks if check.status == "fail"}
    return verdict(found.checks, found.features), failed


def dips(**changes):
    return 1 - replace(PLANET, **changes).flux(TIME)


def wave(cycles, orbit=PLANET):
    return np.cos(2 * np.pi * cycles * (TIME - orbit.epoch) / orbit.period)


@pytest.mark.parametrize(
    ("orbit", "noise"),
    [
        (Orbit(period=15.1, ratio=0.05), 3e-4),  # two transits
        (Orbit(period=0.35, ratio=0.02), 3e-4),
        (Orbit(period=0.9, ratio=0.15, a=7, impact=0.7), 2e-5),  # two exposures long
        (Orbit(ratio=0.12, impact=0.92), 3e-4),
        (Orbit(ratio=0.025), 3e-4),
    ],
)
def test_planets_fail_nothing(orbit, noise):
    assert vetted(orbit.flux(TIME), orbit.guess, noise=noise) == ("PC", set())


def test_a_hot_jupiters_occultation_and_phase_curve_are_forgiven():
    orbit = Orbit(period=0.94, a=3.5)
    occulted = (1 - replace(orbit, epoch=orbit.epoch + 0.47, limb=(0, 0)).flux(TIME)) / 0.01
    light = 1.7e-4 * (1 - wave(1, orbit)) * (1 - occulted) - 1.9e-4 * wave(2, orbit)
    found = examine(observed(TIME, orbit.flux(TIME) + light, noise=5e-5), orbit.guess)
    assert found.secondary.snr > 5
    assert found.secondary.offset == pytest.approx(0.47, abs=0.03)
    assert verdict(found.checks, found.features) == "PC"


def test_a_planet_survives_flattening_with_its_transits_unmasked():
    flux = observed(TIME, PLANET.flux(TIME)).flux
    assert vetted(flux / savgol_filter(flux, 35, 2), noise=1e-5) == ("PC", set())


def test_another_planet_is_masked():
    other = Orbit(period=9.3, epoch=2.4)  # it would look like a secondary in every third orbit
    flux = 1 - dips(ratio=0.04) - (1 - other.flux(TIME))
    found = examine(observed(TIME, flux), PLANET.guess, others=[replace(other.guess, duration=0.2)])
    assert found.flat.min() > 0.996
    assert verdict(found.checks, found.features) == "PC"


BINARIES = {
    "odd_even": 1 - dips(period=6.2) - 0.8 * dips(period=6.2, epoch=4.4),
    "odd_even_timing": 1 - dips(period=6.2) - dips(period=6.2, epoch=4.42),
    "secondary": 1 - dips() - 0.15 * dips(epoch=2.3),
    "ellipsoidal": 1 - dips() - 5e-4 * wave(2),
    "v_shape": 1 - dips(ratio=0.8, impact=1.2),
    "size": 1 - dips(ratio=0.3),
}


@pytest.mark.parametrize("name", BINARIES)
def test_a_binary_is_a_false_positive(name):
    outcome, failed = vetted(BINARIES[name])
    assert outcome == "FP"
    assert name in failed


def test_a_signals_own_secondary_is_not_masked_as_another_signal():
    secondary = Ephemeris(PLANET.period, 2.3, 0.15)
    assert "secondary" in vetted(BINARIES["secondary"], others=[secondary])[1]


def test_a_contact_binary_is_a_false_positive():
    orbit = Orbit(period=0.4, ratio=0.6, a=2.4)
    light = orbit.flux(TIME) + 0.9 * (replace(orbit, epoch=1.5).flux(TIME) - 1)
    assert vetted(light * (1 - 0.1 * wave(2, orbit)), Ephemeris(0.2, 1.3, 0.05))[0] == "FP"


def test_size_and_density_cannot_run_on_an_assumed_star():
    found = examine(observed(TIME, 1 - dips(ratio=0.35), star=UNKNOWN), PLANET.guess)
    status = {check.name: check.status for check in found.checks}
    assert status["size"] == status["duration"] == "could not run"
    assert status["implied_size"] == "fail"
    assert np.isnan([found.features["vet_radius"], found.features["vet_density_ratio"]]).all()


def sawtooth():
    since = (TIME - PLANET.epoch + 0.06) % PLANET.period
    return 1 - 0.004 * np.clip(1 - since / 0.25, 0, None)


FALSE_ALARMS = {
    "significance": (1.0, PLANET.guess),
    "single_event": (1 - dips(period=100), PLANET.guess),
    "event_consistency": (1 - dips(period=9.3) - 0.1 * dips(), PLANET.guess),
    "sinusoid": (1 - 0.01 * wave(1), Ephemeris(PLANET.period, PLANET.epoch, 0.6)),
    "asymmetry": (sawtooth(), PLANET.guess),
    "duration": (1 - dips(a=2.5), Ephemeris(PLANET.period, PLANET.epoch, 0.4)),
    "gaps": (1 - dips(period=14.1, epoch=0.15, a=12), Ephemeris(14.1, 0.15, 0.3)),
    "shape": (1 - dips(ratio=0.03) + dips(ratio=0.04, epoch=2.3), PLANET.guess),
    "uniqueness": (1 - dips(period=3.1 / 3, a=3, ratio=0.03), PLANET.guess),
}


@pytest.mark.parametrize("name", FALSE_ALARMS)
def test_each_false_alarm_fails_its_test(name):
    outcome, failed = vetted(*FALSE_ALARMS[name])
    assert name in failed
    assert outcome != "PC"


@pytest.mark.parametrize("name", ["significance", "single_event", "sinusoid"])
def test_what_is_no_eclipse_is_a_false_alarm(name):
    assert vetted(*FALSE_ALARMS[name])[0] == "FA"


def test_events_at_momentum_dumps_fail():
    times = PLANET.guess.times(0, 27)
    assert vetted(PLANET.flux(TIME), dumps=times + 0.02) == ("FA", {"momentum_dumps"})
    assert vetted(PLANET.flux(TIME), dumps=times[:2])[0] == "PC"


def test_a_low_score_overrules_passed_tests():
    found = examine(observed(TIME, PLANET.flux(TIME)), PLANET.guess)
    assert verdict((*found.checks, judge("score", 0.99, {})), found.features) == "PC"
    assert verdict((*found.checks, judge("score", 0.001, {})), found.features) == "FP"


@pytest.mark.parametrize(
    ("failed", "score", "expected"),
    [("uniqueness", 0.99, "PC"), ("uniqueness", 0.7, "FP"), ("centroid", 0.99, "FP")],
)
def test_a_high_score_overrules_only_the_tests_that_it_has_weighed(failed, score, expected):
    found = examine(observed(TIME, PLANET.flux(TIME)), PLANET.guess)
    checks = (Check(failed, "fail"), judge("score", score, {}))
    assert verdict(checks, found.features) == expected


def test_a_single_transit_gets_no_period():
    orbit = Orbit(period=60, epoch=8)
    found = examine(observed(TIME, orbit.flux(TIME)), Ephemeris(np.nan, 8.01, 0.3))
    assert np.isnan([found.fit.period_days.value, found.fit.a_over_rstar.value]).all()
    assert found.fit.depth_ppm.value == pytest.approx(1e6 * orbit.depth, rel=0.04)
    assert verdict(found.checks, found.features) == "PC"


def test_one_low_point_is_not_a_single_transit():
    flux = np.where(np.arange(TIME.size) == 300, 0.994, 1.0)
    outcome, failed = vetted(flux, Ephemeris(np.nan, TIME[300], 0.04))
    assert (outcome, failed) == ("FA", {"single_event"})


def test_a_single_deep_eclipse_of_an_unknown_star_is_a_false_positive():
    flux = Orbit(period=60, epoch=8, ratio=0.6).flux(TIME)
    outcome, failed = vetted(flux, Ephemeris(np.nan, 8.01, 0.3), star=UNKNOWN)
    assert (outcome, failed) == ("FP", {"implied_size"})


def test_an_ephemeris_with_no_data_in_transit_passes_nothing():
    found = examine(observed(TIME, 1.0), Ephemeris(40.0, 13.6, 0.1))
    assert {check.status for check in found.checks} == {"could not run"}
    assert found.fit.n_transits == 0
    assert verdict(found.checks, found.features) == "FA"


@pytest.mark.parametrize(
    "ephemeris", [Ephemeris(0.0, 1, 0.1), Ephemeris(3, np.nan, 0.1), Ephemeris(3, 1, 0.0)]
)
def test_an_impossible_ephemeris_is_refused(ephemeris):
    with pytest.raises(UsageError):
        examine(observed(TIME, 1.0), ephemeris)


def awkward_curve(seed, points, step):
    """Noise, with gaps, deep dips, jumps and outliers at random."""
    rng = np.random.default_rng(seed)
    time = np.cumsum(step * np.where(rng.random(points) < 0.02, rng.uniform(1, 500, points), 1))
    flux = 1 - rng.choice([0, 0.01, 0.97]) * (time % rng.uniform(0.1, 5) < 0.1)
    flux += rng.choice([0, 0.02]) * np.sin(time * rng.uniform(0.1, 50))
    noise = rng.choice([1e-9, 1e-4, 0.05])
    extras = {
        name: np.where(
            rng.random(points) < rng.choice([0, 0.5, 1]), np.nan, rng.normal(size=points)
        )
        for name in ("centroid_col", "centroid_row", "background", "flux_large")
        if rng.random() < 0.7
    }
    curve = observed(time, flux, noise, seed, min(step, 0.02), UNKNOWN, extras=extras)
    return replace(curve, flux=np.ones(points)) if rng.random() < 0.1 else curve


@pytest.mark.filterwarnings("error")
@given(
    seed=st.integers(0, 10**6),
    points=st.sampled_from([3, 25, 200, 1500]),
    step=st.sampled_from([0.001, 0.02, 1.0]),
    period=st.sampled_from([np.nan, 0.02, 0.3, 1.0, 7.3, 400.0]),
    epoch=st.floats(-50, 50),
    duration=st.sampled_from([0.004, 0.1, 3.0]),
)
def test_any_signal_gives_a_whole_result(seed, points, step, period, epoch, duration):
    found = examine(awkward_curve(seed, points, step), Ephemeris(period, epoch, duration))
    assert [check.name for check in found.checks] == list(STAR_TESTS)
    assert found.features.keys() == TITLES.keys() | NGTS_TITLES.keys()
    assert np.isfinite([*found.flat, *found.shape, *found.shape_error, *found.event_snr]).all()
    assert np.isfinite(found.model(found.curve.time)).all()
    for check in found.checks:
        assert (check.status == "could not run") == np.isnan(check.value)
        assert check.note or check.status != "could not run"
        assert "nan" not in sentence(check).split()


def test_secondary_note_gives_its_depth_and_phase():
    """The depth is a box's, so it lies between the eclipse's mean and central depths."""
    eclipse = replace(PLANET, epoch=PLANET.epoch + 0.35 * PLANET.period)
    dip = 0.3 * (1 - eclipse.flux(TIME))
    checks = examine(observed(TIME, PLANET.flux(TIME) - dip), PLANET.guess).checks
    (note,) = [check.note for check in checks if check.name == "secondary"]
    depth_text, _, phase_text = note.partition(" ppm at phase ")
    assert dip[dip > 0].mean() < 1e-6 * float(depth_text.replace(",", "")) < dip.max()
    assert phase_text == "0.35"
