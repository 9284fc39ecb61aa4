"""The window's actions that write packs."""

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs.form import tell
from dtvet.gui.dialogs.packing import ask_assignment, ask_pack
from dtvet.gui.session import Session
from dtvet.gui.workers import Task
from dtvet.project.exchange.assignment import write_assignment
from dtvet.project.exchange.blinding import select_blind_queue_ids
from dtvet.project.exchange.packing import PackSummary, write_pack
from dtvet.project.exchange.unpacking import SUFFIX


class Packer(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window, self._project = session, window, session.project

    def get_handlers(self) -> Handlers:
        return {"pack": self._pack_queue, "assign": self._assign_queue}

    def _pack_queue(self) -> None:
        session = self._session
        default_path = session.output_folder / f"{self._project.path.name}{SUFFIX}"
        if (request := ask_pack(self._window, session, default_path)) is None:
            return
        ids, path, is_blind, include_annotated, view = request

        def write_file(task: Task) -> PackSummary:
            project = self._project
            packed_ids = select_blind_queue_ids(project, view, ids) if is_blind and view else ids
            return write_pack(
                project, packed_ids, path, is_blind, task.count, include_annotated=include_annotated
            )

        def show_summary(summary: PackSummary) -> None:
            session.said.emit(f"Stars packed: {summary.star_count:,}, in {path}")
            session.warned.emit(summary.format_warning())

        session.tasks.start("Packing", write_file, show_summary, finishes=True)

    def _assign_queue(self) -> None:
        session = self._session
        default_directory = session.output_folder / f"{self._project.path.name}-packs"
        if (request := ask_assignment(self._window, session, default_directory)) is None:
            return
        assignment, directory = request
        session.tasks.start(
            "Assigning",
            lambda task: write_assignment(self._project, assignment, directory, task.count),
            lambda _: tell(self._window, "Assigned", assignment.format_summary(directory)),
            finishes=True,
        )
