"""Shorter formulas: drop each term whose work the others can nearly do."""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.trees.models import INTERCEPT, ROUNDING, TREND
from approx_lib.trees.moments import Moments, factorize_ridge, invert, take_means, take_products
from approx_lib.trees.nodes import Tree

TERM_PRICE = 2.0
"""A term stays if losing it would move the fit by more than this many noise variances.
The price rises where it is one of a few picked from many, as the best of those look good by chance.
"""
RELUCTANCE = 10.0
"""How firmly a coefficient resists taking over another's work where the examples are few."""


def without_trend(models: Floats, trend: Floats) -> Floats:
    """The same models, with the trend written out."""
    plain = models.copy()
    plain[..., :TREND] += models[..., [TREND]] * trend[:-1]
    plain[..., INTERCEPT] += models[..., TREND] * trend[-1]
    plain[..., TREND] = 0.0
    return plain


def shorten_leaves(tree: Tree, columns: Floats, room: Moments, trend: Floats | None) -> None:
    """Shorten each leaf's formula: as it is, or as a multiple of the trend and what differs."""
    leaves = tree.leaves
    plain = tree.models[leaves]
    if trend is not None:
        plain = without_trend(plain, trend)
    relative = plain.copy()
    drop_terms(columns, tree.nodes, leaves, plain, room)
    if trend is not None and (length := np.count_nonzero(trend[:-1])) > 1:
        multiples = relative[:, :TREND] @ trend[:-1] / (trend[:-1] @ trend[:-1])
        relative[:, TREND] = -multiples
        relative = without_trend(relative, trend)
        relative[:, TREND] = multiples
        drop_terms(columns, tree.nodes, leaves, relative, room)
        saved = (plain[:, :INTERCEPT] != 0).sum(1) - (relative[:, :INTERCEPT] != 0).sum(1)
        printed_anyway = (np.delete(tree.nodes["column"], leaves) == len(trend) - 1).any()
        if saved[saved > 0].sum() > (0 if printed_anyway else length + 1):
            plain[saved > 0] = relative[saved > 0]
    # Smoothing may have lent terms to a leaf whose targets are all alike.
    level = tree.nodes["spread"][leaves] == 0
    plain[level, :INTERCEPT], plain[level, INTERCEPT] = 0.0, tree.nodes["mean"][leaves[level]]
    tree.models[leaves] = plain


@kernel
def drop_terms(columns: Floats, nodes: Any, chosen: Ints, models: Floats, room: Moments) -> None:
    """Backward elimination for the ``chosen`` nodes, whose models are the rows of ``models``."""
    for k in range(len(chosen)):
        node, model, size = nodes[chosen[k]], models[k], 0
        for j in range(len(model) + INTERCEPT):
            if model[j] != 0 and size < len(room.terms):
                room.terms[size], size = j, size + 1
        weight = take_means(columns, node, room.means)
        take_products(columns, node, size, room)
        noise = node["error"] / max(weight - node["parameters"], 1.0)
        squares = weight * max(node["spread"] ** 2, ROUNDING)
        strength = RELUCTANCE * noise / max(node["spread"] ** 2, noise, ROUNDING) + 1e-10 * weight
        for a in range(size):
            room.penalties[a] = room.gram[a, a] / weight + 1e-14
        factorize_ridge(room, size, strength)
        invert(room, size)
        for kept in range(size, 0, -1):
            price = TERM_PRICE * max(np.log((len(model) + TREND) / kept) - 0.5, 1.0) * noise
            if not _drop_weakest(model, room, size, price + 1e-11 * squares):
                break


@subroutine
def _drop_weakest(model: Floats, room: Moments, size: int, price: float) -> bool:
    inverse, weakest = room.inverse, -1
    for a in range(size):
        value = model[room.terms[a]]
        if value != 0 and value * value <= price * (1 - 1e-4) * inverse[a, a]:
            weakest, price = a, value * value / inverse[a, a]
    if weakest < 0:
        return False
    value = model[room.terms[weakest]]
    for a in range(size):
        j, ratio = room.terms[a], inverse[a, weakest] / inverse[weakest, weakest]
        if model[j] != 0:
            model[j] -= ratio * value
            model[INTERCEPT] += ratio * value * room.means[j]
        for b in range(size if a != weakest else 0):
            inverse[a, b] -= ratio * inverse[weakest, b]
    model[room.terms[weakest]] = 0.0
    return True
