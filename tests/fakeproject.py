"""Hand-built results, and stand-ins for the search, so that projects are tested without one."""

import os
import signal
import time
import zlib
from dataclasses import replace
from math import nan
from pathlib import Path
from unittest.mock import patch

import numpy as np

from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import Segment, Star
from dtvet.project.batch.engines import LocalEngine
from dtvet.project.batch.job import Outcome, search
from dtvet.project.batch.runner import Batch
from dtvet.project.exchange import export, merge
from dtvet.project.project import Project
from dtvet.results import Candidate, Check, Fit, Scores, StarResult, Value
from dtvet.storage import database, store

BTJD = 2457000.0
START, END = 1500.0, 1527.0


def candidate(
    period=3.0, epoch=1501.0, *, number=1, verdict="PC", score=0.9, depth=5000.0, failed=()
):
    ephemeris = Ephemeris(period, epoch, 0.1)
    rng = np.random.default_rng(zlib.crc32(repr(ephemeris).encode()))
    values = [Value(period, 1e-4), Value(epoch, 1e-3), Value(2.4, 0.1), Value(depth, 100.0)]
    values += [Value(*rng.uniform(0.1, 1, 2).tolist()) for _ in range(6)]
    times = ephemeris.times(START, END)
    return Candidate(
        number=number,
        ephemeris=ephemeris,
        found_by=("whitened",),
        fit=Fit(*values, snr=20.0, n_transits=times.size),
        checks=tuple(Check(name, "fail", 9.0, 3.0) for name in failed),
        features={f"feature_{k}": value for k, value in enumerate(rng.normal(size=5).tolist())},
        shape=rng.normal(size=20),
        shape_error=rng.uniform(size=20),
        scores=Scores(
            score, score / 2, score, score, 0.5, 1.0, int(score * 399) if score >= 0 else -1
        ),
        verdict=verdict,
        event_times=times,
        event_snr=np.full(times.size, 5.0),
    )


def result(star_id, *candidates, ra=nan, dec=nan, mag=11.0, offset=BTJD, end=END):
    source = f"/survey/{star_id}.fits"
    return StarResult(
        star_id=star_id,
        source=source,
        survey="TESS",
        time_offset=offset,
        start=START,
        end=end,
        n_points=1200,
        star=Star(radius=1.0, ra=ra, dec=dec, mag=mag, assumed=("radius",)),
        segments=(Segment("sector 7", source, "SPOC", START, end, "TESS sector 7 camera 1"),),
        candidates=tuple(replace(c, number=n) for n, c in enumerate(candidates, 1)),
    )


def put(project, *results):
    """Store results as a run would, and take them in."""
    with database.writing(project.results.path) as db:
        store.put(db, [(store.Record(r), store.Made()) for r in results])
    project.refresh()


def survey(folder, stars=10, vetter="ann"):
    """A project in which TIC n has id n - 1, a period of n + 0.5 days, and the nth best score."""
    project = Project.create(folder, vetter)
    scores = np.linspace(0.95, 0.05, stars).tolist()
    put(
        project, *(result(f"TIC {n}", candidate(n + 0.5, score=s)) for n, s in enumerate(scores, 1))
    )
    return project


def merge_source(project, path, vetter=None):
    """Merge one source, and return its report."""
    plan = merge.apply_merge(project, merge.plan_merge(project, [path], vetter))
    if plan.errors:
        raise plan.errors[0]
    return plan.reports[0]


def get_labels(project, id_):
    """Return each vetter's label of a candidate, as it is on disk."""
    project.refresh()
    annotations = project.candidates.get_annotations(id_)
    return {vetter: annotation.label for vetter, annotation in annotations.items()}


def write_curve(path, seed=0, start=START, period=None):
    """Ten days of noise in a CSV file, with transits if a period is given."""
    days = start + np.arange(480) / 48
    flux = 1 + np.random.default_rng(seed).normal(0, 5e-4, days.size)
    if period:
        flux -= 0.008 * np.clip(3 - 50 * np.abs(Ephemeris(period, 1501.0, 0.12).offset(days)), 0, 1)
    path.parent.mkdir(parents=True, exist_ok=True)
    rows = (f"{t + BTJD:.5f},{f:.6f},0.0005\n" for t, f in zip(days, flux, strict=True))
    path.write_text("bjd,flux,flux_err\n" + "".join(rows))
    return path


def no_warm_up(what, tell):
    tell(("Compiling nothing", 0.5))


def quick_search(job, tell):
    """A result that depends only on the job. A star's name may tell it to misbehave."""
    if "hang" in job.star_id:
        time.sleep(1000)
    if "crash" in job.star_id:
        os.kill(os.getpid(), signal.SIGSEGV)
    if "bug" in job.star_id:
        raise ZeroDivisionError("division by zero")
    time.sleep(float(os.environ.get("FAKE_SECONDS", 0)))
    rng = np.random.default_rng(zlib.crc32(b"".join(map(Path.read_bytes, job.paths))))
    found = [
        candidate(rng.uniform(1, 9), START + rng.uniform(), score=rng.uniform(), verdict=verdict)
        for verdict in ("PC", "FA")[: rng.integers(1, 3)]
    ]
    made = result(job.star_id, *found, ra=rng.uniform(0, 0.1), dec=0.0)
    return Outcome(store.Record(replace(made, source=str(job.paths[0]), n_points=len(job.paths))))


TASKS = (no_warm_up, quick_search)


def catalogue(folder):
    """Every column of every candidate, as CSV text."""
    return "".join(chunk.to_csv() for chunk in export.catalogue(Project.open(folder)))


def wait_for(condition, seconds=120):
    end = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < end, "gave up waiting"
        time.sleep(0.01)


class _ThisProcess(LocalEngine):
    def _call(self, task, argument, seconds, listen):
        return task(argument, lambda news: None)


def no_processes():
    """Within this, a batch works on threads, which spares a test the start of its workers."""
    return patch("dtvet.project.batch.runner.LocalEngine", _ThisProcess)


def run_here(folder, *inputs):
    """The real search, in this process."""
    with no_processes():
        return Batch(folder, inputs, 1, tasks=(no_warm_up, search)).run()
