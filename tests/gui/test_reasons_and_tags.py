"""The keys of reason codes and tags, and their row in the label bar."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest

from dtvet.gui import preferences, theme
from dtvet.gui.tag_keys import load_tag_keys
from tests.gui.catalogue import get_current_name, load_saved_values
from tests.gui.screen import (
    capture_text,
    find_text,
    get_pixel_colour,
    read_labels,
    read_queue_names,
    read_status,
    read_text,
)
from tests.vetter import (
    answering,
    find_menu_item,
    open_window,
    press,
    submit,
    type_text,
    wait_until,
)


def add_tag(window, tag, key="Alt+0"):
    def type_tag(form):
        type_text(form, tag)
        press(form, "Return")

    answering(lambda: press(window, key), type_tag)
    wait_until(window.isActiveWindow)


def read_highlighted_codes(window):
    bar = window.label_bar.codes
    return [
        item.text
        for item in capture_text(bar)
        if get_pixel_colour(bar, item.rect.topLeft() + QPointF(-2, 4)) == theme.current().selection
    ]


def test_reasons_stay_on_the_row_and_are_reported_with_its_label(catalogue_window):
    window = catalogue_window
    press(window, "Ctrl+2", "Ctrl+1", "Ctrl+9", "Ctrl+9")
    assert read_status(window) == "TIC 11: reason low S/N removed"
    assert read_highlighted_codes(window) == ["1 odd-even", "2 secondary"]
    press(window, "E")
    assert read_status(window) == "TIC 11: binary (odd-even, secondary)"
    assert get_current_name(window) == "KIC 33" and read_highlighted_codes(window) == []
    assert load_saved_values(window, "reasons") == {"TIC 11": "odd-even;secondary"}
    press(window, "/")
    type_text(window, "reason = odd-even")
    press(window, "Return")
    assert read_queue_names(window) == ["TIC 11"]


def test_reason_is_set_on_a_selection_and_undone_in_one_step(catalogue_window):
    window = catalogue_window
    press(window, "Ctrl+5", "Shift+Down", "Ctrl+5")
    assert load_saved_values(window, "reasons") == {"TIC 11": "centroid", "KIC 33": "centroid"}
    press(window, "Ctrl+Z")
    assert load_saved_values(window, "reasons") == {"TIC 11": "centroid"}


def test_click_toggles_a_reason(catalogue_window):
    bar = catalogue_window.label_bar.codes
    point = find_text(bar, "4 too deep").rect.center().toPoint()
    QTest.mouseClick(bar, Qt.MouseButton.LeftButton, pos=point)
    assert load_saved_values(catalogue_window, "reasons") == {"TIC 11": "too deep"}


def test_typed_tag_keeps_its_key_in_the_next_session(catalogue_window):
    add_tag(catalogue_window, "recheck")
    add_tag(catalogue_window, "<b>R&D</b>", key="Alt+7")
    add_tag(catalogue_window, "ask", key="#")
    catalogue_window.close()
    window = open_window(catalogue_window.session.project.path, size=(1920, 1080))
    assert read_highlighted_codes(window) == ["1 recheck", "2 ask", "7 <b>R&D</b>"]
    press(window, "Alt+2", "Down", "Alt+7", "J")
    assert read_status(window) == "KIC 33: junk (#<b>R&D</b>)"
    expected = {"TIC 11": "<b>R&D</b>;recheck", "KIC 33": "<b>R&D</b>"}
    assert load_saved_values(window, "tags") == expected
    assert find_menu_item(window, "Tag 7: <b>R&&D</b>").shortcut().toString() == "Alt+7"
    key_sheet = "".join(answering(lambda: press(window, "?"), read_labels))
    assert "Tag 7: &lt;b&gt;R&amp;D&lt;/b&gt;" in key_sheet


def test_retyped_tag_keeps_its_spelling_and_key(catalogue_window):
    add_tag(catalogue_window, "recheck", key="Alt+3")
    press(catalogue_window, "Down")
    answering(lambda: press(catalogue_window, "#"), lambda form: submit(form, Tag=" ReCheck "))
    assert load_saved_values(catalogue_window, "tags") == {"TIC 11": "recheck", "KIC 33": "recheck"}
    assert load_tag_keys()[:3] == ["", "", "recheck"]


def test_tenth_tag_takes_no_key_and_is_shown_in_a_narrow_window(catalogue_window):
    keyed_tags = [f"a long tag number {digit}" for digit in range(1, 10)]
    preferences.remember("tag_keys", keyed_tags)
    catalogue_window.resize(1366, 740)
    add_tag(catalogue_window, "tenth")
    assert load_tag_keys() == keyed_tags and catalogue_window.width() == 1366
    assert read_highlighted_codes(catalogue_window) == ["tenth"]


def test_blank_tag_is_refused_and_a_corrupt_preference_is_ignored(catalogue_window):
    preferences.remember("tag_keys", {"1": 2})
    problem = answering(lambda: press(catalogue_window, "Alt+1"), lambda f: submit(f, Tag=" "))
    assert problem == "a tag needs a name" and load_saved_values(catalogue_window, "tags") == {}


def test_keys_do_nothing_on_the_stars_page_and_tag_keys_nothing_in_a_field(catalogue_window):
    window = catalogue_window
    preferences.remember("tag_keys", ["recheck"])
    press(window, "C", "Alt+1", "Esc", "4", "Ctrl+1", "Alt+1")
    assert load_saved_values(window, "tags") == load_saved_values(window, "reasons") == {}
    assert read_text(window.label_bar.codes) == []


@pytest.mark.parametrize(
    ("text", "keys", "expected_tag"),
    [("recheck", [], "recheck"), ("re", [], "re"), ("re", [Qt.Key.Key_Down], "recheck")],
)
def test_return_confirms_the_dialog_while_completions_are_shown(
    catalogue_window, desktop, text, keys, expected_tag
):
    def type_tag(form):
        type_text(form, text)
        for key in (*keys, Qt.Key.Key_Return):
            QTest.keyClick(desktop.activePopupWidget(), key)
        return form.isVisible()

    preferences.remember("tag_keys", ["recheck"])
    assert not answering(lambda: press(catalogue_window, "#"), type_tag)
    assert load_saved_values(catalogue_window, "tags") == {"TIC 11": expected_tag}
