"""A project's side of retraining: its labelled examples, and changing the model that scores it."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import fields, replace
from functools import cache, partial
from itertools import groupby
from math import nan
from operator import attrgetter
from pathlib import Path

lazy import numpy as np
lazy import pandas as pd

from dtvet.errors import DtvetError
from dtvet.io.access import is_absent
from dtvet.project import config
from dtvet.project.batch.plan import recipe
from dtvet.project.batch.star_curve import NAMED_SUFFIX
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.project.query.queue import by_star
from dtvet.results import Candidate
from dtvet.storage import database, files, store
from dtvet.storage.store import Made, Record
lazy from dtvet.classify import sidra
lazy from dtvet.classify.feature_versions import require_current_features
lazy from dtvet.classify.models import Models
lazy from dtvet.classify.scoring import score_many
lazy from dtvet.classify.trees import Trees
lazy from dtvet.io.export import write_table
lazy from dtvet.io.read import StarFiles
lazy from dtvet.io.stars import read_stars
lazy from dtvet.project.batch import matches
lazy from dtvet.search.clean import clean
lazy from dtvet.training.hosts import Hosts
lazy from dtvet.training.teach import Example
lazy from dtvet.vetting.verdict import with_scores

type Report = Callable[[int, int], None] | None

_STARS_AT_ONCE = 200
#: Appended to a star's input digest, so that the next run searches it.
_UNCLASSIFIED_MARKER = " unclassified"


def examples(project: Project) -> list[Example]:
    """Each labelled candidate, with its final label, else this vetter's, else the consensus."""
    return [
        Example(s, label, c.features, c.shape, c.shape_error) for s, label, c in _labelled(project)
    ]


def export_training_set(project: Project, path: str | Path, format: str | None = None) -> int:
    """Write the examples as a table: the label, every feature, and the SOM's shape with errors."""
    rows = [
        {"star_id": star_id, "candidate": c.number, "label": label}
        | c.features
        | {f"shape_{bin_:02}": value for bin_, value in enumerate(c.shape)}
        | {f"shape_error_{bin_:02}": value for bin_, value in enumerate(c.shape_error)}
        for star_id, label, c in _labelled(project)
    ]
    if not rows:
        raise DtvetError("no candidate is labelled yet")
    guarded = export.protected(project, path)
    return int(write_table([pd.DataFrame(rows)], path, format, export.provenance(project), guarded))


def _labelled(project: Project) -> Iterator[tuple[str, str, Candidate]]:
    table = project.snapshot().candidates
    ids = table.stored_ids[table.column("label")[table.stored_ids] != ""]
    for id_ in by_star(table, ids).tolist():
        record = project.results.get_record(table.value(id_, "star_id"))
        if id_ in record.ids:
            require_current_features(record.result)
            own_label = table.get_annotation(id_, project.vetter).label
            label = table.value(id_, "final_label") or own_label or table.value(id_, "label")
            yield record.result.star_id, label, record.result.candidates[record.ids.index(id_)]


def load_hosts(project: Project) -> Hosts:
    """Return the project's stars as injection hosts, with the ids and options that it searches."""
    with database.reading(project.results.path) as db:
        rows = files.list_all(db, project.path)
        absent = {row.path for row in rows if is_absent(row.path)}
        stars = []
        for star_id, star_rows in groupby(rows, attrgetter("star_id")):
            if options := files.get_read_options(r for r in star_rows if r.path not in absent):
                stars.append(StarFiles(star_id.removesuffix(NAMED_SUFFIX), (*options,), options))
    if not stars:
        raise DtvetError("none of the project's light curves can be found; search or relocate them")
    table = project.config.stars
    parameters = read_stars(config.table(project.path, table)) if table else {}
    failures = tuple((str(path), "no such file") for path in sorted(absent))
    return Hosts(tuple(stars), parameters=parameters, failures=failures)


def adopt(project: Project, models: Models, progress: Report = None) -> None:
    """Score the project, and every star that it gains, with retrained models."""
    with database.acquire_run_lock(project.path):
        _require_current_records(project)
        old, name = project.config, config.keep_models(project.path, models)
        if name != old.model:
            config.save(project.path, model=name, earlier_models=(*old.earlier_models, old.model))
        _rescore(project, progress)


