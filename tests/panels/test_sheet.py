from dataclasses import replace

import numpy as np
import pytest

from dtvet import pipeline
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve
from dtvet.panels.layers import Points
from dtvet.panels.layout import LAYOUT
from dtvet.panels.sheet import candidate_panels
from dtvet.panels.summary import measured
from dtvet.results import Value
from dtvet.settings import Settings

BINARY = Ephemeris(2.0, 1.0, 0.2)


def panels_of(flux, time, ephemeris):
    noisy = flux + np.random.default_rng(0).normal(0, 1e-4, time.size)
    curve = LightCurve(time, noisy, np.full(time.size, 1e-4), np.full(time.size, 0.01))
    result = pipeline.analyse(curve, Settings(), None, [ephemeris])
    return candidate_panels(curve, result, 1, Settings())


def floor(panel):
    """The lowest bin, in ppm."""
    (bins,) = (each for each in panel.layers if isinstance(each, Points) and each.error is not None)
    return bins.y.min() * {"ppm": 1, "%": 1e4}[panel.y.label]


def test_odd_even_and_the_secondary_show_the_depths_put_in():
    time = np.arange(0, 16, 0.01)
    depth = np.where(BINARY.cycle(time) % 2, 6e-3, 4e-3) * BINARY.in_transit(time)
    panels = panels_of(1 - depth - 1e-3 * replace(BINARY, epoch=1.7).in_transit(time), time, BINARY)
    assert panels.keys() == LAYOUT.keys() and panels["odd"].y is panels["even"].y
    assert sorted(floor(panels[name]) for name in ("odd", "even")) == pytest.approx(
        [-6000, -4000], abs=250
    )
    assert floor(panels["secondary"]) == pytest.approx(-1000, abs=250)
    assert panels["odd"].y.low < -6000 and "phase 0.3" in panels["secondary"].notes[0][0]


def test_a_single_transit_in_two_distant_seasons_has_a_reason_for_each_empty_panel():
    time, single = (
        np.append(np.arange(0, 6, 0.01), np.arange(700, 706, 0.01)),
        Ephemeris(np.nan, 703.0, 0.3),
    )
    panels = panels_of(1 - 5e-3 * single.in_transit(time), time, single)
    assert all(bool(panel.layers) != bool(panel.empty) for panel in panels.values())
    assert panels["odd"].empty and floor(panels["fold"]) == pytest.approx(-5000, abs=250)
    assert np.ptp(panels["light_curve"].x.limits) < 13


def test_a_value_has_the_digits_of_its_error():
    assert measured(Value(3.288812, 0.00004), "d") == "3.28881 ± 0.00004 d"
    assert measured(Value(7012.4, 46), "ppm") == "7,012 ± 46 ppm"
    assert measured(Value(1325.5, 0.002), offset=2457000) == "2458325.5000 ± 0.0020"
    assert measured(Value()) == "–"
