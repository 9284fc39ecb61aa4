"""Which of a source's entries a merge saves, and under whose names.

A source may replace a value only if that value came from it. Two people may share a name, so
entries that would replace any other value are filed under a new name.
"""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from dtvet.project.annotations.matching import locate_entry
from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.entries import CORRECTION, FINAL, SHARED_KINDS, Entry, select_active
from dtvet.storage.schemas.labels import decode_correction
from dtvet.storage.signals import Signal, overlap
from dtvet.storage.subjects import is_same_subject


class Source(NamedTuple):
    name: str
    source_id: str
    vetters: Mapping[str, str]  # the names that earlier merges of this table gave its vetters
    default_vetter: str = ""  # of a table's rows that name none
    is_anonymous: bool = False  # whether only the file's name says who `default_vetter` is


class MergeOptions(NamedTuple):
    vetter: str | None = None  # the name to file the entries under, in place of their own
    revise: bool = False  # whether a name is the same person as in every earlier merge


class SourcePlan(NamedTuple):
    entries: list[Entry]
    vetters: dict[str, str]  # this project's name for each name in the source
    renamed: dict[str, str]  # those of them that differ from the requested name, by that name
    skipped: list[Entry]  # corrections and final labels that would replace ones made here


class SourcePlanner:
    """Plans one source against `view`, a private snapshot, and adds the planned entries to it."""

    def __init__(
        self, view: Project, source: Source, offered: Sequence[Entry], options: MergeOptions
    ) -> None:
        self._view, self._source, self._offered, self._options = view, source, offered, options
        #: The uids that the source has under the vetter being planned, or for SHARED_KINDS all.
        self._offered_uids: set[str] = set()
        self._authored_uids: set[str] = set()  # those of them that were made in the source
        #: Entries that belong to the source's earlier vetters, who may get the same name here.
        self._claimed_uids: set[str] = set()
        self._held = {entry.uid: entry for entry in view.annotations.iterate_entries()}
        self._names = {entry.vetter for entry in self._held.values()}
        star_ids = {entry.star_id for entry in offered}
        self._signals = {t: t.get_signals(star_ids) for t in (view.stars, view.candidates)}

    def plan(self) -> SourcePlan:
        vetter = self._options.vetter
        new = self._select_new_entries()
        groups: dict[str, list[Entry]] = defaultdict(list)
        for entry in new:
            groups[entry.vetter].append(entry)
        plan = SourcePlan([], {}, {}, [])
        for name, group in groups.items():
            self._offered_uids = {e.uid for e in self._offered if e.vetter == name}
            self._authored_uids = {
                e.uid for e in self._offered if e.vetter == name and not e.origin
            }
            requested = vetter or name
            suffix = name if vetter and len(groups) > 1 else self._source.name
            annotations = [entry for entry in group if entry.kind not in SHARED_KINDS]
            for local_name in self._propose_names(name, vetter, suffix):
                entries = self._link([e._replace(vetter=local_name) for e in annotations])
                if entries is not None:
                    break
            assert entries is not None
            plan.vetters[name] = local_name
            if entries and local_name != requested:
                plan.renamed[local_name] = requested
            self._add(plan, entries)
            if vetter is not None and len(groups) > 1:
                renamed = (entry._replace(vetter=local_name) for entry in annotations)
                self._claimed_uids |= {r.uid for e in renamed for r in self._find_rivals(e, set())}
        shared = [e._replace(vetter=plan.vetters[e.vetter]) for e in new if e.kind in SHARED_KINDS]
        self._plan_shared(plan, shared)
        return plan

    def _select_new_entries(self) -> list[Entry]:
        """Omit entries that are here, and those by which the source moved a value made here."""
        own_values = {uid: entry.value for uid, entry in self._held.items() if not entry.origin}
        new = []
        for entry in self._offered:
            if entry.uid in self._held:
                continue
            value = next((own_values[uid] for uid in entry.supersedes if uid in own_values), None)
            is_relayed = entry.origin and entry.kind not in SHARED_KINDS
            if is_relayed and value is not None and entry.value in ("", value):
                own_values[entry.uid] = value
            else:
                new.append(entry)
        return new

    def _plan_shared(self, plan: SourcePlan, shared: Sequence[Entry]) -> None:
        """Add each correction and final label to `plan.entries` or to `plan.skipped`."""
        self._offered_uids = {entry.uid for entry in self._offered}
        groups: dict[tuple[str, str], list[Entry]] = defaultdict(list)
        for entry in shared:
            groups[entry.kind, entry.star_id].append(entry)
        accepted = []
        for group in groups.values():
            for chain in _split_chains(group):
                entries = self._link(chain)
                if entries is None or any(map(self._changes_own_work, select_active(chain))):
                    plan.skipped.extend(select_active(chain))
                else:
                    accepted += entries
        self._add(plan, accepted)

    def _add(self, plan: SourcePlan, entries: Sequence[Entry]) -> None:
        source = self._source
        entries = [
            e._replace(
                uid=e.uid or history.create_uid(), origin=source.name, source_id=source.source_id
            )
            for e in entries
        ]
        self._view.annotations.add_to_tables(entries)
        self._names |= {entry.vetter for entry in entries}
        plan.entries.extend(entries)

    def find_earlier_name(self) -> str | None:
        """Return a name of the source's own under which its entries are already here, if any."""
        if self._offered and self._offered[0].uid:
            pairs = ((e, self._held.get(e.uid)) for e in self._offered if not e.origin)
            names = {
                held.vetter for e, held in pairs if held and held.origin and held.vetter == e.vetter
            }
        else:
            own_names = {name for name, local in self._source.vetters.items() if name == local}
            source_id = self._source.source_id
            names = own_names & {e.vetter for e in self._held.values() if e.source_id == source_id}
        return min(names - {self._options.vetter}, default=None)

    def _propose_names(self, name: str, vetter: str | None, suffix: str) -> Iterator[str]:
        """Yield the name that this vetter had in earlier merges, and then unused ones."""
        requested = vetter or name
        # The source's own entries identify its vetter better than those that it passes on.
        shared = sorted(
            (not entry.origin, index, self._held[entry.uid].vetter)
            for index, entry in enumerate(self._offered)
            if entry.vetter == name and entry.uid in self._held
        )
        earlier = shared[-1][-1] if shared else self._source.vetters.get(name, requested)
        yield earlier if vetter is None or is_filed_under(earlier, vetter) else vetter
        for number in count(1):
            new_name = f"{requested} ({suffix}{f' {number}' * (number > 1)})"
            if new_name not in self._names:
                yield new_name

    def _link(self, entries: Sequence[Entry]) -> list[Entry] | None:
        """Return `entries`, superseding what they replace here; None if they may not replace it."""
        superseded = {uid for entry in entries for uid in entry.supersedes}
        ancestors: dict[str, set[str]] = {}
        linked, kept_uids = [], set[str]()
        for entry in entries:
            uids = set(entry.supersedes).union(
                *(ancestors.get(uid, ()) for uid in entry.supersedes)
            )
            if entry.uid in superseded:
                ancestors[entry.uid] = uids
                linked.append(entry)
                continue
            rivals = self._find_rivals(entry, uids)
            replaced = [rival for rival in rivals if rival.value != entry.value]
            if replaced and not entry.uid and self._is_repetition(entry):
                continue
            # A final label may be revised by whoever has seen it.
            unseen = [r for r in replaced if entry.kind != FINAL or not self._is_copy_of(r, uids)]
            # Two files of one name that label the same row are two people's, even if they agree.
            source = self._source
            is_unnamed = source.is_anonymous and entry.slot == ("label", source.default_vetter)
            if not all(self._is_replaceable(r, entry) for r in (rivals if is_unnamed else unseen)):
                return None
            if entry.kind != FINAL:  # an equal value must not pass into the source's ownership
                kept_uids.update(
                    rival.uid for rival in rivals if not self._is_replaceable(rival, entry)
                )
            if entry.uid or replaced or not rivals:  # a table's row may repeat what is here
                new_uids = (rival.uid for rival in replaced if rival.uid not in uids)
                linked.append(entry._replace(supersedes=(*entry.supersedes, *new_uids)))
        return [
            entry._replace(
                supersedes=tuple(uid for uid in entry.supersedes if uid not in kept_uids)
            )
            for entry in linked
        ]

    def _is_repetition(self, entry: Entry) -> bool:
        """Whether a table's row has the value that it had in this table's last merge."""
        table = self._view.stars if entry.subject is None else self._view.candidates
        values = [
            other.value
            for other in table.annotations.histories.get(entry.star_id, [])
            if (other.source_id, other.slot) == (self._source.source_id, entry.slot)
            and other.seq  # saved, and not planned for another of the table's vetters
            and is_same_subject(entry.subject, other.subject)
        ]
        return values[-1:] == [entry.value]

    def _find_rivals(self, entry: Entry, superseded_uids: set[str]) -> list[Entry]:
        """Return the active entries in `entry`'s slot that it supersedes or competes with."""
        table = self._view.stars if entry.subject is None else self._view.candidates
        entries = table.annotations.histories.get(entry.star_id, [])
        active = [other for other in select_active(entries) if other.slot == entry.slot]
        if not (active and entry.value):
            return [other for other in active if self._is_copy_of(other, superseded_uids)]
        signals = self._signals[table][entry.star_id]
        match = locate_entry(entry, signals)

        def is_rival(other: Entry) -> bool:
            if self._is_copy_of(other, superseded_uids):
                return True
            if self._is_copy_of(other, self._offered_uids):  # two signals, to the source
                return False
            if match is not None and (other_match := locate_entry(other, signals)):
                return other_match.key == match.key
            return is_same_subject(entry.subject, other.subject)

        return list(filter(is_rival, active))

    def _is_replaceable(self, entry: Entry, successor: Entry) -> bool:
        """Whether `entry` came from this source, which offers `successor` for its slot."""
        if not entry.origin or entry.uid in self._claimed_uids:
            return False
        if self._options.revise and entry.kind not in SHARED_KINDS:
            return True
        if not self._offered[0].uid:  # a table's rows have no uids
            return entry.source_id == self._source.source_id
        # What the source has only received, it has from another person, perhaps of the same name.
        if not successor.origin and entry.kind not in SHARED_KINDS:
            return self._is_copy_of(entry, self._authored_uids)
        return self._is_copy_of(entry, self._offered_uids)

    def _is_copy_of(self, entry: Entry, uids: set[str]) -> bool:
        """Whether `entry` has one of `uids`, or is a reassigned or restored copy of such a one."""
        pending, visited = [entry], set[str]()
        while pending:
            other = pending.pop()
            if other.uid in uids and (other.origin, other.value) == (entry.origin, entry.value):
                return True
            parents = (self._held.keys() & other.supersedes) - visited
            visited |= parents
            pending += map(self._held.__getitem__, parents)
        return False

    def _changes_own_work(self, entry: Entry) -> bool:
        """Whether a correction is to a star corrected here, or would orphan another's label."""
        if entry.kind != CORRECTION or entry.subject is None:
            return False
        index = self._view.candidates.annotations
        entries = index.histories.get(entry.star_id, [])
        if any(
            e.kind == CORRECTION and not self._is_replaceable(e, entry)
            for e in select_active(entries)
        ):
            return True
        ephemeris = decode_correction(entry.value).correction.ephemeris
        signals = self._signals[self._view.candidates][entry.star_id]
        match = signals.match_found(signals.align(entry.subject))
        if ephemeris is None or match is None:
            return False
        found, epoch = entry.subject.found, ephemeris.epoch + entry.subject.time_offset
        corrected = Signal(ephemeris.period, epoch, ephemeris.duration, found.start, found.end)
        has_others = any(e.vetter != entry.vetter for e in index.rows.get(match.key, ()))
        return has_others and overlap(found, corrected) == 0


def is_filed_under(local_name: str, vetter: str) -> bool:
    """Whether `local_name` is `vetter`, or a name that a merge derived from it."""
    return local_name == vetter or local_name.startswith(f"{vetter} (")


def _split_chains(entries: Sequence[Entry]) -> list[list[Entry]]:
    """Group entries, oldest first, with those that they supersede."""
    chains: list[list[Entry]] = []
    for entry in entries:
        parents = [chain for chain in chains if any(e.uid in entry.supersedes for e in chain)]
        chains = [chain for chain in chains if chain not in parents]
        chains.append([*(e for chain in parents for e in chain), entry])
    return chains
