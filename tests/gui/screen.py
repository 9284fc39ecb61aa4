"""Reads what a widget displays: the text that it draws, and its pixels."""

from typing import NamedTuple
from unittest.mock import patch

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF
from PySide6.QtGui import QColor, QFontMetricsF, QHelpEvent, QImage, QPainter
from PySide6.QtWidgets import QApplication, QLabel, QProgressBar, QToolTip

from dtvet.gui import theme


class DrawnText(NamedTuple):
    text: str
    rect: QRectF  # in the coordinates of the widget that drew it
    colour: str
    is_bold: bool


def capture_text(widget):
    """Repaint `widget`, and return a DrawnText for each non-empty call of QPainter.drawText."""
    drawn, draw_text = [], QPainter.drawText

    def record_text(painter, *arguments):
        *geometry, text = arguments
        if len(geometry) == 5:
            geometry = QRectF(*geometry[:4]), geometry[4]
        if isinstance(geometry[0], QPointF | int):
            metrics, baseline = QFontMetricsF(painter.font()), QPointF(*geometry)
            rect = QRectF(0, -metrics.ascent(), metrics.horizontalAdvance(text), metrics.height())
            rect.translate(baseline)
        else:
            rect = painter.boundingRect(QRectF(geometry[0]), geometry[1], text)
        if text:
            rect, colour = painter.transform().mapRect(rect), painter.pen().color().name()
            drawn.append(DrawnText(text, rect, colour, painter.font().bold()))
        draw_text(painter, *arguments)

    QApplication.processEvents()
    with patch.object(QPainter, "drawText", record_text):
        widget.grab()
    return drawn


def read_text(widget):
    return [item.text for item in capture_text(widget)]


def find_text(widget, text):
    """Return the first DrawnText of `widget` that equals `text`."""
    drawn = capture_text(widget)
    matches = [item for item in drawn if item.text == text]
    assert matches, f"{text!r} is not in {[item.text for item in drawn]}"
    return matches[0]


def read_rows(widget):
    """Return the drawn text as rows from top to bottom, each from left to right."""
    rows = {}
    for item in sorted(capture_text(widget), key=lambda item: item.rect.left()):
        rows.setdefault(round(item.rect.top()), []).append(item.text)
    return [rows[top] for top in sorted(rows)]


def read_labels(widget):
    return [label.text() for label in widget.findChildren(QLabel) if label.isVisible()]


def read_tooltip(widget, point):
    viewport = widget.viewport()
    event = QHelpEvent(QEvent.Type.ToolTip, point, viewport.mapToGlobal(point))
    QApplication.sendEvent(viewport, event)
    text = QToolTip.text()
    QToolTip.hideText()
    return text


def read_status(window):
    return window.status.message.text


def read_banner(window):
    """Return the banner's text, or an empty string while it is hidden."""
    return window.banner.label.text() if window.banner.isVisible() else ""


def read_percentage(widget):
    return widget.findChild(QProgressBar).value()


def read_queue_names(window):
    return [row[0] for row in read_rows(window.queue.table)]


def capture_pixels(widget):
    """Return RGB values, indexed by [y, x]."""
    QApplication.processEvents()
    image = widget.grab().toImage().convertToFormat(QImage.Format.Format_RGB32)
    pixels = np.frombuffer(image.constBits(), np.uint8).reshape(image.height(), -1, 4)
    return pixels[..., 2::-1].astype(int)


def get_pixel_colour(widget, point):
    return QColor(*capture_pixels(widget)[round(point.y()), round(point.x())].tolist()).name()


def get_role_colour(role):
    return theme.current().roles[role]


def find_pixels(widget, colour, tolerance=12):
    """Return the x and y indices of the pixels within `tolerance` of `colour` in each channel."""
    distance = np.abs(capture_pixels(widget) - QColor(colour).getRgb()[:3]).max(axis=2)
    return np.nonzero(distance <= tolerance)[::-1]
