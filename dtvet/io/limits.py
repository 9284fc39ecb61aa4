"""Sizes beyond which an input is refused before it can exhaust the memory."""

from os import PathLike

from dtvet.errors import InputError

#: Of one star. Four years of Kepler's short cadence are 2 million points.
MAX_POINTS = 5_000_000
#: Of a table, which may hold many stars.
MAX_ROWS = 20_000_000
MAX_COLUMNS = 2_000
#: After unpacking. A TESS pixel file at 20 seconds is a quarter of this.
MAX_BYTES = 2**30


def check_rows(path: str | PathLike[str], rows: int, many_stars: bool = False) -> None:
    if many_stars and rows > MAX_ROWS:
        raise InputError(path, f"has more rows than the limit of {MAX_ROWS:,}; split it")
    if not many_stars and rows > MAX_POINTS:
        raise InputError(
            path, f"has more points than the limit of {MAX_POINTS:,} for one star; bin them"
        )


def check_columns(path: str | PathLike[str], columns: int) -> None:
    if columns > MAX_COLUMNS:
        raise InputError(path, f"has more columns than the limit of {MAX_COLUMNS:,}")


def check_bytes(path: str | PathLike[str], size: int) -> None:
    if size > MAX_BYTES:
        raise InputError(
            path, f"is larger than the limit of {MAX_BYTES // 2**20:,} MB, unpacked; split it"
        )
