"""The history's entries in memory, by star and by the row that they now belong to."""

from collections import defaultdict
from collections.abc import Iterable

from dtvet.project.annotations.matching import assign_entries
from dtvet.storage.entries import UNMERGE, Entry
from dtvet.storage.subjects import StarSignals


class AnnotationIndex:
    """Orphaned entries get rows of their own, with the ids -1, -2, ..., which are never reused."""

    def __init__(self) -> None:
        self.histories: dict[str, list[Entry]] = defaultdict(list)  # by star, oldest first
        self.rows: dict[int, list[Entry]] = {}  # the active entries of each annotated row
        #: The row of each entry by uid: its last one, if it is superseded or withdraws a value.
        self.row_ids: dict[str, int] = {}
        self.orphans: list[Entry] = []  # the entry that describes each of the rows -1, -2, ...
        self.star_rows: dict[str, list[int]] = {}  # the annotated rows of each star

    def add(self, entries: Iterable[Entry]) -> set[str]:
        """Record new entries, and return the stars that need `assign`."""
        star_ids = set()
        for entry in entries:
            if entry.kind == UNMERGE:
                star_ids |= self._remove_merge(entry.merge_uid)
                continue
            self.histories[entry.star_id].append(entry)
            star_ids.add(entry.star_id)
            for uid in entry.supersedes:
                if uid in self.row_ids:
                    self.row_ids[entry.uid] = self.row_ids[uid]
        return star_ids

    def assign(self, star_id: str, signals: StarSignals) -> list[int]:
        """Match a star's entries to its present rows, and return the rows that may have changed."""
        old_ids = self.star_rows.get(star_id, [])
        for id_ in old_ids:
            del self.rows[id_]
        rows, orphans = assign_entries(self.histories[star_id], signals)
        for entries in orphans:
            earlier_ids = (self.row_ids.get(entry.uid, 0) for entry in entries)
            id_ = next((i for i in earlier_ids if i < 0 and i not in rows), -len(self.orphans) - 1)
            self.orphans[-id_ - 1 : -id_] = entries[:1]
            rows[id_] = entries
        self.rows |= rows
        self.row_ids |= {entry.uid: id_ for id_, entries in rows.items() for entry in entries}
        self.star_rows[star_id] = list(rows)
        return [*old_ids, *rows]

    def find_heads(self, entry: Entry) -> list[str]:
        """Return the uids of the newest entries that descend from `entry`, or else its own."""
        uids, heads = {entry.uid}, {entry.uid: None}
        for later in self.histories[entry.star_id]:
            if later.slot == entry.slot and not uids.isdisjoint(later.supersedes):
                uids.add(later.uid)
                heads = {uid: None for uid in (*heads, later.uid) if uid not in later.supersedes}
        return list(heads)

    def _remove_merge(self, merge_uid: str) -> set[str]:
        star_ids = set()
        for star_id, entries in self.histories.items():
            if any(entry.merge_uid == merge_uid for entry in entries):
                entries[:] = [entry for entry in entries if entry.merge_uid != merge_uid]
                star_ids.add(star_id)
        return star_ids
