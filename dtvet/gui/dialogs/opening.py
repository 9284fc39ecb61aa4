"""What the window asks before it searches files, downloads stars or unpacks a pack."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, NamedTuple

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit, QWidget

from dtvet.errors import UsageError
from dtvet.gui.dialogs.form import Form, PathBox, choose_folder
from dtvet.gui.dialogs.settings import NUMBERS, TABLES, text_of
from dtvet.project import config
from dtvet.project.directory import prepare
from dtvet.project.project import is_project
from dtvet.storage.entries import normalise_name
lazy from dtvet.io.mast import archive_id, read_names, split_names


class Request(NamedTuple):
    project: Path
    changes: dict[str, Any]  # of the project's Config


def ask_vetter(parent: QWidget, usual: str) -> str | None:
    form = Form(parent, "Who is vetting?", "Each label is saved with this name.")
    name = form.add("Your name", QLineEdit(usual))
    name.selectAll()
    return form.ask(lambda: normalise_name(name.text()))


def ask_search(parent: QWidget, inputs: Sequence[Path], project: Path) -> Request | None:
    what = str(inputs[0]) if len(inputs) == 1 else f"{len(inputs):,} files and folders"
    about = (
        f"{what}\n\nThe results and your labels go into a project: a new folder, or one to add to."
    )
    form = Form(parent, "Search light curves", about, "Search")
    folder = _project_box(form, project)
    shown = _config(project)
    periods = {
        name: form.number(NUMBERS[name], getattr(shown.settings, name))
        for name in ("period_min", "period_max")
    }
    stars = form.table(TABLES["stars"][0], shown.stars, TABLES["stars"][1])
    placeholder = "none: search. With a table, only its signals are vetted"
    if shown.ephemerides:
        placeholder = "a table to add to the project's ephemerides"
    ephemerides = form.table("Ephemerides", None, placeholder)

    def read() -> Request:
        """Only what the user changed here is changed, whichever project they chose."""
        path = folder.needed("a folder for the project")
        changes: dict[str, Any] = {}
        if text_of(stars.path()) != shown.stars:
            changes["stars"] = text_of(stars.path())
        if table_path := ephemerides.path():
            changes["ephemerides"] = (*_config(path).ephemerides, str(table_path))
        limits: dict[str, Any] = {
            name: box.value()
            for name, box in periods.items()
            if box.value() != getattr(shown.settings, name)
        }
        if limits:
            changes["settings"] = replace(_config(path).settings, **limits)
        return Request(prepare(path), changes)

    return form.ask(read)


def ask_stars(parent: QWidget, project: Path) -> tuple[Path, list[str], bool] | None:
    """The project, the stars' names, and whether to fetch their pixels."""
    about = "Light curves and stellar parameters are downloaded into the project, and searched."
    form = Form(parent, "Open star from MAST", about, "Download")
    example = "TIC 25155310\nKIC 11904151\nEPIC 201367065"
    typed = form.add(
        "Stars, one a line", QPlainTextEdit(placeholderText=example, tabChangesFocus=True)
    )
    typed.setFixedHeight(6 * form.fontMetrics().height())
    listed = form.table("A list of stars", None, "none")
    pixels = form.tick("Pixel files too, for difference images (large)", False)
    folder = _project_box(form, project)

    def read() -> tuple[Path, list[str], bool]:
        names = split_names(typed.toPlainText())
        if path := listed.path():
            names += read_names(path)
        if not (names := list(dict.fromkeys(map(archive_id, names)))):
            raise UsageError("name at least one star")
        return prepare(folder.needed("a folder for the project")), names, pixels.isChecked()

    return form.ask(read)


def ask_unpack(parent: QWidget, pack: Path, project: Path) -> Path | None:
    about = f"{pack.name} becomes a project of your own. To take only its labels, use File > Merge."
    form = Form(parent, "Open a colleague's pack", about, "Unpack")
    folder = _project_box(form, project)
    return form.ask(lambda: folder.needed("a folder for the project"))


def _project_box(form: Form, project: Path) -> PathBox:
    form.setMinimumWidth(660)
    return form.add("Project", PathBox(project, lambda: choose_folder(form, "Project")))


def _config(project: Path) -> config.Config:
    return config.load(project) if is_project(project) else config.Config()
