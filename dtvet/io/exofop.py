"""ExoFOP's bulk upload of planet candidates: its fields, and the rules that they must keep."""

import re
from collections.abc import Mapping
from datetime import date
from math import isfinite

from numpy import format_float_positional

from dtvet.io.cells import ascii_line, guard_formula

FIELDS = (
    *("target", "flag", "disp", "discovery", "candname", "period", "period_unc", "epoch"),
    *("epoch_unc", "depth", "depth_unc", "duration", "duration_unc", "inc", "inc_unc", "imp"),
    *("imp_unc", "r_planet", "r_planet_err", "ar_star", "ar_star_err", "radius", "radius_unc"),
    *("mass", "mass_unc", "temp", "temp_unc", "insol", "insol_unc", "dens", "dens_unc", "sma"),
    *("sma_unc", "ecc", "ecc_unc", "arg_peri", "arg_peri_err", "time_peri", "time_peri_unc"),
    *("vsa", "vsa_unc", "tag", "group", "prop_period", "paper", "notes"),
)
FILE_NAME = re.compile(r"params_planet_[0-9]{8}_(?!000)[0-9]{3}\.txt")
TAG = re.compile(r"[0-9]+|[0-9]{8}_[A-Za-z0-9.-]+_[A-Za-z0-9.-]+(?:_[0-9]{1,5})?")
MAX_NOTE = 120
LEAST_EPOCH = 2_000_000

type Row = Mapping[str, str | float]


def format_file_name() -> str:
    """Return the name that ExoFOP expects of today's first upload."""
    return f"params_planet_{date.today():%Y%m%d}_001.txt"


def error_field(field: str) -> str:
    return FIELDS[FIELDS.index(field) + 1]


def plain(text: str, limit: int = 200) -> str:
    """Text that can neither break a row nor run in a spreadsheet."""
    return guard_formula(ascii_line(text).replace("|", "/").replace('"', "'").strip())[:limit]


def broken_rules(row: Row) -> list[str]:
    """Return the rules that `row`, which has no blank numbers, violates."""
    new, notes = row.get("flag") == "newctoi", str(row.get("notes", ""))
    kept = {
        f"the target must be a {'TIC' if new else 'TIC or TOI'} number": re.fullmatch(
            rf"{'TIC' if new else '(TIC|TOI)'}[0-9]+\.[0-9]{{2}}", str(row.get("target"))
        ),
        "the flag must be newctoi or newparams": new or row.get("flag") == "newparams",
        "the disposition must be PC, CP or FP": row.get("disp") in ("PC", "CP", "FP"),
        "the epoch must be a full BJD": float(row.get("epoch", 0)) > LEAST_EPOCH,
        "the period must be above 0": float(row.get("period", 1)) > 0,
        "the depth must be above 0": float(row.get("depth", 0)) > 0,
        "the duration must be above 0": float(row.get("duration", 0)) > 0,
        "the tag must be a number or YYYYMMDD_username_description_nnnnn": TAG.fullmatch(
            str(row.get("tag"))
        ),
        "the proprietary period must be 0, or 12 for a known object": row.get("prop_period")
        in (("0",) if new else ("0", "12")),
        "a new candidate needs `paper`, the URL of a refereed paper": row.get("paper") or not new,
        "`discovery` must name the survey, since ExoFOP reads a blank as TESS": row.get(
            "discovery"
        ),
        "the paper must be a URL": re.fullmatch(r"(https?://\S+)?", str(row.get("paper", ""))),
        f"a new candidate needs a note of at most {MAX_NOTE} characters": (
            len(notes) <= MAX_NOTE and (notes or not new)
        ),
        "an error needs its value": all(
            field[:-4] in row for field in row if field.endswith(("_unc", "_err"))
        ),
        "numbers must be finite, and text must be one line without |": all(
            not re.search(r"[|\r\n]", value) if isinstance(value, str) else isfinite(value)
            for value in row.values()
        ),
    }
    return [rule for rule, holds in kept.items() if not holds]


def line(row: Row) -> str:
    cells = (row.get(field, "") for field in FIELDS)
    return "|".join(
        cell if isinstance(cell, str) else format_float_positional(cell, trim="-") for cell in cells
    )
