"""Limits and probabilities of matches between nearby stars, on batches of a few candidates."""

from math import log, nan

import numpy as np
import pytest

from dtvet.vetting.matching_ephemerides import Signals, match_ephemerides
from dtvet.vetting.matching_sky import on_sphere

DEFAULTS = {
    **{"mag": 18.0, "pixel": 21.0, "period": 2.0, "epoch": 1.0, "duration": 0.1},
    **{"depth": 1e3, "baseline": 25.0, "eclipse": True},
}
#: The probability that two of 7 period ratios agree within a tolerance of 0.1 / 25.
PERIOD_PROBABILITY = 7 * 2 * 0.004 / log(100)


def match_signals(arcsec=(0, 60), **columns):
    """Match candidates along the equator. A scalar column applies to all of them."""
    count = len(arcsec)
    columns = DEFAULTS | {"star": np.arange(count)} | columns
    position = on_sphere(np.array(arcsec) / 3600, np.zeros(count))
    arrays = {name: np.full(count, values) for name, values in columns.items()}
    return match_ephemerides(Signals(position=position, **arrays))


def compute_product_cdf(product):
    """Return the probability that two uniform numbers have a smaller product."""
    return product * (1 - log(product))


@pytest.mark.parametrize(
    ("mag", "pixel", "max_arcsec"),
    [(18, 21, 252), (nan, 4, 48), (10, 4, 50 * 101**0.5), (15, 4, 50 * 2**0.5), (3, 4, 1200)],
)
def test_match_distance_is_limited_by_pixels_or_halo(mag, pixel, max_arcsec):
    for factor, expected in ((0.99, [1, 0]), (1.01, [-1, -1])):
        result = match_signals((0, factor * max_arcsec), mag=(nan, mag), pixel=(1, pixel))
        assert result.other.tolist() == expected


@pytest.mark.parametrize(
    ("inside", "outside"),
    [
        ({"period": (2, 2.0079)}, {"period": (2, 2.0081)}),
        ({"period": (8, 2)}, {"period": (10, 2)}),
        ({"epoch": (1, 5.049)}, {"epoch": (1, 5.051)}),
        ({"epoch": (1, 4.951)}, {"epoch": (1, 4.949)}),
        ({"period": (2, 2.019), "baseline": (25, 1)}, {"period": (2, 2.021), "baseline": (25, 1)}),
        ({"epoch": (1, 1.09), "duration": (0.1, 0.2)}, {"epoch": (1, 1.09)}),
        ({"epoch": (1, 1.49), "duration": 1.5}, {"epoch": (1, 1.51), "duration": 1.5}),
        ({"arcsec": (0, 1.1)}, {"arcsec": (0, 0.9)}),
        ({"star": (3, 4)}, {"star": (3, 3)}),
        ({"eclipse": (False, True)}, {"eclipse": False}),
    ],
)
def test_pair_matches_only_inside_each_limit(inside, outside):
    assert match_signals(**inside).other.tolist() == [1, 0]
    assert match_signals(**outside).other.tolist() == [-1, -1]


@pytest.mark.parametrize(
    "columns", [{"period": (2, nan)}, {"duration": (0.1, 0)}, {"arcsec": (0, nan)}]
)
def test_probability_is_nan_for_candidate_that_cannot_be_compared(columns):
    np.testing.assert_equal(match_signals(**columns).chance, [1, nan])


@pytest.mark.parametrize(("count", "expected"), [(100, 1), (101, nan)])
def test_position_shared_by_over_100_candidates_is_a_placeholder(count, expected):
    np.testing.assert_equal(match_signals([0] * count).chance, np.full(count, expected))


