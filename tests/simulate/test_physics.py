"""The simulators' formulas, against astropy, batman and closed forms."""

import numpy as np
import pytest
from astropy import constants, units
from astropy.modeling.models import BlackBody

from dtvet.lightcurve import LightCurve, Star
from dtvet.simulate import binaries, planets, variables
from dtvet.simulate.signals import (
    JUPITER,
    Signal,
    brightness_ratio,
    orbit_size,
    speed_at_transit,
)
from tests.transits import Orbit

STAR = Star(teff=5800, radius=1.3, mass=1.1)
LIMB_DARKENING = (0.33, 0.25)  # at 5800 K
COMPANION = Star(teff=4200, radius=0.65, mass=0.7)


def make_curve(time, exposure=1e-5):
    ones = np.ones(len(time))
    return LightCurve(np.array(time, float), ones, 1e-3 * ones, exposure * ones)


def compute_scaled_axis(period, mass, radius):
    """Return a/R* from Kepler's third law, for days and solar units."""
    cube = constants.GM_sun * mass * (period * units.day / (2 * np.pi)) ** 2
    return float(cube ** (1 / 3) / (radius * constants.R_sun))


def compute_planck_ratio(teff, other_teff):
    first, second = (BlackBody(t * units.K)(800 * units.nm) for t in (teff, other_teff))
    return float(first / second)


@pytest.mark.parametrize("orbit", [(365.25, 1, 1), (0.7, 0.3, 0.25), (12, 2.4, 1.8)])
def test_orbit_size_follows_keplers_third_law(orbit):
    assert orbit_size(*orbit) == pytest.approx(compute_scaled_axis(*orbit), rel=5e-4)


def test_jupiter_radius_matches_astropy():
    assert float(constants.R_jup / constants.R_sun) == pytest.approx(JUPITER, rel=1e-3)


@pytest.mark.parametrize(("omega", "squared"), [(np.pi / 2, 1.4 / 0.6), (-np.pi / 2, 0.6 / 1.4)])
def test_speed_at_transit_follows_vis_viva_at_the_apsides(omega, squared):
    assert speed_at_transit(0.4, omega) ** 2 == pytest.approx(squared)


@pytest.mark.parametrize("temperatures", [(3000, 6000), (9000, 4500), (900, 5000)])
def test_brightness_ratio_follows_plancks_law(temperatures):
    expected = compute_planck_ratio(*temperatures)
    assert brightness_ratio(*temperatures) == pytest.approx(expected, rel=1e-3)


def test_signal_depth_and_snr_are_measured_from_the_median():
    signal = Signal(np.array([1.01, 1.01, 0.97, 1.01, 1.04]))
    assert signal.dip == pytest.approx([0, 0, 0.04, 0, -0.03])
    assert (signal.depth, signal.snr(0.002)) == pytest.approx((0.04, 25))


@pytest.mark.parametrize(("impact", "speed"), [(0.0, 1.0), (0.6, 1.4), (1.02, 0.8)])
def test_transit_matches_batman(impact, speed):
    curve = make_curve(np.arange(0, 10, 1 / 48), exposure=1 / 48)
    scaled_axis = speed * compute_scaled_axis(4.1, STAR.mass, STAR.radius)
    orbit = Orbit(4.1, 1.7, 0.08, impact, scaled_axis, LIMB_DARKENING)
    signal = planets.transit(curve, STAR, 4.1, 1.7, 0.08, impact, speed)
    np.testing.assert_allclose(signal.flux, orbit.flux(curve.time), atol=0.01 * orbit.depth)
    radius_earth = float(0.08 * STAR.radius * constants.R_sun / constants.R_earth)
    assert (signal.period, signal.epoch) == (4.1, 1.7)
    assert signal.duration == pytest.approx(orbit.duration, rel=1e-3)
    assert signal.radius_earth == pytest.approx(radius_earth, rel=1e-3)


@pytest.mark.parametrize(
    ("radius", "valid", "invalid"),
    [
        pytest.param(1.0, (0.265, 0.1, 0), (0.25, 0.1, 0), id="a/R* below 1.7"),
        pytest.param(2.0, (9, 0.105, 0), (9, 0.11, 0), id="above 2.1 Jupiter radii"),
        pytest.param(0.1, (9, 0.99, 0), (9, 1.01, 0), id="larger than the star"),
        pytest.param(1.0, (9, 0.1, 1.09), (9, 0.1, 1.1), id="no overlap"),
    ],
)
def test_transit_returns_none_for_impossible_planet(radius, valid, invalid):
    curve, star = make_curve([0, 0.1, 0.12]), Star(radius=radius, mass=1)
    assert planets.transit(curve, star, valid[0], 0, *valid[1:]).depth > 0
    assert planets.transit(curve, star, invalid[0], 0, *invalid[1:]) is None


