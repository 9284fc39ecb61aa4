"""Detrend and fit one signal. The tests and the features read what this finds."""

from dataclasses import dataclass, replace
from functools import cached_property
from math import hypot, isnan, nan, sqrt

import numpy as np

from dtvet.arrays import Floats, Mask, median, robust_std
from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve
from dtvet.vetting import fitting
from dtvet.vetting.detrend import Detrender, Sampling
from dtvet.vetting.events import Events, Template
from dtvet.vetting.fitting import Fitted, Points, fit
from dtvet.vetting.model import DEPTH, DRIFT, DURATION, SHAPE, SHIFT
from dtvet.vetting.phase_curve import PhaseCurve, phase_curve
from dtvet.vetting.posterior import Valley, explore
from dtvet.vetting.shift import ModelShift, model_shift
from dtvet.vetting.start import centred, widened
from dtvet.vetting.stellar import limb_darkening
from dtvet.vetting.transit import Transit

_STRONG_SNR = 12.0  # from which the fit may follow a signal beyond its first window
_MASKED_SECONDARY_SNR = 4.5
_WIDE_MASK = 1.6  # durations
#: The limb darkening is a guess, so more S/N than this tells little more of the shape.
_SHARPEST_SNR = 250.0


@dataclass(frozen=True, eq=False)
class Measurement:
    curve: LightCurve
    detrender: Detrender
    trend: Floats
    flat: Floats
    shift: ModelShift
    phase_curve: PhaseCurve
    points: Points  # near the transits, binned if they are many
    #: The factor by which red noise and misfit make the fits' formal errors too small.
    noise: float
    reduced_chi2: float  # in transit
    trapezoid: Fitted
    timing: Fitted  # the limb-darkened transit, with its period and epoch free
    valley: Valley
    transits: tuple[Fitted, Fitted]  # odd and even
    trapezoids: tuple[Fitted, Fitted]
    template: Template
    events: Events

    @property
    def transit(self) -> Transit:
        return self.timing.transit

    @property
    def ephemeris(self) -> Ephemeris:
        return self.timing.transit.ephemeris

    @cached_property
    def snr(self) -> float:
        """The mean depth over its error, which holds the red noise and the trend's uncertainty."""
        return self.events.total_snr

    @cached_property
    def parities(self) -> tuple[Events, Events]:
        odd = self.template.cycle % 2 == 1
        return self.events.select(odd), self.events.select(~odd)


@dataclass(frozen=True, eq=False)
class _Series:
    """A curve whose trend is to be found about one signal."""

    curve: LightCurve
    sampling: Sampling
    pulsations: Floats
    level: float
    detrend_days: float | None

    @cached_property
    def value(self) -> Floats:
        return self.curve.flux - self.pulsations - self.level

    def detrender(
        self, trapezoid: Transit, margin: float, secondary: float = nan, coarse: bool = False
    ) -> Detrender:
        """With so many durations masked about each transit, and about a secondary so much later."""
        ephemeris, time, exposure = trapezoid.ephemeris, self.curve.time, self.sampling.exposure
        hole = min(margin * ephemeris.duration + exposure, 0.5 * trapezoid.orbit_days)
        box = min(max(ephemeris.duration * (1 - trapezoid.shape / 2), exposure), hole)
        masked = np.abs(ephemeris.offset(time)) < hole / 2
        if not isnan(secondary):
            # An eccentric orbit's secondary may last longer, but some baseline must be left.
            width = min(1.4 * hole, 0.8 * trapezoid.orbit_days - hole)
            masked |= np.abs(ephemeris.offset(time - secondary)) < width / 2
        detrender = Detrender.of(self.sampling, self.value, self.curve.error, masked, box, hole)
        return detrender.tuned(self.detrend_days, coarse).robust()

    def trend(self, detrender: Detrender) -> Floats:
        """Kept above zero, so that the flux can be divided by it."""
        trend = self.level + self.pulsations + detrender.trend()
        return np.maximum(trend, 1e-3 * abs(self.level) + 1e-9)


