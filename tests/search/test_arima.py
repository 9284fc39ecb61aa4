import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.signal import lfilter
from statsmodels.stats.diagnostic import acorr_ljungbox, normal_ad
from statsmodels.tsa.statespace.sarimax import SARIMAX
from statsmodels.tsa.stattools import acf

from dtvet.errors import SearchError
from dtvet.results import ArimaModel
from dtvet.search import arima
from dtvet.search.arima_diagnostics import autocorrelation, ljung_box, normality
from dtvet.search.arima_kernels import roots_outside
from dtvet.search.even import EvenSeries
from tests.dtarps import PLANET, REFERENCE_STARS, awkward_series, reference_star, sector


def nearest_root(ar, ma):
    roots = [np.roots(np.append(1, terms)[::-1]) for terms in (-np.array(ar), ma)]
    return np.abs(np.concatenate(roots)).min(initial=np.inf)


def peer(series, model, **options):
    order = (len(model.ar), 0, len(model.ma))
    changes = 1e3 * np.diff(series.values, prepend=np.nan)
    return SARIMAX(changes, order=order, concentrate_scale=True, **options)


@pytest.mark.parametrize(
    ("ar", "ma"),
    [
        ((0.6,), ()),
        ((), (-0.98,)),
        ((0.8, -0.3), (-1.2, 0.3, 0.05)),
        (tuple(np.arange(-10, 0) / 11), ()),
        ((), (-0.5, 0, 0, 0.1, 0, 0, 0, 0, 0, -0.2)),
    ],
)
def test_likelihood_and_residuals_agree_with_statsmodels(ar, ma):
    series = sector(size=4000)
    series.values[[0, 1, -1]] = series.values[900:3100] = np.nan
    model = ArimaModel(ar, ma, 1, 0, series.step)
    expected = peer(series, model).filter(np.array(ar + ma))
    found = arima.residuals(series, model).values
    present = np.isfinite(np.diff(series.values, prepend=np.nan))
    in_ppt = arima.log_likelihood(series, model) - present.sum() * np.log(1e3)
    assert in_ppt == pytest.approx(expected.llf, abs=1e-4)
    assert (np.isfinite(found) == present).all()
    standardised = expected.standardized_forecasts_error[0] * np.sqrt(expected.scale)
    assert 1e3 * found[present] == pytest.approx(standardised[present], abs=1e-5)


def test_selection_recovers_a_process_at_its_greatest_likelihood():
    rng = np.random.default_rng(3)
    flux = 1e-3 * np.cumsum(lfilter([1, 0.6], [1, -0.9, 0.5], rng.normal(size=1500)))
    flux[rng.random(flux.size) < 0.05] = np.nan
    series = EvenSeries(0, 1, flux)
    model = arima.select_arima(series)
    truth = ArimaModel((0.9, -0.5), (0.6,), 1, 0, 1)
    best = peer(series, truth).fit(truth.ar + truth.ma, disp=False)
    points = np.isfinite(np.diff(flux)).sum()
    assert best.aic - 12 < model.aic + 2 * points * np.log(1e3) < best.aic + 0.2
    assert model.variance == pytest.approx(1e-6, rel=0.1)


@pytest.mark.parametrize("seed", range(4))
def test_selection_whitens_and_keeps_the_rule_on_roots(seed):
    series = sector(seed, spots=2e-3 * (seed + 1))
    model = arima.select_arima(series)
    terms = len(model.ar + model.ma)
    assert terms <= 10
    assert nearest_root(model.ar, model.ma) >= 1.01
    assert model.aic == pytest.approx(2 * (terms + 1 - arima.log_likelihood(series, model)))
    assert ljung_box(series.values)[1] < -3 < ljung_box(arima.residuals(series, model).values)[1]


@given(st.lists(st.integers(-99, 99), max_size=10), st.integers(0, 10))
def test_the_root_test_agrees_with_numpy(hundredths, p):
    terms, p = np.array(hundredths) / 137, min(p, len(hundredths))
    assert roots_outside(terms, p, 1.01) == (nearest_root(terms[:p], terms[p:]) > 1.01)


