"""Tests of whether a signal is an eclipse at all."""

from math import asin, cos, hypot, isnan, nan, pi, sqrt

import numpy as np

from dtvet.arrays import Floats
from dtvet.results import Fit
from dtvet.vetting.checks import Reading
from dtvet.vetting.measure import Measurement
from dtvet.vetting.stellar import ONE_DAY_ORBIT

NO_PERIOD = Reading(note="a single transit has no period")
ONE_EVENT = Reading(note="only one transit has data")
NO_BASELINE = Reading(note="too little of the orbit lies outside the dip")
_SINE_SNR = 3.0
_LEAN_FLOOR = 0.12  # of the depth, at the contacts: spots and fast rotation tilt real transits


def false_alarm_readings(found: Measurement, fit: Fit) -> dict[str, Reading]:
    return {
        "significance": Reading(found.snr),
        "uniqueness": _uniqueness(found),
        "single_event": _single_event(found),
        "event_consistency": _event_consistency(found),
        "sinusoid": _sinusoid(found),
        "shape": _shape(found),
        "asymmetry": _asymmetry(found),
        "gaps": _gaps(found),
        "momentum_dumps": _momentum_dumps(found),
        "duration": _duration(found, fit),
    }


def _uniqueness(found: Measurement) -> Reading:
    """The secondary is left out, so that a binary is not called a false alarm."""
    shift = found.shift
    rival = shift.secondary if found.ephemeris.single else shift.tertiary
    if isnan(shift.brightening.snr):
        return NO_BASELINE
    return Reading(found.snr - max(rival.snr, -shift.brightening.snr))


def _single_event(found: Measurement) -> Reading:
    """LEO-Vetter's ratio of the best event to the whole fails most planets with two transits."""
    events = found.events
    if len(events) > 1:
        return Reading(events.select(np.arange(len(events)) != events.snr.argmax()).total_snr)
    # A lone transit must at least be more than one low point.
    index, dip = found.template.index, found.template.dip
    weighted = found.detrender.weight[index] * dip
    signal = weighted * (1 - found.flat[index])
    rest = np.arange(index.size) != signal.argmax()
    snr = signal[rest].sum() / sqrt(weighted[rest] @ dip[rest] + 1e-300) / events.redness
    return Reading(float(snr), "there is one event, so its deepest point is left out")


def _event_consistency(found: Measurement) -> Reading:
    """Odd and even events are taken apart where there are enough, as they have their own test."""
    events = found.events
    if len(events) < 2:
        return ONE_EVENT
    groups = found.parities if min(map(len, found.parities)) > 1 else (events,)
    freedom = len(events) - len(groups)
    excess = sum(group.chi2 for group in groups) - freedom - 3 * sqrt(2 * freedom)
    return Reading(sqrt(max(excess, 0.0)) / max(found.snr, 1.0))


def _sinusoid(found: Measurement) -> Reading:
    """SWEET compares a sine's amplitude with the depth, which fails planets of spotted stars.

    Here the sine counts only for how far it sags under the transit.
    """
    if isnan(found.phase_curve.orbital.snr):
        return NO_PERIOD if found.ephemeris.single else Reading(note="the data span no full orbit")
    angle = 2 * pi * found.detrender.hole / found.ephemeris.period
    sag = sum(
        -wave.cosine * (1 - cos(min(wave.cycles * angle, pi)))
        for wave in found.phase_curve.waves
        if wave.snr > _SINE_SNR
    )
    # The fitted depth holds whatever part of the sag the trend could not follow.
    depth = found.transit.depth
    eclipse = min(depth, max(0.0, depth - sag, found.phase_curve.shortfall))
    return Reading(sag / (sag + eclipse) if sag > 0 else 0.0)


def _shape(found: Measurement) -> Reading:
    if isnan(found.shift.brightening.snr):
        return NO_BASELINE
    rise = max(-found.shift.brightening.snr, 0.0)
    return Reading(rise / (rise + found.snr) if found.snr > 0 else 1.0)


def _asymmetry(found: Measurement) -> Reading:
    """How far the dip leans to one side, beyond what moving it in time can match.

    LEO-Vetter fits each half a duration, which a few long exposures leave undetermined.
    """
    transit, (offset, _, exposure, flux, weight) = found.transit, found.points.rows
    ephemeris, time = transit.ephemeris, found.points.ephemeris.epoch + offset
    model = transit.flux(time, exposure)
    lean = (1 - model) * (time - ephemeris.epoch) / (ephemeris.duration / 2)
    slope = transit.flux(time + ephemeris.duration / 100, exposure) - model
    lean -= slope * (weight @ (lean * slope)) / max(weight @ slope**2, 1e-300)
    power = float(weight @ lean**2)
    sides = np.sign(time[model < 1] - ephemeris.epoch)
    if not (power > 0 and sides.min(initial=0) < 0 < sides.max(initial=0)):
        return Reading(note="the data cover only one side of the transit")
    error = hypot(found.events.redness / sqrt(power), _LEAN_FLOOR)
    return Reading(abs(float(weight @ (lean * (flux - model)))) / power / error)


def _share_near(found: Measurement, times: Floats, days: float) -> Reading:
    """The share of the events' squared S/N that lies within so many days of any of the times."""
    first, last = np.searchsorted(
        np.sort(times), (found.template.time - days, found.template.time + days)
    )
    near, power = last > first, np.maximum(found.events.snr, 1e-3) ** 2
    return Reading(float(power[near].sum() / power.sum()), f"{near.sum()} of {near.size} events")


def _gaps(found: Measurement) -> Reading:
    sampling = found.detrender.sampling
    if sampling.nightly:
        return Reading(note="in nightly data every event is near a gap")
    edges = np.concatenate((sampling.starts, sampling.ends))
    return _share_near(found, edges, 1.5 * found.ephemeris.duration)


def _momentum_dumps(found: Measurement) -> Reading:
    if not found.curve.dumps.size:
        return Reading(note="the file marks no momentum dumps")
    return _share_near(found, found.curve.dumps, found.detrender.hole / 2)


def kepler_orbit(density: float, period: float) -> float:
    """The a/R* of a circular orbit about a star of this density, in solar units."""
    return float(ONE_DAY_ORBIT * (density * period**2) ** (1 / 3))


def central_duration(density: float, period: float, ratio: float) -> float:
    """Days that a companion takes to cross the middle of such a star."""
    orbit = kepler_orbit(density, period)
    return nan if isnan(orbit) else period / pi * asin(min((1 + ratio) / orbit, 1.0))


def _duration(found: Measurement, fit: Fit) -> Reading:
    """Only a long dip fails: a short one may be a grazing transit."""
    density = found.curve.star.density
    if found.ephemeris.single:
        return NO_PERIOD
    if isnan(density):
        return Reading(note="the star's density is unknown")
    longest = central_duration(density, found.ephemeris.period, sqrt(found.transit.depth))
    hours, error = fit.duration_hours
    return Reading(max(hours - error, 0.0) / 24 / longest)
