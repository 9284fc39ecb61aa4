from dataclasses import replace

import numpy as np
import pytest

from dtvet.ephemeris import Ephemeris
from dtvet.search.clean import clean
from dtvet.search.sampling import sample
from dtvet.search.signals import Search
from dtvet.settings import Settings
from tests.stars import star, with_planet, with_waves


def signals(curve, **settings):
    search = Search(sample(clean(curve)), Settings(**settings))
    return [signal.ephemeris for signal in search.signals([search.first_bls[0]])[0]]


def periods(curve, **settings):
    return [ephemeris.period for ephemeris in signals(curve, **settings)]


@pytest.mark.parametrize("period", [0.27, 0.9, 4.4, 11.0, 19.0])
@pytest.mark.parametrize("ratio", [0.06, 0.25])
def test_a_planet_is_found_once_at_its_own_period(period, ratio):
    (found,) = signals(with_planet(star(), period, 1502.1, ratio))
    assert found.period == pytest.approx(period, rel=1e-3)
    assert abs(found.offset(np.array([1502.1]))[0]) < 0.02


@pytest.mark.parametrize(
    "waves",
    [
        [(0.8, 0.03), (1.6, 0.01), (2.4, 0.002)],
        [(7.3, 0.01), (11.9, 0.02), (12.4, 0.006), (19.1, 0.004)],
        [(3.2 * k, 0.15 / k**2) for k in range(1, 7)],
    ],
    ids=["spots", "delta Scuti", "RR Lyrae"],
)
def test_a_shallow_planet_is_found_on_a_variable_star(waves):
    curve = with_planet(with_waves(star(), *waves), 3.37, 1501, 0.045)
    assert periods(curve)[0] == pytest.approx(3.37, rel=1e-3)


def test_noise_gives_one_signal():
    assert [len(signals(star(seed=seed))) for seed in range(8)] == [1] * 8


def test_three_planets_are_found_by_masking():
    curve = star(noise=3e-4)
    for period, epoch, ratio in [(2.1, 1500.7, 0.03), (4.31, 1501.5, 0.08), (9.7, 1503.3, 0.05)]:
        curve = with_planet(curve, period, epoch, ratio)
    assert sorted(periods(curve)) == pytest.approx([2.1, 4.31, 9.7], rel=1e-3)
    assert len(periods(curve, max_candidates=2)) == 2


@pytest.mark.parametrize(("phase", "ratio"), [(0.5, 0.17), (0.5, 0.07), (0.37, 0.12)])
def test_a_secondary_eclipse_belongs_to_its_primary(phase, ratio):
    curve = with_planet(with_planet(star(), 3.3, 1501, 0.2), 3.3, 1501 + phase * 3.3, ratio)
    (found,) = signals(curve)
    assert found.period == pytest.approx(3.3, rel=1e-3)
    assert abs(found.offset(np.array([1501.0]))[0]) < 0.02


def test_a_single_transit_gets_no_period():
    (found,) = signals(with_planet(star(), 70, 1508.2, 0.1))
    assert found.single and found.epoch == pytest.approx(1508.2, abs=0.02)


def test_sectors_years_apart_at_mixed_cadences():
    time = np.concatenate((1500 + np.arange(1250) / 48, 2240.004 + np.arange(18_000) / 720))
    assert periods(with_planet(star(time), 5.123456, 1502, 0.08)) == pytest.approx([5.123456], 2e-5)


def test_twenty_second_data():
    curve = star(1500 + np.arange(50_000) / 4320, noise=3e-3)
    assert periods(with_planet(curve, 1.7, 1500.4, 0.03)) == pytest.approx([1.7], rel=2e-3)


def test_a_glitch_does_not_hide_a_weaker_planet():
    curve = with_planet(star(), 2.9, 1501, 0.04)
    curve = replace(curve, flux=curve.flux - 0.02 * (np.abs(curve.time - 1520.1) < 0.06))
    assert pytest.approx(2.9, rel=2e-3) in periods(curve)


@pytest.mark.parametrize(("period", "expected"), [(2.5, 2.5), (0.45, 3 * 0.45)])
def test_period_range_gives_the_period_or_a_multiple_within_it(period, expected):
    detected_periods = periods(
        with_planet(star(), period, 1501, 0.1), period_min=1.0, period_max=4.0
    )
    assert detected_periods == pytest.approx([expected], rel=1e-3)


def test_period_above_period_max_gives_single_transits():
    ephemerides = signals(with_planet(star(), 6.2, 1501, 0.1), period_min=1.0, period_max=4.0)
    assert len(ephemerides) >= 3 and all(ephemeris.single for ephemeris in ephemerides)
    cycles = np.array([(ephemeris.epoch - 1501) / 6.2 for ephemeris in ephemerides])
    assert cycles == pytest.approx(cycles.round(), abs=0.003)


def test_deeper_eclipse_is_the_primary_though_the_longer_one_has_more_snr():
    curve = star()
    deep, long = Ephemeris(4.1, 1501.0, 0.07), Ephemeris(4.1, 1502.6, 0.3)
    dips = 0.03 * deep.in_transit(curve.time) + 0.02 * long.in_transit(curve.time)
    (primary,) = signals(replace(curve, flux=curve.flux - dips))
    assert primary.period == pytest.approx(4.1, rel=1e-3)
    assert abs(primary.offset(np.array([deep.epoch]))[0]) < 0.02
