"""The weight updates: additive and multiplicative, dense and sparse, batch and incremental."""

import numpy as np

from approx_lib.core.features import Features, add_multiple, dot_and_norm
from approx_lib.core.jit import Floats, Ints, kernel

PLAIN, CAPPED, NORMALISED = 0, 1, 2
"""How an example's step is found: β as it is; β but never past the target; β / ‖φ‖²."""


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
) -> tuple[float, float, float]:
    """Add the delta rule's change (13.15), (13.17) for each example in turn to ``changes``.

    Passing ``weights`` as ``changes`` too is incremental learning. A separate array collects the
    batch sum (13.14), (13.16). ``NORMALISED`` is (13.18) and (13.19), repaired. ``shares`` weight
    the examples. Returns the weighted sums of (error / unit)² and ‖φ‖², and the largest gain: the
    fraction of its own error that an example's update removes.
    """
    squares = norms = largest = 0.0
    for i in range(len(targets)):
        prediction, norm = dot_and_norm(features, i, weights)
        rate = step * shares[i]
        if rule == NORMALISED:
            rate = rate / norm if norm > 0 else 0.0
        elif rule == CAPPED and rate * norm > 1:
            rate = 1 / norm
        error = targets[i] - prediction
        add_multiple(features, i, rate * error, changes)
        squares += shares[i] * (error / unit) ** 2
        norms += shares[i] * norm
        largest = max(largest, rate * norm)
    return squares, norms, largest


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
    """Add the same change to the logarithms of the weights (13.22); see ``delta_pass``.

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
        # A safe step neither passes the target nor multiplies a weight by more than e.
        reach = max(curvature, abs(error) * biggest)
        if rule == CAPPED and rate * reach > 1:
            rate = 1 / reach
        add_multiple(features, i, rate * error, changes)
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
