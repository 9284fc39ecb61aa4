"""The options and messages of `dtvet export` and `dtvet report`."""

import json
import re
from pathlib import Path

import pandas as pd
import pytest
from astropy.io import fits
from astropy.table import Table

import dtvet
from tests.cli.invoke import check_dtvet, export_catalogue, run_dtvet, write_text
from tests.fakeproject import candidate, put, result, survey, write_curve

EXOFOP_OPTIONS = ("--tag", 77, "--paper", "https://example.org/a")


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """TIC 1 has one candidate, TIC 2 two and TIC 3 one; neither order follows the scores."""
    monkeypatch.chdir(tmp_path)
    project = survey(tmp_path / "p", 0)
    put(
        project,
        result("TIC 3", candidate(4.5, score=0.6)),
        result("TIC 2", candidate(2.5, score=0.4), candidate(7.7, 1503.3, score=0.8)),
        result("TIC 1", candidate(1.5, score=0.2)),
    )
    return project


@pytest.mark.parametrize(
    ("options", "expected_periods"),
    [
        (("--all",), [1.5, 2.5, 7.7, 4.5]),
        (("--select", "TIC2"), [2.5, 7.7]),
        (("--select", "TIC2:2", "--select", "tic 3", "--select", "TIC 2"), [7.7, 4.5, 2.5]),
        (("--select", "TIC2", "--filter", "period > 3"), [7.7]),
        (("--all", "--filter", "period < 3"), [1.5, 2.5]),
    ],
)
def test_export_selects_candidates_in_order(options, expected_periods):
    stdout = check_dtvet("export", "p", "a.csv", *options)
    assert pd.read_csv("a.csv").period_days.tolist() == expected_periods
    noun = "candidate" if len(expected_periods) == 1 else "candidates"
    assert stdout == f"Wrote {len(expected_periods)} {noun} to a.csv\n"


@pytest.mark.parametrize(
    ("options", "expected_star"),
    [((), "TIC 1"), (("--select", "TIC2:1"), "TIC 2"), (("--filter", "score = 0.6"), "TIC 3")],
)
def test_export_per_star_selects_stars(project, options, expected_star):
    project.annotations.set_star_label(project.stars.find("TIC 1"), "variable")
    assert check_dtvet("export", "p", "a.csv", "--per-star", *options) == "Wrote 1 star to a.csv\n"
    assert pd.read_csv("a.csv").star_id.tolist() == [expected_star]


def test_export_select_accepts_star_id_with_colon(project):
    put(project, result("field:a", candidate(9.5)))
    check_dtvet("export", "p", "a.csv", "--select", "field:a")
    assert pd.read_csv("a.csv").period_days.tolist() == [9.5]


def test_export_suggests_all_only_when_nothing_is_labelled(project):
    assert "--all writes every row" in check_dtvet("export", "p", "a.csv")
    assert "--all" not in check_dtvet("export", "p", "a.csv", "--filter", "period > 99")
    project.annotations.set_label(0, "junk")
    assert "--all" not in check_dtvet("export", "p", "a.csv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (("export", "a.csv", "--select", "TIC2:3"), "no candidate 'TIC2:3'"),
        (("export", "a.csv", "--select", "TIC9", "--per-star"), "no star 'TIC9'"),
        (("export", "a.csv", "--filter", "perod > 1"), "no column"),
        (("export", "a.csv", "--format", "xlsx"), "the format 'xlsx' is not known"),
        (("export", "a.txt", "--format", "ExoFOP", "--per-star"), "leave out --per-star"),
        (("report", "a.png", "--all"), "must end in .pdf or .html"),
        (("report", "a.pdf", "--top", 0), "--top must be at least 1"),
    ],
)
def test_invalid_call_exits_with_status_2_and_writes_nothing(arguments, message):
    command, output_name, *options = arguments
    status, _, stderr = run_dtvet(command, "p", output_name, *options)
    assert status == 2 and message in stderr and not Path(output_name).exists()


@pytest.mark.parametrize(
    ("output_name", "options", "signature"),
    [
        ("a.ECSV", (), b"# %ECSV"),
        ("a.fits", (), b"SIMPLE"),
        ("a.vot", (), b"<?xml"),
        ("a.xml", (), b"<?xml"),
        ("a.parquet", (), b"PAR1"),
        ("a.mrt", (), b"Title:"),
        ("a.txt", (), b"Title:"),
        ("params_planet_20270115_000.txt", (), b"Title:"),
        ("params_planet_20270115_001.txt", EXOFOP_OPTIONS, b"target|flag|disp|"),
        ("params_planet_20270115_001.txt", ("--format", "CSV"), b"source,star_id,"),
        ("a.csv", ("--format", "exofop", *EXOFOP_OPTIONS), b"target|flag|disp|"),
    ],
)
def test_export_format_follows_option_or_file_name(output_name, options, signature):
    check_dtvet("export", "p", output_name, "--all", *options)
    assert Path(output_name).read_bytes().startswith(signature)


