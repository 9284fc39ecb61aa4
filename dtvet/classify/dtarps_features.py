"""The 37 features of DTARPS's random forest (Melton et al. 2024, Table 1). NaN is unknown.

Fluxes are relative, and p-values are given as log10 p, since most would underflow in float32.
"""

from contextlib import suppress
from math import isfinite, nan, sqrt
from typing import Any

import numpy as np
lazy from scipy.special import stdtr

from dtvet.arrays import Floats, Mask, group_means, median, robust_std
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.lightcurve import Star
from dtvet.results import ArimaModel, Continuum, Periodogram
from dtvet.search.continuum import peak_indices
from dtvet.search.even import EvenSeries
lazy from dtvet.search.arima import arimax_depth
lazy from dtvet.search.arima_diagnostics import anderson_darling, ljung_box, log10_p, normality
lazy from dtvet.search.tcf import comb_at

# Each feature's name, its weight in 37ths, and its plain name, in the order of the paper's table.
_STAR = (
    ("radius", 1, "stellar radius"),
    ("logg", 1, "stellar surface gravity"),
    ("colour", 1, "Gaia colour"),
    ("luminosity", 1, "stellar luminosity"),
    ("flux_median", 1, "median flux"),
    ("flux_chisq", 1, "reduced χ² of a constant flux"),
    ("flux_tail_range", 1, "width of the flux's tails"),
    ("flux_outlier", 1, "brightest outlier"),
    ("flux_skew", 1, "skewness of the flux"),
    ("flux_kurtosis", 1, "kurtosis of the flux"),
    ("flux_autocorrelation_logp", 1, "Ljung-Box log p before ARIMA"),
    ("diff_q01", 1, "1st percentile of flux changes"),
    ("diff_q90", 1, "90th percentile of flux changes"),
    ("diff_outlier", 1, "sharpest brightening"),
    ("resid_q10", 1, "10th percentile of ARIMA residuals"),
    ("resid_q99", 1, "99th percentile of ARIMA residuals"),
    ("resid_outlier", 1, "highest ARIMA residual"),
    ("resid_iqr", 1, "spread of ARIMA residuals"),
    ("resid_chisq", 1, "reduced χ² of ARIMA residuals"),
    ("resid_normality_logp", 1, "normality log p of ARIMA residuals"),
    ("resid_autocorrelation_logp", 1, "Ljung-Box log p after ARIMA"),
    ("iqr_ratio", 4, "share of the spread left by ARIMA"),
    ("chisq_ratio", 4, "share of χ² left by ARIMA"),
    ("peaks_snr", 3, "mean S/N of the top 100 TCF peaks"),
    ("peaks_power", 3, "mean power of the top 100 TCF peaks"),
    ("peaks_excess", 3, "mean power above the trend of the top 100 TCF peaks"),
)
_SIGNAL = (
    ("tcf_power", 5, "TCF power"),
    ("period", 2, "period"),
    ("tcf_snr", 5, "TCF peak S/N"),
    ("shape", 5, "depth against the rest of the fold"),
    ("phase_ad", 5, "unevenness of phase coverage"),
    ("arimax_error", 5, "error of the ARIMAX depth"),
    ("odd_even_logp", 5, "log p that odd and even depths agree"),
    ("transit_logp", 5, "log p that there is no dip"),
    ("transit_snr", 5, "S/N of the folded dip"),
    ("duration_fraction", 5, "duration as a share of the period"),
    ("planet_radius", 2, "planet radius from the TCF depth"),
)
NAMES = tuple(f"dtarps_{name}" for name, _, _ in _STAR + _SIGNAL)
WEIGHTS = tuple(weight / 37 for _, weight, _ in _STAR + _SIGNAL)
TITLES = {f"dtarps_{name}": title for name, _, title in _STAR + _SIGNAL} | {
    "arimax_depth": "ARIMAX depth"
}

TOP_PEAKS = 100
JUPITERS_PER_SUN = 9.73116


