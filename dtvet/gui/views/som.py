"""The self-organising map of transit shapes. Choosing cells filters the queue to them."""

import numpy as np
from PySide6.QtCore import QRectF, Qt

from dtvet.arrays import Floats, group_means
from dtvet.gui.loader import Loader
from dtvet.gui.plot import Plot
from dtvet.gui.session import Session
from dtvet.gui.widgets import LazyView, chooser, column, row
from dtvet.gui.workers import Lane
from dtvet.panels.axis import Axis, spanning
from dtvet.panels.layers import Image, Layer, Line, Panel, Points, Role, outline
lazy from dtvet.classify.som import Som

COLOURINGS = {
    "share": "Planet share",
    "density": "Density",
    "labels": "My labels",
}


class SomView(LazyView):
    def __init__(self, session: Session, loader: Loader) -> None:
        super().__init__()
        self._session, self._loader = session, loader
        self._som: Som | None = None
        self._lane = Lane(self)
        self._problem = ""
        self._images: dict[str, Floats] = {}
        self._hovered: int | None = None
        self.map, self.template = Plot(selects=True, bare=True), Plot(bare=True)
        self.colouring = chooser(COLOURINGS)
        self.colouring.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.colouring.setToolTip("Colour by the training set, by this project, or by your labels")
        plots = row(self.map, column(self.template, self.colouring, spacing=0), spacing=0)
        plots.setStretch(0, 3)
        plots.setStretch(1, 2)
        self.setLayout(plots)
        self.map.hovered.connect(self._hover)
        self.map.unhovered.connect(self._unhover)
        self.map.clicked.connect(self._click)
        self.map.selected.connect(self._choose)
        self.colouring.currentIndexChanged.connect(self.invalidate)
        for signal in (loader.changed, session.candidates.reordered, session.blind_changed):
            signal.connect(self.invalidate)
        session.judged.connect(self._recount_labels)
        session.results_changed.connect(self._recount)
        session.models_changed.connect(self._reload)

    def rebuild(self) -> None:
        if self._som is None:
            self.map.show_panel(Panel("Map", empty=self._problem))
            # The models bring the compiler with them, so the first candidate goes first.
            if self._loader.shown and not (self._lane.busy or self._problem):
                project = self._session.project
                self._lane.run(lambda: project.models().som, self._loaded, self._failed)
            return
        side = len(self._som.templates)
        layers: list[Layer] = [Image(self._image(self._som), 0, 1)]
        if (cells := self._session.candidates.queue.view.cells) is not None:
            chosen = np.isin(np.arange(side * side), cells).reshape(side, side)
            layers.append(Line(*outline(chosen), "good", 2.0))
        if (cell := self._cell()) is not None:
            x, y = np.array([cell % side], float), np.array([cell // side], float)
            layers += [Points(x, y, "binned", 11.0), Points(x, y, "bad", 8.0)]
        axis = Axis("", -0.5, side - 0.5)
        notes: tuple[tuple[str, Role], ...] = (("● this one", "bad"), ("yellow is high", "guide"))
        title = (
            "Density" if self._session.blind and self.colouring.currentData() == "share" else "Map"
        )
        self.map.show_panel(Panel(title, axis, axis, tuple(layers), notes, square=True))
        self._show_template(self._som)

    def _cell(self) -> int | None:
        shown = self._loader.shown
        cell = shown.candidate.scores.som_cell if shown and shown.candidate else -1
        return cell if cell >= 0 else None

    def _image(self, som: Som) -> Floats:
        colouring = self.colouring.currentData()
        if colouring == "share" and not self._session.blind:
            return som.planet_share
        if colouring not in self._images:
            table, size = self._session.candidates.table, som.planets.size
            ids = (
                np.fromiter(table.annotations.rows, np.int64)
                if colouring == "labels"
                else table.ids
            )
            ids = ids[table.column("som_cell")[ids] >= 0]
            cells = table.column("som_cell")[ids].astype(np.int64)
            if colouring == "labels":
                labels = table.column("label")[ids]
                known = (labels != "") & (labels != "unsure")
                image = group_means(cells[known], 1.0 * (labels[known] == "planet"), size=size)
            else:
                counts = np.log1p(np.bincount(cells, minlength=size))
                image = np.where(counts > 0, counts / max(counts.max(), 1e-9), np.nan)
            self._images[colouring] = image.reshape(som.planets.shape)
        return self._images[colouring]

    def _show_template(self, som: Som) -> None:
        cell, shown = self._cell() if self._hovered is None else self._hovered, self._loader.shown
        if cell is None:
            self.template.show_panel(Panel("Shape", empty="Point at a cell to see its template."))
            return
        template = som.templates.reshape(som.planets.size, -1)[cell]
        x, own = np.arange(template.size, dtype=float), template[:0]
        if self._hovered is None and shown and shown.candidate:
            own = shown.candidate.shape
        layers = (Line(x, template, width=1.8), Points(x[: own.size], own, "binned", 3.5))
        planets, others = som.planets.flat[cell], som.others.flat[cell]
        note = "" if self._session.blind else f"{planets:.0f}/{planets + others:.0f}"
        axes = spanning("", x), spanning("", template, own)
        self.template.show_panel(Panel(f"Cell {cell}", *axes, layers, ((note, "guide"),)))

    def _cells_within(self, area: QRectF) -> list[int]:
        side = 0 if self._som is None else len(self._som.templates)
        columns = range(max(round(area.left()), 0), min(round(area.right()) + 1, side))
        rows = range(max(round(area.top()), 0), min(round(area.bottom()) + 1, side))
        return [row * side + column for row in rows for column in columns]

    def _hover(self, x: float, y: float) -> None:
        self._hovered = next(iter(self._cells_within(QRectF(x, y, 0, 0))), None)
        if self._som is not None:
            self._show_template(self._som)

    def _unhover(self) -> None:
        self._hover(-1, -1)

    def _click(self, x: float, y: float) -> None:
        self._choose(QRectF(x, y, 0, 0))

    def _choose(self, area: QRectF) -> None:
        """Choosing the same cells again, or none, lifts the filter."""
        cursor, cells = self._session.candidates, self._cells_within(area)
        cursor.change(cells=cells if cells and cells != cursor.queue.view.cells else None)

    def _loaded(self, som: Som) -> None:
        self._som = som
        self.invalidate()

    def _failed(self, why: str) -> None:
        self._problem = why
        self.invalidate()

    def _reload(self) -> None:
        self._som, self._problem = None, ""
        self._recount()

    def _recount(self) -> None:
        self._images = {}
        self.invalidate()

    def _recount_labels(self) -> None:
        if self._images.pop("labels", None) is not None:
            self.invalidate()
