"""With the real pipeline and the shipped models."""

import shutil
from dataclasses import replace

import pandas as pd
import pytest

from dtvet.project import retraining
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.settings import Settings
from tests.fakeproject import catalogue, merge_source, put, run_here, write_curve


@pytest.fixture(scope="module")
def searched(tmp_path_factory):
    folder = tmp_path_factory.mktemp("searched")
    write_curve(folder / "curves" / "TIC1.csv", 1, period=2.2)
    write_curve(folder / "curves" / "TIC2.csv", 2)
    assert run_here(folder / "p", folder / "curves").done == 2
    return folder / "p"


@pytest.fixture
def project(searched, tmp_path):
    return Project.open(shutil.copytree(searched, tmp_path / "p"), "ann")


def planet(project):
    return project.results.list_candidate_ids("TIC 1")[0]


def double(project):
    _, found = project.load(id_ := planet(project))
    doubled = replace(found.ephemeris, period=2 * found.ephemeris.period)
    assert project.corrections.apply(project.corrections.correct(id_, Correction(doubled))) == id_


def period(project):
    project.refresh()
    return pytest.approx(project.candidates.value(planet(project), "period_days"), rel=0.01)


def search_afresh(project):
    project.configure(settings=Settings(period_min=project.settings.period_min + 0.1))
    assert run_here(project.path).done == 2
    project.refresh()


def test_a_correction_is_exported_undone_redone_and_reset(project):
    before = catalogue(project.path)
    double(project)
    (row,) = next(export.catalogue(project, [planet(project)])).itertuples()
    assert (row.period_days, row.corrected) == (pytest.approx(4.4, rel=0.01), "ephemeris")
    assert project.undo_stack.undo().ids == (planet(project),)
    assert catalogue(project.path) == before
    project.undo_stack.redo()
    assert period(project) == 4.4 and run_here(project.path).done == 0
    project.corrections.apply(project.corrections.correct(planet(project), Correction()))
    assert catalogue(project.path) == before


def test_a_correction_and_its_label_survive_a_rerun_and_the_loss_of_the_results(project, searched):
    double(project)
    project.annotations.set_label(id_ := planet(project), "binary")
    search_afresh(project)
    assert period(project) == 4.4 and project.candidates.value(id_, "label") == "binary"
    project.results.path.unlink()
    run_here(project.path, searched.parent / "curves")
    project = Project.open(project.path, "ann")
    assert period(project) == 4.4 and project.candidates.value(planet(project), "label") == "binary"


def test_a_candidate_from_searching_again_can_be_undone_and_survives_a_rerun(project):
    before = project.results.list_candidate_ids("TIC 1")
    project.corrections.apply(project.corrections.search_again("TIC 1"))
    project.undo_stack.undo()
    assert project.results.list_candidate_ids("TIC 1") == before
    (id_,) = project.undo_stack.redo().ids
    project.annotations.set_label(id_, "unsure")
    search_afresh(project)
    assert project.results.list_candidate_ids("TIC 1") == (*before, id_)
    assert project.candidates.value(id_, "label") == "unsure"


def test_a_lost_label_can_still_be_looked_at_and_made_a_candidate_again(project):
    project.annotations.set_label(planet(project), "planet")
    put(project, replace(project.get_result("TIC 1"), candidates=()))
    assert project.load(-1)[1].fit.depth_ppm.value == pytest.approx(8000, rel=0.2)
    id_ = project.corrections.apply(project.corrections.correct(-1, Correction()))
    assert project.candidates.ids.min() >= 0 and project.candidates.value(id_, "label") == "planet"


def test_a_colleagues_correction_is_made_by_the_next_run(project, searched, tmp_path):
    theirs = Project.open(shutil.copytree(searched, tmp_path / "theirs"), "bo")
    double(theirs)
    (change,) = merge_source(project, theirs.path).changes
    assert change.format().startswith("TIC 1 #1: bo's correction (none) -> period 4.")
    assert period(project) == 2.2
    assert run_here(project.path).done == 1 and period(project) == 4.4


def test_correction_ignores_light_curve_of_another_star(project):
    correction = Correction(detrend_days=1.0)
    change = project.corrections.correct(planet(project), correction, project.curve("TIC 2"))
    assert change.candidate.fit.depth_ppm.value == pytest.approx(8000, rel=0.2)


def test_adopting_a_model_rescores_without_a_search_and_reverting_restores(project):
    double(project)
    before, models = next(export.catalogue(project)), project.models()
    contrary = replace(models, score=replace(models.score, value=-models.score.value))
    retraining.adopt(project, contrary)
    after = next(export.catalogue(project))
    assert before.score[0] > before.score.iloc[-1] and after.score[0] < after.score.iloc[-1]
    assert project.models().digest == contrary.digest and run_here(project.path).done == 0
    retraining.revert(project)
    pd.testing.assert_frame_equal(next(export.catalogue(project)), before, atol=1e-6)
    assert not retraining.can_revert(project)


def test_the_training_set_holds_the_labelled_candidates(project, tmp_path):
    project.annotations.set_label(planet(project), "planet")
    (example,) = retraining.examples(project)
    assert retraining.export_training_set(project, tmp_path / "set.csv") == 1
    row = pd.read_csv(tmp_path / "set.csv").iloc[0]
    assert (row.star_id, row.label) == (example.star_id, example.label) == ("TIC 1", "planet")
    assert row.vet_depth == pytest.approx(0.008, rel=0.2)
    assert row.shape_19 == pytest.approx(example.shape[19])


def test_given_ephemerides_are_vetted_and_other_stars_keep_their_search(project, tmp_path):
    (table := tmp_path / "given.csv").write_text("star_id,period,epoch_bjd\nTIC 1,4.4,2458501\n")
    project.configure(ephemerides=[table])
    assert run_here(project.path, write_curve(tmp_path / "TIC3.csv")).done == 2
    assert period(project) == 4.4 and project.get_result("TIC 1").candidates[0].found_by == (
        "imported",
    )
    assert project.results.list_candidate_ids("TIC 2") and not project.results.list_candidate_ids(
        "TIC 3"
    )


def test_a_bad_sector_costs_only_itself(project, tmp_path):
    second = write_curve(tmp_path / "TIC1_s02.csv", 5, 1511, period=2.2)
    (tmp_path / "TIC1_s03.csv").write_text(second.read_text().replace("flux,flux_err", "y,z"))
    assert run_here(project.path, second, tmp_path / "TIC1_s03.csv").failed == 1
    assert project.get_result("TIC 1").n_points == 960 and period(project) == 2.2
    assert project.results.list_failures()[0][:2] == (str(tmp_path / "TIC1_s03.csv"), "TIC 1")
