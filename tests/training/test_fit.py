"""Fitting the papers' forests and SIDRA, and assembling all models."""

from dataclasses import replace
from math import prod

import numpy as np
import pytest
from scipy.stats import ks_2samp
from sklearn.ensemble import RandomForestClassifier

from dtvet.classify import dtarps_features, sidra
from dtvet.classify.balanced import grow_balanced_forest
from dtvet.classify.ngts_names import ND_NAMES, WD_NAMES
from dtvet.classify.scoring import score_rows
from dtvet.classify.som import place, train_templates
from dtvet.errors import DtvetError
from dtvet.simulate.five_classes import white_star
from dtvet.simulate.survey import write_trial
from dtvet.simulate.trials import make_trial
from dtvet.training import ngts
from dtvet.training.fit import fit_models
from dtvet.training.folds import Labelled, balanced_sample, folds_by_star
from dtvet.training.hosts import Plan, find_hosts
from dtvet.training.progress import Progress
from dtvet.training.recipes import Recipe
from dtvet.training.triage import Stars, fit_sidra, training_stars
from tests.training.synthetic import make_training_set

pytestmark = pytest.mark.filterwarnings("ignore:Some inputs do not have OOB scores")  # 25 trees

SIDRA_STARS = Stars(np.random.default_rng(0).random((50, 12)), np.arange(50) % 5, ("", "extra"))
SMALL_GRID = {
    "max_features": (2,),
    "max_depth": (3,),
    "min_samples_split": (5,),
    "n_estimators": (25,),
}


@pytest.fixture
def forest_fits(monkeypatch):
    """The parameters of each random forest fit, which is limited to 25 trees to keep it fast."""
    fits, fit = [], RandomForestClassifier.fit

    def record_fit(forest, rows, labels):
        fits.append(forest.get_params() | {"row_count": len(rows), "forest": forest})
        return fit(forest.set_params(n_estimators=25), rows, labels)

    monkeypatch.setattr(RandomForestClassifier, "fit", record_fit)
    return fits


def test_fit_models_gives_each_model_its_own_classes(boosting_fits, forest_fits, monkeypatch):
    counts = {"kepler": 30, "ngts": 20, "planet": 10, "untouched": 24, "spots": 12, "blend": 14}
    kinds = np.repeat(list(counts), list(counts.values()))
    planet = np.arange(110) < 60
    planet[[0, 30]] = False  # the search found something else in these trials
    hosts = [f"host {index % 20:02d}" for index in range(109)] + ["simulated 7"]
    marker = dict.fromkeys(
        dtarps_features.NAMES, 1.0 * np.isin(kinds, ["kepler", "spots", "blend"])
    )
    training_set = make_training_set(kinds, planet=planet, hosts=hosts, **marker)
    monkeypatch.setattr(ngts, "GRID", SMALL_GRID)
    models = fit_models(training_set, SIDRA_STARS, "own", grid_search=True)

    assert (models.name, models.hosts) == ("own", ("extra", *hosts[:20]))
    assert [models.notes[key] for key in ("trials", "candidates", "planets")] == [110, 110, 58]
    assert (models.som.planets.sum(), models.som.others.sum()) == (58, 52)
    rows = (training_set.names, training_set.features, training_set.shape, training_set.shape_error)
    scores = score_rows(*rows, models)
    assert models.dtarps.roots.size == 1000
    assert scores["score_dtarps"] == pytest.approx(marker[dtarps_features.NAMES[0]], abs=1e-4)
    assert [fit["row_count"] for fit in forest_fits] == [19 + 24 + 12] * 4 + [50]
    assert (
        set(models.ngts_nd.names) <= set(ND_NAMES) and models.ngts_wd.names != models.ngts_nd.names
    )
    notes = models.notes["ngts"]
    assert notes["parameters"]["max_features"] == 2
    assert [(row["field"], row["candidates"]) for row in notes["fields"]] == [("field", 24)]
    final, (slope, offset) = boosting_fits[-1], models.calibration
    expected = slope * final.model.decision_function(final.rows) + offset
    np.testing.assert_allclose(models.score.predict(final.rows)[:, 0], expected, atol=1e-4)
    assert len(final.rows) == 110 and 0.5 < models.notes["cross_validated"]["auc"] < 0.99


