"""The generalised delta rule, for a mapping function of the user's own."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import Encoding
from approx_lib.core.estimator import TableEstimator, atomic, check_memory
from approx_lib.parametric.cycles import CycleSettings, Descent, Pace
from approx_lib.parametric.surface import Mapping, Surface, evaluate


class ParametricRegressor(CycleSettings, RegressorMixin, TableEstimator):
    """Any hypothesis h(x) = F(φ(x), w) (13.1), learnt by the generalised delta rule.

    The rule, (13.6) and (13.7), descends the error function (13.2) along its gradient (13.5), by a
    sum (13.8) of one term per example (13.9). It reaches a local minimum: which one depends on
    ``initial_weights``. The lecture's rule exactly is ``scale=False, shuffle=False, average=False,
    tol=None`` with a number for ``step_size``.

    Parameters
    ----------
    mapping : callable, optional
        ``mapping(X, w)`` gives one prediction per row. ``X`` has a column for each of ``terms_``:
        numbers in their own units (the training mean where missing), ranks, and an indicator for
        each label. The default is linear in the standardised columns, the constant's weight last.
    gradient : callable, optional
        ``gradient(X, w)`` gives ∇h with a row per example and a column per weight. By default it
        is estimated by finite differences.
    initial_weights : array-like, optional
        Where the descent starts. Needed with a ``mapping``.
    step_size : float or "auto", default="auto"
        The β of the rule. The automatic batch step adapts, and looks ahead: it allows for the
        errors that the move itself will remove, so it can be large without overshooting.
    schedule, decay, shuffle, average, random_state, verbose
        As in ``DeltaRuleRegressor``.
    mode : {"batch", "incremental"}, default="batch"
        Change the weights after each cycle (13.7), or after each example (13.9), which calls the
        mapping once per example and is slow.
    max_cycles : int, default=5000
        The most passes over the examples.
    tol : float or None, default=1e-7
        Stop when the error stays within this fraction from cycle to cycle. None runs every cycle.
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
        inputs = self._inputs(values)
        start = self._start(inputs, shares @ targets / shares.sum() if standardise else 0.0)
        functions = (self.mapping, self.gradient) if self.mapping else (_linear, _linear_gradient)
        with np.errstate(all="ignore"):
            surface = Surface(*functions, (inputs, targets, shares), start, bool(self.scale))
            self.weights_, errors, self.steps_ = self._descend_on(surface, start)
        self.learning_curve_, self.n_iter_ = errors * surface.unit * surface.unit, len(errors)
        return self

    def _descend_on(self, surface: Surface, start: Floats) -> Descent:
        looks_ahead = self._looks_ahead()
        summed = 1.0 if self.average or looks_ahead else surface.total

        def cycle(weights: Floats, step: float, order: Ints) -> float:
            if self.mode == "batch":
                return surface.batch_cycle(weights, step * summed, looks_ahead)
            return surface.incremental_cycle(weights, step, order)

        gains = surface.gains
        safe = 1 / (gains.sum() / surface.total * summed if self.mode == "batch" else gains.max())
        step = (
            safe * (10 if looks_ahead else 0.1)
            if self.step_size == "auto"
            else float(self.step_size)
        )
        descent = self._descend(cycle, start, len(gains), step, 1e10 * safe)
        if not surface.error(descent.weights) <= surface.first_error * (1 + 1e-9) + 1e-28:
            raise self._diverged(min(safe, step / 10))
        return descent

    def _looks_ahead(self) -> bool:
        return self.step_size == "auto" and self.mode == "batch" and self._is_adaptive()

    def _pace(self) -> Pace:
        return Pace(10.0, 0.2, 2) if self._looks_ahead() else super()._pace()

    def predict(self, X: Any) -> Floats:
        """Predict by (13.1)."""
        inputs = self._inputs(self._read(X))
        with np.errstate(all="ignore"):
            predictions = evaluate("mapping", self.mapping or _linear, inputs, self.weights_)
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


def _linear(inputs: Floats, weights: Floats) -> Floats:
    return inputs @ weights[:-1] + weights[-1]


def _linear_gradient(inputs: Floats, _weights: Floats) -> Floats:
    """The gradient of a linear hypothesis is its feature vector, (13.12) and (13.13)."""
    return np.column_stack([inputs, np.ones(len(inputs))])
