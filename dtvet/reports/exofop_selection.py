"""Which candidates go into an ExoFOP upload, with which disposition, and why the others do not."""

from collections import defaultdict
from collections.abc import Iterable
from dataclasses import dataclass
from math import isnan

from dtvet.reports.exofop_objects import (
    EXOFOP_NAME,
    MATCH_COLUMNS,
    CandidateRow,
    KnownObject,
    Match,
    ObjectIndex,
    get_ephemeris,
)
from dtvet.storage.columns import SEPARATOR
from dtvet.vetting.matching_known import period_ratio

#: The columns that `decide_rows` reads.
DECISION_COLUMNS = (
    *MATCH_COLUMNS,
    *("candidate", "status", "label", "verdict", "snr", "disputed", "vetter"),
    *("known_object", "ephemeris_source"),
)


@dataclass(eq=False)
class Decision:
    id: int
    row: CandidateRow
    matches: list[Match]
    omission_reason: str = ""  # "" if the row is written

    @property
    def name(self) -> str:
        return format_candidate_name(self.row["star_id"], self.row["candidate"])

    @property
    def known(self) -> KnownObject | None:
        """The matched TOI, or else CTOI. None for a new candidate."""
        objects = _get_exofop_objects(self.matches)
        return objects[0] if objects else None

    @property
    def is_planet(self) -> bool:
        return bool(self.row["label"] != "binary")

    @property
    def disposition(self) -> str:
        if not self.is_planet:
            return "FP"
        return "CP" if any(match.known.is_confirmed for match in self.matches) else "PC"


def format_candidate_name(star_id: str, number: float) -> str:
    return f"{star_id} candidate {number:.0f}"


def get_label_omission_reason(status: str, label: str, verdict: str) -> str:
    """Return why a row has no disposition whatever it matches, or ""."""
    if status == "lost":
        return "its status is lost: the current results do not have this signal"
    if not label:
        return "" if verdict == "PC" else f"it has no label, and its verdict is {verdict}"
    return "" if label in ("planet", "binary") else f"the label {label} is not a disposition"


def decide_rows(rows: Iterable[tuple[int, CandidateRow]], index: ObjectIndex) -> list[Decision]:
    """Decide on (id, row) pairs for which `get_label_omission_reason` returns ""."""
    decisions = [Decision(id_, row, index.find_matches(row)) for id_, row in rows]
    for decision in decisions:
        if decision.matches:
            decision.omission_reason = _get_known_omission_reason(decision)
        else:
            decision.omission_reason = _get_new_omission_reason(decision, index)
    _omit_conflicts(decisions)
    _omit_duplicates(decisions)
    return decisions


def _get_exofop_objects(matches: list[Match]) -> list[KnownObject]:
    """Return the matched TOIs, or else CTOIs: one for each name, from the latest table."""
    for catalogue in ("TOI", "CTOI"):
        objects = [match.known for match in matches if match.known.catalogue == catalogue]
        objects.sort(key=lambda known: known.has_status)
        if objects:
            return list({known.target or known.signal.name: known for known in objects}.values())
    return []


def _get_new_omission_reason(decision: Decision, index: ObjectIndex) -> str:
    row = decision.row
    if not decision.is_planet:
        return "it is labelled binary, and matches no TOI or CTOI"
    # A pack keeps its matches but not its catalogues.
    if names := [n for n in (row["star_id"], *row["known_object"].split(SEPARATOR)) if _is_toi(n)]:
        return f"it is known as {names[-1]}, which is not in the project's catalogues"
    for vetter in row["vetter"].split(SEPARATOR):
        if path := index.unreadable_tables.get(vetter):
            return (
                f"its label is from {path}, which is unreadable; add the TOI table as a catalogue"
            )
    if row["ephemeris_source"] not in ("", row["star_id"]):
        return f"its signal comes from {row['ephemeris_source']}"
    return ""


def _is_toi(name: str) -> bool:
    return EXOFOP_NAME.match(name) is not None


def _get_known_omission_reason(decision: Decision) -> str:
    row, matches, known = decision.row, decision.matches, decision.known
    objects = [match.known for match in matches]
    names = " and ".join(dict.fromkeys(map(str, objects)))
    if all(match.kind == "neighbour" for match in matches):
        return f"it has the ephemeris of {names}, on a nearby star"
    if not any(match.kind == "exact" for match in matches):
        if isnan(row["period_days"]):
            return f"it is a single transit of {names}"
        return f"it is a harmonic, an alias or another phase of {names}"
    if row["verdict"] == "FA":
        return f"its verdict is FA, so it is not a detection of {names}"
    if known is None or not known.target:
        return f"it is {names}, which has no TOI or CTOI number in the project's tables"
    if len(_get_exofop_objects(matches)) > 1:
        return f"it matches more than one object: {names}"
    if known.promoted_to:
        return f"{known} is now TOI {known.promoted_to}, which the project's tables do not match"
    if not known.has_status:
        return f"the disposition of {known} is unknown; add its table as a catalogue"
    if known.has_conflicting_dispositions:
        return f"the TESS disposition of {known} is {known.tess_disposition}"
    if decision.is_planet:
        is_ruled_out = any(each.signal.ruled_out for each in objects)
        return f"a planet would contradict {names}" if is_ruled_out else ""
    if any(each.is_confirmed for each in objects):
        return f"the label binary would contradict the confirmed planet {names}"
    if row["disputed"] == 1:
        return f"the vetters disagree about {known}; set a final disposition"
    return ""


def _omit_conflicts(decisions: list[Decision]) -> None:
    """Omit every row of an object that one row calls a planet and another a binary."""
    groups: dict[str, list[Decision]] = defaultdict(list)
    for decision in decisions:
        for known in _get_exofop_objects(decision.matches):
            groups[known.target or known.signal.name].append(decision)
    for target, group in groups.items():
        for decision in group:
            opposed = [other for other in group if other.is_planet != decision.is_planet]
            if opposed and not decision.omission_reason:
                decision.omission_reason = (
                    f"{opposed[0].name} is also {target}, and has the opposite disposition"
                )


def _omit_duplicates(decisions: list[Decision]) -> None:
    """Of several rows of one object, keep a labelled one, and then the one with the highest S/N."""
    written: dict[str, list[Decision]] = defaultdict(list)  # by known target, or else by star
    for decision in sorted(decisions, key=_compute_priority, reverse=True):
        if decision.omission_reason:
            continue
        known = decision.known
        group = written[known.target if known else decision.row["star_id"]]
        originals = [other for other in group if known or _is_alias(decision.row, other.row)]
        if originals:
            decision.omission_reason = f"it is the same object as {originals[0].name}"
        else:
            group.append(decision)


def _compute_priority(decision: Decision) -> tuple[bool, float]:
    snr = decision.row["snr"]
    return bool(decision.row["label"]), 0.0 if isnan(snr) else snr


def _is_alias(row: CandidateRow, other: CandidateRow) -> bool:
    period, epoch, baseline = other["period_days"], other["epoch_bjd"], row["end"] - row["start"]
    return period_ratio(get_ephemeris(row), baseline, period, epoch) is not None
