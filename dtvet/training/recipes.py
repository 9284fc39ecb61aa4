"""Which trials are made, and which of them each model learns from."""

from dataclasses import dataclass
from typing import NamedTuple

from dtvet.simulate.trials import AS_IT_IS, PLANET_KINDS, Conditions


@dataclass(frozen=True)
class Recipe:
    shares: dict[str, float]  # of each kind of trial, in any unit
    conditions: Conditions = AS_IT_IS
    without_arima: float = 0.0  # the share of trials searched without ARIMA and the TCF
    #: The shares of trials on simulated hosts, in place of the given ones.
    space: float = 0.0
    ground: float = 0.0


class Diet(NamedTuple):
    """Recovered planets of some kinds of trial, against every candidate of others."""

    planets: tuple[str, ...]
    others: tuple[str, ...]


_DETACHED = ("circular", "eccentric", "twin")
_NOISE = ("untouched", "inverted")
# Both papers' forests also get hot Jupiters. Their own injections hold too few deep transits, and
# the forests would take every one for a binary.
DTARPS = Diet(("kepler", "giant"), (*_DETACHED, "sinusoid", *_NOISE))
# NGTS's negatives are a whole survey's peaks, and so include its binaries and variables. Training
# hosts are chosen to have none of those, so the simulated ones stand in for them.
NGTS = Diet(("ngts", "giant"), (*_DETACHED, "contact", "sinusoid", "spots", "pulsator", *_NOISE))

_PLANETS = {"planet": 17, "giant": 8, "multi": 3, "kepler": 8, "ngts": 5}
_ECLIPSES = {"circular": 9, "eccentric": 8, "twin": 3, "contact": 2, "blend": 14}
_OTHERS = {"sinusoid": 5, "spots": 3, "pulsator": 2, "untouched": 7, "inverted": 6}
_ALL: dict[str, float] = {**_PLANETS, **_ECLIPSES, **_OTHERS}

RECIPES = {
    # For one survey's own stars. All four candidate models learn from these same trials.
    "survey": Recipe(
        _ALL,
        Conditions(no_parameters=0.18, flattened=0.15, spotted=0.1, disturbed=0.4),
        without_arima=0.08,
    ),
    # For any survey: the shipped models.
    "general": Recipe(
        _ALL,
        Conditions(
            no_parameters=0.18,
            flattened=0.22,
            spotted=0.12,
            binned=0.25,
            disturbed=0.5,
            centroids=0.25,
        ),
        without_arima=0.08,
        space=0.09,
        ground=0.03,
    ),
    # The papers' own injections, into hosts left as they are.
    "dtarps": Recipe(
        {"kepler": 25, "circular": 11, "eccentric": 11, "sinusoid": 11, "untouched": 42}
    ),
    "ngts": Recipe({"ngts": 1, "untouched": 1}),
    "evaluation": Recipe(
        {"census": 22, "planet": 10, "giant": 5, "kepler": 9, "ngts": 2}
        | {"circular": 6, "eccentric": 6, "twin": 2, "blend": 6, "sinusoid": 6}
        | {"untouched": 14, "inverted": 12}
    ),
}


def is_negative(kind: str) -> bool:
    """Whether a star of this kind counts towards a false-positive rate.

    Blends are reported apart, since a light curve alone often cannot tell them from planets.
    """
    return kind not in (*PLANET_KINDS, "blend")
