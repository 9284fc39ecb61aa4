"""Work off the GUI thread. Workers return data, and only the GUI thread touches widgets."""

import logging
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass
from math import nan
from typing import Any

from PySide6.QtCore import QObject, Qt, Signal

from dtvet.errors import DtvetError

type Done = Callable[[Any], object]
type Failed = Callable[[str], object]


def cause(error: BaseException) -> str:
    """An error in the user's words. One that nobody foresaw is also logged, with its traceback."""
    if isinstance(error, DtvetError | OSError):
        return str(error)
    logging.getLogger("dtvet").error("unexpected error", exc_info=error)
    return f"an error in dtvet ({type(error).__name__}: {error})"


class Lane(QObject):
    """Runs functions in threads, and hands each outcome to the GUI thread."""

    _finished = Signal(object)

    def __init__(self, parent: QObject, threads: int = 1) -> None:
        super().__init__(parent)
        self._pool = ThreadPoolExecutor(threads, "dtvet")
        self._waiting: dict[Future[Any], tuple[Done, Failed]] = {}
        self.closed = False
        self._finished.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        return bool(self._waiting)

    def run(self, function: Callable[[], Any], done: Done, failed: Failed) -> None:
        if not self.closed:
            future = self._pool.submit(function)
            self._waiting[future] = done, failed
            future.add_done_callback(self._finished.emit)

    def close(self) -> None:
        """Wait for the jobs, so that no thread outlives its window. Their outcomes are dropped."""
        self.closed = True
        self._waiting.clear()
        self._pool.shutdown()

    def _deliver(self, future: Future[Any]) -> None:
        if future in self._waiting:
            done, failed = self._waiting.pop(future)
            if (error := future.exception()) is None:
                done(future.result())
            else:
                failed(cause(error))


@dataclass(eq=False)
class Task:
    """A long job's progress. Its thread writes here and the status bar looks, so none floods it."""

    title: str
    finishes: bool = False  # even if the window is closed
    stage: str = ""
    share: float = nan
    stopping: bool = False

    def report(self, stage: str, share: float) -> None:
        """Raises once the task has been cancelled, which ends the job that called it."""
        if self.stopping:
            raise DtvetError("cancelled")
        self.stage, self.share = stage, share

    def count(self, done: int, total: int) -> None:
        self.report(f"{done:,} of {total:,}", done / max(total, 1))

    def cancelled(self) -> bool:
        return self.stopping


class Tasks(QObject):
    """The long jobs that a vetter has started, such as an export or a retraining."""

    changed = Signal()
    failed = Signal(str, str)  # the task's title, and the cause
    cancelled = Signal(str)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.running: list[Task] = []
        self._lane = Lane(self, threads=4)

    def start(
        self, title: str, job: Callable[[Task], Any], done: Done, finishes: bool = False
    ) -> None:
        task = Task(title, finishes)

        def finish(outcome: Any) -> None:
            self._end(task)
            done(outcome)

        def fail(why: str) -> None:
            self._end(task)
            if task.stopping:
                self.cancelled.emit(title)
            else:
                self.failed.emit(title, why)

        self.running.append(task)
        self._lane.run(lambda: job(task), finish, fail)
        self.changed.emit()

    def close(self) -> None:
        for task in self.running:
            task.stopping |= not task.finishes
        self._lane.close()

    def _end(self, task: Task) -> None:
        self.running.remove(task)
        self.changed.emit()
