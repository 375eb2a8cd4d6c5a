"""The linear approximator, trained by the delta rule."""

from collections.abc import Callable
from functools import partial
from typing import Any, Self

import numpy as np

from approx_lib.core.compile import Floats, frozen
from approx_lib.core.encoding import Encoding
from approx_lib.core.estimator import atomic
from approx_lib.parametric.descent import DeltaLearner, Lesson, automatic_gain
from approx_lib.parametric.linear import LinearRegressor
from approx_lib.parametric.single_example import learn_one
from approx_lib.parametric.update import delta_pass, table_pass

ONE = frozen([1.0])


class IterativeLinearRegressor(DeltaLearner, LinearRegressor):
    """Reads and encodes examples for a learner that improves a linear model step by step."""

    scale: bool
    fit_intercept: bool

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Learn from the start, in cycles over the examples."""
        return self._fit(X, y, sample_weight, first=True, once=False)

    @atomic
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Continue from the current model with one cycle over these examples, in their order."""
        return self._fit(X, y, sample_weight, first=not self.__sklearn_is_fitted__(), once=True)

    def _fit(self, X: Any, y: Any, sample_weight: Any, *, first: bool, once: bool) -> Self:
        self._check_cycle_settings()
        examples = self._read_examples(X, y, sample_weight, reset=first)
        schema, values = examples.schema, self._mapped(examples.values)
        if first:
            self.encoding_ = Encoding(
                schema, scale=bool(self.scale), constant=bool(self.fit_intercept)
            )
        earlier, self.encoding_ = (
            self.encoding_,
            self.encoding_.updated(schema, values, examples.weights),
        )
        active = 1 + values.size // values.shape[0]
        features = partial(self.encoding_.features, values)
        lesson = Lesson(features, active, examples.targets, examples.weights)
        self._model = self.encoding_.to_model(
            self._improve(lesson, values, None if first else earlier, once)
        )
        return self

    def _improve(self, lesson: Lesson, values: Any, earlier: Encoding | None, once: bool) -> Floats:
        """Weights for ``encoding_``, from those for the ``earlier`` encoding if there was one."""
        raise NotImplementedError


