"""The import dialog: a preview of an ambiguous table, and what its columns are."""

from collections.abc import Sequence
from math import isnan, nan
from pathlib import Path

from PySide6.QtWidgets import QTableWidget, QTableWidgetItem, QWidget

from dtvet.errors import UsageError
from dtvet.gui.dialogs.form import Form
from dtvet.gui.widgets import chooser
from dtvet.io.options import VALUE_KINDS, AmbiguousTable, ReadOptions
lazy from dtvet.io.discover import group_by_star
lazy from dtvet.io.read import read_star

_QUESTIONS = {
    "time_column": "Time",
    "value_column": "Brightness",
    "value_kind": "The brightness is",
    "error_column": "Its error",
    "id_column": "Star, if there are many",
}
_KINDS = {
    "flux": "flux (larger is brighter)",
    "magnitude": "magnitude (larger is fainter)",
    "relative": "relative flux, about zero",
}


def ask_columns(
    parent: QWidget, tables: Sequence[AmbiguousTable]
) -> tuple[list[str], ReadOptions] | None:
    """Ask about the first table. Returns the paths that the answers are for, and the answers.

    Nothing that is ambiguous is chosen beforehand, so that nothing is guessed.
    """
    table = tables[0]
    alike = [other.path for other in tables if _layout(other) == _layout(table)]
    about = f"{Path(table.path).name}: {table.cause.partition('; give --')[0]}."
    form = Form(parent, "Name the columns", about, "Read")
    form.setMinimumWidth(660)
    form.add("", _preview(table))
    boxes = {}
    for name, question in _QUESTIONS.items():
        if name == "value_kind":
            choices = {kind: _KINDS.get(kind, f"{kind}, about zero") for kind in VALUE_KINDS}
        else:
            choices = {column: column for column in table.columns}
        if name == "id_column":
            choices["none"] = "none: the file holds one star"
        first = "Choose…" if name in table.needs else "As the file says"
        boxes[name] = form.add(question, chooser({"": first, **choices}))
    offset = form.number(
        "Added to time for a Julian date", nan, "as the file says; 2457000 for BTJD"
    )
    every = form.tick(f"Read all {len(alike):,} such tables in this folder alike", True)
    form.fields.setRowVisible(every, len(alike) > 1)

    def read() -> tuple[list[str], ReadOptions]:
        chosen = {name: box.currentData() or None for name, box in boxes.items()}
        if lacking := [
            text for name, text in _QUESTIONS.items() if name in table.needs and not chosen[name]
        ]:
            raise UsageError(f"Still to choose: {', '.join(lacking)}")
        options = ReadOptions(
            **chosen, time_offset=None if isnan(offset.value()) else offset.value()
        )
        stars, errors = group_by_star([Path(table.path)], options)
        if errors:
            raise errors[0]
        read_star(stars[0], options)
        return alike if every.isChecked() else [table.path], options

    return form.ask(read)


def _layout(table: AmbiguousTable) -> object:
    return table.columns, table.needs, Path(table.path).parent, Path(table.path).suffix


def _preview(table: AmbiguousTable) -> QTableWidget:
    preview = QTableWidget(len(table.preview), len(table.columns))
    preview.setHorizontalHeaderLabels(list(table.columns))
    preview.verticalHeader().hide()
    preview.verticalHeader().setDefaultSectionSize(preview.fontMetrics().height() + 6)
    preview.setEditTriggers(QTableWidget.EditTrigger.NoEditTriggers)
    preview.setTabKeyNavigation(False)
    for down, cells in enumerate(table.preview):
        for across, text in enumerate(cells):
            preview.setItem(down, across, QTableWidgetItem(text))
    preview.resizeColumnsToContents()
    return preview
