"""A candidate in words and numbers. Rows are (name, text)."""

from math import floor, isfinite, log10
from time import time

from dtvet.results import Candidate, Check, StarResult, Value
from dtvet.vetting.predict import next_transits

type Rows = list[tuple[str, str]]
UNKNOWN = "–"
VERDICTS = {"PC": "planet candidate", "FP": "false positive", "FA": "false alarm"}
SCORES = {
    "score": "dtvet score",
    "score_dtarps": "DTARPS",
    "score_ngts_wd": "NGTS, with depth",
    "score_ngts_nd": "NGTS, no depth",
    "som_theta1": "SOM θ1",
}
_UNIX_EPOCH_JD = 2440587.5


def number(value: float, form: str, unit: str = "") -> str:
    return f"{value:{form}} {unit}".strip() if isfinite(value) else UNKNOWN


def measured(found: Value, unit: str = "", offset: float | None = None) -> str:
    """A value to the precision of its error. With an offset it is a date, and has no commas."""
    value, error = found.value + (offset or 0.0), found.error
    if not isfinite(value):
        return UNKNOWN
    if not (isfinite(error) and error > 0):
        return number(value, ".5f" if offset is not None else ",.5g", unit)
    digits = min(max(0, -floor(log10(error / 3))), 7)
    form = f"{',' if offset is None else ''}.{digits}f"
    return f"{value:{form}} ± {error:{form}} {unit}".strip()


def title(result: StarResult, candidate: Candidate) -> str:
    count = max(len(result.candidates), candidate.number)
    return result.star_id + (f"  ·  {candidate.number} of {count}" if count > 1 else "")


def key_figures(result: StarResult, candidate: Candidate) -> list[str]:
    fit = candidate.fit
    assumed = "~" if "radius" in result.star.assumed else ""
    return [
        "single transit" if candidate.ephemeris.single else f"P {fit.period_days.value:.5f} d",
        number(fit.depth_ppm.value, ",.0f", "ppm"),
        number(fit.duration_hours.value, ".2f", "h"),
        assumed + number(fit.radius_earth.value, ".1f", "R⊕"),
        "S/N " + number(fit.snr, ".1f"),
    ]


def headline(result: StarResult, candidate: Candidate) -> str:
    return "    ".join([title(result, candidate), *key_figures(result, candidate)])


def star_rows(result: StarResult) -> Rows:
    star = result.star

    def text(name: str, form: str, unit: str = "") -> str:
        return number(getattr(star, name), form, unit) + " (assumed)" * (name in star.assumed)

    names = [each.name for each in result.segments if not each.source.endswith(each.name)]
    data = ", ".join(names) if len(names) < 4 else f"{names[0]} … {names[-1]} ({len(names)})"
    rows = [
        ("Radius", text("radius", ".2f", "R☉")),
        ("Mass", text("mass", ".2f", "M☉")),
        ("Teff", text("teff", ",.0f", "K")),
        ("log g", text("logg", ".2f")),
        ("Magnitude", text("mag", ".2f")),
        ("RA, Dec", f"{star.ra:.4f}, {star.dec:+.4f}" if isfinite(star.ra) else UNKNOWN),
        ("Data", f"{result.survey} {data}".strip()),
    ]
    return [row for row in rows if row[1] != UNKNOWN]


def fit_rows(result: StarResult, candidate: Candidate) -> Rows:
    fit, offset = candidate.fit, result.time_offset
    assumed = " (star assumed)" if "radius" in result.star.assumed else ""
    rows = [
        ("Period", measured(fit.period_days, "d")),
        ("Epoch" if offset is None else "BJD", measured(fit.epoch, offset=offset or 0.0)),
        ("Duration", measured(fit.duration_hours, "h")),
        ("Depth", measured(fit.depth_ppm, "ppm")),
        ("Radius", measured(fit.radius_earth, "R⊕") + assumed),
        ("Rp/R*", measured(fit.radius_ratio)),
        ("Impact", measured(fit.impact)),
        ("a/R*", measured(fit.a_over_rstar)),
        ("Insolation", measured(fit.insolation_earth, "S⊕")),
        ("Teq", measured(fit.temperature_k, "K")),
    ]
    if offset is not None:
        now = time() / 86400 + _UNIX_EPOCH_JD - offset
        rows += [("Next transit", measured(at, offset=offset)) for at in next_transits(fit, now, 1)]
    rows.append(("Found by", ", ".join(candidate.found_by)))
    return [row for row in rows if row[1] != UNKNOWN]


def score_rows(result: StarResult, candidate: Candidate) -> Rows:
    rows = [(text, number(getattr(candidate.scores, name), ".3f")) for name, text in SCORES.items()]
    sidra = f"{result.sidra_class} {number(result.sidra_probability, '.2f')}"
    return [*rows, ("SIDRA", sidra.removesuffix(f" {UNKNOWN}"))]


def ordered_checks(candidate: Candidate) -> list[Check]:
    """Failures, then the tests that could not run, then passes."""
    order = ("fail", "could not run", "pass")
    return sorted(candidate.checks, key=lambda check: order.index(check.status))
