"""Tests, on the flux alone, of whether an eclipse comes from a star and not from a planet.

Each error has a floor in proportion to the signal. Spots, exposures and detrending move a depth by
a few percent, which at an S/N of hundreds would otherwise fail every real planet.
"""

from math import expm1, hypot, isnan, sqrt

from dtvet.results import Fit
from dtvet.vetting.checks import Reading
from dtvet.vetting.false_alarms import NO_BASELINE, NO_PERIOD, kepler_orbit
from dtvet.vetting.measure import Measurement
from dtvet.vetting.shift import Dip
from dtvet.vetting.stellar import EARTHS_PER_SUN, density_of, dwarf_radius

_ONE_PARITY = Reading(note="the data do not hold both odd and even transits")
_ODD_EVEN_FLOOR = 0.012  # of the depth
_TIMING_FLOOR = 0.015  # of the duration
_SECONDARY_FLOOR = 0.004  # of the transit's depth
_USUAL_PEAK = 2.5  # sigma: the strongest dip in a fold of Gaussian noise
_PHOTON_KELVIN = 18_000.0  # hc/k at 0.8 microns
_BRIGHTEST_ALBEDO = 0.5
_DEEPEST_OCCULTATION = 0.1  # of the transit's depth
_TIDE = 1.2  # the tidal amplitude, over the mass ratio × (R*/a)^3


def false_positive_readings(found: Measurement, fit: Fit) -> dict[str, Reading]:
    valley = found.valley
    return {
        "odd_even": _odd_even(found),
        "odd_even_timing": _odd_even_timing(found),
        "secondary": _secondary(found, fit),
        "ellipsoidal": _ellipsoidal(found, fit),
        "v_shape": Reading(float(valley.allowed(valley.impact + valley.ratio).min())),
        "size": _size(found),
        "implied_size": _implied_size(found),
    }


def _odd_even(found: Measurement) -> Reading:
    odd, even = found.parities
    if not (len(odd) and len(even)):
        return _ONE_PARITY
    # Events that differ among the odd or among the even ones show that the errors are too small.
    scatter = sqrt(max((odd.chi2 + even.chi2 + 1) / (len(found.events) - 1), 1.0))
    error = scatter * hypot(odd.mean.error, even.mean.error)
    floor = _ODD_EVEN_FLOOR * found.transit.depth * (2 if len(found.events) < 4 else 1)
    return Reading(abs(odd.mean.value - even.mean.value) / hypot(error, floor))


def _odd_even_timing(found: Measurement) -> Reading:
    if not min(map(len, found.parities)):
        return _ONE_PARITY
    if len(found.events) < 3:
        return Reading(note="any period fits two transits")
    odd, even = (each.epoch for each in found.transits)
    error = found.noise * hypot(odd.error, even.error)
    if isnan(error):
        return _ONE_PARITY
    floor = _TIMING_FLOOR * found.ephemeris.duration
    return Reading(abs(odd.value - even.value) / hypot(error, floor))


def closest_orbit(found: Measurement, fit: Fit) -> float:
    """The a/R* that is kindest to a planet: the fitted one, or the star's own if that is less."""
    fitted = max(fit.a_over_rstar.value - fit.a_over_rstar.error, 1.5)
    return min(fitted, max(kepler_orbit(found.curve.star.density, found.ephemeris.period), 1.5))


def brightest_occultation(found: Measurement, fit: Fit) -> float:
    """The deepest occultation of a planet: a shiny one, whose day side keeps all its heat."""
    orbit, teff = closest_orbit(found, fit), found.curve.star.teff
    day_side = teff * (2 / 3) ** 0.25 / sqrt(orbit)
    glow = expm1(_PHOTON_KELVIN / teff) / expm1(min(_PHOTON_KELVIN / day_side, 500.0))
    return found.transit.depth * min(_BRIGHTEST_ALBEDO / orbit**2 + glow, _DEEPEST_OCCULTATION)


