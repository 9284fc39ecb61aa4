"""Reading a pack: as a new project, or only its history. Its content is validated first."""

import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from dtvet.errors import DtvetError, InputError, UsageError
from dtvet.project import config
from dtvet.project.project import Project
from dtvet.storage import codec, column_chunks, database, files, history, migrations, store
from dtvet.storage.database import CorruptFileError
from dtvet.storage.entries import Entry, normalise_name
from dtvet.storage.foreign_history import read_foreign

SUFFIX = ".dtvet"
MAX_FILES = 200_000
MAX_BYTES = 50 * 2**30
#: Light curves compress by a small factor. An empty database compresses more, but is small.
_MAX_RATIO, _SMALL_BYTES = 100, 50 * 2**20

_PART = r'(?!\.)[^\x00-\x1f/\\:*?"<>|]{1,200}'
_MEMBER = re.compile(
    rf"{re.escape(store.FILE)}|{re.escape(history.FILE)}"
    rf"|({config.TABLES}|{config.MODELS}|{files.CURVES}/[0-9]{{1,9}})/{_PART}"
)
_ZIP_ERRORS = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError, OverflowError)


def is_pack(path: str | Path) -> bool:
    """A pack may have any name. A damaged one is known by its suffix."""
    if Path(path).suffix.lower() in (SUFFIX, ".zip"):
        return Path(path).is_file()
    with suppress(OSError, *_ZIP_ERRORS), zipfile.ZipFile(path) as archive:
        return history.FILE in archive.namelist()
    return False


def unpack_project(path: str | Path, output_directory: str | Path) -> Path:
    """Create a project from a pack, whole or not at all. This writes nowhere else."""
    target = Path(output_directory).resolve()
    if target.exists() and (target.is_file() or any(target.iterdir())):
        raise UsageError(f"{output_directory} already exists; unpack into a new directory")
    target.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".", dir=target.parent) as temporary_directory:
        directory = Path(temporary_directory, "project")
        with _open_archive(path, target.parent) as archive:
            archive.extractall(directory)
        with _attribute_errors(path, directory):
            for name, schema in ((store.FILE, store.SCHEMA), (history.FILE, history.SCHEMA)):
                migrations.migrate_foreign(directory / name, name, schema, directory)
            _set_origins(directory / history.FILE, normalise_name(f"pack {Path(path).stem}"))
            _check_references(directory)
            _read_all_results(Project(directory, config.load(directory).assigned_vetter))
        if target.exists():
            target.rmdir()
        directory.rename(target)
    return target


def read_pack_history(path: str | Path) -> list[Entry]:
    """Return the annotations and corrections in a pack of any format."""
    with TemporaryDirectory() as temporary_directory:
        directory = Path(temporary_directory).resolve()
        with _open_archive(path, directory, history.FILE) as archive:
            archive.extract(history.FILE, directory)
        with _attribute_errors(path, directory):
            return read_foreign(directory / history.FILE)


@contextmanager
def _attribute_errors(path: str | Path, directory: Path) -> Iterator[None]:
    """Report errors about the files extracted to `directory` as errors about the pack `path`."""
    try:
        yield
    except (DtvetError, *codec.DECODE_ERRORS, AttributeError) as error:
        cause = str(error)
        if isinstance(error, CorruptFileError):  # its advice applies only to a project's own files
            cause = f"{error.path.name}: {error.cause}"
        cause = re.sub(rf"{re.escape(str(directory))}(: |[/\\])?", "", cause)
        raise InputError(path, f"the pack cannot be used: {cause}") from error


@contextmanager
def _open_archive(
    path: str | Path, output_directory: Path, member_name: str | None = None
) -> Iterator[zipfile.ZipFile]:
    """Check the members' names, and the size of `member_name` or else of all the members.

    zipfile never extracts more than a member's stated size.
    """
    try:
        with zipfile.ZipFile(path) as archive:
            members = archive.infolist()
            names = {member.filename for member in members}
            if not {store.FILE, history.FILE} <= names:
                raise InputError(path, "this is not a pack from dtvet")
            for member in members:
                is_supported = member.compress_type in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)
                if not (is_supported and _MEMBER.fullmatch(member.filename)):
                    raise InputError(path, f"a pack may not hold {member.filename[:200]!r}")
            size = sum(m.file_size for m in members if member_name in (None, m.filename))
            limit = min(MAX_BYTES, _SMALL_BYTES + _MAX_RATIO * Path(path).stat().st_size)
            if size > limit or len(members) > MAX_FILES:
                limits = f"{limit:,} bytes and {MAX_FILES:,} files"
                raise InputError(path, f"it would unpack to more than its limits of {limits}")
            if size > shutil.disk_usage(output_directory).free:
                raise InputError(path, f"the disk has no room for its {size:,} bytes")
            yield archive
    except _ZIP_ERRORS as error:
        raise InputError(path, f"the pack is damaged, or it is not a pack ({error})") from error
    except OSError as error:
        raise InputError(path, f"it could not be unpacked ({error.strerror or error})") from error


def _set_origins(labels_path: Path, origin: str) -> None:
    """Validate the history, and rewrite it so that no entry counts as made in the new project."""
    entries = read_foreign(labels_path)
    labels_path.unlink()
    history.create(labels_path)
    history.append(labels_path, (e._replace(origin=e.origin or origin) for e in entries))


def _check_references(directory: Path) -> None:
    """Refuse a project that refers to files outside `directory`, or to rows that it lacks."""
    with database.reading(directory / store.FILE) as db:
        names = [path.relative_to(directory).as_posix() for path in files.all_paths(db, directory)]
        max_rows = min(column_chunks.count_chunks(db) * column_chunks.ROWS, 10 * MAX_FILES)
        row_count = max(column_chunks.size(db, table) for table in ("stars", "candidates"))
        has_inputs = bool(files.inputs(db, directory))
    tables = config.load(directory).tables
    if (
        has_inputs
        or row_count > max_rows
        or not all(re.fullmatch(rf"packed/\w+/{_PART}", table) for table in tables)
        or not all(map(_MEMBER.fullmatch, names))
    ):
        raise DtvetError("it refers to things outside itself")


def _read_all_results(project: Project) -> None:
    """Decode every stored value, so that corruption is reported before vetting starts."""
    project.refresh(everything=True)
    project.results.list_failures()
    for table in (project.stars, project.candidates):
        for name in table.columns:
            table.column(name)[table.ids]
    for id_ in project.candidates.stored_ids.tolist():
        project.load(id_)
    with database.reading(project.results.path) as db:
        for file in files.list_all(db, project.path):
            files.decode(file.options)
