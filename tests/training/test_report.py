"""The data in the evaluation report's tables and plots."""

import re
from types import SimpleNamespace

import numpy as np
import pytest
from matplotlib.figure import Figure
from scipy.stats import binned_statistic, binned_statistic_2d
from sklearn import calibration, metrics

from dtvet.classify.models import load_models
from dtvet.classify.titles import title
from dtvet.training import plots
from dtvet.training.evaluate import Evaluation
from dtvet.training.metrics import confusion, star_scores
from dtvet.training.report import write_report
from tests.training.synthetic import make_training_set

THRESHOLDS = {"score": 0.5, "score_dtarps": 0.3, "score_ngts_wd": 0.5, "score_ngts_nd": 0.5}
RNG = np.random.default_rng(0)
KINDS = RNG.choice(["blend", "census", "giant", "inverted", "twin", "untouched"], 600)
INJECTED = np.isin(KINDS, ["census", "giant"])
RECOVERED = INJECTED & (RNG.random(600) < 0.8)
COUNTED = RECOVERED | np.isin(KINDS, ["inverted", "twin", "untouched"])
EXPONENT = np.select([RECOVERED, KINDS == "inverted"], [0.4, 4], 1.5)
CANDIDATE_SCORES = {name: RNG.random(600) ** EXPONENT for name in THRESHOLDS}
FIELDS = RNG.choice(["a", "<b>"], 600)
CANDIDATE_SCORES["score_ngts_nd"] **= np.where(FIELDS == "a", 1, 0.1)  # biased by field
#: An injected planet that the search missed scores 0.
STAR_SCORES = {name: s * (RECOVERED | ~INJECTED) for name, s in CANDIDATE_SCORES.items()}
TRIALS = {"effective_snr": 2 ** RNG.uniform(-1, 9, 600), "field": FIELDS}


def make_evaluation(kinds=KINDS):
    training_set = make_training_set(kinds, planet=RECOVERED, **TRIALS)
    stars = {name: star_scores(training_set, s) for name, s in CANDIDATE_SCORES.items()}
    return Evaluation(load_models(), training_set, CANDIDATE_SCORES, stars)


@pytest.fixture(scope="module")
def report(tmp_path_factory):
    """The report's text, its table rows by first cell, and its plots' axes by heading."""
    path, figures, evaluation = tmp_path_factory.mktemp("report") / "a.html", [], make_evaluation()
    summary = {"models": "a<b", "recipe": "ngts", "trials": 600, "hosts": 70, "hosts_left_out": 8}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Figure, "savefig", lambda figure, *_, **__: figures.append(figure))
        write_report(evaluation, summary, path)
    text = path.read_text()
    rows = [re.findall("<t[dh]>(.*?)</t[dh]>", row) for row in text.split("<tr>")[1:]]
    headings = re.findall('<img alt="(.*?)"', text)
    axes = {heading: figure.axes for heading, figure in zip(headings, figures, strict=True)}
    rows = {first: rest for first, *rest in rows}
    return SimpleNamespace(text=text, rows=rows, axes=axes, evaluation=evaluation)


def get_lines(axes):
    return {line.get_label(): line.get_xydata().T for line in axes.lines}


def compute_pass_rate(name, kind, thresholds):
    return (STAR_SCORES[name][kind == KINDS, None] > thresholds).mean(axis=0)


def test_report_states_its_summary_and_figures(report):
    assert "<h1>Evaluation of a&lt;b</h1>" in report.text
    assert re.search("600 trials of the ngts recipe on 70 stars.*models: 8", report.text)
    assert report.rows[""] == list(THRESHOLDS)
    areas = [metrics.roc_auc_score(RECOVERED[COUNTED], s[COUNTED]) for s in STAR_SCORES.values()]
    assert report.rows["AUC, recovered planets against negatives"] == [f"{a:.4f}" for a in areas]
    assert report.rows["Usual threshold"] == ["0.5000", "0.3000", "0.5000", "0.5000"]


def test_field_table_describes_untouched_candidates(report):
    scores = CANDIDATE_SCORES["score_dtarps"][(KINDS == "untouched") & (TRIALS["field"] == "<b>")]
    expected = [str(scores.size), f"{np.median(scores):.3f}", f"{np.mean(scores > 0.5):.1%}", "no"]
    assert report.rows["&lt;b&gt;: score_dtarps"] == expected
    assert report.rows["a: score_ngts_nd"][-1] == "yes"


