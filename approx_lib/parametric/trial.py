"""A trial run with held-out examples, which finds the steps to take and when to stop."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen
from approx_lib.core.examples import Examples
from approx_lib.core.work import progress
from approx_lib.parametric.descent import DeltaLearner, Lesson

FIRST_GAIN = 0.5
"""A gain is β‖φ‖²: the share of an example's error that its own update removes."""
CUT, MOST_CUTS = 1 / 3, 3
STAGE_ROWS, MOST_STAGES = 400, 32
HELD_SHARE, MOST_HELD, FEWEST_TO_HOLD_OUT = 0.2, 4000, 10


class Trial(NamedTuple):
    """The best weights, the step of each cycle that led to them, and the share of error left."""

    weights: Floats
    steps: Floats
    error_left: float


class TrialLearner(DeltaLearner):
    """For binary features so many that learning to the end would fit the noise."""

    def _try(self, lesson: Lesson, width: int, taught: Ints, held: Ints) -> Trial:
        """Learn from ``taught``, and cut the step whenever the error on ``held`` stops falling."""
        weights, step = np.zeros(width), FIRST_GAIN / lesson.active
        if len(held) == 0:
            return Trial(weights, np.full(min(self.max_cycles, 30), step), 0.0)
        first = lowest = self._pass(lesson, weights, weights, 0.0, held).error
        steps, cuts, was_stalled = [], 0, False
        for _ in progress(range(self.max_cycles), self.verbose, "trial cycles"):
            moved = weights.copy()
            self._taper(lesson, moved, step, taught)
            error = self._pass(lesson, moved, moved, 0.0, held).error
            stalled = not error < lowest * (1 - (self.tol or 0)) - 1e-6 * first
            if error < lowest or self.tol is None:
                weights, lowest = moved, error
                steps.append(step)
            # A long cycle tapers to small steps, so one cut that does not help settles the matter.
            is_over = cuts == MOST_CUTS or (was_stalled and len(taught) > 10 * STAGE_ROWS)
            if stalled and is_over and self.tol is not None:
                break
            if stalled and cuts < MOST_CUTS:
                step, cuts = step * CUT, cuts + 1
            was_stalled = stalled
        return Trial(weights, np.array(steps or [step]), lowest / (first or 1.0))

    def _taper(self, lesson: Lesson, weights: Floats, step: float, order: Ints) -> float:
        """One cycle whose step falls from twice ``step`` towards zero; its mean squared error.

        With a level step, the last few examples would leave their noise in the weights.
        """
        stages = np.array_split(order, min(max(len(order) // STAGE_ROWS, 1), MOST_STAGES))
        factors = 2 - (2 * np.arange(len(stages)) + 1) / len(stages)
        met = [self._cycle(lesson, weights, step * f, rows) for f, rows in zip(factors, stages)]
        return sum(totals.error for totals in met) / len(met)


def repeated(examples: Examples) -> Examples:
    """Small whole weights as that many copies of the row, which a sequential rule needs."""
    weights = examples.weights
    if not 1 < weights.mean() <= 10 or (weights % 1).any():
        return examples
    rows = np.repeat(np.arange(len(weights)), weights.astype(np.int64))
    parts = (examples.values[rows], examples.targets[rows], np.ones(len(rows)))
    return Examples(examples.schema, *map(frozen, parts))


def hold_out(positions: Floats, targets: Floats, rng: np.random.Generator) -> tuple[Ints, Any]:
    """A random order of the rows, and which to hold out. Neither depends on the order given."""
    count = len(positions)
    keys = targets / (np.abs(targets).max() or 1.0)
    for column, factor in zip(positions.T, rng.standard_normal(positions.shape[1:])):
        keys += factor * np.fmax(column, -1.0)
    rows = keys.argsort()
    # Copies of a row are held out together, or they would vouch for each other; many are parted.
    bundles = np.cumsum((np.diff(keys[rows], prepend=np.inf) != 0) | (np.arange(count) % 16 == 0))
    n_held = min(HELD_SHARE * bundles[-1], MOST_HELD) if bundles[-1] >= FEWEST_TO_HOLD_OUT else 0
    held = np.empty(count, dtype=bool)
    held[rows] = rng.permutation(bundles[-1])[bundles - 1] < n_held
    return rng.permutation(rows), held
