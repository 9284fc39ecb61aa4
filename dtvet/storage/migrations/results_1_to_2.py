"""`results.sqlite`, from format 1 to format 2."""

import json
from collections.abc import Iterator
from contextlib import suppress
from os import fsdecode, fsencode
from pathlib import Path

import numpy as np
from msgspec import convert

from dtvet.io.ids import file_stem, is_catalogued
from dtvet.storage.codec import DECODE_ERRORS, translate_decode_errors
from dtvet.storage.database import Connection
from dtvet.storage.migrations.records_1_to_2 import convert_record
from dtvet.storage.schemas import config_v2, records_v2
from dtvet.storage.store import DROPPED_RESULT_CAUSE

#: The tables of format 1, against which a foreign file is checked before it is migrated.
SCHEMA = """
CREATE TABLE IF NOT EXISTS meta (key TEXT PRIMARY KEY, value) WITHOUT ROWID;
INSERT OR IGNORE INTO meta VALUES ('revision', 0);
CREATE TABLE IF NOT EXISTS files (
    star_id TEXT, path BLOB, size INTEGER, modified INTEGER, stamp TEXT, options TEXT,
    PRIMARY KEY (star_id, path)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS files_by_path ON files (path);
CREATE TABLE IF NOT EXISTS inputs (path BLOB PRIMARY KEY, options TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS failures (
    star_id TEXT, path BLOB, cause TEXT, inputs TEXT, PRIMARY KEY (star_id, path)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS stars (
    star_id TEXT PRIMARY KEY, row INTEGER, inputs TEXT, model TEXT, corrections TEXT) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS records (row INTEGER PRIMARY KEY, vocabulary TEXT, record BLOB);

CREATE TABLE IF NOT EXISTS pages (
    tbl TEXT, page INTEGER, rows INTEGER, revision INTEGER, PRIMARY KEY (tbl, page)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS cells (
    tbl TEXT, name TEXT, page INTEGER, data BLOB, PRIMARY KEY (tbl, name, page));

"""

_FILES_TABLE = """CREATE TABLE files (
    star_id TEXT, path BLOB, size INTEGER, modified INTEGER, stamp TEXT, options TEXT,
    digest TEXT, is_anonymous INTEGER, PRIMARY KEY (star_id, path)) WITHOUT ROWID"""

_CHUNK_ROWS = 500
#: The prefix of `stars.inputs` for a star that was searched, and not vetted at given ephemerides.
_SEARCHED_PREFIX = "searched "


def migrate(db: Connection, directory: Path) -> None:
    """Convert the stored values to their schemas, and add the new columns.

    Undecodable settings or read options are left unchanged, and are reported when they are read.
    """
    _migrate_files(db)
    _migrate_read_options(db)
    _migrate_config(db)
    _migrate_records(db, directory)


def _migrate_files(db: Connection) -> None:
    """Add `is_anonymous`, and `digest`, which stays empty until a run reads the file."""
    db.execute("ALTER TABLE files RENAME TO old_files")
    db.execute(_FILES_TABLE)
    db.create_function("is_named_after_file", 2, _is_named_after_file)
    db.execute("INSERT INTO files SELECT *, '', is_named_after_file(star_id, path) FROM old_files")
    db.execute("DROP TABLE old_files")
    db.execute("CREATE INDEX files_by_path ON files (path)")
    db.execute("CREATE INDEX files_by_digest ON files (digest)")


def _is_named_after_file(star_id: str, stored_path: bytes) -> bool:
    """Format 1 used the file's stem, or the end of its path if several files shared a stem."""
    path = Path(fsdecode(stored_path).encode(errors="backslashreplace").decode())
    is_match = star_id == file_stem(path) or star_id.rpartition("/")[2] == path.name
    return is_match and not is_catalogued(star_id)


def _migrate_read_options(db: Connection) -> None:
    """The keys are unchanged. Options are compared as text, so re-encode them canonically."""
    for table in ("files", "inputs"):
        query = f"SELECT DISTINCT options FROM {table} WHERE options != ''"
        for (old_text,) in db.execute(query).fetchall():
            with suppress(*DECODE_ERRORS):
                text = config_v2.encode_json(config_v2.decode_json(old_text, config_v2.ReadOptions))
                db.execute(f"UPDATE {table} SET options = ? WHERE options = ?", (text, old_text))