def test_fit_models_balances_the_map_and_weights_dtarps_features(boosting_fits, forest_fits):
    hosts = [f"host {index // 3}" for index in range(60)]
    source, fractions = make_training_set(["giant", "twin", "untouched"] * 20, hosts=hosts), []
    progress = Progress(lambda _, fraction: fractions.append(fraction))
    models = fit_models(source, SIDRA_STARS, "own", progress=progress)
    assert np.all(np.diff(fractions) > -1e-12) and 0.9 < fractions[-1] <= 1
    assert models.notes["ngts"]["parameters"]["max_features"] == 5

    templates = train_templates(source.shape[balanced_sample(source.planet, 20)])
    np.testing.assert_equal(models.som.templates, templates)
    placed = place(templates, source.shape, source.shape_error)
    columns = (source.features, source.planet, np.ones(60, int), folds_by_star(hosts))
    theta1 = Labelled(source.names, *columns, templates, placed).table()[1][:, -2]
    assert boosting_fits[-1].rows[:, models.score.names.index("som_theta1")] == pytest.approx(
        theta1
    )
    rows = source.with_features(dtarps_features.NAMES).features
    forest = grow_balanced_forest(
        rows, source.planet, dtarps_features.NAMES, dtarps_features.WEIGHTS
    )
    np.testing.assert_equal(models.dtarps.feature, forest.feature)


@pytest.mark.parametrize(
    ("planet_count", "other_count", "hosts", "message"),
    [
        (4, 6, "abcdefghij", "4 recovered planets and 6 negatives"),
        (6, 4, "abcdefghij", "6 recovered planets and 4 negatives"),
        (5, 5, "aaaaabcdef", "needs several hosts"),
        (5, 5, "abcdefffff", "needs several hosts"),
    ],
)
def test_fit_models_raises_for_too_few_examples(planet_count, other_count, hosts, message):
    kinds = ["giant"] * planet_count + ["twin"] * other_count
    with pytest.raises(DtvetError, match=message):
        fit_models(make_training_set(kinds, hosts=list(hosts)), SIDRA_STARS, "own")


@pytest.mark.parametrize(("grid", "chosen"), [(None, (5, 3)), (SMALL_GRID, (2, 5))])
def test_fit_ngts_uses_papers_parameters_and_drops_weak_features(forest_fits, grid, chosen):
    rng, planet = np.random.default_rng(0), np.arange(200) < 50
    useful = ("ngts_transit_snr", "ngts_trapfit_depth", "orion_sde")
    columns = [rng.normal(0.6 * planet) if name in useful else np.ones(200) for name in WD_NAMES]
    result = ngts.fit_ngts(WD_NAMES, np.column_stack(columns), planet, grid)
    assert result.with_depth.names == useful and result.no_depth.names == useful[::2]
    assert set(result.notes["weaker_than_random"]) == set(WD_NAMES) - set(useful)
    keys = ("n_estimators", "max_depth", "max_features", "min_samples_split", "class_weight")
    expected = [200, 8, *chosen, pytest.approx({0: 2 / 3, 1: 2})]
    assert [[fit[key] for key in keys] for fit in forest_fits[-3:]] == [expected] * 3
    with_depth, no_depth = (fit["forest"] for fit in forest_fits[-2:])
    np.testing.assert_equal(result.out_of_bag, with_depth.oob_decision_function_[:, 1])
    assert result.notes["wd_out_of_bag_accuracy"] == with_depth.oob_score_
    assert result.notes["nd_out_of_bag_accuracy"] == no_depth.oob_score_


def test_ngts_grid_has_the_papers_360_settings():
    assert prod(map(len, ngts.GRID.values())) == 360


@pytest.mark.parametrize(("shift", "differs"), [(0.4, False), (0.45, True)])
def test_field_bias_is_a_bonferroni_corrected_ks_test(shift, differs):
    fields = np.repeat(["a", "b", "c", "small"], [20, 30, 10, 9])
    scores = np.concatenate([np.linspace(0, 1, 20) + shift, np.linspace(0, 1, 49)])
    report = ngts.field_bias(scores, fields)
    p_value = ks_2samp(scores[:20], scores[20:], method="asymp").pvalue
    assert [row["field"] for row in report] == ["a", "b", "c"]
    assert report[0] == {
        "field": "a",
        "candidates": 20,
        "median_score": pytest.approx(0.5 + shift),
        "share_above_half": np.mean(scores[:20] > 0.5),
        "chance": pytest.approx(p_value),
        "differs": differs,
    }
    assert p_value < 0.01 and (3 * p_value < 0.01) == differs