def test_roc_and_precision_curves_match_scikit_learn(report):
    roc, precision_axes = report.axes["ROC and precision-recall"]
    assert (roc.get_xlabel(), precision_axes.get_ylabel()) == ("False-positive rate", "Precision")
    assert get_lines(roc)["0.43%"][0].tolist() == [0.0043] * 2
    for index, (name, scores) in enumerate(STAR_SCORES.items()):
        truth = (RECOVERED[COUNTED], scores[COUNTED])
        expected = metrics.roc_curve(*truth, drop_intermediate=False)[:2]
        np.testing.assert_allclose(get_lines(roc)[name][:, ::-1], expected)
        precision, recall, _ = metrics.precision_recall_curve(*truth)
        line = precision_axes.lines[index].get_xydata()[:-1].T
        np.testing.assert_allclose(line, (recall[:-1], precision[:-1]))


def test_threshold_panels_plot_each_measure_under_its_label(report):
    for axes, name in zip(report.axes["Choosing a threshold"], THRESHOLDS, strict=True):
        lines = get_lines(axes)
        levels = lines["MCC"][0]
        counts = confusion(STAR_SCORES[name][COUNTED], RECOVERED[COUNTED], levels)
        assert (axes.get_title(), levels[0]) == (name, 0) and 0.99 < levels[-1] < 1
        assert axes.lines[-1].get_xdata()[0] == THRESHOLDS[name]
        plotted = [lines[label][1] for label in ("MCC", "Youden's J", "Adjusted F-score")]
        np.testing.assert_allclose(plotted, [counts.mcc, counts.youden_j, counts.adjusted_f])


def test_confusion_matrices_match_scikit_learn(report):
    for axes, name in zip(report.axes["Confusion matrices"], THRESHOLDS, strict=True):
        passed = STAR_SCORES[name][COUNTED] > THRESHOLDS[name]
        counts = metrics.confusion_matrix(RECOVERED[COUNTED], passed, labels=[True, False])
        fractions = counts / counts.sum(axis=1, keepdims=True)
        np.testing.assert_allclose(axes.images[0].get_array(), fractions)
        expected = {(x, y): f"{n}\n{fractions[y, x]:.1%}" for (y, x), n in np.ndenumerate(counts)}
        assert {text.get_position(): text.get_text() for text in axes.texts} == expected
    first = report.axes["Confusion matrices"][0]
    labels = [label.get_text() for label in (*first.get_xticklabels(), *first.get_yticklabels())]
    assert labels == ["passed", "rejected", "planets", "negatives"]


def test_bars_give_the_pass_rate_of_each_kind(report):
    (axes,) = report.axes["Each kind of trial"]
    kinds = [label.get_text() for label in axes.get_xticklabels()]
    assert kinds == sorted(set(KINDS))
    for bars, name, offset in zip(axes.containers, THRESHOLDS, (-0.3, -0.1, 0.1, 0.3), strict=True):
        expected = [compute_pass_rate(name, kind, THRESHOLDS[name]).item() for kind in kinds]
        assert (bars.get_label(), bars.datavalues.tolist()) == (name, expected)
        assert [bar.get_center()[0] for bar in bars] == pytest.approx(np.arange(6) + offset)


def test_importance_panels_list_the_14_best_features(report):
    models = load_models()
    forests = (models.score, models.dtarps, models.ngts_wd, models.ngts_nd)
    for axes, name, forest in zip(report.axes["Importances"], THRESHOLDS, forests, strict=True):
        expected = sorted(zip(forest.importance, map(title, forest.names), strict=True))[-14:]
        labels = [label.get_text() for label in axes.get_yticklabels()]
        assert list(zip(axes.containers[0].datavalues, labels, strict=True)) == expected
        assert axes.get_title() == name


