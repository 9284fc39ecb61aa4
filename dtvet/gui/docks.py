"""The docks around the panels: their usual places, and the places that a vetter gave them."""

from PySide6.QtCore import QByteArray, Qt
from PySide6.QtWidgets import QDockWidget, QMainWindow, QTabWidget, QWidget

from dtvet.gui import preferences

_LEFT, _RIGHT = Qt.DockWidgetArea.LeftDockWidgetArea, Qt.DockWidgetArea.RightDockWidgetArea
#: Each dock's side, and its usual height against the others on that side.
PLACES = {
    "Queue": (_LEFT, 55),
    "Fit and star": (_LEFT, 45),
    "Scores": (_RIGHT, 30),
    "Tests": (_RIGHT, 47),
    "Shapes": (_RIGHT, 23),
}
#: In a window narrower than this, in lines of text, the docks are slimmer.
COMPACT_WIDTH = 108


class Docks:
    def __init__(self, window: QMainWindow, views: dict[str, QWidget]) -> None:
        self._window = window
        self._before_hiding: QByteArray | None = None
        self.docks = {title: QDockWidget(title, window) for title in PLACES}
        for title, dock in self.docks.items():
            dock.setObjectName(title)
            dock.setWidget(views[title])
        window.setTabPosition(Qt.DockWidgetArea.AllDockWidgetAreas, QTabWidget.TabPosition.South)
        self.reset()
        if saved := preferences.recall("docks"):
            window.restoreState(QByteArray.fromBase64(saved.encode()))

    def reset(self) -> None:
        window, docks, line = self._window, self.docks, self._window.fontMetrics().height()
        compact = window.width() < COMPACT_WIDTH * line
        self._before_hiding = None
        for dock in docks.values():
            dock.setFloating(False)
            window.removeDockWidget(dock)
        for title, dock in docks.items():
            window.addDockWidget(PLACES[title][0], dock)
            dock.show()
        if compact:
            window.tabifyDockWidget(docks["Scores"], docks["Shapes"])
            docks["Scores"].raise_()
        heights = [share * window.height() // 100 for _, share in PLACES.values()]
        window.resizeDocks(list(docks.values()), heights, Qt.Orientation.Vertical)
        widths = [round(22.5 * line), 17 * line] if compact else [28 * line, 21 * line]
        window.resizeDocks([docks["Queue"], docks["Tests"]], widths, Qt.Orientation.Horizontal)

    def set_hidden(self, hidden: bool) -> None:
        """They describe a candidate, so they make way for the pages that are not about one."""
        if hidden and self._before_hiding is None:
            self._before_hiding = self._window.saveState()
            for dock in self.docks.values():
                dock.hide()
        elif not hidden and self._before_hiding is not None:
            self._window.restoreState(self._before_hiding)
            self._before_hiding = None

    def save(self) -> None:
        state = self._before_hiding or self._window.saveState()
        preferences.remember("docks", state.toBase64().toStdString())
