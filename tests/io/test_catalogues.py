from math import isnan

import numpy as np
import pandas as pd
import pytest
from astropy.coordinates import SkyCoord

from dtvet.errors import InputError, SearchError
from dtvet.io.convert import as_light_curve
from dtvet.io.ephemerides import read_ephemerides
from dtvet.io.labels import read_labels
from dtvet.io.stars import find_star, read_neighbours, read_stars, with_parameters
from dtvet.lightcurve import Star
from tests.ioproducts import days, dipped


@pytest.fixture
def table(tmp_path):
    def write(text):
        (tmp_path / "table.csv").write_text(text, "utf-8")
        return tmp_path / "table.csv"

    return write


def curve(offset=2457000.0, **known):
    return as_light_curve(days(), dipped(days()), time_offset=offset, star=Star(**known))


@pytest.mark.parametrize(
    "text",
    [
        "star_id,teff,radius,dec\nTIC 12,5800,1.27,-69.5\n",
        "My stars\n\nTIC ID;Teff (K);Radius;Dec\n12;5.800;1,27;−69,5\n",
        'dec,Star ID,TEFF,R_star\n-69:30:00,tic012,"5,800",1.27\n',
        "star_id teff radius dec mass\nTIC 12 5800 1.27 -69.5 -1\n",
        "ID,Tmag,Teff,rad,dec\n12,,5800,1.27,-69.5\n",
        "star_id,teff,radius,dec\n12,5800,,\n12,1000,1.27,-69.5\n",
    ],
)
def test_stars_tables(table, text):
    star = find_star(read_stars(table(text)), "TIC 12")
    assert (star.teff, star.radius, star.dec) == (5800, 1.27, -69.5) and isnan(star.mass)


def test_a_table_wins_only_where_it_has_a_value():
    own = curve(teff=5000.0, radius=1.0, mass=1.4, flux_share=0.7, assumed=("radius",))
    star = with_parameters(own, Star(radius=2.0)).star
    assert (star.teff, star.radius, star.flux_share, star.assumed) == (5000, 2, 0.7, ())


@pytest.mark.parametrize(
    ("reader", "text", "cause"),
    [
        (read_stars, "star_id,radius\nTIC 1,696000\n", "line 2, column radius.*impossible"),
        (read_stars, "teff,radius\n5000,1\n", "no star_id column"),
        (read_stars, "star_id,teff\nTIC 1,5000\n,6000\n", "line 3.*names no star"),
        (read_stars, "star_id,hue\nTIC 1,5\n", "none of the columns"),
        (read_ephemerides, "tic,period\n1,3.2\n", "no epoch_bjd column"),
        (read_ephemerides, "tic,period,t0\n1,#DIV/0!,1500\n", "above zero"),
        (read_ephemerides, 'tic,period,t0\n1,"3,288",1500.5\n', "ambiguous: write 3.288 or 3288"),
        (read_ephemerides, "tic,period,t0,duration\n1,9,1500,0.6\n", "unit.*ambiguous"),
        (read_stars, 'star_id,note,teff\nTIC 1,"a\nb",5000\n,c,6000\n', "line 4.*names no star"),
        (read_neighbours, "ra,dec\n1.5,2.5\n", "no mag column"),
    ],
)
def test_a_bad_table_gets_its_line_and_cause(table, reader, text, cause):
    with pytest.raises(InputError, match=cause):
        reader(table(text))


def test_a_name_that_is_not_utf8_is_refused_and_not_mangled(tmp_path):
    (tmp_path / "a.csv").write_bytes("star_id,teff\nBételgeuse,3600\n".encode("latin-1"))
    with pytest.raises(InputError, match=r"line 2.*UTF-8"):
        read_stars(tmp_path / "a.csv")


def test_neighbours_leave_out_the_tics_artefacts(table):
    text = "ID,ra,dec,Tmag,disposition\n1,10,20,12,\n2,10,20,13,DUPLICATE\n3,10,20,,\n"
    assert read_neighbours(table(text)) == [("TIC 1", 10, 20, 12)]


@pytest.mark.parametrize(
    "text",
    [
        "star_id,period_days,epoch_bjd,duration_hours\nTIC 12,2,2459001,4.8\n",
        "tic,Period (h),T0 (BTJD),Duration (d)\n12,48,2001,0.2\n",
        "tic,period,t0,duration\n12,2,2001,0.2\n",
        "# Archive\ntoi,tid,pl_orbper,pl_tranmid,pl_trandurh\n101.10,12,2,2458327,4.8\n",
    ],
)
def test_an_ephemeris_lands_on_the_curves_dips(table, text):
    (signal,) = read_ephemerides(table(text))
    found = signal.ephemeris(curve())
    assert (found.period, found.epoch, found.duration) == pytest.approx((2, 1501, 0.2))
    assert signal.star_id == "TIC 12" and signal.name in ("TIC 12", "TOI 101.10")


def test_an_epoch_in_an_unknown_system_is_not_guessed(table):
    full, reduced, single = read_ephemerides(table("tic,p,t0\n1,2,2458501\n1,2,58501\n1,0,1505\n"))
    with pytest.raises(SearchError, match="--time-offset"):
        full.ephemeris(curve(offset=None))
    with pytest.raises(SearchError, match="ambiguous"):
        reduced.ephemeris(curve())
    assert single.ephemeris(curve()).single and single.ephemeris(curve()).duration > 0


def test_labels_take_other_tools_codes_and_several_vetters(table):
    rows = read_labels(table("tic,disposition,comment\n1,PC.,'=deep\n2,eb,\n3,,\n")).rows
    assert [(r.star_id, r.cells["label", ""], r.cells["comment", ""]) for r in rows] == [
        ("TIC 1", "planet", "=deep"),
        ("TIC 2", "binary", ""),
        ("TIC 3", "", ""),
    ]
    (row,) = read_labels(table("star_id,candidate,label_ann,label_bo\nTIC 1,2,planet,junk\n")).rows
    assert row.cells == {("label", "ann"): "planet", ("label", "bo"): "junk"}
    assert row.signal.number == 2


@pytest.mark.parametrize(
    ("pattern", "period", "epoch", "offset"),
    [
        ("exofop_toi*", "Period (days)", "Epoch (BJD)", 0),
        ("exofop_ctoi*", "Period (days)", "Transit Epoch (BJD)", 0),
        ("koi*", "koi_period", "koi_time0bk", 2454833),
        ("kepler_eb*", "period", "bjd0", 2400000),
        ("tess_ebs*", "period", "bjd0", 2457000),
    ],
)
def test_the_real_catalogues_read_as_pandas_reads_them(data, pattern, period, epoch, offset):
    (path,) = (data / "catalogues").glob(pattern)
    theirs = pd.read_csv(path, comment=None if "exofop" in pattern else "#")
    ours = pd.DataFrame(map(vars, read_ephemerides(path)))
    np.testing.assert_allclose(ours["period"], theirs[period].where(theirs[period] > 0))
    np.testing.assert_allclose(ours["epoch"], theirs[epoch] + offset, rtol=1e-14)
    assert 0.05 < ours["duration"].median() < 0.3
    if pattern == "exofop_toi*":
        sky = SkyCoord(theirs["RA"][:50], theirs["Dec"][:50], unit=("hourangle", "deg"))
        np.testing.assert_allclose(ours[["ra", "dec"]][:50].T, [sky.ra.deg, sky.dec.deg])
