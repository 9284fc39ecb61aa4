"""The planet that a fit implies, with its errors."""

from math import hypot, nan, sqrt

from dtvet.lightcurve import Star
from dtvet.results import Fit, Value
from dtvet.vetting.measure import Measurement
from dtvet.vetting.model import DRIFT, SHIFT
from dtvet.vetting.stellar import EARTHS_PER_SUN, SUN

# Relative errors of a star's values, which files seldom state: (if known, if assumed).
_STELLAR_ERRORS = {"radius": (0.06, 0.5), "mass": (0.15, 0.4), "teff": (0.025, 0.2)}
# The relative errors that come from an error of about 0.1 in the fixed limb darkening.
_LIMB_DEPTH, _LIMB_RATIO, _LIMB_IMPACT, _LIMB_ORBIT = 0.004, 0.017, 0.04, 0.008
_EARTH_TEMPERATURE = 278.3  # kelvin, with no albedo and the heat spread evenly


def parameters(found: Measurement) -> Fit:
    ephemeris, valley, star, events = found.ephemeris, found.valley, found.curve.star, found.events
    period = Value(ephemeris.period, found.noise * found.timing.error(DRIFT))
    epoch = Value(ephemeris.epoch, found.noise * found.timing.error(SHIFT))
    insolation = _insolation(star, ephemeris.period)
    kelvin = _EARTH_TEMPERATURE * insolation.value**0.25
    temperature = Value(kelvin, kelvin * insolation.error / insolation.value / 4)
    if not len(events):
        unknown = Value(), Value(), Value(), Value(), Value()
        hours = Value(24 * ephemeris.duration)
        return Fit(period, epoch, hours, *unknown, insolation, temperature, nan, 0)

    # Transits that differ by more than their errors leave the mean depth less certain.
    scatter = sqrt(max(events.chi2 / (len(events) + 1), 1.0))
    depth_share = max(valley.depth_error, scatter * events.mean.error / found.transit.depth)
    depth = valley.value(valley.depth, hypot(depth_share, _LIMB_DEPTH))
    duration = valley.value(valley.duration, valley.duration_error)
    ratio_share = hypot(min(depth_share / 2, 1.0), _LIMB_RATIO)
    ratio = valley.value(valley.ratio / sqrt(star.flux_share), ratio_share)
    orbit = valley.value(valley.orbit, hypot(valley.duration_error, _LIMB_ORBIT))
    radius = ratio.value * star.radius * EARTHS_PER_SUN
    radius_share = hypot(ratio.error / ratio.value, _stellar_error(star, "radius"))
    return Fit(
        period_days=period,
        epoch=epoch,
        duration_hours=Value(24 * ephemeris.duration, 24 * duration.error),
        depth_ppm=Value(1e6 * found.transit.depth, 1e6 * depth.error),
        radius_ratio=ratio,
        impact=valley.value(valley.impact, _LIMB_IMPACT),
        a_over_rstar=Value() if ephemeris.single else orbit,
        radius_earth=Value(radius, radius * radius_share),
        insolation_earth=insolation,
        temperature_k=temperature,
        snr=found.snr,
        n_transits=len(events),
    )


def _stellar_error(star: Star, name: str) -> float:
    return _STELLAR_ERRORS[name][name in star.assumed]


def _insolation(star: Star, period: float) -> Value:
    """At the distance that Kepler's law gives, which is better known than the fitted a/R*."""
    distance = (star.mass * (period / 365.25) ** 2) ** (1 / 3)
    value = (star.radius / distance) ** 2 * (star.teff / SUN["teff"]) ** 4
    powers = {"radius": 2, "mass": 2 / 3, "teff": 4}
    share = hypot(*(power * _stellar_error(star, name) for name, power in powers.items()))
    return Value(value, value * share)
