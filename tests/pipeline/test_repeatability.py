"""A result does not depend on the worker, on its earlier stars, or on when it compiled."""

import numpy as np

from dtvet.project.batch.worker import Worker
from tests.pipeline.golden import STARS, compute_columns


def analyse_in_order(star_names, report_progress):
    return {key: values for name in star_names for key, values in compute_columns(name).items()}


def analyse_in_new_worker(star_names):
    worker = Worker()
    try:
        return worker.call(analyse_in_order, star_names, 600)
    finally:
        worker.close()


def test_compiling_worker_and_cached_worker_give_identical_values(tmp_path, monkeypatch):
    monkeypatch.setenv("NUMBA_CACHE_DIR", str(tmp_path))
    compiled = analyse_in_new_worker(list(STARS))
    assert any(tmp_path.rglob("*.nbc"))
    cached = analyse_in_new_worker(list(reversed(STARS)))
    assert len(compiled) > len(STARS)
    np.testing.assert_equal(cached, compiled)
