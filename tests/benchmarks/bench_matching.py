"""The batch's tests on a million unrelated candidates, where every flag is raised by chance."""

from time import process_time

import numpy as np

from dtvet.vetting.matching_crowds import shared_events, shared_periods
from dtvet.vetting.matching_ephemerides import match_ephemerides
from dtvet.vetting.thresholds import defaults
from tests.benchmarks.timing import Figure
from tests.fakesky import unrelated

COUNT = 1_000_000


def measure():
    for eclipses in (0.05, 1.0):
        signals = unrelated(COUNT, 24, eclipses=eclipses)  # all on one TESS camera
        start = process_time()
        found = match_ephemerides(signals)
        what = f"ephemeris matching, 1,000,000 candidates, {eclipses:.0%} of them eclipses"
        yield Figure(what, process_time() - start, "s", "< 60")
        flagged = (found.chance < defaults()["ephemeris_match"]) & found.convincing
        yield Figure("  flagged by chance", (flagged & found.other_is_source).sum(), "")
    field = np.zeros(COUNT, int)
    times = np.random.default_rng(0).uniform(0, 27, (COUNT, 4))
    start = process_time()
    periods = shared_periods(signals.period, signals.star, field)
    events = shared_events(times, np.full(times.shape, 0.25), signals.star, field)
    yield Figure("shared periods and events, 1,000,000 candidates", process_time() - start, "s")
    flagged = (periods.chance < defaults()["shared_period"]) | (events > 0)
    yield Figure("  flagged by chance", flagged.sum(), "", "0")
