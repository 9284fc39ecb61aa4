"""One light curve from a star's several files."""

from collections.abc import Sequence
from dataclasses import replace
from math import isnan
from pathlib import Path

import numpy as np

from dtvet.arrays import Floats, Mask
from dtvet.io import limits
from dtvet.io.headers import STAR_RANGES
from dtvet.io.options import AmbiguousTable
from dtvet.io.photometry import Reading, merge_simultaneous
from dtvet.io.products import MISSION_MASKS, PREFERENCE
from dtvet.lightcurve import LightCurve, Pixels, Star

#: A file does not cover a gap of more days than this, such as a sector that it lacks.
LONG_GAP = 10.0
#: What is left of a duplicate is kept only if it is more than the ragged ends of a sector.
LEAST_REMAINDER_DAYS = 5.0


def join(readings: Sequence[Reading]) -> LightCurve:
    """Use the best product for each stretch of time, and say in the notes what was left out."""
    if len(readings) == 1:
        return readings[0].curve
    ranked = sorted(readings, key=_rank)
    curves = _in_one_time_system([reading.curve for reading in ranked])
    used: list[LightCurve] = []
    notes = [note for curve in curves for note in curve.notes]
    for curve in curves:
        covered, rivals = np.zeros(len(curve), bool), []
        for better in used:
            repeats = _repeats(curve, better)
            if repeats.any():
                covered |= repeats
                rivals.append(better)
        remainder = np.count_nonzero(~covered) / len(curve) * curve.baseline
        if not rivals:
            used.append(curve)
        elif remainder > LEAST_REMAINDER_DAYS:
            used.append(_trimmed(curve, ~covered))
            notes.append(f"used {_describe(rivals[0])} where it overlaps {_describe(curve)}")
        elif curve.pixels and not rivals[0].pixels:
            notes.append(f"used {_describe(rivals[0])}, and only the pixels of {_describe(curve)}")
        else:
            notes.append(f"used {_describe(rivals[0])}, and left out {_describe(curve)}")
    limits.check_rows(readings[0].curve.source, sum(map(len, used)))
    star = _merged_star(curves)
    shares = {curve.star.flux_share for curve in used}
    if len(shares) > 1:
        used = [_undiluted(curve) for curve in used]
        notes.append("removed each file's stated share of other stars' light before joining")
    pixels: list[Pixels] = []
    for images in (images for curve in curves for images in curve.pixels):
        if not any(o.time[0] < np.median(images.time) < o.time[-1] for o in pixels):
            pixels.append(images)
    dumps = np.sort(np.concatenate([curve.dumps for curve in curves]))
    return replace(
        _concatenated(used),
        source=readings[0].curve.source,
        star=replace(star, flux_share=used[0].star.flux_share),
        dumps=dumps[np.diff(dumps, prepend=-np.inf) > 0.05],
        pixels=tuple(sorted(pixels, key=lambda images: images.time[0])),
        notes=tuple(dict.fromkeys(notes)),
    )


def _rank(reading: Reading) -> tuple[bool, int, bool, int, str]:
    """Light curves before pixels, then by product; 2 minutes before 20 seconds, which is no
    better for transits and ten times the work; then the fuller file."""
    known = reading.product in PREFERENCE
    return (
        reading.value_kind == "pixels",
        PREFERENCE.index(reading.product) if known else len(PREFERENCE),
        reading.cadence_seconds < 30,
        -reading.n_points,
        reading.curve.source,
    )


def _describe(curve: LightCurve) -> str:
    segment, name = curve.segments[0], Path(curve.source).name
    when = f" {segment.name}" if len(curve.segments) == 1 and segment.name != name else ""
    return f"{segment.product}{when} ({name})"


