"""Command dispatch, exit statuses, and the commands that open the window."""

import io
import sys
from pathlib import Path

import pandas as pd
import pytest

import dtvet
from dtvet.cli import main
from dtvet.project.project import Project
from tests.cli.invoke import check_dtvet, run_dtvet, write_text
from tests.fakeproject import survey

COMMAND_NAMES = (
    *("demo", "open", "run", "export", "report", "inspect", "fetch", "pack", "merge", "triage"),
    *("simulate", "train", "evaluate"),
)


def test_version_option_prints_package_version():
    assert check_dtvet("--version") == f"dtvet {dtvet.__version__}\n"


@pytest.mark.parametrize("name", COMMAND_NAMES)
def test_help_lists_command_and_its_options(name):
    assert f"\n    {name} " in check_dtvet("--help")
    usage = check_dtvet(name, "--help")
    assert f"usage: dtvet {name} [-h] " in " ".join(usage.split()) and usage.count("  --") >= 1


def test_unknown_command_exits_with_status_2():
    status, _, stderr = run_dtvet("search")
    assert status == 2 and "invalid choice: 'search'" in stderr


@pytest.mark.parametrize(
    ("error", "expected"),
    [(KeyboardInterrupt(), (130, "", "dtvet: stopped\n")), (OSError("x"), (1, "", "dtvet: x\n"))],
)
def test_interrupt_and_os_error_exit_without_traceback(monkeypatch, error, expected):
    def raise_error(*_, **__):
        raise error

    monkeypatch.setattr(Project, "open", raise_error)
    assert run_dtvet("merge", "p") == expected


def test_unencodable_output_is_escaped(tmp_path, monkeypatch):
    path = write_text(tmp_path / "a.csv", "# object: Zoë\ntime,flux\n1.5,1\n1.6,1\n")
    stdout = io.TextIOWrapper(io.BytesIO(), encoding="ascii", write_through=True)
    monkeypatch.setattr(sys, "stdout", stdout)
    monkeypatch.setattr(sys, "argv", ["dtvet", "inspect", str(path)])
    assert main() == 0
    assert rb"Zo\xeb" in stdout.buffer.getvalue()


@pytest.mark.parametrize("command", [("open",), ("merge",), ("export", "a.csv"), ("pack", "a")])
def test_command_rejects_directory_that_is_not_project(tmp_path, monkeypatch, command):
    monkeypatch.chdir(tmp_path)
    status, _, stderr = run_dtvet(command[0], tmp_path, *command[1:])
    assert status == 1 and "not a dtvet project" in stderr
    assert list(tmp_path.iterdir()) == []


@pytest.fixture
def launch_calls(monkeypatch, tmp_path):
    """Replace the window with a stub that records its arguments and returns status 7."""
    calls = []

    def launch(project, vetter, **options):
        calls.append((project, vetter, options))
        return 7

    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.setattr("dtvet.cli.open.launch", launch)
    monkeypatch.setattr("dtvet.cli.demo.launch", launch)
    monkeypatch.setattr("dtvet.cli.open.obstacle", lambda: "")
    monkeypatch.setattr("dtvet.gui.display.obstacle", lambda: "")
    monkeypatch.setattr("dtvet.gui.display.invisible", lambda: False)
    return calls


def test_open_passes_project_and_vetter_to_window(launch_calls, tmp_path):
    survey(tmp_path / "p", 2)
    assert run_dtvet("open", tmp_path / "p", "--vetter", "Bo").status == run_dtvet().status == 7
    (project, vetter, _), without_command = launch_calls
    assert (project.path, project.vetter, vetter) == (tmp_path / "p", "Bo", "Bo")
    assert without_command == (None, None, {})


def test_open_reports_display_error(launch_calls, monkeypatch):
    monkeypatch.setattr("dtvet.cli.open.obstacle", lambda: "no display")
    assert run_dtvet("open") == (1, "", "dtvet: the window cannot open: no display\n")
    assert launch_calls == []


def test_demo_passes_star_count_project_and_vetter_to_window(launch_calls, tmp_path):
    assert run_dtvet("demo").status == 7
    assert run_dtvet("demo", "--project", tmp_path / "d", "--stars", 1, "--vetter", "Bo")[0] == 7
    assert [(project.path, *rest) for project, *rest in launch_calls] == [
        (tmp_path / "dtvet" / "demo", None, {"demo_stars": 200}),
        (tmp_path / "d", "Bo", {"demo_stars": 1}),
    ]


def test_demo_rejects_zero_stars(launch_calls, tmp_path):
    assert run_dtvet("demo", "--stars", 0).status == 2
    assert list(tmp_path.iterdir()) == []


def test_demo_without_window_writes_catalogue_and_lists_failures(launch_calls, analyse_calls):
    arguments = ("demo", "--no-window", "--stars", 2, "--project", "d")
    assert "Wrote 2 simulated candidates" in check_dtvet(*arguments)
    assert len(pd.read_csv("d/catalogue.csv")) == len(analyse_calls) == 2
    Path("d/curves/empty.fits").touch()
    status, stdout, _ = run_dtvet(*arguments)
    assert status == 1 and "empty.fits: the file is empty" in stdout
    assert launch_calls == []


def test_demo_without_display_says_why_and_writes_catalogue(
    launch_calls, analyse_calls, monkeypatch
):
    monkeypatch.setattr("dtvet.gui.display.obstacle", lambda: "no display")
    stdout = check_dtvet("demo", "--stars", 1, "--project", "d")
    assert stdout.startswith("The window cannot open: no display\n")
    assert len(pd.read_csv("d/catalogue.csv")) == 1 and launch_calls == []
