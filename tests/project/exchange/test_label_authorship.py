"""Whose label a merged value becomes, when sources repeat, share a name or change their mind."""

import pytest

from dtvet.project.exchange import merge
from tests.cli.invoke import check_dtvet, run_dtvet, write_text
from tests.fakeproject import get_labels, merge_source, survey
from tests.project.exchange.label_tables import export_frame, merge_frame


@pytest.fixture
def project(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return survey(tmp_path / "p", 3)


def label_as_team(project):
    for project.vetter, label in (("bo", "planet"), ("cy", "planet"), ("ann", "binary")):
        project.annotations.set_label(0, label)
    return {"ann": "binary", "bo": "planet", "cy": "planet"}


def test_two_filled_exports_with_one_file_name_are_two_vetters(project):
    frame = export_frame(project)
    for name, labels in (("a", ["planet", "planet", ""]), ("b", ["junk", "planet", "binary"])):
        merge_source(project, write_text(f"{name}/x.csv", frame.assign(label=labels).to_csv()))
    assert [get_labels(project, id_) for id_ in range(3)] == [
        {"x": "planet", "x (x)": "junk"},
        {"x": "planet", "x (x)": "planet"},
        {"x (x)": "binary"},
    ]


def test_revising_one_table_keeps_the_agreeing_label_of_another(project):
    for name, text in (("a", ""), ("b", "TIC 2,junk\n")):
        merge_source(project, write_text(f"{name}/x.csv", f"star_id,label\nTIC 1,planet\n{text}"))
    merge_source(project, write_text("a/x.csv", "star_id,label\nTIC 1,binary\n"))
    assert get_labels(project, 0) == {"x": "binary", "x (x)": "planet"}


def test_relabelling_keeps_the_agreeing_label_of_a_namesake(project):
    project.annotations.set_label(0, "planet")
    survey("laptop", 3).annotations.set_label(0, "planet")
    merge_source(project, "laptop")
    project.annotations.set_label(0, "junk")
    assert get_labels(project, 0) == {"ann": "junk", "ann (laptop)": "planet"}
    project.undo_stack.undo()
    assert get_labels(project, 0) == {"ann": "planet"}


def test_export_reduced_to_combined_columns_adds_no_vetter(project):
    expected = label_as_team(project)
    frame = export_frame(project)[["star_id", "period_days", "epoch_bjd", "label", "vetter"]]
    report = merge_frame(project, frame)
    assert not report.rejections and get_labels(project, 0) == expected
    (rejection,) = merge_frame(project, frame.assign(label=["junk", "", ""])).rejections
    assert rejection.startswith("line 2: vetter names several people")
    assert get_labels(project, 0) == expected


def test_edited_label_without_its_baseline_columns_becomes_final(project):
    expected = label_as_team(project)
    frame = export_frame(project).drop(columns=["labels", "consensus", "checksums"])
    assert not merge_frame(project, frame).changes
    merge_frame(project, frame.assign(label=["junk", "", ""]))
    assert (project.candidates.value(0, "final_label"), get_labels(project, 0)) == (
        "junk",
        expected,
    )


def test_label_in_a_row_that_another_vetter_commented_on_is_not_theirs(project):
    project.annotations.set_comment(0, "look again")
    merge_frame(project, export_frame(project).assign(label=["junk", "", ""]))
    assert get_labels(project, 0) == {"ann": "", "table": "junk"}


@pytest.mark.parametrize("column", ["label", "label_bo"])
def test_edit_that_is_taken_back_in_the_table_is_taken_back(project, column):
    expected, frame = label_as_team(project), export_frame(project)
    merge_frame(project, frame.assign(**{column: ["junk", "", ""]}))
    merge_frame(project, frame)
    assert (project.candidates.value(0, "final_label"), get_labels(project, 0)) == ("", expected)


def test_revise_option_replaces_merged_labels_but_none_made_here(project):
    project.annotations.set_label(0, "planet")
    header = "star_id,vetter,label\n"
    check_dtvet("merge", "p", write_text("monday.csv", f"{header}TIC 1,bo,planet\n"))
    path = write_text("tuesday.csv", f"{header}TIC 1,bo,junk\nTIC 1,ann,junk\n")
    assert "--revise" in check_dtvet("merge", "p", path, "--dry-run")
    check_dtvet("merge", "p", path, "--revise")
    assert get_labels(project, 0) == {"ann": "planet", "ann (tuesday)": "junk", "bo": "junk"}


@pytest.mark.parametrize("source", ["laptop", "root.csv"])
def test_source_is_not_merged_again_under_another_name(project, source):
    survey("laptop", 3, "root").annotations.set_label(0, "planet")
    write_text("root.csv", "star_id,label\nTIC 1,planet\n")
    check_dtvet("merge", "p", source)
    status, _, stderr = run_dtvet("merge", "p", source, "--vetter", "bo")
    assert status == 1 and "already merged under “root”" in stderr
    merge.undo_last_merge(project)
    check_dtvet("merge", "p", source, "--vetter", "bo")
    assert get_labels(project, 0) == {"bo": "planet"}


def test_one_path_may_hold_one_vetters_table_after_anothers(project):
    for name, label in (("bo", "planet"), ("cy", "junk")):
        path = write_text("inbox.csv", f"star_id,label\nTIC 1,{label}\n")
        assert not merge_source(project, path, name).renamed
    assert get_labels(project, 0) == {"bo": "planet", "cy": "junk"}


def test_report_lists_a_replaced_comment(project):
    project.annotations.set_comment(0, "first")
    report = merge_frame(project, export_frame(project).assign(comment=["second", "", ""]))
    assert "TIC 1 #1: ann's comment first -> second" in report.format_lines()


@pytest.mark.parametrize("name", ["bo", "an"])
def test_export_saved_over_another_vetters_takes_back_nothing(project, name):
    project.annotations.set_label(0, "planet")
    frame = export_frame(project)
    merge_frame(project, frame.assign(label=["junk", "", ""]), "ann")
    merge_frame(project, frame.assign(label=["planet", "binary", ""]), name)
    assert (get_labels(project, 0), get_labels(project, 1)) == ({"ann": "junk"}, {name: "binary"})


def test_added_vetter_column_in_trimmed_export_sets_no_final_label(project):
    project.annotations.set_label(0, "planet")
    text = "star_id,label,label_ann,label_cy\nTIC 1,planet,planet,junk\n"
    merge_source(project, write_text("x.csv", text))
    assert project.candidates.value(0, "disputed") == 1


@pytest.mark.parametrize(("column", "vetter"), [("team", "bo"), ("vetter", None)])
def test_tables_named_after_their_stated_vetter_are_one_vetter(project, column, vetter):
    for name, rows in (("a", ""), ("b", "TIC 2,junk,bo\n")):
        text = f"star_id,label,{column}\nTIC 1,planet,bo\n{rows}"
        merge_source(project, write_text(f"{name}/bo.csv", text), vetter)
    assert get_labels(project, 0) == {"bo": "planet"}


def test_table_keeps_the_vetter_that_it_was_merged_under(project):
    frame = export_frame(project).assign(label=["junk", "", ""])
    for vetter in ("bo", None):
        merge_frame(project, frame, vetter)
    assert get_labels(project, 0) == {"bo": "junk"}


def test_revise_option_follows_a_return_to_an_earlier_label(project):
    colleague = survey("laptop", 3, "bo")
    for index, label in enumerate(("planet", "junk", "planet")):
        colleague.annotations.set_label(0, label)
        check_dtvet("export", "laptop", f"{index}.csv")
        assert "--revise" not in check_dtvet("merge", "p", f"{index}.csv", "--revise")
        assert get_labels(project, 0) == {"bo": label}


def test_unchanged_table_adds_nothing_after_its_label_was_revised(project):
    for name, label in (("a", "planet"), ("b", "junk")):
        path = write_text(f"{name}.csv", f"star_id,vetter,label\nTIC 1,bo,{label}\n")
        check_dtvet("merge", "p", path, "--revise")
    assert merge_source(project, "a.csv").changes == []
