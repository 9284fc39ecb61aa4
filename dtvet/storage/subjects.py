"""A signal's identity: what a vetter judged, and which of a star's present candidates that is.

A subject records the star's other signals as well as its own. It matches a candidate only if each
is the other's unique best match, so two signals never share a candidate, and the outcome does not
depend on the order of runs or on other labels.
"""

from collections.abc import Mapping, Sequence
from enum import IntEnum
from math import isfinite, isnan, nan
from typing import NamedTuple

from dtvet.results import Candidate, StarResult
from dtvet.storage.signals import SAME, Signal, overlap, signal_of

#: Tolerances of period, epoch and duration, in days, for the rounding of a time offset.
_EXACT_TOLERANCES = (1e-9, 1e-6, 1e-9)


class Similarity(IntEnum):
    NONE = 0
    RELATED = 1  # a harmonic, or one of the signal's events
    SAME = 2
    CLOSE = 3  # the same transits, to a fraction of their duration
    EXACT = 4  # the same fit


class Match(NamedTuple):
    key: int
    similarity: Similarity


class Subject(NamedTuple):
    """The signal that a history entry is about."""

    judged: Signal  # as the vetter saw it, after any correction
    found: Signal  # as the search found it
    siblings: tuple[Signal, ...] = ()  # the star's other signals at that time, as found
    time_offset: float = nan  # that these times include; NaN if it was not recorded
    number: int = 0  # the candidate's, which tells identical fits apart
    corrected_siblings: tuple[Signal, ...] = ()  # as shown, those whose ephemeris was corrected

    def compute_shift(self, start: float, end: float, time_offset: float) -> float:
        """Return the days to add to these times to express them in another result's times.

        When a star's offset changes, either the file's times stayed (the user corrected the
        offset) or the full dates did (the file was rewritten). The data's span tells which.
        """
        days = time_offset - self.time_offset
        if not isfinite(days) or days == 0:
            return 0.0
        differences = (start - self.found.start, end - self.found.end)
        return min((0.0, days), key=lambda shift: min(abs(d - shift) for d in differences))

    def shift(self, days: float) -> Subject:
        if days == 0:
            return self
        return self._replace(
            judged=self.judged.shift(days),
            found=self.found.shift(days),
            siblings=tuple(sibling.shift(days) for sibling in self.siblings),
            corrected_siblings=tuple(sibling.shift(days) for sibling in self.corrected_siblings),
            time_offset=self.time_offset + days,
        )


class StarSignals(NamedTuple):
    """A star's present candidates, under any integer keys."""

    found: Mapping[int, Signal]
    current: Mapping[int, Signal]  # after any correction
    numbers: Mapping[int, int]
    time_offset: float

    def create_subject(self, key: int) -> Subject:
        others = [(signal, self.current[k]) for k, signal in self.found.items() if k != key]
        return Subject(
            judged=self.current[key],
            found=self.found[key],
            siblings=tuple(signal for signal, _ in others),
            time_offset=self.time_offset,
            number=self.numbers[key],
            corrected_siblings=tuple(new for signal, new in others if not _is_exact(signal, new)),
        )

    def align(self, subject: Subject) -> Subject:
        """Return `subject` in this star's present times."""
        for signal in self.found.values():  # all have the same span
            return subject.shift(subject.compute_shift(signal.start, signal.end, self.time_offset))
        return subject

    def match_found(self, subject: Subject) -> Match | None:
        """Match an aligned `subject` by the signal that the search found."""
        return self._match(subject.found, subject, subject.siblings, self.found)

    def match_judged(self, subject: Subject) -> Match | None:
        """Match an aligned `subject` by the signal that the vetter saw."""
        siblings = subject.siblings + subject.corrected_siblings
        return self._match(subject.judged, subject, siblings, self.current)

    def _match(
        self,
        signal: Signal,
        subject: Subject,
        siblings: Sequence[Signal],
        choices: Mapping[int, Signal],
    ) -> Match | None:
        if exact := [key for key, choice in choices.items() if _is_exact(signal, choice)]:
            keys = (
                exact
                if len(exact) == 1
                else [k for k in exact if self.numbers[k] == subject.number]
            )
            return Match(keys[0], Similarity.EXACT) if keys else None
        return match_signal(signal, siblings, choices)


def collect_signals(result: StarResult, originals: Sequence[Candidate] = ()) -> StarSignals:
    """Return a result's signals by number. `originals` are its corrected candidates as found."""
    current = {candidate.number: signal_of(result, candidate) for candidate in result.candidates}
    found = current | {original.number: signal_of(result, original) for original in originals}
    numbers = {number: number for number in current}
    return StarSignals(found, current, numbers, result.time_offset or 0.0)


def compare(old: Signal, new: Signal) -> Similarity:
    if _is_exact(old, new):
        return Similarity.EXACT
    fraction = overlap(old, new)
    if fraction > SAME:
        return Similarity.CLOSE if _is_close(old, new) else Similarity.SAME
    return Similarity.RELATED if fraction > 0 else Similarity.NONE


def match_signal(
    signal: Signal, siblings: Sequence[Signal], choices: Mapping[int, Signal]
) -> Match | None:
    """Return the one choice most similar to `signal`, unless a sibling is as similar to it."""
    similarities = {key: compare(signal, choice) for key, choice in choices.items()}
    best = max(similarities.values(), default=Similarity.NONE)
    keys = [key for key, similarity in similarities.items() if similarity == best]
    if best == Similarity.NONE or len(keys) > 1:
        return None
    if any(compare(sibling, choices[keys[0]]) >= best for sibling in siblings):
        return None
    return Match(keys[0], best)


def is_same_subject(first: Subject | None, second: Subject | None) -> bool:
    """Whether two entries of one star are about the same signal, or both about the star."""
    if first is None or second is None:
        return first is second
    star = StarSignals(
        {0: second.found}, {0: second.judged}, {0: second.number}, second.time_offset
    )
    match = star.match_judged(star.align(first))
    return match is not None and match.similarity >= Similarity.SAME


def _is_close(old: Signal, new: Signal) -> bool:
    """Whether two signals with the same transits agree to a quarter of their duration."""
    tolerance = min(old.duration, new.duration) / 4
    times = old.ephemeris.times(min(old.start, old.epoch), max(old.end, old.epoch))
    offsets = new.ephemeris.offset(times[[0, -1]] if times.size else times)
    return bool(abs(old.duration - new.duration) < tolerance and (abs(offsets) < tolerance).all())


def _is_exact(first: Signal, second: Signal) -> bool:
    return first[:3] == second[:3] or all(
        abs(a - b) < tolerance or (isnan(a) and isnan(b))
        for a, b, tolerance in zip(first, second, _EXACT_TOLERANCES, strict=False)
    )
