"""The notice of lost labels, and the dialog that reassigns them."""

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtWidgets import QToolButton

from dtvet.project.project import Project
from dtvet.storage.entries import Entry
from tests import fakeproject
from tests.gui.catalogue import IDS
from tests.gui.screen import (
    read_banner,
    read_labels,
    read_queue_names,
    read_rows,
    read_status,
    read_text,
)
from tests.vetter import answering, click_button, open_window, press, type_text, wait_until


@pytest.fixture
def lost_window(catalogue_window):
    """TIC 22's labelled signal at 0.75 d has been replaced by two unrelated ones."""
    window = catalogue_window
    press(window, "End", "Ctrl+1", "E")
    project = Project.open(window.session.project.path, "vetter B")
    project.annotations.set_label(IDS["TIC 22"], "binary")
    assert read_notices(window) == []
    candidates = (fakeproject.candidate(5.3, 1502.2), fakeproject.candidate(8.9, 1503.4, depth=700))
    fakeproject.put(project, fakeproject.result("TIC 22", *candidates))
    window.session.refresh()
    return window


def read_notices(window):
    return [each.text() for each in window.notices.findChildren(QToolButton) if each.isVisible()]


def read_dialog_rows(dialog):
    tree = dialog.candidates
    items = map(tree.topLevelItem, range(tree.topLevelItemCount()))
    return [[item.text(index) for index in range(tree.columnCount())] for item in items]


def load_labels(window):
    """Return each labelled row's star, period, status and labels, as they are on disk."""
    table = Project.open(window.session.project.path).candidates
    names = ("star_id", "period_days", "status", "labels")
    return sorted(tuple(table.value(id_, name) for name in names) for id_ in table.annotations.rows)


def reassign_with_keys(window, *keys):
    answering(lambda: press(window, "L"), lambda dialog: press(dialog, *keys))
    wait_until(window.isActiveWindow)


def test_lost_labels_are_counted_after_a_search_and_on_opening(lost_window):
    assert read_notices(lost_window) == ["1 lost label: Shift+L shows"]
    lost_window.close()
    window = open_window(lost_window.session.project.path, size=(1920, 1080))
    click_button(window.notices, "1 lost label")
    assert read_queue_names(window) == ["TIC 22 #3"]
    assert read_notices(window)[0] == "This label is lost: L reassigns"
    assert read_text(window.docks.docks["Fit and star"].widget())[0] == "Lost label"


def test_dialog_lists_the_star_s_candidates_and_preselects_none(lost_window):
    def confirm_without_selection(dialog):
        press(dialog, "Return", "Return")
        return read_dialog_rows(dialog), dialog.problem.text()

    press(lost_window, "Shift+L")
    rows, problem = answering(lambda: press(lost_window, "L"), confirm_without_selection)
    assert rows == [
        ["TIC 22 #1", "5.30000", "7.067", "2458502.2000", "5,000", "PC", ""],
        ["TIC 22 #2", "8.90000", "11.867", "2458503.4000", "700", "PC", ""],
    ]
    assert problem.startswith("Select a candidate") and load_labels(lost_window)[0][2] == "lost"


def test_reassigning_moves_every_label_and_can_be_undone_and_redone(lost_window):
    window, labels = lost_window, "ann: binary; vetter B: binary"
    cursor = window.session.candidates
    press(window, "Shift+L")
    reassign_with_keys(window, "Down", "Down", "Return")
    assert load_labels(window) == [("TIC 22", 8.9, "found", labels)]
    assert cursor.table.value(cursor.current, "reasons") == "odd-even"
    assert read_queue_names(window) == ["TIC 22 #2"] and read_notices(window) == []
    press(window, "Ctrl+Z")
    assert load_labels(window) == [("TIC 22", 0.75, "lost", labels)]
    assert read_notices(window)[0].startswith("This label is lost") and not cursor.selection.size
    assert read_queue_names(window) == ["TIC 22 #3"]
    press(window, "Ctrl+Y")
    assert load_labels(window) == [("TIC 22", 8.9, "found", labels)]
    assert read_queue_names(window) == ["TIC 22 #2"]


