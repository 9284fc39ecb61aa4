"""The values that the HTML and PDF reports print, from a hand-built result."""

import re
from dataclasses import replace
from html import unescape
from itertools import combinations
from unittest.mock import patch

import numpy as np
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.transforms import Bbox

from dtvet import __version__
from dtvet.errors import DtvetError
from dtvet.panels.layers import Marks
from dtvet.panels.palette import LIGHT
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.reports.dossier import ReportSource
from dtvet.reports.html import write_html
from dtvet.reports.pdf import page, write_pdf, write_pdf_files
from dtvet.storage.entries import FLAGS
from tests.fakeproject import candidate, put, result, survey
from tests.panels.records import FIT_ROWS, RESULT, SCORE_ROWS, STAR_ROWS
from tests.panels.simulation import PLANET, analyse_binary, analyse_planet, get_layer
from tests.reports.rendering import render_figure

KEY_FIGURES = ["P 3.21099 d", "5,432 ppm", "2.57 h", "9.6 R⊕", "S/N 23.5"]
FAILURE = "Odd and even depths differ by 6.78 sigma; the test fails above 3."
EXPECTED_ROWS = [
    *FIT_ROWS.items(),
    *STAR_ROWS.items(),
    *SCORE_ROWS.items(),
    ("ann", "binary; V-shaped"),
    ("Notes", "one; two"),
]


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Candidate 0 is `RESULT`'s; 1 and 2 belong to a star with an assumed radius."""
    project = Project.create(tmp_path_factory.mktemp("reports") / "field", "ann")
    second = result("TIC 8", candidate(7.5, score=0.4), candidate(11.3, score=0.2, verdict="FA"))
    put(project, replace(RESULT, notes=("one", "two")), second)
    project.annotations.set_label([0], "binary")
    project.annotations.set_comment(0, "V-shaped")
    return project


@pytest.fixture(scope="module")
def html(project):
    path = project.path.parent / "report.html"
    write_html(project, [1, 0], path)
    return path.read_text("utf-8")


@pytest.fixture(scope="module")
def pages(project):
    """The figures that `write_pdf` saves."""
    with patch.object(PdfPages, "savefig", autospec=True, side_effect=PdfPages.savefig) as savefig:
        write_pdf(project, [0, 1], project.path.parent / "report.pdf")
    figures = [call.args[1] for call in savefig.call_args_list]
    render_figure(figures[0])
    return figures


def build_dossiers(project, ids):
    return list(ReportSource(project, ids).iterate_dossiers())


def get_section(html, section_id):
    return re.search(f'<section id="{section_id}">(.*?)</section>', html, re.DOTALL)[1]


def parse_rows(html):
    return [
        tuple(unescape(re.sub("<.*?>", "", cell)) for cell in re.findall("<t[dh].*?</t[dh]>", row))
        for row in re.findall("<tr>(.*?)</tr>", html)
    ]


def get_page_rows(figure):
    """Return each text on the page paired with the next text to its right on that line."""
    rows = []
    for text in figure.texts:
        x, y = text.get_position()
        to_right = [
            (other.get_position()[0], other.get_text())
            for other in figure.texts
            if other.get_position()[1] == y and other.get_position()[0] > x
        ]
        if to_right:
            rows.append((text.get_text(), min(to_right)[1]))
    return rows


def test_html_overview_lists_candidates_in_requested_order(html):
    overview = get_section(html, "all")
    header, first, second = parse_rows(overview)
    assert dict(zip(header, second, strict=True)) == {
        "Star": "TIC 77",
        "#": "1",
        "Period (d)": "3.21099",
        "Epoch": "2458501.23450",
        "Duration (h)": "2.57",
        "Depth (ppm)": "5432",
        "Radius (R⊕)": "9.6",
        "S/N": "23.5",
        "Score": "0.912",
        "Verdict": "FP",
        "Label": "binary",
    }
    assert first[0] == "TIC 8" and first[header.index("Radius (R⊕)")].endswith(" (star assumed)")
    assert re.findall('href="#(.*?)"', overview) == ["c1", "c0"]
    assert "<h1>field</h1><p>2 transit candidates</p>" in html


def test_html_section_has_verdict_and_every_value(html):
    section = get_section(html, "c0")
    assert '<h2>TIC 77<span class="bad">FP: false positive</span>' in section
    assert " · ".join(KEY_FIGURES) in section and "No panels." in section
    assert set(EXPECTED_ROWS) <= set(parse_rows(section))
    assert '<span class="good">PC: planet candidate</span>' in get_section(html, "c1")


def test_html_shows_failed_checks_and_collapses_others(html):
    visible, collapsed = get_section(html, "c0").split("<h3>Tests: ")[1].split("<details>")
    assert visible.startswith("1 failed") and parse_rows(visible) == [("✗ Odd/even depth", FAILURE)]
    rows = [name for name, _ in parse_rows(collapsed)]
    assert rows[0] == "– Centroid shift" and {"✓ Significance", "✓ Size"} <= set(rows)
    passed_count, not_run_count = (sum(row[0] == mark for row in rows) for mark in "✓–")
    assert f"{passed_count} passed, and {not_run_count} could not run" in collapsed


