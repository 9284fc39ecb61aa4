"""The filter language's operators, short names and keywords, and the queue's order."""

from dataclasses import replace
from math import nan

import pytest

from dtvet.errors import UsageError
from dtvet.lightcurve import Star
from dtvet.project.exchange import export
from dtvet.project.query import filters
from dtvet.project.query.queue import Queue
from dtvet.results import Correction, Value
from tests.cli.invoke import write_text
from tests.fakeproject import candidate, put, result, survey


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """TIC n has id n - 1; TIC 6's label is orphaned, with id -1."""
    directory = tmp_path_factory.mktemp("filters")
    project = survey(directory / "p", 0)
    first = candidate(2.0, 1500.5, score=0.6, depth=800.0)
    first_fit = replace(first.fit, radius_earth=Value(2.5), duration_hours=Value(4.0))
    first_star = result("TIC 1", replace(first, fit=first_fit))
    corrected = replace(candidate(3.294, score=0.602), correction=Correction(detrend_days=1.0))
    put(
        project,
        replace(first_star, star=Star(teff=3500.0, mag=9.0), sidra_class="transit"),
        result("TIC 2", replace(corrected, found_by=("tcf", "bls"))),
        result("TIC 3", candidate(3.296, score=0.3, verdict="FP")),
        result("TIC 4", candidate(nan, score=0.2)),
        result("TIC 5", candidate(3.284, score=0.1, verdict="FA")),
        result("TIC 6", candidate(9.0, score=0.0, verdict="FA")),
    )
    project.annotations.set_label([0, 1], "planet")
    project.annotations.set_label(5, "junk")
    project.annotations.set_flag(2, "follow up")
    project.annotations.set_flag(2, "off-target")
    project.vetter = "bo"
    project.annotations.set_label(1, "variable")
    project.vetter = "ann"
    put(project, result("TIC 6"))
    known_path = write_text(directory / "known.csv", "tic,period,epoch_bjd\n1,2,2458500.5\n")
    project.configure(catalogues=[known_path])
    export.select(project)
    project.refresh()
    return project


def get_passing_numbers(project, filter_text):
    ids = Queue(project.candidates, filter=filter_text, show_fa=True).ids
    return sorted(int(project.star_of(id_)[4:]) for id_ in ids.tolist())


@pytest.mark.parametrize(
    ("filter_text", "expected"),
    [
        ("period < 3.284", [1]),
        ("period <= 3.284", [1, 5]),
        ("period > 3.296", [6]),
        ("period >= 3.296", [3, 6]),
        ("3.296 < period", [6]),
        ("3.284 >= period", [1, 5]),
        ("3.296 > period >= 3.284", [2, 5]),
        ("period = 3.29", [2]),
        ("period == 3.3", [2, 3, 5]),
        ("period = 2, 9", [1, 6]),
        ("period != 3", [1, 4, 6]),
        ('period = "", 9', [4, 6]),
        ("transits = 1e1", []),
        ("depth < 1e3", [1]),
        ("score > -.5e0", [1, 2, 3, 4, 5, 6]),
        ("duration = 4", [1]),
        ("radius = 2.5", [1]),
        ("epoch < 2458501", [1]),
        ("transits = 14", [1]),
        ("mag < 10", [1]),
        ("TEFF = 3500", [1]),
        ("class = transit", [1]),
        ("file:'3.FITS'", [3]),
        ("star = 'tic 2', tic", [2]),
        ("star:2,4", [2, 4]),
        ("flag = off-target", [3]),
        ("found_by = bls", [2]),
        ("vetter = bo", [2]),
        ("label:pla", [1, 2]),
        ("not PC and not FP", [5, 6]),
        ("(FP OR FA) AND period < 4", [3, 5]),
        ('"PC"', []),
        ('"not"', []),
        ("corrected", [2]),
    ],
)
def test_filter_passes_expected_stars(project, filter_text, expected):
    assert get_passing_numbers(project, filter_text) == expected


def test_ready_filters_pass_expected_stars(project):
    assert {name: get_passing_numbers(project, text) for name, text in filters.READY.items()} == {
        "Planet candidates": [1, 2, 4],
        "False positives": [3],
        "DTARPS Analysis List": [2],
        "Unlabelled": [3, 4, 5],
        "Labelled": [1, 2, 6],
        "Labelled as planets": [1, 2],
        "Disputed": [2],
        "Adjudicated": [],
        "To follow up": [3],
        "Single transits": [4],
        "Known objects": [1],
        "New planet candidates": [2, 4],
        "No longer found": [6],
    }


def test_export_filter_uses_consensus_label(project):
    assert export.select(project, "all", "planet").tolist() == [0]
    assert export.select(project, "all", "unsure").tolist() == [1]


@pytest.mark.parametrize(
    ("filter_text", "message"),
    [
        ("PC)", "unexpected “\\)”"),
        ("PC ! FP", "stray !"),
        ("PC and or FP", "a name or a value before “or”"),
        ('period < ""', "holds numbers"),
        ("verdict = KP", "one of PC, FP, FA"),
    ],
)
def test_invalid_filter_raises_usage_error(project, filter_text, message):
    with pytest.raises(UsageError, match=message):
        Queue(project.candidates, filter=filter_text)


def test_unknown_sort_column_raises_usage_error(project):
    with pytest.raises(UsageError, match="to sort by"):
        Queue(project.candidates, sort="colour")


def test_disputed_candidates_come_first_only_in_default_order(tmp_path):
    project = survey(tmp_path, 4)
    for project.vetter, label in (("ann", "planet"), ("bo", "junk")):
        project.annotations.set_label(2, label)
    assert Queue(project.candidates).ids.tolist() == [2, 0, 1, 3]
    assert Queue(project.candidates, descending=False).ids.tolist() == [3, 2, 1, 0]
    assert Queue(project.candidates, sort="period_days").ids.tolist() == [3, 2, 1, 0]
    assert Queue(project.candidates, sort="star_id").ids.tolist() == [3, 2, 1, 0]
    assert Queue(project.candidates, sort="depth_ppm").ids.tolist() == [0, 1, 2, 3]
    assert Queue(project.candidates, cells=[379, 19]).ids.tolist() == [0, 3]
    assert Queue(project.candidates, only=[3, 1]).ids.tolist() == [1, 3]


def test_queue_shows_false_alarms_that_are_planets_disputed_or_current(tmp_path):
    project = survey(tmp_path, 0)
    put(project, *(result(f"TIC {n}", candidate(verdict="FA")) for n in range(1, 6)))
    project.annotations.set_label([0, 1], "junk")
    project.vetter = "bo"
    project.annotations.set_label(1, "variable")
    project.annotations.set_label(2, "planet")
    queue = Queue(project.candidates)
    assert (queue.ids.tolist(), queue.folded) == ([1, 2], 3)
    assert (queue.progress(), queue.next_unlabelled()) == ((2, 2), None)
    queue.update(keep=4)
    assert (queue.ids.tolist(), queue.folded, queue.position(4)) == ([1, 2, 4], 2, 2)
    queue.update(show_fa=True)
    assert (queue.progress(), queue.next_unlabelled(0), queue.next_unlabelled(4)) == ((2, 5), 3, 0)


def test_queue_shows_orphaned_false_alarm(project):
    assert Queue(project.candidates, filter="period > 3.28").ids.tolist() == [1, 2, -1]


def test_find_prefers_exact_name_or_number_to_substring(tmp_path):
    table = survey(tmp_path, 12).candidates
    assert table.find("1").tolist() == table.find("tic 1").tolist() == [0]
    assert table.find("c1").tolist() == [0, 9, 10, 11]
