"""Exact conversions of values, errors, times and flags in light-curve tables."""

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from astropy.time import Time

from dtvet.errors import InputError
from dtvet.io.read import AmbiguousTable, ReadOptions, inspect_file, read_file
from tests.cli.invoke import write_columns, write_text

TIME = 1500 + np.arange(9) / 32
FLUX = np.array([1, 1, 1, 0.75, 1, 1, 1.125, 1, 1])
ONES = np.ones(9)


@pytest.fixture
def inspect_columns(tmp_path):
    def write_and_inspect(header, *columns, **options):
        path = write_columns(tmp_path / "lc.csv", header, *columns)
        return inspect_file(path, ReadOptions(**options))

    return write_and_inspect


@pytest.mark.parametrize(
    ("kind", "scale"), [("relative", 1), ("percent", 100), ("ppt", 1e3), ("ppm", 1e6)]
)
def test_relative_units_scale_values_and_errors(inspect_columns, kind, scale):
    columns = (TIME, scale * (FLUX - 1), scale * ONES / 64)
    curves = [inspect_columns("time,flux,flux_err", *columns, value_kind=kind).curve]
    if kind != "relative":
        unit = kind.replace("percent", "%")
        curves.append(inspect_columns(f"time,flux ({unit}),flux_err", *columns).curve)
    for curve in curves:
        assert curve.flux == pytest.approx(FLUX) and curve.error == pytest.approx(ONES / 64)


@pytest.mark.parametrize(
    ("header", "scale"),
    [("time,mag,e_mag", 1), ("time,V (mag),error", 1), ("time,mmag,err", 1000)],
)
def test_magnitudes_and_errors_follow_pogson_relation(inspect_columns, header, scale):
    magnitudes = 12.5 * (scale == 1) - 2.5 * np.log10(FLUX)
    options = {"value_column": "1"}
    reading = inspect_columns(header, TIME, scale * magnitudes, scale * 0.02 * ONES, **options)
    assert reading.value_kind == "magnitude" and reading.curve.flux == pytest.approx(FLUX)
    assert reading.curve.error == pytest.approx(FLUX * 0.02 / 1.0857362)


def test_value_kind_option_does_not_override_self_describing_column(inspect_columns):
    reading = inspect_columns("time,mag", TIME, 12 * FLUX, value_kind="flux")
    assert reading.curve.notes == ("column mag holds magnitude, not flux",)
    assert inspect_columns("time,flux", TIME, FLUX, value_kind="magnitude").value_kind == "flux"
    named = inspect_columns("time,mag", TIME, 12 * FLUX, value_column="mag", value_kind="flux")
    assert named.curve.flux == pytest.approx(FLUX)


@pytest.mark.parametrize(
    ("flux_level", "ambiguous_level"), [(1.015, 1.03), (0.985, 0.97), (45, 35)]
)
def test_unnamed_values_are_flux_only_near_one_or_above_40(
    inspect_columns, flux_level, ambiguous_level
):
    curve = inspect_columns("", TIME, flux_level * FLUX).curve
    assert f"as flux, since its median is {flux_level}" in curve.notes[-1]
    with pytest.raises(AmbiguousTable, match="flux against magnitude"):
        inspect_columns("", TIME, ambiguous_level * FLUX)


@pytest.mark.parametrize(
    ("name", "missing_values"), [("flux", [0, -99, -999, -9999, 1e31]), ("mag", [99.99, -99])]
)
def test_sentinel_values_are_dropped(inspect_columns, name, missing_values):
    reading = inspect_columns(
        f"time,{name}", np.arange(20) / 32, [*missing_values, *[12] * 20][:20]
    )
    assert reading.dropped == {"no value": len(missing_values)}


def test_mostly_missing_errors_are_estimated_from_scatter(inspect_columns):
    flux = 200 * (1 + np.random.default_rng(0).normal(0, 0.003, 2000))
    errors = np.where(np.arange(2000) < 900, 2.0, np.nan)
    curve = inspect_columns("time,flux,flux_err", np.arange(2000) / 48, flux, errors).curve
    assert curve.error[:900] == pytest.approx(0.01, rel=1e-3)
    assert curve.error[900:] == pytest.approx(np.full(1100, 0.003), rel=0.1)


