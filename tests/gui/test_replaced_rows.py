"""Keys, comments and dialogs whose row is removed or replaced by another writer."""

import csv
from dataclasses import replace
from threading import Event

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from dtvet.gui.tag_keys import save_tag_key
from dtvet.project.annotations.correction_service import CorrectionService
from dtvet.project.project import Project
from dtvet.storage import database, history, store
from tests import fakeproject
from tests.fakeproject import candidate
from tests.gui.catalogue import IDS
from tests.gui.screen import read_banner, read_status
from tests.gui.test_dialog_focus import enter_text
from tests.vetter import answering, choose_menu_item, press, settle, submit, type_text, wait_until


def store_result(window, result):
    fakeproject.put(Project.open(window.session.project.path), result)
    window.session.refresh()


def replace_candidates(window, star_id, *candidates):
    store_result(window, fakeproject.result(star_id, *candidates))


def load_annotations(window, column):
    """Return the star, period, status and value of each row on disk with a value in `column`."""
    table = Project.open(window.session.project.path, "ann").candidates
    names = ("star_id", "period_days", "status", column)
    rows = [tuple(table.value(id_, name) for name in names) for id_ in table.annotations.rows]
    return sorted(row for row in rows if row[-1])


def read_history(window):
    return history.read(window.session.project.annotations.path)


@pytest.mark.parametrize(
    ("candidates", "expected_row"),
    [
        ((), ("TIC 11", 2.5)),
        ((candidate(5.3, 1502.2, score=0.4), candidate(8.9, 1503.4, score=0.5)), ("TIC 22", 8.9)),
        ((candidate(5.3, 1502.2, verdict="FA", score=0.01),), ("TIC 22", 5.3)),
        ((candidate(1.5),), ("TIC 22", 1.5)),
    ],
    ids=["no candidate", "other signals", "false alarm", "harmonic"],
)
def test_keys_are_refused_until_a_replaced_row_is_acknowledged(
    catalogue_window, candidates, expected_row
):
    window = catalogue_window
    save_tag_key("recheck", 0)
    press(window, "End")
    replace_candidates(window, "TIC 22", *candidates)
    assert "TIC 22" in read_banner(window)
    press(window, "Ctrl+1", "E", "F", "Alt+1", "Shift+P", "Backspace", "D", "C", "J")
    assert read_history(window) == [] and read_status(window).startswith("Key ignored")
    assert not window.session.edits.pending and not window.label_bar.comment.hasFocus()
    press(window, "Esc")
    assert read_banner(window) == ""
    press(window, "E")
    assert load_annotations(window, "label") == [(*expected_row, "found", "binary")]


def test_refitted_signal_needs_no_acknowledgement(catalogue_window):
    press(catalogue_window, "End")
    replace_candidates(catalogue_window, "TIC 22", candidate(0.7501))
    press(catalogue_window, "E")
    assert load_annotations(catalogue_window, "label") == [("TIC 22", 0.7501, "found", "binary")]


def test_cursor_follows_an_annotated_signal_to_its_lost_row(catalogue_window):
    window, cursor = catalogue_window, catalogue_window.session.candidates
    press(window, "End", "F")
    replace_candidates(window, "TIC 22", candidate(5.3, 1502.2))
    assert cursor.table.value(cursor.current, "period_days") == 0.75
    press(window, "Home", "P")
    assert load_annotations(window, "label") == [("TIC 11", 2.5, "found", "planet")]


def test_key_is_refused_after_the_current_star_is_removed(catalogue_window):
    window = catalogue_window
    press(window, "4", "End")
    with database.writing(window.session.project.results.path) as db:
        store.remove(db, "my star")
    window.session.refresh()
    press(window, "V")
    assert read_history(window) == [] and "my star" in read_banner(window)


@pytest.mark.parametrize("prefix", ["", "odd "])
@pytest.mark.parametrize("candidates", [(), (candidate(5.3, 1502.2),)], ids=["none", "other"])
def test_comment_is_saved_whole_on_its_removed_row(catalogue_window, prefix, candidates):
    window = catalogue_window
    press(window, "End", "C")
    type_text(window, prefix)
    replace_candidates(window, "TIC 22", *candidates)
    type_text(window, "depth")
    press(window, "Return")
    assert load_annotations(window, "comment") == [("TIC 22", 0.75, "lost", f"{prefix}depth")]
    assert window.label_bar.comment.text() == "" and "Unsaved" not in read_banner(window)
    assert window.session.candidates.queue.position(-1) is not None
    press(window, "Ctrl+Z")
    assert load_annotations(window, "comment") == []


