"""The decorator for functions that only kernels call."""

from collections.abc import Callable
from typing import Any

from numba.extending import register_jitable


def subroutine(function: Any = None, *, sums: bool = False) -> Any:
    """Compile a function as part of the kernels that call it. It must not allocate arrays.

    It gets no entry from Python and counts no references, which halves the time to compile a
    large kernel. Called from Python, it runs uncompiled. ``sums`` is as for ``kernel``.
    """
    fastmath = {"reassoc", "contract"} if sums else False

    def decorate(function: Callable[..., Any]) -> Any:
        plain = register_jitable(_nrt=False, error_model="numpy", fastmath=fastmath)(function)
        plain.py_func = plain  # By this mark, a change to its file refreshes its callers' cache.
        return plain

    return decorate if function is None else decorate(function)
