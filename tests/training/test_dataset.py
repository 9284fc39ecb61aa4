"""Training sets: validation, selection, concatenation and their file."""

from dataclasses import replace

import numpy as np
import pytest

from dtvet.errors import DtvetError
from dtvet.training.dataset import concatenate, load_set, save_set
from tests.training.synthetic import make_training_set

ARRAYS = ("trial", "planet", "features", "shape", "shape_error")


@pytest.fixture
def training_set():
    made = make_training_set(["giant", "untouched", "twin"], trial=[0, 0, 2], planet=[1, 0, 0])
    return replace(made, failures=(("a.fits", "empty"),))


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("planet", np.zeros(2, bool), "candidates' arrays"),
        ("shape_error", np.zeros((3, 19)), "candidates' arrays"),
        ("names", ("vet_period",), "candidates' arrays"),
        ("planet", np.zeros(3), "wrong type"),
        ("trial", np.zeros(3), "wrong type"),
        ("trial", np.array([0, 0, 3]), "no trial"),
        ("trial", np.array([-1, 0, 2]), "no trial"),
    ],
)
def test_training_set_raises_for_inconsistent_array(training_set, name, value, message):
    with pytest.raises(ValueError, match=message):
        replace(training_set, **{name: value})


def test_training_set_raises_for_short_trial_column(training_set):
    with pytest.raises(ValueError, match="trials' arrays"):
        replace(training_set, trials=training_set.trials | {"snr": np.ones(2)})


def test_select_keeps_all_trials_and_the_chosen_candidates(training_set):
    selected = training_set.select(np.array([2, 0]))
    assert (len(selected), selected.column("kind").tolist()) == (3, ["twin", "giant"])
    for name in ARRAYS:
        np.testing.assert_equal(getattr(selected, name), getattr(training_set, name)[[2, 0]])


def test_concatenate_renumbers_trials_and_merges_failures(training_set):
    empty = make_training_set(["spots"], trial=[])
    empty = replace(empty, names=(), features=np.empty((0, 0)), failures=(("b.fits", "short"),))
    last = replace(make_training_set(["blend", "ngts"], seed=1), failures=training_set.failures)
    joined = concatenate([empty, training_set, last])
    assert joined.column("kind").tolist() == ["giant", "giant", "twin", "blend", "ngts"]
    assert joined.failures == (("b.fits", "short"), ("a.fits", "empty"))
    for name in ARRAYS[1:]:
        expected = np.concatenate([getattr(training_set, name), getattr(last, name)])
        np.testing.assert_equal(getattr(joined, name), expected)


def test_concatenate_raises_for_different_features(training_set):
    with pytest.raises(DtvetError, match="different features"):
        concatenate([training_set, training_set.with_features(training_set.names[::-1])])


@pytest.mark.parametrize(
    ("rounded", "min_error", "max_error"), [(False, 0, 1e-7), (True, 2e-3, 4e-3)]
)
def test_saved_set_loads_with_stated_precision(
    training_set, tmp_path, rounded, min_error, max_error
):
    training_set.features[0, 0] = np.nan
    save_set(training_set, tmp_path / "set.npz", rounded)
    loaded = load_set(tmp_path / "set.npz")
    assert (loaded.names, loaded.failures) == (training_set.names, training_set.failures)
    np.testing.assert_equal(loaded.trials, training_set.trials)
    for name in ARRAYS:
        np.testing.assert_allclose(getattr(loaded, name), getattr(training_set, name), max_error)
    assert np.nanmax(np.abs(loaded.features / training_set.features - 1)) > min_error
