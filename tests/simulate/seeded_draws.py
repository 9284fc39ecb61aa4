"""Checksums of seeded simulations, which `test_seeded_draws.py` compares with stored values.

After an intended change to a simulator, run `python -m tests.simulate.seeded_draws` to store the
new values, and rebuild the shipped models.
"""

import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass, replace
from functools import partial
from pathlib import Path

import numpy as np

from dtvet.simulate import five_classes, sampling
from dtvet.simulate.flatten import flattened
from dtvet.simulate.smote import ans_smote, kepler_transits
from dtvet.simulate.stars import catalogued, dwarf, random_star
from dtvet.simulate.survey import demo_trial
from dtvet.simulate.trials import KINDS, Conditions, make_trial

EXPECTED_PATH = Path(__file__).with_suffix(".json")
CLASSES = ("constant", "transit", "variable", "binary", "microlensing")


def draw_host(rng):
    return five_classes.white_star(rng, 10 ** rng.uniform(-4, -2), 12)


def draw_signal(kind, rng):
    return KINDS[kind](draw_host(rng), random_star(rng), rng)


def draw_trial(kind, rng):
    host = sampling.space_star(rng, 16, 1 / 96, 5e-4)
    if rng.random() < 0.5:
        host = replace(host, star=dwarf(0.9))
    trial = make_trial(host, kind, rng, Conditions(*[0.5] * 6))
    return trial and (trial.curve, trial.signals, trial.noise, trial.spread)


def draw_survey_star(name, rng):
    return five_classes.survey_star(name, draw_host(rng), rng)


def draw_smote(rng):
    return ans_smote(rng.normal(0, 1, (60, 2)), 100, rng, rng.normal(1, 1, (300, 2)))


#: By name, the number of draws and the function of a generator that makes one.
DRAWS = {
    **{f"signal {kind}": (100, partial(draw_signal, kind)) for kind in KINDS},
    **{f"trial {kind}": (20, partial(draw_trial, kind)) for kind in ("multi", "blend", "inverted")},
    **{f"paper {name}": (10, partial(five_classes.paper_star, name)) for name in CLASSES},
    **{f"survey {name}": (50, partial(draw_survey_star, name)) for name in CLASSES},
    "star": (100, lambda rng: (star := random_star(rng), catalogued(star, rng))),
    "space host": (30, sampling.random_space_star),
    "ground host": (5, sampling.random_ground_star),
    "flattened space host": (10, lambda rng: flattened(sampling.random_space_star(rng), rng)),
    "flattened ground host": (
        5,
        lambda rng: flattened(sampling.ground_star(rng, 9, 0.01, 0.01), rng),
    ),
    "smote": (10, draw_smote),
    "kepler transits": (1, lambda rng: kepler_transits()),
    "demo": (1, lambda rng: [demo_trial(index).curve for index in range(40)]),
}


def collect_numbers(value):
    """Yield every scalar in value, and three statistics of each array. Text is skipped."""
    if is_dataclass(value):
        value = [getattr(value, field.name) for field in fields(value)]
    if isinstance(value, Mapping):
        value = list(value.values())
    if isinstance(value, list | tuple):
        for item in value:
            yield from collect_numbers(item)
    elif isinstance(value, np.ndarray) and value.size:
        deviation = value.ravel() - value.mean()
        yield from (value.mean(), 1e3 * np.mean(deviation * np.linspace(0, 1, value.size) ** 2))
        yield 1e3 * deviation.std()
    elif isinstance(value, float | int) and np.isfinite(value):
        yield value


def compute_checksum(name):
    """Return a position-weighted sum, in which `arcsinh` keeps large values from dominating."""
    count, draw = DRAWS[name]
    draws = [draw(np.random.default_rng(seed)) for seed in range(count)]
    numbers = np.array([number for number in collect_numbers(draws) if abs(number) > 1e-9])
    return float(np.arcsinh(numbers) @ np.cos(np.arange(numbers.size)))


if __name__ == "__main__":
    checksums = {name: round(compute_checksum(name), 7) for name in DRAWS}
    EXPECTED_PATH.write_text(json.dumps(checksums, indent=1) + "\n")
