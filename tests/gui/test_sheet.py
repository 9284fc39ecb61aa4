"""The candidate page: which panels it shows, where, and what it says while it has none."""

import threading

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint, Qt

from dtvet import pipeline
from dtvet.panels.layers import Image
from dtvet.panels.layout import LAYOUT
from dtvet.panels.sheet import candidate_panels
from tests import fakeproject
from tests.gui.screen import capture_pixels, read_labels, read_text
from tests.ioproducts import pixel_file, spoc
from tests.vetter import (
    choose_popup_item,
    double_click,
    open_context_menu,
    open_window,
    press,
    settle,
    spot,
    turn_wheel,
    wait_until,
)


def get_visible_plots(window):
    return {name for name, plot in window.sheet.plots.items() if plot.isVisible()}


def choose_plot_item(plot, text):
    return choose_popup_item(lambda: open_context_menu(plot, QPoint(90, 40)), text)


def test_every_panel_shows_the_current_candidate_or_a_final_reason(window):
    project = window.session.project
    expected_reasons = {
        "difference": "Needs the star's pixel file.",
        "background": "The file holds no background.",
    }
    for star_id in ("SIM 0001", "SIM 0002", "SIM 0003"):  # a planet, a binary and a false alarm
        window.session.find(star_id)
        settle(window)
        expected = candidate_panels(
            project.curve(star_id), project.get_result(star_id), 1, project.settings
        )
        assert not window.sheet.notice.isVisible() and get_visible_plots(window) == set(LAYOUT)
        reasons = {
            name: plot.panel.empty
            for name, plot in window.sheet.plots.items()
            if not plot.panel.layers
        }
        assert reasons.pop("sector_depths") == expected["sector_depths"].empty
        assert reasons == expected_reasons
        for name, plot in window.sheet.plots.items():
            assert (plot.panel.title, plot.panel.notes) == (
                expected[name].title,
                expected[name].notes,
            )
            assert plot.panel.y.limits == pytest.approx(expected[name].y.limits, rel=1e-3), name
        assert expected_reasons["difference"] in read_text(window.sheet.plots["difference"])


def test_slow_panels_say_computing_and_then_report_their_failure(desktop, survey, monkeypatch):
    release = threading.Event()

    def fail_when_released(*_):
        release.wait(300)
        raise ZeroDivisionError("injected")

    monkeypatch.setattr(pipeline, "periodograms", fail_when_released)
    window = open_window(survey, size=(1920, 1080))
    plots = window.sheet.plots
    try:
        wait_until(lambda: plots["fold"].panel.layers)
        assert "Computing…" in read_text(plots["arima"]) and plots["tcf"].panel.layers
    finally:
        release.set()
    settle(window)
    assert "an error in dtvet (ZeroDivisionError: injected)" in read_text(plots["arima"])
    assert plots["fold"].panel.layers and not window.sheet.notice.isVisible()


def test_previous_panels_are_cleared_while_the_next_candidate_loads(window, monkeypatch):
    release, compute_evidence = threading.Event(), pipeline.evidence
    settle(window)
    monkeypatch.setattr(
        pipeline, "evidence", lambda *arguments: release.wait(300) and compute_evidence(*arguments)
    )
    try:
        press(window, "End")
        assert not any(plot.panel.layers for plot in window.sheet.plots.values())
        cursor = window.session.candidates
        assert read_text(window.headline)[0] == cursor.table.value(cursor.current, "star_id")
        wait_until(lambda: read_labels(window.sheet) == ["Reading the light curve…"], 60)
    finally:
        release.set()
    settle(window)
    assert window.sheet.plots["fold"].panel.layers and not read_labels(window.sheet)


