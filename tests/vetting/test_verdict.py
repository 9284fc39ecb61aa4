"""The verdict rules of docs/vetting.md, on both sides of each limit."""

from math import nan

import numpy as np
import pytest

from dtvet.results import Candidate, Check, Scores
from dtvet.vetting.verdict import verdict, with_scores

OVERRULED = ("significance", "uniqueness", "single_event", "event_consistency", "sinusoid", "shape")


def make_features(snr, depth=0.001, redness=1.0):
    return {"vet_significance": snr, "vet_depth": depth, "vet_redness": redness}


def compute_verdict(failed_names, snr, score=0.5, **features):
    checks = [Check(name, "fail", 5.0) for name in failed_names.split()]
    checks += [Check("score", "fail" if score < 0.4 else "pass", score)]
    checks += [Check("aperture", "could not run"), Check("background", "pass", 1.0)]
    return verdict(checks, make_features(snr, **features))


@pytest.mark.parametrize(
    ("failed_names", "snr", "score", "expected"),
    [
        ("", 0.1, 0.5, "PC"),
        ("", 0, 0.99, "FA"),
        ("", nan, 0.99, "FA"),
        ("odd_even", 7, 0.5, "FP"),
        ("odd_even", 7, 0.1, "FP"),
        ("odd_even shape", 14.9, 0.5, "FA"),
        ("shape", 14.9, 0.5, "FA"),
        ("shape", 15, 0.5, "FP"),
        ("", 9.9, 0.1, "FA"),
        ("", 10, 0.1, "FP"),
        ("single_event", 100, 0.5, "FA"),
        ("sinusoid", 100, 0.5, "FA"),
        ("gaps", 100, 0.5, "FA"),
        ("momentum_dumps", 100, 0.5, "FA"),
        ("gaps", 8, 0.99, "FA"),
        ("asymmetry", 8, 0.99, "FA"),
        ("duration", 8, 0.99, "FA"),
        ("shape secondary", 8, 0.99, "FP"),
    ],
)
def test_verdict_follows_failed_checks_and_snr(failed_names, snr, score, expected):
    assert compute_verdict(failed_names, snr, score) == expected


@pytest.mark.parametrize("name", OVERRULED)
def test_high_score_overrules_checks_of_detrended_flux(name):
    assert (compute_verdict(name, 8, 0.89), compute_verdict(name, 8, 0.9)) == ("FA", "PC")


@pytest.mark.parametrize(
    ("failed_names", "depth", "redness", "expected"),
    [
        ("sinusoid odd_even", 0.0101, 6.3, "FP"),
        ("sinusoid odd_even", 0.0099, 6.3, "FA"),
        ("sinusoid odd_even", 0.0101, 6.2, "FA"),
        ("sinusoid", 0.0101, 6.3, "FA"),
        ("sinusoid odd_even significance", 0.0101, 6.3, "FA"),
    ],
)
def test_deep_dip_with_second_star_is_false_positive(failed_names, depth, redness, expected):
    assert compute_verdict(failed_names, 8, depth=depth, redness=redness) == expected


@pytest.mark.parametrize(
    ("score", "status", "note", "expected"),
    [
        (0.8, "pass", "", "PC"),
        (0.6, "fail", "", "FP"),
        (0.0, "fail", "", "FP"),
        (nan, "could not run", "no model was used", "PC"),
    ],
)
def test_with_scores_replaces_the_score_check_and_the_verdict(score, status, note, expected):
    checks = (Check("score", "fail", 0.1, 0.4), Check("shape", "pass", 0.1, 0.45))
    candidate = Candidate(1, None, (), None, checks, make_features(12), np.ones(20), np.ones(20))
    scores = Scores(score, score_dtarps=0.75)
    result = with_scores(candidate, scores, {"score": 0.7})
    kept, added = result.checks
    assert (kept, result.scores, result.verdict) == (checks[1], scores, expected)
    assert (added.name, added.status, added.threshold, added.note) == ("score", status, 0.7, note)
