"""Contingency tables, their χ², and how surprising it is."""

from math import prod
from typing import Any

import numpy as np
from scipy import sparse, special

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.estimator import check_memory
from approx_lib.core.table import frozen

CACHED_CELLS = 4096
"""A table of this many counts fits in the processor's fastest cache."""
VARIANCE_MARGIN = 1.5
"""Two moments leave a sparse table's far tail too thin. With this factor, noise passes at α."""


@subroutine(inline=True)
def expected_count(row_total: Any, column_total: Any, total: float) -> Any:
    """The count e that independence predicts for a cell: (9.2), (9.4) and (9.9)."""
    return row_total * column_total / total


@kernel
def chi_square(counts: Floats) -> float:
    """χ² = Σ (o − e)² / e over a table with no empty row or column: (9.1) and (9.3).

    >>> round(chi_square(np.array([[8.0, 2.0], [2.0, 8.0]])), 6)
    7.2
    """
    rows, columns, total = np.zeros(counts.shape[0]), np.zeros(counts.shape[1]), 0.0
    for (v, d), observed in np.ndenumerate(counts):
        rows[v] += observed
        columns[d] += observed
        total += observed
    chi2 = 0.0
    for (v, d), observed in np.ndenumerate(counts):
        e = expected_count(rows[v], columns[d], total)
        chi2 += (observed - e) ** 2 / e
    return chi2


def cramers_v(chi2: Any, total: float, size: Any, other_size: Any, corrected: bool = False) -> Any:
    """Cramér's V (9.5) of two attributes that have so many values; 0 if one is constant.

    ``corrected`` takes from χ² the mean that it has under independence, and shrinks m to match.
    """
    m = np.minimum(size, other_size)
    strength, largest = chi2 / total, m - 1.0
    if corrected:
        others = max(total - 1, 1.0)
        strength = np.maximum(strength - (size - 1) * (other_size - 1) / others, 0.0)
        largest = np.minimum(*(k - 1 - (k - 1) ** 2 / others for k in (size, other_size)))
    squares = strength / np.where(largest > 0, largest, np.inf)
    return np.sqrt(np.where(squares > 1 - 1e-10, 1.0, squares))  # so that V == 1 can be tested


def cross_tabulate(values: Ints, classes: Ints, weights: Floats) -> Floats:
    """How many examples have each value and class: the sizes of the sets (9.7) and (9.8).

    >>> cross_tabulate(np.array([0, 0, 1]), np.array([0, 1, 1]), np.ones(3)).tolist()
    [[1.0, 1.0], [0.0, 1.0]]
    """
    height, width = int(values.max()) + 1, int(classes.max()) + 1
    what = f"A table of {height:,} values by {width:,}"
    check_memory(8.0 * height * width, what, "Round the values, or join rare labels or classes.")
    cells = values.astype(np.int64) * width + classes
    return frozen(np.bincount(cells, weights, height * width).reshape(height, width))


def sparse_chi_square(codes: Ints, other_codes: Ints, weights: Floats) -> float:
    """``chi_square`` from the occupied cells alone, for a table too large to build."""
    table = sparse.csr_array((weights, (codes, other_codes))).tocoo()
    rows, columns, total = table.sum(axis=1), table.sum(axis=0), weights.sum()
    e = expected_count(rows[table.row], columns[table.col], total)
    # An empty cell adds its e, and all the e sum to the total.
    return float(((table.data - e) ** 2 / e).sum() + max(total - e.sum(), 0.0))


def chi_squares(anchors: Any, others: Any, sizes: Ints, weights: Floats) -> Floats:
    """The χ² of each row of codes in ``anchors`` with each in ``others``, which have ``sizes``.

    The anchors are counted as one attribute, their Cartesian product, so that one pass over the
    examples serves them all.
    """
    shape = anchors.max(axis=1).astype(np.int64) + 1
    product = frozen(np.ravel_multi_index(tuple(anchors), shape), np.uint32)
    digits = frozen(np.indices(shape).reshape(len(shape), -1), np.int64)
    chi2 = np.zeros((len(others), len(anchors)))
    fits = sizes * prod(shape) <= max(4 * len(weights), CACHED_CELLS)
    dense = frozen(sizes * fits, np.int64)
    _dense_chi_squares(product, digits, frozen(others, np.uint32), dense, frozen(weights), chi2)
    for k in np.flatnonzero(~fits):
        chi2[k] = [sparse_chi_square(others[k], anchor, weights) for anchor in anchors]
    return chi2


