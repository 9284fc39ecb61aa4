"""Final labels, reason codes and tags."""

import pytest

from dtvet.errors import UsageError
from dtvet.project.query.queue import Queue
from tests.cli.invoke import check_dtvet, export_catalogue
from tests.fakeproject import merge_source, survey


@pytest.fixture
def project(tmp_path):
    """Two vetters, who dispute rows 1 and 2."""
    project = survey(tmp_path / "p", 4, "bo")
    project.annotations.set_label([0, 1], "planet")
    project.annotations.set_label([2, 3], "binary")
    project.vetter = "ann"
    project.annotations.set_label([0, 2], "planet")
    project.annotations.set_label([1, 3], "binary")
    return project


def test_final_label_is_exported_and_changes_no_independent_label(project):
    before, agreement = export_catalogue(project.path), check_dtvet("merge", project.path)
    project.annotations.set_final_label(2, "junk")
    after = export_catalogue(project.path)
    assert after.label.tolist() == ["planet", "unsure", "junk", "binary"]
    assert after.disputed.tolist() == [0, 1, 0, 0]
    assert (after.final_label[2], after.adjudicator[2]) == ("junk", "ann")
    independent = ["label_ann", "label_bo", "consensus", "vetter"]
    assert after[independent].equals(before[independent])
    assert check_dtvet("merge", project.path) == agreement
    assert Queue(project.candidates, filter="adjudicated").ids.tolist() == [2]
    project.undo_stack.undo()
    assert export_catalogue(project.path).label.equals(before.label)


def test_row_has_one_final_label_whoever_sets_it(project):
    project.annotations.set_final_label(1, "planet")
    project.vetter = "bo"
    project.annotations.set_final_label(1, "binary")
    row = project.candidates.row(1)
    assert (row["final_label"], row["adjudicator"], len(project.candidates)) == ("binary", "bo", 4)


def test_merge_keeps_final_label_made_here_and_adds_others(project, tmp_path):
    colleague = survey(tmp_path / "laptop", 4, "cy")
    colleague.annotations.set_final_label([1, 2], "junk")
    project.annotations.set_final_label(1, "planet")
    assert (
        "TIC 2: cy's final label is skipped."
        in merge_source(project, colleague.path).format_lines()
    )
    assert project.candidates.column("final_label").tolist() == ["", "planet", "junk", ""]


def test_reasons_and_tags_are_filtered_and_exported(project):
    project.annotations.set_reason([1, 3], "odd-even")
    project.annotations.set_tag([0, 1], " ask; B ")
    project.annotations.set_tag(0, "ask, B", is_set=False)
    project.vetter = "bo"
    project.annotations.set_reason(1, "V-shaped")
    (row,) = export_catalogue(
        project.path, "--filter", 'reason = v-shaped tag = "ask, B"'
    ).itertuples()
    assert (row.star_id, row.reasons, row.tags) == ("TIC 2", "V-shaped;odd-even", "ask, B")
    assert len(export_catalogue(project.path, "--filter", "reason = odd-even")) == 2
    with pytest.raises(UsageError, match="a reason is one of"):
        project.annotations.set_reason(0, "ugly")
