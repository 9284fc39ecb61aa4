"""The values and warnings of the ExoFOP file."""

import csv
from dataclasses import replace

import pytest

from dtvet.errors import DtvetError
from dtvet.project.project import Project
from dtvet.reports.exofop import write_exofop
from dtvet.results import Value
from tests.fakeproject import candidate, put, result
from tests.panels.records import CANDIDATE, FIT, RESULT, STAR

FILE_NAME = "params_planet_20270101_001.txt"
OPTIONS = {"tag": "77", "paper": "https://example.org/paper", "group": "team"}
PLANET = replace(CANDIDATE, verdict="PC", checks=())
PLANET_RESULT = replace(RESULT, candidates=(PLANET,))
TOI_HEADER = "TIC ID,TOI,Period (days),Epoch (BJD),Duration (hours)\n"


@pytest.fixture
def project(tmp_path):
    return Project.create(tmp_path / "p", "vetter A")


def export_rows(project, name=FILE_NAME, **options):
    """Return the rows of the written file, without their blank fields, and the warnings."""
    path = project.path.parent / name
    warnings = write_exofop(project, "all", path, **OPTIONS | options)
    rows = csv.DictReader(path.read_text().splitlines(), delimiter="|")
    return [{field: text for field, text in row.items() if text} for row in rows], warnings


def add_toi_table(project, rows):
    path = project.path.parent / "toi.csv"
    path.write_text(TOI_HEADER + rows)
    project.configure(catalogues=(str(path),))


def test_row_has_every_fitted_value_and_error(project):
    put(project, PLANET_RESULT)
    (row,), _ = export_rows(project)
    expected = {
        ("period", "period_unc"): (3.210987, 4e-5),
        ("epoch", "epoch_unc"): (2458501.2345, 0.0012),
        ("depth", "depth_unc"): (5432.1, 87),
        ("duration", "duration_unc"): (2.567, 0.05),
        ("imp", "imp_unc"): (0.35, 0.21),
        ("r_planet", "r_planet_err"): (0.0704, 0.0011),
        ("ar_star", "ar_star_err"): (8.76, 0.6),
        ("radius", "radius_unc"): (9.61, 0.4),
        ("temp", "temp_unc"): (1456, 33),
        ("insol", "insol_unc"): (765, 55),
    }
    for fields, values in expected.items():
        assert [float(row[field]) for field in fields] == pytest.approx(values, rel=1e-11)
    assert (OPTIONS | {"discovery": "TESS", "prop_period": "0"}).items() <= row.items()


@pytest.mark.parametrize(
    ("assumed", "expected"),
    [
        ("radius", set()),
        ("teff", {"radius"}),
        ("mass", {"radius"}),
        ("logg", {"radius", "temp", "insol"}),
    ],
)
def test_row_omits_values_from_assumed_star(project, assumed, expected):
    put(project, replace(PLANET_RESULT, star=replace(STAR, assumed=(assumed,))))
    (row,), _ = export_rows(project)
    assert "r_planet" in row and {"radius", "temp", "insol"} & row.keys() == expected


def test_note_has_no_vetter_names_or_dissenting_comments(project):
    put(project, PLANET_RESULT)
    annotations = [
        ("vetter Alpha", "planet", "flat bottom"),
        ("vetter Beta", "planet", "as ALPHA said"),
        ("vetter Gamma", "junk", "noise"),
    ]
    for project.vetter, label, comment in annotations:
        project.annotations.set_label([0], label)
        project.annotations.set_comment(0, comment)
    (row,), _ = export_rows(project)
    assert row["notes"] == "flat bottom"


@pytest.mark.parametrize(("survey", "expected"), [("K2", "K2"), ("", "NGTS")])
def test_discovery_of_new_candidate_is_its_survey(project, survey, expected):
    put(project, replace(PLANET_RESULT, survey=survey))
    (row,), _ = export_rows(project, discovery="NGTS")
    assert row["discovery"] == expected


def test_known_toi_keeps_its_discovery_and_needs_no_paper(project):
    put(project, replace(result("TIC 5", candidate(3.0)), survey="HAT"))
    add_toi_table(project, "5,101.01,3.0,2458501,2.4\n")
    (row,), warnings = export_rows(project, paper="")
    assert (row["target"], row["discovery"], warnings) == ("TOI101.01", "TESS", [])


def test_label_overrides_verdict_in_selection(project):
    verdicts = ["PC", "PC", "FP", "FP", "FA"]
    put(
        project,
        *(result(f"TIC {n}", candidate(n + 1.5, verdict=v)) for n, v in enumerate(verdicts, 1)),
    )
    project.annotations.set_label([1], "binary")
    project.annotations.set_label([2], "planet")
    rows, warnings = export_rows(project)
    assert {(row["target"], row["disp"]) for row in rows} == {("TIC1.01", "PC"), ("TIC3.01", "PC")}
    assert warnings[-3:] == [
        "TIC 2 candidate 1 is left out: it is labelled binary, and matches no TOI or CTOI",
        "TIC 4 candidate 1 is left out: it has no label, and its verdict is FP",
        "TIC 5 candidate 1 is left out: it has no label, and its verdict is FA",
    ]


def test_new_candidates_are_numbered_after_highest_catalogued_number(project):
    put(project, result("TIC 5", candidate(3.0), candidate(7.1)))
    add_toi_table(project, "5,101.03,17.3,2458504.2,2.4\n5,101.01,41.9,2458509.2,2.4\n")
    rows, (warning,) = export_rows(project)
    assert [row["target"] for row in rows] == ["TIC5.04", "TIC5.05"] and "no CTOI table" in warning


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"tag": "my tag"}, "the tag"),
        ({"paper": ""}, "refereed paper"),
        ({"discovery": ""}, "discovery"),
    ],
)
def test_export_raises_for_missing_required_field(project, options, message):
    put(project, replace(PLANET_RESULT, survey=""))
    with pytest.raises(DtvetError, match=f"TIC 77 candidate 1: .*{message}"):
        export_rows(project, **{"discovery": "TESS"} | options)
    assert not (project.path.parent / FILE_NAME).exists()


def test_other_file_name_gives_warning(project):
    put(project, PLANET_RESULT)
    assert "rename it as in params_planet_" in export_rows(project, "a")[1][-1]


def test_single_transit_and_missing_catalogue_give_warnings(project):
    single = replace(candidate(float("nan")), fit=replace(FIT, period_days=Value()))
    put(project, result("TIC 5", single))
    (row,), (no_table, _, no_period) = export_rows(project)
    assert "period" not in row and "without a period" in no_period and "no TOI" in no_table


def test_export_raises_without_planet_candidates(project):
    put(project, RESULT)
    with pytest.raises(DtvetError, match="none of these candidates"):
        export_rows(project)


def test_known_community_candidate_keeps_its_tic_number(project):
    put(project, result("TIC 5", candidate(3.0)))
    path = project.path.parent / "ctoi.csv"
    path.write_text(TOI_HEADER.replace("TOI", "CTOI") + "5,5.02,3.0,2458501,2.4\n")
    project.configure(catalogues=(str(path),))
    (row,), _ = export_rows(project)
    assert (row["target"], row["flag"]) == ("TIC5.02", "newparams")


def test_export_error_lists_every_violation(project):
    put(project, *(result(f"KIC {n}", candidate(n + 0.5)) for n in range(1, 14)))
    with pytest.raises(DtvetError, match="would reject") as caught:
        export_rows(project)
    assert str(caught.value).count("must be a TIC number") == 13
