"""The pixels at which each kind of layer, the axes and the title are drawn."""

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF

from dtvet.gui import theme
from dtvet.panels.axis import Axis
from dtvet.panels.layers import Image, Line, Marks, Panel, Points, Spans
from tests.gui.screen import (
    capture_pixels,
    capture_text,
    find_pixels,
    find_text,
    get_pixel_colour,
    get_role_colour,
    read_text,
)

X_AXIS, Y_AXIS = Axis("days", 10, 20), Axis("ppm", -100, 300)


def make_panel(*layers, **options):
    return Panel("Title", X_AXIS, Y_AXIS, layers, **options)


def locate_fraction(plot, x_fraction, y_fraction):
    """Return the pixel at these fractions of the plotting area, from its bottom left corner."""
    box = plot.view().box
    return QPointF(box.left() + x_fraction * box.width(), box.bottom() - y_fraction * box.height())


def locate_value(plot, x, y):
    return locate_fraction(plot, (x - 10) / 10, (y + 100) / 400)


def measure_extent(plot, role):
    """Return (min x, max x, min y, max y) of the pixels with the role's colour, in data units."""
    (x, y), box = find_pixels(plot, get_role_colour(role)), plot.view().box
    x = 10 + 10 * (x + 0.5 - box.left()) / box.width()
    y = -100 + 400 * (box.bottom() - y - 0.5) / box.height()
    return x.min(), x.max(), y.min(), y.max()


def find_coloured_pixels(plot):
    """Return the x and y indices of the pixels that are redder than any grid line or text."""
    pixels = capture_pixels(plot)
    return np.nonzero(pixels[..., 0] - pixels[..., 2] > 10)[::-1]


def test_point_is_drawn_at_its_value_with_its_diameter(show_plot):
    plot = show_plot(make_panel(Points(np.array([12.0]), np.array([220.0]), "bad", 10.0)))
    x, y = find_pixels(plot, get_role_colour("bad"))
    expected = locate_fraction(plot, 0.2, 0.8)
    assert (x.mean() + 0.5, y.mean() + 0.5) == pytest.approx(expected.toTuple(), abs=0.6)
    assert x.size == pytest.approx(np.pi * 5**2, rel=0.25)


def test_log_axes_space_decades_evenly(show_plot):
    axes = Axis("x", 1, 1e4, log=True), Axis("y", 1, 1e4, log=True)
    plot = show_plot(Panel("", *axes, (Points(np.array([10.0]), np.array([1e3]), "bad", 6.0),)))
    assert get_pixel_colour(plot, locate_fraction(plot, 0.25, 0.75)) == get_role_colour("bad")


def test_error_bar_extends_one_error_to_each_side(show_plot):
    points = Points(
        np.array([12.0, 17.0]), np.array([150.0, 0.0]), "bad", 3.0, np.array([80.0, np.nan])
    )
    plot = show_plot(make_panel(points))
    x, y = find_coloured_pixels(plot)
    is_first = x < locate_value(plot, 15, 0).x()
    expected = locate_value(plot, 12, 230).y(), locate_value(plot, 12, 70).y()
    assert (y[is_first].min(), y[is_first].max()) == pytest.approx(expected, abs=1.5)
    assert np.ptp(x[is_first]) <= 4 and np.ptp(y[~is_first]) <= 4


@pytest.mark.parametrize("point_count", [4000, 60_000])
def test_dense_points_fill_their_range_and_keep_an_outlier(show_plot, point_count):
    rng = np.random.default_rng(0)
    x = np.append(rng.uniform(11, 14, point_count), 19)
    y = np.append(rng.uniform(110, 190, point_count), -50)
    plot = show_plot(make_panel(Points(x, y, "bad"), Points(x - 50, y, "bad"), Points(x, y + 900)))
    x_min, x_max, y_min, y_max = measure_extent(plot, "bad")
    assert (x_min, x_max) == pytest.approx((11, 19), abs=0.05)
    assert (y_min, y_max) == pytest.approx((-50, 190), abs=3)
    assert find_pixels(plot, get_role_colour("bad"))[0].size > 3000


