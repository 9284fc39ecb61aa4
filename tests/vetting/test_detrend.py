import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.vetting import polynomial
from dtvet.vetting.examine import examine
from tests.transits import Orbit, observed, sector

TIME = sector()


@given(seed=st.integers(0, 1000), terms=st.sampled_from([3, 5]))
def test_a_box_is_measured_against_numpys_polynomial(seed, terms):
    rng = np.random.default_rng(seed)
    time, value = np.sort(rng.uniform(0, 4, 300)), rng.normal(size=300)
    weight, out = rng.uniform(0.5, 2, 300), np.empty((3, 1))
    polynomial.box_depths(
        out, np.array([2.0]), time, value, weight, weight, (0.3, 0.4, 2.0), terms, 0.0
    )
    x = time - 2
    used, box = (np.abs(x) >= 0.2) & (np.abs(x) < 1), np.abs(x) <= 0.15
    taper = np.sqrt(weight[used] * (1 - x[used] ** 2))
    trend = np.polyval(np.polyfit(x[used], value[used], terms - 1, w=taper), x[box])
    assert out[0, 0] == pytest.approx(np.average(trend - value[box], weights=weight[box]))


def test_a_parabola_is_followed_exactly():
    value, trend = 0.3 + 0.1 * TIME - 0.01 * TIME**2, np.empty(TIME.size)
    polynomial.smooth(trend, TIME, value, np.ones(TIME.size), 1.0, 3, 1e-12)
    assert trend == pytest.approx(value, abs=1e-6)


@pytest.mark.parametrize(("rotation", "amplitude"), [(9.0, 0.01), (2.3, 0.02), (0.83, 0.02)])
def test_the_depth_is_kept_on_a_spotted_star(rotation, amplitude):
    orbit, angle = Orbit(ratio=0.05), 2 * np.pi * TIME / rotation
    spots = 1 + amplitude * (np.sin(angle) + 0.15 * np.sin(2 * angle + 1))
    found = examine(observed(TIME, spots * orbit.flux(TIME), noise=1e-4), orbit.guess)
    assert found.fit.depth_ppm.value == pytest.approx(1e6 * orbit.depth, rel=0.05)
    assert not [check for check in found.checks if check.status == "fail"]


def test_the_depth_is_kept_at_two_minutes():
    orbit, time = Orbit(ratio=0.05), sector(1 / 720)
    flux = orbit.flux(time, 0) * (1 + 0.003 * np.sin(time))
    found = examine(observed(time, flux, exposure=1 / 720), orbit.guess)
    assert found.fit.depth_ppm.value == pytest.approx(1e6 * orbit.depth, rel=0.02)


def test_the_trend_jumps_at_a_gap():
    orbit, steps = Orbit(), np.where(TIME > 13.5, 1.02, 1.0)
    found = examine(observed(TIME, steps * orbit.flux(TIME)), orbit.guess, detrend_days=6.0)
    assert found.detrend_days == 6.0
    assert np.abs(found.trend - steps).max() < 4e-4


def test_nightly_data_keep_their_depth():
    rng = np.random.default_rng(2)
    nights = np.flatnonzero(rng.random(150) < 0.7)
    time = (nights[:, None] + np.arange(0, 0.3, 0.005)).ravel()
    orbit, offsets = Orbit(period=2.73), np.repeat(rng.normal(0, 1e-3, nights.size), 60)
    curve = observed(time, orbit.flux(time, 0) + offsets, noise=4e-3, exposure=3e-4)
    found = examine(curve, orbit.guess)
    assert found.fit.depth_ppm.value == pytest.approx(1e6 * orbit.depth, rel=0.1)
    assert not [check for check in found.checks if check.status == "fail"]


def test_pulsations_are_part_of_the_trend():
    orbit, wave = Orbit(ratio=0.04), 0.004 * np.sin(2 * np.pi * TIME / 0.09)
    curve = observed(TIME, orbit.flux(TIME) + wave)
    found = examine(curve, orbit.guess, pulsations=wave)
    assert np.abs(found.trend - 1 - wave).max() < 4e-4
    assert found.fit.snr > 3 * examine(curve, orbit.guess).fit.snr
