"""The window under Xvfb at 1920x1080, on real stars. Times are by the clock unless they say CPU."""

import os
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory
from time import perf_counter, process_time, sleep, thread_time

import numpy as np

from dtvet.project.batch.runner import Batch
from tests.benchmarks.bench_project import million, peak_megabytes
from tests.benchmarks.timing import Figure
from tests.realdata import DATA, MISSING
from tests.xserver import dtvet, window_is_up, xvfb

#: Seconds that the vetter looks at each candidate. The quickest triage takes about three.
LOOK, KEPLER_LOOK = 0.4, 2.0


def measure():
    if not DATA.is_dir():
        raise FileNotFoundError(MISSING)
    with TemporaryDirectory() as scratch, xvfb() as env:
        folder, env = Path(scratch), env | {"XDG_CONFIG_HOME": scratch}
        tess = sorted(DATA.glob("known/TIC*.fits"))[::12] + sorted(DATA.glob("field/test/*"))[:40]
        Batch(folder / "tess", tess).run()
        Batch(folder / "kepler", sorted(DATA.glob("known/KIC*"), key=os.path.getsize)[-6:]).run()
        yield from start(env, folder / "tess")
        for step in (keys, keys_during_a_search, kepler, memory, workers, make_huge, huge):
            with ProcessPoolExecutor(1, get_context("spawn"), use, (env,)) as process:
                yield from process.submit(step, folder).result()


def use(env):
    os.environ.update(env)


def start(env, project):
    times = []
    for _ in range(3):
        began = perf_counter()
        with dtvet(env, "open", project, "--vetter", "ann"):
            while not window_is_up(env):
                sleep(0.03)
            times.append(perf_counter() - began)
    yield Figure("dtvet open, until the window takes keys", np.median(times), "s", "< 2")


def opened(folder, show_fa=True):
    from dtvet.gui import app
    from tests.vetter import open_window, pause, settle

    app.start()
    window = open_window(folder, f"vetter {os.getpid()}")
    window.session.candidates.change(show_fa=show_fa)
    settle(window)
    pause(1)
    return window


def until_drawn(window, action, whole=True):
    """Milliseconds by the clock and on the window's thread, until the X server has every panel."""
    from PySide6.QtCore import QEventLoop
    from PySide6.QtWidgets import QApplication

    def ready():
        shown = window.loader.shown
        return window.corrector.idle and window.loader.fresh and (shown.whole or not whole)

    began, spent = perf_counter(), thread_time()
    action()
    while not ready():
        QApplication.processEvents(QEventLoop.ProcessEventsFlag.WaitForMoreEvents)
    QApplication.processEvents()
    QApplication.sync()
    return 1e3 * (perf_counter() - began), 1e3 * (thread_time() - spent)


def pressing(window, key, count, look, what, goal, whole=True):
    from tests.vetter import pause, press

    times = []
    for _ in range(count):
        pause(look)
        times.append(until_drawn(window, lambda: press(window, key), whole))
    clock, cpu = np.percentile(times, 95, axis=0)
    return [
        Figure(f"{what}, 95th percentile of {count}", clock, "ms", goal),
        Figure("  CPU of the window's thread", cpu, "ms"),
    ]


def correcting(window, count, what):
    from tests.vetter import press, settle

    times, cursor = [], window.session.candidates
    cursor.change(filter="period > 1 and not FA")
    for id_ in cursor.queue.ids[:count].tolist():
        cursor.go(id_)
        settle(window)
        spent = process_time()
        times.append(
            (until_drawn(window, lambda: press(window, "D"))[0], 1e3 * (process_time() - spent))
        )
        press(window, "Ctrl+Z")
    clock, cpu = np.median(times, axis=0)
    return [
        Figure(f"a doubled period refitted and drawn, {what}, median", clock, "ms", "< 300"),
        Figure("  CPU", cpu, "ms"),
    ]


def keys(folder):
    window = opened(folder / "tess")
    figures = pressing(window, "J", 100, LOOK, "label key to the next candidate drawn", "< 50")
    figures += correcting(window, 20, "TESS")
    window.close()
    return figures


def keys_during_a_search(folder):
    from shutil import copytree

    from tests.vetter import wait_until

    window = opened(copytree(folder / "tess", folder / "busy"))
    window.searcher.search([DATA / "field", DATA / "known"])
    wait_until(lambda: window.searcher.batch.progress.done)
    figures = pressing(window, "J", 60, LOOK, "the same during a search", "< 100")
    assert window.session.searching
    window.close()
    return figures


def kepler(folder):
    window = opened(folder / "kepler", show_fa=False)
    count = len(window.session.candidates.queue) - 1
    figures = pressing(window, "J", count, KEPLER_LOOK, "the same on four years of Kepler", "< 100")
    figures += correcting(window, 5, "Kepler")
    window.close()
    return figures


def memory(folder):
    window, sizes, times = opened(folder / "tess"), [], []
    cursor = window.session.candidates
    for step in range(2000):
        id_ = int(cursor.queue.ids[7 * step % len(cursor.queue)])
        times.append(until_drawn(window, lambda id_=id_: cursor.go(id_))[0])
        sizes.append(peak_megabytes())
    window.close()
    return [
        Figure("a jump to a candidate that was not prefetched, median", np.median(times), "ms"),
        Figure("peak memory after 2,000 candidates", sizes[-1], "MB", "< 1000"),
        Figure("  of which gained since the 500th", sizes[-1] - sizes[499], "MB", "flat"),
    ]


def workers(folder):
    from dtvet.gui import app
    from tests.vetter import open_window, wait_until

    app.start()
    rates = []
    for count in (1, 2):
        window = open_window(folder / f"workers {count}")
        window.searcher.workers = count
        window.searcher.search([DATA / "field" / "test"])
        marks = []
        for stars in (40, 440):
            wait_until(lambda w=window, stars=stars: w.searcher.batch.progress.done >= stars)
            marks.append((window.searcher.batch.progress.done, perf_counter()))
        rates.append(np.divide(*np.diff(marks, axis=0)[0]))
        window.close()
    return [Figure("two workers against one, in the window", rates[1] / rates[0], "x", ">= 1.5")]


def make_huge(folder):
    million(folder / "million")
    return []


def huge(folder):
    from PySide6.QtWidgets import QApplication

    from dtvet.gui import app
    from tests.vetter import open_window, press

    def seconds(action):
        began, spent = perf_counter(), thread_time()
        action()
        QApplication.processEvents()
        return perf_counter() - began, thread_time() - spent

    def figures(what, times, goal):
        clock, cpu = np.max(times, axis=0)
        return [Figure(what, clock, "s", goal), Figure("  CPU", cpu, "s")]

    app.start()
    windows = []
    opening = seconds(lambda: windows.append(open_window(folder / "million")))
    (window,) = windows
    cursor = window.session.candidates
    views = [
        {"show_fa": True},
        *({"sort": name} for name in ("period_days", "star_id", "label", "score")),
    ]
    views += [{"filter": text} for text in ("period < 3 and snr > 10", "failed:odd_even", "FP", "")]
    changes = [seconds(lambda view=view: cursor.change(**view)) for view in views]
    labels = [seconds(lambda: press(window, "J")) for _ in range(10)]
    window.close()
    return [
        *figures("1,000,000 candidates: project opened and window drawn", [opening], "< 3"),
        *figures("  the slowest sort or filter, drawn", changes, "< 0.5"),
        *figures("  the slowest of ten label keys", labels, ""),
        Figure("  peak memory", peak_megabytes(), "MB", "< 1000"),
    ]
