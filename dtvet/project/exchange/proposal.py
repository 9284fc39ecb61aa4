"""What one source offers to a merge, already expressed in this project's stars."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from dtvet.storage.entries import Entry


class Proposal(NamedTuple):
    #: Filed under their vetters' names, or under new ones if they would replace another's value.
    #: A history's entries have uids, and may be here already. A table's have none.
    entries: Sequence[Entry]
    #: Deliberate changes to this project's values, saved as they are, with their `supersedes`.
    edits: Sequence[Entry] = ()
    absent_count: int = 0  # of rows or annotated signals whose star is not in this project
    rejections: Sequence[str] = ()  # why each other row was skipped, with its line
    notes: Sequence[str] = ()  # what was ignored in rows that were merged
    named_vetters: Collection[str] = ()  # those whom a table's rows name
