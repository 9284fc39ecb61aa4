from dataclasses import replace

import numpy as np
import pytest

from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import Star
from dtvet.vetting.examine import examine
from dtvet.vetting.predict import next_transits
from dtvet.vetting.stellar import resolve
from tests.transits import SUN, Orbit, injected, misses, observed, sector

TIME = sector()


def test_a_strong_transit_gives_back_its_planet():
    orbit = Orbit(impact=0.6)
    fit = examine(observed(TIME, orbit.flux(TIME), noise=1e-4), orbit.guess).fit
    assert fit.depth_ppm.value == pytest.approx(1e6 * orbit.depth, rel=0.01)
    assert fit.duration_hours.value == pytest.approx(24 * orbit.duration, rel=0.03)
    assert abs(fit.impact.value - 0.6) < 1.5 * fit.impact.error < 0.3
    assert fit.radius_earth.value == pytest.approx(10.9, rel=0.02)
    # 3.1 days about the Sun is 0.0416 AU.
    assert fit.insolation_earth.value == pytest.approx(0.0416**-2, rel=0.01)
    assert fit.temperature_k.value == pytest.approx(
        5772 / np.sqrt(2 * orbit.a_over_rstar), rel=0.01
    )
    assert fit.n_transits == 8


def test_one_sigma_errors_cover_the_truth_two_times_in_three():
    rng, rows = np.random.default_rng(3), []
    for seed in range(200):
        red = np.convolve(rng.normal(size=TIME.size + 9), np.ones(10), "valid") * 4e-5
        curve, orbit = injected(observed(TIME, 1 + red, seed=seed), rng)
        rows.append(misses(examine(curve, orbit.guess).fit, orbit))
    covered = {name: np.mean([abs(row[name]) < 1 for row in rows]) for name in rows[0]}
    assert all(0.57 < share < 0.8 for share in covered.values()), covered
    assert 0.6 < np.mean(list(covered.values())) < 0.76


def test_four_years_fix_the_period_and_predict_later_transits():
    time = np.arange(0, 1460, 0.0204)
    orbit = Orbit(period=12.34567, ratio=0.015)
    curve = observed(time, orbit.flux(time, 0.0204, 3), noise=1.5e-4, exposure=0.0204)
    fit = examine(curve, Ephemeris(12.3452, 1.33, 0.15)).fit
    assert fit.period_days.value == pytest.approx(orbit.period, rel=2e-5)
    assert abs(fit.epoch.value - 730) < orbit.period
    (soon,), (late,) = (next_transits(fit, after, 1) for after in (1460, 5000))
    assert 5000 < late.value < 5000 + orbit.period
    assert late.error > 3 * soon.error
    truth = orbit.epoch + orbit.period * round((late.value - orbit.epoch) / orbit.period)
    assert abs(late.value - truth) < 3 * late.error


@pytest.mark.parametrize("seed", range(8))
def test_the_fit_does_not_wander_off_a_peak_of_noise(seed):
    start = Ephemeris(1.7 + seed, 0.4, 0.1)
    found = examine(observed(TIME, 1.0, seed=seed), start).ephemeris
    assert np.abs(found.offset(start.times(0, 27))).max() < 1.3 * start.duration


def test_a_start_that_covers_only_the_ingress_finds_the_whole_transit():
    orbit, time = Orbit(), sector(1 / 144)
    curve = observed(time, orbit.flux(time, 1 / 144), exposure=1 / 144)
    fit = examine(curve, Ephemeris(orbit.period, orbit.epoch - 0.045, 0.02)).fit
    assert fit.duration_hours.value == pytest.approx(24 * orbit.duration, rel=0.03)


def test_exposures_of_two_lengths_share_one_fit():
    orbit, fast = Orbit(impact=0.8), np.arange(400, 427, 1 / 720)
    parts = [(TIME, 1 / 48), (fast, 1 / 720)]
    time = np.concatenate([each for each, _ in parts])
    exposure = np.concatenate([np.full(each.size, days) for each, days in parts])
    flux = np.concatenate([orbit.flux(each, days) for each, days in parts])
    fit = examine(replace(observed(time, flux), exposure=exposure), orbit.guess).fit
    assert max(map(abs, misses(fit, orbit).values())) < 3.5


def test_dilution_makes_the_planet_larger_and_leaves_the_depth():
    orbit = Orbit()
    curve = observed(TIME, orbit.flux(TIME))
    alone, crowded = (
        examine(replace(curve, star=replace(SUN, flux_share=share)), orbit.guess).fit
        for share in (1.0, 0.25)
    )
    assert crowded.radius_earth.value == pytest.approx(2 * alone.radius_earth.value)
    assert crowded.depth_ppm == alone.depth_ppm


def test_an_assumed_radius_gives_a_wide_error():
    orbit = Orbit()
    radius = examine(
        observed(TIME, orbit.flux(TIME), star=resolve(Star())), orbit.guess
    ).fit.radius_earth
    assert radius.error > 0.4 * radius.value
