"""Smoothing: on its way to the root, a prediction is blended with each node's own.

A blend of linear models is a linear model, so it is worked out once, into the coefficients.
"""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.core.examples import Examples
from approx_lib.trees.models import HIGH, LOW
from approx_lib.trees.nodes import Tree
from approx_lib.trees.prune import charges, estimated_squared_errors, least_errors

M5_CONSTANT = 15.0
MOST_DOUBT = 0.3
"""The share of the parent's model below a test that only just escaped pruning."""


def prune_and_smooth(
    tree: Tree, charged: bool = True, pruned: bool = True, smoothing: str | None = "gain"
) -> tuple[Tree, float]:
    """A model tree after both steps, and its estimated error at the best pruning."""
    errors, costs = estimated_squared_errors(tree.nodes), charges(tree.nodes) * charged
    least = least_errors(tree, errors, costs)
    if smoothing == "gain":
        smooth(tree, shares_by_gain(tree.nodes, errors, least, costs))
    elif smoothing:
        smooth(tree, shares_by_count(tree.nodes, smoothing))
    return tree.cut(least == errors) if pruned else tree, least[0]


def shares_by_count(nodes: Any, kind: str) -> Floats:
    """The share of each node's value in its parent's: as the lecture weights it, or as M5 does."""
    other = nodes["weight"][nodes["parent"]] if kind == "lecture" else M5_CONSTANT
    return nodes["weight"] / (nodes["weight"] + other)


def shares_by_gain(nodes: Any, errors: Floats, least: Floats, costs: Floats) -> Floats:
    """Shares that grow to 1 as a subtree's gain outgrows its charge, both in noise variances."""
    with np.errstate(divide="ignore", invalid="ignore"):
        surplus = np.nan_to_num(nodes["weight"] * (errors / least - 1), posinf=1e300)
    doubts = (MOST_DOUBT * costs / np.maximum(costs + surplus, 1e-300))[nodes["parent"]]
    return np.where(nodes["error"] > 0, 1 - doubts, 1.0)


def smooth(tree: Tree, shares: Floats) -> None:
    """Give each node the model that smoothing would make of it, were it a leaf."""
    own, depths = tree.models[:, :LOW].copy(), tree.nodes["depth"]
    reach = np.ones((len(own), 1))
    for depth in range(1, depths[-1] + 1):
        level = slice(*np.searchsorted(depths, [depth, depth + 1]))
        parents = tree.nodes["parent"][level]
        reach[level] = reach[parents] * shares[level, None]
        step = reach[level] * (own[level] - own[parents])
        tree.models[level, :LOW] = tree.models[parents, :LOW] + step


def widen_bounds(models: Floats, limits: Any, extrapolation: float | None) -> None:
    """Widen each model's range of targets by a fraction, within ``limits``; None lifts it."""
    if extrapolation is None:
        models[:, LOW], models[:, HIGH] = -np.inf, np.inf
        return
    margins = extrapolation * (models[:, HIGH] - models[:, LOW])
    models[:, LOW] = np.maximum(models[:, LOW] - margins, limits[0])
    models[:, HIGH] = np.minimum(models[:, HIGH] + margins, limits[1])


def outer_bounds(examples: Examples, extrapolation: float) -> tuple[float, float]:
    """The targets' range, widened by ``10 * extrapolation`` times its outer twentieths.

    Where targets crowd against an end, as prices do against zero, it is probably a real limit.
    """
    order = examples.targets.argsort()
    shares = examples.weights[order].cumsum() / examples.weights.sum()
    places = np.searchsorted(shares, [0, 0.05 + 1e-9, 0.95 - 1e-9])
    lowest, low, high, highest = examples.targets[order[[*places, -1]]]
    reach = 10 * extrapolation
    return lowest - reach * (low - lowest), highest + reach * (highest - high)
