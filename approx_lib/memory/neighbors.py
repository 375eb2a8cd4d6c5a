"""The k nearest neighbours: their mean, or their vote (chapter 7)."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import RegressorMixin

from approx_lib.core.attribute import tidy
from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import (
    LabelClassifierMixin,
    atomic,
    check_choice,
    check_memory,
    check_number,
)
from approx_lib.core.examples import Examples
from approx_lib.core.work import blocks
from approx_lib.memory.distance import TIE, WEIGHTS, Neighbours, neighbour_weights
from approx_lib.memory.kd_tree import Index, Queries, neighbourhoods
from approx_lib.memory.leave_one_out import (
    Points,
    Trials,
    candidate_sizes,
    first_least,
    pick_trials,
)
from approx_lib.memory.store import MemoryEstimator

MOST_NEIGHBOURS = 256
SMOOTHINGS = 4.0 ** np.arange(-2, 7)
CHANCE_GAIN, CHANCE_SHARE = 4.0, 0.25
"""What luck may take off the trials' summed log loss; on a tiny table, at most this share of it."""


def k_nearest(index: Index, queries: Queries, k: float) -> Iterator[tuple[slice, Neighbours]]:
    """Arg minᵏ δ(x, x*) of (13.35), for runs of the queries. With k = 1, the arg min of (13.34)."""
    return neighbourhoods(index.tree, queries, k)


@kernel(sums=True)
def weighted_mean(near: Neighbours, w: Floats, f: Floats) -> Floats:
    """h(x*) = Σ w f(x) / Σ w, which is (13.36). With equal weights it is the mean (13.35)."""
    h = np.empty(len(near.edges))
    for q in range(len(h)):
        above = below = 0.0
        for x in range(np.uint64(near.starts[q]), np.uint64(near.starts[q + 1])):
            above += w[x] * f[np.uint64(near.positions[x])]
            below += w[x]
        h[q] = above / below
    return h


def smoothed_share(share: Any, votes: Any, prior: Any, m: Any) -> Any:
    """A class's share of so many votes, once m more are cast in the ``prior`` proportions."""
    return (votes * share + m * prior) / (votes + m)


class MeanRegressor(RegressorMixin, MemoryEstimator):
    """Answers with a weighted mean of stored targets. Subclasses find the examples and weights."""

    def _weighted(self, queries: Queries) -> Iterator[tuple[slice, Neighbours, Floats]]:
        raise NotImplementedError

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, if asked, the weighted deviation of the targets behind each."""
        self._check_fitted()
        schema, values = self._index.metric.read(self.schema_, X, type(self).__name__)
        data, (means, spreads) = self._index.data, np.empty((2, len(values)))

        def work(rows: Ints, queries: Queries) -> None:
            for run, near, weights in self._weighted(queries):
                means[rows[run]] = h = weighted_mean(near, weights, data["targets"])
                if return_std:
                    spreads[rows[run]] = near.spreads(weights, data, near.repeated(h))

        self._index.for_blocks(work, schema, values, self.n_jobs, self.verbose)
        return (means, spreads) if return_std else means


def mean_error(trials: Trials, run: slice, near: Neighbours, weights: Floats) -> float:
    """What a run of trials adds to the leave-one-out error of the weighted mean."""
    misses = trials.points.targets[run] - weighted_mean(near, weights, trials.index.data["targets"])
    return trials.error(run, misses, trials.leverages(run, near, weights))


class _Neighbors(MemoryEstimator):
    n_neighbors: Any
    weights: str
    n_neighbors_: Any

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("n_neighbors", self.n_neighbors, 0, above=True, also=["auto"])
        check_choice("weights", self.weights, WEIGHTS)

    def _weigh(self, index: Index, near: Neighbours, k: float) -> Floats:
        scheme = WEIGHTS.index(self.weights)
        return neighbour_weights(near, float(k), scheme, index.data["weights"])

    def _weighted(self, queries: Queries) -> Iterator[tuple[slice, Neighbours, Floats]]:
        for run, near in k_nearest(self._index, queries, self.n_neighbors_):
            if self._store.counts_uses:
                self._count_uses(near)
            yield run, near, self._weigh(self._index, near, self.n_neighbors_)

    def _learn(self, points: Points, summary: Summary, n_spare: int) -> Index:
        index = super()._learn(points, summary, n_spare)
        self.n_neighbors_ = 1 if self.n_neighbors == "auto" else self.n_neighbors
        self.loo_errors_: dict[int, float] = {}
        if self.n_neighbors == "auto" and len(points.counts) > 1:
            classes = getattr(self, "classes_", None)
            rows = pick_trials(self.schema_, points, summary, self.metric, classes)
            sizes = candidate_sizes(points.counts, 1, MOST_NEIGHBOURS, 2**0.5)
            self._choose(Trials(self.schema_, points, index, rows), sizes)
        return index

    def _choose(self, trials: Trials, sizes: list[int]) -> None:
        raise NotImplementedError


@dataclass(eq=False, repr=False)
class NeighborsRegressor(_Neighbors, MeanRegressor):
    """The mean target of the k nearest examples (13.35); with k = 1, the rule (13.34).

    Examples that tie for the last place share its weight, so the order of the rows never matters.
    The equations are ``k_nearest`` and ``weighted_mean`` in ``approx_lib.memory.neighbors``.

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

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    weights: str = "uniform"

    def _choose(self, trials: Trials, sizes: list[int]) -> None:
        errors = np.zeros(len(sizes))
        for i, run, near in trials.nearest(sizes):
            errors[i] += mean_error(trials, run, near, self._weigh(trials.index, near, sizes[i]))
        self.n_neighbors_ = sizes[first_least(errors)[0]]
        self.loo_errors_ = dict(zip(sizes, (trials.unit * np.sqrt(errors)).tolist()))


