"""What comes into a project through the window, and what leaves it."""

import csv
import shutil
import threading

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDropEvent
from PySide6.QtWidgets import QFileDialog, QTableWidget

from dtvet.gui.app import Desk
from dtvet.project import retraining
from dtvet.project.project import Project
from tests.gui.test_merging import run_merge
from tests.io.conftest import only_loopback  # noqa: F401
from tests.ioproducts import spoc
from tests.mockmast import mock_mast
from tests.vetter import answering, field, open_window, press, settle, submit, wait_until


def export(window, path, **answers):
    assert not answering(lambda: press(window, "Ctrl+E"), lambda f: submit(f, **answers, File=path))
    settle(window)
    assert not window.banner.isVisible(), window.banner.label.text()
    return path


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_a_dropped_folder_is_searched_and_an_ambiguous_table_is_asked_about(desktop, tmp_path):
    folder, time = tmp_path / "night", np.arange(0, 12, 0.02)
    folder.mkdir()
    noise = np.random.default_rng(1).normal(0, 0.001, time.size)
    np.savetxt(
        folder / "star.txt", np.column_stack((time, 12 + noise + 0.02 * (time % 2.5 < 0.12)))
    )
    (folder / "empty.csv").touch()
    desk, dragged = Desk("ann"), QMimeData()
    desk.show_welcome()
    dragged.setUrls([QUrl.fromLocalFile(folder)])
    drop = QDropEvent(
        QPointF(),
        Qt.DropAction.CopyAction,
        dragged,
        Qt.MouseButton.NoButton,
        Qt.KeyboardModifier.NoModifier,
    )

    def start(form):
        assert "shortest period" in submit(form, Project=tmp_path / "p", Shortest=500)
        submit(form, Shortest=1)

    def name(form):
        assert form.findChild(QTableWidget).rowCount() > 2
        assert "Still to choose" in submit(form)
        assert not submit(form, The_brightness="magnitude")

    answering(lambda: desk.window.dropEvent(drop), start, name)
    window = desk.window
    settle(window)
    assert window.loader.shown.candidate.ephemeris.period == pytest.approx(2.5, rel=0.01)
    assert window.session.project.settings.period_min == 1
    assert [failure.cause for failure in window.failures.model.failures] == ["the file is empty"]


def test_each_scope_exports_its_own_rows(window, tmp_path):
    session = window.session
    press(window, "P", "E", "Shift+Down", "Shift+Down")
    counts = {
        "candidates selected": 3,
        "candidates labelled": 2,
        "candidates filtered": len(session.candidates.queue),
        "candidates all": len(session.candidates.table),
        "stars all": len(session.stars.table),
    }
    for scope, count in counts.items():
        assert len(rows(export(window, tmp_path / f"{scope}.csv", Rows=scope))) == count
    again = answering(
        lambda: press(window, "Ctrl+E"), lambda f: submit(f, File=tmp_path / "stars all.csv")
    )
    assert "exists already" in again
    press(window, "Esc")
    assert (
        export(window, tmp_path / "a.pdf", Rows="candidates selected").read_bytes()[:4] == b"%PDF"
    )


def test_a_pack_goes_to_a_colleague_and_the_dispute_comes_back_first(window, tmp_path):
    cursor = window.session.candidates
    press(window, "Down", "Down", "Down")
    disputed = cursor.current
    press(window, "P", "Up")
    pack, theirs = tmp_path / "ask.dtvet", tmp_path / "theirs"
    answering(
        window.commands["pack"].trigger, lambda f: submit(f, Rows="candidates selected", File=pack)
    )
    settle(window)
    desk = Desk("bo")
    desk.show_welcome()
    answering(lambda: desk.window.open_paths([pack]), lambda form: submit(form, Project=theirs))
    wait_until(lambda: hasattr(desk.window, "session") and desk.window.isActiveWindow())
    press(desk.window, "E")
    merge = window.commands["merge"].trigger
    assert not run_merge(merge, theirs, submit)
    assert cursor.current == cursor.queue.ids[0] == disputed
    said = {
        name: opinion.label
        for name, opinion in window.session.project.candidates.get_annotations(disputed).items()
    }
    assert said == {"ann": "planet", "bo": "binary"}


def test_moved_files_are_explained_and_relocated(desktop, survey, tmp_path, monkeypatch):
    shutil.move(survey / "curves", tmp_path / "moved")
    window = open_window(survey)
    settle(window)
    assert "Relocate" in window.sheet.notice.text() and window.headline.words()[1]
    monkeypatch.setattr(QFileDialog, "getExistingDirectory", lambda *_: str(tmp_path / "moved"))
    window.commands["relocate"].trigger()
    settle(window)
    assert window.status.message.text == "Files relocated: 24. Still missing: 0."
    assert window.sheet.plots["fold"].panel.layers and not window.sheet.notice.isVisible()


def test_a_new_threshold_changes_the_verdicts_and_keeps_the_labels(window):
    table, first = window.session.candidates.table, window.session.candidates.current
    press(window, "P")

    def fill(form):
        box = next(
            b
            for b in form.findChildren(type(field(form, "Shortest")))
            if "red noise" in b.toolTip()
        )
        box.setText("1e6")
        assert not submit(form)

    answering(lambda: press(window, "Ctrl+,"), fill)
    settle(window)
    assert "significance" in table.value(first, "failed_tests")
    assert table.value(first, "label") == "planet"


def label_everything(window):
    session = window.session
    for verdicts, key in (("PC", "P"), ("FP or FA", "J")):
        session.candidates.change(filter=verdicts)
        press(window, "Ctrl+A", key)


def test_a_retrained_model_is_adopted_and_reverted(window):
    table, project = window.session.candidates.table, window.session.project
    label_everything(window)
    before = table.column("score")[table.ids]
    answering(window.commands["retrain"].trigger, submit)
    settle(window)
    assert window.status.message.text == "The retrained model is adopted."
    assert retraining.can_revert(project) and (table.column("score")[table.ids] != before).any()
    window.commands["revert"].trigger()
    settle(window)
    assert table.column("score")[table.ids] == pytest.approx(before, abs=1e-4)


def test_closing_during_a_retraining_leaves_no_thread_and_no_new_model(window):
    label_everything(window)
    window.commands["retrain"].trigger()
    (task,) = window.session.tasks.running
    wait_until(lambda: task.stage)
    window.close()
    assert not [thread for thread in threading.enumerate() if thread.name.startswith("dtvet")]
    assert not retraining.can_revert(Project.open(window.session.project.path))


def test_a_star_comes_from_a_stand_in_for_mast_though_another_is_not_there(
    window, tmp_path, monkeypatch
):
    def fill(form):
        assert submit(form, Stars="25155310")
        assert not submit(form, Stars="TIC 7\nTIC 25155310")

    with mock_mast() as server:
        monkeypatch.setenv("DTVET_MAST_SERVER", server.url)
        server.offer(spoc(tmp_path / "s1_lc.fits", 25155310), "25155310")
        answering(lambda: press(window, "Ctrl+M"), fill)
        settle(window)
    assert window.session.stars.table.find("TIC 25155310").size == 1
    assert "TIC 7" in window.banner.label.text()


def test_an_export_is_finished_though_the_window_closes(window, tmp_path):
    answering(
        lambda: press(window, "Ctrl+E"),
        lambda form: submit(form, Rows="candidates selected", File=tmp_path / "a.html"),
    )
    window.close()
    assert "<html" in (tmp_path / "a.html").read_text(encoding="utf-8")
