"""The values by which a row of a label table identifies its signal."""

import re
from contextlib import suppress
from dataclasses import replace
from math import inf, isfinite, isnan, nan
from typing import NamedTuple

import numpy as np

from dtvet.arrays import Floats
from dtvet.errors import InputError
from dtvet.io import ephemerides
from dtvet.io.cells import keys_of, parse_number
from dtvet.io.ids import ID_KEYS
from dtvet.io.stars import STAND_INS
from dtvet.io.table import Table

#: An export's columns that identify a fit whatever its time offset.
FIT_COLUMNS = ("period_days", "duration_hours", "depth_ppm", "radius_ratio")

_DIGITS = re.compile(r"(?:[.,]([0-9]*))?(?:[eE]([-+]?[0-9]{1,2}))?$")


class RowSignal(NamedTuple):
    """Times are in days. None is a value that the row does not give."""

    number: float | None  # infinite if the cell is not a number
    period: float | None
    epoch: float | None
    duration: float | None
    period_error: float | None
    epoch_error: float | None
    depth_ppm: float | None
    period_rounding: float  # half a unit of the last digit
    epoch_rounding: float
    is_complete: bool  # an epoch with a period, or with the blank period of a single transit
    fit: tuple[tuple[float, float], ...] = ()  # the value and rounding of each of FIT_COLUMNS


def read_signals(table: Table, is_export: bool) -> tuple[list[RowSignal], dict[int, str]]:
    """Return each row's signal, and by row index the error of each invalid period or epoch."""
    period_name, epoch_name = table.find(*ephemerides.PERIODS), table.find(*ephemerides.EPOCHS)
    duration_name, errors = table.find(*ephemerides.DURATIONS), dict[int, str]()
    prefixes = tuple(key for name in (period_name, epoch_name) if name for key in keys_of(name))
    other_keys = {*ephemerides.DEPTHS, *ephemerides.WIDTHS, "morph", "morphcoeff"}
    # `signals_of` refuses a whole table for one cell, so it gets only valid cells.
    columns = {table.find(*ID_KEYS): np.full(len(table), "star", object)}
    for name in table.names:
        key = keys_of(name)[1]
        if name == duration_name or key in other_keys or key.startswith(prefixes):
            is_positive = name in (period_name, duration_name)
            columns[name], causes = _parse_column(table, name, is_positive)
            if name in (period_name, epoch_name):
                errors |= causes
    try:
        known_signals = ephemerides.signals_of(replace(table, columns=columns))
    except InputError:  # the unit of the duration is ambiguous, and a row is placed without it
        columns.pop(duration_name, None)
        known_signals = ephemerides.signals_of(replace(table, columns=columns))
    numbers, invalid = _parse_column(table, table.find("candidate"))
    numbers[list(invalid)] = inf
    fits = [()] * len(table)
    if is_export and all(name in table.columns for name in FIT_COLUMNS):
        pairs = (
            zip(_parse_column(table, name)[0].tolist(), _list_roundings(table, name), strict=True)
            for name in FIT_COLUMNS
        )
        fits = list(zip(*pairs, strict=True))
    roundings = (_list_roundings(table, name) for name in (period_name, epoch_name))
    signals = []
    for known, number, fit, *rounding in zip(
        known_signals, numbers.tolist(), fits, *roundings, strict=True
    ):
        values = (number, known.period, known.epoch, known.duration)
        values += (known.period_error, known.epoch_error, known.depth_ppm)  # type: ignore[assignment]
        is_complete = bool(period_name) and isfinite(known.epoch)
        given = (None if isnan(value) else value for value in values)
        signals.append(RowSignal._make((*given, *rounding, is_complete, fit)))
    return signals, errors


def _parse_column(
    table: Table, name: str, is_positive: bool = False
) -> tuple[Floats, dict[int, str]]:
    """Return a column with NaN for its invalid cells, and the error of each by row index."""
    with suppress(InputError):
        if not is_positive:
            return table.numbers(name), {}
    texts, indices = table.categories(name)
    values, causes = np.full(len(texts), nan), {}
    minimum = 100 if keys_of(name)[1] in ephemerides.EPOCHS else 0
    for index, text in enumerate(texts):
        try:
            value = parse_number(text, table.decimal_mark, minimum)
            is_failed_formula = text.endswith(("!", "?"))
            if is_positive and (is_failed_formula or (value < 1e-6 and value not in STAND_INS)):
                raise ValueError("must be a number above zero, or blank")
            values[index] = value
        except ValueError as error:
            causes[index] = f"{name} {text[:60]!r} {error}"
    rows = np.flatnonzero(np.isin(indices, list(causes))).tolist()
    return values[indices], {row: causes[indices[row]] for row in rows}


def _list_roundings(table: Table, name: str) -> list[float]:
    texts, indices = table.categories(name)
    matches = (_DIGITS.search(text) for text in texts)
    roundings = [0.5 * 10.0 ** (int(m[2] or 0) - len(m[1] or "")) if m else 0.0 for m in matches]
    return [roundings[index] for index in indices.tolist()]