def test_simultaneous_points_are_weighted_by_inverse_variance(inspect_columns):
    time, flux = [*TIME, TIME[3], TIME[0]], [*FLUX, 0.5, 1]
    reading = inspect_columns("time,flux,flux_err", time, flux, [*ONES / 10, 0.2, 0.1])
    assert (reading.n_points, reading.dropped) == (10, {"repeated row": 1})
    assert reading.curve.time.tolist() == TIME.tolist()
    assert reading.curve.flux[3] == pytest.approx((100 * 0.75 + 25 * 0.5) / 125)
    assert reading.curve.error[[0, 3]] == pytest.approx([0.1, 125**-0.5])


@pytest.mark.parametrize(("unit", "per_day"), [("s", 86400), ("min", 1440), ("h", 24), ("d", 1)])
def test_time_units_are_converted_to_days(inspect_columns, unit, per_day):
    for header in (f"time ({unit}),flux", f"time,flux\n{unit},e-/s"):
        curve = inspect_columns(header, TIME * per_day, FLUX).curve
        assert curve.time == pytest.approx(TIME, abs=1e-9)


@pytest.mark.parametrize(
    ("header", "expected_offset", "expected_survey"),
    [
        ("bkjd", 2454833, "Kepler"),
        ("tbjd", 2457000, "TESS"),
        ("Time [BJD - 2400000.5]", 2400000.5, ""),
        ("# BJDREFI = 2454833\n# BJDREFF = 0.25\ntime", 2454833.25, ""),
        ("# JDREF = 2450000\ntime", 2450000, ""),
        ("# MJDREF = 50000\ntime", 2450000.5, ""),
        ("# BJDREFI = 0\n# mission: k2\ntime", 77, "K2"),
    ],
)
def test_stated_time_offset_overrides_option(
    inspect_columns, header, expected_offset, expected_survey
):
    curve = inspect_columns(f"{header},flux", TIME, FLUX, time_offset=77.0).curve
    assert (curve.time_offset, curve.survey) == (expected_offset, expected_survey)


def test_full_julian_dates_ignore_time_offset_option(inspect_columns):
    curve = inspect_columns("hjd,flux", TIME + 2450000, FLUX, time_offset=2457000.0).curve
    assert curve.time[0] + curve.time_offset == 2451500
    assert curve.notes == ("the times in hjd were not corrected to the barycentre",)
    assert inspect_columns("bjd,flux", TIME + 2450000, FLUX).curve.notes == ()


@pytest.mark.parametrize("form", ["parquet", "mjd", "isot"])
def test_timestamp_columns_become_julian_dates(tmp_path, form):
    times = Time(58000.25 + np.arange(9) / 32, format="mjd")
    if form == "parquet":
        pd.DataFrame({"time": times.datetime, "flux": FLUX}).to_parquet(tmp_path / "a")
    else:
        times.format = form
        Table({"time": times, "flux": FLUX}).write(tmp_path / "a", format="ascii.ecsv")
    curve = read_file(tmp_path / "a")
    assert curve.time + curve.time_offset == pytest.approx(times.jd, abs=1e-8, rel=0)


def test_invalid_date_is_refused_with_its_line(inspect_columns):
    with pytest.raises(InputError, match=r"line 3.*is not a date"):
        inspect_columns("time,flux", ["2020-01-01T00:00", "2020-13-01T00:00"], [1, 1])


@pytest.mark.parametrize(
    ("comment", "step_minutes", "expected_seconds"),
    [("", 45, 2700), ("", 90, 60), ("# EXPTIME = 100\n", 45, 100), ("# EXPTIME = 900\n", 5, 300)],
)
def test_exposure_is_cadence_unless_shorter_or_sparse(
    inspect_columns, comment, step_minutes, expected_seconds
):
    curve = inspect_columns(comment + "time,flux", np.arange(9) * step_minutes / 1440, FLUX).curve
    assert curve.exposure * 86400 == pytest.approx(expected_seconds * ONES)


@pytest.mark.parametrize(
    ("header", "flags", "dropped_indices"),
    [
        ("btjd,flux,quality", [0, 1, 32, 64, 128, 4096, 0, 0, 0], [1, 2, 4]),
        ("bkjd,flux,quality", [0, 1, 32, 64, 128, 16, 2**20, 0, 0], [1, 2, 6]),
        ("time,flux,quality", [0, 64, 0, 4096, 0, 0, 0, 0, 0], [1, 3]),
        ("time,flux,quality", [1, 1, 1, 1, 1, 0, 0, 0, 0], []),
        ("mjd,mag,catflags", [0, 32768, 4, 32769, 16384, 0, 0, 0, 0], [1, 3]),
    ],
    ids=["TESS", "Kepler", "no mission", "mostly set", "ZTF"],
)
def test_quality_flags_follow_mission(inspect_columns, header, flags, dropped_indices):
    curve = inspect_columns(header, TIME, FLUX, flags).curve
    assert curve.time.tolist() == np.delete(TIME, dropped_indices).tolist()
    assert curve.dumps.tolist() == ([TIME[2]] if 32 in flags else [])


