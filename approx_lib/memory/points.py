"""Examples that lie in one place, merged into one heavier point.

All the examples that tie for the k-th place take part in an answer. Merging them first keeps that
cheap in a table of a million rows and a hundred distinct ones.
"""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel


class Points(NamedTuple):
    """Rows of the table reader, each with the weight, mean and deviation of its targets."""

    values: Floats
    masses: Floats
    targets: Floats
    deviations: Floats


def merged(values: Floats, targets: Floats, weights: Floats, by_class: bool) -> Points:
    """Merge equal rows. Classes stay apart, with a deviation of 1 where they share a place."""
    groups, firsts = _groups(values)
    if len(firsts) == len(values):
        return Points(values, weights, targets, np.zeros(len(values)))
    if by_class:
        pairs, rows = _groups(np.column_stack([groups, targets]))
        shared = np.where(np.bincount(groups[rows])[groups[rows]] > 1, 1.0, 0.0)
        return Points(values[rows], _sums(pairs, weights), targets[rows], shared)
    masses = _sums(groups, weights)
    # Counting from a group's own first target keeps the deviation of equal targets exactly 0.
    steps = targets - targets[firsts][groups]
    shifts = _sums(groups, weights * steps) / masses
    unit = np.abs(steps).max() or 1.0
    variances = _sums(groups, weights * ((steps - shifts[groups]) / unit) ** 2) / masses
    return Points(values[firsts], masses, targets[firsts] + shifts, np.sqrt(variances) * unit)


def _sums(groups: Ints, terms: Floats) -> Floats:
    return np.bincount(groups, terms).astype(np.float64, copy=False)


def _groups(values: Floats) -> tuple[Ints, Ints]:
    """Each row's number among the distinct rows, and the first row that has each number."""
    groups, firsts = np.empty((2, len(values)), dtype=np.int64)
    table = np.full(2 << len(values).bit_length(), -1, dtype=np.int32)
    with np.errstate(over="ignore"):
        count = _number_rows(frozen(values).view(np.uint64), table, groups, firsts)
    return groups, firsts[:count]


@kernel
def _number_rows(words: Ints, table: Ints, groups: Ints, firsts: Ints) -> int:
    """Look each row's bits up in a hash table; a collision moves on to the next place."""
    for i in range(len(words)):
        code = np.uint64(0)
        for word in words[i]:
            code = (code ^ word ^ (word >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
            code ^= code >> np.uint64(29)
        groups[i] = code >> np.uint64(20) & np.uint64(len(table) - 1)
    count = 0
    for i in range(len(words)):
        at, same = groups[i], False
        while table[at] >= 0 and not same:
            first, same = firsts[table[at]], True
            for j in range(words.shape[1]):
                same &= words[first, j] == words[i, j]
            at = at if same else (at + 1) & (len(table) - 1)
        if not same:
            table[at], firsts[count] = count, i
            count += 1
        groups[i] = table[at]
    return count
