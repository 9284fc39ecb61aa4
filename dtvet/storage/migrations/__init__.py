"""Upgrading a project's files to the current format.

A step is a module with `SCHEMA`, the tables of the format that it reads, and `migrate(db,
directory)`. All of a file's steps run in one transaction, so an interruption changes nothing.
"""

import os
import time
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory, mkdtemp
from types import ModuleType

from dtvet.storage import backups, database
from dtvet.storage.database import FORMAT, LABELS_FILE, RESULTS_FILE, CorruptFileError
from dtvet.storage.migrations import labels_1_to_2, results_1_to_2

#: Each file's steps, starting from format 1. The labels' steps read the migrated results.
STEPS: dict[str, tuple[ModuleType, ...]] = {
    RESULTS_FILE: (results_1_to_2,),
    LABELS_FILE: (labels_1_to_2,),
}
#: How long to wait for another process that is migrating the same file.
_LOCK_TIMEOUT_SECONDS = 3600.0


def migrate_project(directory: Path, read_only: bool = False) -> None:
    """Back up and migrate each outdated file.

    If `read_only` is set, or the file is not writable, a temporary copy is migrated instead.
    """
    for name in STEPS:
        path = directory / name
        is_writable = not read_only and os.access(directory, os.W_OK) and os.access(path, os.W_OK)
        if is_writable:
            database.read_only_copies.pop(path, None)
        if not 0 < database.read_format(path) < FORMAT:
            continue
        if is_writable:
            _migrate_in_place(path)
        else:
            copy_path = Path(mkdtemp(dir=_get_temporary_directory().name), name)
            database.copy(path, copy_path)
            try:
                _migrate_copy(copy_path, name, directory)
            except CorruptFileError as error:
                raise CorruptFileError(path, error.cause, error.advice) from error
            database.read_only_copies[path] = copy_path


def migrate_foreign(path: Path, name: str, schema: str, directory: Path) -> None:
    """Validate `path`, a private copy of someone else's file, and migrate it without a backup.

    `name` is LABELS_FILE or RESULTS_FILE, and `schema` its current tables. `directory` holds the
    project's other file, if there is one.
    """
    version = database.read_format(path)
    if version == 0:
        raise CorruptFileError(path, "the file is damaged, or it is not dtvet's")
    database.check_schema(path, schema if version == FORMAT else STEPS[name][version - 1].SCHEMA)
    _migrate_copy(path, name, directory)


@cache
def _get_temporary_directory() -> TemporaryDirectory[str]:
    """Return a directory that is deleted when the process exits."""
    return TemporaryDirectory(prefix="dtvet-")


def _migrate_copy(path: Path, name: str, directory: Path) -> None:
    with database.writing(path) as db:
        _run_steps(db, name, directory)


def _migrate_in_place(path: Path) -> None:
    with database.writing(path, _LOCK_TIMEOUT_SECONDS) as db:
        version = database.get_format(db)
        if version < FORMAT:  # unless another process has migrated it meanwhile
            with database.acquire_run_lock(path.parent):  # an older dtvet may be searching
                _back_up(path, version)
                _run_steps(db, path.name, path.parent)


def _run_steps(db: database.Connection, name: str, directory: Path) -> None:
    for step in STEPS[name][database.get_format(db) - 1 :]:
        step.migrate(db, directory)
    db.execute(f"PRAGMA user_version = {FORMAT}")


def _back_up(path: Path, version: int) -> None:
    """Copy `path` to `backups/`. A backup of labels is never replaced; results can be large."""
    timestamp = time.strftime("-%Y%m%d-%H%M%S", time.gmtime()) * (path.name == LABELS_FILE)
    target = path.parent / backups.DIRECTORY / f"{path.stem}-format{version}{timestamp}.sqlite"
    partial = target.with_name(f".{path.stem}.part")  # the caller's lock makes this name unique
    try:
        target.parent.mkdir(exist_ok=True)
        partial.unlink(missing_ok=True)
        database.copy(path, partial)
        partial.replace(target)
    except OSError as error:
        raise database.ProjectError(
            f"{path} cannot be backed up to {target.parent} ({error.strerror}), so it was not "
            f"migrated to format {FORMAT}"
        ) from error
    finally:
        if partial.is_file():
            partial.unlink()
