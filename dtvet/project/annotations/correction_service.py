"""Computing a vetter's correction in any thread, and saving it as one undoable step."""

from dataclasses import replace
from typing import NamedTuple

from dtvet.lightcurve import LightCurve
from dtvet.project.annotations import corrections
from dtvet.project.annotations.corrections import ActiveCorrection, ActiveCorrections, RefitContext
from dtvet.project.annotations.undo import Command, CommandKind
from dtvet.results import Candidate, Correction, StarResult
from dtvet.storage import database, history, store
from dtvet.storage.entries import CORRECTION, Entry, SavedCorrection
from dtvet.storage.repository import find_candidate
from dtvet.storage.schemas.labels import encode_correction
from dtvet.storage.store import Made, Record
from dtvet.storage.subjects import collect_signals, is_same_subject
lazy from dtvet import pipeline
lazy from dtvet.project.project import Project


class Change(NamedTuple):
    """A new state of one candidate, computed but not yet saved."""

    star_id: str
    candidate: Candidate | None  # None removes one that a vetter added
    original: Candidate  # the same, before any correction
    correction: ActiveCorrection
    digests: Made  # of the result that it was computed on


class CorrectionService:
    def __init__(self, project: Project) -> None:
        self._project = project

    def correct(self, id_: int, correction: Correction, curve: LightCurve | None = None) -> Change:
        """Compute a row's whole correction, relative to it as found. `Correction()` resets it."""
        star_id = self._project.star_of(id_)
        context, (record, digests) = self._create_context(star_id, curve), self._read(star_id)
        if self._project.candidates.is_orphaned(id_):
            original, is_added = self.refit_orphan(id_, context.curve)[1], True
        else:
            original = record.found(find_candidate(record, id_))
            earlier = _find_corrections(record, self._read_active(star_id), original.number)
            is_added = bool(earlier) and earlier[-1].saved.is_added
        candidate = context.correct(record.result, original, correction)
        saved = SavedCorrection(correction, is_added)
        return _create_change(record, digests, original, candidate, saved)

    def search_again(self, star_id: str, curve: LightCurve | None = None) -> Change | None:
        """Compute the best signal once the star's candidates are masked, if there is one."""
        context, (record, digests) = self._create_context(star_id, curve), self._read(star_id)
        new = pipeline.search_again(context.curve, record.result, context.settings, context.models)
        if new is None:
            return None
        return _create_change(record, digests, new, new, SavedCorrection(Correction(), True))

    def refit_orphan(self, id_: int, curve: LightCurve | None) -> tuple[StarResult, Candidate]:
        """Fit the signal of an orphaned row on the star's present light curve."""
        table = self._project.candidates
        star_id, subject = table.value(id_, "star_id"), table.get_orphan(id_).subject
        assert subject is not None
        context = self._create_context(star_id, curve)
        record = self._project.results.find_record(star_id)
        time, offset = context.curve.time, context.curve.time_offset or 0.0
        shift = subject.compute_shift(time[0] + offset, time[-1] + offset, offset)
        ephemeris = subject.judged.shift(shift).within(offset)
        result, candidate = context.vet(ephemeris, int(table.value(id_, "candidate")))
        if record is None:
            return replace(result, candidates=(candidate,)), candidate
        return corrections.add_candidate(record.result, candidate), candidate

    def apply(self, change: Change) -> int:
        """Save a correction or a new candidate, and return the candidate's id."""
        ids, inverse = self._save(change)
        text = "new candidate" if inverse.candidate is None else "correction"
        kind = CommandKind.NEW_CANDIDATE if inverse.candidate is None else CommandKind.CORRECTION
        self._project.undo_stack.push(
            Command(text, lambda: self._save(inverse)[0], lambda: self._save(change)[0], kind=kind)
        )
        return ids[0]

    def _create_context(self, star_id: str, curve: LightCurve | None) -> RefitContext:
        project = self._project
        if curve is None or curve.star_id != star_id:
            curve = project.curve(star_id)
        return RefitContext(curve, project.settings, project.models())

    def _read(self, star_id: str) -> tuple[Record, Made]:
        with database.reading(self._project.results.path) as db:
            return store.existing(db, star_id), store.made(db, star_id)

    def _read_active(self, star_id: str) -> ActiveCorrections:
        entries = history.read_corrections(self._project.annotations.path, [star_id])
        return corrections.get_active_corrections(entries.get(star_id, ()))

    def _save(self, change: Change) -> tuple[tuple[int, ...], Change]:
        """Return the candidate's id (its star's others, if it was removed) and the inverse."""
        project, index = self._project, self._project.candidates.annotations
        project.refresh()
        while (outcome := self._write(change)) is None:
            change = self._recompute(change)
        ids, inverse = outcome
        rows = {id_: index.rows[id_] for id_ in index.star_rows.get(change.star_id, ())}
        project.refresh()
        new_id = None if change.candidate is None else ids[0]
        for id_, entries in rows.items():
            if project.candidates.is_orphaned(id_):
                subject = change.correction.subject
                is_row = inverse.candidate is None and is_same_subject(entries[0].subject, subject)
            else:
                is_row = id_ not in ids if new_id is None else id_ == new_id
            if is_row:
                project.annotations.follow_correction(entries, new_id)
        return outcome

    def _recompute(self, change: Change) -> Change:
        """Compute a change again, after a search or a rescoring has replaced its star's result."""
        record, digests = self._read(change.star_id)
        correction = change.correction.align(record.result)
        match = corrections.match_correction(record, correction)
        if change.candidate is None:
            present = corrections.get_candidate(record, match and match.key)
            is_searched = digests.inputs != change.digests.inputs
            if present is None or present.found_by == ("vetter",) or not is_searched:
                return change._replace(correction=correction, digests=digests)
            # The search has since found the added candidate by itself.
            correction = correction._replace(saved=SavedCorrection(Correction()))
        context = self._create_context(change.star_id, None)
        original = context.get_original(record, match and match.key, correction.subject)
        candidate = context.correct(record.result, original, correction.saved.correction)
        return _create_change(record, digests, original, candidate, correction.saved)

    def _write(self, change: Change) -> tuple[tuple[int, ...], Change] | None:
        """Return None, and write nothing, if the star's result has been replaced.

        The history is written first. If the result then is not, the next run redoes the star.
        """
        project, star_id, (subject, saved, _) = self._project, change.star_id, change.correction
        identity = project.results.get_file_identities([star_id]).get(star_id)
        with database.writing(project.results.path, timeout=10.0) as db:
            record, digests = store.existing(db, star_id), store.made(db, star_id)
            if (digests.inputs, digests.model) != (change.digests.inputs, change.digests.model):
                return None
            match = corrections.match_correction(record, change.correction)
            old = corrections.get_candidate(record, match and match.key)
            number = old.number if old else corrections.get_next_number(record.result)
            original = replace(change.original, number=number)
            active = self._read_active(star_id)
            earlier = _find_corrections(record, active, number)
            restored = earlier[-1].saved if earlier else SavedCorrection(Correction(), old is None)
            inverse = _create_change(
                record, digests, record.found(old) if old else original, old, restored
            )
            is_needed = change.candidate is not None and saved != SavedCorrection(Correction())
            value, uids = encode_correction(saved) * is_needed, tuple(c.uid for c in earlier)
            entry = Entry(project.vetter, CORRECTION, value, star_id, subject, file=identity)
            history.append(project.annotations.path, [entry._replace(supersedes=uids)])
            if digests.corrections == corrections.compute_digest(active):
                digest = corrections.compute_digest(self._read_active(star_id))
                digests = digests._replace(corrections=digest)
            record = corrections.replace_candidate(record, original, change.candidate)
            (record,) = store.put(db, [(record, digests)])
        ids = dict(zip((c.number for c in record.result.candidates), record.ids, strict=True))
        return ((ids[number],) if number in ids else record.ids), inverse


def _create_change(
    record: Record,
    digests: Made,
    original: Candidate,
    candidate: Candidate | None,
    saved: SavedCorrection,
) -> Change:
    record = corrections.replace_candidate(record, original, original)
    subject = collect_signals(record.result, record.originals).create_subject(original.number)
    correction = ActiveCorrection(subject, saved)
    return Change(record.result.star_id, candidate, original, correction, digests)


def _find_corrections(
    record: Record, active: ActiveCorrections, number: int
) -> list[ActiveCorrection]:
    """Return the aligned corrections of candidate `number`, of which the last applies."""
    assigned, unmatched = corrections.assign_corrections(record, active)
    candidate = corrections.get_candidate(record, number)
    if number in assigned or candidate is None or candidate.found_by != ("vetter",):
        return assigned.get(number, [])
    # Vetting a correction's signal again may have moved the fit off it.
    return [c for c in unmatched if c.saved.correction == candidate.correction][:1]
