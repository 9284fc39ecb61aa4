"""Vetters' corrections: matching the saved ones to a star's candidates, and applying them."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import NamedTuple

from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError, SearchError
from dtvet.lightcurve import LightCurve
from dtvet.results import Candidate, Correction, StarResult
from dtvet.settings import Settings
from dtvet.storage import codec
from dtvet.storage.entries import Entry, SavedCorrection, select_active
from dtvet.storage.schemas.labels import decode_correction
from dtvet.storage.signals import shifted, signal_of
from dtvet.storage.store import Record
from dtvet.storage.subjects import Match, Similarity, Subject, collect_signals
lazy from dtvet import pipeline
lazy from dtvet.classify.models import Models


class ActiveCorrection(NamedTuple):
    subject: Subject
    saved: SavedCorrection
    uid: str = ""

    def align(self, result: StarResult) -> ActiveCorrection:
        """Return the correction in the times of `result`, whose offset may have changed."""
        offset, correction = result.time_offset or 0.0, self.saved.correction
        shift = self.subject.compute_shift(result.start + offset, result.end + offset, offset)
        days = self.subject.time_offset + shift - offset
        correction = replace(
            correction,
            ephemeris=correction.ephemeris and shifted(correction.ephemeris, days),
            masked=tuple((start + days, end + days) for start, end in correction.masked),
        )
        subject = self.subject.shift(shift)._replace(time_offset=offset)
        return ActiveCorrection(subject, self.saved._replace(correction=correction), self.uid)


#: A star's corrections, oldest first.
type ActiveCorrections = tuple[ActiveCorrection, ...]


class RefitContext(NamedTuple):
    """What the pipeline needs in order to refit one star's signals."""

    curve: LightCurve
    settings: Settings
    models: "Models"  # noqa: UP037 (unquoted, it resolves the lazy import)

    def vet(self, ephemeris: Ephemeris, number: int) -> tuple[StarResult, Candidate]:
        """Return a candidate at `ephemeris`, with the result that it came in."""
        result = pipeline.analyse(self.curve, self.settings, self.models, [ephemeris])
        if not result.candidates:
            raise SearchError(f"{result.star_id} has no data at that signal's transits")
        return result, replace(result.candidates[0], number=number, found_by=("vetter",))

    def correct(self, result: StarResult, original: Candidate, correction: Correction) -> Candidate:
        if correction == Correction():
            return original
        result = add_candidate(result, original)
        return pipeline.correct(
            self.curve, result, original.number, correction, self.settings, self.models
        )

    def get_original(self, record: Record, number: int | None, subject: Subject) -> Candidate:
        """Return candidate `number` as found, or for None vet `subject` as a new candidate."""
        if (candidate := get_candidate(record, number)) is not None:
            return record.found(candidate)
        ephemeris = subject.found.within(record.result.time_offset)
        return self.vet(ephemeris, get_next_number(record.result))[1]


def get_active_corrections(entries: Iterable[Entry]) -> ActiveCorrections:
    """Return the corrections that hold, from one star's correction entries."""
    return tuple(
        ActiveCorrection(entry.subject, decode_correction(entry.value), entry.uid)
        for entry in select_active(entries)
        if entry.subject is not None
    )


def compute_digest(corrections: ActiveCorrections) -> str:
    return codec.digest(" ".join(c.uid for c in corrections)) if corrections else ""


def match_correction(record: Record, active: ActiveCorrection) -> Match | None:
    """Return the number of the candidate that an aligned correction applies to."""
    signals = collect_signals(record.result, record.originals)
    match = signals.match_found(active.subject)
    # A search may find a signal at a harmonic, but one that a vetter added is another signal.
    if match is not None and (match.similarity >= Similarity.SAME or not active.saved.is_added):
        return match
    if (ephemeris := active.saved.correction.ephemeris) is None:
        return None
    # The search may now find by itself what the vetter had to correct it to.
    found = active.subject.found
    target = signal_of(record.result, ephemeris)._replace(start=found.start, end=found.end)
    match = signals.match_found(active.subject._replace(found=target))
    if match is None or match.similarity < Similarity.SAME:
        return None
    return Match(match.key, Similarity.RELATED)


def assign_corrections(
    record: Record, corrections: ActiveCorrections
) -> tuple[dict[int, list[ActiveCorrection]], list[ActiveCorrection]]:
    """Return the aligned corrections of each candidate by number, and those that match none.

    Of several corrections of one candidate, the last applies.
    """
    aligned = [correction.align(record.result) for correction in corrections]
    pairs = [(match_correction(record, correction), correction) for correction in aligned]
    assigned: dict[int, list[ActiveCorrection]] = {}
    for match, correction in pairs:
        if match is not None and match.similarity >= Similarity.SAME:
            assigned.setdefault(match.key, []).append(correction)
    unmatched = []
    for match, correction in pairs:
        if match is not None and match.similarity >= Similarity.SAME:
            continue
        rival_count = sum(1 for other, _ in pairs if other and match and other.key == match.key)
        if match is not None and rival_count == 1:
            assigned[match.key] = [correction]
        else:
            unmatched.append(correction)
    return assigned, unmatched


def reapply(result: StarResult, corrections: ActiveCorrections, context: RefitContext) -> Record:
    """Apply the saved corrections to a new result, vetting again any signal that it lacks."""
    record = Record(result)
    assigned, unmatched = assign_corrections(record, corrections)
    matched = [(number, own[-1]) for number, own in assigned.items()]
    for number, (subject, saved, _) in (*matched, *((None, active) for active in unmatched)):
        try:
            original = context.get_original(record, number, subject)
            corrected = context.correct(record.result, original, saved.correction)
            record = replace_candidate(record, original, corrected)
        except DtvetError as error:
            notes = (*record.result.notes, f"a saved correction could not be made: {error}")
            record = replace(record, result=replace(record.result, notes=notes))
    return record


def get_candidate(record: Record, number: int | None) -> Candidate | None:
    return next((c for c in record.result.candidates if c.number == number), None)


def get_next_number(result: StarResult) -> int:
    return max((candidate.number for candidate in result.candidates), default=0) + 1


def add_candidate(result: StarResult, candidate: Candidate) -> StarResult:
    """Return `result` with `candidate` added, or in place of the one that has its number."""
    others = _exclude_number(result.candidates, candidate.number)
    return replace(result, candidates=tuple(sorted((*others, candidate), key=lambda c: c.number)))


def replace_candidate(record: Record, original: Candidate, candidate: Candidate | None) -> Record:
    """Return `record` with a new state of `original`. A `candidate` of None removes it."""
    result, originals = record.result, _exclude_number(record.originals, original.number)
    if candidate is None:
        result = replace(result, candidates=_exclude_number(result.candidates, original.number))
        return Record(result, originals)
    if candidate.correction != Correction():
        originals = (*originals, original)
    return Record(add_candidate(result, replace(candidate, number=original.number)), originals)


def _exclude_number(candidates: Sequence[Candidate], number: int) -> tuple[Candidate, ...]:
    return tuple(candidate for candidate in candidates if candidate.number != number)
