"""Cell syntax, text layouts, and files that are refused for their type or size."""

import gzip

import numpy as np
import pandas as pd
import pytest

from dtvet.errors import InputError
from dtvet.io import limits
from dtvet.io.discover import find_files, group_by_star
from dtvet.io.ephemerides import read_ephemerides
from dtvet.io.read import inspect_file, read_file
from dtvet.io.stars import read_stars
from tests.cli.invoke import write_columns, write_text
from tests.ioproducts import days, spoc, write_fits

TIME = 1500 + np.arange(6) / 32


@pytest.mark.parametrize(
    ("cell", "expected"),
    [
        ("5.8D3", 5800),
        ("5'800", 5800),
        ("5 800.5", 5800.5),
        ("+5800.", 5800),
        ("\N{FULLWIDTH DIGIT FIVE}800", 5800),
        (">7000", np.nan),
        ("INDEF", np.nan),
        ("inf", np.nan),
        ("#N/A", np.nan),
    ],
)
def test_number_cell_syntax(tmp_path, cell, expected):
    path = write_text(tmp_path / "a.csv", f"star_id,teff,radius\nTIC 1,{cell},1.5\n")
    assert read_stars(path)["TIC 1"].teff == pytest.approx(expected, nan_ok=True)


def test_ipac_cells_may_be_blank_or_contain_spaces(tmp_path):
    lines = (
        "| star   | period | t0     | duration |",
        "| char   | real   | real   | real     |",
        "|        | d      | d      | min      |",
        "  WASP 1            1500.25  180       ",
        "  HAT 2    3.5      1501.25  90        ",
    )
    first, second = read_ephemerides(write_text(tmp_path / "a.tbl", "\n".join(lines) + "\n"))
    assert (first.star_id, first.epoch, first.duration) == ("WASP 1", 1500.25, 0.125)
    assert np.isnan(first.period) and (second.star_id, second.period) == ("HAT 2", 3.5)


def test_hat_file_uses_listed_columns_and_best_aperture(tmp_path):
    names = ("rjd", "stf", "aep_001", "aie_001", "aep_002", "aie_002")
    listing = [f"# {index:03} - {name} - text" for index, name in enumerate(names)]
    header = "\n".join(["# lcbestaperture = 002", *listing])
    columns = (TIME, [5] * 6, [12] * 6, [0.5] * 6, [13] * 6, [0.01] * 6)
    reading = inspect_file(write_columns(tmp_path / "a.csv", header, *columns))
    assert (reading.product, reading.flux_column) == ("HAT", "aep_002")
    assert reading.curve.error == pytest.approx(0.01 / 1.0857362)


def test_last_text_column_of_headerless_table_separates_levels(tmp_path):
    path = write_columns(tmp_path / "a.csv", "", TIME, [100, 300] * 3, ["WASP", "HAT"] * 3)
    assert read_file(path).flux.tolist() == [1] * 6


def test_faint_star_keeps_some_negative_fluxes(tmp_path):
    path = write_columns(tmp_path / "a.csv", "time,flux", TIME, [2, 2, -1, 2, 2, 5])
    assert read_file(path).flux.tolist() == [1, 1, -0.5, 1, 1, 2.5]


def test_empty_flux_column_is_passed_over(tmp_path):
    path = write_columns(tmp_path / "a.csv", "time,flux,mag", TIME, [""] * 6, [12] * 6)
    assert inspect_file(path).flux_column == "mag"


def test_gaia_ids_in_fits_table_keep_every_digit(tmp_path):
    ids = np.repeat([5707485527450614656, 5707485527450614657], 3)
    path = write_fits(tmp_path / "a.fits", {"SOURCE_ID": ids, "TIME": TIME, "FLUX": TIME})
    assert [star.star_id for star in group_by_star([path])[0]] == [str(ids[0]), str(ids[3])]


