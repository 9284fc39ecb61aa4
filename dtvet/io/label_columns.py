"""The columns of a label table that belong to one vetter, and the checksums of exported cells."""

import re
import zlib
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence, Set

from dtvet.io.cells import ascii_line, clean_text, one_line, unescape_ascii
from dtvet.io.table import Table

LIST_KINDS = ("flags", "reasons", "tags")
TEXT_KINDS = ("comment", *LIST_KINDS)

_VETTER_COLUMN = re.compile(rf"(label|{'|'.join(TEXT_KINDS)})_(.*)", re.IGNORECASE)
#: Words that make `label_X` a working column, and not a vetter's.
_NON_NAMES = re.compile(
    r"old(er)?|new(er)?|backup|bak|bkp|orig(inal)?|prev(ious)?|prior|former|copy|before|after|last"
    r"|te?mp|draft|saved?|initial|edit(ed)?|revised|updated?|changed?|corrected|fixed|check(ed)?"
    r"|final|consensus|auto|model|pred(icted)?|source|date|time|confidence|notes?|code|text|id"
)
_FITS_NAME_LENGTH = 60


def create_suffixes(vetters: Iterable[str]) -> dict[str, str]:
    """Return what follows `label_` for each vetter. No two differ in case alone."""
    suffixes, used = {}, set()
    for vetter in sorted(vetters):
        suffix = _create_slug(vetter)
        while suffix.lower() in used:
            suffix += "_"
        used.add(suffix.lower())
        suffixes[vetter] = suffix
    return suffixes


def find_vetter_columns(
    table: Table, row_vetters: Sequence[Set[str]], known_vetters: Iterable[str], is_export: bool
) -> tuple[dict[str, tuple[str, str]], list[str]]:
    """Return the (kind, vetter) of each per-vetter column, and the columns that name no vetter.

    `row_vetters` holds the exact names that each row lists, and `known_vetters` the project's.
    """
    listed, groups = sorted(set().union(*row_vetters)), defaultdict(list)
    for column in table.names:
        if match := _VETTER_COLUMN.fullmatch(unescape_ascii(column).strip()):
            groups[match[1].lower(), _create_key(match[1], match[2])].append((column, match[2]))
    owners, ignored = dict[str, tuple[str, str]](), []
    for (kind, key), group in groups.items():
        suffixes = dict(group)
        names = [name for name in listed if _create_key(kind, _create_slug(name)) == key]
        by_suffix = {suffix: name for name, suffix in create_suffixes(names).items()}
        if by_suffix.keys() >= set(suffixes.values()):
            owners |= {column: (kind, by_suffix[suffix]) for column, suffix in group}
            continue
        for name in names:  # a name was truncated, or the rows of a similar name were left out
            counts = {c: _count_agreements(table.texts(c), row_vetters, name) for c in suffixes}
            owners[max(counts, key=counts.__getitem__)] = kind, name
        for column, suffix in suffixes.items():
            if column in owners:
                continue
            known = [name for name in known_vetters if _create_slug(name) == suffix]
            if names or not (known or _is_person(suffix, is_export)):
                ignored.append(column)
            else:
                owners[column] = kind, known[0] if len(known) == 1 else suffix
    vetters = {*listed, *(name for kind, name in owners.values() if kind == "label")}
    ignored += [column for column, (_, name) in owners.items() if name not in vetters]
    return {column: owner for column, owner in owners.items() if owner[1] in vetters}, ignored


def compute_checksum(kind: str, value: str) -> str:
    """Return a digest that survives every export format; "" for an empty `value`."""
    text = " ".join(clean_text(one_line(value)).split())
    if kind in LIST_KINDS:
        text = ";".join(sorted(item.strip() for item in text.split(";")))
    return f"{zlib.crc32(text.encode()):08x}" if text else ""


def format_checksums(values: Mapping[tuple[str, str], str]) -> str:
    """Return the `checksums` cell for values by (kind, vetter). The vetter "" is the whole row."""
    return "; ".join(
        f"{kind}{'_' * bool(vetter)}{vetter}: {compute_checksum(kind, value)}"
        for (kind, vetter), value in values.items()
        if value
    )


def parse_checksums(cell: str) -> dict[tuple[str, str], str]:
    parts = ((key.partition("_"), checksum) for key, checksum in parse_pairs(cell).items())
    return {(kind, vetter): checksum for (kind, _, vetter), checksum in parts}


def parse_pairs(cell: str) -> dict[str, str]:
    """Parse "name: word; name: word". A name may contain a colon, but no semicolon."""
    parts = (item.rpartition(":") for item in cell.split(";"))
    return {name.strip(): word.strip() for name, _, word in parts if name.strip()}


def _create_slug(vetter: str) -> str:
    return re.sub(r"\W+", "_", vetter).strip("_")


def _create_key(kind: str, suffix: str) -> str:
    return ascii_line(f"{kind}_{suffix}".lower())[:_FITS_NAME_LENGTH].rstrip("_")


def _count_agreements(cells: Sequence[str], row_vetters: Sequence[Set[str]], name: str) -> int:
    return sum(bool(c) == (name in names) for c, names in zip(cells, row_vetters, strict=True))


def _is_person(suffix: str, is_export: bool) -> bool:
    """A plain table may number its vetters. In an export, a digit marks a copy of a column."""
    words = re.findall(r"[^\W\d_]+", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", suffix).lower())
    if any(map(_NON_NAMES.fullmatch, words)):
        return False
    return bool(words) and not re.search(r"\d", suffix) if is_export else bool(suffix.strip())
