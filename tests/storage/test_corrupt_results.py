"""A corrupt value in results.sqlite is reported with the file's name and with advice."""

import sqlite3
from contextlib import closing

import pytest

from dtvet.cli import main
from dtvet.project.batch.runner import Batch
from dtvet.project.project import Project
from dtvet.storage import store
from dtvet.storage.database import CorruptFileError
from tests.fakeproject import TASKS, no_processes, write_curve

ADVICE = "delete this one, and search again"
CORRUPTIONS = {
    "truncated record": "UPDATE records SET record = substr(record, 1, length(record) - 1)",
    "null record": "UPDATE records SET record = NULL",
    "deleted record": "DELETE FROM records",
    "missing dictionary": "DELETE FROM meta WHERE key GLOB 'dictionary *'",
    "wrong dictionary": "UPDATE meta SET value = zeroblob(9000) WHERE key GLOB 'dictionary *'",
    "malformed settings": "UPDATE meta SET value = '{' WHERE key = 'config'",
    "incomplete settings": "UPDATE meta SET value = '{}' WHERE key = 'config'",
    "invalid settings": "UPDATE meta SET value = replace(value, '0.2', '-1') WHERE key = 'config'",
    "read options": "UPDATE files SET options = '{\"time_colunn\": null}'",
    "numeric chunk": "UPDATE cells SET data = x'00' WHERE name = 'period_days'",
    "null chunk": "UPDATE cells SET data = NULL WHERE name = 'star_id'",
    "text chunk index": "UPDATE cells SET data = x'5b5d0a0000' WHERE name = 'star_id'",
    "text chunk type": "UPDATE cells SET data = x'5b315d0a0000' WHERE name = 'star_id'",
    "chunk size": "UPDATE pages SET rows = 'x'",
    "chunk revision": "UPDATE pages SET revision = 'x'",
}


def run_batch(directory, *inputs):
    with no_processes():
        return Batch(directory, inputs, 1, tasks=TASKS).run()


@pytest.fixture
def directory(tmp_path):
    directory = tmp_path / "project"
    Project.create(directory).configure(stars=None)
    run_batch(directory, write_curve(tmp_path / "TIC1.csv"))
    return directory


def execute_sql(directory, statement, *parameters):
    with closing(sqlite3.connect(directory / store.FILE, autocommit=True)) as db:
        return db.execute(statement, parameters).fetchall()


def read_project(directory):
    project = Project.open(directory)
    project.refresh(everything=True)
    return project.get_result("TIC 1"), project.curve("TIC 1")


def assert_reports_file(directory, operation):
    with pytest.raises(CorruptFileError, match=ADVICE) as raised:
        operation(directory)
    assert str(raised.value).startswith(f"{directory / store.FILE}: ")


@pytest.mark.parametrize("corruption", CORRUPTIONS)
def test_reading_reports_the_file_and_the_advice(directory, corruption):
    execute_sql(directory, CORRUPTIONS[corruption])
    assert_reports_file(directory, read_project)


@pytest.mark.parametrize("corruption", ["malformed settings", "read options"])
def test_a_run_reports_the_file_and_the_advice(directory, corruption):
    execute_sql(directory, CORRUPTIONS[corruption])
    assert_reports_file(directory, run_batch)


def test_a_changed_byte_fails_the_checksum(directory):
    ((data,),) = execute_sql(directory, "SELECT record FROM records")
    middle = len(data) // 2
    changed = data[:middle] + bytes([data[middle] ^ 1]) + data[middle + 1 :]
    execute_sql(directory, "UPDATE records SET record = ?", changed)
    assert_reports_file(directory, read_project)


def test_following_the_advice_keeps_the_labels(directory, tmp_path, capsys):
    Project.open(directory).annotations.set_label(0, "planet")
    execute_sql(directory, CORRUPTIONS["malformed settings"])
    assert main(["export", str(directory), str(tmp_path / "catalogue.csv")]) != 0
    assert ADVICE in capsys.readouterr().err
    (directory / store.FILE).unlink()
    run_batch(directory, tmp_path / "TIC1.csv")
    assert Project.open(directory).candidates.value(0, "label") == "planet"
