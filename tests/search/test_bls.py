import numpy as np
import pytest
from astropy.timeseries import BoxLeastSquares

import dtvet
from dtvet.ephemeris import Ephemeris
from dtvet.search.bls import STAR_FEATURES, Flattened, box_search, flatten, is_daily, orion_features
from dtvet.search.grid import Band
from dtvet.search.sampling import sample
from tests.stars import nights, star, with_planet, with_waves


def test_the_power_agrees_with_astropy():
    curve = with_planet(star(1500 + np.arange(3900) / 144), 3.1, 1501, 0.05)
    flat = Flattened(curve.time, curve.flux - curve.flux.mean(), curve.error**-2, False)
    band = Band(np.geomspace(1.3, 9, 3000), 1 / 144, np.array([10, 15, 20]))
    ours = box_search(flat, [band]).power()
    model = BoxLeastSquares(curve.time, curve.flux, curve.error)
    theirs = model.power(band.periods, band.durations, objective="snr").depth_snr ** 2
    assert abs(ours.argmax() - theirs.argmax()) <= 1
    assert ours.max() == pytest.approx(theirs.max(), rel=0.03)
    assert np.corrcoef(ours, theirs)[0, 1] > 0.995
    assert np.median(ours / theirs) == pytest.approx(1, abs=0.05)


def test_orion_statistics_agree_with_astropy_and_with_the_injected_tides():
    curve = with_planet(star(noise=2e-4), 3.1, 1501, 0.08)
    ephemeris = Ephemeris(3.1, 1501, 0.11)
    flux = curve.flux - 4e-4 * np.cos(4 * np.pi * (curve.time - 1501) / 3.1)
    flat = Flattened(curve.time, flux - flux.mean(), curve.error**-2, False)
    found = orion_features(flat, ephemeris, dict.fromkeys(STAR_FEATURES, np.nan))
    model = BoxLeastSquares(curve.time, flux, curve.error)
    depth, error = model.compute_stats(3.1, 0.9 * 0.11, 1501)["depth"]
    assert found["orion_delta_chisq"] == pytest.approx((depth / error) ** 2, rel=1e-6)
    assert found["orion_amp_ellipse"] == pytest.approx(-4e-4, rel=0.1)


def test_nightly_data_give_five_distinct_peaks_and_none_at_the_day():
    curve = with_planet(star(nights(), noise=4e-3), 2.63, 2456001, 0.1)
    curve = with_waves(curve, (1.0, 0.003))
    assert flatten(sample(curve)).nightly
    periods = np.array([peak.ephemeris.period for peak in dtvet.bls_search(curve).peaks])
    assert periods.size == 5 and periods[0] == pytest.approx(2.63, rel=1e-3)
    assert not any(map(is_daily, periods)) and is_daily(0.9973) and is_daily(0.5)
    assert np.diff(np.log(np.sort(periods))).min() > 0.002


def test_the_hatsouth_planet_is_among_the_five_peaks(data):
    peaks = dtvet.bls_search(dtvet.read(data / "known" / "HAT-579-0051858.fits")).peaks
    assert any(peak.ephemeris.period == pytest.approx(3.584, rel=1e-3) for peak in peaks)
