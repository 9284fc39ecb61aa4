"""Box least squares as NGTS runs it, with the statistics of its ORION search."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from math import isnan, nan, sqrt
from typing import Literal

import numpy as np

from dtvet.arrays import Floats, Mask, median, robust_std
from dtvet.ephemeris import Ephemeris
from dtvet.results import Peak, Periodogram
from dtvet.search.boxes import BoxSearch
from dtvet.search.fold import Boxes
from dtvet.search.grid import Band
from dtvet.search.noise import fit_noise
from dtvet.search.sampling import Sampling, running_median

PEAKS = 5
_CONTENDERS = 80
SIDEREAL_DAY = 0.99727
_SAME_PERIOD = 0.002
_PEAK_PERIODS = tuple(f"bls_period_{rank}" for rank in range(1, PEAKS + 1))
#: The statistics of the whole periodogram, which hold for every signal of the star.
STAR_FEATURES = ("bls_power_mean", "bls_power_std", "bls_best_brightening", *_PEAK_PERIODS)


@dataclass(frozen=True, eq=False)
class Flattened:
    """The flux less a running median and its weighted mean, with inverse-variance weights."""

    time: Floats
    flux: Floats
    weight: Floats
    nightly: bool


def flatten(sampling: Sampling) -> Flattened:
    """The window is longer where the data are, as longer transits are then in reach."""
    curve = sampling.curve
    flux: Floats
    weight: Floats
    if sampling.even:
        days = 0.7 if curve.baseline < 100 else 1.5
        flux = curve.flux - running_median(curve.time, curve.flux, days)
        error = np.maximum(curve.error, 0.5 * median(curve.error))
        weight = (error * (robust_std(flux / error) or float(np.std(flux / error)) or 1.0)) ** -2
    else:
        noise = fit_noise(sampling)
        flux, weight = noise.residual, noise.weight
    return Flattened(curve.time, flux - flux @ weight / weight.sum(), weight, not sampling.even)


def box_search(flat: Flattened, bands: Sequence[Band], sign: float = 1.0) -> BoxSearch:
    """Its power is the Δχ² of a dip, or of a brightening for a sign of −1."""

    def boxes(band: Band) -> Boxes:
        none = np.zeros(band.widths.size)
        return Boxes(band.widths, none + 1, none, none)

    signal = -sign * flat.flux * flat.weight
    return BoxSearch(flat.time, signal, flat.weight, bands, boxes, float(flat.weight.sum()))


def bls_periodogram(
    flat: Flattened, bands: Sequence[Band], merit: Callable[[Ephemeris], float] | None = None
) -> tuple[Periodogram, dict[str, float]]:
    """Five ranked peaks, none repeating another's period or, from the ground, the day's.

    They are ranked by their power above the trend or, like ORION's S/N against red noise, by a
    merit that is worked out for the leading few dozen.
    """
    search = box_search(flat, bands)
    power = search.power()
    found = search.periodogram("bls", power, _CONTENDERS if merit else PEAKS + 1)
    contenders = [p for p in found.peaks if not (flat.nightly and is_daily(p.ephemeris.period))]
    if merit:
        contenders.sort(key=lambda peak: -merit(peak.ephemeris))
    peaks: list[Peak] = []
    for peak in contenders:
        if _rank(peak.ephemeris.period, [kept.ephemeris.period for kept in peaks]) > len(peaks):
            peaks.append(peak)
    # Brightenings only set a scale, so every third period serves.
    coarse = [replace(band, periods=band.periods[::3]) for band in bands]
    brightening = float(box_search(flat, coarse, -1.0).power().max())
    amplitude = np.sqrt(power)
    values = [float(amplitude.mean()), float(amplitude.std()), brightening]
    values += [peak.ephemeris.period for peak in peaks]
    return replace(found, peaks=tuple(peaks[:PEAKS])), dict(
        zip(STAR_FEATURES, values, strict=False)
    )


def fold_kind(
    flat: Flattened, box: Ephemeris, star: dict[str, float]
) -> Literal["dip", "contact", "wave"]:
    """Whether a BLS peak is a dip, a contact binary's smooth eclipses, or an oscillation.

    It is a dip if the box fits the fold better than two harmonics do, and than any brightening.
    A contact binary, unlike a pulsator, spends longer near its maximum than its minimum.
    """
    turn = np.exp(2j * np.pi * box.offset(flat.time) / box.period)
    waves = np.array([turn.real, turn.imag, (turn * turn).real, (turn * turn).imag])
    pull = waves @ (flat.weight * flat.flux)
    smooth = pull @ np.linalg.lstsq((waves * flat.weight) @ waves.T, pull)[0]
    if _delta_chisq(flat, box.in_transit(flat.time)) > max(
        smooth, 1.3 * star["bls_best_brightening"]
    ):
        return "dip"
    if smooth < 0.4 * (flat.weight @ flat.flux**2):
        return "wave"
    spread = float(np.std(flat.flux))
    skew = np.mean(flat.flux**3) / spread**3
    return "contact" if skew < (-0.15 if spread > 0.004 else -0.4) else "wave"


def _delta_chisq(flat: Flattened, inside: Mask) -> float:
    total, weight = flat.weight.sum(), flat.weight[inside].sum()
    signal = flat.flux[inside] @ flat.weight[inside]
    return float(signal**2 * total / (weight * (total - weight))) if 0 < weight < total else nan


def is_daily(period: float) -> bool:
    """Whether a period is a few whole days or a simple fraction of one, solar or sidereal."""
    ratios = [1 / 5, 1 / 4, 1 / 3, 1 / 2, 2 / 3, 1, 3 / 2, 2, 3, 4, 5]
    return any(SIDEREAL_DAY - _SAME_PERIOD < period / ratio < 1 + _SAME_PERIOD for ratio in ratios)


def _rank(period: float, periods: Sequence[float]) -> int:
    """The place of this period among the peaks', from 1; one past the last if it is not there."""
    same = (abs(other / period - 1) < _SAME_PERIOD for other in periods)
    return next((place for place, hit in enumerate(same, 1) if hit), len(periods) + 1)


