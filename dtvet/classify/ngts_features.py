"""The features of NGTS's autovetter (Armstrong et al. 2018), and the shapes that its SOM reads.

They are measured on the detrended flux at the fitted ephemeris, where the paper takes the search's.
"""

from dataclasses import replace
from math import ceil, isfinite, nan, sqrt

import numpy as np

from dtvet.arrays import Floats, group_means, median, robust_std
from dtvet.classify.ngts_names import TITLES
from dtvet.vetting.fitting import Fitted, by_parity, fit
from dtvet.vetting.measure import Measurement
from dtvet.vetting.model import DEPTH, DURATION

SHAPE_BINS = 20
_LIMB = (0.1, 0.3)
#: The paper asks for over 20 points in a secondary's box, which no box of one TESS sector has.
_LEAST_BOX_POINTS = 3
_MOST_BINS = 20_000


def som_shape(found: Measurement) -> tuple[Floats, Floats]:
    """The transit in 20 bins over three durations, from 0 at its bottom to 1, and their errors."""
    ephemeris = found.ephemeris
    place = (ephemeris.offset(found.curve.time) / (3 * ephemeris.duration) + 0.5) * SHAPE_BINS
    near = (place >= 0) & (place < SHAPE_BINS)
    slot, flux, weight = place[near].astype(int), found.flat[near], found.detrender.weight[near]
    first = group_means(slot, flux, weight, SHAPE_BINS)
    # A bin on the slope of a deep eclipse may have no point within five sigma of its mean.
    kept = weight * ((flux - first[slot]) ** 2 * weight < 25)
    kept = np.where(np.bincount(slot, kept, SHAPE_BINS)[slot] > 0, kept, weight)
    total = np.bincount(slot, kept, SHAPE_BINS)
    full = np.flatnonzero(total > 0)
    shape, error = np.ones(SHAPE_BINS), np.ones(SHAPE_BINS)
    if full.size <= 0.2 * SHAPE_BINS:
        return shape, error
    means = group_means(slot, flux, kept, SHAPE_BINS)[full]
    values = np.interp(np.arange(SHAPE_BINS), full, means, left=1.0, right=1.0)
    ordered = np.sort(values)
    low, high = ordered[:4].mean(), ordered[-5:].mean()
    if high <= low:
        return shape, error
    error[full] = total[full] ** -0.5 / (high - low)
    return (values - low) / (high - low), error


def ngts_features(found: Measurement) -> dict[str, float]:
    """Always the same keys, with NaN for what cannot be measured."""
    features = dict.fromkeys(TITLES, nan)
    if len(found.events):
        values = _fitted(found) | ({} if found.ephemeris.single else _folded(found))
        features |= {f"ngts_{name}": float(each) for name, each in values.items() if isfinite(each)}
    return features


def _fitted(found: Measurement) -> dict[str, float]:
    """The paper's transit is central, with fixed limb darkening."""
    start = replace(found.trapezoid.transit, shape=0.0, limb=_LIMB)
    whole = fit(start, found.points, DURATION, DEPTH)
    ratio, _, orbit = whole.transit.geometry()

    def radius_ratio(fitted: Fitted) -> float:
        return ratio * sqrt(fitted.depth.value / whole.depth.value)

    trapezoid = found.trapezoid.transit
    values = {
        "fit_aovrstar": nan if found.ephemeris.single else max(orbit, 1.5),
        "fit_rprstar": ratio,
        "fit_chisq": whole.chi2 / max(len(found.points), 1),
        "fit_depth_snr": 2 * whole.depth.value / whole.depth.error,
        "trapfit_t14phase": trapezoid.ephemeris.duration / trapezoid.ephemeris.period,
        "trapfit_depth": trapezoid.depth,
        "full_partial_tdurratio": 1 - trapezoid.shape,
        "ntransits": len(found.events),
    }
    if not min(map(len, found.parities)):
        return values
    transits = by_parity(whole.transit, found.points, DURATION, DEPTH)
    for name, transit, box in zip(("odd", "even"), transits, found.trapezoids, strict=True):
        values[f"{name}_fit_rprstar"] = radius_ratio(transit)
        values[f"{name}_fit_depth_snr"] = 2 * transit.depth.value / transit.depth.error
        values[f"{name}_trapfit_depth"] = box.depth.value
        values[f"{name}_full_partial_tdurratio"] = 1 - box.transit.shape
    odd, even = map(radius_ratio, transits)
    odd_box, even_box = found.trapezoids
    return values | {
        "even_odd_depthratio": even / odd,
        "even_odd_depthdiff_fractional": abs(even - odd) / ratio,
        "even_odd_trapdurratio": even_box.duration.value / odd_box.duration.value,
        "even_odd_trapdepthratio": even_box.depth.value / odd_box.depth.value,
    }


def _folded(found: Measurement) -> dict[str, float]:
    ephemeris, flux = found.ephemeris, found.flat - median(found.flat)
    duty = max(ephemeris.duration / ephemeris.period, 1 / _MOST_BINS)
    phase = ephemeris.offset(found.curve.time) / ephemeris.period
    distance = np.abs(phase) / duty
    inside = distance < 0.5

    means = group_means(((phase + 0.4 * duty) % 1 / (0.8 * duty)).astype(int), flux)
    means = means[np.isfinite(means)]
    bins = max(int(5 / duty), 40)
    slot = np.rint(phase * bins).astype(int)
    reach = min(int(2.5 * duty * bins), bins // 2 - 1)
    filled = np.count_nonzero(np.bincount(slot[np.abs(slot) <= reach] + reach))
    return _secondary(phase % 1, flux, duty) | {
        "transit_snr": -means[0] / (means[2:-2].std() + 1e-12) if means.size > 5 else nan,
        "point_density_transit": inside.mean() / duty,
        "point_density_ingress": np.mean(np.abs(distance - 0.5) < 0.05) / (0.1 * duty),
        "scatter_transit": flux[inside].std() / (flux.std() + 1e-12) if inside.any() else nan,
        "missing_data": 1 - filled / (2 * reach + 1),
    }


def _secondary(phase: Floats, flux: Floats, duty: float) -> dict[str, float]:
    """A box as wide as the transit, as the paper says, in fifths of it from phase 0.3 to 0.7."""
    step = duty / 5
    slots = ceil(0.4 / step) + 5
    place = (phase - 0.3 + duty / 2) / step
    near = (place >= 0) & (place < slots)
    slot, flux = place[near].astype(int), flux[near]
    count, total, squares = (
        np.convolve(np.bincount(slot, each, slots), np.ones(5), "valid")
        for each in (None, flux, flux**2)
    )
    enough = count >= _LEAST_BOX_POINTS
    if not enough.any():
        return {}
    depth = -total[enough] / count[enough]
    significance = depth / np.sqrt(np.maximum(squares[enough] / count[enough] - depth**2, 1e-24))
    best, spread = int(significance.argmax()), robust_std(depth)
    return {
        "max_sec_depth": depth[best],
        "max_sec_sig": significance[best],
        "max_sec_self_sig": depth[best] / spread if spread > 0 else nan,
    }
