"""The slow half of training: run the pipeline on trials, and keep its candidates in a folder.

Trials are stored in batches as they finish. A second call resumes, and a larger count extends.
"""

import hashlib
import json
import os
import signal
from collections.abc import Generator, Iterator
from concurrent.futures import ProcessPoolExecutor, wait
from concurrent.futures.process import BrokenProcessPool
from contextlib import closing
from dataclasses import asdict, replace
from multiprocessing import get_context, parent_process
from multiprocessing.synchronize import Event
from pathlib import Path
from threading import Thread

import numpy as np
from threadpoolctl import threadpool_limits

from dtvet import __version__, pipeline
from dtvet.classify.scoring import table
from dtvet.classify.som import BINS
from dtvet.errors import DtvetError, SearchError, UsageError
from dtvet.io.access import require_access
from dtvet.io.atomic import atomic_path
from dtvet.results import Candidate
from dtvet.settings import Settings
from dtvet.simulate.survey import demo_trial
from dtvet.simulate.trials import PLANET_KINDS, Trial
from dtvet.training.dataset import (
    BY_TCF,
    NUMBERS,
    TEXTS,
    TrainingSet,
    concatenate,
    load_set,
    save_set,
)
from dtvet.training.hosts import Failure, Plan
from dtvet.training.progress import SILENT, Progress

BATCH = 20

type _Job = tuple[Plan, Settings, Path]
_worker: tuple[_Job, Event]  # in a worker process, set once when it starts


