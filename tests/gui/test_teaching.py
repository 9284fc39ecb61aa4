"""The Teach menu: training, evaluating, injecting, and changing the project's models."""

import csv
import json
import shutil
from dataclasses import replace
from types import SimpleNamespace
from unittest.mock import Mock

import numpy as np
import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QUrl

from dtvet.classify.models import load_models
from dtvet.classify.scoring import score_many
from dtvet.gui import teaching
from dtvet.io.read import read_file
from dtvet.project.project import Project
from dtvet.settings import Settings
from dtvet.simulate.survey import demo_trial, write_trial
from dtvet.training.evaluate import evaluate
from dtvet.training.recipes import RECIPES, Recipe
from dtvet.training.train import train
from tests import fakeproject
from tests.gui.screen import read_banner, read_labels, read_status
from tests.vetter import (
    answering,
    choose_menu_item,
    click_button,
    field,
    open_window,
    press,
    select_path,
    settle,
    submit,
    wait_until,
)

HOST_COUNT = 6
SETTINGS = Settings(period_min=0.5)


@pytest.fixture(scope="module")
def host_project(tmp_path_factory):
    """A searched project of short light curves without signals, on which trials are fast."""
    directory = tmp_path_factory.mktemp("hosts")
    for index in range(HOST_COUNT):
        trial = demo_trial(20 * index + 2)
        write_trial(
            replace(trial, curve=trial.curve.select(np.arange(500))),
            directory / "in" / f"{index}.fits",
        )
    Project.create(directory / "project").configure(settings=SETTINGS)
    fakeproject.run_here(directory / "project", directory / "in")
    return directory / "project"


@pytest.fixture
def host_window(desktop, host_project, tmp_path, monkeypatch):
    monkeypatch.setattr("os.process_cpu_count", lambda: 1)
    return open_window(shutil.copytree(host_project, tmp_path / "project"), size=(1920, 1080))


def submit_trials(form, default_count, count):
    assert field(form, "Trials").value() == default_count
    field(form, "Trials").setValue(count)
    assert not submit(form)


def read_csv(path):
    with path.open(encoding="utf-8-sig") as file:
        return list(csv.DictReader(file))


def test_inject_writes_the_requested_number_of_curves_and_their_truth(host_window, tmp_path):
    window, stars_path = host_window, tmp_path / "stars.csv"
    stars_path.write_text("star_id,teff\nSIM 0003,4321\n")
    window.session.project.configure(stars=stars_path)
    output_directory = window.session.project.path / "injections"
    answering(
        lambda: choose_menu_item(window, "Inject signals into this survey"),
        lambda form: submit_trials(form, 200, 52),
    )
    settle(window)
    assert read_status(window) == f"Wrote {output_directory / 'curves'}"
    truth = read_csv(output_directory / "truth.csv")
    assert len(list((output_directory / "curves").iterdir())) == 52
    assert {row["host"] for row in truth} == {
        f"SIM {20 * index + 3:04d}" for index in range(HOST_COUNT)
    }
    source = next(row["source"] for row in truth if row["host"] == "SIM 0003")
    curve = read_file(output_directory / "curves" / source)
    assert len(curve) <= 500 and curve.star.teff == 4321


def test_evaluate_writes_a_report_and_opens_it(host_window, opened_urls, monkeypatch):
    monkeypatch.setattr(teaching, "evaluate", spy := Mock(wraps=evaluate))
    window = host_window
    answering(
        lambda: choose_menu_item(window, "Evaluate on this survey"),
        lambda form: submit_trials(form, 2000, 60),
    )
    settle(window)
    assert read_banner(window) == ""
    (url,) = opened_urls
    report_path = QUrl(url).toLocalFile()
    assert read_status(window) == f"The evaluation is in {report_path}"
    output_directory = window.session.project.path / "evaluation"
    assert report_path == str(output_directory / "report.html")
    assert (output_directory / "report.html").stat().st_size > 0
    figures = json.loads((output_directory / "figures.json").read_text())
    assert (figures["trials"], figures["hosts"]) == (60, HOST_COUNT)
    assert spy.call_args.kwargs["settings"] == SETTINGS


