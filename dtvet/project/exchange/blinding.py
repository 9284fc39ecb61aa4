"""A project's results and corrections, without anything that was derived from its labels."""

import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from dtvet.arrays import Ints
from dtvet.errors import DtvetError
from dtvet.project import config, retraining
from dtvet.project.batch import matches
from dtvet.project.directory import prepare
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.project.query import filters
from dtvet.project.query.queue import View
from dtvet.project.query.table import UNANNOTATED
from dtvet.results import Candidate
from dtvet.storage import database, files, history, store
from dtvet.storage.columns import CANDIDATE_COLUMNS
from dtvet.storage.entries import CORRECTION, Entry
from dtvet.storage.rows import star_order
from dtvet.storage.store import Record
lazy from dtvet.classify.models import Models

#: The vetter and the origin of each correction in a blind pack.
ANONYMOUS = "(anonymous)"
#: The forests that retraining leaves unchanged, which identify the model that it started from.
_INHERITED_FORESTS = ("dtarps", "ngts_wd", "ngts_nd", "sidra")


def anonymise_corrections(entries: Iterable[Entry]) -> list[Entry]:
    """Return the corrections, ordered by star. Their uids stay, so a merge recognises them."""
    corrections = [
        entry._replace(vetter=ANONYMOUS, origin=ANONYMOUS)
        for entry in entries
        if entry.kind == CORRECTION
    ]
    return sorted(corrections, key=lambda entry: (star_order(entry.star_id), entry.star_id))


def drop_periodograms(record: Record) -> Record:
    """A search stores periodograms only if the verdict is not FA, so they reveal that verdict."""

    def strip_candidates(candidates: Iterable[Candidate]) -> tuple[Candidate, ...]:
        return tuple(replace(candidate, periodograms=()) for candidate in candidates)

    result = replace(record.result, candidates=strip_candidates(record.result.candidates))
    return Record(result, strip_candidates(record.originals), record.ids)


@contextmanager
def open_blind_results(
    project: Project, parent_directory: Path, progress: retraining.Report = None
) -> Iterator[Path]:
    """Yield a project directory whose model and results do not depend on `project`'s labels.

    That is `project.path`, or a rescored temporary copy in `parent_directory`. The copy has every
    star, because a candidate's ephemeris match depends on the verdicts of the other stars.
    """
    base_name = _find_base_model(project)
    other_names = [name for name in _list_model_files(project) if name != base_name]
    with database.reading(project.results.path) as db:
        digests = store.count_outdated_stars(db, "")
    if not other_names and not any(d.endswith(".npz") and d != base_name for d in digests):
        with suppress(database.ProjectError):  # a read-only project can still be packed
            matches.match(project.path)
        yield project.path
        if any(name != base_name for name in _list_model_files(project)):
            raise DtvetError(f"{project.path}: its model changed during packing; pack again")
        return
    with TemporaryDirectory(prefix=".", dir=parent_directory) as temporary_directory:
        directory = prepare(temporary_directory)
        _copy_results(project, directory)
        if other_names:
            _invalidate_corrected_scores(project, directory, other_names[0])
        config.save(directory, earlier_models=(base_name,))
        retraining.revert(Project.open(directory), progress)
        yield directory


def select_blind_ids(project: Project, filter_text: str) -> Ints:
    """Return the candidates that pass a filter under the model of a blind pack.

    A choice by a retrained model's verdicts would reveal the labels that it learnt from. A filter
    that names an annotation is evaluated on the project as it is.
    """
    if UNANNOTATED.keys() & filters.parse(filter_text, CANDIDATE_COLUMNS).columns:
        return export.select(project, "all", filter_text)
    with TemporaryDirectory() as parent, open_blind_results(project, Path(parent)) as directory:
        source = project if directory == project.path else Project.open(directory)
        return export.select(source, "all", filter_text)  # the copy has the same ids


def select_blind_queue_ids(project: Project, view: View, ids: Ints) -> Ints:
    """Return `select_blind_ids` for a queue with `view`, or its `ids` if they were hand-picked."""
    columns = filters.parse(view.filter, CANDIDATE_COLUMNS).columns
    if view.cells is not None or view.only is not None or UNANNOTATED.keys() & columns:
        return ids
    terms = [f"({view.filter})"] * bool(view.filter.strip())
    terms += ["not FA"] * (not view.show_fa and "verdict" not in columns)
    return select_blind_ids(project, " and ".join(terms))


def _find_base_model(project: Project) -> str | None:
    """Return the name of the project's model, or of the one that it was retrained from."""
    project_config, current = project.config, project.models()
    received_name = (*project_config.earlier_models, project_config.model)[0]
    if project_config.packed and _is_retrained(_load_models(project, received_name)):
        raise DtvetError(
            f"{project.path}: its results came in a pack with a model that was retrained from "
            "labels, so a blind pack would reveal them. Make it from the sender's project"
        )
    if not _is_retrained(current):
        return project_config.model
    with suppress(DtvetError):
        for name in reversed(project_config.earlier_models):
            if not _is_retrained(_load_models(project, name)):
                return name
    for name in (*_list_model_files(project), None):  # `--model` records no predecessor
        with suppress(DtvetError):
            models = _load_models(project, name)
            if not _is_retrained(models) and _has_inherited_forests(current, models):
                return name
    raise DtvetError(
        f"{project.path}: its model was retrained from labels, and a blind pack needs the model "
        f"that preceded retraining, which is missing from {config.MODELS}/ or unusable. Pass "
        "`dtvet run` either `--model ORIGINAL.npz`, or `--forget model` for the shipped model"
    )


def _load_models(project: Project, name: str | None) -> Models:
    return config.models_at(config.model_path(project.path, name))


def _list_model_files(project: Project) -> list[str]:
    return sorted(path.name for path in (project.path / config.MODELS).glob("*.npz"))


def _is_retrained(models: Models) -> bool:
    """`training.teach.retrain` records its number of labels in the notes."""
    return "labels" in models.notes


def _has_inherited_forests(retrained: Models, base: Models) -> bool:
    pairs = ((getattr(retrained, name), getattr(base, name)) for name in _INHERITED_FORESTS)
    return all(retraining.are_forests_equal(*pair) for pair in pairs)


def _copy_results(project: Project, directory: Path) -> None:
    """Copy the results, models and tables. The copy refers to the project's light curves."""
    database.copy(project.results.path, directory / store.FILE)
    for name in (config.MODELS, config.TABLES):
        (directory / name).mkdir()
        for path in (project.path / name).glob("[!.]*"):
            shutil.copyfile(path, directory / name / path.name)
    with database.writing(directory / store.FILE) as db:
        for file in files.list_all(db, project.path):
            if file.path.is_relative_to(project.path):
                files.forget(db, project.path, file.path, file.star_id)
                files.add(db, directory, [file])


def _invalidate_corrected_scores(project: Project, directory: Path, other_model: str) -> None:
    """A correction is scored by the model in use, which may not be its star's recorded model."""
    entries = history.read(project.annotations.path)
    star_ids = {entry.star_id for entry in entries if entry.kind == CORRECTION}
    with database.writing(directory / store.FILE) as db:
        updates = [
            (record, store.made(db, star_id)._replace(model=other_model))
            for star_id in star_ids
            if (record := store.get(db, star_id))
        ]
        store.put(db, updates)
