from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats
from statsmodels.tsa.stattools import acf

from dtvet.classify import sidra
from dtvet.classify.models import load_models
from dtvet.cli import main
from dtvet.simulate import binaries, planets, variables
from dtvet.simulate.five_classes import white_star
from dtvet.simulate.stars import dwarf
from dtvet.simulate.survey import write_demo_survey

STAR = white_star(np.random.default_rng(0), 5e-4, 27)
WAVES = 1 + 0.02 * np.sin(2.1 * STAR.time) + 0.008 * np.sin(5.3 * STAR.time + 1)


def signal(name):
    return {
        "constant": lambda: 1.0,
        "transit": lambda: planets.transit(STAR, dwarf(1), 3.3, 1, 0.09, 0.2).flux,
        "variable": lambda: WAVES,
        "binary": lambda: binaries.eclipses(STAR, dwarf(1.2), dwarf(0.9), 2.7, 1, 0.3).flux,
        "microlensing": lambda: variables.microlensing(STAR.time, 12, 2, 0.2, 0.7).flux,
    }[name]()


def test_the_four_statistics_match_scipy_and_statsmodels():
    flux = 1 + 0.01 * np.random.default_rng(0).gamma(2, size=101)
    error = np.linspace(0.002, 0.02, flux.size)
    normal = stats.norm(flux.mean(), flux.std())
    x = np.linspace(flux - error, flux + error, 201)
    entropy = integrate.simpson(normal.logcdf(x) - normal.logsf(x), x=x, axis=0).mean() / np.log(2)
    correlation = np.abs(acf(flux, adjusted=True, nlags=50)[1:]).mean()
    expected = (stats.skew(flux), stats.kurtosis(flux, fisher=False), correlation, entropy)
    np.testing.assert_allclose(sidra.statistics(flux, error), expected, rtol=2e-3)


@pytest.mark.parametrize("name", sidra.CLASSES)
def test_the_shipped_forest_knows_a_plain_case_of_each_class(name):
    found, probability = sidra.classify_star(
        replace(STAR, flux=STAR.flux * signal(name)), load_models()
    )
    assert found == name and sidra.THRESHOLD <= probability <= 1


def test_the_second_pass_finds_a_transit_under_pulsations():
    curve = replace(STAR, flux=STAR.flux * signal("transit") * WAVES)
    assert (
        sidra.decide(sidra.features(curve.flux, curve.error), load_models().sidra)[0] == "variable"
    )
    assert sidra.classify_star(curve, load_models())[0] == "transit"


def test_doubtful_and_featureless_stars_are_unknown():
    assert sidra.classify_star(STAR, load_models(), threshold=1.1)[0] == "unknown"
    assert sidra.classify_star(replace(STAR, flux=0 * STAR.flux + 1), load_models())[0] == "unknown"


def test_triage_lists_good_stars_and_names_the_bad_file(tmp_path, capsys):
    paths = write_demo_survey(tmp_path / "stars", 3)
    (tmp_path / "stars" / "empty.fits").touch()
    assert main(["triage", str(tmp_path / "stars"), "--out", str(tmp_path / "classes.csv")]) == 1
    assert "empty.fits" in capsys.readouterr().err
    classes = pd.read_csv(tmp_path / "classes.csv", index_col="star_id")["sidra_class"]
    assert len(classes) == 3 and classes["SIM 0002"] == "binary"
    assert main(["triage", str(paths[0]), "--out", str(paths[0])]) == 2


def stub_forest(*predictions):
    """Return a forest that gives these class probabilities, one for each call."""
    remaining = iter(predictions)
    return SimpleNamespace(predict=lambda _: np.array([next(remaining)]))


@pytest.mark.parametrize(
    ("count", "bin_sizes"), [(403, (1, 4, 16)), (50, (1, 4, 6)), (7, (1, 1, 1))]
)
def test_features_are_the_statistics_of_binned_flux(count, bin_sizes):
    flux = 1 + 0.01 * np.random.default_rng(0).gamma(2, size=count)
    error, expected = np.linspace(0.002, 0.02, count), []
    for size in bin_sizes:
        means = [
            values[: count - count % size].reshape(-1, size).mean(1) for values in (flux, error)
        ]
        expected.extend(sidra.statistics(means[0], means[1] / np.sqrt(size)))
    np.testing.assert_allclose(sidra.features(flux, error), expected, rtol=1e-5)
    assert sidra.FEATURES[3:5] == ("entropy_1", "skewness_4")