def can_revert(project: Project) -> bool:
    return bool(project.config.earlier_models)


def revert(project: Project, progress: Report = None) -> None:
    """Go back to the models before the last adoption."""
    with database.acquire_run_lock(project.path):
        earlier = project.config.earlier_models
        if not earlier:
            raise DtvetError("no retrained model has been adopted")
        _require_current_records(project)
        config.models_at(config.model_path(project.path, earlier[-1]))  # raises if it is unusable
        config.save(project.path, model=earlier[-1], earlier_models=earlier[:-1])
        _rescore(project, progress)


def _require_current_records(project: Project) -> None:
    """Raise DtvetError if the stored features of any star are outdated."""
    with database.reading(project.results.path) as db:
        star_ids = store.list_outdated_stars(db, recipe(project.settings))
    for star_id in star_ids:
        require_current_features(project.results.get_record(star_id).result)


def _rescore(project: Project, progress: Report) -> None:
    """Apply the project's model to each star that another scored, then repeat the batch's checks.

    Scores come from the stored features. A light curve is read only if SIDRA's forest differs.
    After an interruption, the next run searches the remaining stars.
    """
    models, digest = project.models(), config.model_digest(project.config.model)
    has_same_sidra = cache(partial(_has_same_sidra, project.path, models))
    with database.reading(project.results.path) as db:
        star_ids = store.list_stars_of_other_models(db, digest)
    for start in range(0, len(star_ids), _STARS_AT_ONCE):
        chunk = star_ids[start : start + _STARS_AT_ONCE]
        while chunk:
            with database.reading(project.results.path) as db:
                before = {star_id: store.made(db, star_id) for star_id in chunk}
                records = [record for star_id in chunk if (record := store.get(db, star_id))]
            updates = []
            for index, record in enumerate(_rescored(records, models, project.settings.thresholds)):
                made = before[record.result.star_id]
                is_sidra_current = has_same_sidra(made.model)
                if progress is not None and not (index and is_sidra_current):
                    progress(start + index, len(star_ids))
                update = record, made._replace(model=digest)
                updates.append(
                    update if is_sidra_current else _reclassify(project, models, *update)
                )
            with database.writing(project.results.path) as db:
                # A vetter may have corrected one of them in the meantime.
                if all(made == store.made(db, star_id) for star_id, made in before.items()):
                    store.put(db, updates)
                    chunk = []
    matches.match(project.path)


def _has_same_sidra(directory: Path, models: Models, model_digest: str) -> bool:
    """Return whether the model with `model_digest` is available and has the forest of `models`."""
    name = None if model_digest == config.model_digest(None) else model_digest
    try:
        other = config.models_at(config.model_path(directory, name))
    except DtvetError:
        return False
    return are_forests_equal(other.sidra, models.sidra)


def are_forests_equal(first: Trees, second: Trees) -> bool:
    names = (field.name for field in fields(first))
    return all(np.array_equal(getattr(first, name), getattr(second, name)) for name in names)


def _reclassify(
    project: Project, models: Models, record: Record, made: Made
) -> tuple[Record, Made]:
    """Recompute SIDRA's class. Without the light curve it is unknown, and the star is stale."""
    inputs = made.inputs.replace(_UNCLASSIFIED_MARKER, "")
    try:
        name, probability = sidra.classify_star(clean(project.curve(record.result.star_id)), models)
    except DtvetError:
        name, probability, inputs = sidra.UNKNOWN, nan, inputs + _UNCLASSIFIED_MARKER
    result = replace(record.result, sidra_class=name, sidra_probability=probability)
    return replace(record, result=result), made._replace(inputs=inputs)


def _rescored(
    records: list[Record], models: Models, thresholds: Mapping[str, float]
) -> list[Record]:
    old = [c for record in records for c in (*record.result.candidates, *record.originals)]
    if not old:
        return records
    shapes, errors = np.array([c.shape for c in old]), np.array([c.shape_error for c in old])
    scores = score_many([c.features for c in old], shapes, errors, models)
    new = {c: with_scores(c, s, thresholds) for c, s in zip(old, scores, strict=True)}
    return [
        Record(
            replace(record.result, candidates=tuple(new[c] for c in record.result.candidates)),
            tuple(new[c] for c in record.originals),
        )
        for record in records
    ]
