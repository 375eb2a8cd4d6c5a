"""The linear model of a node: its parent's model, plus as much correction as its examples bear.

A model is a row of numbers: a coefficient for each feature, the trend's last, and then
``INTERCEPT`` and the bounds of the prediction, ``LOW`` and ``HIGH``.
"""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.normal_equations import solve_factorized
from approx_lib.trees.moments import (
    Moments,
    factorize_ridge,
    find_partners,
    invert,
    take_means,
    take_products,
)
from approx_lib.trees.nodes import LEAF
from approx_lib.trees.workspace import FITTED, RESIDUAL, TARGET, WEIGHT

TREND, INTERCEPT, LOW, HIGH = -4, -3, -2, -1
ROUNDING = 1e-24
"""A mean square below this, for a standardised target, is nothing."""
EXACT = 1e-10
"""A model that leaves less than this fraction of its node's variance is exact."""
ABSENT = 1e20
"""A penalty beyond this keeps out a term that is constant in the node."""
MOST_PARTNERS = 20
RESCALING_PENALTY = 0.3
"""Scaling the parent's whole model is a likelier correction than changing any one slope."""
CAUTION = 1.5
"""A test is chosen to make its children differ, so their ridge is made this much stronger."""


class Recipe(NamedTuple):
    """How nodes get their models."""

    ridge: bool
    """Whether to correct the parent's model, or to fit by plain least squares (13.27)."""
    preferred: Ints
    """The features that may be terms, best first. Those tested above a node come before them."""
    root_terms: int
    child_terms: int
    with_partners: bool


@kernel
def fit_level(
    columns: Floats,
    recipe: Recipe,
    room: Moments,
    nodes: Any,
    models: Floats,
    first: int,
    last: int,
    partners: Ints,
) -> None:
    """Fit the nodes first:last, and update the predictions and residuals of their examples."""
    fitted = len(columns) + FITTED
    for k in range(first, last):
        node, model, inherits = nodes[k], models[k], recipe.ridge and k > 0
        parent, inherited = nodes[node["parent"]], models[node["parent"]]
        size = _choose_terms(nodes, k, recipe, fitted, room.terms)
        if inherits:
            room.terms[size], size = fitted, size + 1
        else:
            for i in range(node["start"], node["stop"]):
                columns[RESIDUAL, i] = columns[TARGET, i]
        room.terms[size] = len(columns) + RESIDUAL
        node["weight"] = take_means(columns, node, room.means)
        take_products(columns, node, size + 1, room)
        node["parameters"] = 1 + _solve(room, size, node["weight"], recipe.ridge, inherits)
        changes = room.inverse[-1]
        if inherits:
            # What the node does not refit it inherits, with its share of the parent's parameters.
            share = node["weight"] / parent["weight"] * (1 - node["parameters"] / (size + 1))
            node["parameters"] += share * parent["parameters"]
            for j in range(len(model) + LOW):
                model[j] = inherited[j] * (1 + changes[size - 1])
        model[INTERCEPT] += room.means[RESIDUAL]
        for a in range(size):
            model[INTERCEPT] -= changes[a] * room.means[room.terms[a]]
            if room.terms[a] != fitted:
                model[room.terms[a]] += changes[a]
        _update_residuals(columns, node, model, size, room, changes)
        if recipe.with_partners:
            find_partners(columns, node, min(size, MOST_PARTNERS), room, partners[k - first])


@subroutine
def _choose_terms(nodes: Any, k: int, recipe: Recipe, n_features: int, terms: Ints) -> int:
    limit = recipe.child_terms if k > 0 else recipe.root_terms
    size, above = 0, 2 * nodes[k]["depth"] if recipe.ridge else 0
    for step in range(above + len(recipe.preferred)):
        if step >= above:
            j = recipe.preferred[step - above]
        elif step % 2 == 0:
            k = nodes[k]["parent"]
            j = nodes[k]["column"]
        else:
            j = nodes[k]["partner"]
        new = 0 <= j < n_features and size < limit
        for a in range(size):
            new = new and terms[a] != j
        if new:
            terms[size], size = j, size + 1
    return size


