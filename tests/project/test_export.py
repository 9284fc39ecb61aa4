from dataclasses import replace
from math import nan

import numpy as np
import pandas as pd
import pytest
from astropy.table import Table
from astropy.time import Time

from dtvet.errors import UsageError
from dtvet.project.batch import matches
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.settings import Settings
from tests.fakeproject import BTJD, candidate, put, result, survey

CONTRACT = [
    "source",
    "star_id",
    "candidate",
    "period_days",
    "epoch_bjd",
    "duration_hours",
    "depth_ppm",
    "radius_earth",
    "snr",
    "score",
    "score_dtarps",
    "score_ngts_wd",
    "score_ngts_nd",
    "som_theta1",
    "sidra_class",
    "verdict",
    "failed_tests",
    "label",
    "vetter",
    "comment",
]


def frame(project, selection="all", per_star=False):
    return pd.concat(export.catalogue(project, selection, per_star))


def test_the_catalogue_starts_with_the_contract_and_has_units(tmp_path):
    project = survey(tmp_path / "p", stars=11)
    project.annotations.set_label([10, 1], "planet")
    assert export.export(project, tmp_path / "out.csv") == 2
    rows = pd.read_csv(tmp_path / "out.csv")
    assert list(rows.columns[:20]) == CONTRACT
    assert rows.star_id.tolist() == ["TIC 2", "TIC 11"]
    first = rows.iloc[0]
    assert (first.epoch_bjd, first.time_system, first.candidate) == (BTJD + 1501, "BJD", 1)
    assert (first.vetter, first.radius_assumed, first.star_assumed) == ("ann", 1, "radius")
    assert -1 < first.next_transit_bjd - Time.now().jd < 2.5
    assert (first.next_transit_bjd - first.epoch_bjd) % 2.5 == 0
    assert export.export(project, tmp_path / "out.ecsv", "all") == 11
    assert Table.read(tmp_path / "out.ecsv")["duration_hours"].unit == "h"


def test_an_empty_project_and_an_undated_star(tmp_path):
    project = Project.create(tmp_path)
    assert list(frame(project).columns[:20]) == CONTRACT
    put(project, result("a", candidate(), offset=None), result("b"))
    row = frame(project).iloc[0]
    assert (row.epoch_bjd, row.time_system) == (1501, "file's own time")
    assert np.isnan(row.next_transit_bjd)
    project.annotations.set_star_label(1, "variable")
    stars = frame(project, per_star=True)
    assert stars[["n_candidates", "label"]].to_numpy().tolist() == [[1, ""], [0, "variable"]]


def test_each_vetter_has_a_column_beside_the_consensus(tmp_path):
    project = survey(tmp_path)
    for project.vetter, label in (("ann", "planet"), ("bo", "binary"), ("C. Y.", "planet")):
        project.annotations.set_label(0, label)
    project.annotations.set_comment(0, "deep")
    row = frame(project, "labelled").iloc[0]
    assert (row.label, row.consensus, row.disputed) == ("planet", "planet", 1)
    assert (row.label_ann, row.label_bo, row.label_C_Y) == ("planet", "binary", "planet")
    assert (row.vetter, row.comment) == ("C. Y.;ann;bo", "C. Y.: deep")


def test_lost_labels_are_exported_and_can_be_selected(tmp_path):
    project = survey(tmp_path)
    project.annotations.set_label([0, 1], "planet")
    put(project, result("TIC 2"))
    put(project, result("TIC 1", candidate(7.7)))
    rows = frame(project, "labelled")
    assert rows[["period_days", "status"]].to_numpy().tolist() == [[1.5, "lost"], [2.5, "lost"]]
    assert frame(project, [3, -1]).star_id.tolist() == ["TIC 4", "TIC 2"]
    assert export.select(project, "all", "period < 3 and lost").tolist() == [-2, -1]


@pytest.mark.parametrize("name", ["labels.sqlite", "results.sqlite-journal", "backups/x.csv"])
def test_an_export_never_lands_on_the_project(tmp_path, name):
    project = survey(tmp_path)
    project.annotations.set_label(0, "junk")
    with pytest.raises(UsageError, match="belongs to the project"):
        export.export(project, tmp_path / name, format="csv")


def test_the_provenance_admits_to_results_from_other_settings(tmp_path):
    project = survey(tmp_path)
    project.configure(settings=Settings(period_max=7))
    made = export.provenance(project)
    assert made["settings"]["period_max"] == 7 and made["caution"].startswith("10 stars")


@pytest.mark.parametrize("in_process", [1000, 0])
def test_batch_tests_flag_but_only_a_likelier_source_changes_a_verdict(
    tmp_path, monkeypatch, in_process
):
    monkeypatch.setattr(matches, "_IN_PROCESS", in_process)
    project = survey(tmp_path / "p")
    (known := tmp_path / "known.csv").write_text(
        "star_id,name,disposition,period,epoch_bjd\n"
        "TIC 1,TOI-1.01,FP,3.0,2458501\nTIC 2,TOI-2.01,KP,2.5,2458501\n"
        "TIC 3,TOI-3.01,FP,9.1,2458501\n"
    )
    (near := tmp_path / "near.csv").write_text("star_id,ra,dec,mag\nN1,50.004,0,12\n")
    project.configure(catalogues=[known], neighbours=near)
    put(
        project,
        result("binary", candidate(2.2, depth=1e5), ra=10.0, dec=0.0),
        result("echo", candidate(2.2), ra=10.01, dec=0.0),
        result("crowded", candidate(4.1), ra=50.0, dec=0.0),
        *(result(f"pile {n}", candidate(6.85, 1500.2 + 0.4 * n)) for n in range(14)),
    )
    assert project.get_result("echo").candidates[0].verdict == "PC"
    rows = frame(project).set_index("star_id")
    assert not matches.is_due(project.path)
    flagged = rows.failed_tests[rows.failed_tests != ""].to_dict()
    assert flagged == {
        "TIC 1": "known_object",
        "echo": "ephemeris_match",
        "crowded": "neighbours",
    } | {f"pile {n}": "shared_period" for n in range(14)}
    assert rows.index[rows.verdict != "PC"].tolist() == ["echo"]
    assert rows.ephemeris_source[["binary", "echo"]].tolist() == ["binary", "binary"]
    assert rows.known_object[:3].tolist() == ["TOI-1.01", "TOI-2.01", ""]
    assert rows.known_period_ratio["TIC 1"] == 0.5 and "N1 (14 arcsec" in rows.neighbours["crowded"]
    (echo,) = project.get_result("echo").candidates
    assert (echo.verdict, echo.failed_tests, echo.scores.score) == ("FP", ("ephemeris_match",), 0.9)
    put(project, result("binary", candidate(nan), ra=10.0, dec=0.0))
    assert (frame(project).verdict == "PC").all()


def test_a_result_comes_back_as_it_went_in_whatever_its_features(tmp_path):
    project = survey(tmp_path)
    original = replace(candidate(nan, failed=["size"]), features={"new": 0.25, "é": nan})
    put(project, result("TIC 77", original))
    (stored,) = project.results.get_record("TIC 77").result.candidates
    assert repr(stored) == repr(original) and np.array_equal(stored.shape, original.shape)
    assert "feature_0" in project.results.get_record("TIC 1").result.candidates[0].features
