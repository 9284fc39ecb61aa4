"""The current row's label, flags, comment, reasons and tags. Buttons show only what is saved."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QLineEdit, QProgressBar, QWidget

from dtvet.gui.actions import ACTIONS
from dtvet.gui.annotating import Annotator
from dtvet.gui.row_reference import RowReference
from dtvet.gui.session import Session
from dtvet.gui.views.code_bar import CodeBar
from dtvet.gui.widgets import Caption, button, column, row
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.entries import FLAGS, LABELS
from dtvet.storage.subjects import Similarity


class LabelBar(QWidget):
    def __init__(self, session: Session, annotator: Annotator, leave: QWidget) -> None:
        """`leave` takes the focus when a comment is finished."""
        super().__init__()
        self._session, self._leave = session, leave
        self._edited_row: RowReference | None = None  # whose comment is being edited
        self._progress = (0, 0)
        handlers = annotator.get_handlers()
        self.buttons = {
            name: button(f"{ACTIONS[name].keys[0]}  {name}", handlers[name], ACTIONS[name].text)
            for name in (*LABELS, *FLAGS)
        }
        for made in self.buttons.values():
            made.setCheckable(True)
            made.clicked.connect(self._follow)
        self.comment = QLineEdit(placeholderText="C  comment", maxLength=10_000)
        self.comment.setFocusPolicy(Qt.FocusPolicy.ClickFocus)
        self.comment.installEventFilter(self)
        self.comment.textEdited.connect(self._capture_edited_row)
        self.comment.editingFinished.connect(self.save_comment)
        self.comment.returnPressed.connect(self._finish_comment)
        self.count = Caption(Qt.AlignmentFlag.AlignRight)
        self.count.setFixedWidth(
            self.fontMetrics().horizontalAdvance("10,000 of 1,000,000 labelled")
        )
        self._bar = QProgressBar(textVisible=False)
        self._bar.setMaximumWidth(110)
        layout = row(
            *self.buttons.values(), self.comment, self.count, self._bar, margin=3, spacing=4
        )
        layout.insertSpacing(len(LABELS) + len(FLAGS), 12)
        layout.insertSpacing(len(LABELS), 12)
        self.codes = CodeBar(session, annotator)
        self.setLayout(column(layout, self.codes, spacing=0))
        for cursor in (session.candidates, session.stars):
            cursor.moved.connect(self._follow)
            cursor.reordered.connect(self._recount)
        session.judged.connect(self._recount)
        session.page_changed.connect(self._recount)

    def save_comment(self) -> None:
        """It goes to the row that it was typed for, wherever the vetter is by now."""
        if self._edited_row and self.comment.isModified():
            self.comment.setModified(False)
            self._session.submit_comment(self._edited_row, self.comment.text())

    def begin_comment(self) -> None:
        if self._session.check_acknowledged():
            self._follow()  # the project may have become writable again
            self.comment.setFocus()
            self.comment.end(False)
            self._capture_edited_row()

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.FocusIn:
            self._capture_edited_row()
        elif event.type() == QEvent.Type.FocusOut:
            QTimer.singleShot(0, self, self._follow)
        return False

    def _capture_edited_row(self) -> None:
        session = self._session
        if self._edited_row is None and (id_ := session.cursor.current) is not None:
            self._edited_row = session.capture_row(session.cursor, id_)

    def _finish_comment(self) -> None:
        if any(text == self.comment.text() for _, text in self._session.refused_comments):
            self.comment.setModified(True)
        self.save_comment()
        self._leave.setFocus()
        self._follow()

    def _update_comment(self, id_: int | None, is_writable: bool) -> None:
        """Show the comment of row `id_`, unless a refresh has replaced the row being edited."""
        session, cursor = self._session, self._session.cursor
        # `hasFocus` is False while another application is active, although editing will resume.
        has_focus = self.window().focusWidget() is self.comment
        if (edited_row := self._edited_row) is not None:
            is_same_table = edited_row.table is cursor.table
            if has_focus and is_same_table and cursor.notice:
                return
            if not (has_focus and is_same_table and edited_row.find_id(Similarity.RELATED) == id_):
                self.save_comment()
                self._edited_row = None
        self.comment.setEnabled(is_writable)
        if has_focus and is_writable:
            self._capture_edited_row()
        if not self.comment.isModified():
            text = "" if id_ is None else session.get_unsaved_comment(cursor, id_)
            if id_ is not None and text is None:
                text = cursor.table.get_annotation(id_, session.project.vetter).comment
            if text != self.comment.text():  # setting it would clear the selection
                self.comment.setText(text)

    def _recount(self) -> None:
        self._progress = self._session.cursor.queue.progress()
        self._follow()

    def _follow(self) -> None:
        session, cursor = self._session, self._session.cursor
        id_ = None if session.page == "failures" else cursor.current
        writable = id_ is not None and not session.project.read_only
        self._update_comment(id_, writable)
        saved = (
            cursor.table.get_annotation(id_, session.project.vetter) if id_ is not None else None
        )
        words = (saved.label, *saved.flags.split(SEPARATOR)) if saved else ()
        for name, made in self.buttons.items():
            made.setChecked(name in words)
            made.setEnabled(writable and not (name in FLAGS and cursor is session.stars))
        done, total = self._progress
        chosen = cursor.selection.size
        self.count.show_text(
            f"{chosen:,} selected" if chosen else f"{done:,} of {total:,} labelled"
        )
        self._bar.setValue(100 * done // max(total, 1))
