"""Exact search in a k-d tree, with backtracking, for the nearest points or those in a radius.

Candidates are appended to a list without being sorted. Whenever it holds more than is wanted, the
radius shrinks, and every box outside the radius is skipped. Distances stay squared throughout.
"""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.memory.found import (
    TIE,
    Found,
    drop_ties,
    edge_of,
    edge_of_few,
    keep_within,
    mass_of,
)
from approx_lib.memory.lanes import (
    ALL_MARKS,
    WIDTH,
    at_least,
    at_most,
    count_marks,
    filled,
    first_mark,
    load,
    marks_within,
    store,
)
from approx_lib.memory.tree import Tree

STACK = 8 * WIDTH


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


@subroutine(inline=True)
def _add_square(total: Any, gap: Any, cap: float) -> Any:
    return total + gap * gap if cap == np.inf else total + at_most(gap * gap, cap)


@subroutine(inline=True)
def measure(
    cells: Floats,
    lows: Floats,
    highs: Floats,
    caps: Floats,
    known: Floats,
    points: Floats,
    q: int,
    node: int,
) -> Any:
    """The squared distances (13.43) from query q to a leaf's points, or to a node's boxes."""
    total, n = filled(0.0, WIDTH), len(caps)
    if node < known.shape[1]:
        total = load(known, (q * known.shape[1] + node) * WIDTH)
    elif node >= len(lows):
        for axis in range(n):
            gap = load(cells, ((node - len(lows)) * n + axis) * WIDTH) - points[q, axis]
            total = _add_square(total, gap, caps[axis])
    else:
        for axis in range(n):
            x, at = points[q, axis], (node * n + axis) * WIDTH
            gap = at_most(at_least(load(lows, at), x), load(highs, at)) - x
            total = _add_square(total, gap, caps[axis])
    return total


@subroutine(inline=True)
def _push_children(
    row: Floats, marks: int, first_child: int, stack: Ints, bounds: Floats, top: int
) -> int:
    """Stack the marked children with their distances, the nearest on top. Returns the height."""
    best, least, last = np.uint64(top), np.inf, np.uint64(top)
    for _ in range(count_marks(marks, ALL_MARKS)):
        i, last = first_mark(marks), np.uint64(top)
        bound = row[np.uint64(i)]
        stack[last], bounds[last] = first_child + i, bound
        best, least = last if bound < least else best, min(least, bound)
        marks, top = marks & (marks - 1), top + 1
    stack[best], stack[last] = stack[last], stack[best]
    bounds[best], bounds[last] = bounds[last], bounds[best]
    return top


@subroutine(sums=True, inline=True)
def _append(
    row: Floats, marks: int, leaf: int, stored: Floats, even: bool, lists: Any, end: int
) -> tuple[int, float]:
    """List the marked points of a leaf. Returns the new end of the list, and the mass added."""
    squares, masses, positions = lists
    base, at, added = np.uint64(leaf * WIDTH), np.uint64(end), 0.0
    if marks == ALL_MARKS:
        for i in range(np.uint64(len(row))):
            squares[at + i], masses[at + i], positions[at + i] = row[i], stored[base + i], base + i
            added += stored[base + i]
        return end + WIDTH, added
    count = count_marks(marks, ALL_MARKS)
    for i in range(at, at + np.uint64(count)):
        mark = np.uint64(first_mark(marks))
        weight = 1.0 if even else stored[base + mark]
        squares[i], masses[i], positions[i] = row[mark], weight, base + mark
        marks, added = marks & (marks - 1), added + weight
    return end + count, added


@kernel
def search(
    tree: Tree, queries: Queries, first: int, wanted: float, radius: float, ties: bool, found: Found
) -> tuple[int, int]:
    """For the queries from ``first`` on, find the nearest points that together weigh ``wanted``.

    Points within the squared ``radius`` are found too, and with ``ties`` all that tie with the last
    one. Stops when ``found`` is full. Returns the numbers of queries answered and leaves measured.
    """
    cells, stored, lows, highs, _, first_child, caps, even = tree
    points, own, own_mass, known, guesses = queries
    starts, edges, squares, masses, positions = found
    lists = squares, masses, positions
    row, bounds, stack = np.empty(cells.shape[2]), np.empty(STACK), np.empty(STACK, np.int64)
    # Queries come in leaf order, so the last few radii, with a margin, foretell the next.
    margin = (1 + 3.3 / np.sqrt(max(wanted, 1.0))) ** (2 / len(caps))
    q, start, measured, usual, failures = first, starts[0], 0, np.inf, 0
    while q < len(points):
        guess = guesses[q] if len(guesses) else usual * margin
        if failures:
            guess = guess * margin**2 if failures == 1 and guess > 0 else np.inf
        # A point is listed only within ``limit``, and no listed point lies beyond ``outer``.
        outer = limit = max(guess * (1 + TIE), radius) if wanted > 0 else radius
        left_out = own[q] if len(own) else -1
        end, mass, edge, crowded = start, 0.0, 0.0, wanted * (2.0 if 0 < guess < np.inf else 1.0)
        stack[0], bounds[0], top = 0, 0.0, 1
        while top >= 0:
            top -= 1
            if top >= 0:
                if bounds[np.uint64(top)] > limit:
                    continue
                node = stack[np.uint64(top)]
                leaf = node - len(lows)
                measured += leaf >= 0
                distances = measure(cells, lows, highs, caps, known, points, q, node)
                marks = marks_within(distances, limit)
                if not marks:
                    continue
                store(distances, row)
                if leaf < 0:
                    top = _push_children(row, marks, first_child[node], stack, bounds, top)
                    continue
                if end + 2 * WIDTH > len(squares):
                    return q - first, measured
                # In leave-one-out, the query's own point is listed with what is left of its mass.
                own_mark = marks & (1 << left_out % WIDTH) if left_out // WIDTH == leaf else 0
                if own_mark and own_mass[q] > 0:
                    squares[end], masses[end] = row[left_out % WIDTH], own_mass[q]
                    positions[end], end, mass = left_out, end + 1, mass + own_mass[q]
                end, added = _append(row, marks ^ own_mark, leaf, stored, even, lists, end)
                mass += added
                if mass < crowded or limit <= radius:
                    continue
            # The list is crowded, or the walk is over: keep only the nearest.
            if wanted > 0 and end > start:
                if even and end - start <= WIDTH:
                    edge = edge_of_few(squares, start, end, wanted)
                else:
                    enough = wanted if top < 0 else 1.1 * wanted
                    edge = edge_of(squares, masses, start, end, wanted, enough, outer, mass)
                outer = max(edge * (1 + TIE) if ties else edge, radius)
                end = keep_within(squares, masses, positions, start, end, outer, start)
                mass = float(end - start) if even else mass_of(masses, start, end)
                # Without ties, further copies of the last point would change nothing.
                limit = outer if ties else edge * (1 - 2e-16) if edge > 0 else -1.0
                crowded = 1.4 * mass
        if guess < np.inf and (mass < wanted * (1 - TIE) or edge > max(guess, radius)):
            failures += 1  # The guess was too small: walk again.
            continue
        if not ties and end - start > np.ceil(wanted):
            end = drop_ties(squares, masses, positions, start, end, edge, int(np.ceil(wanted)))
        edges[q - first], starts[q - first + 1] = edge, end
        q, start, failures = q + 1, end, 0
        usual = (2 * usual + edge) / 3 if usual < 100 * edge else edge
    return q - first, measured
