"""A child process that runs one function at a time, so that a hang or a crash costs only one star.

It is a plain subprocess: multiprocessing would import the caller's script again, and may not be
used inside a Dask worker. Calls and answers are pickled through its pipes, never to disk.
"""

import os
import pickle
import signal
import subprocess
import sys
import threading
import traceback
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from queue import SimpleQueue
from typing import Any

from dtvet.errors import DtvetError

#: A task is called with its argument and with a function that takes news for the parent: a time
#: limit in seconds from now, or any other value for the caller's `listen`.
type Task = Callable[[Any, Callable[[Any], None]], Any]

_ONE_THREAD = dict.fromkeys(
    ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "MKL_NUM_THREADS", "VECLIB_MAXIMUM_THREADS"), "1"
)


class WorkerError(DtvetError):
    """A task that raised, crashed its process or ran out of time.

    For an unexpected exception, `__notes__` holds the worker's traceback.
    """


def _build_error(cause: str, traceback_text: str) -> WorkerError:
    error = WorkerError(cause)
    if traceback_text:
        error.add_note(traceback_text)
    return error


class Worker:
    """Starts its process when first called, and again after a crash. One thread calls at a time."""

    def __init__(self, niceness: int = 0) -> None:
        self._niceness = niceness
        self._process: subprocess.Popen[bytes] | None = None
        self._timer: threading.Timer | None = None
        self._overran: float | None = None
        self._closed = False
        self._lock = threading.Lock()

    def call(
        self, task: Task, argument: Any, seconds: float, listen: Callable[[Any], None] | None = None
    ) -> Any:
        process = self._started()
        assert process.stdin is not None and process.stdout is not None
        self._overran = None
        try:
            self._allow(seconds, process)
            pickle.dump(pickle.dumps((task, argument)), process.stdin)
            process.stdin.flush()
            while (message := pickle.load(process.stdout))[0] == "news":
                if isinstance(message[1], float):
                    self._allow(message[1], process)
                elif listen is not None:
                    listen(message[1])
        except EOFError, OSError, pickle.UnpicklingError:
            raise WorkerError(self._cause_of_death(process)) from None
        finally:
            self._allow(None, process)
        if message[0] == "error":
            raise _build_error(*message[1])
        return message[1]

    def interrupt(self) -> None:
        """End the present call, from any thread, and refuse further ones."""
        with self._lock:
            self._closed = True
            if self._process is not None:
                self._process.kill()

    def close(self) -> None:
        """Call this when no thread is in `call`."""
        self.interrupt()
        self._bury()

    def _started(self) -> subprocess.Popen[bytes]:
        with self._lock:
            if self._closed:
                raise WorkerError("the search was stopped")
            if self._process is None or self._process.poll() is not None:
                self._bury()
                path = os.pathsep.join(str(Path(folder).absolute()) for folder in sys.path)
                self._process = subprocess.Popen(
                    [sys.executable, "-P", "-m", __name__, str(self._niceness)],
                    stdin=subprocess.PIPE,
                    stdout=subprocess.PIPE,
                    stderr=subprocess.DEVNULL,
                    env=os.environ | _ONE_THREAD | {"PYTHONPATH": path},
                    process_group=0,  # so that Ctrl+C reaches only the parent, which tidies up
                )
            return self._process

    def _bury(self) -> None:
        if self._process is not None:
            with suppress(OSError), self._process:  # leaving the block closes the pipes and waits
                self._process.kill()

    def _allow(self, seconds: float | None, process: subprocess.Popen[bytes]) -> None:
        def expire() -> None:
            self._overran = seconds
            process.kill()

        if self._timer is not None:
            self._timer.cancel()
        if seconds is not None:
            self._timer = threading.Timer(min(seconds, threading.TIMEOUT_MAX), expire)
            self._timer.daemon = True
            self._timer.start()

    def _cause_of_death(self, process: subprocess.Popen[bytes]) -> str:
        with suppress(subprocess.TimeoutExpired):
            process.wait(1)
        process.kill()
        status = process.wait()
        if self._overran is not None:
            return f"the search was stopped at its time limit of {self._overran:.0f} s"
        if status == -9:
            return "its worker was killed, perhaps for lack of memory"
        how = signal.strsignal(-status) if status < 0 else f"exit status {status}"
        return f"it crashed its worker ({how})"


def _serve(niceness: int) -> None:
    answers = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # a stray print must not reach the pipe
    if niceness and hasattr(os, "nice"):
        os.nice(niceness)
    calls: SimpleQueue[bytes] = SimpleQueue()

    def receive() -> None:
        # On its own thread, so that the worker dies with its parent even in the middle of a star.
        try:
            while True:
                calls.put(pickle.load(sys.stdin.buffer))
        finally:
            os._exit(0)

    def send(kind: str, value: object) -> None:
        answers.write(pickle.dumps((kind, value), pickle.HIGHEST_PROTOCOL))
        answers.flush()

    threading.Thread(target=receive, daemon=True).start()
    while True:
        call = calls.get()
        try:
            task, argument = pickle.loads(call)
            send("answer", task(argument, lambda news: send("news", news)))
        except DtvetError as error:
            send("error", (str(error), ""))
        except MemoryError:
            send("error", ("there is not enough memory for it", ""))
        except OSError as error:
            send("error", (str(error), traceback.format_exc()))
        except Exception as error:
            cause = f"a fault in dtvet: {type(error).__name__}: {error}"
            send("error", (cause, traceback.format_exc()))


if __name__ == "__main__":
    _serve(int(sys.argv[1]))
