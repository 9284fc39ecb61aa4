"""A vetter's corrections: each is computed in a worker, and then saved as one step to undo."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial

import numpy as np
from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError
from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs import corrections as dialogs
from dtvet.gui.dialogs.corrections import Edit, add_mask
from dtvet.gui.edit_queue import EditKind, PendingEdit
from dtvet.gui.loader import Loader
from dtvet.gui.session import Session
from dtvet.gui.widgets import is_typing
from dtvet.gui.workers import Lane
from dtvet.lightcurve import LightCurve
from dtvet.project.annotations.correction_service import Change
from dtvet.project.batch import matches
from dtvet.results import Candidate, Correction, Periodogram

REMATCH_MS = 1500


def with_ephemeris(ephemeris: Ephemeris, candidate: Candidate) -> Correction:
    return replace(candidate.correction, ephemeris=ephemeris)


def scaled(factor: float, candidate: Candidate) -> Correction:
    """A doubled period keeps the odd or the even transits, whichever are the stronger."""
    old = candidate.ephemeris
    if old.single:
        raise DtvetError("a single transit has no period; type one with T")
    if old.period * factor < 1.5 * old.duration:
        raise DtvetError("the transits would fill the orbit")
    odd, snr = old.cycle(candidate.event_times) % 2 == 1, np.nan_to_num(candidate.event_snr)
    later = factor > 1 and odd.any() and (odd.all() or snr[odd].mean() > snr[~odd].mean())
    new = Ephemeris(old.period * factor, old.epoch + old.period * bool(later), old.duration)
    return with_ephemeris(new, candidate)


def following_peak(found: tuple[Periodogram, ...], candidate: Candidate) -> Correction:
    """The peak after the candidate's own in the first periodogram, and then the best again."""
    peaks = [peak.ephemeris for peak in found[0].peaks] if found else []
    if not peaks:
        raise DtvetError("there is no periodogram peak to take")
    apart = np.nan_to_num(
        [abs(peak.period / candidate.ephemeris.period - 1) for peak in peaks], nan=1
    )
    here = int(apart.argmin()) if apart.min() < 0.01 else -1
    return with_ephemeris(peaks[(here + 1) % len(peaks)], candidate)


def dropping(time: float | None, candidate: Candidate) -> Correction:
    """Mask the event that is nearest to a time, or else the strongest."""
    times, ephemeris = candidate.event_times, candidate.ephemeris
    if times.size < 2:
        raise DtvetError("no other event would be left")
    merit = np.nan_to_num(candidate.event_snr) if time is None else -np.abs(times - time)
    middle, reach = float(times[merit.argmax()]), min(ephemeris.duration, ephemeris.period / 2)
    return add_mask(middle - reach, middle + reach, candidate)


