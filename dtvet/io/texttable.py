"""Delimited and IPAC text, parsed by pandas once its layout is known."""

import re
from collections.abc import Container
from io import BytesIO, TextIOWrapper
from itertools import pairwise
from typing import Any

import numpy as np
lazy import pandas as pd

from dtvet.arrays import Ints
from dtvet.errors import InputError
from dtvet.io import cells, limits
from dtvet.io.layout import COMMENT, WHITESPACE, Layout, count_known, find_layout, split_line
from dtvet.io.table import NOT_UTF8, Table

HEAD_CHARACTERS = 2**20
_CHUNK_CELLS = 2**20
FORMS = {",": "CSV", ";": "CSV", "\t": "TSV", "|": "pipe-delimited text", WHITESPACE: "text"}

#: A quoted cell is matched, and kept, so that a line within it is not taken for a comment.
_COMMENT_LINE = re.compile(f'^{COMMENT.pattern}.*|("[^"]*")', re.MULTILINE)
_FOOTNOTE = re.compile(r"[^\W\d][\w ]*: .*")
_SUMMARY = re.compile(r"(grand )?(totals?|sum|mean|average|median):?", re.IGNORECASE)
_SPACED_ID = re.compile(r"\b(TIC|KIC|EPIC) +(?=[0-9])", re.IGNORECASE)


def decode(path: str, data: bytes) -> str:
    """A stray byte in a comment does no harm. In a cell that is used, `Table` refuses it."""
    text = TextIOWrapper(BytesIO(data), encoding="utf-8-sig", errors="replace").read()
    start = text[:4096]
    if start.count("\0") + start.count("\N{REPLACEMENT CHARACTER}") > 0.2 * len(start):
        raise InputError(path, f"is of an unknown kind: it is not FITS or Parquet, and {NOT_UTF8}")
    if not text.strip():
        raise InputError(path, "the file is empty")
    return text.replace("\0", "")


def layout_of(path: str, text: str, known: Container[str]) -> Layout:
    lines = text[:HEAD_CHARACTERS].split("\n")
    if len(text) > HEAD_CHARACTERS:
        lines.pop()
    longest = max(lines[:200], key=len, default=text[:HEAD_CHARACTERS])
    limits.check_columns(path, max(len(longest.split()), *map(longest.count, ",;\t|")))
    return find_layout(lines, known)


def read_text(path: str, text: str, known: Container[str], as_text: Container[str] | None) -> Table:
    """`as_text` holds the keys of columns to keep as written; None keeps them all."""
    layout = layout_of(path, text, known)
    sample = [cell for row in layout.sample[:30] for cell in row[:100] if cell]
    if known and not count_known(layout.names, known):
        numbers = sum(map(cells.is_number, sample))
        if not numbers > 0.2 * len(sample):
            raise InputError(path, "is of an unknown kind: it is text, but no table of numbers")
    if not layout.sample:
        raise InputError(path, "has no rows of data")
    body = text.split("\n", layout.first_line)[-1]
    if any(mark in body for mark in "#\\%`"):
        body = _COMMENT_LINE.sub(r"\1", body)
    width = len(layout.names) or max(map(len, layout.sample))
    if layout.delimiter == WHITESPACE and not layout.bars:
        if not body.isascii():
            body = re.sub(r"[^\S\n]", " ", body)
        if any(len(row) > width for row in layout.sample):
            body = _SPACED_ID.sub(r"\1", body)
    names = _distinct(layout.names or [""] * width)
    mark = cells.decimal_mark(sample)
    verbatim = [
        as_text is None or mark == "," or cells.keys_of(name)[1] in as_text for name in names
    ]
    records = _parse(path, body, layout, verbatim)
    frame = _data_rows(records, layout.names)
    lines = _compute_line_indices(records, body)[frame.index.to_numpy()] + layout.first_line + 1
    spare = frame.iloc[:, width:].notna().any(axis=1).to_numpy()
    if spare.any():
        raise InputError(path, f"line {lines[spare][0]} has more cells than the {width} columns")
    ending = split_line(body.rpartition("\n")[2], layout.delimiter)
    cut_short = any(ending) and len(ending) < len(layout.sample[0])
    cut_short = cut_short and not _FOOTNOTE.match(ending[0])
    if layout.delimiter == WHITESPACE and not layout.bars:
        _refuse_short_rows(path, body, frame, width, layout.first_line, cut_short)
    columns = {name: _array(frame[number]) for number, name in enumerate(names)}
    return Table(
        path,
        "IPAC" if layout.bars else FORMS[layout.delimiter],
        columns,
        dict(zip(names, layout.units, strict=False)),
        layout.keywords,
        bool(layout.names),
        lines,
        mark,
        cut_short and not layout.bars,
    )


