"""A project and a pack of format 2 open whole. See make_format2.py."""

import shutil
from pathlib import Path

import pytest

from dtvet.project.exchange import export
from dtvet.project.exchange.merge import undo_last_merge
from dtvet.project.exchange.unpacking import unpack_project
from dtvet.project.project import Project
from tests.fakeproject import get_labels
from tests.project import test_format1 as format1


@pytest.fixture
def directory(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format2.zip"), tmp_path / "project")
    return tmp_path / "project"


def assert_annotations(project):
    format1.assert_annotations(project)
    format1.assert_corrections_and_model(project)
    star_ids = ("simulated-2", "TIC 102", "TIC 101")
    settled, tagged, merged = (project.results.list_candidate_ids(s)[0] for s in star_ids)
    row = project.candidates.row(settled)
    assert (row["final_label"], row["reasons"]) == ("binary", "secondary")
    assert project.candidates.value(tagged, "tags") == "second sector ±"
    assert get_labels(project, merged) == {"simulated A": "planet", "simulated C": "planet"}


@pytest.mark.parametrize("is_pack", [False, True])
def test_project_opens_whole_and_survives_a_new_search(directory, tmp_path, is_pack):
    path = unpack_project(directory / "labelled.dtvet", tmp_path / "new") if is_pack else directory
    project = Project.open(path, format1.FIRST_VETTER)
    export.export(project, tmp_path / "actual.csv", "all")
    format1.assert_catalogue_equal(tmp_path / "actual.csv", directory / "catalogue.csv")
    assert_annotations(project)
    format1.search_with_new_settings(project)
    assert_annotations(project)


def test_stored_merge_can_be_undone(directory):
    project = Project.open(directory)
    (source,) = undo_last_merge(project)
    assert Path(source.path).name == "simulated C.csv"
    (id_,) = project.results.list_candidate_ids("TIC 101")
    assert get_labels(project, id_) == {"simulated A": "planet"}
