"""The whole survey: any two columns against each other, the periods, and progress."""

from collections import Counter
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QRectF, Qt

from dtvet.arrays import Floats, Ints
from dtvet.gui import theme
from dtvet.gui.blind import HIDDEN_COLUMNS
from dtvet.gui.plot import Plot
from dtvet.gui.session import Session
from dtvet.gui.views.facts import Fact, FactList, heading
from dtvet.gui.widgets import Caption, LazyView, button, chooser, column, row, text_label, tick_box
from dtvet.panels.axis import Axis, spanning
from dtvet.panels.layers import Line, Marks, Panel, Points, Role
from dtvet.panels.summary import VERDICTS
from dtvet.storage.entries import LABELS

CLICK_REACH = 10  # pixels
_USUALLY_LOG = {
    "period_days",
    "radius_earth",
    "depth_ppm",
    "snr",
    "insolation_earth",
    "duration_hours",
}


class OverviewView(LazyView):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._cursor = session, session.candidates
        self.scatter, self.histogram = Plot(selects=True, digits=7), Plot(selects=True)
        self.progress = FactList()
        self._plain = self._counts = Panel("")
        numeric = {name: c.title for name, c in self._cursor.table.columns.items() if not c.text}
        self.across, self.up = chooser(numeric, "period_days"), chooser(numeric, "radius_earth")
        self._logs = tick_box("log", True), tick_box("log", True)
        for box, log in zip((self.across, self.up), self._logs, strict=True):
            box.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            log.setFocusPolicy(Qt.FocusPolicy.NoFocus)
            box.currentIndexChanged.connect(self._choose_columns)
            log.clicked.connect(self._replot)
        hint = Caption(Qt.AlignmentFlag.AlignRight)
        hint.show_text("Drag to select. Shift and drag pans.")
        only = button("Only the selection", self._narrow, "Filter the queue to the selection")
        axes = (self.up, self._logs[1], text_label("against"), self.across, self._logs[0])
        below = row(self.histogram, self.progress, spacing=1)
        below.setStretch(0, 5)
        below.setStretch(1, 2)
        layout = column(row(*axes, hint, only, margin=3), self.scatter, below, spacing=1)
        layout.setStretch(1, 5)
        layout.setStretch(2, 3)
        self.setLayout(layout)
        self.scatter.clicked.connect(self._click)
        self.scatter.selected.connect(self._select_area)
        self.histogram.selected.connect(self._select_periods)
        for signal in (self._cursor.reordered, session.judged, session.blind_changed):
            signal.connect(self.invalidate)
        self._cursor.moved.connect(self._moved)

    def rebuild(self) -> None:
        ids = self._cursor.queue.ids
        labels = self._cursor.table.column("label")[ids]
        judged = labels != ""
        groups = {label: ids[judged][labels[judged] == label] for label in LABELS}
        self._plain = self._scatter_panel(ids[~judged], groups)
        self._counts = self._histogram_panel()
        self.progress.show_facts(self._progress(groups))
        self._mark_selection()

    def _values(self, ids: Ints) -> tuple[Floats, Floats]:
        table = self._cursor.table
        return table.column(self.across.currentData())[ids], table.column(self.up.currentData())[
            ids
        ]

    def _scatter_panel(self, unlabelled: Ints, groups: dict[str, Ints]) -> Panel:
        table, queue = self._cursor.table, self._cursor.queue
        names = {self.across.currentData(), self.up.currentData()}
        if self._session.blind and names & HIDDEN_COLUMNS:
            return Panel("Candidates", empty="The scores are hidden for blind vetting.")
        x, y = self._values(table.ids)
        if not np.isfinite(x + y).any():
            return Panel("Candidates", empty="No candidate has both of these values.")
        size = 6.0 if len(queue) < 600 else 3.0
        layers = (
            Points(x, y, "data", 2.0),
            Points(*self._values(unlabelled), "binned", size - 1),
            *(
                Points(*self._values(ids), theme.WORD_ROLES[label], size + 1)
                for label, ids in groups.items()
            ),
        )
        notes: tuple[tuple[str, Role], ...] = (
            ("● unlabelled", "binned"),
            *((f"● {label}", theme.WORD_ROLES[label]) for label in LABELS),
            ("· folded or filtered out", "data"),
        )
        across = spanning(self.across.currentText(), x, margin=0.03, log=self._logs[0].isChecked())
        up = spanning(self.up.currentText(), y, margin=0.04, log=self._logs[1].isChecked())
        return Panel("Candidates", across, up, layers, notes)

    def _histogram_panel(self) -> Panel:
        table = self._cursor.table
        periods = table.column("period_days")
        if not (count := int(np.isfinite(periods[table.ids]).sum())):
            return Panel("Periods", empty="No candidate has a period.")
        x = spanning("Period (d)", periods[table.ids], margin=0.01, log=True)
        bins = int(np.clip(4 * np.sqrt(count), 40, 600))
        lines = []
        series: tuple[tuple[Ints, Role], ...] = (
            (table.ids, "data"),
            (self._cursor.queue.ids, "transit"),
        )
        for ids, role in series:
            counts, edges = np.histogram(x.place(periods[ids]), bins, x.limits)
            lines.append(
                Line(np.repeat(x.value(edges), 2), np.pad(np.repeat(1.0 * counts, 2), 1), role)
            )
        y = Axis("candidates", 0, 1.1 * max(float(lines[0].y.max()), 5))
        return Panel("Periods", x, y, tuple(lines), (("all", "data"), ("in the queue", "transit")))

    def _progress(self, groups: dict[str, Ints]) -> list[Fact]:
        table, (done, total) = self._cursor.table, self._cursor.queue.progress()

        def share(name: str, count: int, of: int, word: str) -> Fact:
            text = f"{count:,}".rjust(len(f"{of:,}"), "\N{FIGURE SPACE}")
            return Fact(name, text, theme.WORD_ROLES[word], bar=count / max(of, 1))

        facts = [heading("Labelled", f"{done:,} of {total:,}")]
        facts += [share(label, ids.size, total, label) for label, ids in groups.items()]
        facts.append(heading("Candidates", f"{len(table):,}"))
        if not self._session.blind:
            counts = Counter(table.column("verdict")[table.ids].tolist())
            facts += [
                share(f"{v} {name}", counts[v], len(table), v) for v, name in VERDICTS.items()
            ]
        return [*facts, heading("Stars", f"{len(self._session.stars.table):,}")]

    def _mark_selection(self) -> None:
        cursor, plain, counts = self._cursor, self._plain, self._counts
        if plain.layers and cursor.current is not None:
            here = self._values(np.array([cursor.current]))
            chosen = Points(
                *self._values(cursor.selection),
                "good",
                10.0 if cursor.selection.size < 600 else 4.0,
            )
            level = Line(
                np.array([plain.x.low, plain.x.high]), np.repeat(here[1], 2), "guide", dashed=True
            )
            plain = replace(
                plain, layers=(Marks(here[0], dashed=True), level, chosen, *plain.layers)
            )
        if counts.layers:
            periods = cursor.table.column("period_days")[cursor.targets]
            counts = replace(counts, layers=(*counts.layers, Marks(periods, "good", -0.08)))
        self.scatter.show_panel(plain, keep_zoom=True)
        self.histogram.show_panel(counts, keep_zoom=True)

    def _moved(self) -> None:
        if self.isVisible():
            self._mark_selection()
        else:
            self.invalidate()

    def _choose_columns(self) -> None:
        log = self._logs[self.sender() is self.up]
        log.setChecked(
            (self.up if self.sender() is self.up else self.across).currentData() in _USUALLY_LOG
        )
        self._replot()

    def _replot(self) -> None:
        self.scatter.reset_zoom()
        self.invalidate()

    def _click(self, x: float, y: float) -> None:
        ids, view = self._cursor.table.ids, self.scatter.view()
        across, up = self._values(ids)
        apart = np.hypot(
            view.pixel_x(across) - view.pixel_x(np.array(x)),
            view.pixel_y(up) - view.pixel_y(np.array(y)),
        )
        nearest = int(np.nan_to_num(apart, nan=np.inf).argmin())
        if apart[nearest] < CLICK_REACH:
            self._cursor.go(int(ids[nearest]))

    def _select_area(self, area: QRectF) -> None:
        x, y = self._values(self._cursor.queue.ids)
        self._select(
            (x >= area.left()) & (x <= area.right()) & (y >= area.top()) & (y <= area.bottom())
        )

    def _select_periods(self, area: QRectF) -> None:
        periods = self._cursor.table.column("period_days")[self._cursor.queue.ids]
        self._select((periods >= area.left()) & (periods <= area.right()))

    def _select(self, inside: np.ndarray) -> None:
        """Only rows of the queue, so that a key never labels what the vetter cannot see there."""
        ids = self._cursor.queue.ids[inside]
        if ids.size:
            self._cursor.go(int(ids[0]), ids)
        else:
            self._cursor.select()

    def _narrow(self) -> None:
        if self._cursor.selection.size:
            self._cursor.change(only=self._cursor.selection)
            self._cursor.select()
