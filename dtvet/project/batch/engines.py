"""Where a batch's tasks run: in worker processes here, or in ones that Dask's workers keep."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import Any, Protocol

lazy from distributed import Client
lazy from distributed.comm import resolve_address

from dtvet.errors import DtvetError, UsageError
from dtvet.project.batch.worker import Task, Worker

type Listen = Callable[[Any], None] | None


class Engine(Protocol):
    def slots(self) -> int:
        """How many tasks can run at once."""

    def submit(
        self, task: Task, argument: Any, seconds: float, listen: Listen = None
    ) -> Future[Any]:
        """The future raises WorkerError if the task fails."""

    def close(self) -> None:
        """Abandon whatever still runs."""


class LocalEngine:
    def __init__(self, workers: int, niceness: int = 0) -> None:
        self._workers = [Worker(niceness) for _ in range(workers)]
        self._idle = self._workers.copy()  # a stack, so that a few stars start few processes
        self._threads = ThreadPoolExecutor(workers, "dtvet-batch")

    def slots(self) -> int:
        return len(self._workers)

    def submit(
        self, task: Task, argument: Any, seconds: float, listen: Listen = None
    ) -> Future[Any]:
        return self._threads.submit(self._call, task, argument, seconds, listen)

    def close(self) -> None:
        for worker in self._workers:
            worker.interrupt()
        self._threads.shutdown(cancel_futures=True)
        for worker in self._workers:
            worker.close()

    def _call(self, task: Task, argument: Any, seconds: float, listen: Listen) -> Any:
        worker = self._idle.pop()
        try:
            return worker.call(task, argument, seconds, listen)
        finally:
            self._idle.append(worker)


class DaskEngine:
    """Only this process writes to the project. Dask's workers read files and return results."""

    def __init__(self, address: str) -> None:
        try:
            resolve_address(address)
        except ImportError as error:  # raised by the first use of the lazy import
            raise UsageError('--scheduler needs Dask: pip install "dtvet[cluster]"') from error
        except (ValueError, OSError) as error:
            raise UsageError(f"{address} is not a scheduler's address ({error})") from error
        try:
            self._client = Client(address, timeout=15, set_as_default=False)
        except OSError as error:
            raise DtvetError(f"no Dask scheduler answers at {address}") from error
        self._executor = self._client.get_executor(pure=False)
        self._slots, self._asked = 0, 0.0

    def slots(self) -> int:
        # Workers come and go. With none yet, a waiting task makes an adaptive cluster start some.
        if time.monotonic() - self._asked > 2:
            self._slots = max(1, sum(self._ask(self._client.nthreads).values()))
            self._asked = time.monotonic()
        return self._slots

    def submit(
        self, task: Task, argument: Any, seconds: float, listen: Listen = None
    ) -> Future[Any]:
        # Inside a closure, since Dask would take apart the tuples and dataclasses of an argument.
        future: Future[Any] = self._ask(
            lambda: self._executor.submit(lambda: _supervise(task, argument, seconds))
        )
        return future

    def close(self) -> None:
        self._client.close()

    def _ask(self, request: Callable[[], Any]) -> Any:
        try:
            return request()
        except Exception as error:  # Dask has no one class for a lost connection
            raise DtvetError("the Dask scheduler was lost; run again to resume") from error


_spare_workers: list[Worker] = []


def _supervise(task: Task, argument: Any, seconds: float) -> Any:
    """Runs on a Dask worker's thread, which could not stop a hung star by itself."""
    try:
        worker = _spare_workers.pop()
    except IndexError:
        worker = Worker()
    try:
        return worker.call(task, argument, seconds)
    finally:
        _spare_workers.append(worker)
