"""The numbers that the window and the reports print for a candidate."""

from dataclasses import replace

import pytest
from astropy.time import Time

from dtvet.lightcurve import Segment
from dtvet.panels import summary
from dtvet.results import Check, Value
from tests.panels.records import CANDIDATE, FIT_ROWS, RESULT, SCORE_ROWS, STAR, STAR_ROWS
from tests.panels.simulation import parse_numbers

ASSUMED = replace(RESULT, star=replace(STAR, assumed=("radius",)))


def test_headline_has_period_depth_duration_radius_and_snr():
    expected = ["TIC 77", "P 3.21099 d", "5,432 ppm", "2.57 h", "9.6 R⊕", "S/N 23.5"]
    assert summary.headline(RESULT, CANDIDATE).split("    ") == expected


def test_title_numbers_candidate_among_several():
    result = replace(RESULT, candidates=(CANDIDATE,) * 3)
    assert summary.title(result, replace(CANDIDATE, number=2)) == "TIC 77  ·  2 of 3"
    assert summary.title(RESULT, replace(CANDIDATE, number=2)) == "TIC 77  ·  2 of 2"


def test_fit_rows_print_each_value_to_precision_of_its_error():
    rows = dict(summary.fit_rows(RESULT, CANDIDATE))
    del rows["Next transit"]
    assert rows == FIT_ROWS


def test_next_transit_is_first_after_current_time():
    before = Time.now().jd
    time, error = parse_numbers(dict(summary.fit_rows(RESULT, CANDIDATE))["Next transit"])
    cycle = (time - 2458501.2345) / 3.210987
    assert before - 0.01 < time < Time.now().jd + 3.22
    assert cycle == pytest.approx(round(cycle), abs=0.002)
    assert error == pytest.approx(cycle * 4e-5, rel=0.2)


def test_fit_rows_without_time_offset_give_epoch_in_file_time():
    rows = dict(summary.fit_rows(replace(RESULT, time_offset=None), CANDIDATE))
    assert rows["Epoch"] == "1501.2345 ± 0.0012" and not {"BJD", "Next transit"} & rows.keys()


def test_single_transit_has_no_period():
    single = replace(
        CANDIDATE,
        ephemeris=replace(CANDIDATE.ephemeris, period=float("nan")),
        fit=replace(CANDIDATE.fit, period_days=Value()),
    )
    assert summary.key_figures(RESULT, single)[0] == "single transit"
    assert not {"Period", "Next transit"} & dict(summary.fit_rows(RESULT, single)).keys()


def test_values_from_assumed_star_are_marked():
    assert summary.key_figures(ASSUMED, CANDIDATE)[3] == "~9.6 R⊕"
    assert dict(summary.fit_rows(ASSUMED, CANDIDATE))["Radius"] == "9.6 ± 0.4 R⊕ (star assumed)"
    assert dict(summary.star_rows(ASSUMED)) == STAR_ROWS | {"Radius": "1.25 R☉ (assumed)"}


def test_star_rows_print_known_values_only():
    assert dict(summary.star_rows(RESULT)) == STAR_ROWS
    result = replace(RESULT, star=replace(STAR, mag=float("nan"), ra=float("nan")))
    assert STAR_ROWS.keys() - dict(summary.star_rows(result)).keys() == {"Magnitude", "RA, Dec"}


@pytest.mark.parametrize(
    ("segment_count", "expected"), [(3, "TESS s1, s2, s3"), (4, "TESS s1 … s4 (4)")]
)
def test_star_rows_abbreviate_many_segments(segment_count, expected):
    segments = [Segment(f"s{n}", "a.fits", "", 0, 1) for n in range(1, segment_count + 1)]
    segments.append(Segment("b.csv", "/data/b.csv", "", 0, 1))
    assert dict(summary.star_rows(replace(RESULT, segments=tuple(segments))))["Data"] == expected


def test_score_rows_print_each_classifier():
    assert dict(summary.score_rows(RESULT, CANDIDATE)) == SCORE_ROWS
    result = replace(RESULT, sidra_class="unknown", sidra_probability=float("nan"))
    assert summary.score_rows(result, CANDIDATE)[-1] == ("SIDRA", "unknown")


def test_checks_are_ordered_failed_then_not_run_then_passed():
    checks = (Check("size", "pass"), Check("gaps", "could not run"), Check("shape", "fail"))
    ordered = summary.ordered_checks(replace(CANDIDATE, checks=checks))
    assert [check.name for check in ordered] == ["shape", "gaps", "size"]


@pytest.mark.parametrize("error", [0.0, float("nan")])
def test_value_without_error_has_fixed_precision(error):
    assert summary.measured(Value(1234.5678, error), "K") == "1,234.6 K"
    assert summary.measured(Value(1234.5678, error), offset=2457000) == "2458234.56780"
