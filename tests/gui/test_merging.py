"""Merging in the window: the preview, undo, errors, and searches for merged corrections."""

import shutil
import time

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from threading import Event

from PySide6.QtCore import Qt, QTimer
from PySide6.QtWidgets import QApplication, QDialogButtonBox, QLabel

from dtvet.gui.dialogs import merging as merge_dialogs
from dtvet.project.exchange import merge
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.storage import database, history
from tests import fakeproject
from tests.gui.catalogue import IDS
from tests.gui.screen import read_status
from tests.vetter import (
    answering,
    choose_menu_item,
    field,
    press,
    settle,
    submit,
    type_text,
    wait_until,
)


def run_merge(open_dialog, sources, handle_preview, **fields):
    """Enter `sources`, and return what `handle_preview` returns for the preview."""
    return answering(
        open_dialog, lambda form: submit(form, From=str(sources), **fields), handle_preview
    )


def read_summary(form):
    return field(form, "Summary").toPlainText()


def read_changes(form):
    model = field(form, "Changes").model()
    return [
        [model.index(row, column).data() for column in range(model.columnCount())]
        for row in range(model.rowCount())
    ]


def load_labels(window):
    table = Project.open(window.session.project.path).candidates
    return {
        (name, vetter): annotation.label
        for name, id_ in IDS.items()
        for vetter, annotation in table.get_annotations(id_).items()
    }


@pytest.fixture
def table_path(tmp_path):
    path = tmp_path / "table.csv"
    path.write_text(
        "star_id,vetter,label,comment\nTIC 22,vetter B,binary,<b>deep</b>\n"
        "my star,vetter B,planet,\nTIC 999,vetter B,junk,\n"
    )
    return path


def test_preview_lists_the_changes_and_cancel_writes_nothing(catalogue_window, table_path):
    window = catalogue_window
    press(window, "End", "J")
    labels_path = window.session.project.annotations.path
    content = labels_path.read_bytes()

    def check_preview(form):
        assert sorted(row[:8] for row in read_changes(form)) == [
            ["TIC 22", "1", "0.7500", "vetter B", "comment", "", "<b>deep</b>", ""],
            ["TIC 22", "1", "0.7500", "vetter B", "label", "", "binary", ""],
            ["my star", "1", "16.0000", "vetter B", "label", "", "planet", ""],
        ]
        model = field(form, "Changes").model()
        tips = [model.index(row, 6).data(Qt.ItemDataRole.ToolTipRole) for row in range(3)]
        assert "<p>&lt;b&gt;deep&lt;/b&gt;</p>" in tips
        for text in ("Labels merged: 2.", "not in this project: 1.", "agree on 0 of 1"):
            assert text in read_summary(form)
        press(form, "Esc")
        assert not form.isVisible()

    run_merge(window.commands["import_labels"].trigger, table_path, check_preview)
    assert labels_path.read_bytes() == content


def test_several_sources_are_merged_by_keys_as_one_undo_step(
    catalogue_window, table_path, tmp_path
):
    window, second_path = catalogue_window, tmp_path / "second.csv"
    second_path.write_text("star_id,vetter,label\nKIC 33,vetter C,junk\n")
    press(window, "End", "J")
    own_labels = {("TIC 22", "ann"): "junk"}
    merged_labels = own_labels | {
        ("TIC 22", "vetter B"): "binary",
        ("my star", "vetter B"): "planet",
        ("KIC 33", "vetter C"): "junk",
    }

    def type_paths(form):
        wait_until(form.isActiveWindow, 5)
        type_text(form, str(table_path))
        press(form, "Shift+Return")
        type_text(form, str(second_path))
        press(form, "Return")

    answering(window.commands["merge"].trigger, type_paths, lambda form: press(form, "Return"))
    cursor = window.session.candidates
    assert read_status(window) == "Labels merged: 3. Ctrl+Z undoes the merge."
    assert load_labels(window) == merged_labels
    assert cursor.current == cursor.queue.ids[0] == IDS["TIC 22"]  # disputed
    wait_until(window.isActiveWindow, 5)
    press(window, "Ctrl+Z")
    assert load_labels(window) == own_labels and cursor.queue.ids[-1] == IDS["TIC 22"]
    press(window, "Ctrl+Shift+Z")
    assert load_labels(window) == merged_labels and cursor.queue.ids[0] == IDS["TIC 22"]
    assert not window.session.searching

    def check_empty_preview(form):
        assert read_changes(form) == []
        assert not form.buttons.button(QDialogButtonBox.StandardButton.Ok).isEnabled()

    run_merge(window.commands["merge"].trigger, table_path, check_empty_preview)


