"""From distances to weights, and the weighted mean (13.36) that every method here ends in."""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.memory.found import TIE, Found
from approx_lib.memory.lanes import WIDTH, first_mark, marks_within, store
from approx_lib.memory.search import STACK, Queries, measure
from approx_lib.memory.tree import Tree

WEIGHTS = ("uniform", "distance", "tricube")
KERNELS = ("gaussian", "hyperbolic", "bounded")
NEGLIGIBLE = 30.0
"""Gaussian weights below exp(-30), or 1e-13, of a query's largest are not worth computing."""


def neighbour_weights(found: Found, wanted: float, scheme: str) -> tuple[Floats, Floats]:
    """A weight for each entry, adding up to 1 for each query, and the queries' leverages.

    A leverage is the weight that one example at the query itself has.
    """
    weights, leverages = np.empty(found.starts[-1]), np.empty(len(found.edges))
    _weigh(found, float(wanted), WEIGHTS.index(scheme), weights, leverages)
    return weights, leverages


@kernel(sums=True)
def _weigh(found: Found, wanted: float, scheme: int, weights: Floats, leverages: Floats) -> None:
    starts, edges, squares, masses, _ = found
    for q in range(len(edges)):
        start, stop = np.uint64(starts[q]), np.uint64(starts[q + 1])
        edge, tied_from = edges[q], edges[q] * (1 - TIE)
        nearer, tied, coincident = 0.0, 0.0, 0.0
        for i in range(start, stop):
            mass = masses[i]
            nearer += mass if squares[i] < tied_from else 0.0
            tied += 0.0 if squares[i] < tied_from else mass
            coincident += mass if squares[i] == 0.0 else 0.0
        # The points that tie for the last place share the weight that the others leave.
        share, total = min((wanted - nearer) / tied, 1.0), 0.0
        if scheme == 2 and nearer > 0:
            inverse = 1 / edge
            for i in range(start, stop):
                ratio = squares[i] * inverse
                weight = masses[i] * (1 - ratio * np.sqrt(ratio)) ** 3
                weights[i] = weight if squares[i] < tied_from else 0.0
                total += weights[i]
        else:
            for i in range(start, stop):
                weight = masses[i] * (1.0 if squares[i] < tied_from else share)
                if scheme == 1:
                    weight *= 1.0 * (squares[i] == 0) if coincident else np.sqrt(edge / squares[i])
                weights[i] = weight
                total += weight
        for i in range(start, stop):
            weights[i] *= 1 / total
        leverages[q] = (1.0 if edge > 0 else share) / total


@kernel
def weighted_means(
    starts: Ints, positions: Ints, weights: Floats, targets: Floats, means: Floats
) -> None:
    """The weighted mean (13.36) of each query's neighbours; with equal weights, (13.35)."""
    for q in range(len(means)):
        mean = 0.0
        for i in range(np.uint64(starts[q]), np.uint64(starts[q + 1])):
            mean += weights[i] * targets[np.uint64(positions[i])]
        means[q] = mean


@subroutine(sums=True, inline=True)
def _decay(u: float) -> float:
    """exp(-u) to 13 digits, in a form that vectorises: a Taylor series for u/512, squared up."""
    v = u * (-1 / 512)
    e = 1 / 120 + v * (1 / 720 + v * (1 / 5040 + v * (1 / 40320)))
    e = 1 + v * (1 + v * (1 / 2 + v * (1 / 6 + v * (1 / 24 + v * e))))
    return ((e**8) ** 8) ** 8


