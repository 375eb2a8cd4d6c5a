"""The numba decorators, and the array types that kernels take."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from approx_lib.core.freshness import keep_on_disk

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def kernel(function: Any = None, *, sums: bool = False, inline: bool = False) -> Any:
    """Compile a function on its first call, keep the result on disk, and release the GIL.

    ``sums=True`` lets the compiler reorder additions, so that a sum can use vector instructions.
    Full ``fastmath`` is never used: it makes ``isnan`` miss NaN.
    """
    options = _options(sums) | {"nogil": True, "inline": "always" if inline else "never"}

    def decorate(function: Callable[..., Any]) -> Any:
        compiled = numba.njit(**options)(function)
        if compiled is not function:  # It is the same under NUMBA_DISABLE_JIT=1.
            keep_on_disk(compiled)
        return compiled

    return decorate if function is None else decorate(function)


def subroutine(function: Any = None, *, sums: bool = False, inline: bool = False) -> Any:
    """Compile a function as part of the kernels that call it.

    It gets no entry from Python, which saves time in compiling. Called from Python, it runs
    uncompiled. ``inline=True`` always copies it into its caller, so that its values can stay in
    registers.
    """

    def decorate(function: Callable[..., Any]) -> Any:
        plain = register_jitable(forceinline=inline, **_options(sums))(function)
        plain.py_func = plain  # By this mark, a change to its file refreshes its callers' cache.
        return plain

    return decorate if function is None else decorate(function)


def _options(sums: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": {"reassoc", "contract"} if sums else False}


def frozen(array: Any, dtype: Any = np.float64) -> NDArray[Any]:
    """A contiguous read-only view.

    numba compiles anew for each layout, and for writable and read-only arrays. Freezing every
    input gives a kernel one signature, and keeps it from writing to the caller's data.
    """
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.setflags(write=False)
    return view
