"""Saves edits in the order of their keys, so that undo reverses that order.

A correction takes seconds to compute in a worker. Edits made meanwhile are queued behind it,
and are not on disk until it is: nothing may present them as saved.
"""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial
from threading import Lock
from typing import Any

from PySide6.QtCore import QObject, Signal

from dtvet.gui.cursor import Cursor
from dtvet.gui.workers import Lane, cause


class EditKind(Enum):
    LABEL = auto()
    FINAL_LABEL = auto()
    LIST_ITEM = auto()  # a flag, reason or tag
    COMMENT = auto()
    CORRECTION = auto()
    SEARCH = auto()


@dataclass(eq=False)
class PendingEdit:
    """An edit of the rows `ids` of `cursor`. Both callables receive `ids` as they then stand."""

    kind: EditKind
    name: str  # for messages
    cursor: Cursor
    ids: list[int]
    #: Runs in the GUI thread. Its second argument is the result of `compute`, if there is one.
    save: Callable[..., object]
    #: Runs in a worker thread, once all earlier edits are saved.
    compute: Callable[[list[int]], Any] | None = None
    text: str = ""  # of a comment


class EditQueue(QObject):
    failed = Signal(str)  # why a `compute` raised

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.pending: deque[PendingEdit] = deque()
        self._executor, self._compute_lock = Lane(self), Lock()
        #: The edit in the worker, and a function that blocks until it has that edit's result.
        self._running: tuple[PendingEdit, Callable[[], Any]] | None = None

    def submit(self, edit: PendingEdit) -> None:
        """Save `edit` before returning, unless it or an earlier edit must be computed."""
        if self.pending or edit.compute:
            self.pending.append(edit)
            if len(self.pending) == 1:
                self._advance()
        else:
            edit.save(edit.ids)

    def cancel_newest(self) -> PendingEdit:
        edit = self.pending.pop()
        if not self.pending:
            self._running = None
        return edit

    def replace_id(self, cursor: Cursor, old_id: int, new_id: int) -> None:
        for edit in self.pending:
            if edit.cursor is cursor:
                edit.ids = [new_id if id_ == old_id else id_ for id_ in edit.ids]

    def flush(self) -> None:
        """Block until every pending edit has been saved or has failed."""
        while self._running:
            edit, get_result = self._running
            try:
                result = get_result()
            except Exception as error:
                self._fail(edit, cause(error))
            else:
                self._complete(edit, result)

    def _advance(self) -> None:
        """Save the leading edits that need no computation, and start the next that does."""
        while self.pending and not self._running:
            edit = self.pending[0]
            if edit.compute is None:
                self.pending.popleft()
                edit.save(edit.ids)
            else:
                get_result = partial(self._compute, cache(partial(edit.compute, edit.ids)))
                self._running = edit, get_result
                self._executor.run(
                    get_result, partial(self._complete, edit), partial(self._fail, edit)
                )

    def _compute(self, cached_function: Callable[[], Any]) -> Any:
        """The lock makes `flush` wait for the worker's result instead of computing it again."""
        with self._compute_lock:
            return cached_function()

    def _complete(self, edit: PendingEdit, result: Any) -> None:
        self._finish(edit, lambda: edit.save(edit.ids, result))

    def _fail(self, edit: PendingEdit, reason: str) -> None:
        self._finish(edit, lambda: self.failed.emit(reason))

    def _finish(self, edit: PendingEdit, callback: Callable[[], object]) -> None:
        """Ignore the outcome of an `edit` that was cancelled, or that `flush` has handled."""
        if self._running and self._running[0] is edit:
            try:
                self.pending.popleft()
                self._running = None
                callback()
            finally:
                self._advance()
