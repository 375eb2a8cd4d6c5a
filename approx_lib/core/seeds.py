"""From scikit-learn's ``random_state`` to a seed for NumPy's generators."""

from typing import Any

from sklearn.utils import check_random_state


def draw_seed(random_state: Any, below: int = 2**31) -> int:
    """A seed from an integer, a ``RandomState`` or None."""
    return int(check_random_state(random_state).randint(below))
