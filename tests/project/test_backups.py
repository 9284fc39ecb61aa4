"""When `labels.sqlite` is backed up, and which backups are kept."""

import os
import time

import pytest

from dtvet.project.project import Project
from dtvet.storage import history
from dtvet.storage.database import ProjectError
from tests.fakeproject import survey


@pytest.fixture
def project(tmp_path):
    """A project whose first label has made its first backup."""
    project = survey(tmp_path, 11)
    assert list_backups(project) == []
    project.annotations.set_label(0, "planet")
    return project


def list_backups(project):
    return sorted((project.path / "backups").glob("*"))


def count_backed_up_entries(project):
    return [len(history.read(path)) for path in list_backups(project)]


def test_backup_is_made_after_100_entries(project):
    for _ in range(9):
        project.annotations.set_label(range(11), "junk")
    assert count_backed_up_entries(project) == [1]
    project.annotations.set_label(0, "planet")
    assert count_backed_up_entries(project) == [1, 101]


@pytest.mark.parametrize(("age_seconds", "expected"), [(570, [1]), (630, [1, 2])])
def test_backup_is_made_after_10_minutes(project, age_seconds, expected):
    os.utime(list_backups(project)[0], (time.time() - age_seconds,) * 2)
    project.annotations.set_label(1, "junk")
    assert count_backed_up_entries(project) == expected


def test_opening_makes_backup_only_if_history_has_grown(project):
    older_path = project.path / "backups/labels-20200101-000000-000000001.sqlite"
    list_backups(project)[0].rename(older_path)
    Project.open(project.path)
    assert list_backups(project) == [older_path]
    project.annotations.set_label(1, "junk")
    Project.open(project.path)
    assert count_backed_up_entries(project) == [1, 2]


def test_last_backup_of_14_most_recent_days_is_kept(project):
    list_backups(project)[0].unlink()
    for day in range(1, 21):
        for hour in (9, 17):
            (project.path / f"backups/labels-202001{day:02}-{hour:02}0000-000000000.sqlite").touch()
    Project.open(project.path)
    expected = [f"{day:02}-17" for day in range(8, 19)] + ["19-09", "19-17", "20-09", "20-17"]
    assert [path.name[13:18] for path in list_backups(project)[:-1]] == expected


def test_label_is_saved_when_backup_fails(tmp_path):
    project = survey(tmp_path, 1)
    (tmp_path / "backups").touch()
    project.annotations.set_label(0, "planet")
    assert Project.open(tmp_path).candidates.get_annotations(0)["ann"].label == "planet"


def test_missing_databases_name_newest_backup(project):
    project.annotations.set_label(1, "junk")
    Project.open(project.path)
    project.annotations.path.unlink()
    project.results.path.unlink()
    with pytest.raises(ProjectError) as raised:
        Project.create(project.path)
    assert f"copy {list_backups(project)[1]} " in str(raised.value)


def test_missing_labels_without_backup_are_not_recreated(tmp_path):
    survey(tmp_path, 1).annotations.path.unlink()
    with pytest.raises(ProjectError, match="There is no backup"):
        Project.open(tmp_path)
