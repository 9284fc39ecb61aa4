"""A queue, with the row that the vetter is on and the rows that are selected."""

from collections.abc import Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Qt, Signal

from dtvet.arrays import Ints
from dtvet.errors import DtvetError
from dtvet.gui.blind import BlindableQueue
from dtvet.gui.row_reference import RowReference

_NONE: Ints = np.empty(0, np.int64)


class Cursor(QObject):
    reordered = Signal()  # the queue holds other rows, or has another order
    moved = Signal()  # the current row or the selection has changed

    def __init__(self, parent: QObject, queue: BlindableQueue) -> None:
        super().__init__(parent)
        self.queue = queue
        self.table = queue.table
        self.current: int | None = None
        self.position: int | None = None
        #: Rising ids; empty unless the vetter has chosen rows besides the current one.
        self.selection = _NONE
        #: How a refresh replaced the current row; empty once the vetter has moved or acknowledged.
        self.notice = ""
        self._reference: RowReference | None = None  # to the current row

    @property
    def targets(self) -> Ints:
        """The rows that a key acts on."""
        if self.selection.size or self.current is None:
            return self.selection
        return np.array([self.current])

    def is_selected(self, id_: int) -> bool:
        place = self.selection.searchsorted(id_)
        return bool(place < self.selection.size and self.selection[place] == id_)

    def change(self, **view: Any) -> None:
        """Sort or filter. The current row stays if it still belongs."""
        self.queue.update(**view)
        if self.current is None or self.queue.position(self.current) is None:
            self.notice = ""
        self.settle()

    def refresh(self, **view: Any) -> None:
        """Take in new results. If they remove or replace the current row, set `notice`."""
        reference = self._reference
        if reference is None or reference.is_unchanged():
            self.queue.update(keep=self.current, **view)
            if self.current is not None and self.queue.position(self.current) is None:
                self.notice = "The current row has left the queue."
            self.settle()
        else:
            self.current, self.notice = self._find_replacement(reference)
            self.queue.update(keep=self.current, **view)
            self.settle()
            self.moved.emit()

    def _find_replacement(self, reference: RowReference) -> tuple[int | None, str]:
        """Return the row to show in place of `reference`, if its star has one, and the notice."""
        table, star_id, id_ = self.table, reference.entry.star_id, reference.find_id()
        numbers = table.get_signals([star_id])[star_id].numbers
        if id_ not in numbers and id_ not in self.queue.list_orphan_ids():
            id_ = None
        if reference.id in numbers and id_ in (None, reference.id):
            return reference.id, f"The ephemeris of the current row of {star_id} has changed."
        if id_ is not None:
            state = "is no longer" if table.is_orphaned(id_) else "is now"
            return id_, f"The current row of {star_id} {state} in the results."
        removal = f"The current row of {star_id} was removed"
        if not numbers:
            return None, f"{removal}, and that star has no other."
        ids = sorted(numbers, key=numbers.__getitem__)
        if self.queue.blind_vetter is None:
            ids.sort(key=lambda each: -np.nan_to_num(table.value(each, "score")))
        return ids[0], f"{removal}, so another candidate of that star is shown."

    def _capture_current_row(self) -> None:
        self._reference = None
        if (id_ := self.current) is not None:
            with suppress(DtvetError):  # the row is removed, and `refresh` has yet to run
                self._reference = RowReference(self.table, id_, *self.table.create_entries([id_]))

    def acknowledge_notice(self) -> None:
        if self.notice:
            self.select(self.selection)

    def go(self, id_: int, selection: Sequence[int] | Ints = _NONE) -> None:
        """Show this row, even if the filter hides it."""
        if (position := self.queue.position(id_)) is None:
            self.queue.update(keep=id_)
            if (position := self.queue.position(id_)) is None:
                self.settle()
                return
            self.current, self.position, self.notice = id_, position, ""
            self.reordered.emit()
        self.current, self.position = id_, position
        self._capture_current_row()
        self.select(selection)

    def select(self, ids: Sequence[int] | Ints = _NONE) -> None:
        self.selection = np.sort(np.asarray(ids, np.int64))
        self.notice = ""
        self.moved.emit()

    def step(self, rows: int, extend: bool = False) -> None:
        if self.position is not None:
            row = min(max(self.position + rows, 0), len(self.queue) - 1)
            held = Qt.KeyboardModifier.ShiftModifier if extend else Qt.KeyboardModifier.NoModifier
            self.pick(row, held)

    def pick(self, row: int, held: Qt.KeyboardModifier) -> None:
        """A click on a row: Shift adds the rows up to it, and Ctrl adds or removes it."""
        id_ = int(self.queue.ids[row])
        if held & Qt.KeyboardModifier.ShiftModifier and self.position is not None:
            first, last = sorted((self.position, row))
            self.go(id_, np.union1d(self.selection, self.queue.ids[first : last + 1]))
        elif held & Qt.KeyboardModifier.ControlModifier:
            self.go(id_, np.setxor1d(self.targets, [id_]))
        else:
            self.go(id_)

    def settle(self) -> None:
        """Keep the current row and the selection within the queue as it now stands."""
        queue, before = self.queue, (self.current, self.selection.size)
        if self.selection.size:
            self.selection = self.selection[np.isin(self.selection, queue.ids)]
        if self.current is None or queue.position(self.current) is None:
            first = queue.next_unlabelled()
            self.current = int(queue.ids[0]) if first is None and len(queue) else first
        self.position = None if self.current is None else queue.position(self.current)
        self._capture_current_row()
        self.reordered.emit()
        if before != (self.current, self.selection.size):
            self.moved.emit()
