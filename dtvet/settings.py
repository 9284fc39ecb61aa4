"""What a user may choose about the search."""

from dataclasses import dataclass, field
from math import inf

from dtvet.errors import UsageError

SEARCHES = ("whitened", "tcf", "bls")


@dataclass(frozen=True)
class Settings:
    """Periods are days. The search stops earlier where the data cannot show two transits."""

    period_min: float = 0.2
    period_max: float = 100.0
    duration_max_hours: float = 16.0
    searches: tuple[str, ...] = SEARCHES
    max_candidates: int = 8
    #: The S/N that a star's second and further signals need.
    further_snr: float = 7.0
    #: Use DTARPS's 354,982 periods for the TCF, in place of a grid that follows the baseline.
    paper_tcf_grid: bool = False
    #: Test thresholds that differ from those in `resources/thresholds.toml`, by test name.
    thresholds: dict[str, float] = field(default_factory=dict)

    def __post_init__(self) -> None:
        if not 0 < self.period_min < self.period_max < inf:
            raise UsageError(
                f"the shortest period ({self.period_min:g} d) must be above zero and below "
                f"the longest ({self.period_max:g} d), which must be finite"
            )
        if not 0.5 <= self.duration_max_hours <= 240:
            raise UsageError("the longest duration must be between 0.5 and 240 hours")
        if not self.searches or not set(self.searches) <= set(SEARCHES):
            raise UsageError(f"choose one or more searches from {', '.join(SEARCHES)}")
        if self.max_candidates < 1 or not self.further_snr > 0:
            raise UsageError("the number of candidates and the S/N of further ones must be above 0")