def test_mrt_title_and_authors_default_to_vetters(project):
    for project.vetter in ("bo", "ann"):
        project.annotations.set_label(0, "planet")
    check_dtvet("export", "p", "a.mrt")
    lines = Path("a.mrt").read_text().splitlines()
    assert lines[:2] == ["Title: Transit candidates", "Authors: ann, bo"]
    check_dtvet("export", "p", "a.mrt", "--title", "Our planets", "--authors", "Cy, Di")
    assert Path("a.mrt").read_text().splitlines()[:2] == ["Title: Our planets", "Authors: Cy, Di"]


def test_exofop_options_fill_their_fields():
    arguments = ("export", "p", "params_planet_20270115_001.txt", "--select", "TIC3")
    status, _, stderr = run_dtvet(*arguments)
    assert status == 1 and "needs `paper`" in stderr and not Path(arguments[2]).exists()
    status, _, stderr = run_dtvet(*arguments, "--paper", "https://example.org/a")
    assert status == 0 and "no tag was given" in stderr
    check_dtvet(*arguments, "--tag", 77, "--paper", "https://example.org/a", "--group", "team")
    (row,) = pd.read_csv(arguments[2], sep="|").itertuples()
    assert (row.target, row.period, row.tag) == ("TIC3.01", 4.5, 77)
    assert (row.paper, row.group) == ("https://example.org/a", "team")


def test_provenance_names_version_settings_tables_and_stale_stars(analyse_calls):
    write_text("stars.csv", "star_id,teff\nTIC 9,4500\n")
    options = ("--project", "q", "--period-max", 7.5, "--stars", "stars.csv")
    check_dtvet("run", write_curve(Path("TIC9.csv")), *options)
    row = export_catalogue("q").iloc[0]
    assert row.dtvet_version == f"dtvet {dtvet.__version__}"
    assert json.loads(row.dtvet_settings)["period_max"] == 7.5
    assert json.loads(row.dtvet_tables) == ["stars.csv"]
    assert row.dtvet_model.startswith("shipped ") and "dtvet_caution" not in row
    assert export_catalogue("p").dtvet_caution[0].startswith("3 stars")
    for name in ("a.fits", "a.ecsv", "a.parquet"):
        check_dtvet("export", "q", name, "--all")
    assert fits.getheader("a.fits", "CATALOGUE")["MODEL"] == row.dtvet_model
    assert Table.read("a.ecsv").meta["model"] == row.dtvet_model
    assert pd.read_parquet("a.parquet").attrs["provenance"]["model"] == row.dtvet_model


def test_export_does_not_overwrite_inputs_or_project_files(analyse_calls):
    inputs = [write_curve(Path("TIC9.csv")), write_text("empty.csv", "")]
    table_path = write_text("stars.csv", "star_id,teff\nTIC 9,4500\n")
    assert run_dtvet("run", *inputs, "--project", "q", "--stars", table_path).status == 1
    own_paths = [f"q/{name}" for name in ("results.sqlite", "run.lock", "tables/new.csv")]
    for path in (*inputs, table_path, *own_paths):
        status, _, stderr = run_dtvet("export", "q", path, "--all", "--format", "csv")
        assert status == 2 and "will not write" in stderr, path


@pytest.mark.parametrize(
    ("options", "expected_stars"),
    [
        ((), [3, 1]),
        (("--all",), [2, 3, 2, 1]),
        (("--top", 1), [2]),
        (("--top", 3), [2, 3, 2]),
        (("--filter", "period < 5", "--top", 2), [3, 2]),
        (("--select", "TIC1", "--select", "TIC3"), [1, 3]),
        (("--select", "TIC1", "--select", "TIC3", "--top", 1), [3]),
    ],
)
def test_report_orders_by_score_unless_selected(project, options, expected_stars):
    project.annotations.set_label([0, 3], "planet")
    status, stdout, stderr = run_dtvet("report", "p", "a.HTM", *options)
    assert status == 1 and "has no panels" in stderr  # the project has no light curves
    assert stdout.startswith(f"Wrote {len(expected_stars)} candidate")
    overview = Path("a.HTM").read_text("utf-8").partition("</section>")[0]
    assert list(map(int, re.findall(r">TIC (\d)", overview))) == expected_stars


def test_report_writes_one_pdf_per_candidate_into_existing_directory():
    Path("pages.v2").mkdir()
    run_dtvet("report", "p", "pages.v2", "--select", "TIC2:2")
    assert [path.name for path in Path("pages.v2").iterdir()] == ["TIC_2_2.pdf"]


def test_report_without_selection_exits_with_status_1():
    status, _, stderr = run_dtvet("report", "p", "a.pdf")
    assert status == 1 and "no candidate is labelled" in stderr and not Path("a.pdf").exists()
