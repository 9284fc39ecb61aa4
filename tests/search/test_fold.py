import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from dtvet.search.fold import Boxes, fold_power


def plain(widths):
    widths = np.array(widths)
    return Boxes(widths, np.ones(widths.size), np.zeros(widths.size), np.zeros(widths.size))


def slow_power(signal, weight, period, boxes, total):
    """Every box in turn. A whole-numbered period needs no rounding of the cycles' starts."""
    phase = np.arange(signal.size) % period
    best = -np.inf
    for width, scale, bias in zip(boxes.widths, boxes.scale, boxes.bias, strict=True):
        for first in range(period):
            inside = (phase - first) % period < width
            s, w = max(signal[inside].sum(), 0), weight[inside].sum()
            best = max(best, s * s / max(w * (1 - w / total), 1e-9) * scale + bias)
    return best


@given(st.integers(0, 999), st.integers(30, 700), st.integers(20, 150), st.booleans())
def test_the_fold_agrees_with_its_slow_twin(seed, size, period, fitted_mean):
    rng = np.random.default_rng(seed)
    weight = rng.uniform(0.5, 2, size) * (rng.random(size) > 0.2)
    signal = rng.normal(size=size) * np.sqrt(weight)
    total = weight.sum() if fitted_mean else np.inf
    boxes = Boxes(np.array([1, 3, 7]), rng.uniform(0.5, 2, 3), -rng.random(3), np.zeros(3))
    (found,) = fold_power(signal, weight, np.array([float(period)]), boxes, total)
    assert found == pytest.approx(slow_power(signal, weight, period, boxes, total), 1e-4, 1e-4)


@given(st.integers(0, 999), st.floats(12, 400), st.integers(4000, 30_000), st.booleans())
def test_shared_partial_folds_keep_a_signal(seed, period, size, long_gap):
    index = np.arange(size)
    weight = np.ones(size) * ~(long_gap & (np.abs(index / size - 0.5) < 0.3))
    signal = weight * ((index + seed) % period < 6)
    periods = period * (1 + np.arange(-150, 50) / size)
    power = fold_power(signal, weight, periods, plain([4, 6, 8]))
    assert abs(power.argmax() - 150) <= 2
    assert 0.7 * signal.sum() < power.max() <= 1.001 * signal.sum()
