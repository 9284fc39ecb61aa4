"""Labels and corrections match signals one to one, whatever the time offset."""

import shutil
from dataclasses import replace
from math import nan

import pytest

from dtvet.errors import DtvetError
from dtvet.project.project import Project
from dtvet.results import Correction
from dtvet.storage import database, store
from tests.cli.invoke import check_dtvet, export_catalogue, write_text
from tests.fakeproject import (
    BTJD,
    candidate,
    merge_source,
    no_processes,
    put,
    result,
    survey,
    write_curve,
)


def list_rows(project):
    """Return each row's status, period and labels, which must be the same after reopening."""
    views = []
    for table in (project.candidates, Project.open(project.path).candidates):
        names = ("status", "period_days", "labels")
        views.append(sorted(tuple(str(table.value(i, name)) for name in names) for i in table.ids))
    assert views[0] == views[1]
    return views[0]


def create_project(directory, *ephemerides, vetter="ann"):
    project = survey(directory, 0, vetter)
    put(project, result("TIC 1", *(candidate(*ephemeris) for ephemeris in ephemerides)))
    return project


@pytest.mark.parametrize("second_vetter", ["ann", "bo"])
def test_label_of_vanished_harmonic_does_not_replace_planet(tmp_path, second_vetter):
    project = create_project(tmp_path, (3.0,), (6.0,))
    project.annotations.set_label(0, "planet")
    project.vetter = second_vetter
    project.annotations.set_label(1, "junk")
    put(project, result("TIC 1", candidate(3.0001)))
    expected = [("found", "3.0001", "ann: planet"), ("lost", "6.0", f"{second_vetter}: junk")]
    assert list_rows(project) == expected


def test_label_does_not_move_to_harmonic_that_was_another_row(tmp_path):
    project = create_project(tmp_path, (3.0,), (6.0,))
    project.annotations.set_label(1, "junk")
    put(project, result("TIC 1", candidate(3.0001)))
    assert list_rows(project) == [("found", "3.0001", ""), ("lost", "6.0", "ann: junk")]


def test_labels_of_two_events_that_become_one_signal_are_both_lost(tmp_path):
    project = create_project(tmp_path, (nan, 1504.0), (nan, 1519.0))
    project.annotations.set_label(0, "planet")
    project.annotations.set_label(1, "junk")
    put(project, result("TIC 1", candidate(15.0, 1504.0), end=1554.0))
    lost = [("lost", "nan", "ann: junk"), ("lost", "nan", "ann: planet")]
    assert list_rows(project) == [("found", "15.0", ""), *lost]


def test_label_that_fits_two_harmonics_is_lost(tmp_path):
    project = create_project(tmp_path, (3.0,))
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(1.5), candidate(6.0)))
    assert list_rows(project)[-1] == ("lost", "3.0", "ann: planet")


def test_identical_fits_keep_their_own_labels(tmp_path):
    project = create_project(tmp_path, (3.0,), (3.0,))
    project.annotations.set_label(0, "planet")
    project.annotations.set_label(1, "junk")
    assert Project.open(tmp_path, "ann").candidates.column("label").tolist() == ["planet", "junk"]


@pytest.mark.parametrize(("label", "expected"), [("binary", "ann: binary"), ("", "")])
def test_label_replaced_at_harmonic_does_not_return(tmp_path, label, expected):
    project = create_project(tmp_path, (3.0,))
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(6.0)))
    project.annotations.set_label(0, label)
    put(project, result("TIC 1", candidate(3.0), candidate(6.0)))
    assert list_rows(project) == [("found", "3.0", ""), ("found", "6.0", expected)]


def test_undone_label_does_not_hide_lost_one_that_returns(tmp_path):
    project = create_project(tmp_path, (3.0,))
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(1.5), candidate(6.0)))
    project.annotations.set_label(project.results.list_candidate_ids("TIC 1"), "junk")
    project.undo_stack.undo()
    put(project, result("TIC 1", candidate(3.0)))
    assert list_rows(project) == [("found", "3.0", "ann: planet")]


