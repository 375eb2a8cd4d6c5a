"""Random concepts of the classic families, each with irrelevant attributes beside it."""

from collections.abc import Callable
from typing import Any

import numpy as np
import pandas as pd

Concept = Callable[[np.ndarray, np.random.Generator], Any]


def tests(X: np.ndarray, rng: np.random.Generator, count: int) -> np.ndarray:
    """``count`` tests "attribute = value" on different attributes, as rows of booleans."""
    columns = rng.choice(X.shape[1], count, replace=False)
    return (X[:, columns] == rng.integers(X.max() + 1, size=count)).T


def dnf(terms: int, length: int) -> Concept:
    return lambda X, rng: np.any([tests(X, rng, length).all(axis=0) for _ in range(terms)], axis=0)


def at_least(m: int, n: int) -> Concept:
    return lambda X, rng: tests(X, rng, n).sum(axis=0) >= m


def exactly(m: int, n: int) -> Concept:
    return lambda X, rng: tests(X, rng, n).sum(axis=0) == m


def parity(n: int) -> Concept:
    return lambda X, rng: tests(X, rng, n).sum(axis=0) % 2


def equalities(m: int, n: int) -> Concept:
    """At least ``m`` of ``n`` pairs of attributes are equal."""

    def concept(X: np.ndarray, rng: np.random.Generator) -> Any:
        first, second = rng.choice(X.shape[1], (2, n), replace=False)
        return (X[:, first] == X[:, second]).sum(axis=1) >= m

    return concept


def both(join: Callable[[Any, Any], Any], first: Concept, second: Concept) -> Concept:
    """Two concepts, each on one half of the attributes, joined."""
    return lambda X, rng: join(*(c(h, rng) for c, h in zip((first, second), np.hsplit(X, 2))))


def multiplexer(bits: int) -> Concept:
    return lambda X, rng: X[np.arange(len(X)), bits + X[:, :bits] @ 2 ** np.arange(bits)]


# name: (concept, attributes, values of each, training examples)
FAMILIES: dict[str, tuple[Concept, int, int, int]] = {
    "DNF, 4 terms of 3, 16 bits": (dnf(4, 3), 16, 2, 400),
    "DNF, 6 terms of 4, 20 bits": (dnf(6, 4), 20, 2, 1000),
    "DNF, 10 terms of 5, 40 bits": (dnf(10, 5), 40, 2, 3000),
    "DNF, 5 terms of 2, 12 four-valued": (dnf(5, 2), 12, 4, 400),
    "3 of 7, 14 bits": (at_least(3, 7), 14, 2, 300),
    "6 of 11, 30 bits": (at_least(6, 11), 30, 2, 600),
    "2 of 5, 12 three-valued": (at_least(2, 5), 12, 3, 300),
    "exactly 3 of 6, 14 bits": (exactly(3, 6), 14, 2, 500),
    "exactly 2 of 6, 10 three-valued": (exactly(2, 6), 10, 3, 300),
    "any of 3 equalities, 10 four-valued": (equalities(1, 3), 10, 4, 300),
    "both of 2 equalities, 10 three-valued": (equalities(2, 2), 10, 3, 300),
    "2 of 4 equalities, 12 three-valued": (equalities(2, 4), 12, 3, 500),
    "all of 3 equalities, 12 bits": (equalities(3, 3), 12, 2, 400),
    "parity of 5, 20 bits": (parity(5), 20, 2, 500),
    "parity of 4, 40 bits": (parity(4), 40, 2, 500),
    "multiplexer, 6 of 16 bits": (multiplexer(2), 16, 2, 200),
    "multiplexer, 20 bits": (multiplexer(4), 20, 2, 2000),
    "3 of 5 and 3 of 5, 16 bits": (
        both(np.logical_and, at_least(3, 5), at_least(3, 5)),
        16,
        2,
        800,
    ),
    "3 of 5 xor 2 of 3, 16 bits": (
        both(np.logical_xor, at_least(3, 5), at_least(2, 3)),
        16,
        2,
        800,
    ),
    "parity of 3 or DNF, 16 bits": (both(np.logical_or, parity(3), dnf(2, 3)), 16, 2, 800),
    "3 of 5 or equality, 12 three-valued": (
        both(np.logical_or, at_least(3, 5), equalities(1, 1)),
        12,
        3,
        600,
    ),
}


def draw(name: str, seed: int) -> tuple[pd.DataFrame, pd.Series, int]:
    """A concept of a family on 2,000 more examples than it is to be trained on, and that number."""
    concept, width, n_values, rows = FAMILIES[name]
    rng = np.random.default_rng(seed)
    X = rng.integers(n_values, size=(rows + 2000, width))
    frame = pd.DataFrame(X).add_prefix("a").astype("category")
    return frame, pd.Series(concept(X, rng)).astype(int), rows
