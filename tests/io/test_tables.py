import gzip
import pickle
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from hypothesis import given
from hypothesis import strategies as st

from dtvet.errors import InputError
from dtvet.io import limits, read
from dtvet.io.cells import guard_formula, parse_number, unguard_formula
from dtvet.io.discover import group_by_star
from dtvet.io.read import AmbiguousTable, ReadOptions, inspect_file, read_file, read_star
from tests.ioproducts import DEPTH, days, depth_of, dipped, spoc

TIME = days(points=200).round(6)
FLUX = (5000 * dipped(TIME)).round(3)
ROWS = "".join(f"{time},{flux},0.5\n" for time, flux in zip(TIME, FLUX, strict=True))
CLEAN = "time,flux,flux_err\n" + ROWS


def saved(tmp_path, text):
    path = tmp_path / "lc.csv"
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def columns(header, *values):
    return header + "".join(",".join(map(str, row)) + "\n" for row in zip(*values, strict=True))


def assert_clean(curve):
    assert np.array_equal(curve.time, TIME)
    assert curve.flux == pytest.approx(FLUX / np.median(FLUX), rel=1e-12)
    assert curve.error == pytest.approx(0.5 / np.median(FLUX))


SAVED_AS = {
    "Windows": "\ufeff" + CLEAN.replace("\n", "\r\n"),
    "old Mac": CLEAN.replace("\n", "\r"),
    "tabs": CLEAN.replace(",", "\t"),
    "spaces": CLEAN.replace(",", "   "),
    "decimal commas": "sep=;\n" + CLEAN.replace(",", ";").replace(".", ","),
    "decimal commas and spaces": CLEAN.replace(",", " ").replace(".", ","),
    "quoted": '"' + CLEAN.replace(",", '","').replace("\n", '"\n"')[:-1],
    "title and units": "Flux of my star,,\n,,\nTime (d),FLUX ,Flux Error\nd,e-/s,e-/s\n" + ROWS,
    "commented header": "# made by hand\n# time flux err\n" + ROWS.replace(",", " "),
    "comments between rows": CLEAN.replace("\n1502.0", "\n# a gap\n\n1502.0"),
    "no header": ROWS,
    "trailing separators and total": CLEAN.replace("\n", ",\n") + "Total,1,2,\n,,,\n",
    "Markdown": "|"
    + ("time,flux,flux_err\n-,-,-\n" + ROWS).replace(",", "|").replace("\n", "|\n|"),
    "pasted together, with a footnote": CLEAN + CLEAN + "\nSource: my telescope",
    "quotes and comments": CLEAN.replace("\n1502.0,", '\n# a "gap\n"1502.0",'),
    "backwards": "time,flux,flux_err\n" + "".join(ROWS.splitlines(True)[::-1]),
    "twice": CLEAN + ROWS,
    "gzip": gzip.compress(CLEAN.encode()),
    "Latin-1 comment": ("# 20°C\n" + CLEAN).encode("latin-1"),
}


@pytest.mark.parametrize("form", SAVED_AS)
def test_however_it_is_saved_it_reads_like_the_clean_file(tmp_path, form):
    assert_clean(read_file(saved(tmp_path, SAVED_AS[form])))


@pytest.mark.parametrize("form", ["ascii.ecsv", "ascii.ipac", "parquet", "votable", "fits"])
def test_tables_that_astropy_writes(tmp_path, form):
    Table({"time": TIME, "flux": FLUX, "flux_err": 0 * TIME + 0.5}).write(
        tmp_path / "a", format=form
    )
    assert_clean(read_file(tmp_path / "a"))


def test_missing_fluxes_and_errors_are_dropped_and_counted(tmp_path):
    reading = inspect_file(
        saved(tmp_path, CLEAN + "1600,nan,1\n1601,5000,\n#N/A,5000,1\n1602,0,1\n")
    )
    assert reading.dropped == {"no time": 1, "no value": 2, "no error": 1}
    assert_clean(reading.curve)


