"""dtvet's own exports, merged back as they are or after editing."""

import pandas as pd
import pytest

from dtvet.errors import UsageError
from dtvet.io.export import FORMATS
from dtvet.project.exchange import export, merge
from dtvet.storage.columns import CANDIDATE_COLUMNS
from tests.fakeproject import candidate, put, result
from tests.project.exchange.label_tables import (
    collect_values,
    create_project,
    export_frame,
    merge_file,
    merge_frame,
    merge_text,
)

STARS = [result(name, candidate()) for name in ("TIC 1", "TIC 2", "TIC 3", "NA", "0012")]
NEW_COLUMNS = "^(labels|checksums|reasons|tags|final_label|adjudicator|(comment|flags|tags)_.*)$"


def annotate(project, vetter, id_, label="", comment="", flag="", reason="", tag="", final=""):
    project.vetter, service = vetter, project.annotations
    for value, save in (
        *((label, service.set_label), (comment, service.set_comment), (flag, service.set_flag)),
        *((reason, service.set_reason), (tag, service.set_tag), (final, service.set_final_label)),
    ):
        if value:
            save(id_, value)


@pytest.fixture
def empty(tmp_path):
    return create_project(tmp_path / "empty", *STARS)


@pytest.fixture
def team(tmp_path):
    """Rows of every kind, by vetters whose names do not survive as column names."""
    project = create_project(tmp_path / "team", *STARS)
    annotate(project, "Zoë B", 0, "planet", '=deep; A: "U", 5 µm', "follow up", tag="x, y")
    annotate(project, "A", 0, "binary", r"C:\xe9\users", "off-target", "V-shaped", "-z")
    annotate(project, "zoë_b", 0, "unsure")
    annotate(project, "審査員: 1 審査員審査員審査員審査員", 0, "junk", "'=quoted")
    annotate(project, "Judge é", 0, final="variable")
    annotate(project, "A", 1, "junk", "Zoë B: said so", "follow up", "low S/N", "t")
    annotate(project, "Only comments", 3, comment="NA")
    annotate(project, "A", 3, "planet")
    annotate(project, "A", 4, comment="no label")
    put(project, result("TIC 3", candidate(), candidate(6.0)))
    annotate(project, "A", project.results.list_candidate_ids("TIC 3")[1], "junk", "gone")
    put(project, STARS[2])
    assert ("TIC 3", "lost 6", "label", "A") in collect_values(project)
    return project


@pytest.fixture
def pair(tmp_path):
    """Exported rows 2, 3 and 4 are TIC 1 (by A and B), TIC 2 (by A) and TIC 3 (unlabelled)."""
    project = create_project(tmp_path / "pair", *STARS)
    annotate(project, "A", 0, "planet", "deep", "follow up")
    annotate(project, "B", 0, "planet", "flat")
    annotate(project, "A", 1, "junk", "noisy", "off-target")
    return project


def merge_edits(project, frame, edits, vetter=None, destination=None):
    """Return the changed values by (TIC number, kind, vetter), and the report."""
    frame, destination = frame.copy(), destination or project
    for (number, column), value in edits.items():
        frame.loc[frame.star_id == f"TIC {number}", column] = value
    before = collect_values(destination)
    report = merge_frame(destination, frame, vetter)
    after = collect_values(destination)
    keys = [key for key in before | after if before.get(key) != after.get(key)]
    return {(int(key[0][4:]), *key[2:]): after.get(key) for key in keys}, report


@pytest.mark.parametrize("format", FORMATS)
def test_export_reproduces_every_value_and_changes_nothing_at_home(team, empty, tmp_path, format):
    path, expected = tmp_path / f"out{FORMATS[format].suffix}", collect_values(team)
    export.export(team, path, "all")
    report = merge_file(empty, path)
    assert (report.rejections, report.notes) == ([], [])
    assert collect_values(empty) == expected

    annotate(team, "A", 1, "planet", "revised", "off-target")
    annotate(team, "Judge é", 0, final="junk")
    team.vetter = "A"
    team.annotations.set_label(3, "")
    for vetter in (None, "C"):
        plan = merge.plan_merge(team, [path], vetter)
        assert (plan.entries, plan.reports[0].format_lines()) == ([], ["Labels merged: 0."])


def test_export_saved_by_spreadsheet_round_trips(team, empty, tmp_path):
    frame = export_frame(team)
    for name in (name for name, column in CANDIDATE_COLUMNS.items() if not column.text):
        if name in frame:
            frame[name] = [c and f"{float(c):.10g}".replace(".", ",") for c in frame[name]]
    frame["star_id"] = frame.star_id.replace("0012", "12")
    path = tmp_path / "saved.csv"
    frame.to_csv(path, sep=";", index=False, encoding="utf-8-sig", lineterminator="\r\n")
    assert merge_file(team, path).format_lines() == ["Labels merged: 0."]
    merge_file(empty, path)
    assert collect_values(empty) == collect_values(team)


