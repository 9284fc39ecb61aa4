"""The stages that a first analysis and a vetter's correction share."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from dtvet.arrays import Floats, median, point_noise
from dtvet.classify.dtarps_features import signal_features
from dtvet.classify.feature_versions import PULSATES
from dtvet.classify.models import Models
from dtvet.classify.scoring import score
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.lightcurve import LightCurve
from dtvet.results import ArimaModel, Candidate, Continuum, Correction, Periodogram, Scores
from dtvet.search import arima
from dtvet.search.bls import orion_features
from dtvet.search.clean import FEWEST_POINTS, clean
from dtvet.search.even import EvenSeries, even_series
from dtvet.search.grid import period_range
from dtvet.search.noise import Noise
from dtvet.search.sampling import sample
from dtvet.search.signals import Search, Signal
from dtvet.search.statistics import search_features
from dtvet.search.tcf import tcf_periodogram
from dtvet.settings import Settings
from dtvet.vetting.evidence import Evidence
from dtvet.vetting.examine import examine
from dtvet.vetting.stellar import resolve
from dtvet.vetting.verdict import with_scores

_FAINT_PULSATIONS = 0.15  # of one point's noise
_DRAWN_PERIODS = 1400


@dataclass(frozen=True, eq=False)
class Stages:
    """A cleaned curve, and what is made from it on demand."""

    curve: LightCurve
    settings: Settings
    model: ArimaModel | None = None

    @classmethod
    def of(
        cls,
        curve: LightCurve,
        settings: Settings,
        model: ArimaModel | None = None,
        masked: Sequence[tuple[float, float]] = (),
    ) -> Stages:
        curve = clean(replace(curve, star=resolve(curve.star)))
        for start, end in masked:
            curve = curve.select((curve.time < start) | (curve.time > end))
        if len(curve) < FEWEST_POINTS:
            raise SearchError(f"the masks leave fewer than {FEWEST_POINTS} points")
        return cls(curve, settings, model)

    def with_arima(self) -> Stages:
        """The same stages with an ARIMA model fitted, keeping what is already made."""
        if self.series is None:
            raise SearchError("the sampling is not even")
        stages = replace(self, model=arima.select_arima(self.series))
        vars(stages).update(search=self.search, series=self.series)
        return stages

    @cached_property
    def search(self) -> Search:
        return Search(sample(self.curve), self.settings)

    @cached_property
    def series(self) -> EvenSeries | None:
        return even_series(self.curve) if self.search.sampling.even else None

    @cached_property
    def residuals(self) -> EvenSeries | None:
        if self.series is None or self.model is None:
            return None
        return arima.residuals(self.series, self.model)

    @property
    def series_error(self) -> float:
        """The usual error of one of the even series' values."""
        if self.series is None:
            return np.nan
        share = np.count_nonzero(np.isfinite(self.series.values)) / len(self.curve)
        return median(self.curve.error) * float(np.sqrt(share))

    def tcf(self) -> Periodogram | None:
        if self.residuals is None:
            return None
        shortest, longest = period_range(self.curve.baseline, self.settings)
        return tcf_periodogram(self.residuals, shortest, longest, self.settings.paper_tcf_grid)

    def bls(self) -> tuple[Periodogram | None, dict[str, float]]:
        """It stands in for the other searches where the sampling rules them out."""
        if "bls" not in self.settings.searches and self.search.sampling.even:
            return None, {}
        return self.search.first_bls

    def pulsations(self, noise: Noise, ephemeris: Ephemeris) -> Floats | None:
        """The star's own oscillations at each point, or None if they are too faint to matter."""
        own = noise.pulsations(ephemeris.period)[0]
        if np.std(own) < _FAINT_PULSATIONS * point_noise(noise.curve.flux):
            return None
        return np.interp(self.curve.time, noise.curve.time, own)

    def evidence(
        self,
        ephemeris: Ephemeris,
        others: Sequence[Ephemeris],
        pulsations: Floats | None,
        correction: Correction,
    ) -> Evidence:
        return examine(
            self.curve,
            ephemeris,
            others=others,
            pulsations=pulsations,
            detrend_days=correction.detrend_days,
            thresholds=self.settings.thresholds,
        )

    def candidate(
        self,
        number: int,
        signal: Signal,
        others: Sequence[Ephemeris],
        noise: Noise,
        star_features: dict[str, float],
        tcf: Continuum | None,
        models: Models | None,
        correction: Correction,
    ) -> Candidate:
        """Fit, test and score one signal, with the star's other signals masked."""
        pulsations = self.pulsations(noise, signal.ephemeris)
        found = self.evidence(signal.ephemeris, others, pulsations, correction)
        ephemeris = found.ephemeris
        matched = self.search.filter(noise, others)
        longest = max(self.settings.duration_max_hours / 24, signal.ephemeris.duration)
        features = star_features | found.features | {PULSATES: float(pulsations is not None)}
        features |= search_features(matched, matched.refine(signal.ephemeris, longest))
        features |= orion_features(self.search.flat, ephemeris, star_features)
        star = self.curve.star
        features |= signal_features(self.series, self.residuals, self.model, tcf, star, ephemeris)
        scores = score(features, found.shape, found.shape_error, models) if models else Scores()
        candidate = Candidate(
            number=number,
            ephemeris=ephemeris,
            found_by=signal.found_by,
            fit=found.fit,
            checks=found.checks,
            features=features,
            shape=found.shape,
            shape_error=found.shape_error,
            correction=correction,
            event_times=found.event_times,
            event_snr=found.event_snr,
        )
        candidate = with_scores(candidate, scores, self.settings.thresholds)
        if candidate.verdict == "FA":
            return candidate
        return replace(candidate, periodograms=tuple(map(thinned, signal.periodograms)))


def thinned(periodogram: Periodogram) -> Periodogram:
    """Only the highest and lowest of each few periods, which draws the same."""
    size = periodogram.period.size
    if size <= _DRAWN_PERIODS:
        return periodogram
    width = -(-2 * size // _DRAWN_PERIODS)
    rows = np.minimum(np.arange(-(-size // width) * width), size - 1).reshape(-1, width)
    power = np.nan_to_num(periodogram.power[rows])
    each = np.arange(len(rows))
    keep = np.union1d(rows[each, power.argmin(axis=1)], rows[each, power.argmax(axis=1)])
    return replace(periodogram, period=periodogram.period[keep], power=periodogram.power[keep])
