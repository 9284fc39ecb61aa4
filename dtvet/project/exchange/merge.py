"""Merging other people's labels: planned in memory, then saved or undone as one transaction."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from dtvet.errors import DtvetError, InputError
from dtvet.io.access import require_access
from dtvet.project.annotations.agreement import Agreement, compute_agreement
from dtvet.project.annotations.undo import Command, CommandKind
from dtvet.project.exchange.history_import import propose_history
from dtvet.project.exchange.label_import import propose_table
from dtvet.project.exchange.merge_plan import MergeOptions, Source, SourcePlanner, is_filed_under
from dtvet.project.exchange.merge_report import (
    SourceReport,
    collect_values,
    list_changes,
    list_correction_changes,
)
from dtvet.project.exchange.proposal import Proposal
from dtvet.project.exchange.unpacking import is_pack, read_pack_history
from dtvet.project.project import Project, is_project
from dtvet.storage import backups, files, history
from dtvet.storage.entries import (
    MERGE,
    UNMERGE,
    Entry,
    MergeSource,
    normalise_name,
)
from dtvet.storage.foreign_history import read_foreign
from dtvet.storage.schemas.labels import decode_sources, encode_sources

#: The key of MergeSource.vetters for the name that the user gave. No vetter has this name.
_GIVEN_VETTER = ""
_REVISE_HINT = "If that is one person, undo this merge and repeat it with --revise."


class MergePlan(NamedTuple):
    """What a merge would do to the project as it was at `last_seq`."""

    paths: Sequence[str | Path]
    options: MergeOptions
    last_seq: int
    entries: list[Entry]
    sources: list[MergeSource]
    reports: list[SourceReport]  # of the sources that could be read
    errors: list[DtvetError]  # of the others
    disputed_count: int  # candidates in the whole project, afterwards
    agreement: Agreement

    @property
    def correction_count(self) -> int:
        return sum(report.correction_count for report in self.reports)

    def format_summary(self) -> str:
        lines = [line for report in self.reports for line in (report.path, *report.format_lines())]
        lines += self.agreement.format_lines()
        if self.disputed_count:
            lines.append(
                f"Candidates in dispute: {self.disputed_count:,}. They come first in the queue."
            )
        return "\n".join(lines)


def plan_merge(
    project: Project, paths: Sequence[str | Path], vetter: str | None = None, revise: bool = False
) -> MergePlan:
    """Plan the merge of projects, packs, history files or tables. This writes nothing.

    `vetter` and `revise` are those of MergeOptions. Any thread may call.
    """
    view = project.snapshot()
    options = MergeOptions(None if vetter is None else normalise_name(vetter), revise)
    earlier_sources = history.list_merged_sources(view.annotations.path)
    entries, sources, reports, errors = [], [], [], []
    for given in paths:
        try:
            source_entries, source, report = _plan_source(view, given, options, earlier_sources)
        except DtvetError as error:
            errors.append(error)
            continue
        entries += source_entries
        sources.append(source)
        earlier_sources.append(source)
        reports.append(report)
    disputed_count = int(view.candidates.column("disputed").sum())
    agreement = compute_agreement(view.candidates)
    last_seq = view.annotations.last_seq
    return MergePlan(
        paths, options, last_seq, entries, sources, reports, errors, disputed_count, agreement
    )


def apply_merge(project: Project, plan: MergePlan) -> MergePlan:
    """Save a merge as one undoable step, and return the plan that was saved.

    That is a new plan if the same stars were annotated, or another merge made, in the meantime.
    """
    while True:
        try:
            merge_uid = _save(project, plan)
            break
        except history.ConflictError:
            plan = plan_merge(project, plan.paths, *plan.options)

    def undo() -> tuple[int, ...]:
        _void(project, merge_uid)
        return ()

    def redo() -> tuple[int, ...]:
        nonlocal merge_uid
        merge_uid = _save(project, plan._replace(last_seq=project.annotations.last_seq))
        return ()

    def is_reverted() -> bool:
        return all(e.merge_uid != merge_uid for e in project.annotations.iterate_entries())

    if plan.entries:
        command = Command("merge", undo, redo, kind=CommandKind.MERGE, is_reverted=is_reverted)
        project.undo_stack.push(command)
    return plan


def read_last_merge(project: Project) -> list[Entry]:
    """Return the entries of the newest merge that still holds. The first lists its sources."""
    entries = history.read(project.annotations.path)
    merge_uids = {entry.merge_uid for entry in entries if entry.kind not in (MERGE, UNMERGE)}
    merges = [entry for entry in entries if entry.kind == MERGE and entry.merge_uid in merge_uids]
    if not merges:
        raise DtvetError(f"{project.path}: there is no merge to undo")
    return [entry for entry in entries if entry.merge_uid == merges[-1].merge_uid]


def undo_last_merge(project: Project) -> list[MergeSource]:
    """Undo the newest merge that still holds, from any session, and return its sources."""
    record = read_last_merge(project)[0]
    _void(project, record.merge_uid)
    return decode_sources(record.value)


def _void(project: Project, merge_uid: str) -> None:
    project.annotations.append([Entry(project.vetter, UNMERGE, "", "", merge_uid=merge_uid)])
    project.refresh()


def _save(project: Project, plan: MergePlan) -> str:
    """Return the merge's uid. Raises ConflictError if the plan is outdated."""
    tables = [source for source in plan.sources if source.digest]
    known_tables = history.list_merged_sources(project.annotations.path)
    if not plan.entries and all(table in known_tables for table in tables):
        return ""
    merge_uid, star_ids = history.create_uid(), {entry.star_id for entry in plan.entries}
    record = Entry(project.vetter, MERGE, encode_sources(plan.sources), "")
    backups.back_up(project.path, plan.last_seq, force=True)
    history.append(
        project.annotations.path,
        [entry._replace(merge_uid=merge_uid) for entry in (record, *plan.entries)],
        plan.last_seq,
        lambda other: other.kind in (MERGE, UNMERGE) or other.star_id in star_ids,
    )
    project.refresh()
    return merge_uid


