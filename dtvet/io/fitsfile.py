"""FITS files through astropy, one extension at a time.

Sizes are checked against the limits and the file before any data are read, and astropy's
complaints about a damaged file, which come as warnings and as errors of every kind, become ours.
"""

import warnings
from collections import ChainMap
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from io import BufferedIOBase, BufferedReader
from math import isfinite, nan
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy from astropy.io import fits
lazy from astropy.utils.exceptions import AstropyUserWarning

from dtvet.arrays import Floats
from dtvet.errors import InputError
from dtvet.io import limits

SIGNATURE = b"SIMPLE  ="
BLOCK = 2880
MAX_HEADER_BLOCKS = 500
MAX_EXTENSIONS = 200


@dataclass(frozen=True)
class Header:
    """Values by keyword, from a FITS header or from the top of any other kind of table."""

    cards: Mapping[str, Any]

    @classmethod
    def of(cls, values: Mapping[str, object]) -> Header:
        return cls({str(key).upper().replace(" ", "_"): value for key, value in values.items()})

    def __contains__(self, key: str) -> bool:
        return key in self.cards

    def text(self, *keys: str) -> str:
        """The first of these keywords' values that is not blank, or ""."""
        for key in keys:
            try:
                value = self.cards.get(key)
            except Exception:  # astropy parses a card only now; a broken one is as good as none
                continue
            if value is not None and (text := str(value).strip()):
                return text
        return ""

    def number(self, *keys: str, default: float = nan) -> float:
        """The first of these keywords' values that is a finite number."""
        for key in keys:
            try:
                value = float(self.text(key))
            except ValueError:
                continue
            if isfinite(value):
                return value
        return default

    def over(self, other: Header) -> Header:
        return Header(ChainMap(self.cards, other.cards))  # type: ignore[arg-type]


@contextmanager
def _parsing(path: Path) -> Iterator[None]:
    try:
        with warnings.catch_warnings(action="ignore", category=AstropyUserWarning):
            yield
    except InputError, MemoryError, EOFError:
        raise
    except Exception as error:
        raise InputError(path, f"its FITS header is damaged: {error}") from None


class Extension:
    """One header and its data, which are read on demand from the open stream."""

    def __init__(self, path: Path, stream: BufferedIOBase, head: bytes) -> None:
        self.path, self._stream, self._head, self.start = path, stream, head, stream.tell()
        with _parsing(path):
            cards = fits.Header.fromstring(head)
            axes = (f"NAXIS{n + 1}" for n in range(min(cards.get("NAXIS", 0), 999)))
            for key in ("BITPIX", "PCOUNT", "GCOUNT", *axes):
                if not isinstance(cards.get(key, 0), int):  # astropy would multiply the text
                    raise ValueError(f"{key} is not a whole number")
            self.header, self.size = Header(cards), int(cards.data_size)
            self.rows = int(cards.get("NAXIS2", 0))
        if self.size < 0 or self.rows < 0:
            raise InputError(path, "its FITS header is damaged: it gives a negative size")

    @property
    def is_table(self) -> bool:
        return self.header.text("XTENSION") == "BINTABLE"

    @cached_property
    def columns(self) -> dict[str, int]:
        """Each column's number, counted from 1, by its name in capitals."""
        count = int(self.header.number("TFIELDS", default=0)) if self.is_table else 0
        limits.check_columns(self.path, count)
        return {self.header.text(f"TTYPE{n}").upper() or f"COL{n}": n for n in range(1, count + 1)}

    def name_of(self, column: str) -> str:
        """A column's name as the file spells it."""
        return self.header.text(f"TTYPE{self.columns[column]}") or column

    def unit_of(self, column: str) -> str:
        return self.header.text(f"TUNIT{self.columns[column]}")

    def first(self, *columns: str) -> str:
        """The first of these columns that the table has, or ""."""
        return next((name for name in columns if name in self.columns), "")

    def is_vector(self, column: str) -> bool:
        return self.raw(column).ndim > 1

    def raw(self, column: str) -> NDArray[Any]:
        """A column in its stored type: one value a row, or a row of values."""
        if column not in self.columns:
            raise InputError(self.path, f"has no column {column}, which this product needs")
        if not self.rows:
            raise InputError(self.path, "its table has no rows")
        data = self._data
        with _parsing(self.path):
            values = np.asarray(data.field(self.columns[column] - 1)).reshape(self.rows, -1)
        return values[:, 0] if values.shape[1] == 1 else values

    def floats(self, column: str, dtype: type = np.float64) -> Floats:
        """A column's values, with NaN for nulls."""
        stored = self.raw(column)
        if stored.dtype.kind not in "iuf":
            raise InputError(self.path, f"its column {self.name_of(column)} does not hold numbers")
        with np.errstate(invalid="ignore", over="ignore"):  # Signalling NaNs are still NaNs.
            values: Floats = stored.astype(dtype)
        if stored.dtype.kind != "f":
            values[stored == self.header.number(f"TNULL{self.columns[column]}")] = nan
        return values

    def series(self, column: str) -> Floats:
        """A column that must hold one number a row."""
        values = self.floats(column)
        if values.ndim != 1:
            raise InputError(self.path, f"its column {column} holds an array in each row")
        return values

    def integer_image(self) -> NDArray[Any] | None:
        plain = self.header.number("NAXIS") == 2 and self.header.number("BITPIX") > 8
        return np.asarray(self._data).astype(np.int64) if plain and self.size else None

    @cached_property
    def _data(self) -> Any:
        self.check_complete()
        self._stream.seek(self.start)
        data = self._stream.read(self.size)
        self._check_size(len(data))
        with _parsing(self.path):
            kind = fits.BinTableHDU if self.is_table else fits.ImageHDU
            return kind.fromstring(self._head + data + bytes(-self.size % BLOCK), uint=True).data

    def check_complete(self) -> None:
        """Refuse a truncated file without reading it, unless it would have to be unpacked."""
        limits.check_bytes(self.path, self.start + self.size)
        if isinstance(self._stream, BufferedReader):
            self._check_size(self.path.stat().st_size - self.start)

    def _check_size(self, available: int) -> None:
        if available < self.size:
            raise InputError(
                self.path,
                f"the file is truncated: it has {available:,} of the {self.size:,} bytes of data "
                "that its header promises; download or copy it again",
            )


def extensions(path: Path, stream: BufferedIOBase) -> Iterator[Extension]:
    """The primary header and then each extension, read only as far as the caller goes."""
    position = 0
    for _ in range(MAX_EXTENSIONS):
        limits.check_bytes(path, position)
        stream.seek(position)
        if not (head := _header_blocks(path, stream)):
            return
        extension = Extension(path, stream, head)
        position = extension.start + extension.size + -extension.size % BLOCK
        yield extension


def _header_blocks(path: Path, stream: BufferedIOBase) -> bytes:
    """The next header's bytes. Unchecked, a header with no end would be read to the file's."""
    head = b""
    while len(head) < MAX_HEADER_BLOCKS * BLOCK:
        block = stream.read(BLOCK)
        if not head and not block.strip(b"\0 \n"):
            return b""
        if len(block) < BLOCK:
            raise InputError(
                path, "the file is truncated inside a FITS header; download or copy it again"
            )
        head += block
        if any(block.startswith(b"END     ", at) for at in range(0, BLOCK, 80)):
            return head
    raise InputError(path, "its FITS header is damaged: it has no end")
