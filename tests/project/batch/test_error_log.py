"""A worker's unexpected exception keeps its traceback."""

import pickle

from dtvet.project.batch.error_log import log_traceback
from dtvet.project.batch.runner import Batch
from dtvet.project.batch.worker import WorkerError
from tests.fakeproject import TASKS, write_curve


def test_failure_names_log_that_holds_every_frame(tmp_path):
    batch = Batch(tmp_path / "p", [write_curve(tmp_path / "bug.csv")], 1, tasks=TASKS)
    batch.run()
    (failure,) = batch.failures
    log_path = batch.folder / "errors.log"
    assert failure.cause.endswith(f"division by zero; the traceback is in {log_path}")
    log_text = log_path.read_text()
    for expected in (failure.path, "in _serve", "in quick_search", "ZeroDivisionError"):
        assert expected in log_text


def test_unwritable_log_keeps_the_cause(tmp_path):
    error = WorkerError("first line\nsecond line")
    error.add_note("Traceback")
    (tmp_path / "errors.log").mkdir()
    cause = log_traceback(tmp_path, "TIC 1", pickle.loads(pickle.dumps(error)))  # as Dask sends it
    assert cause.startswith("first line second line; the traceback cannot be written to")


def test_expected_failure_writes_no_log(tmp_path):
    assert log_traceback(tmp_path, "TIC 1", WorkerError("too few points")) == "too few points"
    assert list(tmp_path.iterdir()) == []
