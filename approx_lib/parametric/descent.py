"""The delta rule for any learner that is linear in its weights, whatever its features are."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.features import Features
from approx_lib.core.jit import Floats, Ints
from approx_lib.core.work import blocks
from approx_lib.parametric.cycles import CycleSettings
from approx_lib.parametric.update import CAPPED, NORMALISED, PLAIN, delta_pass

BLOCK_CELLS = 50_000


class Lesson(NamedTuple):
    """Examples to learn from. Features are made a block at a time, and never all held at once."""

    features: Callable[[Ints], Features]
    """The features of the given rows."""
    active: int
    """About how many features of an example are not zero."""
    targets: Floats
    shares: Floats
    """The sample weights."""
    unit: float = 1.0
    """The targets' rough spread. Errors are squared in this unit, so that they cannot overflow."""


class Totals(NamedTuple):
    """What one pass over a lesson met: the means of error² and ‖φ‖², and the largest gain."""

    error: float
    norm: float
    gain: float


class DeltaLearner(CycleSettings):
    """Runs (13.14) or (13.15) over a ``Lesson``: in cycles to fit, once for ``partial_fit``."""

    average = True
    normalise = False
    n_iter_: int
    n_seen_: int

    def partial_fit_errors(self: Any, X: Any, errors: Any, sample_weight: Any = None) -> Any:
        """Learn from examples labelled with f(x) - h(x), where h is the hypothesis as it is now.

        Such labels go stale with the first update, so they are turned into values at once. Before
        any learning, h is zero.
        """
        current: Any = self.predict(X) if self.__sklearn_is_fitted__() else 0.0
        if np.ndim(current) and np.shape(errors) != np.shape(current):
            raise ValueError(f"X has {len(current)} rows, but errors has shape {np.shape(errors)}.")
        return self.partial_fit(X, np.asarray(errors, dtype=float) + current, sample_weight)

    def _learn(self, lesson: Lesson, weights: Floats, *, once: bool = False) -> Floats:
        """The weights after learning; ``once`` continues earlier learning with a single cycle."""
        count = len(lesson.targets)
        if not once or not hasattr(self, "n_iter_"):
            self.n_iter_ = self.n_seen_ = 0
        self.n_seen_ += count
        step, ceiling = self._first_step(lesson, weights)
        gains = [0.0]

        def cycle(current: Floats, step: float, order: Ints) -> float:
            totals = self._cycle(lesson, current, step, order)
            gains[0] = max(gains[0], totals.gain)
            return totals.error

        if once:
            learnt, steps = weights.copy(), np.array([self._scheduled(step, self.n_iter_)])
            errors = np.array([cycle(learnt, steps[0], np.arange(count))])
        else:
            learnt, errors, steps = self._descend(cycle, weights, count, step, ceiling)
        if gains[0] > 2:
            self._check_stable(lesson, weights, learnt, errors, steps.max() / gains[0])
        self.n_iter_ += len(errors)
        self._curve, self._unit, self.steps_ = errors, lesson.unit, steps
        return learnt

    @property
    def learning_curve_(self) -> Floats:
        """The mean squared error met in each cycle of the last call, before each update."""
        return self._curve * self._unit * self._unit

    def _first_step(self, lesson: Lesson, weights: Floats) -> tuple[float, float]:
        """The step to start with, and the most that an adaptive one may grow to."""
        if self.step_size != "auto":
            return float(self.step_size), np.inf
        count = len(lesson.targets)
        sample = np.arange(0, count, 1 + count // 500 if self.mode != "batch" else 1)
        reach = max(self._pass(lesson, weights, weights, 0.0, sample).norm, 1e-300)
        if self.normalise:
            reach = 1.0
        if self.mode == "batch":
            return 1 / reach / (1 if self.average else lesson.shares.sum()), np.inf
        reach *= lesson.shares.mean()
        # The more examples there are, the less each should count, or the weights never settle.
        return min(0.5, 2 * (lesson.active / self.n_seen_) ** 0.5) / reach, 1 / reach

    def _cycle(self, lesson: Lesson, weights: Floats, step: float, order: Ints) -> Totals:
        if self.mode != "batch":
            return self._pass(lesson, weights, weights, step, order)
        changes, total = np.zeros_like(weights), lesson.shares.sum()
        totals = self._pass(lesson, weights, changes, step / total if self.average else step, order)
        weights += changes
        # Σ β‖φ‖² over the examples bounds the gain of the summed update in any direction.
        gain = step * (1.0 if self.normalise else totals.norm) * (1 if self.average else total)
        return totals._replace(gain=gain)

    def _pass(
        self, lesson: Lesson, weights: Floats, changes: Floats, step: float, order: Ints
    ) -> Totals:
        capped = self.step_size == "auto" and self.mode != "batch"
        rule = NORMALISED if self.normalise else CAPPED if capped else PLAIN
        squares = norms = gain = total = 0.0
        for block in blocks(len(order), max(BLOCK_CELLS // lesson.active, 256)):
            rows = order[block]
            shares = lesson.shares[rows]
            met = self._update(
                lesson,
                lesson.features(rows),
                lesson.targets[rows],
                shares,
                weights,
                changes,
                step,
                rule,
            )
            squares, norms, gain = squares + met[0], norms + met[1], max(gain, met[2])
            total += shares.sum()
        return Totals(squares / total, norms / total, gain)

    def _update(self, lesson: Lesson, *arguments: Any) -> tuple[float, float, float]:
        return delta_pass(*arguments, lesson.unit)

    def _check_stable(
        self, lesson: Lesson, before: Floats, after: Floats, errors: Floats, safe_step: float
    ) -> None:
        """A gain above 2 can overshoot: refuse the result if it did."""
        everything = np.arange(len(lesson.targets))
        start, end = (
            self._pass(lesson, w, np.zeros_like(w), 0.0, everything).error for w in (before, after)
        )
        # With a stable step a batch cycle never raises the error.
        steady = self.mode == "batch" and not self._is_adaptive()
        best = min(start, errors.min()) if steady else start
        if not end <= best * (1 + 1e-6) + 1e-20 * start:
            raise self._diverged(safe_step)