def test_difference_image_is_brightest_at_the_eclipsed_star(desktop, tmp_path):
    inputs = spoc(tmp_path / "in" / "star_lc.fits"), pixel_file(tmp_path / "in" / "star_tp.fits")
    fakeproject.run_here(tmp_path / "project", *inputs)
    window = open_window(tmp_path / "project", size=(1920, 1080))
    settle(window)
    plot = window.sheet.plots["difference"]
    choose_plot_item(plot, "Enlarge")
    image = plot.panel.layers[0]
    assert isinstance(image, Image) and image.values[3, 5] == pytest.approx(100, rel=0.15)
    pixels = capture_pixels(plot)
    points = {
        (row, column): spot(plot, column + 0.35, row + 0.35)
        for row in range(1, 6)
        for column in range(3, 8)
    }
    redness = {index: pixels[point.y(), point.x(), 0] for index, point in points.items()}
    assert max(redness, key=redness.get) == (3, 5) and redness[1, 3] < 30
    assert {"Difference", "+ star", "○ dip"} <= set(read_text(plot))


def test_plots_are_placed_as_the_layout_declares(catalogue_window):
    sheet = catalogue_window.sheet
    for name, plot in sheet.plots.items():
        expected = np.multiply(LAYOUT[name], 2 * sheet.size().toTuple())
        assert plot.geometry().getRect() == pytest.approx(expected, abs=2.01), name


def test_enlarge_key_shows_the_hovered_panel_with_its_linked_panels(catalogue_window):
    window, plots = catalogue_window, catalogue_window.sheet.plots
    for plot in plots.values():
        plot.setAttribute(Qt.WidgetAttribute.WA_UnderMouse, False)
    press(window, "Z")
    assert get_visible_plots(window) == {"fold"}
    assert plots["fold"].size().toTuple() == pytest.approx(window.sheet.size().toTuple(), abs=1)
    press(window, "Z")
    assert get_visible_plots(window) == set(LAYOUT)
    plots["even"].setAttribute(Qt.WidgetAttribute.WA_UnderMouse)
    press(window, "Z")
    assert get_visible_plots(window) == {"odd", "even"}
    half_height = window.sheet.height() / 2
    assert (plots["odd"].y(), plots["even"].y(), plots["even"].height()) == pytest.approx(
        (0, half_height, half_height), abs=2
    )
    press(window, "Esc")
    assert get_visible_plots(window) == set(LAYOUT)


def test_linked_panels_share_their_zoom_and_the_menu_resets_it(window):
    settle(window)
    plots = window.sheet.plots
    original = {name: plot.view().x for name, plot in plots.items()}

    def get_zoomed_plots():
        return {name for name, plot in plots.items() if plot.view().x != original[name]}

    turn_wheel(plots["tcf"], spot(plots["tcf"], 2.0), 3)
    assert get_zoomed_plots() == {"whitened", "tcf", "bls"}
    assert plots["bls"].view().x == pytest.approx(plots["tcf"].view().x)
    assert list(choose_plot_item(plots["bls"], "Show all")) == ["Show all of it", "Enlarge"]
    assert not get_zoomed_plots()
    turn_wheel(plots["odd"], spot(plots["odd"], 0.0), 3)
    assert get_zoomed_plots() == {"odd", "even"}
    double_click(plots["even"], spot(plots["even"], 0.0))
    assert not get_zoomed_plots()
    choose_plot_item(plots["centroid"], "Enlarge")
    assert get_visible_plots(window) == {"centroid"}
    choose_plot_item(plots["centroid"], "Show every panel")
    assert get_visible_plots(window) == set(LAYOUT)


def test_empty_page_explains_why_it_has_no_candidate(catalogue_window, tmp_path):
    window = catalogue_window
    settle(window)
    assert "this project has no light curve of TIC 11" in read_labels(window.sheet)[0]
    window.session.candidates.change(filter="snr < 5")
    assert read_labels(window.sheet) == ["Only false alarms: 1 of them. Press A to see them."]
    window.session.candidates.change(filter="snr < 1")
    assert read_labels(window.sheet) == ["No candidate passes the filter. Ctrl+/ clears it."]
    assert read_text(window.headline) == []
    assert read_labels(open_window(tmp_path / "new").sheet)[0].startswith(
        "There are no candidates yet."
    )
