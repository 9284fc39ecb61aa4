"""The migration of results.sqlite from format 1, on the file that the release of format 1 wrote."""

import json
import shutil
import sqlite3
import zlib
from contextlib import closing
from pathlib import Path

import numpy as np
import pytest

from dtvet.io.options import BTJD, ReadOptions
from dtvet.project.project import Project
from dtvet.storage import column_chunks, database, files, store
from tests.fakeproject import run_here


@pytest.fixture
def directory(tmp_path):
    shutil.unpack_archive(Path(__file__).parents[1] / "project" / "format1.zip", tmp_path)
    return tmp_path


def execute_sql(directory, statement, *parameters):
    with closing(sqlite3.connect(directory / store.FILE, autocommit=True)) as db:
        return db.execute(statement, parameters).fetchall()


def read_old_record(directory, star_id):
    """Return a record of format 1 as (JSON document, array bytes, dictionary)."""
    query = """SELECT record, value FROM stars JOIN records USING (row)
        JOIN meta ON key = vocabulary WHERE star_id = ?"""
    ((data, dictionary),) = execute_sql(directory, query, star_id)
    decompressor = zlib.decompressobj(zdict=dictionary)
    return json.loads(decompressor.decompress(data)), decompressor.unused_data, dictionary


def write_record(directory, star_id, data):
    statement = (
        "UPDATE records SET record = ? WHERE row = (SELECT row FROM stars WHERE star_id = ?)"
    )
    execute_sql(directory, statement, data, star_id)


def update_old_result(directory, star_id, **changes):
    document, buffer, dictionary = read_old_record(directory, star_id)
    document["result"] |= changes
    compressor = zlib.compressobj(zdict=dictionary)
    data = compressor.compress(json.dumps(document).encode()) + compressor.flush()
    write_record(directory, star_id, data + buffer)


def assert_equals_old_value(actual, expected, buffer):
    """Compare a domain value with its JSON of format 1, which has the same field names."""
    if isinstance(actual, np.ndarray):
        dtype, offset, size = expected
        np.testing.assert_array_equal(actual, np.frombuffer(buffer, dtype, size, offset))
    elif isinstance(actual, dict) and isinstance(expected, list):  # features
        assert list(actual) == expected[0]
        assert_equals_old_value(np.array(list(actual.values())), expected[1], buffer)
    elif isinstance(expected, dict):
        for name, value in expected.items():
            item = actual[name] if isinstance(actual, dict) else getattr(actual, name)
            assert_equals_old_value(item, value, buffer)
    elif isinstance(expected, list):
        for item, value in zip(actual, expected, strict=True):
            assert_equals_old_value(item, value, buffer)
    else:
        np.testing.assert_equal(actual, expected)


def test_every_value_of_every_record_is_preserved(directory):
    star_ids = [star_id for (star_id,) in execute_sql(directory, "SELECT star_id FROM stars")]
    old_records = {star_id: read_old_record(directory, star_id) for star_id in star_ids}
    project = Project.open(directory)
    assert len(old_records) == 8
    for star_id, (document, buffer, _) in old_records.items():
        assert_equals_old_value(project.results.get_record(star_id), document, buffer)
        assert project.results.get_record(star_id).result.feature_versions == {}


def test_feature_versions_and_lone_surrogates_are_preserved(directory):
    update_old_result(directory, "TIC 101", feature_versions={"snr": 2}, source="caf\udce9.csv")
    result = Project.open(directory).results.get_record("TIC 101").result
    assert (result.feature_versions, result.source) == ({"snr": 2}, "caf\udce9.csv")


def test_time_offset_column_is_filled(directory):
    update_old_result(directory, "TIC 101", time_offset=None)
    expected = read_old_record(directory, "TIC 103")[0]["result"]["time_offset"]
    project = Project.open(directory)
    rows = dict(execute_sql(directory, "SELECT star_id, row FROM stars"))
    with database.reading(project.results.path) as db:
        offsets = column_chunks.read(db, "stars", "time_offset", np.full(len(rows), np.nan))
    assert offsets[rows["TIC 101"]] == 0.0 and offsets[rows["TIC 103"]] == expected == BTJD
    assert np.isfinite(offsets).all()


def test_config_and_read_options_are_preserved(directory):
    project = Project.open(directory)
    assert project.config.ephemerides == ("/tmp/dtvet-format1/ephemerides.csv",)
    assert project.config.earlier_models == (None,)
    expected = ReadOptions("0", "1", "2", value_kind="flux", time_offset=BTJD)
    with database.reading(project.results.path) as db:
        (file,) = files.of_star(db, directory, "TIC 103")
        assert file.options == files.encode(expected)
        assert files.inputs(db, directory)[directory / "headerless"] == files.encode(expected)


def test_stars_named_after_their_files_are_anonymous(directory):
    for star_id, path in (
        ("TIC 7", b"/data/TIC 7.csv"),
        ("WASP-12", b"/data/night1.csv"),
        ("caf\\udce9", b"/data/caf\xe9.csv.gz"),
    ):
        execute_sql(directory, "INSERT INTO files VALUES (?, ?, 0, 0, '', '')", star_id, path)
    Project.open(directory)
    rows = execute_sql(directory, "SELECT star_id FROM files WHERE is_anonymous")
    assert {star_id for (star_id,) in rows} == {
        *("simulated-1", "simulated-2", "simulated-3"),
        *("north/target.csv", "south/target.csv", "caf\\udce9"),
    }


@pytest.mark.parametrize(
    "corrupt",
    [
        lambda directory: write_record(directory, "simulated-1", b"not a record"),
        lambda directory: update_old_result(directory, "simulated-1", n_points="many"),
        lambda directory: update_old_result(directory, "simulated-1", segments=[None]),
    ],
    ids=["bytes", "scalar type", "structure"],
)
def test_undecodable_record_is_dropped_and_searched_again(directory, corrupt):
    corrupt(directory)
    project = Project.open(directory, "simulated A")
    table = project.candidates
    (lost_id,) = (id_ for id_ in table.ids if table.value(id_, "star_id") == "simulated-1")
    assert lost_id < 0 and table.value(lost_id, "label") == "planet"
    assert len(table.ids) == 10 and sum(project.stars.ids >= 0) == 7
    assert (
        "was damaged"
        in {f.star_id: f.cause for f in project.results.list_failures()}["simulated-1"]
    )
    run_here(directory)
    project.refresh()
    assert table.value(project.results.list_candidate_ids("simulated-1")[0], "label") == "planet"
    assert "simulated-1" not in [failure.star_id for failure in project.results.list_failures()]


def test_corrupt_config_is_reported_with_the_file_and_the_advice(directory):
    execute_sql(directory, "UPDATE meta SET value = '[' WHERE key = 'config'")
    with pytest.raises(database.CorruptFileError, match=r"results\.sqlite: .*delete this one"):
        Project.open(directory).get_result("TIC 101")
