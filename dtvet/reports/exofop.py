"""A project's planet candidates as ExoFOP's bulk-upload file."""

import re
from collections import Counter
from collections.abc import Callable
from datetime import date
from math import isfinite
from pathlib import Path
from typing import NamedTuple

from dtvet import __version__
from dtvet.errors import DtvetError
from dtvet.io import exofop
from dtvet.io.atomic import atomic_path
from dtvet.project.exchange import export
from dtvet.project.project import Project
from dtvet.reports.exofop_objects import ObjectIndex
from dtvet.reports.exofop_selection import (
    DECISION_COLUMNS,
    Decision,
    decide_rows,
    format_candidate_name,
    get_label_omission_reason,
)
from dtvet.storage.columns import SEPARATOR

type ProgressCallback = Callable[[int, int], None]

#: ExoFOP's fields, the catalogue's columns in the same units, and the stellar values they need.
_COLUMNS = {
    "period": ("period_days", ()),
    "epoch": ("epoch_bjd", ()),
    "depth": ("depth_ppm", ()),
    "duration": ("duration_hours", ()),
    "imp": ("impact", ()),
    "r_planet": ("radius_ratio", ()),
    "ar_star": ("a_over_rstar", ()),
    "radius": ("radius_earth", ("radius",)),
    "temp": ("temperature_k", ("radius", "mass", "teff")),
    "insol": ("insolation_earth", ("radius", "mass", "teff")),
}


class Upload(NamedTuple):
    rows: list[exofop.Row]
    omissions: list[str]  # one for each selected candidate that has no row
    warnings: list[str]


class UploadError(DtvetError):
    """An upload that ExoFOP would reject or misfile, or that has no rows."""

    def __init__(self, summary: str, details: list[str]) -> None:
        super().__init__(summary, details)
        self.summary, self.details = summary, details

    def __str__(self) -> str:
        return "\n  ".join([self.summary, *self.details])


def write_exofop(
    project: Project,
    ids: export.Selection,
    path: str | Path,
    tag: str = "",
    paper: str = "",
    group: str = "",
    discovery: str = "",
    progress: ProgressCallback | None = None,
) -> list[str]:
    """Write the rows of `build_upload`, and return its warnings and omissions."""
    try:
        upload = build_upload(project, ids, tag, paper, group, discovery, progress)
    except UploadError as error:
        raise UploadError(f"{path} was not written: {error.summary}", error.details) from None
    with atomic_path(path, export.protected(project, path)) as temporary:
        lines = ["|".join(exofop.FIELDS), *map(exofop.line, upload.rows)]
        temporary.write_bytes("".join(f"{line}\n" for line in lines).encode())
    if not exofop.FILE_NAME.fullmatch(Path(path).name):
        upload.warnings.append(f"rename it as in {exofop.format_file_name()} to upload it")
    return upload.warnings + upload.omissions


def build_upload(
    project: Project,
    ids: export.Selection,
    tag: str = "",
    paper: str = "",
    group: str = "",
    discovery: str = "",
    progress: ProgressCallback | None = None,
) -> Upload:
    """Return at most one row for each object, or raise UploadError if a row breaks a field rule.

    `discovery` is used for new candidates whose light curves name no survey.
    """
    snapshot, snapshot_ids = export.create_snapshot(project, ids)
    index = ObjectIndex(snapshot)
    decisions, omissions = _select_rows(snapshot, snapshot_ids.tolist(), index, progress)
    if not decisions:
        raise UploadError("none of these candidates can be uploaded", omissions)
    default_tag = f"{date.today():%Y%m%d}_USERNAME_dtvet_00001"
    shared_fields = {
        "tag": tag.strip() or default_tag,
        "paper": paper.strip(),
        "group": exofop.plain(group),
    }
    rows: list[exofop.Row] = []
    violations: list[str] = []
    new_counts: Counter[str] = Counter()
    name_words = _collect_name_words(snapshot)
    for decision in decisions:
        star_id = decision.row["star_id"]
        row = _build_row(snapshot, decision) | shared_fields
        row["notes"] = exofop.plain(_build_note(snapshot, decision, name_words), exofop.MAX_NOTE)
        if known := decision.known:
            row |= {"target": known.target, "flag": "newparams"}
            source = known.discovery
        else:
            new_counts[star_id] += 1
            number = index.get_max_number(star_id) + new_counts[star_id]
            row |= {"target": f"{star_id.replace(' ', '')}.{number:02}", "flag": "newctoi"}
            source = snapshot.candidates.value(decision.id, "survey") or discovery
        row["discovery"] = exofop.plain(source)
        rows.append(row)
        violations += [f"{decision.name}: {rule}" for rule in exofop.broken_rules(row)]
    if violations:
        raise UploadError("ExoFOP would reject or misfile these rows", violations)
    warnings = [
        f"the project has no {catalogue} table; check that no new candidate is a {catalogue}, "
        "and that its number is free"
        for catalogue in ("TOI", "CTOI")
        if new_counts and not any(k.catalogue == catalogue and k.has_status for k in index.objects)
    ]
    if not tag.strip():
        warnings.append(f"no tag was given; put your ExoFOP user name into {default_tag}")
    if any(row["flag"] == "newctoi" and "period" not in row for row in rows):
        warnings.append("a candidate without a period cannot become a TOI")
    return Upload(rows, omissions, warnings)


