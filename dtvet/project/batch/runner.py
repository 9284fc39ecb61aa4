"""One search of many stars, for the command line and for the window."""

import os
import threading
import time
from collections import deque
from collections.abc import Iterable, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, wait
from contextlib import closing
from dataclasses import dataclass, replace
from math import nan
from pathlib import Path
from typing import Any

from dtvet.errors import DtvetError, InputError, UsageError
from dtvet.io.options import AmbiguousTable, ReadOptions
from dtvet.project.batch import job, matches
from dtvet.project.batch.engines import DaskEngine, Engine, LocalEngine
from dtvet.project.batch.error_log import log_traceback
from dtvet.project.batch.input_registration import refuse_own_folder
from dtvet.project.batch.job import Job, Outcome
from dtvet.project.batch.plan import Planner
from dtvet.project.batch.worker import Task, WorkerError
from dtvet.project.directory import prepare
from dtvet.storage import database
from dtvet.storage.store import Failure

#: Results are stored this often. Each commit costs a few milliseconds, however many it holds.
_COMMIT_SECONDS = 1.0
#: Jobs in hand for each worker, so that none is idle while results are stored. They are topped up
#: when half have gone.
_BACKLOG = 8
_COMPILE_SECONDS = 1800.0
_RATE_SECONDS = 120.0


@dataclass(frozen=True)
class Progress:
    stage: str = "finding files"
    done: int = 0  # stars searched in this run, with those that failed
    total: int = 0  # grows while files are found
    failed: int = 0  # files
    skipped: int = 0  # stars that were up to date
    rate: float = nan  # stars a second
    seconds_left: float = nan
    share: float = 0.0  # of this stage, 0 to 1
    paused: bool = False
    finished: bool = False


