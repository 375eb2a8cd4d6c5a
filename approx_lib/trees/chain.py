"""One boosted sequence of model trees, and its error on a fold that it never learns from."""

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen
from approx_lib.core.examples import Examples
from approx_lib.trees.base import UNLIMITED, subset
from approx_lib.trees.criteria import LINES
from approx_lib.trees.grow import place_thresholds
from approx_lib.trees.learner import CHILD_TERMS, GROSS, PATIENCE, Forest, Learner
from approx_lib.trees.models import HIGH, LOW, evaluate, subtract_from_targets
from approx_lib.trees.nodes import Tree, join
from approx_lib.trees.prune import estimated_squared_errors, prune
from approx_lib.trees.smooth import prune_and_smooth, widen_bounds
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

    def __init__(
        self, examples: Examples, rows: Ints, held_out: Ints, settings: Settings, seed: list[int]
    ) -> None:
        self.values, self.rows, self.settings = examples.values, rows, settings
        self.rng, self.check = np.random.default_rng(seed), subset(examples, held_out)
        stump = self._prepare(subset(examples, rows))
        stump.models[0, [LOW, HIGH]] = examples.targets.min(), examples.targets.max()
        self.chances = np.sqrt(np.abs(stump.models[0, self.learner.terms]).round(6) + 0.01)
        self.check_features = self.learner.features.of(self.check.values)
        self.check_trend = self.check_features[:, -1].copy()
        # Gross errors among the examples held out must not decide when to stop, either.
        reach = GROSS * np.abs(self.learner.work.columns[RESIDUAL]).max() + 1e-4
        self.check.targets.clip(
            self.check_trend - reach, self.check_trend + reach, self.check.targets
        )
        self.solo = self._grow_solo(stump)
        self.solo_errors = self.check.targets - self._predict_held_out(self.solo)
        self.trees: list[Tree] = []
        self._add(stump, FIRST_STEP)

    @property
    def error(self) -> float:
        """The sum of squared errors on the examples held out."""
        return float(self.check.targets**2 @ self.check.weights)

    def extend(self, learning_rate: float) -> None:
        """Grow one more tree, with random attributes for its tests and terms."""
        learner = self.learner
        draws = self.rng.exponential(size=len(self.chances) + 1)
        terms = learner.terms[(draws[1:] / self.chances).argsort()]
        settings = self.settings._replace(seed=int(draws[0] * 1e6))
        tree = learner.grow(settings, terms, TERMS, TERMS)
        tree = prune(tree, estimated_squared_errors(tree.nodes))
        place_thresholds(tree, self.values, learner.trend, self.rows)
        self._add(tree, learning_rate)

    def forest(self, n_rounds: int, solo_share: float) -> Forest:
        """The chain as it was after so many rounds, blended with its solo tree."""
        tree, roots = join([self.solo, *self.trees[: n_rounds + 1]])
        tree.models[: roots[1]] *= solo_share
        tree.models[roots[1] :] *= 1 - solo_share
        return Forest(self.learner.features, tree, roots)

    def _prepare(self, examples: Examples) -> Tree:
        """Learn the features and the trend."""
        self.learner = Learner(examples, "ridge", True, BINS)
        stump = self.learner.fit_trend(shorten=False)
        if self.learner.tame_outliers(examples, self.settings.min_leaf):
            stump = self.learner.fit_trend(shorten=False)
        return self.learner.fit_trend(shorten=False) if self._limit_features() else stump

    def _grow_solo(self, stump: Tree) -> Tree:
        """One well-pruned tree, which beats boosting where the target is piecewise linear."""
        learner = self.learner
        settings = Settings(LINES, self.settings.min_leaf, UNLIMITED, BINS, patience=PATIENCE)
        tree = learner.grow(settings, learner.terms, len(learner.terms), CHILD_TERMS)
        tree, _ = prune_and_smooth(tree)
        place_thresholds(tree, self.values, learner.trend, self.rows)
        widen_bounds(tree.models, stump.models[0, [LOW, HIGH]], MARGIN)
        return tree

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
        self.check.targets[:] -= self._predict_held_out(tree)

    def _predict_held_out(self, tree: Tree) -> Floats:
        reached = tree.route(self.check.values, self.check_trend)
        predictions = np.zeros(len(self.check_trend))
        evaluate(frozen(tree.models), reached, self.check_features, predictions)
        return predictions
