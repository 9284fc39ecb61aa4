"""The ExoFOP file neither duplicates nor contradicts a known object."""

import csv
from dataclasses import replace
from math import nan
from pathlib import Path

import pytest

from dtvet.project import config
from dtvet.project.batch import matches
from dtvet.project.project import Project
from dtvet.reports.exofop import UploadError, build_upload
from tests.cli.invoke import check_dtvet
from tests.fakeproject import BTJD, candidate, put, result
from tests.realdata import DATA

HEADER = (
    "TIC ID,TOI,Period (days),Epoch (BJD),Duration (hours),TESS Disposition,TFOPWG Disposition,"
    "RA,Dec\n"
)
CTOI_TABLE = (
    "TIC ID,CTOI,Promoted to TOI,Period (days),Epoch (BJD),User Disposition\n"
    "5,5.01,101.01,3.0,2458501,PC\n"
)
REAL_TOI_TABLE = DATA / "catalogues/exofop_toi_2026-07-02.csv"


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "p", "vetter A")


def write_table(project, text, name="toi.csv"):
    path = project.path.parent / name
    path.write_text(text)
    return str(path)


def write_toi_table(project, disposition, tess_disposition="PC", extra_rows=""):
    """Write TOI 101.01, which has the ephemeris of `candidate()` on TIC 5."""
    row = f"5,101.01,3.0,2458501,2.4,{tess_disposition},{disposition},10.0,20.0\n"
    return write_table(project, HEADER + row + extra_rows)


def add_candidates(project, *labelled_candidates, star_id="TIC 5", **options):
    put(project, result(star_id, *(each for each, _ in labelled_candidates), **options))
    for id_, (_, label) in zip(
        project.results.list_candidate_ids(star_id), labelled_candidates, strict=True
    ):
        project.annotations.set_label([id_], label)


def build_rows(project):
    """Return each row's target and disposition, and the omissions."""
    try:
        upload = build_upload(project, "all", "77", "https://example.org/a")
    except UploadError as error:
        assert error.summary == "none of these candidates can be uploaded"
        return [], error.details
    return [(row["target"], row["disp"]) for row in upload.rows], upload.omissions


def assert_omitted(project, reason):
    rows, (omission,) = build_rows(project)
    assert rows == [] and reason in omission


@pytest.mark.parametrize(
    ("disposition", "label", "expected"),
    [
        ("PC", "planet", "PC"),
        ("APC", "binary", "FP"),
        ("FP", "binary", "FP"),
        ("CP", "planet", "CP"),
        ("KP", "", "CP"),
    ],
)
def test_detection_of_toi_is_written(project, disposition, label, expected):
    project.configure(catalogues=(write_toi_table(project, disposition),))
    add_candidates(project, (candidate(), label))
    assert build_rows(project) == ([("TOI101.01", expected)], [])


@pytest.mark.parametrize(
    ("disposition", "signal", "label", "reason"),
    [
        ("PC", candidate(), "junk", "label junk"),
        ("PC", candidate(), "variable", "label variable"),
        ("PC", candidate(), "unsure", "label unsure"),
        ("PC", candidate(verdict="FA"), "binary", "not a detection of TOI 101.01"),
        ("KP", candidate(verdict="FA"), "planet", "not a detection of TOI 101.01"),
        ("KP", candidate(), "binary", "confirmed planet TOI 101.01 (KP)"),
        ("FP", candidate(), "planet", "contradict TOI 101.01 (FP)"),
        ("PC", candidate(6.0), "binary", "harmonic"),
        ("PC", candidate(1.5), "planet", "harmonic"),
        ("PC", candidate(15.0), "planet", "alias"),
        ("PC", candidate(3.0, 1502.5), "binary", "another phase"),
        ("PC", candidate(nan, 1504.0), "planet", "single transit of TOI 101.01"),
    ],
)
def test_row_that_would_contradict_toi_is_omitted(project, disposition, signal, label, reason):
    project.configure(catalogues=(write_toi_table(project, disposition),))
    add_candidates(project, (signal, label))
    assert_omitted(project, reason)


