"""Simulated stars, and the table of every value that the pipeline computes for them.

`python -m tests.pipeline.golden` rewrites `golden.csv`. Review its diff: a feature whose
definition has changed needs a new version in `dtvet/classify/feature_versions.py`.

Iterative fits amplify rounding, which differs between processors. So each star is also analysed
with perturbed flux, and a value that moves is stored as `value±tolerance`.
"""

from dataclasses import asdict, fields, replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.signal import lfilter

import dtvet
from dtvet.lightcurve import Segment
from dtvet.results import Value
from tests.stars import nights, star, with_planet, with_waves

GOLDEN_PATH = Path(__file__).with_name("golden.csv")
RELATIVE_TOLERANCE = 2e-3
#: Relative perturbations of the flux, from double-precision rounding to nearly single-precision.
PERTURBATIONS = np.geomspace(1e-15, 1e-9, 60)
SUN = dtvet.Star(teff=5772, logg=4.44, radius=1.0, mass=1.0, mag=10.5, bp_rp=0.82, luminosity=1.0)


def add_red_noise(curve, amplitude, seed):
    innovations = np.random.default_rng(seed).normal(size=len(curve))
    return replace(curve, flux=curve.flux + amplitude * lfilter([1], [1, -0.9], innovations))


def simulate_planet():
    curve = add_red_noise(star(noise=5e-4, seed=101), 5e-5, seed=11)
    return replace(with_planet(curve, 3.7, 1501.2, 0.07), star=SUN)


def simulate_binary():
    """Grazing primary and secondary eclipses, with an ellipsoidal variation."""
    curve = with_planet(star(noise=8e-4, seed=2), 2.9, 1500.9, 0.3, impact=0.85)
    curve = with_planet(curve, 2.9, 1500.9 + 2.9 / 2, 0.12, impact=0.85)
    tide = -2e-3 * np.cos(4 * np.pi * (curve.time - 1500.9) / 2.9)
    return replace(curve, flux=curve.flux + tide, star=dtvet.Star(teff=6400, logg=4.2, radius=1.4))


def simulate_two_planets():
    """Two sectors at 10 minutes, with red noise, flares and no stellar parameters."""
    time = 1500 + np.arange(54 * 144) / 144
    time = time[np.abs(time % 13.5 - 1.5) > 0.5]
    curve = add_red_noise(star(time, noise=6e-4, seed=23), 6e-5, seed=13)
    curve = with_planet(with_planet(curve, 2.13, 1500.7, 0.035), 9.7, 1503.3, 0.06, impact=0.6)
    flares = sum(0.02 * np.exp(-np.abs(time - t) / 0.02) * (time >= t) for t in (1507.1, 1541.4))
    halves = np.split(time, [time.searchsorted(1527)])
    segments = tuple(
        Segment(f"sector {number}", "", "SPOC", half[0], half[-1], "")
        for number, half in enumerate(halves, 1)
    )
    return replace(curve, flux=curve.flux + flares, segments=segments)


def simulate_pulsator():
    curve = with_waves(star(noise=4e-4, seed=64), (7.3, 0.01), (11.9, 0.02), (12.4, 0.006))
    return with_planet(curve, 4.37, 1501.0, 0.06)


def simulate_grazing_eclipses():
    """Deep V-shaped eclipses of unequal depths, each followed by a gap."""
    curve = star(noise=5e-4, seed=108)
    curve = curve.select(np.abs((curve.time - 1501) % 5 - 0.25) > 0.07)
    dip = 1 - with_planet(curve, 5.0, 1501.0, 0.9, impact=1.3).flux / curve.flux
    depth_scale = np.where(np.abs(curve.time - 1511) < 1, 0.6, 1)
    return replace(curve, flux=curve.flux * (1 - depth_scale * dip), star=SUN)


def simulate_single_transit():
    return replace(with_planet(star(noise=5e-4, seed=45), 70, 1508.2, 0.08), star=SUN)


def simulate_ground_based():
    return replace(with_planet(star(nights(), noise=4e-3, seed=6), 2.63, 2456001, 0.11), star=SUN)


def simulate_noise():
    return add_red_noise(star(seed=107), 2e-4, seed=17)


