import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.panels.axis import Axis, skipping, spanning
from dtvet.panels.layout import LAYOUT, LINKED

SIZES = st.floats(1e-6, 1e9)


def read(label):
    factor = {"k": 1e3, "M": 1e6, "G": 1e9}.get(label[-1], 1)
    return float(label.replace("−", "-").rstrip("kMG")) * factor


@given(st.floats(-1e7, 1e7), SIZES, st.integers(0, 24), st.booleans())
def test_ticks_are_distinct_and_say_where_they_are(low, width, count, log):
    low = abs(low) + 1e-3 if log else low
    axis = Axis("", low, low + width, log)
    ticks = axis.ticks(*axis.limits, count)
    assert len({label for _, label in ticks}) == len(ticks) <= 2 * max(count, 2) + 1
    for place, label in ticks:
        assert read(label) == pytest.approx(axis.value(place), rel=1e-9, abs=width * 1e-3)


def test_an_axis_that_skips_gaps_keeps_real_times():
    axis = Axis("", 0, 727, knots=skipping(np.array([0.0, 700]), np.array([27.0, 727]), 2))
    times = np.array([-5, 10, 300, 710, 740])
    assert axis.limits == (0, 56) and axis.value(axis.place(times)) == pytest.approx(times)
    assert [label for _, label in axis.ticks(0, 56, 6)] == ["0", "10", "20", "700", "710", "720"]


@given(st.lists(st.floats(-1e9, 1e9) | st.just(np.nan), max_size=4), st.booleans())
def test_any_values_give_an_axis_with_a_length(values, log):
    low, high = spanning("", np.array(values), log=log).limits
    assert np.isfinite([low, high]).all() and low < high


def test_the_panels_fill_the_page_without_overlap():
    cover = np.zeros((997, 997))
    for left, top, width, height in LAYOUT.values():
        rows, columns = (
            slice(round(997 * a), round(997 * (a + b))) for a, b in ((top, height), (left, width))
        )
        cover[rows, columns] += 1
    assert (cover == 1).all()


@pytest.mark.parametrize(
    ("axis", "count", "expected"),
    [
        (Axis("", -1.1, 1.1), 5, ["−1.0", "−0.5", "0.0", "0.5", "1.0"]),
        (Axis("", 1, 70), 4, ["20", "40", "60"]),
        (Axis("", 0, 45000), 3, ["0", "20k", "40k"]),
        (Axis("", 0, 5e-4), 3, ["0.0000", "0.0002", "0.0004"]),
        (Axis("", 0.4, 12, log=True), 8, ["0.5", "1", "2", "5", "10"]),
        (Axis("", 0.4, 12, log=True), 3, ["1", "3", "10"]),
        (Axis("", 0.9, 2000, log=True), 4, ["1", "10", "100", "1000"]),
        (Axis("", 0.5, 4, named=tuple(enumerate("abcdef"))), 4, ["b", "c", "d", "e"]),
        (Axis("", 0.5, 4, named=tuple(enumerate("abcdef"))), 2, ["b", "d"]),
    ],
)
def test_ticks_are_round_values_within_limits(axis, count, expected):
    assert [label for _, label in axis.ticks(*axis.limits, count)] == expected


def test_spanning_adds_margin_to_finite_values():
    values = np.array([np.nan, -10, 1.0]), np.array([100, np.inf])
    assert spanning("", *values, margin=0.1).limits == pytest.approx((-21, 111))
    axis = spanning("", *values, margin=0.5, log=True)
    assert (axis.low, axis.high) == pytest.approx((0.1, 1000))


def test_layout_orders_panels_for_reading():
    expected = ["light_curve", "fold", "whitened", "tcf", "bls", "full_fold", "odd", "even"]
    expected += ["secondary", "events", "event_depths", "sector_depths", "background"]
    expected += ["centroid", "difference", "arima", "autocorrelation", "normality"]
    assert sorted(LAYOUT, key=lambda name: (LAYOUT[name][1], LAYOUT[name][0])) == expected


def test_panels_with_linked_x_axes_have_equal_widths():
    assert [len({LAYOUT[name][2] for name in names}) for names in LINKED] == [1, 1, 1]
