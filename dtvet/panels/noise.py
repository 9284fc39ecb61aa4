"""The ARIMA residuals: the transit's double spike in them, and whether the rest is white noise."""

from statistics import NormalDist

import numpy as np
lazy from statsmodels.stats.stattools import jarque_bera
lazy from statsmodels.tsa.stattools import acf, q_stat

from dtvet.ephemeris import Ephemeris
from dtvet.lightcurve import LightCurve
from dtvet.panels.axis import Axis, spanning
from dtvet.panels.folds import flux_axis, hours_axis, reach
from dtvet.panels.layers import Line, Marks, Panel, Points, Role
from dtvet.panels.units import HOURS, binned, flux_unit
from dtvet.search.even import EvenSeries, even_series

TITLES = {
    "arima": "ARIMA residuals",
    "autocorrelation": "Autocorrelation",
    "normality": "Normality",
}
LAGS = 30
_SCORES = np.linspace(-4, 4, 65)
_SHARES = np.array([NormalDist().cdf(score) for score in _SCORES])


def noise_panels(
    curve: LightCurve, residuals: EvenSeries | None, ephemeris: Ephemeris
) -> dict[str, Panel]:
    """The autocorrelation and the normality leave the transits out."""
    reason = "No ARIMA model: the data are too few or too uneven, or the TCF is off."
    panels = {name: Panel(title, empty=reason) for name, title in TITLES.items()}
    if residuals is None:
        return panels
    quiet = np.where(ephemeris.in_transit(residuals.time, 1.5), np.nan, residuals.values)
    if np.isfinite(quiet).sum() < 3 * LAGS:
        quiet = residuals.values
    if np.isfinite(quiet).sum() < 3 * LAGS or not np.nanstd(quiet) > 0:
        return panels
    return {
        "arima": _spikes(residuals, ephemeris),
        "autocorrelation": _autocorrelation(quiet, even_series(curve, residuals.step)),
        "normality": _normality(quiet[np.isfinite(quiet)]),
    }


def _spikes(residuals: EvenSeries, ephemeris: Ephemeris) -> Panel:
    days = reach(ephemeris)
    offset = ephemeris.offset(residuals.time)
    near = (np.abs(offset) < days) & np.isfinite(residuals.values)
    unit = flux_unit(np.abs(residuals.values[near]).max(initial=0))
    hours, values = offset[near] * HOURS, residuals.values[near] * unit.factor
    bins = binned(hours, values, max(residuals.step, days / 20) * HOURS)
    layers = (
        Marks(ephemeris.duration * HOURS * np.array([-0.5, 0.5]), "model", dashed=True),
        Points(hours, values),
        Line(bins.x, bins.y, "binned", 1.3),
    )
    return Panel(TITLES["arima"], hours_axis(days), flux_axis(unit, layers), layers)


def _autocorrelation(values: np.ndarray, before: EvenSeries) -> Panel:
    """The residuals' as stems, over the flux's as a line."""
    count = int(np.isfinite(values).sum())
    found, flux = (
        acf(each, nlags=LAGS, missing="conservative", fft=True)[1:]
        for each in (values, before.values)
    )
    chance = q_stat(found, count)[1][-1]
    lags = np.arange(1, LAGS + 1) * before.step * HOURS
    x, band = Axis("lag (h)", 0, lags[-1] + lags[0]), 1.96 / np.sqrt(count)
    stems = np.column_stack((np.zeros(LAGS), found, np.full(LAGS, np.nan))).ravel()
    limits = band * np.array([1, 1, np.nan, -1, -1])
    layers = (
        Line(np.array([0, x.high, 0, 0, x.high]), limits, dashed=True),
        Line(lags, flux, "data"),
        Line(np.repeat(lags, 3), stems, "binned", 1.5),
    )
    y = spanning("correlation", found, flux, 2 * limits)
    notes = (*_chance(chance, "Ljung–Box"), ("before ARIMA", "data"))
    return Panel(TITLES["autocorrelation"], x, y, layers, notes)


def _normality(values: np.ndarray) -> Panel:
    seen = np.minimum(_SHARES, 1 - _SHARES) > 0.5 / values.size
    quantiles = np.quantile((values - values.mean()) / values.std(), _SHARES[seen])
    layers = (
        Line(_SCORES[[0, -1]], _SCORES[[0, -1]]),
        Points(_SCORES[seen], quantiles, "binned", 3.0),
    )
    axes = spanning("normal σ", _SCORES[seen]), spanning("residual σ", quantiles, _SCORES[seen])
    return Panel(TITLES["normality"], *axes, layers, _chance(jarque_bera(values)[1], "Jarque–Bera"))


def _chance(chance: float, test: str) -> tuple[tuple[str, Role], ...]:
    return ("p < 0.01" if chance < 0.01 else f"p = {chance:.2f}", "guide"), (test, "guide")
