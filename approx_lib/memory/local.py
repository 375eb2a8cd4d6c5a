"""Local regression: a linear model of its own for every query."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import check_choice, check_number
from approx_lib.memory.base import MemoryEstimator
from approx_lib.memory.finder import entry_owners
from approx_lib.memory.index import Index
from approx_lib.memory.local_fit import fit_locally
from approx_lib.memory.points import Points
from approx_lib.memory.search import Queries
from approx_lib.memory.trend import Trend, fit_trend
from approx_lib.memory.tuning import Tuner
from approx_lib.memory.weighting import WEIGHTS


class LocalRegressor(RegressorMixin, MemoryEstimator):
    """Weighted least squares on the k nearest examples, evaluated at the query.

    By default each local model is shrunk towards one global linear model. That keeps it stable
    when the neighbours are few, tied or collinear, and exact when the target is linear.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        k. ``"auto"`` takes the one with the least leave-one-out error.
    weights : {"tricube", "uniform", "distance"}, default="tricube"
        (1 - (δ/r)³)³ where r is the distance of the k-th neighbour, equal weights, or 1/δ.
    shrinkage : float or "auto", default="auto"
        The ridge penalty on the local slopes' departure from the global ones. 0 gives plain local
        regression, and ``"auto"`` the penalty with the least leave-one-out error.
    scale : "learned", "standard", None, sequence or mapping, default="learned"
        The weights α of (13.33): according to each column's effect on the target, one over its
        standard deviation, ones, or your own.
    {shared}
    n_neighbors_ : int
        The k in use.
    shrinkage_ : float
        The penalty in use.
    local_share_ : float
        How much of the local model's departure from the global one is applied: 1 unless
        ``shrinkage`` is ``"auto"``.
    loo_errors_ : dict
        The leave-one-out RMSE of each k that was tried.

    Examples
    --------
    >>> X = np.arange(100.0).reshape(-1, 1)
    >>> LocalRegressor().fit(X, abs(X[:, 0] - 50)).predict([[20.5], [90.2]]).round(1)
    array([29.5, 40.2])
    """

    _scales = ("learned", "standard")

    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        weights: str = "tricube",
        shrinkage: float | str = "auto",
        scale: Any = "learned",
        metric: Any = None,
        capacity: int | None = None,
        eviction: str = "oldest",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors, self.weights, self.shrinkage = n_neighbors, weights, shrinkage
        self.scale, self.metric = scale, metric
        self.capacity, self.eviction, self.random_state = capacity, eviction, random_state
        self.n_jobs, self.verbose = n_jobs, verbose

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, if asked, the spread of the neighbours about each local model."""
        schema, values = self._read_queries(X)
        index, penalties = self._index, np.array([self.shrinkage_])
        means, spreads = np.empty((2, len(values)))

        def work(rows: Ints, queries: Queries) -> None:
            assert index.trend is not None
            trend, features = index.trend.apply(values.take(rows, axis=0))
            for run, found, weights in self._neighbours(queries, self.n_neighbors_, self.weights):
                fits = fit_locally(index, found, weights, features[run], penalties)
                means[rows[run]] = trend[run] + self.local_share_ * fits.values[:, 0]
                if return_std:
                    owners = entry_owners(found)
                    steps = index.features[found.positions[: len(owners)]] - features[run][owners]
                    fitted = fits.values[owners, 0] + (steps * fits.slopes[owners, 0]).sum(axis=1)
                    spreads[rows[run]] = self._spreads(found, weights, self.local_share_ * fitted)

        self._for_queries(work, schema, values)
        return (means, spreads) if return_std else means

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_neighbors", self.n_neighbors, 0, above=True, also=["auto"])
        check_choice("weights", self.weights, WEIGHTS)
        check_number("shrinkage", self.shrinkage, 0, also=["auto"])

    def _learn(self, points: Points, summary: Summary, room: int) -> Index:
        learned = isinstance(self.scale, str) and self.scale == "learned" and not self.metric

        def make_index(relevance: Floats, trend: Trend) -> Index:
            metric = self._make_metric(summary, relevance if learned else 1.0)
            return Index(points, metric, self.metric, trend, room)

        trend = fit_trend(points, self.schema_, summary)
        settings = self.weights, self.n_neighbors, self.shrinkage
        choice = Tuner(points, self.schema_, trend, make_index, *settings).choose(learned)
        self.n_neighbors_, self.shrinkage_ = choice.size, choice.penalty
        self.local_share_, self.loo_errors_ = choice.share, choice.errors
        return choice.memory
