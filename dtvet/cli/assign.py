"""`dtvet assign`: split candidates among vetters, with one blind pack for each."""

from argparse import ArgumentParser, Namespace

lazy from dtvet.project.exchange import assignment, blinding
lazy from dtvet.project.project import Project


def add_arguments(parser: ArgumentParser) -> None:
    add = parser.add_argument
    add("project", metavar="PROJECT")
    add("output_directory", metavar="OUT_DIRECTORY", help="where to write the packs")
    add("--vetters", required=True, metavar="A,B,C", help="the vetters' names, or their number")
    add("--filter", default="not FA", help='which candidates, as in the window (default "not FA")')
    add(
        "--overlap",
        type=float,
        metavar="FRACTION",
        help="the fraction of the stars that go to several vetters (default 0.2)",
    )
    add("--copies", type=int, metavar="K", help="how many vetters get such a star (default 2)")
    add("--seed", type=int, metavar="S", help="of the random split (default 0)")


def run(args: Namespace) -> int:
    given = {
        name: value
        for name in ("overlap", "copies", "seed")
        if (value := getattr(args, name)) is not None
    }
    options = assignment.AssignmentOptions(assignment.parse_vetters(args.vetters), **given)
    project = Project.open(args.project)
    plan = assignment.plan_assignment(
        project, blinding.select_blind_ids(project, args.filter), options
    )
    assignment.write_assignment(project, plan, args.output_directory)
    print(plan.format_summary(args.output_directory))
    return 0
