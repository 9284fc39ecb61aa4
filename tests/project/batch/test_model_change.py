"""Adopting or reverting a model gives the catalogue that a run with that model gives."""

import shutil
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from dtvet.classify.models import load_models, save_models
from dtvet.project import retraining
from dtvet.project.batch import matches
from dtvet.project.exchange import export
from dtvet.project.project import Project
from tests.fakeproject import run_here, write_curve


@pytest.fixture
def project(tmp_path):
    write_curve(tmp_path / "curves" / "TIC1.csv", 1, period=2.2)
    write_curve(tmp_path / "curves" / "TIC2.csv", 2)
    run_here(tmp_path / "p", tmp_path / "curves")
    return Project.open(tmp_path / "p")


@pytest.fixture
def models():
    """Return the shipped models with inverted scores and permuted SIDRA classes."""
    shipped = load_models()
    return replace(
        shipped,
        score=replace(shipped.score, value=-shipped.score.value),
        sidra=replace(shipped.sidra, value=np.roll(shipped.sidra.value, 1, axis=1)),
    )


def read_catalogue(directory):
    catalogue = next(export.catalogue(Project.open(directory)))
    return catalogue.drop(columns=catalogue.filter(like="next_transit").columns)


def test_adopt_and_revert_equal_a_run_with_the_model(project, models, tmp_path):
    original = read_catalogue(project.path)
    other = Project.open(shutil.copytree(project.path, tmp_path / "other"))
    save_models(models, tmp_path / "model.npz")
    other.configure(model=tmp_path / "model.npz")
    assert run_here(other.path).done == 2
    expected = read_catalogue(other.path)
    assert (expected.sidra_class != original.sidra_class).any()
    retraining.adopt(project, models)
    pd.testing.assert_frame_equal(read_catalogue(project.path), expected, atol=1e-6)
    assert not matches.is_due(project.path) and run_here(project.path).done == 0
    retraining.revert(project)
    pd.testing.assert_frame_equal(read_catalogue(project.path), original, atol=1e-6)


def test_without_light_curves_only_a_new_sidra_forest_needs_a_run(project, models, tmp_path):
    original_classes = read_catalogue(project.path).sidra_class.tolist()
    (tmp_path / "curves").rename(tmp_path / "unmounted")
    retraining.adopt(project, replace(models, sidra=load_models().sidra))
    assert read_catalogue(project.path).sidra_class.tolist() == original_classes
    retraining.adopt(project, models)
    assert set(read_catalogue(project.path).sidra_class) == {"unknown"} != set(original_classes)
    (tmp_path / "unmounted").rename(tmp_path / "curves")
    assert run_here(project.path).done == 2
