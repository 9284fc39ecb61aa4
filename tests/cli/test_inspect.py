"""`dtvet inspect`, and the reading options that it shares with `dtvet run`."""

import json

import numpy as np
import pytest

from dtvet.io.products import MISSION_MASKS
from tests.cli.invoke import check_dtvet, run_dtvet, write_columns, write_text
from tests.ioproducts import days, pixel_file, qlp, spoc

TIME = 1500 + np.arange(12) / 8
FLUX = 1 + np.arange(12) % 3 / 1000


def inspect_json(path, *options):
    return json.loads(check_dtvet("inspect", path, "--json", *options))


@pytest.fixture
def product_path(tmp_path):
    time, quality = days(1500.0, 600, 2.0), np.zeros(600, int)
    time[-1] = np.nan
    quality[[0, 1, 300]] = [1, 32, 32]
    cards = {"TEFF": 5432.125, "RADIUS": 0.9, "RA_OBJ": 10.5, "DEC_OBJ": -20.25, "EXPTIME": 96.0}
    return spoc(tmp_path / "a.fits", 77, 14, time, quality, **cards)


def test_inspect_json_reports_every_field(product_path):
    assert inspect_json(product_path) == {
        "star_id": "TIC 77",
        "product": "SPOC",
        "survey": "TESS",
        "segments": ["sector 14"],
        "time_column": "TIME",
        "flux_column": "PDCSAP_FLUX",
        "value_kind": "flux",
        "n_points": 596,
        "first_time": pytest.approx(1500 + 2 / 720, abs=1e-9),
        "last_time": pytest.approx(1500 + 598 / 720, abs=1e-9),
        "time_offset": 2457000,
        "cadence_seconds": 120,
        "exposure_seconds": 96,
        "dropped": {"no time": 1, "quality flag": 3},
        "quality_mask": MISSION_MASKS["TESS"],
        "momentum_dumps": 2,
        "extras": [],
        "star": {"teff": 5432.125, "radius": 0.9, "ra": 10.5, "dec": -20.25, "flux_share": 1},
        "notes": [],
        "n_stars": 1,
    }


def test_inspect_text_has_one_line_per_json_field(product_path):
    lines = dict(
        line.split(maxsplit=1) for line in check_dtvet("inspect", product_path).splitlines()
    )
    assert list(lines) == list(inspect_json(product_path))
    assert lines["star_id"] == "TIC 77"
    assert lines["segments"] == "sector 14"
    assert lines["dropped"] == "no time 1; quality flag 3"
    assert lines["star"] == "teff 5432.125; radius 0.9; ra 10.5; dec -20.25; flux_share 1"
    assert lines["notes"] == "none"


def test_inspect_reports_unknown_values_for_single_row_table(tmp_path):
    path = write_text(tmp_path / "single.csv", "time,flux\n1.5,1.0\n")
    facts = inspect_json(path)
    assert (facts["star_id"], facts["product"], facts["n_stars"]) == ("single", "CSV", 1)
    unknown = [name for name, value in facts.items() if value is None]
    assert unknown == ["survey", "time_offset", "cadence_seconds", "quality_mask"]
    assert "time_offset      unknown\n" in check_dtvet("inspect", path)


def test_inspect_reports_extras_and_pixel_files(tmp_path):
    assert inspect_json(qlp(tmp_path / "a.fits"))["extras"] == ["flux_large", "flux_small"]
    assert inspect_json(pixel_file(tmp_path / "b.fits"))["value_kind"] == "pixels"


def test_inspect_star_option_selects_from_multi_star_table(tmp_path):
    path = write_columns(tmp_path / "a.csv", "tic,time,flux", [9] * 5 + [4] * 7, TIME, FLUX)
    first, selected = inspect_json(path), inspect_json(path, "--star", "tic004")
    assert (first["star_id"], first["n_points"], first["n_stars"]) == ("TIC 9", 5, 2)
    assert (selected["star_id"], selected["first_time"]) == ("TIC 4", TIME[5])
    status, _, stderr = run_dtvet("inspect", path, "--star", "TIC 5")
    assert status == 1 and "no rows for TIC 5" in stderr


@pytest.mark.parametrize(
    ("option", "expected"),
    [
        ("btjd", 2457000),
        ("BKJD", 2454833),
        ("mjd", 2400000.5),
        ("bjd", 0),
        ("jd", 0),
        ("2450000.25", 2450000.25),
    ],
)
def test_time_offset_option_accepts_names_and_numbers(tmp_path, option, expected):
    path = write_columns(tmp_path / "a.csv", "time,flux", TIME, FLUX)
    assert inspect_json(path, "--time-offset", option)["time_offset"] == expected


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (("--time-offset", "tomorrow"), "'tomorrow' is not a number of days"),
        (("--time-offset", "inf"), "finite"),
        (("--value-kind", "lumens"), "invalid choice"),
    ],
)
def test_invalid_reading_option_exits_with_status_2(product_path, options, message):
    status, stdout, stderr = run_dtvet("inspect", product_path, *options)
    assert (status, stdout) == (2, "") and message in stderr


@pytest.mark.parametrize("value_option", ["--value-column", "--flux-column"])
def test_column_options_accept_names_and_indices(tmp_path, value_option):
    errors = [0.01] * 11 + [0]
    path = write_columns(tmp_path / "a.csv", "a,b,c", errors, 12 + FLUX, TIME)
    assert run_dtvet("inspect", path).status == 1
    options = ("--time-column", "2", value_option, "B", "--value-kind", "magnitude")
    facts = inspect_json(path, *options, "--error-column", "0")
    assert (facts["time_column"], facts["flux_column"]) == ("c", "b")
    assert (facts["value_kind"], facts["dropped"]) == ("magnitude", {"no error": 1})
    status, _, stderr = run_dtvet("inspect", path, *options, "--error-column", "3")
    assert status == 1 and "has no column '3'" in stderr


def test_none_disables_error_and_id_columns(tmp_path):
    columns = (["x"] * 6 + ["y"] * 6, TIME, FLUX, [0] + [0.01] * 11)
    path = write_columns(tmp_path / "a.csv", "object,time,flux,flux_err", *columns)
    assert inspect_json(path)["n_points"] == 5
    assert inspect_json(path, "--error-column", "none")["n_points"] == 6
    facts = inspect_json(path, "--id-column", "none")
    assert (facts["star_id"], facts["n_points"], facts["n_stars"]) == ("a", 11, 1)


def test_inspect_reports_note_for_uncorrected_flux(product_path):
    facts = inspect_json(product_path, "--value-column", "SAP_FLUX")
    assert (facts["flux_column"], facts["star"]["flux_share"]) == ("SAP_FLUX", 0.5)
    assert facts["notes"] == ["used SAP_FLUX, which is not corrected for systematics"]


def test_inspect_exits_with_status_1_for_missing_file(tmp_path):
    status, stdout, stderr = run_dtvet("inspect", tmp_path / "absent.fits")
    assert (status, stdout) == (1, "") and "absent.fits: no such file" in stderr
