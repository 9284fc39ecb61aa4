"""Photometry from a table of one star or of many."""

import re
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.errors import InputError
from dtvet.io.cells import keys_of
from dtvet.io.columns import BANDS, QUALITIES, Columns, choose_columns, named_column
from dtvet.io.headers import (
    SEGMENT_WORDS,
    exposure_of,
    segment_of,
    star_id_of,
    star_of,
    survey_of,
    time_offset_of,
)
from dtvet.io.ids import ID_KEYS, id_in_file_name
from dtvet.io.options import BKJD, BTJD, ReadOptions
from dtvet.io.photometry import Photometry, lacks_level
from dtvet.io.products import EXTRA_COLUMNS, MISSION_MASKS, MOMENTUM_DUMP, bits
from dtvet.io.table import Table
from dtvet.io.tables import julian_dates

#: An id column with fewer rows than this for each value numbers the rows, not the stars.
LEAST_ROWS_A_STAR = 3
DAYS_IN = {
    **dict.fromkeys(("s", "sec", "second", "seconds"), 1 / 86400),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 1 / 1440),
    **dict.fromkeys(("h", "hr", "hrs", "hour", "hours"), 1 / 24),
    **dict.fromkeys(("d", "day", "days"), 1.0),
}


@dataclass(frozen=True, eq=False)
class CurveTable:
    """A whole table as one `Photometry`, and each star's rows if it has an id column."""

    photometry: Photometry
    rows: dict[str, Ints]

    def star(self, star_id: str) -> Photometry:
        whole = self.photometry
        if star_id not in self.rows:
            raise InputError(whole.source, f"has no rows for {star_id}")
        rows = self.rows[star_id]
        arrays = {
            name: values[rows]
            for name in ("time", "value", "error", "flagged", "dumped", "group")
            if (values := getattr(whole, name)) is not None
        }
        extras = {name: values[rows] for name, values in whole.extras.items()}
        return replace(whole, star_id=star_id, extras=extras, **arrays)


def curve_table(table: Table, options: ReadOptions) -> CurveTable:
    if table.cut_short:
        raise InputError(table.path, "the file is truncated: it ends in the middle of a row")
    if not len(table):
        raise InputError(table.path, "has no rows of data")
    columns = choose_columns(table, options)
    header, product = table.keywords, columns.product
    time = _days(table, columns.time)
    offset = time_offset_of(header, columns.time, table.unit(columns.time))
    survey = survey_of(header) if product is None else product.survey
    survey = survey or _survey_by_columns(table, offset)
    value = table.numbers(columns.value)
    if columns.value_kind == "flux" and options.value_kind is None and lacks_level(value):
        raise table.ambiguous(
            f"column {columns.value} lies about or below zero, so its unit, and flux against "
            "magnitude, is ambiguous; give --value-kind relative, percent, ppt, ppm or magnitude",
            ["value_kind"],
        )
    flagged, dumped, mask, flag_notes = _flags(table, columns, survey)
    group, group_segments = _groups(table)
    rows = _rows_by_star(table, options)
    if not rows and product is None and group is None and options.id_column is None:
        _refuse_mixed_stars(table, columns, time)
    segment, sky_field = segment_of(header)
    scale = 1e-3 if columns.value_kind == "millimagnitude" else 1.0
    photometry = Photometry(
        source=table.path,
        product=table.form if product is None else product.name,
        time=time,
        value=value * scale,
        error=table.numbers(columns.error) * scale if columns.error else None,
        value_kind=columns.value_kind.removeprefix("milli"),
        time_column=columns.time,
        value_column=columns.value,
        time_offset=options.time_offset if offset is None else offset,
        exposure=exposure_of(header),
        flagged=flagged,
        quality_mask=mask,
        dumped=dumped,
        star_id=star_id_of(header) or id_in_file_name(Path(table.path)),
        survey=survey,
        star=star_of(header),
        segment=segment or Path(table.path).name,
        sky_field=sky_field,
        group=group,
        group_segments=group_segments,
        extras=_extras(table),
        notes=columns.notes + flag_notes,
    )
    return CurveTable(photometry, rows)


def _days(table: Table, name: str) -> Floats:
    column = table.columns[name]
    if column.dtype.kind == "O" and any(re.match(r"\d{4}-\d\d-\d\d", cell) for cell in column[:9]):
        days = julian_dates(column)
        unread = np.flatnonzero(np.isnan(days) & (column != ""))
        if unread.size:
            raise table.fault(unread[0], name, "is not a date such as 2024-03-01T22:15:00")
        return days
    return table.numbers(name) * DAYS_IN.get(table.unit(name).lower(), 1.0)