@pytest.mark.parametrize("name", REFERENCE_STARS)
def test_likelihood_and_residuals_agree_with_r(data, name):
    reference, series = reference_star(data, name)
    terms, p = tuple(reference["coefficients"]), reference["order"][0]
    model = ArimaModel(terms[:p], terms[p:], 1, 0, series.step)
    aic = 2 * (len(terms) + 1 - arima.log_likelihood(series, model))
    assert aic == pytest.approx(reference["aic"], abs=1e-3)
    found = arima.residuals(series, model).values[-reference["residuals"].size :]
    assert found == pytest.approx(reference["residuals"], abs=1e-5, nan_ok=True)


ROOT_NEAR_UNIT_CIRCLE = pytest.mark.xfail(
    reason="R keeps an ARMA(1, 9) with a root of 1.0105; dtvet's fit reaches 1 and is discarded",
    raises=AssertionError,
    strict=True,
)


@pytest.mark.parametrize(
    "name",
    [
        pytest.param(name, marks=ROOT_NEAR_UNIT_CIRCLE if name == "TIC78669098" else ())
        for name in REFERENCE_STARS
    ],
)
def test_selection_reaches_the_aic_of_r(data, name):
    reference, series = reference_star(data, name)
    assert arima.select_arima(series).aic == pytest.approx(reference["aic"], abs=1)


def test_arimax_agrees_with_statsmodels_and_finds_the_depth():
    series = sector(depth=3e-3, spots=4e-3)
    model = arima.select_arima(series)
    depth, error = arima.arimax_depth(arima.residuals(series, model), model, PLANET)
    instants = series.time + series.step * np.linspace(-0.5, 0.5, 400)[:, None]
    box = np.diff(-PLANET.in_transit(instants).mean(0), prepend=0)
    regression = peer(series, model, exog=box)
    less, at, more = (
        regression.loglike(np.array([1e3 * (depth + k * error), *model.ar, *model.ma]))
        for k in (-1, 0, 1)
    )
    assert [at - less, at - more] == pytest.approx([0.5, 0.5], abs=0.02)
    assert abs(depth - 3e-3) < 3 * error < 1e-3


@pytest.mark.parametrize(
    ("values", "reason"),
    [(np.ones(500), "does not vary"), (np.full(500, np.nan), "are 0"), (np.arange(10.0), "are 9")],
)
def test_hopeless_series_are_refused(values, reason):
    with pytest.raises(SearchError, match=reason):
        arima.select_arima(EvenSeries(0, 1, values))


@given(awkward_series())
def test_select_arima_refuses_only_short_or_constant_series(series):
    with np.errstate(invalid="ignore"):
        changes = np.diff(series.values)
    changes = changes[np.isfinite(changes)]
    if changes.size < 30 or changes.std() == 0:
        with pytest.raises(SearchError, match=r"needs 30 pairs|does not vary"):
            arima.select_arima(series)
        return
    model = arima.select_arima(series)
    assert np.isfinite([*model.ar, *model.ma, model.aic, model.variance]).all()
    present = np.isfinite(series.values[1:] + series.values[:-1])
    assert (np.isfinite(arima.residuals(series, model).values[1:]) == present).all()


def test_autocorrelation_and_ljung_box_agree_with_statsmodels():
    gapped = sector().values
    assert autocorrelation(gapped) == pytest.approx(acf(gapped, nlags=20, missing="conservative"))
    whole = gapped[np.isfinite(gapped)]
    expected = acorr_ljungbox(whole, [20], model_df=3).iloc[0]
    assert ljung_box(whole, fitted=3) == pytest.approx(
        (expected.lb_stat, np.log10(expected.lb_pvalue))
    )


def test_ljung_box_keeps_its_size_with_gaps():
    rng = np.random.default_rng(4)
    noise = np.where(rng.random((300, 600)) < 0.5, np.nan, rng.normal(size=(300, 600)))
    assert np.mean([ljung_box(row)[0] for row in noise]) == pytest.approx(20, abs=1.2)


def test_normality_agrees_with_statsmodels():
    rng = np.random.default_rng(5)
    for freedom in [3, 8, 30] + [1000] * 30:
        values = rng.standard_t(freedom, 200)
        assert normality(values) == pytest.approx(np.log10(normal_ad(values)[1]))
