from math import nan

import numpy as np
import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from dtvet.errors import UsageError
from dtvet.project.project import Project
from dtvet.project.query import filters
from dtvet.project.query.queue import Queue
from tests.fakeproject import candidate, put, result, survey


@pytest.fixture(scope="module")
def mixed(tmp_path_factory):
    project = Project.create(tmp_path_factory.mktemp("p"), "ann")
    put(
        project,
        result("TIC 10", candidate(3.288, score=0.9)),
        result("TIC 9", candidate(1.2, score=0.7, verdict="FP", failed=("odd_even", "size"))),
        result("KIC 5", candidate(8.0, score=0.1, verdict="FA", failed=("odd_even_timing",))),
        result("O'Neil's star", candidate(nan, score=0.5), candidate(2.0, score=nan)),
    )
    project.annotations.set_label(1, "binary")
    project.annotations.set_comment(0, "Ask Ann")
    project.annotations.set_flag(0, "follow up")
    return project


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("", [0, 1, 3, 2, 4]),
        ("period < 3 and score >= 0.7", [1]),
        ("1.2 < period <= 8", [0, 2, 4]),
        ("period = 3.29", [0]),
        ("pc", [0, 3, 4]),
        ("verdict = fp, FA", [1, 2]),
        ("not (PC or FA)", [1]),
        ("FP or PC and period > 3", [0, 1]),
        ("failed = odd_even", [1]),
        ("failed:odd_even", [1, 2]),
        ("failed != size", [0, 3, 2, 4]),
        ("binary", [1]),
        ("unlabelled PC", [0, 3, 4]),
        ("single", [3]),
        ('comment:"ask ann"', [0]),
        ("cell = 359, 39", [0, 2]),
        ("TIC 10", [0]),
        ('"o\'neil"', [3, 4]),
        (filters.READY["DTARPS Analysis List"], [0, 1]),
        (filters.READY["To follow up"], [0]),
    ],
)
def test_filters(mixed, text, ids):
    assert Queue(mixed.candidates, filter=text, show_fa=True).ids.tolist() == ids


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("perod < 3", "did you mean period"),
        ("period < three", "not one"),
        ("label = planit", "one of planet"),
        ("(PC", "closing bracket"),
        ("period <", "ends too soon"),
        ("verdict > 3", "holds text"),
        ("(" * 5000, "too deeply"),
    ],
    ids=range(7),
)
def test_a_bad_filter_says_why_and_changes_nothing(mixed, text, message):
    queue = Queue(mixed.candidates, filter="FP")
    with pytest.raises(UsageError, match=message):
        queue.update(filter=text)
    assert (queue.view.filter, queue.ids.tolist()) == ("FP", [1])


WORDS = ["period", "label", "cell", "<", ">=", "=", "!=", ":", ",", "(", ")", "not", "or", "and"]


@given(st.lists(st.sampled_from([*WORDS, "1e999", "3", "PC", '""']) | st.text(max_size=3)))
@example(words=["period", "<", "3"])
def test_any_text_filters_or_is_refused(mixed, words):
    try:
        queue = Queue(mixed.candidates, filter=" ".join(words))
    except UsageError as error:
        assert str(error) and words != ["period", "<", "3"]
    else:
        assert set(queue.ids) <= set(range(5))


def test_the_ready_filters_and_the_help_parse(mixed):
    examples = [line[:29] for line in filters.HELP.splitlines()[:7]]
    for text in (*filters.READY.values(), *examples):
        assert filters.parse(text, mixed.candidates.columns).columns


def test_every_column_sorts_as_python_would_with_blanks_last(mixed):
    for table in (mixed.candidates, mixed.stars):
        for name in table.columns.keys() - {"star_id"}:
            for descending in (False, True):
                queue = Queue(table, sort=name, descending=descending, show_fa=True)
                values = [table.value(id_, name) for id_ in queue.ids]
                filled = [value for value in values if value == value and value != ""]
                assert values[: len(filled)] == sorted(filled, reverse=descending), name


def test_stars_sort_by_number_and_are_found_by_it(mixed):
    queue = Queue(mixed.candidates, sort="star_id", descending=False, show_fa=True)
    assert queue.ids.tolist() == [2, 3, 4, 1, 0]
    assert mixed.candidates.find("tic9").tolist() == mixed.candidates.find("9").tolist() == [1]
    assert mixed.candidates.find("nothing").size == 0


def test_false_alarms_are_folded_away_unless_asked_for(mixed):
    queue = Queue(mixed.candidates)
    assert (queue.folded, queue.position(2)) == (1, None)
    queue.update(filter="FA")
    assert (queue.folded, queue.ids.tolist()) == (0, [2])
    queue.update(filter="", cells=[359, 279], only=[1, 2])
    assert queue.ids.tolist() == [1]


def test_doubt_puts_the_least_certain_first(mixed):
    assert Queue(mixed.candidates, sort="doubt").ids.tolist() == [3, 1, 0, 4]


def test_the_order_holds_still_until_updated_and_keeps_the_current_row(tmp_path):
    project = survey(tmp_path, stars=4)
    queue = Queue(project.candidates, filter="unlabelled")
    project.annotations.set_label([0, 2], "junk")
    put(project, result("TIC 99", candidate(score=1.0)))
    assert queue.ids.tolist() == [0, 1, 2, 3]
    assert queue.progress() == (2, 4)
    assert [queue.next_unlabelled(after) for after in (None, 1, 3)] == [1, 3, 1]
    queue.update(keep=2)
    assert queue.ids.tolist() == [4, 1, 2, 3]


def test_rows_stream_in_across_pages(tmp_path):
    project = survey(tmp_path, stars=3)
    before = project.candidates.column("depth_ppm").size
    put(project, *(result(f"KIC {n}", *[candidate(depth=n)] * 8) for n in range(70)))
    fresh = Project.open(tmp_path).candidates
    assert (before, len(fresh)) == (3, 563)
    for name in ("depth_ppm", "star_id", "verdict"):
        assert np.array_equal(project.candidates.column(name), fresh.column(name))
    assert fresh.value(562, "star_id") == "KIC 69" and fresh.value(562, "depth_ppm") == 69
