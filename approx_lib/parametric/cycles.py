"""Learning in cycles: the order of the examples, the size of the step, and when to stop."""

import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import check_choice, check_number, draw_seed
from approx_lib.core.work import progress

Cycle = Callable[[Floats, float, Ints], float]
"""``cycle(weights, step, order)`` learns in place and returns the mean squared error it met."""

SETTLING = 0.8
# An error this far below the first one is an exact fit, up to rounding.
EXACT_FIT = 1e-22


class Pace(NamedTuple):
    """The factors that raise and cut an adaptive step, and the flat cycles that end learning."""

    growth: float
    cut: float
    span: int


class Descent(NamedTuple):
    """The final weights, and the error and step of each cycle."""

    weights: Floats
    errors: Floats
    steps: Floats


class CycleSettings:
    """The parameters of every learner that descends a gradient, and the loop that they control."""

    step_size: float | str
    mode: str
    schedule: str
    decay: float
    max_cycles: int
    tol: float | None
    shuffle: bool
    random_state: Any
    verbose: bool

    def _check_cycle_settings(self) -> None:
        check_number("step_size", self.step_size, 0, above=True, also=("auto",))
        check_choice("mode", self.mode, ("incremental", "batch"))
        check_choice("schedule", self.schedule, ("auto", "constant", "decay", "adaptive"))
        check_number("decay", self.decay, 0)
        check_number("max_cycles", self.max_cycles, 1, integer=True)
        check_number("tol", self.tol, 0, also=(None,))

    def _is_adaptive(self) -> bool:
        return self.schedule == "adaptive" or self.schedule == self.step_size == "auto"

    def _pace(self) -> Pace:
        # A batch cycle is a single update, so it takes more of them to show progress.
        return Pace(1.2, 0.5, 20) if self.mode == "batch" else Pace(1.2, 0.3, 3)

    def _scheduled(self, step: float, cycles_done: int) -> float:
        return step / (1 + self.decay * cycles_done) if self.schedule == "decay" else step

    def _descend(
        self, cycle: Cycle, weights: Floats, count: int, first_step: float, ceiling: float = np.inf
    ) -> Descent:
        """Repeat ``cycle`` over ``count`` examples: gradient descent, (13.3) and (13.4).

        An adaptive step grows, up to ``ceiling``, while successive cycles move the weights the same
        way. It is cut when they turn back, or when a cycle raises the error, which is then
        undone. Any other schedule stops at a blow-up, which the caller must report.
        """
        adaptive, step, order = self._is_adaptive(), first_step, np.arange(count)
        batch, (growth, cut, _) = self.mode == "batch", self._pace()
        shuffler = _shuffler(self.random_state) if self.shuffle and not batch else None
        errors: list[float] = []
        steps: list[float] = []
        fresh: list[float] = []  # without the cycles that were undone or repeated
        checked, last_move, ceiling = weights, None, max(ceiling, first_step)
        for done in progress(range(self.max_cycles), self.verbose, "cycles"):
            if shuffler:
                shuffler.shuffle(order)
            moved, used = weights.copy(), self._scheduled(step, done)
            error = cycle(moved, used, order)
            last = errors[-1] if errors else np.inf
            if adaptive and not error <= last * (1 + 1e-9 if batch else 4):
                weights, step, last_move = checked, min([step, *steps[-1:]]) * cut, None
                errors.append(last)
                steps.append(used)
                continue
            errors.append(error)
            steps.append(used)
            move = np.subtract(moved, weights)
            checked, weights = weights, moved
            if not error <= 1e12 * errors[0] + 1e-300:
                break
            # While the error is collapsing, a large step does no harm, however it zigzags.
            collapsing = not batch and done > 1 and error < 0.6 * errors[max(1, done - 20)]
            if adaptive and last_move is not None:
                if collapsing or not _opposed(move, last_move):
                    step = min(step * growth, ceiling)
                else:
                    # Noise from single examples turned the weights back, and would do so again.
                    step, ceiling = step * cut, ceiling if batch else step * SETTLING
            if last_move is not None:
                fresh.append(error)
            if fresh and (self._has_settled(fresh) or self._is_exact(errors)):
                break
            last_move = move
        else:
            if self.tol is not None:
                warnings.warn(
                    f"The error was still changing after max_cycles={self.max_cycles}. Raise "
                    "max_cycles or tol, or set tol=None to run a fixed number of cycles.",
                    ConvergenceWarning,
                    stacklevel=4,
                )
        # A batch cycle measures the weights it starts from, so the last move is still unchecked.
        if adaptive and batch and not cycle(weights.copy(), 0.0, order) <= errors[-1]:
            weights = checked
        return Descent(weights, np.array(errors), np.array(steps))

    def _has_settled(self, errors: list[float]) -> bool:
        if self.tol is None:
            return False
        span = self._pace().span
        recent = errors[-span:]
        return len(recent) == span and max(recent) - min(recent) <= self.tol * recent[-1]

    def _is_exact(self, errors: list[float]) -> bool:
        return self.tol is not None and errors[-1] <= EXACT_FIT * errors[0]

    def _diverged(self, safe_step: float) -> ValueError:
        return ValueError(
            f"Learning diverged: step_size={self.step_size} is too large for these features. "
            f"step_size={safe_step:.2g} is safe, and step_size='auto' chooses one."
        )


def _shuffler(random_state: Any) -> np.random.Generator:
    is_seed = isinstance(random_state, int)
    return np.random.default_rng(random_state if is_seed else draw_seed(random_state))


def _opposed(move: Floats, last_move: Floats) -> bool:
    return bool(move @ (last_move / (np.abs(last_move).max() or 1.0)) < 0)