@pytest.mark.parametrize(
    ("header", "values"),
    [
        ("time,mag\n", 20 - 2.5 * np.log10(FLUX)),
        ("time,delta (mmag)\n", -2500 * np.log10(FLUX / 5000)),
        ("time,flux (ppm)\n", 200 * (FLUX - 5000)),
        ("time,flux [ppm]\n", 200 * FLUX),
    ],
)
def test_stated_units_give_the_same_dip(tmp_path, header, values):
    curve = read_file(saved(tmp_path, columns(header, TIME, values)))
    assert depth_of(curve) == pytest.approx(DEPTH, rel=0.02)


@pytest.mark.parametrize(
    ("header", "values", "kind"),
    [
        ("", 20 - 2.5 * np.log10(FLUX), "magnitude"),
        ("time,flux\n", FLUX / 5000 - 1, "relative"),
        ("time,flux\n", (FLUX - 5000) / 5, "ppt"),
    ],
)
def test_flux_against_magnitude_is_asked_and_not_guessed(tmp_path, header, values, kind):
    path = saved(tmp_path, columns(header, TIME, values))
    with pytest.raises(AmbiguousTable, match=r"flux against magnitude,? is ambiguous") as caught:
        read_file(path)
    question = pickle.loads(pickle.dumps(caught.value))
    assert question.needs == ("value_kind",) and float(question.preview[0][0]) == TIME[0]
    assert depth_of(read_file(path, ReadOptions(value_kind=kind))) == pytest.approx(DEPTH, rel=0.02)


def test_unknown_columns_are_asked_for(tmp_path):
    path = saved(tmp_path, "when,how,sure\n" + ROWS)
    with pytest.raises(AmbiguousTable, match="columns are ambiguous") as caught:
        read_file(path)
    assert caught.value.columns == ("when", "how", "sure")
    assert_clean(read_file(path, ReadOptions("when", "1", "Sure", value_kind="flux")))


@pytest.mark.parametrize(
    ("name", "offset"),
    [
        ("time", None),
        ("BJD", None),
        ("BTJD", 2457000),
        ("mjd", 2400000.5),
        ("HJD-2450000", 2450000),
    ],
)
def test_the_offset_is_known_only_where_the_file_states_it(tmp_path, name, offset):
    assert read_file(saved(tmp_path, CLEAN.replace("time", name))).time_offset == offset


def test_calendar_dates(tmp_path):
    curve = read_file(saved(tmp_path, "time,flux\n2000-01-01T12:00,1\n2000-01-02 00:00:00,2\n"))
    assert (curve.time + curve.time_offset).tolist() == [2451545.0, 2451545.5]


def test_lightkurves_binary_flags(tmp_path):
    quality = np.resize(["0000000000000", "0000010000000", "0000000100000", "0"], 200)
    reading = inspect_file(saved(tmp_path, columns("time,flux,sap_quality\n", TIME, FLUX, quality)))
    assert reading.dropped == {"quality flag": 50}


def test_sectors_and_filters_have_their_own_levels(tmp_path):
    late = TIME > 1502
    for name in ("filter", "sector"):
        text = columns(f"time,flux,{name}\n", TIME, FLUX * (1 + late), 1 + late)
        curve = read_file(saved(tmp_path, text))
        assert np.ptp(curve.flux) < 1.2 * DEPTH
    assert [part.name for part in curve.segments] == ["sector 1", "sector 2"]


def test_a_table_of_mixed_cadences_has_each_ones_exposure(tmp_path):
    time = np.append(days(), days(1600, 900, 2))
    curve = read_file(saved(tmp_path, columns("time,flux\n", time, dipped(time))))
    assert curve.exposure[[0, -1]] * 1440 == pytest.approx([30, 2])


@pytest.mark.parametrize("suffix", ["csv", "parquet"])
def test_many_stars_in_one_table_are_parsed_once(tmp_path, monkeypatch, suffix):
    ids = [5707485527450614656 + n for n in range(3)]
    frame = pd.DataFrame({"source_id": ids * 200, "time": TIME.repeat(3), "flux_err": 0.5})
    frame["flux"] = np.column_stack((FLUX, FLUX[::-1], FLUX + 9)).ravel()
    getattr(frame, f"to_{suffix}")(tmp_path / "all", index=False)
    stars, _ = group_by_star([tmp_path / "all"])
    monkeypatch.setattr(read, "parse_table", None)
    curves = [read_star(star) for star in stars]
    assert [curve.star_id for curve in curves] == list(map(str, ids))
    assert_clean(curves[0])


