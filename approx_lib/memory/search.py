"""Exact search in a k-d tree, with backtracking, for the nearest points or those in a radius.

Candidates are appended to a list without being sorted. Whenever it holds more than is wanted, the
radius shrinks, and every box outside the radius is skipped. Distances stay squared throughout.
"""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.jit import Floats, Ints, kernel
from approx_lib.memory.tree import WIDTH, Tree

TIE = 1e-9
"""Squared distances that differ by less than this fraction are tied: rounding may part them."""
STACK = 8 * WIDTH
_BITS = 1 << np.arange(WIDTH)


class Queries(NamedTuple):
    """Points to search around. An array with no rows stands for a feature that is not used."""

    points: Floats
    own: Ints
    own_mass: Floats
    """For leave-one-out: the point at position ``own[q]`` counts with this mass only."""
    known: Floats
    """By query, node or leaf, and child: bounds or squared distances that were found elsewhere."""
    guesses: Floats
    """A squared radius to try first."""


class Found(NamedTuple):
    """The neighbours of query q are the entries from ``starts[q]`` up to ``starts[q + 1]``."""

    starts: Ints
    edges: Floats
    """By query: the squared distance at which the wanted mass was reached."""
    squares: Floats
    masses: Floats
    positions: Ints


@kernel(inline=True)
def measure_leaf(
    cells: Floats, caps: Floats, leaf: int, points: Floats, q: int, out: Floats
) -> None:
    """The squared distances (13.43) from query q to the points of a leaf."""
    for axis in range(len(caps)):
        x, cap = points[q, axis], caps[axis]
        for i in range(len(out)):
            gap = cells[leaf, axis, i] - x
            so_far = out[i]
            out[i] = (so_far if axis else 0.0) + (cap if gap * gap > cap else gap * gap)


@kernel(inline=True)
def measure_boxes(
    lows: Floats, highs: Floats, caps: Floats, node: int, points: Floats, q: int, out: Floats
) -> None:
    """The squared distances from query q to the nearest spot in each of a node's boxes."""
    for axis in range(len(caps)):
        x, cap = points[q, axis], caps[axis]
        for i in range(len(out)):
            below, above = lows[node, axis, i] - x, x - highs[node, axis, i]
            gap = below if below > above else above
            gap = 0.0 if gap < 0.0 else gap
            so_far = out[i]
            out[i] = (so_far if axis else 0.0) + (cap if gap * gap > cap else gap * gap)


@kernel(sums=True)
def edge_of(
    squares: Floats,
    masses: Floats,
    start: int,
    stop: int,
    wanted: float,
    enough: float,
    high: float,
    mass_high: float,
) -> float:
    """The least square within which the entries weigh ``wanted``; the largest if none does.

    They weigh ``mass_high`` in all, and none is above ``high``. The bracket round the answer is
    narrowed by interpolation, until it closes or the mass within it is no more than ``enough``.
    """
    low, mass_low, trial, rounds = 0.0, 0.0, np.inf, 0
    if high < np.inf and mass_high > enough:
        trial, rounds = high * (2 * wanted + mass_high) / (3 * mass_high), 1
    while True:
        # Positive floats are ordered as their bits are, and minima of integers can be vectorised.
        mass, below, above = 0.0, 0, 2**63 - 1
        for i in range(np.uint64(start), np.uint64(stop)):
            inside, bits = squares[i] <= trial, np.float64(squares[i]).view(np.int64)
            weight = masses[i]
            mass += weight if inside else 0.0
            below = max(below, bits if inside else 0)
            above = min(above, 2**63 - 1 if inside else bits)
        if mass >= wanted * (1 - TIE) or rounds == 0:
            high, mass_high = np.int64(below).view(np.float64), mass
        else:
            low, mass_low = np.int64(above).view(np.float64), mass
        if low >= high or mass_high <= enough:
            return high
        rounds += 1
        share = (wanted - mass_low) / (mass_high - mass_low) if rounds % 4 else 0.5
        trial = low + (high - low) * share
        trial = trial if trial < high else low


@kernel(inline=True)
def keep_within(
    squares: Floats, masses: Floats, positions: Ints, start: int, stop: int, limit: float, to: int
) -> tuple[Any, float]:
    """Move the entries within ``limit`` down to ``to``. Returns their new end and their mass."""
    end, total = np.uint64(to), 0.0
    for i in range(np.uint64(start), np.uint64(stop)):
        square, mass = squares[i], masses[i]
        squares[end], masses[end], positions[end] = square, mass, positions[i]
        end += np.uint64(square <= limit)
        total += mass * (square <= limit)
    return np.int64(end), total


@kernel(inline=True)
def marks_within(row: Floats, limit: float) -> Any:
    """An integer whose bit i tells whether ``row[i]`` is within the limit."""
    marks = 0
    for i in range(len(row)):
        bit = _BITS[i]
        marks |= bit if row[i] <= limit else 0
    return marks


