"""A project's stars, or candidates, as columns in memory, with the vetters' annotations."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from math import nan
from typing import Any

import numpy as np

from dtvet.arrays import Ints
from dtvet.project.annotations.index import AnnotationIndex
from dtvet.project.annotations.rows import Annotation, collect_annotations, compute_cells
from dtvet.storage import column_chunks
from dtvet.storage.column_cache import StoredColumns
from dtvet.storage.column_chunks import Row
from dtvet.storage.columns import STAR_COLUMNS, TEXT, Column
from dtvet.storage.database import Connection
from dtvet.storage.entries import Entry
from dtvet.storage.rows import star_order
from dtvet.storage.store import printable
from dtvet.storage.subjects import StarSignals

UNANNOTATED = compute_cells((), None)
_NO_SIGNALS = StarSignals({}, {}, {}, nan)
_STAR_ONLY = {"star_prefix", "star_number", "radius_assumed", "start", "end"}
OF_STAR = (STAR_COLUMNS.keys() | _STAR_ONLY) - {"score", "status"}
#: What an entry keeps of its row, to show if the entry is orphaned.
SEEN_OF_STAR = ("source", "time_system", "sidra_class", "survey", "ra", "dec")
EPHEMERIS_COLUMNS = ("period_days", "epoch_bjd", "duration_hours")
_NO_ROWS = np.empty(0, np.int64)
_DERIVED_COLUMNS = 14


class Table:
    """Columns are arrays indexed by id. Orphaned annotations have rows too: see `is_orphaned`.

    The columns of an Annotation are one vetter's, or everyone's if the vetter is None.
    """

    columns: dict[str, Column] = STAR_COLUMNS

    def __init__(self, stars: StoredColumns, stored: StoredColumns | None = None) -> None:
        self.annotations = AnnotationIndex()
        self._stars, self._stored = stars, stored or stars
        self._vetter: str | None = None
        self._cells: dict[int, Row] = {}
        self._orphan_numbers: dict[int, float] = {}  # within their stars
        self._derived: dict[str, np.ndarray] = {}
        self._star_indices: dict[str, int] = {}  # a cache of rows in the table of stars

    def __len__(self) -> int:
        return self.ids.size

    @property
    def ids(self) -> Ints:
        if (ids := self._derived.get("ids")) is None:
            orphan_ids = sorted(filter(self.is_orphaned, self.annotations.rows), reverse=True)
            stored_ids = np.flatnonzero(self._stored["present"] == 1)
            ids = self._derived["ids"] = np.concatenate(
                (stored_ids, np.array(orphan_ids, np.int64))
            )
        return ids

    @property
    def stored_ids(self) -> Ints:
        """The ids of the rows that are in the results, and so not orphaned."""
        return self.ids[~self.is_orphaned(self.ids)]

    @staticmethod
    def is_orphaned(ids: int | Ints) -> Any:
        """Whether a row, or each of an array, holds only annotations that match no result.

        Such rows lie at the columns' ends, where negative indices find them.
        """
        return ids < 0

    def get_orphan(self, id_: int) -> Entry:
        """Return the entry that describes an orphaned row."""
        return self.annotations.orphans[-id_ - 1]

    def translate_ids(self, ids: Ints, target: Table) -> Ints:
        """Return the ids of these rows in another view, which numbers orphaned rows for itself."""
        ids, is_known = ids.copy(), np.ones(ids.size, bool)
        for index in np.flatnonzero(self.is_orphaned(ids)):
            id_ = target.annotations.row_ids.get(self.get_orphan(ids[index]).uid)
            ids[index], is_known[index] = id_ or 0, id_ is not None
        return ids[is_known]

    def column(self, name: str) -> np.ndarray:
        """Doubles with NaN for none, or strings. Index it by ids, and do not write to it."""
        if (values := self._derived.get(name)) is not None:
            return values
        orphan_count = len(self.annotations.orphans)
        if name in UNANNOTATED:
            default = np.array([UNANNOTATED[name]], object if name in TEXT else float)
            values = default.repeat(self._stored.size + orphan_count)
            values[list(self._cells)] = [row[name] for row in self._cells.values()]
        else:
            values = self._make(name)
            if orphan_count:
                tail = [self._get_orphan_value(id_, name) for id_ in range(-orphan_count, 0)]
                values = np.concatenate((values, np.array(tail, values.dtype)))
        for oldest in list(self._derived)[:-_DERIVED_COLUMNS]:
            self._derived.pop(oldest, None)
        self._derived[name] = values
        return values

    def create_getter(self, name: str) -> Callable[[Ints], np.ndarray]:
        """Return a function that gives a column's values at given ids."""
        return self.column(name).__getitem__

    def value(self, id_: int, name: str) -> Any:
        """One cell, as a float or a string."""
        if self.is_orphaned(id_) and name not in UNANNOTATED:
            return self._get_orphan_value(id_, name)
        return self._cell(id_, name)

    def row(self, id_: int) -> Row:
        return {name: self.value(id_, name) for name in self.columns}

    def find(self, text: str) -> Ints:
        """The rows of the star that has this name or number, or else of those that contain it."""
        query = text.replace(" ", "").lower()
        names = self.column("star_id")[self.ids].tolist()
        ids = self.ids[np.array([query in name.replace(" ", "").lower() for name in names], bool)]
        bare = (self.value(id_, "star_id").replace(" ", "").lower() for id_ in ids.tolist())
        exact = [query in (name, name.removeprefix(star_order(name)[0])) for name in bare]
        return ids[np.array(exact)] if any(exact) else ids

    def create_entries(self, ids: Sequence[int]) -> list[Entry]:
        """Return an entry about each row as the table shows it, with no vetter, kind or value."""
        entries = []
        for id_ in ids:
            if self.is_orphaned(id_):
                orphan = self.get_orphan(id_)
                entry = Entry("", "", "", orphan.star_id, orphan.subject, orphan.seen, orphan.file)
            else:
                entry = self._create_entry(id_)
                self._star_indices[entry.star_id] = int(self._get_star_indices(np.array(id_)))
            entries.append(entry)
        return entries

    def get_annotations(self, id_: int) -> dict[str, Annotation]:
        """Return a row's annotation by each vetter who has one."""
        return collect_annotations(self.annotations.rows.get(id_, ()))

    def get_annotation(self, id_: int, vetter: str) -> Annotation:
        return self.get_annotations(id_).get(vetter, Annotation())

    def get_signals(self, star_ids: Iterable[str]) -> dict[str, StarSignals]:
        """Return each star's rows by id. A star that has no result has none."""
        star_ids, present = set(star_ids), self._stars["present"]
        indices = self._star_indices
        if unknown := {s for s in star_ids if s not in indices or present[indices[s]] != 1}:
            names = self._stars["star_id"]
            is_requested = np.fromiter(map(unknown.__contains__, names.tolist()), bool, names.size)
            rows = np.flatnonzero(is_requested & (present == 1))
            indices |= zip(names[rows].tolist(), rows.tolist(), strict=True)
        known = [s for s in star_ids if s in indices and present[indices[s]] == 1]
        signals = self._collect_signals([indices[star_id] for star_id in known])
        return dict.fromkeys(star_ids, _NO_SIGNALS) | dict(zip(known, signals, strict=True))

    def view_as(self, vetter: str | None) -> None:
        self._vetter = vetter
        self._update_cells(self.annotations.rows)

    def pin(self, db: Connection, everything: bool = False) -> None:
        """Load and keep the columns that tell which signal a row is, or every one."""
        default_names = ("present", "star_id", "start", "end", "time_offset")
        self._stars.pin(
            db,
            (*default_names, "score", *OF_STAR - UNANNOTATED.keys())
            if everything
            else default_names,
        )

    def update(self, entries: Sequence[Entry], changed_ids: Ints = _NO_ROWS) -> None:
        """Take in new entries of the history, and the stored rows that have changed."""
        index = self.annotations
        star_ids, orphan_count = index.add(entries), len(index.orphans)
        if changed_ids.size:
            self._invalidate()
        if changed_ids.size and index.histories:
            names = self._stars["star_id"][self._get_star_indices(changed_ids)].tolist()
            star_ids |= index.histories.keys() & names
        touched_ids: list[int] = []
        for star_id, signals in sorted(self.get_signals(star_ids).items() if star_ids else ()):
            touched_ids += index.assign(star_id, signals)
            # Orphaned rows follow the star's candidates, so that a star and a number name one row.
            orphan_ids = filter(self.is_orphaned, index.star_rows[star_id])
            first_number = max(signals.numbers.values(), default=0) + 1
            self._orphan_numbers |= {i: float(n) for n, i in enumerate(orphan_ids, first_number)}
        if orphan_count != len(index.orphans) or any(map(self.is_orphaned, touched_ids)):
            self._derived = {}
        self._update_cells(set(touched_ids))

    def _invalidate(self) -> None:
        """Drop all that is derived from the stored rows."""
        self._derived = {}

    def _update_cells(self, ids: Iterable[int]) -> None:
        columns = [(name, self._derived[name]) for name in UNANNOTATED if name in self._derived]
        for id_ in ids:
            if id_ in self.annotations.rows:
                self._cells[id_] = compute_cells(self.annotations.rows[id_], self._vetter)
            else:
                self._cells.pop(id_, None)
            for name, values in columns:
                values[id_] = self._cells.get(id_, UNANNOTATED)[name]

    def _get_orphan_value(self, id_: int, name: str) -> Any:
        entry = self.get_orphan(id_)
        star_index = self._star_indices.get(entry.star_id)
        if name == "source" and star_index is not None:  # the file may have moved since
            return self._stars.item(name, star_index)
        prefix, number = star_order(entry.star_id)
        known: Row = {"star_prefix": prefix, "star_number": number, "star_id": entry.star_id}
        known |= {"status": "lost", "candidate": self._orphan_numbers[id_]}
        if entry.subject is not None:
            period, epoch, duration = entry.subject.judged[:3]
            known |= zip(EPHEMERIS_COLUMNS, (period, epoch, duration * 24), strict=True)
        if name not in known and name in entry.seen:
            with suppress(ValueError):
                return str(entry.seen[name]) if name in TEXT else float(entry.seen[name])
        return known.get(name, column_chunks.blank(name, 1).item())

    def _get_star_indices(self, ids: Ints) -> Ints:
        return ids

    def _collect_signals(self, star_indices: Sequence[int]) -> list[StarSignals]:
        return [_NO_SIGNALS._replace(numbers={index: 0}) for index in star_indices]

    def _create_entry(self, id_: int, names: Sequence[str] = SEEN_OF_STAR) -> Entry:
        cells = ((name, self._cell(id_, name)) for name in names)
        seen = {name: printable(cell) if name in TEXT else cell for name, cell in cells}
        return Entry("", "", "", self._cell(id_, "star_id"), seen=seen)

    def _cell(self, id_: int, name: str) -> Any:
        if name in UNANNOTATED:
            return self._cells.get(id_, UNANNOTATED)[name]
        return "found" if name == "status" else self._stored.item(name, id_)

    def _make(self, name: str) -> np.ndarray:
        if name == "status":
            return np.array(["found"], object).repeat(self._stored.size)
        return self._stored[name]
