"""What merging one source changes, for a dry run, the window's preview and the final report."""

from collections.abc import Mapping, Sequence
from math import nan
from typing import NamedTuple

from dtvet.project.project import Project
from dtvet.storage.entries import CORRECTION, FINAL, SHARED_KINDS, Entry
from dtvet.storage.schemas.labels import decode_correction

#: The value of each slot of each row, by (is_star_table, id, kind, vetter).
type Values = dict[tuple[bool, int, str, str], str]

_LISTED_COUNT = 20


class ValueChange(NamedTuple):
    star_id: str
    number: float  # the candidate's; NaN for the star itself
    period_days: float
    kind: str
    vetter: str  # empty for a final label
    old: str
    new: str
    is_orphaned: bool

    def format(self) -> str:
        row = self.star_id + (f" #{self.number:.0f}" if self.number > 0 else "")
        slot = "final label" if self.kind == FINAL else f"{self.vetter}'s {self.kind}"
        return f"{row}: {slot} {self.old or '(none)'} -> {self.new or '(none)'}"


class SourceReport(NamedTuple):
    path: str
    changes: Sequence[ValueChange]
    renamed: Mapping[str, str]  # by each new name, the name that would have replaced a value
    skipped: Sequence[Entry]  # corrections and final labels that would replace ones made here
    absent_count: int
    rejections: Sequence[str]
    notes: Sequence[str] = ()

    @property
    def correction_count(self) -> int:
        return sum(change.kind == CORRECTION for change in self.changes)

    @property
    def label_count(self) -> int:
        return sum(change.kind == "label" and bool(change.new) for change in self.changes)

    @property
    def orphan_count(self) -> int:
        return sum(c.kind == "label" and bool(c.new) and c.is_orphaned for c in self.changes)

    def format_lines(self, with_details: bool = True) -> list[str]:
        """The details are the revised values and the rejected rows."""
        finals = [change for change in self.changes if change.kind == FINAL]
        other_count = sum(change.kind not in ("label", *SHARED_KINDS) for change in self.changes)
        revised = [c for c in self.changes if c.kind in SHARED_KINDS or c.old]
        counts = {
            "{} of them fit nothing found here, and are listed as lost.": self.orphan_count,
            "Final labels merged: {}.": len(finals),
            "Comments, flags, reasons and tags merged: {}.": other_count,
            "Corrections merged: {}. The next search makes them.": self.correction_count,
            "Corrections or final labels skipped, as ours stand: {}.": len(self.skipped),
            "Skipped, as their stars are not in this project: {}.": self.absent_count,
        }
        lines = [f"Labels merged: {self.label_count:,}."]
        lines += [text.format(f"{count:,}") for text, count in counts.items() if count]
        lines += [change.format() for change in revised[:_LISTED_COUNT] if with_details]
        if with_details and len(revised) > _LISTED_COUNT:
            lines.append(f"... and {len(revised) - _LISTED_COUNT:,} more revised values.")
        for entry in self.skipped[:_LISTED_COUNT] if with_details else ():
            noun = "final label" if entry.kind == FINAL else entry.kind
            lines.append(f"{entry.star_id}: {entry.vetter}'s {noun} is skipped.")
        for new, old in self.renamed.items():
            lines.append(f"Those of “{old}” differ from {old}'s here, so they are under “{new}”.")
        lines += self.notes
        return lines + [f"Not merged: {rejection}" for rejection in self.rejections if with_details]


def list_correction_changes(view: Project, entries: Sequence[Entry]) -> list[ValueChange]:
    """Return a change for each signal whose correction the planned `entries` set or withdraw."""
    corrections = {entry.uid: entry for entry in entries if entry.kind == CORRECTION}
    superseded = {uid for entry in corrections.values() for uid in entry.supersedes}
    changes = []
    for entry in corrections.values():
        if entry.uid in superseded or entry.subject is None:
            continue
        uids, old_entries = set(entry.supersedes), []
        for earlier in reversed(view.candidates.annotations.histories[entry.star_id]):
            if earlier.uid in uids and earlier.uid in corrections:
                uids.update(earlier.supersedes)
            elif earlier.uid in uids:
                old_entries.append(earlier)
        old = _describe_correction(old_entries[0].value) if old_entries else ""
        if (new := _describe_correction(entry.value)) or old:
            signal = entry.subject.number, entry.subject.found.period
            changes.append(
                ValueChange(entry.star_id, *signal, CORRECTION, entry.vetter, old, new, False)
            )
    return changes


def _describe_correction(value: str) -> str:
    if not value:
        return ""
    correction, is_added = decode_correction(value)
    parts = ["new candidate"] * is_added
    if ephemeris := correction.ephemeris:
        parts.append("single transit" if ephemeris.single else f"period {ephemeris.period:.4f} d")
    parts += ["mask"] * bool(correction.masked)
    if correction.detrend_days is not None:
        parts.append(f"detrending {correction.detrend_days:g} d")
    return ", ".join(parts)


def collect_values(view: Project) -> Values:
    return {
        (table is view.stars, id_, *entry.slot): entry.value
        for table in (view.stars, view.candidates)
        for id_, entries in table.annotations.rows.items()
        for entry in entries
    }


def list_changes(view: Project, before: Values) -> list[ValueChange]:
    """Return how the annotations in `view` differ from those that were collected `before`."""
    after, changes = collect_values(view), []
    for key in after | before:
        is_star_table, id_, kind, vetter = key
        if (old := before.get(key, "")) != (new := after.get(key, "")):
            table = view.stars if is_star_table else view.candidates
            names = ("candidate", "period_days")
            number, period = (nan if is_star_table else table.value(id_, name) for name in names)
            star_id, is_orphaned = table.value(id_, "star_id"), table.is_orphaned(id_)
            changes.append(
                ValueChange(star_id, number, period, kind, vetter, old, new, is_orphaned)
            )
    return changes
