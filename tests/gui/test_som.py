"""The map of transit shapes: its colourings, its marker, its template and its filter."""

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint

from tests.gui.catalogue import IDS, QUEUE_NAMES
from tests.gui.screen import find_pixels, get_role_colour, read_queue_names, read_text
from tests.vetter import (
    click,
    click_button,
    drag,
    hover_at_point,
    press,
    send_leave_event,
    settle,
    spot,
    wait_until,
)


@pytest.fixture
def som_view(catalogue_window):
    wait_until(lambda: catalogue_window.som.map.panel.layers)
    return catalogue_window.som


@pytest.fixture
def som(catalogue_window):
    return catalogue_window.session.project.models().som


def get_finite_cells(som_view):
    """Return the map's finite values, by (row, column)."""
    values = som_view.map.panel.layers[0].values
    return {
        (row, column): values[row, column]
        for row, column in np.argwhere(np.isfinite(values)).tolist()
    }


def test_map_shows_planet_fractions_and_marks_the_current_cell(catalogue_window, som_view, som):
    image = som_view.map.panel.layers[0]
    np.testing.assert_array_equal(image.values, som.planet_share)
    assert (image.low, image.high, som_view.map.panel.x.limits) == (0, 1, (-0.5, 19.5))
    for key, column, row in (("Home", 3, 2), ("End", 5, 6)):
        press(catalogue_window, key)
        settle(catalogue_window)
        x, y = find_pixels(som_view.map, get_role_colour("bad"))
        is_below_title = y > som_view.map.view().box.top()
        centre = x[is_below_title].mean(), y[is_below_title].mean()
        assert centre == pytest.approx(spot(som_view.map, column, row).toTuple(), abs=1.5)


def test_template_follows_the_pointer_and_returns_to_the_candidate(catalogue_window, som_view, som):
    _, candidate = catalogue_window.session.project.load(IDS["TIC 11"])
    row, column = np.unravel_index((som.planets * som.others).argmax(), som.planets.shape)
    hover_at_point(som_view.map, spot(som_view.map, column, row))
    line, points = som_view.template.panel.layers
    planet_count, other_count = som.planets[row, column], som.others[row, column]
    assert som_view.template.panel.title == f"Cell {20 * row + column}"
    assert (
        som_view.template.panel.notes[0][0]
        == f"{planet_count:.0f}/{planet_count + other_count:.0f}"
    )
    assert line.y.tolist() == som.templates[row, column].tolist() and points.y.size == 0
    send_leave_event(som_view.map)
    line, points = som_view.template.panel.layers
    assert read_text(som_view.template)[0] == "Cell 43"
    assert line.y.tolist() == som.templates[2, 3].tolist()
    assert points.y.tolist() == candidate.shape.tolist() and points.x.tolist() == list(range(20))


def test_density_is_logarithmic_and_replaces_planet_fractions_in_blind_mode(
    catalogue_window, som_view
):
    expected = pytest.approx({(2, 3): 1.0, (2, 4): 0.5, (6, 5): 0.5, (19, 0): 0.5})
    som_view.colouring.setCurrentText("Density")
    assert get_finite_cells(som_view) == expected
    som_view.colouring.setCurrentText("Planet share")
    assert len(get_finite_cells(som_view)) > 4
    press(catalogue_window, "B")
    assert get_finite_cells(som_view) == expected and read_text(som_view.map)[0] == "Density"
    assert read_text(som_view.template) == ["Cell 43"]


def test_label_colouring_is_the_planet_fraction_of_definite_labels(catalogue_window, som_view):
    som_view.colouring.setCurrentText("My labels")
    assert get_finite_cells(som_view) == {}
    press(catalogue_window, "P", "J", "U", "P", "E")
    assert get_finite_cells(som_view) == pytest.approx({(2, 3): 2 / 3, (6, 5): 0.0})


def test_chosen_cells_are_outlined_and_filter_the_queue_until_cleared(catalogue_window, som_view):
    window, plot = catalogue_window, som_view.map
    click(plot, spot(plot, 3, 2))
    assert read_queue_names(window) == ["TIC 11", "KIC 33", "my star"]
    outline = plot.panel.layers[1]
    assert [(np.nanmin(each), np.nanmax(each)) for each in (outline.x, outline.y)] == [
        (2.5, 3.5),
        (1.5, 2.5),
    ]
    click(plot, spot(plot, 3, 2))
    assert read_queue_names(window) == QUEUE_NAMES
    drag(plot, spot(plot, 4, 2), spot(plot, 5, 6))
    assert read_queue_names(window) == ["TIC 11 #2", "TIC 22"]
    click_button(window.queue, "Only 10 of the map's cells")
    assert read_queue_names(window) == QUEUE_NAMES


def test_drag_beyond_the_map_selects_only_its_cells(catalogue_window, som_view):
    plot = som_view.map
    drag(plot, spot(plot, 18, 1), spot(plot, 19, 0) + QPoint(60, 30))
    assert catalogue_window.session.candidates.queue.view.cells == [18, 19, 38, 39]
    drag(plot, spot(plot, 1, 18), spot(plot, 0, 19) - QPoint(60, 30))
    assert catalogue_window.session.candidates.queue.view.cells == [360, 361, 380, 381]