@subroutine(sums=True, inline=True)
def _apply_kernel(
    row: Floats, kind: int, inverse: float, shape: float, nearest: float, limit: float
) -> None:
    """Turn squared distances into the weights (13.37), (13.38) or (13.39); ``inverse`` is 1/k²."""
    # The first two are divided by the nearest point's weight: it changes no mean, and prevents 0/0.
    if kind == 0:
        for i in range(len(row)):
            u = (row[i] - nearest) * inverse
            weight = _decay(u if u < 2 * NEGLIGIBLE else 0.0)
            row[i] = weight if row[i] <= limit else 0.0
    elif kind == 1:
        half = 1 / inverse / shape
        for i in range(len(row)):
            row[i] = (half + nearest) / (half + row[i]) if row[i] <= limit else 0.0
    elif kind == 2 and shape == 2:
        for i in range(len(row)):
            row[i] = 1 - row[i] * inverse if row[i] <= limit else 0.0
    elif kind == 2:
        for i in range(len(row)):
            row[i] = 1 - (row[i] * inverse) ** (shape / 2) if row[i] <= limit else 0.0
    else:
        for i in range(len(row)):
            row[i] = 1.0 if row[i] <= limit else 0.0


@kernel(sums=True)
def kernel_sums(
    tree: Tree,
    queries: Queries,
    nearest: Floats,
    kind: int,
    width: float,
    shape: float,
    reach: float,
    targets: Floats,
    deviations: Floats,
    anchors: Floats,
    sums: Floats,
) -> None:
    """For each query: Σw, Σw(f - anchor) and Σw(f - anchor)², from which (13.36) follows.

    Leaves within the squared distance ``reach`` are summed whole, with no list of neighbours. If
    no point is within reach, the nearest ones count equally.
    """
    cells, masses, lows, highs, _, first_child, caps, _ = tree
    points, own, own_mass, known, _ = queries
    row, limits = np.empty(cells.shape[2]), np.empty(WIDTH)
    stack, callers = np.empty(STACK, np.int64), np.empty(STACK, np.int64)
    inverse = max(1e-280, min(1 / width**2, 1e280))
    # A group of queries walks together, so that a leaf is fetched from memory once for them all.
    for first in range(0, len(points), WIDTH):
        size = min(WIDTH, len(points) - first)
        for member in range(size):
            near = nearest[first + member]
            limit = min(reach, near + NEGLIGIBLE / inverse) if kind == 0 else reach
            limits[member] = max(limit, near * (1 + TIE))
        stack[0], callers[0], top = 0, (1 << size) - 1, 1
        while top > 0:
            top -= 1
            node, members = stack[top], callers[top]
            leaf = node - len(lows)
            if members and leaf < 0:
                for i in range(WIDTH):
                    stack[top + i], callers[top + i] = first_child[node] + i, 0
                top += WIDTH
            while members:
                member, members = first_mark(members), members & (members - 1)
                q, limit = first + member, limits[member]
                distances = measure(cells, lows, highs, caps, known, points, q, node)
                marks = marks_within(distances, limit)
                if leaf < 0:
                    while marks:
                        callers[top - WIDTH + first_mark(marks)] |= 1 << member
                        marks &= marks - 1
                elif marks:
                    store(distances, row)
                    in_reach = limit > nearest[q] * (1 + TIE)
                    _apply_kernel(row, kind if in_reach else -1, inverse, shape, nearest[q], limit)
                    if len(own) and own[q] // WIDTH == leaf:
                        kept, i = own_mass[q] / masses[own[q]], own[q] % WIDTH
                        row[i] = row[i] * kept if kept > 0 else 0.0
                    total, moment, square = 0.0, 0.0, 0.0
                    for j in range(np.uint64(len(row))):
                        at = np.uint64(leaf * WIDTH) + j
                        weight, step = row[j] * masses[at], targets[at] - anchors[q]
                        total += weight
                        moment += weight * step
                        square += weight * (step * step + deviations[at] ** 2)
                    sums[0, q] += total
                    sums[1, q] += moment
                    sums[2, q] += square


def reach_of(kind: str, width: float, shape: float, cutoff: float) -> Any:
    """The squared distance at which a kernel's weight falls to ``cutoff``."""
    with np.errstate(divide="ignore", over="ignore"):
        if kind == "gaussian":
            ratio = -np.log(cutoff)
        elif kind == "hyperbolic":
            ratio = (np.divide(1.0, cutoff) - 1) / shape
        else:
            ratio = (1 - cutoff) ** (2 / shape)
        return min(ratio * max(np.square(width), 1e-300), 1e300)
