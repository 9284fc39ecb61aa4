"""How well the ephemeris in a table's row fits a signal, given its errors and its rounding."""

from collections.abc import Sequence
from enum import IntEnum
from math import isnan, remainder

from dtvet.io.label_signals import RowSignal
from dtvet.storage.signals import Signal

_MAX_HARMONIC = 3
_MIN_PERIOD_TOLERANCE = 0.002  # relative, as are the next three
_MAX_PERIOD_TOLERANCE = 0.02
_DEFAULT_PERIOD_ERROR = 1e-4
_REFIT_TOLERANCE = 1e-4


class Fit(IntEnum):
    NONE = 0
    RELATED = 1  # a harmonic, or one event of a periodic signal, whose times agree
    SAME = 2  # within the errors
    CLOSE = 3  # with no allowance for the errors
    IDENTICAL = 4  # an export of this very fit


def compute_fit(row: RowSignal, signal: Signal, period_error: float) -> Fit:
    """`period_error` is that of `signal`, or NaN. `row` has a period, an epoch or both."""
    is_periodic = signal.period > 0
    row_error = row.period_error or max(
        row.period_rounding / 3, _DEFAULT_PERIOD_ERROR * (row.period or 0)
    )
    periods = [(row_error / row.period, row.period)] if row.period else []
    if is_periodic:
        error = period_error / signal.period if period_error > 0 else _DEFAULT_PERIOD_ERROR
        periods.append((error, signal.period))
    harmonic = 1
    if row.period and is_periodic:
        short, long = sorted((row.period, signal.period))
        harmonic = round(long / short)
        tolerance = signal.duration / max(signal.end - signal.start, signal.duration)
        tolerance += max(3 * row_error, row.period_rounding) / row.period
        tolerance = min(max(tolerance, _MIN_PERIOD_TOLERANCE), _MAX_PERIOD_TOLERANCE)
        if harmonic > _MAX_HARMONIC or abs(long / short / harmonic - 1) > tolerance:
            return Fit.NONE
    is_same_kind = harmonic == 1 and bool(row.period) == is_periodic
    if row.epoch is None:
        return Fit.SAME if is_same_kind else Fit.NONE
    distance = abs(signal.epoch - row.epoch)
    half_width = (signal.duration + (row.duration or signal.duration)) / 2
    tolerance = half_width + 3 * (row.epoch_error or 0) + row.epoch_rounding
    if periods:  # the more precise period carries one epoch to the other
        relative_error, period = min(periods)
        step = period / harmonic if period == max(p for _, p in periods) else period
        tolerance += 3 * relative_error * distance
        distance = abs(remainder(distance, step))
        if not is_same_kind and tolerance > step / 4:  # the times would agree by chance
            tolerance = min(half_width, step / 4) if tolerance < step else -1.0
    if not distance <= tolerance:
        return Fit.NONE
    if not is_same_kind:
        return Fit.RELATED if row.is_complete else Fit.SAME
    return Fit.CLOSE if distance <= half_width else Fit.SAME


def is_identical_fit(row: RowSignal, values: Sequence[float]) -> bool:
    """Whether an exported row has a candidate's `values` of FIT_COLUMNS, up to rounding."""
    return bool(row.fit) and all(
        abs(cell - value) <= rounding + _REFIT_TOLERANCE * abs(value)
        or (isnan(cell) and isnan(value))
        for (cell, rounding), value in zip(row.fit, values, strict=True)
    )
