"""Copies of a project's input tables that hold only the values that dtvet reads.

A table may be an exported catalogue, whose other columns and row order reveal labels.
"""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import astuple
from math import isnan
from operator import itemgetter
from pathlib import Path
from typing import Any

lazy from dtvet.io.ephemerides import read_ephemerides
lazy from dtvet.io.stars import STAR_KEYS, read_stars

#: The column of each field of KnownSignal.
_SIGNAL_COLUMNS = (
    *("star_id", "name", "disposition", "period_days", "epoch", "duration_days", "ra", "dec"),
    *("period_days_err", "epoch_err", "depth_ppm"),
)


def copy_stars_table(source: Path, target: Path) -> None:
    rows = (
        (star_id, *(getattr(star, name) for name in STAR_KEYS))
        for star_id, star in read_stars(source).items()
    )
    _write_rows(target, ("star_id", *(keys[0] for keys in STAR_KEYS.values())), rows)


def copy_ephemerides_table(source: Path, target: Path) -> None:
    _write_rows(target, _SIGNAL_COLUMNS, map(astuple, read_ephemerides(source)))


def _write_rows(path: Path, header: Sequence[str], rows: Iterable[Sequence[Any]]) -> None:
    """Sort by star. A star's own rows keep their order, which numbers its candidates."""
    path.parent.mkdir(exist_ok=True)
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.writer(file)
        writer.writerow(header)
        writer.writerows(
            ["" if isinstance(value, float) and isnan(value) else value for value in row]
            for row in sorted(rows, key=itemgetter(0))
        )
