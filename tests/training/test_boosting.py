"""Folds, feature selection, held-out scores and calibration of `score`."""

from dataclasses import replace

import numpy as np
import pytest
from scipy.special import expit, logit
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from dtvet.classify.som import place
from dtvet.training.boosting import boost, fit_score, held_out_odds
from dtvet.training.folds import Labelled, balanced_sample, folds_by_star


def make_labelled(features, planet, stars):
    rng = np.random.default_rng(0)
    templates, shapes = rng.random((20, 20, 20)), rng.random((planet.size, 20))
    rows, weight = np.column_stack(list(features.values())), np.ones(planet.size, int)
    placed = place(templates, shapes, 0.1 * shapes)
    return Labelled(tuple(features), rows, planet, weight, folds_by_star(stars), templates, placed)


@pytest.mark.parametrize(("arguments", "fold_sizes"), [((), [4, 4, 5, 5, 5]), ((3,), [7, 8, 8])])
def test_folds_keep_each_star_whole_and_have_equal_sizes(arguments, fold_sizes):
    stars = np.random.default_rng(0).permutation(np.repeat(np.arange(23), np.arange(1, 24)))
    pairs = set(zip(stars, folds_by_star(stars.astype(str), *arguments), strict=True))
    assert len(pairs) == 23
    assert sorted(np.bincount([fold for _, fold in pairs])) == fold_sizes


@pytest.mark.parametrize(
    ("planet_count", "limit", "expected"), [(30, 50, 30), (80, 50, 20), (50, 15, 15)]
)
def test_balanced_sample_is_shuffled_and_has_equal_classes(planet_count, limit, expected):
    planet = np.arange(100) < planet_count
    sample = balanced_sample(planet, limit)
    assert (len(set(sample)), sample.size, planet[sample].sum()) == (2 * expected,) * 2 + (
        expected,
    )
    assert 0 < planet[sample[:expected]].sum() < expected


def test_table_appends_theta1_from_weighted_counts_of_other_folds():
    planet = np.array([True, True, False, False, True])
    labelled = make_labelled({"vet_depth": np.arange(5.0)}, planet, list("abcde"))
    placed = replace(labelled.placed, cell=np.full(5, 7), perturbed=np.full((5, 100), 7))
    labelled = replace(labelled, placed=placed, weight=np.array([1, 2, 3, 4, 5]))
    names, rows = labelled.table()
    assert names == ("vet_depth", "som_theta1", "som_distance")
    theta1 = [7 / 14, 6 / 13, 8 / 12, 8 / 11, 3 / 10]
    np.testing.assert_allclose(rows.T, [range(5), theta1, placed.distance])
    assert (labelled.som.planets[0, 7], labelled.som.others[0, 7]) == (8, 7)


def test_held_out_scores_cannot_memorise_a_stars_label(boosting_fits):
    rng, stars = np.random.default_rng(0), np.repeat(np.arange(60), 20)
    features = {f"vet_{index}": rng.random(60)[stars] for index in range(10)}
    labelled = make_labelled(features, (rng.random(60) < 0.5)[stars], stars)
    result = fit_score(labelled)
    odds = (logit(result.held_out) - result.calibration[1]) / result.calibration[0]
    in_sample = boosting_fits[-1].model.decision_function(boosting_fits[-1].rows)
    assert roc_auc_score(labelled.planet, odds) < 0.7
    assert roc_auc_score(labelled.planet, in_sample) > 0.99
    assert [len(fit.rows) for fit in boosting_fits] == [1200, *[960] * 5, 1200]


def test_held_out_odds_do_not_depend_on_the_held_out_labels(boosting_fits):
    rng = np.random.default_rng(0)
    labelled = make_labelled({"vet_depth": rng.random(300)}, rng.random(300) < 0.5, np.arange(300))
    unseen, names = np.arange(300) < 100, ["vet_depth", "som_theta1"]
    flipped = replace(labelled, planet=labelled.planet ^ unseen)
    odds = held_out_odds(labelled, names, unseen)
    assert odds.shape == (100,) and odds.std() > 0.1
    np.testing.assert_equal(held_out_odds(flipped, names, unseen), odds)


def test_score_is_calibrated_by_a_logistic_fit_to_held_out_odds(boosting_fits):
    rng = np.random.default_rng(0)
    depth = rng.normal(size=400)
    planet = rng.random(400) < expit(3 * depth - 2)
    labelled = make_labelled({"vet_depth": depth}, planet, np.arange(400))
    result, odds = fit_score(labelled), np.empty(400)
    final = boosting_fits[-1]
    for fold in range(5):
        unseen = labelled.fold == fold
        odds[unseen] = held_out_odds(labelled, result.trees.names, unseen)
    line = LogisticRegression().fit(odds[:, None], planet)
    assert roc_auc_score(planet, result.held_out) > 0.8
    assert result.calibration == pytest.approx((line.coef_.item(), line.intercept_.item()))
    assert result.held_out == pytest.approx(line.predict_proba(odds[:, None])[:, 1])
    expected = line.decision_function(final.model.decision_function(final.rows)[:, None])
    np.testing.assert_allclose(result.trees.predict(final.rows)[:, 0], expected, atol=1e-4)


def test_score_keeps_the_best_80_features_and_never_the_excluded_ones(boosting_fits):
    rng = np.random.default_rng(0)
    planet = rng.random(300) < 0.5
    excluded = (
        *("found_by_tcf", "bls_power", "dtarps_colour", "dtarps_luminosity", "dtarps_flux_median"),
        *("dtarps_flux_chisq", "dtarps_resid_chisq", "orion_rank", "orion_sde", "orion_sn_anti"),
        *("dtarps_tcf_snr", "dtarps_peaks"),
    )
    required = ("vet_period", "vet_duty", "vet_depth")
    features = dict.fromkeys(excluded, 1.0 * planet)
    features |= {f"vet_{index}": rng.normal(0.1 * planet) for index in range(120)}
    features |= dict.fromkeys(required, np.full(300, np.nan))
    features["vet_best"] = rng.normal(1.5 * planet)
    names = set(fit_score(make_labelled(features, planet, np.arange(300))).trees.names)
    assert names.isdisjoint(excluded) and names >= {*required, "som_theta1", "vet_best"}
    assert 80 <= len(names) <= 84


@pytest.mark.parametrize(("row_count", "leaf_count"), [(100, 8), (12_000, 12), (20_000, 16)])
def test_boost_repeats_weighted_rows_with_fixed_parameters(boosting_fits, row_count, leaf_count):
    index = np.arange(row_count)
    boost(["vet_depth"], 1.0 * index[:, None], index < 50, np.where(index == 0, 3, 1))
    (fit,) = boosting_fits
    assert (fit.rows[:4, 0].tolist(), fit.labels.sum()) == ([0, 0, 0, 1], 52)
    expected = {"learning_rate": 0.06, "max_iter": 500, "max_leaf_nodes": leaf_count}
    expected |= {"min_samples_leaf": 20, "l2_regularization": 2, "max_features": 0.2}
    expected |= {"max_bins": 127, "early_stopping": False, "random_state": 0}
    assert {name: fit.parameters[name] for name in expected} == expected
