"""`dtvet triage`: SIDRA's class for every star, without a search or a project."""

from argparse import ArgumentParser, Namespace
from collections import Counter

import pandas as pd
from tqdm import tqdm

from dtvet.classify import sidra
from dtvet.classify.models import load_models
from dtvet.cli.reading import add_reading_options, reading_options
from dtvet.cli.trials import exit_status
from dtvet.errors import InputError, SearchError, UsageError
from dtvet.io.atomic import refuse_protected
from dtvet.io.discover import find_files, group_by_star
from dtvet.io.export import format_of, write_table
from dtvet.io.read import read_star
from dtvet.search.clean import clean

_COLUMNS = ("source", "star_id", "sidra_class", "sidra_probability", *sidra.STATISTICS)


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("inputs", nargs="+", metavar="INPUT", help="files, folders or globs")
    parser.add_argument(
        "--out",
        metavar="TABLE",
        help="write a table, in its extension's format, in place of a list",
    )
    parser.add_argument("--model", metavar="MODELS.npz", help="default: the shipped models")
    parser.add_argument(
        "--threshold",
        type=float,
        default=sidra.THRESHOLD,
        help=f"the probability below which a star is unknown (default {sidra.THRESHOLD})",
    )
    add_reading_options(parser)


def run(args: Namespace) -> int:
    if not 0 <= args.threshold <= 1:
        raise UsageError("the threshold must be between 0 and 1")
    models, options, paths = load_models(args.model), reading_options(args), find_files(args.inputs)
    stars, errors = group_by_star(paths, options)
    inputs = [path for star in stars for path in star.paths]
    if args.out:  # refuse before the work, not after it
        format_of(args.out, None)
        refuse_protected(args.out, inputs)
    rows = []
    for star in tqdm(stars, unit="star", leave=False, disable=None if args.out else True):
        try:
            curve = clean(read_star(star, options))
        except (InputError, SearchError) as error:
            errors.append(
                error if isinstance(error, InputError) else InputError(star.paths[0], str(error))
            )
            continue
        name, probability = sidra.classify_star(curve, models, args.threshold)
        statistics = sidra.statistics(curve.flux, curve.error)
        rows.append((curve.source, star.star_id, name, probability, *statistics))
        if not args.out:
            print(f"{star.star_id:<30} {name:<13} {probability:.2f}")
    if args.out and rows:
        provenance = {"models": models.name, "threshold": args.threshold}
        write_table([pd.DataFrame(rows, columns=_COLUMNS)], args.out, provenance=provenance)
    counts = Counter(row[2] for row in rows).most_common()
    print(", ".join(f"{count} {name}" for name, count in counts) or "No star was classified")
    return max(exit_status((error.path, error.cause) for error in errors), int(not rows))
