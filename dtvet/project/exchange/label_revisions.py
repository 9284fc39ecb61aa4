"""The three-way merge of an exported row: its cells, their baselines, and the project's values."""

import re
from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import NamedTuple

from dtvet.io.label_columns import TEXT_KINDS, compute_checksum
from dtvet.io.labels import LabelRow, split_names
from dtvet.project.annotations.rows import compute_consensus
from dtvet.project.exchange.label_placement import RowError
from dtvet.project.exchange.merge_plan import MergeOptions, Source
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.entries import FINAL, LABELS, Entry, split_list


class Statement(NamedTuple):
    """One value that a row asks the project to hold."""

    kind: str
    vetter: str
    value: str
    supersedes: tuple[str, ...] | None = None  # None leaves it to the planner; a tuple is an edit


class MergeContext(NamedTuple):
    source: Source
    options: MergeOptions
    known_vetters: Collection[str]  # of the table and the project
    foreign_vetters: set[str]  # those with an exported label that this project has never held

    @property
    def vetter(self) -> str | None:
        return self.options.vetter

    @property
    def default_vetter(self) -> str:
        return self.source.default_vetter


class _Cell(NamedTuple):
    kind: str
    vetter: str
    value: str
    baseline: str  # the checksum of the exported value

    @property
    def is_edited(self) -> bool:
        return compute_checksum(self.kind, self.value) != self.baseline


