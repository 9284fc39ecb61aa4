"""`dtvet demo`: a simulated survey, in the window if one can open."""

import shlex
from argparse import ArgumentParser, Namespace
from pathlib import Path

from dtvet.cli.open import add_vetter
from dtvet.errors import UsageError
lazy from dtvet.cli.run import follow
lazy from dtvet.gui import display, places
lazy from dtvet.gui.app import launch
lazy from dtvet.gui.places import demo_curves
lazy from dtvet.project.batch.runner import Batch
lazy from dtvet.project.exchange.export import export
lazy from dtvet.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("--project", type=Path, metavar="FOLDER", help="default: ~/dtvet/demo")
    parser.add_argument(
        "--stars", type=int, metavar="N", help="how many to simulate (default: 200)"
    )
    parser.add_argument(
        "--no-window", action="store_true", help="only search, and write the catalogue"
    )
    add_vetter(parser)


def run(args: Namespace) -> int:
    stars = places.DEMO_STARS if args.stars is None else args.stars
    if stars < 1:
        raise UsageError("the demo needs at least one star")
    project = Project.create(args.project or places.project_folder("demo"), args.vetter)
    if args.no_window:
        return _without_window(project, stars)
    if why := display.NO_DISPLAY if display.invisible() else display.obstacle():
        print(f"The window cannot open: {why}")
        return _without_window(project, stars)
    return launch(project, args.vetter, demo_stars=stars)


def _without_window(project: Project, stars: int) -> int:
    print(f"Simulating {stars:,} stars and searching them.", flush=True)
    batch = Batch(project.path, demo_curves(project.path, stars))
    follow(batch)
    if batch.cancelled:
        raise KeyboardInterrupt
    for failure in batch.failures:
        print(f"failed: {failure.path}: {failure.cause}")
    catalogue = project.path / "catalogue.csv"
    print(f"Wrote {export(project, catalogue, 'all'):,} simulated candidates to {catalogue}")
    print(f"To vet them where there is a display: dtvet open {shlex.quote(str(project.path))}")
    return 1 if batch.failures else 0