def test_preview_lists_revised_values_first_and_names_renamed_vetters(catalogue_window, table_path):
    window, open_dialog = catalogue_window, catalogue_window.commands["merge"].trigger
    assert not run_merge(open_dialog, table_path, submit)
    table_path.write_text("star_id,vetter,label\nKIC 33,vetter B,junk\nmy star,vetter B,unsure\n")
    assert run_merge(open_dialog, table_path, read_changes)[0][4:7] == ["label", "planet", "unsure"]
    other_path = shutil.copy(table_path, table_path.with_name("other.csv"))
    assert "Those of “vetter B” differ" in run_merge(open_dialog, other_path, read_summary)
    assert load_labels(window)["my star", "vetter B"] == "planet"


def test_blind_preview_shows_no_value_or_agreement(catalogue_window, table_path):
    window, open_dialog = catalogue_window, catalogue_window.commands["merge"].trigger
    press(window, "End", "E", "B")
    assert not run_merge(open_dialog, table_path, submit)
    table_path.write_text("star_id,vetter,label,comment\nTIC 22,vetter B,variable,spots\n")
    text = run_merge(open_dialog, table_path, lambda f: f"{read_summary(f)} {read_changes(f)}")
    text = text.replace(table_path.parent.name, "")
    assert "TIC 22" in text and "(hidden)" in text
    for word in ("binary", "variable", "spots", "deep", "agree on", "in dispute"):
        assert word not in text


def test_preview_of_100_000_changes_opens_quickly_and_lists_rejected_rows(
    catalogue_window, table_path
):
    window = catalogue_window
    plan = merge.plan_merge(window.session.project, [table_path])
    changes = [plan.reports[0].changes[0]] * 100_000
    report = plan.reports[0]._replace(changes=changes, rejections=["line 7: no such candidate"])
    plan, start_seconds = plan._replace(reports=[report]), time.thread_time()

    def check_preview(form):
        form.grab()
        assert time.thread_time() - start_seconds < 1
        assert field(form, "Changes").model().rowCount() == 100_000
        assert "line 7: no such candidate" in read_summary(form)

    answering(lambda: merge_dialogs.preview_merge(window, plan, False, lambda: plan), check_preview)


def test_unreadable_sources_are_named_in_the_dialog(catalogue_window, table_path, tmp_path):
    corrupt_path, absent_path = tmp_path / "corrupt.sqlite", tmp_path / "absent.csv"
    corrupt_path.write_text("not a database" * 100)

    def enter_sources(form):
        assert submit(form) == "choose what to merge"
        return submit(form, From=f"{table_path}\n{corrupt_path}\n{absent_path}")

    problem = answering(catalogue_window.commands["merge"].trigger, enter_sources)
    assert str(corrupt_path) in problem and str(absent_path) in problem
    assert load_labels(catalogue_window) == {}


@pytest.mark.parametrize(
    ("pragma", "expected"),
    [("max_page_count = 1", "disk is full"), ("query_only = 1", "read-only")],
)
def test_failed_write_is_shown_and_can_be_retried(catalogue_window, table_path, pragma, expected):
    window, connect = catalogue_window, database.sqlite3.connect
    table_path.write_text(f"star_id,label,comment\nTIC 22,binary,{'x' * 9000}\n")

    def connect_with_pragma(*arguments, **options):
        db = connect(*arguments, **options)
        db.execute(f"PRAGMA {pragma}")
        return db

    def merge_twice(form):
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(database.sqlite3, "connect", connect_with_pragma)
            assert expected in submit(form)
        assert load_labels(window) == {}
        assert not submit(form)

    run_merge(window.commands["merge"].trigger, table_path, merge_twice, Vetter=" vetter C ")
    assert load_labels(window) == {("TIC 22", "vetter C"): "binary"}


