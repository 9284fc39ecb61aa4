"""SIDRA's training stars, and its forest."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.random import Generator
lazy from sklearn.ensemble import RandomForestClassifier

from dtvet.arrays import Floats, Ints, point_noise
from dtvet.classify import sidra
from dtvet.classify.archive import read_archive, require_compatible_features, write_archive
from dtvet.classify.trees import Trees, as_inputs, from_forest
from dtvet.errors import DtvetError, SearchError
from dtvet.lightcurve import LightCurve
from dtvet.search.clean import clean
from dtvet.simulate.five_classes import survey_star
from dtvet.simulate.flatten import flattened
from dtvet.training.hosts import Plan
from dtvet.training.progress import SILENT, Progress

KIND = "dtvet training stars"
FILE = "stars.npz"
#: A host whose scatter is more than this many times its white noise is not a constant star.
_QUIET = 1.35
_DRAWS = 12


class Stars(NamedTuple):
    features: Floats
    classes: Ints  # places in `sidra.CLASSES`
    hosts: tuple[str, ...]


def training_stars(plan: Plan, rounds: int, folder: Path, progress: Progress = SILENT) -> Stars:
    """A star of each class on each of so many hosts. They are made once, and kept in the folder."""
    if (folder / FILE).is_file() and len((stored := stored_stars(folder)).hosts) >= rounds:
        return stored
    # SIDRA needs no search, so simulated sampling is cheap here, and a larger share is used.
    recipe = replace(plan.recipe, space=2.5 * plan.recipe.space, ground=7 * plan.recipe.ground)
    plan = replace(plan, recipe=recipe)
    rows, classes, hosts = [], [], []
    for number in range(rounds):
        progress(number / rounds)
        rng = np.random.default_rng((plan.seed, number, 2))
        host = plan.host(number, 0, rng, [])
        hosts.append(host.star_id if host else "")
        for index, values in _five_stars(host, rng) if host else ():
            rows.append(values)
            classes.append(index)
    arrays = {"features": np.array(rows), "classes": np.array(classes)}
    write_archive(folder / FILE, KIND, {"hosts": hosts}, arrays, sidra.FEATURES)
    return stored_stars(folder)


def stored_stars(folder: Path) -> Stars:
    with read_archive(folder / FILE, KIND) as (header, arrays):
        require_compatible_features(folder / FILE, header, sidra.FEATURES)
        features = arrays["features"].reshape(arrays["classes"].size, len(sidra.FEATURES))
        return Stars(features, arrays["classes"], tuple(header["hosts"]))


def fit_sidra(
    features: Floats, classes: Ints, names: Sequence[str] = sidra.FEATURES, leaf: int = 4
) -> Trees:
    """The paper's 100 trees, with leaves of at least so many stars."""
    if missing := [name for i, name in enumerate(sidra.CLASSES) if i not in classes]:
        raise DtvetError(
            f"no host could show SIDRA's class {missing[0]}; use more or quieter hosts"
        )
    forest = RandomForestClassifier(
        100, min_samples_leaf=leaf, class_weight="balanced", random_state=0
    )
    return from_forest(forest.fit(as_inputs(features), classes), names)


def _five_stars(host: LightCurve, rng: Generator) -> list[tuple[int, Floats]]:
    """A variable host is flattened first, which keeps its real noise and drops its class."""
    try:
        host = clean(host)
        if not _is_quiet(host):
            host = clean(flattened(host, rng))
        if not _is_quiet(host):
            return []
        found = []
        for index, name in enumerate(sidra.CLASSES):
            draws = (survey_star(name, host, rng) for _ in range(_DRAWS))
            if star := next(filter(None, draws), None):
                star = clean(star)
                found.append((index, sidra.features(star.flux, star.error)))
    except SearchError:
        return []
    return found


def _is_quiet(host: LightCurve) -> bool:
    return bool(np.std(host.flux) < _QUIET * point_noise(host.flux))
