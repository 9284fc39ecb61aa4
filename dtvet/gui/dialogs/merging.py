"""The dialogs of a merge: its sources, and the preview of what it would change."""

from collections.abc import Callable
from math import isnan
from pathlib import Path
from typing import Any

from PySide6.QtCore import QAbstractTableModel, QSize, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import (
    QDialogButtonBox,
    QHeaderView,
    QLineEdit,
    QPlainTextEdit,
    QTableView,
    QWidget,
)

from dtvet.errors import DtvetError, UsageError
from dtvet.gui.dialogs.form import Form, choose_files, choose_folder
from dtvet.gui.dialogs.modal_task import run_modal_task
from dtvet.gui.widgets import button, plain_tip, row
from dtvet.project.exchange.merge import MergePlan, plan_merge
from dtvet.project.exchange.merge_report import ValueChange
from dtvet.project.project import Project
from dtvet.storage.entries import FINAL

#: Each column's title, and its width in characters.
_COLUMN_WIDTHS = {
    **{"Star": 18, "Candidate": 13, "Period (d)": 13, "Vetter": 16, "Kind": 12},
    **{"Old": 14, "New": 30, "Lost": 6, "Source": 10},
}


class _PathList(QPlainTextEdit):
    """One path per line. Enter submits the dialog, and Shift+Enter starts a line."""

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() not in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            super().keyPressEvent(event)
        elif event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self.insertPlainText("\n")
        else:
            event.ignore()

    def add_paths(self, *paths: Path | None) -> None:
        for path in filter(None, paths):
            self.appendPlainText(str(path))

    def get_paths(self) -> list[Path]:
        lines = filter(None, map(str.strip, self.toPlainText().split("\n")))
        return list(dict.fromkeys(Path(line).expanduser().absolute() for line in lines))


class _ChangeModel(QAbstractTableModel):
    """A plan's changes. Those that replace a value come first, and then the orphaned ones."""

    def __init__(self, parent: QWidget, plan: MergePlan, is_blind: bool) -> None:
        super().__init__(parent)
        self._is_blind = is_blind
        self._rows = [(change, report.path) for report in plan.reports for change in report.changes]
        self._rows.sort(key=lambda item: (not item[0].old, not item[0].is_orphaned))

    def rowCount(self, parent: Any = None) -> int:
        return len(self._rows)

    def columnCount(self, parent: Any = None) -> int:
        return len(_COLUMN_WIDTHS)

    def headerData(self, section: int, orientation: Qt.Orientation, role: int = 0) -> str | None:
        is_title = orientation == Qt.Orientation.Horizontal and role == Qt.ItemDataRole.DisplayRole
        return list(_COLUMN_WIDTHS)[section] if is_title else None

    def data(self, index: Any, role: int = Qt.ItemDataRole.DisplayRole) -> str | None:
        if role not in (Qt.ItemDataRole.DisplayRole, Qt.ItemDataRole.ToolTipRole):
            return None
        text = self._format_cells(*self._rows[index.row()])[index.column()]
        return plain_tip(text) if role == Qt.ItemDataRole.ToolTipRole else text

    def _format_cells(self, change: ValueChange, path: str) -> tuple[str, ...]:
        period = "single" if isnan(change.period_days) else f"{change.period_days:.4f}"
        values = (change.old, change.new)
        return (
            change.star_id,
            *(("", "") if isnan(change.number) else (f"{change.number:.0f}", period)),
            change.vetter,
            "final label" if change.kind == FINAL else change.kind,
            *("(hidden)" if value and self._is_blind else value for value in values),
            "lost" if change.is_orphaned else "",
            "/".join(Path(path).parts[-2:]),
        )


