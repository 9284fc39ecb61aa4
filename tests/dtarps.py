"""Evenly sampled light curves for the tests of ARIMA, the TCF and DTARPS's features."""

import numpy as np
from hypothesis import strategies as st
from scipy.signal import lfilter

from dtvet.ephemeris import Ephemeris
from dtvet.search.even import HALF_HOUR, EvenSeries

PLANET = Ephemeris(period=3.137, epoch=1501.3, duration=0.125)
REFERENCE_STARS = ("TIC176685457", "TIC22221375", "TIC78669098", "TIC89020549")


def sector(seed=0, depth=0.0, size=1300, spots=0.0):
    """1,000 ppm of white noise and some red, with gaps, and PLANET's transits at this depth."""
    rng = np.random.default_rng(seed)
    time = 1500 + HALF_HOUR * np.arange(size)
    flux = 1 + 1e-3 * rng.normal(size=size) + 1e-4 * lfilter([1], [1, -0.9], rng.normal(size=size))
    flux += spots * np.sin(2 * np.pi * time / 4.7)
    for instant in np.linspace(-0.45, 0.45, 10):
        flux -= depth / 10 * PLANET.in_transit(time + instant * HALF_HOUR)
    flux[rng.random(size) < 0.02] = np.nan
    flux[size // 2 : size // 2 + 60] = np.nan
    return EvenSeries(1500.0, HALF_HOUR, flux)


def reference_star(data, name):
    """The authors' results for a star, and a flux that has their differences."""
    reference = dict(np.load(data / "tcf-reference" / f"{name}.npz"))
    changes = reference["differenced_ppt"]
    flux, present = np.append(0, np.nancumsum(changes)), np.isfinite(changes)
    flux[~(np.append(present, False) | np.append(False, present))] = np.nan
    return reference, EvenSeries(0.0, float(reference["cadence_days"]), flux)


@st.composite
def awkward_series(draw):
    """Series that are tiny, nearly empty, flat, coarse or spiked, or have a long gap."""
    rng = np.random.default_rng(draw(st.integers(0, 999)))
    size = draw(st.sampled_from([1, 2, 10, 33, 64, 300, 700, 2600]))
    values = draw(st.sampled_from([0, 1e-9, 1, 1e6])) * rng.normal(size=size)
    values += draw(st.sampled_from([0, 0, 1])) * np.arange(size)
    values[size // 3] += draw(st.sampled_from([0, 0, 1e12, np.inf]))
    if draw(st.booleans()):
        values = values.round()
    values[rng.random(size) < draw(st.sampled_from([0, 0, 0.05, 0.5, 0.99]))] = np.nan
    start = draw(st.integers(0, size))
    values[start : start + draw(st.sampled_from([0, 40, 1100, 2100]))] = np.nan
    return EvenSeries(0.0, HALF_HOUR, values)
