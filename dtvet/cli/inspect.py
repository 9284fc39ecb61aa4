"""`dtvet inspect FILE`: how a file is read."""

import json
from argparse import ArgumentParser, Namespace
from math import isfinite
from pathlib import Path

from dtvet.cli.reading import add_reading_options, reading_options
from dtvet.io.headers import STAR_RANGES
from dtvet.io.ids import canonical_id
from dtvet.io.photometry import SECONDS_A_DAY, Reading
from dtvet.io.read import inspect_file, stars_in


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", type=Path, help="a light curve or a pixel file")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.add_argument("--star", metavar="ID", help="in a table of many (default: the first)")
    add_reading_options(parser)


def run(args: Namespace) -> int:
    options = reading_options(args)
    star_ids = stars_in(args.file, options)
    star_id = canonical_id(args.star or "") or next(iter(star_ids), "")
    facts = describe(inspect_file(args.file, options, star_id))
    facts["n_stars"] = max(len(star_ids), 1)
    if args.json:
        print(json.dumps(facts, indent=2))
    else:
        for name, value in facts.items():
            print(f"{name:<17}{_in_words(value)}")
    return 0


def describe(reading: Reading) -> dict[str, object]:
    curve, cadence = reading.curve, reading.cadence_seconds
    star = {name: curve.star.known(name) for name in STAR_RANGES}
    return {
        "star_id": curve.star_id,
        "product": reading.product,
        "survey": curve.survey or None,
        "segments": [segment.name for segment in curve.segments],
        "time_column": reading.time_column,
        "flux_column": reading.flux_column,
        "value_kind": reading.value_kind,
        "n_points": reading.n_points,
        "first_time": float(curve.time[0]),
        "last_time": float(curve.time[-1]),
        "time_offset": curve.time_offset,
        "cadence_seconds": round(cadence, 3) if isfinite(cadence) else None,
        "exposure_seconds": round(float(curve.exposure[0]) * SECONDS_A_DAY, 3),
        "dropped": reading.dropped,
        "quality_mask": reading.quality_mask,
        "momentum_dumps": curve.dumps.size,
        "extras": sorted(curve.extras),
        "star": {name: value for name, value in star.items() if isfinite(value)},
        "notes": list(curve.notes),
    }


def _in_words(value: object) -> str:
    if isinstance(value, dict):
        value = [f"{name} {number:.8g}" for name, number in value.items()]
    if isinstance(value, list):
        return "; ".join(value) or "none"
    return "unknown" if value is None else str(value)
