"""The search's settings as options, for every command that searches."""

from argparse import ArgumentParser, BooleanOptionalAction, Namespace
from dataclasses import fields, replace

from dtvet.settings import SEARCHES, Settings
lazy from dtvet.vetting.thresholds import load

_NUMBERS = {
    "period_min": ("DAYS", "the shortest period to try"),
    "period_max": ("DAYS", "the longest period to try"),
    "duration_max_hours": ("HOURS", "the longest transit to try"),
    "max_candidates": ("N", "the most candidates for one star"),
    "further_snr": ("S/N", "what a star's second and further signals need"),
}


def add_settings(parser: ArgumentParser) -> None:
    group, defaults = parser.add_argument_group("search settings"), Settings()
    for name, (metavar, meaning) in _NUMBERS.items():
        default = getattr(defaults, name)
        option = "--" + name.replace("_", "-")
        group.add_argument(
            option, type=type(default), metavar=metavar, help=f"{meaning} (default {default:g})"
        )
    group.add_argument(
        "--searches",
        type=_names,
        metavar="NAMES",
        help=f"the searches to run, with commas (default {','.join(SEARCHES)})",
    )
    group.add_argument(
        "--paper-tcf-grid",
        action=BooleanOptionalAction,
        help="give the TCF DTARPS's own 354,982 periods, which is much slower",
    )
    group.add_argument(
        "--thresholds", metavar="FILE", help="a TOML file of the tests' thresholds to change"
    )


def settings_from(args: Namespace, base: Settings | None = None) -> Settings:
    """The base, by default the default settings, with the options that were given."""
    given = {field.name: getattr(args, field.name, None) for field in fields(Settings)}
    if args.thresholds is not None:
        usual = load(None)
        chosen = load(args.thresholds).items()
        given["thresholds"] = {name: value for name, value in chosen if value != usual[name]}
    return replace(base or Settings(), **{k: v for k, v in given.items() if v is not None})


def _names(text: str) -> tuple[str, ...]:
    """In a fixed order, so that another way of writing them does not count as a new setting."""
    names = set(text.lower().replace(",", " ").split())
    return (*(name for name in SEARCHES if name in names), *sorted(names - set(SEARCHES)))
