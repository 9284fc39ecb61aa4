"""Projects and packs that the release of format 1 wrote open whole. See make_format1.py."""

import os
import shutil
import sqlite3
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import pandas as pd
import pytest

from dtvet.project.exchange import export
from dtvet.project.exchange.unpacking import unpack_project
from dtvet.project.project import Project
from dtvet.storage import database
from tests import test_permissions
from tests.fakeproject import run_here

FIRST_VETTER, SECOND_VETTER = "simulated A", "simulated É"
DATABASE_NAMES = (database.RESULTS_FILE, database.LABELS_FILE)
STAR_COUNT = 8
#: These columns depend on the time of the export and on dtvet's version.
VOLATILE_PREFIXES = ("next_transit", "dtvet_")
ANNOTATION_COLUMNS = ("label", "vetter", "flags", "comment")


@pytest.fixture
def directory(tmp_path):
    shutil.unpack_archive(Path(__file__).with_name("format1.zip"), tmp_path / "project")
    return tmp_path / "project"


@pytest.fixture
def project(directory):
    return Project.open(directory, FIRST_VETTER)


def dump_database(path):
    with closing(sqlite3.connect(path)) as db:
        return database.get_format(db), list(db.iterdump())


def read_schema(path):
    with closing(sqlite3.connect(path)) as db:
        query = "SELECT type, name, tbl_name, sql FROM sqlite_master ORDER BY name"
        return database.get_format(db), db.execute(query).fetchall()


def assert_catalogue_equal(actual_path, expected_path):
    actual, expected = pd.read_csv(actual_path), pd.read_csv(expected_path)
    names = [name for name in expected if not name.startswith(VOLATILE_PREFIXES)]
    assert actual.dtvet_model[0] == expected.dtvet_model[0]
    pd.testing.assert_frame_equal(actual[names], expected[names], check_exact=True)


def assert_corrections_and_model(project):
    doubled = project.load(project.results.list_candidate_ids("simulated-2")[0])[1]
    assert doubled.ephemeris.period == pytest.approx(6.2, rel=0.01)
    masked = project.load(project.results.list_candidate_ids("TIC 101")[0])[1]
    assert masked.correction.masked == ((1503.25, 1504.0),)
    assert len(project.results.list_candidate_ids("TIC 103")) == 2  # one from "search again"
    assert project.get_result("TIC 101").star.radius == 0.8  # from the --stars table
    assert project.get_result("TIC 102").candidates[0].found_by == ("imported",)
    assert project.models().name.endswith("taught")
    assert f"{project.models().digest}.npz" == project.config.model


def assert_annotations(project):
    def get_value(star_id, column, index=0):
        return project.candidates.value(project.results.list_candidate_ids(star_id)[index], column)

    assert get_value("simulated-1", "label") == "planet"
    assert get_value("simulated-1", "flags") == "follow up"
    assert "U-shaped, 0.8% deep" in get_value("simulated-1", "comment")
    assert get_value("simulated-2", "labels") == "simulated A: planet; simulated É: binary"
    assert get_value("TIC 101", "label") == "planet"
    assert get_value("TIC 102", "label") == ""  # undone
    assert get_value("TIC 103", "label", index=1) == "unsure"
    assert get_value("north/target.csv", "label") == "unsure"
    assert get_value("south/target.csv", "label") == ""
    assert project.stars.value(project.stars.find("simulated-3")[0], "label") == "variable"
    assert "junk" in project.candidates.column("label")[project.candidates.ids]  # lost


def search_with_new_settings(project):
    project.configure(settings=replace(project.settings, max_candidates=7))
    assert run_here(project.path).done == STAR_COUNT
    project.refresh()


def test_project_opens_whole(project, tmp_path):
    assert_annotations(project)
    assert_corrections_and_model(project)
    for name, per_star in (("catalogue.csv", False), ("star_catalogue.csv", True)):
        export.export(project, tmp_path / name, "all", per_star=per_star)
        assert_catalogue_equal(tmp_path / name, project.path / name)
    for id_ in project.candidates.ids:
        result, candidate = project.load(id_)
        assert len(project.curve(result.star_id)) == 480 and candidate.checks and candidate.features
    assert [Path(failure.path).name for failure in project.results.list_failures()] == ["empty.csv"]


def test_project_survives_a_new_search(project):
    search_with_new_settings(project)
    assert_annotations(project)
    assert_corrections_and_model(project)


def test_labelled_pack_opens_whole_and_survives_a_new_search(directory, tmp_path):
    project = Project.open(
        unpack_project(directory / "labelled.dtvet", tmp_path / "new"), FIRST_VETTER
    )
    export.export(project, tmp_path / "actual.csv", "all")
    assert_catalogue_equal(tmp_path / "actual.csv", directory / "catalogue.csv")
    assert_annotations(project)
    assert_corrections_and_model(project)
    search_with_new_settings(project)
    assert_annotations(project)
    assert_corrections_and_model(project)


def test_blind_pack_has_the_corrections_and_no_annotations(directory, tmp_path):
    project = Project.open(
        unpack_project(directory / "blind.dtvet", tmp_path / "new"), FIRST_VETTER
    )
    assert_corrections_and_model(project)
    export.export(project, tmp_path / "actual.csv", "all")
    actual, expected = map(pd.read_csv, (tmp_path / "actual.csv", directory / "catalogue.csv"))
    assert actual[list(ANNOTATION_COLUMNS)].isna().all(axis=None)
    columns = ["star_id", "candidate", "period_days", "epoch_bjd", "score", "verdict", "corrected"]
    expected = expected[expected.label != "junk"].reset_index()  # the lost row is only a label
    pd.testing.assert_frame_equal(actual[columns], expected[columns], check_exact=True)


def test_each_file_is_backed_up_in_format_1(directory):
    originals = {name: dump_database(directory / name) for name in DATABASE_NAMES}
    Project.open(directory)
    for name, original in originals.items():
        (backup_path,) = (directory / "backups").glob(f"{Path(name).stem}-format1*.sqlite")
        assert original[0] == 1 and dump_database(backup_path) == original


def test_migrated_schema_equals_a_new_projects(project, tmp_path):
    new_project = Project.create(tmp_path / "new")
    for name in DATABASE_NAMES:
        assert read_schema(project.path / name) == read_schema(new_project.path / name)


def read_files(directory):
    return {path: path.is_file() and path.read_bytes() for path in directory.rglob("*")}


def test_read_only_project_is_viewed_unchanged(directory, monkeypatch):
    def has_access(path, mode, **_):  # permissions do not restrict root
        return not (mode & os.W_OK and Path(path).is_relative_to(directory))

    (directory / "backups").touch()  # as in a read-only directory, no backup can be written
    expected_files = read_files(directory)
    monkeypatch.setattr(os, "access", has_access)
    project = Project.open(directory, FIRST_VETTER)
    assert project.read_only
    assert_annotations(project)
    assert_corrections_and_model(project)
    assert read_files(directory) == expected_files


@test_permissions.pytestmark
def test_read_only_project_is_exported_unchanged(directory, tmp_path):
    expected_files = read_files(directory)
    for path in (directory, *directory.glob("*.sqlite")):
        path.chmod(0o555)
    try:
        process = test_permissions.run_dtvet("export", directory, tmp_path / "actual.csv", "--all")
    finally:
        directory.chmod(0o755)
    assert process.returncode == 0, process.stderr
    assert_catalogue_equal(tmp_path / "actual.csv", directory / "catalogue.csv")
    assert read_files(directory) == expected_files
