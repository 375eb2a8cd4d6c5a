"""Which features a linear model may use, when there are too many for the examples."""

import numpy as np

from approx_lib.core.compile import Ints
from approx_lib.trees.workspace import TARGET, WEIGHT, Workspace

MAX_TERMS = 200
ALWAYS_AFFORDABLE, EXAMPLES_PER_TERM = 25, 8


def screen(work: Workspace, among: Ints, cautious: bool) -> Ints:
    """All the features ``among``, or else those that forward selection finds beyond chance.

    Selection takes over above ``MAX_TERMS`` and, if ``cautious``, where the examples are few.
    """
    columns, weights = work.columns, work.columns[WEIGHT]
    total = weights.sum()
    affordable = max(ALWAYS_AFFORDABLE, total / EXAMPLES_PER_TERM) if cautious else np.inf
    if len(among) <= min(affordable, MAX_TERMS):
        return among
    # This is a Cholesky factorisation that picks its pivots. The features have variance 1.
    products = (columns @ (columns[TARGET] * weights))[among]
    variations, error = np.full(len(among), total), columns[TARGET] ** 2 @ weights
    factor, chosen = np.zeros((min(MAX_TERMS, len(among)), len(among))), []
    for k in range(len(factor)):
        gains = products**2 / np.where(variations > 1e-6 * total, variations, np.inf)
        best = int(np.argmax(gains >= gains.max() * (1 - 1e-6)))
        chance = 2 * max(np.log(len(among) / (k + 1)), 1.0) * error / max(total - k - 1, 1.0)
        if gains[best] <= chance + 1e-12 * total:
            break
        overlaps = (columns @ (columns[among[best]] * weights))[among]
        factor[k] = (overlaps - factor[:k, best] @ factor[:k]) / np.sqrt(variations[best])
        products -= factor[k] * products[best] / np.sqrt(variations[best])
        variations -= factor[k] ** 2
        error -= gains[best]
        chosen.append(best)
    return among[sorted(chosen)]
