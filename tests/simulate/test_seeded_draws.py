"""A seed gives the same simulation in every release, so that published trials can be repeated."""

import json

import pytest

from tests.simulate.seeded_draws import DRAWS, EXPECTED_PATH, compute_checksum


@pytest.mark.parametrize("name", DRAWS)
def test_seeded_draws_match_stored_checksum(name):
    expected = json.loads(EXPECTED_PATH.read_text())[name]
    assert compute_checksum(name) == pytest.approx(expected, abs=1e-5)
