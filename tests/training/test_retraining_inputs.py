"""What retraining weighs and holds out, seen in the rows that reach scikit-learn."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest
from sklearn import metrics

from dtvet.classify.models import load_models
from dtvet.classify.scoring import score
from dtvet.classify.som import place, train_templates
from dtvet.errors import DtvetError
from dtvet.training.dataset import load_set, save_set
from dtvet.training.folds import Labelled, balanced_sample, folds_by_star
from dtvet.training.teach import Example, retrain
from tests.training.synthetic import make_training_set

LABELS = ("planet", "binary", "variable", "junk")
FIRST_PERIOD = 1000  # the example at each index has this period plus its index


def make_models(directory, candidate_count=300, **changes):
    """Return the shipped models with a training set that is one third planets."""
    kinds = np.resize(["giant", "twin", "spots"], candidate_count)
    save_set(make_training_set(kinds), directory / "base.npz")
    return replace(load_models(), training_set=str(directory / "base.npz"), **changes)


def make_examples(count, per_star=1):
    source = make_training_set(
        ["giant"] * count, seed=1, vet_period=FIRST_PERIOD + np.arange(count)
    )
    features = [dict(zip(source.names, row, strict=True)) for row in source.features]
    rows = enumerate(zip(features, source.shape, source.shape_error, strict=True))
    return [Example(f"star {index // per_star}", LABELS[index % 4], *row) for index, row in rows]


def count_examples(fit):
    """Return how often the fit saw each example index."""
    periods = fit.rows[:, load_models().score.names.index("vet_period")]
    return Counter(int(period) - FIRST_PERIOD for period in periods if period >= FIRST_PERIOD)


@pytest.mark.parametrize(
    ("base_count", "count", "weight"), [(300, 10, 25), (300, 32, 9), (30, 40, 1)]
)
def test_label_weighs_25_candidates_or_less(tmp_path, boosting_fits, base_count, count, weight):
    result = retrain(make_examples(count), make_models(tmp_path, base_count))
    final, som = boosting_fits[-1], result.models.som
    assert count_examples(final) == dict.fromkeys(range(count), weight)
    planets = base_count // 3 + weight * len(range(0, count, 4))
    assert (final.labels.sum(), som.planets.sum()) == (planets, planets)
    assert som.others.sum() == base_count + weight * count - planets


def test_each_star_is_held_out_whole_in_one_of_three_folds(tmp_path, boosting_fits):
    retrain(make_examples(24, per_star=2), make_models(tmp_path))
    *folds, _ = boosting_fits
    held_out = [set(range(24)) - count_examples(fit).keys() for fit in folds]
    assert [len(fit.rows) for fit in folds] == [300 + 16 * 12] * 3
    assert sorted(index for indices in held_out for index in indices) == list(range(24))
    assert all(indices == {index ^ 1 for index in indices} for indices in held_out)


def test_labelled_host_leaves_the_training_set_and_the_before_model(tmp_path, boosting_fits):
    examples = make_examples(10)
    examples[0] = examples[0]._replace(star_id="host 5")
    result = retrain(examples, make_models(tmp_path, hosts=("host 5", "zeta")))
    assert (len(boosting_fits), len(boosting_fits[0].rows)) == (5, 299)
    assert not count_examples(boosting_fits[0])
    assert result.models.hosts == ("host 5", *(f"star {index}" for index in range(1, 10)), "zeta")


def test_before_figures_match_scikit_learn(tmp_path, boosting_fits):
    examples, models = make_examples(40), make_models(tmp_path)
    scores = np.array([score(*example[2:], models).score for example in examples])
    middle = np.median(np.log(scores / (1 - scores)))
    models = replace(models, score=models.score.rescaled(1, -middle))  # half score above 0.5
    planet, passed = np.arange(40) % 4 == 0, scores > np.median(scores)
    functions = (metrics.precision_score, metrics.recall_score, metrics.accuracy_score)
    expected = (metrics.roc_auc_score(planet, scores), *(f(planet, passed) for f in functions), 40)
    assert retrain(examples, models).before == pytest.approx(expected)


@pytest.mark.parametrize(("offset", "recall", "accuracy"), [(3, 1, 0.25), (-3, 0, 0.75)])
def test_retraining_reuses_the_calibration(tmp_path, boosting_fits, offset, recall, accuracy):
    result = retrain(make_examples(12), make_models(tmp_path, calibration=(0.1, offset)))
    final = boosting_fits[-1]
    assert (result.after.recall, result.after.accuracy) == (recall, accuracy)
    expected = 0.1 * final.model.decision_function(final.rows) + offset
    np.testing.assert_allclose(result.models.score.predict(final.rows)[:, 0], expected, atol=1e-4)


def test_retraining_continues_the_map_and_keeps_the_papers_forests(tmp_path, boosting_fits):
    examples, fractions = make_examples(10), []
    models = make_models(tmp_path, name="own, taught", notes={"trials": 7})
    result = retrain(examples, models, lambda _, fraction: fractions.append(fraction)).models
    assert (result.name, result.notes) == ("own, taught", {"trials": 7, "labels": 10})
    assert fractions == sorted(fractions) and (fractions[0], fractions[-1]) == (0, 1)
    for name in ("dtarps", "ngts_wd", "ngts_nd", "sidra"):
        assert getattr(result, name) is getattr(models, name)
    base = load_set(tmp_path / "base.npz")
    shapes = [*base.shape[balanced_sample(base.planet, 3000)], *[e.shape for e in examples] * 5]
    shuffled = np.random.default_rng(0).permutation(shapes)
    expected = train_templates(shuffled, 40, 0.03, 1.5, start=models.som.templates)
    np.testing.assert_allclose(result.som.templates, expected, atol=1e-6)


def test_retrain_raises_for_nine_labelled_stars(tmp_path):
    examples = make_examples(10)
    examples[0] = examples[0]._replace(label="unsure")
    with pytest.raises(DtvetError, match="there are 9"):
        retrain(examples, make_models(tmp_path))


@pytest.mark.parametrize("host_indices", [(0,), (1, 2)])
def test_retrain_raises_if_a_class_of_the_training_set_is_all_labelled(tmp_path, host_indices):
    examples = make_examples(10)
    examples += [examples[0]._replace(star_id=f"host {index}") for index in host_indices]
    with pytest.raises(DtvetError, match="train it on more stars"):
        retrain(examples, make_models(tmp_path, 3))


def test_after_figures_score_each_example_by_its_own_features(tmp_path, boosting_fits):
    models, names = make_models(tmp_path, calibration=(1, 0)), load_models().features
    base = load_set(tmp_path / "base.npz")
    base.features[:] = base.planet[:, None]
    save_set(base, tmp_path / "base.npz")
    examples = [
        example._replace(
            features=dict.fromkeys(base.names + names, float(example.label == "planet"))
        )
        for example in make_examples(18)
    ]
    assert retrain(examples, models).after == (1, 1, 1, 1, 18)


def test_final_fit_reads_theta1_from_the_retrained_map(tmp_path, boosting_fits):
    examples, models = make_examples(40), make_models(tmp_path, 60)  # each label has a weight of 1
    templates = retrain(examples, models).models.som.templates
    base = load_set(tmp_path / "base.npz")
    stars, labels, _, shapes, errors = zip(*examples, strict=True)
    placed = place(templates, np.r_[base.shape, shapes], np.r_[base.shape_error, errors])
    planet = np.r_[base.planet, np.array(labels) == "planet"]
    folds = np.r_[folds_by_star(base.column("host")), folds_by_star(stars, 3)]
    labelled = Labelled((), np.empty((100, 0)), planet, np.ones(100, int), folds, templates, placed)
    theta1 = boosting_fits[-1].rows[:, models.score.names.index("som_theta1")]
    assert theta1 == pytest.approx(labelled.table()[1][:, 0])
