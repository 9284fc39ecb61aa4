"""Writes catalogues, reports and the ExoFOP file from the window."""

from functools import partial

from PySide6.QtCore import QObject
from PySide6.QtWidgets import QWidget

from dtvet.gui.actions import Handlers
from dtvet.gui.dialogs.outputs import Order, ask_export
from dtvet.gui.session import Session
from dtvet.gui.workers import Task
from dtvet.project.exchange import export
from dtvet.project.project import Project
lazy from dtvet.reports.exofop import write_exofop
lazy from dtvet.reports.html import write_html
lazy from dtvet.reports.pdf import write_pdf


def write(project: Project, order: Order, task: Task) -> list[str]:
    """Returns what the user should know about the file."""
    ids, path = order.ids, order.path
    if order.format == "pdf":
        return write_pdf(project, ids, path, task.count)
    if order.format == "html":
        return write_html(project, ids, path, task.count)
    if order.format == "exofop":
        return write_exofop(project, ids, path, **order.exofop, progress=task.count)
    export.export(project, path, ids, order.format, order.per_star, progress=task.count)
    return []


class Sharer(QObject):
    def __init__(self, session: Session, window: QWidget) -> None:
        super().__init__(session)
        self._session, self._window, self._project = session, window, session.project

    def handlers(self) -> Handlers:
        return {"export": self._export}

    def _export(self) -> None:
        session = self._session

        def done(warnings: list[str]) -> None:
            assert order is not None
            session.said.emit(f"Wrote {order.path}")
            session.warned.emit("\n".join(warnings))

        if order := ask_export(self._window, session, session.output_folder):
            session.output_folder = order.path.parent
            session.tasks.start(
                "The export", partial(write, self._project, order), done, finishes=True
            )
