"""Training sets and host files that are made without a search."""

from dataclasses import replace

import numpy as np

from dtvet.classify.models import SOM_FEATURES, load_models
from dtvet.classify.ngts_names import WD_NAMES
from dtvet.lightcurve import Star
from dtvet.simulate.five_classes import white_star
from dtvet.simulate.survey import write_trial
from dtvet.simulate.trials import make_trial
from dtvet.training.dataset import BY_TCF, NUMBERS, TrainingSet

PLANET_KINDS = ("planet", "giant", "multi", "kepler", "ngts", "census")


def list_feature_names():
    names = {*load_models().features, *WD_NAMES, BY_TCF}
    return tuple(sorted(names - set(SOM_FEATURES)))


def make_training_set(kinds, trial=None, planet=None, hosts=None, seed=0, **columns):
    """Return trials of these kinds with random features, by default one candidate for each.

    `columns` sets features and trial values by name.
    """
    rng, kinds, names = np.random.default_rng(seed), np.array(kinds), list_feature_names()
    trial = np.arange(kinds.size) if trial is None else np.array(trial, np.int64)
    planet = np.isin(kinds[trial], PLANET_KINDS) if planet is None else np.array(planet, bool)
    hosts = [f"host {index}" for index in range(kinds.size)] if hosts is None else hosts
    trials = {name: rng.uniform(1, 20, kinds.size) for name in NUMBERS}
    trials |= {"kind": kinds, "host": np.array(hosts), "field": np.full(kinds.size, "field")}
    features = rng.random((trial.size, len(names)))
    features[:, names.index(BY_TCF)] = 1
    for name, values in columns.items():
        if name in trials:
            trials[name] = np.array(values)
        else:
            features[:, names.index(name)] = values
    shape = rng.random((trial.size, 20))
    return TrainingSet(trials, names, trial, planet, features, shape, 0.1 * shape[:, ::-1])


def write_hosts(directory, count, days=8):
    """Write white-noise stars `H 0`, `H 1`, ... whose file names sort in the opposite order."""
    for index in range(count):
        rng = np.random.default_rng(index)
        curve = white_star(rng, 2e-4, days)
        curve = replace(
            curve,
            time=curve.time + 2000,
            time_offset=2457000.0,
            star_id=f"H {index}",
            star=Star(teff=5772, radius=1.0, mass=1.0),
        )
        write_trial(make_trial(curve, "untouched", rng), directory / f"{count - index}.fits")
    return directory
