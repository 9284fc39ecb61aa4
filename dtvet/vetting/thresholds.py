"""The tests' thresholds: the shipped file, and a user's changes to it."""

import tomllib
from collections.abc import Mapping
from functools import cache
from pathlib import Path

from dtvet.errors import InputError
from dtvet.paths import resource


@cache
def defaults() -> Mapping[str, float]:
    return _read(resource("thresholds.toml"))


def load(path: str | Path | None = None) -> dict[str, float]:
    """Every test's threshold: from this file where it names the test, and else the default."""
    if path is None:
        return dict(defaults())
    changes = _read(Path(path))
    if unknown := [name for name in changes if name not in defaults()]:
        raise InputError(
            path, f"there is no test called {unknown[0]!r}; the tests are {', '.join(defaults())}"
        )
    return {**defaults(), **changes}


def _read(path: Path) -> dict[str, float]:
    try:
        table = tomllib.loads(path.read_text(encoding="utf-8-sig"))
    except OSError as error:
        raise InputError(path, f"cannot be read: {error.strerror}") from error
    except ValueError as error:
        raise InputError(path, f"is not a UTF-8 TOML file: {error}") from error
    for name, value in table.items():
        if type(value) not in (int, float) or not abs(value) < 1e300:
            raise InputError(path, f"{name!r} must be a finite number, as in 'odd_even = 3.5'")
    return {name: float(value) for name, value in table.items()}
