"""The delta rule for any learner that is linear in its weights, whatever its features are."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.features import Features
from approx_lib.core.work import blocks
from approx_lib.parametric.cycles import CycleSettings
from approx_lib.parametric.update import CAPPED, NORMALISED, PLAIN, delta_pass

BLOCK_CELLS = 50_000
PROBE = 1e-100
"""A step that measures errors and gains without moving the weights."""


class Lesson(NamedTuple):
    """Examples to learn from. Features are made a block at a time, and never all held at once."""

    features: Callable[[Any], Features]
    """The features of the given rows."""
    active: int
    """About how many features of an example are not zero."""
    targets: Floats
    shares: Floats
    """The sample weights."""
    unit: float = 1.0
    """The targets' rough spread. Errors are squared in this unit, so that they cannot overflow."""
    sweep: Callable[..., tuple[float, float, float]] | None = None
    """``delta_pass`` with its first argument bound to all the rows, where that needs no blocks."""


class Totals(NamedTuple):
    """What one pass over a lesson met: the means of error² and ‖φ‖², and the largest gain."""

    error: float
    norm: float
    gain: float


def automatic_gain(active: int, seen: int) -> float:
    """The more examples there are, the less each should count, or the weights never settle."""
    return min(0.5, 2 * (active / seen) ** 0.5)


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
        largest_gain = 0.0

        def cycle(current: Floats, step: float, order: Ints) -> float:
            nonlocal largest_gain
            totals = self._cycle(lesson, current, step, order)
            largest_gain = max(largest_gain, totals.gain)
            return totals.error

        if once:
            learnt, steps = weights.copy(), np.array([self._scheduled(step, self.n_iter_)])
            errors = np.array([cycle(learnt, steps[0], np.arange(count))])
        else:
            learnt, errors, steps = self._descend(cycle, weights, count, step, ceiling)
        self.n_iter_ += len(errors)
        self._curve, self._unit, self.steps_ = errors, lesson.unit, steps
        if largest_gain > 2 and self.step_size != "auto":
            self._check_stable(lesson, weights, learnt, errors)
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
        return automatic_gain(lesson.active, self.n_seen_) / reach, 1 / reach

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
        rule, squares, norms, gain = self._rule(), 0.0, 0.0, 0.0
        cells = BLOCK_CELLS if lesson.sweep is None else 200 * BLOCK_CELLS
        for block in blocks(len(order), max(cells // lesson.active, 256)):
            rows, how = order[block], (weights, changes, step, rule)
            if lesson.sweep is None:
                examples = (lesson.features(rows), lesson.targets[rows], lesson.shares[rows])
                met = self._update(lesson, *examples, *how)
            else:
                met = lesson.sweep(lesson.targets, lesson.shares, *how, lesson.unit, rows)
            squares, norms, gain = squares + met[0], norms + met[1], max(gain, met[2])
        total = (lesson.shares if len(order) == len(lesson.shares) else lesson.shares[order]).sum()
        return Totals(squares / total, norms / total, gain)

    def _rule(self) -> int:
        capped = self.step_size == "auto" and self.mode != "batch"
        return NORMALISED if self.normalise else CAPPED if capped else PLAIN

    def _update(self, lesson: Lesson, *arguments: Any) -> tuple[float, float, float]:
        return delta_pass(*arguments, lesson.unit)

    def _check_stable(self, lesson: Lesson, before: Floats, after: Floats, errors: Floats) -> None:
        """An update with a gain above 2 can overshoot: refuse the result if learning did."""
        everything = np.arange(len(lesson.targets))
        start, end = (self._cycle(lesson, w.copy(), PROBE, everything) for w in (before, after))
        if self.mode == "batch":  # With a stable step, no batch cycle raises the error.
            allowed = 1.000001 * (start.error if self._is_adaptive() else min(start.error, *errors))
        else:  # A few long examples among many may disturb the weights without harm.
            typical_gain = self.steps_[-1] * (1.0 if self.normalise else start.norm)
            typical_gain *= lesson.shares.mean()
            allowed = start.error * (0.999 if typical_gain > 2 else 2.0)
        if not end.error <= allowed + 1e-20 * start.error:
            raise self._diverged(0.5 * PROBE / start.gain)