def star_features(
    series: EvenSeries | None,
    residuals: EvenSeries | None,
    star: Star,
    error: float,
    periodogram: Periodogram | None,
) -> dict[str, float]:
    """The 26 features that no ephemeris changes.

    `error` is the usual flux error of one of the series' values, and the periodogram is the TCF's.
    A stage that was skipped is None.
    """
    found = {
        "radius": star.known("radius"),
        "logg": star.known("logg"),
        "colour": star.known("bp_rp"),
        "luminosity": star.known("luminosity"),
    }
    with np.errstate(all="ignore"):  # a constant flux makes 0/0, and the feature is then unknown
        if series is not None:
            found |= _noise_features(series, residuals, error)
        if series is not None and periodogram is not None:
            found |= _peak_features(periodogram, series.step * series.values.size)
    return _named(found, _STAR)


def signal_features(
    series: EvenSeries | None,
    residuals: EvenSeries | None,
    model: ArimaModel | None,
    continuum: Continuum | None,
    star: Star,
    ephemeris: Ephemeris,
) -> dict[str, float]:
    """The 11 features of one signal, and `arimax_depth`. The continuum is the TCF's.

    The paper takes them at the TCF's best peak; here they are at the candidate's own ephemeris.
    """
    period = ephemeris.period
    found = {"period": period, "duration_fraction": ephemeris.duration / period}
    depth = nan
    with np.errstate(all="ignore"):
        if series is not None and ephemeris.duration > 0 and isfinite(ephemeris.epoch):
            found |= _fold_features(series, ephemeris)
        if residuals is not None and model is not None:
            depth, found["arimax_error"] = arimax_depth(residuals, model, ephemeris)
            with suppress(SearchError):  # a single transit, or residuals that do not vary
                found["tcf_power"], comb_depth = comb_at(residuals, ephemeris)
                ratio = sqrt(max(comb_depth, 0))
                found["planet_radius"] = JUPITERS_PER_SUN * star.known("radius") * ratio
                if continuum is not None:
                    found["tcf_snr"] = float(continuum.snr(period, found["tcf_power"]))
    return _named(found, _SIGNAL) | {"arimax_depth": depth}


def _named(found: dict[str, float], table: tuple[tuple[str, int, str], ...]) -> dict[str, float]:
    values = {f"dtarps_{name}": float(found.get(name, nan)) for name, _, _ in table}
    return {name: value if isfinite(value) else nan for name, value in values.items()}


def _noise_features(
    series: EvenSeries, residuals: EvenSeries | None, error: float
) -> dict[str, float]:
    flux, changes = _ordered(series.values), _ordered(np.diff(series.values))
    if flux.size < 2:
        return {}
    low, lower, middle, upper, high = _quantiles(flux, 0.02, 0.25, 0.5, 0.75, 0.98)
    offset = flux - flux.mean()
    square = offset * offset
    variance = square.mean() if flux[0] < flux[-1] else nan
    found = {
        "flux_median": middle,
        "flux_chisq": _chisq(flux, error),
        "flux_tail_range": (high - low) / (upper - lower),
        "flux_outlier": _outlier(flux),
        "flux_skew": square @ offset / flux.size / variance**1.5,
        "flux_kurtosis": square @ square / flux.size / variance**2 - 3,
        "flux_autocorrelation_logp": ljung_box(series.values)[1],
    }
    if changes.size:
        found["diff_q01"], found["diff_q90"] = _quantiles(changes, 0.01, 0.9)
        found["diff_outlier"] = _outlier(changes)
    if residuals is None or (noise := _ordered(residuals.values)).size < 2:
        return found
    tenth, first, third, top = _quantiles(noise, 0.1, 0.25, 0.75, 0.99)
    chisq = _chisq(noise, error)
    return found | {
        "resid_q10": tenth,
        "resid_q99": top,
        "resid_outlier": _outlier(noise),
        "resid_iqr": third - first,
        "resid_chisq": chisq,
        "resid_normality_logp": normality(noise),
        "resid_autocorrelation_logp": ljung_box(residuals.values)[1],
        "iqr_ratio": (third - first) / (upper - lower),
        "chisq_ratio": chisq / found["flux_chisq"],
    }


