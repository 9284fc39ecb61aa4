"""The search that runs behind the window, and the files, tables and settings that feed it."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QObject, QTimer
from PySide6.QtWidgets import QWidget

from dtvet.errors import DtvetError
from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs.columns import ask_columns
from dtvet.gui.dialogs.form import choose_folder
from dtvet.gui.dialogs.settings import ask_settings, ask_tables
from dtvet.gui.places import demo_curves
from dtvet.gui.session import Session
from dtvet.gui.workers import Done, Lane, Task
from dtvet.io.options import AmbiguousTable, ReadOptions
from dtvet.project.batch import relocate
from dtvet.project.batch.runner import Batch, Progress
from dtvet.storage.files import CURVES
lazy from dtvet.io.mast import fetch_star
lazy from dtvet.io.read import read_file

#: The search yields to the window, and to the worker that prepares the next candidate.
NICENESS = 10

type Inputs = Sequence[str | Path]


class Searcher(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self.batch: Batch | None = None
        self.workers: int | None = None
        self._session, self._window, self._project = session, window, session.project
        self._lane = Lane(self)
        self._later: list[Callable[[], object]] = []  # for when the batch has ended
        self._ambiguous: list[AmbiguousTable] = []

    def handlers(self) -> Handlers:
        return {
            "resume": self.search,
            "pause": self.pause,
            "stop": self.stop,
            "settings": self._change_settings,
            "tables": self._change_tables,
            "columns": self._name_columns,
            "relocate": self._relocate,
        }

    def search(self, inputs: Inputs = (), options: ReadOptions | None = None) -> None:
        """Search these too. With none, search whatever in the project is new or changed."""
        if self.batch is None:
            self._session.attempt(partial(self._start, inputs, options))
        elif not self.batch.add(inputs, options):
            self._later.append(partial(self.search, inputs, options))

    def configure(self, changes: dict[str, Any], inputs: Inputs = ()) -> None:
        """Change the project's Config, and search these inputs and whatever that makes stale."""

        def again(_: None) -> None:
            self._session.files_changed.emit()
            self._session.models_changed.emit()
            self.search()
            if inputs:
                self.search(inputs)

        if changes:
            self.alone("Changing the search", lambda _: self._project.configure(**changes), again)
        else:
            self.search(inputs)

    def alone(self, title: str, job: Callable[[Task], Any], done: Done) -> None:
        """Run a job that cannot share the project with a search, which waits for it."""

        def resume(outcome: Any) -> None:
            done(outcome)
            self.search()

        if self.batch is None:
            self._session.tasks.start(title, job, done)
        else:
            self.batch.cancel()
            self._later.insert(0, partial(self._session.tasks.start, title, job, resume))

    def simulate(self, stars: int) -> None:
        folder = self._project.path
        self._session.tasks.start(
            "Simulating", lambda task: demo_curves(folder, stars, task.count), self.search
        )

    def fetch(self, names: Sequence[str], pixels: bool) -> None:
        """Download stars and search them. One that fails does not stop the others."""

        def download(task: Task) -> tuple[list[Path], list[str]]:
            def report(stage: str, done: int, total: int) -> None:
                task.report(stage, (index + done / max(total, 1)) / len(names))

            paths: list[Path] = []
            problems: list[str] = []
            for index, name in enumerate(names):
                task.report(name, index / len(names))
                try:
                    paths += fetch_star(
                        name,
                        self._project.path / CURVES,
                        pixels,
                        report,
                        task.cancelled,
                        problems.append,
                    )
                except DtvetError as error:
                    problems.append(str(error))
            task.report("", 1.0)
            return paths, problems

        self._session.tasks.start("Downloading", download, self._fetched)

    def pause(self) -> None:
        if self.batch is not None:
            (self.batch.resume if self.batch.progress.paused else self.batch.pause)()
            self._session.search_changed.emit()

    def stop(self) -> None:
        self._later.clear()
        if self.batch is not None:
            self.batch.cancel()

    def _start(self, inputs: Inputs, options: ReadOptions | None) -> None:
        self.batch = Batch(
            self._project.path, inputs, self.workers, read_options=options, niceness=NICENESS
        )
        self._lane.run(self.batch.run, self._finished, self._failed)
        self._session.set_searching(True)

    def _end(self) -> None:
        self.batch = None
        self._session.refresh()
        self._session.set_searching(False)
        later, self._later = self._later, []
        for action in later:
            action()

    def _finished(self, progress: Progress) -> None:
        batch, session = self.batch, self._session
        assert batch is not None
        self._end()
        failed = f" {progress.failed:,} failed: press 5 for the causes." * bool(progress.failed)
        opening = "Stopped (Ctrl+R resumes)" if batch.cancelled else "The search is finished"
        session.said.emit(f"{opening}. Stars searched: {progress.done:,}.{failed}")
        if batch.notices:
            session.warned.emit("\n".join(batch.notices))
        self._ambiguous = [error for error in batch.ambiguous if isinstance(error, AmbiguousTable)]
        # A dialog that opened by itself would swallow the keys of someone who is labelling.
        if self._ambiguous and session.candidates.current is None:
            QTimer.singleShot(0, self, self._name_columns)
        elif self._ambiguous:
            session.warned.emit(
                f"Tables that are ambiguous: {len(self._ambiguous):,}. "
                "To read them, choose Search > Name the columns of tables."
            )

    def _failed(self, why: str) -> None:
        self._end()
        self._session.warned.emit(f"The search stopped: {why}")

    def _fetched(self, outcome: tuple[list[Path], list[str]]) -> None:
        paths, problems = outcome
        self._session.warned.emit("\n".join(dict.fromkeys(problems)))
        if paths:
            self.search(paths)

    def _change_settings(self) -> None:
        old = self._project.settings
        if (settings := ask_settings(self._window, old)) not in (None, old):
            self.configure({"settings": settings})

    def _change_tables(self) -> None:
        if changes := ask_tables(self._window, self._project.config):
            self.configure(changes)

    def _name_columns(self) -> None:
        if not self._ambiguous:
            paths = [failure.path for failure in self._project.results.list_failures()]
            self._session.tasks.start(
                "Reading tables", partial(_ambiguous_among, paths), self._ask_columns
            )
        else:
            self._ask_columns(self._ambiguous)

    def _ask_columns(self, tables: list[AmbiguousTable]) -> None:
        self._ambiguous = []
        self._session.warned.emit("")
        if not tables:
            self._session.said.emit("No table is ambiguous.")
        while tables and (answer := ask_columns(self._window, tables)):
            answered, options = answer
            self.search(answered, options)
            done = set(answered)
            tables = [table for table in tables if table.path not in done]

    def _relocate(self) -> None:
        project, session = self._project, self._session

        def done(counts: tuple[int, int]) -> None:
            session.refresh()
            session.files_changed.emit()
            session.said.emit("Files relocated: {:,}. Still missing: {:,}.".format(*counts))

        if folder := choose_folder(self._window, "The folder that now holds the light curves"):
            session.tasks.start(
                "Relocating",
                lambda _: (relocate.relocate(project, folder), len(relocate.missing(project))),
                done,
            )


def _ambiguous_among(paths: Sequence[str], task: Task) -> list[AmbiguousTable]:
    found = []
    for done, path in enumerate(paths):
        task.count(done, len(paths))
        try:
            read_file(Path(path))
        except AmbiguousTable as table:
            found.append(table)
        except DtvetError:
            continue
    return found
