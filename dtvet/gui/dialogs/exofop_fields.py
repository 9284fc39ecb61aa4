"""The export dialog's ExoFOP fields, and the check of the upload before the dialog closes."""

from functools import partial

from PySide6.QtWidgets import QLineEdit, QPlainTextEdit

from dtvet.arrays import Ints
from dtvet.errors import UsageError
from dtvet.gui import preferences
from dtvet.gui.dialogs.form import Form
from dtvet.gui.dialogs.modal_task import run_modal_task
from dtvet.gui.workers import Task
from dtvet.project.project import Project
lazy from dtvet.reports.exofop import Upload, UploadError, build_upload

#: The title and placeholder of each of `build_upload`'s options.
_FIELDS = {
    "tag": ("ExoFOP data tag", "a number, or YYYYMMDD_username_description"),
    "paper": ("URL of the paper", "required for new candidates"),
    "group": ("Group", "optional"),
    "discovery": ("Discovery survey", "for light curves that name no survey"),
}


class ExofopFields:
    def __init__(self, form: Form, project: Project) -> None:
        self._form, self._project = form, project
        saved = preferences.recall("exofop", {})
        self._edits = {
            name: form.add(title, QLineEdit(saved.get(name, ""), placeholderText=placeholder))
            for name, (title, placeholder) in _FIELDS.items()
        }
        self._details = form.add("Details", QPlainTextEdit(readOnly=True, tabChangesFocus=True))
        self._shown_messages: list[str] = []

    def set_visible(self, is_visible: bool) -> None:
        for edit in self._edits.values():
            self._form.fields.setRowVisible(edit, is_visible)
        self._show_details([])

    def read_options(self, ids: Ints) -> dict[str, str]:
        """Return the options. Raises for a refused upload, and once for omissions or warnings."""
        options = {name: edit.text().strip() for name, edit in self._edits.items()}
        # The survey is not saved, since it would be wrong for another project.
        preferences.remember("exofop", options | {"discovery": ""})
        upload = run_modal_task(self._form, partial(self._build_upload, ids, options))
        if isinstance(upload, UploadError):
            self._show_details(upload.details)
            raise UsageError(f"Nothing was written: {upload.summary}.")
        messages = upload.warnings + upload.omissions
        if messages and messages != self._shown_messages:
            self._show_details(messages)
            raise UsageError(
                f"Rows to write: {len(upload.rows):,}. Left out: {len(upload.omissions):,}. "
                "Read the details, then press the button again."
            )
        return options

    def _show_details(self, messages: list[str]) -> None:
        self._shown_messages = messages
        self._details.setPlainText("\n".join(messages))
        self._form.fields.setRowVisible(self._details, bool(messages))
        self._form.adjustSize()

    def _build_upload(self, ids: Ints, options: dict[str, str], task: Task) -> Upload | UploadError:
        try:
            return build_upload(self._project, ids, **options, progress=task.count)
        except UploadError as error:
            return error
