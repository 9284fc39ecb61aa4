"""Prepares the current candidate in a worker, and then those that the vetter will meet next.

The science packages are imported here only in the workers, since they take seconds to load.
"""

from dataclasses import dataclass, field, replace
from functools import partial
from importlib import import_module
from typing import Any

from PySide6.QtCore import QObject, QTimer, Signal

from dtvet.errors import DtvetError
from dtvet.gui.session import Session
from dtvet.gui.workers import Lane
from dtvet.lightcurve import LightCurve
from dtvet.panels.layers import Panel
from dtvet.project.project import Project
from dtvet.project.query.table import Table
from dtvet.results import Candidate, Periodogram, StarResult
lazy from dtvet import pipeline
lazy from dtvet.classify.feature_versions import require_current_features
lazy from dtvet.classify.scoring import explain
lazy from dtvet.panels.periodograms import periodogram_panels
lazy from dtvet.panels.sheet import evidence_panels, search_panels

KEPT = 8
#: Prefetching waits this long after a move, so that drawing has the interpreter to itself.
PAUSE_MS = 40
#: A candidate is prepared again when any of these changes.
_VERSION = ("period_days", "epoch_bjd", "snr", "score", "verdict", "status", "corrected")

type Key = tuple[int, str]


def version(table: Table, id_: int) -> Key:
    return id_, repr([table.value(id_, name) for name in _VERSION])


@dataclass(frozen=True, eq=False)
class Shown:
    """All that the views need of one candidate. `problem` says why anything is missing."""

    id: int
    result: StarResult | None = None
    candidate: Candidate | None = None
    curve: LightCurve | None = None
    pushes: tuple[Any, ...] = ()  # why the forest scored it so
    panels: dict[str, Panel] = field(default_factory=dict)
    periodograms: tuple[Periodogram, ...] = ()
    problem: str = ""
    whole: bool = False  # False while the periodograms and residuals are still to come
    explanation_error: str = ""  # why `pushes` could not be computed


class Loader(QObject):
    changed = Signal()
    prefetched = Signal(object)  # the Shown that a label key would bring next

    def __init__(self, session: Session) -> None:
        super().__init__(session)
        #: The current candidate; None while it is being prepared, or if there is none.
        self.shown: Shown | None = None
        self._session = session
        self._kept: dict[Key, Shown] = {}
        self._wanted: list[Key] = []
        self._quick, self._slow = Lane(self), Lane(self)
        self._prefetch = QTimer(self, singleShot=True, interval=PAUSE_MS)
        self._prefetch.timeout.connect(self._look_ahead)
        session.candidates.moved.connect(self._follow)
        session.results_changed.connect(self._follow)
        session.models_changed.connect(self._forget)
        session.files_changed.connect(self._forget)
        session.search_changed.connect(self._get_ready)

    @property
    def fresh(self) -> bool:
        """Whether `shown` is the current candidate as it now stands."""
        return bool(self._wanted) and self._wanted[0] in self._kept

    @property
    def idle(self) -> bool:
        return not (self._quick.busy or self._slow.busy or self._prefetch.isActive())

    def _key(self, id_: int) -> Key:
        return version(self._session.candidates.table, id_)

    def _get_ready(self) -> None:
        """Load the libraries while the search starts, not when its first candidate is waiting."""
        if not self._kept and not self._quick.busy:
            load = partial(import_module, "dtvet.panels.sheet")
            self._quick.run(load, lambda _: self._work(), lambda _: self._work())

    def _forget(self) -> None:
        self._kept = {}
        self._follow()

    def _follow(self) -> None:
        id_ = self._session.candidates.current
        self._wanted = [] if id_ is None else [self._key(id_)]
        self._publish()
        self._work()

    def _publish(self) -> None:
        """A candidate that is being redone stays in view; another's panels never do."""
        shown = self._kept.get(self._wanted[0]) if self._wanted else None
        redoing = self.shown is not None and self.shown.id == self._session.candidates.current
        if shown is not self.shown and (shown is not None or not redoing):
            self.shown = shown
            self.changed.emit()
        self._prefetch.start()

    def _look_ahead(self) -> None:
        cursor = self._session.candidates
        if cursor.current is None or cursor.position is None:
            return
        ids = [cursor.current, *self._session.upcoming()]
        ids += cursor.queue.ids[max(cursor.position - 1, 0) : cursor.position + 2].tolist()[::-1]
        self._wanted = [self._key(id_) for id_ in dict.fromkeys(ids)]
        self._work()

    def _work(self) -> None:
        project, kept = self._session.project, self._kept
        if len(self._wanted) > 1 and self._wanted[1] in kept:
            self.prefetched.emit(kept[self._wanted[1]])
        missing = [key for key in self._wanted if key not in kept]
        if missing and not self._quick.busy:
            key = missing[0]
            job = partial(_prepare, project, key[0], self._curve_of(key[0]))
            self._start(self._quick, job, key, Shown(key[0]))
        begun = [key for key in self._wanted if key in kept and not kept[key].whole]
        if begun and not self._slow.busy and not self._prefetch.isActive():
            self._start(
                self._slow, partial(_finish, project, kept[begun[0]]), begun[0], kept[begun[0]]
            )

    def _start(self, lane: Lane, job: Any, key: Key, so_far: Shown) -> None:
        keep = partial(self._keep, self._kept, key)
        lane.run(job, keep, lambda why: keep(replace(so_far, problem=why, whole=True)))

    def _keep(self, kept: dict[Key, Shown], key: Key, shown: Shown) -> None:
        """`kept` is the cache that the job began with, so a forgotten one's results are dropped."""
        kept[key] = shown
        for old in [each for each in kept if each not in self._wanted][: max(len(kept) - KEPT, 0)]:
            del kept[old]
        if self._wanted[:1] == [key]:
            self._publish()
        if not self._prefetch.isActive() or self.shown is None:
            self._work()

    def _curve_of(self, id_: int) -> LightCurve | None:
        table = self._session.candidates.table
        star = table.value(id_, "star_id"), table.value(id_, "n_points")
        for shown in self._kept.values():
            if shown.result and star == (shown.result.star_id, shown.result.n_points):
                return shown.curve
        return None


def _prepare(project: Project, id_: int, curve: LightCurve | None) -> Shown:
    result, candidate = project.load(id_, curve)
    found = candidate.periodograms
    panels = periodogram_panels(found, candidate.ephemeris) if found else {}
    shown = Shown(id_, result, candidate, panels=panels, periodograms=found)
    try:
        require_current_features(result)
        inputs = candidate.features, candidate.shape, candidate.shape_error
        shown = replace(shown, pushes=tuple(explain(*inputs, project.models())))
    except DtvetError as error:  # the panels need no model
        shown = replace(shown, explanation_error=str(error))
    try:
        if curve is None:
            curve = project.curve(result.star_id)
        evidence = pipeline.evidence(curve, result, candidate.number, project.settings)
    except DtvetError as error:
        return replace(shown, problem=str(error), whole=True)
    return replace(
        shown, curve=curve, panels=panels | evidence_panels(curve, result, candidate, evidence)
    )


def _finish(project: Project, shown: Shown) -> Shown:
    curve, result, candidate = shown.curve, shown.result, shown.candidate
    assert curve is not None and result is not None and candidate is not None
    found = pipeline.periodograms(curve, result, candidate.number, project.settings)
    panels = search_panels(curve, result, candidate, found) | shown.panels
    return replace(shown, panels=panels, periodograms=found, whole=True)