def test_parquet_index_and_missing_values_are_read(tmp_path):
    flux = pd.array([4, 4, None, 3, 4, 4], "Int64")
    pd.DataFrame({"flux": flux}, pd.Index(TIME, name="time")).to_parquet(tmp_path / "a")
    curve = read_file(tmp_path / "a")
    assert (curve.time[2], curve.flux.tolist()) == (TIME[3], [1, 1, 0.75, 1, 1])


def test_gzip_suffix_is_not_part_of_star_id(tmp_path):
    (tmp_path / "TIC7.csv.gz").write_bytes(gzip.compress(b"time,flux\n1.5,1\n1.6,1\n"))
    assert read_file(tmp_path / "TIC7.csv.gz").star_id == "TIC 7"


def test_find_files_recurses_and_skips_auxiliary_files(tmp_path):
    names = ("TIC1.star.csv", "tess2018-s0001_dvt.fits", "PLOT.PNG", "a.csv~", "a.dtvet")
    for name in (*names, "deep/er/a.csv"):
        write_text(tmp_path / name, "text")
    expected = [tmp_path / "deep/er/a.csv"]
    assert find_files([tmp_path]) == find_files([f"{tmp_path}/**/*.csv"]) == expected
    assert find_files([tmp_path / "PLOT.PNG"]) == [tmp_path / "PLOT.PNG"]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"\x89HDF\r\n", "HDF5"),
        (b"%PDF-1.7", "PDF document"),
        (b"version https://git-lfs.github.com/spec/v1\n", "Git LFS"),
        (b"\x1f\x8b" + bytes(40), "gzip data are damaged"),
        (b" \n\n", "the file is empty"),
        (b'time,flux\n1.5,1\n1.6,"1\n1.7,1\n', "quotation mark on line 3"),
        (b"tic,time,flux\n" + b"1,1.5,1\n" * 9 + b",1.6,1\n", "line 11.*names no star"),
        (b"time,flux" + b",x" * 2100 + b"\n1.5,1\n", "more columns than the limit of 2,000"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_file_is_refused_with_cause(tmp_path, content, message):
    (tmp_path / "a").write_bytes(content)
    with pytest.raises(InputError, match=message):
        read_file(tmp_path / "a")


def test_point_limit_applies_per_star_and_row_limit_per_table(tmp_path, monkeypatch):
    frame = pd.DataFrame({"tic": [1, 2] * 3, "time": TIME, "flux": 1.0})
    frame.to_parquet(tmp_path / "a")
    monkeypatch.setattr(limits, "MAX_ROWS", 5)
    with pytest.raises(InputError, match="more rows than the limit of 5"):
        inspect_file(tmp_path / "a", star_id="TIC 1")
    monkeypatch.setattr(limits, "MAX_ROWS", 6)
    monkeypatch.setattr(limits, "MAX_POINTS", 3)
    assert inspect_file(tmp_path / "a", star_id="TIC 1").n_points == 3
    monkeypatch.setattr(limits, "MAX_POINTS", 2)
    with pytest.raises(InputError, match="more points than the limit of 2"):
        inspect_file(tmp_path / "a", star_id="TIC 1")


def test_headerless_table_accepts_unsorted_julian_dates(tmp_path):
    path = write_columns(tmp_path / "a.csv", "", 2457000 + TIME[[3, 0, 4, 1, 5, 2]], [1, 1.01] * 3)
    assert read_file(path).time.tolist() == (2457000 + TIME).tolist()


def test_filter_column_with_one_row_per_value_does_not_flatten_flux(tmp_path):
    path = write_columns(tmp_path / "a.csv", "time,flux,filter", TIME, [4] * 5 + [3], "abcdef")
    assert read_file(path).flux[-1] == 0.75


def test_mission_product_is_named_by_cadence(tmp_path):
    for minutes, expected in ((2, "SPOC"), (200 / 60, "TESS-SPOC")):
        assert (
            inspect_file(spoc(tmp_path / "a.fits", time=days(minutes=minutes))).product == expected
        )
