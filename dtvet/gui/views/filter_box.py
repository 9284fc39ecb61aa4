"""The box that filters a table."""

import html

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QLineEdit, QWidget

from dtvet.errors import UsageError
from dtvet.gui.cursor import Cursor
from dtvet.gui.widgets import column, text_label
from dtvet.project.query import filters

TYPING_MS = 350


class FilterBox(QWidget):
    """Filters as the vetter types. What is wrong with a filter is said once Enter is pressed."""

    def __init__(self, cursor: Cursor, example: str, table: QWidget) -> None:
        super().__init__()
        self._cursor, self._table = cursor, table
        self._applied = ""
        self.edit = QLineEdit(placeholderText=f"Filter: {example}", clearButtonEnabled=True)
        self.edit.setToolTip(f"<pre>{html.escape(filters.HELP)}</pre>")
        self.problem = text_label(tone="bad", wrap=True)
        self.problem.hide()
        self.setLayout(column(self.edit, self.problem, spacing=2))
        self._pause = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._pause.timeout.connect(self._apply)
        self.edit.textEdited.connect(self._typed)
        self.edit.returnPressed.connect(self._enter)
        cursor.reordered.connect(self._follow)

    def focus(self) -> None:
        self.edit.setFocus()
        self.edit.selectAll()

    def _typed(self) -> None:
        self.problem.hide()
        self._pause.start()

    def _apply(self) -> bool:
        self._pause.stop()
        try:
            if self.edit.text() != self._cursor.queue.view.filter:
                self._cursor.change(filter=self.edit.text())
        except UsageError as error:
            self.problem.setText(str(error))
            return False
        return True

    def _enter(self) -> None:
        if self._apply():
            self._table.setFocus()
        else:
            self.problem.show()

    def _follow(self) -> None:
        if (text := self._cursor.queue.view.filter) != self._applied:
            self._applied = text
            self.problem.hide()
            if text != self.edit.text():
                self.edit.setText(text)
