import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics

from dtvet.classify.som import place, train_templates
from dtvet.training.folds import Labelled, folds_by_star
from dtvet.training.metrics import confusion, share_above, threshold_for
from dtvet.training.ngts import field_bias, grid_search, weaker_than_random


def test_measures_match_scikit_learn():
    rng = np.random.default_rng(0)
    planet = rng.random(500) < 0.3
    scores = (rng.random(500) + 0.4 * planet).round(1)
    counts, passed = confusion(scores, planet, np.array([0.7])), scores > 0.7
    assert counts.mcc == pytest.approx(metrics.matthews_corrcoef(planet, passed))
    assert counts.youden_j == pytest.approx(2 * metrics.balanced_accuracy_score(planet, passed) - 1)
    # The paper's equation: F(1/2) of the planets with F(2) of the rest.
    halves = (
        metrics.fbeta_score(planet, passed, beta=0.5),
        metrics.fbeta_score(~planet, ~passed, beta=2),
    )
    assert counts.adjusted_f == pytest.approx(np.sqrt(np.prod(halves)))
    every = confusion(scores, planet)
    area = -np.trapezoid(every.recall, every.false_positive_rate)
    assert area == pytest.approx(metrics.roc_auc_score(planet, scores))


@given(st.lists(st.sampled_from((0, 0.2, 0.5, 0.7, 1)), min_size=1), st.floats(0, 0.99))
def test_a_threshold_never_passes_more_than_its_rate(scores, rate):
    negatives = np.array(scores, float)
    threshold = threshold_for(negatives, rate)
    assert share_above(negatives, threshold) <= rate + 1e-12
    assert share_above(negatives, threshold - 0.01) > rate


def test_theta1_of_a_row_never_depends_on_its_own_stars_labels_or_on_unseen_ones():
    rng = np.random.default_rng(0)
    shapes, stars = rng.random((400, 20)), np.repeat(np.arange(100), 4).astype(str)
    templates, fold = train_templates(shapes, 5), folds_by_star(stars)
    placed, unseen = place(templates, shapes, 0.1 + 0 * shapes), fold == (fold[0] + 1) % 5

    def theta1(planet):
        data = Labelled((), np.empty((400, 0)), planet, np.ones(400), fold, templates, placed)
        return data.table(unseen)[1][:, 0]

    planet, own = rng.random(400) < 0.5, stars == "0"
    first, flipped = theta1(planet), theta1(planet ^ (own | unseen))
    assert np.array_equal(first[own], flipped[own]) and not np.array_equal(first, flipped)


def test_the_grid_search_and_the_random_feature_find_what_matters():
    rows = np.random.default_rng(0).normal(size=(400, 3))
    rows[:, 2] = 1
    planet = np.hypot(rows[:, 0], rows[:, 1]) < 1
    results = grid_search(rows, planet, {"max_depth": (1, 8), "n_estimators": (20, 30)})
    assert [result["max_depth"] for result in results] == [8, 8, 1, 1]
    assert weaker_than_random("xyz", rows, planet, {"n_estimators": 20}) == ["z"]


def test_a_field_that_scores_differently_is_flagged():
    fields = np.repeat(list("abcdefgh"), 60)
    scores = np.random.default_rng(0).random(fields.size) / 2 + 0.3 * (fields == "c")
    assert [row["field"] for row in field_bias(scores, fields) if row["differs"]] == ["c"]
