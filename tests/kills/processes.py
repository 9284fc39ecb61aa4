"""Child processes to kill. They fork from a server, so no kill falls in Python's start-up."""

import multiprocessing
import shutil
import signal
import time
from contextlib import contextmanager

CONTEXT = multiprocessing.get_context("forkserver")
TIMEOUT_SECONDS = 120
_POLL_SECONDS = 0.0005


@contextmanager
def start_child(function, *arguments):
    """Run `function(*arguments)` in a process, which is killed when the block ends."""
    process = CONTEXT.Process(target=function, args=arguments)
    process.start()
    try:
        yield process
    finally:
        process.kill()
        process.join()


def copy_directory(source, target):
    shutil.rmtree(target, ignore_errors=True)
    return shutil.copytree(source, target)


def has_journal(database_path):
    return database_path.with_name(f"{database_path.name}-journal").exists()


def _wait_while_alive(process, condition):
    deadline = time.monotonic() + TIMEOUT_SECONDS
    while process.is_alive() and not condition():
        assert time.monotonic() < deadline, f"timeout after {TIMEOUT_SECONDS} s"
        time.sleep(_POLL_SECONDS)


def measure_duration(function, arguments, is_writing):
    """Run to completion. Return the total seconds, and those since `is_writing()` first held."""
    with start_child(function, *arguments) as process:
        start_time = time.monotonic()
        _wait_while_alive(process, is_writing)
        write_time = time.monotonic()
        process.join(TIMEOUT_SECONDS)
        end_time = time.monotonic()
    assert process.exitcode == 0, f"the uninterrupted run exited with {process.exitcode}"
    return end_time - start_time, end_time - write_time


def kill_at_random(function, arguments, is_writing, durations, rng):
    """Return whether the child was killed before it could exit.

    Half of the delays are uniform over the whole run, and half over the part that follows
    `is_writing()`, which would otherwise get few. `durations` is from `measure_duration`.
    """
    total_seconds, write_seconds = durations
    with start_child(function, *arguments) as process:
        if rng.random() < 0.5:
            process.join(rng.uniform(0, total_seconds))
        else:
            _wait_while_alive(process, is_writing)
            process.join(rng.uniform(0, write_seconds))
    assert process.exitcode in (0, -signal.SIGKILL), f"the child exited with {process.exitcode}"
    return process.exitcode != 0
