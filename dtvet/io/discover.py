"""Which files a user means, and which of them belong to one star."""

import os
import re
from collections.abc import Iterable, Iterator
from glob import glob, has_magic
from pathlib import Path

from dtvet.errors import InputError
from dtvet.io.access import is_access_denied
from dtvet.io.file_names import compute_name_depths, iterate_names
from dtvet.io.options import NO_OPTIONS, ReadOptions
from dtvet.io.read import StarFiles, stars_in

#: In a folder, files with these endings are documents, pictures or code, and not failures.
OTHER_SUFFIXES = frozenset(
    [
        ".md",
        ".rst",
        ".html",
        ".htm",
        ".xml",
        ".json",
        ".yaml",
        ".yml",
        ".toml",
        ".ini",
        ".cfg",
        ".log",
        ".tex",
        ".bib",
        ".pdf",
        ".doc",
        ".docx",
        ".png",
        ".jpg",
        ".jpeg",
        ".gif",
        ".svg",
        ".eps",
        ".ps",
        ".py",
        ".pyc",
        ".ipynb",
        ".r",
        ".sh",
        ".bat",
        ".sqlite",
        ".db",
        ".bak",
        ".part",
        ".crdownload",
        ".tmp",
        ".lock",
        ".md5",
        ".sha256",
        ".dtvet",
    ]
)
_OTHER_NAMES = re.compile(
    r"[._]{2}.*|\..*|~\$.*|.*~|(read_?me|licen[cs]e|manifest|changelog|citation|notes|makefile"
    r"|md5sums?|checksums?|requirements)([._ -].*)?|tess.*_dvt\.fits|.*\.star\.csv",
    re.IGNORECASE,
)
_SKIPPED_DIRECTORY = re.compile(r"(\.|__).*|lost\+found", re.DOTALL)
#: A folder that holds this file is a project.
PROJECT_MARKER = "labels.sqlite"


def find_files(inputs: Iterable[str | Path]) -> list[Path]:
    """Absolute paths of the files, folders (recursively) and glob patterns given, each once.

    A name that matches nothing is passed on, so that reading it reports the cause.
    """
    found: dict[Path, None] = {}
    for given in inputs:
        path = Path(given).expanduser().absolute()
        if path.is_file():
            files = [path]
        elif path.is_dir():
            files = list(_light_curves(path))
        else:
            files = [file for match in _expand_pattern(path) for file in _light_curves(Path(match))]
            files += _find_denied_directories(path)
        found.update(dict.fromkeys(Path(os.path.normpath(file)) for file in files or [path]))
    return list(found)


def _expand_pattern(pattern: str | Path) -> list[str]:
    return sorted(glob(str(pattern), recursive=True))  # noqa: PTH207 (the pattern is absolute)


def _find_denied_directories(pattern: Path) -> list[Path]:
    """Return the unreadable directories that wildcards in `pattern` match, which glob skips."""
    wildcard_parents = [parent for parent in pattern.parents if has_magic(str(parent))]
    matches = (match for parent in wildcard_parents for match in _expand_pattern(f"{parent}/"))
    return [
        directory
        for directory in map(Path, matches)
        if is_access_denied(directory) and not _SKIPPED_DIRECTORY.fullmatch(directory.name)
    ]


def _light_curves(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        if _may_be_data(path.name) and not (path.parent / PROJECT_MARKER).exists():
            yield path
        return
    seen = set()
    listing_errors: list[OSError] = []
    for folder, folders, names in os.walk(path, onerror=listing_errors.append, followlinks=True):
        real = os.path.realpath(folder)
        if PROJECT_MARKER in names or real in seen:
            folders.clear()
            continue
        seen.add(real)
        folders[:] = sorted(name for name in folders if not _SKIPPED_DIRECTORY.fullmatch(name))
        yield from (Path(folder, name) for name in sorted(names) if _may_be_data(name))
    yield from (Path(error.filename) for error in listing_errors)  # reading one reports the cause


def _may_be_data(name: str) -> bool:
    suffix = "." + name.rpartition(".")[2].lower()
    return suffix not in OTHER_SUFFIXES and not _OTHER_NAMES.fullmatch(name)


def group_by_star(
    paths: Iterable[Path], options: ReadOptions = NO_OPTIONS
) -> tuple[list[StarFiles], list[InputError]]:
    """Each star's files, from headers alone, and the files whose headers cannot be read.

    A file that names no star gets its own name, with enough parent directories to be unique.
    """
    named: dict[str, list[Path]] = {}
    nameless, errors = [], []
    for path in paths:
        try:
            star_ids = stars_in(path, options)
        except InputError as error:
            errors.append(error)
            continue
        if not star_ids:
            nameless.append(path)
        for star_id in star_ids:
            named.setdefault(star_id, []).append(path)
    stars = [StarFiles(star_id, tuple(sorted(files))) for star_id, files in named.items()]
    depths, taken = compute_name_depths(nameless), set(named)
    for path in nameless:
        name = next(name for name in iterate_names(path, depths.get(path, 0)) if name not in taken)
        taken.add(name)
        stars.append(StarFiles(name, (path,)))
    return stars, errors
