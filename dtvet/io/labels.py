"""Tables of labels: dtvet's own exports, or another tool's dispositions."""

import re
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence, Set
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np

from dtvet.errors import InputError
from dtvet.io import ephemerides
from dtvet.io.cells import MISSING, keyword, unescape_ascii
from dtvet.io.ids import ID_KEYS
from dtvet.io.label_columns import TEXT_KINDS, find_vetter_columns, parse_checksums, parse_pairs
from dtvet.io.label_signals import RowSignal, read_signals
from dtvet.io.stream import read_all
from dtvet.io.table import Table
from dtvet.io.tables import library_form, parse_table

#: Each label's other spellings: dtvet's keys, and the codes of TFOPWG, TEV and the KOI table.
SPELLINGS = {
    "planet": ("p", "pc", "cp", "kp", "confirmed", "candidate", "planet candidate"),
    "binary": ("e", "eb", "beb", "neb", "fp", "afp", "false positive", "eclipsing binary"),
    "variable": ("v", "var"),
    "junk": ("j", "fa", "is", "ntp", "false alarm", "noise"),
    "unsure": ("u", "apc", "o", "not sure", "ambiguous"),
}
LABELS = ("label", "humanlabel", "class", "classification", *ephemerides.DISPOSITIONS)
VETTERS = ("vetter", "labeller", "labeler", "reviewer")
COMMENTS = ("comment", "comments", "notes", "note")

_LABEL_OF = dict.fromkeys(MISSING, "") | {
    word: label for label, words in SPELLINGS.items() for word in (label, *words)
}
_KNOWN = ephemerides.KNOWN | {*LABELS, *VETTERS, *COMMENTS, *TEXT_KINDS, "candidate"}
#: A table with two of these columns is one of dtvet's exports.
_EXPORT_KEYS = ("consensus", "disputed", "labels", "checksums")
_COMMENT_LIKE_CELL = re.compile(rb'^[#%\\][^,;\t|"\r\n]*', re.MULTILINE)


class LabelRow(NamedTuple):
    location: str  # "line 7", or "row 6" in a format that has no lines
    star_text: str  # as written
    star_id: str  # canonical; "" for a blank or a placeholder
    signal: RowSignal
    #: By (kind, vetter), for the columns that exist. The vetter "" is the combined column.
    cells: Mapping[tuple[str, str], str]
    vetter: str
    vetters: Set[str]  # all whom the row names
    error: str  # why the row is invalid, or ""
    # The remaining fields are empty, except in dtvet's exports.
    source: str
    is_orphaned: bool
    adjudicator: str
    consensus: str | None  # None, here and below, if the table lacks the column
    labels: Mapping[str, str] | None  # each vetter's, as exported
    checksums: Mapping[tuple[str, str], str] | None  # of the other cells, as exported


class LabelTable(NamedTuple):
    rows: list[LabelRow]
    is_export: bool
    is_per_star: bool
    notes: list[str]


def read_labels(
    path: str | Path, known_vetters: Collection[str] = (), known_ids: Collection[str] = ()
) -> LabelTable:
    """Return every row, valid or not. Columns such as `label_NAME` hold one vetter's values.

    `known_vetters` restores the spelling of a NAME. A line whose first cell is in `known_ids` is
    a row, even if it starts like a comment.
    """
    table = _read_table(Path(path), known_ids)
    is_export = sum(bool(table.find(key)) for key in _EXPORT_KEYS) > 1
    if is_export and table.form in ("FITS", "MRT"):
        table = _unescape_table(table)

    def read_export_column(key: str) -> Sequence[str | None]:
        name = table.find(key) if is_export else ""
        return table.texts(name) if name else [None] * len(table)

    vetters = table.texts(table.find(*VETTERS))
    labels = [
        None if text is None else _parse_labels(text) for text in read_export_column("labels")
    ]
    checksums = [None if t is None else parse_checksums(t) for t in read_export_column("checksums")]
    row_vetters = [
        {*split_names(cell), *(own or ()), *(name for _, name in sums or () if name)}
        for cell, own, sums in zip(vetters, labels, checksums, strict=True)
    ]
    owners, notes = _find_columns(table, row_vetters, known_vetters, is_export)
    id_name = table.require("star_id", *ID_KEYS)
    star_texts, (star_ids, indices) = table.texts(id_name), table.star_ids(id_name)
    signals, errors = read_signals(table, is_export)
    columns = {
        owner: _read_labels(table, name, errors)
        if owner[0] in ("label", "final")
        else table.texts(name)
        for name, owner in owners.items()
    }
    sources, statuses, adjudicators, consensus = map(
        read_export_column, ("source", "status", "adjudicator", "consensus")
    )
    rows = [
        LabelRow(
            location=table.describe_row(index),
            star_text=star_texts[index],
            star_id=star_ids[indices[index]],
            signal=signals[index],
            cells={owner: cells[index] for owner, cells in columns.items()},
            vetter=vetters[index],
            vetters=row_vetters[index],
            error=errors.get(index, ""),
            source=sources[index] or "",
            is_orphaned=(statuses[index] or "").lower() == "lost",
            adjudicator=adjudicators[index] or "",
            consensus=(text := consensus[index]) and _parse_label(text),
            labels=labels[index],
            checksums=checksums[index],
        )
        for index in range(len(table))
    ]
    is_per_star = bool(table.find("ncandidates")) and not table.find("candidate")
    return LabelTable(rows, is_export, is_export and is_per_star, notes)


