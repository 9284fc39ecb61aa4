import sqlite3
import zipfile
from contextlib import closing

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sklearn.metrics import cohen_kappa_score

from dtvet.errors import InputError, UsageError
from dtvet.project.batch.runner import Batch
from dtvet.project.exchange import export
from dtvet.project.exchange.merge import plan_merge
from dtvet.project.exchange.packing import write_pack
from dtvet.project.exchange.unpacking import unpack_project
from dtvet.project.project import Project
from dtvet.project.query.queue import Queue
from dtvet.storage import history
from tests.fakeproject import (
    TASKS,
    candidate,
    get_labels,
    merge_source,
    put,
    result,
    survey,
    write_curve,
)


@pytest.fixture(scope="module")
def packed(tmp_path_factory):
    folder = tmp_path_factory.mktemp("sender")
    for n in range(1, 5):
        write_curve(folder / "curves" / f"TIC{n}.csv", n)
    (folder / "stars.csv").write_text("star_id,radius\nTIC 2,0.8\n")
    project = Project.create(folder / "p", "ann")
    project.configure(stars=folder / "stars.csv")
    Batch(project.path, [folder / "curves"], 1, tasks=TASKS).run()
    project.refresh()
    ids = [project.results.list_candidate_ids(star)[0] for star in ("TIC 2", "TIC 4")]
    project.annotations.set_label(ids, "planet")
    assert write_pack(project, ids, folder / "out.dtvet").star_count == 2
    return project, ids, folder / "out.dtvet"


def test_a_blind_pack_goes_out_and_its_labels_come_back(packed, tmp_path):
    project, ids, path = packed
    unpack_project(path, tmp_path / "first").rename(tmp_path / "theirs")
    theirs = Project.open(tmp_path / "theirs", "bo")
    assert theirs.stars.column("star_id").tolist() == ["TIC 2", "TIC 4"]
    assert (
        theirs.candidates.get_annotations(0) == {}
        and Batch(theirs.path, tasks=TASKS).run().done == 0
    )
    assert theirs.curve("TIC 4").source.startswith(str(theirs.path))
    assert np.array_equal(theirs.curve("TIC 4").flux, project.curve("TIC 4").flux)
    theirs.annotations.set_label(theirs.results.list_candidate_ids("TIC 2")[0], "planet")
    theirs.annotations.set_label(theirs.results.list_candidate_ids("TIC 4")[0], "binary")
    write_pack(theirs, theirs.candidates.ids, tmp_path / "back.dtvet", blind=False)
    merged = merge_source(project, tmp_path / "back.dtvet")
    assert merged.label_count == 2
    assert get_labels(project, ids[1]) == {"ann": "planet", "bo": "binary"}
    assert Queue(project.candidates).ids[0] == ids[1]
    assert merge_source(project, theirs.path).label_count == 0
    with pytest.raises(UsageError, match="already exists"):
        unpack_project(path, theirs.path)


def repacked(source, target, changes):
    with zipfile.ZipFile(source) as old, zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED) as new:
        for name, content in ({n: old.read(n) for n in old.namelist()} | changes).items():
            new.writestr(name, content)
    return target


@pytest.mark.parametrize(
    "name", ["../out", "curves/0/../../../out", "curves/0/..", "curves\\..\\x", "x.py"]
)
def test_a_pack_writes_only_inside_the_project(packed, tmp_path, name):
    bad = repacked(packed[2], tmp_path / "bad.dtvet", {name: b"x"})
    with pytest.raises(InputError, match="may not hold"):
        unpack_project(bad, tmp_path / "new")
    assert list(tmp_path.iterdir()) == [bad]


def test_a_pack_that_swells_is_refused(packed, tmp_path):
    bad = repacked(packed[2], tmp_path / "bad.dtvet", {"curves/9/zeros": bytes(70_000_000)})
    with pytest.raises(InputError, match="limits"):
        unpack_project(bad, tmp_path / "new")