STARS = {
    "planet": simulate_planet,
    "binary": simulate_binary,
    "two_planets": simulate_two_planets,
    "pulsator": simulate_pulsator,
    "grazing": simulate_grazing_eclipses,
    "single_transit": simulate_single_transit,
    "ground_based": simulate_ground_based,
    "noise": simulate_noise,
}
#: ARIMA's fit to pure sinusoids is ill-conditioned, so its order would depend on the processor.
SETTINGS = {"pulsator": {"searches": ("whitened", "bls")}}


def flatten_candidate(result, candidate):
    """Return the numbers and texts of `candidate` and of its star's `result`, by name."""
    values = {"verdict": candidate.verdict, "found_by": " ".join(candidate.found_by)}
    values |= {f"scores.{name}": value for name, value in asdict(candidate.scores).items()}
    values |= {"sidra.class": result.sidra_class, "sidra.probability": result.sidra_probability}
    values |= {f"star.{name}": getattr(result.star, name) for name in ("radius", "mass", "teff")}
    if result.arima is not None:
        values["arima.order"] = f"p={len(result.arima.ar)} q={len(result.arima.ma)}"
        values["arima.variance"] = result.arima.variance
    for member in fields(candidate.fit):
        value = getattr(candidate.fit, member.name)
        if isinstance(value, Value):
            value, values[f"fit.{member.name}.error"] = value
        values[f"fit.{member.name}"] = value
    values["fit.epoch"] -= result.start  # so that a relative tolerance applies
    for check in candidate.checks:
        values[f"check.{check.name}"] = check.value
        values[f"check.{check.name}.status"] = check.status
    for periodogram in candidate.periodograms:
        peak = periodogram.peaks[0]
        values[f"{periodogram.search}.period"] = peak.ephemeris.period
        values[f"{periodogram.search}.duration"] = peak.ephemeris.duration
        values[f"{periodogram.search}.power"] = peak.power
        values[f"{periodogram.search}.snr"] = peak.snr
        values[f"{periodogram.search}.max_period"] = periodogram.period[-1]
    for name in ("shape", "shape_error"):
        values |= {f"{name}.{i:02}": value for i, value in enumerate(getattr(candidate, name))}
    return values | {f"feature.{name}": value for name, value in candidate.features.items()}


def compute_columns(star_name, perturbation=0.0, seed=0):
    """Return a column of values for each candidate of the star, keyed by `star_name:number`."""
    curve = STARS[star_name]()
    factors = 1 + perturbation * np.random.default_rng(seed).normal(size=len(curve))
    result = dtvet.analyse(replace(curve, flux=curve.flux * factors), **SETTINGS.get(star_name, {}))
    return {f"{star_name}:{c.number}": flatten_candidate(result, c) for c in result.candidates}


def parse_cell(text):
    """Return what a value must equal: `text` itself, or its number within its tolerance."""
    number, _, tolerance = text.partition("±")
    try:
        return pytest.approx(float(number), RELATIVE_TOLERANCE, float(tolerance or 0), nan_ok=True)
    except ValueError:
        return text


def format_cell(value, perturbed_values):
    if isinstance(value, str):
        assert set(perturbed_values) == {value}, f"rounding changes {value!r}; use another star"
        return value
    tolerance = 3 * np.abs(np.subtract(perturbed_values, value)).max()
    is_sensitive = tolerance > RELATIVE_TOLERANCE * abs(value)
    return f"{value:.7g}±{tolerance:.2g}" if is_sensitive else f"{value:.7g}"


def load_columns(star_name):
    """Return the expected counterpart of `compute_columns(star_name)`."""
    table = pd.read_csv(GOLDEN_PATH, index_col=0, dtype=str, keep_default_na=False)
    return {
        key: {name: parse_cell(text) for name, text in cells.items() if text}
        for key, cells in table.items()
        if key.startswith(f"{star_name}:")
    }


def write_golden_table():
    columns = {}
    for star_name in STARS:
        runs = [compute_columns(star_name, size, seed) for seed, size in enumerate(PERTURBATIONS)]
        for key, values in compute_columns(star_name).items():
            columns[key] = {
                name: format_cell(value, [run[key][name] for run in runs])
                for name, value in values.items()
            }
    pd.DataFrame(columns).sort_index().to_csv(GOLDEN_PATH, index_label="name", lineterminator="\n")


if __name__ == "__main__":
    write_golden_table()