def generate(
    plan: Plan,
    trials: int,
    folder: Path,
    settings: Settings | None = None,
    workers: int | None = None,
    progress: Progress = SILENT,
) -> TrainingSet:
    """The plan's first trials, rounded up to whole batches of 20."""
    settings = settings or Settings()
    _claim(folder, plan, settings)
    batches = range(-(-trials // BATCH))
    missing = [batch for batch in batches if not _path(folder, batch).is_file()]
    done = len(batches) - len(missing)
    count = min(workers or os.process_cpu_count() or 1, len(missing))
    with closing(_run(missing, (plan, settings, folder), count)) as steps:
        for finished in steps:
            done += finished
            progress(done / len(batches))
    data = concatenate([load_set(_path(folder, batch)) for batch in batches])
    return replace(data, failures=plan.hosts.failures + data.failures)


def stored_trials(folder: Path) -> TrainingSet:
    """Every trial in a work folder."""
    paths = sorted(folder.glob("trials-*.npz"))
    if not paths:
        require_access(folder)
        raise UsageError(f"{folder} holds no trials; give light curves to make them from")
    return concatenate([load_set(path) for path in paths])


def _truth(trial: Trial) -> dict[str, str | float]:
    """The truth about a trial, under the names in `dataset.TEXTS` and `dataset.NUMBERS`."""
    curve, first = trial.curve, trial.signals[0]
    return {
        "kind": trial.kind,
        "host": curve.star_id,
        "field": (curve.segments[0].field if curve.segments else "") or curve.survey,
        "period": first.period,
        "duration": first.duration,
        "depth": first.depth,
        "radius_earth": first.radius_earth,
        "snr": first.snr(trial.noise),
        "effective_snr": trial.effective_snr,
    }


def _path(folder: Path, batch: int) -> Path:
    return folder / f"trials-{batch:06d}.npz"


def _claim(folder: Path, plan: Plan, settings: Settings) -> None:
    """Refuse a folder whose trials came from another plan, since the two cannot be mixed."""
    hosts = plan.hosts
    stars = [(star.star_id, [Path(p).stat().st_size for p in star.paths]) for star in hosts.stars]
    file_options = [list(star.read_options.values()) for star in hosts.stars if star.read_options]
    wanted = {
        "hosts": hashlib.sha256(repr((stars, hosts.parameters)).encode()).hexdigest(),
        "reading options": repr(file_options or hosts.options),
        "recipe": asdict(plan.recipe),
        "seed": plan.seed,
        "search settings": repr(settings),
        "version of dtvet": __version__,
    }
    record = folder / "plan.json"
    lines = [f"{json.dumps(name)}: {json.dumps(value)}" for name, value in wanted.items()]
    if not record.is_file():
        folder.mkdir(parents=True, exist_ok=True)
        with atomic_path(record) as temporary:
            temporary.write_text("{\n" + ",\n".join(lines) + "\n}\n", "ascii")
    stored = [line.rstrip(",") for line in record.read_text("ascii", "replace").splitlines()]
    if changed := [name for name, line in zip(wanted, lines, strict=True) if line not in stored]:
        raise UsageError(
            f"the trials in {folder} differ in their {' and '.join(changed)}; "
            "use another work folder"
        )


def _run(batches: list[int], job: _Job, workers: int) -> Generator[int]:
    """Yield how many more batches have finished, often enough for a prompt cancel."""
    if workers < 2:
        with threadpool_limits(1):
            for batch in batches:
                yield from _make_batch(batch, *job)
        return
    # Compile once, here. `warm_up` would need the shipped models, which this may be rebuilding.
    pipeline.analyse(demo_trial(0).curve, job[1])
    context = get_context("spawn")
    stop = context.Event()
    pool = ProcessPoolExecutor(workers, context, _start_worker, (job, stop))
    try:
        pending = {pool.submit(_work, batch) for batch in batches}
        while pending:
            finished, pending = wait(pending, timeout=0.5)
            for future in finished:
                future.result()
            yield len(finished)
    except BrokenProcessPool as error:
        raise DtvetError(
            "a worker died, perhaps for lack of memory; run again to resume"
        ) from error
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)


def _start_worker(job: _Job, stop: Event) -> None:
    global _worker
    _worker = job, stop
    threadpool_limits(1)
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent stops it
    Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    """A worker whose parent was killed would otherwise wait for work for ever."""
    if parent := parent_process():
        parent.join()
        os._exit(1)


def _work(batch: int) -> None:
    job, stop = _worker
    for _ in _make_batch(batch, *job):
        if stop.is_set():
            return


def _make_batch(batch: int, plan: Plan, settings: Settings, folder: Path) -> Iterator[int]:
    """Yield 0 before each trial, and 1 once the batch is saved."""
    failures: list[Failure] = []
    truths: list[dict[str, str | float]] = []
    found: list[tuple[int, bool, Candidate]] = []
    lighter = tuple(search for search in settings.searches if search != "tcf") or settings.searches
    for number in range(batch * BATCH, (batch + 1) * BATCH):
        yield 0
        if (trial := plan.trial(number, failures)) is None:
            continue
        blank = np.random.default_rng((plan.seed, number, 1)).random() < plan.recipe.without_arima
        own = replace(settings, searches=lighter) if blank else settings
        try:
            candidates = pipeline.analyse(trial.curve, own).candidates
        except SearchError:
            candidates = ()
        except Exception as error:  # one odd curve must not end hours of work
            failures.append(
                (trial.curve.source or trial.curve.star_id, f"trial {number}: {error!r}")
            )
            continue
        claimed = {-1}  # a second candidate on the same planet is only its residue
        for candidate in candidates:
            planet = trial.recovered(candidate.ephemeris) if trial.kind in PLANET_KINDS else -1
            found.append((len(truths), planet not in claimed, candidate))
            claimed.add(planet)
        truths.append(_truth(trial))
    save_set(_collect(truths, found, failures), _path(folder, batch))
    yield 1


def _collect(
    truths: list[dict[str, str | float]],
    found: list[tuple[int, bool, Candidate]],
    failures: list[Failure],
) -> TrainingSet:
    candidates = [candidate for _, _, candidate in found]
    features = [c.features | {BY_TCF: float("tcf" in c.found_by)} for c in candidates]
    names = tuple(sorted(set().union(*features)))
    return TrainingSet(
        {
            name: np.array([truth[name] for truth in truths], str if name in TEXTS else np.float32)
            for name in TEXTS + NUMBERS
        },
        names,
        np.array([trial for trial, _, _ in found], np.int64),
        np.array([planet for _, planet, _ in found], bool),
        table(features, names),
        np.reshape([candidate.shape for candidate in candidates], (-1, BINS)),
        np.reshape([candidate.shape_error for candidate in candidates], (-1, BINS)),
        tuple(failures),
    )
