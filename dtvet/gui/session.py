"""The one state that every view observes, and what a vetter's keys do to it."""

from collections.abc import Callable
from pathlib import Path
from time import perf_counter
from typing import Any
from weakref import WeakSet

import numpy as np
from PySide6.QtCore import QObject, QTimer, Signal

from dtvet.errors import DtvetError
from dtvet.gui.blind import HIDDEN_COLUMNS, BlindableQueue
from dtvet.gui.cursor import Cursor
from dtvet.gui.edit_queue import EditKind, EditQueue, PendingEdit
from dtvet.gui.row_reference import RowReference
from dtvet.gui.workers import Tasks
from dtvet.project.annotations.correction_service import Change
from dtvet.project.annotations.undo import CommandKind, Step
from dtvet.project.project import Project
from dtvet.storage.subjects import Similarity

REFRESH_MS = 600


class Session(QObject):
    judged = Signal()  # labels, flags or comments have changed
    results_changed = Signal()
    corrected = Signal()
    merge_changed = Signal()  # a merge was undone or redone
    page_changed = Signal()
    blind_changed = Signal()
    models_changed = Signal()
    files_changed = Signal()  # the light curves must be read again
    search_changed = Signal()
    said = Signal(str)
    warned = Signal(str)  # empty takes the warning away

    def __init__(self, project: Project, parent: QObject) -> None:
        super().__init__(parent)
        self.project = project
        is_assigned = project.config.assigned_vetter is not None  # every candidate is to be vetted
        self.candidates = Cursor(self, BlindableQueue(project.candidates, show_fa=is_assigned))
        # Ordering a million stars takes a while, so their queue is filled when it is first needed.
        self.stars = Cursor(
            self, BlindableQueue(project.stars, sort="star_id", descending=False, only=())
        )
        self.tasks = Tasks(self)
        self.edits = EditQueue(self)
        #: The row and text of each comment whose write failed.
        self.refused_comments: list[tuple[RowReference, str]] = []
        self._captured_rows: WeakSet[RowReference] = WeakSet()
        self.page = "candidate"
        self.blind = False
        self.searching = False
        self.output_folder = Path.home() if project.read_only else project.path
        # Ids rise as results arrive: the highest at the last label, and at the last refresh.
        self._last_offered = self._last_settled = int(project.candidates.ids.max(initial=-1))
        self._has_warning = False
        self._timer = QTimer(self, singleShot=True)
        self._timer.timeout.connect(self.refresh)

    def start(self) -> None:
        """Go to the first unlabelled candidate, and watch for what others write."""
        self.candidates.settle()
        self.unfold_if_done()
        self._timer.start(REFRESH_MS)

    def close(self) -> None:
        self._timer.stop()
        self.tasks.close()

    @property
    def cursor(self) -> Cursor:
        """The cursor that the keys move."""
        return self.stars if self.page == "stars" else self.candidates

    def attempt(self, action: Callable[[], Any]) -> bool:
        """Do something that may be refused, and show the reason if it is."""
        try:
            action()
        except (DtvetError, OSError) as error:
            self.warned.emit(str(error))
            return False
        return True

    def refresh(self) -> None:
        """Take in what a search, another window or a worker has written."""
        start = perf_counter()
        self._last_settled = int(self.candidates.table.ids.max(initial=-1))
        self.attempt(self._take_in)
        # A huge project is looked at less often, so that the keys stay quick.
        self._timer.start(max(REFRESH_MS, int(20e3 * (perf_counter() - start))))

    def _take_in(self) -> None:
        if self.project.refresh():
            self.show_results()

    def show_results(self) -> None:
        self.candidates.refresh()
        if self.page == "stars":
            self.list_stars()
        self.results_changed.emit()
        self.judged.emit()

    def list_stars(self) -> None:
        self.stars.refresh(only=None)

    def show_page(self, page: str) -> None:
        if page != self.page:
            if page == "stars":
                self.list_stars()
            self.page = page
            self.cursor.acknowledge_notice()
            self.page_changed.emit()

    def set_blind(self, blind: bool) -> None:
        """A queue in the order of the scores would give them away, so it is put in star order."""
        self.blind = blind
        message = "Blind vetting hides scores and other vetters' labels." if blind else ""
        for cursor in (self.candidates, self.stars):
            queue, sort = cursor.queue, cursor.queue.view.sort
            queue.blind_vetter = self.project.vetter if blind else None
            changes: dict[str, Any] = {}
            if queue.is_filter_hidden(queue.view.filter):
                changes["filter"] = ""
            if blind and sort in HIDDEN_COLUMNS:
                changes |= {"sort": "star_id", "descending": False}
            elif not blind and sort == "star_id" and cursor is self.candidates:
                changes |= {"sort": "score", "descending": True}
            cursor.change(keep=cursor.current, **changes)
        self.said.emit(message)
        self.blind_changed.emit()

    def set_searching(self, searching: bool) -> None:
        self.searching = searching
        self.search_changed.emit()

    def name(self, id_: int, cursor: Cursor | None = None) -> str:
        cursor = cursor or self.cursor
        star_id = str(cursor.table.value(id_, "star_id"))
        number = 1 if cursor is self.stars else cursor.table.value(id_, "candidate")
        return f"{star_id} #{number:.0f}" if number > 1 else star_id

    def check_acknowledged(self) -> bool:
        """Return whether a key may edit the current row, and report the reason if not."""
        if notice := self.cursor.notice:
            self.said.emit(f"Key ignored. {notice}")
        return not notice

    def capture_row(self, cursor: Cursor, id_: int) -> RowReference:
        """Return a reference that follows the row through this window's corrections."""
        (entry,) = self.project.annotations.create_entries(cursor.table, [id_])
        self._captured_rows.add(row := RowReference(cursor.table, id_, entry))
        return row

    def apply_correction(self, old_id: int, change: Change) -> int:
        """Save `change`, and point all pending edits of row `old_id` to the id that it returns."""
        table = self.candidates.table
        rows = [r for r in self._captured_rows if r.table is table and r.find_id() == old_id]
        new_id = self.project.corrections.apply(change)
        self.edits.replace_id(self.candidates, old_id, new_id)
        for row in rows:
            row.id, (row.entry,) = new_id, self.project.annotations.create_entries(table, [new_id])
        return new_id

    def submit_edit(self, edit: PendingEdit) -> None:
        """Save `edit` now, or report that it waits for a correction."""
        self.edits.submit(edit)
        if self.edits.pending:
            self.said.emit(f"Not saved yet: {edit.name}. Waiting for the correction…")

    def format_row_name(self, row: RowReference) -> str:
        id_ = row.find_id(Similarity.RELATED)
        return row.entry.star_id if id_ is None else self.name(id_, self._get_cursor(row))

    def _get_cursor(self, row: RowReference) -> Cursor:
        return self.stars if row.table is self.stars.table else self.candidates

    def submit_comment(self, row: RowReference, text: str) -> None:
        """If the write fails, `text` stays in `refused_comments`."""
        cursor, save = self._get_cursor(row), lambda _: self._save_comment(row, text)
        self.submit_edit(
            PendingEdit(EditKind.COMMENT, "comment", cursor, [row.id], save, text=text)
        )

    def get_unsaved_comment(self, cursor: Cursor, id_: int) -> str | None:
        """Return the row's pending or refused comment, if it has one."""
        for edit in reversed(self.edits.pending):
            if edit.kind is EditKind.COMMENT and edit.cursor is cursor and edit.ids == [id_]:
                return edit.text
        for row, text in self.refused_comments:
            if row.table is cursor.table and row.find_id(Similarity.RELATED) == id_:
                return text
        return None

    def retry_comments(self) -> None:
        for row, text in list(self.refused_comments):
            self.submit_comment(row, text)

    def _save_comment(self, row: RowReference, text: str) -> None:
        id_ = row.find_id(Similarity.RELATED)
        other_comments = [
            (other, other_text)
            for other, other_text in self.refused_comments
            if other.table is not row.table
            or (other.id != row.id and (id_ is None or other.find_id(Similarity.RELATED) != id_))
        ]

        def write_comment() -> None:
            self.refused_comments = [*other_comments, (row, text)]
            self.project.annotations.set_captured_comment(row.entry, id_, text)
            self.refused_comments = other_comments

        if self.save(write_comment) and id_ is None and text.strip():
            self.show_results()
            self.said.emit(f"{row.entry.star_id}: the comment is saved on a lost row.")

    def undo(self) -> None:
        """Cancel the newest pending edit, or else revert the newest saved one."""
        if not self.edits.pending:
            self.save(lambda: self._revisit(self.project.undo_stack.undo(), "undo", "Undone"))
            return
        edit = self.edits.cancel_newest()
        if edit.cursor is not self.cursor or self.page == "failures":
            self.show_page("stars" if edit.cursor is self.stars else "candidate")
        edit.cursor.go(edit.ids[0], edit.ids if len(edit.ids) > 1 else ())
        self.said.emit(f"Cancelled: {edit.name}")

    def redo(self) -> None:
        if self.edits.pending:  # saving a pending edit clears the redo stack
            self.said.emit("Nothing to redo.")
        else:
            self.save(lambda: self._revisit(self.project.undo_stack.redo(), "redo", "Redone"))

    def next_unlabelled(self) -> None:
        cursor = self.cursor
        following = cursor.queue.next_unlabelled(cursor.current)
        if cursor is self.candidates:
            following, self._last_offered = next(iter(self.upcoming()), None), self._last_settled
        if following is not None:
            cursor.go(following)
        elif not (cursor is self.candidates and self.unfold_if_done()):
            cursor.select()
            more = " so far" if self.searching else ". Ctrl+E exports them"
            self.said.emit(f"Everything in the queue is labelled{more}.")

    def unfold_if_done(self) -> bool:
        """When only false alarms are left to label, they are next."""
        cursor, queue = self.candidates, self.candidates.queue
        if self.searching or not queue.folded or queue.next_unlabelled() is not None:
            return False
        cursor.change(show_fa=True)
        if (following := queue.next_unlabelled()) is None:
            return False
        cursor.go(following)
        self.said.emit("Only false alarms are left to label, so they are now shown.")
        return True

    def find(self, text: str) -> None:
        found = self.cursor.table.find(text)
        if found.size == 0 and (stars := self.stars.table.find(text)).size:
            self.show_page("stars")
            found = stars
        if found.size:
            self.cursor.go(int(found[0]))
        else:
            self.said.emit(f"No star matches “{text}”.")

    def sibling(self) -> None:
        if (id_ := self.candidates.current) is not None:
            ids = [
                int(each)
                for each in self.project.results.list_candidate_ids(self.project.star_of(id_))
            ]
            if id_ in ids:
                self.candidates.go(ids[(ids.index(id_) + 1) % len(ids)])

    def upcoming(self) -> list[int]:
        """The candidate that a label key leads to, and then those that it may lead to soon.

        The best one to have arrived above the current one comes first, but only from the refresh
        after its arrival, by when it has been prefetched.
        """
        cursor, queue = self.candidates, self.candidates.queue
        above = queue.ids[: cursor.position or 0]
        fresh = above[above > self._last_offered]
        fresh = fresh[cursor.table.column("label")[fresh] == ""]
        ids = fresh[fresh <= self._last_settled][:1].tolist() or [
            queue.next_unlabelled(cursor.current)
        ]
        ids += [*fresh[:1].tolist(), queue.next_unlabelled(ids[0])]
        return [id_ for id_ in dict.fromkeys(ids) if id_ is not None]

    def save(self, write: Callable[[], Any]) -> bool:
        """Call `write`, and show its error and the rows with refused comments in the banner."""
        warnings = []
        try:
            write()
        except (DtvetError, OSError) as error:
            warnings.append(str(error))
        saved = not warnings
        if names := [self.format_row_name(row) for row, _ in self.refused_comments]:
            warnings.append(
                f"Unsaved comment on {', '.join(names)}. "
                "To save it, go to that row and press C, then Enter. Closing also tries again."
            )
        if warnings or self._has_warning:
            self.warned.emit("\n".join(warnings))
        self._has_warning = bool(warnings)
        self.judged.emit()
        return saved

    def warn_until_saved(self, text: str) -> None:
        """Show `text` in the banner until the next successful save or undo."""
        self._has_warning = True
        self.warned.emit(text)

    def _revisit(self, step: Step | None, verb: str, done: str) -> None:
        if step is None:
            self.said.emit(f"Nothing to {verb}.")
            return
        if step.is_star_table or self.page in ("stars", "failures"):
            self.show_page("stars" if step.is_star_table else "candidate")
        if step.kind in (CommandKind.CORRECTION, CommandKind.NEW_CANDIDATE):
            self.show_results()
            self.corrected.emit()
        elif step.kind is CommandKind.MERGE:
            self.show_results()
            self.merge_changed.emit()
        ids = np.asarray(step.ids, np.int64)
        if ids.size:
            several = ids.size > 1 and step.kind is CommandKind.ANNOTATION
            self.cursor.go(int(ids[0]), ids if several else ())
        is_on_stored_rows = ids.size and not np.any(self.cursor.table.is_orphaned(ids))
        if step.kind is CommandKind.REASSIGNMENT or not is_on_stored_rows:
            self.show_results()  # an orphaned row may have appeared or gone
        self.said.emit(f"{done}: {step.text}")
