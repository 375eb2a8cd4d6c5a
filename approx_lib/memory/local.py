"""Local regression: a linear model of its own for every query (chapter 8)."""

from dataclasses import KW_ONLY, dataclass
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import check_choice, check_number
from approx_lib.memory import local_defaults as defaults
from approx_lib.memory.distance import WEIGHTS, Neighbours, make_metric, neighbour_weights
from approx_lib.memory.kd_tree import Index, Queries, neighbourhoods
from approx_lib.memory.leave_one_out import (
    Points,
    Trials,
    candidate_sizes,
    first_least,
    pick_trials,
)
from approx_lib.memory.local_defaults import Choice
from approx_lib.memory.store import MemoryEstimator

LEAST_SHRINKAGE = 1e-11
"""Stands for none. It picks the smallest slopes where the neighbours leave them open."""


@kernel(sums=True)
def normal_equations(
    near: Neighbours, w: Floats, features: Floats, f: Floats, queries: Floats
) -> tuple[Floats, Floats]:
    """ΦᵀWΦ and ΦᵀWy for each query: the normal equations (13.27), with weights that sum to 1.

    Features are measured from the query, and the constant comes last. So the last coefficient is
    the prediction.
    """
    n = queries.shape[1]
    matrices, rights = np.empty((len(queries), n + 1, n + 1)), np.empty((len(queries), n + 1))
    longest = np.diff(near.starts).max()
    phi, y, weighted = np.ones((n + 1, longest)), np.empty(longest), np.empty(longest)
    for q in range(len(queries)):
        entries = slice(near.starts[q], near.starts[q + 1])
        positions, weights, count = near.positions[entries], w[entries], len(w[entries])
        total = 0.0
        for i in range(count):
            y[i] = f[np.uint64(positions[i])]
            total += weights[i]
        for a in range(n):
            origin = queries[q, a]
            for i in range(count):
                phi[a, i] = features[np.uint64(positions[i]), a] - origin
        for a in range(n + 1):
            right = 0.0
            for i in range(count):
                weighted[i] = weights[i] * phi[a, i]
                right += weighted[i] * y[i]
            rights[q, a] = right / total
            for b in range(a + 1):
                product = 0.0
                for i in range(count):
                    product += weighted[i] * phi[b, i]
                matrices[q, a, b] = matrices[q, b, a] = product / total
    return matrices, rights


def solve_shrunken(matrices: Floats, rights: Floats, shrinkage: float) -> Any:
    """Solve (ΦᵀWΦ + λI) v = ``rights`` for each query, with no penalty on the constant.

    λ is the ``shrinkage`` times the neighbours' mean square offset from the query. So it suits
    neighbourhoods of any size, and a tight cluster cannot send a steep slope far from itself.
    """
    slopes, matrices = np.arange(matrices.shape[1] - 1), matrices.copy()
    offsets = matrices[:, slopes, slopes].sum(axis=1, keepdims=True) / max(len(slopes), 1)
    matrices[:, slopes, slopes] += max(shrinkage, LEAST_SHRINKAGE) * offsets + 1e-20
    return np.linalg.solve(matrices, rights)


