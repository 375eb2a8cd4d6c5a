"""The additive weight update: dense and sparse, batch and incremental."""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import indicator
from approx_lib.core.features import Features, add_multiple
from approx_lib.core.prefetch import prefetch

PLAIN, CAPPED, NORMALISED = 0, 1, 2
"""How an example's step is found: β as it is; β but never past the target; β / ‖φ‖²."""
ROWS_AHEAD = 12


@kernel(sums=True, inline=True)
def learn_example(
    features: Features,
    i: int,
    first: int,
    target: float,
    weights: Floats,
    changes: Floats,
    rate: float,
    rule: int,
) -> tuple[float, float, float]:
    """Add the delta rule's change (13.15), (13.17) for row ``i`` to ``changes``.

    Passing ``weights`` as ``changes`` too is incremental learning. A separate array collects the
    batch sum (13.14), (13.16). ``NORMALISED`` is (13.18) and (13.19), repaired. The dense part's
    weights begin at ``first``. Returns the error, ‖φ‖² and the gain: the fraction of its own error
    that the update removes.
    """
    dense, starts, positions, entries = features
    prediction = norm = 0.0
    for j in range(dense.shape[1]):
        prediction += dense[i, j] * weights[first + j]
        norm += dense[i, j] * dense[i, j]
    for k in range(starts[i], starts[i + 1]):
        prediction += entries[k] * weights[np.uint64(positions[k])]
        norm += entries[k] * entries[k]
    if rule == NORMALISED:
        rate = rate / norm if norm > 0 else 0.0
    elif rule == CAPPED and rate * norm > 1:
        rate = 1 / norm
    add_multiple(features, i, rate * (target - prediction), changes, first)
    return target - prediction, norm, rate * norm


@kernel(sums=True)
def delta_pass(
    features: Features,
    targets: Floats,
    shares: Floats,
    weights: Floats,
    changes: Floats,
    step: float,
    rule: int,
    unit: float,
    order: Any = None,
) -> tuple[float, float, float]:
    """Learn each example in turn, or those in ``order``; ``shares`` are the sample weights.

    Returns the weighted sums of (error / unit)² and of ‖φ‖², and the largest gain.
    """
    squares = norms = largest = 0.0
    for k in range(len(targets) if order is None else len(order)):
        i = k if order is None else order[k]
        if order is not None and k + ROWS_AHEAD < len(order):
            soon, later = order[k + ROWS_AHEAD // 2], order[k + ROWS_AHEAD]
            prefetch(features.starts, later)
            prefetch(targets, later)
            prefetch(shares, later)
            prefetch(features.dense, later)
            for entry in range(features.starts[soon], features.starts[soon + 1] + 7, 8):
                prefetch(features.positions, entry)
                prefetch(features.entries, entry)
        rate = step * shares[i]
        error, norm, gain = learn_example(features, i, 0, targets[i], weights, changes, rate, rule)
        squares += shares[i] * (error / unit) ** 2
        norms += shares[i] * norm
        largest = max(largest, gain)
    return squares, norms, largest


@kernel(sums=True)
def table_pass(
    values: Floats,
    scaling: Floats,
    slots: Ints,
    constant: bool,
    targets: Floats,
    shares: Floats,
    weights: Floats,
    changes: Floats,
    step: float,
    rule: int,
    unit: float,
    order: Ints,
) -> tuple[float, float, float]:
    """``delta_pass`` straight from a table, encoding each row just before it is learnt."""
    width = values.shape[1]
    has_labels = slots[width] - slots[0] > width
    # The constant is kept in the sparse part, ahead of the indicators.
    dense, starts = np.empty((1, width)), np.zeros(2, np.int64)
    positions, entries = np.zeros(1 + width, np.int64), np.ones(1 + width)
    entries[0] = 1.0 if constant else 0.0
    row = Features(dense, starts, positions, entries)
    squares = norms = largest = 0.0
    for k in range(len(order)):
        i, later = order[k], order[min(k + ROWS_AHEAD, len(order) - 1)]
        for j in range(0, width + 7, 8):
            prefetch(values, later * width + j)
        prefetch(targets, later)
        prefetch(shares, later)
        total, used = 0.0, 1
        for j in range(width):
            dense[0, j] = (values[i, j] - scaling[0, j]) * scaling[1, j]
            total += dense[0, j]
        for j in range(width if has_labels or total != total else 0):
            slot = indicator(values[i, j], slots, j)
            if slot >= 0:
                dense[0, j], positions[used] = 0.0, slot
                used += 1
        starts[1], rate = used, step * shares[i]
        error, norm, gain = learn_example(row, 0, 1, targets[i], weights, changes, rate, rule)
        squares += shares[i] * (error / unit) ** 2
        norms += shares[i] * norm
        largest = max(largest, gain)
    return squares, norms, largest
