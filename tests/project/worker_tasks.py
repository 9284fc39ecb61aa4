"""A task for worker processes, in a module that imports quickly."""

import os
import signal
import time

from dtvet.errors import DtvetError


def execute_scenario(scenario, report_progress):
    if scenario == "niceness":
        print("stray output", flush=True)
        report_progress(("stage", 0.5))
        return os.nice(0), os.environ["OPENBLAS_NUM_THREADS"]
    if scenario == "shorten timeout":
        report_progress(0.01)
        time.sleep(5)
    if scenario == "kill":
        os.kill(os.getpid(), signal.SIGKILL)
    raise MemoryError if scenario == "memory" else DtvetError("too few points")
