from dataclasses import asdict
from math import inf, nan

import pytest

from dtvet.errors import UsageError
from dtvet.settings import Settings


def test_default_settings():
    assert asdict(Settings()) == {
        "period_min": 0.2,
        "period_max": 100,
        "duration_max_hours": 16,
        "searches": ("whitened", "tcf", "bls"),
        "max_candidates": 8,
        "further_snr": 7,
        "paper_tcf_grid": False,
        "thresholds": {},
    }


@pytest.mark.parametrize(
    ("name", "valid", "invalid", "message"),
    [
        ("period_min", 0.001, 0, "period"),
        ("period_min", 99.9, 100, "period"),
        ("period_max", 1e6, inf, "period"),
        ("period_max", 0.21, nan, "period"),
        ("duration_max_hours", 0.5, 0.49, "duration"),
        ("duration_max_hours", 240, 240.1, "duration"),
        ("searches", ("bls",), (), "searches"),
        ("searches", ("tcf", "bls"), ("bls", "tls"), "searches"),
        ("max_candidates", 1, 0, "candidates"),
        ("further_snr", 0.1, 0, "further"),
        ("further_snr", 50, nan, "further"),
    ],
)
def test_settings_raises_just_outside_valid_range(name, valid, invalid, message):
    assert getattr(Settings(**{name: valid}), name) == valid
    with pytest.raises(UsageError, match=message):
        Settings(**{name: invalid})
