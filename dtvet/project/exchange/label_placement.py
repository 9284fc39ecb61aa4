"""Which candidate, orphaned row or star each of one star's table rows is about."""

from collections.abc import Mapping, Sequence
from math import isfinite, nan
from typing import NamedTuple

from dtvet.io.label_signals import FIT_COLUMNS, RowSignal
from dtvet.io.labels import LabelRow
from dtvet.io.photometry import JULIAN_DATES
from dtvet.project.annotations.matching import locate_entry
from dtvet.project.exchange.label_fit import Fit, compute_fit, is_identical_fit
from dtvet.project.project import Project
from dtvet.storage.entries import CORRECTION, Entry
from dtvet.storage.rows import time_system
from dtvet.storage.signals import Signal
from dtvet.storage.subjects import StarSignals, Subject

_DEFAULT_DURATION_DAYS = 0.125


class RowError(Exception):
    """A row cannot be merged. The message is the cause, without the row's location."""


class Target(NamedTuple):
    star_id: str
    is_star: bool
    id_: int | None  # in the table of stars or of candidates; None for a new orphaned row
    subject: Subject | None = None  # of a new orphaned row

    @property
    def key(self) -> tuple[object, ...]:
        return *self[:3], self.subject and id(self.subject)


class RowMatcher:
    """Matches all of a table's rows of one star together, so that two signals never share a row."""

    def __init__(
        self,
        view: Project,
        star_id: str,
        star_index: int | None,
        signals: StarSignals,
        rows: Sequence[LabelRow],
        is_export: bool,
        is_zero_based: bool,
    ) -> None:
        """`star_index` is the star's id in the table of stars, or None if it has no row there."""
        self._view, self._star_id, self._star_index = view, star_id, star_index
        self._signals, self._is_export, self._is_zero_based = signals, is_export, is_zero_based
        self._history = view.candidates.annotations.histories.get(star_id, [])
        self._new_subjects: list[Subject] = []
        identical = {row.signal: self._find_identical(row) for row in rows}
        self._shift = self._compute_shift(identical)
        self._fits = {
            signal: dict.fromkeys(ids, Fit.IDENTICAL) or self._compute_fits(signal)
            for signal, ids in identical.items()
        }

    def get_star_target(self) -> Target:
        if self._star_index is None:
            raise RowError(f"{self._star_id} is no longer in the results")
        return Target(self._star_id, True, self._star_index)

    def match_row(self, row: LabelRow) -> Target:
        """Raises RowError if the row fits no candidate, or several, and cannot be orphaned."""
        signal, fits = row.signal, self._fits[row.signal]
        if row.is_orphaned and (orphan_id := self._find_orphan(signal)) is not None:
            return Target(self._star_id, False, orphan_id)
        best = max(fits.values(), default=Fit.NONE)
        ids = [id_ for id_, fit in fits.items() if fit == best]
        if len(ids) > 1 and not (self._is_zero_based or row.is_orphaned):
            ids = [id_ for id_ in ids if self._signals.numbers[id_] == signal.number] or ids
        if len(ids) == 1 and not self._is_contested(row, ids[0], best):
            return Target(self._star_id, False, ids[0])
        if signal.is_complete and (len(ids) < 2 or best == Fit.RELATED or row.is_orphaned):
            orphan_id = self._find_orphan(signal)
            subject = self._create_subject(signal) if orphan_id is None else None
            return Target(self._star_id, False, orphan_id, subject)
        if signal[:3] == (None, None, None):
            return self.get_star_target()
        if self._is_zero_based and signal[1:3] == (None, None):
            raise RowError("the table numbers candidates from 0, but dtvet numbers them from 1")
        pairs = zip(("candidate", "period", "epoch"), signal, strict=False)
        values = " and ".join(f"{name} {value:.12g}" for name, value in pairs if value is not None)
        count = f"{len(ids)} candidates" if ids else "no candidate"
        raise RowError(f"{self._star_id} has {count} with {values}")

    def list_history(self, row: LabelRow, target: Target) -> list[Entry]:
        """Return the entries, active or not, about `target` or about the row's own ephemeris."""
        if target.is_star:
            return self._view.stars.annotations.histories.get(self._star_id, [])
        row_ids = self._view.candidates.annotations.row_ids

        def is_about_row(entry: Entry) -> bool:
            if target.id_ is not None and row_ids.get(entry.uid) == target.id_:
                return True
            match = locate_entry(entry, self._signals)
            if match is not None and match.key == target.id_:
                return True
            return self._compute_subject_fit(row.signal, entry.subject) >= Fit.SAME

        return [e for e in self._history if e.kind != CORRECTION and is_about_row(e)]

    def _find_identical(self, row: LabelRow) -> list[int]:
        """Return the candidate from which an exported row was written, whatever its epoch."""
        get_value = self._view.candidates.value
        return [
            id_
            for id_, number in self._signals.numbers.items()
            if row.signal.fit
            and number == row.signal.number
            and is_identical_fit(row.signal, [get_value(id_, name) for name in FIT_COLUMNS])
        ]

    def _compute_shift(self, identical: Mapping[RowSignal, Sequence[int]]) -> float:
        """Return the change of the star's time offset since the export, or 0 if none shows."""
        for signal, ids in identical.items():
            if ids and signal.epoch is not None:
                current = self._signals.current[ids[0]]
                days = current.epoch - signal.epoch
                return days if abs(days) > current.duration + signal.epoch_rounding else 0.0
        return 0.0

    def _align(self, signal: RowSignal) -> RowSignal:
        """Return `signal` in the star's times, without its epoch if the two cannot be related."""
        if signal.epoch is None or not (self._signals.current or self._star_index is not None):
            return signal
        start = self._get_span()[0]
        is_julian, is_star_julian = signal.epoch > JULIAN_DATES[0], start > JULIAN_DATES[0]
        shifted = signal.epoch + self._shift
        if self._shift and abs(shifted - start) < JULIAN_DATES[0] / 2:
            return signal._replace(epoch=shifted)
        if is_julian == is_star_julian:
            return signal
        if is_star_julian and self._signals.time_offset > 0:
            return signal._replace(epoch=signal.epoch + self._signals.time_offset)
        return signal._replace(epoch=None)

    def _get_span(self) -> tuple[float, float]:
        for signal in self._signals.current.values():
            return signal.start, signal.end
        if self._star_index is None:
            return nan, nan
        get_value = self._view.stars.value
        return get_value(self._star_index, "start"), get_value(self._star_index, "end")

    def _compute_fits(self, signal: RowSignal) -> dict[int, Fit]:
        numbers, get_value = self._signals.numbers, self._view.candidates.value
        if signal[:3] == (None, None, None):
            ids = [i for i in numbers if len(numbers) == 1 or get_value(i, "verdict") != "FA"]
            return dict.fromkeys(ids if len(ids) == 1 else (), Fit.SAME)
        aligned, ids = self._align(signal), list(numbers)
        has_ephemeris = aligned[1:3] != (None, None)
        # Numbers differ between searches, so a complete ephemeris overrides one.
        if not has_ephemeris or not (signal.is_complete or signal.number is None):
            if not self._is_zero_based:
                ids = [id_ for id_ in ids if numbers[id_] == signal.number]
            elif not has_ephemeris:
                return {}
        if not has_ephemeris:
            return dict.fromkeys(ids, Fit.SAME)
        current = self._signals.current
        fits = {i: compute_fit(aligned, current[i], get_value(i, "period_days_err")) for i in ids}
        return {id_: fit for id_, fit in fits.items() if fit}

    def _is_contested(self, row: LabelRow, id_: int, fit: Fit) -> bool:
        """Whether another signal of the table has at least as good a claim to candidate `id_`."""
        rivals = (
            fits.get(id_, Fit.NONE)
            for other, fits in self._fits.items()
            if other[1:3] != row.signal[1:3] or self._is_export
            if other != row.signal
        )
        best_rival = max(rivals, default=Fit.NONE)
        if fit == Fit.RELATED:
            return row.is_orphaned or best_rival >= fit
        return self._is_export and best_rival > fit  # an export has one row for each signal

    def _compute_subject_fit(self, signal: RowSignal, subject: Subject | None) -> Fit:
        """An orphaned row is exported in the times at which it was judged, so both are tried."""
        if subject is None or signal[1:3] == (None, None):
            return Fit.NONE
        fit, aligned = compute_fit(signal, subject.judged, nan), self._align(signal)
        if aligned.epoch is None:
            return fit
        return max(fit, compute_fit(aligned, self._signals.align(subject).judged, nan))

    def _find_orphan(self, signal: RowSignal) -> int | None:
        table = self._view.candidates
        choices = [
            (fit, table.value(id_, "candidate") == signal.number, id_)
            for id_ in filter(table.is_orphaned, table.annotations.star_rows.get(self._star_id, ()))
            if (fit := self._compute_subject_fit(signal, table.get_orphan(id_).subject)) >= Fit.SAME
        ]
        if self._is_export:  # two orphaned rows can be closer than the tolerance
            period = signal.period or nan
            errors = {c: abs(table.value(c[-1], "period_days") - period) for c in choices}
            choices = [c for c in choices if errors[c] <= signal.period_rounding] or choices
        return max(choices)[-1] if choices else None

    def _create_subject(self, signal: RowSignal) -> Subject:
        """Its siblings are the star's candidates and the table's other signals, which it is not."""
        own = self._create_signal(signal)
        for subject in self._new_subjects:
            if compute_fit(signal._replace(epoch=own.epoch), subject.judged, nan) >= Fit.SAME:
                return subject
        others = (
            self._create_signal(other)
            for other in self._fits
            if other.is_complete and self._compute_subject_fit(other, Subject(own, own)) < Fit.SAME
        )
        siblings = tuple(dict.fromkeys((*self._signals.current.values(), *others)))
        offset = nan if self._align(signal).epoch is None else self._signals.time_offset
        self._new_subjects.append(Subject(own, own, siblings, offset))
        return self._new_subjects[-1]

    def _create_signal(self, signal: RowSignal) -> Signal:
        assert signal.epoch is not None
        epoch, (start, end) = self._align(signal).epoch, self._get_span()
        if epoch is None or not isfinite(start):
            epoch = start = end = signal.epoch
        duration = signal.duration or _DEFAULT_DURATION_DAYS
        return Signal(signal.period or nan, epoch, duration, start, end)


def create_blank_entries(
    view: Project, targets: Sequence[tuple[Target, LabelRow]], star_indices: Mapping[str, int]
) -> list[Entry]:
    """Return an entry about each target, with no vetter, kind or value."""
    candidate_ids = [t.id_ for t, _ in targets if not t.is_star and t.id_ is not None]
    star_ids = [
        star_indices[t.star_id]
        for t, _ in targets
        if (t.is_star or t.id_ is None) and t.star_id in star_indices
    ]
    of_candidates = iter(view.annotations.create_entries(view.candidates, candidate_ids))
    of_stars = iter(view.annotations.create_entries(view.stars, star_ids))
    entries = []
    for target, row in targets:
        if not target.is_star and target.id_ is not None:
            entries.append(next(of_candidates))
            continue
        is_present = target.star_id in star_indices
        entry = next(of_stars) if is_present else Entry("", "", "", target.star_id)
        if target.subject is not None:
            is_julian = target.subject.judged.epoch > JULIAN_DATES[0]
            seen = {**entry.seen, "time_system": time_system(0.0 if is_julian else None)}
            seen["depth_ppm"] = row.signal.depth_ppm or nan
            entry = entry._replace(subject=target.subject, seen=seen)
        entries.append(entry)
    return entries
