"""A dialog of named fields, which stays open until its answers can be used."""

from collections.abc import Callable
from math import isfinite, nan
from pathlib import Path

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QAbstractItemView,
    QAbstractSpinBox,
    QCheckBox,
    QDialog,
    QDialogButtonBox,
    QFileDialog,
    QFormLayout,
    QLayout,
    QLineEdit,
    QMessageBox,
    QWidget,
)

from dtvet.errors import DtvetError, UsageError
from dtvet.gui import preferences
from dtvet.gui.widgets import button, column, row, text_label, tick_box


class Number(QLineEdit):
    """A box for a number, which keeps every digit. An optional one is NaN when it is empty."""

    def __init__(self, name: str, value: float, blank: str = "") -> None:
        super().__init__(f"{value:.13g}" if isfinite(value) else "", placeholderText=blank)
        self._name, self._initial_text = name, self.text()

    def is_changed(self) -> bool:
        return self.text().strip() != self._initial_text

    def value(self) -> float:
        text = self.text().strip().replace("−", "-")
        if not text and self.placeholderText():
            return nan
        try:
            value = float(text)
        except ValueError:
            value = nan
        if not isfinite(value):
            raise UsageError(f"{self._name}: “{text}” is not a number, such as 3.25")
        return value


class PathBox(QWidget):
    """A path to type or to browse for. `browse` returns a new one, or None."""

    def __init__(
        self, path: Path | str | None, browse: Callable[[], Path | None], blank: str = ""
    ) -> None:
        super().__init__()
        self.edit = QLineEdit(
            str(path or ""), placeholderText=blank, clearButtonEnabled=bool(blank)
        )
        self._browse = browse
        self.setLayout(row(self.edit, button("Browse…", self._choose)))
        self.setFocusProxy(self.edit)

    def path(self) -> Path | None:
        text = self.edit.text().strip()
        return Path(text).expanduser().absolute() if text else None

    def needed(self, what: str) -> Path:
        if (path := self.path()) is None:
            raise UsageError(f"choose {what}")
        return path

    def _choose(self) -> None:
        if path := self._browse():
            self.edit.setText(str(path))


class Form(QDialog):
    def __init__(self, parent: QWidget, title: str, about: str = "", verb: str = "OK") -> None:
        super().__init__(parent)
        self.setWindowTitle(title)
        self.setMinimumWidth(480)
        self.fields = QFormLayout(horizontalSpacing=12, verticalSpacing=7)
        self.fields.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
        self.problem = text_label(tone="bad", wrap=True)
        self.problem.hide()
        kinds = QDialogButtonBox.StandardButton
        self.buttons = QDialogButtonBox(kinds.Ok | kinds.Cancel)
        self.buttons.button(kinds.Ok).setText(verb)
        self.buttons.accepted.connect(self._check)
        self.buttons.rejected.connect(self.reject)
        self._read: Callable[[], object] = lambda: None
        intro = [text_label(about, wrap=True)] if about else []
        self.setLayout(
            column(*intro, self.fields, self.problem, self.buttons, margin=14, spacing=12)
        )

    def add[Field: QWidget](self, name: str, field: Field) -> Field:
        if name:
            self.fields.addRow(text_label(name), field)
        else:
            self.fields.addRow(field)
        return field

    def add_layout(self, name: str, fields: QLayout) -> None:
        self.fields.addRow(text_label(name), fields)

    def number(self, name: str, value: float, blank: str = "") -> Number:
        return self.add(name, Number(name, value, blank))

    def tick(self, text: str, ticked: bool) -> QCheckBox:
        return self.add("", tick_box(text, ticked))

    def table(self, name: str, path: Path | str | None, blank: str) -> PathBox:
        return self.add(name, PathBox(path, lambda: choose_file(self, name), blank))

    def ask[Answer](self, read: Callable[[], Answer]) -> Answer | None:
        """What `read` makes of the fields, or None if the user cancels.

        If it raises an error for the user, that is shown and the dialog stays open.
        """
        answers: list[Answer] = []
        self._read = lambda: answers.append(read())
        self._focus_first_field()
        show(self)
        return answers[0] if answers else None

    def _focus_first_field(self) -> None:
        """Focus the first input widget and select its text, so that typing replaces it."""
        for widget in self.findChildren(QWidget, options=Qt.FindChildOption.FindDirectChildrenOnly):
            field = widget.focusProxy() or widget
            if (
                widget is not self.buttons
                and not isinstance(field, QAbstractItemView)
                and field.focusPolicy() & Qt.FocusPolicy.TabFocus
                and field.isEnabled()
                and field.isVisibleTo(self)
            ):
                field.setFocus()
                if isinstance(field, QLineEdit | QAbstractSpinBox):
                    field.selectAll()
                return

    def _check(self) -> None:
        try:
            self._read()
        except (DtvetError, OSError) as error:
            self.problem.setText(str(error))
            self.problem.show()
            # Qt does not enlarge a window for text that wraps.
            self.resize(self.width(), max(self.height(), self.heightForWidth(self.width())))
        else:
            self.accept()


def show(dialog: QDialog) -> int:
    """Run a dialog, and give the keys back: without a window manager, nothing else would."""
    dialog.setWindowModality(Qt.WindowModality.ApplicationModal)
    dialog.show()
    dialog.activateWindow()
    outcome = dialog.exec()
    if (parent := dialog.parentWidget()) is not None:
        parent.activateWindow()
    dialog.deleteLater()
    return outcome


def tell(parent: QWidget, title: str, text: str) -> None:
    box = QMessageBox(parent, text=text)
    box.setWindowTitle(title)
    box.setTextFormat(Qt.TextFormat.PlainText)
    box.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
    show(box)


def choose_folder(parent: QWidget, title: str) -> Path | None:
    return _noted(QFileDialog.getExistingDirectory(parent, title, _last_folder()))


def choose_file(parent: QWidget, title: str) -> Path | None:
    return _noted(QFileDialog.getOpenFileName(parent, title, _last_folder())[0])


def choose_files(parent: QWidget, title: str) -> list[Path]:
    names = QFileDialog.getOpenFileNames(parent, title, _last_folder())[0]
    _noted(names[0] if names else "")
    return [Path(name) for name in names]


def choose_output(
    parent: QWidget, title: str, suggested: Path | None, confirm: bool = True
) -> Path | None:
    options = QFileDialog.Option(0) if confirm else QFileDialog.Option.DontConfirmOverwrite
    name = QFileDialog.getSaveFileName(parent, title, str(suggested or ""), options=options)[0]
    return Path(name) if name else None


def _last_folder() -> str:
    return str(preferences.recall("folder", ""))


def _noted(name: str) -> Path | None:
    if name:
        preferences.remember("folder", str(Path(name).parent))
    return Path(name) if name else None
