"""The random stars, hosts and signals cover the ranges that docs/classifiers.md states."""

import numpy as np
import pytest

from dtvet.arrays import point_noise
from dtvet.lightcurve import Star
from dtvet.paths import resource
from dtvet.simulate import five_classes, sampling
from dtvet.simulate.signals import observed_epoch, random_period
from dtvet.simulate.smote import ans_smote, kepler_transits
from dtvet.simulate.stars import catalogued, dwarf, random_star
from dtvet.simulate.trials import KINDS

HOST = five_classes.white_star(np.random.default_rng(0), 3e-4, 27)
NOISE = point_noise(HOST.flux)
SUN = dwarf(1.0)
EARTHS_PER_JUPITER = 11.21


def draw_signals(kind, count=300, star=SUN):
    rng = np.random.default_rng(1)
    return [signal for _ in range(count) if (signal := KINDS[kind](HOST, star, rng))]


def assert_spans(values, low, high, tolerance=0.2):
    """Assert that values lie in [low, high] and come within a relative tolerance of both."""
    assert low * 0.999 <= min(values) < low * (1 + tolerance)
    assert high * (1 - tolerance) < max(values) <= high * 1.001


def test_random_period_mostly_repeats_within_the_baseline():
    rng = np.random.default_rng(0)
    periods = [random_period(HOST, rng) for _ in range(4000)]
    assert_spans(periods, 0.2, 100, 0.05)
    counts, _ = np.histogram(periods, (0.2, 0.6, 0.55 * HOST.baseline, 100))
    assert counts / 4000 == pytest.approx((0.07, 0.84, 0.09), abs=0.015)


def test_observed_epoch_falls_within_an_exposure():
    rng, curve = np.random.default_rng(0), HOST.select(np.array([5, 900]))
    offsets = [np.abs(curve.time - observed_epoch(curve, rng)).min() for _ in range(100)]
    assert 0.45 < 48 * max(offsets) <= 0.5


def test_planet_snr_spans_6_to_100():
    snr = [signal.snr(NOISE) for signal in draw_signals("planet")]
    assert min(snr) >= 5
    assert np.percentile(snr, (3, 99)) == pytest.approx((6.4, 95), rel=0.15)


def test_giant_radius_spans_the_documented_range():
    radii = [s.radius_earth / EARTHS_PER_JUPITER for s in draw_signals("giant", star=dwarf(1.3))]
    assert_spans(radii, 0.65, 2.0, 0.03)


def test_ngts_planet_spans_the_papers_depths_and_periods():
    signals = draw_signals("ngts")
    assert_spans([(signal.radius_earth / 109.08) ** 2 for signal in signals], 0.001, 0.02)
    assert_spans([signal.period for signal in signals], 0.35, 20, 0.5)
    assert min(signal.snr(NOISE) for signal in signals) >= 5


def test_census_planet_spans_1_to_20_earth_radii_at_any_snr():
    signals = draw_signals("census", star=dwarf(1.3))
    assert_spans([signal.radius_earth for signal in signals], 1, 20)
    assert_spans([signal.period for signal in signals], 0.5, HOST.baseline)
    assert min(signal.snr(NOISE) for signal in signals) < 2


def test_kepler_planet_has_the_duration_and_depth_of_a_table_row():
    table, signals = kepler_transits(), draw_signals("kepler", 60)
    rows = np.array([table[table[:, 0] == signal.period][0] for signal in signals])
    assert len(signals) > 10
    assert [signal.duration for signal in signals] == pytest.approx(rows[:, 1], rel=0.02)
    assert np.median([signal.depth for signal in signals] / rows[:, 2]) == pytest.approx(1)


def test_kepler_transits_keep_the_medians_of_the_parent_table():
    parents = np.loadtxt(resource("kepler_transits.csv"), delimiter=",")  # days, hours, ppm
    assert kepler_transits().shape == (10_850, 3)
    medians = np.median(kepler_transits(), axis=0) * (1, 24, 1e6)
    assert medians == pytest.approx(np.median(parents, axis=0), rel=0.03)


def test_smote_interpolates_towards_neighbours_within_the_common_radius():
    # The most isolated point, 10, has its second neighbour at 2: the radius is 8.
    minority = np.array([[0.0], [1.0], [2.0], [3.0], [10.0]])
    points = ans_smote(minority, 5000, np.random.default_rng(0)).reshape(-1, 5)
    assert points.min(axis=0) == pytest.approx([0, 0, 0, 0, 2], abs=0.1)
    assert points.max(axis=0) == pytest.approx([3, 3, 10, 10, 10], abs=0.1)


def test_blend_is_diluted_to_snr_10_to_160():
    assert_spans([signal.snr(NOISE) for signal in draw_signals("blend")], 10, 160)


def test_contact_binary_has_two_minima_per_period():
    signals = draw_signals("contact", 100)
    assert_spans([signal.period for signal in signals], 0.22, 1.2, 0.1)
    for signal in signals:
        phase = 2 * np.pi * (HOST.time - signal.epoch) / signal.period
        assert np.corrcoef(signal.dip, np.cos(2 * phase))[0, 1] > 0.9
        assert signal.duration == signal.period / 4


def test_eccentric_binary_period_is_at_least_36_hours():
    assert_spans([signal.period for signal in draw_signals("eccentric")], 1.5, 100, 0.3)


@pytest.mark.parametrize(("radius", "possible"), [(0.28, False), (0.29, True)])
def test_circular_binary_needs_room_for_a_stellar_companion(radius, possible):
    assert bool(draw_signals("circular", 10, dwarf(radius))) is possible


