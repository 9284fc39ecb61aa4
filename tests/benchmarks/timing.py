"""What every benchmark uses."""

import os
import subprocess
from pathlib import Path
from time import process_time
from typing import NamedTuple

lazy from uv import find_uv_bin


class Figure(NamedTuple):
    what: str
    value: float
    unit: str  # "x" for a ratio to a peer
    goal: str = ""  # such as ">= 6"


def cpu_seconds(function, repeats=3):
    """The least CPU time of several calls, after one that compiles and fills the caches."""
    function()
    times = []
    for _ in range(repeats):
        start = process_time()
        function()
        times.append(process_time() - start)
    return min(times)


def time_isolated_peer(name, input_path):
    """Return the CPU seconds that `peers/time_NAME.py` prints, on one thread.

    uv runs the script in the environment that its header declares.
    """
    script = Path(__file__).with_name("peers") / f"time_{name}.py"
    one_thread = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS"), "1")
    environment = os.environ | one_thread | {"PYTHONWARNINGS": "ignore"}
    command = [find_uv_bin(), "run", "--quiet", "--script", script, input_path]
    return float(subprocess.check_output(command, env=environment, text=True))
