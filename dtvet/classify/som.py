"""The self-organising map of transit shapes (Armstrong et al. 2017, 2018), on a torus."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from dtvet.arrays import Floats, Ints, Mask
from dtvet.jit import finite_kernel

SIDE = 20
CELLS = SIDE * SIDE
BINS = 20
DRAWS = 100

# Every shape is perturbed by the same draws, so a score depends on nothing but its candidate.
# RandomState's stream is the same in every NumPy. The first row leaves the shape as it is.
_NOISE = np.vstack([np.zeros(BINS), np.random.RandomState(0).normal(size=(DRAWS, BINS))])


@dataclass(frozen=True, eq=False)
class Som:
    templates: Floats  # (row, column, bin)
    planets: Floats  # (row, column): how many training planets are nearest to each template
    others: Floats

    def __post_init__(self) -> None:
        counts = (self.planets, self.others)
        if self.templates.shape != (SIDE, SIDE, BINS) or not np.isfinite(self.templates).all():
            raise ValueError(f"the map is not {SIDE} by {SIDE} templates of {BINS} numbers")
        if any(c.shape != (SIDE, SIDE) or not np.all(np.isfinite(c) & (c >= 0)) for c in counts):
            raise ValueError("the map's counts are not a number for each cell")

    @property
    def planet_share(self) -> Floats:
        """For each cell; NaN where no training shape fell."""
        total = self.planets + self.others
        return self.planets / np.where(total > 0, total, np.nan)


@dataclass(frozen=True, eq=False)
class Placement:
    """Where shapes fall on a map. A cell is row × 20 + column."""

    cell: Ints
    distance: Floats  # from the shape to its cell's template
    perturbed: Ints  # (shape, draw): the cell after adding noise of the bins' errors

    def counted(self, templates: Floats, planet: Mask, weight: Ints) -> Som:
        """The map with these shapes' labels counted. A weight of zero leaves a shape out."""
        planets, others = (
            np.bincount(self.cell, weight * kept, CELLS).astype(float).reshape(SIDE, SIDE)
            for kept in (planet, ~planet)
        )
        return Som(templates, planets, others)

    def theta1(self, som: Som, rows: Mask | slice = slice(None)) -> Floats:
        """The share of planets in the cells that each shape's draws reach; 0.5 if all are empty."""
        planets, others = (
            counts.ravel()[self.perturbed[rows]].sum(axis=1) for counts in (som.planets, som.others)
        )
        total = planets + others
        return np.divide(planets, total, out=np.full(total.size, 0.5), where=total > 0)


def _usable(values: Floats) -> Floats:
    """An unknown bin is at the baseline with an error of 1, as in TransitSOM."""
    return np.clip(np.where(np.isfinite(values), values, 1.0), -100, 100).astype(np.float32)


def place(templates: Floats, shapes: Floats, errors: Floats) -> Placement:
    """Find the nearest template to each (shape, bin) row, and to 100 noisy copies of it."""
    flat = templates.reshape(CELLS, BINS).astype(np.float32)
    half_norm = (flat**2).sum(axis=1) / 2
    shapes, errors, noise = _usable(shapes), _usable(errors), _NOISE.astype(np.float32)
    nearest = np.empty((len(shapes), DRAWS + 1), np.int16)
    for row, (shape, error) in enumerate(zip(shapes, errors, strict=True)):
        closeness = (shape + error * noise) @ flat.T
        closeness -= half_norm
        nearest[row] = closeness.argmax(axis=1)
    cell = nearest[:, 0]
    return Placement(cell, np.linalg.norm(shapes - flat[cell], axis=1), nearest[:, 1:])


def train_templates(
    shapes: Floats,
    epochs: int = 300,
    rate: float = 0.1,
    radius: float = SIDE,
    start: Floats | None = None,
    seed: int = 0,
    on_epoch: Callable[[float], None] | None = None,
) -> Floats:
    """Kohonen's rule, with the rate falling linearly to 0 and the radius geometrically to 1."""
    if start is None:
        start = np.random.default_rng(seed).random((SIDE, SIDE, BINS))
    by_bin = np.array(start.reshape(CELLS, BINS).T, np.float32, order="C")
    inputs = np.ascontiguousarray(_usable(shapes))
    # For a winner in each column, squared distances over two copies of the rows: the winner's
    # row then only chooses where a contiguous run of 400 values starts.
    line = np.arange(SIDE)
    around = np.minimum(line, SIDE - line) ** 2
    squared = np.tile(around, 2)[None, :, None] + around[line - line[:, None]][:, None, :]
    for epoch in range(epochs):
        done = epoch / epochs
        pull = rate * (1 - done) * np.exp(-squared / (2 * radius ** (2 - 2 * done)))
        pull[pull < 1e-20] = 0  # subnormal numbers are very slow
        _epoch(by_bin, inputs, pull.reshape(SIDE, -1).astype(np.float32))
        if on_epoch:
            on_epoch((epoch + 1) / epochs)
    return np.ascontiguousarray(by_bin.T).reshape(SIDE, SIDE, BINS)


@finite_kernel
def _epoch(by_bin: Floats, inputs: Floats, pulls: Floats) -> None:
    """One pass over the inputs. Each update also measures the distances to the next input."""
    distance = np.empty(CELLS, np.float32)
    pull = np.zeros(CELLS, np.float32)
    count = inputs.shape[0]
    for step in range(count + 1 if count else 0):
        current, following = inputs[max(step - 1, 0)], inputs[min(step, count - 1)]
        for cell in range(CELLS):
            distance[cell] = 0
        for i in range(BINS):
            values, target, upcoming = by_bin[i], current[i], following[i]
            for cell in range(CELLS):
                moved = values[cell] + pull[cell] * (target - values[cell])
                values[cell] = moved
                distance[cell] += (moved - upcoming) * (moved - upcoming)
        least = distance[0]
        for cell in range(CELLS):
            least = min(least, distance[cell])
        best = 0
        while best < CELLS - 1 and distance[best] > least:
            best += 1
        run = pulls[best % SIDE, CELLS - best // SIDE * SIDE :]
        for cell in range(CELLS):
            pull[cell] = run[cell]
