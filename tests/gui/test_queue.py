"""The queue's cells, sorting, columns, selection, scrolling and filters."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint, Qt
from PySide6.QtWidgets import QToolButton

from dtvet.gui import theme
from tests.gui.catalogue import QUEUE_NAMES, get_current_name, get_selected_names
from tests.gui.screen import (
    find_text,
    get_pixel_colour,
    get_role_colour,
    read_queue_names,
    read_rows,
    read_text,
    read_tooltip,
)
from tests.vetter import (
    choose_popup_item,
    click,
    click_button,
    double_click,
    drag,
    find_button,
    open_context_menu,
    open_window,
    press,
    type_text,
    wait_until,
)

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier


def read_headers(table):
    model = table.model()
    return [
        model.headerData(index, Qt.Orientation.Horizontal) for index in range(model.columnCount())
    ]


def click_header(table, title):
    index = [text.rstrip("▴▾") for text in read_headers(table)].index(title)
    click(table.horizontalHeader(), QPoint(table.columnViewportPosition(index) + 12, 8))


def toggle_column(table, title):
    return choose_popup_item(
        lambda: open_context_menu(table.horizontalHeader(), QPoint(9, 9)), title
    )


def locate_row(table, name):
    return find_text(table, name).rect.center().toPoint()


def read_highlighted_names(window):
    table, selection_colour = window.queue.table, theme.current().selection
    return [
        name
        for name in read_queue_names(window)
        if get_pixel_colour(table.viewport(), QPoint(3, locate_row(table, name).y() - 8))
        == selection_colour
    ]


def test_cells_show_the_stored_values(catalogue_window):
    table = catalogue_window.queue.table
    press(catalogue_window, "E")
    assert read_headers(table) == ["Star", "P (d)", "S/N", "Score▾", "Auto", "Label"]
    assert read_rows(table) == [
        ["TIC 11", "2.5000", "31.0", "0.950", "PC", "binary"],
        ["KIC 33", "single", "12.0", "0.800", "PC"],
        ["TIC 11 #2", "120.25", "9.0", "0.600", "PC"],
        ["my star", "16.0000", "18.0", "0.450", "FP"],
        ["TIC 22", "0.7500", "55.0", "0.300", "FP"],
    ]
    colours = [find_text(table, text).colour for text in ("PC", "FP", "binary", "TIC 11", "KIC 33")]
    palette = theme.current()
    assert colours == [
        *map(get_role_colour, ("transit", "bad", "bad")),
        palette.muted,
        palette.text,
    ]
    assert find_text(table, "9.0").rect.right() == pytest.approx(
        table.columnViewportPosition(3) - 4, abs=1
    )
    assert "TIC 11 #2" in read_tooltip(table, locate_row(table, "TIC 11 #2"))
    assert find_text(table, "my star").rect.left() == pytest.approx(4, abs=1)


def test_header_click_sorts_and_a_second_click_reverses(catalogue_window):
    window, table = catalogue_window, catalogue_window.queue.table
    click_header(table, "S/N")
    by_snr = ["TIC 22", "TIC 11", "my star", "KIC 33", "TIC 11 #2"]
    assert read_queue_names(window) == by_snr and read_headers(table)[2:4] == ["S/N▾", "Score"]
    click_header(table, "S/N")
    assert read_queue_names(window) == by_snr[::-1] and "S/N▴" in read_headers(table)
    assert read_highlighted_names(window) == ["TIC 11"]
    press(window, "Down")
    assert get_current_name(window) == "TIC 22"
    click_header(table, "Star")
    assert read_queue_names(window)[:4] == ["KIC 33", "TIC 11", "TIC 11 #2", "TIC 22"]


def test_chosen_columns_are_shown_and_persisted(catalogue_window):
    table = catalogue_window.queue.table
    checked = toggle_column(table, "Radius (R⊕)\tradius_earth")
    assert checked["S/N\tsnr"] and not checked["Radius (R⊕)\tradius_earth"]
    toggle_column(table, "S/N\tsnr")
    expected = ["Star", "P (d)", "Score▾", "Auto", "Label", "R⊕"]
    assert read_headers(table) == expected
    assert [row[-1] for row in read_rows(table)[:2]] == ["~2.0", "6.0"]
    catalogue_window.close()
    assert read_headers(open_window(catalogue_window.session.project.path).queue.table) == expected


def test_narrow_queue_drops_snr_before_other_columns(catalogue_window):
    window = catalogue_window
    dock = window.docks.docks["Queue"]
    while "S/N" in (headers := read_headers(window.queue.table)):
        width = dock.width()
        window.resizeDocks([dock], [width - 8], Qt.Orientation.Horizontal)
        wait_until(lambda width=width: dock.width() < width, 30)
    assert headers == ["Star", "P (d)", "Score▾", "Auto", "Label"]


def test_mouse_selects_rows(catalogue_window):
    window, table = catalogue_window, catalogue_window.queue.table
    click(table, locate_row(table, "my star"))
    assert read_highlighted_names(window) == ["my star"] == [get_current_name(window)]
    assert get_pixel_colour(
        table.viewport(), QPoint(0, locate_row(table, "my star").y())
    ) == get_role_colour("transit")
    click(table, locate_row(table, "KIC 33"), SHIFT)
    assert read_highlighted_names(window) == QUEUE_NAMES[1:4]
    click(table, locate_row(table, "TIC 11 #2"), CONTROL)
    click(table, locate_row(table, "TIC 11"), CONTROL)
    assert read_highlighted_names(window) == ["TIC 11", "KIC 33", "my star"]
    assert window.label_bar.count.text == "3 selected"
    press(window, "Esc")
    assert read_highlighted_names(window) == ["TIC 11"]
    drag(table, locate_row(table, "TIC 11 #2"), locate_row(table, "TIC 22"))
    assert read_highlighted_names(window) == QUEUE_NAMES[2:]


def test_keys_extend_the_selection_and_a_filter_prunes_it(catalogue_window):
    window = catalogue_window
    press(window, "End", "Shift+Up", "Shift+Up")
    assert get_selected_names(window) == set(QUEUE_NAMES[2:])
    press(window, "Ctrl+A")
    assert get_selected_names(window) == set(QUEUE_NAMES)
    press(window, "/")
    type_text(window, "period < 3")
    press(window, "Return")
    assert get_selected_names(window) == {"TIC 11", "TIC 22"}
    assert window.label_bar.count.text == "2 selected"


def test_paging_keys_scroll_with_a_margin_of_three_rows(long_window):
    window, table = long_window, long_window.queue.table
    row_count = table.viewport().height() // table.rowHeight(0)
    press(window, "PgDown", "PgDown")
    assert read_queue_names(window)[row_count - 4] == f"TIC {2 * row_count + 1}"
    press(window, "PgUp")
    assert read_queue_names(window)[3] == f"TIC {row_count + 1}"
    press(window, "End")
    assert read_queue_names(window)[-1] == "TIC 120" and window.session.candidates.position == 119
    press(window, "Home")
    assert read_queue_names(window) == [f"TIC {n + 1}" for n in range(row_count + 1)]


def test_false_alarm_button_and_key_stay_synchronised(catalogue_window):
    window = catalogue_window
    assert "5 of 6" in read_text(window.queue)
    click_button(window.queue, "1 false alarm folded")
    assert read_queue_names(window) == [*QUEUE_NAMES, "TIC 44"]
    assert "6 of 6" in read_text(window.queue)
    assert find_button(window.queue, "False alarms shown").isChecked()
    press(window, "A")
    assert read_queue_names(window) == QUEUE_NAMES
    press(window, "A")
    click_button(window.queue, "False alarms shown")
    assert read_queue_names(window) == QUEUE_NAMES


def test_filter_applies_while_typing_and_is_cleared_by_its_key(catalogue_window):
    window = catalogue_window
    press(window, "/")
    type_text(window, "snr > 15")
    wait_until(lambda: read_queue_names(window) == ["TIC 11", "my star", "TIC 22"], 30)
    press(window, "Return", "Ctrl+/")
    assert read_queue_names(window) == QUEUE_NAMES and window.queue.filter.edit.text() == ""


def test_filter_error_is_shown_on_return_and_hidden_on_typing(catalogue_window):
    window, problem = catalogue_window, catalogue_window.queue.filter.problem
    window.docks.docks["Queue"].close()
    press(window, "/")
    type_text(window, "nsr > 15")
    assert not problem.isVisible()
    press(window, "Return")
    assert problem.isVisible() and read_queue_names(window) == QUEUE_NAMES
    press(window, "Backspace")
    assert not problem.isVisible()


def test_ready_filters_fill_the_filter_box(catalogue_window):
    window = catalogue_window
    (menu,) = [button.menu() for button in window.queue.findChildren(QToolButton) if button.menu()]
    items = {item.text(): item for item in menu.actions()}
    items |= {item.text(): item for item in items["Failed a test"].menu().actions()}
    for title, text, expected in (
        ("False positives", "FP", ["my star", "TIC 22"]),
        ("Odd/even depth", "failed = odd_even", ["TIC 22"]),
        ("Everything", "", QUEUE_NAMES),
    ):
        items[title].trigger()
        assert (window.queue.filter.edit.text(), read_queue_names(window)) == (text, expected)


def test_blind_mode_sorts_by_star_and_hides_scores_until_it_ends(catalogue_window):
    window = catalogue_window
    press(window, "B")
    assert read_headers(window.queue.table) == ["Star▴", "P (d)", "S/N", "Label"]
    assert read_rows(window.queue.table)[0] == ["KIC 33", "single", "12.0"]
    press(window, "B")
    assert read_queue_names(window) == QUEUE_NAMES and "Auto" in read_headers(window.queue.table)


@pytest.mark.parametrize("use_keyboard", [False, True])
def test_double_click_or_return_opens_the_candidate_page(catalogue_window, use_keyboard):
    window, table = catalogue_window, catalogue_window.queue.table
    window.session.show_page("overview")
    table.setFocus()
    if use_keyboard:
        press(window, "Return")
    else:
        double_click(table, QPoint(20, 5))
    assert window.session.page == "candidate"
