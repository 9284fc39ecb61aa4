from dataclasses import replace

import numpy as np
import pytest

from dtvet.classify.ngts_names import ND_NAMES, WD_NAMES
from dtvet.ephemeris import Ephemeris
from dtvet.vetting.examine import examine
from tests.transits import Orbit, observed, sector

STEP = 1 / 288
TIME = sector(STEP)
ORBIT = Orbit(impact=0.0, limb=(0.1, 0.3))


def examined(flux, time=TIME, ephemeris=ORBIT.guess):
    return examine(observed(time, flux, exposure=STEP), ephemeris)


def test_the_forests_have_the_papers_numbers_of_features():
    assert (len(set(WD_NAMES)), len(set(ND_NAMES))) == (39, 30)


def test_the_papers_own_model_is_recovered():
    features = examined(ORBIT.flux(TIME, STEP)).features
    expected = {
        "fit_rprstar": 0.1,
        "fit_aovrstar": ORBIT.a_over_rstar,
        "even_odd_depthratio": 1,
        "point_density_transit": 1,
        "ntransits": 8,
    }
    assert {name: features[f"ngts_{name}"] for name in expected} == pytest.approx(
        expected, rel=0.05
    )
    assert features["ngts_fit_chisq"] == pytest.approx(1, abs=0.25)
    assert features["ngts_point_density_ingress"] == pytest.approx(2, abs=0.4)
    assert features["ngts_missing_data"] == 0


def test_a_secondary_and_unequal_depths_show():
    second = 1 - replace(ORBIT, epoch=ORBIT.epoch + 1.4, limb=(0, 0)).flux(TIME, STEP)
    extra = 1 - replace(ORBIT, period=2 * ORBIT.period).flux(TIME, STEP)
    features = examined(ORBIT.flux(TIME, STEP) - 0.2 * second - 0.44 * extra).features
    assert features["ngts_max_sec_depth"] == pytest.approx(0.0018, rel=0.15)
    assert abs(np.log(features["ngts_even_odd_depthratio"])) == pytest.approx(np.log(1.2), rel=0.1)


def test_the_shape_is_the_binned_transit_whatever_its_depth():
    middles = ORBIT.epoch + ORBIT.duration * (np.arange(20) - 9.5) * 0.15
    model = ORBIT.flux(middles, 0.15 * ORBIT.duration)
    expected = 1 - (1 - model) / (1 - np.sort(model)[:4].mean())
    deep, shallow = (examined(1 - scale * (1 - ORBIT.flux(TIME, STEP))) for scale in (1, 0.3))
    assert deep.shape == pytest.approx(expected, abs=0.1)
    assert shallow.shape == pytest.approx(expected, abs=0.15)
    assert shallow.shape_error.mean() == pytest.approx(deep.shape_error.mean() / 0.3, rel=0.1)


def test_a_shape_without_data_is_all_ones():
    found = examined(1.0, ephemeris=Ephemeris(40.0, 13.6, 0.1))
    assert (found.shape == 1).all()
    assert (found.shape_error == 1).all()
