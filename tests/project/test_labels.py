import sqlite3
from contextlib import closing
from dataclasses import replace
from math import nan

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dtvet.errors import UsageError
from dtvet.project.annotations.rows import Annotation, compute_consensus
from dtvet.project.project import Project
from dtvet.project.query.queue import Queue
from dtvet.storage import history
from dtvet.storage.signals import SAME, Signal, overlap
from tests.fakeproject import BTJD, candidate, put, result, survey


@pytest.fixture
def project(tmp_path):
    return survey(tmp_path / "p")


def shown(project, name="label"):
    table = project.candidates
    return {int(i): table.value(i, name) for i in table.ids if table.column(name)[i]}


def test_labels_flags_and_comments_are_there_on_reopening(project):
    text = "'); DROP TABLE history; -- é\nsecond line"
    project.annotations.set_label(0, "planet")
    project.annotations.set_flag([0, 1], "follow up")
    project.annotations.set_flag(0, "off-target")
    project.annotations.set_flag(1, "follow up", is_set=False)
    project.annotations.set_comment(0, text)
    project.annotations.set_star_label([4], "variable")
    again = Project.open(project.path, "ann")
    assert again.candidates.get_annotations(0) == {
        "ann": Annotation("planet", "off-target;follow up", text)
    }
    assert again.candidates.get_annotations(1) == {}
    assert again.stars.value(4, "label") == "variable"
    assert shown(again) == {0: "planet"}


def test_a_group_is_undone_and_redone_in_one_step_and_the_history_only_grows(project):
    project.annotations.set_label(1, "planet")
    project.annotations.set_label([1, 2, 3], "junk")
    assert project.undo_stack.undo().ids == (1, 2, 3)
    assert shown(project) == shown(Project.open(project.path, "ann")) == {1: "planet"}
    project.undo_stack.redo()
    assert shown(project) == dict.fromkeys([1, 2, 3], "junk")
    assert project.undo_stack.redo() is None
    assert len(history.read(project.annotations.path)) == 10
    with (
        closing(sqlite3.connect(project.annotations.path)) as db,
        pytest.raises(sqlite3.IntegrityError),
    ):
        db.execute("DELETE FROM history")


@settings(max_examples=10)
@given(
    st.lists(
        st.sampled_from(["undo", "redo"])
        | st.tuples(st.integers(0, 2), st.sampled_from(["", "junk", "planet"])),
        max_size=8,
    )
)
def test_undo_and_redo_follow_a_list_of_states(tmp_path_factory, steps):
    project = survey(tmp_path_factory.mktemp("p"), stars=3)
    states, place = [{}], 0
    for step in steps:
        if step == "undo":
            project.undo_stack.undo()
            place = max(place - 1, 0)
        elif step == "redo":
            project.undo_stack.redo()
            place = min(place + 1, len(states) - 1)
        else:
            project.annotations.set_label(*step)
            states, place = [*states[: place + 1], states[place] | dict([step])], place + 1
        assert shown(project) == {i: label for i, label in states[place].items() if label}
    assert shown(Project.open(project.path, "ann")) == shown(project)


def test_wrong_labels_are_refused(project):
    with pytest.raises(UsageError, match="planet, binary"):
        project.annotations.set_label(0, "planit")
    assert project.undo_stack.undo() is None


@pytest.mark.parametrize(
    ("period", "epoch"),
    [(1.5003, 1510.0), (0.75, 1501.0), (3.0, 1502.5), (nan, 1504.0)],
    ids=["refined", "halved", "doubled", "one event"],
)
def test_a_label_and_an_id_follow_their_signal_through_a_rerun(project, period, epoch):
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(7.7, 1503.3), candidate(period, epoch), end=1900.0))
    assert shown(project) == shown(Project.open(project.path, "ann")) == {0: "planet"}
    assert project.candidates.value(0, "candidate") == 2
    assert project.results.list_candidate_ids("TIC 1") == (10, 0)


def test_a_label_survives_a_change_of_time_system(project):
    project.annotations.set_label(0, "planet")
    moved = result("TIC 1", candidate(1.5, 1501.0 + 100), offset=BTJD - 100)
    put(project, replace(moved, start=moved.start + 100, end=moved.end + 100))
    assert shown(project) == {0: "planet"}


def test_a_label_whose_signal_is_lost_stays_in_the_queue_and_returns_with_it(project):
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(1.5, 1501.7, verdict="FA")))
    table = project.candidates
    assert shown(project) == {-1: "planet"}
    assert -1 in Queue(table).ids
    row = table.row(-1)
    assert (row["status"], row["star_id"], row["period_days"]) == ("lost", "TIC 1", 1.5)
    assert (row["epoch_bjd"], row["depth_ppm"], row["candidate"]) == (BTJD + 1501, 5000, 2)
    project.annotations.set_label(-1, "binary")
    put(project, result("TIC 1", candidate(1.5)))
    assert list(shown(project).values()) == ["binary"]
    assert table.ids.min() >= 0
    project.undo_stack.undo()
    assert list(shown(project).values()) == ["planet"]


def test_labels_outlive_the_results_file(project):
    project.annotations.set_label([2, 5], "binary")
    project.results.path.unlink()
    again = Project.open(project.path, "ann")
    assert sorted(shown(again, "star_id").values()) == ["TIC 3", "TIC 6"]


def test_label_supersedes_one_that_another_window_saved_under_the_same_name(project):
    Project.open(project.path, "ann").annotations.set_label(0, "junk")
    project.annotations.set_label(0, "planet")
    assert shown(Project.open(project.path, "ann")) == {0: "planet"} and project.refresh()
    project.undo_stack.undo()
    assert shown(project) == {0: "junk"}


def test_two_windows_see_each_other_and_keep_their_own_labels(project):
    other = Project.open(project.path, "bo")
    project.annotations.set_label(0, "planet")
    other.annotations.set_label(0, "binary")
    assert project.refresh() and not project.refresh()
    for window, own in ((project, "planet"), (other, "binary")):
        row = window.candidates.row(0)
        assert (row["label"], row["labels"]) == (own, "ann: planet; bo: binary")
        assert (row["consensus"], row["disputed"]) == ("unsure", 1)


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        ([], ("", False)),
        (["unsure"], ("unsure", False)),
        (["unsure", "unsure", "junk"], ("junk", False)),
        (["planet", "binary", "planet"], ("planet", True)),
    ],
)
def test_consensus(labels, expected):
    assert compute_consensus(labels) == expected


def test_aliases_of_a_long_gap_are_one_signal():
    two_sectors = Signal(3.0, 12.0, 0.1, 0, 740)
    assert overlap(two_sectors, Signal(720 / 241, 732.0, 0.1, 0, 1100)) > SAME
    assert overlap(two_sectors, Signal(3.1, 12.0, 0.1, 0, 1100)) == 0


@given(st.floats(0.5, 13), st.floats(0, 1), st.floats(1.15, 1.4), st.floats(0, 1))
def test_unrelated_periods_are_never_one_signal(period, phase, ratio, other_phase):
    one = Signal(period, phase * period, 0.1, 0, 60)
    assert overlap(one, Signal(period * ratio, other_phase * period, 0.1, 0, 60)) == 0
    assert overlap(one, one._replace(epoch=one.epoch + period / 2)) == 0
    assert overlap(one, one._replace(epoch=one.epoch + 40 * period + 0.03)) > 0.9
