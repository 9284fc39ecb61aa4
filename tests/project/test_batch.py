import shutil
import threading
import time
from contextlib import contextmanager, nullcontext
from pathlib import Path

import pytest

from dtvet.io.options import ReadOptions
from dtvet.project.batch import relocate
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from dtvet.settings import Settings
from dtvet.storage.database import ProjectError
from tests.fakeproject import TASKS, catalogue, no_processes, wait_for, write_curve


@pytest.fixture
def curves(tmp_path):
    for n in range(1, 7):
        write_curve(tmp_path / "curves" / f"TIC{n}_s01.csv", n)
    return tmp_path / "curves"


@pytest.fixture
def run(tmp_path):
    def run(*inputs, project="p", workers=None, **options):
        batch = Batch(tmp_path / project, inputs, workers or 1, tasks=TASKS, **options)
        with nullcontext() if workers else no_processes():
            batch.run()
        return batch

    return run


@contextmanager
def running(batch):
    thread = threading.Thread(target=batch.run)
    thread.start()
    try:
        yield batch
    finally:
        batch.cancel()
        thread.join()


def test_a_second_run_does_only_what_is_new_or_changed(run, curves, tmp_path):
    assert run(curves).progress.done == 6
    progress = run(curves).progress
    assert (progress.done, progress.skipped) == (0, 6)
    write_curve(curves / "TIC2_s01.csv", 99)
    write_curve(curves / "TIC7_s01.csv", 7)
    assert run().progress.done == 2
    project, stars = Project.open(tmp_path / "p"), tmp_path / "stars.csv"
    stars.write_text("star_id,radius\nTIC 3,0.8\nTIC 4,1.1\n")
    project.configure(stars=stars)
    assert run().progress.done == 2
    stars.write_text("star_id,radius\nTIC 3,0.8\nTIC 4,1.2\n")
    assert run().progress.done == 1
    stars.unlink()
    assert run().progress.done == 0
    project.configure(settings=Settings(period_max=9))
    assert run(curves / "TIC1_s01.csv").progress.done == 7


def test_a_new_version_redoes_everything(run, curves, monkeypatch):
    run(curves)
    monkeypatch.setattr("dtvet.project.batch.plan.__version__", "99")
    assert run().progress.done == 6


def test_a_new_sector_joins_its_star_when_only_it_is_named(run, curves, tmp_path):
    run(curves)
    assert run(write_curve(tmp_path / "new" / "TIC3_s02.csv", 1, 1530)).progress.done == 1
    project = Project.open(tmp_path / "p")
    assert len(project.stars) == 6
    assert len(project.curve("TIC 3")) == 960


def test_files_of_one_name_stay_different_stars_from_run_to_run(run, tmp_path):
    for seed, folder in enumerate("ab"):
        run(write_curve(tmp_path / folder / "lc.csv", seed))
    write_curve(tmp_path / "b" / "lc.csv", 5)
    assert run().progress.done == 1
    stars = Project.open(tmp_path / "p").stars
    assert stars.column("n_points").tolist() == [1, 1]


def test_reading_options_stay_with_their_files(run, tmp_path):
    for name in "ab":
        path = write_curve(tmp_path / f"{name}.csv")
        path.write_text(path.read_text().replace("flux,flux_err", "y,z"))
    run(tmp_path / "a.csv", read_options=ReadOptions(value_column="y", value_kind="flux"))
    run(tmp_path / "b.csv", read_options=ReadOptions(value_column="y", value_kind="magnitude"))
    assert run().progress.done == 0
    project = Project.open(tmp_path / "p")
    assert (project.curve("a").flux - 1) @ (project.curve("b").flux - 1) < 0


def test_a_star_whose_file_now_holds_another_goes_and_its_label_stays(run, tmp_path):
    path = write_curve(tmp_path / "table.csv")
    project = Project.open(run(path).folder, "ann")
    project.annotations.set_label(0, "planet")
    header, *rows = path.read_text().splitlines()
    path.write_text("\n".join([f"star_id,{header}", *(f"TIC 8,{row}" for row in rows)]))
    run()
    project.refresh()
    assert project.stars.column("star_id")[project.stars.ids].tolist() == ["TIC 8"]
    assert project.candidates.value(-1, "label") == "planet" and 0 not in project.candidates.ids


def test_results_do_not_depend_on_workers_or_order(run, curves):
    one = run(curves)
    other = run(*sorted(curves.iterdir(), reverse=True), project="q", workers=2)
    assert catalogue(one.folder) == catalogue(other.folder)


def test_a_star_that_hangs_crashes_or_raises_fails_alone(run, curves, tmp_path):
    for name in ("hang", "crash", "bug"):
        write_curve(curves / f"{name}.csv")
    batch = run(curves, tmp_path / "absent.fits", workers=2, time_limit=6)
    project = Project.open(batch.folder)
    causes = {Path(f.path).name: f.cause for f in project.results.list_failures()}
    assert sorted(project.results.list_failures()) == sorted(batch.failures)
    assert causes.keys() == {"hang.csv", "crash.csv", "bug.csv", "absent.fits"}
    assert "time limit" in causes["hang.csv"] and "Segmentation" in causes["crash.csv"]
    assert "ZeroDivisionError" in causes["bug.csv"]
    assert len(project.stars) == 6
    assert not run(curves / "TIC1_s01.csv").failures
    assert len(run(curves / "bug.csv").failures) == 1


def test_pause_add_and_resume_beside_a_window(curves, tmp_path):
    batch = Batch(tmp_path / "p", [curves], 1, tasks=TASKS)
    batch.pause()
    with running(batch):
        wait_for(lambda: batch.progress.total == 6)
        with pytest.raises(ProjectError, match="already running"):
            Batch(batch.folder, tasks=TASKS).run()
        assert batch.add([write_curve(tmp_path / "late.csv")])
        wait_for(lambda: batch.progress.total == 7)
        time.sleep(0.3)
        assert batch.progress.paused and batch.progress.done == 0
        window = Project.open(batch.folder, "ann")
        batch.resume()
        wait_for(window.refresh)
        window.annotations.set_label(0, "planet")
        wait_for(lambda: batch.progress.finished)
    assert batch.progress.done == 7 and not batch.add([curves])
    window.refresh()
    assert len(window.stars) == 7 and window.candidates.value(0, "label") == "planet"


def test_cancel_does_not_wait_for_a_slow_star_and_keeps_the_finished_ones(curves, tmp_path):
    inputs = [curves / "TIC1_s01.csv", write_curve(curves / "hang.csv")]
    with running(Batch(tmp_path / "p", inputs, 1, tasks=TASKS)) as batch:
        wait_for(lambda: batch.progress.done)
    project = Project.open(batch.folder)
    assert (batch.progress.stage, len(project.stars), project.results.list_failures()) == (
        "cancelled",
        1,
        [],
    )


@pytest.mark.parametrize("by_running", [False, True])
def test_moved_files_are_found_again_without_a_search(run, curves, tmp_path, by_running):
    write_curve(curves / "nameless.csv")
    project = Project.open(run(curves).folder, "ann")
    project.annotations.set_label(0, "planet")
    before = catalogue(project.path)
    moved = shutil.move(curves, tmp_path / "elsewhere")
    assert len(relocate.missing(project)) == 7
    assert catalogue(project.path) == before and not run().failures
    if by_running:
        assert run(moved).progress.done == 0
    else:
        assert relocate.relocate(project, tmp_path) == 7
    assert relocate.missing(project) == [] and run(moved).progress.done == 0
    assert catalogue(project.path) == before.replace("curves", "elsewhere")
    assert len(project.curve("TIC 1")) == 480
