"""Dialogs are usable from the keyboard alone, and report only real changes."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtWidgets import QComboBox, QLineEdit

from dtvet.results import Correction
from tests.gui.screen import read_status
from tests.vetter import answering, field, open_window, press, settle, type_text, wait_until


def enter_text(*texts):
    """Return a dialog handler that types `texts` into consecutive fields and presses Return."""

    def handle_dialog(form):
        wait_until(form.isActiveWindow)  # Tab selects a field's text only in an active window
        for index, text in enumerate(texts):
            press(form, *["Tab"] * bool(index))
            type_text(form, text)
        press(form, "Return")
        assert not form.isVisible(), form.problem.text()

    return handle_dialog


def test_dialogs_open_with_the_first_field_focused_and_selected(window):
    settle(window)
    first_fields = {
        "vetter": "Your name",
        "detrend": "Window",
        "type_ephemeris": "Period",
        "mask": "From",
        "merge": "From",
        "import_labels": "From",
        "export": "Rows",
        "pack": "Rows",
        "settings": "Shortest period",
        "tables": "Stellar parameters",
        "find": "Name",
        "open_star": "Stars",
        "train": "Trials",
    }
    for action, label in first_fields.items():

        def check_focus(form, label=label):
            expected = field(form, label)
            wait_until(form.isActiveWindow, 5)
            assert expected.hasFocus(), form.windowTitle()
            editor = expected if isinstance(expected, QLineEdit) else expected.findChild(QLineEdit)
            if editor is not None and not isinstance(expected, QComboBox):
                assert editor.selectedText() == editor.text(), form.windowTitle()

        answering(window.commands[action].trigger, check_focus)


def test_name_typed_at_the_first_prompt_is_the_vetter(desktop, survey):
    windows = []
    answering(lambda: windows.append(open_window(survey, None)), enter_text("vetter B"))
    assert windows[0].session.project.vetter == "vetter B"


def test_unchanged_correction_is_not_reported_or_saved(window):
    settle(window)
    for key in "WTR":
        window.session.said.emit("")
        if key == "R":
            press(window, key)
        else:
            answering(lambda key=key: press(window, key), enter_text())
        settle(window)
        assert read_status(window).startswith("Not changed"), key
    assert window.loader.shown.candidate.correction == Correction()
    press(window, "Ctrl+Z")
    assert read_status(window) == "Nothing to undo."
