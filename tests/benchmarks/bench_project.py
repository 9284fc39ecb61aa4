"""A project of a million candidates, the cost of a label, and what survives being killed."""

import os
import random
import subprocess
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np

from dtvet.project.batch import matches
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.project.query.queue import Queue
from dtvet.storage import column_chunks, database, rows
from tests.benchmarks.timing import Figure
from tests.fakeproject import candidate, catalogue, result, survey, write_curve
from tests.fakeruns import kill_while_labelling, start

COUNT = 1_000_000
FILTERS = (
    *("period < 3 and snr > 10", "FP", "failed:odd_even", "failed = size", "unlabelled"),
    *("label = junk", "cell = 42, 43", "score_dtarps > 0.300", "TIC 2515", "source:s07"),
)


def measure():
    with TemporaryDirectory() as scratch:
        folder = Path(scratch)
        # Each in a new process, so that its peak memory is its own.
        for step in (million, window, second_pass, whole_catalogue):
            with ProcessPoolExecutor(1, get_context("spawn")) as process:
                yield from process.submit(step, folder / "million").result()
        yield from kills(folder)


def million(folder):
    """The columns of a million stars with one candidate each, in no order, 10,000 labelled."""
    rng, project = np.random.default_rng(0), Project.create(folder, "ann")
    model = result("TIC 1", found := candidate())
    stars, found = (
        {
            name: np.array([value], object).repeat(COUNT)
            if isinstance(value, str)
            else rng.uniform(size=COUNT)
            for name, value in row.items()
        }
        | {"present": np.ones(COUNT)}
        for row in (rows.star_row(model), rows.candidate_row(model, found, found))
    )
    numbers = rng.choice(10**9, COUNT, replace=False)
    sources = (f"/survey/s07/hlsp_tess-spoc_tess_phot_{n:016}-s0007_lc.fits" for n in numbers)
    stars["star_id"] = np.array([f"TIC {n}" for n in numbers], object)
    stars |= {"star_number": numbers * 1.0, "source": np.array(list(sources), object)}
    stars |= {"start": np.full(COUNT, 2458500.0), "end": np.full(COUNT, 2458527.0)}
    stars |= {
        "ra": 360 * stars["ra"],
        "dec": -90 * stars["dec"],
        "star_mag": 10 + 4 * stars["star_mag"],
    }
    period, epoch = 0.3 * 45 ** found["period_days"], 2458500 + found["epoch_bjd"]
    found |= {
        "period_days": period,
        "found_period": period,
        "epoch_bjd": epoch,
        "found_epoch": epoch,
    }
    found |= {"star": np.arange(COUNT) * 1.0, "candidate": np.ones(COUNT), "snr": 20 * found["snr"]}
    found["som_cell"] = np.floor(400 * found["som_cell"])
    found["own_verdict"] = rng.choice(np.array(["PC", "FP", "FA", "FA"], object), COUNT)
    tests = np.array(["", "odd_even", "odd_even;size", "significance;shape"], object)
    found["own_failed"] = rng.choice(tests, COUNT)
    with database.writing(project.results.path) as db:
        for page in range(COUNT // column_chunks.ROWS):
            column_chunks.write_page(db, "stars", page, stars)
            column_chunks.write_page(db, "candidates", page, found)
    project.refresh()
    project.annotations.set_label(range(0, COUNT, 100), "junk")
    return []


def timed(function, *arguments, clock=process_time, **options):
    begun = clock()
    function(*arguments, **options)
    return clock() - begun


def peak_megabytes():
    status = Path("/proc/self/status").read_text()
    return int(status.split("VmHWM:")[1].split()[0]) / 1024


def window(folder):
    begun = process_time()
    project = Project.open(folder, "ann")
    queue = Queue(project.candidates)
    opening = process_time() - begun
    queue.update(show_fa=True)
    sorts = {name: timed(queue.update, sort=name) for name in project.candidates.columns}
    queue.update(sort="score")
    filters = {text: timed(queue.update, filter=text) for text in FILTERS}
    labels = [
        timed(project.annotations.set_label, id_, "planet", clock=perf_counter)
        for id_ in range(200)
    ]
    figures = [Figure("open 1,000,000 candidates, 10,000 labelled", opening, "s", "< 3")]
    for verb, seconds in (("sort", sorts), ("filter", filters)):
        slowest = max(seconds, key=seconds.get)
        figures.append(Figure(f"{verb} them, median", np.median([*seconds.values()]), "s", "< 0.5"))
        figures.append(Figure(f"{verb} them, slowest ({slowest})", seconds[slowest], "s", "< 0.5"))
    return [
        *figures,
        Figure("peak memory after all of that", peak_megabytes(), "MB", "< 1000"),
        Figure("save a label, median by the clock", 1000 * np.median(labels), "ms"),
    ]


def second_pass(folder):
    seconds = timed(matches.match, folder, clock=lambda: sum(os.times()[:4]))
    return [Figure("compare them all, file to file", seconds, "s", "< 60")]


def whole_catalogue(folder):
    seconds = timed(lambda: export.export(Project.open(folder), folder / "all.csv", "all"))
    return [
        Figure("open them and export every column to CSV", seconds, "s", "< 30"),
        Figure("peak memory of that", peak_megabytes(), "MB", "< 2000"),
    ]


def kills(folder, times=50):
    """Under a stand-in search, so that nearly all of the time goes on what a kill could harm."""
    rng, curves = random.Random(0), folder / "curves"
    for n in range(600):
        write_curve(curves / f"TIC{n // 2 + 1}_s0{n % 2}.csv", n, 1500 + 12 * (n % 2))
    command = ("dtvet", "run", curves, "--workers", 2, "--quiet", "--project")
    begun = perf_counter()
    start(*command, folder / "whole", stdout=subprocess.DEVNULL).wait()
    longest, wanted = perf_counter() - begun, catalogue(folder / "whole")
    killed = projects = different = 0
    while killed < times:
        projects += 1
        while True:
            with start(*command, folder / str(projects), stdout=subprocess.DEVNULL) as child:
                try:
                    child.wait(rng.uniform(0, longest / 2))
                    break
                except subprocess.TimeoutExpired:
                    child.kill()
                    killed += 1
        different += catalogue(folder / str(projects)) != wanted
    yield Figure(
        f"catalogues that differ, of {projects} runs killed {killed} times", different, "", "0"
    )
    acknowledged, lost = kill_while_labelling(survey(folder / "labels").path, times)
    yield Figure(f"labels lost, of {acknowledged} acknowledged over {times} kills", lost, "", "0")
