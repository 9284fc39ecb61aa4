"""Star ids for anonymous files, which name no star: the file's name, then ever more of its path."""

from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import count
from pathlib import Path

from dtvet.io.ids import file_stem


def list_names(path: Path) -> list[str]:
    """Return the ids that `path` can give, indexed by depth: `lc`, `lc.csv`, `a/lc.csv`..."""
    return [_format_name(path, depth) for depth in range(len(path.parts) + 1)]


def iterate_names(path: Path, min_depth: int) -> Iterator[str]:
    """Yield `list_names(path)` from `min_depth`, and then numbered names without end."""
    yield from list_names(path)[min_depth:]
    yield from (f"{path.name} ({number})" for number in count(2))


def compute_name_depths(paths: Iterable[Path]) -> dict[Path, int]:
    """Return the minimum depth at which each path's name is unique. Depth 0 is omitted."""
    depths: dict[Path, int] = {}
    colliding, depth = list(dict.fromkeys(paths)), 0
    while colliding:
        names = [_format_name(path, depth) for path in colliding]
        counts = Counter(names)
        colliding = [path for path, name in zip(colliding, names, strict=True) if counts[name] > 1]
        depth += 1
        depths |= dict.fromkeys(colliding, depth)
    return depths


def _format_name(path: Path, depth: int) -> str:
    return "/".join(path.parts[-depth:]) if depth else file_stem(path)
