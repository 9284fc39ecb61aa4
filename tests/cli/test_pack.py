"""What `dtvet pack` puts in a pack, and which packs it refuses."""

import re
import shutil
import sqlite3
import zipfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

from dtvet.project.exchange.unpacking import read_pack_history
from dtvet.project.project import Project
from dtvet.storage import history
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_text
from tests.fakeproject import candidate, get_labels, put, result, write_curve


@pytest.fixture(autouse=True)
def project(analyse_calls):
    """TIC 1 is a labelled known PC, TIC 2 a labelled FA, and TIC 3 has an FP and an FA."""
    for number in (1, 2, 3):
        write_curve(Path(f"curves/TIC{number}.csv"), number)
    write_text("known.csv", "star_id,name,period,t0\nTIC 1,TOI-1.01,3,2458501\n")
    check_dtvet("run", "curves", "--project", "p", "--period-max", 9, "--catalogue", "known.csv")
    project = Project.open("p", "ann")
    put(
        project,
        result("TIC 2", candidate(verdict="FA")),
        result("TIC 3", candidate(verdict="FP"), candidate(7.7, 1503.3, verdict="FA")),
    )
    project.annotations.set_label(project.results.list_candidate_ids("TIC 1"), "planet")
    project.annotations.set_comment(project.results.list_candidate_ids("TIC 1")[0], "deep")
    project.annotations.set_label(project.results.list_candidate_ids("TIC 2"), "junk")
    return project


def pack_and_unpack(*options):
    stdout = check_dtvet("pack", "p", "out.dtvet", *options)
    assert "dtvet open 'new project'" in check_dtvet("pack", "out.dtvet", "new project")
    return stdout, export_catalogue("new project")


def test_default_pack_is_blind_and_holds_whole_stars_without_pure_false_alarms():
    stdout, catalogue = pack_and_unpack()
    assert stdout == "Stars packed in out.dtvet, without labels: 2.\n"
    assert catalogue.star_id.tolist() == ["TIC 1", "TIC 3", "TIC 3"]
    assert catalogue[["label", "vetter", "comment"]].isna().all(axis=None)
    assert catalogue.known_object[0] == "TOI-1.01"
    assert Project.open("new project").settings.period_max == 9


def test_pack_with_labels_holds_only_labels_of_filtered_stars():
    stdout, catalogue = pack_and_unpack("--with-labels", "--filter", "planet")
    assert stdout == "Stars packed in out.dtvet, with labels: 1.\n"
    rows = catalogue[["star_id", "label", "vetter", "comment"]].to_numpy().tolist()
    assert rows == [["TIC 1", "planet", "ann", "deep"]]


def test_pack_keeps_files_of_same_name_apart(project):
    for seed, name in enumerate("ab"):
        write_curve(Path(name, "lc.csv"), seed)
    check_dtvet("run", "a", "b", "--project", "p")
    Path("new project").mkdir()
    pack_and_unpack("--filter", "lc")
    for star_id in ("a/lc.csv", "b/lc.csv"):
        unpacked_flux = Project.open("new project").curve(star_id).flux
        assert unpacked_flux.tolist() == project.curve(star_id).flux.tolist()


@pytest.mark.parametrize(
    ("filter_text", "message"), [("period > 99", "no candidates to pack"), ("FP", "relocate it")]
)
def test_pack_fails_without_candidates_or_light_curve(filter_text, message):
    Path("curves/TIC3.csv").unlink()
    status, _, stderr = run_dtvet("pack", "p", "out/a.dtvet", "--filter", filter_text)
    assert status == 1 and message in stderr and not list(Path().glob("out/*"))


def test_unpack_refuses_other_zip_file_and_too_many_files(monkeypatch):
    with zipfile.ZipFile("other.zip", "w") as archive:
        archive.writestr("labels.sqlite", "")
    assert "not a pack from dtvet" in run_dtvet("pack", "other.zip", "new").stderr
    check_dtvet("pack", "p", "out.dtvet")
    monkeypatch.setattr("dtvet.project.exchange.unpacking.MAX_FILES", 3)
    assert "more than its limits" in run_dtvet("pack", "out.dtvet", "new").stderr
    assert not Path("new").exists()


