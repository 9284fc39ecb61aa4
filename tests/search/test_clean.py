from dataclasses import replace

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from dtvet.search.clean import clean
from tests.stars import star, with_planet, with_waves


@given(st.floats(0.3, 12), st.floats(0, 1), st.floats(0.03, 0.4), st.floats(0, 0.95))
def test_no_transit_is_clipped(period, phase, ratio, impact):
    quiet = star(noise=2e-4)
    curve = with_planet(quiet, period, 1500 + phase * period, ratio, impact)
    in_transit = curve.time[curve.flux < quiet.flux - 4e-4]
    assert np.isin(in_transit, clean(curve).time).all()


def test_a_flare_a_stray_point_and_a_ramp_go():
    curve = star()
    flux = curve.flux.copy()
    after_gap = int(np.diff(curve.time).argmax()) + 1
    flux[200:204] += [0.03, 0.015, 0.008, 0.005]
    flux[400] -= 0.03
    flux[after_gap : after_gap + 3] -= [0.04, 0.02, 0.01]
    gone = np.flatnonzero(~np.isin(curve.time, clean(replace(curve, flux=flux)).time))
    assert {200, 201, 202, 203, 400, after_gap, after_gap + 1, after_gap + 2} <= set(gone)
    assert gone.size <= 10


def test_a_pulsator_keeps_its_maxima():
    curve = with_waves(star(noise=1e-4), (1.3, 0.01), (1.45, 0.008), (2.75, 0.003))
    away_from_the_gap = curve.time[np.abs(curve.time - 1513.5) > 1]
    assert np.isin(away_from_the_gap, clean(curve).time).all()
