"""Whether a candidate is a signal that a catalogue lists for the same star."""

from math import inf, isfinite, nan, remainder

from dtvet.ephemeris import Ephemeris

_MAX_HARMONIC = 4
_MIN_PERIOD_TOLERANCE = 0.002
_MAX_PERIOD_TOLERANCE = 0.02
#: A catalogued period's relative error where none is given.
_USUAL_ERROR = 1e-4


def period_ratio(
    found: Ephemeris, baseline: float, period: float, epoch: float, period_error: float = nan
) -> float | None:
    """The candidate's period over a listed one (1, 2, 1/2, ...), or None if they are two signals.

    The same period on the same star is a match at any phase, since it may be the secondary eclipse.
    A harmonic must also agree in time, as far as the listed period's error lets that be checked:
    planets lie near resonances too. A single event on either side gives NaN if it matches.
    """
    error = period_error if period_error > 0 else _USUAL_ERROR * period
    if found.single or not 0 < period < inf:
        return nan if _shares_event(found, baseline, period, epoch, error) else None
    short, long = sorted((found.period, period))
    if not long < (_MAX_HARMONIC + 0.5) * short:
        return None
    harmonic = round(long / short)
    tolerance = found.duration / max(baseline, found.duration) + 3 * error / period
    tolerance = min(max(tolerance, _MIN_PERIOD_TOLERANCE), _MAX_PERIOD_TOLERANCE)
    if abs(long / short / harmonic - 1) > tolerance:
        return None
    ratio = float(harmonic) if found.period >= period else 1 / harmonic
    if harmonic == 1 or not isfinite(epoch):
        return ratio
    # A binary's secondary eclipses lie half a period on, so even harmonics are folded on halves.
    step = period * min(ratio, 1 if harmonic % 2 else 0.5)
    since = found.epoch - epoch
    apart = abs(remainder(since, step))
    return ratio if apart < found.duration + 3 * error * abs(since) / period else None


def _shares_event(
    found: Ephemeris, baseline: float, period: float, epoch: float, error: float
) -> bool:
    since = found.epoch - epoch
    if not isfinite(since):
        return False
    if 0 < period < inf:
        drift = min(3 * error * abs(since) / period, 1.0)
        return abs(remainder(since, period)) < found.duration + drift
    if found.single:
        return abs(since) < found.duration
    # Years from its own data, a candidate's ephemeris could land on any event.
    return abs(since) < 2 * baseline and abs(remainder(since, found.period)) < found.duration