class DeltaRuleRegressor(IterativeLinearRegressor):
    """A linear hypothesis (13.10), (13.11) learnt by the delta rule (13.14) to (13.17), or LMS.

    By default the columns are standardised and the step is chosen and adapted for you, so raw
    data need no tuning. The rule exactly as the lecture has it is ``scale=False, shuffle=False,
    average=False, tol=None`` with a number for ``step_size``.

    Parameters
    ----------
    step_size : float or "auto", default="auto"
        The β of the rule. A number that makes learning diverge is refused, with a safe one named.
    mode : {"incremental", "batch"}, default="incremental"
        Change the weights after each example (13.15), or after each cycle (13.14).
    schedule : {"auto", "constant", "decay", "adaptive"}, default="auto"
        How the step changes between cycles. "adaptive" raises it while the weights keep their
        direction, and cuts it when they turn back or the error rises. "auto" is "adaptive" for
        an automatic step and "constant" for a number.
    decay : float, default=0.1
        Under ``schedule="decay"``, the step after t cycles is β / (1 + decay t).
    max_cycles : int, default=1000
        The most passes over the examples.
    tol : float or None, default=1e-4
        Stop when the error stays within this fraction for 3 cycles, or 20 in batch mode. None
        runs every cycle.
    shuffle : bool, default=True
        Visit the examples in a new random order in each incremental cycle of ``fit``.
    normalise : bool, default=False
        Divide each example's change by ‖φ‖²: (13.18) and (13.19), repaired.
    average : bool, default=True
        In batch mode, use the mean of the examples' changes instead of their sum.
    feature_map : callable, optional
        The ζ of (13.20) and (13.21), such as ``np.log``, applied to the continuous columns. The
        constant feature is exempt.
    scale : bool, default=True
        Learn on standardised columns, starting from the mean target.
    fit_intercept : bool, default=True
        Whether to add the constant feature.
    random_state : int, RandomState or None, default=0
        Seeds the shuffling.
    verbose : bool, default=False
        Show a progress bar.

    Attributes
    ----------
    coef_ : ndarray
        One weight for each of ``terms_``, in the user's units.
    intercept_ : float
        The weight of the constant feature.
    learning_curve_, steps_ : ndarray
        The mean squared error met in each cycle, and the step used.
    n_iter_ : int
        The number of cycles so far.

    Examples
    --------
    >>> x = np.arange(1000.0, 1100.0)
    >>> DeltaRuleRegressor().fit(x[:, None], 2 * x + 1).predict([[1050]]).round(6)
    array([2101.])
    """

    def __init__(
        self,
        *,
        step_size: float | str = "auto",
        mode: str = "incremental",
        schedule: str = "auto",
        decay: float = 0.1,
        max_cycles: int = 1000,
        tol: float | None = 1e-4,
        shuffle: bool = True,
        normalise: bool = False,
        average: bool = True,
        feature_map: Callable[[Floats], Floats] | None = None,
        scale: bool = True,
        fit_intercept: bool = True,
        random_state: Any = 0,
        verbose: bool = False,
    ) -> None:
        self.step_size = step_size
        self.mode = mode
        self.schedule = schedule
        self.decay = decay
        self.max_cycles = max_cycles
        self.tol = tol
        self.shuffle = shuffle
        self.normalise = normalise
        self.average = average
        self.feature_map = feature_map
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.verbose = verbose

    def _improve(self, lesson: Lesson, values: Any, earlier: Encoding | None, once: bool) -> Floats:
        if earlier is None:
            weights = np.zeros(self.encoding_.width)
            if self.scale and self.fit_intercept:
                weights[0] = lesson.targets @ lesson.shares / lesson.shares.sum()
        else:
            weights = self.encoding_.to_weights(self._model, earlier)
        unit = float(max(lesson.targets.max(), -lesson.targets.min())) or 1.0
        encoding = self.encoding_
        if isinstance(values, np.ndarray):
            sweep = partial(table_pass, values, encoding.scaling, encoding.slots, encoding.constant)
        else:
            sweep = partial(delta_pass, lesson.features(slice(None)))
        return self._learn(lesson._replace(unit=unit, sweep=sweep), weights, once=once)

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Continue from the current model with one cycle over these examples, in their order."""
        target = self._plain_example(X, y, sample_weight)
        if target is None or not self._learn_one(X, target):
            return super().partial_fit(X, y, sample_weight)
        return self

    def _learn_one(self, row: Floats, target: float) -> bool:
        """Take one example in a single compiled call, if the settings and the example allow it."""
        encoding, step = self.encoding_, self.step_size
        automatic = step == "auto"
        if not (
            (automatic or (isinstance(step, float) and step > 0))
            and self.mode == "incremental"
            and self.schedule in ("auto", "constant", "adaptive")
            and self.feature_map is None
            and not encoding.saw_sparse
            and self._model.flags.writeable
        ):
            return False
        step = automatic_gain(1 + row.shape[1], self.n_seen_ + 1) if automatic else step
        error, step = learn_one(
            row, target, self._model, *encoding.state(), step, automatic, self._rule()
        )
        if step == 0:
            return False
        self.n_seen_ += 1
        self.n_iter_ += 1
        self._curve, self._unit, self.steps_ = ONE, error, np.array([step])
        return True

    def _mapped(self, values: Any) -> Any:
        """Apply ζ (13.20) to the continuous attributes."""
        if self.feature_map is None:
            return values
        mapped = values.copy()
        with np.errstate(all="ignore"):
            if not isinstance(values, np.ndarray):
                mapped.data = np.asarray(self.feature_map(mapped.data), dtype=np.float64)
                if self.feature_map(np.zeros(1))[0] != 0 or not np.isfinite(mapped.data).all():
                    raise ValueError("On sparse input, feature_map must be finite and keep 0 at 0.")
                return mapped
            for j, attribute in enumerate(self.schema_.attributes):
                if attribute.kind != "continuous":
                    continue
                known = ~np.isnan(values[:, j])
                mapped[known, j] = self.feature_map(values[known, j])
                if (bad := known & ~np.isfinite(mapped[:, j])).any():
                    raise ValueError(
                        f"feature_map is not finite at {values[bad.argmax(), j]:g}, in column "
                        f"{attribute.name!r}, row {bad.argmax()}. Shift it or use another map."
                    )
        return frozen(mapped)