@pytest.mark.parametrize(
    ("first", "second", "expected"),
    [
        ((0.6, 0.4, 0, 0, 0), (0, 1, 0, 0, 0), ("constant", 0.6)),
        ((0, 0, 0.59, 0.41, 0), (0, 1, 0, 0, 0), ("unknown", 0.59)),
        ((0, 0, 0, 0, 1.000001), (0, 1, 0, 0, 0), ("microlensing", 1)),
        ((0, 0, 0.9, 0.1, 0), (0.3, 0.7, 0, 0, 0), ("transit", 0.7)),
        ((0, 0, 0.9, 0.1, 0), (0.2, 0, 0, 0.8, 0), ("binary", 0.8)),
        ((0, 0, 0.9, 0.1, 0), (0.45, 0.55, 0, 0, 0), ("variable", 0.9)),
        ((0, 0, 0.9, 0.1, 0), (0, 0, 0, 0, 1), ("variable", 0.9)),
        ((0, 0, 0.9, 0.1, 0), (1, 0, 0, 0, 0), ("variable", 0.9)),
    ],
)
def test_second_pass_replaces_only_a_variable_with_an_eclipse(first, second, expected):
    assert sidra.classify_star(STAR, SimpleNamespace(sidra=stub_forest(first, second))) == expected


def test_second_pass_uses_the_given_threshold():
    models = SimpleNamespace(sidra=stub_forest((0, 0, 0.9, 0.1, 0), (0.3, 0.7, 0, 0, 0)))
    assert sidra.classify_star(STAR, models, 0.8) == ("variable", 0.9)


@pytest.mark.parametrize("frequency", [0.913, 3.277, 9.541])
def test_without_periodicities_removes_drifting_sinusoids_and_keeps_the_mean(frequency):
    time = STAR.time[np.abs(STAR.time - 13) > 0.5]
    phase = 2 * np.pi * frequency * time
    flux = 2 + 0.02 * (1 + (time / 27) ** 2) * np.sin(phase) + 0.005 * np.cos(1.7 * phase)
    result = sidra.without_periodicities(time + 1500, flux)
    np.testing.assert_allclose(result, flux.mean(), atol=2e-5)


def test_without_periodicities_keeps_the_harmonics_of_a_transit():
    transit = signal("transit")
    result = sidra.without_periodicities(STAR.time, transit + 0.02 * np.sin(61 * STAR.time))
    assert np.std(result - transit) < 0.1 * np.std(transit)


@pytest.mark.parametrize(("variance_fraction", "is_removed"), [(0.09, False), (0.16, True)])
def test_further_sinusoid_is_removed_only_if_it_is_strong(variance_fraction, is_removed):
    wave = np.sin(11 * STAR.time)
    amplitude = 5e-4 * np.sqrt(2 * variance_fraction / (1 - variance_fraction))
    flux = STAR.flux + amplitude * wave + 0.01 * np.sin(40 * STAR.time)
    remaining = 2 * np.mean((sidra.without_periodicities(STAR.time, flux) - STAR.flux) * wave)
    assert remaining / amplitude == pytest.approx(0 if is_removed else 1, abs=0.2)


def test_strongest_sinusoid_is_removed_even_if_it_is_weak():
    wave = 1.5e-4 * np.sin(11 * STAR.time)  # 4% of the variance
    remaining = sidra.without_periodicities(STAR.time, STAR.flux + wave) - STAR.flux
    assert abs(remaining @ wave) < 0.3 * (wave @ wave)


def test_at_most_eight_sinusoids_are_removed():
    waves = [0.01 * 0.7**index * np.sin((9 + 11 * index) * STAR.time) for index in range(9)]
    result = sidra.without_periodicities(STAR.time, 1 + np.sum(waves, axis=0))
    assert np.std(result - waves[-1]) < 0.15 * np.std(waves[-1])
