"""Kernel regression: a mean of all the examples, weighted by their distance (chapter 8)."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass

import numpy as np

from approx_lib.core.compile import Floats, kernel, subroutine
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import check_choice, check_number
from approx_lib.memory.distance import TIE, Neighbours
from approx_lib.memory.kd_tree import Index, Queries, neighbourhoods
from approx_lib.memory.leave_one_out import Points, Trials, first_least, pick_trials
from approx_lib.memory.neighbors import MeanRegressor, mean_error

KERNELS = ("gaussian", "hyperbolic", "bounded")
NEGLIGIBLE = 1e-8
"""Gaussian weights below this share of a query's largest are not worth their exponential."""


@subroutine(inline=True)
def gaussian(delta_squared: float, k: float) -> float:
    """The Gaussian kernel (13.37): w = exp(-δ² / k²)."""
    return np.exp(-delta_squared * (1 / k**2))


@subroutine(inline=True)
def hyperbolic(delta_squared: float, k: float, m: float) -> float:
    """The quadratic hyperbola (13.38): w = 1 / (1 + m (δ / k)²)."""
    return 1 / (1 + m * delta_squared / k**2)


@subroutine(inline=True)
def bounded(delta_squared: float, k: float, p: float) -> float:
    """The bounded kernel (13.39), with δ measured in radii: w = max(0, 1 - (δ / k)ᵖ)."""
    ratio = delta_squared / k**2
    return max(0.0, 1 - (ratio if p == 2 else ratio ** (p / 2)))


@kernel
def kernel_weights(
    near: Neighbours, nearest: Floats, kind: int, k: float, shape: float, example_weights: Floats
) -> Floats:
    """A weight for each entry, by ``KERNELS[kind]``. ``shape`` is the kernel's m or p."""
    weights, squares = np.empty(len(near.squares)), near.squares
    for q, least in enumerate(nearest):
        for x in range(np.uint64(near.starts[q]), np.uint64(near.starts[q + 1])):
            if kind == 0:
                # This divides every weight by the largest. It changes no mean, and prevents 0/0.
                w = gaussian(squares[x] - least, k)
            else:
                w = hyperbolic(squares[x], k, shape) if kind == 1 else bounded(squares[x], k, shape)
                w = max(w, 2.0**-600)  # If the kernel reaches no one, the nearest still count.
            w *= near.counts[x] * example_weights[np.uint64(near.positions[x])]
            weights[x] = w if near.counts[x] else 0.0
    return weights