def test_eclipses_have_closed_form_depths_tide_and_reflection():
    period, epoch = 1.5, 0.4
    phase = np.array([0, 0.15, 0.25, 0.35, 0.5])
    signal = binaries.eclipses(
        make_curve(epoch + period * phase), STAR, COMPANION, period, epoch, 0.2
    )
    scaled_axis = compute_scaled_axis(period, 1.8, STAR.radius)
    orbit = Orbit(period, epoch, 0.5, 0.2, scaled_axis, LIMB_DARKENING)
    light = 0.25 * compute_planck_ratio(4200, 5800)
    reflection = 0.3 * (0.5 / scaled_axis) ** 2 * (1 - np.cos(2 * np.pi * phase))
    tide = 1.2 * (0.7 / 1.1) / scaled_axis**3 * np.cos(4 * np.pi * phase)
    expected = 1 - tide - orbit.depth * (phase == 0) + (light + reflection) * (phase != 0.5)
    np.testing.assert_allclose(signal.flux, expected / (1 + light), atol=1e-4)
    assert (signal.period, signal.epoch) == (period, epoch)
    assert signal.duration == pytest.approx(orbit.duration, rel=1e-3)


@pytest.mark.parametrize(("omega", "sign"), [(0, 1), (np.pi, -1)])
def test_secondary_eclipse_phase_follows_keplers_equation(omega, sign):
    curve = make_curve(np.linspace(2, 18, 16_001))
    dip = binaries.eclipses(curve, STAR, COMPANION, 20, 0, 0, 0.4, omega).dip
    shift = (np.arcsin(0.4) + 0.4 * np.sqrt(1 - 0.4**2)) / np.pi
    assert curve.time[dip > 0.01].mean() / 20 == pytest.approx(0.5 + sign * shift, abs=2e-4)


def test_eclipse_at_periastron_is_shorter_than_at_apastron():
    curve = make_curve(np.linspace(-5, 15, 40_001))
    signal = binaries.eclipses(curve, STAR, COMPANION, 20, 0, 0, 0.3, np.pi / 2)
    in_eclipse = signal.dip > 3e-4
    primary, secondary = (
        np.ptp(curve.time[in_eclipse & (abs(curve.time - t) < 2)]) for t in (0, 10)
    )
    assert secondary / primary == pytest.approx(1.3 / 0.7, rel=0.03)
    assert signal.duration == pytest.approx(primary, rel=0.02)


def test_eclipses_returns_none_when_stars_nearly_touch_at_periastron():
    limit = 1 - 1.25 * 1.5 / compute_scaled_axis(2, 1.8, STAR.radius)
    arguments = (make_curve([0, 0.5, 0.6]), STAR, COMPANION, 2, 0, 0)
    assert binaries.eclipses(*arguments, limit - 0.01).depth > 0.1
    assert binaries.eclipses(*arguments, limit + 0.01) is None


def test_microlensing_magnification_is_the_sum_of_two_images():
    time = np.linspace(0, 40, 81)
    separation = np.hypot(0.2, (time - 12) / 5)
    images = [(separation + sign * np.sqrt(separation**2 + 4)) / 2 for sign in (1, -1)]
    magnification = sum(1 / np.abs(1 - image**-4) for image in images)
    signal = variables.microlensing(time, 12, 5, 0.2, 0.7)
    np.testing.assert_allclose(signal.flux, 0.3 + 0.7 * magnification)
    assert (signal.epoch, signal.duration) == (12, 5)


def test_sinusoid_has_requested_amplitude_and_period():
    time = np.arange(0, 10, 0.01)
    signal = variables.sinusoid(time, 0.03, 2.5, np.random.default_rng(0))
    expected = np.zeros(501)
    expected[[0, 4]] = 2, 0.03
    np.testing.assert_allclose(np.abs(np.fft.rfft(signal.flux)) / 500, expected, atol=1e-12)
    assert signal.period == 2.5


@pytest.mark.parametrize("seed", range(3))
def test_spots_have_requested_amplitude_and_keep_the_mean_flux(seed):
    flux = variables.spots(np.arange(0, 30, 0.01), 0.02, 3, np.random.default_rng(seed)).flux
    assert (np.ptp(flux), flux.mean()) == pytest.approx((0.04, 1))
