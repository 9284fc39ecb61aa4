"""Injection into a host, the changes made to hosts, and the recovery rule."""

from dataclasses import replace
from math import isnan, nan

import numpy as np
import pytest
from astropy.io import fits

from dtvet.arrays import point_noise
from dtvet.ephemeris import Ephemeris
from dtvet.io.read import read_file
from dtvet.lightcurve import LightCurve, Pixels, Segment, Star
from dtvet.simulate.five_classes import white_star
from dtvet.simulate.signals import Signal
from dtvet.simulate.survey import demo_trial, write_demo_survey, write_trial
from dtvet.simulate.trials import Conditions, Trial, make_trial

STAR = Star(teff=5772, radius=1.0, mass=1.0, mag=9.5, ra=10.0, dec=-20.0)
HOST = replace(white_star(np.random.default_rng(0), 4e-4, 27), star=STAR)


def inject_signal(kind, host=HOST, seed=0, **probabilities):
    return make_trial(host, kind, np.random.default_rng(seed), Conditions(**probabilities))


def divide_by_median(flux):
    return flux / np.median(flux)


def make_box_trial(*ephemerides, exposure=0.001):
    time = np.arange(0, 30, 0.001)
    ones = np.ones(time.size)
    signals = (Signal(1 - 0.002 * (time < 1), *ephemeris) for ephemeris in ephemerides)
    return Trial(LightCurve(time, ones, ones, exposure * ones), "multi", tuple(signals), 1, 5e-4)


@pytest.mark.parametrize("flux_fraction", [1.0, 0.4])
def test_make_trial_dilutes_the_signal_by_the_stars_flux_fraction(flux_fraction):
    trial = inject_signal("giant", replace(HOST, star=replace(STAR, flux_share=flux_fraction)))
    aperture = flux_fraction * trial.signals[0].flux + (1 - flux_fraction)
    np.testing.assert_allclose(trial.curve.flux, divide_by_median(HOST.flux * aperture))
    assert trial.noise == pytest.approx(4e-4, rel=0.05)
    assert trial.spread == pytest.approx(1.349 * 4e-4, rel=0.05)


def test_untouched_trial_keeps_the_host_and_inverted_trial_reflects_it():
    np.testing.assert_allclose(inject_signal("untouched").curve.flux, divide_by_median(HOST.flux))
    np.testing.assert_allclose(
        inject_signal("inverted").curve.flux, divide_by_median(2 - HOST.flux)
    )
    assert inject_signal("untouched").curve.star == STAR


def test_multi_trial_injects_two_or_three_separated_planets():
    trials = [inject_signal("multi", seed=seed) for seed in range(20)]
    assert {2, 3} <= {len(trial.signals) for trial in trials} <= {1, 2, 3}
    for trial in trials:
        product = np.prod([signal.flux for signal in trial.signals], axis=0)
        np.testing.assert_allclose(trial.curve.flux, divide_by_median(HOST.flux * product))
        periods = np.array([signal.period for signal in trial.signals])
        direction = 1 if periods[0] < HOST.baseline / 6 else -1
        assert np.all((periods[1:] / periods[:-1]) ** direction >= 1.3)


def test_make_trial_returns_none_for_planet_of_a_giant_star():
    assert inject_signal("giant", replace(HOST, star=Star(teff=4500, radius=60, mass=1.5))) is None


def test_host_without_radius_gets_a_random_star_at_its_own_position():
    host = replace(HOST, star=Star(ra=10.0, dec=-20.0, flux_share=0.8))
    first, second = (inject_signal("untouched", host, seed).curve.star for seed in (0, 1))
    assert 0 < first.known("radius") != second.known("radius") > 0
    assert (first.ra, first.dec, first.flux_share) == (10, -20, 0.8)


def test_no_parameters_condition_keeps_only_magnitude_position_and_dilution():
    host = replace(HOST, star=replace(STAR, flux_share=0.8))
    star = inject_signal("planet", host, no_parameters=1).curve.star
    assert (star.mag, star.ra, star.dec, star.flux_share) == (9.5, 10, -20, 0.8)
    assert np.isnan([star.teff, star.radius, star.mass]).all()


@pytest.mark.parametrize(("kind", "low", "high"), [("blend", 0.1, 2.5), ("giant", 0.005, 0.4)])
def test_centroid_shift_is_the_dip_times_the_source_offset(kind, low, high):
    zeros = np.zeros(len(HOST))
    extras = {"centroid_col": zeros + 5, "centroid_row": zeros, "background": zeros + 7}
    host, offsets = replace(HOST, extras=extras | {"flux_small": zeros}), []
    for seed in range(40):
        trial = inject_signal(kind, host, seed, centroids=1)
        result, dip = trial.curve.extras, trial.signals[0].dip
        shift = np.hypot(result["centroid_col"] - 5, result["centroid_row"])
        offsets.append(shift[dip.argmax()] / dip.max())
        np.testing.assert_allclose(shift, offsets[-1] * np.abs(dip), atol=1e-12)
        assert result.keys() == extras.keys() and set(result["background"]) == {7}
    assert low <= min(offsets) < 1.6 * low and high / 1.6 < max(offsets) <= high


@pytest.mark.parametrize(("minutes", "expected_minutes"), [(10, 30), (20, 20)])
def test_binned_condition_bins_only_short_exposures(minutes, expected_minutes):
    host = replace(HOST, time=HOST.time * minutes / 30, exposure=HOST.exposure * minutes / 30)
    curve = inject_signal("untouched", host, binned=1).curve
    assert 1440 * np.median(curve.exposure) == pytest.approx(expected_minutes)