@kernel(inline=True)
def _first_mark(marks: int) -> Any:
    # The lowest bit is a power of two, and its place is the exponent of that number as a float.
    return np.uint64((np.float64(marks & -marks).view(np.int64) >> 52) - 1023)


@kernel(inline=True)
def push_children(
    row: Floats, marks: int, first_child: int, stack: Ints, bounds: Floats, bottom: int
) -> int:
    """Stack the marked children with their distances, the nearest on top. Returns the height."""
    top, best, least = bottom, bottom, np.inf
    while marks:
        i = _first_mark(marks)
        marks &= marks - 1
        stack[np.uint64(top)], bounds[np.uint64(top)] = first_child + np.int64(i), row[i]
        best, least = (top, row[i]) if row[i] < least else (best, least)
        top += 1
    if top > bottom:
        stack[best], stack[top - 1] = stack[top - 1], stack[best]
        bounds[best], bounds[top - 1] = bounds[top - 1], bounds[best]
    return top


@kernel
def search(
    tree: Tree, queries: Queries, first: int, wanted: float, radius: float, ties: bool, found: Found
) -> tuple[int, int]:
    """For the queries from ``first`` on, find the nearest points that together weigh ``wanted``.

    Points within the squared ``radius`` are found too, and with ``ties`` all that tie with the last
    one. Stops when ``found`` is full. Returns the numbers of queries answered and leaves measured.
    """
    cells, stored, lows, highs, _, first_child, caps = tree
    points, own, own_mass, known, guesses = queries
    starts, edges, squares, masses, positions = found
    row, bounds, stack = np.empty(cells.shape[2]), np.empty(STACK), np.empty(STACK, np.int64)
    # Queries come in leaf order, so each radius, with a margin, is a good guess at the next.
    margin = (1 + 4 / np.sqrt(max(wanted, 1.0))) ** (2 / len(caps))
    q, start, measured, guess, retry = first, starts[0], 0, np.inf, False
    while q < len(points):
        guess = np.inf if retry else guesses[q] if len(guesses) else guess
        outer = limit = max(guess * (1 + TIE), radius) if wanted > 0 else radius
        left_out = own[q] if len(own) else -1
        end, mass, crowded, top = start, 0.0, wanted * (1.0 if guess == np.inf else 2.5), 1
        stack[0], bounds[0] = 0, 0.0
        while top > 0:
            top -= 1
            if bounds[top] > limit:
                continue
            node = stack[top]
            leaf = node - len(lows)
            if node < known.shape[1]:
                for i in range(len(row)):
                    row[i] = known[q, node, i]
            elif leaf < 0:
                measure_boxes(lows, highs, caps, node, points, q, row)
            else:
                measure_leaf(cells, caps, leaf, points, q, row)
                measured += 1
            marks = marks_within(row, limit)
            if leaf < 0:
                top = push_children(row, marks, first_child[node], stack, bounds, top)
                continue
            if marks and end + WIDTH > len(squares):
                return q - first, measured
            while marks:
                mark, at = _first_mark(marks), np.uint64(end)
                marks &= marks - 1
                position = leaf * WIDTH + np.int64(mark)
                weight = own_mass[q] if position == left_out else stored[np.uint64(position)]
                if weight > 0:
                    squares[at], masses[at], positions[at] = row[mark], weight, position
                    end, mass = end + 1, mass + weight
            if mass >= crowded and limit > radius:
                edge = edge_of(squares, masses, start, end, wanted, 1.2 * wanted, outer, mass)
                outer = max(edge * (1 + TIE), radius)
                end, mass = keep_within(squares, masses, positions, start, end, outer, start)
                crowded = 1.5 * mass
                # Without ties, further copies of the last point would change nothing.
                limit = outer if ties else edge * (1 - 2e-16) if edge > 0 else -1.0
        edge = edge_of(squares, masses, start, end, wanted, wanted, outer, mass) if wanted else 0.0
        retry = guess < np.inf and (mass < wanted * (1 - TIE) or edge > max(guess, radius))
        if not retry:
            outer = max(edge * (1 + TIE) if ties and wanted else edge, radius)
            start, mass = keep_within(squares, masses, positions, start, end, outer, start)
            edges[q - first], starts[q - first + 1] = edge, start
            q, guess = q + 1, edge * margin
    return q - first, measured


@kernel
def narrow(found: Found, wanted: float) -> None:
    """Cut every neighbourhood down to a smaller mass, keeping ties."""
    starts, edges, squares, masses, positions = found
    start = starts[0]
    for q in range(len(edges)):
        stop = starts[q + 1]
        edges[q] = edge_of(squares, masses, start, stop, wanted, wanted, np.inf, np.inf)
        limit = edges[q] * (1 + TIE)
        starts[q + 1] = keep_within(squares, masses, positions, start, stop, limit, starts[q])[0]
        start = stop
