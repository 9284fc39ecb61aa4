import numpy as np
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.metrics import roc_auc_score
from sklearn.tree import DecisionTreeClassifier

from dtvet.classify.balanced import grow_balanced_forest

NAMES = tuple("abcdefghi")


def rare_class(seed, shift=1.2):
    rng = np.random.default_rng(seed)
    positive = rng.random(2000) < 0.05
    return rng.normal(size=(2000, 9)) + shift * positive[:, None] * (np.arange(9) < 3), positive


def test_it_ranks_as_well_as_scikit_learns_forest():
    (rows, positive), (test, truth) = rare_class(0), rare_class(1)
    ours = grow_balanced_forest(rows, positive, NAMES, [1] * 9, trees=100).predict(test)[:, 0]
    theirs = (
        RandomForestClassifier(40, random_state=0).fit(rows, positive).predict_proba(test)[:, 1]
    )
    assert roc_auc_score(truth, ours) > roc_auc_score(truth, theirs) - 0.01


def test_each_tree_sees_the_classes_about_equally():
    forest = grow_balanced_forest(*rare_class(0), NAMES, [1] * 9, trees=50)
    assert abs(forest.value[forest.roots].sum() - 0.5) < 0.02


def test_weights_set_how_often_a_feature_is_tried():
    rows, positive = rare_class(0, shift=0)
    forest = grow_balanced_forest(rows, positive, NAMES, [5, 0, 1, 1, 1, 1, 1, 1, 1], trees=60)
    used = np.bincount(forest.feature[forest.feature >= 0], minlength=9)
    assert used[1] == 0
    assert 2.2 < used[0] / used[2:].mean() < 3.5  # 5, less what drawing without replacement takes


def test_missing_values_go_where_they_belong():
    rows, positive = rare_class(0, shift=3)
    rows[positive & (rows[:, 8] > 0), :3] = np.nan
    forest = grow_balanced_forest(rows, positive, NAMES, [1] * 9, trees=30)
    unknown, ordinary = forest.predict(np.array([[np.nan] * 3 + [0] * 6, [0] * 9]))[:, 0]
    assert unknown > 0.9 and ordinary < 0.1


def draw_first_sample(positive, seed):
    """Return the rows that the first tree draws: twice the smaller class, with equal classes."""
    probability = np.where(positive, 0.5 / positive.sum(), 0.5 / (~positive).sum())
    return np.random.default_rng(seed).choice(positive.size, 2 * positive.sum(), p=probability)


@pytest.mark.parametrize("seed", range(4))
def test_tree_on_one_feature_matches_scikit_learns(seed):
    rows, positive = rare_class(seed)
    rows, sample = rows[:, :1].round(1), draw_first_sample(positive, seed)
    forest = grow_balanced_forest(rows, positive, "a", [1], trees=1, seed=seed)
    reference = DecisionTreeClassifier().fit(rows[sample], positive[sample])
    probes = np.arange(-3, 4, 0.02)[:, None] + 0.001
    np.testing.assert_allclose(forest.predict(probes), reference.predict_proba(probes)[:, 1:], 1e-6)
    assert forest.threshold[0] == pytest.approx(reference.tree_.threshold[0], abs=1e-6)
    larger_left = reference.tree_.n_node_samples[1] > sample.size / 2
    assert forest.missing_left[0] == larger_left


@pytest.mark.parametrize("sign", [1, -1])
def test_root_split_with_missing_values_matches_scikit_learns(sign):
    rows, positive = rare_class(0, shift=2 * sign)
    rows, sample = rows[:, :1], draw_first_sample(positive, 0)
    rows[np.random.default_rng(1).random(2000) < 0.02 + 0.3 * positive] = np.nan
    forest = grow_balanced_forest(rows, positive, "a", [1], trees=1)
    reference = DecisionTreeClassifier(max_depth=1).fit(rows[sample], positive[sample]).tree_
    assert forest.threshold[0] == pytest.approx(reference.threshold[0])
    assert forest.missing_left[0] == reference.missing_go_to_left[0] == (sign < 0)
    assert forest.value[[0, 1, forest.right[0]], 0] == pytest.approx(reference.value[:, 0, 1])


def test_importance_is_the_gini_gain_of_each_feature():
    rng = np.random.default_rng(0)
    rows = rng.integers(0, 2, (400, 2))
    positive = rng.random(400) < 0.05 + 0.4 * rows[:, 0] + 0.2 * rows[:, 1]
    sample = draw_first_sample(positive, 0)
    forest = grow_balanced_forest(rows, positive, "ab", [1, 1], trees=1)
    reference = DecisionTreeClassifier().fit(rows[sample], positive[sample])
    assert forest.importance == pytest.approx(reference.feature_importances_)


def test_each_split_tries_7_of_37_features():
    positive, fractions = np.arange(20) < 10, []
    rows = np.zeros((20, 37))
    rows[:, 5] = positive
    names = list(map(str, range(37)))
    forest = grow_balanced_forest(rows, positive, names, [1] * 37, 3000, on_tree=fractions.append)
    assert np.mean(forest.feature[forest.roots] == 5) == pytest.approx(7 / 37, abs=0.013)
    assert (fractions[0], fractions[-1]) == (1 / 3000, 1)


def test_features_are_drawn_without_replacement():
    positive = np.arange(40) < 20
    rows = np.column_stack((np.zeros(40), positive))
    forest = grow_balanced_forest(rows, positive, "ab", [100, 1], trees=20)
    assert forest.feature[forest.roots].tolist() == [1] * 20
