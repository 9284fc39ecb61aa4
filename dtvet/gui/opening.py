"""The ways into a project, which the welcome window and a project's window share."""

from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Protocol

from PySide6.QtCore import QTimer
from PySide6.QtGui import QDragEnterEvent, QDropEvent
from PySide6.QtWidgets import QMainWindow

from dtvet import __version__
from dtvet.gui import places, preferences, theme
from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs import opening as dialogs
from dtvet.gui.dialogs.form import choose_file, choose_files, choose_folder, tell
from dtvet.gui.dialogs.keys import show_keys
from dtvet.gui.searching import Searcher
from dtvet.gui.workers import Tasks
from dtvet.project.exchange.unpacking import SUFFIX, unpack_project
from dtvet.project.project import is_project

PURPOSE = "Find transiting planets in survey light curves, and vet them."

#: What to do in a project once it is open.
type Then = Callable[[Searcher], object]


class Desk(Protocol):
    def open(self, path: Path, then: Then | None = None) -> None: ...

    def show_welcome(self) -> None: ...


class BaseWindow(QMainWindow):
    """A window that can open things, by its File menu or by a drop."""

    tasks: Tasks

    def __init__(self, desk: Desk, project: Path | None) -> None:
        """`project` is where new light curves go, unless the user chooses another."""
        super().__init__()
        self.setAcceptDrops(True)
        self.desk, self._project = desk, project

    def common_handlers(self) -> Handlers:
        return {
            "open_folder": lambda: self._open_chosen(
                choose_folder(self, "Open a folder of light curves")
            ),
            "open_files": lambda: self.open_paths(choose_files(self, "Open light curves")),
            "open_star": self._open_stars,
            "open_project": self._open_project,
            "open_pack": lambda: self._unpack(choose_file(self, "Open a colleague's pack")),
            "demo": self._demo,
            "quit": self.close,
            "dark": self._set_dark,
            "keys": lambda: show_keys(self),
            "about": lambda: tell(
                self,
                "About dtvet",
                f"dtvet {__version__}\n\n{PURPOSE}",
            ),
        }

    def open_paths(self, paths: Sequence[Path]) -> None:
        """A project, a pack, or light curves to search."""
        if len(paths) == 1 and is_project(paths[0]):
            self.desk.open(paths[0])
        elif len(paths) == 1 and paths[0].is_file() and paths[0].suffix == SUFFIX:
            self._unpack(paths[0])
        elif paths:
            name = (paths[0] if paths[0].is_dir() else paths[0].parent).name or "survey"
            if request := dialogs.ask_search(
                self, paths, self._project or places.project_folder(name)
            ):
                self.desk.open(
                    request.project, lambda searcher: searcher.configure(request.changes, paths)
                )

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _dropped(event):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        # The program that the files were dragged from waits until this returns.
        paths = _dropped(event)
        event.acceptProposedAction()
        QTimer.singleShot(0, self, lambda: self.open_paths(paths))

    def _open_chosen(self, path: Path | None) -> None:
        self.open_paths([path] if path else [])

    def _open_project(self) -> None:
        if path := choose_folder(self, "Open a project"):
            self.desk.open(path)

    def _open_stars(self) -> None:
        if answer := dialogs.ask_stars(self, self._project or places.project_folder("mast")):
            project, names, pixels = answer
            self.desk.open(project, lambda searcher: searcher.fetch(names, pixels))

    def _unpack(self, path: Path | None) -> None:
        if path and (folder := dialogs.ask_unpack(self, path, places.project_folder(path.stem))):
            self.tasks.start("Unpacking", lambda _: unpack_project(path, folder), self.desk.open)

    def _demo(self) -> None:
        self.desk.open(
            places.project_folder("demo"), lambda searcher: searcher.simulate(places.DEMO_STARS)
        )

    def _set_dark(self, dark: bool) -> None:
        preferences.remember("dark", dark)
        theme.apply(dark)


def _dropped(event: QDropEvent) -> list[Path]:
    return [Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()]
