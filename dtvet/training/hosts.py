"""The stars that receive injections, and the numbered trials on them."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path

import numpy as np
from numpy.random import Generator

from dtvet.arrays import Ints, point_noise
from dtvet.errors import DtvetError, InputError
from dtvet.io.discover import StarFiles, find_files, group_by_star
from dtvet.io.options import ReadOptions
from dtvet.io.read import read_star
from dtvet.io.stars import find_star, with_parameters
from dtvet.lightcurve import LightCurve, Star
from dtvet.simulate.sampling import SURVEY, random_ground_star, random_space_star
from dtvet.simulate.trials import Trial, make_trial
from dtvet.training.recipes import Recipe

FEWEST_POINTS = 100
_ATTEMPTS = 40  # hosts tried for one trial

type Failure = tuple[str, str]  # a file and the cause


@dataclass(frozen=True, eq=False)
class Hosts:
    stars: tuple[StarFiles, ...]
    options: ReadOptions = field(default_factory=ReadOptions)
    parameters: Mapping[str, Star] = field(default_factory=dict)  # by star id
    failures: tuple[Failure, ...] = ()  # files that could not be grouped into stars

    def without(self, star_ids: Collection[str]) -> Hosts:
        unwanted = set(star_ids)
        return replace(self, stars=tuple(s for s in self.stars if s.star_id not in unwanted))

    def read(self, index: int) -> LightCurve:
        files = self.stars[index]
        curve = replace(read_star(files, self.options), star_id=files.star_id)
        if len(curve) < FEWEST_POINTS or not point_noise(curve.flux) > 0:
            raise InputError(files.paths[0], f"a host needs {FEWEST_POINTS} points, with noise")
        listed = find_star(self.parameters, files.star_id)
        return with_parameters(curve, listed) if listed else curve


def find_hosts(
    inputs: Iterable[str | Path],
    options: ReadOptions | None = None,
    parameters: Mapping[str, Star] | None = None,
) -> Hosts:
    """The stars in these files, folders and globs, in the order of their ids."""
    options = options or ReadOptions()
    stars, errors = group_by_star(find_files(inputs), options)
    if not stars:
        raise errors[0] if errors else DtvetError("found no light curve among the inputs")
    return Hosts(
        tuple(sorted(stars, key=lambda star: star.star_id)),
        options,
        parameters or {},
        tuple((error.path, error.cause) for error in errors),
    )


@dataclass(frozen=True, eq=False)
class Plan:
    """An endless series of trials. Each depends only on the plan and on its own number."""

    hosts: Hosts
    recipe: Recipe
    seed: int = 0

    def host(
        self, number: int, attempt: int, rng: Generator, failures: list[Failure]
    ) -> LightCurve | None:
        """Every star hosts one trial before any hosts a second. None if it cannot be read."""
        source = rng.random()
        if source < self.recipe.space + self.recipe.ground:
            draw = random_space_star if source < self.recipe.space else random_ground_star
            return replace(draw(rng), star_id=f"{SURVEY} {number}")
        turn = rng.integers(self._order.size) if attempt else number % self._order.size
        try:
            return self.hosts.read(self._order[turn])
        except InputError as error:
            failures.append((error.path, error.cause))
            return None

    def trial(self, number: int, failures: list[Failure]) -> Trial | None:
        """None if no host could hold the kind of signal that was drawn."""
        rng = np.random.default_rng((self.seed, number))
        kinds, shares = zip(*self.recipe.shares.items(), strict=True)
        kind = kinds[rng.choice(len(kinds), p=np.divide(shares, sum(shares)))]
        for attempt in range(_ATTEMPTS):
            host = self.host(number, attempt, rng, failures)
            if host and (trial := make_trial(host, kind, rng, self.recipe.conditions)):
                return trial
        return None

    @cached_property
    def _order(self) -> Ints:
        return np.random.default_rng(self.seed).permutation(len(self.hosts.stars))
