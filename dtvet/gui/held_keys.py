"""Keeps a key that is held down from labelling candidates that nobody has seen."""

from PySide6.QtCore import QEvent, QObject, Qt
from PySide6.QtGui import QKeyEvent

#: No keyboard begins to repeat sooner than this, in milliseconds.
REPEAT_DELAY = 150
_MAY_REPEAT = (Qt.Key.Key_Up, Qt.Key.Key_Down, Qt.Key.Key_Left, Qt.Key.Key_Right)


class HeldKeys(QObject):
    """An event filter for a window, which takes repeats away from its shortcuts.

    X11 repeats a key as a release and a press at one instant. Qt's own guess at that misses some
    when the window is busy, and takes a burst of real presses for repeats, so the times decide.
    """

    def __init__(self, window: QObject) -> None:
        super().__init__(window)
        self._released = (0, 0)  # the key, and when
        self._down_since = 0
        window.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if not isinstance(event, QKeyEvent) or event.key() in _MAY_REPEAT:
            return False
        stroke = event.key(), event.timestamp()
        if event.type() == QEvent.Type.KeyRelease:
            self._released = stroke
        elif event.type() == QEvent.Type.ShortcutOverride:
            if not (event.isAutoRepeat() or stroke == self._released):
                self._down_since = event.timestamp()
            elif event.timestamp() - self._down_since >= REPEAT_DELAY:
                event.accept()
                return True
        return False
