"""The search behind the window: its progress, pausing, stopping, and its failures."""

import threading
from dataclasses import replace

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QAbstractButton, QTabBar

from dtvet.gui.views.status import search_words
from dtvet.project.batch.runner import Batch, Progress
from dtvet.storage import database
from tests import fakeproject
from tests.gui.screen import read_banner, read_labels, read_percentage, read_status, read_text
from tests.vetter import (
    choose_menu_item,
    click,
    click_button,
    open_window,
    press,
    settle,
    wait_until,
)


@pytest.fixture
def empty_window(desktop, tmp_path, monkeypatch):
    """A window on a new project, whose search is the fake one of `tests.fakeproject`."""
    monkeypatch.setitem(Batch.__init__.__kwdefaults__, "tasks", fakeproject.TASKS)
    window = open_window(tmp_path / "project")
    window.searcher.workers = 1
    return window


@pytest.fixture
def search_release(empty_window, monkeypatch):
    """The search runs in this process, and blocks on each star until this event is set."""
    release = threading.Event()
    release.has_waiter = False

    def search_when_released(*arguments):
        release.has_waiter = True
        release.wait(300)
        return fakeproject.quick_search(*arguments)

    tasks = (fakeproject.no_warm_up, search_when_released)
    monkeypatch.setitem(Batch.__init__.__kwdefaults__, "tasks", tasks)
    with fakeproject.no_processes():
        yield release
        release.set()


def write_curves(directory, *names):
    return [
        fakeproject.write_curve(directory / f"{name}.csv", seed) for seed, name in enumerate(names)
    ]


def read_status_buttons(window):
    return [each.text() for each in window.status.findChildren(QAbstractButton) if each.isVisible()]


def test_worker_failures_are_counted_and_listed_with_their_causes(empty_window, tmp_path):
    window, failures = empty_window, empty_window.failures
    press(window, "5")
    assert "No file has failed." in read_text(failures)
    paths = write_curves(tmp_path / "in", "bug", "crash", "good")
    window.searcher.search(paths)
    settle(window)
    assert (
        read_status(window)
        == "The search is finished. Stars searched: 3. 2 failed: press 5 for the causes."
    )
    assert "5  Failed files (2)" in [bar.tabText(4) for bar in window.findChildren(QTabBar)]
    model = failures.table.model()
    rows = [
        [model.index(row, column).data() for column in range(3)] for row in range(model.rowCount())
    ]
    assert [model.headerData(index, Qt.Orientation.Horizontal) for index in range(3)] == [
        "File",
        "Star",
        "Cause",
    ]
    assert [row[:2] for row in rows] == [["bug.csv", "bug"], ["crash.csv", "crash"]]
    assert "ZeroDivisionError" in rows[0][2] and "crashed its worker" in rows[1][2]
    assert any("Ctrl+R tries it again" in text for text in read_text(failures))
    click(failures.table, failures.table.visualRect(model.index(1, 0)).center())
    assert read_labels(failures) == [f"{paths[1]}\n{rows[1][2]}"]
    assert len(window.session.stars.table.find("good")) == 1


def test_resume_retries_a_repaired_file(empty_window, search_release, tmp_path):
    window, path = empty_window, tmp_path / "star.csv"
    search_release.set()
    path.touch()
    window.searcher.search([path])
    settle(window)
    assert read_labels(window.sheet) == [
        "There are no candidates. Press 5 to see why the files failed."
    ]
    fakeproject.write_curve(path)
    press(window, "Ctrl+R")
    settle(window)
    assert read_status(window) == "The search is finished. Stars searched: 1."
    assert "5  Failed files" in [bar.tabText(4) for bar in window.findChildren(QTabBar)]
    assert read_text(window.headline)[0].startswith("star")


def test_pause_holds_the_search_until_it_is_resumed(empty_window, search_release, tmp_path):
    window = empty_window
    first, *others = write_curves(tmp_path / "in", "a", "b", "c")
    assert read_status_buttons(window) == []
    window.searcher.search([first])
    assert read_status_buttons(window) == ["Pause", "Stop"]
    assert read_labels(window.sheet)[0].startswith("Searching.")
    wait_until(lambda: "Searched 0 of 1" in read_text(window.status), 60)
    wait_until(lambda: search_release.has_waiter, 60)
    press(window, "Ctrl+Space")
    window.searcher.search(others)
    search_release.set()
    wait_until(lambda: "Paused at 1 of 3" in read_text(window.status), 60)
    assert read_percentage(window.status) == 33
    click_button(window.status, "Resume")
    settle(window)
    assert len(window.session.stars.table) == 3 and read_status_buttons(window) == []


