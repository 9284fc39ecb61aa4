from dataclasses import replace
from math import isnan

import numpy as np
import pytest

from dtvet.lightcurve import LightCurve, Star

CURVE = LightCurve(
    time=np.array([1.0, 1.5, 3.0, 6.0, 6.2, 6.4]),
    flux=np.array([1.0, 2.0, 3.0, 4.0, 5.0, 9.0]),
    error=np.array([1.0, 2.0, 0.5, 3.0, 3.0, 3.0]),
    exposure=np.array([0.5, 0.5, 0.1, 0.2, 0.2, 0.2]),
    star_id="star",
    extras={"background": np.array([10.0, 20.0, 30.0, 40.0, 50.0, 60.0])},
)


def test_select_applies_to_every_column():
    curve = CURVE.select(np.array([1, 2]))
    columns = (curve.time, curve.flux, curve.error, curve.exposure, curve.extras["background"])
    assert np.array(columns).tolist() == [[1.5, 3], [2, 3], [2, 0.5], [0.5, 0.1], [20, 30]]
    assert (len(curve), curve.baseline, curve.star_id) == (2, 1.5, "star")


def test_binned_uses_inverse_variance_weights_and_spans_the_exposures():
    curve = CURVE.binned(np.array([3, 3, 4, 9, 9, 9]))
    assert curve.time == pytest.approx([1.1, 3, 6.2])
    assert curve.flux == pytest.approx([1.2, 3, 6])
    assert curve.error == pytest.approx([1.25**-0.5, 0.5, 3**0.5])
    assert curve.exposure == pytest.approx([1, 0.1, 0.6])
    assert curve.extras["background"] == pytest.approx([12, 30, 50])


@pytest.mark.parametrize("name", ["mass", "radius"])
def test_density_is_nan_for_assumed_value(name):
    star = Star(teff=6000, mass=1.6, radius=2.0)
    assumed = replace(star, assumed=(name,))
    assert star.density == 0.2
    assert isnan(assumed.density) and isnan(assumed.known(name))
    assert assumed.known("teff") == 6000


def test_star_is_undiluted_by_default():
    assert Star().flux_share == 1