def ask_merge_plan(
    parent: QWidget, project: Project, title: str, description: str
) -> MergePlan | None:
    """Ask for the sources, and plan their merge. The dialog stays open if any is unreadable."""
    form = Form(parent, title, f"{description} Nothing is written until you confirm.", "Preview")
    form.setMinimumWidth(620)
    placeholder = "one path per line (Shift+Enter starts a line)"
    path_list = form.add("From", _PathList(placeholderText=placeholder, tabChangesFocus=True))
    path_list.setFixedHeight(6 * path_list.fontMetrics().height())
    add_files = button("Add files…", lambda: path_list.add_paths(*choose_files(form, title)))
    add_project = button("Add a project…", lambda: path_list.add_paths(choose_folder(form, title)))
    form.add_layout("", row(add_files, add_project, None))
    vetter_edit = form.add("Vetter", QLineEdit(placeholderText="as the labels say"))
    revise_box = form.tick("Replace labels merged earlier under the same name (--revise)", False)

    def create_plan() -> MergePlan:
        if not (paths := path_list.get_paths()):
            raise UsageError("choose what to merge")
        vetter, revise = vetter_edit.text().strip() or None, revise_box.isChecked()
        plan = run_modal_task(form, lambda _: plan_merge(project, paths, vetter, revise))
        if plan.errors:
            raise DtvetError("\n".join(map(str, plan.errors)))
        return plan

    return form.ask(create_plan)


def preview_merge(
    parent: QWidget, plan: MergePlan, is_blind: bool, apply: Callable[[], MergePlan]
) -> MergePlan | None:
    """Return the result of `apply` if the user confirms. Its errors leave the dialog open."""
    description = (
        "Nothing has been written yet. After merging, Ctrl+Z undoes all of it."
        if plan.entries
        else "There is nothing new to merge."
    )
    form = Form(parent, "Preview of the merge", description, "Merge")
    form.buttons.button(QDialogButtonBox.StandardButton.Ok).setEnabled(bool(plan.entries))
    summary = form.add("Summary", QPlainTextEdit(readOnly=True, tabChangesFocus=True))
    summary.setPlainText("\n".join(format_summary_lines(plan, is_blind)))
    summary.setMinimumHeight(8 * summary.fontMetrics().height())
    model = _ChangeModel(form, plan, is_blind)
    form.add(f"Changes ({model.rowCount():,})", _create_table(model))
    form.resize(form.screen().availableSize().boundedTo(QSize(1100, 660)))
    return form.ask(apply)


def format_summary_lines(plan: MergePlan, is_blind: bool) -> list[str]:
    """If `is_blind`, omit whatever may quote a label or tell whether the vetters agree."""
    lines = [str(error) for error in plan.errors]
    for report in plan.reports:
        shown_report = report._replace(notes=()) if is_blind else report
        details = shown_report.format_lines(with_details=False)
        if report.rejections:
            details.append(f"Rows not merged: {len(report.rejections):,}.")
        lines += [report.path, *(f"    {line}" for line in details)]
    if is_blind:
        return [*lines, "Blind vetting hides the values, the agreement and the rows not merged."]
    lines += plan.agreement.format_lines()
    if plan.disputed_count:
        lines.append(f"Candidates in dispute after the merge: {plan.disputed_count:,}.")
    for report in plan.reports:
        lines += [f"Not merged from {report.path}:"] * bool(report.rejections)
        lines += [f"    {rejection}" for rejection in report.rejections]
    return lines


def _create_table(model: _ChangeModel) -> QTableView:
    table = QTableView(wordWrap=False)
    table.setTabKeyNavigation(False)
    table.setModel(model)
    table.setSelectionMode(QTableView.SelectionMode.SingleSelection)
    table.verticalHeader().hide()
    table.verticalHeader().setSectionResizeMode(QHeaderView.ResizeMode.Fixed)
    table.verticalHeader().setDefaultSectionSize(table.fontMetrics().height() + 6)
    table.horizontalHeader().setStretchLastSection(True)
    table.horizontalHeader().setDefaultAlignment(Qt.AlignmentFlag.AlignLeft)
    for index, width in enumerate(_COLUMN_WIDTHS.values()):
        table.setColumnWidth(index, width * table.fontMetrics().averageCharWidth())
    return table
