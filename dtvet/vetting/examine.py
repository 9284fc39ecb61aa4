"""Vet one signal of one star."""

from collections.abc import Mapping, Sequence
from math import inf, isfinite

import numpy as np

from dtvet.arrays import Floats, Mask
from dtvet.classify.ngts_features import ngts_features, som_shape
from dtvet.ephemeris import Ephemeris
from dtvet.errors import UsageError
from dtvet.lightcurve import LightCurve
from dtvet.results import Value
from dtvet.vetting.checks import STAR_TESTS, Reading, judge
from dtvet.vetting.contamination import contamination
from dtvet.vetting.evidence import Evidence, Secondary
from dtvet.vetting.false_alarms import false_alarm_readings
from dtvet.vetting.false_positives import false_positive_readings, secondary_error
from dtvet.vetting.features import vetting_features
from dtvet.vetting.measure import measure
from dtvet.vetting.parameters import parameters
from dtvet.vetting.pixels import difference_image, difference_reading


def examine(
    curve: LightCurve,
    ephemeris: Ephemeris,
    *,
    others: Sequence[Ephemeris] = (),
    pulsations: Floats | None = None,
    detrend_days: float | None = None,
    thresholds: Mapping[str, float] = frozendict(),
) -> Evidence:
    """Detrend, fit and test a signal in a cleaned curve whose star is resolved.

    `others` are the star's other signals, whose transits are left out. `pulsations` is a zero-mean
    model of the star's coherent oscillations at each point. `detrend_days` overrides the window.
    """
    _validate(curve, ephemeris, detrend_days)
    keep = _without(others, ephemeris, curve)
    pulsations = np.zeros(len(curve)) if pulsations is None else pulsations
    if not keep.all():
        curve, pulsations = curve.select(keep), pulsations[keep]
    found = measure(curve, ephemeris, pulsations, detrend_days)
    fit, elsewhere = parameters(found), contamination(found)
    images = tuple(
        filter(None, (difference_image(pixels, found.ephemeris) for pixels in curve.pixels))
    )
    readings = dict.fromkeys(STAR_TESTS, Reading(note="no data fall in transit"))
    if len(found.events):
        readings |= false_alarm_readings(found, fit) | false_positive_readings(found, fit)
        readings |= elsewhere.readings | {"difference_image": difference_reading(curve, images)}

    shape, shape_error = som_shape(found)
    dip, tracks = found.shift.secondary, elsewhere.tracks
    dip_error = secondary_error(found, dip)
    odd, even = (
        fitted.transit if len(events) else None
        for fitted, events in zip(found.transits, found.parities, strict=True)
    )
    centroid_col, centroid_row, background = (
        tracks[name].residual if name in tracks else None
        for name in ("centroid_col", "centroid_row", "background")
    )
    return Evidence(
        curve=curve,
        trend=found.trend,
        flat=found.flat,
        detrend_days=found.detrender.window,
        ephemeris=found.ephemeris,
        fit=fit,
        checks=tuple(
            judge(name, value, thresholds, note) for name, (value, note) in readings.items()
        ),
        features=vetting_features(found, fit, readings) | ngts_features(found),
        shape=shape,
        shape_error=shape_error,
        event_times=found.template.time,
        event_snr=found.events.snr,
        event_depth_ppm=1e6 * found.events.depth,
        event_error_ppm=1e6 * np.sqrt(found.events.variance),
        transit=found.transit,
        trapezoid=found.trapezoid.transit,
        odd=odd,
        even=even,
        odd_depth_ppm=_ppm(found.parities[0].mean),
        even_depth_ppm=_ppm(found.parities[1].mean),
        secondary=Secondary(dip.offset, _ppm(Value(dip.depth, dip_error)), dip.depth / dip_error),
        segment_depths_ppm={name: _ppm(each) for name, each in elsewhere.segment_depths.items()},
        aperture_depths_ppm={name: _ppm(each) for name, each in elsewhere.aperture_depths.items()},
        centroid_col=centroid_col,
        centroid_row=centroid_row,
        background=background,
        difference_images=images,
    )


def _validate(curve: LightCurve, ephemeris: Ephemeris, detrend_days: float | None) -> None:
    if not len(curve):
        raise UsageError("no points are left to vet")
    if not (isfinite(ephemeris.epoch) and 0 < ephemeris.duration < inf):
        raise UsageError("a signal needs an epoch, and a duration above zero")
    if not (ephemeris.single or 0 < ephemeris.period < inf):
        raise UsageError(f"the period must be above zero, not {ephemeris.period:g}")
    if detrend_days is not None and not 0 < detrend_days < inf:
        raise UsageError(f"the detrending window must be above zero, not {detrend_days:g}")


def _without(others: Sequence[Ephemeris], ephemeris: Ephemeris, curve: LightCurve) -> Mask:
    """The points outside the other signals' transits.

    A signal on the same period is this one's secondary, and one that covers most of this one's
    transits is its alias. Both stay, since the tests must see them.
    """
    keep, own = np.ones(len(curve), bool), ephemeris.in_transit(curve.time)
    for other in others:
        slip = abs(other.period - ephemeris.period) * curve.baseline / ephemeris.period
        left = keep & (np.abs(other.offset(curve.time)) > 0.6 * other.duration + curve.exposure / 2)
        if not slip < ephemeris.duration and left.any() and 2 * left[own].sum() >= own.sum():
            keep = left
    return keep


def _ppm(depth: Value) -> Value:
    return Value(1e6 * depth.value, 1e6 * depth.error)
