"""From the tests, the score among them, to PC, FP or FA."""

from collections.abc import Mapping, Sequence
from dataclasses import replace

from dtvet.results import Candidate, Check, Scores, Verdict
from dtvet.vetting.checks import TESTS, judge

#: A dip this significant is an eclipse, whatever else is odd about it ...
_OBVIOUS_SNR = 15.0
#: ... unless it fails one of these.
_NOT_AN_ECLIPSE = {"single_event", "sinusoid", "gaps", "momentum_dumps"}
#: So is a dip this deep, and this far above the white noise, with a sign of a second star. A
#: contact binary's own curve counts as red noise and as a sinusoid.
_STELLAR_DEPTH, _STELLAR_SNR = 0.01, 50.0
#: And so is one this significant that fails nothing but the score.
_CLEAN_SNR = 10.0
#: These tests read the detrended flux, which is a poor witness on a variable star. The score has
#: seen their values beside the matched filter's, and overrules them when it is this high.
_WEIGHED = {"significance", "uniqueness", "single_event", "event_consistency", "sinusoid", "shape"}
_CONFIDENT = 0.9


def verdict(checks: Sequence[Check], features: Mapping[str, float]) -> Verdict:
    failed = {check.name for check in checks if check.status == "fail"}
    snr = features["vet_significance"]
    if not snr > 0:
        return "FA"
    if any(check.name == "score" and check.value >= _CONFIDENT for check in checks):
        failed -= _WEIGHED
    if not failed:
        return "PC"
    kinds = {TESTS[name].kind for name in failed - {"score"}}
    deep = features["vet_depth"] > _STELLAR_DEPTH and snr * features["vet_redness"] > _STELLAR_SNR
    stellar = deep and "FP" in kinds and "significance" not in failed
    if stellar or (snr >= _OBVIOUS_SNR and not failed & _NOT_AN_ECLIPSE):
        return "FP"
    return "FP" if "FA" not in kinds and (kinds or snr >= _CLEAN_SNR) else "FA"


def with_scores(candidate: Candidate, scores: Scores, thresholds: Mapping[str, float]) -> Candidate:
    """The candidate with these scores, and with the test of the score and the verdict to match."""
    tested = judge(
        "score", scores.score, thresholds, "" if scores.score >= 0 else "no model was used"
    )
    checks = (*(check for check in candidate.checks if check.name != "score"), tested)
    return replace(
        candidate, scores=scores, checks=checks, verdict=verdict(checks, candidate.features)
    )