def _select_rows(
    snapshot: Project, ids: list[int], index: ObjectIndex, progress: ProgressCallback | None
) -> tuple[list[Decision], list[str]]:
    """Return the decisions to write, and a message for each other id."""
    table = snapshot.candidates
    names = ("star_id", "candidate", "status", "label", "verdict")
    star_ids, numbers, statuses, labels, verdicts = map(table.column, names)
    reasons = {i: get_label_omission_reason(statuses[i], labels[i], verdicts[i]) for i in ids}
    eligible_ids = [id_ for id_, reason in reasons.items() if not reason]

    def read_row(position: int, id_: int) -> tuple[int, dict[str, object]]:
        if progress is not None:
            progress(position, len(eligible_ids))
        return id_, {name: table.value(id_, name) for name in DECISION_COLUMNS}

    decisions = decide_rows((read_row(*each) for each in enumerate(eligible_ids)), index)
    reasons |= {decision.id: decision.omission_reason for decision in decisions}
    omissions = [
        f"{format_candidate_name(star_ids[id_], numbers[id_])} is left out: {reason}"
        for id_, reason in reasons.items()
        if reason
    ]
    return [decision for decision in decisions if not decision.omission_reason], omissions


def _build_row(snapshot: Project, decision: Decision) -> dict[str, str | float]:
    """Return the disposition and the fitted values that rest on no assumed value."""
    table = snapshot.candidates
    row: dict[str, str | float] = {"disp": decision.disposition, "prop_period": "0"}
    assumed = set(table.value(decision.id, "star_assumed").split(SEPARATOR))
    for field, (column, stellar_values) in _COLUMNS.items():
        if field == "epoch" and table.value(decision.id, "time_system") != "BJD":
            continue
        if assumed.isdisjoint(stellar_values) and isfinite(v := table.value(decision.id, column)):
            row[field] = v
            if isfinite(error := table.value(decision.id, f"{column}_err")):
                row[exofop.error_field(field)] = error
    return row


def _collect_name_words(snapshot: Project) -> set[str]:
    """Return the words, other than initials, of the names of the project's vetters."""
    table = snapshot.candidates
    names = {snapshot.vetter, *table.column("adjudicator")}
    names.update(name for id_ in table.annotations.rows for name in table.get_annotations(id_))
    return {word for name in names for word in _split_words(name) if len(word) > 1}


def _build_note(snapshot: Project, decision: Decision, name_words: set[str]) -> str:
    """Join the comments that name no vetter and come with no other label than the row's."""
    annotations = snapshot.candidates.get_annotations(decision.id)
    comments = [
        annotation.comment
        for _, annotation in sorted(annotations.items())
        if annotation.label in ("", decision.row["label"])
        and name_words.isdisjoint(_split_words(annotation.comment))
    ]
    verb = "Vetted" if decision.known else "Found"
    return "; ".join(dict.fromkeys(filter(None, comments))) or f"{verb} with dtvet {__version__}"


def _split_words(text: str) -> list[str]:
    return re.findall(r"[^\W\d_]+", text.casefold())
