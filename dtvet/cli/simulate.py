"""`dtvet simulate`: write light curves with known signals in them, and a table of the truth."""

from argparse import ArgumentParser, Namespace
from dataclasses import replace

from dtvet.cli import trials
from dtvet.errors import UsageError
from dtvet.simulate.trials import KINDS
from dtvet.training.recipes import RECIPES
from dtvet.training.simulate import TRIALS, simulate


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "With no INPUT, the stars are simulated too, as in the demo."
    trials.add_hosts(parser, TRIALS, default_seed=0, optional=True)
    parser.add_argument(
        "--out", required=True, metavar="FOLDER", help="a new folder, for curves/ and truth.csv"
    )
    parser.add_argument(
        "--recipe", choices=RECIPES, help="which signals to inject (default: evaluation)"
    )
    parser.add_argument(
        "--kind",
        action="append",
        choices=KINDS,
        metavar="KIND",
        help=f"inject only this kind; may be repeated. One of: {', '.join(KINDS)}",
    )


def run(args: Namespace) -> int:
    if not args.inputs and (args.recipe or args.kind or args.stars):
        raise UsageError("--recipe, --kind and --stars need light curves to inject into")
    recipe = RECIPES[args.recipe or "evaluation"]
    if args.kind:
        recipe = replace(recipe, shares=dict.fromkeys(args.kind, 1.0))
    with trials.progress_bar() as progress:
        hosts = trials.hosts_from(args) if args.inputs else None
        result = simulate(hosts, args.out, args.trials, recipe, args.seed, progress)
    print(f"Wrote {result.curves} light curves in {result.folder}, and {result.truth}")
    return trials.exit_status(result.failures)
