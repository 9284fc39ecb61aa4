"""Each function of the Python API uses every argument that it is given."""

from dataclasses import replace

import numpy as np
import pytest

import dtvet
from dtvet.classify.models import load_models
from tests.stars import star, with_planet

CURVE = with_planet(star(noise=5e-4), 3.7, 1501.2, 0.07)
EPHEMERIS = dtvet.Ephemeris(3.7, 1501.2, 0.12)
#: One transit is replaced by a deep dip, and its errors say that those points are worthless.
IS_CORRUPT = np.abs(CURVE.time - 1508.6) < 0.1
CORRUPT_ARRAYS = CURVE.time, CURVE.flux - 0.01 * IS_CORRUPT, np.where(IS_CORRUPT, 0.03, 5e-4)


def analyse_first_candidate(*arrays, **options):
    return dtvet.analyse(*arrays, **options).candidates[0]


def vet_known_ephemeris(*arrays, **options):
    return dtvet.vet(*arrays, ephemeris=EPHEMERIS, **options)


def test_clean_keeps_the_given_errors():
    error = np.linspace(4e-4, 6e-4, len(CURVE))
    cleaned = dtvet.clean(CURVE.time, CURVE.flux, error)
    assert cleaned.error == pytest.approx(np.interp(cleaned.time, CURVE.time, error), rel=1e-2)


@pytest.mark.parametrize("get_candidate", [analyse_first_candidate, vet_known_ephemeris])
def test_fit_weights_points_by_the_given_errors(get_candidate):
    time, corrupt_flux, error = CORRUPT_ARRAYS
    depth_ppm = get_candidate(time, corrupt_flux, error).fit.depth_ppm
    expected_ppm = get_candidate(time, CURVE.flux, error).fit.depth_ppm
    assert depth_ppm == pytest.approx(expected_ppm, rel=0.01)


@pytest.mark.parametrize("get_candidate", [analyse_first_candidate, vet_known_ephemeris])
def test_given_star_and_models_are_used(get_candidate):
    constant_models = replace(load_models(), score=load_models().score.rescaled(0, np.log(3)))
    candidate = get_candidate(CURVE, star=dtvet.Star(radius=2.0), models=constant_models)
    assert candidate.scores.score == pytest.approx(0.75, abs=1e-4)
    expected_radius = 2.0 * 109.08 * candidate.fit.radius_ratio.value
    assert candidate.fit.radius_earth.value == pytest.approx(expected_radius, rel=1e-2)


@pytest.mark.parametrize("search", [dtvet.whitened_search, dtvet.tcf_search, dtvet.bls_search])
def test_search_covers_the_given_period_range(search):
    periods = search(CURVE, period_min=2, period_max=5).period
    assert periods[[0, -1]] == pytest.approx([2, 5], rel=0.01)


def test_read_applies_the_given_options(tmp_path):
    path = tmp_path / "star.csv"
    path.write_text(
        "t,a,b\n" + "".join(f"{index / 48},7,{10 + index % 2}\n" for index in range(60))
    )
    options = {"time_column": "t", "value_column": "b", "value_kind": "magnitude"}
    curve = dtvet.read(path, time_offset=2457000, **options)
    assert curve.time_offset == 2457000
    assert curve.flux[1] / curve.flux[0] == pytest.approx(10**-0.4)
