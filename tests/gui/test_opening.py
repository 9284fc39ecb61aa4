"""The File menu's ways into and out of a project, the welcome window, and preferences."""

import os

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QMimeData, QPointF, Qt, QUrl
from PySide6.QtGui import QDragEnterEvent
from PySide6.QtWidgets import QLineEdit, QListWidget

from dtvet import __version__
from dtvet.gui import places, preferences, searching, theme
from dtvet.gui.app import Desk
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from tests import fakeproject
from tests.gui.screen import read_labels, read_queue_names
from tests.vetter import (
    answering,
    choose_menu_item,
    click,
    click_button,
    field,
    find_menu_item,
    open_window,
    press,
    select_path,
    settle,
    submit,
    wait_until,
)


@pytest.fixture
def desk(desktop, monkeypatch):
    """The welcome window's owner. Searches are fake, and run in this process."""
    monkeypatch.setitem(Batch.__init__.__kwdefaults__, "tasks", fakeproject.TASKS)
    desk = Desk("ann")
    desk.show_welcome()
    with fakeproject.no_processes():
        yield desk


def press_in_active_window(desk, key):
    wait_until(desk.window.isActiveWindow)
    press(desk.window, key)


def read_project_path(form):
    return field(form, "Project").findChild(QLineEdit).text()


def test_open_directory_creates_a_project_and_open_files_adds_to_it(desk, home, tmp_path):
    for name in ("night/a", "night/b", "extra/c", "extra/d"):
        fakeproject.write_curve(tmp_path / f"{name}.csv")
    stars_path = tmp_path / "stars.csv"
    stars_path.write_text("star_id,radius\na,0.5\n")

    def accept_project(form, **answers):
        assert read_project_path(form) == str(home / "dtvet" / "night")
        assert not submit(form, **answers)

    answering(
        lambda: press_in_active_window(desk, "Ctrl+O"),
        select_path(tmp_path / "night"),
        lambda form: accept_project(form, Longest=20, Stellar=stars_path),
    )
    window, project = desk.window, desk.window.session.project
    settle(window)
    assert window.windowTitle() == "night – ann – dtvet" and len(project.stars) == 2
    answering(
        lambda: press_in_active_window(desk, "Ctrl+Shift+O"),
        select_path(tmp_path / "extra" / "c.csv"),
        accept_project,
    )
    settle(window)
    assert desk.window is window
    assert sorted(project.stars.column("star_id")[project.stars.ids]) == ["a", "b", "c"]
    assert (project.settings.period_max, project.config.stars) == (20, str(stars_path))


def test_open_project_refuses_other_directories_and_close_lists_recent_ones(desk, tmp_path):
    for name, star_count in (("first", 2), ("second", 3)):
        fakeproject.survey(tmp_path / name, star_count)
    welcome = desk.window
    message = answering(
        lambda: click_button(welcome, "Open project"), select_path(tmp_path), lambda box: box.text()
    )
    assert "not a dtvet project" in message and desk.window is welcome
    answering(lambda: press_in_active_window(desk, "Ctrl+P"), select_path(tmp_path / "first"))
    assert read_queue_names(desk.window) == ["TIC 1", "TIC 2"]
    answering(lambda: press_in_active_window(desk, "Ctrl+O"), select_path(tmp_path / "second"))
    assert desk.window.windowTitle() == "second – ann – dtvet"
    press_in_active_window(desk, "Ctrl+W")
    recent = desk.window.findChild(QListWidget)
    assert "Recent projects" in read_labels(desk.window)
    assert [recent.item(row).text() for row in range(recent.count())] == [
        f"second\n{tmp_path}",
        f"first\n{tmp_path}",
    ]
    click(recent, recent.visualItemRect(recent.item(1)).center())
    assert desk.window.windowTitle() == "first – ann – dtvet"
    press_in_active_window(desk, "Ctrl+Q")
    assert not desk.window.isVisible()


def test_demo_simulates_and_searches_its_stars_once(desk, home, monkeypatch):
    monkeypatch.setattr(places, "DEMO_STARS", 3)
    click_button(desk.window, "Try the demo")
    settle(desk.window)
    assert len(Project.open(home / "dtvet" / "demo").stars) == 3
    choose_menu_item(desk.window, "Try the demo")
    settle(desk.window)
    assert desk.window.status.message.text == "The search is finished. Stars searched: 0."


def test_vetter_is_asked_for_once_and_then_remembered(desktop, tmp_path):
    desk, project = Desk(), Project.create(tmp_path / "project")

    def enter_name(form):
        assert submit(form, Your=" ")
        assert not submit(form, Your="Cy")

    answering(lambda: desk.show_project(project), enter_name)
    assert desk.window.windowTitle() == "project – Cy – dtvet"
    assert open_window(project.path, None).windowTitle() == "project – Cy – dtvet"


