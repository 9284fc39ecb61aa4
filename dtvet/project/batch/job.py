"""The work on one star, as it runs in a worker: from its files to a record to store."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError, InputError, SearchError
from dtvet.lightcurve import LightCurve, Star
from dtvet.project import config
from dtvet.project.annotations import corrections
from dtvet.project.batch.star_curve import UnreadableStar, read_curve
from dtvet.settings import Settings
from dtvet.storage.files import PathOptions
from dtvet.storage.store import Made, Record
lazy from dtvet import pipeline
lazy from dtvet.io.ephemerides import KnownSignal
lazy from dtvet.io.stars import with_parameters

#: Enough for any one sector on a busy machine, with a cold cache of kernels.
BASE_SECONDS = 120.0


@dataclass(frozen=True)
class Job:
    star_id: str
    read_options: PathOptions  # has a key for each of the star's files
    settings: Settings
    model: Path | None
    star: Star | None  # from the stars table
    #: Signals to vet, in place of a search.
    given: "tuple[KnownSignal, ...] | None"  # noqa: UP037 (unquoted, it resolves the lazy import)
    corrections: corrections.ActiveCorrections
    made: Made
    seconds: float  # the time limit, until the star's size is known
    fixed_limit: bool = False

    @property
    def paths(self) -> tuple[Path, ...]:
        return tuple(sorted(self.read_options))


class Outcome(NamedTuple):
    record: Record | None
    errors: tuple[InputError, ...] = ()  # with a record, the files that it had to do without


def failed(job: Job, cause: str) -> Outcome:
    return Outcome(None, (InputError(job.paths[0], cause),))


def warm_up(what: tuple[Path | None, bool], tell: Callable[[Any], None]) -> None:
    """Load the pipeline and a model, and compile the kernels if asked to."""
    model, compile_ = what
    compile_kernels = pipeline.warm_up  # resolves the lazy import, also if `compile_` is false
    config.models_at(model)
    if compile_:
        compile_kernels(lambda stage, share: tell((stage, share)))


def search(job: Job, tell: Callable[[Any], None]) -> Outcome:
    try:
        curve, errors = read_curve(job.star_id, job.read_options)
    except UnreadableStar as star:
        return Outcome(None, star.errors)
    if not job.fixed_limit:
        tell(time_limit(curve, job.settings))
    if job.star is not None:
        curve = with_parameters(curve, job.star)
    analyst = corrections.RefitContext(curve, job.settings, config.models_at(job.model))
    ephemerides = []
    for signal in job.given or ():
        try:
            ephemerides.append(signal.ephemeris(curve))
        except SearchError as reason:
            errors += (InputError(curve.source, f"{signal.name or 'a signal'}: {reason}"),)
    try:
        given = None if job.given is None else _drop_duplicates(ephemerides, curve.baseline)
        result = pipeline.analyse(curve, job.settings, analyst.models, given)
    except DtvetError as reason:
        return Outcome(None, (*errors, InputError(curve.source, str(reason))))
    notes = [f"left out: {error}" for error in errors]
    if job.given == ():
        notes.append("not searched, and not in the table of ephemerides")
    result = replace(result, notes=(*result.notes, *notes))
    return Outcome(corrections.reapply(result, job.corrections, analyst), errors)


def _drop_duplicates(ephemerides: Sequence[Ephemeris], baseline_days: float) -> list[Ephemeris]:
    """Keep the first of the ephemerides whose transit times agree within half a duration."""

    def is_duplicate(first: Ephemeris, second: Ephemeris) -> bool:
        if first.single != second.single:
            return False
        offset = float(first.offset(np.array([second.epoch]))[0])
        cycle_count = max(baseline_days / first.period, 1)
        drift = 0.0 if first.single else (second.period - first.period) * cycle_count
        return max(abs(offset), abs(offset + drift)) <= min(first.duration, second.duration) / 2

    distinct: list[Ephemeris] = []
    for ephemeris in ephemerides:
        if not any(is_duplicate(earlier, ephemeris) for earlier in distinct):
            distinct.append(ephemeris)
    return distinct


def time_limit(curve: LightCurve, settings: Settings) -> float:
    """Seconds, many times what the search should take: trial periods times points to fold."""
    searching = 0.002 * curve.baseline**2 * max(1, 0.2 / settings.period_min)
    return float(BASE_SECONDS + len(curve) / 100 + searching + 600 * settings.paper_tcf_grid)
