"""Zoom, pan, hover and selection in one plot."""

from dataclasses import replace

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint, Qt

from dtvet.gui import theme
from dtvet.panels.axis import Axis
from dtvet.panels.layers import Panel, Points
from tests.gui.screen import get_pixel_colour, get_role_colour, read_text
from tests.vetter import (
    click,
    double_click,
    drag,
    hover_at_point,
    send_leave_event,
    spot,
    turn_wheel,
)

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
PANEL = Panel(
    "Title",
    Axis("days", 10, 20),
    Axis("ppm", -100, 300),
    (Points(np.array([13.0]), np.array([150.0]), "bad", 8.0),),
    (("note", "good"),),
)


def get_ranges(plot):
    return (*plot.view().x, *plot.view().y)


def test_click_reports_the_values_under_the_pointer(show_plot):
    plot, clicks = show_plot(PANEL), []
    plot.clicked.connect(lambda x, y: clicks.append((x, y)))
    click(plot, spot(plot, 12, 220))
    assert clicks == [pytest.approx((12, 220), rel=0.005)]


def test_hover_replaces_the_notes_with_the_values_until_the_pointer_leaves(show_plot):
    plot = show_plot(replace(PANEL, x=Axis("BJD", 2458000, 2458001)))
    hover_at_point(plot, spot(plot, 2458000.25, 220))
    readings = [text.split() for text in read_text(plot) if " " in text]
    values = {unit: float(value) for value, unit in readings}
    assert values == {"BJD": pytest.approx(2458000.25, abs=0.002), "ppm": pytest.approx(220, abs=1)}
    assert "note" not in read_text(plot)
    send_leave_event(plot)
    assert "note" in read_text(plot)
    hover_at_point(plot, QPoint(2, 2))
    assert "note" in read_text(plot)


def test_wheel_zooms_x_about_the_pointer_and_double_click_resets(show_plot):
    plot = show_plot(PANEL)
    plot.draw_ahead(PANEL)
    pointer = spot(plot, 12, 0)
    turn_wheel(plot, pointer, 2)
    x_min, x_max, *y_range = get_ranges(plot)
    assert x_max - x_min < 8 and y_range == pytest.approx([-100, 300])
    assert (12 - x_min) / (x_max - x_min) == pytest.approx(0.2, abs=0.005)
    assert get_pixel_colour(plot, spot(plot, 13, 150)) == get_role_colour("bad")
    double_click(plot, pointer)
    assert get_ranges(plot) == (10, 20, -100, 300)


def test_control_wheel_zooms_y_about_the_pointer(show_plot):
    plot = show_plot(PANEL)
    turn_wheel(plot, spot(plot, 12, 200), 2, CONTROL)
    *x_range, y_min, y_max = get_ranges(plot)
    assert y_max - y_min < 320 and x_range == pytest.approx([10, 20])
    assert (200 - y_min) / (y_max - y_min) == pytest.approx(0.75, abs=0.005)


def test_wheel_zooms_both_axes_of_a_selecting_plot(show_plot):
    plot = show_plot(PANEL, selects=True)
    turn_wheel(plot, spot(plot, 12, 200), 2)
    x_min, x_max, y_min, y_max = get_ranges(plot)
    assert (x_max - x_min) / 10 == pytest.approx((y_max - y_min) / 400) and x_max - x_min < 8


@pytest.mark.parametrize("selects", [False, True])
def test_drag_pans_with_the_pointer(show_plot, selects):
    plot = show_plot(PANEL, selects=selects)
    modifiers = SHIFT if selects else Qt.KeyboardModifier.NoModifier
    drag(plot, spot(plot, 12, 0), spot(plot, 15, 100), modifiers)
    assert plot.view().x == pytest.approx((7, 17), abs=0.05)
    assert plot.view().y == pytest.approx((-200, 200), abs=2)


@pytest.mark.parametrize(("selects", "y_range"), [(False, (-100, 300)), (True, (0, 200))])
def test_selection_reports_ordered_values(show_plot, selects, y_range):
    plot, areas = show_plot(PANEL, selects=selects), []
    plot.selected.connect(areas.append)
    modifiers = Qt.KeyboardModifier.NoModifier if selects else SHIFT
    drag(plot, spot(plot, 17, 200), spot(plot, 12, 0), modifiers)
    (area,) = areas
    assert (area.left(), area.right()) == pytest.approx((12, 17), abs=0.03)
    assert (area.top(), area.bottom()) == pytest.approx(y_range, abs=2)
    assert get_ranges(plot) == (10, 20, -100, 300)
    assert get_pixel_colour(plot, spot(plot, 15.5, 120)) == "#ffffff"


def test_new_panel_resets_the_zoom_unless_asked_to_keep_it(show_plot):
    plot = show_plot(PANEL)
    turn_wheel(plot, spot(plot, 12), 2)
    zoomed = get_ranges(plot)
    plot.show_panel(replace(PANEL), keep_zoom=True)
    assert get_ranges(plot) == zoomed
    plot.show_panel(replace(PANEL))
    assert get_ranges(plot) == (10, 20, -100, 300) != zoomed


def test_prerendered_panel_is_not_used_after_a_resize_or_a_theme_change(show_plot):
    plot = show_plot(PANEL)
    plot.draw_ahead(PANEL)
    plot.resize(400, 300)
    assert get_pixel_colour(plot, spot(plot, 13, 150)) == get_role_colour("bad")
    plot.draw_ahead(PANEL)
    theme.apply(dark=True)
    assert get_pixel_colour(plot, QPoint(1, 1)) == theme.current().paper != "#ffffff"
