"""Symmetric positive-definite band matrices. Row i of a band holds A[i, i], A[i, i − 1], ..."""

from dtvet.arrays import Floats, Ints
from dtvet.jit import kernel


@kernel
def add_penalty(band: Floats, filters: Floats, history: Ints) -> None:
    """Add A'A, where row i of A applies `filters[history[i]]` to points i, i − 1, ..."""
    for i in range(band.shape[0]):
        h = history[i]
        for a in range(h + 1):
            for b in range(a, h + 1):
                band[i - a, b - a] += filters[h, a] * filters[h, b]


@kernel
def factor(band: Floats) -> None:
    """Replace the band by its Cholesky factor, with the reciprocals of the diagonal."""
    width = band.shape[1] - 1
    for i in range(band.shape[0]):
        reach = min(i, width)
        rest = band[i, 0]
        for a in range(reach, 0, -1):
            value = band[i, a]
            for b in range(a + 1, reach + 1):
                value -= band[i, b] * band[i - a, b - a]
            value *= band[i - a, 0]
            band[i, a] = value
            rest -= value * value
        band[i, 0] = max(rest, 1e-13 * band[i, 0] + 1e-300) ** -0.5


@kernel
def solve(band: Floats, values: Floats) -> None:
    """Replace a vector by the solution of the factored system."""
    size, width = band.shape[0], band.shape[1] - 1
    for i in range(size):
        value = values[i]
        for a in range(min(i, width), 0, -1):
            value -= band[i, a] * values[i - a]
        values[i] = value * band[i, 0]
    for i in range(size - 1, -1, -1):
        value = values[i]
        for a in range(min(size - 1 - i, width), 0, -1):
            value -= band[i + a, a] * values[i + a]
        values[i] = value * band[i, 0]


@kernel
def solve_columns(band: Floats, values: Floats) -> None:
    """`solve` for every column of a matrix at once, which vectorises."""
    size, width = band.shape[0], band.shape[1] - 1
    for step in range(2 * size):
        forward = step < size
        i = step if forward else 2 * size - 1 - step
        row = values[i]
        for a in range(1, min(i if forward else size - 1 - i, width) + 1):
            other = values[i - a if forward else i + a]
            link = band[i if forward else i + a, a]
            for k in range(row.size):
                row[k] -= link * other[k]
        scale = band[i, 0]
        for k in range(row.size):
            row[k] *= scale
