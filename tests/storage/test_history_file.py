"""`labels.sqlite`: durability, corruption, and the migration of format 1 entries."""

import json
import sqlite3
from contextlib import closing
from pathlib import Path, PureWindowsPath

import pytest

from dtvet.project.project import Project
from dtvet.storage import backups, database, history, store
from dtvet.storage.database import ProjectError
from dtvet.storage.migrations import labels_1_to_2
from tests.fakeproject import BTJD, END, START, candidate, put, result, survey


def test_connections_flush_the_drives_cache(tmp_path):
    with database.writing(survey(tmp_path, 1).annotations.path) as db:
        assert db.execute("PRAGMA fullfsync").fetchone() == (1,)


@pytest.mark.parametrize(
    ("path", "expected"),
    [(r"\\server\share\a b#.db", "//server/share/a%20b%23.db"), (r"C:\a?.db", "/C:/a%3F.db")],
)
def test_uri_has_no_authority(path, expected):
    assert database.format_uri(PureWindowsPath(path), "rw") == f"file://{expected}?mode=rw"


def test_path_with_two_leading_slashes_opens(tmp_path):
    """SQLite parses it as it does a UNC path."""
    survey(tmp_path, 1).annotations.set_label(0, "planet")
    assert len(history.read(Path(f"/{tmp_path}/labels.sqlite"))) == 1


@pytest.fixture
def project(tmp_path):
    project = survey(tmp_path, 40)
    project.annotations.set_label(range(40), "planet")
    return project


def test_corruption_of_any_page_shows_on_opening_and_names_backup(project):
    path, (backup,) = project.annotations.path, backups.list_backups(project.path)
    content = path.read_bytes()
    for start in range(0, len(content), 4096):
        path.write_bytes(content[:start] + b"\xff" * 200 + content[start + 200 :])
        with pytest.raises(ProjectError, match=f"labels.sqlite.*damaged.*copy {backup} into"):
            Project.open(project.path)


def test_changed_value_is_detected_and_corrupt_backup_is_passed_over(project):
    project.annotations.set_label(0, "binary")
    Project.open(project.path)
    older, newer = backups.list_backups(project.path)
    for path in (project.annotations.path, newer):
        path.write_bytes(path.read_bytes().replace(b'"binary"', b'"planet"'))
    with pytest.raises(ProjectError, match=f"entry 41 does not match its checksum.*copy {older} "):
        Project.open(project.path)


def write_format_1(project, *entries):
    """Replace the history by one of format 1. Each entry is a kind, a value and a period."""
    project.annotations.path.unlink()
    with closing(sqlite3.connect(project.annotations.path, isolation_level=None)) as db:
        db.executescript(labels_1_to_2.SCHEMA + "PRAGMA user_version = 1;")
        for seq, (kind, value, period) in enumerate(entries, 1):
            signal = (period, BTJD + 1501, 0.1)
            row = (seq, f"uid{seq}", seq, "ann", kind, value, "TIC 1", "{}", "", *signal, *signal)
            db.execute(
                f"INSERT INTO history VALUES (?{', ?' * 16})", (*row, BTJD + START, BTJD + END)
            )


@pytest.mark.parametrize(
    ("labels", "periods", "expected"),
    [
        ([("planet", 3.001), ("junk", 6.0)], [3.0], {3.0: "planet", 6.0: "junk"}),
        ([("planet", 3.0), ("junk", 6.0)], [3.0], {3.0: "junk"}),
        ([("planet", 3.0), ("junk", 6.0)], [3.0, 6.0], {3.0: "planet", 6.0: "junk"}),
        ([("planet", 3.0), ("binary", 6.0)], [6.0], {6.0: "binary"}),
        ([("planet", 3.0), ("", 6.0)], [3.0, 6.0], {3.0: "planet", 6.0: ""}),
        ([("junk", 3.0), ("planet", 3.001), ("", 3.001)], [3.0], {3.0: ""}),
        ([("planet", 6.0), ("junk", 9.0), ("", 3.0)], [3.0], {3.0: ""}),
    ],
    ids=[
        "vanished harmonic",
        "relabelled at harmonic, and back",
        "both rows",
        "relabelled at harmonic",
        "other row cleared",
        "cleared",
        "joined and cleared",
    ],
)
def test_migration_links_entries_that_replaced_each_other(tmp_path, labels, periods, expected):
    put(project := survey(tmp_path, 0), result("TIC 1", *map(candidate, periods)))
    write_format_1(project, *(("label", *label) for label in labels))
    table = Project.open(tmp_path, "ann").candidates
    assert {table.value(i, "period_days"): table.value(i, "label") for i in table.ids} == expected


def test_migration_records_siblings_and_time_offset(tmp_path):
    put(project := survey(tmp_path, 0), result("TIC 1", *map(candidate, (3.0, 6.0, 7.7))))
    write_format_1(project, ("label", "junk", 6.0), ("label", "planet", 7.7))
    project = Project.open(tmp_path, "ann")
    put(project, result("TIC 1", candidate(3.0), candidate(7.7), offset=2450000.0))
    assert project.candidates.column("label")[project.candidates.ids].tolist() == [
        "",
        "planet",
        "junk",
    ]


def test_migration_records_time_offset_of_label_from_before_a_new_sector(tmp_path):
    put(project := survey(tmp_path, 0), result("TIC 1", candidate(3.0001), end=1554.0))
    write_format_1(project, ("label", "planet", 3.0))
    project = Project.open(tmp_path, "ann")
    put(project, result("TIC 1", candidate(3.0), offset=BTJD + 0.5, end=1554.0))
    assert project.candidates.column("status")[list(project.candidates.annotations.rows)] == "found"


def test_migration_keeps_label_on_row_that_its_vetter_then_corrected(tmp_path):
    project = survey(tmp_path, 0)
    record = store.Record(result("TIC 1", candidate(7.7)), (candidate(3.0),))
    with database.writing(project.results.path) as db:
        store.put(db, [(record, store.Made())])
    ephemeris = {"period": 7.7, "epoch": 1501.0, "duration": 0.1}
    correction = {"ephemeris": ephemeris, "masked": [], "detrend_days": None}
    saved = json.dumps({"correction": correction, "time_offset": BTJD, "added": False})
    write_format_1(project, ("label", "planet", 3.0), ("correction", saved, 3.0))
    assert Project.open(tmp_path, "ann").candidates.column("label").tolist() == ["planet"]


def test_undecodable_correction_stops_migration_and_changes_nothing(tmp_path):
    project = survey(tmp_path, 1)
    saved = {"correction": {"ephemeris": None, "mask": []}, "time_offset": 0.0, "added": False}
    write_format_1(project, ("label", "planet", 1.5), ("correction", json.dumps(saved), 1.5))
    content = project.annotations.path.read_bytes()
    with pytest.raises(ProjectError, match=r"labels\.sqlite: .*entry 2 is invalid"):
        Project.open(tmp_path)
    assert project.annotations.path.read_bytes() == content