def test_train_writes_models_that_score_the_project_until_reverted(host_window, monkeypatch):
    monkeypatch.setattr(teaching, "train", spy := Mock(wraps=train))
    # The default mixture has too few of each class for the forests in 60 trials.
    monkeypatch.setitem(
        RECIPES, "survey", Recipe({"kepler": 3, "giant": 3, "circular": 2, "untouched": 2})
    )
    window, project = host_window, host_window.session.project
    table, path = project.candidates, project.path / "survey-models.npz"
    original_scores = table.column("score")[table.ids].tolist()

    def adopt(form):
        assert read_labels(form) == [f"The models are in {path}."]
        click_button(form, "Score this project")

    answering(
        lambda: choose_menu_item(window, "Train on this survey"),
        lambda form: submit_trials(form, 5000, 60),
        adopt,
    )
    settle(window)
    assert read_status(window) == "Scored with survey-models.npz. Teach > Revert takes that back."
    assert (spy.call_args.kwargs["trials"], spy.call_args.kwargs["settings"]) == (60, SETTINGS)
    models, candidates = load_models(path), [project.load(id_)[1] for id_ in table.ids.tolist()]
    shapes = np.array([(each.shape, each.shape_error) for each in candidates])
    expected = [
        each.score
        for each in score_many(
            [each.features for each in candidates], shapes[:, 0], shapes[:, 1], models
        )
    ]
    assert table.column("score")[table.ids] == pytest.approx(expected, abs=1e-4)
    assert expected != pytest.approx(original_scores, abs=1e-4)
    wait_until(lambda: window.som.map.panel.layers)
    np.testing.assert_array_equal(window.som.map.panel.layers[0].values, models.som.planet_share)
    choose_menu_item(window, "Revert to the previous model")
    settle(window)
    assert read_status(window) == "The previous model is back."
    assert table.column("score")[table.ids] == pytest.approx(original_scores, abs=1e-4)
    answering(lambda: choose_menu_item(window, "Use a model file"), select_path(path))
    settle(window)
    assert table.column("score")[table.ids] == pytest.approx(expected, abs=1e-4)


def test_retraining_shows_its_figures_and_is_discarded_when_declined(window, monkeypatch):
    before = SimpleNamespace(labels=1234, auc=0.1, precision=0.2, recall=0.3, accuracy=0.4)
    after = SimpleNamespace(labels=1234, auc=0.5, precision=0.6, recall=0.7, accuracy=0.8)
    monkeypatch.setattr(teaching, "retrain", lambda *_: SimpleNamespace(before=before, after=after))

    def decline(form):
        labels = read_labels(form)
        click_button(form, "Keep the current model")
        return labels

    about, *cells = answering(lambda: choose_menu_item(window, "Retrain from my labels"), decline)
    settle(window)
    assert "your 1,234 labels" in about
    assert np.reshape(cells, (5, 3)).tolist() == [
        ["", "Before", "After"],
        ["Ranking (ROC AUC)", "0.100", "0.500"],
        ["Precision", "0.200", "0.600"],
        ["Recall", "0.300", "0.700"],
        ["Accuracy", "0.400", "0.800"],
    ]
    assert window.session.project.config.model is None and read_banner(window) == ""


def test_training_set_export_holds_the_labelled_candidates(catalogue_window, tmp_path):
    window, path = catalogue_window, tmp_path / "examples.csv"
    press(window, "P", "J")
    answering(lambda: choose_menu_item(window, "Export the training set"), select_path(path))
    settle(window)
    assert read_status(window) == f"Exported 2 labelled examples to {path}"
    assert {row["star_id"]: row["label"] for row in read_csv(path)} == {
        "TIC 11": "planet",
        "KIC 33": "junk",
    }
