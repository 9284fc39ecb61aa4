import os
import random
import resource
import shutil
import signal
import sqlite3
import subprocess
import time
from contextlib import closing, contextmanager

import pytest

from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from dtvet.storage import backups
from dtvet.storage.database import ProjectError
from tests.fakeproject import TASKS, catalogue, survey, wait_for, write_curve
from tests.fakeruns import kill_while_labelling, stars_in, start


@pytest.fixture(scope="module")
def curves(tmp_path_factory):
    folder = tmp_path_factory.mktemp("curves")
    for n in range(80):
        write_curve(folder / f"TIC{n // 2 + 1}_s0{n % 2}.csv", n, 1500 + 12 * (n % 2))
    return folder


@pytest.fixture(scope="module")
def uninterrupted(curves, tmp_path_factory):
    batch = Batch(tmp_path_factory.mktemp("whole"), [curves], 1, tasks=TASKS)
    batch.run()
    return catalogue(batch.folder)


def slow_run(curves, folder, **options):
    arguments = ("dtvet", "run", curves, "--project", folder, "--workers", 1)
    return start(*arguments, env=os.environ | {"FAKE_SECONDS": "0.1"}, **options)


def test_a_run_that_is_killed_resumes_to_the_same_catalogue(curves, uninterrupted, tmp_path):
    rng = random.Random(0)
    for _ in range(3):
        before = stars_in(tmp_path)
        with slow_run(curves, tmp_path) as child:
            wait_for(lambda: stars_in(tmp_path) > before)  # noqa: B023
            time.sleep(rng.uniform(0, 0.5))
            child.kill()
    assert 0 < Batch(tmp_path, tasks=TASKS).run().done < 40
    assert catalogue(tmp_path) == uninterrupted


def test_ctrl_c_stops_cleanly(curves, tmp_path):
    with slow_run(curves, tmp_path, stderr=subprocess.PIPE, process_group=0) as child:
        wait_for(lambda: stars_in(tmp_path))
        os.killpg(child.pid, signal.SIGINT)
        said = child.stderr.read()
    assert child.returncode == 130 and "resume" in said and "Traceback" not in said
    assert Project.open(tmp_path).results.list_failures() == []


def test_dask_gives_the_same_catalogue_though_a_worker_is_killed(
    curves, uninterrupted, tmp_path, monkeypatch
):
    distributed = pytest.importorskip("distributed")
    monkeypatch.setenv("FAKE_SECONDS", "0.1")
    local = {"host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    local["scheduler_kwargs"] = {"dashboard": False}
    with distributed.LocalCluster(n_workers=2, threads_per_worker=1, **local) as cluster:
        address, folder = cluster.scheduler_address, tmp_path / "p"
        with distributed.Client(address, set_as_default=False) as client:
            pids = list(client.run(os.getpid).values())
        with start("dtvet", "run", curves, "--project", folder, "--scheduler", address) as child:
            wait_for(lambda: stars_in(folder) or child.poll() is not None)
            os.kill(pids[0], signal.SIGKILL)
            done_by_then = stars_in(folder)
    assert (child.returncode, len(set(pids))) == (0, 2) and 0 < done_by_then < 40
    assert catalogue(folder) == uninterrupted


def test_no_acknowledged_label_is_lost_to_a_kill(tmp_path):
    acknowledged, lost = kill_while_labelling(survey(tmp_path).path, 3)
    assert acknowledged >= 3 and lost == 0


@contextmanager
def full_disk():
    """No file can be written beyond its first few bytes."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (16, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


@contextmanager
def read_only_disk():
    """Permissions do not bind root, so SQLite is told directly."""
    connect = sqlite3.connect
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(
            sqlite3,
            "connect",
            lambda name, *a, **k: connect(name.split("?")[0] + "?mode=ro", *a, **k),
        )
        yield


@pytest.mark.parametrize(("fault", "cause"), [(full_disk, "full"), (read_only_disk, "read-only")])
def test_a_label_that_cannot_be_saved_is_not_shown_as_saved(curves, tmp_path, fault, cause):
    project = survey(tmp_path)
    project.annotations.set_label(0, "planet")
    with fault():
        with pytest.raises(ProjectError, match=f"Not saved.*{cause}"):
            project.annotations.set_label([0, 1], "junk")
        with pytest.raises(ProjectError, match="Not saved"):
            project.undo_stack.undo()
        with pytest.raises(ProjectError, match=cause):
            Batch(tmp_path, [curves], tasks=TASKS).run()
        exported = catalogue(tmp_path)
    assert "planet,ann" in exported and "junk" not in exported
    assert project.candidates.column("label")[:2].tolist() == ["planet", ""]
    assert project.undo_stack.undo().ids == (0,) and project.undo_stack.undo() is None


@pytest.mark.parametrize("name", ["labels.sqlite", "results.sqlite"])
def test_a_newer_format_is_refused_untouched(tmp_path, name):
    survey(tmp_path).annotations.set_label(0, "junk")
    with closing(sqlite3.connect(tmp_path / name)) as db:
        db.execute("PRAGMA user_version = 3")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}
    for attempt in (Project.open, Batch):
        with pytest.raises(ProjectError, match="newer dtvet"):
            attempt(tmp_path)
    assert before == {path: path.read_bytes() for path in tmp_path.rglob("*") if path.is_file()}


@pytest.mark.parametrize("content", [b"", b"not a database" * 100, None])
def test_damaged_labels_are_never_replaced_in_silence_and_a_backup_restores_them(tmp_path, content):
    project = survey(tmp_path)
    project.annotations.set_label(0, "planet")
    project.annotations.set_label(1, "binary")
    Project.open(tmp_path)
    project.annotations.path.unlink() if content is None else project.annotations.path.write_bytes(
        content
    )
    with pytest.raises(ProjectError, match=r"copy .*backups.* into its place"):
        Project.open(tmp_path)
    shutil.copy(backups.list_backups(tmp_path)[-1], project.annotations.path)
    assert Project.open(tmp_path, "ann").candidates.column("label")[1] == "binary"


def test_old_backups_are_thinned_to_one_a_day(tmp_path):
    project = survey(tmp_path)
    (tmp_path / "backups").mkdir()
    for stamp in ("20200101-090000", "20200101-170000", *(f"20200102-10000{n}" for n in range(7))):
        (tmp_path / "backups" / f"labels-{stamp}-000000000.sqlite").touch()
    project.annotations.set_label(0, "junk")
    backups.back_up(tmp_path, 1, force=True)
    kept = [path.name[7:22] for path in backups.list_backups(tmp_path)]
    assert len(kept) == 6 and kept[:2] == ["20200101-170000", "20200102-100003"]
