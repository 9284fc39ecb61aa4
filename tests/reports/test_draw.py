"""Where each kind of layer lands in a rendered report."""

import numpy as np
import pytest
from matplotlib import colormaps
from matplotlib.figure import Figure

from dtvet.panels.axis import Axis, skipping
from dtvet.panels.layers import Image, Line, Marks, Panel, Points, Spans
from dtvet.panels.layout import LAYOUT
from dtvet.panels.palette import COLOUR_MAP, LIGHT
from dtvet.reports.draw import draw_panels
from tests.reports.rendering import find_pixel_rows_and_columns, render_figure

PIXELS_PER_POINT = 2
BOX = (30, 50, 680, 480)  # left, top, width and height, in points
X_AXIS, Y_AXIS = Axis("hours", -10, 10), Axis("ppm", -400, 100)
IMAGE_VALUES = np.array([[0.0, 2, 4], [6, np.nan, 10]])
SEASONS = skipping(np.array([0.0, 700]), np.array([40.0, 740]), 20)


def make_panels():
    array = np.array
    return {name: Panel(name, empty="No data.") for name in LAYOUT} | {
        "fold": Panel(
            "Points",
            X_AXIS,
            Y_AXIS,
            (
                Points(array([-5.0]), array([-300.0]), "bad", 8.0),
                Points(array([6.0]), array([-100.0]), "good", 4.0, array([50.0])),
                Line(array([-8.0, -2]), array([-150.0, 50]), "model", 4.0),
            ),
            notes=(("first", "transit"), ("second", "other")),
        ),
        "light_curve": Panel(
            "Seasons",
            Axis("days", 0, 740, knots=SEASONS),
            Y_AXIS,
            (
                Spans(array([30.0]), array([710.0]), "bad"),
                Points(array([730.0]), array([0.0]), "good", 8.0),
            ),
        ),
        "bls": Panel(
            "Marks",
            Axis("days", 0.1, 1000, log=True),
            Y_AXIS,
            (
                Marks(array([1.0]), "good", 0.25),
                Marks(array([100.0]), "bad", -0.4, dashed=True, labels=("2P",)),
            ),
        ),
        "full_fold": Panel(
            "Order",
            X_AXIS,
            Y_AXIS,
            (
                Points(array([0.0]), array([-150.0]), "bad", 4.0),
                Line(array([-5.0, 5]), array([-150.0, -150]), "good", 12.0),
            ),
            notes=(
                ("a note much too long to fit between the title and the right edge " * 2, "bad"),
            ),
        ),
        "difference": Panel(
            "Image",
            Axis("", -0.5, 2.5),
            Axis("", -0.5, 1.5),
            (Image(IMAGE_VALUES, -2, 12),),
            square=True,
        ),
    }


class Rendering:
    def __init__(self):
        self.figure = Figure((10, 7.5), dpi=72 * PIXELS_PER_POINT)
        draw_panels(self.figure, make_panels(), BOX)
        self.image = render_figure(self.figure)
        self.axes = dict(zip(LAYOUT, self.figure.axes, strict=True))

    def crop_panel(self, name):
        left, bottom, right, top = np.rint(self.axes[name].bbox.extents).astype(int)
        return self.image[len(self.image) - top : len(self.image) - bottom, left:right]

    def locate_role(self, name, role, alpha=1.0):
        """Return the role's pixels as fractions of the plot area, from its bottom left corner."""
        image = self.crop_panel(name)
        rows, columns = find_pixel_rows_and_columns(image, role, alpha)
        return (columns + 0.5) / image.shape[1], 1 - (rows + 0.5) / image.shape[0]

    def get_segment(self, name, index):
        """Return the ends of a vertical line as fractions of the plot area."""
        axes = self.axes[name]
        collection = axes.collections[index]
        (segment,) = collection.get_segments()
        return (collection.get_transform() - axes.transAxes).transform(segment).ravel()


@pytest.fixture(scope="module")
def rendering():
    return Rendering()


@pytest.mark.parametrize("name", [name for name in LAYOUT if name != "difference"])
def test_plot_area_fills_its_layout_cell(rendering, name):
    left, top, width, height = np.array(LAYOUT[name]) * np.tile(BOX[2:], 2) + [*BOX[:2], 0, 0]
    x0, y0, x1, y1 = rendering.axes[name].bbox.extents / PIXELS_PER_POINT
    margins = np.array([x0 - left, 540 - y1 - top, left + width - x1, top + height - (540 - y0)])
    assert (margins > [20, 7, 0, 8]).all() and (margins < [30, 12, 6, 22]).all()


