"""Paints a panel with a few QPainter calls.

A plot item for each layer and pyqtgraph's own axes cost several milliseconds a panel, which the
sixteen panels of a candidate cannot afford.
"""

import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cache

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QLineF, QPointF, QRectF, Qt
from PySide6.QtGui import QFontMetricsF, QPainter, QPen

from dtvet.arrays import Floats
from dtvet.gui import theme
from dtvet.panels.layers import Image, Line, Marks, Panel, Points, Role, Spans
from dtvet.panels.palette import COLOUR_MAP

SMALL = 0.88  # the size of the text in plots, against the application's
CROWD = 2500  # above this many points in view, those that share a spot are drawn once
ANTIALIAS = QPainter.RenderHint.Antialiasing


@dataclass(frozen=True)
class View:
    """A panel's plotting area on the screen, and the axis positions at its edges."""

    panel: Panel
    box: QRectF
    x: tuple[float, float]
    y: tuple[float, float]

    def across(self, positions: Floats) -> Floats:
        scale = self.box.width() / (self.x[1] - self.x[0])
        return self.box.left() + (positions - self.x[0]) * scale

    def down(self, positions: Floats) -> Floats:
        scale = self.box.height() / (self.y[1] - self.y[0])
        return self.box.bottom() - (positions - self.y[0]) * scale

    def pixel_x(self, values: Floats) -> Floats:
        return self.across(self.panel.x.place(values))

    def pixel_y(self, values: Floats) -> Floats:
        return self.down(self.panel.y.place(values))


@cache
def metrics(bold: bool = False) -> QFontMetricsF:
    return QFontMetricsF(theme.font(SMALL, bold))


@contextmanager
def guarded() -> Iterator[None]:
    """Reports an error in painting. PySide 6.12 can crash on one that leaves a paint handler."""
    try:
        yield
    except Exception as error:
        sys.excepthook(type(error), error, error.__traceback__)


def paint_layers(painter: QPainter, view: View) -> None:
    painter.save()
    painter.setClipRect(view.box.toRect())
    painter.setFont(theme.font(SMALL))
    for layer in view.panel.layers:
        painter.setRenderHint(ANTIALIAS, False)
        match layer:
            case Points():
                _points(painter, view, layer)
            case Line() if np.isfinite(layer.x + layer.y).any():
                _line(painter, view, layer)
            case Spans():
                _spans(painter, view, layer)
            case Marks():
                _marks(painter, view, layer)
            case Image():
                _image(painter, view, layer)
    painter.restore()


def paint_axes(painter: QPainter, view: View) -> None:
    """Grid, ticks and units. A tick whose label would touch another's is left out."""
    panel, box, sizes, palette = view.panel, view.box, metrics(), theme.current()
    grid, texts = [], []
    ticks = panel.y.ticks(*view.y, min(int(box.height() / (1.15 * sizes.height())), 9))
    rows = view.down(np.array([place for place, _ in ticks])).tolist()
    for y, (_, text) in zip(rows, ticks, strict=True):
        grid.append(QLineF(box.left(), y, box.right(), y))
        middle = min(y, box.bottom() - 3) + sizes.capHeight() / 2
        texts.append((box.left() - 4 - sizes.horizontalAdvance(text), middle, text))
    baseline = box.bottom() + 3 + sizes.ascent()
    unit = box.right() - sizes.horizontalAdvance(panel.x.label)
    if panel.x.named != ():
        texts.append((unit, baseline, panel.x.label))
    ticks = panel.x.ticks(*view.x, min(int(box.width() / (2.6 * sizes.height())) + 2, 24))
    columns = view.across(np.array([place for place, _ in ticks])).tolist()
    free = box.left() - 14
    for x, (_, text) in zip(columns, ticks, strict=True):
        half = sizes.horizontalAdvance(text) / 2
        if x - half > free and x + half < unit - 5:
            grid.append(QLineF(x, box.bottom(), x, box.bottom() + 3))
            texts.append((x - half, baseline, text))
            free = x + half + 8
    painter.setPen(theme.colour(palette.rule, 150))
    painter.drawLines(grid)
    painter.setPen(theme.colour(palette.rule))
    painter.drawRect(box)
    painter.setFont(theme.font(SMALL))
    painter.setPen(theme.colour(palette.muted))
    for x, y, text in texts:
        painter.drawText(QPointF(x, y), text)
    label = sizes.elidedText(panel.y.label, Qt.TextElideMode.ElideRight, box.height() + 12)
    painter.save()
    painter.translate(2 + sizes.ascent(), box.center().y() + sizes.horizontalAdvance(label) / 2)
    painter.rotate(-90)
    painter.drawText(0, 0, label)
    painter.restore()


