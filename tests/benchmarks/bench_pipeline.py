"""The whole pipeline against TLS and LEO-Vetter, and on inputs of every size."""

import os
import runpy
import subprocess
import sys
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time

import numpy as np
from transitleastsquares import transitleastsquares
from wotan import flatten

import dtvet
from dtvet.io.read import read_file
from tests.benchmarks.timing import Figure, cpu_seconds
from tests.realdata import DATA, MISSING, TOOLS
from tests.stars import nights, star, with_planet

KEPLER = DATA / "known" / "KIC5735762.fits"  # Kepler-48: three planets, so four searches
# The child's own high-water mark; getrusage would include its parent's from before the exec.
TIMED_SEARCH = """
import re, sys, time, dtvet
from dtvet.pipeline import warm_up
warm_up()
start = time.process_time()
dtvet.analyse(dtvet.read(sys.argv[1]))
print(time.process_time() - start)
print(re.search(r"VmHWM:\\s+(\\d+)", open("/proc/self/status").read())[1])
"""


def command(*words, **environment):
    """Seconds by the clock, and CPU seconds with its workers."""
    begun, before = perf_counter(), os.times()
    line = [sys.executable, "-m", "dtvet", *map(str, words)]
    subprocess.run(line, check=True, capture_output=True, env=os.environ | environment)
    return perf_counter() - begun, sum(os.times()[2:4]) - sum(before[2:4])


def sectors(folder):
    make = ["make", "ranking", DATA / "field" / "test", folder, "--seed", "3", "--trials", "400"]
    subprocess.run([sys.executable, TOOLS / "trials.py", *make], check=True, capture_output=True)
    paths = sorted((folder / "curves").iterdir())
    examine = runpy.run_path(str(TOOLS / "peers.py"))["examine"]
    with warnings.catch_warnings(action="ignore"):
        theirs = np.mean([examine("tls+leo", path)["seconds"] for path in paths[:61]][1:])
    ours = cpu_seconds(lambda: [dtvet.analyse(read_file(path)) for path in paths[1:61]], 1) / 60
    yield Figure("a 30-minute sector through the Python API", 1000 * ours, "ms")
    yield Figure("  against TLS and LEO-Vetter", theirs / ours, "x", ">= 10")
    run = command("run", folder / "curves", "--project", folder / "p", "--workers", 1)[1]
    yield Figure("through `dtvet run`, start-up and store included", 1000 * run / len(paths), "ms")
    yield Figure("  against TLS and LEO-Vetter", theirs * len(paths) / run, "x", ">= 10")
    yield Figure("`dtvet --help`", min(command("--help")[0] for _ in range(3)), "s", "< 0.3")
    yield Figure(
        "`dtvet run` on one star", command("run", paths[0], "--project", folder / "1")[0], "s"
    )
    cold = command(
        "run", paths[0], "--project", folder / "0", NUMBA_CACHE_DIR=str(folder / "cache")
    )
    yield Figure("  the first time, compiling", cold[0], "s", "< 45")


def kepler():
    output = subprocess.check_output([sys.executable, "-c", TIMED_SEARCH, KEPLER], text=True)
    ours, kilobytes = map(float, output.split())
    curve = read_file(KEPLER)
    start = process_time()
    flat = flatten(curve.time, curve.flux, method="biweight", window_length=1.0)
    options = {"use_threads": 1, "show_progress_bar": False}
    transitleastsquares(curve.time, flat, verbose=False).power(
        period_min=0.2, period_max=100, **options
    )
    yield Figure("four years of Kepler, three planets", ours, "s")
    yield Figure("  against one search by TLS", (process_time() - start) / ours, "x", ">= 10")
    yield Figure("  peak memory", kilobytes / 1024, "MB", "< 1000")


def sizes():
    ground = np.sort(np.concatenate([nights(260, seed) for seed in range(19)]))
    samplings = {
        "a sector at 2 minutes": 1500 + np.arange(27 * 720) / 720,
        "a sector at 20 seconds": 1500 + np.arange(27 * 4320) / 4320,
        "13 sectors at 2 minutes": 1500 + np.arange(351 * 720) / 720,
        "two sectors two years apart": 1500 + np.r_[0:1300, 35_000:36_300] / 48,
        "ground-based, 260 nights": ground,
    }
    for name, time in samplings.items():
        curve = with_planet(star(time), 4.3, time[0] + 1, 0.06)
        seconds = cpu_seconds(lambda curve=curve: dtvet.analyse(curve), 1)
        yield Figure(f"{name}, {time.size:,} points", seconds, "s")


def measure():
    yield from sizes()
    if not KEPLER.is_file():
        raise FileNotFoundError(MISSING)
    with TemporaryDirectory() as folder:
        yield from sectors(Path(folder))
    yield from kepler()
