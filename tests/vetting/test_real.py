"""Real planets and binaries, vetted at their catalogue periods."""

import numpy as np
import pytest

from dtvet.ephemeris import Ephemeris
from dtvet.vetting.examine import examine
from dtvet.vetting.verdict import verdict
from tests.catalogued import giant_errors, prepared, vetted


def test_wasp_18_b_is_a_planet_candidate_with_its_occultation(data):
    curve = prepared(data / "known" / "TIC100100827.fits")
    found = vetted(curve, period=0.94145, hours=2.2)
    assert found.secondary.offset == pytest.approx(0.47, abs=0.03)
    assert found.secondary.snr > 4
    assert verdict(found.checks, found.features) == "PC"


def test_real_giants_have_their_catalogue_depths_and_durations(data):
    depth, duration = np.median(np.abs(giant_errors(data, 25)), axis=0)
    assert depth < 0.07
    assert duration < 0.07


def test_four_years_of_kepler_20_c(data):
    curve = prepared(data / "known" / "KIC6850504.fits")
    epoch = 2454971.6076 - curve.time_offset
    found = examine(curve, Ephemeris(10.8545, epoch + 0.001, 0.13))
    assert found.fit.period_days.value == pytest.approx(10.85409, rel=2e-5)
    assert verdict(found.checks, found.features) == "PC"
