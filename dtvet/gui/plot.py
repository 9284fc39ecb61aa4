"""The widget that shows one panel, with zoom, hover and selection."""

from dataclasses import replace
from typing import Any

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPoint, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QContextMenuEvent, QMouseEvent, QPainter, QPixmap, QResizeEvent

from dtvet.gui import painting, theme
from dtvet.panels.axis import Axis
from dtvet.panels.layers import Panel, Role


class Plot(pg.GraphicsView):
    """The wheel zooms, a drag pans, Shift and a drag selects, and a double click shows all again.

    Nothing is created when the panel changes, and a hidden plot does no work. Signals carry
    values in the axes' units.
    """

    clicked = Signal(float, float)
    hovered = Signal(float, float)
    unhovered = Signal()
    selected = Signal(QRectF)
    zoomed = Signal()
    menu_wanted = Signal(float, QPoint)

    def __init__(self, *, selects: bool = False, bare: bool = False, digits: int = 5) -> None:
        """A plain drag selects if `selects`. `bare` has no axes; `digits` is room for y ticks."""
        super().__init__(background=None)
        self.panel = Panel("")
        self.selects = selects
        self.band: QRectF | None = None  # the selection being dragged, in pixels
        self._bare, self._digits = bare, digits
        self._zoomed = False
        self._readout: tuple[tuple[str, Role], ...] = ()
        self._ahead: tuple[object, QPixmap] = None, QPixmap()
        self._box = _Box(self)
        self.addItem(self._box)
        self._box.sigRangeChangedManually.connect(self._on_zoom)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setViewportUpdateMode(self.ViewportUpdateMode.FullViewportUpdate)
        self.setCacheMode(self.CacheModeFlag.CacheNone)
        self.setAcceptDrops(False)
        self.setMinimumSize(60, 44)

    def show_panel(self, panel: Panel, keep_zoom: bool = False) -> None:
        if panel is not self.panel:
            self.panel = panel
            self._zoomed &= keep_zoom
            self._readout = ()
            self.viewport().update()

    def reset_zoom(self) -> None:
        self._zoomed = False
        self.viewport().update()
        self.zoomed.emit()

    def follow(self, other: Plot) -> None:
        """Show the same stretch of x as a plot that shares this one's axis."""
        self.begin_zoom()
        self._box.setXRange(*other.view().x, padding=0)
        self._zoomed = other._zoomed
        self.viewport().update()

    def view(self) -> painting.View:
        whole = self._whole(self.panel)
        if not self._zoomed:
            return whole
        x, y = self._box.viewRange()
        return replace(whole, x=tuple(x), y=tuple(y))

    def draw_ahead(self, panel: Panel) -> None:
        """Draw a panel that may be shown next, so that showing it is only a copy."""
        if self._ahead[0] != (look := self._look(panel)):
            picture = QPixmap(self.size() * self.devicePixelRatioF())
            picture.setDevicePixelRatio(self.devicePixelRatioF())
            picture.fill(theme.colour(theme.current().paper))
            with QPainter(picture) as painter:
                self._paint(painter, self._whole(panel), panel.notes)
            self._ahead = look, picture

    def values_at(self, point: QPointF) -> QPointF:
        view = self.view()
        across = (point.x() - view.box.left()) / view.box.width()
        up = (view.box.bottom() - point.y()) / view.box.height()
        return QPointF(
            float(self.panel.x.value(view.x[0] + across * (view.x[1] - view.x[0]))),
            float(self.panel.y.value(view.y[0] + up * (view.y[1] - view.y[0]))),
        )

    def begin_zoom(self) -> None:
        """The view box learns the ranges only when the user reaches for them."""
        view = self.view()
        self._box.setGeometry(view.box)
        self._box.setRange(xRange=view.x, yRange=view.y, padding=0)
        self._box.updateMatrix()

    def _on_zoom(self) -> None:
        self._zoomed = True
        self.viewport().update()
        self.zoomed.emit()

    def _look(self, panel: Panel) -> object:
        return panel, self.size(), self.devicePixelRatioF(), theme.current()

    def _area(self, panel: Panel) -> QRectF:
        sizes = painting.metrics()
        line = round(sizes.height())
        left = round(line + 6 + sizes.horizontalAdvance("0") * (self._digits + 0.4))
        below = 3 if panel.x.named == () else line + 5
        if self._bare:
            left, below = 6, 5
        width, height = self.width() - left - 7, self.height() - line - 7 - below
        return QRectF(left, line + 7, max(width, 1), max(height, 1))

    def _whole(self, panel: Panel) -> painting.View:
        box, x, y = self._area(panel), panel.x.limits, panel.y.limits
        if panel.square:
            scale = max((x[1] - x[0]) / box.width(), (y[1] - y[0]) / box.height()) / 2
            x = (sum(x) / 2 - scale * box.width(), sum(x) / 2 + scale * box.width())
            y = (sum(y) / 2 - scale * box.height(), sum(y) / 2 + scale * box.height())
        return painting.View(panel, box, x, y)

    def drawBackground(self, painter: QPainter, rect: QRectF) -> None:
        with painting.guarded():
            look, picture = self._ahead
            if not (self._zoomed or self._readout) and look == self._look(self.panel):
                painter.drawPixmap(0, 0, picture)
                return
            painter.fillRect(self.rect(), theme.colour(theme.current().paper))
            self._paint(painter, self.view(), self._readout or self.panel.notes)
            if self.band is not None:
                painter.fillRect(self.band, theme.role_colour("transit", 70))

    def _paint(
        self, painter: QPainter, view: painting.View, notes: tuple[tuple[str, Role], ...]
    ) -> None:
        panel = view.panel
        painting.paint_title(painter, self.width(), panel.title, notes)
        if not panel.layers:
            painting.paint_reason(painter, QRectF(self.rect()).adjusted(0, 14, 0, 0), panel.empty)
            return
        if not self._bare:
            painting.paint_axes(painter, view)
        painting.paint_layers(painter, view)

    def resizeEvent(self, event: QResizeEvent | None) -> None:
        super().resizeEvent(event)
        if event is not None:
            self._box.setGeometry(self._area(self.panel))

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        super().mouseMoveEvent(event)
        if self.panel.layers and self._area(self.panel).contains(event.position()):
            at = self.values_at(event.position())
            if not self._bare:
                x, y = _reading(self.panel.x, at.x(), 5), _reading(self.panel.y, at.y(), 3)
                self._readout = (x, "binned"), (y, "binned")
            self.hovered.emit(at.x(), at.y())
            self.viewport().update()

    def leaveEvent(self, event: QEvent) -> None:
        self._readout = ()
        self.unhovered.emit()
        self.viewport().update()

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        self.menu_wanted.emit(self.values_at(QPointF(event.pos())).x(), event.globalPos())