def _survey_by_columns(table: Table, offset: float | None) -> str:
    if table.find("sector") or "SECTOR" in table.keywords:
        return "TESS"
    if table.find("campaign") or Path(table.path).name.startswith(("hlsp_k2", "ktwo")):
        return "K2"
    if table.find("quarter", "sapquality") or offset == BKJD:
        return "Kepler"
    return "TESS" if offset == BTJD else ""


def _flags(
    table: Table, columns: Columns, survey: str
) -> tuple[Mask | None, Mask | None, int | None, tuple[str, ...]]:
    """Rejected rows, rows at momentum dumps, the bits that were used, and notes."""
    product = columns.product
    name = table.find(*(product.flags if product else QUALITIES))
    if not name or not any(str(cell)[:1].isdigit() for cell in table.columns[name][:50]):
        return None, None, None, ()
    quality = _quality(table, name)
    if product is None and survey in MISSION_MASKS:
        mask = MISSION_MASKS[survey]
        return quality & mask != 0, quality & MOMENTUM_DUMP != 0, mask, ()
    if product is not None and product.bad_bits > 0:
        return quality & product.bad_bits != 0, None, product.bad_bits, ()
    if product is None and (quality != 0).mean() >= 0.5:
        return None, None, None, (f"column {name} is set on most rows, and was ignored",)
    return quality != 0, None, None, ()


def _quality(table: Table, name: str) -> Ints:
    """lightkurve's CSV files give the flags in binary digits, as its FITS files display them."""
    texts, which = table.categories(name)
    if all(re.fullmatch("[01]{0,40}", text) for text in texts) and max(map(len, texts)) > 3:
        return np.array([int(text or "0", 2) for text in texts])[which]
    return bits(table.numbers(name))


def _groups(table: Table) -> tuple[Ints | None, tuple[str, ...]]:
    """Sectors and filters each have their own level."""
    if name := table.find(*SEGMENT_WORDS):
        numbers, which = table.categories(name)
        return which, tuple(f"{keys_of(name)[1]} {number}".strip() for number in numbers)
    name = table.find(*BANDS)
    if not name and not table.named and table.columns[table.names[-1]].dtype.kind == "O":
        last = table.names[-1]
        name = last if all(cell[:1].isalpha() for cell in table.columns[last][:50]) else ""
    bands, which = table.categories(name)
    return (which if 1 < len(bands) <= len(table) / LEAST_ROWS_A_STAR else None), ()


def _extras(table: Table) -> dict[str, Floats]:
    extras = {}
    for extra, candidates in EXTRA_COLUMNS.items():
        if name := table.find(*(keys_of(candidate)[0] for candidate in candidates)):
            extras[extra] = table.numbers(name)
    return extras


def _rows_by_star(table: Table, options: ReadOptions) -> dict[str, Ints]:
    if options.id_column is not None:
        names = [named_column(table, options.id_column, "id_column")]
    else:
        keys = {keys_of(name)[1] for name in table.columns}
        names = [table.find(key) for key in ID_KEYS if key in keys]
    for name in filter(None, names):
        star_ids, which = table.star_ids(name)
        if star_ids == [""]:
            continue
        if options.id_column is None and len(star_ids) > max(len(table) / LEAST_ROWS_A_STAR, 1):
            continue
        if "" in star_ids:
            row = int(np.argmax(which == star_ids.index("")))
            raise table.fault(row, name, "names no star, though other rows do")
        order = np.argsort(which, kind="stable")
        return dict(zip(star_ids, np.split(order, np.cumsum(np.bincount(which))[:-1]), strict=True))
    return {}


def _refuse_mixed_stars(table: Table, columns: Columns, time: Floats) -> None:
    """Stars of one field share their times. Averaging them as repeats would be a silent error."""
    if (np.diff(time) > 0).all() or np.unique(time).size > 0.6 * time.size:
        return
    for name in table.names:
        if name in (columns.time, columns.value, columns.error):
            continue
        values, which = table.categories(name)
        pairs = np.unique(time + 1j * which).size
        if 1 < len(values) <= len(table) / LEAST_ROWS_A_STAR and pairs > 0.95 * time.size:
            raise table.ambiguous(
                f"its times repeat for each value of column {name}, so it is ambiguous whether it "
                f"holds one star or many; give --id-column {name}, or --id-column none",
                ["id_column"],
            )