def split_names(cell: str) -> list[str]:
    return [name.strip() for name in cell.split(";") if name.strip()]


def _read_table(path: Path, known_ids: Collection[str]) -> Table:
    data = read_all(path)
    if known_ids and not library_form(str(path), data):

        def quote_id(match: re.Match[bytes]) -> bytes:
            is_id = match[0].decode(errors="replace").strip() in known_ids
            return b'" %s"' % match[0] if is_id else match[0]

        data = _COMMENT_LIKE_CELL.sub(quote_id, data)
    table = parse_table(str(path), data, _KNOWN)
    if not len(table):
        raise InputError(path, "has no rows of data")
    return table


def _unescape_table(table: Table) -> Table:
    columns = {
        name: np.array(list(map(unescape_ascii, cells)), object) if cells.dtype == object else cells
        for name, cells in table.columns.items()
    }
    return replace(table, columns=columns)


def _find_columns(
    table: Table, row_vetters: Sequence[set[str]], known_vetters: Collection[str], is_export: bool
) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """Return the (kind, vetter) of each column of values, and a note on each ignored one."""
    owners, ignored = find_vetter_columns(table, row_vetters, known_vetters, is_export)
    causes = dict.fromkeys(ignored, "its name is not a vetter's")
    listed, columns_by_owner = set().union(*row_vetters), defaultdict(list)
    for name, (kind, vetter) in list(owners.items()):
        columns_by_owner[kind, vetter].append(name)
        texts = table.categories(name)[0]
        if kind == "label" and vetter not in listed and not any(map(_parse_label, texts)):
            causes[name] = "it holds no label"
    for first, *others in columns_by_owner.values():
        if others:
            raise table.ambiguous(
                f"the columns {first!r} and {others[0]!r} are ambiguous; keep one"
            )
    keys = {"label": LABELS, "comment": COMMENTS, "flags": ("flags", "flag")}
    keys |= {"reasons": ("reasons",), "tags": ("tags",), "final": ("finallabel",)}
    if is_export:  # its `notes` column is not a vetter's
        keys |= {"label": ("label",), "comment": ("comment",)}
    combined = {name: (kind, "") for kind in keys if (name := table.find(*keys[kind]))}
    if not any(kind in ("label", "final") for kind, _ in (owners | combined).values()):
        raise InputError(table.path, f"has no label column; {table.describe_columns()}")
    notes = [
        f"The column {name.strip()} was ignored: {cause}."
        for name, cause in causes.items()
        if any(table.categories(name)[0])
    ]
    return {name: own for name, own in owners.items() if name not in causes} | combined, notes


def _parse_label(text: str) -> str | None:
    """Return the label that `text` spells, "" for a blank, or None if it is invalid."""
    return _LABEL_OF.get(keyword(text).lower())


def _parse_labels(cell: str) -> dict[str, str]:
    return {
        name: label for name, text in parse_pairs(cell).items() if (label := _parse_label(text))
    }


def _read_labels(table: Table, name: str, errors: dict[int, str]) -> list[str]:
    """Return a column of labels, and add each invalid cell to `errors` by its row index."""
    texts, indices = table.categories(name)
    labels = list(map(_parse_label, texts))
    for row, index in enumerate(indices.tolist()):
        if labels[index] is None:
            errors[row] = f"{name} {texts[index][:60]!r} is not one of {', '.join(SPELLINGS)}"
    return [labels[index] or "" for index in indices.tolist()]
