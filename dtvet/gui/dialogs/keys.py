"""The `?` sheet."""

import html

from PySide6.QtCore import Qt
from PySide6.QtGui import QKeySequence
from PySide6.QtWidgets import QDialog, QLabel, QWidget

from dtvet.gui import theme
from dtvet.gui.actions import key_table
from dtvet.gui.dialogs.form import show
from dtvet.gui.tag_keys import load_tag_keys, shorten_tag
from dtvet.gui.widgets import column, row

_COLUMNS = (
    ("Label", "Resolve"),
    ("Reasons", "Tags", "Help"),
    ("Go", "Correct", "Search"),
    ("View", "File", "Mouse"),
)
_MOUSE = {
    "Wheel": "Zoom; with Ctrl, the y axis",
    "Drag": "Pan",
    "Double click": "Show all of a panel",
    "Shift+drag": "Mask a stretch of time",
    "Click a peak": "Take that period",
    "Right click": "Drop an event, or choose columns",
}


def show_keys(parent: QWidget) -> None:
    native = QKeySequence.SequenceFormat.NativeText
    sections = {
        menu: [
            (", ".join(QKeySequence(key).toString(native) for key in keys), text)
            for keys, text in rows
        ]
        for menu, rows in key_table().items()
    } | {"Mouse": list(_MOUSE.items())}
    for index, tag in enumerate(load_tag_keys(), 1):  # row 0 is the action that adds a tag
        keys, text = sections["Tags"][index]
        sections["Tags"][index] = keys, f"{text}: {shorten_tag(tag)}" if tag else text
    dialog = QDialog(parent)
    dialog.setWindowTitle("Keys")
    columns = [QLabel(_table({menu: sections[menu] for menu in menus})) for menus in _COLUMNS]
    for label in columns:
        label.setTextFormat(Qt.TextFormat.RichText)
    dialog.setLayout(row(*(column(label, None) for label in columns), margin=16, spacing=24))
    dialog.addAction("Close", QKeySequence("?"), dialog.accept)
    show(dialog)


def _table(sections: dict[str, list[tuple[str, str]]]) -> str:
    style, lines = f"color: {theme.current().roles['transit']}; padding-right: 10px", []
    for menu, rows in sections.items():
        lines.append(f"<tr><td></td><td style='padding-top: 8px'><b>{menu}</b></td></tr>")
        lines += [
            f"<tr><td align=right style='{style}'>{html.escape(keys)}</td>"
            f"<td>{html.escape(text)}</td></tr>"
            for keys, text in rows
        ]
    return f"<table cellspacing=3>{''.join(lines)}</table>"
