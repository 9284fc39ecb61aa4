"""A reference to a row by its star and signal, since a search may remove or reuse the row's id."""

from dataclasses import dataclass

from dtvet.project.annotations.matching import locate_entry
from dtvet.project.query.table import Table
from dtvet.storage.entries import Entry
from dtvet.storage.subjects import Similarity, compare, is_same_subject


@dataclass(eq=False)
class RowReference:
    table: Table
    id: int  # when `entry` was created
    entry: Entry  # from `create_entries`

    def find_id(self, min_similarity: Similarity = Similarity.SAME) -> int | None:
        """Return the present or orphaned row that now has this signal, or None."""
        table, entry, index = self.table, self.entry, self.table.annotations
        if table.is_orphaned(self.id) and self.id in index.rows:
            return self.id
        signals = table.get_signals([entry.star_id])[entry.star_id]
        match = locate_entry(entry, signals)
        if match is not None and match.similarity >= min_similarity:
            return match.key
        for id_ in filter(table.is_orphaned, index.star_rows.get(entry.star_id, ())):
            if is_same_subject(entry.subject, table.get_orphan(id_).subject):
                return id_
        return None

    def is_unchanged(self) -> bool:
        """Whether row `id` still exists and shows this signal, rather than a harmonic of it."""
        table, entry = self.table, self.entry
        if table.is_orphaned(self.id):
            return self.id in table.annotations.rows
        signals = table.get_signals([entry.star_id])[entry.star_id]
        return self.id in signals.numbers and (
            entry.subject is None
            or compare(signals.align(entry.subject).judged, signals.current[self.id])
            >= Similarity.SAME
        )