@pytest.mark.parametrize(
    ("header", "expected"),
    [
        ("hjd,flux2,tamflux2,tamflux2_err", ("SuperWASP", "SuperWASP", "flux")),
        ("hjd,camera,mag,mag_err", ("ASAS-SN", "ASAS-SN", "magnitude")),
        ("bjd_tdb,rel_flux_C2,rel_flux_T1,rel_flux_err_T1", ("AstroImageJ", "", "flux")),
        ("rjd,stf,aep_001,aie_001", ("HAT", "HAT", "magnitude")),
        ("time,sap_flux,pdcsap_flux,pdcsap_flux_err", ("CSV", "", "flux")),
        ("time,mag,flux,sigma", ("CSV", "", "flux")),
    ],
)
def test_survey_tables_use_documented_columns(inspect_columns, header, expected):
    reading = inspect_columns(header, TIME, 7 * ONES, FLUX, ONES / 64)
    assert (reading.product, reading.curve.survey, reading.value_kind) == expected
    assert reading.flux_column == header.split(",")[2]
    expected_error = 1 / 64 / (1.0857362 if reading.value_kind == "magnitude" else 1)
    assert reading.curve.error[0] == pytest.approx(expected_error)


def test_error_of_raw_flux_is_not_used_for_corrected_flux(inspect_columns):
    curve = inspect_columns("time,flux,flux_err,corr_flux", TIME, 900 * ONES, 30 * ONES, FLUX).curve
    assert curve.flux == pytest.approx(FLUX) and curve.error.max() < 1


def test_headerless_columns_are_assigned_only_when_unambiguous(inspect_columns):
    assert inspect_columns("", FLUX, TIME).time_column == "1"
    assert inspect_columns("", TIME, FLUX, ONES / 64).curve.error == pytest.approx(ONES / 64)
    with pytest.raises(AmbiguousTable, match="--value-column"):
        inspect_columns("", TIME, FLUX, FLUX)


def test_multi_star_table_splits_errors_flags_and_extras(tmp_path):
    columns = ([1, 2] * 9, TIME.repeat(2), FLUX.repeat(2), [0.25, 0.5] * 9, [3, 4] * 9)
    header = "tic,btjd,flux,flux_err,sap_bkg,quality"
    path = write_columns(tmp_path / "a.csv", header, *columns, [0, 32] + [0] * 16)
    curve = inspect_file(path, star_id="TIC 2").curve
    assert (curve.error.tolist(), curve.extras["background"].tolist()) == ([0.5] * 8, [4] * 8)
    assert curve.dumps.tolist() == [TIME[0]]
    with pytest.raises(InputError, match="holds 2 stars"):
        read_file(path)
    write_text(path, path.read_text().replace(",0.5,", ",0.125,"))
    assert inspect_file(path, star_id="TIC 2").curve.error[0] == 0.125


def test_comments_and_file_name_identify_star_and_segment(tmp_path):
    comments = "# tic_id: 5; sector: 3\n# camera = 4\n# Teff = '4500'\n"
    curve = read_file(write_columns(tmp_path / "KIC9.csv", comments + "time,flux", TIME, FLUX))
    assert (curve.star_id, curve.survey, curve.star.teff) == ("TIC 5", "TESS", 4500)
    (segment,) = curve.segments
    assert (segment.name, segment.start, segment.end) == ("sector 3", TIME[0], TIME[-1])
    assert segment.field.endswith("sector 3 camera 4")
    expected = {"ktwo201367065-c01_llc": "EPIC 201367065", "kic_007": "KIC 7", "TIC5_b": "TIC5_b"}
    expected["hlsp_k2sff_k2_lightcurve_201367065-c01_kepler_v1_llc"] = "EPIC 201367065"
    for stem, star_id in expected.items():
        path = write_columns(tmp_path / f"{stem}.csv", "time,flux", TIME, FLUX)
        assert read_file(path).star_id == star_id
