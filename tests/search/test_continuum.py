import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.nonparametric.smoothers_lowess import lowess

from dtvet.errors import SearchError
from dtvet.search.continuum import fit_continuum, peak_indices

GRIDS = {
    "log": np.geomspace(0.2, 30, 5000),
    "cube root": np.linspace(0.2 ** (-1 / 3), 30 ** (-1 / 3), 20_000) ** -3,
    "linear": np.linspace(0.2, 30, 200_000),
}


@pytest.mark.parametrize("grid", GRIDS)
def test_trend_and_scatter_ignore_peaks(grid):
    period, rng = GRIDS[grid], np.random.default_rng(1)
    level, scatter = 20 + 4 * np.log(period), 1 + period**0.3
    power = level + scatter * rng.normal(size=period.size)
    power[rng.random(period.size) < 0.02] += 500
    power[::97] = np.nan
    continuum = fit_continuum(period, power)
    assert np.abs(continuum.snr(period, level)).max() < 0.45
    assert continuum.scatter == pytest.approx(1 + continuum.period**0.3, rel=0.3)


def test_trend_agrees_with_statsmodels():
    period, x = GRIDS["log"], np.log(GRIDS["log"])
    power = 10 + 3 * np.sin(x) + np.random.default_rng(2).exponential(size=x.size)
    expected = lowess(power, x, frac=0.06, it=3, delta=0.02, return_sorted=False)
    assert np.std(fit_continuum(period, power).level_at(period) - expected) < 0.1


@given(st.lists(st.sampled_from([0.0, 1.0, 2.5, 1e9]), min_size=1, max_size=60))
def test_scatter_is_positive_for_any_power(power):
    continuum = fit_continuum(np.geomspace(1, 9, len(power)), np.array(power))
    assert np.isfinite(continuum.level).all()
    assert (continuum.scatter > 0).all()
    assert (np.diff(continuum.period) > 0).all()


def test_an_empty_periodogram_is_refused():
    with pytest.raises(SearchError, match="empty"):
        fit_continuum(np.array([1.0, 2.0]), np.full(2, np.nan))


def test_peaks_are_distinct_and_ranked():
    period = np.arange(100, 1001) / 100
    height = np.full(period.size, np.nan)
    for days, value in {1.0: 4, 3.0: 9, 3.02: 8, 6.0: 7, 10.0: 5}.items():
        height[period == days] = value
    assert period[peak_indices(period, height, 9, 27)].tolist() == [3, 6, 10, 1]
    assert period[peak_indices(period, height, 2, 1000)].tolist() == [3, 3.02]
