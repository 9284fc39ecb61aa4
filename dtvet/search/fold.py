"""The fold that the whitened search and BLS share.

Both look for the box with the largest (sum of signal)² / (sum of weight). They differ only in what
they put in: BLS the weighted flux, the whitened search the flux times the inverse covariance.
"""

from dataclasses import dataclass

import numpy as np

from dtvet.arrays import Floats, Ints
from dtvet.jit import finite_kernel
from dtvet.search.lanes import (
    LANES,
    add,
    divide,
    fill,
    largest,
    load,
    maximum,
    multiply,
    store,
    subtract,
)

#: With more cycles than this, neighbouring periods share partial folds.
_SHARED_FROM = 36


@dataclass(frozen=True, eq=False)
class Boxes:
    """Trial durations, in bins and rising. A box's power is Δχ² × scale + bias."""

    widths: Ints
    scale: Floats
    bias: Floats
    floor: Floats  # the least weight that a box is taken to have


def fold_power(
    signal: Floats, weight: Floats, periods: Floats, boxes: Boxes, total_weight: float = np.inf
) -> Floats:
    """The best box's power at each rising period, given in bins. A positive signal is a dip.

    A finite total weight allows for the mean being fitted too, as BLS does.
    """
    margin = int(boxes.widths[-1]) + LANES  # a box may begin before the data does
    size = signal.size + margin
    room = size + 2 * int(periods[-1] + margin + np.sqrt(size)) + 8 * LANES
    padded = np.zeros((2, room), np.float32)
    unit = 1 / (weight.max() or 1.0)  # keeps the squares within float32
    padded[0, margin:size] = signal * np.sqrt(unit)
    padded[1, margin:size] = weight * unit
    filled = np.concatenate(([0], np.cumsum(padded[1] > 0)))
    table = np.array([boxes.scale, boxes.bias, np.maximum(boxes.floor * unit, 1e-6)], np.float32)
    cycles = int(size / periods[0]) + 1
    group = 1 if cycles < _SHARED_FROM else int(np.sqrt(cycles))
    groups = cycles // group + 1
    length = LANES * (int(periods[-1] + margin + groups) // LANES + 4)
    power = np.empty(periods.size)
    _search(
        padded[0],
        padded[1],
        filled,
        size,
        np.ascontiguousarray(periods, np.float64),
        boxes.widths.astype(np.int64),
        table,
        float(1 / (total_weight * unit)),
        group,
        length,
        np.zeros((4, length * (groups if group > 1 else 1)), np.float32),
        np.zeros((4, cycles + 1), np.int64),
        power,
    )
    return power


@finite_kernel
def _stack(
    signal: Floats,
    weight: Floats,
    starts: Ints,
    rows: int,
    length: int,
    signal_out: Floats,
    weight_out: Floats,
    at: int,
) -> None:
    """Sum the stretches that begin at `starts`."""
    for j in range(0, length, LANES):
        s, w = fill(0.0), fill(0.0)
        for row in range(rows):
            s = add(s, load(signal, starts[row] + j))
            w = add(w, load(weight, starts[row] + j))
        store(signal_out, at + j, s)
        store(weight_out, at + j, w)


@finite_kernel
def _search(
    signal: Floats,
    weight: Floats,
    filled: Ints,
    size: int,
    periods: Floats,
    widths: Ints,
    table: Floats,
    inverse_total: float,
    group: int,
    length: int,
    work: Floats,
    index: Ints,
    power: Floats,
) -> None:
    """Fold in two steps where `group` > 1, at a cost of 2√n in place of n additions a bin.

    Each group of cycles is folded once, and serves while the period drifts less than half a bin
    across it. The groups are then shifted and stacked for each trial period.
    """
    folded_signal, folded_weight, part_signal, part_weight = work[0], work[1], work[2], work[3]
    starts, members, bases, numbers = index[0], index[1], index[2], index[3]
    zero = size - size  # not a literal, which would compile `_stack` a second time
    kept, shared_period, shared_until = zero, 0.0, -1.0
    for i in range(periods.size):
        period = periods[i]
        bins = int(period) + 1
        reach = bins + widths[-1]
        rows = zero
        if group == 1:
            for cycle in range(int(size / period) + 1):
                starts[rows] = int(cycle * period + 0.5)
                rows += filled[starts[rows] + reach] > filled[starts[rows]]
            _stack(signal, weight, starts, rows, reach + LANES, folded_signal, folded_weight, zero)
        else:
            if period > shared_until:
                shared_period, shared_until = period + 0.5 / group, period + 1.0 / group
                cycles, kept = int(size / period) + 1, zero
                span = reach + cycles // group + LANES + 4
                for first in range(0, cycles, group):
                    base, count = int(first * period), zero
                    for k in range(min(group, cycles - first)):
                        members[count] = base + int(k * shared_period + 0.5)
                        count += filled[members[count] + span] > filled[members[count]]
                    if count:
                        at = kept * length
                        _stack(signal, weight, members, count, span, part_signal, part_weight, at)
                        bases[kept], numbers[kept] = base, first
                        kept += 1
            lag = 0.5 * group * (period - shared_period) + 0.5
            for rows in range(kept):
                starts[rows] = rows * length + int(numbers[rows] * period + lag) - bases[rows]
            _stack(
                part_signal,
                part_weight,
                starts,
                kept,
                reach + LANES,
                folded_signal,
                folded_weight,
                zero,
            )
        best, none, share = fill(-1e30), fill(0.0), fill(inverse_total)
        for j in range(0, bins, LANES):
            s, w, summed = none, none, 0
            for d in range(widths.size):
                while summed < widths[d]:
                    s = add(s, load(folded_signal, j + summed))
                    w = add(w, load(folded_weight, j + summed))
                    summed += 1
                dip = maximum(s, none)
                spread = maximum(subtract(w, multiply(multiply(w, share), w)), fill(table[2, d]))
                gain = divide(multiply(dip, dip), spread)
                best = maximum(best, add(multiply(gain, fill(table[0, d])), fill(table[1, d])))
        power[i] = largest(best)
