"""The multiplicative weight update."""

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.features import Features, add_multiple
from approx_lib.parametric.update import CAPPED


@kernel(sums=True)
def exponentiated_pass(
    features: Features,
    targets: Floats,
    shares: Floats,
    logs: Floats,
    changes: Floats,
    step: float,
    rule: int,
    used: Ints,
    start: float,
    total: float,
) -> tuple[float, float, float]:
    """Add the same change to the logarithms of the weights (13.22), as ``delta_pass`` does.

    The part of ‖φ‖² is played here by the curvature, Σ (w⁺ + w⁻) φ².
    """
    dense, starts, positions, entries = features
    squares = curvatures = largest = 0.0
    for i in range(len(targets)):
        shift = log_normaliser(logs, used, start, total)
        prediction = curvature = biggest = 0.0
        for k in range(-dense.shape[1], starts[i + 1] - starts[i]):
            j = dense.shape[1] + k if k < 0 else positions[starts[i] + k]
            feature = dense[i, j] if k < 0 else entries[starts[i] + k]
            plus = np.exp(shift + logs[j])
            minus = np.exp(shift - logs[j]) if total > 0 else start * start / plus
            prediction += (plus - minus) * feature
            curvature += (plus + minus) * feature * feature
            biggest = max(biggest, abs(feature))
        error, rate = targets[i] - prediction, step * shares[i]
        # A safe step aims no further than the target, and multiplies no weight by more than e.
        reach = max(curvature, abs(error) * biggest)
        if rule == CAPPED and rate * reach > 1:
            rate = 1 / reach
        add_multiple(features, i, rate * error, changes, 0)
        squares += shares[i] * error * error
        curvatures += shares[i] * curvature
        largest = max(largest, rate * reach)
    return squares, curvatures, largest


@kernel(sums=True)
def log_normaliser(logs: Floats, used: Ints, start: float, total: float) -> float:
    """The c for which the doubled features (13.24) have the weights exp(c ± logs), by (13.23).

    They start at ``start`` each or, if ``total`` is positive, the ``used`` ones always sum to it.
    """
    if total <= 0:
        return np.log(start)
    top = mass = 0.0
    for j in used:
        top = max(top, abs(logs[j]))
    for j in used:
        mass += np.exp(logs[j] - top) + np.exp(-logs[j] - top)
    return np.log(total / mass) - top
