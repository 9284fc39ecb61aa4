"""Disputed rows, final labels, and what blind vetting hides of them."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from dtvet.project.project import Project
from tests.fakeproject import get_labels
from tests.gui.catalogue import IDS, get_current_name, load_saved_values
from tests.gui.screen import capture_text, read_queue_names, read_rows, read_status, read_text
from tests.vetter import find_button, find_menu_item, open_window, press, settle, type_text

LABELS_BY_ROW = {
    "TIC 11 #2": {"vetter B": "planet", "vetter C": "binary"},
    "TIC 22": {"vetter B": "junk", "vetter C": "variable"},
    "TIC 44": {"vetter B": "planet", "vetter C": "junk"},  # a false alarm
    "my star": {"vetter B": "junk", "vetter C": "junk"},
}


@pytest.fixture
def team_window(catalogue_window):
    project = Project.open(catalogue_window.session.project.path)
    for name, labels in LABELS_BY_ROW.items():
        for project.vetter, label in labels.items():
            project.annotations.set_label(IDS[name], label)
    catalogue_window.session.refresh()
    press(catalogue_window, "Home")
    return catalogue_window


def read_last_cells(window):
    return {row[0]: row[-1] for row in read_rows(window.queue.table)}


def test_final_label_key_settles_a_row_and_goes_to_the_next_dispute(team_window):
    window = team_window
    disputed_names = [name for name, cell in read_last_cells(window).items() if cell == "disputed"]
    assert disputed_names == ["TIC 11 #2", "TIC 22", "TIC 44"]
    assert find_button(window.notices, "3 disputed").text().endswith("Shift+N next")
    press(window, "Down", "Shift+E", "Shift+J")
    assert get_current_name(window) == "TIC 11 #2"
    assert load_saved_values(window, "final_label") == {"TIC 22": "binary", "TIC 44": "junk"}
    assert read_last_cells(window)["TIC 22"] == "✓ binary"
    press(window, "Shift+P")
    assert read_status(window) == "TIC 11 #2: final label planet. No row is disputed."
    assert ["✓ Final: planet", "by ann"] in read_rows(window.docks.docks["Fit and star"].widget())
    project = Project.open(window.session.project.path)
    assert {name: get_labels(project, IDS[name]) for name in LABELS_BY_ROW} == LABELS_BY_ROW


def test_final_labels_of_a_selection_are_set_cleared_and_undone(team_window):
    window, expected = team_window, {"TIC 11 #2": "junk", "TIC 22": "junk"}
    press(window, "Shift+Down", "Shift+J")
    assert load_saved_values(window, "final_label") == expected
    press(window, "Home", "Shift+Down", "Shift+Backspace")
    assert load_saved_values(window, "final_label") == {}
    press(window, "Ctrl+Z")
    assert load_saved_values(window, "final_label") == expected
    press(window, "Ctrl+Z")
    assert load_saved_values(window, "final_label") == load_saved_values(window) == {}


def test_disputes_outside_the_filter_are_reported(team_window):
    team_window.session.candidates.change(filter="KIC")
    press(team_window, "Shift+N")
    assert read_status(team_window).startswith("Disputed rows outside the filter: 3.")


def test_final_label_keys_do_nothing_in_a_text_field_or_on_the_stars_page(team_window):
    press(team_window, "C", "Shift+P", "Shift+Backspace", "Return", "4", "Shift+P")
    assert load_saved_values(team_window, "final_label") == {}
    assert read_status(team_window).startswith("Only candidates have final labels")


def test_every_vetter_is_in_view_on_a_small_screen_despite_long_comments(team_window):
    project = Project.open(team_window.session.project.path)
    team_window.close()
    comment = "<b>not bold</b> &amp; " + "x" * 200 + " word" * 400 + " end"
    for project.vetter in ("vetter B", "vetter C", "vetter D"):
        project.annotations.set_reason(IDS["TIC 11 #2"], "centroid")
        project.annotations.set_flag(IDS["TIC 11 #2"], "follow up")
        project.annotations.set_comment(IDS["TIC 11 #2"], comment)
    window = open_window(project.path, size=(1366, 740))
    settle(window)
    facts = window.docks.docks["Fit and star"].widget().list
    viewport_rect = facts.viewport().rect().toRectF()
    texts = [item.text for item in capture_text(facts) if viewport_rect.contains(item.rect)]
    assert [text for text in texts if text.startswith("vetter")] == [
        "vetter B: planet · centroid, follow up",
        "vetter C: binary · centroid, follow up",
        "vetter D: no label · centroid, follow up",
    ]
    assert sum(text.startswith("<b>not bold</b> &amp; x") for text in texts) == 3
    facts.verticalScrollBar().setValue(facts.verticalScrollBar().maximum())
    assert read_text(facts)[-1].replace("\N{ZERO WIDTH SPACE}", "") == comment


@pytest.mark.parametrize(
    "view", [{"filter": "disputed"}, {"sort": "final_label"}, {"sort": "vetter"}, {}]
)
def test_blind_mode_shows_nothing_of_other_vetters(team_window, view):
    window = team_window
    press(window, "Shift+V")
    window.session.candidates.change(**view)
    press(window, "B")
    assert read_queue_names(window) == ["KIC 33", "TIC 11", "TIC 11 #2", "TIC 22", "my star"]
    assert window.session.candidates.queue.folded == 1
    for key in ("Home", *["Down"] * 4):
        press(window, key)
        texts = " ".join(read_text(window.centralWidget()) + read_text(window.queue)).lower()
        texts += " ".join(read_text(window.docks.docks["Fit and star"].widget())).lower()
        assert not [word for word in ("vetter", "disputed", "final", "variable") if word in texts]
    assert not [child for child in window.notices.children()[1:] if child.isVisible()]


def test_blind_mode_refuses_team_filters_and_final_labels(team_window):
    window = team_window
    press(window, "B", "Shift+P", "Shift+N")
    assert load_saved_values(window, "final_label") == {}
    assert get_current_name(window) == "TIC 11 #2"
    press(window, "/")
    type_text(window, "PC and consensus = junk")
    press(window, "Return")
    assert "blind vetting cannot filter" in window.queue.filter.problem.text()
    assert len(read_queue_names(window)) == 5
    assert not find_menu_item(window, "Agreement between vetters").isEnabled()
    ready_filters = find_button(window.queue, "▾").menu().actions()
    assert [item.text() for item in ready_filters if not item.isEnabled()] == [
        "Disputed",
        "Adjudicated",
    ]
    press(window, "Esc", "B")
    assert read_last_cells(window)["TIC 44"] == "disputed"
