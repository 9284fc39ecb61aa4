from dataclasses import fields
from math import hypot

import pytest

from dtvet.results import Fit, Value
from dtvet.vetting.predict import next_transits


def make_fit(period):
    unknown = {field.name: Value() for field in fields(Fit)}
    return Fit(**unknown | {"period_days": period, "epoch": Value(100.0, 0.003)})


@pytest.mark.parametrize(("after", "first_cycle"), [(109.9, 4), (110, 5), (112.4, 5), (94, -2)])
def test_next_transits_follow_the_given_time_with_errors_in_quadrature(after, first_cycle):
    cycles = range(first_cycle, first_cycle + 3)
    expected = [pytest.approx((100 + 2.5 * n, hypot(0.003, 0.001 * n))) for n in cycles]
    fit = make_fit(Value(2.5, 0.001))
    assert next_transits(fit, after) == expected
    assert next_transits(fit, after, count=1) == expected[:1]


def test_next_transits_is_empty_for_single_transit():
    assert next_transits(make_fit(Value()), 0) == []