@dataclass(eq=False, repr=False)
class LocalRegressor(RegressorMixin, MemoryEstimator):
    """Weighted least squares on the k nearest examples, evaluated at the query.

    By default each local model only corrects one global linear model, the trend. That keeps it
    stable when the neighbours are few, tied or collinear. The fit is ``normal_equations`` and
    ``solve_shrunken`` in ``approx_lib.memory.local``, and ``local_defaults`` chooses the settings.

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
    loo_errors_ : dict
        The leave-one-out RMSE of each k that was tried.

    Examples
    --------
    >>> X = np.arange(100.0).reshape(-1, 1)
    >>> LocalRegressor().fit(X, abs(X[:, 0] - 50)).predict([[20.5], [90.2]]).round(1)
    array([29.5, 40.2])
    """

    _scales = ("learned", "standard")

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    weights: str = "tricube"
    shrinkage: float | str = "auto"
    scale: Any = "learned"

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, if asked, the spread of the neighbours about each local model."""
        self._check_fitted()
        index, k, scheme = self._index, float(self.n_neighbors_), WEIGHTS.index(self.weights)
        schema, values = index.metric.read(self.schema_, X, type(self).__name__)
        data, (means, spreads) = index.data, np.empty((2, len(values)))

        def work(rows: Ints, queries: Queries) -> None:
            trend, features = self._features(values.take(rows, axis=0))
            for run, near in neighbourhoods(index.tree, queries, k, most=self._most_queries()):
                if self._store.counts_uses:
                    self._count_uses(near)
                w = neighbour_weights(near, k, scheme, data["weights"])
                A, b = normal_equations(near, w, data["features"], data["targets"], features[run])
                v = solve_shrunken(A, b[..., None], self.shrinkage_)[..., 0]
                means[rows[run]] = trend[run] + v[:, -1]
                if return_std:
                    phi = data["features"][near.positions] - near.repeated(features[run])
                    fitted = (phi * near.repeated(v[:, :-1])).sum(axis=1) + near.repeated(v[:, -1])
                    spreads[rows[run]] = near.spreads(w, data, fitted)

        index.for_blocks(work, schema, values, self.n_jobs, self.verbose)
        return (means, spreads) if return_std else means

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_neighbors", self.n_neighbors, 0, above=True, also=["auto"])
        check_choice("weights", self.weights, WEIGHTS)
        check_number("shrinkage", self.shrinkage, 0, also=["auto"])

    def _features(self, values: Floats) -> tuple[Floats, Floats]:
        """The trend's prediction for each row, and the features of the local models."""
        features = self._trend.features(values)
        trend = self._trend.mean + self._trend.unit * features[:, -1]
        return trend, features.take(self._columns, axis=1) * self._factors

    def _data(self, points: Points) -> dict[str, Floats]:
        """The local models learn what the trend leaves unexplained."""
        trend, features = self._features(points.values)
        return super()._data(points) | {"targets": points.targets - trend, "features": features}

    def _learn(self, points: Points, summary: Summary, n_spare: int) -> Index:
        is_plain = self.shrinkage == 0
        self._trend, effects = defaults.fit_trend(
            self.schema_, points, summary, limited=not is_plain
        )
        shrinkages = defaults.SHRINKAGES if self.shrinkage == "auto" else (float(self.shrinkage),)
        sizes = [self.n_neighbors]
        if self.n_neighbors == "auto":
            span = defaults.FEWEST_NEIGHBOURS, defaults.MOST_NEIGHBOURS
            sizes = [*candidate_sizes(points.counts, *span, step=2)]

        def make_index(relevance: Floats) -> Index:
            most = len(points.counts) if is_plain else defaults.MOST_SLOPES
            self._columns = defaults.slope_columns(self._trend, effects, relevance, most)
            # With one penalty for all, shrinking a feature makes its slope dearer.
            self._factors = relevance[self._columns]
            metric = make_metric(self.schema_, summary, self.scale, self.metric, relevance)
            return self._make_index(points, metric, n_spare)

        def judge(relevance: Floats, k: Any = None) -> Choice:
            trials = Trials(self.schema_, points, make_index(relevance), rows)
            similar = [size for size in sizes if k is None or k / 2 <= size <= 2 * k]
            return self._best_choice(trials, relevance, similar, shrinkages)

        best = Choice(np.ones(self.n_features_in_), sizes[-1], shrinkages[0], {})
        learns = isinstance(self.scale, str) and self.scale == "learned" and self.metric is None
        learns = learns and self.n_features_in_ > 1
        if len(points.counts) > 2 and (learns or "auto" in (self.n_neighbors, self.shrinkage)):
            rows = pick_trials(self.schema_, points, summary, self.metric)
            best = judge(best.relevance)
            best = defaults.learn_relevance(best, judge, self._trend) if learns else best
        self.n_neighbors_, self.shrinkage_ = best.k, best.shrinkage
        self.loo_errors_ = {k: self._trend.unit * error for k, error in best.errors.items()}
        return make_index(best.relevance)

    def _best_choice(
        self, trials: Trials, relevance: Floats, sizes: list[Any], shrinkages: tuple[float, ...]
    ) -> Choice:
        """Try every pair of a k and a shrinkage by leave-one-out."""
        data, scheme = trials.index.data, WEIGHTS.index(self.weights)
        errors = np.zeros((len(sizes), len(shrinkages)))
        bends = np.zeros((*errors.shape, len(relevance)))
        for i, run, near in trials.nearest(sizes, self._most_queries()):
            own = trials.positions[run]
            w = neighbour_weights(near, float(sizes[i]), scheme, data["weights"])
            A, b = normal_equations(
                near, w, data["features"], data["targets"], data["features"][own]
            )
            # The second right-hand side is what one example at the query adds per unit of target.
            rights = np.stack([b, np.zeros_like(b)], axis=2)
            rights[:, -1, 1] = trials.leverages(run, near, w)
            for j, shrinkage in enumerate(shrinkages):
                v, influence = solve_shrunken(A, rights, shrinkage).transpose(2, 0, 1)
                errors[i, j] += trials.error(run, data["targets"][own] - v[:, -1], influence[:, -1])
                slopes = v[:, :-1] * self._factors / self._trend.unit
                bends[i, j, self._columns] += trials.shares[run] @ slopes**2
        i, j = first_least(errors)
        least = np.sqrt(errors.min(axis=1)) * (trials.unit / self._trend.unit)
        return Choice(
            relevance, sizes[i], shrinkages[j], dict(zip(sizes, least.tolist())), bends[i, j]
        )

    def _most_queries(self) -> int:
        """So many queries' normal equations take a few megabytes."""
        return max(2**19 // (len(self._columns) + 1) ** 2, 1)
