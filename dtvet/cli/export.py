"""`dtvet export PROJECT OUT`: the catalogue."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

import numpy as np

from dtvet.arrays import Ints
from dtvet.errors import UsageError
from dtvet.io.exofop import FILE_NAME
from dtvet.io.export import FORMATS, format_of
from dtvet.io.ids import canonical_id
from dtvet.project.exchange import export
from dtvet.project.project import Project
lazy from dtvet.reports.exofop import write_exofop


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", type=Path)
    parser.add_argument("out", metavar="OUT", type=Path, help="the file to write")
    parser.add_argument(
        "--format",
        metavar="F",
        help=f"{', '.join(FORMATS)} or exofop (default: by the extension of OUT)",
    )
    add_selection(parser)
    parser.add_argument("--per-star", action="store_true", help="write a row for each star")
    paper = parser.add_argument_group("the AAS machine-readable table")
    paper.add_argument("--title", help="the paper's title")
    paper.add_argument("--authors", help="its authors (default: the vetters)")
    exofop = parser.add_argument_group("the ExoFOP upload")
    exofop.add_argument(
        "--tag", default="", help="required: a number, or YYYYMMDD_username_description"
    )
    exofop.add_argument("--paper", default="", metavar="URL", help="required for new candidates")
    exofop.add_argument("--group", default="", help="your ExoFOP group")
    exofop.add_argument(
        "--discovery", default="", metavar="SURVEY", help="for light curves that name no survey"
    )


def add_selection(parser: ArgumentParser) -> None:
    group = parser.add_argument_group("which candidates", "By default, those with a label.")
    group.add_argument("--all", action="store_true", help="every candidate")
    group.add_argument(
        "--filter", default="", metavar="TEXT", help="those that pass, as in 'PC and period < 3'"
    )
    group.add_argument(
        "--select",
        action="append",
        default=[],
        metavar="STAR[:N]",
        help="a star's candidates, or its Nth, as in TIC25155310:1; may be repeated",
    )


def selected(project: Project, args: Namespace, per_star: bool = False) -> export.Selection:
    """What the options of `add_selection` ask for."""
    if args.select:
        ids = np.concatenate([_named(project, name, per_star) for name in args.select])
        return export.select(project, list(dict.fromkeys(ids.tolist())), args.filter, per_star)
    if args.filter:
        return export.select(project, "all", args.filter, per_star)
    return "all" if args.all else "labelled"


def _named(project: Project, name: str, per_star: bool) -> Ints:
    table = project.stars if per_star else project.candidates
    star, colon, number = name.rpartition(":")
    if not (colon and number.isdecimal()):
        star, number = name, ""
    ids = table.ids[np.isin(table.column("star_id")[table.ids], [star, canonical_id(star)])]
    if number and not per_star:
        ids = ids[table.column("candidate")[ids] == int(number)]
    if not ids.size:
        raise UsageError(f"the project has no {'star' if per_star else 'candidate'} {name!r}")
    return ids


def run(args: Namespace) -> int:
    by_name = args.format is None and FILE_NAME.fullmatch(args.out.name)
    if by_name or (args.format or "").lower() == "exofop":
        return _upload_file(args)
    format = format_of(args.out, args.format)
    project = Project.open(args.project)
    selection = selected(project, args, args.per_star)
    extra = {name: value for name in ("title", "authors") if (value := getattr(args, name))}
    rows = export.export(project, args.out, selection, format, args.per_star, extra)
    noun = ("star" if args.per_star else "candidate") + "s" * (rows != 1)
    print(f"Wrote {rows:,} {noun} to {args.out}")
    if not rows and isinstance(selection, str) and selection == "labelled":
        print("Nothing is labelled yet; --all writes every row.")
    return 0


def _upload_file(args: Namespace) -> int:
    if args.per_star:
        raise UsageError("the ExoFOP file has a row for each candidate; leave out --per-star")
    project = Project.open(args.project)
    selection = selected(project, args)
    fields = (args.tag, args.paper, args.group, args.discovery)
    for warning in write_exofop(project, selection, args.out, *fields):
        print(f"dtvet: {warning}", file=sys.stderr)
    print(f"Wrote {args.out}")
    return 0