def test_stars_under_an_unknown_id_column_are_not_averaged(tmp_path):
    text = columns("who,time,flux\n", ["a", "b"] * 200, TIME.repeat(2), np.append(FLUX, FLUX))
    with pytest.raises(AmbiguousTable, match="--id-column who"):
        read_file(saved(tmp_path, text))
    stars, _ = group_by_star([tmp_path / "lc.csv"], ReadOptions(id_column="who"))
    assert [star.star_id for star in stars] == ["a", "b"]


def test_an_id_that_numbers_the_rows_is_no_star(tmp_path):
    path = saved(tmp_path, columns("id,time,flux\n", range(1, 201), TIME, FLUX))
    assert [star.star_id for star in group_by_star([path])[0]] == ["lc"]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (CLEAN + "1600,about 5,1\n", "line 202, column flux: 'about 5' is not a number"),
        (CLEAN + "1600,5,1,1\n", "line 202 has more cells"),
        (CLEAN + "1600,5,1,1,1,1\n", "line 202 has more cells"),
        (CLEAN + '1600,"5,001",1\n', "'5,001' is ambiguous"),
        (CLEAN + "1600,49", "truncated"),
        ((CLEAN + "1600,1\n" + ROWS).replace(",", " "), "line 202 has fewer cells"),
        ("time,flux,flux\n" + ROWS, "'flux' and 'flux' are ambiguous"),
        ("time,flux\n", "no rows"),
        ("shopping\nmilk, eggs\ntea, jam, rice\n", "unknown kind"),
        ("time,flux\n1,nan\n2,nan\n", "every row is NaN"),
        ("time,flux\n1.6e9,1\n1.7e9,1\n", "cannot be in days"),
        (CLEAN.encode("utf-16"), "UTF-8"),
        (b"PK\x03\x04", "spreadsheet"),
        (b"PAR1....", "damaged or truncated Parquet"),
    ],
    ids=lambda value: value if isinstance(value, str) and len(value) < 60 else "",
)
def test_a_bad_table_gets_its_cause(tmp_path, text, cause):
    with pytest.raises(InputError, match=cause):
        read_file(saved(tmp_path, text))


@pytest.mark.parametrize(
    ("filling", "cause"),
    [(b"1,1\n", "more points"), (b"1" * 999 + b",1\n", "larger than"), (b"1", "line longer")],
)
def test_a_small_file_that_unpacks_beyond_the_limits_costs_little(
    tmp_path, monkeypatch, filling, cause
):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**26)
    member = gzip.compress(filling * (2**20 // len(filling)))
    path = saved(tmp_path, gzip.compress(CLEAN.encode()) + member * 2000)
    tracemalloc.start()
    try:
        with pytest.raises(InputError, match=cause):
            read_file(path)
        assert tracemalloc.get_traced_memory()[1] < 2**25
    finally:
        tracemalloc.stop()


def test_a_fits_header_that_promises_too_many_points_is_refused(tmp_path):
    data = spoc(tmp_path / "a.fits").read_bytes().replace(b"      600 /", b"600000000 /")
    with pytest.raises(InputError, match="limit of 5,000,000"):
        read_file(saved(tmp_path, data))


@given(st.floats(-1e12, 1e12), st.sampled_from(["{:.5f}", "{:,.5f}", "{:.9e}"]), st.booleans())
def test_numbers_are_read_in_either_convention(value, form, continental):
    text = form.format(value)
    written = text.translate(str.maketrans(",.", ".,")) if continental else text
    assert parse_number(written, "," if continental else ".") == float(text.replace(",", ""))


@given(st.text("'=+-@ \tab"))
def test_guarded_text_comes_back_and_starts_no_formula(text):
    assert unguard_formula(guard_formula(text)) == text
    assert not guard_formula(text).startswith(tuple("=+-@\t"))