@subroutine
def _solve(room: Moments, size: int, weight: float, ridge: bool, inherits: bool) -> float:
    """Put the terms' coefficients in the last row of ``room.inverse``; count their parameters."""
    changes = room.inverse[-1]
    for a in range(size):
        changes[a] = 0.0
        variance = room.gram[a, a] / weight
        room.penalties[a] = variance if variance > 1e-20 else 10 * ABSENT
    if size == 0 or room.gram[size, size] <= ROUNDING * weight:
        return 0.0
    room.penalties[size - 1] *= RESCALING_PENALTY if inherits else 1.0
    # Of all the least-squares solutions, a vanishing ridge picks the shortest.
    strength = _likeliest_strength(room, size, weight) if ridge else 1e-10 * weight
    strength *= CAUTION if inherits else 1.0
    if strength == np.inf:
        return 0.0
    factorize_ridge(room, size, strength)
    invert(room, size)
    parameters = 0.0
    for a in range(size):
        parameters += 1 - strength * room.penalties[a] * room.inverse[a, a]
        changes[a] = room.gram[size, a]
    solve_factorized(room.factor, changes, size)
    return parameters


@subroutine
def _likeliest_strength(room: Moments, size: int, weight: float) -> float:
    """The ridge under which the residuals are likeliest, if corrections and noise are normal."""
    total, room.penalties[size] = room.gram[size, size], 0.0
    best, chosen, previous = (weight - 1) * np.log(total), np.inf, np.inf
    strength = 16.0 * weight
    while strength > 1e-12 * weight:
        factorize_ridge(room, size + 1, strength)
        # With the residual as last column, the last pivot squared is the penalised error.
        unexplained = max(room.factor[size, size] ** 2, 1e-12 * total)
        score, determinant, singular = (weight - 1) * np.log(unexplained), 1.0, False
        for a in range(size):
            growth = room.factor[a, a] ** 2 / (strength * room.penalties[a])
            determinant *= growth
            if determinant > 1e250 or a == size - 1:
                score, determinant = score + np.log(determinant), 1.0
            singular = singular or (growth < 100 and room.penalties[a] < ABSENT)
        if score < best - 1e-3:
            best, chosen = score, strength
        # With hardly more examples than terms, a weak ridge fits anything.
        crowded = strength < 0.49 and weight < size + 2.5
        if (
            crowded
            or (singular and strength < 1e-6 * weight)
            or (score > previous and strength < 30.1)
        ):
            break
        previous, strength = score, strength / 3
    return chosen


@subroutine(sums=True)
def _update_residuals(
    columns: Floats, node: Any, model: Floats, size: int, room: Moments, changes: Floats
) -> None:
    start, stop = node["start"], node["stop"]
    residuals, targets = columns[RESIDUAL, start:stop], columns[TARGET, start:stop]
    fitted, weights = columns[FITTED, start:stop], columns[WEIGHT, start:stop]
    for a in range(size):
        column, mean, change = columns[room.terms[a], start:], room.means[room.terms[a]], changes[a]
        for i in range(len(residuals)):
            residuals[i] -= change * (column[i] - mean)
    error, squares, mean, shift = 0.0, 0.0, room.means[TARGET], room.means[RESIDUAL]
    for i in range(len(residuals)):
        residuals[i] -= shift
        fitted[i] = targets[i] - residuals[i]
        error += weights[i] * residuals[i] ** 2
        squares += weights[i] * (targets[i] - mean) ** 2
    low, high = np.inf, -np.inf
    for i in range(len(targets)):
        low, high = min(low, targets[i]), max(high, targets[i])
    model[LOW], model[HIGH], room.means[FITTED], node["mean"] = low, high, mean, mean
    node["spread"] = (
        np.sqrt(squares / node["weight"]) if squares > ROUNDING * node["weight"] else 0.0
    )
    node["error"] = error if error > EXACT * squares and node["spread"] > 0 else 0.0


@kernel(sums=True)
def subtract_from_targets(columns: Floats, nodes: Any, models: Floats) -> None:
    """Take the bounded prediction of its leaf from the target of each example in a workspace."""
    for k in range(len(nodes)):
        if nodes[k]["left"] != LEAF:
            continue
        start, stop = nodes[k]["start"], nodes[k]["stop"]
        fitted, targets = columns[FITTED, start:stop], columns[TARGET, start:stop]
        for i in range(len(fitted)):
            fitted[i] = models[k, INTERCEPT]
        for j in range(len(columns) + FITTED):
            slope, column = models[k, j], columns[j, start:]
            for i in range(len(fitted) if slope != 0 else 0):
                fitted[i] += slope * column[i]
        for i in range(len(fitted)):
            targets[i] -= min(max(fitted[i], models[k, LOW]), models[k, HIGH])


@kernel(sums=True)
def evaluate(models: Floats, reached: Ints, features: Floats, out: Floats) -> None:
    """Add to ``out`` the bounded prediction of every model that a row has reached."""
    for tree in range(len(reached)):
        for i in range(len(features)):
            k = reached[tree, i]
            total = models[k, INTERCEPT]
            for j in range(features.shape[1]):
                total += models[k, j] * features[i, j]
            out[i] += min(max(total, models[k, LOW]), models[k, HIGH])