def _peak_features(periodogram: Periodogram, baseline: float) -> dict[str, float]:
    period, power, continuum = periodogram.period, periodogram.power, periodogram.continuum
    excess = power - continuum.level_at(period)
    tops = peak_indices(period, excess, TOP_PEAKS, baseline)
    return {
        "peaks_snr": float(continuum.snr(period[tops], power[tops]).mean()),
        "peaks_power": float(power[tops].mean()),
        "peaks_excess": excess[tops].mean(),
    }


def _fold_features(series: EvenSeries, ephemeris: Ephemeris) -> dict[str, float]:
    duration = max(ephemeris.duration, series.step)
    time = series.time
    offset = ephemeris.offset(time)
    inside = np.abs(offset) < duration / 2
    flat = _flattened(series.values, ~inside, round(max(1.5 * duration, 1 / 6) / series.step))
    keep = np.isfinite(flat)
    time, offset, inside, flat = time[keep], offset[keep], inside[keep], flat[keep]
    dip, rest = flat[inside], flat[~inside]
    if dip.size == 0 or rest.size < 2:
        return {}
    depth = rest.mean() - dip.mean()
    odd = ephemeris.cycle(time[inside]) % 2 == 1
    section = np.rint(offset[~inside] / duration).astype(np.int64)
    means = group_means(section - section.min(), rest)
    found: dict[str, Any] = {
        "shape": depth / np.float64(robust_std(means[np.isfinite(means)])),
        "odd_even_logp": _t_test(dip[odd], dip[~odd]),
        "transit_logp": _t_test(dip, rest),
        "transit_snr": depth / (rest.std(ddof=1) * sqrt(1 / dip.size + 1 / rest.size)),
    }
    if not ephemeris.single:
        phase = np.clip(np.sort(offset) / ephemeris.period + 0.5, 1e-9, 1 - 1e-9)
        found["phase_ad"] = anderson_darling(np.log(phase), np.log1p(-phase))
    return found


def _flattened(flux: Floats, outside: Mask, reach: int) -> Floats:
    """The flux less the mean of the points outside transit within `reach` cadences.

    The paper's light curves came detrended. Without this, starspots would decide the t-tests.
    """
    used = outside & np.isfinite(flux)
    flux = flux - median(flux[used])
    sums = np.zeros((2, flux.size + 1))
    np.cumsum(np.where(used, flux, 0), out=sums[0, 1:])
    np.cumsum(used, out=sums[1, 1:])
    place, reach = np.arange(flux.size), min(reach, flux.size)
    total, count = sums.take(place + reach + 1, 1, mode="clip") - sums.take(
        place - reach, 1, mode="clip"
    )
    return flux - total / count


def _t_test(one: Floats, other: Floats) -> float:
    """log10 of the two-sided p of Welch's t-test, which is R's default."""
    if min(one.size, other.size) < 2:
        return nan
    a, b = one.var(ddof=1) / one.size, other.var(ddof=1) / other.size
    freedom = (a + b) ** 2 / (a**2 / (one.size - 1) + b**2 / (other.size - 1))
    return log10_p(2 * stdtr(freedom, -abs(one.mean() - other.mean()) / np.sqrt(a + b)))


def _ordered(values: Floats) -> Floats:
    return np.sort(values[np.isfinite(values)])


def _quantiles(ordered: Floats, *shares: float) -> Floats:
    return np.interp(np.multiply(shares, ordered.size - 1), np.arange(ordered.size), ordered)


def _chisq(ordered: Floats, error: float) -> float:
    """The reduced χ² of a constant at the median."""
    offset = (ordered - median(ordered)) / error
    return offset @ offset / (ordered.size - 1)


def _outlier(ordered: Floats) -> float:
    """The positive outlier measure: how many robust σ the highest value is above the median."""
    return (ordered[-1] - median(ordered)) / robust_std(ordered)
