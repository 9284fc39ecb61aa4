"""What a user may say about a file that does not explain itself."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import isfinite
from os import PathLike

from dtvet.errors import InputError, UsageError

BTJD = 2457000.0
BKJD = 2454833.0
MJD = 2400000.5

#: Flux that is given as a departure from zero, and the size of its unit.
RELATIVE_UNITS = {"relative": 1.0, "percent": 1e-2, "ppt": 1e-3, "ppm": 1e-6}
VALUE_KINDS = ("flux", "magnitude", *RELATIVE_UNITS)


@dataclass(frozen=True)
class ReadOptions:
    """None leaves a choice to the file. A column is a name, or a position counted from 0.

    The options fill gaps: they never override a time offset or a kind of value that an archive
    product states, so one set can serve a folder of mixed files.
    """

    time_column: str | None = None
    value_column: str | None = None
    error_column: str | None = None
    id_column: str | None = None
    value_kind: str | None = None  # one of VALUE_KINDS
    time_offset: float | None = None  # added to the times to give a full Julian date

    def __post_init__(self) -> None:
        if self.value_kind not in (None, *VALUE_KINDS):
            raise UsageError(f"the kind of value must be one of {', '.join(VALUE_KINDS)}")
        if self.time_offset is not None and not isfinite(self.time_offset):
            raise UsageError("the time offset must be a finite number of days")


NO_OPTIONS = ReadOptions()


class AmbiguousTable(InputError):
    """A file that can be read once the user sets some `ReadOptions`.

    `needs` names those options, and `preview` holds the first rows as text.
    """

    def __init__(
        self,
        path: str | PathLike[str],
        cause: str,
        needs: Sequence[str] = (),
        columns: Sequence[str] = (),
        preview: Sequence[Sequence[str]] = (),
    ) -> None:
        super().__init__(path, cause)
        self.needs, self.columns = tuple(needs), tuple(columns)
        self.preview = tuple(tuple(row) for row in preview)
