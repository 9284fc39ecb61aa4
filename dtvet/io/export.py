"""Catalogues in the formats that astronomers hand on."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from io import StringIO
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
lazy import pandas as pd
lazy import pyarrow as pa
lazy from astropy.io import fits
lazy from astropy.io.votable import from_table
lazy from astropy.io.votable.tree import Info
lazy from astropy.table import Column, MaskedColumn, Table
lazy from astropy.table.meta import get_yaml_from_table
lazy from pyarrow import compute, csv, parquet

from dtvet import __version__
from dtvet.errors import UsageError
from dtvet.io import mrt
from dtvet.io.atomic import atomic_path
from dtvet.io.cells import FORMULA, ascii_line, guard_formula, one_line
from dtvet.io.conformance import ignore_conformance_warnings


@dataclass(frozen=True)
class Catalogue:
    """`chunks` can be gone through once, and holds at least one frame."""

    chunks: "Iterator[pd.DataFrame]"  # noqa: UP037 (unquoted, it resolves the lazy import)
    units: Mapping[str, str]
    descriptions: Mapping[str, str]
    provenance: Mapping[str, str]


@dataclass(frozen=True)
class Format:
    title: str
    suffixes: tuple[str, ...]
    write: Callable[[Catalogue, BinaryIO], None]

    @property
    def suffix(self) -> str:
        return self.suffixes[0]


def write_table(
    chunks: Iterable[pd.DataFrame],
    path: str | Path,
    format: str | None = None,
    provenance: Mapping[str, Any] | None = None,
    protected: Iterable[str | Path] = (),
) -> int:
    """Write one or more frames as one table, whole or not at all, and return its number of rows.

    The first frame's `attrs` may hold "units" and "descriptions", by column.
    """
    write = FORMATS[format_of(path, format)].write
    made = {"version": f"dtvet {__version__}", **(provenance or {})}
    rows = 0

    def counted(frames: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        nonlocal rows
        for frame in frames:
            rows += len(frame)
            yield frame

    with atomic_path(path, protected) as temporary, temporary.open("wb") as file:
        frames = counted(chunks)
        first = next(frames)
        catalogue = Catalogue(
            chain([first], frames),
            first.attrs.get("units", {}),
            first.attrs.get("descriptions", {}),
            {key: v if isinstance(v, str) else json.dumps(v) for key, v in made.items()},
        )
        write(catalogue, file)
    return rows


def format_of(path: str | Path, format: str | None = None) -> str:
    """The name of the format asked for, or else of the one that the file's extension implies."""
    wanted = "." + format.lower().lstrip(".") if format else Path(path).suffix.lower()
    for name, candidate in FORMATS.items():
        if wanted in (f".{name}", *candidate.suffixes):
            return name
    what = f"the format {format!r}" if format else f"the extension of {Path(path).name!r}"
    choices = ", ".join(f"{name} ({candidate.suffix})" for name, candidate in FORMATS.items())
    raise UsageError(f"{what} is not known; choose from {choices}")


def _arrow(frame: pd.DataFrame) -> Any:
    """With one type for all text, so that every chunk has one schema."""
    columns = [
        pa.array(column, None if column.dtype.kind in "biuf" else pa.string(), from_pandas=True)
        for _, column in frame.items()
    ]
    return pa.table(columns, names=[str(name) for name in frame.columns])


def _write_rows(table: Any, file: BinaryIO, pattern: str, replacement: str) -> None:
    """Comma-separated rows, with a substitution made in all text. Numbers keep every digit."""

    def edited(column: Any) -> Any:
        if column.type != pa.string():
            return column
        # Most columns have few distinct values, so testing those is cheaper than substituting.
        if compute.any(compute.match_substring_regex(compute.unique(column), pattern)).as_py():
            column = compute.replace_substring_regex(column, pattern, replacement)
        return compute.if_else(compute.equal(column, ""), None, column)

    table = pa.table([edited(column) for column in table.columns], names=table.column_names)
    csv.write_csv(table, file, csv.WriteOptions(include_header=False))


def _write_csv(catalogue: Catalogue, file: BinaryIO) -> None:
    """A CSV file has nowhere but its columns to say what made it."""
    for number, frame in enumerate(catalogue.chunks):
        table = _arrow(frame)
        for key, value in catalogue.provenance.items():
            table = table.append_column(f"dtvet_{key}", pa.repeat(value, len(frame)))
        if number == 0:
            names = [guard_formula(name) for name in table.column_names]
            file.write(
                pd.DataFrame(columns=names).to_csv(index=False, lineterminator="\n").encode()
            )
        _write_rows(table, file, FORMULA.pattern, r"'\1")


def _write_ecsv(catalogue: Catalogue, file: BinaryIO) -> None:
    """astropy writes the header. Its own writer of rows would hold them all in memory as text."""
    for number, frame in enumerate(catalogue.chunks):
        if number == 0:
            header = StringIO()
            _astropy(catalogue, frame[:0], one_line).write(
                header, format="ascii.ecsv", delimiter=","
            )
            file.write(header.getvalue().encode())
        # astropy splits an ECSV file into lines, and drops blank ones, before it looks at quotes.
        _write_rows(_arrow(frame), file, r"[\x00-\x1f\x{85}\x{2028}\x{2029}]+", " ")


