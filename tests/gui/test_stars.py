"""The page that lists every star."""

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from dtvet.project.project import Project
from tests.gui.catalogue import get_current_name
from tests.gui.screen import find_text, read_queue_names, read_rows, read_status, read_text
from tests.vetter import double_click, press, type_text, wait_until


def test_table_lists_every_star_in_name_order_with_its_values(catalogue_window):
    window = catalogue_window
    press(window, "4")
    rows = read_rows(window.stars.table)
    assert [row[0] for row in rows] == ["KIC 33", "TIC 11", "TIC 22", "TIC 44", "TIC 55", "my star"]
    assert rows[0][:8] == ["KIC 33", "transit", "0.87", "1", "0.800", "9.50", "5200", "0.80"]
    assert rows[1][:6] == ["TIC 11", "unknown", "2", "0.950", "11.00", "~1.00"]
    reason = "this project has no light curve of KIC 33"
    wait_until(lambda: read_text(window.stars.plot) == ["KIC 33", reason], 60)


def test_filter_key_filters_the_stars_and_not_the_queue(catalogue_window):
    window = catalogue_window
    press(window, "4", "/")
    type_text(window, "mag < 10")
    press(window, "Return")
    assert [row[0] for row in read_rows(window.stars.table)] == ["KIC 33"]
    assert "1 of 6 stars. Enter opens a star's candidate." in read_text(window.stars)
    press(window, "Ctrl+/")
    assert len(read_rows(window.stars.table)) == 6
    press(window, "1")
    assert len(read_queue_names(window)) == 5


def test_return_or_double_click_opens_the_first_candidate_of_a_star(catalogue_window):
    window, table = catalogue_window, catalogue_window.stars.table
    press(window, "End", "4", "Down", "Return")
    assert window.sheet.isVisible() and get_current_name(window) == "TIC 11"
    press(window, "4")
    double_click(table, find_text(table, "TIC 55").rect.center().toPoint())
    assert table.isVisible() and read_status(window) == "This star has no candidate."
    double_click(table, find_text(table, "TIC 22").rect.center().toPoint())
    assert window.sheet.isVisible() and get_current_name(window) == "TIC 22"


def test_plot_shows_the_light_curve_of_the_last_star_reached(window):
    plot = window.stars.plot
    press(window, "4", "Down", "Down", "Down")
    wait_until(lambda: plot.panel.layers, 60)
    curve = window.session.project.curve("SIM 0004")
    (points,) = [layer for layer in plot.panel.layers if hasattr(layer, "size")]
    assert read_text(plot)[0] == "SIM 0004" and points.x.tolist() == curve.time.tolist()
    assert np.corrcoef(points.y, curve.flux)[0, 1] > 0.999


def test_escape_clears_the_selection_of_stars(catalogue_window):
    window = catalogue_window
    press(window, "4", "Shift+Down", "Shift+Down")
    assert len(window.session.stars.selection) == 3
    press(window, "Escape")
    assert len(window.session.stars.selection) == 0


def test_other_vetters_labels_and_comments_are_shown_except_in_blind_mode(catalogue_window):
    window = catalogue_window
    colleague = Project.open(window.session.project.path, "vetter B")
    (id_,) = colleague.stars.find("KIC 33")
    colleague.annotations.set_star_label(id_, "variable")
    colleague.annotations.set_star_comment(id_, "spotted")
    window.session.refresh()
    press(window, "4", "Home")
    assert "vetter B: variable" in read_rows(window.stars.table)[0]
    assert "spotted" in read_text(window.stars)
    press(window, "B")
    assert not {"vetter B: variable", "spotted"} & set(read_text(window.stars))
