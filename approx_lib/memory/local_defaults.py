"""What local regression learns before any query: a trend, a metric, k and the shrinkage.

Chapter 8 builds each of these in turn, and shows what it is worth.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.additive import NO_LIMIT, AdditiveModel, count_labels, fit_additive
from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import Summary
from approx_lib.core.table import Schema
from approx_lib.memory.leave_one_out import Points

FEWEST_NEIGHBOURS, MOST_NEIGHBOURS = 8, 512
SHRINKAGES = (10.0, 1.0, 0.1, 0.01, 0.001)
MOST_SLOPES = 20
"""A local fit's work grows with the square of its slopes. The other columns keep the global one."""
OVERSHOOT = 0.2
"""How far beyond the data a trend that explains half the variance is followed, in ranges."""
STRAIGHT_SHARE = 0.1
"""How much a column's squared global slope counts towards its relevance, beside its bends."""
LEAST_RELEVANCE = 0.03
"""No column is dropped from the distance, so a later round can still find that it matters."""
MOST_ROUNDS, LEAST_GAIN = 4, 0.01


class Choice(NamedTuple):
    """The best k and shrinkage for some relevance of the columns."""

    relevance: Floats
    k: Any
    shrinkage: float
    errors: dict[Any, float]
    """The leave-one-out RMSE of each k that was tried, in deviations of the target."""
    bends: Any = None
    """By column: the mean square by which the local slopes depart from the global one."""


def fit_trend(
    schema: Schema, points: Points, summary: Summary, limited: bool
) -> tuple[AdditiveModel, Floats]:
    """The global linear model, and how much of the target a parabola in each column explains.

    If the model is ``limited``, its features stop a little beyond their range, or one far-off cell
    would get a prediction far beyond every target. The margin grows with the ratio of signal to
    noise, so an exact line is followed without end.
    """
    n_labels, weights = count_labels(schema), points.counts * points.weights
    weights = weights * (weights.sum() / (weights @ points.weights))  # As so many equal examples.
    values = np.where((summary.deviation > 0) | (n_labels > 0), points.values, 0.0)
    trend = fit_additive(values, points.targets, weights, n_labels, points.counts)
    features, shares = trend.features(values), weights / weights.sum()
    scores, residuals = (
        features[:, :-1],
        (points.targets - trend.mean) / trend.unit - features[:, -1],
    )
    # The square of a normal standard score has the mean 1 and the variance 2.
    effects = trend.trend[:-1] ** 2 + ((shares * residuals) @ (scores**2 - 1)) ** 2 / 2
    noise, low, high = max(shares @ residuals**2, 1e-100), scores.min(axis=0), scores.max(axis=0)
    margin = OVERSHOOT * (high - low) * np.sqrt(max(1 - noise, 0.0) / noise)
    limits = np.array([low - margin, high + margin]).clip(*trend.limits)
    return trend._replace(limits=limits if limited else np.sign(trend.limits) * NO_LIMIT), effects


def slope_columns(trend: AdditiveModel, effects: Floats, relevance: Floats, most: int) -> Ints:
    """The columns that get local slopes: the most relevant, then those of the largest effect."""
    ranked = np.lexsort((-effects.round(12), -relevance.round(9)))
    return ranked[trend.scale[ranked] < np.inf][:most]


def relevance_of(bends: Floats, slopes: Floats) -> Floats:
    """Neighbours need to be close where the target bends. The trend handles what is straight."""
    sizes = np.sqrt(bends + STRAIGHT_SHARE * slopes**2)
    return np.maximum(sizes / max(sizes.max(), 1e-300), LEAST_RELEVANCE)


def learn_relevance(
    best: Choice, judge: Callable[[Floats, Any], Choice], trend: AdditiveModel
) -> Choice:
    """Let each round's local slopes set the next round's metric, while the error falls.

    ``judge(relevance, k)`` finds the best settings for a relevance, with about k neighbours.
    """
    for _ in range(MOST_ROUNDS):
        trial = judge(relevance_of(best.bends, trend.trend[:-1]), best.k)
        before, after = best.errors[best.k], trial.errors[trial.k]
        if after < before - 1e-7:
            best = trial
        if after**2 >= (1 - LEAST_GAIN) * before**2 or best is not trial:
            break
    return best