def _migrate_config(db: Connection) -> None:
    """`ephemerides` changes from an optional path to a list, and `assigned_vetter` is new."""
    for (old_text,) in db.execute("SELECT value FROM meta WHERE key = 'config'").fetchall():
        with suppress(*DECODE_ERRORS):
            values = json.loads(old_text)
            values["ephemerides"] = [values["ephemerides"]] if values["ephemerides"] else []
            values["assigned_vetter"] = None
            text = config_v2.encode_json(convert(values, config_v2.Config))
            db.execute("UPDATE meta SET value = ? WHERE key = 'config'", (text,))


def _migrate_records(db: Connection, directory: Path) -> None:
    """Re-encode each record, fill the star column `time_offset`, and drop undecodable records."""
    old_dictionaries = dict(db.execute("SELECT key, value FROM meta WHERE key GLOB 'vocabulary *'"))
    dictionaries: dict[str, bytes] = {}
    time_offsets: dict[int, float] = {}
    corrupt_rows = []
    for row, old_key, old_data in _iterate_records(db):
        try:
            record = convert_record(old_data, old_dictionaries[old_key])
            key = records_v2.compute_dictionary_key(record)
            if key not in dictionaries:
                dictionaries[key] = records_v2.build_dictionary(record)
            data = records_v2.encode_record(record, dictionaries[key])
        except DECODE_ERRORS:
            corrupt_rows.append(row)
            continue
        db.execute("REPLACE INTO records VALUES (?, ?, ?)", (row, key, data))
        time_offsets[row] = record.result.time_offset or 0.0
    db.execute("DELETE FROM meta WHERE key GLOB 'vocabulary *'")
    db.executemany("REPLACE INTO meta VALUES (?, ?)", dictionaries.items())
    _write_time_offsets(db, time_offsets)
    if corrupt_rows:
        _drop_results(db, directory, corrupt_rows)


def _iterate_records(db: Connection) -> Iterator[tuple[int, str, bytes]]:
    """Read in batches, because the caller rewrites the table while it iterates."""
    query = "SELECT row, vocabulary, record FROM records WHERE row > ? ORDER BY row LIMIT 100"
    last_row = -1
    while batch := db.execute(query, (last_row,)).fetchall():
        yield from batch
        last_row = batch[-1][0]


def _write_time_offsets(db: Connection, time_offsets: dict[int, float]) -> None:
    for chunk, row_count in db.execute(
        "SELECT page, rows FROM pages WHERE tbl = 'stars'"
    ).fetchall():
        with translate_decode_errors("the table of stars"):
            rows = range(chunk * _CHUNK_ROWS, (chunk + 1) * _CHUNK_ROWS)[:row_count]
        data = np.array([time_offsets.get(row, np.nan) for row in rows], "<f8").tobytes()
        db.execute("REPLACE INTO cells VALUES ('stars', 'time_offset', ?, ?)", (chunk, data))


def _drop_results(db: Connection, directory: Path, star_rows: list[int]) -> None:
    """Remove these stars' results and list them as failures. The next run searches them again."""
    selection = "row IN (SELECT value FROM json_each(?))"
    parameters = (json.dumps(star_rows),)
    query = f"SELECT star_id, path, inputs FROM stars JOIN files USING (star_id) WHERE {selection}"
    for star_id, path, inputs in db.execute(query, parameters).fetchall():
        prefix = _SEARCHED_PREFIX if str(inputs).startswith(_SEARCHED_PREFIX) else ""
        failure = (star_id, fsencode(directory / fsdecode(path)), DROPPED_RESULT_CAUSE, prefix)
        db.execute("REPLACE INTO failures VALUES (?, ?, ?, ?)", failure)
    db.execute(f"DELETE FROM stars WHERE {selection}", parameters)
    db.execute(f"DELETE FROM records WHERE {selection}", parameters)
    db.execute("UPDATE meta SET value = value + 1 WHERE key = 'changes'")
    query = """SELECT present.tbl, present.page, present.data, star.data FROM cells AS present
        LEFT JOIN cells AS star
        ON (star.tbl, star.name, star.page) = (present.tbl, 'star', present.page)
        WHERE present.name = 'present'"""
    for table, chunk, present_data, star_data in db.execute(query).fetchall():
        with translate_decode_errors(f"the table of {table}"):
            present = np.frombuffer(present_data, "<f8").copy()
            if table == "stars":
                owner_rows = chunk * _CHUNK_ROWS + np.arange(present.size, dtype=float)
            else:
                owner_rows = np.frombuffer(star_data, "<f8")
            present[np.isin(owner_rows, star_rows)] = 0.0
        db.execute(
            "REPLACE INTO cells VALUES (?, 'present', ?, ?)", (table, chunk, present.tobytes())
        )