def test_merged_harmonic_label_does_not_take_candidate_that_colleague_also_saw(tmp_path):
    mine = create_project(tmp_path / "mine", (3.0001,))
    theirs = create_project(tmp_path / "theirs", (3.0,), (6.0,), vetter="bo")
    theirs.annotations.set_label(1, "junk")
    assert merge_source(mine, theirs.path).orphan_count == 1
    assert list_rows(mine) == [("found", "3.0001", ""), ("lost", "6.0", "bo: junk")]


@pytest.mark.parametrize(("old", "new"), [(None, BTJD), (BTJD, None), (2400000.0, 2400000.5)])
def test_label_follows_changed_time_offset(tmp_path, old, new):
    project = survey(tmp_path, 0)
    put(project, result("TIC 1", candidate(3.3), candidate(nan, 1511.7), offset=old))
    project.annotations.set_label([0, 1], "planet")
    put(project, result("TIC 1", candidate(3.3), candidate(nan, 1511.7), offset=new, end=1554.0))
    assert list_rows(project) == [("found", "3.3", "ann: planet"), ("found", "nan", "ann: planet")]


def test_reassignment_moves_every_vetters_annotations_and_is_undone(tmp_path):
    project = create_project(tmp_path, (3.0,))
    for project.vetter in ("bo", "ann"):
        project.annotations.set_label(0, "planet")
    project.annotations.set_comment(0, "U-shaped")
    put(project, result("TIC 1"), result("TIC 2", candidate(7.7)))
    before = list_rows(project)
    assert project.annotations.reassign(-1, 1) == []
    assert list_rows(project) == [("found", "7.7", "ann: planet; bo: planet")]
    assert project.candidates.value(1, "comment") == "U-shaped"
    assert project.undo_stack.undo().ids[0] == -1 and list_rows(project) == before
    assert project.undo_stack.redo().ids == (1,) and len(project.candidates) == 1


def test_reassignment_replaces_no_label(tmp_path):
    project = create_project(tmp_path, (3.0,), (7.7,))
    project.annotations.set_label(1, "junk")
    for project.vetter in ("bo", "ann"):
        project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(7.7)))
    assert [entry.vetter for entry in project.annotations.reassign(-1, 1)] == ["ann"]
    assert list_rows(project) == [
        ("found", "7.7", "ann: junk; bo: planet"),
        ("lost", "3.0", "ann: planet"),
    ]
    with pytest.raises(DtvetError, match="ann already gives that candidate another label: junk"):
        project.annotations.reassign(-1, 1)


def run_search(*arguments):
    with no_processes():
        check_dtvet("run", *arguments, "--workers", 1, "--quiet")


def test_forgetting_ephemerides_keeps_planet_and_separate_corrections(tmp_path):
    path, directory = write_curve(tmp_path / "TIC1.csv", 1, period=2.2), tmp_path / "p"
    rows = "star_id,period,epoch_bjd\nTIC 1,2.2,2458501\nTIC 1,4.4,2458501\n"
    run_search(path, "--project", directory, "--ephemerides", write_text(tmp_path / "e.csv", rows))
    project = Project.open(directory, "ann")
    for id_, label, days in ((0, "planet", 0.7), (1, "junk", 0.9)):
        project.annotations.set_label(id_, label)
        project.corrections.apply(project.corrections.correct(id_, Correction(detrend_days=days)))
    run_search("--project", directory, "--forget", "ephemerides")
    project.refresh()
    table = project.candidates
    assert {
        round(table.value(id_, "period_days"), 1): (
            table.value(id_, "label"),
            project.load(id_)[1].correction.detrend_days,
        )
        for id_ in table.ids
    } == {2.2: ("planet", 0.7), 4.4: ("junk", 0.9)}