class Batch:
    """`run` blocks. Any thread may read `progress`, and pause, resume, cancel or add files.

    With no inputs, it resumes on all that the project has been given.
    """

    def __init__(
        self,
        project: str | Path,
        inputs: Iterable[str | Path] = (),
        workers: int | None = None,
        scheduler: str | None = None,
        *,
        read_options: ReadOptions | None = None,
        niceness: int = 0,
        time_limit: float | None = None,
        tasks: tuple[Task, Task] = (job.warm_up, job.search),
    ) -> None:
        """`read_options` are for these inputs, and are remembered with them. `niceness` lowers the
        workers' priority. `time_limit` is seconds for a star, in place of a limit that follows its
        size. `tasks` prepare a worker and search one star.
        """
        if workers is not None and workers < 1:
            raise UsageError("there must be at least one worker")
        if time_limit is not None and not time_limit > 0:
            raise UsageError("the time limit must be above zero")
        inputs = list(inputs)
        refuse_own_folder(project, inputs)
        self.folder = prepare(project)
        self.progress = Progress()
        #: This run's failed files, and the errors of those whose columns the user must name.
        self.failures: list[Failure] = []
        self.ambiguous: list[AmbiguousTable] = []
        #: Things that the user should know, though nothing failed.
        self.notices: list[str] = []
        self._workers = workers or os.process_cpu_count() or 1
        self._scheduler, self._niceness = scheduler, niceness
        self._time_limit, (self._warm_up, self._search) = time_limit, tasks
        self._inputs = deque([(inputs, read_options)])
        self._lock = threading.RLock()
        self._paused, self._cancelled, self._ended = False, False, False
        self._waiting: dict[str, None] = {}  # star ids, in order
        self._running: dict[Future[Outcome], Job] = {}
        self._unsaved: list[tuple[Job, Outcome]] = []
        self._saved_at = 0.0
        self._pace: deque[tuple[float, int]] = deque()

    def pause(self) -> None:
        """The stars under way still finish."""
        self._paused = True
        self._tell(paused=True)

    def resume(self) -> None:
        self._paused = False
        self._tell(paused=False)

    def cancel(self) -> None:
        """Stop at once. Finished stars are kept, and the next run does the rest."""
        self._cancelled = True

    @property
    def cancelled(self) -> bool:
        return self._cancelled

    def add(self, inputs: Iterable[str | Path], read_options: ReadOptions | None = None) -> bool:
        """False if it is too late for this batch to take them."""
        with self._lock:
            if not self._ended:
                self._inputs.append((list(inputs), read_options))
            return not self._ended

    def run(self) -> Progress:
        try:
            with database.acquire_run_lock(self.folder):
                while not self._ends():
                    planner = Planner(self.folder, self._time_limit)
                    with closing(self._engine()) as engine:
                        self._search_all(planner, engine)
                    self.notices = planner.notices()
                    self._compare()
        finally:
            self._ended = True
            self._tell(stage="cancelled" if self._cancelled else "finished", finished=True)
        return self.progress

    def _ends(self) -> bool:
        with self._lock:
            self._ended = self._cancelled or not self._inputs
            return self._ended

    def _engine(self) -> Engine:
        if self._scheduler is not None:
            return DaskEngine(self._scheduler)
        return LocalEngine(self._workers, self._niceness)

    def _search_all(self, planner: Planner, engine: Engine) -> None:
        """Find files, hand out stars and store results in turn, so the first come at once."""
        finding: Iterator[None] | None = None
        warming: Future[Any] | None = None
        while not self._cancelled:
            if finding is None and self._inputs:
                finding = self._find(planner, *self._inputs.popleft())
            if finding is not None and next(finding, True):
                finding = None
            if warming is None and self._waiting:
                warming = self._start(engine, planner)
            if warming is not None and warming.done():
                self._hand_out(planner, engine, warming)
            busy = {*self._running} | ({warming} if warming and not warming.done() else set())
            if busy:
                self._collect(wait(busy, 0 if finding else 0.1, FIRST_COMPLETED).done)
            elif self._paused and finding is None:
                time.sleep(0.05)
            if not busy or time.monotonic() - self._saved_at > _COMMIT_SECONDS:
                self._save(planner)
            if not (busy or finding or self._waiting or self._inputs):
                break
        self._save(planner)

    def _find(
        self, planner: Planner, inputs: list[str | Path], options: ReadOptions | None
    ) -> Iterator[None]:
        for found in planner.find(inputs, options):
            taken = {j.star_id for j in self._running.values()} | {
                j.star_id for j, _ in self._unsaved
            }
            self._waiting.update(dict.fromkeys(s for s in found.stale if s not in taken))
            self._note_errors("", found.errors)
            self._count()
            yield
        self._tell(skipped=max(0, planner.star_count() - self.progress.total))

    def _start(self, engine: Engine, planner: Planner) -> Future[Any]:
        """One worker compiles the kernels for all. The others import their libraries meanwhile."""
        self._tell(stage="starting", share=0.0)

        def listen(news: tuple[str, float]) -> None:
            self._tell(stage=news[0], share=news[1])

        warming = engine.submit(self._warm_up, (planner.model, True), _COMPILE_SECONDS, listen)
        for _ in range(min(engine.slots(), len(self._waiting)) - 1):
            engine.submit(self._warm_up, (planner.model, False), _COMPILE_SECONDS)
        return warming

    def _hand_out(self, planner: Planner, engine: Engine, warming: Future[Any]) -> None:
        if warming.cancelled():
            raise DtvetError("the search could not start: its cluster was lost")
        if error := warming.exception():
            cause = log_traceback(self.folder, "starting a worker", error)
            raise DtvetError(f"the search could not start: {cause}")
        if self._paused:
            self._pace.clear()
            recalled = [self._running.pop(f).star_id for f in list(self._running) if f.cancel()]
            if recalled:
                self._waiting = dict.fromkeys(recalled) | self._waiting
            return
        room = engine.slots() * _BACKLOG - len(self._running)
        if room < len(self._running):
            return
        stars = [star for star, _ in zip(self._waiting, range(room), strict=False)]
        for star in stars:
            del self._waiting[star]
        for next_job in planner.jobs(stars):
            self._running[engine.submit(self._search, next_job, next_job.seconds)] = next_job
        if self.progress.stage != "searching":
            self._tell(stage="searching", share=0.0)

    def _collect(self, finished: Iterable[Future[Any]]) -> None:
        for future in finished:
            if (done := self._running.pop(future, None)) is None:
                continue
            if future.cancelled():  # Dask lost it
                self._waiting[done.star_id] = None
            elif (error := future.exception()) is None:
                self._unsaved.append((done, future.result()))
            else:
                cause = log_traceback(self.folder, f"{done.star_id} ({done.paths[0]})", error)
                if not isinstance(error, WorkerError):
                    cause = f"Dask failed: {cause}"
                self._unsaved.append((done, job.failed(done, cause)))

    def _save(self, planner: Planner) -> None:
        if not self._unsaved:
            return
        finished, self._unsaved = self._unsaved, []
        again = planner.save(finished)
        self._waiting.update(dict.fromkeys(again))
        for ended, outcome in finished:
            if ended.star_id not in again:
                self._note_errors(ended.star_id, outcome.errors)
        self._saved_at = now = time.monotonic()
        done = self.progress.done + len(finished) - len(again)
        self._pace.append((now, done))
        while len(self._pace) > 10 and now - self._pace[0][0] > _RATE_SECONDS:
            self._pace.popleft()
        then, before = self._pace[0]
        self._tell(done=done, rate=(done - before) / (now - then) if done > before else nan)
        self._count()

    def _note_errors(self, star_id: str, errors: Iterable[InputError]) -> None:
        for error in errors:
            self.failures.append(Failure(error.path, star_id, error.cause))
            if isinstance(error, AmbiguousTable):
                self.ambiguous.append(error)

    def _count(self) -> None:
        now = self.progress
        left = len(self._waiting) + len(self._running) + len(self._unsaved)
        self._tell(total=now.done + left, failed=len(self.failures), seconds_left=left / now.rate)
        if now.stage == "searching":
            self._tell(share=now.done / max(now.done + left, 1))

    def _compare(self) -> None:
        if not self._cancelled and matches.is_due(self.folder):
            self._tell(stage="comparing stars", share=1.0)
            matches.match(self.folder, cancelled=lambda: self._cancelled)

    def _tell(self, **news: Any) -> None:
        with self._lock:
            self.progress = replace(self.progress, **news)