def _reading(axis: Axis, value: float, digits: int) -> str:
    return f"{value:.{digits + 2 * (abs(value) > 1000) + 3 * (abs(value) > 1e6)}g} {axis.label}"


class _Box(pg.ViewBox):
    """Turns the mouse into ranges for its plot."""

    def __init__(self, plot: Plot) -> None:
        super().__init__(enableMenu=False)
        self._plot = plot
        self.disableAutoRange()
        self.setLimits(minXRange=1e-6, minYRange=1e-6, maxXRange=1e9, maxYRange=1e9)

    def wheelEvent(self, event: Any, axis: int | None = None) -> None:
        plot = self._plot
        plot.begin_zoom()
        vertical = bool(event.modifiers() & Qt.KeyboardModifier.ControlModifier)
        super().wheelEvent(event, None if plot.panel.square or plot.selects else int(vertical))

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        plot = self._plot
        if event.isStart():
            shifted = bool(event.modifiers() & Qt.KeyboardModifier.ShiftModifier)
            if event.button() == Qt.MouseButton.LeftButton and shifted != plot.selects:
                plot.band = QRectF()
        if plot.band is None:
            plot.begin_zoom()
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        plot.band = band = QRectF(event.buttonDownScenePos(), event.scenePos()).normalized()
        if not plot.selects:
            band.setTop(self.y())
            band.setHeight(self.height())
        if event.isFinish():
            plot.band = None
            corners = plot.values_at(band.bottomLeft()), plot.values_at(band.topRight())
            plot.selected.emit(QRectF(*corners))
        plot.viewport().update()

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() != Qt.MouseButton.LeftButton:
            return
        event.accept()
        if event.double():
            self._plot.reset_zoom()
        elif self._plot.panel.layers:
            at = self._plot.values_at(event.scenePos())
            self._plot.clicked.emit(at.x(), at.y())
