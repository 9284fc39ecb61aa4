"""The ways in which dtvet compiles a kernel.

Kernels are serial and release the GIL, and stars run in parallel: numba's workqueue layer aborts
the process when two threads enter a `parallel=True` kernel.
"""

from collections.abc import Callable
from typing import Any, cast

import numba

# Unless it is inlined, a kernel that others call exists in several copies, each with its sums in
# another order. Which one runs depends on what was loaded first, and so would the results.
_OPTIONS = {"cache": True, "nogil": True, "error_model": "numpy", "forceinline": True}


def kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile with sums free to be reordered and fused. NaN and infinity keep their meaning."""
    flags = {"reassoc", "contract", "nsz", "arcp"}
    return cast(Function, numba.njit(function, fastmath=flags, **_OPTIONS))


def finite_kernel[Function: Callable[..., Any]](function: Function) -> Function:
    """Compile for finite numbers only, which lets sums and maxima be vectorised."""
    return cast(Function, numba.njit(function, fastmath=True, **_OPTIONS))
