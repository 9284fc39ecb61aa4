"""The headline, and the docks that list the fit, the checks and the scores."""

from itertools import pairwise

import pytest

pytest.importorskip("PySide6.QtWidgets", exc_type=ImportError)

from PySide6.QtCore import QPoint

from dtvet.classify.feature_versions import REVISED_VERSIONS
from dtvet.classify.models import load_models
from dtvet.classify.scoring import explain
from dtvet.gui import theme
from dtvet.gui.views.facts import Fact, FactList
from dtvet.project.project import Project
from dtvet.simulate.survey import demo_trial
from dtvet.storage import column_chunks, database
from tests import fakeproject
from tests.gui.catalogue import IDS
from tests.gui.screen import (
    capture_text,
    find_pixels,
    find_text,
    get_role_colour,
    read_rows,
    read_text,
    read_tooltip,
)
from tests.vetter import open_window, press, settle, wait_until


def get_dock_list(window, title):
    settle(window)
    return window.docks.docks[title].findChild(FactList)


def read_dock(window, title):
    return read_rows(get_dock_list(window, title))


def read_headline(window):
    settle(window)
    return read_text(window.headline)


def measure_bar(fact_list, name, role):
    """Return the width in pixels of the bar in the row called `name`."""
    rect, (x, y) = find_text(fact_list, name).rect, find_pixels(fact_list, get_role_colour(role), 0)
    return len(set(x[(y >= rect.top()) & (y <= rect.bottom())].tolist()))


def test_headline_shows_the_name_the_figures_and_the_badges(catalogue_window):
    window = catalogue_window
    figures = ["P 2.50000 d", "5,000 ppm", "2.40 h", "~2.0 R⊕", "S/N 31.0"]
    assert read_headline(window) == ["TIC 11  ·  1 of 2", *figures, "PC"]
    press(window, "Down", "E", "Up")
    figures = ["single transit", "1,500 ppm", "2.40 h", "6.0 R⊕", "S/N 12.0"]
    assert read_headline(window) == ["KIC 33", *figures, "binary", "PC"]
    *left, label, verdict = capture_text(window.headline)
    rects = [item.rect for item in (*left, verdict, label)]
    assert all(a.right() < b.left() for a, b in pairwise(rects))
    assert (label.colour, verdict.colour) == (get_role_colour("bad"), get_role_colour("transit"))


def test_headline_agrees_with_the_simulated_truth(window):
    window.session.find("SIM 0004")
    name, period, depth, hours, *_, verdict, survey = read_headline(window)
    (truth,) = demo_trial(3).signals
    assert (name, verdict, survey) == ("SIM 0004", "PC", "simulated")
    assert float(period.split()[1]) == pytest.approx(truth.period, rel=1e-3)
    assert float(depth.split()[0].replace(",", "")) == pytest.approx(1e6 * truth.depth, rel=0.1)
    assert float(hours.split()[0]) == pytest.approx(24 * truth.duration, rel=0.1)


def test_fit_dock_lists_the_stored_fit_and_star(catalogue_window):
    press(catalogue_window, "Down")
    rows = read_dock(catalogue_window, "Fit and star")
    assert rows[:4] == [
        ["BJD", "2458501.0000 ± 0.0010"],
        ["Duration", "2.40 ± 0.10 h"],
        ["Depth", "1,500 ± 100 ppm"],
        ["Radius", "6.00 ± 0.10 R⊕"],
    ]
    assert rows[rows.index(["Star"]) + 1 :] == [
        ["Radius", "0.80 R☉"],
        ["Teff", "5,200 K"],
        ["Magnitude", "9.50"],
        ["Data", "TESS sector 7"],
        ["Read as magnitudes."],
        ["File", "KIC 33.fits"],
    ]
    fact_list = get_dock_list(catalogue_window, "Fit and star")
    assert "/survey/KIC 33.fits" in read_tooltip(
        fact_list, find_text(fact_list, "File").rect.center().toPoint()
    )


def test_other_vetters_annotations_are_shown_except_in_blind_mode(catalogue_window):
    window = catalogue_window
    press(window, "P", "Up")
    colleague = Project.open(window.session.project.path, "bo")
    colleague.annotations.set_label(IDS["TIC 11"], "junk")
    colleague.annotations.set_flag(IDS["TIC 11"], "follow up")
    colleague.annotations.set_comment(IDS["TIC 11"], "at a gap")
    wait_until(lambda: ["at a gap"] in read_dock(window, "Fit and star"), 60)
    rows = read_dock(window, "Fit and star")
    assert rows[1:4] == [["ann (you): planet"], ["bo: junk · follow up"], ["at a gap"]]
    assert rows[0][0] == "≠ Disputed" and rows[5][0] == "Period"
    assert read_headline(window)[-3:] == ["planet", "PC", "disputed"]
    press(window, "B")
    assert read_dock(window, "Fit and star")[0][0] == "Period"


