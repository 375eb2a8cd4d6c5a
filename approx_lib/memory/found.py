"""Unsorted lists of neighbours, and cutting them down to the nearest."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.memory.lanes import (
    ALL_MARKS,
    WIDTH,
    count_marks,
    first_mark,
    load,
    marks_within,
    store,
)

TIE = 1e-9
"""Squared distances that differ by less than this fraction are tied: rounding may part them."""


class Found(NamedTuple):
    """The neighbours of query q are the entries from ``starts[q]`` up to ``starts[q + 1]``."""

    starts: Ints
    edges: Floats
    """By query: the squared distance at which the wanted mass was reached."""
    squares: Floats
    masses: Floats
    positions: Ints


@subroutine(inline=True)
def edge_of_few(squares: Floats, start: int, stop: int, wanted: float) -> float:
    """``edge_of`` for at most one row of entries that weigh 1 each, found without a branch."""
    row, present = load(squares, start), (1 << (stop - start)) - 1
    edge, needed = np.inf, min(wanted * (1 - TIE), stop - start)
    for i in range(np.uint64(start), np.uint64(stop)):
        square = squares[i]
        enough = count_marks(marks_within(row, square), present) >= needed
        edge = min(edge, square if enough else np.inf)
    return edge


@subroutine(sums=True)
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
            inside, weight = squares[i] <= trial, masses[i]
            bits: Any = np.float64(squares[i]).view(np.int64)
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


@subroutine(inline=True)
def keep_within(
    squares: Floats, masses: Floats, positions: Ints, start: int, stop: int, limit: float, to: int
) -> int:
    """Move the entries within ``limit`` down to ``to``, and return where they end."""
    for first in range(start, stop, WIDTH):
        marks = marks_within(load(squares, first), limit) & (1 << min(stop - first, WIDTH)) - 1
        if marks == ALL_MARKS:
            store(load(squares, first), squares[to:])
            store(load(masses, first), masses[to:])
            store(load(positions, first), positions[to:])
            to += WIDTH
            continue
        while marks:
            i, j = np.uint64(first + first_mark(marks)), np.uint64(to)
            squares[j], masses[j], positions[j] = squares[i], masses[i], positions[i]
            marks, to = marks & (marks - 1), to + 1
    return to


@subroutine(sums=True)
def mass_of(masses: Floats, start: int, stop: int) -> float:
    """The total mass of some entries."""
    total = 0.0
    for i in range(np.uint64(start), np.uint64(stop)):
        total += masses[i]
    return total


@subroutine
def drop_ties(
    squares: Floats, masses: Floats, positions: Ints, start: int, stop: int, edge: float, count: int
) -> int:
    """Drop entries on the edge until ``count`` are left, and return where they end."""
    end, surplus = start, stop - start - count
    for i in range(start, stop):
        dropped = (squares[i] == edge) & (surplus > 0)
        squares[end], masses[end], positions[end] = squares[i], masses[i], positions[i]
        end, surplus = end + 1 - dropped, surplus - dropped
    return end


@kernel
def narrow(found: Found, wanted: float) -> None:
    """Cut every neighbourhood down to a smaller mass, keeping ties."""
    starts, edges, squares, masses, positions = found
    start = starts[0]
    for q in range(len(edges)):
        stop = starts[q + 1]
        edges[q] = edge_of(squares, masses, start, stop, wanted, wanted, np.inf, np.inf)
        limit = edges[q] * (1 + TIE)
        starts[q + 1] = keep_within(squares, masses, positions, start, stop, limit, starts[q])
        start = stop