def _parse(path: str, body: str, layout: Layout, verbatim: list[bool]) -> Any:
    """A frame with a row for each line, and a spare column to catch rows that are too long."""
    count = max(len(verbatim), *(0 if layout.bars else len(row) for row in layout.sample)) + 1
    content = body.encode()
    try:
        if layout.bars and _needs_fixed_widths(body, len(verbatim)):
            spans = [(start, end + 1) for start, end in pairwise(layout.bars)]
            spans_with_spare = [*spans, (layout.bars[-1] + 1, None)]
            return pd.read_fwf(
                BytesIO(content), colspecs=spans_with_spare, **_build_options(verbatim, count)
            )
        dialect: dict[str, Any] = {
            "sep": r"\s+" if layout.delimiter == WHITESPACE else layout.delimiter,
            "skipinitialspace": True,
        }
        # pandas raises for a long row, except the first, which it truncates with a warning.
        count = max(count, pd.read_csv(BytesIO(content), header=None, nrows=1, **dialect).shape[1])
        # pandas's own chunking warns of a column that is numeric in only some of the chunks.
        chunking: dict[str, Any] = {"low_memory": False, "chunksize": _CHUNK_CELLS // count + 1}
        options = dialect | chunking | _build_options(verbatim, count)
        with pd.read_csv(BytesIO(content), index_col=False, **options) as chunks:
            return pd.concat(chunks)
    except ValueError as error:
        reason = str(error).strip()
        if match := re.search(r"in line ([0-9]+), saw", reason):
            line = int(match[1]) + layout.first_line
            reason = f"line {line} has more cells than the {len(verbatim)} columns"
        elif match := re.search(r"EOF inside string starting at row ([0-9]+)", reason):
            line = int(match[1]) + layout.first_line + 1
            reason = f"a quotation mark on line {line} is never closed; is the file truncated?"
        raise InputError(path, reason) from None


def _build_options(verbatim: list[bool], count: int) -> dict[str, Any]:
    """Return pandas's options for `count` columns, of which those marked `verbatim` stay text."""
    return {
        "names": range(count),
        "header": None,
        "skip_blank_lines": False,
        "keep_default_na": False,
        "dtype": {number: object for number, keep in enumerate(verbatim) if keep},
        "na_values": {
            number: [""] if keep else ["", "nan", "NaN", "null", "--"]
            for number, keep in enumerate(verbatim + [True] * (count - len(verbatim)))
        },
    }


def _compute_line_indices(records: Any, body: str) -> Ints:
    """Return the line of `body` on which each record starts. A quoted cell may span lines."""
    line_counts = np.ones(len(records), np.int64)
    if '"' in body and body.count("\n") + (not body.endswith("\n")) > len(records):
        for _, column in records.select_dtypes(exclude="number").items():
            line_counts += [cell.count("\n") if isinstance(cell, str) else 0 for cell in column]
    return np.cumsum(line_counts) - line_counts


def _data_rows(frame: Any, names: list[str]) -> Any:
    """Without blank rows, the headers of files that were pasted together, totals and footnotes."""
    frame = frame[frame.notna().to_numpy().any(axis=1)]
    if len(names) > 1 and frame[1].dtype.kind == "O":
        frame = frame[(frame[0] != names[0]) | (frame[1] != names[1])]
    end = len(frame)
    while end > max(len(frame) - 5, 1):
        filled = [str(cell).strip() for cell in frame.iloc[end - 1].dropna()]
        if not (_SUMMARY.fullmatch(filled[0]) or (len(filled) == 1 and _FOOTNOTE.match(filled[0]))):
            break
        end -= 1
    return frame.iloc[:end]


def _needs_fixed_widths(body: str, width: int) -> bool:
    """IPAC cells may be blank or hold spaces; where none does, the bars need not be trusted."""
    return any(len(line.split()) not in (0, width) for line in body.split("\n"))


def _refuse_short_rows(
    path: str, body: str, frame: Any, width: int, first_line: int, cut_short: bool
) -> None:
    """Between spaces a missing cell leaves no trace, and would shift the cells after it."""
    suspects = frame.index[frame[width - 1].isna()]
    lines = body.split("\n") if len(suspects) else []
    for row in suspects:
        if row < len(lines) - cut_short and len(split_line(lines[row], WHITESPACE)) < width:
            raise InputError(
                path,
                f"line {row + first_line + 1} has fewer cells than the {width} columns; "
                "write nan for a missing value",
            )


def _distinct(names: list[str]) -> list[str]:
    """A nameless column takes its position. Twins differ by spaces, so they keep one key."""
    seen: dict[str, None] = {}
    for position, name in enumerate(names):
        name = cells.clean_text(name) or str(position)
        while name in seen:
            name += " "
        seen[name] = None
    return list(seen)


def _array(column: Any) -> Any:
    if column.dtype.kind in "iuf":
        return column.to_numpy()
    return np.array([str(cell) for cell in column.astype(object).fillna("")], object)
