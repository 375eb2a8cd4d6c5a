"""``partial_fit`` on one example as one kernel, or overhead would be nearly all of its cost."""

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import choose_scaling, pool, to_model, to_weights
from approx_lib.core.features import Features
from approx_lib.parametric.update import NORMALISED, learn_example


@kernel(sums=True)
def learn_one(
    row: Floats,
    target: float,
    model: Floats,
    statistics: Floats,
    counts: Floats,
    scaling: Floats,
    slots: Ints,
    scale: bool,
    constant: bool,
    step: float,
    automatic: bool,
    rule: int,
) -> tuple[float, float]:
    """Update a model and its encoding, in place, with a complete row of numbers.

    Returns the error and the step used. If the update would overshoot, nothing changes and the
    step is 0.
    """
    width, pooled, rescaled, w = row.shape[1], statistics.copy(), scaling.copy(), model.copy()
    for j in range(width):
        pool(pooled, j, 1.0, row[0, j], 0.0, row[0, j], row[0, j], 0.0)
    choose_scaling(rescaled, pooled, slots, scale, constant)
    to_weights(w, rescaled, slots)
    dense = np.empty((1, 1 + width))
    dense[0, 0] = norm = 1.0 if constant else 0.0
    for j in range(width):
        dense[0, 1 + j] = (row[0, j] - rescaled[0, j]) * rescaled[1, j]
        norm += dense[0, 1 + j] ** 2
    if automatic and rule != NORMALISED:
        step /= max(norm, 1e-300)
    none = np.zeros(2, np.int64)
    error, _, gain = learn_example(Features(dense, none, none, w), 0, 0, target, w, w, step, rule)
    if not gain <= 2:
        return error, 0.0
    counts[0] += 1
    to_model(w, rescaled, pooled, slots, counts)
    for j in range(len(w)):
        model[j] = w[j]
    for j in range(width):
        scaling[0, j], scaling[1, j] = rescaled[0, j], rescaled[1, j]
        for field in range(len(pooled)):
            statistics[field, j] = pooled[field, j]
    return error, step
