import math

import pytest

from dtvet.errors import InputError
from dtvet.results import Check
from dtvet.vetting import thresholds
from dtvet.vetting.checks import TESTS, judge, sentence


def test_every_test_has_a_threshold():
    assert thresholds.load().keys() == TESTS.keys()


def test_a_sentence_gives_the_value_and_the_threshold():
    check = judge("odd_even", 7.254, {"odd_even": 5.0})
    assert check.status == "fail"
    assert sentence(check) == "Odd and even depths differ by 7.25 sigma; the test fails above 5."


@pytest.mark.parametrize("name", TESTS)
def test_a_missing_value_is_never_a_pass(name):
    check = judge(name, math.nan, {}, "there are no data")
    assert check.status == "could not run"
    assert sentence(check) == "Could not run: there are no data."


def test_a_users_file_changes_only_what_it_names(tmp_path):
    path = tmp_path / "mine.toml"
    path.write_bytes("\ufeff# saved by Notepad\r\nsize = 30\r\n".encode())
    assert thresholds.load(path) == thresholds.load() | {"size": 30.0}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("odd_evn = 3", "no test called 'odd_evn'"),
        ("size = 'big'", "'size' must be a finite number"),
        ("size = nan", "'size' must be a finite number"),
        ("size = true", "'size' must be a finite number"),
        ("size = -inf", "'size' must be a finite number"),
        ("size: 3", "line 1"),
        (None, "cannot be read"),
    ],
)
def test_a_bad_file_is_named_with_its_fault(tmp_path, text, cause):
    path = tmp_path / "mine.toml"
    if text:
        path.write_text(text)
    with pytest.raises(InputError, match=f"mine.toml: .*{cause}"):
        thresholds.load(path)


FALSE_ALARM_CHECKS = (
    *("significance", "uniqueness", "single_event", "event_consistency", "sinusoid", "shape"),
    *("asymmetry", "gaps", "momentum_dumps", "duration", "score", "shared_period", "shared_events"),
)
LOWER_LIMITS = {
    **{"significance": 6.5, "uniqueness": 1.5, "single_event": 2.5, "score": 0.4},
    **{"shared_period": 0.001, "ephemeris_match": 0.001},
}
UPPER_LIMITS = {
    **{"event_consistency": 0.5, "sinusoid": 0.7, "shape": 0.45, "asymmetry": 4, "gaps": 0.9},
    **{"momentum_dumps": 0.9, "duration": 1.7, "odd_even": 3.5, "odd_even_timing": 5},
    **{"secondary": 4, "ellipsoidal": 0.04, "v_shape": 1.2, "size": 24, "implied_size": 24},
    **{"centroid": 0.5, "background": 4, "aperture": 3, "depth_by_sector": 4},
    **{"difference_image": 0.7, "shared_events": 0.5, "known_object": 0.5, "neighbours": 0.5},
}


@pytest.mark.parametrize("name", TESTS)
def test_judge_fails_only_beyond_the_default_threshold(name):
    limit = (LOWER_LIMITS | UPPER_LIMITS)[name]
    statuses = [judge(name, limit * factor, {}).status for factor in (0.999, 1, 1.001)]
    assert statuses == (
        ["fail", "pass", "pass"] if name in LOWER_LIMITS else ["pass", "pass", "fail"]
    )
    assert TESTS[name].kind == ("FA" if name in FALSE_ALARM_CHECKS else "FP")


def test_judge_uses_a_threshold_of_zero():
    assert judge("size", 1.0, {"size": 0.0}, "note") == Check("size", "fail", 1.0, 0.0, "note")


@pytest.mark.parametrize(
    ("value", "text"),
    [(12345.6, "12,346"), (-1234.5, "-1,234"), (-1.234, "-1.23"), (0.1234, "0.12"), (-0.0, "0")],
)
def test_sentence_rounds_the_value_and_includes_the_note(value, text):
    expected = f"The S/N against red noise is {text} (2 events); the test fails below 6.5."
    assert sentence(judge("significance", value, {}, "2 events")) == expected


def test_sentence_without_value_or_note():
    assert sentence(judge("size", math.nan, {})) == "Could not run."
