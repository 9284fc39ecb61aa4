"""DTARPS's noise model: difference the flux, then choose ARMA(p, q) by AIC, as R's auto.arima does.

R fits every order by exact likelihood. Here every order is fitted to a binned spectrum, whose cost
does not grow with the series, and only the leaders are fitted exactly. There is no mean term.
"""

from dataclasses import dataclass, replace
from math import inf, log, nan, pi

import numpy as np

from dtvet.arrays import Floats
from dtvet.ephemeris import Ephemeris
from dtvet.errors import SearchError
from dtvet.results import ArimaModel, Value
from dtvet.search.arima_kernels import MAX_ORDER, fit_whittle, kalman, roots_outside
from dtvet.search.even import EvenSeries

ROOT_LIMIT = 1.01  # R discards a model with a root nearer the unit circle than this
FEWEST_POINTS = 30
_ROOT_LOST = 1.003  # a fit that comes this near is given up
_RELAX = 0.99 ** np.arange(1, MAX_ORDER + 1)  # moves a start's roots off the unit circle
_BINS = 160
_SHORTLIST = 8
_EXACT_FITS = 4


@dataclass(frozen=True, eq=False)
class _Arma:
    p: int
    terms: Floats  # p AR coefficients, then the MA ones
    aic: float


def select_arima(series: EvenSeries) -> ArimaModel:
    """The ARMA(p, q) of the differenced flux with the least AIC, for p + q <= 10.

    Raises SearchError if the flux is constant, or has under 30 pairs of neighbouring points.
    """
    changes = difference(series.values)
    present = changes[np.isfinite(changes)]
    if present.size < FEWEST_POINTS:
        raise SearchError(
            f"ARIMA needs {FEWEST_POINTS} pairs of points in neighbouring cadences, "
            f"and there are {present.size}"
        )
    if not 1e-100 < present.std() < 1e100:
        raise SearchError("the flux does not vary, so ARIMA has no noise to model")

    screened = _screen(changes, min(MAX_ORDER, present.size // 10))
    # The spectrum's errors are least alike between pure AR models and the rest.
    pure = next(fit for fit in screened if fit.p == fit.terms.size)
    shortlist = screened[:_SHORTLIST] + [pure] * (pure not in screened[:_SHORTLIST])
    leaders = sorted(
        (replace(fit, aic=_aic(_whitened(changes, fit.terms, fit.p), fit)) for fit in shortlist),
        key=lambda fit: fit.aic,
    )
    best = _best_exact(changes, leaders)
    variance = float(np.mean(_innovations(changes, best.terms, best.p)[0] ** 2))
    terms = tuple(best.terms.tolist())
    return ArimaModel(terms[: best.p], terms[best.p :], variance, best.aic, series.step)


def residuals(series: EvenSeries, model: ArimaModel) -> EvenSeries:
    """The standardised innovations of the differenced flux, on the flux's own grid.

    A value is missing where the flux, or the flux before it, is missing.
    """
    changes = difference(series.values)
    changes[np.isfinite(changes)] = _innovations(changes, *_terms(model))[0]
    return replace(series, values=changes)


def log_likelihood(series: EvenSeries, model: ArimaModel) -> float:
    """The exact Gaussian ln L of the differenced flux, at the variance that fits best."""
    return -_deviance(_whitened(difference(series.values), *_terms(model))) / 2


def arimax_depth(noise: EvenSeries, model: ArimaModel, ephemeris: Ephemeris) -> Value:
    """A box transit's depth and its error, in units of the flux, with ARIMA noise.

    `noise` is the model's residuals. The coefficients are held, where DTARPS fits them again with
    the box. A cadence that is partly in transit counts in part.
    """
    inside = (ephemeris.duration / 2 - np.abs(ephemeris.offset(noise.time))) / noise.step + 0.5
    present = np.isfinite(noise.values)
    dip = np.diff(-np.clip(inside, 0, min(1, ephemeris.duration / noise.step)), prepend=0)
    dip[~present] = nan
    box, data = _innovations(dip, *_terms(model))[0], noise.values[present]
    weight = float(box @ box)
    if data.size < 2 or not weight > 1e-6:
        return Value()
    depth = float(box @ data) / weight
    return Value(depth, float(np.sqrt(np.sum((data - depth * box) ** 2) / data.size / weight)))


def difference(values: Floats) -> Floats:
    """Each value less the one before it; NaN for the first, and where either is missing."""
    finite = np.where(np.isfinite(values), values, nan).astype(np.float64, copy=False)
    return np.diff(finite, prepend=nan)


def _terms(model: ArimaModel) -> tuple[Floats, int]:
    if len(model.ar + model.ma) > MAX_ORDER:
        raise SearchError(f"an ARIMA model may have at most {MAX_ORDER} coefficients")
    return np.array(model.ar + model.ma, np.float64), len(model.ar)


def _innovations(changes: Floats, terms: Floats, p: int) -> tuple[Floats, float]:
    """The innovations of the values present, and Σ ln(relative variance)."""
    innovations = np.full(np.count_nonzero(changes == changes), nan)
    return innovations, kalman(changes, terms, p, innovations)


def _whitened(changes: Floats, terms: Floats, p: int) -> Floats:
    """Innovations so scaled that the least sum of squares is the greatest exact likelihood."""
    innovations, log_sum = _innovations(changes, terms, p)
    return innovations * np.exp(log_sum / (2 * max(innovations.size, 1)))


def _deviance(whitened: Floats) -> float:
    """−2 ln L; infinite for a model that is not stationary."""
    squares = float(whitened @ whitened)
    return whitened.size * (log(2 * pi * squares / whitened.size) + 1) if squares > 0 else inf


def _aic(whitened: Floats, fit: _Arma) -> float:
    return _deviance(whitened) + 2 * (fit.terms.size + 1)


def _spectrum(changes: Floats) -> tuple[Floats, Floats]:
    """The binned power of the unbroken runs, and the waves at its frequencies, for `fit_whittle`.

    The sine transform of each run is used because it makes Whittle's likelihood exact for MA(1).
    A Fourier transform leaks power into the lowest frequencies, where differencing leaves almost
    none, and would hide the unit roots that R's rule looks for.
    """
    edges = np.flatnonzero(np.diff(np.isfinite(changes), prepend=False, append=False))
    starts, lengths = edges[::2], edges[1::2] - edges[::2]
    frequencies, powers = [], []
    for length in np.unique(lengths).tolist():
        place = np.arange(length + 1)
        runs = changes[starts[lengths == length, None] + place - 1]
        runs[:, 0] = 0
        sines = np.fft.rfft(runs, 2 * length + 2).imag[:, 1:-1]
        powers.append(sines.ravel() ** 2 * (2 / (length + 1)))
        frequencies += [place[1:] / (length + 1)] * len(runs)
    frequency, power = np.concatenate(frequencies), np.concatenate(powers)
    slot = (_BINS * frequency**0.6).astype(np.int64)  # finest where the roots gather
    sums = np.array([np.bincount(slot, weights) for weights in (None, power, frequency)])
    count, power, frequency = sums[:, sums[0] > 0]
    angle = np.arange(1, MAX_ORDER + 1)[:, None] * (pi * frequency / count)
    waves = np.stack((np.cos(angle), np.sin(angle)), axis=1).reshape(2 * MAX_ORDER, -1)
    return np.array([count, power / count]), waves


def _screen(changes: Floats, max_order: int) -> list[_Arma]:
    """Whittle's fit of every order that keeps R's rule on roots, best first."""
    spectrum, waves = _spectrum(changes)
    fits: dict[tuple[int, int], _Arma] = {}
    for order in range(max_order + 1):
        for p in range(order + 1):
            q = order - p
            terms = np.zeros(order)
            if p and q:  # start from the better of the two models that have one term fewer
                parent = min(fits[p - 1, q], fits[p, q - 1], key=lambda fit: fit.aic)
                ar, ma = parent.terms[: parent.p], parent.terms[parent.p :]
                terms[: ar.size] = ar * _RELAX[: ar.size]
                terms[p : p + ma.size] = ma * _RELAX[: ma.size]
            fits[p, q] = _Arma(p, terms, fit_whittle(terms, p, spectrum, waves) + 2 * order)
    kept = [fit for fit in fits.values() if roots_outside(fit.terms, fit.p, ROOT_LIMIT)]
    return sorted(kept, key=lambda fit: fit.aic)


def _best_exact(changes: Floats, leaders: list[_Arma]) -> _Arma:
    """The best of the leaders, once fitted exactly."""
    best = None
    for leader in leaders[:_EXACT_FITS]:
        if best and leader.aic > best.aic + 3:
            break
        fit = _fit_exact(changes, leader)
        if roots_outside(fit.terms, fit.p, ROOT_LIMIT) and (not best or fit.aic < best.aic):
            best = fit
    return best or leaders[0]


def _fit_exact(changes: Floats, fit: _Arma, iterations: int = 6) -> _Arma:
    """Gauss-Newton steps on the exact likelihood, from a start that is close."""
    if fit.terms.size == 0:
        return fit
    nudge = 1e-6
    whitened = _whitened(changes, fit.terms, fit.p)
    for _ in range(iterations):
        nudged = fit.terms + nudge * np.eye(fit.terms.size)
        slopes = (
            np.array([_whitened(changes, terms, fit.p) for terms in nudged]) - whitened
        ) / nudge
        if not np.isfinite(slopes).all():
            break
        step = np.linalg.lstsq(slopes @ slopes.T, -slopes @ whitened, rcond=1e-12)[0]
        for share in (1, 0.5, 0.2, 0.05):
            terms = fit.terms + share * step
            if roots_outside(terms, fit.p, 1.0):
                trial = _whitened(changes, terms, fit.p)
                if _aic(trial, fit) < fit.aic:
                    break
        else:
            break
        gain = fit.aic - _aic(trial, fit)
        fit, whitened = _Arma(fit.p, terms, fit.aic - gain), trial
        if gain < 0.1 or not roots_outside(terms, fit.p, _ROOT_LOST):
            break
    return fit
