"""A table of candidates or stars. It draws only the rows in view, however many there are."""

from math import isnan
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPoint, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QMenu, QTableView

from dtvet.gui import painting, preferences, theme
from dtvet.gui.blind import HIDDEN_COLUMNS, TEAM_COLUMNS
from dtvet.gui.cursor import Cursor
from dtvet.gui.session import Session
from dtvet.gui.widgets import plain_tip

_TITLES = {
    "period_days": "P (d)",
    "depth_ppm": "ppm",
    "radius_earth": "R⊕",
    "duration_hours": "Hours",
    "verdict": "Auto",
}
#: Text as wide as a column's usual contents.
_SAMPLES = {
    "star_id": "EPIC 123456789 #2",
    "period_days": "12.3456",
    "depth_ppm": "123456",
    "radius_earth": "~123.4",
    "snr": "123.4",
    "star_mag": "12.34",
    "sidra_probability": "0.99",
    "score": "0.999",
    "verdict": "PC",
    "label": "variable",
    "final_label": "✓ variable",
    "sidra_class": "microlensing",
    "survey": "SuperWASP",
}
_SPARE = ("snr", "verdict")
_COLOURED = ("label", "consensus", "verdict", "final_label")
_DISPUTED, _SETTLED = "disputed", "✓ "
_CELL_ROLES = theme.WORD_ROLES | {_SETTLED + word: role for word, role in theme.WORD_ROLES.items()}
_CELL_ROLES[_DISPUTED] = "bad"
_LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
_RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter


class _Model(QAbstractTableModel):
    def __init__(self, cursor: Cursor) -> None:
        super().__init__(cursor)
        self.cursor = cursor
        self.names: list[str] = []
        self.ids = cursor.queue.ids

    def reset(self, names: list[str]) -> None:
        self.beginResetModel()
        self.names, self.ids = names, self.cursor.queue.ids
        self.endResetModel()

    def rowCount(self, parent: Any = None) -> int:
        return self.ids.size

    def columnCount(self, parent: Any = None) -> int:
        return len(self.names)

    def text(self, id_: int, name: str) -> str:
        table = self.cursor.table
        value = table.value(id_, name)
        if name == "final_label":
            return _SETTLED + value if value else _DISPUTED * bool(table.value(id_, "disputed"))
        if name == "star_id" and "candidate" in table.columns:
            number = table.value(id_, "candidate")
            return f"{value} #{number:.0f}" if number > 1 else str(value)
        if isinstance(value, str):
            return value
        if name == "period_days":
            return "single" if isnan(value) else f"{value:.{4 if value < 100 else 2}f}"
        if isnan(value):
            return ""
        stellar = "radius" if name == "radius_earth" else name.partition("star_")[2]
        assumed = stellar and stellar in table.value(id_, "star_assumed")
        return "~" * bool(assumed) + format(value, table.columns[name].format)

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self.text(int(self.ids[index.row()]), self.names[index.column()])
        return plain_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> Any:
        if orientation != Qt.Orientation.Horizontal or section >= len(self.names):
            return None
        column, view = self.cursor.table.columns[self.names[section]], self.cursor.queue.view
        arrow = ("▴", "▾")[view.descending] if view.sort == column.name else ""
        answers: dict[int, Any] = {
            Qt.ItemDataRole.DisplayRole: _TITLES.get(column.name, column.title) + arrow,
            Qt.ItemDataRole.ToolTipRole: column.description,
            Qt.ItemDataRole.TextAlignmentRole: _LEFT if column.text else _RIGHT,
        }
        return answers.get(role)


