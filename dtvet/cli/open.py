"""`dtvet open`, and `dtvet` alone: the window."""

from argparse import ArgumentParser, Namespace

from dtvet.errors import DtvetError
lazy from dtvet.gui.app import launch
lazy from dtvet.gui.display import obstacle
lazy from dtvet.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "project", nargs="?", metavar="PROJECT", help="default: choose in the window"
    )
    add_vetter(parser)


def add_vetter(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--vetter", metavar="NAME", help="who labels (default: the assigned or the last name)"
    )


def run(args: Namespace) -> int:
    project = Project.open(args.project, args.vetter) if args.project else None
    if why := obstacle():
        raise DtvetError(f"the window cannot open: {why}")
    return launch(project, args.vetter)
