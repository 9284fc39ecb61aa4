"""The speed of the fits and tests, and how right their values and errors are."""

from dataclasses import replace

import numpy as np

from dtvet.arrays import point_noise
from dtvet.vetting.examine import examine
from dtvet.vetting.model import transit_flux
from tests.benchmarks.timing import Figure, cpu_seconds
from tests.catalogued import giant_errors, prepared
from tests.realdata import DATA
from tests.transits import HALF_HOUR, Orbit, injected, misses, observed, sector


def measure():
    orbit, years = Orbit(ratio=0.03), np.arange(65_000) * HALF_HOUR
    geometry = (orbit.period, orbit.epoch, orbit.ratio, orbit.a_over_rstar, orbit.impact)
    ours = cpu_seconds(lambda: transit_flux(years, HALF_HOUR, *geometry))
    batman = cpu_seconds(lambda: orbit.flux(years, samples=7))
    yield Figure("transit model, against batman with 7 samples an exposure", batman / ours, "x")

    for what, time, goal in (("one sector", sector(), ""), ("65,000 points", years, "< 150")):
        curve = observed(time, orbit.flux(time))
        seconds = cpu_seconds(lambda curve=curve: examine(curve, orbit.guess), 10)
        yield Figure(f"fits, tests and features of {what}", 1e3 * seconds, "ms", goal)

    errors = giant_errors(DATA)
    for what, error in zip(("depth", "duration"), np.median(np.abs(errors), axis=0), strict=True):
        yield Figure(f"median error of {what}, {len(errors)} real giants", 100 * error, "%", "< 7")

    rng, rows = np.random.default_rng(0), []
    for path in sorted((DATA / "field" / "test").glob("*.fits")):
        host = prepared(path)
        host = replace(host, error=np.full(len(host), point_noise(host.flux)))
        curve, orbit = injected(host, rng)
        if (fit := examine(curve, orbit.guess).fit).snr > 7:
            rows.append(misses(fit, orbit))
    for name in rows[0]:
        share = 100 * np.mean([abs(row[name]) < 1 for row in rows])
        yield Figure(f"{name} within one sigma, {len(rows)} injections", share, "%", "60 to 76")