def test_labels_that_stay_behind_are_reported(lost_window):
    window = lost_window
    project = Project.open(window.session.project.path, "vetter B")
    project.annotations.set_label(project.results.list_candidate_ids("TIC 22")[0], "junk")
    press(window, "Shift+L")
    reassign_with_keys(window, "Down", "Return")
    assert read_banner(window).endswith("already has other values: vetter B's label (binary)")
    assert load_labels(window) == [
        ("TIC 22", 0.75, "lost", "vetter B: binary"),
        ("TIC 22", 5.3, "found", "ann: binary; vetter B: junk"),
    ]


def test_another_star_is_found_when_the_star_has_no_candidate(lost_window):
    window = lost_window
    renamed = fakeproject.result("TOI 7", fakeproject.candidate(0.7501))
    fakeproject.put(
        Project.open(window.session.project.path), fakeproject.result("TIC 22"), renamed
    )
    window.session.refresh()

    def search_star(dialog):
        nearest_name = read_dialog_rows(dialog)[0][0]
        type_text(dialog, "tic 11")
        press(dialog, "Return")
        names = [row[0] for row in read_dialog_rows(dialog)]
        press(dialog, "Down", "Return")
        return nearest_name, names

    press(window, "Shift+L")
    listed = answering(lambda: press(window, "L"), search_star)
    assert listed == ("TOI 7 #1", ["TIC 11 #1", "TIC 11 #2"])
    assert load_labels(window) == [("TIC 11", 2.5, "found", "ann: binary; vetter B: binary")]


def test_keys_explain_why_there_is_nothing_to_reassign(catalogue_window):
    press(catalogue_window, "Shift+L")
    assert read_status(catalogue_window) == "No label is lost."
    press(catalogue_window, "L")
    assert read_status(catalogue_window).startswith("This row is not lost")


def test_blind_mode_hides_other_vetters_lost_rows_and_does_not_reassign(lost_window):
    window = lost_window
    project = Project.open(window.session.project.path, "vetter B")
    project.annotations.set_label(IDS["my star"], "planet")
    fakeproject.put(project, fakeproject.result("my star"))
    window.session.refresh()
    press(window, "Shift+L")
    assert len(read_queue_names(window)) == 2
    press(window, "B", "L")
    assert read_queue_names(window) == ["TIC 22 #3"]
    assert read_notices(window) == ["1 lost label: Shift+L shows"]
    assert read_status(window).startswith("Reassigning shows other vetters' labels")


def test_lost_star_labels_are_counted_listed_and_reassigned(catalogue_window):
    window, project = catalogue_window, catalogue_window.session.project
    project.annotations.append([Entry("ann", "label", "variable", "TIC 99")])
    window.session.show_results()
    assert read_notices(window) == ["1 lost star label: Shift+L shows"]
    press(window, "Shift+L")
    assert [row[0] for row in read_rows(window.stars.table)] == ["TIC 99"]

    def choose_star(dialog):
        type_text(dialog, "tic 55")
        press(dialog, "Down", "Return")

    answering(lambda: press(window, "L"), choose_star)
    stars = Project.open(project.path).stars
    assert stars.value(stars.find("TIC 55")[0], "labels") == "ann: variable"
    assert not stars.is_orphaned(stars.ids).any()


def test_star_dialog_shows_every_vetter_s_label_and_comment(catalogue_window):
    window = catalogue_window
    window.session.project.annotations.append(
        [
            Entry("vetter B", "comment", "spotted", "TIC 99"),
            Entry("vetter B", "label", "junk", "KIC 33"),
            Entry("vetter B", "comment", "noisy", "KIC 33"),
        ]
    )
    window.session.show_results()
    labels, rows = answering(
        lambda: press(window, "Shift+L", "L"),
        lambda dialog: (read_labels(dialog), read_dialog_rows(dialog)),
    )
    assert "vetter B: “spotted”" in labels[0]
    assert ["KIC 33", "vetter B: junk “noisy”"] in [row[:2] for row in rows]
