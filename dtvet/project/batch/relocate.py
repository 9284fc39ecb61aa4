"""Finding light-curve files again after they have been moved."""

import os
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path

from dtvet.errors import InputError
from dtvet.io.access import is_absent, require_access
from dtvet.io.ids import id_in_file_name
from dtvet.project.batch.path_matching import match_by_suffix
from dtvet.project.batch.star_curve import is_edited
from dtvet.storage import database, files, store
from dtvet.storage.database import Connection
from dtvet.storage.files import File
lazy from dtvet.project.project import Project

_FILES_PER_TRANSACTION = 200


def missing(project: Project) -> list[Path]:
    with database.reading(project.path / store.FILE) as db:
        paths = files.all_paths(db, project.path)
    return [path for path in paths if is_absent(path)]


def relocate(project: Project, search_directory: str | Path) -> int:
    """Find moved files under `search_directory` by digest, and return how many were found.

    It looks for unreachable files, and for anonymous ones whose path now has other content. Among
    files with equal content, the longest common path suffix decides.
    """
    require_access(search_directory)
    if not Path(search_directory).is_dir():
        raise InputError(search_directory, "there is no such folder")
    results_path = project.path / store.FILE
    with database.reading(results_path) as db:
        registered = {row.path: row for row in files.list_all(db, project.path)}
    sought = [
        row
        for row in registered.values()
        if files.read_version(row.path) is None
        or (row.is_anonymous and row.digest and is_edited(project.path, row))
    ]
    sizes = {row.size for row in sought}
    versions = {
        path: version
        for path in (_walk_files(search_directory) if sought else ())
        if path not in registered and (version := files.read_version(path)) and version[0] in sizes
    }
    candidates = {path: size for path, (size, _) in versions.items()}
    moves = _match_by_digest([row for row in sought if row.digest], candidates)
    candidates = {path: size for path, size in candidates.items() if path not in moves}
    moves |= _match_format_1([row for row in sought if not row.digest], candidates)
    move_count = 0
    for chunk in batched(moves.items(), _FILES_PER_TRANSACTION, strict=False):
        with database.writing(results_path) as db:
            pairs = []
            for path, old in chunk:
                rows = files.at_path(db, project.path, old.path)
                # A search may have registered either path since the rows were read.
                if not rows or files.at_path(db, project.path, path):
                    continue
                move_count += 1
                # A row without a digest keeps its mtime, which the next run compares.
                modified = versions[path][1] if old.digest else old.modified
                pairs += [(row, row._replace(path=path, modified=modified)) for row in rows]
            replace_rows(db, project.path, pairs)
    return move_count


def _walk_files(directory: str | Path) -> Iterator[Path]:
    for parent, subdirectories, names in os.walk(Path(directory).resolve()):
        subdirectories.sort()
        yield from (Path(parent, name) for name in sorted(names))


def _match_by_digest(rows: Sequence[File], sizes: dict[Path, int]) -> dict[Path, File]:
    """Match by content. A file whose new name states another star is not a match."""
    keys = {(row.size, id_in_file_name(row.path)) for row in rows}
    digests = files.compute_digests(
        path for path, size in sizes.items() if (size, id_in_file_name(path)) in keys
    )
    return _match_groups(
        (((row.digest, id_in_file_name(row.path)), row) for row in rows),
        (((digest, id_in_file_name(path)), path) for path, digest in digests.items()),
    )


def _match_format_1(rows: Sequence[File], sizes: dict[Path, int]) -> dict[Path, File]:
    """Match rows without a digest by name and size. A tie matches nothing."""
    return _match_groups(
        (((row.path.name, row.size), row) for row in rows),
        (((path.name, size), path) for path, size in sizes.items()),
        skip_ties=True,
    )


def _match_groups[Key](
    rows: Iterable[tuple[Key, File]], paths: Iterable[tuple[Key, Path]], skip_ties: bool = False
) -> dict[Path, File]:
    """Apply `match_by_suffix` to the rows and paths of each key."""
    row_groups, path_groups = defaultdict(list), defaultdict(list)
    for key, row in rows:
        row_groups[key].append((row.path, row))
    for key, path in paths:
        path_groups[key].append(path)
    moves: dict[Path, File] = {}
    for key, group in row_groups.items():
        moves |= match_by_suffix(group, path_groups[key], skip_ties=skip_ties)
    return moves


def replace_rows(db: Connection, directory: Path, pairs: Sequence[tuple[File, File]]) -> None:
    """Replace each old row with the new row of the same star.

    With equal content and options the star's result stays current, and gets the new path.
    Otherwise it is marked as changed.
    """
    new_sources: dict[str, dict[str, str]] = defaultdict(dict)
    for old, _ in pairs:
        files.forget(db, directory, old.path, old.star_id)
    for old, new in pairs:
        if new.stamp == old.stamp or (new.options == old.options and files.has_content(new, old)):
            new = new._replace(stamp=old.stamp)
        else:
            files.mark_changed(db, directory, new)
        files.add(db, directory, [new])
        if new.path != old.path:
            store.clear_failures(db, old.star_id, old.path)
            new_sources[old.star_id][str(old.path)] = str(new.path)
    updates = []
    for star_id, sources in new_sources.items():
        if (record := store.get(db, star_id)) is not None:
            result = record.result
            segments = (replace(s, source=sources.get(s.source, s.source)) for s in result.segments)
            source = sources.get(result.source, result.source)
            result = replace(result, source=source, segments=tuple(segments))
            updates.append((replace(record, result=result), store.made(db, star_id)))
    store.put(db, updates)
