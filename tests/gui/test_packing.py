"""The window's pack and assignment dialogs, and the vetter of an assigned pack."""

import pytest
from PySide6.QtWidgets import QCheckBox, QLineEdit

from dtvet.gui import preferences
from dtvet.gui.app import Desk
from dtvet.project.exchange import assignment
from dtvet.project.exchange.packing import write_pack
from dtvet.project.exchange.unpacking import read_pack_history, unpack_project
from dtvet.project.project import Project
from tests import fakeproject
from tests.fakeproject import candidate, put, result
from tests.vetter import answering, open_window, settle, submit


@pytest.fixture
def project(desktop, tmp_path):
    """TIC 1 to 4 are planet candidates, and TIC 5 to 8 are false alarms."""
    project = fakeproject.survey(tmp_path / "p", stars=4, vetter="organiser")
    put(project, *(result(f"TIC {n}", candidate(verdict="FA")) for n in range(5, 9)))
    return project


@pytest.fixture
def assigned_directory(project, tmp_path):
    options = assignment.AssignmentOptions(("vetter A", "vetter B"), overlap=1)
    plan = assignment.plan_assignment(project, project.candidates.ids, options)
    assignment.write_assignment(project, plan, tmp_path / "out")
    return unpack_project(tmp_path / "out/for-vetter B.dtvet", tmp_path / "assigned")


def test_default_pack_of_unpacked_project_returns_labels_of_folded_false_alarms(project, tmp_path):
    write_pack(project, project.candidates.ids, tmp_path / "out.dtvet")
    window = open_window(unpack_project(tmp_path / "out.dtvet", tmp_path / "unpacked"))
    window.session.project.annotations.set_label([0, 7], "junk")
    assert 7 not in window.session.candidates.queue.ids
    answering(window.commands["pack"].trigger, lambda f: submit(f, File=tmp_path / "back.dtvet"))
    settle(window)
    entries = read_pack_history(tmp_path / "back.dtvet")
    assert [(e.star_id, e.value) for e in entries] == [("TIC 1", "junk"), ("TIC 8", "junk")]


@pytest.mark.parametrize(("filter_text", "expected"), [("", ["TIC 1", "TIC 8"]), ("PC", ["TIC 1"])])
def test_pack_with_labels_omits_labels_only_under_a_filter(
    project, tmp_path, filter_text, expected
):
    project.annotations.set_label([0, 7], "junk")
    window = open_window(project.path)
    window.session.candidates.change(filter=filter_text)

    def submit_with_labels(form):
        form.findChild(QCheckBox).setChecked(False)
        assert not submit(form, File=tmp_path / "out.dtvet")

    answering(window.commands["pack"].trigger, submit_with_labels)
    settle(window)
    assert [entry.star_id for entry in read_pack_history(tmp_path / "out.dtvet")] == expected


def test_assign_splits_the_filtered_queue(project, tmp_path):
    window = open_window(project.path)
    window.session.candidates.change(filter="FA")

    def submit_assignment(form):
        assert "number of vetters must be from 2" in submit(form)
        assert not submit(form, Vetters="2", Fraction=0.5, Folder=tmp_path / "out")

    summary = answering(window.commands["assign"].trigger, submit_assignment, lambda b: b.text())
    assert "Stars assigned: 4, of which 2 go to 2 vetters." in summary
    star_ids = []
    for vetter in ("vetter 1", "vetter 2"):
        directory = unpack_project(tmp_path / f"out/for-{vetter}.dtvet", tmp_path / vetter)
        star_ids += Project.open(directory).stars.column("star_id").tolist()
    assert len(star_ids) == 6 and set(star_ids) == {"TIC 5", "TIC 6", "TIC 7", "TIC 8"}


def test_assigned_name_overrides_remembered_name_only_in_its_project(project, assigned_directory):
    preferences.remember("vetter", "organiser")
    desk = Desk()
    desk.show_project(project)
    desk.open(assigned_directory)
    session = desk.window.session
    assert session.project.vetter == "vetter B"
    assert len(session.candidates.queue) == 8 and desk.window.commands["show_fa"].isChecked()
    desk.open(project.path)
    assert desk.window.session.project.vetter == "organiser"


def test_explicit_vetter_overrides_assigned_name(assigned_directory):
    assert open_window(assigned_directory, "vetter C").session.project.vetter == "vetter C"


def test_changed_name_replaces_assigned_name(assigned_directory):
    window = Desk().show_project(Project.open(assigned_directory))

    def submit_name(form):
        form.findChild(QLineEdit).setText("vetter C")
        assert not submit(form)

    answering(window.commands["vetter"].trigger, submit_name)
    assert Project.open(assigned_directory).vetter == "vetter C"
