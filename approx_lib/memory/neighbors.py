"""The k nearest neighbours: their mean, or their vote."""

from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import ClassifierMixin, RegressorMixin

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import atomic, check_choice, check_memory, check_number
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema
from approx_lib.memory.base import MemoryEstimator
from approx_lib.memory.finder import entry_owners
from approx_lib.memory.found import Found
from approx_lib.memory.index import Index
from approx_lib.memory.points import Points
from approx_lib.memory.search import Queries
from approx_lib.memory.selection import (
    Trials,
    best_of,
    candidate_sizes,
    grow_while_better,
    pick_trials,
    try_sizes,
)
from approx_lib.memory.weighting import WEIGHTS, neighbour_weights, weighted_means

MOST_NEIGHBOURS = 256


class _Neighbors(MemoryEstimator):
    def __init__(
        self,
        n_neighbors: int | str = "auto",
        *,
        weights: str = "uniform",
        scale: Any = "standard",
        metric: Any = None,
        capacity: int | None = None,
        eviction: str = "oldest",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.n_neighbors, self.weights = n_neighbors, weights
        self.scale, self.metric = scale, metric
        self.capacity, self.eviction, self.random_state = capacity, eviction, random_state
        self.n_jobs, self.verbose = n_jobs, verbose

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_neighbors", self.n_neighbors, 0, above=True, also=["auto"])
        check_choice("weights", self.weights, WEIGHTS)

    def _learn(self, points: Points, summary: Summary, room: int) -> Index:
        index = Index(points, self._make_metric(summary), self.metric, room=room)
        self.n_neighbors_: Any = 1 if self.n_neighbors == "auto" else self.n_neighbors
        self.loo_errors_: dict[float, float] = {}
        if self.n_neighbors == "auto" and len(points.masses) > 1:
            trials = pick_trials(points, index, self.schema_)

            def score(run: slice, found: Found, size: float) -> Floats:
                weighed = neighbour_weights(found, size, self.weights)
                return self._losses(trials, run, found, *weighed)

            def errors_of(sizes: list[float]) -> list[float]:
                return [float(trials.weights @ e) for e in try_sizes(trials, sizes, score)]

            sizes = candidate_sizes(points.masses, 1, MOST_NEIGHBOURS, 2**0.5)
            errors = grow_while_better(sizes, errors_of, 8, 2)
            self.n_neighbors_ = best_of(errors)
            unit = trials.unit if self._target == "numbers" else 1.0
            self.loo_errors_ = {size: float(unit * error**0.5) for size, error in errors.items()}
        return index

    def _losses(
        self, trials: Trials, run: slice, found: Found, weights: Floats, leverages: Floats
    ) -> Floats:
        raise NotImplementedError


class NeighborsRegressor(RegressorMixin, _Neighbors):
    """The mean target of the k nearest examples (13.35); with k = 1, the rule (13.34).

    Examples that tie for the last place share its weight, so the order of the rows never matters.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        k. ``"auto"`` takes the one with the least leave-one-out error.
    weights : {"uniform", "distance", "tricube"}, default="uniform"
        Equal weights, 1/δ, or (1 - (δ/r)³)³ where r is the distance of the k-th neighbour.
    scale : "standard", None, sequence or mapping, default="standard"
        The weights α of (13.33): one over each column's standard deviation, ones, or your own.
    {shared}
    n_neighbors_ : int
        The k in use.
    loo_errors_ : dict
        The leave-one-out RMSE of each k that was tried.

    Examples
    --------
    >>> NeighborsRegressor(1).fit([[-1], [1]], [0, 10]).predict([[-0.5], [0], [0.5]])
    array([ 0.,  5., 10.])
    """

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, if asked, the standard deviation of each one's neighbours."""
        schema, values = self._read_queries(X)
        means, spreads = np.empty((2, len(values)))

        def work(rows: Ints, queries: Queries) -> None:
            for run, found, weights in self._neighbours(queries, self.n_neighbors_, self.weights):
                means[rows[run]] = local = _means(self._index, found, weights)
                if return_std:
                    spreads[rows[run]] = self._spreads(found, weights, local[entry_owners(found)])

        self._for_queries(work, schema, values)
        return (means, spreads) if return_std else means

    def _losses(
        self, trials: Trials, run: slice, found: Found, weights: Floats, leverages: Floats
    ) -> Floats:
        return trials.squared_errors(run, _means(trials.memory, found, weights), leverages)


def _means(index: Index, found: Found, weights: Floats) -> Floats:
    means = np.empty(len(found.edges))
    weighted_means(found.starts, found.positions, weights, index.targets, means)
    return means


class NeighborsClassifier(ClassifierMixin, _Neighbors):
    """The vote of the k nearest examples.

    A tied vote goes to the class whose voters are nearer, and then to the commoner class.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        k. ``"auto"`` takes the one with the least leave-one-out Brier score.
    weights : {"uniform", "distance", "tricube"}, default="uniform"
        Equal votes, 1/δ, or (1 - (δ/r)³)³ where r is the distance of the k-th neighbour.
    scale : "standard", None, sequence or mapping, default="standard"
        The weights α of (13.33): one over each column's standard deviation, ones, or your own.
    {shared}
    classes_ : ndarray
        The classes seen so far, sorted.
    n_neighbors_ : int
        The k in use.
    loo_errors_ : dict
        The root of the leave-one-out Brier score of each k that was tried.

    Examples
    --------
    >>> model = NeighborsClassifier(3).fit([[0], [1], [2], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5], [8]]).tolist()
    ['low', 'high']
    """

    _target = "labels"

    @atomic
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, *, classes: Any = None
    ) -> Self:
        """Remember more examples. New classes may come at any time, or be named in ``classes``."""
        super().partial_fit(X, y, sample_weight)
        if classes is not None:
            self._add_classes(np.asarray(classes))
        return self

    def predict(self, X: Any) -> Any:
        """The class with the most votes."""
        schema, values = self._read_queries(X)
        winners = np.empty(len(values), dtype=np.int64)
        self._vote(schema, values, np.empty((0, 0)), winners)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's share of the votes. Whoever wins a tied vote leads by 1e-12."""
        schema, values = self._read_queries(X)
        check_memory(8 * len(values) * len(self.classes_), "The answer", "Predict in chunks.")
        shares = np.zeros((len(values), len(self.classes_)))
        self._vote(schema, values, shares, np.empty(len(values), dtype=np.int64))
        return shares

    def _vote(self, schema: Schema, values: Floats, shares: Floats, winners: Ints) -> None:
        def work(rows: Ints, queries: Queries) -> None:
            for run, found, weights in self._neighbours(queries, self.n_neighbors_, self.weights):
                _count_votes(
                    found, weights, self._index.targets, self._columns, self._priors, rows[run],
                    shares, winners, np.empty((len(found.edges), 2)), np.zeros(len(found.edges)),
                )  # fmt: skip

        self._for_queries(work, schema, values)

    def _losses(
        self, trials: Trials, run: slice, found: Found, weights: Floats, leverages: Floats
    ) -> Floats:
        count = len(found.edges)
        parts = np.empty((count, 2))
        _count_votes(
            found, weights, trials.memory.targets, self._columns, self._priors, np.arange(count),
            np.empty((0, 0)), np.empty(count, dtype=np.int64), parts, trials.targets[run],
        )  # fmt: skip
        return np.maximum(1 - 2 * parts[:, 0] + parts[:, 1], 0.0)

    def _targets(self, examples: Examples, reset: bool) -> Floats:
        """Number the classes in order of arrival, so that a new one renumbers nothing."""
        if reset:
            self.classes_, self._columns = examples.classes, np.arange(len(examples.classes))
            self._priors = np.zeros(len(self.classes_))
            self._numbers = {label: n for n, label in enumerate(self.classes_.tolist())}
        self._add_classes(examples.classes)
        numbers = np.array([self._numbers[c] for c in examples.classes.tolist()])[examples.targets]
        self._priors = self._priors + np.bincount(numbers, examples.weights, len(self._priors))
        return numbers.astype(np.float64)

    def _add_classes(self, classes: Any) -> None:
        if new := [label for label in classes.tolist() if label not in self._numbers]:
            labels = list(dict.fromkeys([*self._numbers, *new]))
            if len({isinstance(label, str) for label in labels}) > 1:
                raise ValueError(
                    f"The class {new[0]!r} is not of the type of the earlier ones, such as "
                    f"{labels[0]!r}. Convert the target to one type."
                )
            self._numbers = {label: n for n, label in enumerate(labels)}
            self.classes_, self._columns = np.unique(pd.Series(labels), return_inverse=True)
            self._priors = np.pad(self._priors, (0, len(labels) - len(self._priors)))


