"""A model never reads a feature that is missing, or has changed since it was trained."""

import json
from dataclasses import astuple, replace
from pathlib import Path

import numpy as np
import pytest

import dtvet
from dtvet import pipeline
from dtvet.classify.feature_versions import REVISED_VERSIONS
from dtvet.classify.models import load_models, save_models
from dtvet.classify.scoring import MissingFeatureError, explain, score
from dtvet.cli import main
from dtvet.errors import DtvetError, InputError
from dtvet.paths import resource
from dtvet.project import retraining
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.settings import Settings
from dtvet.training.dataset import load_set
from tests.fakeproject import run_here, write_curve

#: Written by `dtvet train` of version 0.1.0, on simulated stars. Never write these files again.
RELEASED_MODEL = Path(__file__).with_name("format1.npz")
RELEASED_TRAINING_SET = RELEASED_MODEL.with_suffix(".training.npz")
SHAPE = np.abs(np.linspace(-1, 1, 20)), np.full(20, 0.1)


def read_header(path):
    with np.load(path) as archive:
        return json.loads(archive["header"].tobytes())


def write_with_header(source, target, header):
    with np.load(source) as archive:
        arrays = dict(archive) | {"header": np.frombuffer(json.dumps(header).encode(), np.uint8)}
    np.savez(target, **arrays)
    return target


@pytest.fixture
def revise_feature(monkeypatch):
    return lambda name: monkeypatch.setitem(REVISED_VERSIONS, name, 7)


@pytest.fixture
def project(tmp_path):
    load_models()  # cached before any test revises a feature
    run_here(tmp_path / "project", write_curve(tmp_path / "TIC1.csv", period=2.2))
    return Project.open(tmp_path / "project")


def test_released_model_loads_and_scores_as_in_its_release():
    assert "feature_versions" not in read_header(RELEASED_MODEL)
    models = load_models(RELEASED_MODEL)
    names = sorted(models.features)
    features = dict(zip(names, np.random.default_rng(0).uniform(0, 10, len(names)), strict=True))
    expected = (0.0828021, 0.275, 0.189333, 0.268167, 0.3529412, 0.4621026, 42)
    assert astuple(score(features, *SHAPE, models)) == pytest.approx(expected, rel=1e-5)
    assert (models.name, models.digest, len(models.hosts)) == ("format 1", "1866df254dcbc824", 30)
    assert set(load_set(Path(models.training_set)).names) < set(models.score.names)


def test_saved_model_records_the_version_of_each_feature(tmp_path, revise_feature):
    models = load_models(RELEASED_MODEL)
    revise_feature("vet_depth")
    save_models(models, tmp_path / "new.npz")
    names = {*models.features, *models.sidra.names, "som_shape", "som_theta1", "som_distance"}
    expected = dict.fromkeys(names, 1) | {"vet_depth": 7}
    assert read_header(tmp_path / "new.npz")["feature_versions"] == expected
    assert load_models(tmp_path / "new.npz").digest == models.digest


def test_shipped_model_records_its_feature_versions():
    assert set(read_header(resource("models.npz"))["feature_versions"]) > {*load_models().features}


@pytest.mark.parametrize("name", ["vet_depth", "dtarps_period", "entropy_4", "som_shape"])
def test_revised_feature_is_refused_with_retraining_advice(revise_feature, name):
    revise_feature(name)
    with pytest.raises(InputError, match=rf"format1\.npz: .*{name} has version 1, .* 7.*train"):
        load_models(RELEASED_MODEL)


def test_revised_feature_is_refused_in_a_training_set(revise_feature):
    revise_feature("vet_depth")
    with pytest.raises(InputError, match=r"vet_depth has version 1.*dtvet train"):
        load_set(RELEASED_TRAINING_SET)


def test_revision_of_an_unread_feature_leaves_the_model_usable(revise_feature):
    revise_feature("bls_period_5")
    assert load_models(RELEASED_MODEL).name == "format 1"


def test_model_from_a_newer_feature_version_is_refused(tmp_path):
    header = read_header(RELEASED_MODEL) | {"feature_versions": {"vet_depth": 99}}
    with pytest.raises(InputError, match="vet_depth has version 99"):
        load_models(write_with_header(RELEASED_MODEL, tmp_path / "newer.npz", header))


def test_run_refuses_a_model_that_reads_an_unknown_feature(project, tmp_path, capsys):
    header = read_header(RELEASED_MODEL)
    header["features"]["score"][0] = "vet_removed"
    path = write_with_header(RELEASED_MODEL, tmp_path / "mine.npz", header)
    assert main(["run", "--project", str(project.path), "--model", str(path)]) == 1
    message = capsys.readouterr().err
    assert str(path) in message and "vet_removed is not computed" in message
    assert "dtvet train" in message and Project.open(project.path).config.model is None


def test_forgetting_an_incompatible_model_restores_the_project(project, capsys):
    project.configure(model=RELEASED_MODEL)
    (kept_path,) = (project.path / "models").iterdir()
    header = read_header(kept_path) | {"feature_versions": {"vet_depth": 99}}
    write_with_header(kept_path, kept_path, header)
    command = ["run", "--project", str(project.path), "--workers", "1", "--quiet"]
    assert main(command) == 1 and "--forget model" in capsys.readouterr().err
    assert main([*command, "--forget", "model"]) == 0


def test_refused_revert_keeps_the_current_model(project):
    project.configure(model=RELEASED_MODEL)
    (earlier_path,) = (project.path / "models").iterdir()
    retraining.adopt(project, load_models())
    config_before = project.config
    header = read_header(earlier_path) | {"feature_versions": {"vet_depth": 99}}
    write_with_header(earlier_path, earlier_path, header)
    with pytest.raises(InputError, match="vet_depth has version 99"):
        retraining.revert(project)
    assert project.config == config_before and retraining.can_revert(project)


@pytest.mark.parametrize("function", [score, explain])
def test_scoring_raises_for_an_absent_feature(function):
    features = dict.fromkeys(load_models().features, 1.0)
    del features["vet_depth"]
    with pytest.raises(MissingFeatureError, match=r"vet_depth.*dtvet train"):
        function(features, *SHAPE, load_models())


def test_training_set_raises_for_an_absent_column():
    with pytest.raises(MissingFeatureError, match="bls_period_1"):
        load_set(RELEASED_TRAINING_SET).with_features(["vet_depth", "bls_period_1"])


def test_outdated_stored_features_are_refused_until_the_next_run(project, revise_feature):
    project.annotations.set_label(0, "planet")
    curve, result = project.curve("TIC 1"), project.load(0)[0]
    models = replace(load_models(), score=load_models().score.rescaled(2, 0))
    revise_feature("bls_period_5")
    for operation in (
        lambda: retraining.examples(project),
        lambda: retraining.adopt(project, models),
        lambda: pipeline.correct(curve, result, 1, Correction(detrend_days=1), Settings(), models),
        lambda: pipeline.search_again(curve, result, Settings(), models),
    ):
        with pytest.raises(DtvetError, match=r"TIC 1 are outdated \(bls_period_5 .*dtvet run"):
            operation()
    assert dtvet.analyse(curve).feature_versions == {"bls_period_5": 7}
    assert project.config.model is None
    assert run_here(project.path).done == 1
    project.refresh()
    assert [example.label for example in retraining.examples(project)] == ["planet"]
