"""Replace a subtree with its root's own model wherever that is expected to err no more."""

from typing import Any

import numpy as np
from scipy.special import betaincinv

from approx_lib.core.compile import Floats, frozen, kernel
from approx_lib.trees.buckets import TIE
from approx_lib.trees.nodes import LEAF, NODE, Tree

TEST_PRICE, FREEDOM_PRICE = 17.0, 2.0


def prune(tree: Tree, errors: Floats) -> Tree:
    """Prune bottom-up, given each node's error as a leaf."""
    return tree.cut(least_errors(tree, errors) == errors)


def least_errors(tree: Tree, errors: Floats, charges: Floats | float = 0.0) -> Floats:
    """The error of each subtree at its best pruning.

    It is the smaller of its root's own, and its two branches' plus the ``charges`` for its test,
    which are counted in the subtree's own noise variances.
    """
    least = np.array(errors, dtype=float)
    factors = np.exp(np.minimum(charges / tree.nodes["weight"], 100))
    _pass_up(frozen(tree.nodes, NODE), least, frozen(factors))
    return least


@kernel
def _pass_up(nodes: Any, errors: Floats, surcharges: Floats) -> None:
    for k in range(len(nodes) - 1, -1, -1):
        left = nodes[k]["left"]
        if left != LEAF:
            subtree = (errors[left] + errors[left + 1]) * surcharges[k]
            if subtree < errors[k] * (1 - TIE):
                errors[k] = subtree


def estimated_squared_errors(nodes: Any) -> Floats:
    """Training error times (n + v) / (n - v), for n examples and v parameters."""
    n, v = nodes["weight"], nodes["parameters"]
    spare = n - v
    estimates = nodes["error"] * (n + v) / np.maximum(spare, 1e-9)
    return np.where(spare > 0.5, estimates, np.inf)


def charges(nodes: Any) -> Floats:
    """What each test must gain, in noise variances, for having been the best of many."""
    return TEST_PRICE + FREEDOM_PRICE * nodes["freedom"]


def estimated_mistakes(nodes: Any, confidence: float) -> Floats:
    """The number of mistakes at the upper limit of a binomial confidence interval."""
    n, wrong = nodes["weight"], nodes["error"]
    return n * betaincinv(wrong + 1, n - wrong, 1 - confidence)