def orion_features(
    flat: Flattened, ephemeris: Ephemeris, star: dict[str, float]
) -> dict[str, float]:
    """ORION's statistics for the box at one ephemeris. `star` holds STAR_FEATURES."""
    inside = ephemeris.in_transit(flat.time, 0.9)
    delta_chisq = _delta_chisq(flat, inside)
    edges = np.flatnonzero(np.diff(flat.time, prepend=-np.inf, append=np.inf) > 0.25)
    bounds = np.concatenate((edges[:-1], edges[1:] - 1))
    amplitude = significance = gap_ratio = nan
    if not ephemeris.single and not inside.all():
        phase = ephemeris.offset(flat.time) / ephemeris.period
        flux, weights = flat.flux[~inside], flat.weight[~inside]
        wave = np.cos(4 * np.pi * phase[~inside])
        u = (weights * wave) @ (flux - flux @ weights / weights.sum())
        v = (weights * wave) @ wave + 1e-300
        amplitude, significance = float(u / v), float(u / sqrt(v))
        ordered = np.sort(phase)
        gap = np.diff(ordered, append=ordered[0] + 1).max()
        gap_ratio = gap * ephemeris.period / ephemeris.duration
    mean, std, brightening, *periods = (star[name] for name in STAR_FEATURES)
    return {
        "orion_rank": nan if isnan(mean) else float(_rank(ephemeris.period, periods)),
        "orion_delta_chisq": delta_chisq,
        "orion_npts_transit": float(inside.sum()),
        "orion_nbound_in_trans": float(inside[bounds].sum()),
        "orion_amp_ellipse": amplitude,
        "orion_sn_ellipse": significance,
        "orion_gap_ratio": gap_ratio,
        "orion_sn_anti": delta_chisq / (brightening or nan),
        "orion_sde": (sqrt(delta_chisq) - mean) / (std or nan),
    }