@kernel
def _count_votes(
    found: Found,
    weights: Floats,
    classes: Floats,
    columns: Ints,
    priors: Floats,
    rows: Ints,
    shares: Floats,
    winners: Ints,
    parts: Floats,
    truths: Floats,
) -> None:
    """Find each winner, the ``shares`` if there is room for them, and two parts of a Brier score:
    the true class's share and the sum of the squared shares."""
    starts, edges, squares, _, positions = found
    votes, nearness = np.zeros(len(priors)), np.zeros(len(priors))
    for q in range(len(edges)):
        for i in range(starts[q], starts[q + 1]):
            d = int(classes[positions[i]])
            votes[d] += weights[i]
            nearness[d] -= weights[i] * squares[i] / edges[q] if edges[q] > 0 else 0.0
        best, square_sum = int(classes[positions[starts[q]]]), 0.0
        for i in range(starts[q], starts[q + 1]):
            d = int(classes[positions[i]])
            square_sum += weights[i] * votes[d]
            lead = votes[d] - votes[best]
            lead = lead if abs(lead) > 1e-12 else nearness[d] - nearness[best]
            lead = lead if abs(lead) > 1e-12 else priors[d] / priors[best] - 1
            best = d if (lead if abs(lead) > 1e-12 else columns[best] - columns[d]) > 0 else best
        winners[rows[q]] = columns[best]
        parts[q, 0], parts[q, 1], most = votes[int(truths[q])], square_sum, votes[best]
        for i in range(starts[q], starts[q + 1]):
            d = int(classes[positions[i]])
            if len(shares) and votes[d] > 0:
                tied = d != best and votes[d] > most - 1e-12
                shares[rows[q], columns[d]] = most - 1e-12 if tied else votes[d]
            votes[d] = nearness[d] = 0.0
