"""Where each column lies and how far it spreads, safely at any magnitude."""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, frozen, kernel

BLOCK_ROWS = 256


class Summary(NamedTuple):
    """Weighted statistics of each column, over the cells that are not missing."""

    weight: Floats
    mean: Floats
    """0 where every cell is missing."""
    deviation: Floats
    """The population standard deviation; exactly 0 for a constant or empty column."""
    low: Floats
    high: Floats
    has_missing: np.ndarray


def summarise(values: Floats, weights: Floats) -> Summary:
    """Summarise the columns of a matrix.

    >>> summary = summarise(np.array([[1e200], [3e200], [np.nan]]), np.ones(3))
    >>> summary.mean, summary.deviation
    (array([2.e+200]), array([1.e+200]))
    """
    statistics = np.zeros((6, values.shape[1]))
    add_rows(statistics, frozen(values), frozen(weights))
    weight, mean, deviation, low, high, missing = statistics
    return Summary(weight, mean, deviation, low, high, missing > 0)


@kernel
def add_rows(statistics: Floats, values: Floats, weights: Floats) -> None:
    """Update ``statistics``, whose rows are the fields of ``Summary``, with further examples."""
    count, width = values.shape
    low, high, shrink = np.empty(width), np.empty(width), np.empty(width)
    weight, first, second = np.empty(width), np.empty(width), np.empty(width)
    # A block is read twice while it is in the cache: for its range, then for sums in units of
    # that range, where squares can neither overflow nor vanish.
    for start in range(0, count, BLOCK_ROWS):
        block, block_weight = values[start : start + BLOCK_ROWS], 0.0
        for j in range(width):
            low[j], high[j], weight[j], first[j], second[j] = np.inf, -np.inf, 0.0, 0.0, 0.0
        for i in range(len(block)):
            for j in range(width):
                value = block[i, j]
                low[j] = value if value < low[j] else low[j]
                high[j] = value if value > high[j] else high[j]
        for j in range(width):
            shrink[j] = 1.0 / (high[j] - low[j]) if high[j] - low[j] > 1e-300 else 0.0
        for i in range(len(block)):
            row_weight = weights[start + i]
            block_weight += row_weight
            for j in range(width):
                position = (block[i, j] - low[j]) * shrink[j]
                share = row_weight if position == position else 0.0
                position = position if position == position else 0.0
                weight[j] += share
                first[j] += share * position
                second[j] += share * position * position
        for j in range(width):
            centre, span = first[j] / weight[j], high[j] - low[j]
            spread = span * np.sqrt(max(second[j] / weight[j] - centre * centre, 0.0))
            mean, missing = low[j] + centre * span, block_weight - weight[j]
            pool(statistics, j, weight[j], mean, spread, low[j], high[j], missing)


@kernel
def pool(
    statistics: Floats,
    j: int,
    weight: float,
    mean: float,
    deviation: float,
    low: float,
    high: float,
    missing: float,
) -> None:
    """Pool the statistics of column ``j`` with those of another set of examples."""
    statistics[5, j] += missing
    if weight > 0:
        before = statistics[0, j]
        old, new = before / (before + weight), weight / (before + weight)
        gap = mean - statistics[1, j]
        unit = max(statistics[2, j], deviation, abs(gap), 1e-300)  # so that no square overflows
        within = old * (statistics[2, j] / unit) ** 2 + new * (deviation / unit) ** 2
        statistics[0, j] += weight
        statistics[1, j] += new * gap
        statistics[2, j] = unit * np.sqrt(within + old * new * (gap / unit) ** 2)
        statistics[3, j] = min(low, statistics[3, j]) if before > 0 else low
        statistics[4, j] = max(high, statistics[4, j]) if before > 0 else high
