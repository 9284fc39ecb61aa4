"""Units, column names and codes in tables of stars, ephemerides and labels."""

from dataclasses import asdict
from math import isnan

import astropy.constants as const
import astropy.units as u
import numpy as np
import pytest

from dtvet.errors import InputError
from dtvet.io.ephemerides import read_ephemerides
from dtvet.io.labels import read_labels
from dtvet.io.read import read_file
from dtvet.io.stars import read_neighbours, read_stars, with_parameters
from tests.cli.invoke import write_text
from tests.ioproducts import spoc

STAR_VALUES = {"teff": 5800, "logg": 4.25, "radius": 1.25, "mass": 1.125, "mag": 10.5, "ra": 63.5}
STAR_VALUES |= {"dec": -69.25, "bp_rp": 0.75, "luminosity": 1.75, "j_mag": 9.75, "h_mag": 9.5}
STAR_VALUES |= {"flux_share": 0.625}


@pytest.fixture
def write_table(tmp_path):
    return lambda text: write_text(tmp_path / "table.csv", text)


@pytest.mark.parametrize(
    "header",
    [
        ",".join(STAR_VALUES),
        "st_teff,st_logg,st_rad,st_mass,st_tmag,RA (deg),Dec (deg),color,lum,sy_jmag,sy_hmag,"
        "Flux share",
    ],
)
def test_stars_table_fills_every_parameter(write_table, tmp_path, header):
    path = write_table(f"star_id,{header}\nTIC 1,{','.join(map(str, STAR_VALUES.values()))}\n")
    curve = with_parameters(read_file(spoc(tmp_path / "a.fits")), read_stars(path)["TIC 1"])
    assert asdict(curve.star) == STAR_VALUES | {"assumed": ()}


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("ra,dec", "04:14:36,-00:30:36"),
        ("ra,dec", "4h14m36s,-0d30m36s"),
        ("ra,dec", "63d39m00s,-0.51"),
        ("ra (hours),dec", "4.243333333,-0.51"),
    ],
)
def test_coordinates_are_converted_to_degrees(write_table, header, cells):
    (neighbour,) = read_neighbours(write_table(f"{header},mag\n{cells},12\n"))
    assert neighbour == ("row 1", pytest.approx(63.65), pytest.approx(-0.51), 12)


def test_planet_radius_and_sentinels_are_not_stellar_parameters(write_table):
    star = read_stars(write_table("tic,teff,mag,radius (R_Earth)\n1,-999,99.99,2.5\n"))["TIC 1"]
    assert np.isnan([star.teff, star.mag, star.radius]).all()


@pytest.mark.parametrize(
    ("header", "cells"),
    [
        ("period_hours,epoch_mjd,duration_minutes", "72,58500.5,180"),
        ("period,epoch_bkjd,duration_days", "3,3668,0.125"),
        ("period,epoch_btjd,duration", "3,2458501,3"),
        ("koi_period,koi_time0bk,koi_duration", "3,3668,3"),
        ("tce_period,tce_time0bt,tce_duration", "3,1501,3"),
        ("period,T0 (BJD-2450000),dur", "3,8501,0.125"),
    ],
)
def test_ephemeris_units_are_converted_to_days_and_bjd(write_table, header, cells):
    (signal,) = read_ephemerides(write_table(f"star_id,{header}\nTIC 1,{cells}\n"))
    assert (signal.period, signal.duration) == pytest.approx((3, 0.125))
    assert signal.epoch_bjd == 2458501


def test_ephemeris_errors_depth_position_and_disposition(write_table):
    header = "tic,TOI,Period (h),Period (h) err,t0,t0_err,Depth (ppm),ra,dec"
    rows = "1,7.01,72,-0.24,1501,0.002,850,10.5,-20.5,KP,FP\n2,,-1,,1501,,,,,,fa\n"
    path = write_table(f"{header},TFOPWG Disposition,TESS Disposition\n{rows}")
    first, second = read_ephemerides(path)
    assert (first.name, first.disposition, first.ruled_out) == ("TOI 7.01", "KP", False)
    assert (first.period_error, first.epoch_error) == pytest.approx((0.01, 0.002))
    assert (first.depth_ppm, first.ra, first.dec) == (850, 10.5, -20.5)
    assert (second.name, second.disposition, second.ruled_out) == ("TIC 2", "FA", True)
    assert isnan(second.period) and isnan(second.epoch_bjd)


@pytest.mark.parametrize(
    ("header", "epoch", "star_id"),
    [
        ("KIC,period,bjd0,pwidth,morph", 58501, "KIC 7"),
        ("tess_id,period,bjd0,prim_width_pf,morph_coeff", 1501, "TIC 7"),
    ],
)
def test_binary_catalogues_give_bjd_and_duration(write_table, header, epoch, star_id):
    (signal,) = read_ephemerides(write_table(f"{header}\n7,4,{epoch},0.05,0.3\n"))
    assert (signal.name, signal.disposition) == (f"{star_id} (binary)", "EB")
    assert (signal.epoch_bjd, signal.duration) == (2458501, 0.2)


def test_missing_duration_is_central_solar_transit_and_long_one_is_clipped(write_table, tmp_path):
    path = write_table("tic,period,epoch_bjd,duration_hours\n1,8,2458501,\n1,0.6,2458501,12\n")
    curve = read_file(spoc(tmp_path / "a.fits"))
    missing, clipped = (signal.ephemeris(curve) for signal in read_ephemerides(path))
    semi_major_axis = (const.GM_sun * (8 * u.d / 2 / np.pi) ** 2) ** (1 / 3)
    expected_days = 8 / np.pi * float(const.R_sun / semi_major_axis)
    assert missing.duration == pytest.approx(expected_days, rel=0.01)
    assert (clipped.epoch, clipped.duration) == pytest.approx((1500.4, 0.2))


def test_negative_period_is_refused(write_table):
    with pytest.raises(InputError, match=r"line 2.*above zero"):
        read_ephemerides(write_table("tic,period,t0\n1,-3.5,1500\n"))


def test_dispositions_map_to_documented_labels(write_table):
    expected = {"PC": "planet", "CP": "planet", "KP": "planet", "EB": "binary", "FP": "binary"}
    expected |= {"V": "variable", "FA": "junk", "IS": "junk", "APC": "unsure"}
    table = read_labels(write_table("star_id,label\n" + "".join(f"TIC 1,{c}\n" for c in expected)))
    assert [row.cells["label", ""] for row in table.rows] == list(expected.values())


def test_unitless_duration_above_24_is_ambiguous(write_table):
    with pytest.raises(InputError, match="unit of column duration is ambiguous"):
        read_ephemerides(write_table("tic,period,t0,duration\n1,9,1500,180\n"))


def test_neighbours_exclude_tic_artifacts(write_table):
    text = "ID,ra,dec,Tmag,disposition\n1,10,20,12,Artifact\n2,10,20,13,\n"
    assert [star.star_id for star in read_neighbours(write_table(text))] == ["TIC 2"]


def test_epoch_in_mission_time_is_accepted_years_from_light_curve(write_table, tmp_path):
    (signal,) = read_ephemerides(write_table("tic,period,t0\n1,2,3501.25\n"))
    assert signal.ephemeris(read_file(spoc(tmp_path / "a.fits"))).epoch == 1501.25
