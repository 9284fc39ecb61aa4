"""Which of a star's rows each active entry belongs to. What is ambiguous is orphaned."""

from collections import defaultdict
from collections.abc import Sequence

from dtvet.storage.entries import CORRECTION, Entry, select_active
from dtvet.storage.subjects import Match, Similarity, StarSignals, compare, is_same_subject


def locate_entry(entry: Entry, star: StarSignals) -> Match | None:
    """Return the row of `star` that `entry` is about."""
    if entry.subject is None:  # about the star, which has one row in the table of stars
        return next((Match(id_, Similarity.EXACT) for id_ in star.numbers), None)
    subject = star.align(entry.subject)
    by_found = star.match_found(subject)
    similarity = (
        compare(subject.judged, star.current[by_found.key]) if by_found else Similarity.NONE
    )
    if similarity >= Similarity.SAME:
        return by_found
    if (
        similarity == Similarity.RELATED
        and compare(subject.judged, subject.found) >= Similarity.SAME
    ):
        return by_found
    # A correction, here or where the entry was made, may have put the signal on another row.
    by_judged = star.match_judged(subject)
    if by_judged is not None and by_judged.similarity >= Similarity.SAME:
        return by_judged
    return by_found if similarity == Similarity.RELATED else None


def assign_entries(
    history: Sequence[Entry], star: StarSignals
) -> tuple[dict[int, list[Entry]], list[list[Entry]]]:
    """Return the active entries of each row that has any, and the orphaned ones by signal.

    Within each list, entries are oldest first, and those of one slot have one value.
    """
    active = [entry for entry in select_active(history) if entry.kind != CORRECTION]
    matches = [locate_entry(entry, star) for entry in active]
    if len(active) == 1 and matches[0] is not None:  # by far the commonest case
        return {matches[0].key: active}, []
    claims = defaultdict(list)
    for entry, match in zip(active, matches, strict=True):
        if match is not None:
            claims[match.key, entry.slot].append((entry.value, match.similarity))
    rows: dict[int, list[Entry]] = defaultdict(list)
    orphans: list[list[Entry]] = []
    for entry, match in zip(active, matches, strict=True):
        if match is not None and entry.value == _choose_value(claims[match.key, entry.slot]):
            rows[match.key].append(entry)
        elif group := next((group for group in orphans if _can_join(entry, group)), None):
            group.append(entry)
        else:
            orphans.append([entry])
    return rows, orphans


def _choose_value(claims: Sequence[tuple[str, Similarity]]) -> str | None:
    """Return the newest value that was given to this very signal, or else the only value."""
    direct = [value for value, similarity in claims if similarity >= Similarity.SAME]
    if direct:
        return direct[-1]
    return claims[0][0] if len({value for value, _ in claims}) == 1 else None


def _can_join(entry: Entry, group: Sequence[Entry]) -> bool:
    return is_same_subject(entry.subject, group[0].subject) and all(
        other.slot != entry.slot or other.value == entry.value for other in group
    )