def test_line_joins_its_values_and_breaks_at_nan(show_plot):
    x, y = np.array([11, 13, np.nan, 17, 19.0]), np.array([-50, 250, np.nan, 250, 150.0])
    plot = show_plot(make_panel(Line(x, y, "bad", 5.0)))
    for value in ((11.5, 25), (12.5, 175), (18, 200)):
        assert get_pixel_colour(plot, locate_value(plot, *value)) == get_role_colour("bad")
    x, _ = find_coloured_pixels(plot)
    assert not any((x > locate_value(plot, 13.1, 0).x()) & (x < locate_value(plot, 16.9, 0).x()))
    assert get_pixel_colour(plot, locate_value(plot, 12.6, 30)) == theme.current().paper


@pytest.mark.parametrize("is_dashed", [False, True])
def test_line_has_its_width_and_style_and_is_clipped(show_plot, is_dashed):
    line = Line(np.array([0.0, 30.0]), np.array([150.0, 150.0]), "bad", 4.0, is_dashed)
    plot = show_plot(make_panel(line))
    (x, y), box = find_coloured_pixels(plot), plot.view().box
    assert box.left() <= x.min() and x.max() <= box.right()
    assert np.unique(y).size in (4, 5)
    assert (np.unique(x).size < 0.95 * box.width()) == is_dashed


def test_long_line_keeps_its_narrow_maximum_and_minimum(show_plot):
    x, y = np.linspace(10, 20, 7001), np.full(7001, 50.0)
    y[1403], y[5603] = 250, -50
    plot = show_plot(make_panel(Line(x, y, "bad")))
    x, y = find_coloured_pixels(plot)
    for index, value in ((y.argmin(), (12, 250)), (y.argmax(), (18, -50))):
        assert (x[index], y[index]) == pytest.approx(locate_value(plot, *value).toTuple(), abs=2.5)


def test_span_shades_its_interval_over_the_full_height(show_plot):
    plot = show_plot(make_panel(Spans(np.array([12.0, 30.0]), np.array([15.0, 40.0]), "bad")))
    x, y = find_coloured_pixels(plot)
    expected = (*locate_value(plot, 12, 300).toTuple(), *locate_value(plot, 15, -100).toTuple())
    assert (x.min(), y.min(), x.max(), y.max()) == pytest.approx(expected, abs=2)
    assert find_pixels(plot, get_role_colour("bad"))[0].size == 0


@pytest.mark.parametrize(("height", "expected"), [(0.25, (-100, 0)), (-0.25, (200, 300))])
def test_mark_rises_from_the_bottom_or_hangs_from_the_top(show_plot, height, expected):
    plot = show_plot(make_panel(Marks(np.array([5.0, 13.0, 25.0]), "bad", height)))
    extent = measure_extent(plot, "bad")
    assert extent[:2] == pytest.approx((13, 13), abs=0.03)
    assert extent[2:] == pytest.approx(expected, abs=2)


def test_mark_labels_are_beside_their_marks_and_never_overlap(show_plot):
    labels = ("outside", "first", "overlapping", "second", "overflowing")
    plot = show_plot(
        make_panel(Marks(np.array([5, 12, 12.1, 16, 19.9]), "bad", 0.5, False, labels))
    )
    assert [text for text in read_text(plot) if text in labels] == ["first", "second"]
    label, tip = find_text(plot, "second"), locate_value(plot, 16, 100)
    assert label.rect.topLeft().toTuple() == pytest.approx((tip.x() + 3, tip.y()), abs=1.5)
    assert label.colour == get_role_colour("bad")


