import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.time import Time
from astropy.timeseries import TimeSeries
from astropy.utils.masked import Masked
from hypothesis import given
from hypothesis import strategies as st

from dtvet.errors import InputError
from dtvet.io.convert import as_light_curve
from dtvet.io.read import read_file
from tests.ioproducts import DEPTH, days, depth_of, dipped

TIME = days()
FLUX = 300 * dipped(TIME)
FIRST = np.arange(TIME.size) == 0


@pytest.mark.parametrize(
    "arguments",
    [
        (TIME.tolist(), np.where(FIRST, np.nan, FLUX).tolist()),
        (TIME[::-1], np.ma.array(FLUX, mask=FIRST)[::-1], 0.03),
        (TIME * 24 * u.h, Masked(FLUX * u.electron / u.s, FIRST)),
        (TIME[1:], (9 - 2.5 * np.log10(FLUX[1:])) * u.mag),
        (pd.Series(TIME), pd.Series(FLUX).mask(FIRST)),
        (pd.DataFrame({"flux": FLUX}, pd.Index(TIME, name="time"))[1:],),
    ],
)
def test_arrays_of_every_kind(arguments):
    curve = as_light_curve(*arguments, star_id="tic 05")
    assert curve.time == pytest.approx(TIME[1:]) and curve.time_offset is None
    assert depth_of(curve) == pytest.approx(DEPTH, rel=0.01) and curve.star_id == "TIC 5"


def test_a_time_series_keeps_its_dates():
    series = TimeSeries(time=Time(TIME + 58000, format="mjd"), data={"sap_flux": FLUX * u.Jy})
    curve = as_light_curve(series)
    assert curve.time + curve.time_offset == pytest.approx(TIME + 2458000.5, abs=1e-8)


@pytest.mark.filterwarnings("ignore")
def test_a_lightkurve_object_reads_like_its_file(data):
    lightkurve = pytest.importorskip("lightkurve", reason='needs pip install ".[lightkurve]"')
    path = next((data / "formats").glob("hlsp_tess-spoc*s0001*"))
    theirs, ours = as_light_curve(lightkurve.read(path).normalize("ppm")), read_file(path)
    assert (theirs.star_id, theirs.time_offset, theirs.star.teff) == ("TIC 38846515", 2457000, 6733)
    assert theirs.time == pytest.approx(ours.time, abs=1e-8)
    assert theirs.flux == pytest.approx(ours.flux, abs=1e-6)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ((TIME, FLUX * np.nan), "every row is NaN"),
        (([], []), "no rows"),
        ((TIME, FLUX[1:]), "differ in length"),
        ((TIME, np.ones((600, 2))), "one-dimensional"),
        ((TIME,), "give times and fluxes"),
        ((TIME, FLUX - 300), "about or below zero"),
    ],
)
def test_what_cannot_be_used_says_why(arguments, cause):
    with pytest.raises(InputError, match=cause):
        as_light_curve(*arguments)


@given(st.lists(st.tuples(st.integers(0, 20), st.floats(1, 2) | st.just(np.nan)), max_size=40))
def test_times_rise_strictly_whatever_their_order(points):
    time, flux = np.array([*points, (21, 1.5)]).T
    curve = as_light_curve(time, flux, 0.1)
    assert curve.time.tolist() == sorted(set(time[np.isfinite(flux)]))
    assert as_light_curve(time[::-1], flux[::-1], 0.1).flux == pytest.approx(curve.flux)
