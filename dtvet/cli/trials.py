"""What the commands that read host stars share: simulate, train, evaluate and triage."""

import sys
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager

from tqdm import tqdm

from dtvet.cli.reading import add_reading_options, reading_options
from dtvet.io.stars import read_stars
from dtvet.training.hosts import Failure, Hosts, find_hosts
from dtvet.training.metrics import FIGURE_TITLES, figure_text
from dtvet.training.progress import OnProgress


def count(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError(f"{text!r} is not a whole number above 0")
    return int(text)


def seed(text: str) -> int:
    if not text.isdecimal():
        raise ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def add_hosts(parser: ArgumentParser, trials: int, default_seed: int, optional: bool) -> None:
    parser.add_argument(
        "inputs",
        nargs="*" if optional else "+",
        metavar="INPUT",
        help="light curves to inject into: files, folders or globs",
    )
    parser.add_argument(
        "--trials", type=count, default=trials, metavar="N", help=f"how many (default {trials})"
    )
    parser.add_argument(
        "--seed", type=seed, default=default_seed, help="the same seed gives the same trials"
    )
    parser.add_argument("--stars", metavar="TABLE", help="stellar parameters, by star id")
    add_reading_options(parser)


def add_work(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--work",
        metavar="FOLDER",
        help="where searched trials are kept, so that a second run resumes or extends them",
    )
    parser.add_argument("--workers", type=count, metavar="N", help="processes (default: all cores)")


def hosts_from(args: Namespace) -> Hosts:
    return find_hosts(
        args.inputs, reading_options(args), read_stars(args.stars) if args.stars else None
    )


@contextmanager
def progress_bar() -> Iterator[OnProgress]:
    layout = "{desc}: {percentage:3.0f}%|{bar}| {elapsed}<{remaining}"
    with tqdm(total=1.0, bar_format=layout, leave=False, disable=None) as bar:

        def report(stage: str, share: float) -> None:
            bar.set_description_str(stage, refresh=False)
            bar.update(min(share, 1.0) - bar.n)

        yield report


def print_figures(by_score: Mapping[str, Mapping[str, float]]) -> None:
    print(" " * 48 + "".join(f"{name:>15}" for name in by_score))
    for key in next(iter(by_score.values())):
        cells = "".join(f"{figure_text(figures[key]):>15}" for figures in by_score.values())
        print(f"{FIGURE_TITLES[key]:<48}{cells}")


def exit_status(failures: Iterable[Failure]) -> int:
    """List the inputs that failed."""
    lines = [f"dtvet: {path}: {cause}" for path, cause in dict.fromkeys(failures)]
    for line in lines:
        print(line, file=sys.stderr)
    return 1 if lines else 0
