"""Contingency tables and their χ², for one table or for very many at once."""

from collections.abc import Iterable, Iterator, Sequence
from math import prod
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.estimator import check_memory
from approx_lib.induction.coding import Column

CACHED_CELLS = 4096
"""A table with this many counts fits in the processor's fastest cache."""


class Cells(NamedTuple):
    """The cells that are not empty. Values are numbered on from one attribute to the next."""

    rows: Ints
    columns: Ints
    counts: Floats


class Margins(NamedTuple):
    """How often each value of some attributes occurs; no value has a total of zero."""

    totals: Floats
    sizes: Ints
    """The number of values of each attribute."""
    owner: Ints
    """The attribute of each value."""
    n_examples: float

    @classmethod
    def of(cls, totals: Sequence[Floats]) -> "Margins":
        """The margins of attributes whose values have these totals."""
        sizes = np.array([len(part) for part in totals])
        owner = np.repeat(np.arange(len(sizes)), sizes)
        return cls(np.concatenate(totals), sizes, owner, float(totals[0].sum()))


def cross_tabulate(
    codes: Ints, other_codes: Ints, size: int, other_size: int, weights: Floats | None = None
) -> Floats:
    """Count the examples with each pair of codes: the sizes of the sets (9.7) and (9.8).

    >>> cross_tabulate(np.array([0, 0, 1]), np.array([0, 1, 1]), 2, 2).tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    what = f"A table of {size:,} values by {other_size:,}"
    check_memory(8.0 * size * other_size, what, "Round the values, or join rare labels or classes.")
    counts = np.zeros((size, other_size))
    codes, other_codes = frozen(codes, np.uint32), frozen(other_codes, np.uint32)
    if len(codes) != len(other_codes) or codes.max() >= size or other_codes.max() >= other_size:
        raise ValueError("Give two codes for each example, from 0 to one below their size.")
    _count_pairs(codes, other_codes, None if weights is None else frozen(weights), counts)
    return counts


def as_cells(counts: Any) -> tuple[Cells, Margins, Margins]:
    """One table as its cells and margins, without its empty rows and columns."""
    counts = np.asarray(counts, dtype=np.float64)
    if counts.ndim != 2 or not (counts.size and counts.min() >= 0 and 0 < counts.max() < np.inf):
        raise ValueError("Give a 2D table of finite counts, none negative and not all zero.")
    rows, columns = counts.sum(axis=1), counts.sum(axis=0)
    if not (rows.all() and columns.all()):
        return as_cells(counts[rows > 0][:, columns > 0])
    return _cells_of(counts, np.arange(len(rows))), Margins.of([rows]), Margins.of([columns])


def chi_square(counts: Any) -> tuple[float, int]:
    """The χ² of one table, (9.1) or (9.3), and its degrees of freedom.

    >>> chi2, dof = chi_square([[8, 2], [0, 0], [2, 8]])
    >>> round(chi2, 6), dof
    (7.2, 1)
    """
    cells, rows, columns = as_cells(counts)
    return chi_squares([cells], rows, columns).item(), degrees_of_freedom(rows, columns).item()


def chi_squares(parts: Iterable[Cells], rows: Margins, columns: Margins) -> Floats:
    """The χ² of every attribute of ``rows`` with every attribute of ``columns``.

    With the expected counts e of (9.2) and (9.4), Σ (o − e)² / e equals Σ (o − e) o / e, since the
    o and the e have the same sum. In this form an empty cell adds nothing and need not be visited.
    """
    chi2 = np.zeros((len(rows.sizes), len(columns.sizes)))
    for cells in parts:
        row, column = (np.ascontiguousarray(part, np.int64) for part in cells[:2])
        _add_terms(
            Cells(row, column, np.ascontiguousarray(cells.counts, np.float64)), rows, columns, chi2
        )
    return np.where(degrees_of_freedom(rows, columns) > 0, np.maximum(chi2, 0.0), 0.0)


def degrees_of_freedom(rows: Margins, columns: Margins) -> Ints:
    """For each table of ``chi_squares``, how many cells its margins leave free."""
    return (rows.sizes[:, None] - 1) * (columns.sizes - 1)


def cramers_v(chi2: Floats, rows: Margins, columns: Margins, corrected: bool = False) -> Floats:
    """Cramér's V (9.5) with m counted over the values that occur, and 0 for a constant.

    ``corrected`` takes from χ² the mean that it has under independence, and shrinks m to match.
    """
    excess, freedom = chi2 / rows.n_examples, np.minimum.outer(rows.sizes, columns.sizes) - 1.0
    if corrected:
        others = max(rows.n_examples - 1, 1.0)
        excess = np.maximum(excess - degrees_of_freedom(rows, columns) / others, 0.0)
        left, right = ((k - 1) - (k - 1) ** 2 / others for k in (rows.sizes, columns.sizes))
        freedom = np.minimum.outer(left, right)
    squares = np.divide(excess, freedom, out=np.zeros_like(excess), where=freedom > 0)
    return np.sqrt(np.where(squares > 1 - 1e-12, 1.0, squares))


def count_against(
    anchors: Sequence[Column], columns: Sequence[Column], weights: Floats | None
) -> Iterator[Cells]:
    """The cells of the tables that have a column down the side and an anchor along the top.

    The anchors are counted as one attribute, their Cartesian product, so that one pass over the
    examples serves them all. A table with far more cells than examples is never built.
    """
    sizes = [len(anchor.totals) for anchor in anchors]
    product, width = anchors[0].codes, prod(sizes)
    for anchor, size in zip(anchors[1:], sizes[1:]):
        product = product * np.uint32(size) + anchor.codes
    heights = np.array([len(column.totals) for column in columns])
    fits = (heights * width <= max(4 * len(product), CACHED_CELLS)) | (len(anchors) > 1)
    starts, ends = np.cumsum(heights) - heights, np.cumsum(heights * fits)
    counts = np.zeros((ends[-1], width))
    product = frozen(product, np.uint32)
    for column, dense, start, end, height in zip(columns, fits, starts, ends, heights):
        if dense:
            codes = frozen(column.codes, np.uint32)
            _count_pairs(codes, product, weights, counts[end - height : end])
        else:
            keys, found = _count_keys(column.codes.astype(np.int64) * width + product, weights)
            yield Cells(start + keys // width, keys % width, found)
    if len(anchors) > 1:
        digits = np.unravel_index(np.arange(width), sizes)
        counts = counts @ np.hstack([np.eye(size)[digit] for size, digit in zip(sizes, digits)])
    yield _cells_of(counts, np.flatnonzero(np.repeat(fits, heights)))


def count_all_pairs(columns: Sequence[Column], weights: Floats | None) -> Iterator[Cells]:
    """The cells of every pair's table, with the later column down the side, and of a few others."""
    sizes = [len(column.totals) for column in columns]
    room = min(CACHED_CELLS, len(columns[0].codes) / 8) / np.mean(sizes)
    first = offset = 0
    while first < len(columns):
        last = first + 1
        while last < len(columns) and last < first + 12 and prod(sizes[first : last + 1]) <= room:
            last += 1
        if first + 1 < len(columns):
            for cells in count_against(columns[first:last], columns[first + 1 :], weights):
                side = offset + sizes[first]
                yield Cells(cells.rows + side, cells.columns + offset, cells.counts)
        first, offset = last, offset + sum(sizes[first:last])