def paint_title(
    painter: QPainter, width: float, title: str, notes: tuple[tuple[str, Role], ...]
) -> None:
    """The title on the left, and on the right as many of the first notes as have room."""
    baseline = 3 + metrics().ascent()
    title = metrics(True).elidedText(title, Qt.TextElideMode.ElideRight, width - 10)
    painter.setFont(theme.font(SMALL, bold=True))
    painter.setPen(theme.colour(theme.current().text))
    painter.drawText(QPointF(6, baseline), title)
    painter.setFont(theme.font(SMALL))
    room = width - 12 - metrics(True).horizontalAdvance(title)
    needs = np.cumsum([metrics().horizontalAdvance(text) + 10 for text, _ in notes])
    shown = int(np.searchsorted(needs, room))
    x = width - 6
    for text, role in reversed(notes[:shown]):
        x -= metrics().horizontalAdvance(text)
        painter.setPen(theme.role_colour(role))
        painter.drawText(QPointF(x, baseline), text)
        x -= 10


def paint_reason(painter: QPainter, area: QRectF, reason: str) -> None:
    painter.setFont(theme.font(SMALL))
    painter.setPen(theme.colour(theme.current().muted))
    flags = Qt.AlignmentFlag.AlignCenter | Qt.TextFlag.TextWordWrap
    painter.drawText(area.adjusted(8, 0, -8, 0), flags, reason)


def _pen(role: Role, width: float = 1.0, alpha: int = 255, dashed: bool = False) -> QPen:
    style = Qt.PenStyle.DashLine if dashed else Qt.PenStyle.SolidLine
    return QPen(theme.role_colour(role, alpha), width, style)


def _points(painter: QPainter, view: View, layer: Points) -> None:
    box = view.box
    x, y = view.pixel_x(layer.x), view.pixel_y(layer.y)
    inside = (x >= box.left()) & (x <= box.right()) & (y >= box.top()) & (y <= box.bottom())
    if layer.error is not None:
        bars = np.flatnonzero(inside & np.isfinite(layer.error))
        reach = np.abs(view.pixel_y(layer.y + layer.error) - y)[bars].clip(0, box.height())
        painter.setPen(_pen(layer.role, alpha=140))
        ends = zip(x[bars].tolist(), y[bars].tolist(), reach.tolist(), strict=True)
        painter.drawLines([QLineF(a, b - half, a, b + half) for a, b, half in ends])
    x, y, size = x[inside], y[inside], layer.size
    cover = x.size / (box.width() * box.height()) if layer.role == "data" else 0.0
    if cover > 0.04 or x.size > CROWD:
        size = 1.0 if cover > 0.04 else min(size, 2.0)
        spots = np.full((int(box.right()) + 1, int(box.bottom()) + 1), -1, np.int32)
        column, row = (x / size).astype(np.intp), (y / size).astype(np.intp)
        spots[column, row] = order = np.arange(x.size)
        alone = spots[column, row] == order
        x, y = x[alone], y[alone]
    pen = _pen(layer.role, size, alpha=130 if cover > 0.5 else 255)
    if size > 2 and x.size < 600:
        pen.setCapStyle(Qt.PenCapStyle.RoundCap)
        painter.setRenderHint(ANTIALIAS)
    painter.setPen(pen)
    if x.size:
        painter.drawPoints(pg.functions.arrayToQPolygonF(x, y))