def _in_one_time_system(curves: list[LightCurve]) -> list[LightCurve]:
    settled = next((curve for curve in curves if curve.time_offset is not None), None)
    if settled is None or settled.time_offset is None:
        return curves
    shifted = []
    for curve in curves:
        if curve.time_offset is None:
            curve = _with_offset_of_twin(curve, curves)
        if curve.time_offset is None:
            raise AmbiguousTable(
                curve.source,
                f"its time offset is ambiguous, so it cannot be joined to {settled.source}, "
                "which is the same star; give --time-offset",
                needs=["time_offset"],
            )
        shift = curve.time_offset - settled.time_offset
        shifted.append(
            replace(
                curve,
                time=curve.time + shift,
                time_offset=settled.time_offset,
                segments=tuple(
                    replace(part, start=part.start + shift, end=part.end + shift)
                    for part in curve.segments
                ),
                dumps=curve.dumps + shift,
                pixels=tuple(replace(images, time=images.time + shift) for images in curve.pixels),
            )
        )
    return shifted


def _with_offset_of_twin(curve: LightCurve, others: list[LightCurve]) -> LightCurve:
    """Time systems lie years apart, so a file with the same days as another shares its system."""
    for other in others:
        same_days = np.abs(curve.time[[0, -1]] - other.time[[0, -1]]).max() < 0.1 * other.baseline
        if other.time_offset is not None and same_days:
            names = Path(curve.source).name, Path(other.source).name
            note = "gave {} the time offset of {}, which covers the same days".format(*names)
            return replace(curve, time_offset=other.time_offset, notes=(*curve.notes, note))
    return curve


def _repeats(curve: LightCurve, better: LightCurve) -> Mask:
    """Which points are observations that the better curve has too.

    Two products of one spacecraft share their photons, so any overlap counts. Two telescopes on
    the ground do not, and there only a copy, with the very same times, is a repeat.
    """
    if curve.time[0] > better.time[-1] or curve.time[-1] < better.time[0]:
        return np.zeros(len(curve), bool)
    padded = np.concatenate(([-np.inf], better.time, [np.inf]))
    after = np.searchsorted(padded, curve.time)
    distance = np.minimum(padded[after] - curve.time, curve.time - padded[after - 1])
    named = {curve.survey, better.survey} - {""}
    if len(named) == 1 and named <= MISSION_MASKS.keys():
        return (padded[after] - padded[after - 1] < LONG_GAP) | (distance < 1e-5)
    same = distance < 1e-5
    return same & (same.sum() > 0.5 * min(len(curve), len(better)))


def _trimmed(curve: LightCurve, keep: Mask) -> LightCurve:
    curve = curve.select(keep)
    segments = []
    for part in curve.segments:
        inside = curve.time[(curve.time >= part.start) & (curve.time <= part.end)]
        if inside.size:
            segments.append(replace(part, start=float(inside[0]), end=float(inside[-1])))
    return replace(curve, segments=tuple(segments))


def _undiluted(curve: LightCurve) -> LightCurve:
    share = curve.star.flux_share
    return replace(
        curve,
        flux=1 + (curve.flux - 1) / share,
        error=curve.error / share,
        star=replace(curve.star, flux_share=1.0),
    )


def _merged_star(curves: list[LightCurve]) -> Star:
    """Each value from the best file that has it."""
    values = {}
    for curve in reversed(curves):
        stated = {name: curve.star.known(name) for name in STAR_RANGES}
        values.update({name: value for name, value in stated.items() if not isnan(value)})
    return Star(**values, assumed=())


def _concatenated(curves: list[LightCurve]) -> LightCurve:
    def extra(curve: LightCurve, name: str) -> Floats:
        values = curve.extras.get(name, np.full(len(curve), np.nan))
        if name.startswith("centroid") and name in curve.extras and len(curves) > 1:
            return values - np.nanmedian(values)  # Each sector puts the star on other pixels.
        return values

    names = sorted({name for curve in curves for name in curve.extras})
    joined = replace(
        curves[0],
        time=np.concatenate([curve.time for curve in curves]),
        flux=np.concatenate([curve.flux for curve in curves]),
        error=np.concatenate([curve.error for curve in curves]),
        exposure=np.concatenate([curve.exposure for curve in curves]),
        extras={name: np.concatenate([extra(curve, name) for curve in curves]) for name in names},
        segments=tuple(
            sorted((part for c in curves for part in c.segments), key=lambda part: part.start)
        ),
    )
    return merge_simultaneous(joined.select(np.argsort(joined.time, kind="stable")))
