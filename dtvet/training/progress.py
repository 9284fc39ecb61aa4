"""Telling the caller how far a long job is, and stopping when it asks."""

from collections.abc import Callable
from dataclasses import dataclass, replace

from dtvet.errors import DtvetError

type OnProgress = Callable[[str, float], None]  # the stage, and the share of the whole job done
type IsCancelled = Callable[[], bool]


class Cancelled(DtvetError):
    """The caller asked for the job to stop."""


@dataclass(frozen=True)
class Progress:
    """A stretch of a job. Call it with the share of that stretch that is done."""

    report: OnProgress | None = None
    cancelled: IsCancelled | None = None
    stage: str = ""
    start: float = 0.0
    end: float = 1.0

    def __call__(self, share: float) -> None:
        if self.cancelled and self.cancelled():
            raise Cancelled("cancelled")
        if self.report:
            self.report(self.stage, self._at(share))

    def part(self, stage: str, start: float, end: float) -> Progress:
        """Begin a stage that spans these shares of this stretch."""
        part = replace(self, stage=stage, start=self._at(start), end=self._at(end))
        part(0.0)
        return part

    def _at(self, share: float) -> float:
        return self.start + share * (self.end - self.start)


SILENT = Progress()
