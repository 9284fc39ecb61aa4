"""Every star, with or without a candidate, and the light curve of the current one."""

from dataclasses import replace
from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QSplitter, QWidget

from dtvet.gui.plot import Plot
from dtvet.gui.session import Session
from dtvet.gui.views.annotation_facts import list_annotation_facts
from dtvet.gui.views.facts import FactList
from dtvet.gui.views.filter_box import FilterBox
from dtvet.gui.views.table import Table
from dtvet.gui.widgets import Caption, LazyView, column, row
from dtvet.gui.workers import Lane
from dtvet.panels.layers import Panel
from dtvet.project.project import Project
lazy from dtvet.panels.timeline import plain_curve

COLUMNS = [
    *("star_id", "sidra_class", "sidra_probability", "n_candidates", "score", "label"),
    *("star_mag", "star_teff", "star_radius", "survey", "segments", "n_points", "comment", "notes"),
]


def star_panel(project: Project, star_id: str) -> Panel:
    return replace(plain_curve(project.curve(star_id)), title=star_id)


class StarsView(LazyView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._cursor = session, session.stars
        self._lane = Lane(self)
        self.table = Table(session, self._cursor, "star_columns", COLUMNS)
        self.filter = FilterBox(self._cursor, "class = variable and mag < 11", self.table)
        self.plot = Plot()
        self._count = Caption()
        split = QSplitter(Qt.Orientation.Vertical, childrenCollapsible=False)
        split.addWidget(self.table)
        self._annotations = FactList()
        self._annotations.setFixedWidth(20 * self.fontMetrics().height())
        details = QWidget()
        details.setLayout(row(self.plot, self._annotations, spacing=0))
        split.addWidget(details)
        split.setSizes([600, 350])
        layout = column(row(self.filter, self._count, margin=3), split, spacing=0)
        layout.setStretchFactor(split, 1)
        self.setLayout(layout)
        self.setFocusProxy(self.table)
        self.table.doubleClicked.connect(self._open_candidate)
        self._cursor.moved.connect(self.invalidate)
        self._cursor.reordered.connect(self.invalidate)
        session.judged.connect(self.invalidate)
        session.files_changed.connect(self._forget)

    def _star(self) -> str:
        id_ = self._cursor.current
        return "" if id_ is None else str(self._cursor.table.value(id_, "star_id"))

    def rebuild(self) -> None:
        count = f"{len(self._cursor.queue):,} of {len(self._cursor.table):,} stars"
        self._count.show_text(f"{count}. Enter opens a star's candidate.")
        facts = list_annotation_facts(self._session, self._cursor)
        self._annotations.setVisible(bool(facts))
        self._annotations.show_facts(facts)
        star, shown = self._star(), self.plot.panel
        if not star:
            self.plot.show_panel(Panel("", empty="There is no star to show."))
        elif star != shown.title or not (shown.layers or shown.empty):
            self.plot.show_panel(Panel(star))
            if not self._lane.busy:
                job = partial(star_panel, self._session.project, star)
                self._lane.run(job, self._show, lambda why: self._show(Panel(star, empty=why)))

    def _show(self, panel: Panel) -> None:
        if panel.title == self._star():
            self.plot.show_panel(panel)
        self.invalidate()

    def _forget(self) -> None:
        self.plot.show_panel(Panel(""))
        self.invalidate()

    def _open_candidate(self) -> None:
        session, id_ = self._session, self._cursor.current
        if id_ is not None and self._cursor.table.value(id_, "n_candidates") > 0:
            session.candidates.go(session.project.results.list_candidate_ids(self._star())[0])
            session.show_page("candidate")
        else:
            session.said.emit("This star has no candidate.")
