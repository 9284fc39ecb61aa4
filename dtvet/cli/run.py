"""`dtvet run`: search without a window."""

import shlex
import signal
import sys
import threading
from argparse import ArgumentParser, Namespace
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any

lazy from tqdm import tqdm

from dtvet.cli.options import add_settings, settings_from
from dtvet.cli.reading import add_reading_options, reading_options
from dtvet.errors import UsageError
from dtvet.io.access import require_access
from dtvet.io.options import NO_OPTIONS
lazy from dtvet.project.batch import relocate
lazy from dtvet.project.batch.runner import Batch, Progress
lazy from dtvet.project.project import Project, is_project
lazy from dtvet.storage import database

_FORGETTABLE = ("stars", "ephemerides", "catalogues", "neighbours", "model", "settings")
_LISTED_FAILURES = 1000


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        nargs="*",
        metavar="INPUT",
        help="files, folders or globs; none resumes on the earlier ones",
    )
    add("--project", required=True, help="the folder for results and labels; made if need be")
    add("--workers", type=int, metavar="N", help="processes to search in (default: one a core)")
    add("--scheduler", metavar="ADDRESS", help="search on this Dask cluster instead")
    add("--time-limit", type=float, metavar="SECONDS", help="for one star (default: by its size)")
    add("--relocate", metavar="FOLDER", help="first look here for light curves that have moved")
    add("--quiet", action="store_true", help="show no progress")
    add = parser.add_argument_group(
        "tables and model", "The project remembers these, and the settings."
    ).add_argument
    add("--stars", metavar="TABLE", help="stellar parameters by star_id")
    add(
        "--ephemerides",
        action="append",
        metavar="TABLE",
        help="vet these signals, and do not search; may be repeated",
    )
    add(
        "--catalogue",
        action="append",
        metavar="TABLE",
        help="known objects, such as the TOI table; may be repeated",
    )
    add("--neighbours", metavar="TABLE", help="the stars around the targets: ra, dec and mag")
    add("--model", metavar="FILE", help="a model from dtvet train, in place of the shipped one")
    add(
        "--forget", action="append", default=[], choices=_FORGETTABLE, help="go back to the default"
    )
    add_settings(parser)
    add_reading_options(parser)


def run(args: Namespace) -> int:
    if not is_project(args.project):
        require_access(args.project)
        if not args.inputs:
            raise UsageError(
                f"{args.project} is not a project yet: give files or folders to search"
            )
        settings_from(args)  # a wrong call should leave no project behind
    options = reading_options(args)
    batch = Batch(
        args.project,
        args.inputs,
        args.workers,
        args.scheduler,
        read_options=None if options == NO_OPTIONS else options,
        time_limit=args.time_limit,
    )
    project = Project(batch.folder, "dtvet")
    with database.acquire_run_lock(project.path):
        project.configure(**_changes(args, project))
        if args.relocate:
            found = relocate.relocate(project, args.relocate)
            print(f"Files relocated: {found:,}. Still missing: {len(relocate.missing(project)):,}.")
    follow(batch, quiet=args.quiet)
    for failure in sorted(batch.failures)[:_LISTED_FAILURES]:
        print(f"failed: {failure.path}: {failure.cause}", file=sys.stderr)
    if len(batch.failures) > _LISTED_FAILURES:
        print("... the window lists the other failures", file=sys.stderr)
    for notice in batch.notices:
        print(f"note: {notice}", file=sys.stderr)
    if batch.cancelled:
        print("Stopped. Finished stars are kept: run the same command to resume.", file=sys.stderr)
        return 130
    project.refresh()
    print(_summary(batch.progress, project, args.project))
    return 1 if batch.failures else 0


def _changes(args: Namespace, project: Project) -> dict[str, Any]:
    old = project.config
    changes: dict[str, Any] = dict.fromkeys(args.forget)
    changes["settings"] = settings_from(args, None if "settings" in args.forget else old.settings)
    for name in ("stars", "neighbours", "model"):
        if getattr(args, name) is not None:
            changes[name] = getattr(args, name)
    for name, paths in (("ephemerides", args.ephemerides), ("catalogues", args.catalogue)):
        if paths:
            changes[name] = (*(() if name in args.forget else getattr(old, name)), *paths)
    return changes


def follow(batch: Batch, quiet: bool = False) -> Progress:
    """Run a batch under a progress bar. Ctrl+C cancels it, and a second one does not wait."""

    def stop(*_: object) -> None:
        batch.cancel()
        signal.signal(signal.SIGINT, signal.SIG_DFL)

    main = threading.current_thread() is threading.main_thread()
    signals = (signal.SIGINT, signal.SIGTERM) if main else ()
    handlers = {number: signal.signal(number, stop) for number in signals}
    shape = "{desc} {percentage:3.0f}%|{bar}| {n_fmt}/{total_fmt} stars [{elapsed}{postfix}]"
    seconds = 0.2 if sys.stderr.isatty() else 10.0  # a log file does not want every redraw
    try:
        with (
            ThreadPoolExecutor(1) as thread,
            tqdm(bar_format=shape, total=0, disable=quiet, leave=False, delay=0.3) as bar,
        ):
            running, drawn, stage = thread.submit(batch.run), 0.0, ""
            while wait([running], 0.2).not_done:
                now, drawn = batch.progress, drawn + 0.2
                if drawn >= seconds or now.stage != stage:
                    drawn, stage = 0.0, now.stage
                    bar.n, bar.total = now.done, max(now.total, 1)
                    bar.set_description_str(stage.capitalize(), refresh=False)
                    bar.set_postfix_str(_pace(now))
            return running.result()
    finally:
        for number, handler in handlers.items():
            signal.signal(number, handler)


def _pace(now: Progress) -> str:
    parts = [f"{now.failed:,} failed"] if now.failed else []
    if now.rate > 0:
        parts.insert(0, f"{now.rate:.3g} stars/s, {tqdm.format_interval(now.seconds_left)} left")
    return ", ".join(parts)


def _summary(progress: Progress, project: Project, name: str) -> str:
    table = project.candidates
    verdicts = table.column("verdict")[table.stored_ids]
    counts = ", ".join(f"{(verdicts == kind).sum():,} {kind}" for kind in ("PC", "FP", "FA"))
    return (
        f"Stars searched: {progress.done:,}. Up to date: {progress.skipped:,}. "
        f"Failed files: {progress.failed:,}.\n"
        f"Candidates in the project: {counts}. To vet them: dtvet open {shlex.quote(name)}"
    )
