from collections import Counter
from contextlib import suppress
from dataclasses import replace
from math import isinf, isnan, nan

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from dtvet.classify.dtarps_features import NAMES, TITLES, WEIGHTS, signal_features, star_features
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.lightcurve import Star
from dtvet.search import arima
from dtvet.search.tcf import tcf_periodogram
from tests.dtarps import PLANET, awkward_series, sector

SUN = Star(radius=1, logg=4.44, bp_rp=0.82, luminosity=1)


def features(series, ephemeris=PLANET, star=SUN):
    """Everything that can be had of a series, without the names' prefix."""
    model = noise = periodogram = None
    with suppress(SearchError):
        model = arima.select_arima(series)
        noise = arima.residuals(series, model)
        periodogram = tcf_periodogram(noise, 0.2, 100)
    continuum = periodogram and periodogram.continuum
    found = star_features(series, noise, star, 1e-3, periodogram)
    found |= signal_features(series, noise, model, continuum, star, ephemeris)
    assert tuple(found) == (*NAMES, "arimax_depth") == tuple(TITLES)
    return {name.removeprefix("dtarps_"): value for name, value in found.items()}


def unknown(found):
    return {name for name, value in found.items() if isnan(value)}


def test_the_weights_are_the_papers():
    assert len(set(NAMES)) == 37
    counts = Counter(round(weight, 3) for weight in WEIGHTS)
    assert counts == {0.027: 21, 0.054: 2, 0.081: 3, 0.108: 2, 0.135: 9}


def test_noise_features_agree_with_scipy():
    series = sector(depth=3e-3, spots=2e-3)
    flux, changes = series.values[np.isfinite(series.values)], np.diff(series.values)
    noise = arima.residuals(series, arima.select_arima(series)).values
    noise = noise[np.isfinite(noise)]
    chisq = [np.sum((x - np.median(x)) ** 2) / 1e-6 / (x.size - 1) for x in (flux, noise)]
    expected = {
        "flux_median": np.median(flux),
        "flux_chisq": chisq[0],
        "flux_skew": stats.skew(flux),
        "flux_kurtosis": stats.kurtosis(flux),
        "flux_tail_range": stats.iqr(flux, rng=(2, 98)) / stats.iqr(flux),
        "flux_outlier": np.max(flux - np.median(flux))
        / stats.median_abs_deviation(flux, scale="normal"),
        "diff_q01": np.nanquantile(changes, 0.01),
        "diff_q90": np.nanquantile(changes, 0.9),
        "resid_q10": np.quantile(noise, 0.1),
        "resid_q99": np.quantile(noise, 0.99),
        "resid_iqr": stats.iqr(noise),
        "iqr_ratio": stats.iqr(noise) / stats.iqr(flux),
        "chisq_ratio": chisq[1] / chisq[0],
    }
    found = features(series)
    assert {name: found[name] for name in expected} == pytest.approx(expected, rel=1e-5)


def test_fold_features_agree_with_scipy():
    series = sector()
    inside = PLANET.in_transit(series.time)
    series.values[~inside] = 1 + 0 * series.values[~inside]  # leaves nothing to detrend
    present = np.isfinite(series.values)
    dip, odd = series.values[inside & present], PLANET.cycle(series.time[inside & present]) % 2
    phase = PLANET.offset(series.time[present]) / PLANET.period + 0.5
    uniform = stats.goodness_of_fit(
        stats.uniform, phase, known_params={"loc": 0, "scale": 1}, n_mc_samples=1
    )
    welch = stats.ttest_ind(dip[odd == 1], dip[odd == 0], equal_var=False)
    found = features(series)
    assert found["phase_ad"] == pytest.approx(uniform.statistic)
    assert found["odd_even_logp"] == pytest.approx(np.log10(welch.pvalue))
    assert found["transit_logp"] == pytest.approx(np.log10(stats.ttest_1samp(dip, 1).pvalue))


def test_a_planet_stands_out_on_a_spotted_star():
    planet, nothing = features(sector(depth=3e-3, spots=1e-2)), features(sector(spots=1e-2))
    assert not unknown(planet)
    for name in ("tcf_snr", "transit_snr", "shape"):
        assert planet[name] > 8 > 4 > nothing[name]
    assert planet["transit_logp"] < -10 < -3 < nothing["transit_logp"]
    assert planet["odd_even_logp"] > -2
    assert planet["peaks_power"] > nothing["peaks_power"]
    assert planet["planet_radius"] == pytest.approx(9.73 * 3e-3**0.5, rel=0.25)


def test_a_binary_fails_the_odd_even_test():
    series = sector(depth=3e-3)
    series.values[replace(PLANET, period=2 * PLANET.period).in_transit(series.time)] -= 3e-3
    assert features(series)["odd_even_logp"] < -5


def test_what_is_not_known_is_nan():
    series = sector(depth=3e-3)
    guessed = features(series, star=Star(radius=1, assumed=("radius",)))
    assert unknown(guessed) == {"radius", "logg", "colour", "luminosity", "planet_radius"}
    single = features(series, replace(PLANET, period=nan))
    periodic = "period tcf_power tcf_snr phase_ad odd_even_logp duration_fraction planet_radius"
    assert unknown(single) == set(periodic.split())
    bare = star_features(None, None, SUN, nan, None)
    bare |= signal_features(None, None, None, None, SUN, PLANET)
    assert len(bare) - len(unknown(bare)) == 6


@given(
    awkward_series(),
    st.sampled_from([nan, 0.01, 0.09, 0.7, 30, 1e7]),
    st.floats(-5, 60),
    st.sampled_from([1e-4, 0.05, 0.3, 40]),
)
def test_any_series_gives_numbers_or_nan(series, period, epoch, duration):
    found = features(series, Ephemeris(period, epoch, duration))
    assert all(isinstance(value, float) and not isinf(value) for value in found.values())