def measure(
    curve: LightCurve, ephemeris: Ephemeris, pulsations: Floats, detrend_days: float | None
) -> Measurement:
    sampling = Sampling.of(curve.time, curve.exposure)
    series = _Series(curve, sampling, pulsations, median(curve.flux), detrend_days)
    located = _locate(series, ephemeris)
    detrender = series.detrender(located, 1.2)
    shift = model_shift(detrender, located.ephemeris)
    if shift.secondary.snr > _MASKED_SECONDARY_SNR and not ephemeris.single:
        detrender = series.detrender(located, 1.2, shift.secondary.offset)
        shift = model_shift(detrender, located.ephemeris)
    trend = series.trend(detrender)
    flat = curve.flux / trend

    points = _points(curve, flat, detrender, located.ephemeris)
    points = points.select(~_lone_outliers(points, located))
    binned = points.binned()
    trapezoid = fit(located, binned, DURATION, DEPTH, SHAPE)
    best = fitting.first_transit(trapezoid.transit, binned, limb_darkening(curve.star))
    rough = _events(curve, flat, detrender, shift, best.transit)[1]
    reduced_chi2 = _reduced_chi2(best.transit, points)
    noise = _noise_factor(rough.redness, reduced_chi2)
    white_snr = rough.total_snr * rough.redness if len(rough) else 0.0
    transit, valley = explore(best, binned, hypot(noise, white_snr / _SHARPEST_SNR))
    timing = fit(transit, points, SHIFT, DRIFT)
    template, events = _events(curve, flat, detrender, shift, timing.transit)
    whole = replace(detrender, value=series.value + pulsations)
    return Measurement(
        curve=curve,
        detrender=detrender,
        trend=trend,
        flat=flat,
        shift=shift,
        phase_curve=phase_curve(whole, timing.transit.ephemeris),
        points=binned,
        noise=noise,
        reduced_chi2=reduced_chi2,
        trapezoid=trapezoid,
        timing=timing,
        valley=valley,
        transits=fitting.by_parity(transit, binned, SHIFT, DURATION, DEPTH),
        trapezoids=fitting.by_parity(trapezoid.transit, binned, DURATION, DEPTH, SHAPE),
        template=template,
        events=events,
    )


def _locate(series: _Series, ephemeris: Ephemeris) -> Transit:
    """A rough trapezoid. A search's box is often shorter than the transit, so the mask is wide."""
    curve, sampling = series.curve, series.sampling
    ephemeris = centred(widened(ephemeris, sampling, series.value, curve.error), curve)
    trapezoid = Transit(ephemeris, 1e-6, 0.4, None, sampling.exposure)
    for _ in range(3):
        before = trapezoid.ephemeris
        detrender = series.detrender(trapezoid, _WIDE_MASK, coarse=True)
        points = _points(curve, curve.flux / series.trend(detrender), detrender, before)
        fitted = fitting.first_trapezoid(points, sampling.exposure)
        trapezoid, after = fitted.transit, fitted.transit.ephemeris
        moved = np.abs(after.offset(before.times(curve.time[0], curve.time[-1]))).max(initial=0.0)
        covered = after.duration + 2 * moved < _WIDE_MASK * before.duration
        if covered or not fitted.depth.value > _STRONG_SNR * fitted.depth.error:
            break
    return trapezoid


def _points(curve: LightCurve, flat: Floats, detrender: Detrender, ephemeris: Ephemeris) -> Points:
    """The points to fit. A transit at a gap's edge has an uncertain trend, and counts for less."""
    offset = np.abs(ephemeris.offset(curve.time))
    # The secondary stays out, and so does a dip that the data only come near.
    reach = min(ephemeris.duration + detrender.hole / 2, 0.28 * ephemeris.period)
    near = offset < (reach if (offset < detrender.hole / 2).any() else 0.0)
    points = Points.near(ephemeris, near, curve.time, curve.exposure, flat, detrender.weight)
    if not len(points):
        return points
    cycles, event = np.unique(points.rows[1], return_inverse=True)
    middles = ephemeris.epoch + cycles * (0.0 if ephemeris.single else ephemeris.period)
    _, white, trend = replace(detrender, box=detrender.hole).boxes(middles)
    usual = median(trend[np.isfinite(trend)])
    points.rows[4] *= np.fmin((white + 2 * usual) / (white + trend), 1.0)[event]
    return points


def _residuals(transit: Transit, points: Points) -> Floats:
    offset, _, exposure, flux, weight = points.rows
    return (flux - transit.flux(points.ephemeris.epoch + offset, exposure)) * np.sqrt(weight)


def _lone_outliers(points: Points, model: Transit) -> Mask:
    residual = _residuals(model, points)
    inside = np.abs(points.offset) < points.ephemeris.duration / 2
    size = np.abs(residual)
    padded = np.concatenate(([0.0], size, [0.0]))
    limit = 5 * max(1.0, robust_std(residual[inside]))
    return (size > limit) & (size > 2.5 * np.maximum(padded[:-2], padded[2:]))


def _reduced_chi2(transit: Transit, points: Points) -> float:
    inside = np.abs(points.offset) < (transit.ephemeris.duration + transit.exposure) / 2
    residual = _residuals(transit, points)[inside]
    return float(residual @ residual) / residual.size if residual.size else nan


def _noise_factor(redness: float, reduced_chi2: float) -> float:
    """An ingress is shorter than a transit, so only part of the depth's red noise reaches it."""
    return sqrt(max(1.0, 1 + 0.4 * (redness**2 - 1), reduced_chi2))


def _events(
    curve: LightCurve, flat: Floats, detrender: Detrender, shift: ModelShift, transit: Transit
) -> tuple[Template, Events]:
    template = Template.of(transit, curve.time, curve.exposure)
    trend = replace(detrender, box=detrender.hole).boxes(template.time).trend_variance
    variance = np.nan_to_num(trend, nan=1 / detrender.ridge) + shift.red_variance
    return template, template.events(1 - flat, detrender.weight, variance)
