"""`dtvet run` on real sectors: two workers against one, memory, storage, and labels beside it.

The ratio is by the clock, so it needs two idle cores.
"""

import resource
import sqlite3
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, sleep

import numpy as np

from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from tests.benchmarks.timing import Figure
from tests.realdata import DATA, MISSING

STARS = 1200


def measure():
    paths = sorted((DATA / "field" / "train").glob("*.fits"))[:STARS]
    if not paths:
        raise FileNotFoundError(MISSING)
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        yield from beside_a_window(Batch(folder / "window", paths[:200], 2, niceness=5))
        seconds = {}
        for workers in (1, 2):
            begun, own = perf_counter(), process_time()
            Batch(folder / str(workers), paths, workers).run()
            seconds[workers], own = perf_counter() - begun, process_time() - own
        yield Figure(
            f"two workers against one, {len(paths)} stars", seconds[1] / seconds[2], "x", ">= 1.8"
        )
        yield Figure("stars a second with two", len(paths) / seconds[2], "/s")
        yield Figure("CPU time outside the workers, for each star", 1000 * own / len(paths), "ms")
        peak = resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1024
        yield Figure("a worker's peak memory", peak, "MB", "< 500")
        yield Figure(
            "stored for a star with one FA", false_alarm_bytes(folder / "2") / 1000, "kB", "< 5"
        )


def beside_a_window(batch):
    window, seconds = Project.open(batch.folder), []
    with ThreadPoolExecutor(1) as thread:
        running = thread.submit(batch.run)
        while not running.done():
            sleep(0.05)
            window.refresh()
            if len(window.candidates):
                begun = perf_counter()
                window.annotations.set_label(len(seconds) % len(window.candidates), "junk")
                seconds.append(perf_counter() - begun)
    for share in (50, 95):
        yield Figure(
            f"save a label during a run, percentile {share}",
            1000 * np.percentile(seconds, share),
            "ms",
        )


def false_alarm_bytes(folder):
    """The whole results file, less the other stars' records, for each such star."""
    project = Project.open(folder)
    stars = project.stars.column("star_id")
    plain = np.array(
        [
            [c.verdict for c in project.results.get_record(s).result.candidates] == ["FA"]
            for s in stars
        ]
    )
    with closing(sqlite3.connect(project.results.path)) as db:
        sizes = np.ravel(db.execute("SELECT length(record) FROM records ORDER BY row").fetchall())
    return (project.results.path.stat().st_size - sizes[~plain].sum()) / plain.sum()