def test_comment_follows_a_lost_row_that_is_restored(catalogue_window):
    window = catalogue_window
    press(window, "End", "C")
    type_text(window, "odd")
    press(window, "Return")
    replace_candidates(window, "TIC 22")
    press(window, "Shift+L", "Esc", "C")
    type_text(window, " and")
    replace_candidates(window, "TIC 22", candidate(0.75))
    type_text(window, " even")
    press(window, "Return")
    assert load_annotations(window, "comment") == [("TIC 22", 0.75, "found", "odd and even")]


def test_new_candidate_does_not_take_the_cursor_while_a_comment_is_typed(window, monkeypatch):
    gate, search_again = Event(), CorrectionService.search_again
    monkeypatch.setattr(
        CorrectionService, "search_again", lambda *args: gate.wait(30) and search_again(*args)
    )
    window.session.find("SIM 0004")
    settle(window)
    table, id_ = window.session.candidates.table, window.session.candidates.current
    row_count = len(table)
    press(window, "G", "C")
    type_text(window, "half")
    gate.set()
    settle(window)
    type_text(window, " and half")
    press(window, "Return")
    assert len(table) == row_count + 1
    expected = ("SIM 0004", table.value(id_, "period_days"), "found", "half and half")
    assert load_annotations(window, "comment") == [expected]


def test_comment_follows_its_row_to_an_unrelated_period(window):
    window.session.find("SIM 0004")
    settle(window)
    ephemeris = window.loader.shown.candidate.ephemeris
    window.corrector.take_peak(replace(ephemeris, period=1.37 * ephemeris.period))
    press(window, "C")
    type_text(window, "half")
    settle(window)
    type_text(window, " and half")
    press(window, "Return")
    period = pytest.approx(1.37 * ephemeris.period, rel=0.02)
    assert load_annotations(window, "comment") == [("SIM 0004", period, "found", "half and half")]


@pytest.mark.parametrize("is_restored", [True, False])
def test_correction_dialog_follows_its_row_or_is_cancelled(window, is_restored):
    project = window.session.project
    result = project.get_result("SIM 0004")
    empty_result = replace(result, candidates=())
    window.session.find("SIM 0004")
    if is_restored:
        press(window, "F")
        store_result(window, empty_result)
        window.session.find("SIM 0004")
    settle(window)

    def replace_result_and_confirm(form):
        store_result(window, result if is_restored else empty_result)
        enter_text("0.5")(form)

    answering(lambda: press(window, "W"), replace_result_and_confirm)
    settle(window)
    star_ids = [entry.star_id for entry in read_history(window) if entry.kind == "correction"]
    assert star_ids == ["SIM 0004"] * is_restored
    assert read_status(window).startswith("Detrending" if is_restored else "Not changed: SIM 0004")


def test_tag_is_not_added_to_a_signal_that_was_replaced_meanwhile(catalogue_window):
    def replace_and_confirm(form):
        replace_candidates(catalogue_window, "TIC 22", candidate(1.5))
        submit(form, Tag="recheck")

    answering(lambda: press(catalogue_window, "End", "#"), replace_and_confirm)
    assert read_history(catalogue_window) == []


def test_reassignment_refuses_a_target_that_was_replaced_meanwhile(catalogue_window):
    window = catalogue_window
    press(window, "End", "E")
    replace_candidates(window, "TIC 22", candidate(5.3, 1502.2))

    def replace_and_confirm(dialog):
        press(dialog, "Down")
        replace_candidates(window, "TIC 22", candidate(10.6, 1502.2))
        return submit(dialog), dialog.candidates.topLevelItem(0).text(1)

    problem, period = answering(lambda: press(window, "Shift+L", "L"), replace_and_confirm)
    assert "changed" in problem and period == "10.60000"
    assert load_annotations(window, "label") == [("TIC 22", 0.75, "lost", "binary")]


@pytest.mark.parametrize("menu_item", ["Export catalogue or report", "Pack for a colleague"])
def test_output_refuses_selected_rows_that_were_removed_meanwhile(catalogue_window, menu_item):
    window = catalogue_window
    window.session.candidates.go(IDS["TIC 22"])

    def remove_and_confirm(form):
        replace_candidates(window, "TIC 22")
        return submit(form, Rows="candidates selected")

    assert "no longer" in answering(lambda: choose_menu_item(window, menu_item), remove_and_confirm)


def test_export_includes_a_label_that_was_lost_meanwhile(catalogue_window, tmp_path):
    window, path = catalogue_window, tmp_path / "labelled.csv"
    press(window, "End", "E")

    def remove_and_confirm(form):
        replace_candidates(window, "TIC 22")
        return submit(form, File=path)

    assert answering(lambda: press(window, "Ctrl+E"), remove_and_confirm) == ""
    wait_until(lambda: not window.session.tasks.running)
    (row,) = csv.DictReader(line for line in path.read_text().splitlines() if line[0] != "#")
    assert (row["star_id"], row["label"], row["status"]) == ("TIC 22", "binary", "lost")
