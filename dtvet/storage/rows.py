"""What a result puts in the stored columns, including those that only dtvet reads."""

import re
from math import inf, nan

import numpy as np

from dtvet.results import Candidate, Correction, StarResult
from dtvet.storage.column_chunks import Row
from dtvet.storage.columns import SEPARATOR

#: How many of a candidate's strongest events the batch compares between stars.
EVENTS = 4

_VALUES = (
    *("period_days", "duration_hours", "depth_ppm", "radius_earth", "radius_ratio", "impact"),
    *("a_over_rstar", "insolation_earth", "temperature_k"),
)


def star_order(star_id: str) -> tuple[str, float]:
    """A key under which TIC 9 comes before TIC 10."""
    numbered = re.match(r"(\D*)(\d{1,300})", star_id)
    return (numbered[1], float(numbered[2])) if numbered else (star_id, -inf)


def time_system(offset: float | None) -> str:
    return "file's own time" if offset is None else "BJD"


def star_row(result: StarResult) -> Row:
    star, offset = result.star, result.time_offset or 0.0
    prefix, number = star_order(result.star_id)
    scores = [c.scores.score for c in result.candidates if not np.isnan(c.scores.score)]
    return {
        "present": 1.0,
        "star_id": result.star_id,
        "star_prefix": prefix,
        "star_number": number,
        "source": result.source,
        "sidra_class": result.sidra_class,
        "sidra_probability": result.sidra_probability,
        "n_candidates": len(result.candidates),
        "score": max(scores, default=nan),
        **{f"star_{key}": getattr(star, key) for key in ("teff", "logg", "radius", "mass", "mag")},
        "ra": star.ra,
        "dec": star.dec,
        "star_assumed": SEPARATOR.join(star.assumed),
        "radius_assumed": float("radius" in star.assumed),
        "survey": result.survey,
        "field": result.segments[0].field if result.segments else "",
        "segments": SEPARATOR.join(segment.name for segment in result.segments),
        "n_points": result.n_points,
        "time_system": time_system(result.time_offset),
        "notes": f"{SEPARATOR} ".join(result.notes),
        "time_offset": offset,
        "start": result.start + offset,
        "end": result.end + offset,
    }


def candidate_row(result: StarResult, candidate: Candidate, found: Candidate) -> Row:
    """`found` is the same candidate before any correction."""
    fit, scores, offset = candidate.fit, candidate.scores, result.time_offset or 0.0
    peaks = [candidate.features.get(f"bls_period_{rank}", nan) for rank in range(1, 6)]
    return {
        "present": 1.0,
        "candidate": candidate.number,
        **{name: getattr(fit, name).value for name in _VALUES},
        **{f"{name}_err": getattr(fit, name).error for name in _VALUES},
        "epoch_bjd": fit.epoch.value + offset,
        "epoch_bjd_err": fit.epoch.error,
        "snr": fit.snr,
        "n_transits": fit.n_transits,
        **vars(scores),
        "som_cell": scores.som_cell if scores.som_cell >= 0 else nan,
        "own_verdict": candidate.verdict,
        "own_failed": SEPARATOR.join(candidate.failed_tests),
        "found_by": SEPARATOR.join(candidate.found_by),
        "bls_periods_days": SEPARATOR.join(f"{np.float32(p):.6g}" for p in peaks if p > 0),
        "corrected": _changes(candidate.correction),
        "found_period": found.ephemeris.period,
        "found_epoch": found.ephemeris.epoch + offset,
        "found_duration": found.ephemeris.duration,
        **_events(result, candidate),
    }


def _changes(correction: Correction) -> str:
    changes = {
        "ephemeris": correction.ephemeris is not None,
        "mask": bool(correction.masked),
        "detrend": correction.detrend_days is not None,
    }
    return SEPARATOR.join(name for name, changed in changes.items() if changed)


def _events(result: StarResult, candidate: Candidate) -> Row:
    """The strongest events' times and shares of the squared S/N, and the strongest one's field."""
    power = np.fmax(candidate.event_snr, 0) ** 2
    total = power.sum()
    order = np.argsort(-power, kind="stable")[: EVENTS if 0 < total < inf else 0]
    times = candidate.event_times[order]
    strongest = times[0] if times.size else candidate.ephemeris.epoch
    begun = [segment.field for segment in result.segments if segment.start <= strongest]
    row: Row = {"event_field": (begun[-1] if begun else "") or result.survey}
    for rank in range(EVENTS):
        seen = rank < order.size
        row[f"event_time{rank}"] = times[rank] + (result.time_offset or 0.0) if seen else nan
        row[f"event_share{rank}"] = power[order[rank]] / total if seen else 0.0
    return row
