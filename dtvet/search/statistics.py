"""What the matched filter says about one signal, as features for the classifier.

These hold on a variable star too, where any detrended curve is a poor witness.
"""

from dataclasses import replace
from math import log, nan

import numpy as np

from dtvet.arrays import Floats, median, robust_std
from dtvet.ephemeris import Ephemeris
from dtvet.search.aliases import odd_even
from dtvet.search.grid import central_duration
from dtvet.search.odds import log_likelihood_ratio, log_odds
from dtvet.search.template import Filter, Match
from dtvet.search.whitened import event_snr

TITLES = {
    "search_snr": "S/N against the star's own noise",
    "search_odds": "odds against noise",
    "search_robust_share": "share of the signal that no glitch explains",
    "search_events": "number of transits with data",
    "search_top_event": "share of the signal in the strongest transit",
    "search_rest_snr": "S/N without the strongest transit",
    "search_event_scatter": "scatter of the transits' depths",
    "search_weakest_event": "shortfall of the shallowest transit",
    "search_top_point": "share of the signal in one point",
    "search_edge_share": "share of the signal beside gaps",
    "search_odd_even": "odd and even depths' difference, in sigmas",
    "search_odd_even_share": "odd and even depths' difference, as a share",
    "search_duration_ratio": "duration over a central transit's",
    "search_red_loss": "signal left after red noise",
    "search_event_noise": "noise on the scale of a transit",
    "search_other_dip": "S/N of the strongest dip elsewhere",
    "search_other_rise": "S/N of the strongest brightening",
    "search_calibrated_snr": "S/N over the noise on a transit's scale",
    "search_secondary": "S/N of a secondary eclipse at any phase",
    "search_secondary_share": "secondary eclipse's depth over the primary's",
    "search_opposite": "S/N of a secondary eclipse at phase 0.5",
    "search_opposite_share": "depth at phase 0.5 over the primary's",
    "search_fold_rise": "S/N of the strongest brightening in the fold",
    "search_fold_noise": "scatter of the fold outside transit",
    "search_top_harmonic": "share of the signal in one harmonic",
    "search_wave": "oscillation at the period, over the depth",
    "search_sharpness": "preference for a V over a U",
    "search_shoulders": "brightening beside the transit",
    "search_lopsided": "lopsidedness of the transit",
    "search_misfit": "scatter about the template in transit",
}


def search_features(matched: Filter, ephemeris: Ephemeris) -> dict[str, float]:
    """The filter's noise should have been fitted with this signal masked."""
    noise = matched.noise
    wave = noise.pulsations(ephemeris.period)[1]
    match = matched.match(ephemeris)
    found = dict.fromkeys(TITLES, nan)
    if match.cycle.size == 0:
        return found
    dip = matched.template(ephemeris)
    outside = replace(noise, residual=noise.residual + wave)
    outside = outside.without(ephemeris.in_transit(noise.curve.time, 1.5))
    values = _events(match, matched) | _points(matched, match, dip)
    values |= _elsewhere(Filter(outside, matched.density), match)
    values["wave"] = float(np.std(wave)) / (abs(match.depth) + 1e-12)
    if not ephemeris.single:
        central = central_duration(ephemeris.period, matched.density)
        values["duration_ratio"] = log(ephemeris.duration / central)
        values |= _fold(matched, Filter(outside, matched.density), match, dip)
    return found | {f"search_{name}": float(value) for name, value in values.items()}


def _events(match: Match, matched: Filter) -> dict[str, float]:
    snr = max(match.snr, 0.1)
    top = int(match.signal.argmax())
    misses = match.event_snr - match.depth * np.sqrt(match.information)
    sigmas, share = odd_even(match)
    several = match.cycle.size > 1
    allowed = np.hypot(1, 0.05 * match.event_snr)
    return {
        "snr": match.snr,
        "odds": log_odds(match, matched),
        "robust_share": 2 * log_likelihood_ratio(match) / snr**2,
        "events": float(np.count_nonzero(match.information > 0.1 * match.information.max())),
        "top_event": float(match.event_snr.max() / snr),
        "rest_snr": match.subset(np.arange(match.cycle.size) != top).snr,
        "event_scatter": ((misses / allowed) ** 2).sum() / (match.cycle.size - 1)
        if several
        else nan,
        "weakest_event": (misses / allowed).min() if several else nan,
        "odd_even": sigmas,
        "odd_even_share": share,
    }