def _line(painter: QPainter, view: View, layer: Line) -> None:
    box = view.box
    x, y = view.pixel_x(layer.x), view.pixel_y(layer.y).clip(-1e5, 1e5)
    smooth = x.size < 500
    if not smooth:
        x, y = _envelope(x.clip(box.left() - 2, box.right() + 2), y)
    painter.setRenderHint(ANTIALIAS, smooth or x.size < 3000)
    alpha = 150 if layer.x.size > 8000 else 255  # so that a fast trend does not hide the points
    painter.setPen(_pen(layer.role, layer.width if smooth else 1.0, alpha, layer.dashed))
    painter.setBrush(Qt.BrushStyle.NoBrush)
    painter.drawPath(pg.arrayToQPath(x, y, connect="finite"))


def _envelope(x: Floats, y: Floats) -> tuple[Floats, Floats]:
    """The lowest and highest value in each column of pixels, so that no peak is lost."""
    first = np.flatnonzero(np.diff(np.floor(x), prepend=np.nan) != 0)
    if 2 * first.size >= x.size:
        return x, y
    extremes = np.column_stack((np.maximum.reduceat(y, first), np.minimum.reduceat(y, first)))
    return np.repeat(x[first], 2), extremes.ravel()


def _spans(painter: QPainter, view: View, layer: Spans) -> None:
    box = view.box
    left = view.pixel_x(layer.start).clip(box.left(), box.right())
    right = view.pixel_x(layer.end).clip(box.left(), box.right())
    painter.setPen(Qt.PenStyle.NoPen)
    painter.setBrush(theme.role_colour(layer.role, 34))
    ends = zip(left.tolist(), right.tolist(), strict=True)
    painter.drawRects([QRectF(a, box.top(), max(b - a, 1), box.height()) for a, b in ends if b > a])


def _marks(painter: QPainter, view: View, layer: Marks) -> None:
    box = view.box
    x = view.pixel_x(layer.x)
    inside = np.flatnonzero((x >= box.left()) & (x <= box.right()))
    root = box.bottom() if layer.height > 0 else box.top()
    tip = root - layer.height * box.height()
    painter.setPen(_pen(layer.role, alpha=150 if layer.dashed else 255, dashed=layer.dashed))
    painter.drawLines([QLineF(at, root, at, tip) for at in np.unique(np.rint(x[inside])).tolist()])
    painter.setPen(theme.role_colour(layer.role))
    free = box.left()
    for index in inside.tolist() if layer.labels else ():
        text = layer.labels[index]
        end = x[index] + 3 + metrics().horizontalAdvance(text)
        if x[index] >= free and end < box.right():
            painter.drawText(QPointF(x[index] + 3, min(root, tip) + metrics().ascent()), text)
            free = end


@cache
def _colour_table() -> np.ndarray:
    return np.asarray(pg.colormap.get(COLOUR_MAP).getLookupTable(nPts=256, alpha=True))


def _image(painter: QPainter, view: View, layer: Image) -> None:
    values = layer.values[::-1]
    share = (np.nan_to_num(values) - layer.low) / ((layer.high - layer.low) or 1.0)
    pixels = _colour_table()[(255 * share.clip(0, 1)).astype(np.intp)]
    pixels[np.isnan(values)] = 0
    left, right = view.pixel_x(np.array([-0.5, values.shape[1] - 0.5]))
    bottom, top = view.pixel_y(np.array([-0.5, values.shape[0] - 0.5]))
    image = pg.functions.ndarray_to_qimage(pixels, pg.QtGui.QImage.Format.Format_RGBA8888)
    painter.drawImage(QRectF(left, top, right - left, bottom - top), image)
