"""The first analysis of a star."""

from collections.abc import Sequence
from math import nan

from dtvet.classify.dtarps_features import star_features
from dtvet.classify.feature_versions import REVISED_VERSIONS
from dtvet.classify.models import Models
from dtvet.classify.sidra import classify_star
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.lightcurve import LightCurve
from dtvet.pipeline.stages import Stages
from dtvet.results import Correction, StarResult
from dtvet.search.bls import STAR_FEATURES
from dtvet.search.signals import Signal
from dtvet.settings import Settings


def analyse(
    curve: LightCurve,
    settings: Settings | None = None,
    models: Models | None = None,
    ephemerides: Sequence[Ephemeris] | None = None,
) -> StarResult:
    """Search a star, then fit, test and score its candidates.

    Without models the scores are NaN. Given ephemerides, in the curve's own time, it vets those
    and does not search. Raises SearchError, with the reason, for a curve that allows neither.
    """
    stages, skipped = _with_arima(Stages.of(curve, settings or Settings()))
    features = dict.fromkeys(STAR_FEATURES, nan)
    tcf = None
    if ephemerides is None:
        bls, statistics = stages.bls()
        features |= statistics
        try:
            tcf = stages.tcf()
        except SearchError as reason:
            skipped.append(f"The TCF was skipped: {reason}.")
        signals, noise = stages.search.signals([found for found in (tcf, bls) if found])
    else:
        signals = [Signal(ephemeris, ("imported",), ()) for ephemeris in ephemerides]
        noise = stages.search.noise(ephemerides)
    star = stages.curve.star
    features |= star_features(stages.series, stages.residuals, star, stages.series_error, tcf)
    candidates = [
        stages.candidate(
            number,
            signal,
            [other.ephemeris for other in signals if other is not signal],
            noise,
            features,
            tcf.continuum if tcf else None,
            models,
            Correction(),
        )
        for number, signal in enumerate(signals, 1)
    ]
    sidra_class, probability = classify_star(stages.curve, models) if models else ("unknown", nan)
    return StarResult(
        star_id=curve.star_id,
        source=curve.source,
        survey=curve.survey,
        time_offset=curve.time_offset,
        start=float(curve.time[0]),
        end=float(curve.time[-1]),
        n_points=len(curve),
        star=star,
        segments=curve.segments,
        candidates=tuple(candidates),
        sidra_class=sidra_class,
        sidra_probability=probability,
        arima=stages.model,
        continua={"tcf": tcf.continuum} if tcf else {},
        notes=(*curve.notes, *skipped),
        feature_versions=dict(REVISED_VERSIONS),
    )


def _with_arima(stages: Stages) -> tuple[Stages, list[str]]:
    """The stages with their ARIMA model, or else a note of why there is none."""
    if stages.series is None:
        return stages, [
            "ARIMA, the TCF and the whitened search were skipped: the sampling is not even."
        ]
    if "tcf" not in stages.settings.searches:
        return stages, []
    try:
        return stages.with_arima(), []
    except SearchError as reason:
        return stages, [f"ARIMA and the TCF were skipped: {reason}."]
