"""A batch's progress, its timeouts, and the failures that its workers report."""

import os
import time

import numpy as np
import pytest

from dtvet.errors import DtvetError
from dtvet.project.batch import job
from dtvet.project.batch.runner import Batch
from dtvet.project.batch.worker import Worker, WorkerError
from dtvet.project.project import Project
from dtvet.settings import Settings
from tests.cli.invoke import write_columns, write_text
from tests.fakeproject import no_processes, no_warm_up, quick_search, result, wait_for, write_curve
from tests.project.worker_tasks import execute_scenario


def run_batch(tmp_path, inputs, search, warm_up=no_warm_up, **options):
    batch = Batch(tmp_path / "p", inputs, 1, tasks=(warm_up, search), **options)
    with no_processes():
        batch.run()
    return batch


def test_progress_reports_fraction_rate_and_remaining_time(tmp_path, monkeypatch):
    monkeypatch.setattr("dtvet.project.batch.runner._COMMIT_SECONDS", 0)
    snapshots = []

    def search(star_job, report_progress):
        if snapshots:  # `share` is the last field that is updated after a star is stored
            wait_for(lambda: batch.progress.share != snapshots[-1].share, 10)
        time.sleep(0.05)
        snapshots.append(batch.progress)
        return quick_search(star_job, report_progress)

    paths = [write_curve(tmp_path / f"TIC{number}.csv") for number in range(1, 6)]
    batch = Batch(tmp_path / "p", paths, 1, tasks=(no_warm_up, search))
    with no_processes():
        final = batch.run()
    third = snapshots[3]
    assert (third.stage, third.done, third.total, third.share) == ("searching", 3, 5, 0.6)
    assert 0 < third.rate <= 1 / 0.05 and third.seconds_left == pytest.approx(2 / third.rate)
    assert (final.stage, final.done, final.finished) == ("finished", 5, True)


def test_ambiguous_table_is_listed_with_required_options(tmp_path):
    batch = run_batch(tmp_path, [write_text(tmp_path / "a.csv", "x,y\n1.5,2\n1.6,3\n")], job.search)
    (error,) = batch.ambiguous
    assert error.needs == ("time_column", "value_column")
    assert (batch.progress.failed, len(batch.failures)) == (1, 1)


def test_failed_warm_up_stops_batch(tmp_path):
    def warm_up(*_):
        raise WorkerError("no compiler")

    with pytest.raises(DtvetError, match="could not start: no compiler"):
        run_batch(tmp_path, [write_curve(tmp_path / "a.csv")], quick_search, warm_up)


def test_star_that_gains_file_during_its_search_is_searched_again(tmp_path):
    path_counts = []

    def search(star_job, report_progress):
        path_counts.append(len(star_job.paths))
        if path_counts == [1]:
            batch.add([write_curve(tmp_path / "TIC1_s02.csv", start=1530)])
            wait_for(lambda: len(Project.open(batch.folder).curve("TIC 1")) == 960)
        return quick_search(star_job, report_progress)

    first_path = write_curve(tmp_path / "TIC1_s01.csv")
    batch = Batch(tmp_path / "p", [first_path], 1, tasks=(no_warm_up, search))
    with no_processes():
        assert batch.run().done == 1
    assert path_counts == [1, 2]


@pytest.mark.parametrize(
    ("settings", "time_limit", "expected_timeouts"),
    [
        (Settings(period_min=0.5), None, [120 + 10 + 2000]),
        (Settings(period_min=0.1), None, [120 + 10 + 4000]),
        (Settings(paper_tcf_grid=True), None, [120 + 10 + 2000 + 600]),
        (Settings(), 5.0, []),
    ],
)
def test_default_timeout_grows_with_points_and_baseline(
    tmp_path, monkeypatch, settings, time_limit, expected_timeouts
):
    """1,000 points add 10 s, and a baseline of 1,000 d adds 2,000 s."""
    monkeypatch.setattr("dtvet.pipeline.analyse", lambda curve, *_: result(curve.star_id))
    path = write_columns(tmp_path / "a.csv", "time,flux", np.linspace(0, 1000, 1000), [1] * 1000)
    Project.create(tmp_path / "p").configure(settings=settings)
    timeouts = []

    def search(star_job, _):
        return job.search(star_job, timeouts.append)

    assert not run_batch(tmp_path, [path], search, time_limit=time_limit).failures
    assert timeouts == pytest.approx(expected_timeouts)


def test_worker_reports_progress_and_cause_of_each_failure():
    worker, messages = Worker(niceness=3), []
    causes = {"error": "^too few points$", "memory": "not enough memory"}
    causes |= {"shorten timeout": "time limit", "kill": "killed"}
    try:
        answer = worker.call(execute_scenario, "niceness", 60, messages.append)
        assert (answer, messages) == ((min(os.nice(0) + 3, 19), "1"), [("stage", 0.5)])
        for scenario, cause in causes.items():
            with pytest.raises(WorkerError, match=cause):
                worker.call(execute_scenario, scenario, 60)
    finally:
        worker.close()