def test_unpacked_project_keeps_ephemerides_table():
    write_text("given.csv", "star_id,period,epoch_bjd\nTIC 1,4.5,2458501\n")
    check_dtvet("run", "--project", "p", "--ephemerides", "given.csv")
    pack_and_unpack("--filter", "period = 4.5")
    Path("given.csv").unlink()
    assert "searched: 1." in check_dtvet("run", "--project", "new project", "--period-max", 8)
    assert export_catalogue("new project").period_days.tolist() == [4.5]


def annotate_everything(project):
    """Leave one annotation of each kind that the filter "not FA" misses, on a star of its own."""
    put(project, *(result(f"TIC {number}", candidate(verdict="FA")) for number in (4, 5, 6, 7)))
    put(project, result("TIC 8"))
    annotations, get_ids = project.annotations, project.results.list_candidate_ids
    annotations.set_label(get_ids("TIC 4"), "junk")
    annotations.set_tag(get_ids("TIC 5"), "scattered light")
    annotations.set_label(get_ids("TIC 6"), "binary")
    annotations.set_label(get_ids("TIC 6"), "")
    annotations.set_label(get_ids("TIC 7"), "variable")
    put(project, result("TIC 7"))
    annotations.set_star_label(project.stars.find("TIC 8"), "variable")


def list_uids(entries):
    return sorted(entry.uid for entry in entries)


def test_pack_with_labels_and_no_filter_holds_every_entry(project):
    annotate_everything(project)
    Path("curves/TIC2.csv").unlink()
    status, _, stderr = run_dtvet("pack", "p", "out.dtvet", "--with-labels")
    assert status == 0 and "TIC2.csv: 1." in stderr
    assert list_uids(read_pack_history("out.dtvet")) == list_uids(
        history.read(project.annotations.path)
    )
    check_dtvet("pack", "out.dtvet", "new")
    assert export_catalogue("new").label.equals(export_catalogue("p").label)


@pytest.mark.parametrize("options", [(), ("--filter", "period > 99")])
def test_returning_pack_holds_every_entry_without_light_curves(options):
    pack_and_unpack("--filter", "TIC")
    unpacked = Project.open("new project", "vetter B")
    unpacked.annotations.set_label(unpacked.results.list_candidate_ids("TIC 2"), "binary")
    annotate_everything(unpacked)
    shutil.rmtree("new project/curves")
    check_dtvet("pack", "new project", "back.dtvet", *options)
    assert list_uids(read_pack_history("back.dtvet")) == list_uids(
        history.read(unpacked.annotations.path)
    )
    check_dtvet("merge", "p", "back.dtvet")
    assert get_star_labels("TIC 2") == {"ann": "junk", "vetter B": "binary"}


def get_star_labels(star_id):
    project = Project.open("p")
    return get_labels(project, project.results.list_candidate_ids(star_id)[0])


def read_raw_history(pack_path):
    with zipfile.ZipFile(pack_path) as archive:
        return history.read(Path(archive.extract(history.FILE, "extracted")))


def test_origin_is_empty_only_for_entries_made_in_the_packed_project(project):
    write_text("vetter C.csv", "star_id,label\nTIC 1,binary\n")
    check_dtvet("merge", "p", "vetter C.csv")
    pack_and_unpack("--with-labels")
    entries = read_raw_history("out.dtvet")
    assert {(e.vetter, bool(e.origin)) for e in entries} == {("ann", False), ("vetter C", True)}
    assert not any(entry.merge_uid for entry in entries)
    Project.open("new project", "vetter B").annotations.set_label(0, "junk")
    check_dtvet("pack", "new project", "back.dtvet")
    origins = {(entry.vetter, bool(entry.origin)) for entry in read_raw_history("back.dtvet")}
    assert origins == {("ann", True), ("vetter C", True), ("vetter B", False)}


