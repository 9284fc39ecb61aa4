"""What the score learns from vetting. `feature_names` says what each value is."""

from collections.abc import Mapping
from math import hypot, isfinite, log10, nan, sqrt

import numpy as np

from dtvet.arrays import median, robust_std
from dtvet.results import Fit
from dtvet.vetting import false_positives
from dtvet.vetting.checks import Reading
from dtvet.vetting.false_alarms import central_duration
from dtvet.vetting.feature_names import TESTED, TITLES
from dtvet.vetting.measure import Measurement
from dtvet.vetting.stellar import EARTHS_PER_SUN, density_of

_LEAST_DWARF_DENSITY = 0.15  # solar units: an early F star


def vetting_features(
    found: Measurement, fit: Fit, readings: Mapping[str, Reading]
) -> dict[str, float]:
    """Always the same keys, with NaN for what is unknown."""
    features = dict.fromkeys(TITLES, nan)
    if len(found.events):
        values = {name: readings[name].value for name in TESTED}
        values |= _strength(found) | _eclipses(found, fit) | _geometry(found, fit)
        features |= {f"vet_{name}": float(each) for name, each in values.items() if isfinite(each)}
    return features


def _strength(found: Measurement) -> dict[str, float]:
    """Whether there is a signal at all."""
    events, shift, ephemeris = found.events, found.shift, found.ephemeris
    count, snr = len(events), max(found.snr, 1.0)
    error = events.mean.error
    local = shift.local_noise(found.template.time, max(6 * ephemeris.duration, 0.5))
    local_weight = 1 / (events.variance * np.maximum(local, 0.8) ** 2)
    typical = snr / sqrt(count)
    boxes = shift.snr if shift.snr.size else np.array([nan])
    expected = count * ephemeris.duration / found.detrender.sampling.cadence
    return {
        "period": ephemeris.period,
        "duty": ephemeris.duration / ephemeris.period,
        "depth": found.transit.depth,
        "transits": count,
        "redness": events.redness,
        "variability": robust_std(found.trend) / found.transit.depth,
        "window": found.detrender.window / found.detrender.hole,
        "local_snr": local_weight @ events.depth / sqrt(local_weight.sum()),
        "median_snr": median(events.depth) / error,
        "fold_snr": found.snr / shift.fold_scatter,
        "best_event_share": events.snr.max() / snr,
        "event_chi2": events.chi2 / (count - 1) if count > 1 else nan,
        "rival_event": boxes.max() / typical,
        "rival_rise": -boxes.min() / typical,
        "skew": np.mean(boxes * boxes * boxes),
        "misfit": found.reduced_chi2,
        "coverage": found.template.dip.sum() / expected,
    }


def _eclipses(found: Measurement, fit: Fit) -> dict[str, float]:
    """Signs of a second star's light and mass."""
    shift, waves, depth = found.shift, found.phase_curve, found.transit.depth
    period = found.ephemeris.period
    odd, even = (each.mean for each in found.parities)
    odd_length, even_length = (each.duration for each in found.transits)
    box_depth = max(shift.primary.depth, shift.primary.error)
    secondary, opposite = shift.secondary, shift.opposite
    return {
        "odd_even_snr": abs(odd.value - even.value) / hypot(odd.error, even.error),
        "odd_even_share": abs(odd.value - even.value) / depth,
        "odd_even_duration": abs(odd_length.value - even_length.value)
        / (found.noise * hypot(odd_length.error, even_length.error, 0.01 * odd_length.value)),
        "secondary_snr": secondary.depth / false_positives.secondary_error(found, secondary),
        "secondary_share": secondary.depth / box_depth,
        "secondary_phase": abs(secondary.offset / period - 0.5),
        "secondary_lead": secondary.snr - max(shift.tertiary.snr, -shift.brightening.snr),
        "opposite_snr": opposite.depth / false_positives.secondary_error(found, opposite),
        "opposite_share": opposite.depth / box_depth,
        "opposite_excess": false_positives.excess_over_occultation(found, fit, opposite),
        "albedo": (secondary.depth - 3 * secondary.error) / box_depth * fit.a_over_rstar.value**2,
        "tertiary_share": shift.tertiary.snr / max(found.snr, 1.0),
        "tide_snr": -waves.tidal.cosine / waves.tidal.error,
        "tide_share": -waves.tidal.cosine / depth,
        "tide_mass_ratio": false_positives.tidal_mass_ratio(found, fit, 2.0),
        "orbital_snr": waves.orbital.snr,
        "orbital_share": -waves.orbital.cosine / depth,
        "slow_snr": waves.slow.snr,
    }


def _geometry(found: Measurement, fit: Fit) -> dict[str, float]:
    """Whether a planet of this star could make a dip of this shape."""
    valley, star, ephemeris = found.valley, found.curve.star, found.ephemeris
    period, radius = ephemeris.period, star.known("radius") * EARTHS_PER_SUN
    density = density_of(fit.a_over_rstar.value, period)
    dwarf = min(max(density, _LEAST_DWARF_DENSITY), 10.0)
    central_ratio = sqrt(found.transit.depth)
    return {
        "ingress_share": found.trapezoid.transit.shape,
        "impact": fit.impact.value,
        "radius_ratio": fit.radius_ratio.value,
        "grazing_chance": float(valley.weight[valley.impact + valley.ratio > 1].sum()),
        "grazing_gain": valley.planet_excess(),
        "free_gain": valley.planet_excess(period, star.density) if star.density > 0 else nan,
        "dwarf_gain": valley.planet_excess(period, dwarf),
        "fitted_density": log10(density),
        "density_ratio": log10(density / star.density),
        "duration_ratio": ephemeris.duration
        / central_duration(star.density, period, central_ratio),
        "solar_duration_ratio": ephemeris.duration / central_duration(1.0, period, central_ratio),
        "radius": fit.radius_ratio.value * radius,
        "central_radius": central_ratio / sqrt(star.flux_share) * radius,
        "implied_radius": false_positives.implied_radius(found),
    }
