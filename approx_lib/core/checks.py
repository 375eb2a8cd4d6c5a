"""Checks of parameters and of the size of a request."""

import math
import os
from collections.abc import Collection
from numbers import Integral, Real
from typing import Any

DEFAULT_MEMORY_LIMIT_GB = 4.0


def check_choice(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a parameter that is not one of ``options``."""
    if not (value is None or isinstance(value, str | int)) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    integer: bool = False,
    above: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Refuse a parameter outside [low, high] (``above`` excludes ``low``) and not in ``also``."""
    number: Any = value
    if value is None or isinstance(value, str):
        if value in also:
            return
    elif isinstance(value, (int, Integral) if integer else (float, int, Real)):
        in_range = low < number <= high or (number == low and not above)
        if in_range and math.isfinite(number):
            return
    wanted = "a whole number" if integer else "a finite number"
    if low > -math.inf:
        wanted += f" above {low:g}" if above else f" of at least {low:g}"
    if high < math.inf:
        wanted += f", at most {high:g}"
    others = "".join(f", or {option!r}" for option in also)
    raise ValueError(f"{name} must be {wanted}{others}; got {value!r}.")


def check_memory(n_bytes: float, what: str, cure: str) -> None:
    """Refuse, before allocating it, a structure larger than ``APPROX_MEMORY_LIMIT_GB``."""
    limit = float(os.environ.get("APPROX_MEMORY_LIMIT_GB", DEFAULT_MEMORY_LIMIT_GB))
    if n_bytes > limit * 1e9:
        size = min(n_bytes, 1e300) / 1e9
        raise ValueError(
            f"{what} would take {size:.3g} GB, over the limit of {limit:g} GB. {cure} "
            "The environment variable APPROX_MEMORY_LIMIT_GB sets the limit."
        )