def test_change_during_the_preview_is_planned_again_and_reported(catalogue_window, table_path):
    window = catalogue_window

    def label_then_merge(form):
        other = Project.open(window.session.project.path, "vetter B")
        other.annotations.set_label(IDS["TIC 22"], "junk")
        assert not submit(form)

    run_merge(window.commands["merge"].trigger, table_path, label_then_merge)
    assert "planned again" in window.banner.label.text()
    assert load_labels(window)["TIC 22", "vetter B"] == "junk"
    assert sorted(load_labels(window).values()) == ["binary", "junk", "planet"]


def test_escape_while_planning_closes_the_dialog_without_waiting(
    catalogue_window, table_path, monkeypatch
):
    window, release, outcomes = catalogue_window, Event(), []

    def plan_after_release(*arguments):
        outcomes.append(release.wait(10))
        return merge.plan_merge(*arguments)

    def cancel_planning(form):
        QTimer.singleShot(20, lambda: press(form, "Return", "P", "Esc"))
        submit(form, From=str(table_path))

    monkeypatch.setattr(merge_dialogs, "plan_merge", plan_after_release)
    answering(window.commands["merge"].trigger, cancel_planning)
    release.set()
    wait_until(lambda: outcomes, 20)
    assert outcomes == [True] and QApplication.activeModalWidget() is None
    assert history.read(window.session.project.annotations.path) == []


def test_merge_of_an_earlier_session_is_named_and_undone(catalogue_window, table_path):
    window, open_dialog = catalogue_window, catalogue_window.commands["undo_merge"].trigger
    earlier = Project.open(window.session.project.path, "vetter A")
    merge.apply_merge(earlier, merge.plan_merge(earlier, [table_path]))
    press(window, "P")
    assert str(table_path) in answering(open_dialog, lambda form: form.findChild(QLabel).text())
    assert len(load_labels(window)) == 3
    assert not answering(open_dialog, submit)
    assert load_labels(window) == {("TIC 11", "ann"): "planet"}
    assert window.session.candidates.table.value(IDS["TIC 22"], "consensus") == ""
    open_dialog()
    assert "there is no merge to undo" in window.banner.label.text()


def test_agreement_counts_merged_labels(catalogue_window, table_path):
    window = catalogue_window

    def read_agreement():
        return answering(
            lambda: choose_menu_item(window, "Agreement between vetters"), lambda box: box.text()
        )

    press(window, "End", "Shift+Up", "E")
    assert read_agreement() == "No two vetters have labelled the same candidate."
    assert not run_merge(window.commands["import_labels"].trigger, table_path, submit)
    assert read_agreement().startswith("ann and vetter B agree on 1 of 2 (50%")


def test_search_follows_a_merged_correction_through_undo_and_redo(window, searched, tmp_path):
    colleague = Project.open(shutil.copytree(searched, tmp_path / "colleague"), "vetter B")
    id_ = window.session.candidates.current
    colleague.corrections.apply(colleague.corrections.correct(id_, Correction(detrend_days=2.5)))

    def is_corrected():
        settle(window)
        correction = window.loader.shown.candidate.correction
        return correction is not None and correction.detrend_days == 2.5

    with fakeproject.no_processes():
        assert not run_merge(window.commands["merge"].trigger, colleague.path, submit)
        assert is_corrected()
        press(window, "Ctrl+Z")
        assert not is_corrected()
        press(window, "Ctrl+Shift+Z")
        assert is_corrected()
        assert not answering(window.commands["undo_merge"].trigger, submit)
        assert not is_corrected()


def test_undo_skips_a_merge_that_the_menu_has_undone(catalogue_window, tmp_path):
    window, project = catalogue_window, catalogue_window.session.project
    colleague = Project.open(shutil.copytree(project.path, tmp_path / "copy"), "vetter B")
    colleague.annotations.set_label(IDS["TIC 22"], "junk")
    press(window, "P")
    fakeproject.merge_source(project, colleague.path)
    answering(lambda: choose_menu_item(window, "Undo the last merge"), submit)
    wait_until(window.isActiveWindow)
    press(window, "Ctrl+Z")
    assert read_status(window) == "Undone: label planet" and not project.candidates.annotations.rows
