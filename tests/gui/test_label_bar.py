"""The label bar's buttons, flags, comment and progress, and the messages that follow a label."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QEvent, Qt
from PySide6.QtGui import QKeyEvent

from dtvet.project.project import Project
from tests.gui.catalogue import get_current_name, load_saved_values
from tests.gui.screen import read_percentage, read_status, read_text
from tests.vetter import (
    answering,
    choose_menu_item,
    click_button,
    find_button,
    open_window,
    press,
    submit,
    type_text,
)


def read_checked_buttons(window):
    return [button.text() for button in window.label_bar.buttons.values() if button.isChecked()]


def test_buttons_save_labels_and_show_the_current_annotation(catalogue_window):
    window = catalogue_window
    click_button(window.label_bar, "S  single transit")
    click_button(window.label_bar, "V  variable")
    assert load_saved_values(window) == {"TIC 11": "variable"}
    assert read_status(window) == "TIC 11: variable" and read_checked_buttons(window) == []
    assert "1 of 5 labelled" in read_text(window.label_bar)
    assert read_percentage(window.label_bar) == 20
    press(window, "Up")
    assert read_checked_buttons(window) == ["V  variable", "S  single transit"]
    press(window, "Backspace")
    assert (read_status(window), get_current_name(window)) == ("TIC 11: label removed", "TIC 11")
    press(window, "I", "U")
    assert read_status(window) == "TIC 11 #2: unsure"


def test_flag_is_set_on_a_selection_unless_every_row_has_it(catalogue_window):
    window = catalogue_window
    press(window, "O", "Shift+Down", "O")
    assert load_saved_values(window, "flags") == {"TIC 11": "off-target", "KIC 33": "off-target"}
    press(window, "O", "Esc", "S")
    assert load_saved_values(window, "flags") == {"KIC 33": "single transit"}


def test_comment_is_appended_to_and_return_restores_the_label_keys(catalogue_window):
    window = catalogue_window
    for text in ("first", " second"):
        press(window, "C")
        type_text(window, text)
        press(window, "Return", "Down", "Up")
    assert window.label_bar.comment.text() == "first second"
    assert load_saved_values(window, "comment") == {"TIC 11": "first second"}


def test_status_reports_the_end_of_the_queue(catalogue_window):
    window = catalogue_window
    press(window, "Shift+Down", "P")
    assert read_status(window) == "2 rows: planet"
    press(window, "J", "J", "J")
    assert read_status(window).startswith("Only false alarms are left")
    assert get_current_name(window) == "TIC 44"
    press(window, "J")
    assert read_status(window) == "Everything in the queue is labelled. Ctrl+E exports them."


def test_project_reopens_on_false_alarms_when_only_they_are_unlabelled(catalogue_window):
    press(catalogue_window, "Ctrl+A", "J")
    catalogue_window.close()
    assert get_current_name(open_window(catalogue_window.session.project.path)) == "TIC 44"


def test_stars_page_saves_star_comments_and_disables_flags(catalogue_window):
    window = catalogue_window
    press(window, "4", "Home", "F", "C")
    type_text(window, "spotted")
    press(window, "Return")
    stars = Project.open(window.session.project.path, "ann").stars
    assert stars.value(stars.find("KIC 33")[0], "comment") == "spotted"
    assert load_saved_values(window, "comment") == load_saved_values(window, "flags") == {}
    assert not find_button(window.label_bar, "follow up").isEnabled()
    assert find_button(window.label_bar, "planet").isEnabled()
    assert window.label_bar.count.text == "0 of 6 labelled"


def test_failures_page_ignores_label_and_correction_keys(catalogue_window):
    window = catalogue_window
    press(window, "5", "P", "F", "D")
    assert load_saved_values(window) == load_saved_values(window, "flags") == {}
    assert read_status(window) == "Press ? for the keys."
    assert not find_button(window.label_bar, "planet").isEnabled()
    assert not window.label_bar.comment.isEnabled()


def test_changing_the_vetter_switches_the_labels_in_view(catalogue_window):
    window = catalogue_window
    press(window, "P", "Up")
    answering(
        lambda: choose_menu_item(window, "Change vetter"), lambda form: submit(form, Your="bo")
    )
    assert window.windowTitle() == "catalogue – bo – dtvet" and read_checked_buttons(window) == []
    press(window, "J")
    labels = {
        name: each.label
        for name, each in window.session.project.candidates.get_annotations(0).items()
    }
    assert labels == {"ann": "planet", "bo": "junk"}
    window.close()
    assert open_window(window.session.project.path, None).windowTitle() == "catalogue – bo – dtvet"


@pytest.mark.parametrize(
    ("key", "repeat_ms", "is_flagged", "is_suppressed"),
    [
        (Qt.Key.Key_J, 500, True, True),
        (Qt.Key.Key_J, 500, False, True),
        (Qt.Key.Key_J, 20, True, False),
        (Qt.Key.Key_Down, 500, True, False),
    ],
)
def test_auto_repeat_is_withheld_from_shortcuts(
    catalogue_window, desktop, key, repeat_ms, is_flagged, is_suppressed
):
    def send_key(kind, timestamp, is_repeat=False):
        event = QKeyEvent(kind, key, Qt.KeyboardModifier.NoModifier, "", is_repeat)
        event.setTimestamp(timestamp)
        event.ignore()
        desktop.sendEvent(catalogue_window, event)
        return event.isAccepted()

    assert not send_key(QEvent.Type.ShortcutOverride, 1000)
    if not is_flagged:
        send_key(QEvent.Type.KeyRelease, 1000 + repeat_ms)
    assert send_key(QEvent.Type.ShortcutOverride, 1000 + repeat_ms, is_flagged) == is_suppressed


@pytest.mark.parametrize(
    ("name", "expected_labels"), [("vetter B", {"TIC 11": "planet"}), ("ann", {})]
)
def test_undo_stack_is_cleared_when_the_vetter_changes(catalogue_window, name, expected_labels):
    window = catalogue_window
    press(window, "P")
    answering(
        lambda: choose_menu_item(window, "Change vetter"), lambda form: submit(form, Your=name)
    )
    press(window, "Ctrl+Z")
    assert load_saved_values(window) == expected_labels


def test_refresh_keeps_the_selection_in_the_comment_field(catalogue_window):
    window = catalogue_window
    for text in ("first", "second"):
        press(window, "C", "Ctrl+A")
        window.session.show_results()
        type_text(window, text)
        press(window, "Return")
    assert window.session.candidates.table.value(window.session.cursor.current, "comment") == text
