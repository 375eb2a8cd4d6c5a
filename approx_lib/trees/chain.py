"""One boosted sequence of model trees, and its error on a fold that it never learns from."""

import numpy as np

from approx_lib.core.examples import Examples
from approx_lib.core.jit import Ints, frozen
from approx_lib.trees.base import subset
from approx_lib.trees.grow import place_thresholds
from approx_lib.trees.learner import Forest, Learner
from approx_lib.trees.models import HIGH, LOW, evaluate, subtract_from_targets
from approx_lib.trees.nodes import Tree, join
from approx_lib.trees.prune import estimated_squared_errors, prune
from approx_lib.trees.split import Settings
from approx_lib.trees.workspace import RESIDUAL, WEIGHT

BINS = 16
TERMS = 6
"""Each tree corrects this many slopes, drawn at random with a liking for the trend's strongest."""
FIRST_STEP = 0.4
"""The share of the trend that a chain starts from. The trees decide how far to follow it."""
TAIL = 3.5
"""Features stop at this many deviations from their mean, if the trend errs less that way."""
MARGIN = 0.1
"""Otherwise they stop this fraction of their range beyond it."""


class Chain:
    """Trees that each correct the sum of those before."""

    def __init__(self, examples: Examples, rows: Ints, held_out: Ints, seed: list[int]) -> None:
        self.values, self.rows = examples.values, rows
        self.learner = Learner(subset(examples, rows), "ridge", True, BINS)
        self.check = subset(examples, held_out)
        self.rng = np.random.default_rng(seed)
        self.trees: list[Tree] = []
        stump = self.learner.fit_trend(shorten=False)
        if self._limit_features():
            stump = self.learner.fit_trend(shorten=False)
        self.chances = np.sqrt(np.abs(stump.models[0, self.learner.terms]).round(6) + 0.01)
        self.check_features = self.learner.features.of(self.check.values)
        self.check_trend, targets = self.check_features[:, -1].copy(), self.check.targets.copy()
        stump.models[0, [LOW, HIGH]] = examples.targets.min(), examples.targets.max()
        self._add(stump, FIRST_STEP)
        self.trend_errors = targets + (self.check.targets - targets) / FIRST_STEP

    @property
    def error(self) -> float:
        """The sum of squared errors on the examples held out."""
        return float(self.check.targets**2 @ self.check.weights)

    def extend(self, settings: Settings, learning_rate: float) -> None:
        """Grow one more tree, with random attributes for its tests and terms."""
        learner = self.learner
        draws = self.rng.exponential(size=len(self.chances) + 1)
        terms = learner.terms[(draws[1:] / self.chances).argsort()]
        settings = settings._replace(seed=int(draws[0] * 1e6))
        tree = learner.grow(settings, terms, TERMS, TERMS)
        tree = prune(tree, estimated_squared_errors(tree.nodes))
        place_thresholds(tree, self.values, learner.trend, self.rows)
        self._add(tree, learning_rate)

    def forest(self, n_rounds: int, trend_share: float) -> Forest:
        """The chain as it was after so many rounds, blended with its trend alone."""
        tree, roots = join(self.trees[: n_rounds + 1])
        tree.models[0] *= 1 + trend_share * (1 / FIRST_STEP - 1)
        tree.models[1:] *= 1 - trend_share
        return Forest(self.learner.features, tree, roots)

    def _limit_features(self) -> bool:
        """Set the limits of the features, and say whether that changed any."""
        columns, features = self.learner.work.columns, self.learner.features
        inputs, residuals = columns[: len(features.centre)], columns[RESIDUAL].copy()
        for slope, column in zip(features.trend, inputs):
            residuals += slope * (column - column.clip(-TAIL, TAIL))
        errors = residuals**2 @ columns[WEIGHT], columns[RESIDUAL] ** 2 @ columns[WEIGHT]
        low, high = inputs.min(axis=1), inputs.max(axis=1)
        features.limits[:] = low - MARGIN * (high - low), high + MARGIN * (high - low)
        if cut := bool(errors[0] < errors[1] * (1 - 1e-6)):
            features.limits[:] = features.limits.clip(-TAIL, TAIL)
            inputs.clip(-TAIL, TAIL, out=inputs)
        return cut

    def _add(self, tree: Tree, step: float) -> None:
        """Append a tree, and take its predictions from the targets of both sets of examples."""
        tree.models[:] *= step
        self.trees.append(tree)
        subtract_from_targets(self.learner.work.columns, tree.nodes, tree.models)
        reached = tree.route(self.check.values, self.check_trend)
        predictions = np.zeros(len(self.check_trend))
        evaluate(frozen(tree.models), reached, self.check_features, predictions)
        self.check.targets[:] -= predictions