def test_fit_sidra_grows_100_balanced_trees_and_needs_every_class(forest_fits):
    fit_sidra(SIDRA_STARS.features, SIDRA_STARS.classes)
    keys = ("n_estimators", "min_samples_leaf", "class_weight", "random_state")
    assert [forest_fits[0][key] for key in keys] == [100, 4, "balanced", 0]
    with pytest.raises(DtvetError, match="class microlensing"):
        fit_sidra(SIDRA_STARS.features, SIDRA_STARS.classes % 4)


def test_training_stars_have_their_class_and_are_stored(host_directory, tmp_path):
    plan = Plan(find_hosts([host_directory]), Recipe({}))
    stars = training_stars(plan, 4, tmp_path)
    assert sorted(stars.hosts) == ["H 0", "H 1", "H 2", "H 3"]
    assert stars.classes.tolist() == [0, 1, 2, 3, 4] * 4
    skewness = dict(zip(sidra.CLASSES, stars.features[:, 0].reshape(4, 5).T, strict=True))
    assert np.median(skewness["transit"]) < -1 and np.all(np.abs(skewness["constant"]) < 0.3)
    other_plan = replace(plan, seed=1)
    np.testing.assert_equal(training_stars(other_plan, 4, tmp_path).features, stars.features)
    extended = training_stars(plan, 5, tmp_path)
    np.testing.assert_equal(extended.features[:20], stars.features)
    assert len(extended.hosts) == 5 and not np.array_equal(
        extended.features[20:], stars.features[:5]
    )


def test_training_stars_use_more_simulated_hosts_than_the_recipe(
    host_directory, tmp_path, monkeypatch
):
    plan, recipes = Plan(find_hosts([host_directory]), Recipe({}, space=0.1, ground=0.03), 4), []
    draws, read_host = [], Plan.host

    def record_host(plan, index, attempt, rng, failures):
        recipes.append((plan.recipe.space, plan.recipe.ground))
        draws.append(rng.random())
        return read_host(plan, index, attempt, rng, failures)

    monkeypatch.setattr(Plan, "host", record_host)
    for seed in (0, 1):
        training_stars(replace(plan, seed=seed), 2, tmp_path / str(seed))
    assert recipes == [pytest.approx((0.25, 0.21))] * 4
    assert len(set(draws)) == 4  # each seed and index has its own stream


@pytest.mark.parametrize(("period", "star_count"), [(9.0, 1), (0.15, 0)])
def test_variable_host_is_used_only_if_flattening_makes_it_quiet(tmp_path, period, star_count):
    rng = np.random.default_rng(0)
    host = white_star(rng, 1e-3, 20)
    host = replace(
        host, flux=host.flux + 2e-3 * np.sin(2 * np.pi * host.time / period), star_id="H"
    )
    write_trial(make_trial(host, "untouched", rng), tmp_path / "host.fits")
    stars = training_stars(Plan(find_hosts([tmp_path]), Recipe({})), 1, tmp_path)
    assert np.sum(stars.classes == 0) == star_count
    assert np.all(stars.features[stars.classes == 0, 2] < 0.05)  # the mean autocorrelation


@pytest.mark.parametrize(("scatter_ratio", "is_flattened"), [(1.25, False), (1.45, True)])
def test_host_is_flattened_only_if_its_scatter_exceeds_its_noise(
    tmp_path, scatter_ratio, is_flattened
):
    rng = np.random.default_rng(0)
    host = replace(white_star(rng, 1e-3, 100), star_id="H")
    wave = 1e-3 * np.sqrt(2 * (scatter_ratio**2 - 1)) * np.sin(0.3 * host.time)
    write_trial(
        make_trial(replace(host, flux=host.flux + wave), "untouched", rng), tmp_path / "h.fits"
    )
    stars = training_stars(Plan(find_hosts([tmp_path]), Recipe({})), 1, tmp_path)
    assert (stars.classes[0], stars.features[0, 2] < 0.05) == (0, is_flattened)
