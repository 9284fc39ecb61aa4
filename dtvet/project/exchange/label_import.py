"""A table of labels, as a proposal for a project's history."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path

from dtvet.io.cells import MISSING
from dtvet.io.label_columns import LIST_KINDS, TEXT_KINDS
from dtvet.io.labels import LabelRow, LabelTable, read_labels, split_names
from dtvet.project.annotations.rows import compute_consensus
from dtvet.project.exchange.label_placement import (
    RowError,
    RowMatcher,
    Target,
    create_blank_entries,
)
from dtvet.project.exchange.label_revisions import MergeContext, RowMerger, Statement
from dtvet.project.exchange.label_stars import collect_sources, get_star_key, resolve_stars
from dtvet.project.exchange.merge_plan import MergeOptions, Source
from dtvet.project.exchange.proposal import Proposal
from dtvet.project.project import Project
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.entries import FINAL, FLAGS, REASONS, Entry, normalise_name, split_list

_ALLOWED_ITEMS = {"flags": FLAGS, "reasons": REASONS}
_LISTED_LOCATIONS = 5


def propose_table(view: Project, path: Path, source: Source, options: MergeOptions) -> Proposal:
    return _TableImport(view, path, source, options).propose()


class _TableImport:
    """Rows are known by their index in the table."""

    def __init__(self, view: Project, path: Path, source: Source, options: MergeOptions) -> None:
        self._view, self._sources = view, collect_sources(view)
        names = view.stars.column("star_id")
        self._star_indices = {names[id_]: id_ for id_ in view.stars.stored_ids.tolist()}
        histories = [
            item for t in (view.stars, view.candidates) for item in t.annotations.histories.items()
        ]
        vetters = {entry.vetter for _, entries in histories for entry in entries}
        self._table: LabelTable = read_labels(
            path, vetters, {*self._sources, *self._sources.values()}
        )
        self._rows = self._table.rows
        if self._table.is_export:  # its lost rows may be of stars that have left the results
            self._sources = {star_id: "" for star_id, own in histories if own} | self._sources
        self._named_vetters = {name for row in self._rows for name in row.vetters}
        self._context = MergeContext(source, options, vetters | self._named_vetters, set())
        self._rejections: dict[int, str] = {}
        self._notes: dict[str, list[int]] = defaultdict(list)
        self._absent_count = 0

    def propose(self) -> Proposal:
        targets, mergers = self._match_rows()
        for merger in mergers.values():
            self._context.foreign_vetters.update(merger.list_foreign_vetters())
        statements: dict[int, list[Statement]] = {}
        for index in sorted(targets):
            try:
                if index in mergers:
                    statements[index] = mergers[index].merge()
                    for note in dict.fromkeys(mergers[index].notes):
                        self._notes[note].append(index)
                else:
                    statements[index] = self._list_statements(self._rows[index], targets[index])
            except RowError as error:
                self._rejections[index] = str(error)
        entries, edits = self._create_entries(targets, statements)
        rejections = [
            f"{self._rows[index].location}: {cause}"
            for index, cause in sorted(self._rejections.items())
        ]
        notes = [f"{self._format_locations(rows)}: {note}." for note, rows in self._notes.items()]
        notes = [*self._table.notes, *(note[0].upper() + note[1:] for note in notes)]
        return Proposal(entries, edits, self._absent_count, rejections, notes, self._named_vetters)

    def _group_by_star(self) -> dict[str, list[int]]:
        stars = resolve_stars(map(get_star_key, self._rows), self._sources)
        groups = defaultdict(list)
        for index, row in enumerate(self._rows):
            star_ids = stars[get_star_key(row)]
            if len(star_ids) == 1:
                groups[star_ids[0]].append(index)
            elif row.star_id and not star_ids:
                self._absent_count += 1
            elif not _has_content(row):
                continue
            elif star_ids:
                names = " or ".join(sorted(star_ids)[:_LISTED_LOCATIONS])
                self._rejections[index] = f"star_id {row.star_text!r} is ambiguous: {names}"
            else:
                self._rejections[index] = f"star_id {row.star_text!r} names no star"
        return groups

    def _match_rows(self) -> tuple[dict[int, Target], dict[int, RowMerger]]:
        """Return the target of each valid row that has content, and for an export its merger."""
        view, table, groups = self._view, self._table, self._group_by_star()
        signals = view.candidates.get_signals(groups)
        is_zero_based = any(row.signal.number == 0 for row in self._rows)
        targets, mergers = {}, {}
        for star_id, indices in groups.items():
            rows = [self._rows[index] for index in indices]
            if not any(map(_has_content, rows)):
                continue
            star_index = self._star_indices.get(star_id)
            if star_index is None:
                star_index = next(iter(view.stars.annotations.star_rows.get(star_id, ())), None)
            matcher = RowMatcher(
                view, star_id, star_index, signals[star_id], rows, table.is_export, is_zero_based
            )
            for index, row in zip(indices, rows, strict=True):
                if not _has_content(row):
                    continue
                try:
                    if row.error:
                        raise RowError(row.error)
                    target = (
                        matcher.get_star_target() if table.is_per_star else matcher.match_row(row)
                    )
                except RowError as error:
                    self._rejections[index] = str(error)
                    continue
                targets[index] = target
                row = self._rows[index] = self._normalise_lists(index)
                if table.is_export:
                    by_id = (view.stars if target.is_star else view.candidates).annotations.rows
                    active = [] if target.id_ is None else by_id.get(target.id_, [])
                    entries = matcher.list_history(row, target)
                    mergers[index] = RowMerger(row, active, entries, self._context)
        return targets, mergers

    def _list_statements(self, row: LabelRow, target: Target) -> list[Statement]:
        """Return the values in a row of a plain table, which may be a trimmed export."""
        context, cells = self._context, {key: value for key, value in row.cells.items() if value}
        labels = {name: value for (kind, name), value in cells.items() if kind == "label" and name}
        name_count = len(split_names(row.vetter))
        author = next(iter(labels)) if len(labels) == 1 else context.default_vetter
        author = row.vetter if name_count == 1 else author
        if name_count > 1 or labels:  # the combined cells are a summary, unless they are edited
            table = self._view.stars if target.is_star else self._view.candidates
            for kind in ("label", *TEXT_KINDS) if name_count > 1 else ("label",):
                if target.id_ is not None and cells.get((kind, "")) == table.value(
                    target.id_, kind
                ):
                    del cells[kind, ""]
            if ("label", "") in cells and not (labels or context.vetter):
                raise RowError(
                    "vetter names several people, so give --vetter to say whose label it is"
                )
        if labels and name_count != 1 and (label := cells.pop(("label", ""), "")):
            summary = cells.get((FINAL, "")) or compute_consensus(labels.values())[0]
            if label != summary:
                key = (
                    ("label", context.vetter) if context.vetter else (FINAL, context.default_vetter)
                )
                cells = {k: value for k, value in cells.items() if k[0] != FINAL} | {key: label}
        return [Statement(kind, name or author, value) for (kind, name), value in cells.items()]

    def _normalise_lists(self, index: int) -> LabelRow:
        """Return a row with its flags, reasons and tags as they are stored."""
        row = self._rows[index]
        cells = dict(row.cells)
        for (kind, vetter), text in row.cells.items():
            if kind not in LIST_KINDS or not text:
                continue
            if allowed := _ALLOWED_ITEMS.get(kind):
                by_key = {_create_item_key(item): item for item in allowed}
                words = [
                    w.strip() for w in re.split("[;,]", text) if w.strip().lower() not in MISSING
                ]
                for word in words:
                    if _create_item_key(word) not in by_key:
                        note = f"{word[:60]!r} was ignored: {kind} are {', '.join(allowed)}"
                        self._notes[note].append(index)
                items = [by_key[key] for key in map(_create_item_key, words) if key in by_key]
            else:
                items = [normalise_name(tag, "tag") for tag in split_names(text)]
            cells[kind, vetter] = _join_items(kind, items)
        return row._replace(cells=cells)

    def _create_entries(
        self, targets: Mapping[int, Target], statements: Mapping[int, Sequence[Statement]]
    ) -> tuple[list[Entry], list[Entry]]:
        """Return one entry or edit for each slot, and reject the rows that contradict another."""
        slots: dict[tuple[object, ...], list[tuple[int, Statement]]] = defaultdict(list)
        for index, row_statements in statements.items():
            for statement in row_statements:
                statement = statement._replace(vetter=normalise_name(statement.vetter))
                vetter = "" if statement.kind == FINAL else statement.vetter
                slots[targets[index].key, statement.kind, vetter].append((index, statement))
        for claims in slots.values():
            first = claims[0][1]
            is_combinable = first.kind in TEXT_KINDS and not self._table.is_export
            if not is_combinable and len({statement.value for _, statement in claims}) > 1:
                locations = self._format_locations([index for index, _ in claims])
                texts = " and ".join(dict.fromkeys(repr(s.value) for _, s in claims))
                cause = f"{first.vetter}'s {first.kind} for one signal is {texts} ({locations})"
                self._rejections |= {index: cause for index, _ in claims}
        indices = [i for i in statements if statements[i] and i not in self._rejections]
        pairs = [(targets[index], self._rows[index]) for index in indices]
        blank_entries = create_blank_entries(self._view, pairs, self._star_indices)
        blanks = dict(zip(indices, blank_entries, strict=True))
        entries, edits = list[Entry](), list[Entry]()
        for claims in slots.values():
            if claims := [claim for claim in claims if claim[0] in blanks]:
                index, (kind, vetter, _, supersedes) = claims[0]
                values = dict.fromkeys(statement.value for _, statement in claims)
                value = f"{SEPARATOR} ".join(values)
                if kind in LIST_KINDS:
                    value = _join_items(kind, (i for text in values for i in split_list(text)))
                entry = blanks[index]._replace(
                    vetter=vetter, kind=kind, value=value, supersedes=supersedes or ()
                )
                (entries if supersedes is None else edits).append(entry)
        return entries, edits

    def _format_locations(self, indices: Iterable[int]) -> str:
        locations = [self._rows[index].location for index in sorted(set(indices))]
        more = len(locations) - _LISTED_LOCATIONS
        return ", ".join(locations[:_LISTED_LOCATIONS]) + f" and {more:,} more" * (more > 0)


def _has_content(row: LabelRow) -> bool:
    return bool(row.error or row.labels or row.checksums or row.consensus) or any(
        row.cells.values()
    )


def _create_item_key(item: str) -> str:
    return re.sub(r"[\W_]", "", item).lower()


def _join_items(kind: str, items: Iterable[str]) -> str:
    allowed = _ALLOWED_ITEMS.get(kind)
    return SEPARATOR.join(sorted(set(items), key=allowed.index if allowed else None))