@pytest.mark.parametrize("uses_menu", [True, False])
def test_stop_ends_the_search_and_resume_completes_it(
    empty_window, search_release, tmp_path, uses_menu
):
    window = empty_window
    window.searcher.search(write_curves(tmp_path / "in", "a", "b"))
    wait_until(lambda: window.searcher.batch.progress.total == 2, 60)
    if uses_menu:
        choose_menu_item(window, "Stop the search")
    else:
        click_button(window.status, "Stop")
    search_release.set()
    settle(window)
    assert read_status(window).startswith("Stopped (Ctrl+R resumes).")
    press(window, "Ctrl+R")
    settle(window)
    assert len(window.session.stars.table) == 2


def test_settings_change_interrupts_and_restarts_a_running_search(
    empty_window, search_release, tmp_path
):
    window, project = empty_window, empty_window.session.project
    window.searcher.search(write_curves(tmp_path / "in", "a", "b"))
    wait_until(lambda: window.searcher.batch.progress.total == 2, 60)
    window.searcher.configure({"settings": replace(project.settings, period_min=1.0)})
    assert window.searcher.batch.cancelled
    search_release.set()
    settle(window)
    assert (project.settings.period_min, len(project.stars), read_banner(window)) == (1.0, 2, "")


def test_search_that_cannot_start_is_reported_in_a_dismissible_banner(empty_window):
    with database.acquire_run_lock(empty_window.session.project.path):
        press(empty_window, "Ctrl+R")
        settle(empty_window)
    assert read_banner(empty_window).startswith("The search stopped: ")
    click_button(empty_window.banner, "Dismiss")
    assert read_banner(empty_window) == ""


def test_task_shows_its_progress_and_can_be_stopped(empty_window):
    window, release, results = empty_window, threading.Event(), []

    def run_task(task):
        task.count(300, 1200)
        release.wait(300)
        task.count(301, 1200)

    window.session.tasks.start("Older task", lambda task: release.wait(300), lambda _: None)
    window.session.tasks.start("Packing", run_task, results.append)
    try:
        wait_until(lambda: "Packing: 300 of 1,200" in read_text(window.status), 60)
        assert (read_percentage(window.status), read_status_buttons(window)) == (25, ["Stop"])
        assert read_labels(window.sheet) == ["Packing…"]
        click_button(window.status, "Stop")
        wait_until(lambda: "Packing: stopping" in read_text(window.status), 60)
    finally:
        release.set()
    settle(window)
    assert (read_status(window), read_banner(window), results) == ("Packing was stopped.", "", [])


def test_unexpected_errors_are_shown_in_the_banner_and_logged(empty_window, caplog):
    window = empty_window
    window.session.tasks.start("Packing", lambda task: 1 / 0, print)
    settle(window)
    assert (
        read_banner(window)
        == "Packing failed: an error in dtvet (ZeroDivisionError: division by zero)"
    )
    assert caplog.records[-1].exc_info[0] is ZeroDivisionError
    window.desk.report(OSError, OSError("x" * 1000), None)
    assert read_banner(window) == "x" * 900 + "…"


@pytest.mark.parametrize(
    ("changes", "expected"),
    [
        ({"stage": "finding files"}, "Finding files…"),
        ({"stage": "Compiling kernels"}, "Compiling kernels… (only the first run compiles)"),
        ({}, "Searched 1,200 of 5,000"),
        ({"seconds_left": 80}, "Searched 1,200 of 5,000 | 2.5 stars/s | 80 s left"),
        ({"seconds_left": 4800}, "Searched 1,200 of 5,000 | 2.5 stars/s | 80 min left"),
        ({"seconds_left": 9000}, "Searched 1,200 of 5,000 | 2.5 stars/s | 2.5 h left"),
        ({"seconds_left": 80, "paused": True, "failed": 3}, "Paused at 1,200 of 5,000 | 3 failed"),
    ],
)
def test_progress_text(changes, expected):
    progress = replace(Progress("searching", done=1200, total=5000, rate=2.5), **changes)
    assert search_words(progress) == expected.replace(" | ", "  ·  ")