def _plan_source(
    view: Project, given: str | Path, options: MergeOptions, earlier_sources: Sequence[MergeSource]
) -> tuple[list[Entry], MergeSource, SourceReport]:
    path = Path(given).resolve()
    name = path.parent.name if path.name == history.FILE else path.stem
    source, digest = Source(normalise_name(name.strip() or "source"), history.create_uid(), {}), ""
    if (foreign_entries := _read_history(path)) is not None:
        proposal: Proposal = propose_history(view, foreign_entries)
    else:
        digest = files.compute_digest(path)
        source, options = _identify_table(path, digest, source, options, earlier_sources)
        proposal = propose_table(view, path, source, options)
        is_named = options.vetter or source.default_vetter in proposal.named_vetters
        is_copy = any(other.digest == digest for other in earlier_sources)
        source = source._replace(is_anonymous=not (is_named or is_copy))
    planner = SourcePlanner(view, source, proposal.entries, options)
    if options.vetter is not None and (earlier_name := planner.find_earlier_name()):
        raise InputError(
            path,
            f"it is already merged under “{earlier_name}”, so its labels would count twice as "
            f"“{options.vetter}”. Undo that merge first, with --undo",
        )
    before = collect_values(view)
    edits = [
        entry._replace(uid=history.create_uid(), source_id=source.source_id)
        for entry in proposal.edits
    ]
    view.annotations.add_to_tables(edits)
    plan = planner.plan()
    entries = view.annotations.iterate_entries()
    was_merged = any(e.merge_uid and e.vetter in plan.renamed.values() for e in entries)
    report = SourceReport(
        path=str(given),
        changes=[*list_changes(view, before), *list_correction_changes(view, plan.entries)],
        renamed=plan.renamed,
        skipped=plan.skipped,
        absent_count=proposal.absent_count,
        rejections=proposal.rejections,
        notes=[*[_REVISE_HINT] * (was_merged and not options.revise), *proposal.notes],
    )
    vetters = {**source.vetters, **plan.vetters}
    return (
        [*edits, *plan.entries],
        MergeSource(source.source_id, str(path), digest, vetters),
        report,
    )


def _read_history(path: Path) -> list[Entry] | None:
    """Return the entries of a project, a pack or a history file, or None for any other file."""
    require_access(path)
    if path.is_dir():
        if not is_project(path):
            raise InputError(path, "this directory is not a dtvet project")
        return read_foreign(path / history.FILE)
    if not path.is_file():
        raise InputError(path, "there is no such file")
    if path.suffix == ".sqlite":
        return read_foreign(path)
    return read_pack_history(path) if is_pack(path) else None


def _identify_table(
    path: Path, digest: str, new: Source, options: MergeOptions, sources: Sequence[MergeSource]
) -> tuple[Source, MergeOptions]:
    """Return a table's identity, and `options` with the vetter that it was last merged under."""
    earlier = _find_table(path, digest, options.vetter, sources)
    # A renamed table keeps the vetter that was named after it.
    paths = (s.path for s in sources if earlier and s.source_id == earlier.source_id)
    default_vetter = normalise_name(Path(next(paths, path)).stem.strip() or new.name)
    vetters = dict(earlier.vetters) if earlier else {}
    if vetter := options.vetter or vetters.get(_GIVEN_VETTER):
        vetters[_GIVEN_VETTER] = vetter
    source_id = earlier.source_id if earlier else new.source_id
    return Source(new.name, source_id, vetters, default_vetter), options._replace(vetter=vetter)


def _find_table(
    path: Path, digest: str, vetter: str | None, sources: Sequence[MergeSource]
) -> MergeSource | None:
    """Return the last merge of this table: one with the same path, or else the same content."""
    tables = [source for source in reversed(sources) if source.digest]
    if vetter is not None:  # another person's table may have been saved over an earlier one
        tables = [
            s
            for s in tables
            if s.digest == digest or any(is_filed_under(n, vetter) for n in s.vetters.values())
        ]
    same_path = next((source for source in tables if source.path == str(path)), None)
    # Two files that both exist are two people's, even if those agree on every row.
    moved = (s for s in tables if s.digest == digest and not Path(s.path).exists())
    return same_path or next(moved, None)
