"""Saved corrections and training examples, with the real pipeline."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from dtvet.errors import DtvetError
from dtvet.project import retraining
from dtvet.project.project import Project
from dtvet.results import Correction
from tests.cli.invoke import check_dtvet
from tests.fakeproject import BTJD, put, run_here, write_curve

MASK = ((BTJD + 1503.0, BTJD + 1503.4),)  # the second transit


@pytest.fixture(scope="module")
def searched_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("searched")
    run_here(directory / "p", write_curve(directory / "TIC1.csv", 1, period=2.2))
    return directory / "p"


@pytest.fixture
def project(searched_directory, tmp_path):
    return Project.open(shutil.copytree(searched_directory, tmp_path / "p"), "ann")


def test_correction_is_shifted_when_time_offset_changes(tmp_path):
    path = write_curve(tmp_path / "TIC1.csv", 1, period=2.2)
    run_here(tmp_path / "p", path)
    project = Project.open(tmp_path / "p", "ann")
    ephemeris = project.load(0)[1].ephemeris
    project.corrections.apply(project.corrections.correct(0, Correction(ephemeris, MASK)))
    table = pd.read_csv(path)
    table.assign(bjd=table.bjd - BTJD).rename(columns={"bjd": "btjd"}).to_csv(path, index=False)
    assert run_here(project.path).done == 1
    _, corrected = project.load(0)
    assert corrected.correction.masked == (pytest.approx((1503.0, 1503.4), abs=1e-6),)
    assert corrected.correction.ephemeris.epoch == pytest.approx(ephemeris.epoch - BTJD, abs=1e-6)
    assert corrected.fit.n_transits == 4


def test_reset_correction_is_not_reapplied(project, searched_directory):
    project.corrections.apply(project.corrections.correct(0, Correction(masked=MASK)))
    project.corrections.apply(project.corrections.correct(0, Correction()))
    project.results.path.unlink()
    run_here(project.path, searched_directory.parent / "TIC1.csv")
    assert Project.open(project.path).load(0)[1].correction == Correction()


def test_blind_pack_carries_corrections(project, tmp_path):
    project.corrections.apply(project.corrections.correct(0, Correction(masked=MASK)))
    check_dtvet("pack", project.path, tmp_path / "a.dtvet")
    check_dtvet("pack", tmp_path / "a.dtvet", tmp_path / "unpacked")
    assert run_here(tmp_path / "unpacked").done == 0
    assert Project.open(tmp_path / "unpacked").load(0)[1].correction.masked == MASK


def test_merge_skips_corrections_to_star_that_is_already_corrected(project, tmp_path):
    colleague = Project.open(shutil.copytree(project.path, tmp_path / "laptop"), "bo")
    colleague.corrections.apply(colleague.corrections.correct(0, Correction(detrend_days=1.0)))
    uncorrected_directory = shutil.copytree(project.path, tmp_path / "uncorrected")
    assert "Corrections merged: 1." in check_dtvet("merge", uncorrected_directory, colleague.path)
    project.corrections.apply(project.corrections.correct(0, Correction(masked=MASK)))
    assert "skipped, as ours stand: 1." in check_dtvet("merge", project.path, colleague.path)
    assert run_here(project.path).done == 0


def test_training_example_prefers_own_label_to_consensus(project, tmp_path):
    with pytest.raises(DtvetError, match="no candidate is labelled"):
        retraining.export_training_set(project, tmp_path / "set.csv")
    for project.vetter, label in (("bo", "binary"), ("cy", "binary"), ("ann", "planet")):
        project.annotations.set_label(0, label)
    assert [example.label for example in retraining.examples(project)] == ["planet"]
    project.vetter = "di"
    (example,), (_, stored) = retraining.examples(project), project.load(0)
    retraining.export_training_set(project, tmp_path / "set.csv")
    row = pd.read_csv(tmp_path / "set.csv").iloc[0]
    assert (row.label, row.candidate) == ("binary", 1)
    assert example.shape_error.tolist() == stored.shape_error.tolist()
    assert row.filter(like="shape_error_").tolist() == pytest.approx(stored.shape_error.tolist())
    project.vetter = "ann"
    project.annotations.set_final_label(0, "junk")
    assert [example.label for example in retraining.examples(project)] == ["junk"]
    put(project, replace(project.get_result("TIC 1"), candidates=()))
    assert retraining.examples(project) == []


def test_revert_undoes_one_adoption_at_a_time(project, tmp_path):
    shipped, original_score = project.models(), project.candidates.value(0, "score")
    first, second = (
        replace(shipped, score=replace(shipped.score, value=factor * shipped.score.value))
        for factor in (-1, 2)
    )
    project.corrections.apply(project.corrections.correct(0, Correction(masked=MASK)))
    retraining.adopt(project, first)
    retraining.adopt(project, second)
    retraining.revert(project)
    assert project.models().digest == first.digest and retraining.can_revert(project)
    project.corrections.apply(project.corrections.correct(0, Correction()))
    assert project.candidates.value(0, "score") < 0.5 < original_score
    check_dtvet("pack", project.path, tmp_path / "a.dtvet", "--filter", "TIC")
    check_dtvet("pack", tmp_path / "a.dtvet", tmp_path / "unpacked")
    assert not retraining.can_revert(Project.open(tmp_path / "unpacked"))
    project.configure(model=None)
    with pytest.raises(DtvetError, match="no retrained model"):
        retraining.revert(project)


def test_correction_reuses_candidate_that_new_search_finds_at_corrected_period(project):
    ephemeris = project.load(0)[1].ephemeris
    wrong = replace(project.load(0)[1], ephemeris=replace(ephemeris, period=3.1))
    candidate_count = len(project.candidates)
    put(project, replace(project.get_result("TIC 1"), candidates=(wrong,)))
    project.corrections.apply(
        project.corrections.correct(
            project.results.list_candidate_ids("TIC 1")[0], Correction(ephemeris)
        )
    )
    assert run_here(project.path).done == 1
    project.refresh()
    assert len(project.candidates) == candidate_count