def test_per_vetter_columns_appear_only_when_needed(pair, empty):
    def list_columns(project):
        return list(export_frame(project).filter(regex="^(label|comment|flags|tags)_"))

    assert list_columns(pair) == ["label_A", "label_B", "flags_A", "comment_A", "comment_B"]
    annotate(empty, "A", 0, "planet", "deep")
    assert list_columns(empty) == []
    annotate(empty, "A", 0, final="junk")
    assert list_columns(empty) == ["label_A"]


def test_export_without_new_columns_round_trips(tmp_path, empty):
    project = create_project(tmp_path / "p", *STARS)
    annotate(project, "Zoë B", 0, "planet", "deep; flat")
    annotate(project, "A", 0, "binary", "V")
    annotate(project, "A", 1, "junk", "noisy", "off-target")
    annotate(project, "Zoë B", 1, comment="agreed")
    frame = export_frame(project)
    frame = frame.drop(columns=frame.filter(regex=NEW_COLUMNS).columns)
    merge_frame(empty, frame)
    assert collect_values(empty) == collect_values(project)
    annotate(project, "A", 1, "planet", "revised")
    assert merge_edits(project, frame, {})[0] == {}
    changes, _ = merge_edits(project, frame, {(1, "label_A"): "planet"})
    assert changes == {(1, "label", "A"): "planet"}


def test_per_star_export_maps_to_star_labels(pair, empty):
    pair.annotations.set_star_label(1, "variable")
    pair.annotations.set_star_comment(1, "spots")
    frame = export_frame(pair, per_star=True)
    merge_frame(empty, frame)
    assert collect_values(empty, True) == collect_values(pair, True) != {}
    assert collect_values(empty) == {}
    merge_edits(pair, frame, {(2, "label"): "binary"})
    row = export_frame(pair, per_star=True).set_index("star_id").loc["TIC 2"]
    assert (row.label, row.final_label, row.label_A) == ("binary", "binary", "variable")


@pytest.mark.parametrize(
    ("edits", "vetter", "expected"),
    [
        ({(3, "label"): "EB"}, None, {(3, "label", "table"): "binary"}),
        ({(3, "label"): "EB", (3, "vetter"): "D"}, None, {(3, "label", "D"): "binary"}),
        ({(3, "label"): "EB", (3, "vetter"): "D"}, "C", {(3, "label", "C"): "binary"}),
        ({(1, "label"): "junk"}, "C", {(1, "label", "C"): "junk"}),
        ({(1, "label"): "junk"}, "B", {(1, "label", "B"): "junk"}),
        ({(1, "label"): "junk"}, None, {(1, "final", "table"): "junk"}),
        ({(2, "final_label"): "binary"}, None, {(2, "final", "table"): "binary"}),
        ({(1, "label_B"): "junk"}, None, {(1, "label", "B"): "junk"}),
        ({(2, "label_B"): "junk"}, "C", {(2, "label", "B"): "junk"}),
        ({(1, "label_Dee"): "junk"}, None, {(1, "label", "Dee"): "junk"}),
        ({(2, "comment"): "new"}, None, {(2, "comment", "A"): "new"}),
        ({(2, "comment"): "new"}, "C", {(2, "comment", "C"): "new"}),
        ({(3, "comment"): "new"}, None, {(3, "comment", "table"): "new"}),
        ({(1, "comment_B"): "new"}, None, {(1, "comment", "B"): "new"}),
        ({(1, "comment"): "A: deep; B: new"}, None, {(1, "comment", "B"): "new"}),
        ({(1, "comment"): "new"}, None, {(1, "comment", "table"): "new"}),
        ({(2, "flags"): "Follow Up"}, None, {(2, "flags", "A"): "follow up"}),
        ({(1, "flags"): "follow up;off-target"}, None, {(1, "flags", "table"): "off-target"}),
        ({(2, "tags"): "t"}, None, {(2, "tags", "A"): "t"}),
        ({(1, "reasons"): "centroid"}, "B", {(1, "reasons", "B"): "centroid"}),
    ],
    ids=str,
)
def test_edited_cell_changes_one_value_once(pair, edits, vetter, expected):
    frame = export_frame(pair)
    changes, report = merge_edits(pair, frame, edits, vetter)
    assert (changes, report.rejections) == (expected, [])
    changes, report = merge_edits(pair, frame, edits, vetter)
    assert (changes, report.rejections) == ({}, [])


