"""Entering new, changed and moved files in a project's register."""

import os
from collections.abc import Iterable, Iterator, Sequence
from glob import escape
from pathlib import Path
from typing import NamedTuple

from dtvet.errors import InputError, UsageError
from dtvet.io.access import is_absent, is_access_denied
from dtvet.io.file_names import compute_name_depths
from dtvet.io.options import ReadOptions
from dtvet.project.batch.relocate import replace_rows
from dtvet.project.batch.star_curve import is_edited
from dtvet.project.batch.star_identity import StarIdentifier
from dtvet.storage import database, files, store
from dtvet.storage.database import Connection
from dtvet.storage.files import File
lazy from dtvet.io.discover import find_files
lazy from dtvet.io.read import stars_in

#: Chunks start small, so that the first search starts early, and then double.
_FIRST_CHUNK_FILES, _MAX_CHUNK_FILES = 16, 256
#: Limits how long hashing delays the scheduling of jobs and a cancellation.
_MAX_CHUNK_BYTES = 2**27


class Entered(NamedTuple):
    stars: list[str]  # those of these files, whether or not they are new
    errors: list[InputError]


class _Request(NamedTuple):
    path: Path
    options: str
    is_override: bool = False  # whether `options` replaces the options that are registered
    is_unchanged: bool = False  # whether a row without a digest is assumed to match the file


class Registrar:
    """Updates the register during one run."""

    def __init__(self, directory: Path) -> None:
        self._directory, self._results_path = directory, directory / store.FILE
        self._identifier = StarIdentifier(directory)
        self._name_depths: dict[Path, int] = {}
        self._failed_paths: set[Path] = set()
        #: Files to identify last: those that lost their id, and those that match only by path,
        #: since a later file may match the same star by content.
        self._deferred: dict[Path, _Request] = {}

    def register_inputs(
        self, inputs: Sequence[str | Path], options: ReadOptions | None
    ) -> Iterator[Entered]:
        """Save `inputs` and register their files. Empty `inputs` means all the saved ones."""
        with database.writing(self._results_path) as db:
            saved = files.inputs(db, self._directory)
            input_options = {
                path: saved.get(path, "") if options is None else files.encode(options)
                for path in [_absolute(given) for given in inputs] or saved
            }
            files.remember_inputs(db, self._directory, input_options)
            if not inputs:
                store.clear_failures(db, "")
        requests = {
            path: _Request(path, text, is_override=options is not None)
            for input_path, text in input_options.items()
            for path in find_files([input_path])
            if inputs or path.is_file() or is_access_denied(path)
        }
        self._name_depths = compute_name_depths(requests)
        yield from self._register_all(requests.values())

    def refresh_rows(self, rows: Iterable[File]) -> Iterator[Entered]:
        """Register again the readable files of `rows` that have changed or have no digest."""
        yield from self._register_all(
            [
                _Request(
                    path,
                    row.options,
                    is_unchanged=not (row.digest or is_edited(self._directory, row)),
                )
                for path, row in {row.path: row for row in rows}.items()
                if not _is_current(row, files.read_version(path))
                and path not in self._failed_paths
                and os.access(path, os.R_OK)
            ]
        )

    def _register_all(self, requests: Iterable[_Request]) -> Iterator[Entered]:
        for chunk in _split_into_chunks(requests):
            yield self._register(chunk, can_defer=True)
        while self._deferred:
            deferred, self._deferred = list(self._deferred.values()), {}
            for chunk in _split_into_chunks(deferred):
                yield self._register(chunk, can_defer=False)

    def _register(self, chunk: _Chunk, can_defer: bool) -> Entered:
        entered = Entered([], [])
        pending = []
        with database.reading(self._results_path) as db:
            for request, version in chunk:
                self._deferred.pop(request.path, None)
                rows = files.at_path(db, self._directory, request.path)
                options = rows[0].options if rows and not request.is_override else request.options
                if rows and _is_current(rows[0], version) and options == rows[0].options:
                    entered.stars.extend(row.star_id for row in rows)
                else:
                    file = files.new("", request.path, *version or (0, 0), options)
                    pending.append((request, file, rows, files.decode(options)))
        if not pending:
            return entered
        headers = [_read_star_ids(file.path, options) for _, file, _, options in pending]
        digests = files.compute_digests(
            file.path
            for (_, file, rows, _), header in zip(pending, headers, strict=True)
            if rows or not isinstance(header, InputError)
        )
        kept: list[File] = []
        identified: list[File] = []
        named: list[File] = []
        anonymous: list[File] = []
        for (request, file, rows, _), header in zip(pending, headers, strict=True):
            digest = digests.get(file.path, "")
            file = file._replace(digest=digest, stamp=file.stamp + digest[:16])
            is_same = bool(rows) and (request.is_unchanged or files.has_content(file, rows[0]))
            if isinstance(header, InputError):
                if rows and digest and not is_same:  # the star's search reports the error
                    identified += [_copy_identity(file, row) for row in rows]
                else:
                    entered.errors.append(header)
                    self._failed_paths.add(file.path)
            elif is_same and file.options == rows[0].options:
                file = file._replace(is_anonymous=not header)
                kept += [file._replace(star_id=row.star_id, stamp=row.stamp) for row in rows]
            elif header:
                named += [file._replace(star_id=store.printable(star_id)) for star_id in header]
            else:
                anonymous.append(file._replace(is_anonymous=True))
        with database.writing(self._results_path) as db:
            files.add(db, self._directory, kept)
            identified += self._identifier.identify_named(db, named)
            taken = {file.star_id for file in identified}
            identified += self._identify_anonymous(db, anonymous, taken, can_defer)
            self._save(db, identified)
            for path in {file.path for file in (*kept, *identified)}:
                store.clear_failures(db, "", path)
            store.add_failures(db, "", entered.errors, "")
        entered.stars.extend(file.star_id for file in (*kept, *identified))
        return entered

    def _identify_anonymous(
        self, db: Connection, new_files: Sequence[File], taken: set[str], can_defer: bool
    ) -> Iterator[File]:
        star_ids = self._identifier.match_by_content(db, new_files, taken)
        for file in new_files:
            star_id = star_ids.get(file.path)
            if star_id is None:
                star_id = self._identifier.match_by_path(db, file.path, taken)
                if star_id is not None and can_defer:
                    self._deferred[file.path] = _Request(file.path, file.options, is_override=True)
                    continue
            if star_id is None:
                depth = self._name_depths.get(file.path, 0)
                star_id = self._identifier.create_id(db, file.path, depth, taken)
            taken.add(star_id)
            yield file._replace(star_id=star_id)

    def _save(self, db: Connection, new_files: Sequence[File]) -> None:
        """Replace the rows that `new_files` supersede, and invalidate the affected results."""
        paths = {file.path for file in new_files}
        # Read before any row is written, because two files may have exchanged their stars.
        unpaired = {
            (row.star_id, path): row
            for path in paths
            for row in files.at_path(db, self._directory, path)
        }
        pairs, additions, evicted = [], [], []
        superseded: set[File] = set()
        for file in new_files:
            rows = files.of_star(db, self._directory, file.star_id)
            rows = [row for row in rows if row not in superseded]
            if (old := _find_predecessor(file, rows)) is None:
                additions.append(file)
                continue
            superseded.add(old)
            unpaired.pop((old.star_id, old.path), None)
            if old.path != file.path and files.has_content(file, old):
                file = file._replace(options=file.options or old.options)
            pairs.append((old, file))
            if old.path not in paths and not is_absent(old.path):
                evicted.append(old)
        for row in unpaired.values():
            files.forget(db, self._directory, row.path, row.star_id)
        replace_rows(db, self._directory, pairs)
        files.add(db, self._directory, additions)
        for row in unpaired.values():
            self._identifier.record_displaced(row)
            if files.of_star(db, self._directory, row.star_id):
                files.mark_changed(db, self._directory, row)
            else:
                store.remove(db, row.star_id)
        for row in evicted:
            self._deferred.setdefault(row.path, _Request(row.path, row.options))