def _write_parquet(catalogue: Catalogue, file: BinaryIO) -> None:
    """Units and provenance go where astropy looks for them, and where pandas does."""
    first = next(catalogue.chunks)
    longest = dict.fromkeys((name for name in first if first[name].dtype.kind not in "biuf"), 1)
    with parquet.ParquetWriter(file, _arrow(first).schema, store_schema=False) as writer:
        for frame in chain([first], catalogue.chunks):
            table = _arrow(frame.fillna(dict.fromkeys(longest, "")))
            writer.write_table(table.cast(writer.schema))
            for name in longest:
                length = compute.max(compute.utf8_length(table[name])).as_py() or 0
                longest[name] = max(longest[name], length)
        header = get_yaml_from_table(_astropy(catalogue, first[:0], str))
        attrs = {"units": dict(catalogue.units), "provenance": dict(catalogue.provenance)}
        writer.add_key_value_metadata(
            {"table_meta_yaml": "\n".join(header), "PANDAS_ATTRS": json.dumps(attrs)}
            | {f"table::len::{name}": str(length) for name, length in longest.items()}
        )


def _write_fits(catalogue: Catalogue, file: BinaryIO) -> None:
    table = _astropy(catalogue, _whole(catalogue), lambda text: ascii_line(text).encode())
    table.meta.clear()
    table.rename_columns(table.colnames, [ascii_line(name)[:60] for name in table.colnames])
    descriptions = [column.description or "" for column in table.columns.values()]
    units = [column.unit for column in table.columns.values()]
    for column in table.columns.values():
        column.unit = column.description = None
    extension = fits.table_to_hdu(table, character_as_bytes=True)
    extension.name = "CATALOGUE"
    for number, (unit, description) in enumerate(zip(units, descriptions, strict=True), 1):
        if unit is not None:
            # The FITS standard lacks the Earth's radius, which astropy would silently leave out.
            extension.columns[number - 1].unit = "10**-6" if unit == 1e-6 else str(unit)
        if description:
            extension.header[f"TCOMM{number}"] = ascii_line(description)
    for key, value in catalogue.provenance.items():
        extension.header[re.sub(r"[^A-Z0-9]", "_", key.upper())[:8]] = ascii_line(value)
    fits.HDUList([fits.PrimaryHDU(), extension]).writeto(file)


def _write_votable(catalogue: Catalogue, file: BinaryIO) -> None:
    def legal(text: str) -> str:
        return re.sub("[\x00-\x08\x0b-\x1f\ufffe\uffff]", " ", text)

    with ignore_conformance_warnings():  # it rewrites units and names to the standard
        document = from_table(_astropy(catalogue, _whole(catalogue), legal))
        for key, value in catalogue.provenance.items():
            document.get_first_table().infos.append(Info(name=key, value=legal(value)))
        document.to_xml(file)


def _write_mrt(catalogue: Catalogue, file: BinaryIO) -> None:
    lines = mrt.lines(
        _whole(catalogue), catalogue.units, catalogue.descriptions, catalogue.provenance
    )
    file.writelines(f"{line}\n".encode("ascii") for line in lines)


def _whole(catalogue: Catalogue) -> pd.DataFrame:
    return pd.concat(catalogue.chunks, ignore_index=True)


def _astropy(catalogue: Catalogue, frame: pd.DataFrame, spell: Callable[[str], Any]) -> Any:
    """`spell` makes text fit for the format."""
    table = Table(meta=dict(catalogue.provenance))
    for name, cells in frame.items():
        if cells.dtype.kind not in "biuf":
            which, texts = cells.fillna("").factorize()
            column = Column(np.array([spell(str(text)) for text in texts] or [spell(" ")])[which])
        elif cells.dtype.kind in "iu" and cells.hasnans:
            column = MaskedColumn(cells.fillna(0).to_numpy(np.int64), mask=cells.isna().to_numpy())
        else:
            column = Column(cells.to_numpy(getattr(cells.dtype, "numpy_dtype", cells.dtype)))
        unit = catalogue.units.get(name)
        column.unit = "1e-6" if unit == "ppm" else unit  # astropy and the standards lack ppm.
        column.description = catalogue.descriptions.get(name)
        table[str(name)] = column
    return table


FORMATS = {
    "csv": Format("CSV", (".csv",), _write_csv),
    "ecsv": Format("ECSV", (".ecsv",), _write_ecsv),
    "fits": Format("FITS", (".fits", ".fit"), _write_fits),
    "votable": Format("VOTable", (".vot", ".xml"), _write_votable),
    "parquet": Format("Parquet", (".parquet", ".pq"), _write_parquet),
    "mrt": Format("AAS machine-readable table", (".mrt", ".txt", ".dat", ".aas"), _write_mrt),
}