class Corrector(QObject):
    """Corrections wait their turn, so that each builds on the one before it."""

    def __init__(self, session: Session, loader: Loader, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._loader, self._window = session, loader, window
        self._matching = Lane(self)
        self._rematch = QTimer(self, singleShot=True, interval=REMATCH_MS)
        self._rematch.timeout.connect(self._match)
        session.corrected.connect(self._rematch.start)
        session.edits.failed.connect(self._report_failure)

    @property
    def idle(self) -> bool:
        return not self._session.edits.pending

    def handlers(self) -> Handlers:
        return {
            "double": partial(self.edit, "Period doubled", partial(scaled, 2.0)),
            "halve": partial(self.edit, "Period halved", partial(scaled, 0.5)),
            "next_peak": self._next_peak,
            "type_ephemeris": partial(self._ask, "Ephemeris set", dialogs.ask_ephemeris),
            "drop_event": self.drop_event,
            "mask": partial(self._ask, "Stretch masked", dialogs.ask_mask),
            "detrend": partial(self._ask, "Detrending changed", dialogs.ask_detrend),
            "search_again": self._search_again,
            "uncorrect": partial(self.edit, "Corrections removed", lambda _: Correction()),
        }

    def drop_event(self, time: float | None = None) -> None:
        self.edit("Event dropped", partial(dropping, time))

    def mask(self, start: float, end: float) -> None:
        self.edit("Stretch masked", partial(add_mask, start, end))

    def take_peak(self, ephemeris: Ephemeris) -> None:
        self.edit(f"Peak at {ephemeris.period:.4f} d taken", partial(with_ephemeris, ephemeris))

    def edit(self, done: str, edit: Edit) -> None:
        if (id_ := self._target()) is not None:
            self._submit_correction(id_, self._curve(), done, edit)

    def _submit_correction(
        self, id_: int, curve: LightCurve | None, message: str, edit: Edit
    ) -> None:
        project = self._session.project

        def compute_change(ids: list[int]) -> Change:
            candidate = project.load(ids[0], curve)[1]
            if (correction := edit(candidate)) == candidate.correction:
                raise DtvetError("the candidate already has these values")
            return project.corrections.correct(ids[0], correction, curve)

        self._submit(EditKind.CORRECTION, id_, message, compute_change)

    def _target(self) -> int | None:
        session = self._session
        if session.project.read_only or session.page in ("stars", "failures"):
            return None
        return session.candidates.current if session.check_acknowledged() else None

    def _curve(self) -> LightCurve | None:
        return self._loader.shown.curve if self._loader.shown else None

    def _next_peak(self) -> None:
        found = self._loader.shown.periodograms if self._loader.shown else ()
        self.edit("Next peak taken", partial(following_peak, found))

    def _ask(self, done: str, ask: Callable[..., Edit | None]) -> None:
        if (id_ := self._target()) is None:
            return
        session, shown = self._session, self._loader.shown

        def show_dialog() -> None:
            row = session.capture_row(session.candidates, id_)
            if shown and shown.result and shown.candidate:
                edit = ask(self._window, shown.result, shown.candidate)
            else:  # the loader has not reached this row yet
                edit = ask(self._window, *session.project.load(id_))
            if edit is None:
                return
            # A search or a pending correction may have changed the row's id in the meantime.
            if (target_id := row.find_id()) is None:
                session.said.emit(f"Not changed: {row.entry.star_id} no longer has that signal.")
            else:
                is_loaded = self._loader.fresh and target_id == session.candidates.current
                self._submit_correction(target_id, self._curve() if is_loaded else None, done, edit)

        session.attempt(show_dialog)

    def _search_again(self) -> None:
        if (id_ := self._target()) is not None:
            project = self._session.project
            search = partial(project.corrections.search_again, project.star_of(id_), self._curve())
            message = "Searched again: this is the best that remains"
            self._submit(EditKind.SEARCH, id_, message, lambda _: search())

    def _submit(
        self, kind: EditKind, id_: int, message: str, compute: Callable[[list[int]], Change | None]
    ) -> None:
        session = self._session

        def apply_change(old_id: int, change: Change) -> None:
            is_current = session.candidates.current == old_id and not session.candidates.notice
            if kind is EditKind.CORRECTION:
                new_id = session.apply_correction(old_id, change)
            else:
                new_id = session.project.corrections.apply(change)
            session.show_results()
            session.corrected.emit()
            if kind is EditKind.SEARCH and (not is_current or is_typing(self._window)):
                name = session.name(new_id, session.candidates)
                session.said.emit(f"Searched again: {name} is added. Ctrl+Z undoes it.")
                return
            if is_current:
                session.candidates.go(new_id)
            session.said.emit(f"{message}. Ctrl+Z undoes it.")

        def save_change(ids: list[int], change: Change | None) -> None:
            if change is None:
                session.said.emit("Nothing else is there once this star's signals are masked.")
            elif not session.attempt(partial(apply_change, ids[0], change)):
                session.said.emit("Not changed: the correction could not be saved.")

        session.said.emit("Recomputing…")
        edit = PendingEdit(kind, kind.name.lower(), session.candidates, [id_], save_change, compute)
        session.edits.submit(edit)

    def _match(self) -> None:
        """A new ephemeris must be compared with the other stars and the catalogues again."""
        session, lane = self._session, self._matching
        if not (session.searching or session.project.read_only):
            job = partial(matches.match, session.project.path, cancelled=lambda: lane.closed)
            lane.run(job, lambda _: session.refresh(), session.said.emit)

    def _report_failure(self, reason: str) -> None:
        session = self._session
        session.said.emit(f"Not changed: {reason}.")
        if session.edits.pending:  # the next edit's message replaces the status at once
            session.warned.emit(f"A correction was not made: {reason}.")