type _Chunk = list[tuple[_Request, tuple[int, int] | None]]


def _split_into_chunks(requests: Iterable[_Request]) -> Iterator[_Chunk]:
    """Yield the requests in chunks, each with the `files.read_version` of its path."""
    chunk: _Chunk = []
    max_files, byte_count = _FIRST_CHUNK_FILES, 0
    for request in requests:
        version = files.read_version(request.path)
        chunk.append((request, version))
        byte_count += version[0] if version else 0
        if len(chunk) >= max_files or byte_count >= _MAX_CHUNK_BYTES:
            yield chunk
            chunk, max_files, byte_count = [], min(2 * max_files, _MAX_CHUNK_FILES), 0
    if chunk:
        yield chunk


def _is_current(row: File, version: tuple[int, int] | None) -> bool:
    return bool(row.digest) and version == (row.size, row.modified)


def _read_star_ids(path: Path, options: ReadOptions) -> list[str] | InputError:
    if path.is_dir() and not is_access_denied(path):
        return InputError(path, "there are no light curves in this folder")
    try:
        return stars_in(path, options)
    except InputError as error:
        return error


def _copy_identity(file: File, row: File) -> File:
    return file._replace(star_id=row.star_id, is_anonymous=row.is_anonymous)


def _find_predecessor(file: File, star_rows: Sequence[File]) -> File | None:
    """Return the row that `file` supersedes, among the rows of its star."""

    def is_moved(row: File) -> bool:
        has_name_and_size = (row.path.name, row.size) == (file.path.name, file.size)
        return (row.digest == file.digest if row.digest else has_name_and_size) and is_absent(
            row.path
        )

    def is_evicted(row: File) -> bool:
        """An anonymous file does not share its star. Without a digest, the flag is a guess."""
        return row.is_anonymous and (file.is_anonymous or bool(row.digest))

    tests = (lambda row: row.path == file.path, is_moved, is_evicted)
    return next((row for test in tests for row in star_rows if test(row)), None)


def refuse_own_folder(project: str | Path, inputs: Sequence[str | Path]) -> None:
    """A project's folder is passed over in looking for light curves, so it cannot be an input."""
    folder = os.path.realpath(project)
    for given in inputs:
        if os.path.realpath(given) == folder:
            raise UsageError(
                f"the project needs a folder of its own, such as {Path(given, 'project')}"
            )


def _absolute(given: str | Path) -> Path:
    path = Path(given).expanduser()
    if files.read_version(path) is not None:
        return path.resolve() if path.is_dir() else path.parent.resolve() / path.name
    # A pattern, in which the brackets of the working folder's name must not count.
    return (
        Path(escape(str(Path.cwd()))) / path if escape(str(path)) != str(path) else path.absolute()
    )
