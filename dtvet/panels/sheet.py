"""All the panels of one candidate."""

from dtvet import pipeline
from dtvet.lightcurve import LightCurve
from dtvet.panels import folds, position, timeline
from dtvet.panels.layers import Panel
from dtvet.panels.noise import noise_panels
from dtvet.panels.periodograms import periodogram_panels
from dtvet.results import Candidate, Periodogram, StarResult
from dtvet.settings import Settings
from dtvet.vetting.evidence import Evidence


def candidate_panels(
    curve: LightCurve, result: StarResult, number: int, settings: Settings
) -> dict[str, Panel]:
    """One for each name in `dtvet.panels.layout.LAYOUT`."""
    candidate = next(each for each in result.candidates if each.number == number)
    evidence = pipeline.evidence(curve, result, number, settings)
    found = pipeline.periodograms(curve, result, number, settings)
    return evidence_panels(curve, result, candidate, evidence) | search_panels(
        curve, result, candidate, found
    )


def evidence_panels(
    curve: LightCurve, result: StarResult, candidate: Candidate, evidence: Evidence
) -> dict[str, Panel]:
    unit = folds.unit_for(evidence)
    odd, even = folds.odd_and_even(evidence, unit)
    events, background = timeline.events(evidence, unit)
    return {
        "light_curve": timeline.light_curve(curve, result, candidate, evidence),
        "fold": folds.close_fold(evidence, unit),
        "full_fold": folds.full_fold(evidence, unit),
        "odd": odd,
        "even": even,
        "secondary": folds.secondary(evidence),
        "events": events,
        "background": background,
        "event_depths": timeline.depth_by_event(evidence, unit),
        "sector_depths": timeline.depth_by_sector(evidence, unit),
        "centroid": position.centroid(evidence),
        "difference": position.difference_image(evidence),
    }


def search_panels(
    curve: LightCurve, result: StarResult, candidate: Candidate, found: tuple[Periodogram, ...]
) -> dict[str, Panel]:
    """The periodograms and the residuals, which can be slow to remake."""
    residuals = pipeline.arima_residuals(curve, result)
    ephemeris = candidate.ephemeris
    return periodogram_panels(found, ephemeris) | noise_panels(curve, residuals, ephemeris)