def test_about_names_the_version(desk):
    text = answering(lambda: choose_menu_item(desk.window, "About dtvet"), lambda box: box.text())
    assert text.startswith(f"dtvet {__version__}\n")


def test_dark_theme_and_window_size_are_persisted(desktop, tmp_path):
    window = open_window(tmp_path / "project", size=(790, 700))
    size = window.size()
    press(window, "Ctrl+T")
    window.close()
    reopened = open_window(tmp_path / "project")
    assert reopened.height() == size.height() and not reopened.isMaximized()
    assert find_menu_item(reopened, "Dark theme").isChecked() and preferences.recall("dark") is True
    assert reopened.palette().text().color().name() == theme.current().text == "#e2e7ef"
    press(reopened, "Ctrl+T")
    assert theme.current().paper == "#ffffff" and preferences.recall("dark") is False


def test_docks_have_their_default_sides_and_share_a_tab_in_a_narrow_window(catalogue_window):
    window, docks = catalogue_window, catalogue_window.docks.docks
    docks["Scores"].setFloating(True)
    choose_menu_item(window, "Reset the layout")
    wait_until(lambda: docks["Scores"].y() < docks["Tests"].y() < docks["Shapes"].y(), 60)
    centre_x = window.centralWidget().x()
    assert [title for title, dock in docks.items() if dock.x() < centre_x] == [
        "Queue",
        "Fit and star",
    ]
    assert not docks["Scores"].isFloating() and not window.tabifiedDockWidgets(docks["Scores"])
    choose_menu_item(window, "Tests")
    assert not docks["Tests"].isVisible()
    window.resize(1366, 700)
    choose_menu_item(window, "Reset the layout")
    assert window.tabifiedDockWidgets(docks["Scores"]) == [docks["Shapes"]]


@pytest.mark.parametrize(("url", "expected"), [("file:///star.csv", True), ("about:blank", False)])
def test_drag_is_accepted_only_for_local_files(desk, desktop, url, expected):
    data = QMimeData()
    data.setUrls([QUrl(url)])
    state = Qt.MouseButton.LeftButton, Qt.KeyboardModifier.NoModifier
    event = QDragEnterEvent(QPointF(5, 5), Qt.DropAction.CopyAction, data, *state)
    desktop.sendEvent(desk.window, event)
    assert event.isAccepted() == expected


def test_download_requests_each_typed_or_listed_star_once(desk, home, tmp_path, monkeypatch):
    requests, fractions, list_path = [], [], tmp_path / "names.txt"
    list_path.write_text("TIC 2\nKIC 3\n")

    def record_request(name, directory, with_pixels, report_progress, *_):
        report_progress(name, 1, 4)
        requests.append((name, directory, with_pixels))
        fractions.extend(task.share for task in desk.window.tasks.running)
        return []

    def enter_names(form):
        assert submit(form) == "name at least one star"
        click_button(form, "Pixel files")
        assert not submit(form, Stars="TIC 1\nTIC 2", A_list=list_path)

    monkeypatch.setattr(searching, "fetch_star", record_request)
    answering(lambda: click_button(desk.window, "MAST"), enter_names)
    settle(desk.window)
    directory = home / "dtvet" / "mast" / "curves"
    assert requests == [(name, directory, True) for name in ("TIC 1", "TIC 2", "KIC 3")]
    assert fractions == pytest.approx([0.25 / 3, 1.25 / 3, 2.25 / 3])


def test_read_only_project_disables_exactly_the_actions_that_write(
    desktop, home, tmp_path, monkeypatch
):
    fakeproject.survey(tmp_path / "project", 2)
    monkeypatch.setattr(os, "access", lambda path, mode, **_: mode != os.W_OK)  # root may write
    window = open_window(tmp_path / "project")
    disabled = {
        item.text(): [
            each.text().split()[0] for each in item.menu().actions() if not each.isEnabled()
        ]
        for item in window.menuBar().actions()
    }
    expected_counts = {
        "Label": 12,
        "Correct": 9,
        "Search": 6,
        "Reasons": 9,
        "Tags": 10,
        "Resolve": 7,
    }
    assert {menu: len(disabled.pop(menu)) for menu in expected_counts} == expected_counts
    assert {menu: words for menu, words in disabled.items() if words} == {
        "File": ["Merge", "Import", "Undo", "Relocate"],
        "Teach": ["Retrain", "Revert", "Use"],
    }
    assert not any(button.isEnabled() for button in window.label_bar.buttons.values())
    assert window.session.output_folder == home