@dataclass(eq=False, repr=False)
class KernelRegressor(MeanRegressor):
    """The weighted mean (13.36) of all the targets, h(x*) = Σ w f(x) / Σ w.

    An example at the distance δ from the query has one of these weights. Each is the function of
    that name in ``approx_lib.memory.kernel``::

        gaussian     w = exp(-δ² / k²)             (13.37)
        hyperbolic   w = 1 / (1 + m (δ / k)²)      (13.38)
        bounded      w = max(0, 1 - (δ / k)ᵖ)      (13.39)

    A query that no example reaches gets the target of the nearest one.

    Parameters
    ----------
    kernel : {"gaussian", "hyperbolic", "bounded"}, default="gaussian"
        Which of the weights to use.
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

    kernel: str = "gaussian"
    bandwidth: float | str = "auto"
    _: KW_ONLY
    cutoff: float = 0.0
    steepness: float = 20.0
    power: float = 2.0

    def _check_parameters(self) -> None:
        super()._check_parameters()
        check_choice("kernel", self.kernel, KERNELS)
        check_number("bandwidth", self.bandwidth, 0, above=True, also=["auto"])
        check_number("cutoff", self.cutoff, 0, 1)
        check_number("steepness", self.steepness, 0, above=True)
        check_number("power", self.power, 0, above=True)

    def _weighted(self, queries: Queries) -> Iterator[tuple[slice, Neighbours, Floats]]:
        """Runs of the queries, with the examples in reach and their weights (13.37) to (13.39)."""
        tree, k = self._index.tree, _in_coordinates(self.bandwidth_, self._index)
        nearest = np.concatenate([near.edges for _, near in neighbourhoods(tree, queries)])
        for run, near in neighbourhoods(tree, queries._replace(radii=self._reach(nearest, k))):
            if self._store.counts_uses:  # An example is used if within one width, or the nearest.
                self._count_uses(near, near.squares <= near.repeated(nearest[run].clip(k**2)))
            yield run, near, self._weigh(self._index, near, nearest[run], k)

    def _weigh(self, index: Index, near: Neighbours, nearest: Floats, k: float) -> Floats:
        kind = KERNELS.index(self.kernel)
        shape = float(self.power if self.kernel == "bounded" else self.steepness)
        return kernel_weights(near, nearest, kind, k, shape, index.data["weights"])

    def _reach(self, nearest: Floats, k: float) -> Floats:
        """The squared distance at which the weight falls to ``cutoff``, or that of the nearest."""
        with np.errstate(divide="ignore", over="ignore"):
            if self.kernel == "gaussian":
                reach = np.minimum(-np.log(self.cutoff) * k**2, nearest - np.log(NEGLIGIBLE) * k**2)
            elif self.kernel == "hyperbolic":
                reach = (np.divide(1.0, self.cutoff) - 1) / self.steepness * k**2
            else:
                reach = (1 - self.cutoff) ** (2 / self.power) * k**2
        return np.maximum(reach, nearest * (1 + TIE))

    def _learn(self, points: Points, summary: Summary, n_spare: int) -> Index:
        index = super()._learn(points, summary, n_spare)
        self.bandwidth_ = index.metric.unit if self.bandwidth == "auto" else float(self.bandwidth)
        self.loo_errors_: dict[float, float] = {}
        if self.bandwidth == "auto" and len(points.counts) > 1:
            rows = pick_trials(self.schema_, points, summary, self.metric)
            self._choose_bandwidth(Trials(self.schema_, points, index, rows))
        return index

    def _choose_bandwidth(self, trials: Trials) -> None:
        """Double a narrow width until the error has risen twice, then refine the best one."""
        nearest = np.concatenate([near.edges for _, _, near in trials.nearest([1])])
        errors: dict[float, float] = {}

        def measure(k: float) -> float:
            errors[k] = 0.0
            for run, near in trials.search(trials.queries._replace(radii=self._reach(nearest, k))):
                weights = self._weigh(trials.index, near, nearest[run], k)
                errors[k] += mean_error(trials, run, near, weights)
            return errors[k]

        def best() -> float:
            return list(errors)[first_least(list(errors.values()))[0]]

        # The yardstick is the usual distance to the nearest other point, whatever the counts.
        tree = trials.index.tree._replace(counts=np.ones(len(trials.index.tree.counts)))
        gaps = np.concatenate([near.edges for _, near in neighbourhoods(tree, trials.queries, 2)])
        usual = np.sqrt(np.median(gaps[gaps > 0])) if gaps.any() else 1.0
        previous, rises = np.inf, 0
        for k in usual * 2.0 ** np.arange(-3, 16):
            error = measure(k)
            rises = rises + 1 if k > usual and error > previous * (1 + 1e-7) else 0
            previous = error
            if rises == 2 or (k > usual and error > 1.1 * min(errors.values())):
                break
        for factor in (2**0.5, 2**0.25):
            for k in (best() / factor, best() * factor):
                measure(k)
        unit = trials.index.metric.unit
        self.bandwidth_ = float(best() * unit)
        self.loo_errors_ = {
            float(k * unit): float(trials.unit * errors[k] ** 0.5) for k in sorted(errors)
        }


def _in_coordinates(bandwidth: float, index: Index) -> float:
    """A width in the index's unit, kept where its square neither vanishes nor overflows."""
    return min(max(bandwidth / index.metric.unit, 1e-140), 1e140)