def test_calibration_curves_match_scikit_learn(report):
    curves, histograms = report.axes["Calibration"]
    for name, scores in CANDIDATE_SCORES.items():
        expected = calibration.calibration_curve(RECOVERED, scores, n_bins=10, strategy="uniform")[
            ::-1
        ]
        np.testing.assert_allclose(get_lines(curves)[name], expected)
    heights = {patch.get_label(): patch.get_xy()[1:40:2, 1] for patch in histograms.patches}
    for label, rows in (("planets", RECOVERED), ("others", ~RECOVERED)):
        expected = np.histogram(CANDIDATE_SCORES["score"][rows], 20, (0, 1))[0]
        np.testing.assert_equal(heights[label], expected)


def test_completeness_map_bins_census_planets_by_period_and_radius(report):
    axes, census = report.axes["Completeness"][0], KINDS == "census"
    period, radius = (report.evaluation.data.trials[n][census] for n in ("period", "radius_earth"))
    edges = [np.geomspace(0.5, period.max(), 7), np.geomspace(1, 20, 7)]
    means, sums, counts = (
        binned_statistic_2d(period, radius, 1.0 * (STAR_SCORES["score"][census] > 0.5), s, edges)[0]
        for s in ("mean", "sum", "count")
    )
    (mesh,) = axes.collections
    np.testing.assert_allclose(mesh.get_array().filled(np.nan), means.T)
    np.testing.assert_allclose(mesh.get_coordinates(), np.dstack(np.meshgrid(*edges)))
    assert len(axes.texts) == 36
    for text in axes.texts:
        cell = tuple(np.digitize(x, e) - 1 for x, e in zip(text.get_position(), edges, strict=True))
        assert text.get_text() == f"{sums[cell]:.0f}/{counts[cell]:.0f}"
        assert text.get_color() == ("white" if means[cell] < 0.5 else "black")
    assert mesh.get_clim() == (0, 1)


def test_completeness_curves_bin_injections_by_half_octave_of_snr(report):
    lines, edges = get_lines(report.axes["Completeness"][1]), np.geomspace(1, 256, 17)
    snr = np.clip(TRIALS["effective_snr"][INJECTED], 1, 256)
    outcomes = {name: STAR_SCORES[name] > threshold for name, threshold in THRESHOLDS.items()}
    for label, passed in (outcomes | {"found by the search": RECOVERED}).items():
        means = binned_statistic(snr, 1.0 * passed[INJECTED], bins=edges)[0]
        np.testing.assert_allclose(lines[label], (np.sqrt(edges[1:] * edges[:-1]), means))


def test_reliability_curves_follow_the_pass_rates(report):
    pass_rates, reliabilities = map(get_lines, report.axes["Reliability"])
    for kind in ("untouched", "inverted"):
        levels, rates = pass_rates[kind]
        np.testing.assert_allclose(rates, compute_pass_rate("score", kind, levels))
    for name in THRESHOLDS:
        levels, values = reliabilities[name][:, :150]
        real, false = (compute_pass_rate(name, kind, levels) for kind in ("untouched", "inverted"))
        np.testing.assert_allclose(values, np.maximum(1 - false / real, 0))


def test_reliability_panel_explains_a_recipe_without_inverted_curves():
    figure = Figure()
    plots.reliability(figure, make_evaluation(np.where(KINDS == "inverted", "twin", KINDS)))
    assert [text.get_text() for text in figure.axes[1].texts] == [
        "This recipe has no inverted curves."
    ]
    assert not figure.axes[1].lines


@pytest.mark.parametrize(
    ("heading", "expected"),
    [
        ("ROC and precision-recall", ["False-positive rate", "Recall", "Recall", "Precision"]),
        ("Calibration", ["Score", "Share that are injected planets", "score", "Candidates"]),
        ("Completeness", ["Period (days)", "Radius (Earths)", "Effective S/N", "Completeness"]),
        (
            "Reliability",
            ["Threshold on score", "Share of stars that pass", "Threshold", "Reliability"],
        ),
    ],
)
def test_axes_are_labelled_and_show_all_their_lines(report, heading, expected):
    panels = report.axes[heading][:2]
    assert [text for axes in panels for text in (axes.get_xlabel(), axes.get_ylabel())] == expected
    for axes in panels:
        for line in axes.lines:
            points = line.get_xydata()[np.isfinite(line.get_xydata()).all(axis=1)]
            assert np.all((axes.viewLim.min <= points) & (points <= axes.viewLim.max))
