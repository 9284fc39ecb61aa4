"""The periodogram panels, from hand-built periodograms."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

from dtvet.ephemeris import Ephemeris
from dtvet.panels.layers import Line, Marks, Points
from dtvet.panels.periodograms import periodogram_panels
from dtvet.results import Continuum, Peak, Periodogram
from tests.panels.simulation import get_layer, get_notes

EPHEMERIS = Ephemeris(3.0, 1.0, 0.1)


def make_periodogram(search, min_period, max_period):
    period = np.geomspace(min_period, max_period, 50)
    continuum = Continuum(period[::7], np.linspace(11, 13, 8), np.ones(8))
    peaks = (Peak(Ephemeris(3.01234, 1, 0.1), 110.0, 24.56), Peak(Ephemeris(6, 1, 0.1), 50.0, 9.0))
    return Periodogram(search, period, np.linspace(10, 40, 50), continuum, peaks)


BLS, WHITENED = make_periodogram("bls", 0.1, 10), make_periodogram("whitened", 1, 1000)


@pytest.fixture(scope="module")
def panels():
    return periodogram_panels([BLS, WHITENED], EPHEMERIS)


@pytest.mark.parametrize(("periodogram", "title"), [(BLS, "BLS"), (WHITENED, "Whitened")])
def test_panel_shows_power_continuum_and_peaks(panels, periodogram, title):
    panel = panels[periodogram.search]
    power, trend = get_layer(panel, Line, "data"), get_layer(panel, Line, "binned")
    assert_array_equal((power.x, power.y), (periodogram.period, periodogram.power))
    assert_array_equal((trend.x, trend.y), (periodogram.period[::7], np.linspace(11, 13, 8)))
    peaks = get_layer(panel, Points)
    assert_array_equal((peaks.x, peaks.y), ([3.01234, 6], [110, 50]))
    assert get_notes(panel) == ["best peak 3.0123 d, 24.6σ above the trend"]
    assert panel.title == title


def test_period_and_harmonics_are_marked_and_labelled_in_top_panel(panels):
    harmonics = get_layer(panels["whitened"], Marks, "guide")
    expected = {"P/3": 1, "P/2": 1.5, "2P": 6, "3P": 9}
    assert dict(zip(harmonics.labels, harmonics.x, strict=True)) == pytest.approx(expected)
    assert get_layer(panels["bls"], Marks, "guide").labels == ()
    assert get_layer(panels["bls"], Marks, "model").x.tolist() == [3.0]


def test_panels_share_log_period_axis_with_ticks_on_lowest(panels):
    assert panels["bls"].x.limits == panels["whitened"].x.limits == pytest.approx((-1.02, 3.02))
    assert panels["whitened"].x.named == () and panels["bls"].x.named is None


def test_power_axis_includes_peaks_and_label_margin(panels):
    assert panels["bls"].y.limits == pytest.approx((0, 120))
    assert panels["whitened"].y.limits == pytest.approx((0, 150))


def test_search_without_periodogram_gives_reason(panels):
    assert not panels["tcf"].layers and "turned off" in panels["tcf"].empty
