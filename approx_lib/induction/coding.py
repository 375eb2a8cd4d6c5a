"""A column as a few numbered values, which is what a contingency table needs."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.examples import Examples

DEFAULT_BINS = 10
FEW_VALUES = 10
"""A column with no more distinct numbers than this is never taken for a measurement."""


class Column(NamedTuple):
    """The values that occur in a column, in order; missing is a value of its own, the last."""

    codes: Any
    """For each example, the position of its value."""
    values: Floats
    """For a binned column, the largest number of each bin."""
    totals: Floats
    identifier: bool = False
    binned: bool = False


def code_table(examples: Examples, bins: int | None = DEFAULT_BINS) -> list[Column]:
    """Code every attribute, flag the identifiers, and cut measurements into ``bins`` bins."""
    weights = uneven(examples.weights)
    return [
        code_column(cells, weights, attribute, bins)
        for attribute, cells in zip(examples.schema.attributes, examples.values.T)
    ]


def code_classes(examples: Examples) -> Column:
    """The class, as one more column."""
    return code_column(examples.targets, uneven(examples.weights), Attribute("y", "nominal"))


def uneven(weights: Floats) -> Floats | None:
    """The weights, or None if all are 1, which makes counting faster."""
    return weights if (weights != 1).any() else None


def code_column(
    cells: Floats, weights: Floats | None, attribute: Attribute, bins: int | None = None
) -> Column:
    """Number the values of one column.

    >>> code_column(np.array([7.5, np.nan, -1, 7.5]), None, Attribute("a")).codes.tolist()
    [1, 2, 0, 1]
    """
    cells = frozen(cells)
    codes: Any = np.empty(len(cells), dtype=np.uint32)
    low, size = _whole_range(cells)
    if size:
        totals = np.zeros(size + 1)
        _tally_whole(cells, low, weights, codes, totals)
        used = np.flatnonzero(totals)
        if used[-1] >= len(used):
            codes = (np.cumsum(totals > 0, dtype=np.uint32) - np.uint32(1)).take(codes)
        values, totals = np.where(used < size, used + float(low), np.nan), totals[used]
    elif bins and weights is None:
        # Sorting is several times faster than ranking, and the bins need no ranks.
        codes, values, totals = None, np.sort(cells), np.empty(len(cells))
        size = _keep_distinct(values, totals)
        values, totals = values[:size], totals[:size]
    else:
        values, codes = np.unique(cells, return_inverse=True)
        totals = np.bincount(codes, weights).astype(np.float64)
    column = summarise_values(attribute, values, totals, bins)
    if codes is None or column.binned:
        codes = locate(column.values[~np.isnan(column.values)][:-1], cells)
    return Column(codes.astype(np.uint32, copy=False), *column[1:])


def summarise_values(
    attribute: Attribute, values: Floats, totals: Floats, bins: int | None
) -> Column:
    """Decide, from the totals of its sorted values alone, how a column is to be counted."""
    known = len(values) - int(np.isnan(values[-1]))
    if _is_identifier(attribute, values[:known], totals[:known]):
        return Column(None, values, totals, identifier=True)
    if not (bins and is_measurement(attribute, totals[:known])):
        return Column(None, values, totals)
    running = np.cumsum(totals[:known])
    ends = np.searchsorted(running, running[-1] * np.arange(1, bins) / bins)
    # A value that fills a bin by itself, as 0 often does, gets a bin to itself.
    heavy = np.flatnonzero(totals[:known] >= running[-1] / bins)
    ends = np.unique(np.concatenate([ends, heavy[heavy > 0] - 1, [known - 1, len(values) - 1]]))
    return Column(None, values[ends], np.add.reduceat(totals, np.r_[0, ends[:-1] + 1]), binned=True)


def is_measurement(attribute: Attribute, totals: Floats) -> bool:
    """Whether a column holds numbers, more than a few, most of which occur at most twice."""
    many = attribute.kind == "continuous" and len(totals) > FEW_VALUES
    return bool(many and 2 * np.count_nonzero(totals <= 2) > len(totals))


def _is_identifier(attribute: Attribute, values: Floats, totals: Floats) -> bool:
    if len(values) < 3:
        return False
    if attribute.kind != "continuous":
        return bool(2 * np.count_nonzero(totals == 1) > totals.sum())
    # Serial numbers: whole, and so crowded that chance would have repeated about five of them.
    crowded = len(values) >= FEW_VALUES and values[-1] - values[0] <= len(values) ** 2 / 10
    if attribute.time or not crowded or values[0] % 1 or totals.max() > 1:
        return False
    return bool((values == np.floor(values)).all())


def locate(edges: Floats, cells: Floats) -> Ints:
    """For each cell, how many ``edges`` lie below it; one more than all of them if it is missing.

    >>> locate(np.array([1.0, 2.0]), np.array([1.0, 1.5, 9.0, np.nan])).tolist()
    [0, 1, 2, 3]
    """
    if len(edges) > 100:
        return np.searchsorted(np.append(edges, np.inf), cells)
    codes = np.empty(len(cells), dtype=np.uint32)
    _count_edges_below(frozen(edges), frozen(cells), codes)
    return codes


@kernel
def _count_edges_below(edges: Floats, cells: Floats, codes: Ints) -> None:
    # Comparing a block of cells with every edge is vector work, and beats bisecting a few edges.
    for start in range(0, len(cells), 1024):
        block, found = cells[start : start + 1024], codes[start : start + 1024]
        for i in range(len(block)):
            found[i] = 0 if block[i] == block[i] else len(edges) + 1
        for edge in edges:
            for i in range(len(block)):
                found[i] += edge < block[i]


@kernel
def _whole_range(cells: Floats) -> tuple[int, int]:
    """The lowest cell and the length of the range, if the cells are whole and close; else 0, 0."""
    low, high = 2**31, -(2**31)
    for start in range(0, len(cells), 1024):
        block, misfits = cells[start : start + 1024], 0
        for i in range(len(block)):
            known = block[i] == block[i]
            whole: Any = np.int64(block[i] if abs(block[i]) < 2.0**30 else 0.0)
            misfits += known & (whole != block[i])
            low, high = min(low, whole if known else 2**31), max(high, whole if known else -(2**31))
        if misfits or high - low > 4096 + len(cells):
            return 0, 0
    return (low, high - low + 1) if low <= high else (0, 1)


@kernel
def _tally_whole(cells: Floats, low: int, weights: Any, codes: Ints, totals: Floats) -> None:
    for i in range(len(cells)):
        codes[i] = np.int32(cells[i] - low if cells[i] == cells[i] else len(totals) - 1.0)
    if weights is not None:
        for i in range(len(cells)):
            totals[codes[i]] += weights[i]
        return
    # Integers add far sooner than floats, which matters when one value follows itself.
    counts = np.zeros(len(totals), np.int64)
    for i in range(len(cells)):
        counts[codes[i]] += 1
    for code in range(len(totals)):
        totals[code] = counts[code]


@kernel
def _keep_distinct(values: Floats, totals: Floats) -> int:
    """Move the distinct ones of sorted ``values`` to the front, and count them and their copies."""
    size, start = 0, 0
    for end in range(1, len(values) + 1):
        if end == len(values) or (values[end] != values[start] and values[start] == values[start]):
            values[size], totals[size] = values[start], end - start
            size, start = size + 1, end
    return size


def combine(codes: Ints, other: Ints, size: int) -> tuple[Ints, Ints]:
    """The Cartesian product of two coded columns, the second with ``size`` values.

    Only pairs that occur are numbered, so a product never has more values than there are examples.
    Returns each example's code, and for each code its pair as ``first * size + second``.

    >>> [part.tolist() for part in combine(np.array([0, 1, 1]), np.array([2, 0, 0]), 3)]
    [[0, 1, 1], [2, 3]]
    """
    keys = codes.astype(np.int64) * size + other
    if keys.max() > 8 * len(keys):
        return np.unique(keys, return_inverse=True)[::-1]
    occurs = np.bincount(keys) > 0
    return (np.cumsum(occurs) - 1)[keys], np.flatnonzero(occurs)