@pytest.mark.parametrize("column", ["label", "final_label"])
def test_edit_revises_final_label_and_may_be_edited_again(pair, column):
    annotate(pair, "B", 0, final="variable")
    frame = export_frame(pair)
    for label in ("junk", "binary"):
        assert not merge_edits(pair, frame, {(1, column): label})[1].rejections
        row = export_frame(pair).set_index("star_id").loc["TIC 1"]
        assert (row.label, row.adjudicator, row.labels) == (label, "table", "A: planet; B: planet")


def test_text_appended_to_combined_comment_leaves_other_parts(team):
    frame = export_frame(team)
    comment = frame.set_index("star_id").comment["TIC 1"]
    changes, _ = merge_edits(team, frame, {(1, "comment"): f"{comment}; see sector 8"})
    assert changes == {(1, "comment", "table"): "see sector 8"}


def test_comment_may_be_edited_back_to_earlier_value(pair):
    annotate(pair, "A", 1, comment="later")
    changes, _ = merge_edits(pair, export_frame(pair), {(2, "comment"): "noisy"})
    assert changes == {(2, "comment", "A"): "noisy"}


@pytest.mark.parametrize(
    ("change", "edits"),
    [
        ({"final": "variable"}, {(2, "label"): "binary"}),
        ({"label": "variable"}, {(2, "label"): "binary"}),
        ({"final": "variable"}, {(2, "final_label"): "binary"}),
        ({"label": "variable"}, {(2, "label_A"): "binary"}),
        ({"comment": "later"}, {(2, "comment"): "new"}),
        ({"flag": "follow up"}, {(2, "flags"): "single transit"}),
        ({}, {(2, "label"): "binary", (2, "final_label"): "planet"}),
    ],
    ids=str,
)
def test_conflicting_edit_is_rejected_with_its_line(pair, change, edits):
    frame = export_frame(pair)
    annotate(pair, "A", 1, **change)
    changes, report = merge_edits(pair, frame, edits)
    line = frame.star_id.tolist().index("TIC 2") + 2
    assert changes == {} and [text.split(":")[0] for text in report.rejections] == [f"line {line}"]


@pytest.mark.parametrize("column", ["label", "label_A", "comment", "flags", "comment_A"])
@pytest.mark.parametrize("number", [1, 2])
def test_blanked_cell_is_reported_and_deletes_nothing(pair, number, column):
    changes, report = merge_edits(pair, export_frame(pair), {(number, column): ""})
    assert changes == {} and len(report.notes) == 1


@pytest.mark.parametrize("suffix", ["old", "A_backup", "orig", "Previous", "copy", "2", "A2", "v1"])
def test_copied_column_is_not_a_vetter(pair, suffix):
    changes, report = merge_edits(pair, export_frame(pair), {(1, f"label_{suffix}"): "junk"})
    assert changes == {} and f"label_{suffix} was ignored" in report.notes[0]


def test_vetter_option_files_a_namesakes_export_whole(pair, empty):
    annotate(empty, "A", 0, "planet")
    annotate(empty, "A", 1, "binary")
    changes, _ = merge_edits(empty, export_frame(empty), {}, "C", pair)
    assert changes == {(1, "label", "C"): "planet", (2, "label", "C"): "binary"}


def test_edited_export_of_another_project_gives_the_edited_value(pair, empty):
    frame = export_frame(pair).query("star_id == 'TIC 2'")
    changes, _ = merge_edits(pair, frame, {(2, "label"): "binary"}, "C", empty)
    assert changes == {
        (2, "label", "C"): "binary",
        (2, "comment", "C"): "noisy",
        (2, "flags", "C"): "off-target",
    }


def test_lost_row_maps_to_same_row_after_edit_or_reassignment(team):
    frame = export_frame(team)
    frame.loc[frame.status == "lost", "label_A"] = "binary"
    unedited = export_frame(team)
    merge_frame(team, frame)
    labels = {k[1]: x for k, x in collect_values(team).items() if k[::2] == ("TIC 3", "label")}
    assert labels == {"lost 6": "binary"}
    team.annotations.reassign(team.candidates.ids[-1], 2)
    assert not merge_frame(team, unedited).changes


def test_export_does_not_overwrite_merged_table(pair, tmp_path):
    merge_text(pair, "star_id,label\nTIC 3,junk\n")
    with pytest.raises(UsageError, match="a merged table of labels"):
        export.export(pair, tmp_path / "table.csv")
    assert pd.read_csv(tmp_path / "table.csv").to_numpy().tolist() == [["TIC 3", "junk"]]
