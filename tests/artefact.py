"""A survey with a transit-like fault in its instrument, and a simulated vetter who knows the truth.

A heater cycles every 3.1 days and defocuses some stars for three hours. The dips are flat-bottomed,
regular and of a planet's depth, and nothing like them is in the shipped training set.
"""

from dataclasses import replace

import numpy as np

from dtvet import pipeline
from dtvet.arrays import point_noise
from dtvet.settings import Settings
from dtvet.simulate.sampling import MINUTE, SECTOR, START, space_star
from dtvet.simulate.signals import log_uniform
from dtvet.simulate.trials import PLANET_KINDS, make_trial
from dtvet.training.teach import Example

KINDS = ("planet", "artefact", "circular", "artefact", "planet", "untouched", "giant", "artefact")
PERIOD, DURATION, RAMP = 3.1, 0.125, 0.012


def labelled_survey(stars, hosts=()):
    """Each star's first candidate, model-labelled from the truth. Hosts are simulated if none."""
    rng, examples = np.random.default_rng(0), []
    for number in range(stars):
        kind = KINDS[number % len(KINDS)]
        host = hosts[number] if hosts else space_star(rng, SECTOR, 30 * MINUTE, 4e-4)
        if kind == "artefact":
            offset = np.abs((host.time - START) % PERIOD - PERIOD / 2)
            dip = np.clip((DURATION / 2 - offset) / RAMP, 0, 1)
            depth = log_uniform(rng, 12, 60) * point_noise(host.flux) / np.linalg.norm(dip)
            host = replace(host, flux=host.flux * (1 - depth * dip))
        if (trial := make_trial(host, kind.replace("artefact", "untouched"), rng)) is None:
            continue
        for found in pipeline.analyse(trial.curve, Settings(max_candidates=1)).candidates:
            planet = kind in PLANET_KINDS and trial.recovered(found.ephemeris) >= 0
            label = "planet" if planet else "binary" if kind == "circular" else "junk"
            example = Example(
                f"star {number}", label, found.features, found.shape, found.shape_error
            )
            examples.append((kind, example))
    return examples
