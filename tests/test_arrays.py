from math import isnan, nan

import numpy as np
import pytest
from scipy.stats import median_abs_deviation

from dtvet.arrays import group_means, group_sums, median, point_noise, robust_std


@pytest.mark.parametrize("shape", [1, 2, 7, 10, (3, 4)])
def test_median_matches_numpy(shape):
    values = np.random.default_rng(0).normal(size=shape)
    assert median(values) == np.median(values)


def test_median_of_empty_array_is_nan():
    assert isnan(median(np.empty(0)))


def test_robust_std_matches_scipy():
    values = np.random.default_rng(0).gamma(2, size=101)
    assert robust_std(values) == pytest.approx(median_abs_deviation(values, scale="normal"), 1e-5)


def test_point_noise_ignores_a_trend_and_outliers():
    flux = np.random.default_rng(0).normal(0, 0.01, 200_000) + 0.05 * np.arange(200_000)
    flux[::5000] += 100
    assert point_noise(flux) == pytest.approx(0.01, rel=0.01)


def test_group_sums_and_means_handle_weights_and_empty_groups():
    group, values = np.array([2, 0, 2]), np.array([1.0, 5.0, 4.0])
    assert group_sums(group, values, 4).tolist() == [5, 0, 5, 0]
    np.testing.assert_equal(group_means(group, values), [5, nan, 2.5])
    weighted = group_means(group, values, np.array([0.25, 0.125, 0.5]), 4)
    np.testing.assert_equal(weighted, [5, nan, 3, nan])


def test_group_sums_of_empty_input_are_floats():
    assert group_sums(np.empty(0, int), np.empty(0), 2).dtype == np.float64
