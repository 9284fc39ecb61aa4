"""Folds that keep each star whole, and the map's features made inside them."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.classify.models import SOM_FEATURES
from dtvet.classify.som import Placement, Som

FOLDS = 5


def folds_by_star(stars: Sequence[str] | np.ndarray, count: int = FOLDS) -> Ints:
    """Each row's fold. All rows of a star share one, and folds differ by at most one star."""
    names, star = np.unique(stars, return_inverse=True)
    return np.random.default_rng(0).permutation(names.size)[star] % count


@dataclass(frozen=True, eq=False)
class Labelled:
    """Candidates with labels, placed on a map."""

    names: tuple[str, ...]
    features: Floats
    planet: Mask
    weight: Ints  # how many candidates each row counts as
    fold: Ints
    templates: Floats
    placed: Placement

    @property
    def som(self) -> Som:
        return self.placed.counted(self.templates, self.planet, self.weight)

    def table(self, unseen: Mask | None = None) -> tuple[tuple[str, ...], Floats]:
        """The names and values of the features, the map's included.

        Theta1 is made of labels. Each row's comes from counts without its own fold and without
        the `unseen` rows, so no forest can read a label, or a test row's label, back from it.
        """
        weight = self.weight if unseen is None else self.weight * ~unseen
        theta1 = np.empty(self.planet.size)
        for fold in np.unique(self.fold):
            own = self.fold == fold
            counted = self.placed.counted(self.templates, self.planet, weight * ~own)
            theta1[own] = self.placed.theta1(counted, own)
        columns = (self.features, theta1, self.placed.distance)
        return (*self.names, *SOM_FEATURES), np.column_stack(columns)


def balanced_sample(planet: Mask, most: int, seed: int = 0) -> Ints:
    """Equally many planets and others, at most so many of each, in random order."""
    rng = np.random.default_rng(seed)
    size = min(most, int(planet.sum()), int((~planet).sum()))
    drawn = [rng.choice(np.flatnonzero(side), size, replace=False) for side in (planet, ~planet)]
    return rng.permutation(np.concatenate(drawn))
