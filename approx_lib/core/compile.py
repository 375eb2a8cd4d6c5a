"""The numba decorators, and the array types that kernels take."""

from collections.abc import Callable
from typing import Any

import numba
import numpy as np
from numba.extending import register_jitable
from numpy.typing import NDArray

from approx_lib.core.version import SOURCE_DIGEST

Floats = NDArray[np.float64]
Ints = NDArray[np.integer[Any]]


def kernel(function: Any = None, *, sums: bool = False, inline: bool = False) -> Any:
    """Compile a function on its first call, keep the result on disk, and release the GIL.

    ``sums=True`` lets the compiler reorder additions, so that a sum can use vector instructions.
    Full ``fastmath`` is never used: it makes ``isnan`` miss NaN.
    """
    options = _options(sums) | {"nogil": True, "inline": "always" if inline else "never"}

    def decorate(function: Callable[..., Any]) -> Any:
        # numba notices a change to a kernel's own file only, though the machine code also holds
        # what that imports. The cache's files are named after the function, so for this moment
        # its name includes a digest of the whole package.
        name = function.__qualname__
        function.__qualname__ = f"{name}.{SOURCE_DIGEST}"
        try:
            return numba.njit(function, cache=True, **options)
        except RuntimeError:  # No folder is writable, so each process compiles for itself.
            return numba.njit(function, **options)
        finally:
            function.__qualname__ = name

    return decorate if function is None else decorate(function)


def subroutine(function: Any = None, *, sums: bool = False, inline: bool = False) -> Any:
    """Compile a function as part of the kernels that call it.

    It gets no entry from Python, which saves time in compiling. Called from Python, it runs
    uncompiled. ``inline=True`` always copies it into its caller, so that its values can stay in
    registers.
    """
    decorate = register_jitable(forceinline=inline, **_options(sums))
    return decorate if function is None else decorate(function)


def _options(sums: bool) -> dict[str, Any]:
    return {"error_model": "numpy", "fastmath": {"reassoc", "contract"} if sums else False}