@kernel
def _dense_chi_squares(
    product: Ints, digits: Ints, others: Ints, sizes: Ints, weights: Floats, chi2: Floats
) -> None:
    for k, size in enumerate(sizes):
        if size == 0:
            continue
        codes, joint = others[k], np.zeros((digits.shape[1], size))
        for i in range(len(weights)):
            joint[product[i], codes[i]] += weights[i]
        for anchor, value_of in enumerate(digits):
            counts = np.zeros((value_of[-1] + 1, size))
            for (combination, v), count in np.ndenumerate(joint):
                counts[value_of[combination], v] += count
            chi2[k, anchor] = chi_square(counts)


def pairwise_chi_squares(codes: Any, sizes: Ints, weights: Floats) -> Floats:
    """The χ² of every two rows of ``codes``, below the diagonal."""
    most_cells = min(CACHED_CELLS, len(weights) / 8) / np.mean(sizes)
    chi2, first = np.zeros((len(codes), len(codes))), 0
    while first < len(codes) - 1:
        # As many anchors as keep their table small: 12 bits fill the cache by themselves.
        products = np.cumprod(sizes[first : first + 12], dtype=float)
        last = first + max(int(np.sum(products <= most_cells)), 1)
        chi2[first + 1 :, first:last] = chi_squares(
            codes[first:last], codes[first + 1 :], sizes[first + 1 :], weights
        )
        first = last
    return np.tril(chi2, -1)


def log_p(chi2: float, dof: float) -> float:
    """The natural logarithm of the chance of a χ² this large under independence.

    >>> round(log_p(2000, 1))
    -1004
    """
    p = special.chdtrc(dof, chi2) if dof > 0 else 1.0
    if p > 1e-280:
        return float(np.log(p))
    # Here p would soon underflow, but the continued fraction for it has converged.
    x, a, tail = chi2 / 2, dof / 2, 0.0
    for k in range(12, 0, -1):
        tail = k * (a - k) / (x + 2 * k + 1 - a + tail)
    return float(a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a + tail))


def is_sparse(rows: Floats, columns: Floats) -> bool:
    """Whether these totals give an expected count below 1, or over a fifth of them below 5."""
    below_5 = np.searchsorted(np.sort(columns), 5 * rows.sum() / rows).sum()
    least = expected_count(rows.min(), columns.min(), rows.sum())
    return bool(least < 1 or below_5 > len(rows) * len(columns) / 5)


def shuffled_moments(rows: Floats, columns: Floats) -> tuple[float, float]:
    """The exact mean and variance of χ² over all shufflings of a table with these totals."""
    n, sides = rows.sum(), (rows, columns)
    uneven = [(n * (1 / totals).sum() - len(totals) ** 2) / (n - 2) for totals in sides]
    even = [(len(t) - 1) * (n - len(t)) / (n - 1) - u for t, u in zip(sides, uneven)]
    mean = (len(rows) - 1) * (len(columns) - 1) * n / (n - 1)
    return mean, 2 * n / (n - 3) * prod(even) + n**2 / (n - 1) * prod(uneven)


def cautious_log_p(chi2: float, rows: Floats, columns: Floats) -> float:
    """``log_p``, raised where a sparse table makes large values commoner than it assumes.

    There the χ² distribution is stretched to the mean and the variance that shuffling gives.
    """
    textbook = log_p(chi2, (len(rows) - 1) * (len(columns) - 1))
    if rows.sum() < 4 or not is_sparse(rows, columns):
        return textbook
    mean, variance = shuffled_moments(rows, columns)
    if min(mean, variance) <= 0:
        return textbook
    stretch = VARIANCE_MARGIN * variance / (2 * mean)
    return max(textbook, log_p(chi2 / stretch, mean / stretch))


def table_log_p(counts: Floats) -> float:
    """``cautious_log_p`` of a table of values by classes, in which a class may be absent."""
    counts = np.array(counts[:, counts.any(axis=0)], order="C")
    return cautious_log_p(chi_square(counts), counts.sum(axis=1), counts.sum(axis=0))


def adjust(log_ps: Floats, correction: str | None) -> Floats:
    """Raise p-values for their number, by Holm's rule or by Benjamini and Hochberg's ("fdr").

    >>> np.exp(adjust(np.log([0.01, 0.04, 0.03]), "holm")).round(3).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(log_ps)
    rising, count, place = log_ps[order], len(order), np.arange(len(order))
    if correction == "holm":
        rising = np.maximum.accumulate(rising + np.log(count - place))
    elif correction == "fdr":
        rising = np.minimum.accumulate((rising + np.log(count / (place + 1)))[::-1])[::-1]
    return np.minimum(rising, 0.0)[np.argsort(order)]
