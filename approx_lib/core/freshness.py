"""Keep compiled kernels on disk without ever loading a stale one.

numba notices a change to a kernel's own file only. Yet the machine code also holds the kernels and
constants that the file imports, so after an edit or an upgrade it could be the old code that runs.
"""

import contextlib
import hashlib
import sys
from functools import cache
from typing import Any

import numpy as np


def keep_on_disk(compiled: Any) -> None:
    """Cache a kernel, in files whose names change with whatever its module imports."""
    function = compiled.py_func
    name = function.__qualname__
    function.__qualname__ = f"{name}.{_fingerprint(function.__module__)}"  # It names the files.
    with contextlib.suppress(RuntimeError):  # No folder is writable: compile in each process.
        compiled.enable_caching()
    function.__qualname__ = name


@cache
def _fingerprint(module: str) -> str:
    """A digest of the foreign kernels, constants and named tuples that a module can see."""
    digest = hashlib.sha256(_source("approx_lib.core.compile"))
    for name, value in vars(sys.modules[module]).items():
        if hasattr(value, "py_func") and value.__module__ != module:
            digest.update(_source(value.__module__) + _fingerprint(value.__module__).encode())
        elif isinstance(value, np.ndarray):
            digest.update(value.tobytes())
        elif _is_constant(value) or hasattr(value, "_fields"):
            digest.update(repr((name, getattr(value, "_fields", value))).encode())
    return digest.hexdigest()[:12]


def _is_constant(value: Any) -> bool:
    if isinstance(value, tuple):
        return all(map(_is_constant, value))
    return isinstance(value, int | float | np.generic | np.dtype)


@cache
def _source(module: str) -> bytes:
    loaded: Any = sys.modules[module]
    return loaded.__loader__.get_data(loaded.__file__)
