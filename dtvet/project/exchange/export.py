"""The catalogue: which rows, which columns, and what made them."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
lazy import pandas as pd

from dtvet import __version__
from dtvet.arrays import Ints
from dtvet.errors import UsageError
from dtvet.project import config
from dtvet.project.batch import matches
from dtvet.project.batch.plan import recipe
from dtvet.project.exchange.export_columns import create_annotation_columns
from dtvet.project.project import Project
from dtvet.project.query import filters
from dtvet.project.query.queue import by_star
from dtvet.project.query.table import Table
from dtvet.storage import backups, database, files, history, store
from dtvet.storage.columns import Column
lazy from dtvet.io.export import write_table

#: "labelled" (by anyone), "all", or ids.
type Selection = str | Sequence[int] | Ints

_CHUNK = 50_000
_WINDOW_ONLY = ("doubt",)


def export(
    project: Project,
    path: str | Path,
    selection: Selection = "labelled",
    format: str | None = None,
    per_star: bool = False,
    extra: Mapping[str, Any] | None = None,
    progress: Callable[[int, int], None] | None = None,
) -> int:
    """Write a catalogue, whole or not at all, and return its number of rows.

    Given ids keep their order; otherwise rows are by star. `extra` is added to the provenance.
    """
    chunks = catalogue(project, selection, per_star, progress)
    made = provenance(project) | dict(extra or {})
    return int(write_table(chunks, path, format, made, protected(project, path)))


def select(
    project: Project, selection: Selection = "labelled", filter: str = "", per_star: bool = False
) -> Ints:
    """The ids of the selected rows that pass a filter, in which `label` is the consensus."""
    view, ids = _view(project, selection, per_star, everything=False)
    ids = ids[filters.parse(filter, view.columns).test(view)[ids]]
    return view.translate_ids(ids, _table(project, per_star))


def catalogue(
    project: Project,
    selection: Selection = "all",
    per_star: bool = False,
    progress: Callable[[int, int], None] | None = None,
) -> Iterator[pd.DataFrame]:
    """The catalogue in one or more chunks, with units and descriptions in their `attrs`."""
    view, ids = _view(project, selection, per_star, everything=True)
    columns = [column for name, column in view.columns.items() if name not in _WINDOW_ONLY]
    getters = {column.name: view.create_getter(column.name) for column in columns}
    for column, cells in create_annotation_columns(view):
        columns.append(column)
        getters[column.name] = cells.__getitem__
    for start in range(0, max(ids.size, 1), _CHUNK):
        if progress is not None:
            progress(start, ids.size)
        rows = ids[start : start + _CHUNK]
        chunk = pd.DataFrame({c.name: _series(c, getters[c.name](rows)) for c in columns})
        chunk.attrs["units"] = {column.name: column.unit for column in columns if column.unit}
        chunk.attrs["descriptions"] = {column.name: column.description for column in columns}
        yield chunk


def provenance(project: Project) -> dict[str, Any]:
    settled = project.config
    with database.reading(project.results.path) as db:
        stale = store.count_outdated_stars(db, recipe(settled.settings))
    made: dict[str, Any] = {
        "version": f"dtvet {__version__}",
        # Those that gave the scores, which an upgrade or a new model alone does not change.
        "model": ", ".join(stale) or config.model_digest(settled.model),
        "settings": asdict(settled.settings),
    }
    if settled.tables:
        made["tables"] = [Path(path).name for path in settled.tables]
    if count := sum(stale.values()):
        made["caution"] = f"{count} stars were searched with another version or other settings"
    return made


def protected(project: Project, target: str | Path | None = None) -> list[Path]:
    """The project's own files and its inputs, which nothing may be written onto.

    A target that does not exist yet is no input, which saves listing them all.
    """
    names = [backups.DIRECTORY, config.TABLES, config.MODELS, files.CURVES, database.LOCK]
    names += [name + end for name in (history.FILE, store.FILE) for end in ("", "-journal", "-wal")]
    paths = [project.path / name for name in names]
    if target is None or Path(target).exists():
        with database.reading(project.results.path) as db:
            paths += files.all_paths(db, project.path)
        paths += map(
            Path, (*project.config.tables, *(f.path for f in project.results.list_failures()))
        )
        sources = history.list_merged_sources(project.annotations.path, include_undone=True)
        paths += (Path(source.path) for source in sources if source.digest)
    return paths


def create_snapshot(
    project: Project, selection: Selection, per_star: bool = False, everything: bool = True
) -> tuple[Project, Ints]:
    """Return a private copy of the project as it is on disk, and the selection's ids in it."""
    with suppress(database.ProjectError):  # a read-only project can still be exported
        matches.match(project.path)
    snapshot = project.snapshot(everything)
    view = _table(snapshot, per_star)
    if not isinstance(selection, str):
        ids = _table(project, per_star).translate_ids(np.asarray(selection, np.int64), view)
        return snapshot, ids[np.isin(ids, view.ids)]
    if selection not in ("labelled", "all"):
        raise UsageError('a selection is "labelled", "all" or a list of ids')
    ids = view.ids if selection == "all" else view.ids[view.column("label")[view.ids] != ""]
    return snapshot, by_star(view, ids)


def _table(project: Project, per_star: bool) -> Table:
    return project.stars if per_star else project.candidates


def _view(
    project: Project, selection: Selection, per_star: bool, everything: bool
) -> tuple[Table, Ints]:
    snapshot, ids = create_snapshot(project, selection, per_star, everything)
    return _table(snapshot, per_star), ids


def _series(column: Column, cells: np.ndarray) -> Any:
    if column.whole:
        return pd.arrays.IntegerArray(np.nan_to_num(cells).astype(np.int64), np.isnan(cells))
    if not column.text:
        return cells
    try:
        return pd.array(cells, dtype="string[pyarrow]")
    except UnicodeError:
        return pd.array([store.printable(cell) for cell in cells], dtype="string[pyarrow]")
