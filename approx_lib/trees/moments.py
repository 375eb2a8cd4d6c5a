"""Means and sums of products of a node's columns, and the ridge equations built on them."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, subroutine
from approx_lib.core.normal_equations import add_products, factorize, solve_factorized
from approx_lib.trees.workspace import RESIDUAL, WEIGHT

BLOCK = 256
"""Examples are centred this many at a time, so that they stay in the processor's cache."""


class Moments(NamedTuple):
    """Room for the equations of one linear model at a time."""

    terms: Ints
    """The columns of the workspace that the model uses."""
    means: Floats
    """Of every column."""
    block: Floats
    gram: Floats
    """Sums of products of the centred terms: the lower triangle of the matrix in (13.27)."""
    penalties: Floats
    factor: Floats
    inverse: Floats
    twists: Floats


def make_moments(n_terms: int, n_columns: int) -> Moments:
    """Room for that many features, with the trend, the parent's prediction and the residual."""
    k = n_terms + 3
    gram, factor, inverse = np.zeros((3, k, k))
    terms, means, block = np.zeros(k, dtype=np.int64), np.zeros(n_columns), np.zeros((k, BLOCK))
    twists = np.zeros((n_columns, k))
    return Moments(terms, means, block, gram, np.zeros(k), factor, inverse, twists)


@subroutine(sums=True)
def take_means(columns: Floats, node: Any, means: Floats) -> float:
    """Fill the weighted mean of every column, and return the total weight."""
    weights, total = columns[WEIGHT, node["start"] : node["stop"]], 0.0
    for i in range(len(weights)):
        total += weights[i]
    for j in range(len(columns) - 1):
        column, moment = columns[j, node["start"] :], 0.0
        for i in range(len(weights)):
            moment += weights[i] * column[i]
        means[j] = moment / total
    return total


@subroutine
def take_products(columns: Floats, node: Any, size: int, room: Moments) -> None:
    """Fill ``room.gram`` for the first ``size`` terms."""
    gram, block = room.gram, room.block
    for a in range(size):
        for b in range(a + 1):
            gram[a, b] = 0.0
    for begin in range(node["start"], node["stop"], BLOCK):
        count = min(BLOCK, node["stop"] - begin)
        for a in range(size):
            column, mean = columns[room.terms[a], begin:], room.means[room.terms[a]]
            for i in range(count):
                block[a, i] = column[i] - mean
        add_products(gram, block, columns[WEIGHT, begin:], size, count)


@subroutine
def factorize_ridge(room: Moments, size: int, strength: float) -> None:
    """Factorize the Gram matrix with ``strength`` times the penalties on its diagonal."""
    for a in range(size):
        for b in range(a + 1):
            room.factor[a, b] = room.gram[a, b]
        room.factor[a, a] += strength * room.penalties[a]
    factorize(room.factor, size, 1e-14)


@subroutine
def invert(room: Moments, size: int) -> None:
    """Fill ``room.inverse`` from ``room.factor``."""
    for a in range(size):
        for b in range(size):
            room.inverse[a, b] = 1.0 if a == b else 0.0
        solve_factorized(room.factor, room.inverse[a], size)


@subroutine(sums=True)
def find_partners(columns: Floats, node: Any, size: int, room: Moments, partners: Ints) -> None:
    """For each attribute, the term whose product with its feature best follows the residuals.

    That term's slope is the one most likely to change across a test on the attribute.
    """
    block, twists = room.block, room.twists
    for j in range(len(partners)):
        for a in range(size):
            twists[j, a] = 0.0
    for begin in range(node["start"], node["stop"], BLOCK):
        count = min(BLOCK, node["stop"] - begin)
        weights, residuals = columns[WEIGHT, begin:], columns[RESIDUAL, begin:]
        for a in range(size):
            column, mean = columns[room.terms[a], begin:], room.means[room.terms[a]]
            for i in range(count):
                block[a, i] = (column[i] - mean) * weights[i] * residuals[i]
        for j in range(len(partners)):
            column, mean = columns[j, begin:], room.means[j]
            for a in range(size):
                total = 0.0
                for i in range(count):
                    total += block[a, i] * (column[i] - mean)
                twists[j, a] += total
    for j in range(len(partners)):
        best, partners[j] = -1.0, j
        for a in range(size):
            if room.terms[a] != j and room.gram[a, a] > 1e-20 * node["weight"]:
                score = twists[j, a] ** 2 / room.gram[a, a]
                if score > best * (1 + 1e-6) + 1e-12 * node["error"]:
                    best, partners[j] = score, room.terms[a]
