"""Writing a pack: some stars of a project with their light curves, in one zip file."""

import re
import zipfile
from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Ints
from dtvet.errors import DtvetError, InputError
from dtvet.io.access import require_access
from dtvet.io.atomic import atomic_path
from dtvet.project import config
from dtvet.project.directory import prepare
from dtvet.project.exchange import blinding, export
from dtvet.project.exchange.blind_tables import copy_ephemerides_table, copy_stars_table
from dtvet.project.project import Project
from dtvet.project.retraining import Report
from dtvet.storage import codec, column_chunks, database, files, history, store
from dtvet.storage.columns import MATCH_OUTCOMES, MATCHES
from dtvet.storage.entries import LOCAL_KINDS, Entry
from dtvet.storage.rows import star_order

_STARS_PER_TRANSACTION = 200


class PackSummary(NamedTuple):
    star_count: int
    missing_paths: list[Path]  # light curves that a pack with labels had to omit

    def format_warning(self) -> str:
        if not self.missing_paths:
            return ""
        return (
            f"Light curves that are missing, such as {self.missing_paths[0]}: "
            f"{len(self.missing_paths):,}. Their stars' labels and results are in the pack."
        )


class PackContent(NamedTuple):
    star_ids: Iterable[str]
    entries: Sequence[Entry]  # those of other stars are omitted
    results_directory: Path  # the project directory to take the results and the model from
    is_blind: bool
    vetter: str | None = None  # whom the pack is assigned to


def write_pack(
    project: Project,
    ids: Sequence[int] | Ints,
    path: str | Path,
    blind: bool = True,
    progress: Report = None,
    *,
    include_annotated: bool = False,
) -> PackSummary:
    """Pack the stars of the candidates `ids`. A blind pack holds nothing derived from labels.

    A pack that is not blind also gets every star with an annotation or a correction, if
    `include_annotated` is set or the project was itself unpacked.
    """
    entries = read_entries(project)
    star_ids = set(list_star_ids(project, ids, include_orphans=not blind))
    if not blind and (include_annotated or project.config.packed):
        star_ids |= {entry.star_id for entry in entries}
    if not star_ids:
        raise DtvetError("there are no candidates to pack")
    with atomic_path(path, export.protected(project, path)) as partial_path:
        if not blind:
            content = PackContent(star_ids, entries, project.path, is_blind=False)
            return write_archive(project, content, partial_path, progress)
        with blinding.open_blind_results(project, partial_path.parent, progress) as directory:
            content = PackContent(star_ids, entries, directory, is_blind=True)
            return write_archive(project, content, partial_path, progress)


def read_entries(project: Project) -> list[Entry]:
    """Return the project's annotations and corrections, detached from its merges.

    `origin` stays empty exactly for those made in `project`, by which a merge identifies vetters.
    """
    return [
        entry._replace(merge_uid="", source_id="")
        for entry in history.read(project.annotations.path)
        if entry.kind not in LOCAL_KINDS
    ]


def list_star_ids(project: Project, ids: Sequence[int] | Ints, include_orphans: bool) -> list[str]:
    """Return the star of each row. An orphaned row exists only because someone annotated it."""
    table, ids = project.candidates, np.asarray(ids, np.int64)
    if not include_orphans:
        ids = ids[~table.is_orphaned(ids)]
    return [project.star_of(id_) for id_ in ids.tolist()]


def sort_star_ids(star_ids: Iterable[str]) -> list[str]:
    """Return the distinct ids in an order that depends only on the ids."""
    return sorted(set(star_ids), key=lambda star_id: (star_order(star_id), star_id))


def sanitise_file_name(name: str) -> str:
    return re.sub(r"^\.|[^\w .+-]", "_", store.printable(name)[-100:])