def _points(matched: Filter, match: Match, dip: Floats) -> dict[str, float]:
    """Where the signal lies, and how its shape departs from the template."""
    noise, ephemeris = matched.noise, match.ephemeris
    time, parts = noise.curve.time, dip * noise.dips
    total = abs(parts.sum()) + 1e-300
    gaps = np.flatnonzero(np.diff(time, prepend=-np.inf, append=np.inf) > 0.2)
    edges = np.sort(np.concatenate((time[gaps[:-1]], time[gaps[1:] - 1])))
    inside = np.flatnonzero(dip)
    after = np.clip(np.searchsorted(edges, time[inside]), 1, edges.size - 1)
    distance = np.minimum(time[inside] - edges[after - 1], edges[after] - time[inside])

    filtered = noise.inverse(dip)
    information = dip @ filtered + 1e-300
    rest = noise.dips - filtered * (parts.sum() / information)
    x = ephemeris.offset(time) / ephemeris.duration

    def departure(shape: Floats) -> float:
        """The S/N of a further shape, once the template has taken what it can."""
        own = shape @ noise.inverse(shape) - (shape @ filtered) ** 2 / information
        return float(shape @ rest / np.sqrt(max(own, 1e-9 * information)))

    flux = -rest / np.where(noise.weight > 0, noise.weight, np.inf) ** 0.5
    seen = noise.weight > 0
    return {
        "top_point": parts.max() / total,
        "edge_share": parts[inside][distance < max(0.15, ephemeris.duration)].sum() / total,
        "red_loss": float(information / (dip**2 @ noise.curve.error**-2)),
        "sharpness": departure(np.maximum(1 - np.abs(x) / 0.65, 0)),
        "shoulders": -departure(np.exp(-(((np.abs(x) - 1) / 0.4) ** 2)) * (np.abs(x) < 2)),
        "lopsided": abs(departure(x * np.exp(-2 * x**2) * (np.abs(x) < 2))),
        "misfit": float(np.sqrt(np.mean(flux[inside] ** 2))) / (robust_std(flux[seen]) + 1e-300),
    }


def _elsewhere(outside: Filter, match: Match) -> dict[str, float]:
    """The same box at all other times shows what the noise can do."""
    snr = event_snr(outside, 0.85 * match.ephemeris.duration)[outside.noise.weight > 0]
    if snr.size < 10:
        return {}
    scatter = float(np.sqrt(np.mean(snr**2))) + 1e-6
    return {
        "event_noise": scatter,
        "other_dip": float(snr.max()),
        "other_rise": float(-snr.min()),
        "calibrated_snr": match.snr / scatter,
    }


def _fold(matched: Filter, outside: Filter, match: Match, dip: Floats) -> dict[str, float]:
    """The same box at all other phases, and the signal's harmonics."""
    ephemeris, noise = match.ephemeris, outside.noise
    bins = 2 * int(np.clip(3 * ephemeris.period / ephemeris.duration, 8, 50_000))
    place = np.rint(ephemeris.offset(noise.curve.time) / ephemeris.period * bins).astype(int) % bins
    sums = [
        np.bincount(place, v, bins) for v in (noise.dips, noise.weight, matched.noise.dips, dip)
    ]
    waves = np.fft.rfft(sums)
    harmonics = (waves[2] * waves[3].conj()).real[1:]
    box = np.fft.rfft(np.minimum(np.arange(bins), bins - np.arange(bins)) <= 2)
    signal, weight = np.fft.irfft(waves[:2] * box, bins)
    information = weight * noise.gain(0.85 * ephemeris.duration)
    usable = information > 0.25 * median(information) + 1e-6 * information.max()
    values = {"top_harmonic": harmonics.max() / (abs(harmonics.sum()) + 1e-300)}
    if usable.sum() < 3:
        return values
    information = np.where(usable, information, np.nan)
    snr, share = signal / np.sqrt(information), signal / information / (abs(match.depth) + 1e-12)
    best = int(np.nanargmax(snr))
    return values | {
        "secondary": snr[best],
        "secondary_share": share[best],
        "opposite": snr[bins // 2],
        "opposite_share": share[bins // 2],
        "fold_rise": -np.nanmin(snr),
        "fold_noise": 1.4826 * median(np.abs(snr[usable])),
    }
