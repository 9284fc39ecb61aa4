"""The named tests: what each one means, which way it fails, and how its outcome is worded."""

from collections.abc import Mapping
from dataclasses import dataclass
from math import isnan, nan
from typing import Literal, NamedTuple

from dtvet.results import Check
from dtvet.vetting.thresholds import defaults


@dataclass(frozen=True)
class Test:
    title: str
    kind: Literal["FA", "FP"]  # what a failure suggests
    fails: Literal["above", "below"]  # the threshold
    finding: str  # the start of a sentence, with {} for the value


class Reading(NamedTuple):
    """What a test measured. Without a value, the note says why it could not run."""

    value: float = nan
    note: str = ""


# fmt: off
#: The tests that need only the star itself.
STAR_TESTS = {
    "significance": Test("Significance", "FA", "below",
        "The S/N against red noise is {}"),
    "uniqueness": Test("Uniqueness", "FA", "below",
        "The dip stands {} sigma above the other dips and rises of the fold"),
    "single_event": Test("Single event", "FA", "below",
        "Without its strongest part the signal keeps an S/N of {}"),
    "event_consistency": Test("Event consistency", "FA", "above",
        "Beyond their noise, the events' depths scatter by {} of the mean"),
    "sinusoid": Test("Sinusoid", "FA", "above",
        "A sine wave explains {} of the dip"),
    "shape": Test("Shape", "FA", "above",
        "The fold's highest rise is {} of the whole range, where a pure dip gives 0"),
    "asymmetry": Test("Asymmetry", "FA", "above",
        "The dip leans to one side by {} sigma"),
    "gaps": Test("Gaps", "FA", "above",
        "Events at the edge of a gap give {} of the signal"),
    "momentum_dumps": Test("Momentum dumps", "FA", "above",
        "Events at a momentum dump give {} of the signal"),
    "duration": Test("Duration against density", "FA", "above",
        "The dip lasts at least {} times as long as a central transit of this star"),
    "odd_even": Test("Odd/even depth", "FP", "above",
        "Odd and even depths differ by {} sigma"),
    "odd_even_timing": Test("Odd/even timing", "FP", "above",
        "Odd and even transits are out of step by {} sigma"),
    "secondary": Test("Secondary eclipse", "FP", "above",
        "The strongest other dip is {} sigma deeper than a planet's own occultation can be"),
    "ellipsoidal": Test("Ellipsoidal variation", "FP", "above",
        "Tides in the light curve need a companion of at least {} of the star's mass"),
    "v_shape": Test("V shape", "FP", "above",
        "Impact parameter plus radius ratio is at least {}"),
    "size": Test("Size", "FP", "above",
        "The companion's radius is at least {} Earth radii"),
    "implied_size": Test("Size without a stellar radius", "FP", "above",
        "About the dwarf star that the duration implies, the companion has {} Earth radii"),
    "centroid": Test("Centroid shift", "FP", "above",
        "The centroid puts the source of the dip at least {} pixels from the star"),
    "background": Test("Background", "FP", "above",
        "The background changes under the events by {} sigma"),
    "aperture": Test("Depth by aperture", "FP", "above",
        "The dip is {} sigma deeper in the larger aperture"),
    "depth_by_sector": Test("Depth by sector", "FP", "above",
        "The depth differs between sectors by {} sigma"),
    "difference_image": Test("Difference image", "FP", "above",
        "The difference image puts the source of the dip at least {} pixels from the star"),
}
#: Those, the classifier's, and the ones that compare it with its batch and with catalogues.
TESTS = STAR_TESTS | {
    "score": Test("Score", "FA", "below",
        "Weighing all the evidence together, the classifier gives a score of {}"),
    "shared_period": Test("Shared period", "FA", "below",
        "The chance that so many stars of the field share this period is {}"),
    "shared_events": Test("Shared events", "FA", "above",
        "Times at which many stars dip give {} of the signal"),
    "ephemeris_match": Test("Ephemeris match", "FP", "below",
        "The chance of so close a match with a nearby, likelier source is {}"),
    "known_object": Test("Known object", "FP", "above",
        "The catalogues hold {} matching binary or false positive"),
    "neighbours": Test("Neighbours", "FP", "above",
        "The number of listed neighbours bright enough to host the dip is {}"),
}
# fmt: on


def judge(name: str, value: float, thresholds: Mapping[str, float], note: str = "") -> Check:
    """A test's outcome. `thresholds` holds those that differ from the defaults."""
    threshold = thresholds[name] if name in thresholds else defaults()[name]
    if isnan(value):
        return Check(name, "could not run", nan, threshold, note)
    failed = value > threshold if TESTS[name].fails == "above" else value < threshold
    return Check(name, "fail" if failed else "pass", float(value), threshold, note)


def sentence(check: Check) -> str:
    """One plain sentence with the value and the threshold, or with why the test could not run."""
    if check.status == "could not run":
        return f"Could not run: {check.note}." if check.note else "Could not run."
    test = TESTS[check.name]
    detail = f" ({check.note})" if check.note else ""
    value, threshold = _number(check.value), _number(check.threshold)
    return f"{test.finding.format(value)}{detail}; the test fails {test.fails} {threshold}."


def _number(value: float) -> str:
    if abs(value) >= 100:
        return f"{value:,.0f}"
    return f"{value:.3g}" if abs(value) >= 1 else f"{value + 0.0:.2g}"
