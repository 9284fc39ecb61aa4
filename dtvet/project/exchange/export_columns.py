"""The catalogue's columns that let a merge attribute each value, and tell which were edited."""

from collections import defaultdict
from collections.abc import Iterator, Mapping

import numpy as np

from dtvet.io.label_columns import TEXT_KINDS, create_suffixes, format_checksums
from dtvet.project.query.table import Table
from dtvet.storage.columns import CANDIDATE_COLUMNS, Column
from dtvet.storage.entries import ANNOTATION_KINDS, FINAL

_CHECKSUMS = Column("checksums", "Checksums", "Tells dtvet merge which cells were edited")


def create_annotation_columns(view: Table) -> Iterator[tuple[Column, np.ndarray]]:
    """Yield the per-vetter columns that the combined ones cannot replace, and `checksums`."""
    values: dict[tuple[str, str], dict[int, str]] = defaultdict(dict)
    shared_slots, checksums, has_final = set[tuple[str, str]](), {}, False
    for id_ in view.annotations.rows:
        annotations = view.get_annotations(id_)
        own = {
            (kind, vetter): value
            for vetter, annotation in annotations.items()
            for kind, value in annotation._asdict().items()
            if value
        }
        for slot, value in own.items():
            values[slot][id_] = value
        exported = {slot: value for slot, value in own.items() if slot[0] != "label"}
        if len(annotations) > 1:
            shared_slots |= exported.keys()
            exported |= {(kind, ""): view.value(id_, kind) for kind in TEXT_KINDS}
        exported[FINAL, ""] = view.value(id_, "final_label")
        has_final |= bool(exported[FINAL, ""])
        checksums[id_] = format_checksums(exported)
    label_slots = {slot for slot in values if slot[0] == "label"}
    if len(label_slots) > 1 or has_final:
        shared_slots |= label_slots
    for name in ("final_label", "adjudicator"):
        if has_final and name not in view.columns:
            yield CANDIDATE_COLUMNS[name], view.column(name)
    suffixes = create_suffixes({vetter for _, vetter in values})
    for kind, vetter in sorted(shared_slots, key=lambda s: (ANNOTATION_KINDS.index(s[0]), s[1])):
        column = Column(f"{kind}_{suffixes[vetter]}", vetter, f"The {kind} given by {vetter}")
        yield column, _create_cells(view, values[kind, vetter])
    yield _CHECKSUMS, _create_cells(view, checksums)


def _create_cells(view: Table, values: Mapping[int, str]) -> np.ndarray:
    cells = np.full(view.column("label").size, "", object)
    cells[list(values)] = list(values.values())
    return cells
