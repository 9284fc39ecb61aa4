"""The overview's scatter plot, period histogram and progress list."""

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QCheckBox

from dtvet.panels.layers import Points
from tests.gui.catalogue import QUEUE_NAMES, get_current_name, get_selected_names
from tests.gui.screen import (
    get_pixel_colour,
    get_role_colour,
    read_queue_names,
    read_rows,
    read_text,
)
from tests.vetter import click, click_button, drag, press, spot, turn_wheel


@pytest.fixture
def overview(catalogue_window, desktop):
    press(catalogue_window, "3")
    desktop.processEvents()
    return catalogue_window.overview


def get_colour_at(plot, x, y):
    return get_pixel_colour(plot, spot(plot, x, y) - QPoint(1, 1))


def get_points(plot, role):
    """Return the finite (x, y) pairs that are drawn in the role's colour."""
    layers = [each for each in plot.panel.layers if isinstance(each, Points) and each.role == role]
    return {
        (x, y) for each in layers for x, y in zip(each.x, each.y, strict=True) if np.isfinite(x + y)
    }


def test_scatter_plots_radius_against_period_coloured_by_label(catalogue_window, overview):
    plot = overview.scatter
    press(catalogue_window, "P", "End", "E")
    assert (plot.panel.x.label, plot.panel.y.label) == ("Period (d)", "Radius (R⊕)")
    assert plot.panel.x.log and plot.panel.y.log
    assert get_colour_at(plot, 2.5, 2.0) == get_role_colour("transit")
    assert get_colour_at(plot, 0.75, 16.0) == get_role_colour("bad")
    assert get_points(plot, "binned") == {(120.25, 3.5), (16.0, 9.0)}
    assert (7.0, 1.0) in get_points(plot, "data")


def test_choosing_columns_changes_each_axis_and_its_scale(catalogue_window, overview):
    plot = overview.scatter
    turn_wheel(plot, spot(plot, 3, 3), 2)
    overview.up.setCurrentText("Score")
    overview.across.setCurrentText("S/N")
    assert (plot.panel.x.log, plot.panel.y.log) == (True, False)
    assert plot.view().x == plot.panel.x.limits
    assert get_points(plot, "binned") == {(31, 0.95), (12, 0.8), (9, 0.6), (18, 0.45), (55, 0.3)}
    max(overview.findChildren(QCheckBox), key=QCheckBox.x).click()
    assert (plot.panel.x.log, plot.panel.y.log) == (False, False)
    press(catalogue_window, "B")
    assert "The scores are hidden for blind vetting." in read_text(plot)
    assert not any("PC" in text for text in read_text(overview.progress))


def test_click_goes_to_a_nearby_candidate_and_marks_it(catalogue_window, overview):
    window, plot = catalogue_window, overview.scatter
    click(plot, spot(plot, 16.0, 9.0) + QPoint(8, 8))
    assert get_current_name(window) == "TIC 11"
    click(plot, spot(plot, 16.0, 9.0) + QPoint(5, -5))
    assert get_current_name(window) == "my star"
    vertical, horizontal = plot.panel.layers[:2]
    assert (vertical.x.tolist(), horizontal.y.tolist()) == ([16.0], [9.0, 9.0])
    assert overview.histogram.panel.layers[-1].x.tolist() == [16.0]
    click(plot, spot(plot, 7.0, 1.0))
    assert get_current_name(window) == "TIC 44"


def test_drag_selects_queue_rows_and_the_button_filters_to_them(catalogue_window, overview):
    window, plot = catalogue_window, overview.scatter
    for corners, expected in (
        (((2.0, 3.0), (130.0, 5.0)), {"TIC 11 #2"}),
        (((30.0, 1.5), (60.0, 12.0)), set()),
        (((1.5, 0.95), (30.0, 17.0)), {"TIC 11", "my star"}),
    ):
        drag(plot, *(spot(plot, *corner) for corner in corners))
        assert get_selected_names(window) == expected
    assert get_points(plot, "good") == {(2.5, 2.0), (16.0, 9.0)}
    click_button(overview, "Only the selection")
    assert read_queue_names(window) == ["TIC 11", "my star"] and not get_selected_names(window)
    click_button(window.queue, "Only the selection")
    assert read_queue_names(window) == QUEUE_NAMES
    drag(overview.histogram, spot(overview.histogram, 1.5), spot(overview.histogram, 30.0))
    click_button(overview, "Only the selection")
    assert read_queue_names(window) == ["TIC 11", "my star"]
    press(window, "Ctrl+/")
    assert read_queue_names(window) == QUEUE_NAMES


def test_histogram_counts_all_periods_and_those_in_the_queue(overview):
    panel = overview.histogram.panel
    all_periods = [0.75, 2.5, 7.0, 16.0, 120.25]
    expected = {"data": all_periods, "transit": [0.75, 2.5, 16.0, 120.25]}
    assert dict(panel.notes) == {"all": "data", "in the queue": "transit"}
    assert panel.x.log and panel.y.low == 0 and panel.y.high > 1
    for line in panel.layers[:2]:
        edges, counts = line.x[::2], line.y[1:-1:2]
        assert counts.tolist() == np.histogram(expected[line.role], edges)[0].tolist()
        assert counts.sum() == len(expected.pop(line.role))


def test_progress_counts_labels_verdicts_and_stars(catalogue_window, overview):
    press(catalogue_window, "P", "J", "P")
    assert read_rows(overview.progress) == [
        ["Labelled", "3 of 5"],
        ["planet", "2"],
        ["binary", "0"],
        ["variable", "0"],
        ["junk", "1"],
        ["unsure", "0"],
        ["Candidates", "6"],
        ["PC planet candidate", "3"],
        ["FP false positive", "2"],
        ["FA false alarm", "1"],
        ["Stars", "6"],
    ]
    fractions = {fact.name: fact.bar for fact in overview.progress.facts}
    assert (fractions["planet"], fractions["PC planet candidate"]) == (0.4, 0.5)
