"""A table from any kind of file, whose cells are checked as they are asked for."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from pandas import factorize

from dtvet.arrays import Floats, Ints
from dtvet.errors import InputError
from dtvet.io import cells
from dtvet.io.fitsfile import Header
from dtvet.io.ids import ID_KEYS, canonical_id
from dtvet.io.options import AmbiguousTable

NOT_UTF8 = "is not UTF-8 text; save the table as CSV in UTF-8"
PREVIEW_ROWS = 12
#: Anything larger is an infinity or a fill value.
LARGEST = 1e30
#: Formats that no spreadsheet opens, in which a leading apostrophe is part of the text.
_UNGUARDED_FORMS = ("ECSV", "FITS", "MRT", "Parquet", "VOTable")


@dataclass(frozen=True, eq=False)
class Table:
    """Columns are arrays of numbers, or of objects that are text."""

    path: str
    form: str  # "CSV", "IPAC", "Parquet", ...
    columns: Mapping[str, NDArray[Any]]
    units: Mapping[str, str] = field(default_factory=dict)
    keywords: Header = field(default_factory=lambda: Header({}))
    named: bool = True  # False if the file has no header, and the names are "0", "1", ...
    lines: Ints | None = None  # each row's line in a text file
    decimal_mark: str = "."
    cut_short: bool = False  # the file ends in the middle of a row

    def __len__(self) -> int:
        return len(next(iter(self.columns.values()), ()))

    @property
    def names(self) -> list[str]:
        return list(self.columns)

    def find(self, *keys: str) -> str:
        """The column with the first of these keys (see `cells.keys_of`) that any has, or ""."""
        matches = next((self._by_key[key] for key in keys if key in self._by_key), [""])
        if len(matches) > 1:
            twins = " and ".join(repr(name.strip()) for name in matches[:2])
            raise self.ambiguous(f"the columns {twins} are ambiguous; keep or name one")
        return matches[0]

    @cached_property
    def _by_key(self) -> dict[str, list[str]]:
        whole: dict[str, list[str]] = {}
        bare: dict[str, list[str]] = {}
        for name in self.columns:
            for names, key in zip((whole, bare), cells.keys_of(name), strict=True):
                names.setdefault(key, []).append(name)
        return bare | whole

    def require(self, what: str, *keys: str) -> str:
        name = self.find(*keys)
        if not name:
            raise InputError(self.path, f"has no {what} column; {self.describe_columns()}")
        return name

    def unit(self, name: str) -> str:
        return self.units.get(name) or cells.unit_in(name)

    def numbers(self, name: str, least: float = 0.0) -> Floats:
        """A column as float64, with NaN for blanks; all NaN for the name ""."""
        if not name:
            return np.full(len(self), np.nan)
        column = self.columns[name]
        if column.dtype.kind in "biuf":
            values = column.astype(np.float64)
        else:
            known: dict[str, float] = {}
            for row, cell in enumerate(column):
                if cell not in known:
                    known[cell] = self._number(row, name, least)
            values = np.array([known[cell] for cell in column], np.float64)
        values[np.abs(values) > LARGEST] = np.nan
        return values

    def degrees(self, name: str, hours: bool = False) -> Floats:
        """An angle in decimal degrees or sexagesimal; `hours` marks a right ascension."""
        scale = 15.0 if hours and self.unit(name).lower() in ("h", "hr", "hour", "hours") else 1.0
        if not name or self.columns[name].dtype.kind != "O":
            return self.numbers(name) * scale
        angles = np.empty(len(self))
        for row, cell in enumerate(self.columns[name]):
            angle = cells.parse_sexagesimal(cell)
            if angle is None:
                angles[row] = self._number(row, name) * scale
            else:
                angles[row] = angle * (15 if hours and "d" not in cell else 1)
        return angles

    def texts(self, name: str) -> list[str]:
        """A column as tidy text; all blank for the name ""."""
        distinct, which = self.categories(name)
        return [distinct[index] for index in which]

    def categories(self, name: str) -> tuple[list[str], Ints]:
        """A column's distinct texts in order of appearance, and which of them each row has."""
        if not name:
            return [""], np.zeros(len(self), np.int64)
        which, values = factorize(self.columns[name], use_na_sentinel=False)
        texts = [cells.clean_text(_as_text(value)) for value in values]
        if self.form not in _UNGUARDED_FORMS:
            texts = list(map(cells.unguard_formula, texts))
        for index, text in enumerate(texts):
            if "\N{REPLACEMENT CHARACTER}" in text:
                raise self.fault(int(np.argmax(which == index)), name, NOT_UTF8)
        return _merged(texts, which)

    def star_ids(self, name: str, catalogue: str = "") -> tuple[list[str], Ints]:
        """As `categories`, with canonical ids. The column's name gives bare numbers a catalogue."""
        texts, which = self.categories(name)
        catalogue = ID_KEYS.get(cells.keys_of(name)[1]) or catalogue
        return _merged([canonical_id(text, catalogue) for text in texts], which)

    def describe_columns(self) -> str:
        if not self.named:
            return f"it has {len(self.columns)} columns and no header"
        more = ", ..." if len(self.columns) > 30 else ""
        return f"its columns are {', '.join(name[:40] for name in self.names[:30])}{more}"

    def describe_row(self, row: int) -> str:
        return f"row {row + 1}" if self.lines is None else f"line {self.lines[row]}"

    def fault(self, row: int, name: str, problem: str) -> InputError:
        cell = _as_text(self.columns[name][row])[:60]
        return InputError(self.path, f"{self.describe_row(row)}, column {name}: {cell!r} {problem}")

    def ambiguous(self, cause: str, needs: Iterable[str] = ()) -> AmbiguousTable:
        tops = [map(_as_text, column[:PREVIEW_ROWS]) for column in self.columns.values()]
        rows = list(zip(*tops, strict=True))
        return AmbiguousTable(self.path, cause, tuple(needs), self.names, rows)

    def _number(self, row: int, name: str, least: float = 0.0) -> float:
        try:
            return cells.parse_number(self.columns[name][row], self.decimal_mark, least)
        except ValueError as problem:
            raise self.fault(row, name, str(problem)) from None


def _as_text(value: object) -> str:
    if isinstance(value, float | np.floating):
        return "" if np.isnan(value) else str(value).removesuffix(".0")
    return str(value)


def _merged(texts: list[str], which: Ints) -> tuple[list[str], Ints]:
    number = {text: index for index, text in enumerate(dict.fromkeys(texts))}
    return list(number), np.array([number[text] for text in texts], np.int64)[which]
