"""Tables kept by column, in pages of rows.

SQLite hands Python about a million values a second, which is too slow for sorting a survey. A
column kept as a few thousand blobs loads in milliseconds, and a new result rewrites only one page.
"""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from math import nan
from operator import index
from typing import Any

import msgspec
import numpy as np

from dtvet.arrays import Ints
from dtvet.storage.codec import translate_decode_errors
from dtvet.storage.columns import TEXT
from dtvet.storage.database import Connection

ROWS = 500
type Row = dict[str, Any]

SCHEMA = """
CREATE TABLE IF NOT EXISTS pages (
    tbl TEXT, page INTEGER, rows INTEGER, revision INTEGER, PRIMARY KEY (tbl, page)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS cells (
    tbl TEXT, name TEXT, page INTEGER, data BLOB, PRIMARY KEY (tbl, name, page));
"""


def blank(name: str, count: int) -> np.ndarray:
    """A column that holds nothing yet: NaN, or empty text."""
    return np.array([""], object).repeat(count) if name in TEXT else np.full(count, nan)


def size(db: Connection, table: str) -> int:
    query = "SELECT page, rows FROM pages WHERE tbl = ? ORDER BY page DESC LIMIT 1"
    page, rows = db.execute(query, (table,)).fetchone() or (0, 0)
    with translate_decode_errors(f"the size of the table of {table}"):
        return index(page) * ROWS + index(rows)


def count_chunks(db: Connection) -> int:
    return int(db.execute("SELECT count(*) FROM pages").fetchone()[0])


def revisions(db: Connection, table: str, after: int) -> dict[int, int]:
    """The revision of each page that has changed since a revision."""
    query = "SELECT page, revision FROM pages WHERE tbl = ? AND revision > ?"
    with translate_decode_errors(f"the revisions of the table of {table}"):
        return msgspec.convert(dict(db.execute(query, (table, after))), dict[int, int])


def read(
    db: Connection, table: str, name: str, into: np.ndarray, only: Iterable[int] | None = None
) -> np.ndarray:
    """Fill an array, as far as it reaches, from every page of a column or from some."""
    query = "SELECT page, data FROM cells WHERE tbl = ? AND name = ?"
    found: Iterable[tuple[int, bytes]]
    if only is None:
        found = db.execute(query, (table, name))
    else:
        found = (row for p in only for row in db.execute(f"{query} AND page = ?", (table, name, p)))
    with translate_decode_errors(f"the column {name}"):
        for page, data in found:
            target = into[page * ROWS : (page + 1) * ROWS]
            values = _decode(name, data)[: target.size]
            target[: values.size] = values
    return into


def read_row(db: Connection, table: str, row: int, names: Iterable[str]) -> Row:
    page, place = divmod(row, ROWS)
    return {name: read_page(db, table, name, page, place + 1)[place] for name in names}


def write_rows(db: Connection, table: str, rows: Mapping[int, Row]) -> None:
    """Set the given values of the given rows. Rows beyond the end extend the table."""
    by_page: dict[int, dict[str, dict[int, Any]]] = defaultdict(lambda: defaultdict(dict))
    for row, values in rows.items():
        page, place = divmod(row, ROWS)
        for name, value in values.items():
            by_page[page][name][place] = value
    for page, columns in by_page.items():
        count = max(max(changes) for changes in columns.values()) + 1
        for name, changes in columns.items():
            cells = read_page(db, table, name, page, count)
            cells[list(changes)] = list(changes.values())
            _put(db, table, name, page, cells)
        _touch(db, table, page, count)


def write_page(db: Connection, table: str, page: int, columns: Mapping[str, np.ndarray]) -> None:
    """Set one page from whole columns, which may end before the table does."""
    for name, values in columns.items():
        new = values[page * ROWS : (page + 1) * ROWS]
        cells = read_page(db, table, name, page, new.size)
        before = _encode(name, cells)
        cells[: new.size] = new
        if _encode(name, cells) != before:
            _put(db, table, name, page, cells)
    _touch(db, table, page, new.size)


def rows_of(pages: Iterable[int], count: int) -> Ints:
    """The rows of these pages, in a table of `count` rows."""
    rows = (np.fromiter(pages, np.int64)[:, None] * ROWS + np.arange(ROWS)).ravel()
    return rows[rows < count]


def read_page(db: Connection, table: str, name: str, page: int, count: int) -> np.ndarray:
    """A writable copy of a page, at least `count` long."""
    query = "SELECT data FROM cells WHERE tbl = ? AND name = ? AND page = ?"
    found = db.execute(query, (table, name, page)).fetchone()
    with translate_decode_errors(f"the column {name}"):
        values = _decode(name, found[0]) if found else blank(name, 0)
    return np.concatenate((values, blank(name, max(0, count - values.size))))


def _put(db: Connection, table: str, name: str, page: int, cells: np.ndarray) -> None:
    db.execute("REPLACE INTO cells VALUES (?, ?, ?, ?)", (table, name, page, _encode(name, cells)))


def _touch(db: Connection, table: str, page: int, count: int) -> None:
    (revision,) = db.execute("SELECT value + 1 FROM meta WHERE key = 'revision'").fetchone()
    db.execute("UPDATE meta SET value = ? WHERE key = 'revision'", (revision,))
    db.execute(
        "INSERT INTO pages VALUES (?, ?, ?, ?) ON CONFLICT (tbl, page) "
        "DO UPDATE SET rows = max(rows, excluded.rows), revision = excluded.revision",
        (table, page, count, revision),
    )


def _encode(name: str, values: np.ndarray) -> bytes:
    """Doubles; or for text, the distinct words as a line of JSON and then each row's index."""
    if name not in TEXT:
        return values.astype("<f8").tobytes()
    words: dict[str, int] = {}
    codes = [words.setdefault(word, len(words)) for word in values.tolist()]
    return json.dumps(list(words)).encode() + b"\n" + np.array(codes, "<u2").tobytes()


def _decode(name: str, data: bytes) -> np.ndarray:
    """Call it within `translate_decode_errors`."""
    if name not in TEXT:
        return np.frombuffer(data, "<f8")
    header, _, indices = bytes.partition(data, b"\n")
    if b"\\ud" in header:  # perhaps a lone surrogate from a file name, which msgspec rejects
        strings = msgspec.convert(json.loads(header), list[str])
    else:
        strings = msgspec.json.decode(header, type=list[str])
    return np.array(strings, object)[np.frombuffer(indices, "<u2")]