def test_footers_give_version_and_period_range(html, pages):
    for footer in (html.split("<footer>")[1], pages[0].texts[-1].get_text()):
        assert f"dtvet {__version__}" in footer and "periods of 0.2 to 100 d" in footer


def test_pdf_header_has_title_verdict_label_and_score(pages):
    rows = get_page_rows(pages[0])
    assert ("TIC 77", "FP: false positive") in rows
    assert ("   ·   ".join(KEY_FIGURES), "labelled binary   ·   score 0.912") in rows
    texts = {text.get_text(): text for text in pages[1].texts}
    assert {"TIC 8  ·  1 of 2", "score 0.400"} <= texts.keys()
    assert texts["PC: planet candidate"].get_color() == LIGHT.roles["good"]


def test_pdf_prints_each_value_beside_its_name(pages):
    assert set(EXPECTED_ROWS) <= set(get_page_rows(pages[0]))


def test_pdf_prints_checks_with_status_and_value(pages):
    rows, texts = get_page_rows(pages[0]), [text.get_text() for text in pages[0].texts]
    assert {("✗", "Odd/even depth"), ("✓", "Size"), ("–", "Centroid shift")} <= set(rows)
    assert {("Odd/even depth", "6.78"), ("Significance", "23.5"), ("Size", "8.41")} <= set(rows)
    assert [text for text in texts if text.startswith("✗ ")] == [f"✗ {FAILURE}"]


def test_pdf_texts_are_on_page_and_do_not_overlap(pages):
    boxes = {text: text.get_window_extent() for text in pages[0].texts}
    assert all(pages[0].bbox.count_contains(box.corners()) == 4 for box in boxes.values())
    overlaps = [pair for pair in combinations(boxes, 2) if boxes[pair[0]].overlaps(boxes[pair[1]])]
    assert overlaps == []
    heights = {text.get_text(): box.y0 / pages[0].bbox.height for text, box in boxes.items()}
    assert heights["TIC 77"] > 0.9 > 0.3 > heights["Fit"] > heights["Period"] > heights["Vetting"]


def test_pdf_files_have_distinct_names(tmp_path):
    project = Project.create(tmp_path / "p", "ann")
    put(project, result("a/b", candidate(), candidate(7.0)), result("A b", candidate()))
    problems = write_pdf_files(project, [0, 1, 2], tmp_path / "pages")
    names = {path.name for path in (tmp_path / "pages").iterdir()}
    assert names == {"a_b_1.pdf", "a_b_2.pdf", "A_b_1_.pdf"} and len(problems) == 3


def test_report_reports_progress_for_each_candidate(project, tmp_path):
    calls = []
    write_html(project, [0, 2], tmp_path / "a.html", lambda *counts: calls.append(counts))
    assert calls == [(0, 2), (1, 2), (2, 2)]


def test_report_raises_for_empty_selection(project, tmp_path):
    with pytest.raises(DtvetError, match="no candidate is selected"):
        write_html(project, [], tmp_path / "a.html")
    assert not (tmp_path / "a.html").exists()


def test_each_candidate_is_drawn_from_its_own_light_curve(tmp_path):
    project = survey(tmp_path / "p", 0)
    analyses = {"planet": analyse_planet(), "binary": analyse_binary()}
    put(project, *(replace(each.result, star_id=name) for name, each in analyses.items()))
    with patch.object(
        Project, "curve", lambda _, name: replace(analyses[name].curve, star_id=name)
    ):
        limits = {
            each.title: each.panels["fold"].y.limits for each in build_dossiers(project, [0, 1])
        }
    for name, analysis in analyses.items():
        assert limits[name] == pytest.approx(analysis.panels["fold"].y.limits, rel=0.01)


def test_each_candidate_of_star_is_drawn_with_its_own_ephemeris(tmp_path):
    project, planet = survey(tmp_path / "p", 0), analyse_planet()
    (first,) = planet.result.candidates
    second = replace(first, number=2, ephemeris=replace(first.ephemeris, period=7.3, epoch=1502.5))
    put(project, replace(planet.result, star_id="a", candidates=(first, second)))
    with patch.object(Project, "curve", return_value=replace(planet.curve, star_id="a")):
        panels = [each.panels["light_curve"] for each in build_dossiers(project, [0, 1])]
    periods = [np.diff(get_layer(panel, Marks, "transit").x)[0] for panel in panels]
    assert periods == pytest.approx([PLANET.period, 7.3], abs=0.1)


def test_pdf_panels_fill_page_between_header_and_tables(project):
    (dossier,) = build_dossiers(project, [0])
    figure = page(replace(dossier, panels=analyse_planet().panels), "")
    left, bottom, right, top = Bbox.union([axes.get_position() for axes in figure.axes]).extents
    heights = {text.get_text(): text.get_position()[1] for text in figure.texts}
    assert 0.03 < left < 0.1 and 0.9 < right < 0.97
    assert 0.02 < bottom - heights["Fit"] < 0.06 and 0.02 < heights["TIC 77"] - top < 0.06


