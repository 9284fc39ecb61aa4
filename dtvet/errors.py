"""Errors whose message is written for the user."""

from os import PathLike


class DtvetError(Exception):
    """Something that the user can understand and mend; shown without a traceback."""


class UsageError(DtvetError):
    """A wrong call: an impossible option or setting. The command exits with status 2."""


class InputError(DtvetError):
    """A file that cannot be used, and why."""

    def __init__(self, path: str | PathLike[str], cause: str) -> None:
        super().__init__(str(path), cause)
        self.path, self.cause = str(path), cause

    def __str__(self) -> str:
        return f"{self.path}: {self.cause}"


class SearchError(DtvetError):
    """A light curve that cannot be searched, such as one with ten points."""
