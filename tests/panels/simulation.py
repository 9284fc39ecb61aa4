"""Simulated stars with known signals, and accessors for the layers of their panels."""

import re
from dataclasses import dataclass, replace
from functools import cache

import numpy as np

from dtvet import pipeline
from dtvet.lightcurve import LightCurve, Segment
from dtvet.panels.layers import Panel, Points
from dtvet.panels.sheet import candidate_panels, evidence_panels
from dtvet.results import Continuum, Periodogram, StarResult
from dtvet.settings import Settings
from dtvet.vetting.evidence import Evidence
from tests.transits import Orbit, observed, sector

CADENCE = 1 / 144
NOISE = 1e-4
TIME = 1500 + sector(CADENCE)
SETTINGS = Settings(searches=("bls",))
EMPTY_PERIODOGRAM = Periodogram("bls", *np.empty((2, 0)), Continuum(*np.empty((3, 0))), ())
SEGMENTS = (Segment("sector 14", "a", "", 1500, 1513), Segment("b.csv", "b", "", 1514.2, 1527))

PLANET = Orbit(period=3.1, epoch=1501.3, ratio=0.06)
#: The transit at 1513.7 is in the gap.
TRANSIT_TIMES = np.delete(PLANET.epoch + PLANET.period * np.arange(9), 4)
TREND = 1 + 2e-3 * np.sin(TIME / 2)
DUMP_TIMES = np.array([1504.45, 1509.0])
#: In-transit changes of the centroid, in pixels, and of the background.
CENTROID_SHIFTS = {"column": 0.02, "row": -0.01}
BACKGROUND_RISE = 30.0
APERTURE_DEPTH_RATIOS = {"small": 0.7, "large": 1.4}

BINARY = Orbit(period=3.1, epoch=1501.3, ratio=0.13)
#: Each eclipse's depth relative to `BINARY.depth`. Depths alternate.
ECLIPSE_SCALES = np.array([1.0, 0.7, 1.0, 0.7, 0.7, 1.0, 0.7, 1.0])
SECONDARY_PHASE, SECONDARY_DEPTH = 0.4, 1.5e-3


@dataclass(frozen=True)
class Analysis:
    curve: LightCurve
    result: StarResult
    evidence: Evidence
    panels: dict[str, Panel]

    def build_panels(self, **evidence_fields):
        """Return the first candidate's panels with these fields of the evidence replaced."""
        evidence = replace(self.evidence, **evidence_fields)
        return evidence_panels(self.curve, self.result, self.result.candidates[0], evidence)


def analyse_curve(curve, *ephemerides):
    result = pipeline.analyse(curve, SETTINGS, None, ephemerides)
    # A stored periodogram spares `candidate_panels` a search.
    stored = tuple(replace(each, periodograms=(EMPTY_PERIODOGRAM,)) for each in result.candidates)
    result = replace(result, candidates=stored)
    evidence = pipeline.evidence(curve, result, 1, SETTINGS)
    return Analysis(curve, result, evidence, candidate_panels(curve, result, 1, SETTINGS))


def make_curve(flux, time=TIME, **fields):
    return observed(time, flux, NOISE, exposure=CADENCE, time_offset=2457000.0, **fields)


@cache
def analyse_planet():
    """Return a planet on a variable star, with centroids, a background and three apertures."""
    dip = 1 - PLANET.flux(TIME, CADENCE)
    profile = dip / PLANET.depth
    noise = np.random.default_rng(1).normal(size=(5, TIME.size))
    extras = {
        "centroid_col": 5 + TIME / 1000 + CENTROID_SHIFTS["column"] * profile + 1e-3 * noise[0],
        "centroid_row": 7 + CENTROID_SHIFTS["row"] * profile + 1e-3 * noise[1],
        "background": 100 + 2 * (TIME - 1500) + BACKGROUND_RISE * profile + noise[2],
        "flux_small": 1 - APERTURE_DEPTH_RATIOS["small"] * dip + NOISE * noise[3],
        "flux_large": 1 - APERTURE_DEPTH_RATIOS["large"] * dip + NOISE * noise[4],
    }
    curve = make_curve(TREND * (1 - dip), extras=extras, segments=SEGMENTS, dumps=DUMP_TIMES)
    return analyse_curve(curve, PLANET.guess)


@cache
def analyse_binary():
    """Return a binary with alternating depths, a secondary eclipse, and only flux columns."""
    scale = ECLIPSE_SCALES[np.abs(TIME[:, None] - TRANSIT_TIMES).argmin(axis=1)]
    secondary_epoch = BINARY.epoch + SECONDARY_PHASE * BINARY.period
    in_secondary = np.abs(fold_hours(TIME, secondary_epoch, BINARY.period)) < 12 * BINARY.duration
    flux = 1 - scale * (1 - BINARY.flux(TIME, CADENCE)) - SECONDARY_DEPTH * in_secondary
    return analyse_curve(make_curve(flux), BINARY.guess)


def fold_hours(time, epoch, period):
    """Return the hours from the nearest transit."""
    return 24 * ((time - epoch + period / 2) % period - period / 2)


def compute_transit_ppm(orbit, hours):
    """Return batman's flux minus 1, in ppm, at `hours` from mid-transit."""
    return 1e6 * (orbit.flux(orbit.epoch + np.asarray(hours, float) / 24, CADENCE) - 1)


def get_layers(panel, kind, role=None):
    return [
        layer
        for layer in panel.layers
        if isinstance(layer, kind) and (role is None or layer.role == role)
    ]


def get_layer(panel, kind, role=None):
    (layer,) = get_layers(panel, kind, role)
    return layer


def get_bins(panel):
    return get_layer(panel, Points, "binned")


def get_notes(panel):
    return [text for text, _ in panel.notes]


def parse_numbers(text):
    return [float(each) for each in re.findall(r"-?\d+\.?\d*", text.replace(",", ""))]