def test_points_land_at_their_values(rendering):
    x, y = rendering.locate_role("fold", "bad")
    assert (x.mean(), y.mean()) == pytest.approx((0.25, 0.2), abs=0.006)


def test_error_bar_spans_one_error_on_each_side(rendering):
    assert rendering.get_segment("fold", 0) == pytest.approx([0.8, 0.5, 0.8, 0.7])


def test_line_rises_between_its_values(rendering):
    x, y = rendering.locate_role("fold", "model")
    assert (x.min(), x.max()) == pytest.approx((0.1, 0.4), abs=0.006)
    assert np.polyval(np.polyfit(x, y, 1), [0.1, 0.4]) == pytest.approx([0.5, 0.9], abs=0.01)


def test_spans_and_points_follow_axis_that_skips_gap(rendering):
    x, y = rendering.locate_role("light_curve", "bad", alpha=0.13)
    assert (x.min(), x.max()) == pytest.approx((0.3, 0.7), abs=0.003)
    assert (y.min(), y.max()) == pytest.approx((0, 1), abs=0.03)
    x, y = rendering.locate_role("light_curve", "good")
    assert (x.mean(), y.mean()) == pytest.approx((0.9, 0.8), abs=0.015)


def test_marks_rise_from_bottom_or_hang_from_top_of_log_axis(rendering):
    assert rendering.get_segment("bls", 0) == pytest.approx([0.25, 0, 0.25, 0.25])
    assert rendering.get_segment("bls", 1) == pytest.approx([0.75, 0.6, 0.75, 1])
    axes = rendering.axes["bls"]
    assert [each.get_linestyle()[0][1] is not None for each in axes.collections] == [False, True]
    (label,) = axes.texts
    left, _, _, top = label.get_window_extent().transformed(axes.transAxes.inverted()).extents
    assert label.get_text().strip() == "2P" and left == pytest.approx(0.75, abs=0.01)
    assert 0.9 < top < 1


def test_later_layer_covers_earlier_layer(rendering):
    assert rendering.locate_role("full_fold", "good")[0].size > 100
    assert rendering.locate_role("full_fold", "bad")[0].size == 0


def test_image_has_square_pixels_and_row_zero_at_bottom(rendering):
    image = rendering.crop_panel("difference")
    height, width, _ = image.shape
    assert width / height == pytest.approx(1.5, rel=0.02)
    centres = image[np.ix_([3 * height // 4, height // 4], np.array([1, 3, 5]) * width // 6)]
    expected = colormaps[COLOUR_MAP]((IMAGE_VALUES + 2) / 14)[..., :3]
    expected[1, 1] = 1  # NaN is blank
    np.testing.assert_allclose(centres, expected, atol=0.01)


def test_tick_labels_are_at_their_values(rendering):
    axes = rendering.axes["fold"]
    for index, (axis, scale) in enumerate(((axes.xaxis, X_AXIS), (axes.yaxis, Y_AXIS))):
        values = np.array(
            [float(each.get_text().replace("−", "-")) for each in axis.get_ticklabels()]
        )
        positions = np.outer(axis.get_ticklocs(), [1, 1])
        fractions = (axes.transData - axes.transAxes).transform(positions)[:, index]
        assert values.size >= 5 and axis.get_label_text() == scale.label
        assert fractions == pytest.approx((values - scale.low) / (scale.high - scale.low))


def test_title_and_notes_are_in_order_above_plot_area(rendering):
    texts = {text.get_text(): text for text in rendering.figure.texts}
    title, first, second = (texts[key].get_window_extent() for key in ("Points", "first", "second"))
    area = rendering.axes["fold"].bbox
    assert (title.x0, second.x1) == pytest.approx((area.x0, area.x1), abs=4)
    assert title.x1 < first.x0 < first.x1 < second.x0
    assert all(area.y1 < each.y0 < area.y1 + 8 for each in (title, first, second))
    assert texts["first"].get_color() == LIGHT.roles["transit"]
    assert not any("too long" in text for text in texts)


def test_only_large_point_clouds_are_rasterised():
    layers = tuple(Points(np.zeros(count), np.zeros(count)) for count in (100, 10000))
    figure = Figure((10, 7.5))
    draw_panels(figure, make_panels() | {"light_curve": Panel("", layers=layers)}, BOX)
    assert [line.get_rasterized() for line in figure.axes[0].lines] == [False, True]


def test_empty_panel_shows_reason(rendering):
    assert [text.get_text() for text in rendering.axes["odd"].texts] == ["No data."]
