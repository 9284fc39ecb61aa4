"""`dtvet fetch ID...`: light curves from MAST."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from tqdm import tqdm

from dtvet.errors import DtvetError, UsageError
from dtvet.io.mast import archive_id, fetch_star, read_names, split_names
lazy from dtvet.io.archive import Offline


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("stars", nargs="*", metavar="ID", help="such as TIC25155310 or KIC757450")
    parser.add_argument(
        "--list", type=Path, metavar="FILE", help="a list of ids, or a table with an id column"
    )
    parser.add_argument(
        "--folder", type=Path, default=Path("curves"), help="where to put them (default: curves)"
    )
    parser.add_argument("--pixels", action="store_true", help="download target pixel files too")


def run(args: Namespace) -> int:
    names = split_names(" ".join(args.stars)) + (read_names(args.list) if args.list else [])
    star_ids = list(dict.fromkeys(map(archive_id, names)))
    if not star_ids:
        raise UsageError("give one or more ids, or --list FILE")
    failed = 0
    with tqdm(total=len(star_ids), unit="star", disable=None, leave=False) as bar:

        def show(stage: str, done: int, total: int) -> None:
            bar.set_description(f"{stage}, {done} of {total} files" if total else stage)

        def warn(message: str) -> None:
            bar.write(f"dtvet: {message}", sys.stderr)

        for star_id in star_ids:
            try:
                paths = fetch_star(star_id, args.folder, args.pixels, show, warn=warn)
            except Offline:
                raise
            except DtvetError as error:
                failed += 1
                warn(f"{star_id}: {error}")
            else:
                files = f"{len(paths)} file{'s' * (len(paths) != 1)}"
                bar.write(f"{star_id}: {files} in {paths[0].parent}")
            bar.update()
    return int(failed > 0)
