"""The one place where a table is read, whatever its form and whatever it is for."""

from collections.abc import Container
from dataclasses import replace
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pandas as pd
lazy from astropy.table import Table as AstropyTable
lazy from pyarrow import parquet

from dtvet.errors import InputError
from dtvet.io import limits
from dtvet.io.conformance import ignore_conformance_warnings
from dtvet.io.fitsfile import SIGNATURE, Extension, Header
from dtvet.io.stream import read_all
from dtvet.io.table import Table
from dtvet.io.texttable import decode, read_text

UNIX_EPOCH = 2440587.5
#: Files that people mistake for tables, by their first bytes.
IMPOSTORS = {
    b"PK\x03\x04": "is a zip archive or a spreadsheet; unpack it, or save it as CSV",
    b"\xd0\xcf\x11\xe0": "is an Excel workbook; save it as CSV",
    b"\x89HDF": "is an HDF5 file, which dtvet does not read; save it as FITS, Parquet or CSV",
    b"%PDF": "is a PDF document, not a table",
    b"version https://git-lfs": "is a Git LFS pointer; fetch the real file with git lfs pull",
    b"<!doctype html": "is a web page, not a table; the download may have failed",
    b"<html": "is a web page, not a table; the download may have failed",
}


def read_table(
    path: str | Path, known: Container[str] = (), as_text: Container[str] | None = None
) -> Table:
    """Delimited text, IPAC, ECSV, VOTable, MRT, Parquet or FITS, gzipped or not.

    `known` holds the keys (see `cells.keys_of`) of the columns wanted, which helps to find a header
    below a title. Text cells stay as written, unless `as_text` names the only ones that must.
    """
    return parse_table(str(path), read_all(Path(path)), known, as_text)


def parse_table(
    path: str, data: bytes, known: Container[str] = (), as_text: Container[str] | None = None
) -> Table:
    form = library_form(path, data)
    if not form:
        return read_text(path, decode(path, data), known, as_text)
    try:
        if form == "Parquet":
            return _read_parquet(path, data)
        with ignore_conformance_warnings():
            return _by_astropy(path, data, form)
    except InputError:
        raise
    except Exception as error:  # These parsers raise a dozen unrelated types on a damaged file.
        reason = " ".join(str(error).split())[:200]
        raise InputError(path, f"is a damaged or truncated {form} table ({reason})") from error


def library_form(path: str, data: bytes) -> str:
    """The form of a table that declares one in its first bytes, or "" for plain text."""
    start = data[:2048]
    for signature, cause in IMPOSTORS.items():
        if start.lstrip().lower().startswith(signature.lower()):
            raise InputError(path, cause)
    for signature, form in ((b"PAR1", "Parquet"), (SIGNATURE, "FITS")):
        if start.startswith(signature):
            return form
    if b"# %ECSV" in start[:12]:
        return "ECSV"
    if b"<VOTABLE" in start:
        return "VOTable"
    return "MRT" if start.startswith(b"Title:") and b"Byte-by-byte" in data[: 2**16] else ""


def _by_astropy(path: str, data: bytes, form: str) -> Table:
    line_numbers = None
    if form in ("ECSV", "MRT"):
        lines = decode(path, data).rstrip("\n").split("\n")
        table = AstropyTable.read(lines, format=f"ascii.{form.lower()}")
        numbers = [n for n, line in enumerate(lines, 1) if line.strip()[:1] not in ("", "#")]
        if len(numbers) >= len(table):
            line_numbers = np.array(numbers[len(numbers) - len(table) :], np.int64)
    else:
        # A VOTable's IDs are its names without the characters that XML forbids in an ID.
        options = {"use_names_over_ids": True} if form == "VOTable" else {}
        table = AstropyTable.read(BytesIO(data), format=form.lower(), **options)
    limits.check_columns(path, len(table.colnames))
    return replace(from_astropy(path, form, table), lines=line_numbers)


def _read_parquet(path: str, data: bytes) -> Table:
    file = parquet.ParquetFile(BytesIO(data))
    rows, count = file.metadata.num_rows, file.metadata.num_columns
    limits.check_rows(path, rows, many_stars=True)
    limits.check_columns(path, count)
    groups = (file.metadata.row_group(n) for n in range(file.num_row_groups))
    limits.check_bytes(path, max(sum(group.total_byte_size for group in groups), 4 * rows * count))
    return from_pandas(path, "Parquet", file.read().to_pandas())


def from_pandas(path: str, form: str, frame: Any) -> Table:
    if any(frame.index.names):  # lightkurve's frames keep the time there
        frame = frame.reset_index()
    columns, units = {}, dict(frame.attrs.get("units", {}))
    for name, column in frame.items():
        if column.dtype.kind == "M":
            columns[str(name)], units[str(name)] = julian_dates(column), "JD"
        elif column.dtype.kind in "biuf":
            gaps = {"dtype": float, "na_value": np.nan} if column.hasnans else {}
            columns[str(name)] = column.to_numpy(**gaps)
        else:
            columns[str(name)] = _texts(column.astype(object).where(column.notna(), ""))
    return Table(path, form, columns, units)


def from_astropy(path: str, form: str, table: Any) -> Table:
    """Any astropy table, a time series or a lightkurve light curve; masked cells become blank."""
    columns, units = {}, {}
    for name in table.colnames:
        column = table[name]
        if hasattr(column, "jd1"):
            columns[name], units[name] = time_in_days(column)
        elif getattr(column, "ndim", 0) == 1 and hasattr(column, "dtype"):
            columns[name] = plain_array(column)
            units[name] = str(getattr(column, "unit", None) or "")
    return Table(path, form, columns, units, Header.of(table.meta))


def from_fits(table: Extension, header: Header) -> Table:
    columns, units = {}, {}
    for column in table.columns:
        stored, name = table.raw(column), table.name_of(column)
        if stored.ndim == 1 and stored.dtype.kind in "iufSU":
            exact = stored.dtype.kind in "SU" or stored.dtype == ">i8"  # Gaia ids overflow a float.
            columns[name] = plain_array(stored) if exact else table.floats(column)
            units[name] = table.unit_of(column)
    return Table(str(table.path), "FITS", columns, units, header)


def plain_array(values: Any) -> NDArray[Any]:
    """Numbers or text without units or a mask, from any of numpy's and astropy's array types."""
    mask = getattr(values, "mask", False)
    mask = False if callable(mask) else np.asarray(mask)  # pandas has a method of that name.
    data = np.asarray(getattr(values, "unmasked", values))
    if data.dtype.kind not in "biuf":
        return np.where(mask, "", _texts(data))
    data = data.astype(data.dtype.newbyteorder("="), copy=False)
    return np.where(mask, np.nan, data) if np.any(mask) else data


def time_in_days(time: Any) -> tuple[NDArray[Any], str]:
    """An astropy `Time` as numbers, and the name of their system. Its scale is left as it is."""
    system = time.format if time.format in ("btjd", "bkjd", "mjd") else "jd"
    return plain_array(getattr(time, system)), system


def julian_dates(stamps: Any) -> NDArray[Any]:
    """From pandas timestamps, or text in ISO 8601; NaN for any other text."""
    moments = pd.to_datetime(pd.Series(stamps), format="ISO8601", utc=True, errors="coerce")
    since = moments.dt.tz_localize(None).to_numpy("datetime64[us]") - np.datetime64(0, "us")
    return np.asarray(since / np.timedelta64(1, "D") + UNIX_EPOCH)


def _texts(values: Any) -> NDArray[Any]:
    return np.array(
        [v.decode("utf-8", "replace") if isinstance(v, bytes) else str(v) for v in values], object
    )
