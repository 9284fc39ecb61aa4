"""Which of the project's stars each row of a label table names."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from itertools import takewhile
from pathlib import Path

from dtvet.io.ids import file_stem, is_catalogued, spellings
from dtvet.io.labels import LabelRow
from dtvet.project.project import Project
from dtvet.storage.store import printable

#: A row's (star_text, star_id, source).
type StarKey = tuple[str, str, str]


def get_star_key(row: LabelRow) -> StarKey:
    return row.star_text, row.star_id, row.source


def collect_sources(view: Project) -> dict[str, str]:
    """Return the `source` of each star in the results, by its id."""
    ids = view.stars.stored_ids
    names, sources = (view.stars.column(name)[ids].tolist() for name in ("star_id", "source"))
    return dict(zip(names, map(printable, sources), strict=True))


def resolve_stars(keys: Iterable[StarKey], sources: Mapping[str, str]) -> dict[StarKey, list[str]]:
    """Return the stars of `sources` that each key may name. Several are an ambiguity."""
    keys, by_spelling, by_file_name = set(keys), defaultdict(list), defaultdict(list)
    for star_id, source in sources.items():
        for spelling in filter(None, spellings(star_id)):
            by_spelling[spelling].append(star_id)
        if not is_catalogued(star_id) and _is_named_after(star_id, source):
            by_file_name[_split_path(source)[0]].append(star_id)
    by_source = {sources[s]: s for star_ids in by_file_name.values() for s in star_ids}
    star_counts = Counter(source for _, _, source in keys)
    resolved, lengths, best_lengths = {}, {}, defaultdict[str, int](int)
    for key in keys:
        text, star_id, source = key
        names = (text, star_id) if source or not is_catalogued(star_id) else (star_id, text)
        exact = [name for name in names if name in sources][:1]
        resolved[key] = exact or by_spelling.get(star_id, [])
        if not source or star_counts[source] > 1 or is_catalogued(star_id):
            continue
        if text in sources and not _is_named_after(text, sources[text]):
            continue
        # The id of a star that is named after its file depends on the order of the runs.
        parts = _split_path(source)
        choices = [by_source[source]] if source in by_source else by_file_name.get(parts[0], [])
        common = {s: _count_common(parts, _split_path(sources[s])) for s in choices}
        if common:
            lengths[key] = max(common.values())
            resolved[key] = [s for s, length in common.items() if length == lengths[key]]
            if len(resolved[key]) == 1:
                best_lengths[resolved[key][0]] = max(best_lengths[resolved[key][0]], lengths[key])
    for key, length in lengths.items():  # a star belongs to the row whose path fits it best
        resolved[key] = [s for s in resolved[key] if best_lengths[s] <= length]
    return resolved


def _split_path(source: str) -> list[str]:
    """Return the components of a POSIX or Windows path, last first."""
    return source.replace("\\", "/").split("/")[::-1]


def _count_common(first: list[str], second: list[str]) -> int:
    return sum(takewhile(bool, map(str.__eq__, first, second, strict=False)))


def _is_named_after(star_id: str, source: str) -> bool:
    file_name = _split_path(source)[0]
    name = re.sub(r" \([0-9]+\)$", "", _split_path(star_id)[0])
    return not {name, star_id}.isdisjoint((file_name, file_stem(Path(file_name))))
