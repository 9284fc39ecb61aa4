"""Reading against lightkurve and astropy, grouping many files, and writing a large CSV."""

import multiprocessing
import os
import resource
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from time import process_time

import numpy as np

from dtvet.io.discover import find_files, group_by_star
from dtvet.io.read import read_file
from tests.benchmarks.timing import Figure, cpu_seconds, time_isolated_peer
from tests.realdata import DATA

SPOC = DATA / "formats" / "tess2018206045859-s0001-0000000261136679-0120-s_lc.fits"


def measure():
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        seconds, megabytes = pool.submit(_write_a_million).result()
    yield Figure("writing 1,000,000 rows with all the catalogue's columns", seconds, "s", "<= 30")
    yield Figure("  its peak memory", megabytes, "MB", "< 2000")
    small = [path for _, path in zip(range(200), find_files([DATA / "field/train"]), strict=False)]
    if not SPOC.exists():
        raise FileNotFoundError(SPOC)
    seconds = cpu_seconds(lambda: [read_file(path) for path in small])
    yield Figure("reading a 30-minute sector", 1e3 * seconds / len(small), "ms")
    with tempfile.TemporaryDirectory() as folder:
        for number in range(20_000):
            os.symlink(small[number % len(small)], f"{folder}/{number}.fits")  # noqa: PTH211
        seconds = cpu_seconds(lambda: group_by_star(find_files([folder])), repeats=1)
    yield Figure("finding and grouping 20,000 FITS files", seconds, "s")
    theirs = time_isolated_peer("lightkurve", SPOC)
    ours = cpu_seconds(lambda: read_file(SPOC), repeats=7)
    yield Figure("reading a 2-minute SPOC sector, against lightkurve", theirs / ours, "x", ">= 3")


def _write_a_million():
    """Every number has all its digits and every text is filled, which is the worst case."""
    import pandas as pd

    from dtvet.io.export import write_table
    from dtvet.storage.columns import CANDIDATE_COLUMNS

    random, rows = np.random.default_rng(0), 50_000
    names = pd.array([f"TIC {n}" for n in random.integers(1e9, size=rows)], "string[pyarrow]")
    chunk = pd.DataFrame(
        {name: names if c.text else random.random(rows) for name, c in CANDIDATE_COLUMNS.items()}
    )
    with tempfile.TemporaryDirectory() as folder:
        start = process_time()
        write_table([chunk] * 20, Path(folder, "catalogue.csv"))
        seconds = process_time() - start
    return seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
