"""`dtvet merge`: add other people's labels to a project."""

import sys
from argparse import ArgumentParser, Namespace

from dtvet.errors import UsageError
lazy from dtvet.project.exchange import merge
lazy from dtvet.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", metavar="PROJECT")
    add(
        "sources",
        nargs="*",
        metavar="SOURCE",
        help="projects, packs, labels.sqlite files or tables of labels; none only shows agreement",
    )
    add("--vetter", metavar="NAME", help="file the labels under this name")
    add(
        "--revise",
        action="store_true",
        help="let a vetter's labels replace those merged earlier under that name, from any source",
    )
    add = parser.add_mutually_exclusive_group().add_argument
    add("--dry-run", action="store_true", help="report what would change, and write nothing")
    add("--undo", action="store_true", help="undo the last merge; repeat it for earlier ones")


def run(args: Namespace) -> int:
    if args.undo and args.sources:
        raise UsageError("--undo takes no SOURCE: it undoes the last merge")
    project = Project.open(args.project, read_only=args.dry_run)
    if args.undo:
        for source in merge.undo_last_merge(project):
            print(f"Undid the merge of {source.path}")
        return 0
    plan = merge.plan_merge(project, args.sources, args.vetter, args.revise)
    if not args.sources:
        lines = plan.agreement.format_lines()
        print("\n".join(lines) or "No two vetters have labelled the same candidate.")
        return 0
    if not args.dry_run:
        plan = merge.apply_merge(project, plan)
    if plan.reports:
        print(plan.format_summary())
    if args.dry_run:
        print("Dry run: nothing was written.")
    for error in plan.errors:
        print(f"failed: {error}", file=sys.stderr)
    return int(bool(plan.errors) or any(report.rejections for report in plan.reports))
