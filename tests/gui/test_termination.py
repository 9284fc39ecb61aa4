"""The window's process on SIGTERM."""

import os
import subprocess
import sys

import pytest

from tests.fakeproject import survey

#: Runs `dtvet open`, and sends it SIGTERM during an export that never completes.
TERMINATE_DURING_EXPORT = """
import os, signal, sys, time
from dtvet.cli import main
from dtvet.gui.window import Window
from dtvet.io.atomic import atomic_path
from PySide6.QtCore import QTimer

def write_forever(task):
    with atomic_path("a.csv") as path:
        path.touch()
        os.kill(os.getpid(), signal.SIGTERM)
        while True:
            task.count(0, 1)
            time.sleep(0.01)

def show_and_export(window, show=Window.show):
    show(window)
    QTimer.singleShot(0, lambda: window.tasks.start("Export", write_forever, print, finishes=True))

Window.show = show_and_export
sys.exit(main(["open", *sys.argv[1:]]))
"""


@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
@pytest.mark.parametrize("options", [("--vetter", "vetter A"), ()], ids=["window", "name_dialog"])
def test_sigterm_cancels_export_and_exits_with_143(desktop, tmp_path, options):
    project, output_directory = survey(tmp_path / "p", 2), tmp_path / "output"
    output_directory.mkdir()
    process = subprocess.run(
        [sys.executable, "-c", TERMINATE_DURING_EXPORT, project.path, *options],
        cwd=output_directory,
        env=os.environ | {"QT_QPA_PLATFORM": "offscreen"},
        capture_output=True,
        text=True,
        timeout=60,
    )
    assert process.returncode == 143 and "Traceback" not in process.stderr
    assert list(output_directory.iterdir()) == []