@pytest.mark.parametrize(
    ("period", "epoch", "product"),
    [(2.004, 1.01, 0.5 * 0.2), (6.006, 3.02, 0.25 * 0.4), (2, 1, 1e-4)],
)
def test_match_probability_follows_fishers_formula(period, epoch, product):
    expected = PERIOD_PROBABILITY * (0.1 / 2) * compute_product_cdf(product)
    assert match_signals(period=(2, period), epoch=(1, epoch)).chance == pytest.approx(
        [expected] * 2
    )


def test_match_probability_grows_with_the_eclipsing_neighbours_tried():
    result = match_signals(
        (0, 60, 70, 80, 90, 900),
        period=(2, 2, 2.7, 3.3, 4.7, 7.1),
        eclipse=(False, True, True, True, False, True),
    )
    assert result.chance[:2] == pytest.approx(match_signals().chance * (3, 2))


def test_match_probability_grows_where_periods_pile_up():
    periods = [2, 4, *[4.03] * 13, *[4.05] * 5]  # 14 of 20 within 1% of the longer period
    result = match_signals([0, 60, *range(2000, 38_000, 2000)], period=periods)
    assert result.chance[0] == pytest.approx(
        match_signals().chance[0] * log(100) * (14 - 4) / (20 * 0.02)
    )


@pytest.mark.parametrize(
    ("columns", "expected"),
    [
        ({"depth": (990, 100), "mag": (12.5, 10)}, [True, False]),
        ({"depth": (1010, 100), "mag": (12.5, 10)}, [False, True]),
        ({"depth": (99, 100), "mag": (nan, 10)}, [True, False]),
        ({"depth": (5000, 100), "eclipse": (False, True)}, [True, False]),
    ],
)
def test_source_is_the_eclipse_that_loses_more_light(columns, expected):
    assert match_signals(**columns).other_is_source.tolist() == expected


def test_best_match_is_a_source_and_then_the_least_probable():
    periods, epochs = (2, 2, 2.002, 2.002), (1, 1, 1.04, 1.01)
    result = match_signals((0, 20, 40, 60), depth=(50, 10, 900, 800), period=periods, epoch=epochs)
    assert (result.other[0], result.arcsec[0]) == (3, pytest.approx(60))


@pytest.mark.parametrize(("pair_count", "expected"), [(32, True), (35, False)])
def test_convincing_match_needs_false_discovery_rate_below_half(pair_count, expected):
    # The first pair matches with p = 0.015, so the limit is 0.5 * 2 / 0.015 = 67 exposed stars.
    arcsec = [2000 * index + offset for index in range(pair_count) for offset in (0, 60)]
    periods = [1, 1.009, *(3 * 1.03 ** np.arange(2 * pair_count - 2)), 0.37, 0.41, 0.43]
    epochs = np.ones(len(periods))
    epochs[1] = 1.225
    result = match_signals(
        [*arcsec, -2000, -2500, -3000], period=periods, epoch=epochs, duration=0.5
    )
    assert result.chance[0] == pytest.approx(0.015, rel=0.01)
    assert result.convincing.tolist() == [expected] * 2 + [False] * (len(periods) - 2)


@pytest.mark.parametrize("ratio", [1, 2, 3, 4])
@pytest.mark.parametrize("drift", [0.9905, 1.0095])
def test_match_is_found_at_any_period_within_the_tolerance(ratio, drift):
    periods = np.outer(2 * 1.0007 ** np.arange(30), (1, ratio * drift))
    arcsec = (2000 * np.arange(30)[:, None] + (0, 60)).ravel()
    for mags in ((10, 18), (18, 10)):  # the brighter star has the larger search radius
        result = match_signals(arcsec, period=periods.ravel(), baseline=1.0, mag=np.tile(mags, 30))
        assert result.other.tolist() == (np.arange(60) ^ 1).tolist()


def test_neighbours_are_counted_within_the_larger_radius_of_the_pair():
    result = match_signals((0, 60, 400), period=(2, 2, 3.3), mag=(18, 10, 18))
    assert result.chance[:2] == pytest.approx(2 * match_signals().chance)
