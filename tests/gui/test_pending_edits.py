"""Keys pressed while a correction is being computed, and comments that cannot be saved."""

import os
from threading import Event

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from dtvet.project.annotations.correction_service import CorrectionService
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.storage import history
from dtvet.storage.database import ProjectError
from tests.gui.catalogue import load_saved_values
from tests.gui.screen import read_status
from tests.gui.test_dialog_focus import enter_text
from tests.vetter import answering, press, settle, type_text, wait_until


@pytest.fixture
def worker_gate(window, monkeypatch):
    """Select SIM 0004, and block corrections in their worker until the returned Event is set."""
    gate, correct = Event(), CorrectionService.correct

    def correct_after_gate(*arguments):
        assert gate.wait(30)
        return correct(*arguments)

    monkeypatch.setattr(CorrectionService, "correct", correct_after_gate)
    window.session.find("SIM 0004")
    settle(window)
    yield gate
    gate.set()


def load_state(window, id_):
    """Return the saved label and correction of candidate `id_`."""
    project = Project.open(window.session.project.path, window.session.project.vetter)
    return project.candidates.value(id_, "label"), project.load(id_)[1].correction


def test_undo_cancels_pending_corrections_newest_first(window, worker_gate):
    labelled_id = window.session.candidates.current
    press(window, "P")
    window.session.find("SIM 0010")
    settle(window)
    id_, period = window.loader.shown.id, window.loader.shown.candidate.ephemeris.period
    press(window, "H", "Ctrl+Z", "D", "X", "Ctrl+Z")
    assert read_status(window).startswith("Cancelled")
    worker_gate.set()
    settle(window)
    correction = load_state(window, id_)[1]
    assert (correction.ephemeris.period, correction.masked) == (2 * period, ())
    assert load_state(window, labelled_id)[0] == "planet"


def test_cursor_advances_only_once_the_label_is_on_disk(window, worker_gate):
    cursor = window.session.candidates
    id_ = cursor.current
    press(window, "D", "P")
    assert cursor.current == id_ and read_status(window).startswith("Not saved yet: label")
    assert not window.label_bar.buttons["planet"].isChecked()
    press(window, "J")
    assert read_status(window).startswith("Key ignored")
    labels_on_leaving = []
    cursor.moved.connect(
        lambda: cursor.current == id_ or labels_on_leaving.append(load_state(window, id_)[0])
    )
    worker_gate.set()
    settle(window)
    assert labels_on_leaving[0] == "planet" and cursor.queue.progress()[0] == 1


def test_deferred_label_does_not_advance_while_a_comment_is_typed(window, worker_gate):
    id_ = window.session.candidates.current
    press(window, "D", "P", "C")
    type_text(window, "half")
    worker_gate.set()
    settle(window)
    type_text(window, " and half")
    press(window, "Return")
    saved = Project.open(window.session.project.path).candidates.get_annotation(id_, "ann")
    assert (saved.label, saved.comment) == ("planet", "half and half")


def test_undo_order_is_key_order(window, worker_gate):
    cursor = window.session.candidates
    first_id = cursor.current
    press(window, "D", "P", "N")
    second_id = cursor.current
    press(window, "J", "N", "V", "Ctrl+Z")
    third_id = cursor.current
    assert len({first_id, second_id, third_id}) == 3
    worker_gate.set()
    settle(window)
    assert cursor.current == third_id
    ids = first_id, second_id, third_id
    for expected in (["planet", "junk", ""], ["planet", "", ""], ["", "", ""]):
        assert [load_state(window, id_)[0] for id_ in ids] == expected
        assert load_state(window, first_id)[1] != Correction()
        press(window, "Ctrl+Z")
    assert load_state(window, first_id)[1] == Correction()


def test_closing_saves_the_pending_correction_and_then_its_label(window, worker_gate):
    id_, period = window.loader.shown.id, window.loader.shown.candidate.ephemeris.period
    press(window, "D", "F", "P")
    worker_gate.set()
    window.close()
    label, correction = load_state(window, id_)
    assert (label, correction.ephemeris.period) == ("planet", 2 * period)
    entries = history.read(window.session.project.annotations.path, 0)
    assert [entry.kind for entry in entries] == ["correction", "flags", "label"]


def test_dialogs_change_only_their_own_field(window, worker_gate):
    id_, candidate = window.loader.shown.id, window.loader.shown.candidate
    start = round(float(candidate.event_times[1]))
    press(window, "D")
    for key, texts in (("W", ["0.5"]), ("M", [f"{start}", f"{start + 1}"]), ("T", ["", "", "3"])):
        wait_until(window.isActiveWindow)
        answering(lambda key=key: press(window, key), enter_text(*texts))
    worker_gate.set()
    settle(window)
    correction = load_state(window, id_)[1]
    assert (correction.detrend_days, correction.masked) == (0.5, ((start, start + 1),))
    assert correction.ephemeris.period == pytest.approx(2 * candidate.ephemeris.period, rel=0.01)
    assert correction.ephemeris.duration == 3 / 24


def refuse_write(*_, **__):
    raise ProjectError("Not saved. The disk is full")


@pytest.mark.parametrize("is_read_only", [False, True])
def test_refused_comment_is_kept_and_can_be_saved_again(
    catalogue_window, monkeypatch, is_read_only
):
    window, editor = catalogue_window, catalogue_window.label_bar.comment
    press(window, "C")
    type_text(window, "odd depth")
    with monkeypatch.context() as patch:
        patch.setattr(history, "append", refuse_write)
        if is_read_only:
            patch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)
        press(window, "Return")
        assert editor.text() == "odd depth" and "disk is full" in window.banner.label.text()
        press(window, "Down")
        assert editor.text() == ""
    press(window, "F")
    assert window.banner.isVisible() and "TIC 11" in window.banner.label.text()
    press(window, "Up")
    assert editor.text() == "odd depth"
    press(window, "C", "Return")
    assert load_saved_values(window, "comment") == {"TIC 11": "odd depth"}
    assert not window.banner.isVisible()


def test_closing_shows_a_refused_comment_and_retries_it(catalogue_window, monkeypatch):
    window = catalogue_window

    def free_disk_space(message_box):
        monkeypatch.setattr(history, "append", append)
        return message_box.text()

    append = history.append
    monkeypatch.setattr(history, "append", refuse_write)
    press(window, "C")
    type_text(window, "odd depth")
    press(window, "Return", "Down")
    assert "TIC 11: odd depth" in answering(window.close, free_disk_space)
    assert load_saved_values(window, "comment") == {"TIC 11": "odd depth"}