def test_toi_confirmed_only_by_tess_disposition_is_omitted(project):
    project.configure(catalogues=(write_toi_table(project, "PC", "KP"),))
    add_candidates(project, (candidate(), "planet"))
    assert_omitted(project, "TESS disposition of TOI 101.01 (PC) is KP")


@pytest.mark.parametrize(
    ("second", "expected"),
    [
        ((candidate(6.0), "junk"), [("TOI101.01", "PC")]),
        ((candidate(6.0), "planet"), [("TOI101.01", "PC")]),
        ((candidate(3.001), "planet"), [("TOI101.01", "PC")]),
        ((candidate(3.001), "binary"), []),
    ],
)
def test_toi_has_at_most_one_row(project, second, expected):
    project.configure(catalogues=(write_toi_table(project, "PC"),))
    add_candidates(project, (candidate(), "planet"), second)
    rows, omissions = build_rows(project)
    assert rows == expected and len(rows) + len(omissions) == 2


def test_new_candidate_and_its_harmonic_give_row_with_higher_snr(project):
    strong = replace(candidate(6.0), fit=replace(candidate(6.0).fit, snr=40.0))
    add_candidates(project, (candidate(), "planet"), (strong, "planet"))
    assert build_rows(project) == (
        [("TIC5.01", "PC")],
        ["TIC 5 candidate 1 is left out: it is the same object as TIC 5 candidate 2"],
    )


def test_resonant_tois_keep_their_own_rows(project):
    second_toi = "5,101.02,6.0,2458501,2.4,PC,PC,10.0,20.0\n"
    project.configure(catalogues=(write_toi_table(project, "CP", extra_rows=second_toi),))
    add_candidates(project, (candidate(), "planet"), (candidate(6.0), "planet"))
    assert build_rows(project) == ([("TOI101.01", "CP"), ("TOI101.02", "PC")], [])


def test_disputed_binary_does_not_demote_toi(project):
    project.configure(catalogues=(write_toi_table(project, "PC"),))
    add_candidates(project, (candidate(), "planet"))
    for project.vetter in ("vetter B", "vetter C"):
        project.annotations.set_label([0], "binary")
    assert_omitted(project, "vetters disagree")
    project.annotations.set_final_label([0], "binary")
    assert build_rows(project) == ([("TOI101.01", "FP")], [])
    project.annotations.set_final_label([0], "planet")
    assert build_rows(project) == ([("TOI101.01", "PC")], [])


def test_merged_toi_table_identifies_toi(project):
    add_candidates(project, (candidate(), ""))
    path = write_toi_table(project, "KP")
    check_dtvet("merge", project.path, path)
    assert build_rows(project) == ([("TOI101.01", "CP")], [])
    Path(path).unlink()
    assert_omitted(project, f"{path}, which is unreadable")


def test_known_object_of_merged_export_identifies_toi(project):
    add_candidates(project, (candidate(), ""))
    text = "star_id,period_days,epoch_bjd,label,known_object\nTIC 5,3,2458501,planet,TOI 101.01\n"
    check_dtvet("merge", project.path, write_table(project, text, "labels.csv"))
    assert_omitted(project, "the disposition of TOI 101.01 is unknown")


@pytest.mark.parametrize("disposition", ["PC", "FP"])
def test_colleagues_disposition_is_not_the_status_of_a_toi(project, disposition):
    add_candidates(project, (candidate(), ""))
    text = f"star_id,name,period,epoch_bjd,disposition\nTIC 5,TOI 101.01,3,2458501,{disposition}\n"
    check_dtvet("merge", project.path, write_table(project, text, "labels.csv"))
    assert_omitted(project, "the disposition of TOI 101.01 is unknown")


def test_table_of_undone_merge_is_ignored(project):
    add_candidates(project, (candidate(), ""))
    check_dtvet("merge", project.path, write_toi_table(project, "KP"))
    check_dtvet("merge", project.path, "--undo")
    assert build_rows(project) == ([("TIC5.01", "PC")], [])