def test_pdf_shortens_long_title_and_wraps_long_comment(project):
    (dossier,) = build_dossiers(project, [0])
    long_name = replace(dossier.result, star_id="x" * 60 + "123")
    figure = page(replace(dossier, result=long_name, remarks=[("ann", "word " * 200)]), "")
    render_figure(figure)
    assert figure.texts[0].get_text() == "…" + "x" * 38 + "123"
    lines = [text for text in figure.texts if "word" in text.get_text()]
    (star_heading,) = (text for text in figure.texts if text.get_text() == "Star")
    assert len(lines) == 4 and lines[-1].get_text().endswith("…")
    assert max(line.get_window_extent().x1 for line in lines) < star_heading.get_window_extent().x0


def test_report_gives_consensus_label_and_catalogue_match(tmp_path):
    project = survey(tmp_path / "p", 1)
    (tmp_path / "toi.csv").write_text(
        "TIC ID,TOI,Period (days),Epoch (BJD),Duration (hours),TFOPWG Disposition\n"
        "1,101.01,1.5,2458501,2.4,CP\n"
    )
    project.configure(catalogues=(str(tmp_path / "toi.csv"),))
    for vetter, label in (("bo", "planet"), ("cy", "planet"), ("ann", "junk")):
        project.vetter = vetter
        project.annotations.set_label([0], label)
    (dossier,) = build_dossiers(project, export.select(project, "all"))
    assert dossier.label == "planet"
    assert dossier.remarks[2:] == [("ann", "junk"), ("bo", "planet"), ("cy", "planet")]
    assert dossier.remarks[:2] == [("Known object", "TOI 101.01"), ("Known as", "CP")]


def test_report_lists_flags_as_words(tmp_path):
    project = survey(tmp_path / "p", 1, "vetter A")
    project.annotations.set_label([0], "planet")
    for flag in FLAGS[:2]:
        project.annotations.set_flag([0], flag)
    (dossier,) = build_dossiers(project, [0])
    assert dossier.remarks[0] == ("vetter A", f"planet; flags: {FLAGS[0]}, {FLAGS[1]}")


def test_report_ignores_changes_made_while_it_is_written(tmp_path):
    project = survey(tmp_path / "p", 2)
    project.annotations.set_label([1], "planet")

    def change_project(done_count, _total):
        if done_count == 0:
            project.annotations.set_label([1], "junk")
            put(project, result("TIC 2", candidate(17.3, 1505.0)))

    write_html(project, [0, 1], tmp_path / "a.html", change_project)
    section = get_section((tmp_path / "a.html").read_text("utf-8"), "c1")
    assert "P 2.50000 d" in section and ("ann", "planet") in parse_rows(section)


def test_snapshot_translates_ids_of_orphaned_rows(tmp_path):
    project = survey(tmp_path / "p", 2)
    project.annotations.set_label([0, 1], "planet")
    for star_id in ("TIC 2", "TIC 1"):  # a new snapshot finds these orphans in the opposite order
        put(project, result(star_id))
    ids = project.candidates.ids
    snapshot, snapshot_ids = export.create_snapshot(project, ids)
    assert snapshot_ids.tolist() != ids.tolist()
    assert [snapshot.star_of(id_) for id_ in snapshot_ids] == [project.star_of(id_) for id_ in ids]


def test_reports_show_final_label_reasons_and_tags(tmp_path):
    project = survey(tmp_path / "p", 1, "vetter A")
    project.annotations.set_label([0], "binary")
    project.annotations.set_reason([0], "odd-even")
    project.annotations.set_tag([0], "rv")
    project.vetter = "vetter B"
    project.annotations.set_final_label([0], "planet")
    write_html(project, [0], tmp_path / "a.html")
    html = (tmp_path / "a.html").read_text("utf-8")
    final_row = ("Final", "planet, set by vetter B")
    vetter_row = ("vetter A", "binary; reasons: odd-even; tags: rv")
    assert parse_rows(get_section(html, "all"))[1][-1] == "planet"
    assert {final_row, vetter_row} <= set(parse_rows(get_section(html, "c0")))
    figure = page(*build_dossiers(project, [0]), "")
    assert final_row in get_page_rows(figure)
    text = " ".join(each.get_text() for each in figure.texts)
    assert "labelled planet" in text and vetter_row[1] in text


def test_pdf_counts_vetting_rows_that_do_not_fit_and_overlaps_no_text(project):
    (dossier,) = build_dossiers(project, [0])
    remarks = [("Known object", "TOI 101.01"), *((f"vetter {n}", "word " * 12) for n in range(20))]
    figure = page(replace(dossier, remarks=remarks), "")
    render_figure(figure)
    texts = [text.get_text() for text in figure.texts]
    shown_count = sum(text.startswith("vetter ") for text in texts)
    assert shown_count >= 3
    assert f"… {20 - shown_count} more rows, which the HTML report shows" in texts
    boxes = [text.get_window_extent() for text in figure.texts]
    assert not any(first.overlaps(second) for first, second in combinations(boxes, 2))
