"""The files that could not be read or searched, each with its cause."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QObject, Qt, Signal
from PySide6.QtWidgets import QTableView

from dtvet.gui.session import Session
from dtvet.gui.widgets import Caption, LazyView, column, plain_tip, row, text_label
from dtvet.storage.store import Failure

_TITLES = ("File", "Star", "Cause")


class _Model(QAbstractTableModel):
    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.failures: Sequence[Failure] = ()

    def rowCount(self, parent: Any = None) -> int:
        return len(self.failures)

    def columnCount(self, parent: Any = None) -> int:
        return len(_TITLES)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        path, star_id, cause = self.failures[index.row()]
        if role == Qt.ItemDataRole.DisplayRole:
            return (Path(path).name, star_id, " ".join(cause.split()))[index.column()]
        return plain_tip(f"{path}: {cause}") if role == Qt.ItemDataRole.ToolTipRole else None

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        return _TITLES[section % len(_TITLES)] if role == Qt.ItemDataRole.DisplayRole else None


class FailuresView(LazyView):
    counted = Signal(int)

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session = session
        self.model = _Model(self)
        self.table = QTableView(showGrid=False, wordWrap=False)
        self.table.setModel(self.model)
        self.table.setFrameShape(QTableView.Shape.NoFrame)
        self.table.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.table.verticalHeader().hide()
        self.table.horizontalHeader().setStretchLastSection(True)
        self.table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
        self.table.pressed.connect(self._show_whole)
        self._hint, self._whole = Caption(), text_label(wrap=True)
        self._whole.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self._whole.setMargin(6)
        self.setLayout(column(row(self._hint, margin=6), self.table, self._whole, spacing=0))
        self.setFocusProxy(self.table)
        session.results_changed.connect(self.reread)
        session.search_changed.connect(self.reread)

    def reread(self) -> None:
        self._session.attempt(self._reread)

    def _reread(self) -> None:
        if (failures := self._session.project.results.list_failures()) != self.model.failures:
            self.model.beginResetModel()
            self.model.failures = failures
            self.model.endResetModel()
            self.counted.emit(len(failures))
            self.invalidate()

    def rebuild(self) -> None:
        self._hint.show_text(
            "Mend or replace a file, and Ctrl+R tries it again. For a table whose columns are "
            "ambiguous, choose Search > Name the columns of tables."
            if self.model.failures
            else "No file has failed."
        )
        self.table.resizeColumnToContents(0)
        self.table.resizeColumnToContents(1)

    def _show_whole(self, index: Any) -> None:
        failure = self.model.failures[index.row()]
        self._whole.setText(f"{failure.path}\n{failure.cause}")