def test_label_mask_and_undo_follow_time_offset_option(tmp_path):
    path, directory = write_curve(tmp_path / "star.csv", 1, period=2.2), tmp_path / "p"
    path.write_text(path.read_text().replace("bjd,", "time,").replace("\n2458", "\n"))
    run_search(path, "--project", directory)
    project, mask = Project.open(directory, "ann"), Correction(masked=((503.0, 503.4),))
    project.annotations.set_label(0, "planet")
    project.corrections.apply(project.corrections.correct(0, mask))
    project.corrections.apply(project.corrections.correct(0, replace(mask, detrend_days=0.7)))
    run_search(path, "--project", directory, "--time-offset", 2458000)
    (id_,) = project.undo_stack.undo().ids
    corrected = project.load(id_)[1]
    assert (corrected.correction, corrected.fit.n_transits) == (mask, 4)
    (row,) = export_catalogue(directory, "--filter", "planet").itertuples()
    assert (row.status, row.time_system, row.corrected) == ("found", "BJD", "mask")


def test_only_correcting_vetters_label_follows_row_to_unrelated_peak(tmp_path):
    run_search(write_curve(tmp_path / "TIC1.csv", 1, period=2.2), "--project", tmp_path / "p")
    project = Project.open(tmp_path / "p")
    for project.vetter in ("bo", "ann"):
        project.annotations.set_label(0, "planet")
    other_peak = replace(project.load(0)[1].ephemeris, period=1.37, epoch=BTJD + 1501.9)
    project.corrections.apply(project.corrections.correct(0, Correction(other_peak)))
    assert [(row[0], row[2]) for row in list_rows(project)] == [
        ("found", "ann: planet"),
        ("lost", "bo: planet"),
    ]
    project.undo_stack.undo()
    assert project.candidates.value(0, "labels") == "ann: planet; bo: planet"


def correct(project, id_, period=None, **changes):
    ephemeris = period and replace(project.load(id_)[1].ephemeris, period=period)
    project.corrections.apply(project.corrections.correct(id_, Correction(ephemeris, **changes)))


@pytest.fixture
def searched(tmp_path):
    run_search(write_curve(tmp_path / "TIC1.csv", 1, period=2.2), "--project", tmp_path / "p")
    return Project.open(tmp_path / "p", "ann")


def test_own_undone_correction_does_not_tie_label_to_row(searched):
    searched.annotations.set_label(0, "planet")
    correct(searched, 0, 4.4)
    searched.undo_stack.undo()
    searched.vetter = "bo"
    correct(searched, 0, 1.37)
    assert [(row[0], row[2]) for row in list_rows(searched)] == [
        ("found", ""),
        ("lost", "ann: planet"),
    ]


def test_own_mask_does_not_attach_label_of_another_peak(searched):
    correct(searched, 0, 1.37)
    searched.annotations.set_label(0, "junk")
    searched.vetter = "bo"
    correct(searched, 0)
    searched.vetter = "ann"
    correct(searched, 0, detrend_days=0.7)
    assert [(row[0], row[2]) for row in list_rows(searched)] == [
        ("found", ""),
        ("lost", "ann: junk"),
    ]


def test_label_stays_on_lost_row_that_is_corrected_into_a_candidate(searched):
    searched.annotations.set_label(0, "planet")
    put(searched, replace(searched.get_result("TIC 1"), candidates=()))
    correct(searched, -1, 1.37)
    assert [(row[0], row[2]) for row in list_rows(searched)] == [("found", "ann: planet")]


def test_sibling_that_was_corrected_to_same_signal_does_not_orphan_label(tmp_path):
    project = survey(tmp_path, 0)
    record = store.Record(result("TIC 1", candidate(4.37), candidate(4.3701)), (candidate(3.0),))
    with database.writing(project.results.path) as db:
        store.put(db, [(record, store.Made())])
    project.refresh()
    project.annotations.set_label(1, "planet")
    put(project, result("TIC 1", candidate(3.0), candidate(4.37005)))
    assert list_rows(project) == [("found", "3.0", ""), ("found", "4.37005", "ann: planet")]


