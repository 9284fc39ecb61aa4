"""The Go and View menus: moving through the queue, finding stars, pages, links and copying."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QTabBar

from tests.gui.catalogue import QUEUE_NAMES, get_current_name, load_saved_values
from tests.gui.screen import read_queue_names, read_status
from tests.vetter import answering, click_button, press, settle, submit


def visit_candidate(window, *keys):
    """Return the current candidate's name after each key."""
    names = []
    for key in keys:
        press(window, key)
        names.append(get_current_name(window))
    return names


def find_star(window, text):
    answering(lambda: press(window, "Ctrl+F"), lambda form: submit(form, Name=text))


def test_arrow_keys_step_through_the_queue_and_stop_at_its_ends(catalogue_window):
    expected = ["TIC 11", *QUEUE_NAMES[1:], "TIC 22", "my star", "TIC 11 #2"]
    keys = "Up", "Down", "Right", "Down", "Down", "Down", "Up", "Left"
    assert visit_candidate(catalogue_window, *keys) == expected


def test_next_unlabelled_skips_labelled_candidates_and_wraps(catalogue_window):
    press(catalogue_window, "Down", "P", "J", "Home")
    assert visit_candidate(catalogue_window, "N", "N", "N") == ["my star", "TIC 22", "TIC 11"]


def test_sibling_key_cycles_through_the_candidates_of_one_star(catalogue_window):
    expected = ["TIC 11 #2", "TIC 11", "KIC 33", "KIC 33"]
    assert visit_candidate(catalogue_window, "I", "I", "Down", "I") == expected


def test_find_shows_a_folded_candidate_or_a_star_without_candidates(catalogue_window):
    window, stars = catalogue_window, catalogue_window.session.stars
    find_star(window, " 44 ")
    assert get_current_name(window) == "TIC 44" == read_queue_names(window)[-1]
    find_star(window, "TIC 99")
    assert read_status(window) == "No star matches “TIC 99”." and window.sheet.isVisible()
    find_star(window, "TIC 55")
    assert window.stars.isVisible() and stars.table.value(stars.current, "star_id") == "TIC 55"


def test_number_keys_and_tabs_show_each_page(catalogue_window):
    window = catalogue_window
    (tabs,) = [bar for bar in window.findChildren(QTabBar) if bar.tabText(0) == "1  Candidate"]
    pages = [
        window.sheet,
        window.gallery,
        window.overview,
        window.stars,
        window.failures,
    ]
    for index in (1, 2, 3, 4, 0):
        press(window, str(index + 1))
        assert [page for page in pages if page.isVisible()] == [pages[index]]
        assert tabs.currentIndex() == index
        assert window.queue.isVisible() == (index < 3)
    QTest.mouseClick(tabs, Qt.MouseButton.LeftButton, pos=tabs.tabRect(2).center())
    assert window.overview.isVisible()


def test_exofop_opens_the_page_of_a_catalogued_star(catalogue_window, opened_urls):
    window = catalogue_window
    press(window, "Ctrl+L", "Down")
    click_button(window, "ExoFOP")
    assert read_status(window) == opened_urls[-1]
    press(window, "Down", "Down", "Ctrl+L")
    assert "this has none" in read_status(window)
    assert opened_urls == [
        "https://exofop.ipac.caltech.edu/tess/target.php?id=11",
        "https://exofop.ipac.caltech.edu/tess/gototicid.php?target=KIC 33",
    ]


def test_copy_puts_the_summary_or_the_star_name_on_the_clipboard(catalogue_window, desktop):
    window = catalogue_window
    settle(window)
    press(window, "Ctrl+C")
    lines = desktop.clipboard().text().splitlines()
    assert lines[:2] == ["TIC 11  ·  1 of 2", "Period: 2.50000 ± 0.00010 d"]
    assert "Depth: 5,000 ± 100 ppm" in lines and read_status(window) == "Copied."
    press(window, "4", "Home", "Ctrl+C")
    assert desktop.clipboard().text() == "KIC 33"


def test_doubt_orders_the_queue_and_goes_to_the_first_unlabelled(catalogue_window):
    window, table = catalogue_window, catalogue_window.session.candidates.table
    window.commands["doubt"].trigger()
    doubts = table.column("doubt")[window.session.candidates.queue.ids].tolist()
    assert doubts == sorted(doubts, reverse=True) and doubts[0] > doubts[-1]
    assert get_current_name(window) == read_queue_names(window)[0] != "TIC 11"


def test_undo_and_redo_return_to_the_page_of_the_change(catalogue_window):
    window = catalogue_window
    press(window, "Ctrl+Z")
    assert read_status(window) == "Nothing to undo."
    press(window, "P", "4", "V", "1", "Ctrl+Z")
    assert window.stars.isVisible() and read_status(window) == "Undone: label variable"
    press(window, "Ctrl+Z")
    assert window.sheet.isVisible() and load_saved_values(window) == {}
    press(window, "Down", "Ctrl+Y")
    assert read_status(window) == "Redone: label planet" and get_current_name(window) == "TIC 11"
