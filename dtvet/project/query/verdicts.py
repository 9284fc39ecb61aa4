"""The batch's tests: their outcomes from the stored columns, and their say in the verdict."""

from collections.abc import Mapping
from dataclasses import replace
from math import isnan
from typing import Any

from dtvet.results import Check
from dtvet.storage import column_chunks
from dtvet.storage.column_chunks import Row
from dtvet.storage.columns import MATCH_OUTCOMES, MATCHES
from dtvet.storage.database import Connection
from dtvet.storage.store import Record
from dtvet.vetting.checks import judge

#: Each test, and the stored column that holds its value.
VALUES = {
    "shared_period": "shared_period_chance",
    "shared_events": "shared_events",
    "ephemeris_match": "source_chance",
    "known_object": "known_false",
    "neighbours": "neighbour_hosts",
}

_WHY_NOT = {
    "shared_period": "it needs a period, and at least seven stars in the field",
    "shared_events": "it needs at least seven stars in the field",
    "ephemeris_match": "it needs a period and the star's position",
    "known_object": "no catalogue has been added",
    "neighbours": "it needs a list of neighbours here, and the star's position and magnitude",
}


def final_verdict(own: Any, batch_failed: str) -> Any:
    """Of the batch's tests, only a match to a likelier source overrules the star's own data."""
    return "FP" if own == "PC" and "ephemeris_match" in batch_failed else own


def with_batch_checks(db: Connection, record: Record, thresholds: Mapping[str, float]) -> Record:
    candidates = []
    for id_, candidate in zip(record.ids, record.result.candidates, strict=True):
        row = column_chunks.read_row(db, "candidates", id_, (*MATCHES, *MATCH_OUTCOMES))
        checks = (*candidate.checks, *(_check(name, row, thresholds) for name in VALUES))
        verdict = final_verdict(candidate.verdict, row["batch_failed"])
        candidates.append(replace(candidate, checks=checks, verdict=verdict))
    return replace(record, result=replace(record.result, candidates=tuple(candidates)))


def _check(name: str, row: Row, thresholds: Mapping[str, float]) -> Check:
    value = float(row[VALUES[name]])
    if isnan(value):
        why = _WHY_NOT[name] if row["compared"] == 1 else "the stars are yet to be compared"
        return judge(name, value, thresholds, why)
    return judge(name, value, thresholds, _detail(name, row))


def _detail(name: str, row: Row) -> str:
    if name == "shared_period" and row["shared_period_stars"] > 0:
        return f"other stars at this period: {row['shared_period_stars']:.0f}"
    if name == "ephemeris_match" and row["ephemeris_match"]:
        return (
            f"matches {row['ephemeris_match']}, {row['ephemeris_match_arcsec']:.0f}″ away; "
            f"the likely source is {row['ephemeris_source']}"
        )
    if name == "known_object" and row["known_object"]:
        ratio = row["known_period_ratio"]
        harmonic = "" if ratio == 1 or isnan(ratio) else f", at {ratio:.3g} times its period"
        return f"{row['known_object']} ({row['known_disposition'] or 'no disposition'}){harmonic}"
    return str(row["neighbours"]) if name == "neighbours" else ""