def test_image_has_row_zero_at_the_bottom_and_scales_between_its_limits(show_plot):
    values = np.array([[10.0, 15.0, 99.0], [20.0, np.nan, -99.0]])
    axes = Axis("", -1, 3, named=()), Axis("", -1, 2, named=())
    plot = show_plot(Panel("", *axes, (Image(values, 10, 30),)))
    pixels = capture_pixels(plot)

    def get_rgb(x, y):
        point = locate_fraction(plot, (x + 1) / 4, (y + 1) / 3).toPoint()
        return pixels[point.y(), point.x()]

    for (x, y), fraction in {
        (0, 0): 0.0,
        (1, 0): 0.25,
        (2, 0): 1.0,
        (0, 1): 0.5,
        (2, 1): 0.0,
    }.items():
        expected = pg.colormap.get("cividis").map(fraction)[:3].astype(int)
        for offset in (-0.47, 0.47):
            assert get_rgb(x + offset, y + offset) == pytest.approx(expected, abs=4)
    for x, y in ((1, 1), (-0.53, 0), (2.53, 0), (0, -0.53), (0, 1.53)):
        assert get_rgb(x, y).tolist() == [255, 255, 255]


@pytest.mark.parametrize("y_high", [12, 40])
def test_square_panel_has_one_scale_and_is_centred(show_plot, y_high):
    view = show_plot(
        Panel("", X_AXIS, Axis("", 10, y_high), (Marks(np.array([12.0])),), square=True)
    ).view()
    x_range, y_range = np.ptp(view.x), np.ptp(view.y)
    assert x_range / view.box.width() == pytest.approx(y_range / view.box.height())
    assert (np.mean(view.x), np.mean(view.y)) == pytest.approx((15, 5 + y_high / 2))
    assert min(x_range / 10, y_range / (y_high - 10)) == pytest.approx(1)


def test_tick_labels_and_units_lie_outside_the_plotting_area_at_their_values(show_plot):
    plot = show_plot(make_panel(Marks(np.array([12.0]))))
    box, drawn = plot.view().box, {item.text: item.rect for item in capture_text(plot)}
    for text, value in (("−50", -50), ("100", 100), ("250", 250)):
        assert drawn[text].center().y() == pytest.approx(locate_value(plot, 10, value).y(), abs=2.5)
        assert box.left() - 8 < drawn[text].right() < box.left()
        assert get_pixel_colour(plot, locate_value(plot, 15, value + 20)) == theme.current().paper
        row = int(locate_value(plot, 15, value).y())
        assert capture_pixels(plot)[row - 1 : row + 2, 300].min() < 250
    for value in (11, 15, 18):
        assert drawn[str(value)].center().x() == pytest.approx(locate_value(plot, value, 0).x())
        assert drawn[str(value)].top() > box.bottom()
    assert drawn["days"].right() == pytest.approx(box.right()) and "20" not in drawn
    assert drawn["days"].top() > box.bottom() and drawn["Title"].bottom() < box.top()
    assert drawn["ppm"].center().y() == pytest.approx(box.center().y(), abs=1)
    assert drawn["ppm"].right() < drawn["−100"].left()
    assert all(QRectF(plot.rect()).contains(rect) for rect in drawn.values())


def test_bare_plot_draws_no_axes(show_plot):
    assert read_text(show_plot(make_panel(Marks(np.array([12.0]))), bare=True)) == ["Title"]


def test_notes_are_right_aligned_in_order_and_dropped_when_too_wide(show_plot):
    notes = (("first", "good"), ("second", "bad"), ("wide " * 40, "guide"))
    plot = show_plot(make_panel(notes=notes, empty="No data."))
    assert set(read_text(plot)) == {"Title", "first", "second", "No data."}
    title, first, second = (find_text(plot, text) for text in ("Title", "first", "second"))
    assert title.is_bold and title.rect.left() < 10
    assert first.rect.right() < second.rect.left() < second.rect.right() == pytest.approx(594)
    assert (first.colour, second.colour) == (get_role_colour("good"), get_role_colour("bad"))
    assert find_text(plot, "No data.").rect.center().toTuple() == pytest.approx((300, 200), abs=10)


def test_dashed_mark_has_gaps(show_plot):
    plot = show_plot(make_panel(Marks(np.array([13.0]), "bad", dashed=True)))
    _, y = find_coloured_pixels(plot)
    assert 0.5 < np.unique(y).size / plot.view().box.height() < 0.9
