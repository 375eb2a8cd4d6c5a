"""The generalised delta rule, for a mapping function of the user's own."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.checks import check_memory
from approx_lib.core.encoding import Encoding
from approx_lib.core.estimator import TableEstimator, atomic
from approx_lib.core.jit import Floats, Ints
from approx_lib.parametric.cycles import CycleSettings

Mapping = Callable[[Floats, Floats], Floats]


class ParametricRegressor(CycleSettings, RegressorMixin, TableEstimator):
    """Any hypothesis h(x) = F(φ(x), w) (13.1), learnt by the generalised delta rule.

    The rule, (13.6) to (13.9), descends the error function (13.2) along its gradient (13.5), and so
    reaches a local minimum: which one depends on ``initial_weights``. The lecture's rule exactly is
    ``scale=False, shuffle=False, average=False, tol=None`` with a number for ``step_size``.

    Parameters
    ----------
    mapping : callable, optional
        ``mapping(X, w)`` gives one prediction per row. ``X`` has a column for each of ``terms_``:
        numbers in their own units (the training mean where missing), ranks, and an indicator for
        each label. The default is linear in the standardised columns, the constant's weight last.
    gradient : callable, optional
        ``gradient(X, w)`` gives ∇h with a row per example and a column per weight. By default it
        is estimated by central differences.
    initial_weights : array-like, optional
        Where the descent starts. Needed with a ``mapping``.
    step_size, schedule, decay, shuffle, average, random_state, verbose
        As in ``DeltaRuleRegressor``.
    mode : {"batch", "incremental"}, default="batch"
        Change the weights after each cycle (13.7), or after each example (13.9), which calls the
        mapping once per example and is slow.
    max_cycles : int, default=5000
        The most passes over the examples.
    tol : float or None, default=1e-7
        Stop when the error stays within this fraction for 20 batch cycles, or 3 incremental ones.
    scale : bool, default=True
        Divide each weight's step by the mean square of its derivative, so that the units of the
        weights do not matter.

    Attributes
    ----------
    weights_ : ndarray
        The weights found.
    terms_ : list of str
        The columns that the mapping receives.
    learning_curve_, steps_, n_iter_
        As in ``DeltaRuleRegressor``.

    Examples
    --------
    >>> t = np.linspace(0, 4, 20)[:, None]
    >>> decay = lambda X, w: w[0] * np.exp(-w[1] * X[:, 0])
    >>> model = ParametricRegressor(decay, initial_weights=[1, 1]).fit(t, decay(t, [50, 0.7]))
    >>> model.weights_.round(4)
    array([50. ,  0.7])
    """

    def __init__(
        self,
        mapping: Mapping | None = None,
        gradient: Mapping | None = None,
        initial_weights: Any = None,
        *,
        step_size: float | str = "auto",
        mode: str = "batch",
        schedule: str = "auto",
        decay: float = 0.1,
        max_cycles: int = 5000,
        tol: float | None = 1e-7,
        shuffle: bool = True,
        average: bool = True,
        scale: bool = True,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.mapping = mapping
        self.gradient = gradient
        self.initial_weights = initial_weights
        self.step_size = step_size
        self.mode = mode
        self.schedule = schedule
        self.decay = decay
        self.max_cycles = max_cycles
        self.tol = tol
        self.shuffle = shuffle
        self.average = average
        self.scale = scale
        self.random_state = random_state
        self.verbose = verbose

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Descend from ``initial_weights``."""
        self._check_cycle_settings()
        schema, values, targets, shares, *_ = self._read_examples(X, y, sample_weight)
        standardise = self.mapping is None and bool(self.scale)
        self.encoding_ = Encoding(schema, scale=standardise).updated(schema, values, shares)
        self.terms_ = list(self.encoding_.terms())
        inputs, total = self._inputs(values), shares.sum()
        start = self._start(inputs, shares @ targets / total if standardise else 0.0)
        unit = float(np.abs(targets).max()) or 1.0
        sizes = np.zeros(len(start))

        def error_at(weights: Floats) -> float:
            return shares @ ((targets - self._predict(inputs, weights)) / unit) ** 2 / total

        def measure(slopes: Floats) -> Floats:
            """Each weight's step multiplier. It only falls, so no flat spot flings a weight."""
            if not self.scale:
                return np.ones(len(sizes))
            np.fmax(sizes, np.einsum("i,ij,ij->j", shares / total, slopes, slopes), out=sizes)
            return np.divide(1, sizes, out=np.zeros(len(sizes)), where=sizes > 0)

        def cycle(weights: Floats, step: float, order: Ints) -> float:
            if self.mode == "batch":
                errors, slopes = (
                    targets - self._predict(inputs, weights),
                    self._slopes(inputs, weights),
                )
                met = shares @ (errors / unit) ** 2 / total
                if np.isfinite(met) and met <= 4 * first_error:
                    rate = step / total if self.average else step
                    weights += rate * measure(slopes) * ((shares * errors) @ slopes)
                return met if np.isfinite(weights).all() else np.inf
            rates = step * (measure(self._slopes(inputs, weights)) if self.scale else 1.0)
            for i in order:
                row = inputs[i : i + 1]
                error = targets[i] - self._predict(row, weights)[0]
                weights += rates * shares[i] * error * self._slopes(row, weights)[0]
            return error_at(weights)

        with np.errstate(all="ignore"):
            first_error, slopes = error_at(start), self._slopes(inputs, start)
            if not (np.isfinite(first_error) and np.isfinite(slopes).all()):
                raise ValueError("The mapping or its gradient is not finite at initial_weights.")
            if not slopes.any():
                raise ValueError("The gradient is zero at initial_weights, so start elsewhere.")
            gains = shares * (slopes**2 @ measure(slopes))
            safe = 1 / (gains.max() if self.mode != "batch" else gains.sum() / total**self.average)
            step = safe if self.step_size == "auto" else float(self.step_size)
            descent = self._descend(cycle, start, len(targets), step)
            if not error_at(descent.weights) <= first_error * (1 + 1e-9) + 1e-28:
                raise self._diverged(min(safe, step / 10))
        self.weights_, self.steps_, self.n_iter_ = (
            descent.weights,
            descent.steps,
            len(descent.steps),
        )
        self.learning_curve_ = descent.errors * unit * unit
        return self

    def predict(self, X: Any) -> Floats:
        """Predict by (13.1)."""
        inputs = self._inputs(self._read(X))
        with np.errstate(all="ignore"):
            predictions = self._predict(inputs, self.weights_)
        if not (finite := np.isfinite(predictions)).all():
            raise ValueError(f"The mapping is not finite for row {finite.argmin()}. Check the row.")
        return predictions

    def _inputs(self, values: Floats) -> Floats:
        encoding, width = self.encoding_, len(self.terms_)
        check_memory(8 * len(values) * width, f"A table of {width} terms", "Merge rare labels.")
        centre, factor = encoding.scaling
        numbers = (np.where(np.isnan(values), encoding.statistics[1], values) - centre) * factor
        if not encoding.n_nominal:
            return numbers
        return np.hstack(
            [
                values[:, [j]] == np.arange(len(a.labels))
                if a.kind == "nominal"
                else numbers[:, [j]]
                for j, a in enumerate(self.schema_.attributes)
            ],
            dtype=np.float64,
        )

    def _start(self, inputs: Floats, intercept: float) -> Floats:
        if self.initial_weights is not None:
            return np.array(self.initial_weights, dtype=np.float64).ravel()
        if self.mapping is not None:
            raise ValueError("A mapping needs initial_weights, which also say how many there are.")
        return np.append(np.zeros(inputs.shape[1]), intercept)

    def _predict(self, inputs: Floats, weights: Floats) -> Floats:
        if self.mapping is None:
            return inputs @ weights[:-1] + weights[-1]
        return _with_shape("mapping", self.mapping(inputs, weights), (len(inputs),))

    def _slopes(self, inputs: Floats, weights: Floats) -> Floats:
        if self.mapping is None:  # The linear case, (13.12) and (13.13).
            return np.column_stack([inputs, np.ones(len(inputs))])
        if self.gradient is not None:
            return _with_shape(
                "gradient", self.gradient(inputs, weights), (len(inputs), len(weights))
            )
        nudges = 6e-6 * np.where(weights == 0, 1.0, np.abs(weights))
        rises = [
            self._predict(inputs, weights + nudge) - self._predict(inputs, weights - nudge)
            for nudge in np.diag(nudges)
        ]
        return np.column_stack(rises) / (2 * nudges)


def _with_shape(name: str, result: Any, shape: tuple[int, ...]) -> Floats:
    array = np.asarray(result, dtype=np.float64)
    if array.shape != shape:
        raise ValueError(f"{name}(X, w) must return shape {shape}, but returned {array.shape}.")
    return array
