"""A killed migration: the project opens as after an uninterrupted one, with format 1 backups."""

import hashlib
import shutil
import sqlite3
from contextlib import closing
from functools import partial
from pathlib import Path

from dtvet.project.directory import prepare
from dtvet.project.project import Project
from dtvet.storage.database import FORMAT, LABELS_FILE, RESULTS_FILE
from tests.kills.processes import copy_directory, has_journal, kill_at_random, measure_duration

PRELOADED_MODULES = ()
_FILE_NAMES = (RESULTS_FILE, LABELS_FILE)
#: Enough for each transaction to exceed SQLite's 2 MB cache, and so to write before its commit.
_RECORD_COPY_COUNT = 30
_VETTER_COPY_COUNT = 300


def create_large_project(directory):
    """Unpack the format 1 fixture, and add copies of its records and of its vetters' entries."""
    shutil.unpack_archive(Path(__file__).parents[1] / "project" / "format1.zip", directory)
    with closing(sqlite3.connect(directory / RESULTS_FILE)) as db, db:
        records = db.execute("SELECT vocabulary, record FROM records").fetchall()
        db.executemany("INSERT INTO records VALUES (NULL, ?, ?)", records * _RECORD_COPY_COUNT)
    with closing(sqlite3.connect(directory / LABELS_FILE)) as db, db:
        rows = db.execute("SELECT * FROM history WHERE kind != 'correction'").fetchall()
        db.executemany(
            f"INSERT INTO history VALUES ({', '.join('?' * len(rows[0]))})",
            (
                (None, f"{uid}-{index}", time, f"{vetter} {index}", *cells)
                for index in range(_VETTER_COPY_COUNT)
                for _, uid, time, vetter, *cells in rows
            ),
        )
    return directory


def compute_content_digest(path):
    """Return a digest of a valid database's format, schema and rows."""
    with closing(sqlite3.connect(path)) as db:
        assert db.execute("PRAGMA integrity_check").fetchone() == ("ok",), f"{path} is corrupt"
        digest = hashlib.sha256(repr(db.execute("PRAGMA user_version").fetchone()).encode())
        for statement in db.iterdump():
            digest.update(statement.encode())
    return digest.hexdigest()


def compute_digests(directory):
    return {name: compute_content_digest(directory / name) for name in _FILE_NAMES}


def get_phase(directory, original_directory):
    """Read the files as bytes, since SQLite would roll a journal back."""
    for name in _FILE_NAMES:
        content = (directory / name).read_bytes()
        if has_journal(directory / name):
            is_modified = content != (original_directory / name).read_bytes()
            return f"{name}: journal left, file {'partly rewritten' if is_modified else 'intact'}"
        if int.from_bytes(content[60:64]) < FORMAT:  # user_version
            is_copying = any(directory.glob("backups/.*.part"))
            return f"{name}: {'partial backup left' if is_copying else 'before the first write'}"
    return "both files committed"


def check_project(directory, original_digests, expected_digests):
    project = Project.open(directory)
    for id_ in project.candidates.stored_ids.tolist():
        project.load(id_)
    for name in _FILE_NAMES:
        digest = compute_content_digest(directory / name)
        assert digest == expected_digests[name], f"{name} differs from an uninterrupted migration"
        backup_paths = directory.glob(f"backups/{Path(name).stem}-format1*.sqlite")
        backup_digests = set(map(compute_content_digest, backup_paths))
        assert backup_digests == {original_digests[name]}, f"{name} has no exact format 1 backup"


def generate_kills(work_directory, rng):
    """Yield the phase of each kill, and a function that checks the project."""
    original_directory = create_large_project(work_directory / "original")
    directory = copy_directory(original_directory, work_directory / "project")
    child = prepare, (directory,), partial(has_journal, directory / LABELS_FILE)
    durations = measure_duration(*child)
    digests = compute_digests(original_directory), compute_digests(directory)
    while True:
        copy_directory(original_directory, directory)
        if kill_at_random(*child, durations, rng):
            phase = get_phase(directory, original_directory)
            yield phase, partial(check_project, directory, *digests)
