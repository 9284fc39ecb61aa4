"""An unreadable path is reported as unreadable, and never as absent."""

import os
import shutil
import subprocess
import sys
from contextlib import contextmanager

import pytest

from dtvet.project.project import Project
from tests.fakeproject import run_here, survey, write_curve

#: root ignores permission bits unless it gives up these capabilities.
DROP_CAPABILITIES = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"]
IS_ROOT = os.name == "posix" and os.geteuid() == 0

pytestmark = pytest.mark.skipif(
    os.name != "posix" or (IS_ROOT and not shutil.which("setpriv")),
    reason="needs POSIX permissions, and setpriv when run as root",
)


def run_dtvet(*arguments):
    prefix = DROP_CAPABILITIES if IS_ROOT else []
    command = [*prefix, sys.executable, "-m", "dtvet", *map(str, arguments)]
    return subprocess.run(command, capture_output=True, text=True)


@contextmanager
def deny_access(directory):
    directory.chmod(0)
    try:
        yield
    finally:
        directory.chmod(0o700)


@pytest.mark.parametrize(
    "command",
    [
        "export {denied} {output}.csv",
        "export {denied}/project {output}.csv",
        "run --project {denied}/project",
        "run {denied} --project {output}",
        "run {denied}/star.csv --project {output}",
        "run --project {project} --relocate {denied}",
        "run --project {project} --relocate {denied}/project",
        "run --project {project} --stars {denied}/star.csv",
        "inspect {denied}/star.csv",
        "merge {project} {denied}",
        "merge {project} {denied}/star.csv",
        "pack {denied}/best.dtvet {output}",
        "train --work {denied} --out {output}.npz",
    ],
)
def test_command_reports_permission_denied(tmp_path, command):
    paths = {name: tmp_path / name for name in ("denied", "project", "output")}
    survey(paths["project"], 1)
    survey(paths["denied"] / "project", 1)
    write_curve(paths["denied"] / "star.csv")
    with deny_access(paths["denied"]):
        process = run_dtvet(*(word.format(**paths) for word in command.split()))
    assert process.returncode == 1 and "Traceback" not in process.stderr
    assert "Permission denied" in process.stderr and str(paths["denied"]) in process.stderr


@pytest.mark.parametrize("pattern", ["", "*/*.csv", "**/TIC*.csv"])
def test_run_lists_unreadable_subdirectory_and_searches_the_rest(tmp_path, pattern):
    write_curve(tmp_path / "curves" / "a" / "TIC1.csv")
    denied_directory = write_curve(tmp_path / "curves" / "b" / "TIC2.csv").parent
    with deny_access(denied_directory):
        process = run_dtvet("run", tmp_path / "curves" / pattern, "--project", tmp_path / "project")
    assert process.returncode == 1
    assert f"{denied_directory}: cannot be read: Permission denied" in process.stderr
    assert Project.open(tmp_path / "project").stars.column("star_id").tolist() == ["TIC 1"]


def test_unreadable_sector_is_reported_and_stays_registered(tmp_path):
    paths = [
        write_curve(tmp_path / name / "TIC1.csv", start=start, period=2.2)
        for name, start in (("a", 1500), ("b", 1512))
    ]
    project_directory = tmp_path / "project"
    run_here(project_directory, *paths)
    with deny_access(paths[1].parent):
        process = run_dtvet("run", "--project", project_directory, "--period-max", 5)
    assert f"{paths[1]}: cannot be read: Permission denied" in process.stderr
    run_here(project_directory)
    assert Project.open(project_directory).stars.value(0, "n_points") == 960


def test_run_notes_that_it_uses_its_copy_of_an_unreadable_table(tmp_path):
    table_path = tmp_path / "tables" / "stars.csv"
    table_path.parent.mkdir()
    table_path.write_text("star_id,radius\nTIC 1,0.8\n")
    Project.create(tmp_path / "project").configure(stars=table_path)
    with deny_access(table_path.parent):
        process = run_dtvet("run", "--project", tmp_path / "project")
    assert f"note: {table_path} cannot be read, so the project's copy is used" in process.stderr


def test_relocate_does_not_count_an_unreadable_file_as_missing(tmp_path):
    path = write_curve(tmp_path / "a" / "TIC1.csv")
    run_here(tmp_path / "project", path)
    with deny_access(path.parent):
        process = run_dtvet("run", "--project", tmp_path / "project", "--relocate", tmp_path)
    assert "Still missing: 0." in process.stdout
    assert f"{path}: cannot be read: Permission denied" in process.stderr
