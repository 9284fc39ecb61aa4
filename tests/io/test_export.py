import os

import astropy.units as u
import numpy as np
import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table
from hypothesis import given, settings
from hypothesis import strategies as st

from dtvet.errors import DtvetError, UsageError
from dtvet.io.ephemerides import read_ephemerides
from dtvet.io.export import FORMATS, write_table
from dtvet.io.labels import read_labels

ASTROPY = {"csv": "ascii.csv", "ecsv": "ascii.ecsv", "mrt": "ascii.mrt"}
pytestmark = pytest.mark.filterwarnings("ignore:'earthRad' did not parse as fits unit")


def frame(comment='deep, "U" | #1'):
    made = pd.DataFrame(
        {
            "star_id": ["TIC 10005000540", "KIC 7", "EPIC 201367065"],
            "candidate": pd.array([1, None, 12], "Int64"),
            "period_days": [1 / 3, np.nan, 365.25],
            "period_days_err": [1.2345678e-7, np.nan, 0.5],
            "epoch_bjd": [2458326.009117123, 2455000.1 + 1e-9, 2457000.0],
            "duration_hours": [2.5, 10.25, 1.0],
            "depth_ppm": [1e4 / 7, 80.0, -3.0],
            "radius_earth": [np.nan] * 3,
            "label": ["planet", "", "junk"],
            "comment": [comment, "", "last"],
        }
    )
    made.attrs["units"] = {"period_days": "d", "depth_ppm": "ppm", "radius_earth": "earthRad"}
    made.attrs["descriptions"] = {"period_days": "Orbital period"}
    return made


@pytest.mark.parametrize("format", FORMATS)
def test_each_format_reads_back_with_equal_values(tmp_path, format):
    whole, path = frame(), tmp_path / f"out{FORMATS[format].suffix}"
    made = {"model": "m-1234", "settings": {"period_max": 77.5}}
    assert write_table([whole[:1], whole[1:]], path, provenance=made) == 3
    table = Table.read(path, format=ASTROPY.get(format, format))
    for name, column in whole.items():
        read = table["e_period_days" if (format, name) == ("mrt", "period_days_err") else name]
        if column.dtype.kind == "O":
            assert [text or "" for text in read.astype(str).tolist()] == column.tolist()
        else:
            values = np.ma.filled(read.astype(float), np.nan)
            np.testing.assert_array_equal(values, column.to_numpy(float, na_value=np.nan))
    if format != "csv":
        assert table["period_days"].unit == u.d
        assert table["depth_ppm"].unit.to(u.one) == pytest.approx(1e-6)
    assert all(text in path.read_bytes() for text in (b"dtvet ", b"m-1234", b"77.5"))
    assert [row.epoch for row in read_ephemerides(path)] == whole["epoch_bjd"].tolist()


@pytest.mark.parametrize("format", FORMATS)
def test_a_table_without_rows_keeps_its_columns(tmp_path, format):
    assert write_table([frame()[:0]], tmp_path / "out", format) == 0
    assert b"epoch_bjd" in (tmp_path / "out").read_bytes()


@settings(max_examples=15)
@given(st.text(), st.sampled_from(list(FORMATS)))
def test_no_comment_breaks_a_row(tmp_path_factory, comment, format):
    path = tmp_path_factory.getbasetemp() / "any"
    write_table([frame(comment)], path, format)
    table = Table.from_pandas(pd.read_csv(path)) if format == "csv" else None
    table = table or Table.read(path, format=ASTROPY.get(format, format))
    assert list(table["duration_hours"]) == [2.5, 10.25, 1.0] and table["comment"][2] == "last"


def test_fits_keeps_to_its_standard(tmp_path):
    write_table([frame("naïve\n行")], tmp_path / "a.fits", provenance={"settings": "x" * 300})
    with fits.open(tmp_path / "a.fits") as parts:
        parts.verify("exception")
        assert parts[1].data["comment"][0] == r"na\xefve \u884c"
        assert parts[1].header["SETTINGS"] == "x" * 300


@pytest.mark.parametrize("comment", ["=1+1", "@SUM(A1)", "-2 sigma", " +x", "'=quoted"])
def test_a_comment_stays_text_in_a_spreadsheet_and_comes_back(tmp_path, comment):
    write_table([frame(comment)], tmp_path / "a.csv")
    read = pd.read_csv(tmp_path / "a.csv")
    assert read["comment"][0] == "'" + comment and read["depth_ppm"][2] == -3
    assert read_labels(tmp_path / "a.csv").rows[0].cells["comment", ""] == comment


@pytest.mark.parametrize("format", FORMATS)
def test_a_failed_export_leaves_the_old_file_and_nothing_else(tmp_path, format):
    def failing():
        yield frame()
        raise OSError(28, "No space left on device")

    (tmp_path / "out").write_text("old")
    with pytest.raises(DtvetError, match="was not written: No space"):
        write_table(failing(), tmp_path / "out", format)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_an_input_is_never_replaced_under_any_name(tmp_path):
    source, backups = tmp_path / "in.csv", tmp_path / "backups"
    source.write_text("data")
    backups.mkdir()
    (tmp_path / "link.csv").symlink_to(source)
    os.link(source, tmp_path / "hard.csv")
    for name in ("in.csv", "backups/../in.csv", "link.csv", "hard.csv", "backups/new.csv"):
        with pytest.raises(UsageError, match="will not write"):
            write_table([frame()], tmp_path / name, protected=[source, backups])
    assert source.read_text() == "data" and not any(backups.iterdir())


def test_an_unknown_extension_is_a_wrong_call(tmp_path):
    with pytest.raises(UsageError, match="choose from csv"):
        write_table([frame()], tmp_path / "out.xlsx")