def write_archive(
    project: Project, content: PackContent, path: Path, progress: Report = None
) -> PackSummary:
    """Write the zip file. Its databases are built from scratch, so free pages hold no labels."""
    star_ids = set(content.star_ids)
    entries = [entry for entry in content.entries if entry.star_id in star_ids]
    if content.is_blind:
        entries = blinding.anonymise_corrections(entries)
    with TemporaryDirectory(prefix=".", dir=path.parent) as temporary_directory:
        directory = prepare(temporary_directory)
        members = _copy_stars(project, content._replace(star_ids=star_ids), directory)
        missing_paths = [source for source in members if not source.exists()]
        if missing_paths and content.is_blind:
            require_access(missing_paths[0])
            raise InputError(missing_paths[0], "it is no longer there; relocate it, then pack")
        for source in missing_paths:
            del members[source]
        members |= _copy_config(project, content, directory)
        history.append(directory / history.FILE, entries)
        members |= {directory / name: name for name in (store.FILE, history.FILE)}
        with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED, strict_timestamps=False) as archive:
            for index, (source, name) in enumerate(members.items()):
                if progress is not None:
                    progress(index, len(members))
                archive.write(source, name)
    return PackSummary(len(star_ids), missing_paths)


def _copy_stars(project: Project, content: PackContent, directory: Path) -> dict[Path, str]:
    """Copy the results and the register. Return each light curve's name in the pack, by path."""
    members: dict[Path, str] = {}
    with database.writing(directory / store.FILE) as target:
        for chunk in batched(sort_star_ids(content.star_ids), _STARS_PER_TRANSACTION, strict=False):
            with database.reading(project.results.path) as db:
                star_files = [f for star in chunk for f in files.of_star(db, project.path, star)]
            for file in star_files:
                name = f"{files.CURVES}/{len(members)}/{sanitise_file_name(file.path.name)}"
                packed_path = directory / members.setdefault(file.path, name)
                files.add(target, directory, [file._replace(path=packed_path)])
            _copy_records(content, chunk, target)
    return members


def _copy_records(
    content: PackContent, star_ids: Sequence[str], target: database.Connection
) -> None:
    with database.reading(content.results_directory / store.FILE) as db:
        records = [record for star_id in star_ids if (record := store.get(db, star_id))]
        digests = [store.made(db, record.result.star_id) for record in records]
        match_rows = [
            column_chunks.read_row(db, "candidates", id_, (*MATCHES, *MATCH_OUTCOMES))
            for record in records
            for id_ in record.ids
        ]
    if content.is_blind:
        records = list(map(blinding.drop_periodograms, records))
    copies = store.put(target, zip(records, digests, strict=True))
    new_ids = (id_ for copy in copies for id_ in copy.ids)
    column_chunks.write_rows(target, "candidates", dict(zip(new_ids, match_rows, strict=True)))


def _copy_config(project: Project, content: PackContent, directory: Path) -> dict[Path, str]:
    """Copy the settings. Return the names in the pack of the model and the tables, by path."""
    source_config, members = config.load(content.results_directory), {}

    def add_table(path: str, copy_blind: Callable[[Path, Path], None]) -> str:
        file_name = "table.csv" if content.is_blind else sanitise_file_name(Path(path).name)
        name = f"packed/{codec.digest(path)}/{file_name}"  # only its copy will exist
        source, copy_path = config.table(project.path, path), config.copy_of(directory, name)
        if content.is_blind:
            copy_blind(source, copy_path)
            source = copy_path
        members[source] = copy_path.relative_to(directory).as_posix()
        return name

    packed_config = replace(
        source_config,
        stars=source_config.stars and add_table(source_config.stars, copy_stars_table),
        ephemerides=tuple(add_table(p, copy_ephemerides_table) for p in source_config.ephemerides),
        catalogues=(),
        neighbours=None,
        earlier_models=(),
        packed=True,
        assigned_vetter=content.vetter,
    )
    config.save(directory, **vars(packed_config))
    if model_path := config.model_path(content.results_directory, source_config.model):
        members[model_path] = f"{config.MODELS}/{model_path.name}"
    return members
