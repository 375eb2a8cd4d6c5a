"""Kernel regression: a mean of all the examples, weighted by their distance."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import check_choice, check_number
from approx_lib.core.work import blocks
from approx_lib.memory.base import MemoryEstimator
from approx_lib.memory.finder import neighbourhoods, queries_per_call
from approx_lib.memory.index import Index
from approx_lib.memory.points import Points
from approx_lib.memory.search import Queries
from approx_lib.memory.selection import best_of, pick_trials
from approx_lib.memory.weighting import KERNELS, kernel_sums, reach_of


class KernelRegressor(RegressorMixin, MemoryEstimator):
    """The weighted mean (13.36), with the weights (13.37), (13.38) or (13.39).

    A query that no example reaches gets the target of the nearest one.

    Parameters
    ----------
    kernel : {"gaussian", "hyperbolic", "bounded"}, default="gaussian"
        exp(-δ²/k²), 1 / (1 + m (δ/k)²), or max(0, 1 - (δ/k)ᵖ).
    bandwidth : float or "auto", default="auto"
        The width k, as a distance under ``scale``: by default in standard deviations, and with
        ``scale=None`` in the columns' own units. ``"auto"`` takes the one with the least
        leave-one-out error.
    cutoff : float, default=0.0
        Examples that weigh less than this are skipped.
    steepness : float, default=20.0
        The m of the hyperbolic kernel.
    power : float, default=2.0
        The p of the bounded kernel.
    scale : "standard", None, sequence or mapping, default="standard"
        The weights α of (13.33): one over each column's standard deviation, ones, or your own.
    {shared}
    bandwidth_ : float
        The width in use.
    loo_errors_ : dict
        The leave-one-out RMSE of each width that was tried.

    Examples
    --------
    >>> model = KernelRegressor(bandwidth=1.0, scale=None).fit([[0], [1]], [0, 1])
    >>> model.predict([[0.5], [1], [1000]]).round(3)
    array([0.5  , 0.731, 1.   ])
    """

    def __init__(
        self,
        kernel: str = "gaussian",
        bandwidth: float | str = "auto",
        *,
        cutoff: float = 0.0,
        steepness: float = 20.0,
        power: float = 2.0,
        scale: Any = "standard",
        metric: Any = None,
        capacity: int | None = None,
        eviction: str = "oldest",
        random_state: Any = None,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.kernel, self.bandwidth, self.cutoff = kernel, bandwidth, cutoff
        self.steepness, self.power = steepness, power
        self.scale, self.metric = scale, metric
        self.capacity, self.eviction, self.random_state = capacity, eviction, random_state
        self.n_jobs, self.verbose = n_jobs, verbose

    def predict(self, X: Any, return_std: bool = False) -> Any:
        """The predictions and, if asked, the weighted standard deviation of the targets."""
        schema, values = self._read_queries(X)
        index, answers = self._index, np.empty((2, len(values)))

        def work(rows: Ints, queries: Queries) -> None:
            nearest = _nearest(index, queries)
            answers[:, rows] = self._average(index, queries, nearest, self.bandwidth_)[:2]
            if self._counts_uses():  # An example is used if it is within one width, or the nearest.
                width = self.bandwidth_ / index.metric.unit
                for _, found in neighbourhoods(index.tree, queries, 1e-300, width * width):
                    self._count_uses(found)

        self._for_queries(work, schema, values)
        return (answers[0], answers[1]) if return_std else answers[0]

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("kernel", self.kernel, KERNELS)
        check_number("bandwidth", self.bandwidth, 0, above=True, also=["auto"])
        check_number("cutoff", self.cutoff, 0, 1)
        check_number("steepness", self.steepness, 0, above=True)
        check_number("power", self.power, 0, above=True)

    def _average(
        self, index: Index, queries: Queries, nearest: Floats, bandwidth: float
    ) -> tuple[Floats, Floats, Floats]:
        """Each query's weighted mean and deviation, and its total weight."""
        width, sums = bandwidth / index.metric.unit, np.zeros((3, len(queries.points)))
        shape = float(self.power if self.kernel == "bounded" else self.steepness)
        kind, reach = KERNELS.index(self.kernel), reach_of(self.kernel, width, shape, self.cutoff)
        squares, anchors = nearest
        kernel_sums(
            index.tree, queries, squares, kind, width, shape, reach, index.targets,
            index.deviations, anchors, sums,
        )  # fmt: skip
        total, shift = sums[0], sums[1] / sums[0]
        with np.errstate(over="ignore", invalid="ignore"):
            return anchors + shift, np.sqrt(np.maximum(sums[2] / total - shift**2, 0.0)), total

    def _learn(self, points: Points, summary: Summary, room: int) -> Index:
        index = Index(points, self._make_metric(summary), self.metric, room=room)
        self.loo_errors_: dict[float, float] = {}
        self.bandwidth_ = index.metric.unit if self.bandwidth == "auto" else float(self.bandwidth)
        if self.bandwidth == "auto" and len(points.masses) > 1:
            self._choose_bandwidth(points, index)
        return index

    def _choose_bandwidth(self, points: Points, index: Index) -> None:
        """Double or halve the width while the error falls, then refine it by smaller factors."""
        trials = pick_trials(points, index, self.schema_)
        everything, nearest = trials.queries, _nearest(index, trials.queries)
        parts = blocks(len(trials.rows), queries_per_call(index.tree))
        errors: dict[float, float] = {}

        def measure(exponent: float) -> float:
            if exponent not in errors:
                errors[exponent] = 0.0
                for part in parts:
                    queries, width = trials.some(part), start * 2.0**exponent
                    means, _, total = self._average(index, queries, nearest[:, part], width)
                    losses = trials.squared_errors(part, means, 1 / total)
                    errors[exponent] += float(trials.weights[part] @ losses)
            return errors[exponent]

        # The search starts from the usual distance to the nearest other point.
        alone = everything._replace(own_mass=0 * everything.own_mass)
        gaps = _nearest(index, alone)[0] if everything.own_mass.any() else nearest[0]
        start = index.metric.unit * (np.sqrt(np.median(gaps[gaps > 0])) if gaps.any() else 1.0)
        best = 0.0
        for direction in (1.0, -1.0):
            exponent, patience = 0.0, 2
            while patience and abs(exponent) < 30 and direction * best >= 0:
                exponent += direction
                # A flat start is no reason to stop: narrow kernels all give the nearest neighbour.
                flat = direction > 0 and best == 0 and measure(exponent) <= measure(0.0) * 1.001
                if measure(exponent) < measure(best) * (1 - 1e-4):
                    best, patience = exponent, 2
                elif not flat or exponent > 8:
                    patience -= 2 if measure(exponent) > 1.05 * measure(best) else 1
        for step in (0.5, 0.25):
            best = best_of(
                {exponent: measure(exponent) for exponent in (best, best - step, best + step)}
            )
        self.bandwidth_ = float(start * 2.0**best)
        self.loo_errors_ = {
            float(start * 2.0**e): float(trials.unit * errors[e] ** 0.5) for e in sorted(errors)
        }


def _nearest(index: Index, queries: Queries) -> Floats:
    """The squared distance and the target of each query's nearest point."""
    nearest = np.empty((2, len(queries.points)))
    for run, found in neighbourhoods(index.tree, queries, 1e-300, ties=False):
        nearest[:, run] = found.edges, index.targets[found.positions[found.starts[:-1]]]
    return nearest