@pytest.mark.parametrize(("segment_count", "expected_dumps"), [(1, {2, 25}), (2, {2})])
def test_disturbed_condition_reverses_only_single_segment_hosts(segment_count, expected_dumps):
    segments = (Segment("", "", "", 0, 27),) * segment_count
    host = replace(HOST, dumps=np.array([2.0]), extras={"background": HOST.time}, segments=segments)
    curves = [inject_signal("untouched", host, seed, disturbed=1).curve for seed in range(12)]
    assert {round(curve.dumps[0]) for curve in curves} == expected_dumps
    for curve in curves:
        original_time = curve.extras["background"]
        expected = original_time if curve.dumps[0] == 2 else HOST.time[-1] - original_time
        np.testing.assert_allclose(curve.time, expected)
        assert 0.84 * len(HOST) <= len(curve) < len(HOST)
        assert np.std(curve.flux) == pytest.approx(curve.error[0], rel=0.06)


def test_flattened_condition_removes_the_hosts_trend():
    host = replace(HOST, flux=HOST.flux * (1 + 0.005 * np.sin(0.5 * HOST.time)))
    for seed in range(4):
        flux = inject_signal("untouched", host, seed, flattened=1).curve.flux
        assert np.std(flux) == pytest.approx(point_noise(HOST.flux), rel=0.15)


def test_effective_snr_follows_equation_8_of_melton():
    trial = make_box_trial((3.0, 1.0, 0.12), (7.0, 2.0, 0.5))
    assert trial.effective_snr == pytest.approx(0.002 / 5e-4 * np.sqrt(30_000 * 0.12 / 3))


@pytest.mark.parametrize(
    ("period", "epoch", "expected_index"),
    [
        (3.0, 1.0, 0),
        (7.0, 2.5, 1),
        (3.0, 1.058, 0),  # 42% of each transit overlaps
        (3.0, 1.062, -1),  # 38%
        (6.0, 1.04, 0),  # 60% of every second transit
        (1.5, 1.04, 0),
        (6.0, 1.048, -1),
        (3.0, 2.5, -1),  # the secondary eclipse
        (9.0, 1.0, -1),  # other harmonics are not aliases
        (1.0, 1.0, -1),
        (nan, 1.0, -1),  # one of ten transits
    ],
)
def test_recovered_requires_overlap_at_the_period_its_half_or_double(period, epoch, expected_index):
    trial = make_box_trial((3.0, 1.0, 0.1), (7.0, 2.5, 0.1))
    assert trial.recovered(Ephemeris(period, epoch, duration=0.9)) == expected_index


@pytest.mark.parametrize(
    ("period", "epoch", "expected_index"),
    [(nan, 10.033, 0), (nan, 10.037, -1), (50.4, 10.05, 0), (50.6, 10.05, -1)],
)
def test_recovered_requires_more_overlap_without_the_period(period, epoch, expected_index):
    trial = make_box_trial((50.0, 10.0, 0.1))
    assert trial.recovered(Ephemeris(period, epoch, 0.1)) == expected_index


def test_recovered_widens_short_transits_to_three_exposures_and_skips_variables():
    trial = make_box_trial((3.0, 1.0, nan), (3.0, 1.0, 0.01), exposure=0.1)
    assert [trial.recovered(Ephemeris(3.0, epoch, 0.01)) for epoch in (1.17, 1.19)] == [1, -1]


def test_write_trial_keeps_the_curve_the_star_and_the_truth(tmp_path):
    host = replace(HOST, time=HOST.time + 1500, star=replace(STAR, logg=4.4, mass=0.9))
    host = replace(host, time_offset=2457000.5, extras={"background": HOST.time + 1})
    trial, path = inject_signal("giant", host, centroids=1), tmp_path / "trial.fits"
    write_trial(trial, path)
    curve, header, signal = read_file(path), fits.getheader(path), trial.signals[0]
    assert curve.time + curve.time_offset == pytest.approx(host.time + 2457000.5, abs=1e-7)
    np.testing.assert_allclose(curve.error, host.error, rtol=1e-5)
    for name in ("centroid_col", "centroid_row", "background"):
        np.testing.assert_allclose(curve.extras[name], trial.curve.extras[name], rtol=1e-5)
    keys = ("TEFF", "LOGG", "RADIUS", "MASS", "TESSMAG", "RA_OBJ", "DEC_OBJ", "SIMPER", "SIMEPOCH")
    expected = (5772, 4.4, 1, 0.9, 9.5, 10, -20, signal.period, signal.epoch)
    assert [header[key] for key in keys] == pytest.approx(expected)
    assert header["SIMKIND"] == "giant"


def test_write_demo_survey_uses_the_seed_and_reports_progress(tmp_path):
    calls = []
    paths = write_demo_survey(tmp_path / "new", 3, 5, lambda *call: calls.append(call))
    assert [path.name for path in paths] == ["SIM0001.fits", "SIM0002.fits", "SIM0003.fits"]
    assert calls == [(1, 3), (2, 3), (3, 3)]
    periods = [fits.getheader(path).get("SIMPER", nan) for path in paths]
    assert periods[0] == pytest.approx(demo_trial(0, 5).signals[0].period) and isnan(periods[2])
    assert periods[0] != pytest.approx(demo_trial(0).signals[0].period)


def test_make_trial_drops_pixels_which_lack_the_signal():
    pixels = Pixels(HOST.time, np.ones((len(HOST), 1, 1)), np.ones((1, 1), bool), (0, 0), 21)
    assert inject_signal("giant", replace(HOST, pixels=(pixels,))).curve.pixels == ()


def test_momentum_dumps_stay_sorted_when_time_is_reversed():
    host = replace(HOST, dumps=np.array([2.0, 5.0]))
    curves = [inject_signal("untouched", host, seed, disturbed=1).curve for seed in range(8)]
    assert {tuple(curve.dumps.round()) for curve in curves} == {(2, 5), (22, 25)}