class Table(QTableView):
    """Click a title to sort, or right-click it to choose columns. The cursor has the selection."""

    def __init__(self, session: Session, cursor: Cursor, key: str, usual: list[str]) -> None:
        super().__init__()
        self._session, self._cursor, self._key = session, cursor, key
        self._chosen = [
            name for name in preferences.recall(key, usual) if name in cursor.table.columns
        ]
        self._usual = usual
        self._model = _Model(cursor)
        self._team_column: str | None = None  # once set, it stays
        self._place: int | None = None  # the current row's position when last drawn
        self.setModel(self._model)
        self.setSelectionMode(self.SelectionMode.NoSelection)
        self.setFrameShape(self.Shape.NoFrame)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.setVerticalScrollMode(self.ScrollMode.ScrollPerItem)
        self.setTabKeyNavigation(False)
        rows, header = self.verticalHeader(), self.horizontalHeader()
        rows.hide()
        rows.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
        rows.setMinimumSectionSize(1)
        rows.setDefaultSectionSize(self.fontMetrics().height() + 6)
        header.setStretchLastSection(True)
        header.setHighlightSections(False)
        header.setFont(theme.font(painting.SMALL))
        header.sectionClicked.connect(self._sort)
        header.setContextMenuPolicy(Qt.ContextMenuPolicy.CustomContextMenu)
        header.customContextMenuRequested.connect(self._choose_columns)
        cursor.reordered.connect(self._reorder)
        cursor.moved.connect(self._follow)
        session.blind_changed.connect(self._reorder)
        session.judged.connect(self._show_annotations)

    def _show_annotations(self) -> None:
        if self._detect_team_column():
            self._reorder()
        self.viewport().update()

    def _detect_team_column(self) -> bool:
        """Return True when the table is first seen to need a column for other vetters' labels.

        Candidates need it for a dispute or a final label, and stars for another vetter's label.
        """
        if self._team_column:
            return False
        table = self._cursor.table
        ids = np.fromiter(table.annotations.rows, np.int64)
        if self._cursor is self._session.stars:
            if set(table.column("vetter")[ids].tolist()) - {"", self._session.project.vetter}:
                self._team_column = "labels"
        elif table.column("disputed")[ids].any() or (table.column("final_label")[ids] != "").any():
            self._team_column = "final_label"
        return self._team_column is not None

    def _reorder(self) -> None:
        """The current row stays at its height on the screen, whatever arrives above it."""
        bar, position = self.verticalScrollBar(), self._cursor.position
        top = bar.value()
        self._detect_team_column()
        names = self._names()
        same = names == self._model.names
        widths = [
            self.columnWidth(i) if same else self._width(name) for i, name in enumerate(names)
        ]
        self._model.reset(names)
        for index, width in enumerate(widths[:-1]):
            self.setColumnWidth(index, width)
        self.setColumnWidth(len(names) - 1, self._width(names[-1]))
        self.updateGeometries()
        if position is not None and self._place is not None:
            top += position - self._place
        bar.setValue(top)
        self._place = position

    def _names(self) -> list[str]:
        """The chosen columns and the sorted one. The usual set gives way in a narrow table."""
        sort = self._cursor.queue.view.sort
        chosen = list(self._chosen)
        if self._team_column and self._team_column not in chosen:
            index = chosen.index("label") + 1 if "label" in chosen else len(chosen)
            chosen.insert(index, self._team_column)
        requested = dict.fromkeys([*chosen, sort])
        names = [name for name in requested if not (self._session.blind and name in HIDDEN_COLUMNS)]
        optional_names = [*_SPARE, *["period_days"] * ("final_label" in names)]
        for name in optional_names if self._chosen == self._usual else ():
            if name in names and name != sort and sum(map(self._width, names)) > self.width() - 10:
                names.remove(name)
        return names

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        if self._names() != self._model.names:
            self._reorder()
        if event.size().height() < event.oldSize().height():
            self._follow()

    def _width(self, name: str) -> int:
        column = self._cursor.table.columns[name]
        sample = _SAMPLES.get(
            name,
            "x" * 22
            if column.text
            else format(2458000 if column.unit == "d" else 12345, column.format),
        )
        title = painting.metrics().horizontalAdvance(_TITLES.get(name, column.title) + "▾")
        return int(max(self.fontMetrics().horizontalAdvance(sample), title)) + 9

    def _follow(self) -> None:
        self._place = position = self._cursor.position
        if position is not None:
            bar, shown = self.verticalScrollBar(), self._rows_in_view()
            spare = min(3, shown // 3)
            bar.setValue(min(max(bar.value(), position + spare + 1 - shown), position - spare))
        self.viewport().update()

    def _rows_in_view(self) -> int:
        return max(self.viewport().height() // self.verticalHeader().defaultSectionSize(), 1)

    def _sort(self, section: int) -> None:
        name, view = self._model.names[section], self._cursor.queue.view
        first = not self._cursor.table.columns[name].text
        self._cursor.change(
            sort=name, descending=not view.descending if view.sort == name else first
        )
        self._follow()

    def _choose_columns(self, point: QPoint) -> None:
        menu = QMenu(self)
        for name, column in self._cursor.table.columns.items():
            if name != "star_id" and not (self._session.blind and name in TEAM_COLUMNS):
                item = menu.addAction(f"{column.title}\t{name}")
                item.setData(name)
                item.setCheckable(True)
                item.setChecked(name in self._chosen)
        if picked := menu.exec(self.horizontalHeader().mapToGlobal(point)):
            name = picked.data()
            self._chosen = [each for each in self._chosen if each != name] + [
                name
            ] * picked.isChecked()
            preferences.remember(self._key, self._chosen)
            self._reorder()
        menu.deleteLater()

    def paintEvent(self, event: QPaintEvent) -> None:
        # Qt's delegates ask the model a dozen questions a cell, which is slow from Python.
        model, cursor, palette = self._model, self._cursor, theme.current()
        height, width = self.verticalHeader().defaultSectionSize(), self.viewport().width()
        top, sizes = self.verticalScrollBar().value(), self.fontMetrics()
        places = [
            (self.columnViewportPosition(i), self.columnWidth(i)) for i in range(len(model.names))
        ]
        columns = [
            (name, left + 4, room - 8, cursor.table.columns[name].text)
            for name, (left, room) in zip(model.names, places, strict=True)
            if left < width and left + room > 0
        ]
        with painting.guarded(), QPainter(self.viewport()) as painter:
            for row, id_ in enumerate(model.ids[top : top + self._rows_in_view() + 1].tolist()):
                y = row * height
                painter.setFont(self.font())
                if cursor.is_selected(id_) if cursor.selection.size else id_ == cursor.current:
                    painter.fillRect(0, y, width, height, theme.colour(palette.selection))
                if id_ == cursor.current:
                    painter.fillRect(0, y, 2, height, theme.role_colour("transit"))
                plain = palette.muted if cursor.table.value(id_, "label") else palette.text
                for name, left, room, is_text in columns:
                    if text := model.text(id_, name):
                        role = _CELL_ROLES.get(text) if name in _COLOURED else None
                        if cursor.table.is_orphaned(id_):
                            font = self.font()
                            font.setStrikeOut(name == "star_id")
                            painter.setFont(font)
                        painter.setPen(theme.colour(palette.roles[role] if role else plain))
                        if sizes.horizontalAdvance(text) > room:
                            text = sizes.elidedText(text, Qt.TextElideMode.ElideMiddle, room)
                        painter.drawText(left, y, room, height, _LEFT if is_text else _RIGHT, text)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if (row := self.rowAt(int(event.position().y()))) >= 0:
            self._cursor.pick(row, event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        row = self.rowAt(int(event.position().y()))
        if event.buttons() & Qt.MouseButton.LeftButton and row not in (-1, self._cursor.position):
            self._cursor.pick(row, Qt.KeyboardModifier.ShiftModifier)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self.doubleClicked.emit(QModelIndex())

    def keyPressEvent(self, event: QKeyEvent) -> None:
        page, everything = self._rows_in_view(), self._model.ids.size
        steps: dict[int, int] = {
            Qt.Key.Key_Up: -1,
            Qt.Key.Key_Down: 1,
            Qt.Key.Key_PageUp: -page,
            Qt.Key.Key_PageDown: page,
            Qt.Key.Key_Home: -everything,
            Qt.Key.Key_End: everything,
        }
        if event.key() in steps:
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._cursor.step(steps[event.key()], extend)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.doubleClicked.emit(QModelIndex())
        else:
            event.ignore()
