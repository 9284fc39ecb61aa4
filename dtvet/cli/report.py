"""`dtvet report PROJECT OUT`: pages to read, print or send."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

lazy from tqdm import tqdm

from dtvet.cli.export import add_selection, selected
from dtvet.errors import DtvetError, UsageError
from dtvet.project.exchange import export
from dtvet.project.project import Project
lazy from dtvet.reports.html import write_html
lazy from dtvet.reports.pdf import write_pdf, write_pdf_files


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("project", metavar="PROJECT", type=Path)
    parser.add_argument(
        "out",
        metavar="OUT",
        type=Path,
        help="a .pdf with a page a candidate, an .html report, or a folder for a PDF of each",
    )
    add_selection(parser)
    parser.add_argument("--top", type=int, metavar="N", help="only the N with the highest scores")


def run(args: Namespace) -> int:
    writers = {".pdf": write_pdf, ".html": write_html, ".htm": write_html, "": write_pdf_files}
    write = writers.get("" if args.out.is_dir() else args.out.suffix.lower())
    if write is None:
        raise UsageError(f"{args.out} must end in .pdf or .html, or be a folder")
    if args.top is not None and args.top < 1:
        raise UsageError("--top must be at least 1")
    args.all = args.all or args.top is not None
    project = Project.open(args.project)
    ids = export.select(project, selected(project, args))
    if not args.select or args.top:
        ids = ids[(-project.candidates.column("score")[ids]).argsort(kind="stable")][: args.top]
    if not ids.size:
        raise DtvetError(
            "no candidate is labelled or selected; choose with --top, --filter or --all"
        )
    with tqdm(total=ids.size, unit="candidate", disable=None, leave=False) as bar:
        problems = write(project, ids, args.out, lambda done, _: bar.update(done - bar.n))
    for problem in problems:
        print(f"dtvet: {problem}", file=sys.stderr)
    print(f"Wrote {ids.size:,} candidate{'s' * (ids.size != 1)} to {args.out}")
    return int(bool(problems))
