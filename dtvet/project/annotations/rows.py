"""One row's annotations, and the columns that show them."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from functools import lru_cache
from typing import NamedTuple

from dtvet.storage.column_chunks import Row
from dtvet.storage.columns import SEPARATOR
from dtvet.storage.entries import FINAL, Entry, split_list


class Annotation(NamedTuple):
    """One vetter's values for one row. Lists are joined by SEPARATOR."""

    label: str = ""
    flags: str = ""
    comment: str = ""
    reasons: str = ""
    tags: str = ""


#: An entry's vetter, kind and value.
type Value = tuple[str, str, str]


def collect_annotations(entries: Iterable[Entry | Value]) -> dict[str, Annotation]:
    """Return each vetter's annotation, in the order of the names, from a row's active entries."""
    values: dict[str, dict[str, str]] = {}
    for entry in entries:
        vetter, kind, value = entry[:3]
        if kind != FINAL:
            values.setdefault(vetter, {})[kind] = value
    return {vetter: Annotation(**values[vetter]) for vetter in sorted(values)}


def compute_consensus(labels: Iterable[str]) -> tuple[str, bool]:
    """Return the commonest label, and whether others differ. "unsure" abstains, and breaks ties."""
    votes = Counter(label for label in labels if label)
    abstention_count = votes.pop("unsure", 0)
    if not votes:
        return "unsure" if abstention_count else "", False
    (label, count), *others = votes.most_common()
    return "unsure" if others and others[0][1] == count else label, bool(others)


def compute_cells(entries: Sequence[Entry], vetter: str | None) -> Row:
    """Return a row's annotation columns as `vetter` sees them, or for None as exports have them."""
    return _compute_cells(tuple([entry[:3] for entry in entries]), vetter)


@lru_cache(1024)  # most rows have one of a few states, and share its read-only dict
def _compute_cells(values: tuple[Value, ...], vetter: str | None) -> Row:
    annotations = collect_annotations(values)
    labels = {
        name: annotation.label for name, annotation in annotations.items() if annotation.label
    }
    consensus, is_disputed = compute_consensus(labels.values())
    finals = ((name, value) for name, kind, value in reversed(values) if kind == FINAL)
    adjudicator, final_label = next(finals, ("", ""))
    if vetter is None:
        shown = _combine(annotations)._replace(label=final_label or consensus)
    else:
        shown = annotations.get(vetter, Annotation())
    return shown._asdict() | {
        "vetter": SEPARATOR.join(labels or annotations),
        "consensus": consensus,
        "disputed": float(is_disputed and not final_label),
        "labels": _format_by_vetter(labels),
        "final_label": final_label,
        "adjudicator": adjudicator,
    }


def _combine(annotations: Mapping[str, Annotation]) -> Annotation:
    comments = {name: own.comment for name, own in annotations.items() if own.comment}
    lists = {
        kind: SEPARATOR.join(
            sorted(
                {item for own in annotations.values() for item in split_list(getattr(own, kind))}
            )
        )
        for kind in ("flags", "reasons", "tags")
    }
    comment = "".join(comments.values()) if len(annotations) == 1 else _format_by_vetter(comments)
    return Annotation(comment=comment, **lists)


def _format_by_vetter(texts: Mapping[str, str]) -> str:
    return f"{SEPARATOR} ".join(f"{name}: {text}" for name, text in texts.items())
