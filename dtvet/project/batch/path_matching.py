"""Pairing old and new paths by their longest common suffix, in linear time."""

from collections import defaultdict, deque
from collections.abc import Callable, Iterable
from pathlib import Path


def count_common_suffix(first: Path, second: Path) -> int:
    """Return how many trailing components the paths share."""
    pairs = enumerate(zip(reversed(first.parts), reversed(second.parts), strict=False))
    return next((depth for depth, (a, b) in pairs if a != b), len(first.parts))


def match_by_suffix[Item](
    items: Iterable[tuple[Path, Item]],
    new_paths: Iterable[Path],
    accept: Callable[[Item, Path], bool] = lambda _item, _path: True,
    *,
    skip_ties: bool = False,
) -> dict[Path, Item]:
    """Match `items`, each with its old path, one to one to `new_paths`, longest suffix first.

    A pair is matched as soon as `accept` returns true for it. In a tie, the earlier item and path
    win; with `skip_ties`, all that are tied stay unmatched.
    """
    remaining_items = dict(enumerate(items))
    remaining_paths = dict.fromkeys(new_paths)
    matches = {}
    max_depth = max((len(path.parts) for path in remaining_paths), default=0)
    for depth in range(max_depth, -1, -1):
        indices: dict[tuple[str, ...], deque[int]] = defaultdict(deque)
        paths: dict[tuple[str, ...], list[Path]] = defaultdict(list)
        for index, (old_path, _) in remaining_items.items():
            indices[_get_suffix(old_path, depth)].append(index)
        for path in remaining_paths:
            paths[_get_suffix(path, depth)].append(path)
        for suffix in [suffix for suffix in paths if suffix in indices]:
            queue = indices[suffix]
            if skip_ties and len(queue) + len(paths[suffix]) > 2:
                for index in queue:
                    del remaining_items[index]
                continue
            for path in paths[suffix]:
                accepted = next((i for i in queue if accept(remaining_items[i][1], path)), None)
                if accepted is not None:
                    queue.remove(accepted)
                    matches[path] = remaining_items.pop(accepted)[1]
                    del remaining_paths[path]
    return matches


def _get_suffix(path: Path, depth: int) -> tuple[str, ...]:
    return path.parts[-depth:] if depth else ()
