"""The options that say how to read a table, for every command that reads light curves."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from dataclasses import fields

from dtvet.io.options import BKJD, BTJD, MJD, VALUE_KINDS, ReadOptions

NAMED_OFFSETS = {"bjd": 0.0, "jd": 0.0, "btjd": BTJD, "bkjd": BKJD, "mjd": MJD}


def add_reading_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "reading tables",
        "For files that do not explain themselves. A COLUMN is a name, or a position from 0.",
    )
    group.add_argument("--time-column", metavar="COLUMN", help="the times, in days")
    group.add_argument(
        "--value-column", "--flux-column", metavar="COLUMN", help="the fluxes or magnitudes"
    )
    group.add_argument("--error-column", metavar="COLUMN", help="their errors, or 'none'")
    group.add_argument(
        "--id-column", metavar="COLUMN", help="the star of each row in a table of many, or 'none'"
    )
    group.add_argument(
        "--value-kind",
        choices=VALUE_KINDS,
        help="what the values are; the last four are flux about zero",
    )
    group.add_argument(
        "--time-offset",
        type=_days,
        metavar="DAYS",
        help="what to add to the times for a Julian date: a number, btjd, bkjd or mjd",
    )


def reading_options(args: Namespace) -> ReadOptions:
    return ReadOptions(**{field.name: getattr(args, field.name) for field in fields(ReadOptions)})


def _days(text: str) -> float:
    try:
        return float(NAMED_OFFSETS.get(text.lower(), text))
    except ValueError:
        raise ArgumentTypeError(f"{text!r} is not a number of days, btjd, bkjd or mjd") from None
