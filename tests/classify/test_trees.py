from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn.ensemble import HistGradientBoostingClassifier, RandomForestClassifier

from dtvet.classify.trees import Tree, from_boosting, from_forest, join

NAMES = ("a", "b", "c", "d")


def sample(seed, classes=2):
    rng = np.random.default_rng(seed)
    rows = rng.normal(size=(600, 4)).astype(np.float32)
    labels = np.digitize(
        rows[:, 0] + rows[:, 1] ** 2 + rng.normal(0, 0.3, 600), (1, 2)[: classes - 1]
    )
    rows[rng.random(600) < 0.1 + 0.3 * (labels > 0), 2] = np.nan
    rows[rng.random(600) < 0.1, 0] = np.nan
    return rows, labels


@pytest.fixture(scope="module")
def boosting():
    return HistGradientBoostingClassifier(max_iter=25, random_state=0).fit(*sample(0))


@pytest.mark.parametrize("classes", [2, 3])
def test_a_forest_predicts_as_scikit_learn_does(classes):
    forest = RandomForestClassifier(15, class_weight="balanced", random_state=0)
    forest.fit(*sample(0, classes))
    rows = sample(1)[0]
    rows[::7, 3] = np.nan  # never missing in training
    expected = forest.predict_proba(rows)[:, 1:] if classes == 2 else forest.predict_proba(rows)
    np.testing.assert_allclose(from_forest(forest, NAMES).predict(rows), expected, atol=1e-6)
    assert from_forest(forest, NAMES).importance == pytest.approx(forest.feature_importances_)


def test_boosting_predicts_as_scikit_learn_does_even_at_its_thresholds(boosting):
    trees = from_boosting(boosting, NAMES)
    edges = np.resize(trees.threshold[np.isfinite(trees.threshold)], (500, 4))
    rows = np.vstack((sample(1)[0], edges, np.nextafter(edges, np.float32(9))))
    np.testing.assert_allclose(
        trees.predict(rows)[:, 0], boosting.decision_function(rows), atol=1e-5
    )


@given(row=arrays(float, 4, elements=st.floats()))
def test_contributions_add_up_to_the_prediction(boosting, row):
    trees = from_boosting(boosting, NAMES)
    mean = boosting.decision_function(sample(0)[0]).mean()
    assert mean + trees.contributions(row).sum() == pytest.approx(
        trees.predict(row[None]).item(), abs=1e-4
    )


def test_the_feature_that_decides_gets_the_credit(boosting):
    trees = from_boosting(boosting, NAMES)
    assert trees.contributions(np.array([0.0, 2.5, 0.0, 0.0])).argmax() == 1
    assert trees.importance[3] < 0.1 < trees.importance[0]


def make_stump(missing_left=False):
    """Return one split of feature b at 2, with a mean of 3 and leaves of 1 and 7."""
    columns = ([1, -1, -1], [2.0, 0, 0], [2, 0, 0], [missing_left] * 3, [[3.0], [1], [7]])
    return join("ab", [Tree(*map(np.array, columns))], np.array([1.0, 3.0]))


@pytest.mark.parametrize(
    ("value", "missing_left", "expected"),
    [(2, False, 1), (2.001, True, 7), (np.nan, True, 1), (np.nan, False, 7), (-1e39, False, 7)],
)
def test_value_goes_left_up_to_the_threshold_and_overflow_is_missing(value, missing_left, expected):
    stump, row = make_stump(missing_left), np.array([0, value], float)
    assert stump.predict(row[None]).item() == expected
    assert stump.contributions(row).tolist() == [0, expected - 3]


def test_importance_is_the_fraction_of_the_gain(boosting):
    assert make_stump().importance.tolist() == [0.25, 0.75]
    nodes = np.concatenate([predictor.nodes for (predictor,) in boosting._predictors])
    splits = nodes[nodes["is_leaf"] == 0]
    gains = np.array([splits["gain"][splits["feature_idx"] == index].sum() for index in range(4)])
    assert from_boosting(boosting, NAMES).importance == pytest.approx(gains / gains.sum())


def test_rescaled_applies_slope_and_offset(boosting):
    trees, rows = from_boosting(boosting, NAMES), sample(1)[0]
    expected = -2 * trees.predict(rows) + 3
    np.testing.assert_allclose(trees.rescaled(-2, 3).predict(rows), expected, atol=1e-5)


def test_predict_raises_for_wrong_feature_count():
    with pytest.raises(ValueError, match="expected rows of 2 features"):
        make_stump().predict(np.zeros((1, 3)))


@pytest.mark.parametrize(
    ("member", "value", "message"),
    [
        ("right", 1, "branch"),
        ("right", 3, "branch"),
        ("right", 2**31 - 1, "branch"),
        ("feature", 2, "reads a feature"),
        ("feature", -2, "reads a feature"),
        ("roots", -1, "starts outside"),
        ("roots", 3, "starts outside"),
        ("value", np.inf, "not numbers"),
        ("value", np.nan, "not numbers"),
        ("threshold", np.nan, "not numbers"),
    ],
)
def test_trees_raises_for_invalid_node(member, value, message):
    stump = make_stump()
    corrupt = getattr(stump, member).copy()
    corrupt[0] = value
    with pytest.raises(ValueError, match=message):
        replace(stump, **{member: corrupt})


@pytest.mark.parametrize("threshold", [np.zeros(3, np.float64), np.zeros(2, np.float32)])
def test_trees_raises_for_wrong_dtype_or_shape(threshold):
    with pytest.raises(ValueError, match="wrong types or sizes"):
        replace(make_stump(), threshold=threshold)
