"""`dtvet evaluate`: measure models on stars that did not train them."""

from argparse import ArgumentParser, Namespace

from dtvet.classify.models import load_models
from dtvet.cli import trials
from dtvet.cli.options import add_settings, settings_from
from dtvet.training.evaluate import TRIALS, evaluate
from dtvet.training.recipes import RECIPES


def add_arguments(parser: ArgumentParser) -> None:
    trials.add_hosts(parser, TRIALS, default_seed=1, optional=False)
    parser.add_argument("--out", required=True, metavar="FOLDER", help="where the report goes")
    parser.add_argument("--model", metavar="MODELS.npz", help="default: the shipped models")
    parser.add_argument(
        "--recipe",
        choices=RECIPES,
        default="evaluation",
        help="which signals to inject; dtarps and ngts are those papers' own (default: evaluation)",
    )
    trials.add_work(parser)
    add_settings(parser)


def run(args: Namespace) -> int:
    models = load_models(args.model)
    with trials.progress_bar() as progress:
        result = evaluate(
            trials.hosts_from(args),
            args.out,
            models,
            trials=args.trials,
            work=args.work,
            recipe=args.recipe,
            seed=args.seed,
            settings=settings_from(args),
            workers=args.workers,
            progress=progress,
        )
    if result.left_out:
        print(f"Stars left out because they trained {models.name}: {result.left_out}")
    trials.print_figures(result.figures)
    print(f"Wrote {result.report}")
    return trials.exit_status(result.failures)
