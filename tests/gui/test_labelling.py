import os

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.database import ProjectError
from dtvet.storage.entries import LABELS
from tests import fakeproject
from tests.vetter import answering, open_window, press, settle, submit, type_text, wait_until


def saved(window, column="label"):
    """What another process would find on disk, by id."""
    table = Project.open(window.session.project.path, "ann").candidates
    return {id_: text for id_ in table.ids.tolist() if (text := table.value(id_, column))}


def test_keys_that_outrun_the_drawing_each_label_their_own_candidate(window):
    ids = window.session.candidates.queue.ids.tolist()
    press(window, "P", "E", "V", "J", "U")
    assert saved(window) == dict(zip(ids, LABELS, strict=False))
    settle(window)
    assert window.loader.shown.id == window.session.candidates.current == ids[5]
    assert window.label_bar.count.text == f"5 of {len(ids)} labelled"


def test_undo_returns_to_the_candidate_and_redo_labels_it_again(window):
    first, second = window.session.candidates.queue.ids[:2].tolist()
    press(window, "P", "J", "Ctrl+Z")
    assert (saved(window), window.session.candidates.current) == ({first: "planet"}, second)
    press(window, "Ctrl+Shift+Z")
    assert saved(window) == {first: "planet", second: "junk"}
    assert window.label_bar.buttons["junk"].isChecked()
    press(window, "Backspace")
    assert saved(window) == {first: "planet"}


def test_a_project_reopens_on_its_first_unlabelled_candidate(window):
    ids = window.session.candidates.queue.ids.tolist()
    press(window, "P", "Down", "J")
    window.close()
    assert open_window(window.session.project.path).session.candidates.current == ids[1]


def test_typing_never_labels_and_a_comment_stays_with_its_candidate(window):
    first = window.session.candidates.current
    press(window, "F", "C")
    type_text(window, "<b>jpeuv</b> 1 2?")
    press(window, "Down")
    assert saved(window, "comment") == {first: "<b>jpeuv</b> 1 2?"}
    assert window.label_bar.comment.text() == ""
    press(window, "Esc", "/")
    type_text(window, "unlabelled and period > 0")
    press(window, "Return")
    assert (saved(window), saved(window, "flags")) == ({}, {first: "follow up"})
    press(window, "P")
    assert list(saved(window).values()) == ["planet"]


def test_closing_keeps_a_comment_that_is_still_being_typed(window):
    press(window, "C")
    type_text(window, "half a thought")
    window.close()
    assert list(saved(window, "comment").values()) == ["half a thought"]


def test_a_label_that_cannot_be_saved_is_not_shown_as_saved(window, monkeypatch):
    def full(*_, **__):
        raise ProjectError("Not saved. The disk is full")

    first, button = window.session.candidates.current, window.label_bar.buttons["planet"]
    with monkeypatch.context() as patch:
        patch.setattr(history, "append", full)
        press(window, "P")
        QTest.mouseClick(button, Qt.MouseButton.LeftButton)
    assert window.session.candidates.current == first and not button.isChecked()
    assert window.banner.isVisible() and "Not saved" in window.banner.label.text()
    assert window.label_bar.count.text.startswith("0 of")
    press(window, "P")
    assert saved(window) == {first: "planet"} and not window.banner.isVisible()


def test_a_read_only_project_can_be_looked_at_but_not_labelled(desktop, survey, monkeypatch):
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)  # root may write
    window = open_window(survey)
    press(window, "P", "D", "Down")
    settle(window)
    assert saved(window) == {} and window.session.candidates.position == 1
    assert "read-only" in window.banner.label.text() and window.commands["export"].isEnabled()


def test_a_second_window_sees_the_first_one_s_labels(window):
    first = window.session.candidates.current
    second = open_window(window.session.project.path, "bo")
    press(second, "E")
    wait_until(lambda: "bo" in window.session.project.candidates.get_annotations(first))
    assert saved(window) == {} and window.session.candidates.current == first


def test_results_that_stream_in_never_move_the_current_candidate(desktop, tmp_path):
    fakeproject.survey(tmp_path / "p", stars=80)
    window = open_window(tmp_path / "p")
    cursor, bar = window.session.candidates, window.queue.table.verticalScrollBar()
    press(window, *["Down"] * 40)
    before = cursor.current, cursor.position - bar.value()
    better = fakeproject.result("TIC 999", fakeproject.candidate(score=1.0))
    fakeproject.put(Project.open(tmp_path / "p"), better)
    wait_until(lambda: len(cursor.queue) == 81)
    assert (cursor.current, cursor.position - bar.value()) == before
    window.session.refresh()
    press(window, "J")
    assert window.session.name(cursor.current) == "TIC 999"


def test_false_alarms_are_folded_until_only_they_are_left(window):
    queue = window.session.candidates.queue
    shown, folded = len(queue), queue.folded
    assert folded and "FA" not in queue.table.column("verdict")[queue.ids]
    press(window, *["J"] * (shown + 1))
    assert len(saved(window)) == shown + 1 and len(queue) == shown + folded


def test_filters_find_and_blind_vetting(window):
    cursor, table = window.session.candidates, window.session.candidates.table
    press(window, "/")
    type_text(window, "peroid < 3")
    press(window, "Return")
    assert "peroid" in window.queue.filter.problem.text()
    press(window, "Ctrl+A")
    type_text(window, "FP")
    press(window, "Return")
    assert set(table.column("verdict")[cursor.queue.ids]) == {"FP"}
    hidden = next(id_ for id_ in table.ids if table.value(id_, "verdict") == "FA")
    name = table.value(hidden, "star_id")
    answering(lambda: press(window, "Ctrl+F"), lambda form: submit(form, Name=name))
    assert table.value(cursor.current, "star_id") == name
    press(window, "B")
    assert "score" not in window.queue.table.model().names and cursor.queue.view.sort != "score"
    assert not {"PC", "FP", "FA"} & {text for text, _ in window.headline.badges()}
