"""Every feature, fitted value, check and score of the golden stars stays as it is stored."""

import numpy as np
import pytest

from dtvet.classify import sidra
from dtvet.classify.feature_versions import SOM_SHAPE, get_feature_names
from dtvet.classify.models import SOM_FEATURES
from tests.pipeline.golden import STARS, compute_columns, load_columns


@pytest.fixture(scope="module")
def expected_columns():
    return {key: values for name in STARS for key, values in load_columns(name).items()}


@pytest.mark.parametrize("star_name", STARS)
def test_analysis_matches_golden_values(star_name):
    actual, expected = compute_columns(star_name), load_columns(star_name)
    assert list(actual) == list(expected)
    for key in expected:
        assert actual[key] == expected[key], f"{key} changed; see tests/pipeline/golden.py"


@pytest.mark.parametrize(
    ("key", "verdict", "period_days", "radius_ratio"),
    [
        ("planet:1", "PC", 3.7, 0.07),
        ("binary:1", "FP", 2.9, None),
        ("two_planets:1", "PC", 9.7, 0.06),
        ("two_planets:2", "PC", 2.13, 0.035),
        ("pulsator:1", "PC", 4.37, 0.06),
        ("grazing:1", "FP", 5.0, None),
        ("single_transit:1", "PC", np.nan, 0.08),
        ("ground_based:1", "PC", 2.63, 0.11),
        ("noise:1", "FA", None, None),
    ],
)
def test_golden_values_agree_with_injected_signals(
    expected_columns, key, verdict, period_days, radius_ratio
):
    """A table that was rewritten from a faulty pipeline fails here."""
    values = expected_columns[key]
    assert values["verdict"] == verdict
    assert (values["scores.score"].expected > 0.5) == (verdict == "PC")
    assert period_days is None or period_days == values["fit.period_days"]
    if radius_ratio is not None:
        assert values["fit.radius_ratio"].expected == pytest.approx(radius_ratio, rel=0.1)


def test_every_feature_is_pinned_to_a_nonzero_value(expected_columns):
    """A feature that is always zero, NaN or within its tolerance of zero could be negated."""
    pinned_names = {
        name.removeprefix("feature.")
        for values in expected_columns.values()
        for name, value in values.items()
        if name.startswith("feature.") and value != 0 and np.isfinite(value.expected)
    }
    assert pinned_names == get_feature_names() - {SOM_SHAPE, *SOM_FEATURES, *sidra.FEATURES}
