"""Connections to a project's SQLite files, and the translation of SQLite's errors.

Each transaction opens its own connection, so any thread may call and nothing is left to close. The
files use the rollback journal: WAL does not work on network file systems.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from os import fsencode
from pathlib import Path, PurePath
from urllib.parse import quote

from dtvet.errors import DtvetError

FORMAT = 2
LABELS_FILE = "labels.sqlite"
RESULTS_FILE = "results.sqlite"
LOCK = "run.lock"
Connection = sqlite3.Connection

_CAUSES = {
    sqlite3.SQLITE_FULL: "the disk is full; free some space and try again",
    sqlite3.SQLITE_IOERR: "the disk failed, or it is full",
    sqlite3.SQLITE_READONLY: "the project is read-only; copy it to a writable directory",
    sqlite3.SQLITE_CANTOPEN: "it cannot be opened; the project is read-only, or it has been moved",
    sqlite3.SQLITE_BUSY: "another program has it locked; try again",
}
_RESULTS_ADVICE = "Your labels are in another file: delete this one, and search again"

#: Migrated temporary copies of read-only files, by original path. `connect` opens them read-only.
read_only_copies: dict[Path, Path] = {}


class ProjectError(DtvetError):
    """A project that cannot be read or written, and why."""


class SchemaError(ProjectError):
    """A stored value that violates its schema. `connect` converts it to CorruptFileError."""


class CorruptFileError(ProjectError):
    """One of a project's files does not hold what dtvet wrote."""

    def __init__(self, path: Path, cause: str, advice: str = "") -> None:
        super().__init__(path, cause, advice)
        self.path, self.cause, self.advice = path, cause, advice

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}" + f". {self.advice}" * bool(self.advice)


def format_uri(path: PurePath, mode: str) -> str:
    """Return the URI of an absolute `path`. SQLite rejects a UNC server name as the authority."""
    return f"file:///{quote(fsencode(path.as_posix().removeprefix('/')), '/:')}?mode={mode}"


@contextmanager
def connect(path: Path, timeout: float = 60.0, create: bool = False) -> Iterator[Connection]:
    if path in read_only_copies:
        uri = format_uri(read_only_copies[path], "ro")
    else:
        uri = format_uri(path.absolute(), "rwc" if create else "rw")
    try:
        with closing(sqlite3.connect(uri, timeout=timeout, isolation_level=None, uri=True)) as db:
            db.execute("PRAGMA fullfsync = ON")  # macOS's fsync leaves data in the drive's cache
            yield db
    except (sqlite3.Error, SchemaError, UnicodeDecodeError) as error:  # SQLite quotes corrupt bytes
        if cause := _CAUSES.get(getattr(error, "sqlite_errorcode", 0) & 0xFF):
            raise ProjectError(f"{path}: {cause}") from error
        advice = _RESULTS_ADVICE if path.name == RESULTS_FILE else ""
        raise CorruptFileError(path, f"the file is damaged ({error})", advice) from error


@contextmanager
def reading(path: Path) -> Iterator[Connection]:
    """One consistent view. Writers wait for it to end, so keep it short."""
    with connect(path) as db:
        db.execute("BEGIN")
        yield db


@contextmanager
def writing(path: Path, timeout: float = 60.0) -> Iterator[Connection]:
    """A transaction that is durable when the block ends, and rolled back if the block raises."""
    with connect(path, timeout) as db:
        db.execute("PRAGMA synchronous = EXTRA")
        db.execute("BEGIN IMMEDIATE")
        yield db
        db.execute("COMMIT")


def get_format(db: Connection) -> int:
    return int(db.execute("PRAGMA user_version").fetchone()[0])


def read_format(path: Path) -> int:
    """Return the file's format, or 0 if it has no tables. Raises if it is above FORMAT."""
    if not path.is_file():
        return 0
    with connect(path) as db:
        version = get_format(db)
    if version > FORMAT:
        raise ProjectError(
            f"{path.parent}: a newer dtvet made this project (format {version}; this one reads up "
            f"to {FORMAT}). Nothing was changed. Upgrade dtvet to open it"
        )
    return max(version, 0)


def create(path: Path, schema: str, page_size: int = 4096) -> None:
    """Create the tables of `schema` in one transaction."""
    with connect(path, create=True) as db:
        db.executescript(
            f"PRAGMA page_size = {page_size}; BEGIN IMMEDIATE; {schema}"
            f"PRAGMA user_version = {FORMAT}; COMMIT;"
        )


def copy(source: Path, target: Path) -> None:
    """Copy the committed state of `source` to the new file `target`.

    A plain file copy could be inconsistent, and closing it would release this process's locks.
    """
    with connect(source) as source_db, connect(target, create=True) as target_db:
        target_db.execute("PRAGMA journal_mode = OFF")
        source_db.backup(target_db)


def check_integrity(db: Connection) -> None:
    """Raise SchemaError if a page or an index is corrupt."""
    (outcome,) = db.execute("PRAGMA integrity_check(1)").fetchone()
    if outcome != "ok":
        raise SchemaError(" ".join(outcome.split()))


def check_schema(path: Path, schema: str) -> None:
    """Refuse a foreign file unless it has exactly `schema`: views and triggers would run SQL."""
    query = "SELECT type, name, sql FROM sqlite_master ORDER BY name"
    with closing(sqlite3.connect(":memory:")) as model:
        expected = model.executescript(schema).execute(query).fetchall()
    with reading(path) as db:
        if db.execute(query).fetchall() != expected:
            raise CorruptFileError(path, "the file is damaged, or it is not dtvet's")
        check_integrity(db)


@contextmanager
def acquire_run_lock(directory: Path) -> Iterator[None]:
    """Exclude a second search from a project. The lock is released when its process exits."""
    with ExitStack() as stack:
        db = stack.enter_context(connect(directory / LOCK, timeout=0.2, create=True))
        try:
            db.execute("PRAGMA journal_mode = OFF")
            db.execute("BEGIN EXCLUSIVE")
        except sqlite3.OperationalError as error:
            if error.sqlite_errorcode != sqlite3.SQLITE_BUSY:
                raise
            raise ProjectError(
                f"{directory}: a search or a rescoring is already running in this project; "
                "wait for it to end, or stop it"
            ) from error
        lock = stack.pop_all()
    try:
        yield
    finally:
        lock.close()  # passes no exception to `connect`, which would blame the lock's file
