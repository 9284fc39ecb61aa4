"""Coming back to an analysed star: drawing it, correcting it and searching it again."""

from contextlib import suppress
from dataclasses import replace

from dtvet.classify.feature_versions import PULSATES, require_current_features
from dtvet.classify.models import Models
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.lightcurve import LightCurve
from dtvet.pipeline.stages import Stages, thinned
from dtvet.results import Candidate, Correction, Periodogram, StarResult
from dtvet.search.aliases import commensurate
from dtvet.search.even import EvenSeries
from dtvet.search.signals import Signal, signal_of
from dtvet.settings import Settings
from dtvet.vetting.evidence import Evidence


def _numbered(result: StarResult, number: int) -> Candidate:
    return next(candidate for candidate in result.candidates if candidate.number == number)


def _others(result: StarResult, number: int, ephemeris: Ephemeris) -> list[Ephemeris]:
    """The star's other signals, but for any that the vetter has made this one into."""
    return [
        other.ephemeris
        for other in result.candidates
        if other.number != number
        and not commensurate(ephemeris, other.ephemeris, result.end - result.start)
        and not (other.ephemeris.single and _covers(ephemeris, other.ephemeris.epoch))
    ]


def _covers(ephemeris: Ephemeris, time: float) -> bool:
    return ephemeris.times(time - ephemeris.duration / 2, time + ephemeris.duration / 2).size > 0


def evidence(curve: LightCurve, result: StarResult, number: int, settings: Settings) -> Evidence:
    """The arrays behind a stored candidate's fit and tests."""
    candidate = _numbered(result, number)
    stages = Stages.of(curve, settings, masked=candidate.correction.masked)
    others = _others(result, number, candidate.ephemeris)
    pulsations = None
    if candidate.features.get(PULSATES):  # the noise fit is most of the cost on a long curve
        noise = stages.search.noise([candidate.ephemeris, *others])
        pulsations = stages.pulsations(noise, candidate.ephemeris)
    return stages.evidence(candidate.ephemeris, others, pulsations, candidate.correction)


def correct(
    curve: LightCurve,
    result: StarResult,
    number: int,
    correction: Correction,
    settings: Settings,
    models: Models | None,
) -> Candidate:
    """Fit, test and score a candidate again, under a vetter's correction."""
    require_current_features(result)
    old = _numbered(result, number)
    ephemeris = correction.ephemeris or old.ephemeris
    stages = Stages.of(curve, settings, result.arima, correction.masked)
    others = _others(result, number, ephemeris)
    noise = stages.search.noise([ephemeris, *others])
    signal = Signal(ephemeris, old.found_by, old.periodograms)
    tcf = result.continua.get("tcf")
    new = stages.candidate(number, signal, others, noise, old.features, tcf, models, correction)
    return replace(new, periodograms=old.periodograms)  # also for a false alarm: they take a search


def search_again(
    curve: LightCurve, result: StarResult, settings: Settings, models: Models | None
) -> Candidate | None:
    """The best signal once all the star's candidates are masked, however weak it is."""
    require_current_features(result)
    stages = Stages.of(curve, settings, result.arima)
    search, masked = stages.search, [candidate.ephemeris for candidate in result.candidates]
    matched = search.filter(search.noise(masked), masked)
    periodogram = search.periodogram(matched)
    match = search.best(matched, [periodogram])
    if match is None or not result.candidates:
        return None
    first = result.candidates[0]
    signal = signal_of(match.ephemeris, [periodogram], first.periodograms)
    number = max(candidate.number for candidate in result.candidates) + 1
    noise, tcf = search.noise([*masked, match.ephemeris]), result.continua.get("tcf")
    new = stages.candidate(number, signal, masked, noise, first.features, tcf, models, Correction())
    return replace(new, periodograms=tuple(map(thinned, signal.periodograms)))


def periodograms(
    curve: LightCurve, result: StarResult, number: int, settings: Settings
) -> tuple[Periodogram, ...]:
    """A candidate's periodograms: the stored ones, or else made again, which takes a search."""
    candidate = _numbered(result, number)
    if candidate.periodograms:
        return candidate.periodograms
    stages = Stages.of(curve, settings, result.arima)
    search, found = stages.search, list[Periodogram | None]()
    earlier = [other.ephemeris for other in result.candidates if other.number < number]
    with suppress(SearchError):  # the star's notes say why a search could not run
        if search.whitened:
            again = search.filter(search.noise(earlier), earlier) if earlier else None
            found.append(search.periodogram(again or search.first_filter()[0]))
        found += [stages.bls()[0], stages.tcf()]
    return tuple(thinned(periodogram) for periodogram in found if periodogram)


def arima_residuals(curve: LightCurve, result: StarResult) -> EvenSeries | None:
    """The series that the TCF searched, or None if the star has no ARIMA model."""
    return Stages.of(curve, Settings(), result.arima).residuals
