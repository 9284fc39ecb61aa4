"""The gallery's tiles: their captions, their folds, and moving among them."""

import shutil

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPointF

from dtvet.gui import theme
from tests.gui.catalogue import QUEUE_NAMES, get_current_name, get_selected_names
from tests.gui.screen import capture_text, find_pixels, get_pixel_colour, get_role_colour, read_text
from tests.vetter import (
    answering,
    choose_menu_item,
    click,
    click_button,
    double_click,
    drag,
    open_window,
    press,
    select_path,
    settle,
    wait_until,
)


def open_gallery(window):
    press(window, "2")
    return window.gallery.tiles


def read_tile(tiles, index):
    return [
        item.text for item in capture_text(tiles) if tiles.tile(index).contains(item.rect.center())
    ]


def read_names(tiles):
    return [item.text for item in capture_text(tiles) if item.is_bold]


def locate_tile(tiles, index):
    return tiles.tile(index).center().toPoint()


def test_tiles_show_name_label_figures_and_the_reason_for_a_missing_fold(catalogue_window):
    window, tiles = catalogue_window, open_gallery(catalogue_window)
    press(window, "Right", "U")
    assert read_names(tiles) == QUEUE_NAMES
    reason = "this project has no light curve of TIC 11"
    wait_until(lambda: reason in read_text(tiles), 60)
    assert read_tile(tiles, 0) == ["TIC 11", "PC", "2.500 d   5,000 ppm   31σ", reason]
    assert read_tile(tiles, 1)[:3] == ["KIC 33", "unsure", "single   1,500 ppm   12σ"]
    assert (
        tiles.tile(0).right() < tiles.tile(1).left() and tiles.tile(0).top() == tiles.tile(1).top()
    )
    press(window, "B")
    assert not {"PC", "FP"} & set(read_text(tiles)) and "unsure" in read_text(tiles)
    window.session.candidates.change(filter="snr < 1")
    assert read_text(tiles) == ["The queue is empty."]


def test_tile_draws_the_transit_as_a_central_dip_and_fades_when_labelled(window):
    window.session.candidates.change(filter="SIM 0001")
    tiles = open_gallery(window)
    wait_until(lambda: "…" not in read_text(tiles), 120)
    tile = tiles.tile(0)

    def find_bin_pixels():
        x, y = find_pixels(tiles, get_role_colour("binned"), 0)
        return (x - tile.left()) / tile.width(), (y - tile.top()) / tile.height()

    x, y = find_bin_pixels()
    assert (
        np.median(y[np.abs(x - 0.5) < 0.04]) > 0.65 and np.median(y[np.abs(x - 0.5) > 0.3]) < 0.35
    )
    assert x.min() < 0.1 and 0.9 < x.max() < 1
    press(window, "P")
    assert find_bin_pixels()[0].size == 0


def test_drag_selects_tiles_and_double_click_opens_one(catalogue_window):
    window, tiles = catalogue_window, open_gallery(catalogue_window)
    drag(tiles, locate_tile(tiles, 1), locate_tile(tiles, 3))
    assert get_selected_names(window) == set(QUEUE_NAMES[1:4])
    palette, corners = theme.current(), [tiles.tile(index).topLeft() for index in range(5)]
    backgrounds = [get_pixel_colour(tiles, corner + QPointF(4, 4)) for corner in corners]
    assert backgrounds == [palette.paper, *[palette.selection] * 3, palette.paper]
    borders = [get_pixel_colour(tiles, corner + QPointF(40, 1)) for corner in corners]
    assert [colour == get_role_colour("transit") for colour in borders] == [0, 0, 0, 1, 0]
    double_click(tiles, locate_tile(tiles, 4))
    assert window.sheet.isVisible() and get_current_name(window) == "TIC 22"


def test_button_selects_only_the_unlabelled_tiles(catalogue_window):
    press(catalogue_window, "Down", "P", "2")
    click_button(catalogue_window.gallery, "Select the unlabelled")
    assert get_selected_names(catalogue_window) == set(QUEUE_NAMES) - {"KIC 33"}


def test_keys_move_by_tile_row_and_page_and_scroll_the_gallery(long_window):
    window, tiles, cursor = long_window, open_gallery(long_window), long_window.session.candidates
    tops = [item.rect.top() for item in capture_text(tiles) if item.is_bold]
    column_count, page_size = tops.count(tops[0]), len(tops)
    assert 1 < column_count < page_size < 60
    assert tiles.tile(page_size - 1).bottomRight().toTuple() == pytest.approx(
        tiles.viewport().size().toTuple(), abs=3
    )
    press(window, "Down", "Down", "Right", "Up")
    assert cursor.position == column_count + 1 and read_names(tiles)[0] == "TIC 1"
    press(window, "Up", "PgDown")
    assert cursor.position == page_size + 1 and read_names(tiles)[0] == f"TIC {page_size + 1}"
    click(tiles, locate_tile(tiles, 2))
    press(window, "Shift+Right", "Shift+Right", "Shift+Left")
    assert cursor.selection.tolist() == [page_size + 2, page_size + 3, page_size + 4]
    press(window, "PgUp")
    assert cursor.position == 3 and read_names(tiles)[0] == "TIC 1"
    tiles.verticalScrollBar().setValue(10_000)
    assert read_names(tiles)[-1] == "TIC 120" and len(read_names(tiles)) <= column_count
    press(window, "Return")
    assert window.sheet.isVisible()


def test_tile_and_star_plot_are_drawn_after_their_file_is_relocated(desktop, survey, tmp_path):
    shutil.move(survey / "curves", tmp_path / "moved")
    window = open_window(survey, size=(1920, 1080))
    window.session.candidates.change(filter="SIM 0001")
    tiles = open_gallery(window)
    wait_until(lambda: "…" not in read_text(tiles), 120)
    assert len(read_tile(tiles, 0)) == 4  # the last is the reason
    press(window, "4")
    wait_until(lambda: window.stars.plot.panel.empty, 120)
    answering(
        lambda: choose_menu_item(window, "Relocate moved files"), select_path(tmp_path / "moved")
    )
    settle(window)
    wait_until(lambda: window.stars.plot.panel.layers, 60)
    choose_menu_item(window, "Gallery")
    wait_until(lambda: "…" not in read_text(tiles), 60)
    assert len(read_tile(tiles, 0)) == 3