@dataclass(eq=False, repr=False)
class NeighborsClassifier(LabelClassifierMixin, _Neighbors):
    """The vote of the k nearest examples, as an estimate of each class's probability.

    A few votes cannot show that a class is impossible, so some more are cast in the proportions of
    all the examples. A vote that is still tied goes to the class whose voters are nearer.

    Parameters
    ----------
    n_neighbors : int or "auto", default="auto"
        k. ``"auto"`` takes the one with the least leave-one-out log loss.
    weights : {"uniform", "distance", "tricube"}, default="uniform"
        Equal votes, 1/δ, or (1 - (δ/r)³)³ where r is the distance of the k-th neighbour.
    smoothing : float or "auto", default="auto"
        How many votes are added; 0 gives the plain shares. ``"auto"`` is chosen together with k,
        and is 1 if k is given. If the α are given too, nothing is left to learn, and it is 0: the
        lecture's vote.
    scale : "standard", None, sequence or mapping, default="standard"
        The weights α of (13.33): one over each column's standard deviation, ones, or your own.
    {shared}
    classes_ : ndarray
        The classes seen so far, sorted.
    n_neighbors_, smoothing_ : int, float
        The k and the smoothing in use.
    loo_errors_ : dict
        The leave-one-out log loss of each k that was tried.

    Examples
    --------
    >>> model = NeighborsClassifier(3).fit([[0], [1], [2], [9]], ["low", "low", "high", "high"])
    >>> model.predict([[0.5], [8]]).tolist(), model.predict_proba([[8]])
    (['low', 'high'], array([[0.625, 0.375]]))
    """

    _target = "labels"

    n_neighbors: int | str = "auto"
    _: KW_ONLY
    weights: str = "uniform"
    smoothing: float | str = "auto"

    @atomic
    def partial_fit(
        self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None, *, classes: Any = None
    ) -> Self:
        """Remember more examples. New classes may come at any time, or be named in ``classes``."""
        self._declared = [] if classes is None else np.asarray(classes).tolist()
        return super().partial_fit(X, y, sample_weight, counts)

    def predict(self, X: Any) -> Any:
        """The most probable class."""
        winners = self._vote(X, winners_only=True)
        return self.classes_[winners]

    def predict_proba(self, X: Any) -> Floats:
        """Each class's smoothed share of the votes."""
        return self._vote(X, winners_only=False)

    def _vote(self, X: Any, winners_only: bool) -> Any:
        self._check_fitted()
        schema, values = self._index.metric.read(self.schema_, X, type(self).__name__)
        n_classes, priors = len(self.classes_), self._priors()[np.argsort(self._columns)]
        shape = (len(values),) if winners_only else (len(values), n_classes)
        check_memory(8 * math.prod(shape), "The answer", "Predict in chunks.")
        answers = np.empty(shape, dtype=np.int64 if winners_only else np.float64)

        def work(rows: Ints, queries: Queries) -> None:
            for part in blocks(len(rows), 2**22 // n_classes):
                for run, near, weights in self._weighted(queries.part(part)):
                    shares, votes = _shares_of_votes(near, weights)
                    voted = self._columns[self._index.data["targets"][near.positions].astype(int)]
                    cells = near.repeated(n_classes * np.arange(len(votes))) + voted
                    table = np.bincount(cells, shares, len(votes) * n_classes).reshape(
                        -1, n_classes
                    )
                    table = smoothed_share(table, votes[:, None], priors, self.smoothing_)
                    answers[rows[part][run]] = table.argmax(axis=1) if winners_only else table

        self._index.for_blocks(work, schema, values, self.n_jobs, self.verbose)
        return answers

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_number("smoothing", self.smoothing, 0, also=["auto"])

    def _learn(self, points: Points, summary: Summary, n_spare: int) -> Index:
        is_plain = self.n_neighbors != "auto" and not isinstance(self.scale, str)
        self.smoothing_ = float(not is_plain if self.smoothing == "auto" else self.smoothing)
        return super()._learn(points, summary, n_spare)

    def _choose(self, trials: Trials, sizes: list[int]) -> None:
        smoothings = SMOOTHINGS if self.smoothing == "auto" else np.array([self.smoothing_])
        losses, classes = np.zeros((len(sizes), len(smoothings))), trials.index.data["targets"]
        for i, run, near in trials.nearest(sizes):
            shares, votes = _shares_of_votes(near, self._weigh(trials.index, near, sizes[i]))
            truth = trials.points.targets[run]
            right = near.sums(shares * (classes[near.positions] == near.repeated(truth)))
            p = smoothed_share(right, votes, self._priors()[truth.astype(int)], smoothings[:, None])
            losses[i] -= np.log(p.clip(1e-15, 1)) @ trials.shares[run]
        i, j = first_least(losses)
        # The best of many settings always gains a little. Such a gain does not oust the base rate.
        chance = min(CHANCE_GAIN / trials.points.counts.sum(), CHANCE_SHARE * losses[i, -1])
        if losses[i, -1] - losses[i, j] < chance:
            j = -1
        self.n_neighbors_, self.smoothing_ = sizes[i], float(smoothings[j])
        self.loo_errors_ = dict(zip(sizes, losses.min(axis=1).tolist()))

    def _priors(self) -> Floats:
        """Each class's share of the weight so far, as if every class had one more example."""
        shares = self._totals / self._totals.sum()
        return smoothed_share(shares, self._n_examples, 1 / len(shares), len(shares))

    def _targets(self, examples: Examples, reset: bool) -> Floats:
        """Number the classes in order of arrival, so that a new one renumbers nothing."""
        labels = examples.classes.tolist()
        if reset:
            self._numbers = {tidy(label): n for n, label in enumerate(labels)}
            self.classes_, self._columns = examples.classes, np.arange(len(labels))
            self._totals, self._n_examples = np.zeros(len(labels)), 0.0
        named = labels + self.__dict__.pop("_declared", [])
        if new := {tidy(label): label for label in named if tidy(label) not in self._numbers}:
            self._add_classes(list(new.values()))
        numbers = np.array([self._numbers[tidy(label)] for label in labels])[examples.targets]
        self._totals = self._totals + np.bincount(numbers, examples.weights, len(self._totals))
        self._n_examples += examples.counts.sum()
        return numbers.astype(np.float64)

    def _add_classes(self, new: list[Any]) -> None:
        labels = self.classes_[self._columns].tolist() + new
        if len({(isinstance(label, str), isinstance(label, bytes)) for label in labels}) > 1:
            raise ValueError(
                f"The class {new[0]!r} is not of the type of the earlier ones, such as "
                f"{labels[0]!r}. Convert the target to one type."
            )
        self._numbers = {tidy(label): n for n, label in enumerate(labels)}
        self.classes_, self._columns = np.unique(pd.Series(labels), return_inverse=True)
        self._totals = np.pad(self._totals, (0, len(labels) - len(self._totals)))


def _shares_of_votes(near: Neighbours, weights: Floats) -> tuple[Floats, Floats]:
    """Each entry's share of its query's weight, and how many equal votes would be as reliable."""
    # Nearer voters count a trace more, which decides nothing but a tie.
    weights = weights * (1 - TIE * near.squares / near.repeated(near.edges + 1e-300))
    shares = weights / near.repeated(near.sums(weights))
    return shares, 1 / near.sums(shares**2 / near.counts)