@pytest.mark.parametrize(
    ("kind", "low", "high"), [("sinusoid", 0.15, 8), ("spots", 0.25, 15), ("pulsator", 0.06, 4)]
)
def test_variable_period_spans_its_range(kind, low, high):
    assert_spans([signal.period for signal in draw_signals(kind, 100)], low, high)


def test_random_star_is_a_consistent_m_to_a_dwarf_or_subgiant():
    rng = np.random.default_rng(0)
    stars = [random_star(rng) for _ in range(2000)]
    radius, mass, logg = np.array([(star.radius, star.mass, star.logg) for star in stars]).T
    assert 10**logg == pytest.approx(27_420 * mass / radius**2, rel=1e-3)  # cm/s2
    assert_spans(radius, 0.13, 2.2 * 2.2)
    assert np.mean(radius < 0.6) == pytest.approx(0.17, abs=0.02)
    assert_spans([star.mag for star in stars], 7.5, 13.5, 0.01)


def test_catalogued_star_has_unbiased_errors_and_often_no_mass():
    rng, star = np.random.default_rng(0), Star(teff=5000, logg=4.5, radius=0.8, mass=0.75)
    listed = [catalogued(star, rng) for _ in range(2000)]
    errors = np.array(
        [(np.log(s.radius / 0.8), np.log(s.teff / 5000), s.logg - 4.5) for s in listed]
    )
    mixture = np.sqrt(0.94 + 0.06 * 3**2)  # 6% of entries have three times the error
    assert errors.std(axis=0) == pytest.approx(mixture * np.array([0.06, 0.02, 0.08]), rel=0.08)
    assert errors.mean(axis=0) == pytest.approx(0, abs=0.006)
    complete = [s for s in listed if s.mass > 0]
    assert len(complete) / 2000 == pytest.approx(0.3, abs=0.03)
    first = complete[0]
    assert first.luminosity == pytest.approx(first.radius**2 * (first.teff / 5772) ** 4)


@pytest.mark.parametrize(("days", "gap_interval"), [(54.8, 13.7), (120, 31)])
def test_space_star_has_requested_noise_and_downlink_gaps(days, gap_interval):
    curve = sampling.space_star(np.random.default_rng(0), days, 0.02, 4e-4)
    assert point_noise(curve.flux) == pytest.approx(4e-4, rel=0.06)
    assert (set(curve.error), set(curve.exposure)) == ({4e-4}, {0.02})
    steps = np.diff(curve.time)
    assert steps[steps > 0.5] == pytest.approx([1.1] * 3, abs=0.07)
    gap_ends = curve.time[1:][steps > 0.5] - curve.time[0]
    assert gap_ends == pytest.approx(gap_interval * np.arange(1, 4), abs=0.05)


def test_ground_star_is_observed_about_the_meridian_on_clear_nights():
    curve = sampling.ground_star(np.random.default_rng(0), 200, 0.01, 2e-3)
    night, hour_angle = np.divmod(curve.time - sampling.START, 0.99727)  # sidereal days
    assert np.abs(hour_angle - 0.2).max() == pytest.approx(0.19, abs=0.005)
    assert np.unique(night).size == pytest.approx(120, abs=20)
    assert (night[0], night[-1]) == (0, 199)
    assert point_noise(curve.flux) == pytest.approx(np.median(curve.error), rel=0.15)


def test_paper_star_adds_its_signal_to_white_noise_of_1_to_5_per_cent():
    rng = np.random.default_rng(0)
    stars = [five_classes.paper_star("variable", rng) for _ in range(100)]
    assert_spans([curve.error[0] for curve, _ in stars], 0.01, 0.05, 0.1)
    assert_spans([np.ptp(signal.flux) / 2 for _, signal in stars], 0.01, 0.1, 0.3)
    for curve, signal in stars:
        assert np.std(curve.flux - signal.flux) == pytest.approx(curve.error[0], rel=0.08)


def test_survey_star_error_grows_with_the_root_of_the_magnification():
    star = five_classes.survey_star("microlensing", HOST, np.random.default_rng(0))
    magnification, error_ratio = star.flux / HOST.flux, star.error / HOST.error
    assert np.median(star.flux) == pytest.approx(1) and magnification.max() > 1.2
    np.testing.assert_allclose(
        error_ratio / error_ratio[0], (magnification / magnification[0]) ** 0.5
    )


def test_giant_radius_ratio_is_limited_on_a_small_star():
    signals = draw_signals("giant", star=dwarf(0.3))
    assert max(s.radius_earth for s in signals) / 109.08 / 0.3 == pytest.approx(0.345, abs=0.005)


def test_giant_orbits_beyond_its_tidal_limit():
    periods = [signal.period for signal in draw_signals("giant", 1000)]
    assert 4.208 * min(periods) ** (2 / 3) >= 2.2  # a/R*


@pytest.mark.parametrize("kind", ["circular", "twin"])
def test_detached_binary_is_drawn_only_if_it_shows(kind):
    host, rng = five_classes.white_star(np.random.default_rng(0), 0.1, 27), np.random.default_rng(1)
    signals = filter(None, (KINDS[kind](host, SUN, rng) for _ in range(500)))
    snr = [signal.snr(point_noise(host.flux)) for signal in signals]
    assert min(snr) > 3.5  # 7, diluted by at most half
    assert np.sum(np.less(snr, 6)) < np.sum(np.less(snr, 7.5)) / 4
