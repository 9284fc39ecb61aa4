"""Compiling the kernels ahead of the first star."""

from collections.abc import Callable

import numpy as np

from dtvet.classify.models import load_models
from dtvet.classify.sidra import classify_star
from dtvet.lightcurve import LightCurve
from dtvet.pipeline.stages import Stages
from dtvet.pipeline.star import analyse
from dtvet.settings import Settings


def warm_up(progress: Callable[[str, float], None] | None = None) -> None:
    """Send a small pulsating star with a planet through every stage.

    numba keeps what it compiles, so this is slow only once. `progress` gets each stage's name
    and the share done.
    """
    time = np.arange(480) / 48
    flux = 1 + 1e-3 * np.random.default_rng(0).normal(size=time.size) + 3e-3 * np.sin(41 * time)
    flux -= 0.01 * (time % 2.3 < 0.1)
    curve = LightCurve(time, flux, np.full(time.size, 1e-3), np.full(time.size, 1 / 48))
    stages = Stages.of(curve, Settings())
    steps: list[tuple[str, Callable[[], object]]] = [
        ("the box search", stages.bls),
        ("the noise model", lambda: stages.search.signals([])),
        ("ARIMA and the TCF", lambda: stages.with_arima().tcf()),
        ("the classifiers", lambda: classify_star(curve, load_models())),
        ("the fits", lambda: analyse(curve, Settings(), load_models())),
    ]
    for done, (name, step) in enumerate(steps):
        if progress:
            progress(f"Compiling {name}", done / len(steps))
        step()
