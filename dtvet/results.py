"""What the pipeline returns. Everything here is plain data, and NaN means unknown."""

from dataclasses import dataclass, field
from math import nan
from typing import Literal, NamedTuple

import numpy as np

from dtvet.arrays import Floats
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import Segment, Star

type Verdict = Literal["PC", "FP", "FA"]
type Status = Literal["pass", "fail", "could not run"]


@dataclass(frozen=True, eq=False)
class Continuum:
    """A periodogram's level and scatter where it holds no signal, at a few rising periods."""

    period: Floats
    level: Floats
    scatter: Floats

    def level_at(self, period: Floats | float) -> Floats:
        return np.asarray(np.interp(np.log(period), np.log(self.period), self.level))

    def snr(self, period: Floats | float, power: Floats | float) -> Floats:
        """How many scatters a power stands above the level."""
        scatter = np.interp(np.log(period), np.log(self.period), self.scatter)
        return (power - self.level_at(period)) / scatter


@dataclass(frozen=True)
class Peak:
    """A periodogram peak, which a vetter can choose in place of the candidate's."""

    ephemeris: Ephemeris
    power: float
    snr: float  # above the continuum


@dataclass(frozen=True, eq=False)
class Periodogram:
    search: str  # "whitened", "tcf" or "bls"
    period: Floats  # rising
    power: Floats
    continuum: Continuum
    peaks: tuple[Peak, ...]  # best first


@dataclass(frozen=True)
class ArimaModel:
    """ARMA coefficients for the differenced flux, binned to `step` days."""

    ar: tuple[float, ...]
    ma: tuple[float, ...]
    variance: float
    aic: float
    step: float


class Value(NamedTuple):
    """A measurement and its one-sigma error."""

    value: float = nan
    error: float = nan


@dataclass(frozen=True)
class Fit:
    """The limb-darkened transit that fits best. The epoch is in the light curve's own time."""

    period_days: Value
    epoch: Value
    duration_hours: Value
    depth_ppm: Value
    radius_ratio: Value
    impact: Value
    a_over_rstar: Value
    radius_earth: Value
    insolation_earth: Value
    temperature_k: Value
    snr: float
    n_transits: int


@dataclass(frozen=True)
class Check:
    """One named test's outcome. `dtvet.vetting.checks.sentence` puts it in words."""

    name: str
    status: Status
    value: float = nan
    threshold: float = nan
    note: str = ""  # why it could not run, or a detail such as the matching star


@dataclass(frozen=True)
class Correction:
    """A vetter's changes to a candidate. The default changes nothing."""

    ephemeris: Ephemeris | None = None
    #: Stretches of time left out, as (start, end). Dropping an event adds one.
    masked: tuple[tuple[float, float], ...] = ()
    #: The detrending window in days; None lets the pipeline choose.
    detrend_days: float | None = None


@dataclass(frozen=True)
class Scores:
    score: float = nan
    score_dtarps: float = nan
    score_ngts_wd: float = nan
    score_ngts_nd: float = nan
    som_theta1: float = nan
    som_distance: float = nan
    som_cell: int = -1  # row × 20 + column


@dataclass(frozen=True, eq=False)
class Candidate:
    number: int  # 1, 2, ... within the star
    ephemeris: Ephemeris  # as fitted
    found_by: tuple[str, ...]  # the searches that saw it, or "single", "imported" or "vetter"
    fit: Fit
    checks: tuple[Check, ...]
    #: All that the classifiers read, under the same names for every candidate.
    features: dict[str, float]
    shape: Floats  # the SOM's 20 bins
    shape_error: Floats
    scores: Scores = field(default_factory=Scores)
    verdict: Verdict = "FA"
    correction: Correction = field(default_factory=Correction)
    #: Thinned for drawing. Empty for a false alarm: `dtvet.pipeline.periodograms` remakes them.
    periodograms: tuple[Periodogram, ...] = ()
    #: Times of the transits that have data, and the S/N of each.
    event_times: Floats = field(default_factory=lambda: np.empty(0))
    event_snr: Floats = field(default_factory=lambda: np.empty(0))

    @property
    def failed_tests(self) -> tuple[str, ...]:
        return tuple(check.name for check in self.checks if check.status == "fail")


@dataclass(frozen=True, eq=False)
class StarResult:
    star_id: str
    source: str
    survey: str
    time_offset: float | None
    start: float
    end: float
    n_points: int
    star: Star  # with gaps filled and marked as assumed
    segments: tuple[Segment, ...]
    candidates: tuple[Candidate, ...]  # may be empty
    sidra_class: str = "unknown"
    sidra_probability: float = nan
    arima: ArimaModel | None = None
    continua: dict[str, Continuum] = field(default_factory=dict)  # by search
    notes: tuple[str, ...] = ()  # choices made in reading, and stages skipped, with reasons
    #: The versions of the candidates' features. A feature that is not listed has version 1.
    feature_versions: dict[str, int] = field(default_factory=dict)
