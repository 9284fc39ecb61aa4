from dataclasses import replace
from types import SimpleNamespace

import pytest

from dtvet.errors import SearchError
from dtvet.project.batch import job
from dtvet.project.batch.runner import Batch
from tests.fakeproject import candidate, no_processes, no_warm_up, result


@pytest.fixture
def analyse_calls(monkeypatch, tmp_path):
    """Replace `pipeline.analyse` with a stub, and return the list of its calls.

    Files and tables are really read. A search finds one 3 d candidate, given ephemerides become
    candidates, and a star whose id contains "unsearchable" raises `SearchError`.
    """
    calls = []

    def analyse(curve, settings, models, ephemerides=None):
        calls.append(
            SimpleNamespace(curve=curve, settings=settings, models=models, ephemerides=ephemerides)
        )
        if "unsearchable" in curve.star_id:
            raise SearchError("too few points")
        candidates = [candidate()]
        if ephemerides is not None:
            candidates = [candidate(given.period, given.epoch) for given in ephemerides]
        star_result = result(curve.star_id, *candidates)
        return replace(
            star_result,
            source=curve.source,
            star=curve.star,
            segments=curve.segments,
            n_points=len(curve),
        )

    monkeypatch.setattr("dtvet.pipeline.analyse", analyse)
    monkeypatch.setitem(Batch.__init__.__kwdefaults__, "tasks", (no_warm_up, job.search))
    monkeypatch.chdir(tmp_path)
    with no_processes():
        yield calls
