"""Saving labels, flags, reasons, tags, comments and final labels, each as one undoable step."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from dtvet.errors import DtvetError, UsageError
from dtvet.project.annotations.undo import Command, CommandKind, UndoStack
from dtvet.project.query.candidates import Candidates
from dtvet.project.query.table import Table
from dtvet.storage import backups, history, store
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.entries import (
    FILE_DIGEST,
    FINAL,
    FLAGS,
    LABELS,
    MERGE,
    REASONS,
    UNMERGE,
    Entry,
    normalise_name,
    split_list,
)
from dtvet.storage.repository import ResultRepository
from dtvet.storage.subjects import is_same_subject

type Ids = int | Iterable[int]


class AnnotationService:
    """A method that saves has either reached the disk when it returns, or raises and saves nothing.

    An empty value removes the vetter's earlier one.
    """

    def __init__(
        self,
        directory: Path,
        results: ResultRepository,
        tables: tuple[Table, Candidates],
        undo_stack: UndoStack,
    ) -> None:
        self.path = directory / history.FILE
        self.vetter = ""
        self.last_seq = 0
        self._results, self._undo_stack = results, undo_stack
        self._stars, self._candidates = tables
        self._has_unreported_entries = False

    def refresh(self) -> bool:
        """Load what others have saved, and return whether there was any since the last call."""
        self._load_new_entries()
        has_entries, self._has_unreported_entries = self._has_unreported_entries, False
        return has_entries

    def iterate_entries(self) -> Iterator[Entry]:
        """Yield every annotation and correction in the tables, superseded ones included."""
        for table in (self._stars, self._candidates):
            for entries in table.annotations.histories.values():
                yield from entries

    def add_to_tables(self, entries: Sequence[Entry]) -> None:
        """Show entries in this project's tables. This does not save them."""
        entries = [entry for entry in entries if entry.kind not in (MERGE, FILE_DIGEST)]
        self._stars.update([entry for entry in entries if entry.subject is None])
        self._candidates.update([e for e in entries if e.subject is not None or e.kind == UNMERGE])

    def set_label(self, ids: Ids, label: str) -> None:
        self._set_label(self._candidates, ids, "label", label)

    def set_star_label(self, ids: Ids, label: str) -> None:
        self._set_label(self._stars, ids, "label", label)

    def set_final_label(self, ids: Ids, label: str) -> None:
        """Adjudicate rows. The vetters' own labels do not change."""
        self._set_label(self._candidates, ids, FINAL, label)

    def set_flag(self, ids: Ids, flag: str, is_set: bool = True) -> None:
        self._set_item(ids, "flags", flag, is_set, FLAGS)

    def set_reason(self, ids: Ids, reason: str, is_set: bool = True) -> None:
        self._set_item(ids, "reasons", reason, is_set, REASONS)

    def set_tag(self, ids: Ids, tag: str, is_set: bool = True) -> None:
        self._set_item(ids, "tags", normalise_name(tag, "tag"), is_set)

    def set_comment(self, id_: int, text: str) -> None:
        self._set_comment(self._candidates, int(id_), text)

    def set_star_comment(self, id_: int, text: str) -> None:
        self._set_comment(self._stars, int(id_), text)

    def set_captured_comment(self, blank: Entry, id_: int | None, text: str) -> None:
        """Comment on the subject of `blank`, which `create_entries` returned earlier.

        `id_` is the row that now has that subject. If it is None, the comment gets an orphaned row.
        """
        table = self._stars if blank.subject is None else self._candidates
        if id_ is not None:
            self._set_comment(table, id_, text, [blank])
        elif text := store.printable(text.strip()):
            blank = blank._replace(vetter=self.vetter, kind="comment")
            try:
                self._commit("comment", table, [blank._replace(value=text)], [blank])
            except history.ConflictError:  # another window has annotated this star
                self._load_new_entries()
                self.set_captured_comment(blank, None, text)

    def reassign(self, orphan_id: int, target_id: int, table: Table | None = None) -> list[Entry]:
        """Move every vetter's annotations from an orphaned row to another row of `table`.

        `table` defaults to the candidates. Returns the entries that stay orphaned because the
        target has another value in their slot. Raises DtvetError if that leaves nothing to move.
        """
        self._load_new_entries()
        table = self._candidates if table is None else table
        rows, noun = table.annotations.rows, "star" if table is self._stars else "candidate"
        if not table.is_orphaned(orphan_id) or orphan_id not in rows:
            raise DtvetError("only a lost label can be reassigned")
        if table.is_orphaned(target_id) or target_id not in table.ids:
            raise DtvetError(f"a label can be reassigned only to a {noun} in the results")
        values = {entry.slot: entry.value for entry in rows.get(target_id, ())}
        movable = [e for e in rows[orphan_id] if values.get(e.slot, e.value) == e.value]
        blocked = [entry for entry in rows[orphan_id] if entry not in movable]
        if not movable:
            raise DtvetError(
                f"{blocked[0].vetter} already gives that {noun} another {blocked[0].kind}: "
                f"{values[blocked[0].slot]}"
            )
        (target,) = self.create_entries(table, [target_id])
        moved = [
            entry.create_successor([entry.uid])._replace(
                star_id=target.star_id, subject=target.subject, seen=target.seen, file=target.file
            )
            for entry in movable
        ]
        # Each star's history is read alone, so the orphan is withdrawn within its own star.
        withdrawn = [entry.create_successor([entry.uid])._replace(value="") for entry in movable]
        previous = [*movable, *(entry._replace(value="") for entry in moved)]
        self._commit(
            "reassign label", table, [*withdrawn, *moved], previous, CommandKind.REASSIGNMENT
        )
        return blocked

    def follow_correction(self, entries: Sequence[Entry], id_: int | None) -> None:
        """Keep this vetter's own `entries` on row `id_`, whose ephemeris they have just corrected.

        If `id_` is None the row has been removed, and they return to its signal as it was found.
        """
        moved = []
        for entry in entries:
            if entry.vetter != self.vetter or entry.origin or entry.subject is None:
                continue
            if id_ is None:
                target = entry._replace(subject=entry.subject._replace(judged=entry.subject.found))
            else:
                (target,) = self._candidates.create_entries([id_])
            if not is_same_subject(entry.subject, target.subject):
                successor = entry.create_successor([entry.uid])
                moved.append(successor._replace(subject=target.subject, seen=target.seen))
        if moved:
            self.append(moved)

    def record_file_digests(self) -> None:
        """Save the digest of each anonymous file that only entries of format 1 refer to."""
        recorded = history.list_file_identities(self.path)
        star_ids = {file.star_id for file in recorded} - {f.star_id for f in recorded if f.digest}
        present = self._results.get_file_identities(sorted(star_ids)).values()
        if new := [Entry("", FILE_DIGEST, "", f.star_id, file=f) for f in present if f.digest]:
            self.append(new)

    def create_entries(self, table: Table, ids: Sequence[int]) -> list[Entry]:
        """Return an entry about each row of `table`, with no vetter, kind or value."""
        entries = table.create_entries(ids)
        identities = self._results.get_file_identities({entry.star_id for entry in entries})
        return [
            entry._replace(file=entry.file or identities.get(entry.star_id)) for entry in entries
        ]

    def append(
        self, entries: Sequence[Entry], is_conflict: Callable[[Entry], bool] | None = None
    ) -> list[Entry]:
        """Save entries without an undo step, and return them as saved."""
        new_entries = history.append(self.path, entries, self.last_seq, is_conflict)
        other_count = len(new_entries) - len(entries)
        self._has_unreported_entries |= other_count > 0
        self._load(new_entries)
        backups.back_up(self.path.parent, self.last_seq)
        return new_entries[other_count:]

    def _load_new_entries(self) -> None:
        entries = history.read(self.path, self.last_seq)
        self._has_unreported_entries |= bool(entries)
        self._load(entries)

    def _load(self, entries: Sequence[Entry]) -> None:
        if entries:
            self.add_to_tables(entries)
            self.last_seq = entries[-1].seq

    def _set_label(self, table: Table, ids: Ids, kind: str, label: str) -> None:
        if label not in ("", *LABELS):
            raise UsageError(f"a label is one of {', '.join(LABELS)}, got {label!r}")
        noun = "final label" if kind == FINAL else "label"
        text = f"{noun} {label}" if label else f"clear {noun}"
        self._set_values(text, table, kind, dict.fromkeys(_list_ids(ids), label))

    def _set_item(
        self, ids: Ids, kind: str, item: str, is_set: bool, allowed: Sequence[str] = ()
    ) -> None:
        noun = kind.removesuffix("s")
        if allowed and item not in allowed:
            raise UsageError(f"a {noun} is one of {', '.join(allowed)}, got {item!r}")
        self._load_new_entries()
        values = {}
        for id_ in _list_ids(ids):
            items = set(
                split_list(getattr(self._candidates.get_annotation(id_, self.vetter), kind))
            )
            items = items | {item} if is_set else items - {item}
            values[id_] = SEPARATOR.join(sorted(items, key=allowed.index if allowed else None))
        self._set_values(f"{noun} {item}", self._candidates, kind, values)

    def _set_comment(self, table: Table, id_: int, text: str, blanks: Sequence[Entry] = ()) -> None:
        text = store.printable(text.strip())
        if text != table.get_annotation(id_, self.vetter).comment:
            self._set_values("comment", table, "comment", {id_: text}, blanks)

    def _set_values(
        self,
        text: str,
        table: Table,
        kind: str,
        values: Mapping[int, str],
        blanks: Sequence[Entry] = (),
    ) -> None:
        """`blanks` has an entry about each row of `values`. It defaults to the present rows."""
        if not values:
            return
        entries, previous = [], []
        for id_, blank in zip(
            values, blanks or self.create_entries(table, list(values)), strict=True
        ):
            blank = blank._replace(vetter=self.vetter, kind=kind, uid=history.create_uid())
            replaced = [e for e in table.annotations.rows.get(id_, ()) if e.slot == blank.slot]
            uids = tuple(entry.uid for entry in replaced)
            entries.append(blank._replace(value=values[id_], supersedes=uids))
            previous.append(min(reversed(replaced), key=lambda e: bool(e.origin), default=blank))
            table.annotations.row_ids[blank.uid] = id_
            for kept in _refile_namesakes(replaced, values[id_]):
                entries.append(kept)
                previous.append(kept._replace(value=""))
        try:
            self._commit(text, table, entries, previous)
        except history.ConflictError:  # another window has changed what these entries supersede
            self._load_new_entries()
            self._set_values(text, table, kind, values, blanks)

    def _commit(
        self,
        text: str,
        table: Table,
        entries: Sequence[Entry],
        previous: Sequence[Entry],
        kind: CommandKind = CommandKind.ANNOTATION,
    ) -> None:
        """Save `entries`. Undoing each of them restores the entry at its index in `previous`."""
        star_ids = {entry.star_id for entry in entries} | {""}  # a merge's record has no star
        saved = self.append(entries, lambda other: other.star_id in star_ids)
        undo, redo = (partial(self._restore, table, saved, state) for state in (previous, saved))
        self._undo_stack.push(Command(text, undo, redo, table is self._stars, kind))

    def _restore(
        self, table: Table, anchors: Sequence[Entry], states: Sequence[Entry]
    ) -> tuple[int, ...]:
        """Replace whatever has become of each anchor by a copy of the corresponding state."""
        self._load_new_entries()
        index = table.annotations
        pairs = zip(anchors, states, strict=True)
        saved = self.append(
            [state.create_successor(index.find_heads(anchor)) for anchor, state in pairs]
        )
        ids = dict.fromkeys(index.row_ids[entry.uid] for entry in saved)
        return tuple(id_ for id_ in ids if id_ in index.rows or not table.is_orphaned(id_))


def _refile_namesakes(replaced: Sequence[Entry], value: str) -> list[Entry]:
    """Return the merged values that `value` would replace, under new names.

    A slot holds a merged entry beside one made here if two people of one name agreed on it.
    """
    if all(entry.origin for entry in replaced):
        return []
    by_origin = {e.origin: e for e in replaced if e.origin and e.kind != FINAL and e.value != value}
    return [
        entry.create_successor(())._replace(vetter=f"{entry.vetter} ({origin})")
        for origin, entry in by_origin.items()
    ]


def _list_ids(ids: Ids) -> list[int]:
    return [int(id_) for id_ in ids] if isinstance(ids, Iterable) else [int(ids)]
