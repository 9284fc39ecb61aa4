"""Periods and times that too many stars of one field share.

NGTS (Armstrong et al. 2018) cuts a period that more than five other candidates of a field share
within 0.2%. Its fields held about 2,400 candidates; in a larger one, chance alone gives five. So a
crowd must also stand out from its own surroundings, by more than chance could manage anywhere.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
lazy from scipy.special import betainc

from dtvet.arrays import Floats, Ints

PERIOD_TOLERANCE = 0.002
#: A crowd has more stars than this beside the one in question.
CROWD = 5

_EVENT_TOLERANCE = 0.05  # days
#: The surroundings on each side, in widths of the window.
_SIDE = 20
#: A crowd is at least this many times as dense as its surroundings. In a large field, a gentle rise
#: would be significant too.
_EXCESS = 2.0
_CROWDED_TIME_CHANCE = 1e-3


class Crowds(NamedTuple):
    others: Floats
    chance: Floats


def shared_periods(period: Floats, star: Ints, field: Ints) -> Crowds:
    """For each candidate, the other stars of its field at its period, and the chance of so many.

    NaN for a single transit, and where the field is too small to hold a crowd.
    """
    others, chance = np.full(period.size, np.nan), np.full(period.size, np.nan)
    for rows in _fields(field, star):
        rows = rows[period[rows] > 0]
        rows = rows[np.lexsort((period[rows], star[rows]))]
        place = np.log(period[rows])
        again = np.diff(star[rows], prepend=-1) == 0
        again &= np.diff(place, prepend=0) < 2 * PERIOD_TOLERANCE
        others[rows], chance[rows] = _crowds(place[~again], place, PERIOD_TOLERANCE)
    return Crowds(others, chance)


def shared_events(times: Floats, shares: Floats, star: Ints, field: Ints) -> Floats:
    """The share of each candidate's signal that comes at times when many stars of its field dip.

    `times` and `shares` are (candidates, events): the strongest events, NaN where there are fewer,
    and their shares of the squared S/N. NaN without events, or where the field is too small.
    """
    shared = np.full(star.size, np.nan)
    for rows in _fields(field, star):
        row, event = np.nonzero(np.isfinite(times[rows]))
        order = np.argsort(times[rows[row], event])
        row, event = row[order], event[order]
        time = times[rows[row], event]
        # With the gaps closed up, daylight and downlinks do not pass for quiet surroundings.
        place = np.cumsum(np.minimum(np.diff(time, prepend=time[:1]), 2 * _EVENT_TOLERANCE))
        crowded = _crowds(place, place, _EVENT_TOLERANCE).chance < _CROWDED_TIME_CHANCE
        sums = np.bincount(row, shares[rows[row], event] * crowded, rows.size)
        shared[rows[row]] = sums[row]
    return shared


def _fields(field: Ints, star: Ints) -> Iterator[Ints]:
    """The rows of each field that has enough stars to hold a crowd."""
    order = np.argsort(field, kind="stable")
    for rows in np.split(order, np.flatnonzero(np.diff(field[order])) + 1):
        if rows.size > CROWD + 1 and np.unique(star[rows]).size > CROWD + 1:
            yield rows


def _crowds(members: Floats, places: Floats, tolerance: float) -> Crowds:
    """Count the members about each place, which is itself a member or stands for one."""
    members, order = np.sort(members), np.argsort(places)
    reach = tolerance * (1 + 2 * _SIDE)
    edges = np.empty((4, places.size))
    for edge, step in zip(edges, (-reach, -tolerance, tolerance, reach), strict=True):
        edge[order] = np.searchsorted(members, places[order] + step)
    left, inside, right = np.diff(edges, axis=0)
    others, chance = np.maximum(inside - 1, 0), np.ones(places.size)
    if (many := others > CROWD).any():
        # The denser side, since the other may lie beyond the range that was searched.
        around = np.maximum(left, right)[many]
        tail = betainc(others[many], around + 1, _EXCESS / (_EXCESS + _SIDE))
        windows = min(members.size, (members[-1] - members[0]) / tolerance + 1)
        chance[many] = np.minimum(tail * windows, 1)
    return Crowds(others, chance)
