"""An export from a filtered queue passes that filter with the values that the file has."""

import csv

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from dtvet.project.project import Project
from tests.gui.catalogue import IDS
from tests.vetter import answering, field, press, settle, submit, type_text


@pytest.fixture
def team_window(catalogue_window):
    """The vetter's planets are TIC 11 and TIC 22; the catalogue's are TIC 11 and KIC 33."""
    session = catalogue_window.session
    session.project.annotations.set_label([IDS["TIC 11"], IDS["TIC 22"]], "planet")
    colleague = Project.open(session.project.path, "vetter B")
    colleague.annotations.set_label(IDS["TIC 22"], "binary")
    colleague.annotations.set_label(IDS["KIC 33"], "planet")
    session.refresh()
    return catalogue_window


def set_filter(window, text):
    press(window, "/")
    type_text(window, text)
    press(window, "Return")


def export_rows(window, path, **fields):
    """Press Export until the dialog closes, and return the messages that it showed first."""

    def confirm_messages(form):
        messages = [submit(form, File=path, **fields)]
        while messages[-1] and len(messages) < 4:
            assert not path.exists()
            assert form.height() >= form.heightForWidth(form.width())  # the message fits
            messages.append(submit(form))
        return list(filter(None, messages))

    messages = answering(lambda: press(window, "Ctrl+E"), confirm_messages)
    settle(window)
    return messages


def read_labels(path):
    with path.open(encoding="utf-8-sig") as file:
        return [(row["star_id"], row["label"]) for row in csv.DictReader(file)]


def test_filtered_export_follows_the_consensus_after_saying_so(team_window, tmp_path):
    set_filter(team_window, "planet")
    (message,) = export_rows(team_window, tmp_path / "out.csv")
    assert message.startswith("Rows to write: 2. The filter “planet” leaves out 1 and adds 1.")
    assert "consensus" in message
    assert read_labels(tmp_path / "out.csv") == [("TIC 11", "planet"), ("KIC 33", "planet")]


def test_filtered_export_follows_final_labels(team_window, tmp_path):
    annotations = team_window.session.project.annotations
    annotations.set_final_label(IDS["TIC 11"], "junk")
    annotations.set_final_label(IDS["TIC 22"], "planet")
    set_filter(team_window, "planet")
    export_rows(team_window, tmp_path / "out.csv")
    assert read_labels(tmp_path / "out.csv") == [("KIC 33", "planet"), ("TIC 22", "planet")]


def test_selection_loses_contradicting_rows_and_gains_none(team_window, tmp_path):
    set_filter(team_window, "planet")
    press(team_window, "Ctrl+A")
    (message,) = export_rows(team_window, tmp_path / "out.csv")
    assert "leaves out 1 and adds 0" in message
    assert read_labels(tmp_path / "out.csv") == [("TIC 11", "planet")]


def test_added_rows_respect_the_queues_other_restrictions(team_window, tmp_path):
    team_window.session.candidates.change(filter="planet", cells=[44, 125])
    messages = export_rows(team_window, tmp_path / "out.csv")
    assert messages[0].startswith("There are no rows to write.")
    assert not (tmp_path / "out.csv").exists()


def test_row_labelled_since_filtering_is_left_out(catalogue_window, tmp_path):
    set_filter(catalogue_window, "unlabelled")
    press(catalogue_window, "P")
    (message,) = export_rows(catalogue_window, tmp_path / "out.csv")
    assert "do not pass it in the window: 1." in message and "consensus" not in message
    assert [label for _, label in read_labels(tmp_path / "out.csv")] == [""] * 4


def test_filter_on_other_columns_needs_no_confirmation(team_window, tmp_path):
    set_filter(team_window, "period < 10")
    assert export_rows(team_window, tmp_path / "out.csv") == []
    assert read_labels(tmp_path / "out.csv") == [("TIC 22", "unsure"), ("TIC 11", "planet")]


def test_star_export_follows_the_consensus(catalogue_window, tmp_path):
    project = catalogue_window.session.project
    project.annotations.set_star_label([0, 1], "variable")
    Project.open(project.path, "vetter B").annotations.set_star_label(0, "junk")
    press(catalogue_window, "4")
    set_filter(catalogue_window, "variable")
    export_rows(catalogue_window, tmp_path / "out.csv")
    assert read_labels(tmp_path / "out.csv") == [("TIC 22", "variable")]


def test_report_has_the_rows_that_pass(team_window, tmp_path):
    set_filter(team_window, "planet")
    export_rows(team_window, tmp_path / "out.html")
    text = (tmp_path / "out.html").read_text()
    assert "TIC 11" in text and "KIC 33" in text and "TIC 22" not in text


def test_exofop_file_has_the_rows_that_pass(team_window, tmp_path):
    path = tmp_path / "params_planet_20270108_001.txt"
    team_window.session.project.annotations.set_final_label(IDS["TIC 22"], "planet")
    team_window.session.project.annotations.set_label(IDS["TIC 22"], "junk")
    set_filter(team_window, "planet and star:TIC")
    export_rows(team_window, path, ExoFOP="12345", URL="https://example.org/paper")
    targets = [line[:5] for line in path.read_text().splitlines() if line.startswith("TIC")]
    assert targets == ["TIC11", "TIC22"]


def test_labelled_scope_includes_a_row_with_only_a_final_label(catalogue_window):
    catalogue_window.session.project.annotations.set_final_label(IDS["TIC 22"], "junk")
    scope = answering(
        lambda: press(catalogue_window, "Ctrl+E"), lambda form: field(form, "Rows").currentText()
    )
    assert scope == "Labelled candidates  (1)"
