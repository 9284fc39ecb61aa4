"""The small symmetric systems of least squares. `np.linalg` compiles too slowly in a kernel."""

from math import sqrt

from dtvet.arrays import Floats
from dtvet.jit import kernel

#: Added to the diagonal, in proportion, so that rounding cannot make a system singular.
_DAMPING = 1e-11


@kernel
def solve_in_place(system: Floats, size: int) -> None:
    """Solve A x = b, with A's lower triangle in the first `size` rows and each b in a later row.

    A must be positive definite. Each b becomes its x, and A is overwritten.
    """
    for j in range(size):
        for i in range(j, system.shape[0]):
            total = system[i, j]
            for k in range(j):
                total -= system[i, k] * system[j, k]
            if i == j:  # the diagonal holds reciprocals
                system[j, j] = 1 / sqrt(max(total, 0.0) + _DAMPING * system[j, j])
            else:
                system[i, j] = total * system[j, j]
    for row in range(size, system.shape[0]):
        for back in range(size):
            j = size - 1 - back
            total = system[row, j]
            for k in range(j + 1, size):
                total -= system[k, j] * system[row, k]
            system[row, j] = total * system[j, j]
