"""The keys that set labels, final labels, flags, reasons and tags on the targeted rows."""

from collections.abc import Callable
from functools import partial

import numpy as np
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from dtvet.gui.actions import Handlers
from dtvet.gui.cursor import Cursor
from dtvet.gui.dialogs.tags import ask_tag
from dtvet.gui.edit_queue import EditKind, PendingEdit
from dtvet.gui.session import Session
from dtvet.gui.tag_keys import TAG_KEY_COUNT, load_tag_keys, save_tag_key
from dtvet.gui.widgets import is_typing
from dtvet.storage.entries import FLAGS, LABELS, REASONS, split_list

_LABEL_NAMES = {EditKind.LABEL: "label", EditKind.FINAL_LABEL: "final label"}


class Annotator(QObject):
    """The cursor advances only after a label is on disk, so a move always means "saved"."""

    tag_keys_changed = Signal()

    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window = session, window
        window.installEventFilter(self)

    def get_handlers(self) -> Handlers:
        return {
            **{label: partial(self.set_label, label) for label in LABELS},
            "unlabel": partial(self.set_label, ""),
            **{f"final_{label}": partial(self.set_final_label, label) for label in LABELS},
            "clear_final": partial(self.set_final_label, ""),
            "next_disputed": self.go_to_next_disputed,
            **{flag: partial(self.toggle_item, "flags", flag) for flag in FLAGS},
            **{reason: partial(self.toggle_item, "reasons", reason) for reason in REASONS},
            **{f"tag_{i + 1}": partial(self._toggle_tag_key, i) for i in range(TAG_KEY_COUNT)},
            "new_tag": self.add_tag,
        }

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        """Leave Alt combinations to a text field, since many keyboards type symbols with them."""
        if (
            isinstance(event, QKeyEvent)
            and event.type() == QEvent.Type.ShortcutOverride
            and event.modifiers() & Qt.KeyboardModifier.AltModifier
            and isinstance(self._window.focusWidget(), QLineEdit)
        ):
            event.accept()
            return True
        return False

    def set_label(self, label: str) -> None:
        session, service = self._session, self._session.project.annotations
        if session.page != "failures":
            write = service.set_star_label if session.page == "stars" else service.set_label
            self._submit_label(EditKind.LABEL, label, write, lambda _: session.next_unlabelled())

    def set_final_label(self, label: str) -> None:
        if self._can_adjudicate():
            write = self._session.project.annotations.set_final_label
            self._submit_label(EditKind.FINAL_LABEL, label, write, self.go_to_next_disputed)

    def go_to_next_disputed(self, saved_message: str = "") -> None:
        """Go to the queue's next disputed row, or else append why not to `saved_message`."""
        session, cursor = self._session, self._session.candidates
        if not self._can_adjudicate():
            return
        is_disputed = cursor.table.column("disputed") > 0
        positions = np.flatnonzero(is_disputed[cursor.queue.ids])
        if positions.size:
            index = positions.searchsorted(cursor.position or 0, "right") % positions.size
            cursor.go(int(cursor.queue.ids[positions[index]]))
            return
        message = "No row is disputed."
        if hidden_count := int(is_disputed.sum()):
            message = f"Disputed rows outside the filter: {hidden_count:,}. Ctrl+/ clears it."
        if saved_message:
            message = f"{saved_message}. {message}"
            cursor.select()
        session.said.emit(message)

    def toggle_item(self, kind: str, item: str, is_add_only: bool = False) -> None:
        """Add `item` to the targets' flags, reasons or tags, or remove it if all have it."""
        session, cursor = self._session, self._session.candidates
        service, noun = session.project.annotations, kind.removesuffix("s")
        write = {"flags": service.set_flag, "reasons": service.set_reason, "tags": service.set_tag}

        def save_item(ids: list[int]) -> None:
            is_added = is_add_only or not all(
                item in split_list(cursor.table.value(id_, kind)) for id_ in ids
            )
            outcome = "added" if is_added else "removed"
            message = f"{self._describe_rows(cursor, ids)}: {noun} {item} {outcome}"
            if session.save(lambda: write[kind](ids, item, is_added)):
                session.said.emit(message)

        if self._has_candidate_target():
            session.submit_edit(
                PendingEdit(
                    EditKind.LIST_ITEM, f"{noun} {item}", cursor, cursor.targets.tolist(), save_item
                )
            )

    def add_tag(self, key_index: int | None = None) -> None:
        """Ask for a tag and its key, and add the tag to the rows that were targeted."""
        session, cursor = self._session, self._session.candidates
        if not self._has_candidate_target():
            return
        ids, current = cursor.selection, cursor.current
        known_tags = {
            tag
            for id_ in cursor.table.annotations.rows
            for vetter, annotation in cursor.table.get_annotations(id_).items()
            if not session.blind or vetter == session.project.vetter
            for tag in split_list(annotation.tags)
        }
        rows = self._describe_rows(cursor, cursor.targets.tolist())
        if (answer := ask_tag(self._window, rows, known_tags, key_index)) is None:
            return
        save_tag_key(*answer)
        self.tag_keys_changed.emit()
        if cursor.current == current and np.array_equal(cursor.selection, ids):
            self.toggle_item("tags", answer[0], is_add_only=True)
        else:
            session.said.emit("The tag was not added: the queue changed while the dialog was open.")

    def _toggle_tag_key(self, index: int) -> None:
        self.tag_keys_changed.emit()  # another window may have assigned this key
        if tag := load_tag_keys()[index]:
            self.toggle_item("tags", tag)
        else:
            self.add_tag(index)

    def _has_candidate_target(self) -> bool:
        session = self._session
        return (
            session.page not in ("stars", "failures")
            and session.candidates.targets.size > 0
            and session.check_acknowledged()
        )

    def _can_adjudicate(self) -> bool:
        session = self._session
        if session.blind:
            session.said.emit("Blind vetting hides disputes and final labels. B turns it off.")
        elif session.page in ("stars", "failures"):
            session.said.emit("Only candidates have final labels. 1 shows the candidates.")
        else:
            return True
        return False

    def _submit_label(
        self,
        kind: EditKind,
        label: str,
        write: Callable[[list[int], str], None],
        advance: Callable[[str], None],
    ) -> None:
        session, cursor = self._session, self._session.cursor
        if not (target_ids := cursor.targets.tolist()) or not session.check_acknowledged():
            return
        is_deferred = bool(session.edits.pending)
        if any(
            edit.kind in _LABEL_NAMES
            and edit.cursor is cursor
            and not set(edit.ids).isdisjoint(target_ids)
            for edit in session.edits.pending
        ):
            # This key may be meant for the next row, so it must not replace the pending label.
            session.said.emit("Key ignored: this row's label is not saved yet. Ctrl+Z cancels it.")
            return

        def save_label(ids: list[int]) -> None:
            outcome = self._describe_label(kind, label, cursor, ids)
            message = f"{self._describe_rows(cursor, ids)}: {outcome}"
            if not session.save(lambda: write(ids, label)):
                return
            session.said.emit(message)
            is_on_row = cursor is session.cursor and cursor.current in ids
            if label and is_on_row and not (is_deferred and is_typing(self._window)):
                advance(message)

        session.submit_edit(PendingEdit(kind, _LABEL_NAMES[kind], cursor, target_ids, save_label))

    def _describe_rows(self, cursor: Cursor, ids: list[int]) -> str:
        return self._session.name(ids[0], cursor) if len(ids) == 1 else f"{len(ids):,} rows"

    def _describe_label(self, kind: EditKind, label: str, cursor: Cursor, ids: list[int]) -> str:
        """Return the label, with the reasons and tags that the vetter gave a single candidate."""
        if not label:
            return f"{_LABEL_NAMES[kind]} removed"
        if kind is EditKind.FINAL_LABEL:
            return f"{_LABEL_NAMES[kind]} {label}"
        session = self._session
        if len(ids) > 1 or cursor is session.stars:
            return label
        own = cursor.table.get_annotation(ids[0], session.project.vetter)
        items = split_list(own.reasons) + [f"#{tag}" for tag in split_list(own.tags)]
        return f"{label} ({', '.join(items)})" if items else label
