from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from statsmodels.tsa.arima_process import arma_acovf, arma_generate_sample

from dtvet.ephemeris import Ephemeris
from dtvet.search.covariance import Covariance
from dtvet.search.noise import fit_noise
from dtvet.search.sampling import sample
from dtvet.search.spectrum import Spectrum
from dtvet.search.template import Filter
from tests.stars import nights, star, with_waves


@given(st.integers(0, 999), st.floats(0.3, 0.98), st.floats(0, 3))
def test_the_inverse_covariance_is_that_of_the_dense_matrix(seed, radius, angle):
    rng = np.random.default_rng(seed)
    polynomial = np.array([1, -2 * radius * np.cos(angle), radius**2])
    slot = np.union1d(0, np.flatnonzero(rng.random(120) > 0.25))
    share, values = rng.uniform(0.3, 2, slot.size), rng.normal(size=(slot.size, 3))
    lags = arma_acovf(polynomial, [1], 120, sigma2=0.25)
    dense = lags[np.abs(slot[:, None] - slot)] + np.diag(1.5 / share)
    covariance = Covariance(Spectrum(1.5, polynomial / 0.5), slot, share)
    expected = np.linalg.solve(dense, values)
    assert covariance.inverse(values) == pytest.approx(expected, abs=1e-6)
    assert covariance.inverse(values[:, 0]) == pytest.approx(expected[:, 0], abs=1e-6)


def test_pulsations_are_found_and_removed():
    quiet = star()
    noise = fit_noise(sample(with_waves(quiet, (3.71, 0.01), (17.3, 0.004), (17.9, 0.002))))
    ((_, stretch),) = noise.stretches
    assert np.sort(stretch.frequency) == pytest.approx([3.71, 17.3, 17.9], abs=0.003)
    assert np.std(noise.residual - quiet.flux) < 2e-4


def red_star():
    curve = star()
    draw = np.random.default_rng(5).standard_normal
    red = arma_generate_sample([1, -1.8, 0.85], [1], len(curve), 3e-4, draw, burnin=200)
    return replace(curve, flux=curve.flux + red)


def nightly_star():
    curve = star(nights())
    offsets = np.random.default_rng(5).normal(0, 1e-3, 200)
    return replace(curve, flux=curve.flux + offsets[(curve.time - 2456000.4).astype(int)])


@pytest.mark.parametrize("make", [star, red_star, nightly_star])
def test_noise_alone_has_a_snr_of_unit_variance(make):
    curve = make()
    matched = Filter(fit_noise(sample(curve)), np.nan)
    rng = np.random.default_rng(1)
    trials = [Ephemeris(p, curve.time[0] + rng.uniform(0, p), 0.1) for p in rng.uniform(1, 6, 400)]
    assert np.std([matched.match(trial).snr for trial in trials]) == pytest.approx(1, abs=0.15)
