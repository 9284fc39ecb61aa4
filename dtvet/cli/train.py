"""`dtvet train`: fit every model to a survey's own light curves."""

from argparse import ArgumentParser, Namespace

from dtvet.cli import trials
from dtvet.cli.options import add_settings, settings_from
from dtvet.training.train import TRIALS, train


def add_arguments(parser: ArgumentParser) -> None:
    parser.epilog = "With no INPUT, the trials already in the work folder are fitted again."
    trials.add_hosts(parser, TRIALS, default_seed=0, optional=True)
    parser.add_argument("--out", required=True, metavar="MODELS.npz", help="the file to write")
    trials.add_work(parser)
    parser.add_argument(
        "--recipe",
        choices=("survey", "general"),
        default="survey",
        help="survey (the default) uses only these stars; general adds other cadences, "
        "and simulated space and ground sampling",
    )
    parser.add_argument("--name", help="the models' name in catalogues (default: the file's)")
    parser.add_argument(
        "--grid-search",
        action="store_true",
        help="choose NGTS's forest by its paper's out-of-bag search of 360 settings (slow)",
    )
    add_settings(parser)


def run(args: Namespace) -> int:
    with trials.progress_bar() as progress:
        models, failures = train(
            trials.hosts_from(args) if args.inputs else None,
            args.out,
            trials=args.trials,
            work=args.work,
            recipe=args.recipe,
            seed=args.seed,
            name=args.name,
            settings=settings_from(args),
            grid_search=args.grid_search,
            workers=args.workers,
            progress=progress,
        )
    notes, ngts = models.notes, models.notes["ngts"]
    print(
        f"{notes['trials']} trials on {len(models.hosts)} stars gave {notes['candidates']} "
        f"candidates, of which {notes['planets']} are planets. Cross-validated by star:"
    )
    trials.print_figures({"score": notes["cross_validated"]})
    print(
        "NGTS's forest:", ", ".join(f"{key} {value}" for key, value in ngts["parameters"].items())
    )
    print(f"  out-of-bag accuracy: {ngts['wd_out_of_bag_accuracy']:.4f}")
    print(
        "  dropped as weaker than a random feature:",
        ", ".join(ngts["weaker_than_random"]) or "none",
    )
    biased = [row["field"] for row in ngts["fields"] if row["differs"]]
    print("  fields whose real candidates score differently:", ", ".join(biased) or "none")
    print(f"Wrote {args.out}. Use it with: dtvet run --model {args.out}")
    return trials.exit_status(failures)
