"""The Transit Comb Filter's inner loops, which follow its authors' Fortran, quirks and all."""

import numpy as np

from dtvet.arrays import Floats, Ints
from dtvet.jit import finite_kernel

TOOTH = 5  # the widest tooth, in cadences
LONGEST = 50  # the longest transit, in cadences
_BLOCK = 32  # loops run for whole blocks, which leaves the compiler's vector code no remainder
MARGIN = 256  # room for whole blocks and for reading ahead


@finite_kernel
def _fold(pairs: Floats, runs: Ints, period: float, bins: int, starts: Ints, sums: Floats) -> None:
    """Add up the cycles of (value, 1 if present) pairs. Bin j takes cadences j + ⌈kP⌉."""
    width = np.uint64((2 * bins + _BLOCK - 1) // _BLOCK * _BLOCK)
    for j in range(width):
        sums[j] = 0
    count = 0
    for run in range(runs.shape[0]):
        first, end, shift = runs[run, 0], runs[run, 1], runs[run, 2]
        earliest = max(int(np.floor((first - bins) / period)) + 1, 0)
        cycles = int(end / period) + 1 - earliest
        for k in range(cycles):  # 32-bit integers and an unsigned index let this be vectorised
            start = np.ceil(np.int32(earliest + k) * period)
            starts[np.uint64(count + k)] = np.int32(2 * (start + shift))
        count += cycles
    for extra in range(3):
        starts[count + extra] = 0  # the padding
    for k in range(0, count, 4):
        a, b = np.uint64(starts[k]), np.uint64(starts[k + 1])
        c, d = np.uint64(starts[k + 2]), np.uint64(starts[k + 3])
        for j in range(width):
            sums[j] += (pairs[a + j] + pairs[b + j]) + (pairs[c + j] + pairs[d + j])


@finite_kernel
def _widen(source: Floats, reach: int | np.int64, wanted: int, size: int, target: Floats) -> int:
    """From maxima over `reach` values, make those over up to four times as many."""
    wider = int(min(4 * reach, wanted))
    a, b = np.uint64(min(reach, wider - reach)), np.uint64(min(2 * reach, wider - reach))
    c = np.uint64(wider - reach)
    for j in range(np.uint64(size)):
        target[j] = max(max(source[j], source[j + a]), max(source[j + b], source[j + c]))
    return wider


@finite_kernel
def comb(
    pairs: Floats, runs: Ints, periods: Floats, near: float, reach: float, found: Floats
) -> None:
    """Fill the rows of `found` with each period's power, depth, ingress bin and duration.

    Periods are in cadences, 2 or more. Each row of `runs` is a stretch's first cadence, its end,
    and what to add to a cadence to find it in `pairs`, where the longest period and MARGIN of
    zeros lie on both sides of it. Only ingresses within `reach` of cadence `near` are tried.
    """
    shortest, room = np.inf, 0
    for index in range(periods.size):
        shortest, room = min(shortest, periods[index]), max(room, int(periods[index]) + MARGIN)
    cycles = 4
    for run in range(runs.shape[0]):
        cycles += int((runs[run, 1] - runs[run, 0]) / shortest) + 4
    starts = np.zeros(cycles, np.int32)
    sums = np.zeros(2 * room, np.float32)
    m, teeth = np.zeros(room, np.float32), np.zeros(room, np.float32)
    ahead, best = np.zeros(room, np.float32), np.zeros(room, np.float32)
    share = np.zeros(TOOTH, np.float32)  # 1 / width for the narrow teeth, or 0 if too long

    for index in range(periods.size):
        period = periods[index]
        bins = int(np.ceil(period))
        longest = max(1, min(bins // 6, LONGEST))
        size = (bins + _BLOCK - 1) // _BLOCK * _BLOCK
        _fold(pairs, runs, period, bins, starts, sums)
        for j in range(size):
            m[j] = sums[2 * j] / max(sums[2 * j + 1], np.float32(1))
        for j in range(longest + 2 * TOOTH):
            m[bins + j] = m[j]

        # The teeth that choose the phase skip their second cadence, as in the Fortran.
        for width in range(1, TOOTH):
            share[width] = 1 / width if width <= longest else 0
        second, third, fourth = share[2], share[3], share[4]
        if longest >= TOOTH:
            for j in range(size + 2 * _BLOCK):
                teeth[j] = (m[j] + m[j + 2] + m[j + 3] + m[j + 4] + m[j + 5]) * np.float32(0.2)
            # The best egress for every ingress is a running maximum, so durations cost nothing.
            choices = longest - TOOTH + 1
            covered = _widen(teeth, np.int64(1), choices, size + 2 * _BLOCK, ahead)
            covered = _widen(ahead, covered, choices, size + 2 * _BLOCK, best)
            _widen(best, covered, choices, size + _BLOCK, ahead)
            for j in range(size):
                best[j] = ahead[j + TOOTH] - teeth[j]
        else:
            for j in range(size):
                best[j] = 0
        for j in range(size):
            low = m[j] + m[j + 2]
            one, two = m[j + 1] - m[j], (m[j + 4] - m[j]) * second
            three = (m[j + 5] + m[j + 6] - low) * third
            four = (m[j + 6] + m[j + 7] + m[j + 8] - low - m[j + 3]) * fourth
            best[j] = max(max(max(one, two), max(three, four)), best[j])
        for j in range(bins, size):
            best[j] = 0
        if 2 * reach < period:
            for j in range(bins):
                turns = (j - near) / period
                if abs(turns - np.rint(turns)) * period > reach:
                    best[j] = 0

        top = np.float32(0)
        for j in range(size):
            top = max(top, best[j])
        if top <= 0:
            continue
        ingress = size
        for j in range(size):
            ingress = min(ingress, j if best[j] == top else size)
        duration, contrast = 1, -1e30
        for trial in range(1, longest + 1):
            if trial < TOOTH:
                rise = m[ingress + trial] - m[ingress]
                for offset in range(2, trial + 1):
                    rise += m[ingress + trial + offset] - m[ingress + offset]
                rise *= share[trial]
            else:
                rise = teeth[ingress + trial] - teeth[ingress]
            if rise > contrast:
                duration, contrast = trial, rise

        total = count = 0.0
        for offset in range(min(duration, TOOTH)):
            down, up = ingress + offset, ingress + duration + offset
            down, up = down - bins * (down >= bins), up - bins * (up >= bins)
            total += sums[2 * up] - sums[2 * down]
            count += max(sums[2 * up + 1], np.float32(1)) + max(sums[2 * down + 1], np.float32(1))
        found[0, index], found[1, index] = total * total / count, 2 * total / count
        found[2, index], found[3, index] = ingress, duration
