import re
from pathlib import Path

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QColor, QKeySequence, QWheelEvent
from PySide6.QtWidgets import QLabel

from dtvet.gui import theme
from dtvet.gui.actions import ACTIONS, key_table
from dtvet.gui.navigation import exofop_url
from dtvet.gui.plot import Plot
from dtvet.panels.axis import Axis
from dtvet.panels.layers import Line, Panel
from dtvet.panels.layout import LAYOUT
from tests.vetter import answering, click, drag, open_window, press, settle, spot, wait_until


def test_every_action_is_in_a_menu_with_keys_of_its_own(window):
    assert window.commands.keys() == ACTIONS.keys()
    keys = [QKeySequence(key).toString() for action in ACTIONS.values() for key in action.keys]
    assert all(keys) and len(set(keys)) == len(keys)
    sheet = answering(
        lambda: press(window, "?"), lambda d: [t.text() for t in d.findChildren(QLabel)]
    )
    assert all(
        text in "".join(sheet).replace("&#x27;", "'")
        for rows in key_table().values()
        for _, text in rows
    )


def test_the_manual_lists_exactly_the_keys_of_the_table_of_actions():
    manual = (Path(__file__).parents[2] / "docs" / "window.md").read_text(encoding="utf-8")
    section = manual.split("\n## Keys\n")[1].split("\n## ")[0]
    listed = re.findall(r"^\| (\w+) \| (`.*`) \| (.*) \|$", section, re.MULTILINE)
    assert listed == [
        (menu, ", ".join(f"`{key}`" for key in keys), text)
        for menu, rows in key_table().items()
        for keys, text in rows
    ]


def test_panels_that_were_drawn_ahead_look_as_if_drawn_afresh(window):
    settle(window)
    wait_until(lambda: not window.sheet._to_draw)
    press(window, "J")
    for plot in window.sheet.plots.values():
        copied = plot.grab().toImage()
        plot.draw_ahead(Panel("another"))
        assert copied == plot.grab().toImage(), plot.panel.title


def test_a_small_screen_shows_every_panel_in_turn(desktop, survey):
    window = open_window(survey, size=(1366, 700))
    assert window.width() == 1366 and window.height() == 700
    seen = set()
    for _ in range(3):
        seen |= {name for name, plot in window.sheet.plots.items() if plot.isVisible()}
        press(window, "Space")
    assert seen == set(LAYOUT)


def test_one_narrow_peak_among_a_million_points_is_drawn_and_can_be_zoomed(desktop):
    x, y = np.linspace(50, 51, 1_000_000), np.zeros(1_000_000)
    y[300_000] = 1
    plot = Plot()
    plot.resize(500, 200)
    plot.show_panel(Panel("", Axis("x", 50, 51), Axis("y", -0.1, 1.1), (Line(x, y),)))
    plot.show()
    at, image = spot(plot, 50.3, 0.8), plot.grab().toImage()
    near = [image.pixelColor(at + QPoint(step, 0)) for step in (-1, 0, 1)]
    assert any(colour.red() - colour.blue() > 60 for colour in near)
    assert image.pixelColor(spot(plot, 50.62, 0.83)) == QColor(theme.current().paper)
    none = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    wheel = QWheelEvent(
        QPointF(at), QPointF(plot.mapToGlobal(at)), QPoint(), QPoint(0, 600), *none, False
    )
    desktop.sendEvent(plot.viewport(), wheel)
    low, high = plot.view().x
    assert 50.1 < low < 50.3 < high < 50.6 and plot.view().y == pytest.approx((-0.1, 1.1))
    plot.deleteLater()


def test_cells_of_the_map_filter_the_queue(window):
    cursor, plot = window.session.candidates, window.som.map
    wait_until(lambda: plot.panel.layers)
    everything, cell = len(cursor.queue), int(cursor.table.value(cursor.current, "som_cell"))
    click(plot, spot(plot, cell % 20, cell // 20))
    assert set(cursor.table.column("som_cell")[cursor.queue.ids]) == {cell}
    assert window.som.template.panel.title == f"Cell {cell}"
    drag(plot, spot(plot, 0, 0), spot(plot, 3, 1))
    assert cursor.queue.view.cells == [0, 1, 2, 3, 20, 21, 22, 23]
    press(window, "Ctrl+/")
    assert len(cursor.queue) == everything


def test_the_gallery_labels_a_selection_with_one_key_and_undoes_it_with_one(window):
    cursor, tiles = window.session.candidates, window.gallery.tiles
    ids = cursor.queue.ids[[0, 2, 3]]
    press(window, "2")
    for index, held in ((0, "NoModifier"), (3, "ShiftModifier"), (1, "ControlModifier")):
        click(tiles, tiles.tile(index).center().toPoint(), Qt.KeyboardModifier[held])
    press(window, "J")
    assert set(np.flatnonzero(cursor.table.column("label") == "junk")) == set(ids)
    press(window, "Ctrl+Z")
    assert cursor.queue.progress()[0] == 0 and set(cursor.selection) == set(ids)


def test_a_selection_in_the_overview_is_the_queue_s(window, desktop):
    cursor, plot = window.session.candidates, window.overview.histogram
    press(window, "3")
    desktop.processEvents()
    periods = cursor.table.column("period_days")
    ordered = np.sort(periods[cursor.queue.ids])
    cut = int(np.nanargmax(np.diff(np.log(ordered[1:])))) + 2
    drag(
        plot,
        spot(plot, plot.panel.x.low * 1.01),
        spot(plot, np.sqrt(ordered[cut - 1] * ordered[cut])),
    )
    assert np.sort(periods[cursor.selection]).tolist() == ordered[:cut].tolist()


def test_a_star_is_viewed_and_labelled_apart_from_its_candidates(window):
    session = window.session
    press(window, "4", "Down")
    star = session.stars.current
    wait_until(lambda: window.stars.plot.panel.layers)
    assert window.stars.plot.panel.title == session.stars.table.value(star, "star_id")
    press(window, "V")
    assert session.stars.table.value(star, "label") == "variable"
    assert session.candidates.queue.progress()[0] == 0


def test_the_theme_and_the_docks_are_remembered_and_can_be_reset(window):
    press(window, "Ctrl+T")
    assert window.sheet.plots["fold"].grab().toImage().pixelColor(1, 1).lightness() < 60
    window.docks.docks["Tests"].close()
    press(window, "4")
    window.close()
    again = open_window(window.session.project.path)
    again.showNormal()
    assert again.docks.docks["Queue"].isVisible() and not again.docks.docks["Tests"].isVisible()
    again.commands["reset_layout"].trigger()
    assert again.docks.docks["Tests"].isVisible()


def test_only_catalogued_stars_have_an_exofop_page():
    assert exofop_url("TIC 25155310").toString().endswith("/tess/target.php?id=25155310")
    assert exofop_url("TIC 1&x=2") is None and exofop_url("my star") is None
