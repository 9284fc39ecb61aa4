"""The commands, in processes of their own."""

import csv
import os
import signal
import subprocess
import sys
from contextlib import ExitStack

import pytest

from dtvet.cli import main
from dtvet.gui import display
from dtvet.project.project import Project, is_project
from dtvet.storage import history
from tests.fakeproject import wait_for
from tests.project.test_kills import assert_kills_lose_nothing
from tests.xserver import dtvet, window_is_up, xdotool, xvfb


@pytest.fixture
def screen(home):
    with ExitStack() as stack:
        try:
            env = stack.enter_context(xvfb("1366x768"))
        except FileNotFoundError as missing:
            pytest.skip(str(missing))
        probe = "from dtvet.gui.display import obstacle; print(obstacle(), end='')"
        if why := subprocess.check_output([sys.executable, "-c", probe], env=env, text=True):
            pytest.skip(why)
        yield env


def rows(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def labels(project):
    return [entry.value for entry in history.read(project / history.FILE)]


def test_eleven_labels_one_undo_and_a_kill_leave_exactly_ten(screen, survey, tmp_path):
    with dtvet(screen, "open", survey, "--vetter", "ann") as process:
        wait_for(lambda: window_is_up(screen))
        xdotool(screen, "key", "--delay", "0", *"pevjupevjjj", "ctrl+z")
        wait_for(lambda: len(labels(survey)) == 12)
        process.send_signal(signal.SIGKILL)
    assert main(["export", str(survey), str(tmp_path / "out.csv")]) == 0
    exported = rows(tmp_path / "out.csv")
    assert sorted(row["label"][0] for row in exported) == sorted("pbvjupbvjj")
    assert {row["vetter"] for row in exported} == {"ann"}


def test_killed_window_loses_no_acknowledged_edit(screen):
    assert_kills_lose_nothing("labelling", 3)


def test_a_key_that_is_held_down_labels_once(screen, survey):
    with dtvet(screen, "open", survey, "--vetter", "ann"):
        wait_for(lambda: window_is_up(screen))
        xdotool(screen, "keydown", "j", "sleep", "1", "keyup", "j", "key", "p")
        wait_for(lambda: "planet" in labels(survey))
    assert labels(survey) == ["junk", "planet"]


def test_caps_lock_sets_the_vetter_s_own_label_and_shift_the_final_one(screen, survey):
    with dtvet(screen, "open", survey, "--vetter", "ann"):
        wait_for(lambda: window_is_up(screen))
        xdotool(screen, "key", "ctrl+1", "shift+e", "Caps_Lock", "j", "shift+v", "Caps_Lock", "p")
        wait_for(lambda: "planet" in labels(survey))
    assert [(entry.kind, entry.value) for entry in history.read(survey / history.FILE)] == [
        ("reasons", "odd-even"),
        ("final", "binary"),
        ("label", "junk"),
        ("final", "variable"),
        ("label", "planet"),
    ]


def test_quitting_the_demo_during_its_search_exits_cleanly(screen, tmp_path):
    folder = tmp_path / "demo"
    with dtvet(screen, "demo", "--project", folder, "--stars", 80) as process:
        wait_for(
            lambda: window_is_up(screen) and is_project(folder) and len(Project.open(folder).stars)
        )
        xdotool(screen, "key", "ctrl+q")
        assert (process.wait(120), process.stderr.read()) == (0, "")


def test_the_demo_without_a_display_writes_its_catalogue(home, monkeypatch, capsys):
    monkeypatch.setenv("QT_QPA_PLATFORM", "offscreen")
    assert main(["demo", "--stars", "4"]) == 0
    assert {row["survey"] for row in rows(home / "dtvet" / "demo" / "catalogue.csv")} == {
        "simulated"
    }
    assert f"dtvet open {home.resolve() / 'dtvet' / 'demo'}" in capsys.readouterr().out


@pytest.mark.skipif(sys.platform != "linux", reason="other systems always have a display")
def test_no_display_or_a_missing_library_is_a_message_and_not_an_abort(monkeypatch, capsys):
    for name in ("QT_QPA_PLATFORM", "DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    assert main([]) == 1 and "no display" in capsys.readouterr().err

    def lacking(_):
        raise ImportError("libEGL.so.1: cannot open shared object file: No such file or directory")

    monkeypatch.setitem(os.environ, "QT_QPA_PLATFORM", "offscreen")
    monkeypatch.setattr(display, "import_module", lacking)
    assert main([]) == 1 and "apt install libegl1" in capsys.readouterr().err


def test_the_window_opens_without_the_slow_libraries(desktop):
    code = "import sys, dtvet.gui.app; print(*sys.modules)"
    loaded = set(subprocess.check_output([sys.executable, "-c", code], text=True).split())
    assert not loaded & {"numba", "pandas", "astropy", "sklearn", "statsmodels", "matplotlib"}
