"""How good a set of examples is as a leaf, from sums that can be added up bucket by bucket."""

import numpy as np

from approx_lib.core.compile import Floats, Ints, subroutine
from approx_lib.trees.workspace import RESIDUAL, TARGET, WEIGHT

LINES, SPREAD, GINI, ENTROPY = range(4)
CRITERIA = {"residual": LINES, "spread": SPREAD, "gini": GINI, "entropy": ENTROPY}
N_SUMS = 5
W, R, U, UU, UR = range(N_SUMS)
"""The sums for regression: of weights w, and of w·r, w·u, w·u² and w·u·r, for residuals r and a
regressor u. For classification the weights of the classes follow ``W``."""


@subroutine
def add_up(
    criterion: int, buckets: Ints, columns: Floats, start: int, regressor: int, sums: Floats
) -> None:
    """Add the examples that lie from ``start`` on to the ``sums`` of their ``buckets``."""
    weights, targets = columns[WEIGHT, start:], columns[TARGET, start:]
    if criterion >= GINI:
        for i in range(len(buckets)):
            sums[buckets[i], W] += weights[i]
            sums[buckets[i], np.uint32(targets[i] + 1)] += weights[i]
        return
    inputs, residuals = columns[regressor, start:], columns[RESIDUAL, start:]
    for i in range(len(buckets)):
        # Measuring from a member keeps the digits of a node that lies far from the origin.
        bucket, w, r, u = buckets[i], weights[i], residuals[i], inputs[i] - inputs[0]
        sums[bucket, W] += w
        sums[bucket, R] += w * r
        sums[bucket, U] += w * u
        sums[bucket, UU] += w * u * u
        sums[bucket, UR] += w * u * r


@subroutine
def line_quality(w: float, r: float, u: float, uu: float, ur: float) -> float:
    """The sum of squared residuals that a line in u explains."""
    variation, covariation = uu * w - u * u, ur * w - u * r
    if variation <= 1e-9 * uu * w:
        return r * r / w
    return (r * r * variation + covariation * covariation) / (w * variation)


@subroutine
def spread_quality(w: float, u: float, uu: float) -> float:
    """Minus the weight times the population deviation of u: one term of (13.41)."""
    variation = uu * w - u * u
    return -np.sqrt(variation) if variation > 1e-13 * uu * w else 0.0


@subroutine
def quality(criterion: int, sums: Floats, k: int) -> float:
    """The quality of row ``k`` of ``sums``. A test gains that of its parts less that of the whole.

    For ``SPREAD`` the gain is the weight of the node times (13.42).
    """
    if criterion == LINES:
        return line_quality(sums[k, W], sums[k, R], sums[k, U], sums[k, UU], sums[k, UR])
    if criterion == SPREAD:
        return spread_quality(sums[k, W], sums[k, U], sums[k, UU])
    total = 0.0
    for d in range(1, sums.shape[1]):
        if criterion == GINI:
            total += sums[k, d] * (sums[k, d] - sums[k, W])
        elif sums[k, d] > 0:
            total += sums[k, d] * sums[k, W] * np.log(sums[k, d] / sums[k, W])
    return total / sums[k, W]