def test_checks_dock_groups_checks_with_their_values_and_thresholds(catalogue_window):
    window = catalogue_window
    assert read_dock(window, "Tests")[0] == ["Failed", "none"]
    press(window, "End")
    rows = read_dock(window, "Tests")
    assert rows[:7] == [
        ["Failed", "1"],
        ["✕ Odd/even depth", "FP"],
        ["Odd and even depths differ by 9 sigma; the test fails above 3."],
        ["Passed", "3"],
        ["✓ Significance", "55 ≥ 7.1"],
        ["✓ Sinusoid", "0.25 ≤ 0.8"],
        ["✓ Score", "0.3 ≥ 0.2"],
    ]
    assert rows[7][0] == "Could not run"
    assert rows[8:10] == [["– Centroid shift"], ["the file holds no centroids"]]
    fact_list = get_dock_list(window, "Tests")
    assert find_text(fact_list, "✕ Odd/even depth").colour == get_role_colour("bad")
    assert find_text(fact_list, "✓ Score").colour == theme.current().muted
    assert find_text(fact_list, "Passed").is_bold and not find_text(fact_list, "✓ Score").is_bold
    point = find_text(fact_list, "✓ Sinusoid").rect.center().toPoint()
    assert "A sine wave explains 0.25" in read_tooltip(fact_list, point)
    press(window, "B")
    assert ["✓ Score", "0.3 ≥ 0.2"] not in read_dock(window, "Tests")
    assert ["✓ Sinusoid", "0.25 ≤ 0.8"] in read_dock(window, "Tests")


def test_scores_dock_shows_each_score_with_a_proportional_bar(catalogue_window):
    window = catalogue_window
    press(window, "Down")
    assert read_dock(window, "Scores")[:7] == [
        ["Planet candidate", "PC"],
        ["dtvet score", "0.800"],
        ["DTARPS", "0.250"],
        ["NGTS, with depth", "0.500"],
        ["NGTS, no depth", "0.750"],
        ["SOM θ1", "0.125"],
        ["SIDRA", "transit 0.87"],
    ]
    fact_list = get_dock_list(window, "Scores")
    widths = [
        measure_bar(fact_list, name, "transit") for name in ("dtvet score", "DTARPS", "SOM θ1")
    ]
    assert widths == [32, 10, 5]
    press(window, "B")
    assert read_dock(window, "Scores") == [
        ["The scores are hidden for blind vetting. Press B to see them."]
    ]


def test_scores_dock_lists_the_six_largest_contributions(window):
    window.session.find("SIM 0007")
    project, facts = window.session.project, get_dock_list(window, "Scores").facts
    _, candidate = project.load(window.session.candidates.current)
    expected = explain(
        candidate.features, candidate.shape, candidate.shape_error, project.models()
    )[:6]
    assert facts[-7].name == "Why this score"
    for fact, (name, value, contribution) in zip(facts[-6:], expected, strict=True):
        assert fact.name.lower() == name.lower()
        assert float(fact.text.replace("−", "-")) == pytest.approx(contribution, abs=0.051)
        assert fact.role == ("transit" if contribution > 0 else "bad")
        assert fact.bar == pytest.approx(abs(contribution / expected[0].push))
        assert f"is {value:.4g}, ".replace("nan", "missing") in fact.tip
        assert f"by {contribution:+.2f}." in fact.tip


def test_fact_list_wraps_long_values_and_scrolls_to_its_last_row(desktop, qtbot):
    fact_list = FactList()
    qtbot.addWidget(fact_list)
    fact_list.resize(220, 150)
    fact_list.show()
    long_value = "a value that is too long to share a row"
    rows = [Fact(f"name {index}", str(index), tip=f"tip {index}") for index in range(30)]
    fact_list.show_facts([Fact("long", long_value), *rows])
    assert read_rows(fact_list)[:3] == [["long"], [long_value], ["name 0", "0"]]
    assert (
        find_text(fact_list, "name 0").rect.top() >= find_text(fact_list, long_value).rect.bottom()
    )
    assert find_text(fact_list, "0").rect.right() == pytest.approx(
        fact_list.viewport().width(), abs=4
    )
    fact_list.verticalScrollBar().setValue(10_000)
    assert find_text(fact_list, "name 29").rect.bottom() == pytest.approx(150, abs=4)
    assert "tip 29" in read_tooltip(fact_list, QPoint(20, 142))


def test_headline_marks_a_labelled_candidate_that_a_new_search_lost(catalogue_window):
    window = catalogue_window
    press(window, "End", "E")
    fakeproject.put(Project.open(window.session.project.path), fakeproject.result("TIC 22"))
    window.session.refresh()
    window.session.find("TIC 22")
    badges = read_headline(window)
    assert badges[:2] == ["TIC 22", "binary"] and badges[-1] == "no longer found"


def test_outdated_features_are_reported_in_place_of_contributions(desktop, survey, monkeypatch):
    load_models()  # cached before the revision, as a rebuilt model would load after it
    monkeypatch.setitem(REVISED_VERSIONS, "vet_depth", 2)
    window = open_window(survey, size=(1920, 1080))
    text = " ".join(read_text(get_dock_list(window, "Scores")))
    assert "outdated" in text and "dtvet run" in text
    assert not window.loader.shown.pushes and "fold" in window.loader.shown.panels


def test_blind_mode_hides_failure_kinds_and_known_objects(catalogue_window):
    window = catalogue_window
    match = {"known_object": "TOI-7.01", "known_disposition": "FALSE POSITIVE", "known_false": 1.0}
    with database.writing(window.session.project.results.path) as db:
        column_chunks.write_rows(db, "candidates", {IDS["TIC 22"]: match})
    window.session.refresh()
    press(window, "End")

    def list_disclosed_words():
        rows = [*read_dock(window, "Tests"), *read_dock(window, "Fit and star")]
        text = " ".join(cell for row in (*rows, read_headline(window)) for cell in row)
        return [word for word in ("FP", "FALSE", "TOI-7", "Known object") if word in text]

    assert len(list_disclosed_words()) == 4
    press(window, "B")
    assert list_disclosed_words() == [] and ["✕ Odd/even depth"] in read_dock(window, "Tests")
