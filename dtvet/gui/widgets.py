"""Small widgets that several views use."""

import html
from collections.abc import Callable

from PySide6.QtCore import QSize, Qt
from PySide6.QtGui import QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QBoxLayout,
    QCheckBox,
    QComboBox,
    QLabel,
    QLayout,
    QLineEdit,
    QSizePolicy,
    QToolButton,
    QWidget,
)


def text_label(text: str = "", tone: str = "", wrap: bool = False) -> QLabel:
    """A label that shows names and comments as they are, never as HTML."""
    label = QLabel(text)
    label.setTextFormat(Qt.TextFormat.PlainText)
    label.setWordWrap(wrap)
    label.setProperty("tone", tone)
    return label


def plain_tip(text: str) -> str:
    """A tooltip that wraps, and shows the text as it is."""
    return f"<p>{html.escape(text)}</p>" if text else ""


def button(text: str, press: Callable[[], object], tip: str = "") -> QToolButton:
    """It never takes the focus, which stays where the keys work."""
    made = QToolButton()
    made.setText(text)
    made.setToolTip(tip)
    made.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    made.clicked.connect(lambda: press())
    return made


def tick_box(text: str, ticked: bool) -> QCheckBox:
    box = QCheckBox(text)
    box.setChecked(ticked)
    return box


def chooser(choices: dict[str, str], chosen: str = "") -> QComboBox:
    """A list of titles; `currentData()` is the chosen one's key."""
    box = QComboBox(maxVisibleItems=24)
    for key, title in choices.items():
        box.addItem(title, key)
    box.setCurrentIndex(max(box.findData(chosen), 0))
    return box


def row(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    """Widgets side by side. None is a stretch."""
    return _line(QBoxLayout.Direction.LeftToRight, parts, margin, spacing)


def column(*parts: QWidget | QLayout | None, margin: int = 0, spacing: int = 6) -> QBoxLayout:
    return _line(QBoxLayout.Direction.TopToBottom, parts, margin, spacing)


def _line(
    direction: QBoxLayout.Direction,
    parts: tuple[QWidget | QLayout | None, ...],
    margin: int,
    spacing: int,
) -> QBoxLayout:
    layout = QBoxLayout(direction)
    layout.setContentsMargins(margin, margin, margin, margin)
    layout.setSpacing(spacing)
    for part in parts:
        if part is None:
            layout.addStretch()
        elif isinstance(part, QLayout):
            layout.addLayout(part)
        else:
            layout.addWidget(part)
    return layout


class Caption(QWidget):
    """One line of text that takes the room it is given, so that changing it moves nothing."""

    def __init__(self, align: Qt.AlignmentFlag = Qt.AlignmentFlag.AlignLeft) -> None:
        super().__init__()
        self.text = ""
        self._align = align | Qt.AlignmentFlag.AlignVCenter
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Preferred)

    def show_text(self, text: str) -> None:
        if text != self.text:
            self.text = text
            self.setToolTip(plain_tip(text))
            self.update()

    def sizeHint(self) -> QSize:
        return QSize(60, self.fontMetrics().height() + 2)

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text, Qt.TextElideMode.ElideMiddle, self.width())
        with QPainter(self) as painter:
            painter.setPen(self.palette().placeholderText().color())
            painter.drawText(self.rect(), self._align, text)


class LazyView(QWidget):
    """A view that is rebuilt only while it can be seen."""

    _stale = True

    def rebuild(self) -> None:
        raise NotImplementedError

    def invalidate(self) -> None:
        self._stale = not self.isVisible()
        if not self._stale:
            self.rebuild()

    def showEvent(self, event: QShowEvent) -> None:
        if self._stale:
            self.invalidate()


def is_typing(window: QWidget) -> bool:
    """Whether keys go to a dialog or a text field, and not to the shortcuts of `window`."""
    has_dialog = QApplication.activeModalWidget() is not None
    return has_dialog or isinstance(window.focusWidget(), QLineEdit)
