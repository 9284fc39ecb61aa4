"""Limits and formulas of shared periods and events, known signals and neighbours."""

from math import nan

import numpy as np
import pytest
from astropy.coordinates import SkyCoord
from scipy.stats import binom, norm

from dtvet.ephemeris import Ephemeris
from dtvet.vetting.matching_crowds import shared_events, shared_periods
from dtvet.vetting.matching_known import period_ratio
from dtvet.vetting.matching_neighbours import possible_hosts
from dtvet.vetting.matching_sky import on_sphere, pixel_arcsec


def count_shared_periods(log_offsets, star=None):
    period = 3 * np.exp(log_offsets)
    star = np.arange(period.size) if star is None else np.array(star)
    return shared_periods(period, star, np.zeros(period.size, int))


def find_hosts(arcsec, mags, depth, pixel=21.0):
    """Return the possible hosts of a dip on a star of magnitude 10."""
    listed = on_sphere(np.array(arcsec) / 3600, np.zeros(len(arcsec)))
    target = (np.array([value], float) for value in (10, pixel, depth))
    return possible_hosts(on_sphere(np.zeros(1), np.zeros(1)), *target, listed, np.array(mags))


@pytest.mark.parametrize("sign", [1, -1])
def test_shared_period_probability_is_a_binomial_tail_against_the_denser_side(sign):
    offsets = [0] * 8 + [0.0019, 0.0021, 0.04, 0.081, 0.083, -0.05, -1]
    result = count_shared_periods(sign * np.array(offsets))
    assert result.others[0] == 8
    assert result.chance[0] == pytest.approx(len(offsets) * binom.sf(7, 8 + 3, 2 / 22))


def test_shared_period_trials_are_limited_by_the_range_of_periods():
    result = count_shared_periods([0] * 9 + [0.001])
    assert result.chance[0] == pytest.approx(1.5 * (2 / 22) ** 9, rel=1e-6, abs=0)


def test_shared_period_needs_more_than_five_other_stars():
    assert count_shared_periods([0] * 6 + [1]).chance[0] == 1
    assert count_shared_periods([0] * 7 + [1]).chance[0] == pytest.approx(8 * (2 / 22) ** 6)
    assert np.isnan(count_shared_periods([0] * 7, star=[0, 1, 2, 3, 4, 5, 5]).chance).all()


def test_shared_period_counts_a_star_once_per_period_and_skips_single_transits():
    offsets = [0, 0, 0, 0, 0.0015, -0.0015, -1, 0, nan, 1]
    result = count_shared_periods(offsets, star=[0, 1, 2, 3, 4, 4, 5, 5, 6, 7])
    np.testing.assert_equal(result.others[[0, 8, 9]], [5, nan, 0])


@pytest.mark.parametrize(("spread", "expected"), [(0.049, 0.75), (0.051, 0)])
def test_shared_events_sums_the_fractions_at_crowded_times(spread, expected):
    # Two groups of four events are a crowd only if they are within 0.05 d of each other.
    times = np.full((10, 3), nan)
    times[:8, 1] = 5 + spread * (np.arange(8) % 2)
    times[0, 0], times[8, 0] = 20, 5
    fractions = np.tile([0.25, 0.75, nan], (10, 1))
    field = np.array([1] * 8 + [0, 1])
    result = shared_events(times, fractions, np.arange(10), field)
    np.testing.assert_equal(result, [expected] * 8 + [nan, nan])


@pytest.mark.parametrize(
    ("listed", "baseline", "inside", "outside", "expected"),
    [
        # Period tolerance: duration / baseline + 3 sigma, limited to 0.2% to 2%.
        ((3, 0), 25, (3 * 1.0042, 0), (3 * 1.0044, 0), 1),
        ((3, 0, 0.006), 25, (3 * 1.0099, 0), (3 * 1.0101, 0), 1),
        ((3, 0), 1000, (3 * 1.0019, 0), (3 * 1.0021, 0), 1),
        ((3, 0), 0, (3 / 1.019, 0), (3 / 1.021, 0), 1),
        # Harmonics up to the fourth.
        ((3, 0), 25, (12.01, 0), (15, 0), 4),
        ((3, nan), 25, (0.75, 0.3), (0.6, 0.3), 0.25),
        # Phase: odd harmonics at whole periods, even harmonics at half periods too.
        ((3, 0), 25, (9, 3), (9, 1.5), 3),
        ((3, 0), 25, (6, 1.5), (6, 0.75), 2),
        ((3, 0), 25, (1, 1), (1, 0.5), 1 / 3),
        # Phase tolerance: the duration + 3 sigma for each of 10 cycles.
        ((3, 31, 0.002), 25, (6, 1.159), (6, 1.161), 2),
        # A single transit against a listed period, with a drift of at most one day.
        ((3, 31, 0.002), 25, (nan, 1.159), (nan, 1.161), nan),
        ((30, 301, 1), 25, (nan, 2.09), (nan, 2.11), nan),
        # A listed single transit.
        ((nan, 5), 25, (nan, 4.91), (nan, 4.89), nan),
        ((0, 5), 25, (3, 1.91), (3, 1.89), nan),
        ((nan, 50), 25, (3, 2), (3, -1), nan),
    ],
)
def test_period_ratio_matches_only_inside_each_limit(listed, baseline, inside, outside, expected):
    ratio = period_ratio(Ephemeris(*inside, 0.1), baseline, *listed)
    assert ratio == pytest.approx(expected, nan_ok=True)
    assert period_ratio(Ephemeris(*outside, 0.1), baseline, *listed) is None


