"""The linear approximator, trained by multiplicative updates."""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, frozen
from approx_lib.core.encoding import Encoding, add_rows
from approx_lib.core.estimator import check_number
from approx_lib.parametric.delta_rule import IterativeLinearRegressor
from approx_lib.parametric.descent import Lesson, automatic_gain
from approx_lib.parametric.multiplicative import exponentiated_pass, log_normaliser


class ExponentiatedGradientRegressor(IterativeLinearRegressor):
    """A linear hypothesis learnt by the multiplicative rule (13.22), (13.23).

    Each feature is doubled with its negative (13.24), so that positive weights can express either
    sign. Weights that start small stay small unless the data keep pushing them, which makes this
    rule learn from fewer examples than the delta rule when few of many features matter.

    Logarithms of the weights are stored, and the automatic step never multiplies a weight by more
    than e at once, so nothing overflows. The lecture's rule is ``scale=False, start_weight=1,
    shuffle=False, average=False, tol=None`` with a number for ``step_size``.

    Parameters
    ----------
    step_size, mode, schedule, decay, max_cycles, tol, shuffle, average
        As in ``DeltaRuleRegressor``.
    start_weight : float or "auto", default="auto"
        The weight that each doubled feature starts with. "auto" makes them add up to 0.5.
    total_weight : float, optional
        If given, rescale the weights to this sum U after every update. It must be at least the
        sum of the magnitudes of the weights sought (standardised ones, under ``scale``).
    scale : bool, default=True
        Learn on standardised columns and a standardised target.
    fit_intercept, random_state, verbose
        As in ``DeltaRuleRegressor``.

    Attributes
    ----------
    coef_, intercept_, learning_curve_, steps_, n_iter_
        As in ``DeltaRuleRegressor``. A coefficient is the difference of its two weights.

    Examples
    --------
    >>> X = np.random.default_rng(0).normal(size=(50, 3))
    >>> ExponentiatedGradientRegressor().fit(X, X @ [300.0, 1.0, -2.0]).coef_.round(3)
    array([300.,   1.,  -2.])
    """

    _logs: Floats
    _target_statistics: Floats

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
        average: bool = True,
        start_weight: float | str = "auto",
        total_weight: float | None = None,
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
        self.average = average
        self.start_weight = start_weight
        self.total_weight = total_weight
        self.scale = scale
        self.fit_intercept = fit_intercept
        self.random_state = random_state
        self.verbose = verbose

    def _improve(self, lesson: Lesson, values: Any, earlier: Encoding | None, once: bool) -> Floats:
        check_number("start_weight", self.start_weight, 0, above=True, also=("auto",))
        check_number("total_weight", self.total_weight, 0, above=True, also=(None,))
        encoding, logs = self.encoding_, np.zeros(self.encoding_.width)
        statistics = np.zeros((6, 1)) if earlier is None else self._target_statistics.copy()
        add_rows(statistics, frozen(lesson.targets[:, None]), lesson.shares)
        self._target_statistics = statistics
        if earlier is not None:
            logs[encoding.places_of(earlier)] = self._logs
        _, mean, deviation, low, high, _ = statistics[:, 0]
        origin, unit = (mean, deviation) if self.fit_intercept else (0.0, max(-low, high))
        origin, unit = (origin, unit or 1.0) if self.scale else (0.0, 1.0)
        automatic = self.start_weight == "auto"
        self._start = 0.25 / encoding.slots[0] if automatic else float(self.start_weight)
        self._used = encoding.used()[0 if encoding.constant else 1 :]
        standardised = lesson._replace(targets=(lesson.targets - origin) / unit)
        self._logs = self._learn(standardised, logs, once=once)
        self._unit = unit
        shift = log_normaliser(self._logs, self._used, self._start, self._total())
        weights = unit * (np.exp(shift + self._logs) - np.exp(shift - self._logs))
        weights[0] += origin
        return weights

    def _first_step(self, lesson: Lesson, weights: Floats) -> tuple[float, float]:
        step, ceiling = super()._first_step(lesson, weights)
        if self.step_size != "auto":
            return step, ceiling
        # The weights will grow to a sum near 1, however small the curvature is at the start.
        limit = 0.5 / lesson.shares.mean() if self.mode != "batch" else 0.5
        if self.mode == "batch" and not self.average:
            limit /= lesson.shares.sum()
        if self.mode != "batch":
            limit *= 2 * automatic_gain(lesson.active, self.n_seen_)
        return min(step, limit), ceiling

    def _update(self, lesson: Lesson, *arguments: Any) -> tuple[float, float, float]:
        return exponentiated_pass(*arguments, self._used, self._start, self._total())

    def _total(self) -> float:
        return float(self.total_weight or 0.0)
