import shutil

import pytest

from dtvet.gui import display
from dtvet.gui.places import demo_curves
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from tests import fakeproject

STARS = 24


@pytest.fixture(scope="session")
def searched(tmp_path_factory):
    """A small simulated survey, searched once."""
    folder = tmp_path_factory.mktemp("window") / "survey"
    batch = Batch(folder, demo_curves(folder, STARS), workers=1)
    batch.run()
    assert not batch.failures
    return folder


@pytest.fixture
def survey(searched, tmp_path):
    return shutil.copytree(searched, tmp_path / "survey")


@pytest.fixture
def home(tmp_path, monkeypatch):
    (tmp_path / "home" / ".config").mkdir(parents=True)
    monkeypatch.setenv("HOME", str(tmp_path / "home"))
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "home" / ".config"))
    return tmp_path / "home"


@pytest.fixture
def desktop(request, home):
    """Qt with empty preferences. An error in any slot fails the test, and windows are closed."""
    if why := display.obstacle():
        pytest.skip(why)
    request.getfixturevalue("qtbot")
    from PySide6.QtCore import QEvent

    from dtvet.gui import theme
    from tests.vetter import keep_preferences_in

    app = request.getfixturevalue("qapp")
    keep_preferences_in(home)
    theme.apply(dark=False)
    yield app
    for widget in app.topLevelWidgets():
        if hasattr(widget, "desk"):
            widget.close()
            widget.deleteLater()
    app.sendPostedEvents(None, QEvent.Type.DeferredDelete)


@pytest.fixture
def window(desktop, survey):
    from tests.vetter import open_window

    window = open_window(survey, size=(1920, 1080))
    window.searcher.workers = 1
    return window


@pytest.fixture
def catalogue_window(desktop, searched, tmp_path):
    """A window on the hand-built results of `tests.gui.catalogue`."""
    from tests.gui.catalogue import create_catalogue_project
    from tests.vetter import open_window

    features = Project.open(searched).load(0)[1].features
    directory = create_catalogue_project(tmp_path / "catalogue", features)
    return open_window(directory, size=(1920, 1080))


@pytest.fixture
def long_window(desktop, tmp_path):
    """A window on 120 candidates, in which TIC n is the nth of the queue."""
    from tests.vetter import open_window

    fakeproject.survey(tmp_path / "long", stars=120)
    return open_window(tmp_path / "long", size=(1920, 1080))


@pytest.fixture
def opened_urls(desktop, monkeypatch):
    """The URLs that the window asks the desktop to open. None is opened."""
    from PySide6.QtGui import QDesktopServices

    urls = []
    monkeypatch.setattr(QDesktopServices, "openUrl", lambda url: urls.append(url.toString()))
    return urls


@pytest.fixture
def show_plot(desktop):
    """A function that shows a panel in a top-level plot of 600 × 400 pixels."""
    from dtvet.gui.plot import Plot
    from tests.vetter import wait_until

    plots = []

    def show_panel(panel, **options):
        plot = Plot(**options)
        plots.append(plot)
        plot.resize(600, 400)
        plot.show_panel(panel)
        plot.show()
        wait_until(plot.windowHandle().isExposed)
        return plot

    yield show_panel
    for plot in plots:
        plot.hide()
        plot.deleteLater()