class RowMerger:
    """`active` holds the entries of the row's target, and `history` all that it has ever had."""

    def __init__(
        self,
        row: LabelRow,
        active: Sequence[Entry],
        history: Sequence[Entry],
        context: MergeContext,
    ) -> None:
        self._row, self._active, self._history, self._context = row, active, history, context
        self.notes: list[str] = []
        self._labels = self._infer_labels() if row.labels is None else row.labels
        self._consensus = row.consensus or compute_consensus(self._labels.values())[0]
        names = split_names(row.vetter)
        # The export itself writes the name of one who has only commented on the row.
        exported = {name for _, name in row.checksums or ()}
        if row.checksums is None:
            exported = {e.vetter for e in history if e.source_id != context.source.source_id}
        is_typed = len(names) == 1 and names[0] not in exported
        self._editor = context.vetter or (names[0] if is_typed else context.default_vetter)
        if row.checksums is not None:
            names = [name for _, name in row.checksums if name]
        self._annotators = list(dict.fromkeys((*self._labels, *names)))

    def list_foreign_vetters(self) -> list[str]:
        return [n for n, label in self._labels.items() if not self._has_held("label", n, label)]

    def merge(self) -> list[Statement]:
        """Raises RowError if an edited cell conflicts with another, or with the project."""
        cells: dict[tuple[str, str], _Cell] = {}
        text_cells = (cell for kind in TEXT_KINDS for cell in self._list_text_cells(kind))
        for cell in (*self._list_label_cells(), *text_cells):
            if cell.is_edited and not cell.value:
                self._note_blank(cell.kind, cell.vetter)
                continue
            slot = cell.kind, "" if cell.kind == FINAL else cell.vetter
            other = cells.setdefault(slot, cell)
            if cell.is_edited and other.is_edited and cell.value != other.value:
                raise RowError(
                    f"{_describe_slot(*slot)} is edited to both {other.value!r} and {cell.value!r}"
                )
            if cell.is_edited:
                cells[slot] = cell
        name, owners = self._context.vetter, self._annotators
        if name and len(owners) == 1 and name != owners[0]:  # both would be filed under `name`
            for kind in [kind for (kind, vetter), c in cells.items() if vetter == name and c.value]:
                if (kind, owners[0]) in cells and not cells[kind, owners[0]].is_edited:
                    del cells[kind, owners[0]]
        statements = map(self._merge_cell, cells.values())
        return [statement for statement in statements if statement is not None]

    def _merge_cell(self, cell: _Cell) -> Statement | None:
        kind, vetter, value, baseline = cell
        context, current = self._context, self._select(self._active, kind, vetter)
        checksum = compute_checksum(kind, current[-1].value if current else "")
        is_current = checksum == compute_checksum(kind, value)
        is_from_table = bool(current) and current[-1].source_id == context.source.source_id
        if is_from_table and not (cell.is_edited or is_current or current[-1].origin):
            # An earlier edit in this table has been taken back.
            return Statement(kind, vetter, value, tuple(entry.uid for entry in current))
        if not value:
            return None
        is_foreign = vetter in context.foreign_vetters
        offer = Statement(kind, vetter, current[-1].value if is_current else value)
        if kind != FINAL and vetter == context.default_vetter and vetter not in self._annotators:
            return offer  # another file of this name may be another person's
        # A new vetter's value is offered to the planner, which keeps namesakes apart.
        if not cell.is_edited or (kind != FINAL and vetter not in context.known_vetters):
            if is_current:
                return offer if is_foreign else None
            is_revisable = (is_from_table or context.options.revise) and any(
                e.origin for e in current
            )
            is_stale = self._has_held(kind, vetter, value) and not is_revisable
            if is_stale and not (is_foreign and context.vetter):
                return None
            return offer
        if is_foreign and kind != FINAL:
            if context.vetter or is_current or not self._select(self._history, kind, vetter):
                return offer
        elif is_current:
            return None
        is_new = not self._select(self._history, kind, vetter)
        if checksum != baseline and not (is_from_table or is_new):
            now = repr(current[-1].value) if current else "empty"
            raise RowError(
                f"{_describe_slot(kind, vetter)} is edited to {value!r}, but it has changed in "
                f"the project since the export and is now {now}"
            )
        return Statement(kind, vetter, value, tuple(entry.uid for entry in current))

    def _list_label_cells(self) -> Iterator[_Cell]:
        row, context = self._row, self._context
        names = [name for kind, name in row.cells if kind == "label" and name]
        baselines = {name: compute_checksum("label", x) for name, x in self._labels.items()}
        for name in dict.fromkeys((*self._labels, *names)):
            value = row.cells.get(("label", name), self._labels.get(name, ""))
            yield _Cell("label", name, value, baselines.get(name, ""))
        exported_final = self._infer_final()
        final_baseline = compute_checksum(FINAL, exported_final)
        final = row.cells.get((FINAL, ""), exported_final)
        editor = context.vetter or context.default_vetter
        is_attributed = row.adjudicator and exported_final in (final, "")
        yield _Cell(FINAL, row.adjudicator if is_attributed else editor, final, final_baseline)
        baseline = exported_final or self._consensus
        label = row.cells.get(("label", ""), baseline)
        if label == baseline:
            return
        if not label:
            self._note_blank("label", "")
        elif context.vetter or not baseline:
            yield _Cell("label", self._editor, label, baselines.get(self._editor, ""))
        else:
            consensus = compute_consensus(self._collect_labels().values())[0]
            has_final = exported_final or self._select(self._active, FINAL, "")
            if not has_final and consensus not in ("", baseline, label):
                raise RowError(
                    f"label is edited from {baseline!r} to {label!r}, but it has changed in the "
                    f"project since the export and is now {consensus!r}"
                )
            yield _Cell(FINAL, editor, label, final_baseline)

    def _list_text_cells(self, kind: str) -> Iterator[_Cell]:
        row, name = self._row, self._context.vetter
        own = {vetter: value for (k, vetter), value in row.cells.items() if k == kind and vetter}
        yield from (self._create_cell(kind, vetter, value) for vetter, value in own.items())
        if (value := row.cells.get((kind, ""))) is None:
            return
        owners = self._annotators
        if kind == "comment" and row.checksums is None:  # `vetter` omits those with no label
            is_whole = len(owners) == 1 and self._has_held(kind, owners[0], value)
            names = () if is_whole else self._split_comment(value)
            owners = [vetter for vetter in dict.fromkeys((*owners, *names)) if vetter]
        elif row.checksums is None:
            others = (entry.vetter for entry in self._history if entry.kind == kind)
            owners = list(dict.fromkeys((*owners, *others)))
        if len(owners) > 1:
            yield from self._attribute(kind, value, own)
            return
        cell = self._create_cell(kind, owners[0] if owners else self._editor, value)
        is_by_other = name and name != cell.vetter and cell.is_edited and value
        yield _Cell(kind, name, value, "") if name and is_by_other else cell

    def _attribute(self, kind: str, value: str, own: Mapping[str, str]) -> Iterator[_Cell]:
        """Yield what a combined cell of several vetters adds to their `own` cells."""
        checksums, editor = (
            self._row.checksums,
            self._context.vetter or self._context.default_vetter,
        )
        is_edited = checksums is not None and (
            compute_checksum(kind, value) != checksums.get((kind, ""), "")
        )
        holders = {name for k, name in checksums or () if k == kind and name}
        if checksums is not None and not is_edited and holders <= own.keys():
            return
        if kind == "comment":
            value = f"; {value}; "
            for name, text in own.items():  # an unedited part may itself contain "; NAME: "
                if text and f"; {name}: {text}; " in value:
                    value = value.replace(f"; {name}: {text}; ", "; ", 1)
                    holders.discard(name)
            parts = self._split_comment(value[2:-2])
            if not holders <= parts.keys():
                self.notes.append("a vetter's part of comment was removed; it is kept here")
            added = [parts.pop("", "")]
            for name, text in parts.items():
                cell = self._create_cell(kind, name, text)
                if cell.is_edited and self._context.vetter not in (None, name):
                    added.append(text)
                else:
                    yield cell
            if text := "; ".join(filter(None, added)):
                yield self._create_cell(kind, editor, text)
            return
        exported = {item for text in own.values() for item in split_list(text)}
        items = split_list(value)
        if removed := sorted(exported.difference(items)):
            self.notes.append(f"{', '.join(removed)} was removed from {kind}; it is kept here")
        if not own:
            exported = {i for e in self._history if e.kind == kind for i in split_list(e.value)}
        if added := [item for item in items if item not in exported]:
            items = [*split_list(own.get(editor, "")), *added]
            yield self._create_cell(kind, editor, SEPARATOR.join(items))

    def _create_cell(self, kind: str, vetter: str, value: str) -> _Cell:
        """Without checksums, a value is edited if this project's own vetter has never had it."""
        if self._row.checksums is not None:
            return _Cell(kind, vetter, value, self._row.checksums.get((kind, vetter), ""))
        is_own = vetter in self._labels and vetter not in self._context.foreign_vetters
        current = self._select(self._active, kind, vetter)
        baseline = value
        if is_own and not (value and self._has_held(kind, vetter, value)):
            baseline = current[-1].value if current else ""
        return _Cell(kind, vetter, value, compute_checksum(kind, baseline))

    def _split_comment(self, text: str) -> dict[str, str]:
        """Split "A: x; B: y" by vetter. Text before the first name has the key ""."""
        known = {*self._annotators, *self._context.known_vetters}
        names = sorted((name for name in known if f"{name}: " in text), key=len, reverse=True)
        if not names:
            return {"": text}
        prefix, *rest = re.split(rf"(?:^|; )({'|'.join(map(re.escape, names))}): ", text)
        parts = {"": prefix}
        for name, part in zip(rest[::2], rest[1::2], strict=True):
            parts[name] = f"{parts[name]}; {name}: {part}" if name in parts else part
        return parts

    def _infer_labels(self) -> dict[str, str]:
        """Return the exported labels of a row that has no `labels` cell."""
        row = self._row
        consensus = row.cells.get(("label", ""), "") if row.consensus is None else row.consensus
        names = split_names(row.vetter) if consensus else []
        if len(names) == 1:
            return {names[0]: consensus}
        cells = {name: label for name in names if (label := row.cells.get(("label", name)))}
        held = {name: label for name, label in self._collect_labels().items() if name in names}
        is_edited = compute_consensus(cells.values())[0] != consensus or len(cells) < len(names)
        return held if is_edited and compute_consensus(held.values())[0] == consensus else cells

    def _infer_final(self) -> str:
        """Return the final label that the row was exported with."""
        row = self._row
        if row.checksums is not None:
            checksum = row.checksums.get((FINAL, ""))
            return next(
                (x for x in LABELS if checksum and compute_checksum(FINAL, x) == checksum), ""
            )
        values = [row.cells.get((kind, ""), "") for kind in (FINAL, "label")]
        held = (value for value in values if value and self._has_held(FINAL, "", value))
        return next(held, values[0]) if row.adjudicator else ""

    def _collect_labels(self) -> dict[str, str]:
        return {entry.vetter: entry.value for entry in self._active if entry.kind == "label"}

    def _has_held(self, kind: str, vetter: str, value: str) -> bool:
        checksum = compute_checksum(kind, value)
        entries = self._select(self._history, kind, vetter)
        return any(compute_checksum(kind, entry.value) == checksum for entry in entries)

    def _note_blank(self, kind: str, vetter: str) -> None:
        self.notes.append(f"{_describe_slot(kind, vetter)} is blank, which deletes nothing")

    @staticmethod
    def _select(entries: Sequence[Entry], kind: str, vetter: str) -> list[Entry]:
        return [e for e in entries if e.kind == kind and (kind == FINAL or e.vetter == vetter)]


def _describe_slot(kind: str, vetter: str) -> str:
    if kind == FINAL:
        return "the final label"
    return f"{vetter}'s {kind}" if vetter else kind
