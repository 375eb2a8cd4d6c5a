"""The one numba decorator, and the array types that kernels take."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def kernel(function: Any = None, *, sums: bool = False, inline: bool = False) -> Any:
    """Compile a function on its first call, keep the result on disk, and release the GIL.

    ``sums=True`` lets the compiler reorder additions, so that a sum can use vector instructions.
    Full ``fastmath`` is never used: it makes ``isnan`` miss NaN.
    """
    options = {
        "nogil": True,
        "error_model": "numpy",
        "fastmath": {"reassoc", "contract"} if sums else False,
        "inline": "always" if inline else "never",
    }

    def decorate(function: Callable[..., Any]) -> Any:
        try:
            return numba.njit(cache=True, **options)(function)
        except RuntimeError:  # Neither the package nor the user's cache folder is writable.
            return numba.njit(**options)(function)

    return decorate if function is None else decorate(function)


def frozen(array: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """A contiguous read-only view.

    numba compiles anew for each layout, and for writable and read-only arrays. Freezing every
    input gives a kernel one signature, and keeps it from writing to the caller's data.
    """
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.setflags(write=False)
    return view
