"""A few kills of each kind that needs no display. `python -m tests.kills` runs 100."""

import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows has no SIGKILL")


def assert_kills_lose_nothing(kind, kill_count):
    command = [sys.executable, "-m", "tests.kills", kind, "--count", str(kill_count)]
    process = subprocess.run(command, cwd=Path(__file__).parents[2], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr
    assert f"{kill_count} kills, 0 failed" in process.stdout


def test_killed_migration_equals_an_uninterrupted_one():
    assert_kills_lose_nothing("migration", 3)


def test_killed_merge_is_atomic_and_can_be_repeated():
    assert_kills_lose_nothing("merge", 2)
