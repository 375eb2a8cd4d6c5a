"""Where each column lies and how far it spreads, safely at any magnitude."""

from typing import NamedTuple

import numpy as np

from approx_lib.core.jit import Floats, frozen, kernel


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
    _summarise(frozen(values), frozen(weights), statistics)
    weight, mean, deviation, low, high, missing = statistics
    return Summary(weight, mean, deviation, low, high, missing > 0)


@kernel
def _summarise(values: Floats, weights: Floats, out: Floats) -> None:
    count, width = values.shape
    weight, mean, deviation, low, high, missing = out[0], out[1], out[2], out[3], out[4], out[5]
    for j in range(width):
        low[j], high[j] = np.inf, -np.inf
    for i in range(count):
        for j in range(width):
            value = values[i, j]
            low[j] = value if value < low[j] else low[j]
            high[j] = value if value > high[j] else high[j]
    # Sums are taken in units of the range, where squares can neither overflow nor vanish.
    shrink = np.empty(width)
    for j in range(width):
        if low[j] > high[j]:
            low[j] = high[j] = 0.0
        shrink[j] = 1.0 / (high[j] - low[j]) if high[j] - low[j] > 1e-300 else 0.0
    for i in range(count):
        for j in range(width):
            position = (values[i, j] - low[j]) * shrink[j]
            known = position == position
            share, position = (weights[i], position) if known else (0.0, 0.0)
            missing[j] += 0.0 if known else 1.0
            weight[j] += share
            mean[j] += share * position
            deviation[j] += share * position * position
    for j in range(width):
        if weight[j] > 0:
            centre = mean[j] / weight[j]
            variance = max(deviation[j] / weight[j] - centre * centre, 0.0)
            mean[j] = low[j] + centre * (high[j] - low[j])
            deviation[j] = np.sqrt(variance) * (high[j] - low[j])
