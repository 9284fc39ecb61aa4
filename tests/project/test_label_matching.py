"""Which candidate of a new result inherits a label, and what undo restores."""

from dataclasses import replace
from math import nan

import pytest

from dtvet.ephemeris import Ephemeris
from dtvet.errors import DtvetError, UsageError
from dtvet.project.annotations.rows import Annotation
from dtvet.project.annotations.undo import Step
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.results import Correction, Value
from dtvet.storage import database, store
from tests.fakeproject import candidate, put, result, survey


@pytest.mark.parametrize(
    ("old", "new", "is_same_signal"),
    [
        ((3.0, 1501.0), (3.0, 1501.08), True),
        ((3.0, 1501.0), (3.0, 1501.12), False),
        ((3.0, 1501.0), (3.01, 1501.0), True),
        ((3.0, 1501.0), (3.02, 1501.0), True),  # agrees within 10 d of the epoch
        ((3.0, 1501.0), (3.04, 1501.0), False),
        ((3.0, 1501.0), (1.0, 1501.0), True),
        ((3.0, 1501.0), (9.0, 1504.0), True),
        ((3.0, 1501.0), (0.75, 1501.0), False),
        ((3.0, 1501.0), (4.5, 1501.0), False),
        ((0.3, 1501.0), (0.3, 1501.08), False),
        ((nan, 1510.0), (nan, 1510.08), True),
        ((nan, 1510.0), (nan, 1510.12), False),
        ((nan, 1510.0), (3.0, 1501.05), True),
        ((nan, 1510.0), (1.0, 1501.08), False),
    ],
    ids=str,
)
def test_label_follows_only_overlapping_transits(tmp_path, old, new, is_same_signal):
    """Transits last 0.1 d, and the data span 27 d."""
    project = survey(tmp_path, 0)
    put(project, result("TIC 1", candidate(*old)))
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(*new)))
    (new_id,) = project.results.list_candidate_ids("TIC 1")
    assert project.candidates.value(new_id, "label") == ("planet" if is_same_signal else "")
    assert len(project.candidates) == (1 if is_same_signal else 2)


def test_label_prefers_same_period_to_harmonic_and_single_event(tmp_path):
    project = survey(tmp_path, 1)
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(3.0), candidate(1.5001), candidate(nan)))
    ids = project.results.list_candidate_ids("TIC 1")
    assert [project.candidates.value(id_, "label") for id_ in ids] == ["", "planet", ""]
    assert ids[1] == 0


def test_orphaned_labels_are_numbered_after_candidates_and_vanish_when_cleared(tmp_path):
    project = survey(tmp_path, 0)
    put(project, result("TIC 1", candidate(2.2), candidate(3.7, 1502.0), candidate(7.7, 1503.3)))
    project.annotations.set_label([0, 1], "planet")
    put(project, result("TIC 1", candidate(7.7, 1503.3)))
    table = project.candidates
    assert table.column("candidate")[table.ids].tolist() == [1, 2, 3]
    project.annotations.set_label(-1, "")
    assert table.column("period_days")[table.ids].tolist() == [7.7, 3.7]


def test_undo_restores_star_label_comment_and_flag(tmp_path):
    project = survey(tmp_path, 2)
    project.annotations.set_comment(0, "first")
    project.annotations.set_comment(0, "second")
    project.annotations.set_comment(0, " second ")  # unchanged, so it adds no step
    project.annotations.set_flag(0, "follow up")
    project.annotations.set_star_label(1, "variable")
    assert project.undo_stack.undo() == Step("label variable", (1,), True)
    assert project.undo_stack.undo() == Step("flag follow up", (0,), False)
    assert project.undo_stack.undo() == Step("comment", (0,), False)
    reopened = Project.open(tmp_path, "ann")
    assert reopened.candidates.get_annotations(0) == {"ann": Annotation(comment="first")}
    assert reopened.stars.value(1, "label") == ""


def test_invalid_flag_and_blank_vetter_raise_usage_error(tmp_path):
    project = survey(tmp_path, 1)
    with pytest.raises(UsageError, match="a flag is one of"):
        project.annotations.set_flag(0, "pretty")
    with pytest.raises(UsageError, match="needs a name"):
        project.vetter = "  "


def test_vetter_defaults_to_login_name(tmp_path, monkeypatch):
    monkeypatch.setattr("getpass.getuser", lambda: "login")
    assert Project.create(tmp_path).vetter == "login"


def make_corrected_record(original, corrected):
    correction = Correction(corrected.ephemeris)
    return store.Record(result("TIC 1", replace(corrected, correction=correction)), (original,))


@pytest.mark.parametrize(("period", "expected"), [(2.2, ""), (7.7, "planet")])
def test_label_of_corrected_candidate_follows_the_judged_ephemeris(tmp_path, period, expected):
    project = survey(tmp_path, 0)
    with database.writing(project.results.path) as connection:
        record = make_corrected_record(candidate(2.2), candidate(7.7))
        store.put(connection, [(record, store.Made())])
    project.refresh()
    project.annotations.set_label(0, "planet")
    put(project, result("TIC 1", candidate(period)))
    assert project.candidates.ids.tolist() == ([0] if expected else [0, -1])
    assert project.candidates.value(0, "label") == expected


def test_label_of_long_single_event_does_not_follow_short_transits(tmp_path):
    project = survey(tmp_path, 0)
    event = replace(candidate(nan, 1510.0), ephemeris=Ephemeris(nan, 1510.0, 0.4))
    event = replace(event, fit=replace(event.fit, duration_hours=Value(9.6)))
    put(project, result("TIC 1", event))
    project.annotations.set_label(0, "junk")
    put(project, result("TIC 1", candidate(3.0)))
    assert project.candidates.value(project.results.list_candidate_ids("TIC 1")[0], "label") == ""


def test_orphaned_ids_are_translated_for_export(tmp_path):
    """An open project numbers orphaned rows as they arise, and an export by star."""
    project = survey(tmp_path, 2)
    project.annotations.set_label([0, 1], "planet")
    put(project, result("TIC 2"))
    put(project, result("TIC 1"))
    assert project.star_of(-1) == "TIC 2"
    assert export.select(project, "all", "period = 2.5").tolist() == [-1]


def test_load_raises_for_candidate_that_another_process_replaced(tmp_path):
    project = survey(tmp_path, 1)
    put(Project.open(tmp_path), result("TIC 1", candidate(7.7, 1503.3)))
    with pytest.raises(DtvetError, match="has replaced this candidate"):
        project.load(0)


def test_new_edit_clears_redo_and_takes_in_other_window_labels(tmp_path):
    project = survey(tmp_path, 2)
    project.annotations.set_label(0, "planet")
    project.undo_stack.undo()
    Project.open(tmp_path, "bo").annotations.set_label(0, "binary")
    project.annotations.set_label(1, "junk")
    assert project.undo_stack.redo() is None
    assert project.candidates.column("labels").tolist() == ["bo: binary", "ann: junk"]
