"""The evaluation's figures, against counts made by hand and scikit-learn."""

import json
from dataclasses import replace
from math import isnan, nan

import numpy as np
import pytest
from sklearn import metrics

from dtvet.classify.models import load_models
from dtvet.classify.scoring import score_rows
from dtvet.errors import DtvetError
from dtvet.settings import Settings
from dtvet.training.evaluate import Evaluation, evaluate
from dtvet.training.hosts import find_hosts
from dtvet.training.metrics import auc, confusion, figure_text, share_above, star_scores
from dtvet.training.recipes import RECIPES
from tests.training.synthetic import make_training_set

THRESHOLDS = {"score": 0.5, "score_dtarps": 0.3, "score_ngts_wd": 0.5, "score_ngts_nd": 0.5}


def make_evaluation(training_set, scores):
    stars = dict.fromkeys(THRESHOLDS, star_scores(training_set, np.array(scores)))
    return Evaluation(load_models(), training_set, {}, stars)


def test_precision_recall_and_accuracy_match_scikit_learn():
    rng = np.random.default_rng(0)
    planet = rng.random(200) < 0.3
    scores = (rng.random(200) + 0.4 * planet).round(1)
    counts = confusion(scores, planet, np.array([0.7, 2]))
    for name in ("precision", "recall", "accuracy"):
        expected = getattr(metrics, f"{name}_score")(planet, scores > 0.7)
        assert getattr(counts, name)[0] == pytest.approx(expected)
    assert isnan(counts.precision[1])


def test_measures_of_an_empty_class_are_nan():
    scores = np.array([0.2, 0.8])
    assert isnan(auc(scores, scores > 0)) and isnan(auc(scores, scores > 1))
    assert isnan(share_above(scores, nan)) and isnan(share_above(scores[:0], 0.5))
    assert [figure_text(value) for value in (12, 0.123456, nan)] == ["12", "0.1235", "none"]


def test_star_score_is_its_recovered_planets_or_else_its_best_candidates():
    training_set = make_training_set(
        ["multi", "giant", "twin", "untouched", "kepler", "blend"],
        trial=[0, 0, 0, 1, 2, 2, 4, 4, 5],
        planet=[1, 1, 0, 0, 0, 0, 1, 0, 0],
        found_by_tcf=[0, 1, 0, 1, 1, 1, 0, 1, 1],
    )
    stars = star_scores(training_set, np.array([0.6, 0.5, 0.9, 0.8, 0.3, 0.2, 0.7, 0.1, 0.4]))
    assert stars.score.tolist() == [0.6, 0, 0.3, 0, 0.7, 0.4]
    masks = (stars.recovered, stars.by_tcf, stars.injected, stars.negative)
    assert [np.flatnonzero(mask).tolist() for mask in masks] == [[0, 4], [0], [0, 1, 4], [2, 3]]
    assert [values.tolist() for values in stars.judged] == [[0.6, 0.3, 0, 0.7], [1, 0, 0, 1]]


def test_figures_use_1_per_cent_of_negatives_and_dtarps_rate_on_its_own_kinds():
    scores = {
        "untouched": np.arange(1000) / 1000,  # four are above 0.995
        "twin": [0.9999] * 3 + [0.1] * 97,  # of all 1100 negatives, eleven are above 0.991
        "kepler": [0.9955, 0.9945, 0.9915, 0.9905, 1],
        "giant": [1, 1, 0.2],
        "blend": [1, 0.9915, 0.9905, 0.5, 0.1],
    }
    kinds = np.repeat(list(scores), [len(values) for values in scores.values()])
    values = np.concatenate(list(scores.values()))
    planet = np.isin(kinds, ["kepler", "giant"])
    planet[1104] = False  # the last Kepler injection was missed
    training_set = make_training_set(kinds, planet=planet, found_by_tcf=values > 0.992)
    counted = planet | np.isin(kinds, ["untouched", "twin"])
    assert star_scores(training_set, values).figures() == pytest.approx(
        {
            "auc": metrics.roc_auc_score(planet[counted], values[counted]),
            "threshold_at_1pct": 0.991,
            "recovered_planets_at_1pct": 5 / 7,
            "blends_at_1pct": 2 / 5,
            "dtarps_recipe_at_0.43pct": 1 / 4,
            "dtarps_recipe_by_tcf_at_0.43pct": 1 / 2,
            "dtarps_recipe_recovered": 4,
            "dtarps_recipe_negatives": 1000,
        }
    )


