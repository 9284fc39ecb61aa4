"""The register of light-curve files: which star each holds, and whether it has changed."""

import hashlib
import re
from collections.abc import Iterable, Mapping
from concurrent.futures import ThreadPoolExecutor
from os import fsdecode, fsencode
from pathlib import Path
from typing import NamedTuple

from dtvet.io.options import NO_OPTIONS, ReadOptions
from dtvet.storage import codec
from dtvet.storage.database import Connection
from dtvet.storage.schemas import config_v2
from dtvet.storage.schemas.config_conversion import dump_read_options, load_read_options

#: The directory for light curves that belong to the project: unpacked, downloaded or simulated.
CURVES = "curves"
#: In `stars.inputs`, precedes the path of a file that changed after the result was computed.
_CHANGED_MARKER = " changed: "
_HASH_THREADS = 4

type PathOptions = frozendict[Path, ReadOptions]


class File(NamedTuple):
    star_id: str
    path: Path
    size: int
    modified: int  # nanoseconds, from `read_version`; the mtime if `digest` is empty
    stamp: str  # changes when the content may have, and stays when the file is relocated
    options: str = ""  # JSON of the ReadOptions that were given for it, if any were
    digest: str = ""  # of the content; empty if it is not known yet
    is_anonymous: bool = False  # whether the file names no star, so that dtvet chose `star_id`


def state(path: Path) -> tuple[int, int] | None:
    """Return a file's size and mtime, which format 1 stored, or None if `stat` fails."""
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, status.st_mtime_ns


def read_version(path: Path) -> tuple[int, int] | None:
    """Return a file's size and the later of its mtime and ctime, or None if `stat` fails.

    The ctime reveals a replacement that has the same size and mtime.
    """
    try:
        status = path.stat()
    except OSError:
        return None
    return status.st_size, max(status.st_mtime_ns, status.st_ctime_ns)


def has_size_and_mtime(path: Path, row: File) -> bool:
    """Return whether `path` matches `row`, which is of format 1 and has no digest to compare."""
    return state(path) == (row.size, row.modified)


def compute_digest(path: Path) -> str:
    """Return the digest of a file's content, or "" if it cannot be read. Labels store it."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()[:32]
    except OSError:
        return ""


def compute_digests(paths: Iterable[Path]) -> dict[Path, str]:
    """Hash the regular files among `paths` in parallel threads."""
    regular_paths = [path for path in paths if path.is_file()]
    with ThreadPoolExecutor(_HASH_THREADS) as executor:
        return dict(zip(regular_paths, executor.map(compute_digest, regular_paths), strict=True))


def has_content(file: File, row: File) -> bool:
    """Return whether `file` has the content that `row` was registered with."""
    return file.digest == row.digest if row.digest else has_size_and_mtime(file.path, row)


def spelled(directory: Path, path: Path) -> bytes:
    """A path as stored. One inside the project is relative, so that the project can be moved."""
    return fsencode(path.relative_to(directory) if path.is_relative_to(directory) else path)


def of_star(db: Connection, directory: Path, star_id: str) -> list[File]:
    return _select(db, directory, "WHERE star_id = ?", star_id)


def at_path(db: Connection, directory: Path, path: Path) -> list[File]:
    """One for each star that the file holds."""
    return _select(db, directory, "WHERE path = ?", spelled(directory, path))


def page_of_stars(db: Connection, directory: Path, after: str, count: int) -> list[File]:
    """The files of the next `count` stars, in the order of their ids."""
    stars = "SELECT DISTINCT star_id FROM files WHERE star_id > ? ORDER BY star_id LIMIT ?"
    return _select(db, directory, f"WHERE star_id IN ({stars})", after, count)


def list_all(db: Connection, directory: Path) -> list[File]:
    return _select(db, directory, "")


def count_stars(db: Connection) -> int:
    return int(db.execute("SELECT count(DISTINCT star_id) FROM files").fetchone()[0])


def list_by_digest(db: Connection, directory: Path, digest: str) -> list[File]:
    return _select(db, directory, "WHERE digest = ?", digest)


def all_paths(db: Connection, directory: Path) -> list[Path]:
    return [directory / fsdecode(path) for (path,) in db.execute("SELECT DISTINCT path FROM files")]


def _select(db: Connection, directory: Path, condition: str, *values: object) -> list[File]:
    rows = db.execute(f"SELECT * FROM files {condition} ORDER BY star_id, path", values)
    return [File(star_id, directory / fsdecode(path), *rest) for star_id, path, *rest in rows]


def new(star_id: str, path: Path, size: int, modified: int, options: str) -> File:
    stamp = codec.digest(path.name, size, modified, options)
    return File(star_id, path, size, modified, stamp, options)


def encode(options: ReadOptions) -> str:
    return "" if options == NO_OPTIONS else config_v2.encode_json(dump_read_options(options))


def decode(options: str) -> ReadOptions:
    """Raises SchemaError for corrupt `options`, so call it inside the connection's block."""
    if options == "":
        return NO_OPTIONS
    with codec.translate_decode_errors("the read options"):
        return load_read_options(config_v2.decode_json(options, config_v2.ReadOptions))


def get_read_options(files: Iterable[File]) -> PathOptions:
    return frozendict({file.path: decode(file.options) for file in files})


def mark_changed(db: Connection, directory: Path, file: File) -> None:
    """Record that the result of `file.star_id` was computed from an earlier version of `file`.

    Storing a new result clears the mark.
    """
    db.execute(
        "UPDATE stars SET inputs = inputs || ? WHERE star_id = ? AND NOT instr(inputs, ?)",
        (_CHANGED_MARKER + spelled(directory, file.path).hex(), file.star_id, _CHANGED_MARKER),
    )


def get_changed_path(db: Connection, directory: Path, star_id: str) -> Path | None:
    """Return the path that `mark_changed` recorded for the star's result, if any."""
    row = db.execute("SELECT inputs FROM stars WHERE star_id = ?", (star_id,)).fetchone()
    match = row and re.search(f"{_CHANGED_MARKER}((?:[0-9a-f]{{2}})+)", row[0])
    return directory / fsdecode(bytes.fromhex(match[1])) if match else None


def add(db: Connection, directory: Path, files: Iterable[File]) -> None:
    rows = [(file.star_id, spelled(directory, file.path), *file[2:]) for file in files]
    db.executemany("REPLACE INTO files VALUES (?, ?, ?, ?, ?, ?, ?, ?)", rows)


def forget(db: Connection, directory: Path, path: Path, star_id: str | None = None) -> None:
    """Take a file from one star, or from every star that it holds."""
    if star_id is None:
        db.execute("DELETE FROM files WHERE path = ?", (spelled(directory, path),))
    else:
        db.execute(
            "DELETE FROM files WHERE star_id = ? AND path = ?", (star_id, spelled(directory, path))
        )


def remember_inputs(db: Connection, directory: Path, given: Mapping[Path, str]) -> None:
    rows = [(spelled(directory, path), options) for path, options in given.items()]
    db.executemany("REPLACE INTO inputs VALUES (?, ?)", rows)


def inputs(db: Connection, directory: Path) -> dict[Path, str]:
    """The files, directories and globs that runs have been given, with their reading options."""
    rows = db.execute("SELECT path, options FROM inputs")
    return {directory / fsdecode(path): options for path, options in rows}