@pytest.mark.parametrize("options", [(), ("--with-labels",)])
def test_returning_packs_of_one_name_revise_only_their_own_labels(options):
    """The sender and both recipients have one login name, and both packs have one path."""
    check_dtvet("pack", "p", "out.dtvet", *options)
    for directory in ("first", "second"):
        check_dtvet("pack", "out.dtvet", directory)

    def return_label(directory, label):
        Project.open(directory, "ann").annotations.set_label(0, label)
        check_dtvet("pack", directory, "back.dtvet")
        check_dtvet("merge", "p", "back.dtvet")
        labels = get_star_labels("TIC 1")
        return [labels.pop(name, None) for name in ("ann", "ann (back)", "ann (back 2)")], labels

    assert return_label("first", "binary") == (["planet", "binary", None], {})
    assert return_label("second", "junk") == (["planet", "binary", "junk"], {})
    assert return_label("first", "variable") == (["planet", "variable", "junk"], {})
    assert return_label("second", "unsure") == (["planet", "variable", "unsure"], {})


@pytest.mark.parametrize("arguments", [("merge", "p", "bad.dtvet"), ("pack", "bad.dtvet", "new")])
@pytest.mark.parametrize(
    ("statement", "cause"),
    [
        ("PRAGMA user_version = 99", "a newer dtvet made this project"),
        ("DROP INDEX corrections", "labels.sqlite: the file is damaged"),
        ("INSERT INTO history VALUES (9, '', '', '', '', NULL, '', '', 0)", "labels.sqlite: the"),
    ],
)
def test_error_about_unusable_pack_names_no_temporary_path(arguments, statement, cause):
    check_dtvet("pack", "p", "out.dtvet", "--with-labels")
    shutil.unpack_archive("out.dtvet", "extracted", "zip")
    with closing(sqlite3.connect("extracted/labels.sqlite", autocommit=True)) as db:
        db.execute(statement)
    with zipfile.ZipFile("bad.dtvet", "w") as archive:
        for name in ("labels.sqlite", "results.sqlite"):
            archive.write(Path("extracted", name), name)
    status, _, stderr = run_dtvet(*arguments)
    _, _, message = stderr.partition("bad.dtvet: the pack cannot be used: ")
    assert status == 1 and message.startswith(cause) and "/" not in message, stderr
    assert "backup" not in message


@pytest.mark.parametrize("name", ["labelled.dtvet", "blind.dtvet"])
def test_pack_of_format_1_unpacks_without_backups_and_merges(name):
    shutil.unpack_archive(Path(__file__).parents[1] / "project/format1.zip", "fixture")
    check_dtvet("pack", f"fixture/{name}", "new")
    assert not Path("new/backups").exists()
    assert all(entry.origin for entry in history.read(Path("new", history.FILE)))
    check_dtvet("merge", "new", "fixture/labelled.dtvet")
    actual, expected = export_catalogue("new"), pd.read_csv("fixture/catalogue.csv")
    assert actual.label.fillna("").tolist() == expected.label.fillna("").tolist()


def test_blind_pack_omits_the_labels_in_an_input_table():
    check_dtvet("export", "p", "catalogue.csv", "--all")
    check_dtvet("run", "--project", "p", "--ephemerides", "catalogue.csv")
    write_text("stars.csv", "star_id,radius,comment\nTIC 1,0.8,deep\n")
    check_dtvet("run", "--project", "p", "--stars", "stars.csv")
    pack_and_unpack("--filter", "TIC")
    texts = [path.read_text() for path in Path("new project/tables").iterdir()]
    assert len(texts) == 2 and not re.search("planet|junk|deep|ann", "".join(texts))
    assert "searched: 0." in check_dtvet("run", "--project", "new project")
