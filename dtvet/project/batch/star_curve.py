"""Reading a registered star's light curve, and checking that its files match the stored result."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from dtvet.errors import InputError
from dtvet.io.access import is_absent
from dtvet.lightcurve import LightCurve
from dtvet.storage import database, files, store
from dtvet.storage.database import ProjectError
from dtvet.storage.files import File, PathOptions
lazy from dtvet.io.read import StarFiles, read_star

#: Appended to the id that a file states, if that id belongs to a labelled anonymous file.
NAMED_SUFFIX = " (named in file)"


class UnreadableStar(InputError):
    """None of a star's files can be read. Its message is that of the first of `errors`."""

    def __init__(self, errors: Sequence[InputError]) -> None:
        super().__init__(errors[0].path, errors[0].cause)
        self.errors = tuple(errors)


def read_curve(star_id: str, options: PathOptions) -> tuple[LightCurve, tuple[InputError, ...]]:
    """Return the joined light curve of the readable paths in `options`, and the others' errors."""
    remaining = {str(path): path for path in sorted(options) if not is_absent(path)}
    absent_cause = "it is no longer there; search or relocate to its new folder"
    errors = [InputError(path, absent_cause) for path in options if str(path) not in remaining]
    while remaining:
        try:
            paths = tuple(remaining.values())
            curve = read_star(StarFiles(star_id.removesuffix(NAMED_SUFFIX), paths, options))
            return replace(curve, star_id=star_id), tuple(errors)
        except InputError as error:
            errors.append(error)
            if remaining.pop(error.path, None) is None:
                break
    raise UnreadableStar(errors)


def load_curve(directory: Path, star_id: str) -> LightCurve:
    """Return the star's light curve, with the stellar parameters that its result used.

    Raises InputError if a file has changed since the stored result was computed.
    """
    with database.reading(directory / store.FILE) as db:
        record, star_files = store.get(db, star_id), files.of_star(db, directory, star_id)
        options = files.get_read_options(star_files)
        changed_path = files.get_changed_path(db, directory, star_id)
    if not star_files:
        raise ProjectError(f"this project has no light curve of {star_id}")
    if record is not None and (path := changed_path or find_edited_path(directory, star_files)):
        raise InputError(
            path, f"the file has changed since {star_id} was searched; search again to update it"
        )
    curve, _ = read_curve(star_id, options)
    return curve if record is None else replace(curve, star=record.result.star)


def find_edited_path(directory: Path, star_files: Iterable[File]) -> Path | None:
    """Return the path of the first file for which `is_edited` is true."""
    return next((file.path for file in star_files if is_edited(directory, file)), None)


def is_edited(directory: Path, file: File) -> bool:
    """Return whether `file.path` is readable and its content differs from the registered one."""
    version = files.read_version(file.path)
    if version is None or version == (file.size, file.modified):
        return False
    if file.digest:
        return file.path.is_file() and _compute_cached_digest(file.path, version) not in (
            "",
            file.digest,
        )
    # Format 1 has no digest. Copying or unpacking a project resets the mtime of the files in it.
    if file.path.is_relative_to(directory):
        return version[0] != file.size
    return not files.has_size_and_mtime(file.path, file)


@lru_cache(256)
def _compute_cached_digest(path: Path, _version: tuple[int, int]) -> str:
    """`_version` is part of the cache key, so a table of many stars is hashed once per version."""
    return files.compute_digest(path)