def test_reliability_compares_pass_rates_of_inverted_and_untouched_stars():
    kinds = np.repeat(["untouched"] * 4 + ["inverted"] * 5, 20)
    scores = np.repeat([0.8, 0.6, 0.4, 0.35, 0.9, 0.4, 0.4, 0.1, 0.1], 20)
    evaluation = make_evaluation(make_training_set(kinds), scores)
    keys = ("threshold", "inverted_passing", "reliability")
    figures = {name: [values[key] for key in keys] for name, values in evaluation.figures().items()}
    assert figures["score"] == pytest.approx([0.5, 0.2, 1 - 0.2 / 0.5])
    assert figures["score_dtarps"] == pytest.approx([0.3, 0.6, 1 - 0.6 / 1])
    assert figures["score_ngts_wd"] == figures["score_ngts_nd"] == figures["score"]
    assert isnan(evaluation.reliability("score", 0.85))
    assert make_evaluation(make_training_set(kinds), 1 - scores).reliability("score", 0.5) == 0


@pytest.fixture
def stub_generate(monkeypatch):
    """Return a function that makes `evaluate` receive a training set, and records the calls."""

    def install(training_set):
        calls = []
        monkeypatch.setattr(
            "dtvet.training.evaluate.generate", lambda *call: calls.append(call) or training_set
        )
        monkeypatch.setattr("matplotlib.figure.Figure.savefig", lambda *_, **__: None)
        return calls

    return install


def test_evaluate_scores_trials_on_unseen_hosts(host_directory, tmp_path, stub_generate):
    kinds = ["kepler", "giant", "twin", "untouched", "untouched"] * 4
    training_set = make_training_set(kinds, hosts=["H 1", "H 2"] * 10)
    calls = stub_generate(replace(training_set, failures=(("a.fits", "empty"),)))
    models, settings = (
        replace(load_models(), name="own", hosts=("H 0", "x")),
        Settings(period_max=9),
    )
    options = {"trials": 17, "recipe": "dtarps", "seed": 4, "settings": settings, "workers": 3}
    result = evaluate(find_hosts([host_directory]), tmp_path, models, **options)

    ((plan, *arguments, _),) = calls
    assert [star.star_id for star in plan.hosts.stars] == ["H 1", "H 2", "H 3"]
    assert (plan.recipe, plan.seed) == (RECIPES["dtarps"], 4)
    assert arguments == [17, tmp_path / "trials", settings, 3]
    assert (result.report, result.left_out) == (tmp_path / "report.html", 1)
    assert result.failures == (("a.fits", "empty"),)
    stored = json.loads((tmp_path / "figures.json").read_text())
    summary = {"models": "own", "recipe": "dtarps", "trials": 20, "hosts": 2, "hosts_left_out": 1}
    assert stored.items() >= summary.items()
    rows = (training_set.names, training_set.features, training_set.shape, training_set.shape_error)
    scores = score_rows(*rows, models)
    for name in THRESHOLDS:
        expected = metrics.roc_auc_score(training_set.planet, scores[name])
        assert stored[name]["auc"] == result.figures[name]["auc"] == pytest.approx(expected)
        assert stored[name]["blends_at_1pct"] is None
        np.testing.assert_equal(Evaluation.of(training_set, models).candidates[name], scores[name])


def test_evaluate_raises_if_no_trial_gave_a_candidate(host_directory, tmp_path, stub_generate):
    empty = make_training_set(["giant"], trial=[])
    calls = stub_generate(replace(empty, failures=(("a.fits", "empty"), ("b.fits", "short"))))
    with pytest.raises(DtvetError, match=r"no trial gave a candidate\. a\.fits: empty$"):
        evaluate(find_hosts([host_directory]), tmp_path, work=tmp_path / "work")
    ((plan, *arguments, _),) = calls
    assert (plan.recipe, plan.seed, *arguments[:2]) == (
        RECIPES["evaluation"],
        1,
        2000,
        tmp_path / "work",
    )
