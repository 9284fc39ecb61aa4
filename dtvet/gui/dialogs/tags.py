"""The dialog that names a tag and gives it a key."""

from collections.abc import Iterable

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QComboBox, QCompleter, QLineEdit, QWidget

from dtvet.gui.actions import format_key
from dtvet.gui.dialogs.form import Form
from dtvet.gui.tag_keys import load_tag_keys
from dtvet.storage.entries import normalise_name

MAX_TAG_LENGTH = 40


class _SubmitOnReturn(QObject):
    """An event filter for a completer's popup, which would otherwise consume Return."""

    def __init__(self, form: Form) -> None:
        super().__init__(form)
        self._form = form

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if (
            isinstance(event, QKeyEvent)
            and isinstance(watched, QWidget)
            and event.type() == QEvent.Type.KeyPress
            and event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter)
        ):
            watched.hide()  # the field already holds any highlighted completion
            self._form.buttons.accepted.emit()
            return True
        return False


def ask_tag(
    parent: QWidget, rows: str, known_tags: Iterable[str], key_index: int | None = None
) -> tuple[str, int | None] | None:
    """Return a tag for the rows named `rows` and the index of its key, or None if cancelled.

    The key defaults to `key_index`, else to the tag's present key, else to the first free one.
    """
    keyed_tags = load_tag_keys()
    # Filters ignore case, so a tag that differs only in case is the same tag.
    spellings = {tag.casefold(): tag for tag in (*sorted(known_tags), *keyed_tags) if tag}
    form = Form(parent, "Add a tag", f"Add a tag to {rows}. Its key then toggles it.", "Add")
    name = form.add("Tag", QLineEdit(placeholderText="recheck", maxLength=MAX_TAG_LENGTH))
    completer = QCompleter(sorted(spellings.values()), name)
    completer.setCaseSensitivity(Qt.CaseSensitivity.CaseInsensitive)
    name.setCompleter(completer)
    if (popup := completer.popup()) is not None:
        popup.installEventFilter(_SubmitOnReturn(form))
    keys = form.add("Key", QComboBox())
    for index, tag in enumerate(keyed_tags):
        keys.addItem(format_key(f"tag_{index + 1}") + f"   (now: {tag})" * bool(tag), index)
    keys.addItem("No key", None)

    def read_tag() -> str:
        tag = normalise_name(name.text(), "tag")
        return spellings.get(tag.casefold(), tag)

    def select_default_key() -> None:
        tag = read_tag() if name.text().strip() else ""
        indices = (keyed_tags.index(each) for each in (tag, "") if each in keyed_tags)
        keys.setCurrentIndex(next(indices, len(keyed_tags)))

    if key_index is None:
        select_default_key()
        name.textChanged.connect(select_default_key)
    else:
        keys.setCurrentIndex(key_index)
    return form.ask(lambda: (read_tag(), keys.currentData()))
