"""Small folds of the whole queue, for sweeping junk: select many, and label them with one key."""

from dataclasses import replace
from functools import partial
from math import ceil, isnan

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, QResizeEvent
from PySide6.QtWidgets import QAbstractScrollArea, QWidget

from dtvet.gui import painting, theme
from dtvet.gui.loader import Key, version
from dtvet.gui.session import Session
from dtvet.gui.widgets import Caption, button, column, row
from dtvet.gui.workers import Lane
from dtvet.panels.layers import Panel, Points
from dtvet.panels.summary import number
from dtvet.project.project import Project
lazy from dtvet import pipeline
lazy from dtvet.panels.folds import close_fold, unit_for

KEPT = 500
POINTS = 900
_ARROWS = (Qt.Key.Key_Up, Qt.Key.Key_Down)


def thumbnail(project: Project, id_: int) -> Panel:
    curve = project.curve(project.star_of(id_))
    result, candidate = project.load(id_, curve)
    evidence = pipeline.evidence(curve, result, candidate.number, project.settings)
    fold = close_fold(evidence, unit_for(evidence))
    cloud, model, bins = fold.layers
    assert isinstance(cloud, Points) and isinstance(bins, Points)
    some = slice(None, None, ceil(cloud.x.size / POINTS) or 1)
    thinned = Points(cloud.x[some].copy(), cloud.y[some].copy())
    return replace(fold, layers=(thinned, model, replace(bins, size=3.0, error=None)))


