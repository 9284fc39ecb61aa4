"""The dialog that chooses the candidate for an orphaned row's annotations."""

from collections.abc import Callable
from math import isfinite

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QLineEdit, QTreeWidget, QTreeWidgetItem, QWidget

from dtvet.errors import UsageError
from dtvet.gui.dialogs.form import Form
from dtvet.gui.row_reference import RowReference
from dtvet.gui.views.filter_box import TYPING_MS
from dtvet.gui.widgets import plain_tip, text_label
from dtvet.panels.summary import number
from dtvet.project.query.table import Table

MAX_ROW_COUNT = 50
MAX_COMMENT_LENGTH = 200


class _CandidateList(QTreeWidget):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        """The first arrow key selects the first row, where Qt would skip it."""
        first_item = self.topLevelItem(0)
        if event.key() in (Qt.Key.Key_Down, Qt.Key.Key_Up) and not self.selectedItems():
            if first_item is not None:
                self.setCurrentItem(first_item)
                first_item.setSelected(True)
        else:
            super().keyPressEvent(event)


class ReassignDialog(Form):
    """No candidate is ever preselected."""

    NOUN = "candidate"
    TITLES: tuple[str, ...] = (
        "Candidate",
        "Period (d)",
        "÷ lost period",
        "Epoch",
        "Depth (ppm)",
        "Verdict",
        "Labels",
    )

    def __init__(self, parent: QWidget, table: Table, orphan_id: int) -> None:
        self._table, self._orphan_id = table, orphan_id
        super().__init__(parent, "Reassign a lost label", self._describe_orphan(), "Reassign")
        self.setMinimumWidth(56 * self.fontMetrics().height())
        self._listed_rows: dict[int, RowReference] = {}
        self.star = self.add("Another star", QLineEdit(placeholderText="Name or number"))
        self._caption = self.add("", text_label(tone="muted", wrap=True))
        self.candidates = self.add("", _CandidateList())
        self.candidates.setRootIsDecorated(False)
        self.candidates.setHeaderLabels(self.TITLES)
        self._align_cells(self.candidates.headerItem())
        self.candidates.setAllColumnsShowFocus(True)
        self.candidates.itemDoubleClicked.connect(lambda *_: self.buttons.accepted.emit())
        self.candidates.itemSelectionChanged.connect(self.problem.hide)
        self._debounce = QTimer(self, singleShot=True, interval=TYPING_MS)
        self._debounce.timeout.connect(self._list_candidates)
        self.star.textEdited.connect(self._restart_search)
        self._list_candidates()

    def ask_target[Result](self, reassign: Callable[[int], Result]) -> Result | None:
        """Return `reassign(target_id)`, or None if cancelled. Its errors stay in the dialog."""

        def reassign_selected() -> Result:
            if not (items := self.candidates.selectedItems()):
                raise UsageError(f"Select a {self.NOUN} first, with the arrow keys or a click.")
            target_id = items[0].data(0, Qt.ItemDataRole.UserRole)
            if not self._listed_rows[target_id].is_unchanged():
                self._list_candidates()
                raise UsageError(f"That {self.NOUN} has changed since it was listed. Select again.")
            return reassign(target_id)

        return self.ask(reassign_selected)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        """In the star's field, Enter and Down search at once and go to the list."""
        keys = (Qt.Key.Key_Return, Qt.Key.Key_Enter, Qt.Key.Key_Down)
        if self.focusWidget() is self.star and event.key() in keys:
            if self._debounce.isActive():
                self._list_candidates()
            self.candidates.setFocus()
            if event.key() == Qt.Key.Key_Down:
                self.candidates.keyPressEvent(event)
        else:
            super().keyPressEvent(event)

    def _describe_orphan(self) -> str:
        star_id, period, _, epoch, depth, _, labels = self._format_cells(self._orphan_id)
        return (
            f"Lost on {star_id}: period {period}{' d' * (period != 'single')}, epoch {epoch}, "
            f"depth {depth} ppm.\n{labels}\n\n"
            "Choose the candidate that is the same signal. Every vetter's label, reasons, flags, "
            "tags and comment move to it."
        )

    def _align_cells(self, item: QTreeWidgetItem) -> None:
        alignment = Qt.AlignmentFlag
        for index in range(1, self.TITLES.index("Verdict")):
            item.setTextAlignment(index, alignment.AlignRight | alignment.AlignVCenter)
        item.setTextAlignment(self.TITLES.index("Verdict"), alignment.AlignCenter)

    def _restart_search(self) -> None:
        self.candidates.clearSelection()
        self._debounce.start()

    def _find_candidates(self) -> tuple[list[int], str]:
        """Return the ids to list, and their caption."""
        table = self._table
        if text := self.star.text().strip():
            ids = table.find(text)
            ids = ids[~table.is_orphaned(ids)]
            caption = f"Candidates of stars that match “{text}”: {ids.size:,}."
            if ids.size > MAX_ROW_COUNT:
                caption += f" The first {MAX_ROW_COUNT} are listed."
            return ids[:MAX_ROW_COUNT].tolist(), caption
        star_id = table.value(self._orphan_id, "star_id")
        if candidate_ids := list(table.get_signals([star_id])[star_id].numbers):
            return candidate_ids, "This star's present candidates:"
        ids, name = table.stored_ids, "period_days"
        if not isfinite(table.value(self._orphan_id, name)):
            name = "epoch_bjd"
        distances = np.abs(table.column(name)[ids] - table.value(self._orphan_id, name))
        caption = (
            "This star has no candidate now. If it was renamed, type its new name. "
            f"Other stars' candidates, nearest in {name.partition('_')[0]} first:"
        )
        return ids[np.argsort(distances)[:MAX_ROW_COUNT]].tolist(), caption

    def _list_candidates(self) -> None:
        self._debounce.stop()
        ids, caption = self._find_candidates()
        self._caption.setText(caption)
        self.candidates.clear()
        self._listed_rows = {
            id_: RowReference(self._table, id_, entry)
            for id_, entry in zip(ids, self._table.create_entries(ids), strict=True)
        }
        for id_ in ids:
            cells = self._format_cells(id_)
            item = QTreeWidgetItem(self.candidates, cells)
            item.setData(0, Qt.ItemDataRole.UserRole, id_)
            item.setToolTip(len(cells) - 1, plain_tip(cells[-1]))
            self._align_cells(item)
        for index in range(len(self.TITLES) - 1):
            self.candidates.resizeColumnToContents(index)
            self.candidates.setColumnWidth(index, self.candidates.columnWidth(index) + 10)

    def _format_annotations(self, id_: int) -> str:
        """Return each vetter's label and comment."""
        texts = []
        for vetter, annotation in self._table.get_annotations(id_).items():
            comment = annotation.comment[:MAX_COMMENT_LENGTH]
            comment += "…" * (comment != annotation.comment)
            if text := f"{annotation.label} {f'“{comment}”' * bool(comment)}".strip():
                texts.append(f"{vetter}: {text}")
        return "; ".join(texts)

    def _format_cells(self, id_: int) -> list[str]:
        """Return a row's text for each of TITLES."""
        table = self._table
        name, period = table.value(id_, "star_id"), table.value(id_, "period_days")
        ratio = period / table.value(self._orphan_id, "period_days")
        final_label = table.value(id_, "final_label")
        labels = [f"final: {final_label}" * bool(final_label), self._format_annotations(id_)]
        return [
            name if table.is_orphaned(id_) else f"{name} #{table.value(id_, 'candidate'):.0f}",
            f"{period:.5f}" if isfinite(period) else "single",
            f"{ratio:.3f}" if isfinite(ratio) else "",
            number(table.value(id_, "epoch_bjd"), ".4f"),
            number(table.value(id_, "depth_ppm"), ",.0f"),
            table.value(id_, "verdict"),
            "; ".join(filter(None, labels)),
        ]


class StarReassignDialog(ReassignDialog):
    """The same for the table of stars."""

    NOUN = "star"
    TITLES = ("Star", "Labels", "File")

    def _describe_orphan(self) -> str:
        star_id, labels, source = self._format_cells(self._orphan_id)
        return (
            f"{star_id} is not in the results. Its file was {source}\n{labels}\n\n"
            "Choose the star that is the same. Every vetter's label and comment move to it."
        )

    def _align_cells(self, item: QTreeWidgetItem) -> None:
        """Every column holds text, which is aligned left."""

    def _find_candidates(self) -> tuple[list[int], str]:
        table, text = self._table, self.star.text().strip()
        ids = table.find(text) if text else table.ids
        ids = ids[~table.is_orphaned(ids)]
        caption = f"Stars that match “{text}”" if text else "Stars in the results"
        return ids[
            :MAX_ROW_COUNT
        ].tolist(), f"{caption}: {ids.size:,}. At most {MAX_ROW_COUNT} are listed."

    def _format_cells(self, id_: int) -> list[str]:
        star_id, source = (self._table.value(id_, name) for name in ("star_id", "source"))
        return [star_id, self._format_annotations(id_), source]