def test_orphaned_label_is_omitted(project):
    add_candidates(project, (candidate(), "planet"))
    put(project, result("TIC 5"))
    assert_omitted(project, "status is lost")


def test_promoted_ctoi_is_written_only_as_its_toi(project):
    ctoi_table = write_table(project, CTOI_TABLE, "ctoi.csv")
    project.configure(catalogues=(ctoi_table,))
    add_candidates(project, (candidate(), "planet"))
    assert_omitted(project, "is now TOI 101.01")
    project.configure(catalogues=(ctoi_table, write_toi_table(project, "CP")))
    assert build_rows(project) == ([("TOI101.01", "CP")], [])


def test_confirmed_planet_without_toi_number_is_not_new(project):
    text = "star_id,name,period_days,epoch_bjd,disposition\nTIC 5,K00001.01,3,2458501,CONFIRMED\n"
    project.configure(catalogues=(write_table(project, text),))
    add_candidates(project, (candidate(), "planet"))
    assert_omitted(project, "K00001.01 (CONFIRMED)")


def test_signal_of_toi_on_nearby_star_is_not_new(project):
    project.configure(catalogues=(write_toi_table(project, "PC"),))
    add_candidates(project, (candidate(), "planet"), star_id="TIC 6", ra=10.0, dec=20.01)
    assert_omitted(project, "TOI 101.01 (PC), on a nearby star")


@pytest.mark.parametrize("role", ["ephemerides", "stars"])
def test_toi_table_that_is_not_a_catalogue_identifies_toi(project, role):
    path = write_toi_table(project, "KP")
    project.configure(**{role: (path,) if role == "ephemerides" else path})
    add_candidates(project, (candidate(), "planet"))
    assert build_rows(project) == ([("TOI101.01", "CP")], [])


@pytest.mark.parametrize("name", ["TOI-101.01", "TOI 101 b"])
def test_toi_named_in_own_ephemerides_is_not_new(project, name):
    text = f"star_id,name,period_days,epoch_bjd\nTIC 5,{name},3,2458501\n"
    project.configure(ephemerides=(write_table(project, text),))
    add_candidates(project, (candidate(), "planet"))
    assert_omitted(project, name)


def test_star_named_as_toi_is_not_new(project):
    add_candidates(project, (candidate(), "planet"), star_id="TOI 101")
    assert_omitted(project, "known as TOI 101")


def test_toi_in_pack_without_catalogues_is_not_new(project):
    project.configure(catalogues=(write_toi_table(project, "CP"),))
    add_candidates(project, (candidate(), "planet"))
    matches.match(project.path)
    config.save(project.path, catalogues=(), packed=True)
    assert_omitted(project, "known as TOI 101.01")


@pytest.mark.skipif(not REAL_TOI_TABLE.exists(), reason="needs the real TOI table")
@pytest.mark.parametrize("label", ["planet", "binary"])
def test_real_tois_are_never_new_or_contradicted(project, label):
    with REAL_TOI_TABLE.open(encoding="utf-8") as file:
        tois = [row for row in csv.DictReader(file) if float(row["Period (days)"] or 0) > 0]
    tois = {row["TIC ID"]: row for row in tois[::40]}
    signals = {
        tic: candidate(float(row["Period (days)"]), float(row["Epoch (BJD)"]) - BTJD)
        for tic, row in tois.items()
    }
    put(project, *(result(f"TIC {tic}", signal) for tic, signal in signals.items()))
    project.annotations.set_label(project.candidates.ids, label)
    project.configure(catalogues=(str(REAL_TOI_TABLE),))
    expected_dispositions = {
        "planet": {"PC": "PC", "APC": "PC", "CP": "CP", "KP": "CP"},
        "binary": dict.fromkeys(("PC", "APC", "FP", "FA"), "FP"),
    }[label]
    expected = {
        (f"TOI{row['TOI']}", expected_dispositions[disposition])
        for row in tois.values()
        if (disposition := row["TFOPWG Disposition"]) in expected_dispositions
    }
    rows, omissions = build_rows(project)
    assert set(rows) == expected and len(rows) + len(omissions) == len(tois)