def test_single_transit_does_not_match_a_listed_signal_without_epoch():
    assert period_ratio(Ephemeris(nan, 1, 0.1), 25, 3, nan) is None


@pytest.mark.parametrize(("pixel", "offset_pixels", "mag"), [(21, 2, 12), (4, 1, 13), (21, 5.4, 0)])
def test_neighbour_is_cleared_if_it_must_lose_over_all_its_light(pixel, offset_pixels, mag):
    neighbour, target = (np.diff(norm(x, 0.75).cdf([-1.5, 1.5]))[0] for x in (offset_pixels, 0))
    light = neighbour / target / 100 ** ((mag - 10) / 5)
    arcsec = [nan, offset_pixels * pixel]
    hosts = find_hosts(arcsec, [5, mag], 0.99 * light, pixel)
    assert np.concatenate(hosts) == pytest.approx([1, 0, 1, arcsec[1], 0.99], rel=1e-5)
    assert find_hosts(arcsec, [5, mag], 1.01 * light, pixel).number.tolist() == [0]


@pytest.mark.parametrize(
    ("arcsec", "mag", "depth", "expected_count"),
    [
        (0.9, 13, 1e-3, 0),
        (1.1, 13, 1e-3, 1),
        (2.9, 10.9, 1e-3, 0),
        (3.1, 10.9, 1e-3, 1),
        (2.9, 11.1, 1e-3, 1),
        (2.9, 8.9, 1e-3, 1),
        (5.6 * 21, nan, 1e-3, 0),
        (9.9 * 21, 10, 1e-3, 0),
        (10.1 * 21, 10, 1e-3, nan),
        (10, 10, 0, nan),
    ],
)
def test_host_count_excludes_the_target_and_needs_coverage(arcsec, mag, depth, expected_count):
    np.testing.assert_equal(find_hosts([arcsec], [mag], depth).number, [expected_count])


def test_possible_hosts_uses_each_targets_own_pixel_size():
    targets, listed = on_sphere(np.zeros(3), np.zeros(3)), on_sphere([30 / 3600], [0])
    columns = (np.full(3, 10), np.array([21, 4, 21]), np.array([0.02, 0.01, 0.01]))
    hosts = possible_hosts(targets, *columns, listed, np.array([10]))
    assert (hosts.number.tolist(), hosts.candidate.tolist()) == ([1, 0, 1], [0, 2])


def test_on_sphere_distance_matches_astropy():
    ra, dec = np.array([123.4, 123.42]), np.array([-51.0, -51.01])
    first, second = SkyCoord(ra, dec, unit="deg")
    distance = np.linalg.norm(np.diff(on_sphere(ra, dec), axis=0))
    assert distance == pytest.approx(first.separation(second).arcsec)


def test_pixel_size_by_survey():
    surveys = ("Kepler", "K2", "NGTS", "TESS", "")
    assert [pixel_arcsec(survey) for survey in surveys] == [3.98, 3.98, 5, 21, 21]


@pytest.mark.parametrize(("crowd_size", "expected"), [(7, 0), (8, 1)])
def test_shared_events_needs_a_probability_below_a_thousandth(crowd_size, expected):
    # With 6 isolated events on one side, the probabilities are 0.0042 and 0.0007.
    times = np.array([*[0.0] * crowd_size, *range(1, 7)])[:, None]
    stars = np.arange(times.size)
    result = shared_events(times, np.ones_like(times), stars, 0 * stars)
    assert result.tolist() == [expected] * crowd_size + [0] * 6