class Tiles(QAbstractScrollArea):
    """It scrolls by whole rows, and prepares only the tiles in view and those just below."""

    def __init__(self, session: Session) -> None:
        super().__init__()
        self._session, self._cursor = session, session.candidates
        self._lane = Lane(self)
        self._folds: dict[Key, Panel] = {}
        self._columns = self._rows = 1
        self.setFrameShape(self.Shape.NoFrame)
        self.setVerticalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOn)
        self._cursor.reordered.connect(self._measure)
        self._cursor.moved.connect(self._follow)
        session.judged.connect(self.viewport().update)
        session.blind_changed.connect(self.viewport().update)
        session.files_changed.connect(self._folds.clear)

    @property
    def idle(self) -> bool:
        return not self._lane.busy

    def in_view(self, pages: int = 1) -> list[int]:
        first = self.verticalScrollBar().value() * self._columns
        return list(
            self._cursor.queue.ids[first : first + pages * self._rows * self._columns].tolist()
        )

    def select_page(self) -> None:
        ids = [id_ for id_ in self.in_view() if not self._cursor.table.value(id_, "label")]
        if ids:
            self._cursor.go(ids[-1], ids)

    def tile(self, index: int) -> QRectF:
        size = self.viewport().size()
        width, height = size.width() / self._columns, size.height() / self._rows
        down, across = divmod(index, self._columns)
        return QRectF(across * width, down * height, width, height).adjusted(2, 2, -2, -2)

    def _measure(self) -> None:
        size, line = self.viewport().size(), self.fontMetrics().height()
        self._columns = max(size.width() // (13 * line), 1)
        self._rows = max(size.height() // (9 * line), 1)
        bar = self.verticalScrollBar()
        bar.setRange(0, max(ceil(len(self._cursor.queue) / self._columns) - 1, 0))
        bar.setPageStep(self._rows)
        self.viewport().update()

    def _follow(self) -> None:
        if self._cursor.position is not None:
            bar, down = self.verticalScrollBar(), self._cursor.position // self._columns
            if not 0 <= down - bar.value() < self._rows:
                bar.setValue(down)
        self.viewport().update()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._measure()
        self._follow()

    def _fetch(self) -> None:
        if self.isVisible() and not self._lane.busy:
            keys = (version(self._cursor.table, id_) for id_ in self.in_view(pages=2))
            if key := next((key for key in keys if key not in self._folds), None):
                keep = partial(self._keep, key)
                job = partial(thumbnail, self._session.project, key[0])
                self._lane.run(
                    job, keep, lambda why: keep(Panel("", empty=why.rpartition(": ")[2]))
                )

    def _keep(self, key: Key, fold: Panel) -> None:
        self._folds[key] = fold
        for oldest in list(self._folds)[:-KEPT]:
            del self._folds[oldest]
        if key[0] in (ids := self.in_view()):
            self.viewport().update(self.tile(ids.index(key[0])).toAlignedRect())
        self._fetch()

    def paintEvent(self, event: QPaintEvent) -> None:
        with painting.guarded(), QPainter(self.viewport()) as painter:
            painter.fillRect(event.rect(), theme.colour(theme.current().frame))
            if not len(self._cursor.queue):
                painting.paint_reason(painter, QRectF(self.rect()), "The queue is empty.")
            for index, id_ in enumerate(self.in_view()):
                if (area := self.tile(index).toRect()).intersects(event.rect()):
                    painter.save()
                    painter.translate(area.topLeft())
                    self._paint_tile(painter, id_, QRectF(0, 0, area.width(), area.height()))
                    painter.restore()
        self._fetch()

    def _paint_tile(self, painter: QPainter, id_: int, area: QRectF) -> None:
        cursor, palette, line = self._cursor, theme.current(), painting.metrics().height()
        value = partial(cursor.table.value, id_)
        chosen = cursor.is_selected(id_)
        painter.fillRect(area, theme.colour(palette.selection if chosen else palette.paper))
        word = value("label") or ("" if self._session.blind else value("verdict"))
        notes = ((word, theme.WORD_ROLES[word]),) if word else ()
        painting.paint_title(painter, area.width(), self._session.name(id_), notes)
        period = value("period_days")
        figures = [
            "single" if isnan(period) else f"{period:.3f} d",
            number(value("depth_ppm"), ",.0f", "ppm"),
        ]
        caption = "   ".join([*figures, number(value("snr"), ".0f") + "σ"])
        painter.setPen(theme.colour(palette.muted))
        painter.drawText(QPointF(6, area.height() - 5), caption)
        box = area.adjusted(4, line + 6, -4, -line - 6)
        if (fold := self._folds.get(version(cursor.table, id_))) is not None and fold.layers:
            painter.setOpacity(0.35 if value("label") else 1.0)
            painting.paint_layers(painter, painting.View(fold, box, fold.x.limits, fold.y.limits))
            painter.setOpacity(1.0)
        else:
            painting.paint_reason(painter, box, fold.empty if fold else "…")
        if id_ == cursor.current:
            painter.setPen(QPen(theme.role_colour("transit"), 2))
            painter.drawRect(area.adjusted(1, 1, -1, -1))

    def _pick(self, point: QPointF, held: Qt.KeyboardModifier, again: bool = True) -> None:
        first = self.verticalScrollBar().value() * self._columns
        for index in range(len(self.in_view())):
            if self.tile(index).contains(point) and (
                again or first + index != self._cursor.position
            ):
                self._cursor.pick(first + index, held)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self._pick(event.position(), event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        self._pick(event.position(), Qt.KeyboardModifier.ShiftModifier, again=False)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        self._session.show_page("candidate")

    def event(self, event: QEvent) -> bool:
        # Here Up and Down move by a row of tiles, not by one candidate.
        overriding = event.type() == QEvent.Type.ShortcutOverride
        if overriding and isinstance(event, QKeyEvent) and event.key() in _ARROWS:
            event.accept()
            return True
        return super().event(event)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        steps: dict[int, int] = {
            Qt.Key.Key_Left: -1,
            Qt.Key.Key_Right: 1,
            Qt.Key.Key_Up: -self._columns,
            Qt.Key.Key_Down: self._columns,
            Qt.Key.Key_PageUp: -self._columns * self._rows,
            Qt.Key.Key_PageDown: self._columns * self._rows,
        }
        if event.key() in steps:
            extend = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            self._cursor.step(steps[event.key()], extend)
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self._session.show_page("candidate")


class GalleryView(QWidget):
    def __init__(self, session: Session) -> None:
        super().__init__()
        self.tiles = Tiles(session)
        hint = Caption()
        hint.show_text(
            "Drag or Shift+click to select, Ctrl+click to spare one, then press a label key."
        )
        page = button("Select the unlabelled in view", self.tiles.select_page)
        self.setLayout(column(row(page, hint, margin=3), self.tiles, spacing=0))
        self.setFocusProxy(self.tiles)
