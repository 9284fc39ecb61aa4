from math import nan

import numpy as np
import pytest

from dtvet.ephemeris import Ephemeris, in_any_transit

PERIODIC, SINGLE = Ephemeris(4.0, 10.0, 0.5), Ephemeris(nan, 11.0, 0.5)


def test_cycle_and_offset_refer_to_the_nearest_transit():
    time = np.array([1.9, 7.9, 8.1, 11.9, 12.1])
    assert PERIODIC.cycle(time).tolist() == [-2, -1, 0, 0, 1]
    assert PERIODIC.offset(time) == pytest.approx([-0.1, 1.9, -1.9, 1.9, -1.9])
    assert SINGLE.cycle(time).tolist() == [0] * 5
    assert SINGLE.offset(time) == pytest.approx(time - 11)


def test_in_transit_window_is_centred_and_excludes_the_contacts():
    time = 14 + np.array([-0.51, -0.49, -0.25, -0.24, 0.24, 0.25, 0.49, 0.51])
    assert np.flatnonzero(PERIODIC.in_transit(time)).tolist() == [3, 4]
    assert np.flatnonzero(PERIODIC.in_transit(time, 2)).tolist() == [1, 2, 3, 4, 5, 6]


@pytest.mark.parametrize(
    ("ephemeris", "interval", "expected"),
    [
        (PERIODIC, (2, 14), [2, 6, 10, 14]),
        (PERIODIC, (2.1, 13.9), [6, 10]),
        (PERIODIC, (11, 13), []),
        (SINGLE, (11, 11), [11]),
        (SINGLE, (0, 10.9), []),
        (SINGLE, (11.1, 20), []),
    ],
)
def test_times_lists_transits_in_closed_interval(ephemeris, interval, expected):
    assert ephemeris.times(*interval).tolist() == expected


def test_in_any_transit_is_the_union_of_the_windows():
    time = np.array([9.0, 9.4, 10.5, 11.6, 12.0])
    assert np.flatnonzero(in_any_transit([PERIODIC, SINGLE], time, 3)).tolist() == [1, 2, 3]
    assert not in_any_transit([], time, 3).any()
