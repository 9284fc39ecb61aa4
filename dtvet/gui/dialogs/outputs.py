"""Which rows to export, in what form, and where."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
from PySide6.QtWidgets import QComboBox, QWidget

from dtvet.arrays import Ints
from dtvet.errors import UsageError
from dtvet.gui.cursor import Cursor
from dtvet.gui.dialogs.exofop_fields import ExofopFields
from dtvet.gui.dialogs.export_filter import ExportFilter
from dtvet.gui.dialogs.form import Form, PathBox, choose_output
from dtvet.gui.session import Session
from dtvet.gui.widgets import chooser
lazy from dtvet.io.exofop import FILE_NAME, format_file_name
lazy from dtvet.io.export import FORMATS

REPORTS = {
    "exofop": ("ExoFOP bulk upload", ".txt"),
    "pdf": ("PDF: a page for each candidate", ".pdf"),
    "html": ("HTML report", ".html"),
}


class Order(NamedTuple):
    ids: Ints
    per_star: bool
    format: str
    path: Path
    exofop: dict[str, str]


def scopes(cursor: Cursor) -> dict[str, Ints]:
    """The rows of each scope. Labelled means by anyone."""
    ids, get_column = cursor.table.ids, cursor.table.column
    is_labelled = get_column("consensus")[ids] != ""
    if "final_label" in cursor.table.columns:
        is_labelled |= get_column("final_label")[ids] != ""
    return {
        "labelled": ids[is_labelled],
        "all": ids,
        "filtered": cursor.queue.ids,
        "selected": cursor.targets,
    }


def read_scope(cursor: Cursor, name: str, selected_ids: Ints) -> Ints:
    """Return the present rows of scope `name`, since results may arrive while a dialog is open.

    `selected_ids` were selected when it opened. Raises UsageError if one has been removed since.
    """
    if name != "selected":
        return scopes(cursor)[name]
    if removed_count := np.setdiff1d(selected_ids, cursor.table.ids).size:
        raise UsageError(
            f"Selected rows that are no longer in the results: {removed_count:,}. "
            "Cancel, and select the rows again."
        )
    return selected_ids


def format_scope_titles(rows: dict[str, Ints], table_name: str) -> dict[str, str]:
    titles = {name: f"{name.capitalize()} {table_name}" for name in rows}
    titles["filtered"] = f"The {table_name} in the queue, as filtered"
    return {f"{table_name} {name}": f"{titles[name]}  ({ids.size:,})" for name, ids in rows.items()}


class Destination:
    """A file to write. One that exists is replaced only when the user says so a second time."""

    def __init__(self, form: Form, path: Path) -> None:
        self.box = form.add(
            "File" if path.suffix else "Folder",
            PathBox(path, lambda: choose_output(form, "Save as", self.box.path(), False)),
        )
        self._warned_of: Path | None = None
        form.setMinimumWidth(620)

    def path(self) -> Path:
        path = self.box.needed("a file to write")
        if path.exists() and path != self._warned_of:
            self._warned_of = path
            raise UsageError(f"{path.name} exists already. Press the button again to replace it.")
        return path


def ask_export(parent: QWidget, session: Session, folder: Path) -> Order | None:
    formats = {name: (found.title, found.suffix) for name, found in FORMATS.items()} | REPORTS
    session.list_stars()
    rows = {"candidates": scopes(session.candidates), "stars": scopes(session.stars)}
    table_name = "stars" if session.page == "stars" else "candidates"
    usual = (
        "selected"
        if session.cursor.selection.size
        else "filtered"
        if session.cursor.queue.view.filter.strip()
        else "labelled"
        if rows[table_name]["labelled"].size
        else "all"
    )
    titles = format_scope_titles(rows["candidates"], "candidates") | format_scope_titles(
        rows["stars"], "stars"
    )
    form = Form(parent, "Export", verb="Export")
    scope = form.add("Rows", chooser(titles, f"{table_name} {usual}"))
    kind = form.add("Format", chooser({name: title for name, (title, _) in formats.items()}))
    default_name = f"{session.project.path.name}-{table_name}.csv"
    target = Destination(form, folder / default_name)
    exofop_fields = ExofopFields(form, session.project)
    export_filter = ExportFilter(form, session.project)

    def follow_format() -> None:
        is_exofop = kind.currentData() == "exofop"
        if (path := target.box.path()) and path.name:
            if is_exofop != bool(FILE_NAME.fullmatch(path.name)):
                path = path.with_name(format_file_name() if is_exofop else default_name)
            target.box.edit.setText(str(path.with_suffix(formats[kind.currentData()][1])))
        exofop_fields.set_visible(is_exofop)

    def read() -> Order:
        table_name, name = scope.currentData().split()
        format_ = _format_for(target.box.needed("a file to write"), kind, formats)
        if table_name == "stars" and format_ in REPORTS:
            raise UsageError("that format describes candidates, not stars")
        if table_name == "stars":
            session.list_stars()
        cursor = session.stars if table_name == "stars" else session.candidates
        ids = read_scope(cursor, name, rows[table_name]["selected"])
        if name in ("filtered", "selected"):
            ids = export_filter.select_rows(cursor, ids, is_whole_queue=name == "filtered")
        if ids.size == 0:
            raise UsageError(f"there are no {name} {table_name}")
        if format_ == "exofop":
            kind.setCurrentIndex(kind.findData(format_))  # shows its fields, if the name chose it
        exofop = exofop_fields.read_options(ids) if format_ == "exofop" else {}
        return Order(ids, table_name == "stars", format_, target.path(), exofop)

    follow_format()
    kind.currentIndexChanged.connect(follow_format)
    return form.ask(read)


def _format_for(path: Path, kind: QComboBox, formats: dict[str, tuple[str, str]]) -> str:
    """A name typed with another format's ending means that format."""
    if FILE_NAME.fullmatch(path.name):
        return "exofop"
    named = [name for name, (_, suffix) in formats.items() if suffix == path.suffix.lower()]
    return str(kind.currentData()) if kind.currentData() in named or not named else named[0]
