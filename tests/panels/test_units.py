"""The units and bins that the panels share."""

import numpy as np
import pytest
from scipy import stats

from dtvet.panels.units import binned, bulk, flux_unit, time_name


@pytest.mark.parametrize(("depth", "name", "expected"), [(0.007, "ppm", 7000), (0.009, "%", 0.9)])
def test_flux_unit_converts_flux_and_ppm(depth, name, expected):
    unit = flux_unit(depth)
    assert unit.name == name
    assert (unit.of(1 - depth), unit.of_ppm(1e6 * depth)) == pytest.approx((-expected, expected))


@pytest.mark.parametrize(
    ("offset", "expected"),
    [(None, "days"), (0, "BJD"), (2457000, "BTJD"), (2454833, "BKJD"), (2450000, "JD − 2450000")],
)
def test_time_axis_label_names_offset(offset, expected):
    assert time_name(offset) == expected


def test_binned_returns_inverse_variance_means_centred_on_zero():
    x, y = np.array([-0.8, 0.4, 0.9, 1.2, 2.0]), np.array([1.0, 6.0, np.nan, 3.0, 5.0])
    bins = binned(x, y, 2.0, errors=np.array([1.0, 2, 1, 1, 1]))
    assert bins.x == pytest.approx([-0.2, 1.6]) and bins.y == pytest.approx([2.0, 4.0])


@pytest.mark.parametrize("point_count", [2, 9])
def test_binned_errors_equal_standard_error_of_mean(point_count):
    x = np.arange(4000.0).repeat(point_count)
    y = x + stats.norm(0, 3).rvs(x.size, random_state=0)
    assert binned(x, y, 1.0).error == pytest.approx(3 / np.sqrt(point_count), rel=0.04)


def test_bulk_trims_fraction_from_each_end():
    assert bulk(np.append(np.arange(100.0)[::-1], np.nan), 0.05).tolist() == [5, 94]
