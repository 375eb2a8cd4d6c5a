"""Examples gathered in buckets by one attribute, and the best cut through a row of buckets."""

import numpy as np

from approx_lib.core.compile import Floats, Ints, subroutine
from approx_lib.trees.criteria import GINI, UR, UU, R, U, W, quality

TIE = 1e-9
"""Numbers that differ by less than this fraction are equal, so that rounding decides nothing."""
WHOLE, LEFT, RIGHT = -3, -2, -1
"""The last rows of ``sums``, after a row for each bucket. Bucket 0 holds the missing values."""


@subroutine
def fill_buckets(ranks: Ints, low: int, shift: int, top: int, buckets: Ints) -> None:
    """Put 2**shift ranks in each of the buckets 1 to ``top``; the outer two take the overflow."""
    for i in range(len(ranks)):
        bucket = min((max(ranks[i] - low, 0) >> shift) + 1, top)
        buckets[i] = bucket if ranks[i] >= 0 else 0


@subroutine
def sort_by(order: Ints, count: int, keys: Floats) -> None:
    """Shell's sort, which compiles in a fraction of the time that NumPy's takes."""
    gap = 1
    while 3 * gap < count:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, count):
            moved, k = order[i], i
            while k >= gap and keys[order[k - gap]] > keys[moved]:
                order[k] = order[k - gap]
                k -= gap
            order[k] = moved
        gap //= 3


@subroutine
def list_occupied(buckets: Ints, top: int, sums: Floats, order: Ints, keys: Floats) -> int:
    """List the occupied buckets in order, total them in ``sums[WHOLE]``, and count them."""
    count = 0
    if top <= 8 * len(buckets):
        for bucket in range(top + 1):
            order[count], keys[bucket] = bucket, bucket
            count += sums[bucket, W] > 0
    else:
        for bucket in buckets:
            keys[bucket] = -1.0
        for bucket in buckets:
            order[count] = bucket
            count += keys[bucket] < 0
            keys[bucket] = bucket
        sort_by(order, count, keys)
    for s in range(sums.shape[1]):
        total = 0.0
        for k in range(count):
            total += sums[order[k], s]
        sums[WHOLE, s] = total
    return count


@subroutine
def best_cut(
    criterion: int,
    sums: Floats,
    order: Ints,
    keys: Floats,
    alone: bool,
    min_leaf: float,
    rare_leaf: float,
    decisive: float,
    tie: float,
) -> tuple[float, int, float]:
    """The best k at which to set ``order[:k + 1]``, or ``order[k]`` alone, against the rest.

    A side lighter than ``min_leaf``, down to ``rare_leaf``, needs a ``decisive`` gain.
    Returns its gain, k, and the weight of those buckets.
    """
    best, position, weight, whole = -np.inf, -1, 0.0, quality(criterion, sums, WHOLE)
    for s in range(sums.shape[1]):
        sums[LEFT, s] = 0.0
    for k in range(len(order) if alone else len(order) - 1):
        for s in range(sums.shape[1]):
            sums[LEFT, s] = sums[order[k], s] + (0.0 if alone else sums[LEFT, s])
            sums[RIGHT, s] = sums[WHOLE, s] - sums[LEFT, s]
        lighter = min(sums[LEFT, W], sums[RIGHT, W]) * (1 + TIE)
        if lighter < rare_leaf:
            continue
        if not alone and keys[order[k + 1]] - keys[order[k]] <= TIE:
            continue
        gain = quality(criterion, sums, LEFT) + quality(criterion, sums, RIGHT) - whole
        if gain > best + tie and (lighter >= min_leaf or gain > decisive):
            best, position, weight = gain, k, sums[LEFT, W]
    return best, position, weight


@subroutine
def label_key(criterion: int, way: int, sums: Floats, k: int) -> float:
    """A number by which to order labels, so that only neighbours need be grouped.

    It is the share of class ``way``; or else the mean regressor, the mean residual, or the slope.
    """
    if criterion >= GINI:
        return sums[k, 1 + way] / sums[k, W]
    if way == 0:
        return sums[k, U] / sums[k, W]
    if way == 1:
        return sums[k, R] / sums[k, W]
    variation = sums[k, UU] - sums[k, U] ** 2 / sums[k, W]
    pooled = sums[WHOLE, UU] / sums[WHOLE, W] - (sums[WHOLE, U] / sums[WHOLE, W]) ** 2
    if pooled <= 0:
        return 0.0
    return (sums[k, UR] - sums[k, U] * sums[k, R] / sums[k, W]) / (variation + 3 * pooled)