def secondary_error(found: Measurement, dip: Dip) -> float:
    """With the red noise of the fold, and the disagreement of the dip's own events."""
    shift = found.shift
    # Where noise has long tails, the fold holds other lone dips and rises far beyond its scatter.
    rival = min(shift.tertiary.snr, -shift.brightening.snr) / _USUAL_PEAK
    error = dip.error * max(1.0, shift.fold_scatter, dip.scatter, rival)
    return hypot(error, _SECONDARY_FLOOR * found.transit.depth)


def excess_over_occultation(found: Measurement, fit: Fit, dip: Dip) -> float:
    """In sigma. Only a dip near phase 0.5 can be the occultation of a planet that is hot enough."""
    period, duration = found.ephemeris.period, found.ephemeris.duration
    opposite = abs(dip.offset - period / 2) < max(duration, 0.05 * period)
    allowed = brightest_occultation(found, fit) if opposite else 0.0
    return (dip.depth - allowed) / secondary_error(found, dip)


def _secondary(found: Measurement, fit: Fit) -> Reading:
    dip, primary = found.shift.secondary, found.shift.primary
    if found.ephemeris.single:
        return NO_PERIOD
    if isnan(dip.depth):
        return NO_BASELINE
    phase = dip.offset / found.ephemeris.period
    note = f"{1e6 * dip.depth:,.0f} ppm at phase {phase:.2f}"
    twin = abs(dip.depth - primary.depth) < 2 * hypot(dip.error, primary.error)
    if twin and abs(phase - 0.5) * found.ephemeris.period < found.ephemeris.duration / 4:
        note += ", as deep as the transit: try half the period"
    return Reading(excess_over_occultation(found, fit, dip), note)


def tidal_mass_ratio(found: Measurement, fit: Fit, sigmas: float) -> float:
    """The companion's mass over the star's, from the tides' amplitude less so many sigma."""
    tide = found.phase_curve.tidal
    # Tides are faintest at the eclipses. A wave out of step with them comes from spots.
    amplitude = -tide.cosine - sigmas * hypot(tide.error, tide.sine / 2)
    return amplitude * closest_orbit(found, fit) ** 3 / _TIDE


def _ellipsoidal(found: Measurement, fit: Fit) -> Reading:
    tide = found.phase_curve.tidal
    if isnan(tide.snr):
        return NO_PERIOD if found.ephemeris.single else Reading(note="the data span no full orbit")
    ratio = max(tidal_mass_ratio(found, fit, 4.0), 0.0)
    return Reading(ratio, f"{-1e6 * tide.cosine:,.0f} ± {1e6 * tide.error:,.0f} ppm")


def least_ratio(found: Measurement) -> float:
    """The least radius ratio that fits, with the dilution allowed for."""
    return float(found.valley.allowed(found.valley.ratio).min()) / sqrt(found.curve.star.flux_share)


def _size(found: Measurement) -> Reading:
    radius = found.curve.star.known("radius")
    if isnan(radius):
        return Reading(note="the star's radius is unknown")
    return Reading(least_ratio(found) * radius * EARTHS_PER_SUN)


def implied_radius(found: Measurement) -> float:
    """The companion's Earth radii, if the star is the smallest dwarf that the fit allows.

    A single transit is given a period of twice the data's span: longer ones are seldom caught.
    """
    period = 2 * found.curve.baseline if found.ephemeris.single else found.ephemeris.period
    orbit = float(found.valley.allowed(found.valley.orbit).max())
    period = max(period, found.ephemeris.duration)
    density = density_of(orbit * period / found.transit.orbit_days, period)
    return least_ratio(found) * dwarf_radius(density) * EARTHS_PER_SUN


def _implied_size(found: Measurement) -> Reading:
    if not isnan(found.curve.star.known("radius")):
        return Reading(note="the star's radius is known, so the size test applies")
    return Reading(implied_radius(found))
