"""The order in which a vetter meets the candidates."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.errors import UsageError
from dtvet.project.query import filters
from dtvet.project.query.table import Table


@dataclass(frozen=True, eq=False)
class View:
    filter: str = ""
    sort: str = "score"
    descending: bool = True
    show_fa: bool = False
    cells: Sequence[int] | None = None  # only these cells of the SOM
    only: Sequence[int] | Ints | None = None  # only these ids


class Queue:
    """A filtered, sorted view of a table. It changes only in `update`."""

    def __init__(self, table: Table, **view: Any) -> None:
        self.table = table
        self.view = View()
        self.ids: Ints = np.empty(0, np.int64)
        #: How many false alarms pass the filter and are folded away.
        self.folded = 0
        #: `ids`, and the position in it of each of the table's rows.
        self._positions: tuple[Ints, np.ndarray] = self.ids, np.empty(0, np.int32)
        self.update(**view)

    def __len__(self) -> int:
        return self.ids.size

    def update(self, keep: int | None = None, **changes: Any) -> None:
        """Change any of the View's fields, and take in the table's changes.

        The row `keep` stays, though it may no longer pass. A bad filter changes nothing.
        """
        table, view = self.table, replace(self.view, **changes)
        if view.sort not in table.columns:
            raise UsageError(f"there is no column “{view.sort}” to sort by")
        wanted = filters.parse(view.filter, table.columns)
        ids = table.ids
        passed = wanted.test(table)[ids]
        if view.cells is not None:
            passed &= np.isin(table.column("som_cell")[ids], view.cells)
        if view.only is not None:
            passed &= np.isin(ids, view.only)
        kept = ids == keep if keep is not None else np.zeros(ids.size, bool)
        folded = passed & ~kept
        if view.show_fa or "verdict" in wanted.columns or "verdict" not in table.columns:
            folded[:] = False
        else:
            folded &= _foldable(table)[ids]
        ids = in_order(table, ids[(passed & ~folded) | kept], view.sort, view.descending)
        if view.sort == "score" and view.descending:
            disputed = table.column("disputed")[ids] > 0
            ids = np.concatenate((ids[disputed], ids[~disputed]))
        self.view, self.ids, self.folded = view, ids, int(folded.sum())

    def position(self, id_: int) -> int | None:
        places = np.flatnonzero(self.ids == id_)
        return int(places[0]) if places.size else None

    def progress(self) -> tuple[int, int]:
        """How many of the queue's rows this vetter has labelled, and how many there are."""
        return int(self._labelled().sum()), len(self)

    def next_unlabelled(self, after: int | None = None) -> int | None:
        """The first row after this one, wrapping round, that lacks this vetter's label."""
        places = np.flatnonzero(~self._labelled())
        if places.size == 0:
            return None
        here = None if after is None else self.position(after)
        index = 0 if here is None else np.searchsorted(places, here, "right") % places.size
        return int(self.ids[places[index]])

    def _labelled(self) -> Mask:
        labels, judged = self.table.column("label"), _judged(self.table)
        cached_ids, positions = self._positions
        if cached_ids is not self.ids or positions.size != labels.size:
            positions = np.full(labels.size, self.ids.size, np.int32)
            positions[self.ids] = np.arange(self.ids.size)
            self._positions = self.ids, positions
        labelled = np.zeros(self.ids.size + 1, bool)  # the last is for rows outside the queue
        labelled[positions[judged]] = labels[judged] != ""
        return labelled[:-1]


def _judged(table: Table) -> Ints:
    """The rows that anyone has annotated: far fewer to look through than a column of text."""
    return np.fromiter(table.annotations.rows, np.int64)


def _foldable(table: Table) -> Mask:
    """False alarms, except those that are lost, disputed, or a planet to the vetters."""
    foldable, judged = table.column("verdict") == "FA", _judged(table)
    planet = table.column("consensus")[judged] == "planet"
    planet |= table.column("final_label")[judged] == "planet"
    disputed = table.column("disputed")[judged] > 0
    foldable[judged[planet | disputed | table.is_orphaned(judged)]] = False
    return foldable


def in_order(table: Table, ids: Ints, name: str, descending: bool = False) -> Ints:
    """Sort rows by a column. Rows with no value come last, and ties keep their order."""
    if name == "star_id":
        ids = by_star(table, ids)
        return ids[::-1] if descending else ids
    values = table.column(name)[ids]
    if not table.columns[name].text:
        return ids[np.argsort(-values if descending else values, kind="stable")]
    if filters.mostly_distinct(values.tolist()):
        order = np.argsort(values, kind="stable")
        blank = int((values == "").sum())
        filled = order[blank:]
        return ids[np.concatenate((filled[::-1] if descending else filled, order[:blank]))]
    ranks = _ranks(values)
    return ids[np.argsort(-ranks if descending else ranks, kind="stable")]


def by_star(table: Table, ids: Ints) -> Ints:
    """The catalogue's order: by star and candidate, whatever order the results arrived in."""
    prefixes = np.nan_to_num(_ranks(table.column("star_prefix")[ids]), nan=-1)
    numbers = table.column("star_number")[ids]
    order = np.argsort(numbers)
    order = order[np.argsort(prefixes[order], kind="stable")]
    ids, prefixes, numbers = ids[order], prefixes[order], numbers[order]
    same = (prefixes[1:] == prefixes[:-1]) & (numbers[1:] == numbers[:-1])
    tied = np.flatnonzero(np.append(same, False)[: ids.size] | np.append(False, same)[: ids.size])
    rows, group = ids[tied], np.append(0, np.cumsum(~same))[tied]
    names = table.column("star_id")[rows]
    keys = [table.column(n)[rows] for n in ("epoch_bjd", "candidate") if n in table.columns]
    keys.append(table.is_orphaned(rows))
    if ((names[1:] != names[:-1]) & (group[1:] == group[:-1])).any():
        keys.append(_ranks(names))
    ids[tied] = rows[np.lexsort((*keys, group))]
    return ids


def _ranks(values: np.ndarray) -> Floats:
    """Each text's place in alphabetical order; NaN for an empty one."""
    words = values.tolist()
    ranks = {word: float(rank) for rank, word in enumerate(sorted(set(words)))} | {"": np.nan}
    return np.fromiter(map(ranks.__getitem__, words), float, len(words))
