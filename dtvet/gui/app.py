"""Starts the application, and keeps one window on the desk at a time."""

import signal
import sys
from pathlib import Path
from types import TracebackType

from pyqtgraph.util.garbage_collector import GarbageCollector
from PySide6.QtCore import Qt
from PySide6.QtGui import QIcon
from PySide6.QtWidgets import QApplication

from dtvet.errors import DtvetError
from dtvet.gui import preferences, theme
from dtvet.gui.dialogs.form import tell
from dtvet.gui.opening import BaseWindow, Then
from dtvet.gui.welcome import Welcome
from dtvet.gui.window import Window
from dtvet.gui.workers import cause
from dtvet.paths import resource
from dtvet.project.project import Project

#: How long a worker may hold the interpreter while the window waits. Python's 5 ms is felt, since
#: drawing gives the interpreter up hundreds of times.
SWITCH_SECONDS = 0.0002


class Desk:
    def __init__(self, vetter: str | None = None) -> None:
        self.window: BaseWindow | None = None
        self._requested_vetter = self._vetter = vetter
        self._assigned_vetter: str | None = None  # of the open project

    def show_welcome(self) -> None:
        self._replace(Welcome(self))

    def open(self, path: Path, then: Then | None = None) -> None:
        """With something to do in it, a project is made if need be."""
        window = self.window
        assert window is not None
        if not (isinstance(window, Window) and window.session.project.path == path.resolve()):
            try:
                project = (Project.create if then else Project.open)(path)
            except (DtvetError, OSError) as error:
                tell(window, "The project cannot be opened", str(error))
                return
            window = self.show_project(project)
        if then:
            then(window.searcher)

    def show_project(self, project: Project, ask_name: bool = True) -> Window:
        """The vetter's name is asked only if none was given, is assigned or is remembered."""
        name = self._choose_vetter(project)
        project.vetter = name or project.vetter
        window = Window(self, project)
        self._replace(window)
        preferences.note_project(project.path)
        if not name and ask_name and not project.read_only:
            window.change_vetter()
        return window

    def _choose_vetter(self, project: Project) -> str | None:
        """An assigned name yields only to `--vetter`, and applies only to its own project."""
        if isinstance(self.window, Window):
            previous_name = self.window.session.project.vetter
            if previous_name != self._assigned_vetter:
                self._vetter = previous_name
        self._assigned_vetter = project.config.assigned_vetter
        if self._vetter and self._requested_vetter:
            return self._vetter
        return self._assigned_vetter or self._vetter or preferences.recall("vetter")

    def _replace(self, window: BaseWindow) -> None:
        old, self.window = self.window, window
        window.show()
        if old is not None:
            old.close()
            old.deleteLater()
        window.activateWindow()

    def report(
        self, kind: type[BaseException], error: BaseException, _: TracebackType | None
    ) -> None:
        """An error that nothing caught is shown, where Qt would only print it."""
        why = cause(error)
        if isinstance(self.window, Window):
            self.window.session.warned.emit(why)


def start() -> QApplication:
    app = QApplication.instance() or QApplication(["dtvet"])
    assert isinstance(app, QApplication)
    app.setWindowIcon(QIcon(str(resource("icon.svg"))))
    theme.apply(preferences.recall("dark", app.styleHints().colorScheme() == Qt.ColorScheme.Dark))
    sys.setswitchinterval(SWITCH_SECONDS)
    # Garbage is collected on this thread alone: a widget that is freed in a worker crashes Qt.
    app.setProperty("collector", GarbageCollector())
    return app


def launch(project: Project | None, vetter: str | None, demo_stars: int = 0) -> int:
    """Show the window until it is closed, and return the exit status."""
    app, desk = start(), Desk(vetter)
    sys.excepthook = desk.report
    received_signal = 0

    def exit_event_loops(number: int, _frame: object) -> None:
        nonlocal received_signal
        received_signal = number
        app.exit()

    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, exit_event_loops)
    if project is None:
        desk.show_welcome()
    else:
        window = desk.show_project(project, ask_name=not demo_stars)
        if demo_stars:
            window.searcher.simulate(demo_stars)
    status = 0 if received_signal else app.exec()  # a signal may have closed the first dialog
    if desk.window is not None:
        if received_signal:  # otherwise closing waits for exports to complete
            for task in desk.window.tasks.running:
                task.stopping = True
        desk.window.close()
    return 128 + received_signal if received_signal else status
