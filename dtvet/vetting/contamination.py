"""Tests of whether the dip comes from somewhere else: a neighbour, or the background."""

from dataclasses import dataclass, replace
from math import hypot, sqrt

import numpy as np

from dtvet.arrays import Floats, Ints, median, robust_std
from dtvet.results import Value
from dtvet.vetting.checks import Reading
from dtvet.vetting.detrend import Detrender
from dtvet.vetting.events import Events
from dtvet.vetting.measure import Measurement

_APERTURE_FLOOR = 0.08  # of the depth: a larger aperture's background is less well known
_SECTOR_FLOOR = 0.1  # of the depth: crowding differs from sector to sector
_BACKGROUND_LEAK = 0.1  # of the transit's S/N: the background's pixels hold some of the starlight
_WIDEST_CENTROID_ERROR = 1.0  # pixels


@dataclass(frozen=True, eq=False)
class Track:
    """A series beside the flux, detrended with the same mask, and its drop in each transit."""

    residual: Floats
    events: Events


@dataclass(frozen=True, eq=False)
class Contamination:
    tracks: dict[str, Track]  # by the names of `LightCurve.extras`
    segment_depths: dict[str, Value]
    aperture_depths: dict[str, Value]
    readings: dict[str, Reading]


def contamination(found: Measurement) -> Contamination:
    tracks: dict[str, Track] = {
        name: track
        for name in ("centroid_col", "centroid_row", "background", "flux_small", "flux_large")
        if name in found.curve.extras and (track := _track(found, found.curve.extras[name]))
    }
    segments = sorted(found.curve.segments, key=lambda each: each.start)
    # A transit's middle may lie just before the first point of its segment.
    starts = [each.start - found.ephemeris.duration for each in segments]
    segment = np.maximum(np.searchsorted(starts, found.template.time) - 1, 0)
    by_segment = {
        segments[number].name: found.events.select(segment == number).mean
        for number in (np.unique(segment) if segments else ())
    }
    apertures = {
        name: found.events.mean if name == "main" else tracks[f"flux_{name}"].events.mean
        for name in ("small", "main", "large")
        if name == "main" or f"flux_{name}" in tracks
    }
    readings = {
        "centroid": _centroid(found, tracks, segment),
        "background": _background(found, tracks.get("background")),
        "aperture": _aperture(list(apertures.values())),
        "depth_by_sector": _depth_by_sector(by_segment, found.transit.depth),
    }
    return Contamination(tracks, by_segment, apertures if len(apertures) > 1 else {}, readings)


def _track(found: Measurement, series: Floats) -> Track | None:
    """None if the series is constant, or missing in the transits."""
    flux, good = found.detrender, np.isfinite(series)
    if good.sum() < 30 or not good[found.template.index].any():
        return None
    noise = robust_std(np.diff(series[good])) / sqrt(2)
    if not noise > 0:
        return None
    value = np.where(good, series - median(series[good]), 0.0)
    error = np.where(good, noise, 1e6 * noise)
    masked = (flux.trend_weight == 0) | ~good
    detrender = Detrender.of(flux.sampling, value, error, masked, flux.box, flux.hole)
    depth, box_variance, _ = detrender.boxes(detrender.trial_centres())
    level_variance = max(robust_std(depth) ** 2 - median(box_variance), median(box_variance) / 4)
    residual = value - detrender.trend()
    events = found.template.events(-residual, detrender.weight, np.nan_to_num(level_variance))
    # Pointing and stray light have jumps, which spoil single events.
    scatter = max(events.chi2 / max(len(events) - 1, 1), 1.0) if len(events) > 2 else 1.0
    events = replace(events, variance=events.variance * scatter)
    return Track(np.where(good, residual, np.nan), events)


def _centroid(found: Measurement, tracks: dict[str, Track], segment: Ints) -> Reading:
    """The source lies shift / depth from the centre of light. The value is three sigma short of it.

    Segments are measured apart, because the camera turns between them.
    """
    if not {"centroid_col", "centroid_row"} <= tracks.keys():
        return Reading(note="the file has no centroids")
    shifts = np.array(
        [
            tracks[name].events.select(segment == number).mean
            for number in np.unique(segment)
            for name in ("centroid_col", "centroid_row")
        ]
    )
    shift, error = shifts.T * (1 - found.transit.depth) / found.transit.depth
    sigma = sqrt(max(float(np.sum((shift / error) ** 2)) - (shift.size - 2), 0.0))
    offset_error = float(np.sum(error**-2.0) / 2) ** -0.5
    if offset_error > _WIDEST_CENTROID_ERROR and sigma < 5:
        return Reading(note="the dip is too shallow to move the centroid measurably")
    least = max(sigma - 3 * (shift.size / 2) ** 0.25, 0.0) * offset_error
    return Reading(least, f"{sigma * offset_error:.2f} ± {offset_error:.2f}")


def _background(found: Measurement, track: Track | None) -> Reading:
    if track is None:
        return Reading(note="the file has no background")
    sigma = track.events.total_snr
    note = "it falls" if sigma > 0 else "it rises"
    return Reading(abs(sigma) / hypot(1, _BACKGROUND_LEAK * found.snr), note)


def _aperture(depths: list[Value]) -> Reading:
    if len(depths) < 2:
        return Reading(note="the file has only one aperture")
    small, large = depths[0], depths[-1]
    error = hypot(small.error, large.error, _APERTURE_FLOOR * small.value)
    note = f"{1e6 * large.value:,.0f} against {1e6 * small.value:,.0f} ppm"
    return Reading((large.value - small.value) / error, note)


def _depth_by_sector(depths: dict[str, Value], depth: float) -> Reading:
    """The largest difference between one segment's depth and the mean of the others."""
    if len(depths) < 2:
        return Reading(note="only one sector holds transits")
    value, error = np.array(list(depths.values())).T
    weight = 1 / (error**2 + (_SECTOR_FLOOR * depth) ** 2)
    others = np.maximum(weight.sum() - weight, 1e-300)
    difference = value - (weight @ value - weight * value) / others
    sigma = np.abs(difference) / np.sqrt(1 / weight + 1 / others)
    return Reading(float(sigma.max()), f"most in {list(depths)[int(sigma.argmax())]}")
