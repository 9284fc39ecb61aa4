import batman
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.ephemeris import Ephemeris
from dtvet.vetting.model import transit_duration, transit_flux
from dtvet.vetting.transit import Transit

TIME = np.linspace(-0.4, 0.4, 301)


def batman_flux(exposure, period, ratio, orbit, impact, limb):
    params = batman.TransitParams()
    params.t0, params.per, params.rp, params.a = 0.0, period, ratio, orbit
    params.inc, params.ecc, params.w = np.degrees(np.arccos(impact / orbit)), 0.0, 90.0
    params.limb_dark, params.u = "quadratic", list(limb)
    smear = {"supersample_factor": 401, "exp_time": exposure * 400 / 401} if exposure else {}
    return batman.TransitModel(params, TIME, **smear).light_curve(params)


@given(
    ratio=st.floats(0.01, 1.6),
    grazing=st.floats(0.01, 0.97),
    orbit=st.floats(3, 30),
    exposure=st.sampled_from([0.0, 2 / 1440, 30 / 1440]),
    limb=st.tuples(st.floats(0.01, 0.6), st.floats(0.01, 0.3)),
)
def test_the_model_is_batmans(ratio, grazing, orbit, exposure, limb):
    impact = grazing * (1 + ratio)
    expected = batman_flux(exposure, 2.5, ratio, orbit, impact, limb)
    found = transit_flux(TIME, exposure, 2.5, 0.0, ratio, orbit, impact, limb)
    assert np.abs(found - expected).max() < 2e-3 * (1 - expected.min()) + 3e-8


def test_a_planet_that_misses_its_star_takes_no_light():
    assert (transit_flux(TIME, 0.02, 2.5, 0.0, 0.1, 8.0, 1.2) == 1).all()


@pytest.mark.parametrize(("ratio", "impact"), [(0.02, 0.1), (0.12, 0.8), (0.5, 1.2)])
def test_depth_duration_and_shape_give_back_the_orbit(ratio, impact):
    limb = (0.4, 0.2)
    depth = 1 - batman_flux(0, 2.5, ratio, 8.0, impact, limb).min()
    ephemeris = Ephemeris(2.5, 0.0, transit_duration(2.5, ratio, 8.0, impact))
    transit = Transit(ephemeris, depth, np.arctanh(impact / (1 + ratio)), limb, 0.02)
    assert transit.geometry() == pytest.approx((ratio, impact, 8.0), rel=1e-3)
    expected = batman_flux(0.02, 2.5, ratio, 8.0, impact, limb)
    assert np.abs(transit.flux(TIME) - expected).max() < 3e-3 * depth
