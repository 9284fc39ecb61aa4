"""`labels.sqlite`: an append-only history of entries, which no search changes.

An entry names a star and a signal, never a stored result, so it outlives any re-run. A change or an
undo appends an entry that supersedes the earlier one.
"""

import time
import uuid
import zlib
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from os import fsdecode
from pathlib import Path

from dtvet.storage import backups, database
from dtvet.storage.database import Connection, CorruptFileError, ProjectError, SchemaError
from dtvet.storage.entries import CORRECTION, MERGE, UNMERGE, Entry, FileIdentity, MergeSource
from dtvet.storage.schemas import labels as schema

FILE = database.LABELS_FILE
STATEMENTS = (
    """CREATE TABLE IF NOT EXISTS history (
    seq INTEGER PRIMARY KEY, uid TEXT NOT NULL, merge_uid TEXT NOT NULL, kind TEXT NOT NULL,
    star_id TEXT NOT NULL, file_path BLOB, file_digest TEXT NOT NULL, body TEXT NOT NULL,
    checksum INTEGER NOT NULL)""",
    f"CREATE INDEX IF NOT EXISTS corrections ON history (star_id) WHERE kind = '{CORRECTION}'",
    f"CREATE INDEX IF NOT EXISTS unmerges ON history (merge_uid) WHERE kind = '{UNMERGE}'",
    *(
        f"""CREATE TRIGGER IF NOT EXISTS no_{operation.lower()} BEFORE {operation} ON history
    BEGIN SELECT RAISE(ABORT, 'the history is append-only'); END"""
        for operation in ("UPDATE", "DELETE")
    ),
)
SCHEMA = "".join(f"{statement};\n" for statement in STATEMENTS)

_IS_LIVE = f"merge_uid NOT IN (SELECT merge_uid FROM history WHERE kind = '{UNMERGE}')"
_FOLLOWING = f"seq > ? AND (kind = '{UNMERGE}' OR {_IS_LIVE})"
_LOCK_TIMEOUT_SECONDS = 5.0


class ConflictError(ProjectError):
    """Another writer appended entries that invalidate the ones to be saved."""


def create(path: Path) -> None:
    database.create(path, SCHEMA)


def create_uid() -> str:
    return uuid.uuid4().hex


def append(
    path: Path,
    entries: Iterable[Entry],
    after: int | None = None,
    is_conflict: Callable[[Entry], bool] | None = None,
) -> list[Entry]:
    """Save all of `entries` or none, and return every entry that now follows the seq `after`.

    The saved entries are the last of those. Raises ConflictError if `is_conflict` holds for one
    that another writer has appended since `after`.
    """
    now = time.time()
    entries = [e._replace(uid=e.uid or create_uid(), time=e.time or now) for e in entries]
    try:
        with _advise_on_corruption(), database.writing(path, _LOCK_TIMEOUT_SECONDS) as db:
            last_seq = _get_last_seq(db)
            others = [] if after in (None, last_seq) else _select(db, _FOLLOWING, after)
            if is_conflict is not None and any(map(is_conflict, others)):
                raise ConflictError(f"{path} was changed by another program; try again")
            insert(db, entries)
            return others + _select(db, "seq > ?", last_seq)
    except ConflictError:
        raise
    except ProjectError as error:
        raise ProjectError(f"Not saved. {error}") from error


def insert(db: Connection, entries: Iterable[Entry]) -> None:
    rows = ((*row, _compute_checksum(row)) for row in map(schema.encode_entry, entries))
    db.executemany("INSERT INTO history VALUES (NULL, ?, ?, ?, ?, ?, ?, ?, ?)", rows)


def read(path: Path, after: int = 0) -> list[Entry]:
    """Return the entries that follow the seq `after`, oldest first, without undone merges'."""
    with _advise_on_corruption(), database.reading(path) as db:
        return _select(db, _FOLLOWING, after)


def read_corrections(path: Path, star_ids: Iterable[str]) -> dict[str, list[Entry]]:
    """Return the corrections of those stars that have any, oldest first."""
    condition = f"kind = '{CORRECTION}' AND star_id = ? AND {_IS_LIVE}"
    with _advise_on_corruption(), database.reading(path) as db:
        return {star_id: rows for star_id in star_ids if (rows := _select(db, condition, star_id))}


def list_merged_sources(path: Path, include_undone: bool = False) -> list[MergeSource]:
    """Return the sources of the merges, oldest first."""
    with _advise_on_corruption(), database.reading(path) as db:
        merges = _select(db, f"kind = '{MERGE}' AND (? OR {_IS_LIVE})", include_undone)
        return [source for entry in merges for source in schema.decode_sources(entry.value)]


def list_file_identities(path: Path) -> list[FileIdentity]:
    """Return the distinct anonymous files that entries refer to, oldest first."""
    query = (
        "SELECT star_id, file_path, file_digest FROM history WHERE file_path NOT NULL "
        "GROUP BY 1, 2, 3 ORDER BY min(seq)"
    )
    with _advise_on_corruption(), database.reading(path) as db:
        return [
            FileIdentity(star, fsdecode(file), digest) for star, file, digest in db.execute(query)
        ]


def check(path: Path, may_be_absent: bool) -> int:
    """Return the file's format, or 0 if it is absent. Raises if a page or an index is corrupt."""
    with _advise_on_corruption():
        version = database.read_format(path)
        if version > 0:
            with database.reading(path) as db:
                database.check_integrity(db)
        elif not may_be_absent or backups.list_backups(path.parent):
            raise CorruptFileError(path, "the file is missing or empty")
        return version


@contextmanager
def _advise_on_corruption() -> Iterator[None]:
    """Add the newest valid backup to a CorruptFileError about a project's history."""
    try:
        yield
    except CorruptFileError as error:
        raise add_backup_advice(error) from error


def add_backup_advice(error: CorruptFileError) -> CorruptFileError:
    if error.path.name != FILE:
        return error
    valid_paths = filter(_is_valid_backup, reversed(backups.list_backups(error.path.parent)))
    path = next(valid_paths, None)
    advice = f"To recover, copy {path} into its place" if path else "There is no backup"
    return CorruptFileError(error.path, error.cause, advice)


def _is_valid_backup(path: Path) -> bool:
    try:
        version = database.read_format(path)
        with database.reading(path) as db:
            database.check_integrity(db)
            if version == database.FORMAT:
                _select(db, "1")
    except ProjectError:
        return False
    return version > 0


def _get_last_seq(db: Connection) -> int:
    return int(db.execute("SELECT coalesce(max(seq), 0) FROM history").fetchone()[0])


def _compute_checksum(row: schema.EntryRow) -> int:
    """SQLite checks the structure of its pages, but not the values in them."""
    uid, merge_uid, kind, star_id, path, digest, body = row
    text = "\0".join((uid, merge_uid, kind, star_id, digest, body))
    return zlib.crc32(path or b"", zlib.crc32(text.encode()))


def _select(db: Connection, condition: str, *values: object) -> list[Entry]:
    entries = []
    for row in db.execute(f"SELECT * FROM history WHERE {condition} ORDER BY seq", values):
        try:
            is_valid = _compute_checksum(row[1:-1]) == row[-1]
        except TypeError:
            is_valid = False
        if not is_valid:
            raise SchemaError(f"entry {row[0]} does not match its checksum")
        entries.append(schema.decode_entry(row[0], row[1:-1]))
    return entries