def test_label_follows_the_nearer_of_two_overlapping_events(tmp_path):
    project = create_project(tmp_path, (nan, 1504.0), (nan, 1504.08))
    project.annotations.set_label(0, "junk")
    put(project, result("TIC 1", candidate(nan, 1504.083), candidate(nan, 1504.003)))
    (id_,) = project.candidates.annotations.rows
    assert project.candidates.value(id_, "epoch_bjd") == pytest.approx(BTJD + 1504.003, abs=1e-6)


def test_undoing_added_candidate_keeps_it_once_the_search_finds_it(searched):
    searched.annotations.set_label(0, "planet")
    put(searched, replace(searched.get_result("TIC 1"), candidates=()))
    correct(searched, -1)
    run_search("--project", searched.path)
    searched.undo_stack.undo()
    (row,) = export_catalogue(searched.path, "--filter", "PC").itertuples()
    assert row.period_days == pytest.approx(2.2, rel=0.01)


def test_digest_that_a_run_computes_identifies_file_in_a_rebuild(tmp_path):
    path, directory = write_curve(tmp_path / "a/star.csv", 1, period=2.2), tmp_path / "p"
    run_search(path, "--project", directory)
    project = Project.open(directory, "ann")
    (entry,) = project.annotations.create_entries(project.candidates, [0])
    file = entry.file._replace(digest="")  # as a migration leaves it if the file is absent
    project.annotations.append(
        [entry._replace(vetter="ann", kind="label", value="planet", file=file)]
    )
    run_search("--project", directory, "--relocate", path.parent.rename(tmp_path / "b"))
    (directory / "results.sqlite").unlink()
    run_search(tmp_path / "b", "--project", directory)
    assert export_catalogue(directory, "--filter", "planet").status.tolist() == ["found"]


def test_undoing_correction_of_lost_row_restores_its_signal(searched):
    searched.annotations.set_label(0, "planet")
    original = searched.get_result("TIC 1")
    put(searched, replace(original, candidates=()))
    correct(searched, -1, 1.37)
    searched.undo_stack.undo()
    (id_,) = searched.undo_stack.redo().ids
    assert searched.candidates.value(id_, "label") == "planet"
    searched.undo_stack.undo()
    put(searched, original)
    assert [(row[0], row[2]) for row in list_rows(searched)] == [("found", "ann: planet")]


def test_correction_does_not_detach_label_from_its_merge(searched, tmp_path):
    merge_source(searched, write_text(tmp_path / "ann.csv", "star_id,label\nTIC 1,planet\n"))
    correct(searched, 0, 4.4)
    check_dtvet("merge", searched.path, "--undo")
    assert not Project.open(searched.path).candidates.annotations.rows


def test_final_label_that_followed_a_correction_is_revised_by_colleague(searched, tmp_path):
    searched.annotations.set_final_label(0, "planet")
    colleague = Project.open(shutil.copytree(searched.path, tmp_path / "laptop"), "bo")
    colleague.annotations.set_final_label(0, "binary")
    correct(searched, 0, 4.4)
    merge_source(searched, colleague.path)
    assert searched.candidates.column("final_label").tolist() == ["binary"]


def test_label_of_vanished_event_does_not_join_corrected_row_by_chance(tmp_path):
    project = create_project(tmp_path, (7.7, 1503.3), (nan, 1510.0))
    project.annotations.set_label(1, "junk")
    record = store.Record(result("TIC 1", candidate(3.0)), (candidate(7.7, 1503.3),))
    with database.writing(project.results.path) as db:
        store.put(db, [(record, store.Made())])
    project.refresh()
    assert list_rows(project) == [("found", "3.0", ""), ("lost", "nan", "ann: junk")]