def _cells_of(counts: Floats, rows: Ints) -> Cells:
    room = np.count_nonzero(counts != 0) + 1
    cells = Cells(np.empty(room, np.int64), np.empty(room, np.int64), np.empty(room))
    _list_cells(np.ascontiguousarray(counts), rows, cells)
    return Cells(cells.rows[:-1], cells.columns[:-1], cells.counts[:-1])


def _count_keys(keys: Ints, weights: Floats | None) -> tuple[Ints, Any]:
    if weights is None:
        return np.unique(keys, return_counts=True)
    distinct, position = np.unique(keys, return_inverse=True)
    return distinct, np.bincount(position, weights)


@kernel
def _count_pairs(codes: Ints, other_codes: Ints, weights: Floats | None, counts: Floats) -> None:
    for i in range(len(codes)):
        counts[codes[i], other_codes[i]] += 1.0 if weights is None else weights[i]


@kernel
def _list_cells(counts: Floats, rows: Ints, cells: Cells) -> None:
    k = 0
    for i in range(len(counts)):
        for j in range(counts.shape[1]):
            # An empty cell is written too, and then overwritten: that is faster than a branch.
            cells.rows[k], cells.columns[k], cells.counts[k] = rows[i], j, counts[i, j]
            k += counts[i, j] != 0


@kernel
def _add_terms(cells: Cells, rows: Margins, columns: Margins, chi2: Floats) -> None:
    for k in range(len(cells.counts)):
        row, column, observed = cells.rows[k], cells.columns[k], cells.counts[k]
        expected = rows.totals[row] * columns.totals[column] / rows.n_examples
        chi2[rows.owner[row], columns.owner[column]] += (observed - expected) * observed / expected