@pytest.mark.parametrize(
    ("name", "change"),
    [
        ("results.sqlite", "UPDATE files SET path = CAST('../outside.csv' AS BLOB)"),
        ("results.sqlite", "UPDATE pages SET page = 1000000000"),
        ("results.sqlite", "UPDATE records SET record = x'00'"),
        ("results.sqlite", "UPDATE files SET options = '['"),
        (
            "labels.sqlite",
            "PRAGMA writable_schema = 1; UPDATE sqlite_master SET sql = CAST(x'90' AS TEXT)",
        ),
        ("results.sqlite", "PRAGMA user_version = 3"),
        ("labels.sqlite", "CREATE VIEW extra AS SELECT 1"),
    ],
)
def test_a_pack_that_dtvet_did_not_write_is_refused(packed, tmp_path, name, change):
    path = unpack_project(packed[2], tmp_path / "good") / name
    with closing(sqlite3.connect(path, isolation_level=None)) as db:
        db.executescript(change)
    bad = repacked(packed[2], tmp_path / "bad.dtvet", {name: path.read_bytes()})
    with pytest.raises(InputError, match="cannot be used"):
        unpack_project(bad, tmp_path / "new")
    assert not (tmp_path / "new").exists()


@given(st.floats(0, 1, exclude_max=True), st.binary(max_size=4))
@example(place=0.0, noise=b"PK")  # rewrites the first two bytes unchanged
def test_a_damaged_pack_is_refused_whole_or_unharmed(packed, tmp_path_factory, place, noise):
    folder, content = tmp_path_factory.mktemp("damaged"), packed[2].read_bytes()
    cut = int(place * len(content))
    (folder / "bad").write_bytes(content[:cut] + noise + content[cut + 2 :])
    try:
        assert len(Project.open(unpack_project(folder / "bad", folder / "new")).stars) == 2
    except InputError:
        assert (folder / "bad").read_bytes() != content
        assert [path.name for path in folder.iterdir()] == ["bad"]


def test_agreement_is_cohens_kappa(tmp_path):
    mine, theirs = survey(tmp_path / "a", 30), survey(tmp_path / "b", 30, "bo")
    given = np.random.default_rng(0).choice(
        ["planet", "binary", "junk"], (2, 30), p=[0.2, 0.2, 0.6]
    )
    for project, own in zip((mine, theirs), given, strict=True):
        for label in set(own.tolist()):
            project.annotations.set_label(np.flatnonzero(own == label), label)
    (pair,) = plan_merge(mine, [theirs.path]).agreement.pairs
    assert (pair.shared_count, pair.agreed_count) == (30, (given[0] == given[1]).sum())
    assert pair.kappa == pytest.approx(cohen_kappa_score(*given))


def test_a_namesake_overwrites_nothing_but_a_colleague_may_change_their_mind(tmp_path):
    mine, theirs = survey(tmp_path / "mine"), survey(tmp_path / "laptop")
    mine.annotations.set_label(0, "planet")
    theirs.annotations.set_label(0, "junk")
    assert merge_source(mine, theirs.path).renamed == {"ann (laptop)": "ann"}
    theirs.annotations.set_label(0, "binary")
    theirs.vetter = "bo"
    for label in ("junk", "variable"):
        theirs.annotations.set_label(0, label)
        merge_source(mine, theirs.annotations.path)
    assert get_labels(mine, 0) == {"ann": "planet", "ann (laptop)": "binary", "bo": "variable"}


def test_an_export_merges_back_once_with_its_lost_labels(tmp_path):
    mine, theirs = survey(tmp_path / "a"), survey(tmp_path / "b", vetter="bo")
    put(theirs, result("TIC 2", candidate(7.7, 1503.3), candidate(2.5)))
    theirs.annotations.set_label(theirs.results.list_candidate_ids("TIC 2"), "binary")
    theirs.annotations.set_comment(1, "=V-shaped")
    export.export(theirs, tmp_path / "bo.csv")
    report = merge_source(mine, tmp_path / "bo.csv")
    assert (report.label_count, report.orphan_count) == (2, 1)
    assert get_labels(mine, 1) == get_labels(mine, -1) == {"bo": "binary"}
    assert mine.candidates.get_annotations(1)["bo"].comment == "=V-shaped"
    entries = len(history.read(mine.annotations.path))
    assert merge_source(mine, tmp_path / "bo.csv").label_count == 0
    assert len(history.read(mine.annotations.path)) == entries


def test_a_bare_table_labels_a_candidate_only_where_it_is_clear_which(tmp_path):
    mine = survey(tmp_path / "a")
    put(mine, result("TIC 2", candidate(2.5), candidate(7.7)))
    (tmp_path / "old.csv").write_text("star_id,label\n1,planet\nTIC 2,binary\n")
    merge_source(mine, tmp_path / "old.csv", "cy")
    assert (get_labels(mine, 0), get_labels(mine, 1)) == ({"cy": "planet"}, {})
    assert mine.stars.value(1, "labels") == "cy: binary"
