from math import isnan, nan

import numpy as np
import pytest
from astropy.coordinates import SkyCoord

from dtvet.ephemeris import Ephemeris
from dtvet.vetting import matching_ephemerides
from dtvet.vetting.matching_crowds import shared_events, shared_periods
from dtvet.vetting.matching_ephemerides import match_ephemerides
from dtvet.vetting.matching_known import period_ratio
from dtvet.vetting.matching_neighbours import possible_hosts
from dtvet.vetting.matching_sky import on_sphere
from dtvet.vetting.thresholds import defaults
from tests.fakesky import unrelated


@pytest.mark.parametrize("count", [30, 2400, 100_000])
def test_a_pile_up_of_periods_is_found_and_chance_is_not(count):
    period, star = unrelated(count, 1).period, np.arange(count)
    field, limit = np.zeros(count, int), defaults()["shared_period"]
    assert not (shared_periods(period, star, field).chance < limit).any()
    crowd = 12 + count // 200
    period[:crowd] = np.random.default_rng(1).normal(6.85, 0.003, crowd)
    crowds = shared_periods(period, star, field)
    assert (crowds.chance[:crowd] < limit).mean() > 0.9
    assert (np.abs(period[crowds.chance < limit] / 6.85 - 1) < 0.005).all()
    assert crowds.others[0] == (np.abs(np.log(period / period[0])) < 0.002).sum() - 1


def test_a_crowd_needs_different_stars_of_one_field():
    period = np.append(np.full(12, 2.0), np.linspace(3, 9, 24))
    apart, together = np.arange(36), np.zeros(36, int)
    assert shared_periods(period, apart, together).chance[0] < 1e-3
    assert shared_periods(period, apart, apart % 3).chance[0] == 1
    assert shared_periods(period, np.maximum(apart, 11), together).chance[0] == 1
    assert isnan(shared_periods(period[:5], apart[:5], together[:5]).chance[0])


@pytest.mark.parametrize(("count", "hours_a_day"), [(300, 24), (50_000, 24), (50_000, 4)])
def test_times_when_many_stars_dip_are_found_and_nights_are_not(count, hours_a_day):
    rng = np.random.default_rng(2)
    times = rng.integers(0, 27, (count, 4)) + rng.uniform(0, hours_a_day / 24, (count, 4))
    shares, star = np.tile([0.7, 0.1, 0.1, 0.1], (count, 1)), np.arange(count)
    assert shared_events(times, shares, star, star * 0).max() == 0
    crowd = count // 6
    times[:crowd, 0] = rng.normal(13.08, 0.01, crowd)
    shared = shared_events(times, shares, star, star * 0)
    assert (shared[:crowd] > 0.5).all() and (shared[crowd:] > 0.5).mean() < 0.03


def pair(ratio=1.0, arcsec=60.0, slip=0.004, mags=(11, 11), depths=(2e3, 1e5)):
    """A shallow dip (0) beside a binary (1), among unrelated stars."""
    s = unrelated(500, 20)
    s.position[:2] = on_sphere(np.array([359.999, 359.999 + arcsec / 1800]), np.full(2, 60.0))
    s.period[:2], s.epoch[:2] = (2.4001 * ratio, 2.4), (1 + slip, 3.4)
    s.duration[:2], s.depth[:2], s.mag[:2], s.eclipse[:2] = 0.1, depths, mags, True
    return match_ephemerides(s)


@pytest.mark.parametrize("ratio", [1, 2, 1 / 2, 3, 1 / 3])
def test_a_contaminated_star_is_matched_to_its_source(ratio):
    found = pair(ratio)
    assert found.other[:2].tolist() == [1, 0]
    assert found.other_is_source[:2].tolist() == [True, False]
    assert found.convincing[0] and found.chance[0] < defaults()["ephemeris_match"]
    apart = SkyCoord(0, 60, unit="deg").separation(SkyCoord(1 / 30, 60, unit="deg"))
    assert found.arcsec[0] == pytest.approx(apart.arcsec)


def test_distance_phase_and_brightness_decide():
    assert pair(arcsec=600).other[0] == pair(slip=0.4).other[0] == pair(1.02).other[0] == -1
    assert pair(arcsec=600, mags=(12, 7)).other[0] == 1
    assert pair(arcsec=0.2).other[0] == -1
    assert pair(mags=(15, 9), depths=(2e4, 1e4)).other_is_source[0]


def test_the_tree_finds_what_all_pairs_would(monkeypatch):
    s = unrelated(1000, 0.3, eclipses=0.5)
    quick = match_ephemerides(s)
    a, b = np.nonzero(s.eclipse[:, None] & np.ones(1000, bool))
    monkeypatch.setattr(matching_ephemerides, "_near_pairs", lambda *_: [(a, b)])
    assert (quick.other >= 0).sum() > 20
    assert np.array_equal(quick.other, match_ephemerides(s).other)


def test_chance_matches_are_as_rare_as_their_stated_chance():
    found = match_ephemerides(unrelated(30_000, 4, eclipses=0.2))
    for level in (1e-3, 1e-2):
        assert ((found.chance < level) & found.other_is_source).mean() < level
    assert (found.convincing & found.other_is_source).sum() <= 2


@pytest.mark.parametrize(
    ("found", "listed", "ratio"),
    [
        ((3.001, 1000.0), (3.0, 11.3), 1),
        ((1.5, 1001.5), (3.0, 1.0), 0.5),
        ((6.0, 1000.0), (3.0, 1.0), 2),
        ((6.0, 1000.8), (3.0, 1.0), None),
        ((3.1, 1000.0), (3.0, 1.0), None),
        ((nan, 1000.02), (3.0, 1.0), nan),
        ((nan, 1001.0), (3.0, 1.0), None),
        ((3.0, 1000.0), (nan, 1009.0), nan),
        ((3.0, 1000.0), (nan, 1.0), None),
    ],
)
def test_known_signals(found, listed, ratio):
    assert str(period_ratio(Ephemeris(*found, 0.1), 27, *listed)) == str(ratio and float(ratio))


def test_only_neighbours_with_enough_light_in_the_aperture_could_host_a_dip():
    arcsec = np.array([0, 10, 10, 50, 100, 30])
    listed, mags = on_sphere(arcsec / 3600, 0 * arcsec), np.array([10, 14, 15.5, 11, 9, nan])
    targets = on_sphere(np.array([0, 5, 0]), np.zeros(3))
    hosts = possible_hosts(
        targets, np.array([10, 10, nan]), np.full(3, 21), np.full(3, 0.01), listed, mags
    )
    assert np.array_equal(hosts.number, [3, nan, nan], equal_nan=True)
    assert hosts.neighbour.tolist() == [3, 1, 5]
    assert hosts.depth[1] == pytest.approx(0.01 * 10**1.6, rel=0.06)
