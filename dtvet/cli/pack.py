"""`dtvet pack`: pack candidates for a colleague, or unpack a colleague's."""

import shlex
import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from dtvet.project import config
lazy from dtvet.project.exchange import blinding, export, packing, unpacking
lazy from dtvet.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("source", metavar="PROJECT", help="the project to pack from; or a pack, to unpack it")
    add("target", metavar="OUT", help="the pack to write, such as best.dtvet; or the new project")
    add(
        "--filter",
        help='which candidates, as in the window (default "not FA", and in a pack with labels '
        "also every annotated star)",
    )
    add(
        "--with-labels", action="store_true", help="include the labels; the default is a blind pack"
    )


def run(args: Namespace) -> int:
    if Path(args.source).is_file():
        vetter = config.load(unpacking.unpack_project(args.source, args.target)).assigned_vetter
        command = f"dtvet open {shlex.quote(args.target)}"
        advice = f" as {vetter}: {command}" if vetter else f": {command} --vetter NAME"
        print(f"Unpacked. To vet it{advice}")
        return 0
    project = Project.open(args.source)
    # Whoever packs an unpacked project is sending their labels back.
    blind = not (args.with_labels or project.config.packed)
    filter_text = "not FA" if args.filter is None else args.filter
    if blind:
        ids = blinding.select_blind_ids(project, filter_text)
    else:
        ids = export.select(project, "all", filter_text)
    summary = packing.write_pack(
        project, ids, args.target, blind, include_annotated=args.filter is None
    )
    preposition = "without" if blind else "with"
    print(f"Stars packed in {args.target}, {preposition} labels: {summary.star_count:,}.")
    if warning := summary.format_warning():
        print(warning, file=sys.stderr)
    return 0
