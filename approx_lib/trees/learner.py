"""What one model tree and a boosted sequence of them share: features, root model, prediction."""

from functools import partial
from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen
from approx_lib.core.encoding import summarise
from approx_lib.core.examples import Examples
from approx_lib.core.work import blocks
from approx_lib.trees.criteria import LINES, N_SUMS
from approx_lib.trees.features import Features, blank_features, learn_features
from approx_lib.trees.grow import Grower
from approx_lib.trees.models import INTERCEPT, TREND, Recipe, evaluate, fit_level
from approx_lib.trees.moments import make_moments
from approx_lib.trees.nodes import Tree
from approx_lib.trees.screen import MAX_TERMS, screen
from approx_lib.trees.simplify import drop_terms, without_trend
from approx_lib.trees.split import Settings
from approx_lib.trees.workspace import TARGET, WEIGHT, make_workspace, rank, sign

CHILD_TERMS = 16
"""Below the root, a ridge model corrects at most this many slopes."""
PATIENCE = 2
"""From this depth on, a test that hardly beats chance is not grown only to be pruned."""
GROSS, FEW = 3.0, 5
"""A residual is gross if it is so many times the size of the few-th largest."""


class Forest(NamedTuple):
    """Trees on the same features, in one array, whose predictions add up."""

    features: Features
    tree: Tree
    roots: Ints

    def predict(self, values: Floats) -> Floats:
        """The standardised prediction for each row."""
        predictions = np.zeros(len(values))
        for rows in blocks(len(values), 2**17 // max(values.shape[1], len(self.roots))):
            features = self.features.of(values[rows])
            reached = self.tree.route(values[rows], features[:, -1], self.roots)
            evaluate(frozen(self.tree.models), reached, features, predictions[rows])
        return predictions

    def importances(self) -> Floats:
        """The sum of squares that each attribute explains, by its tests and by its terms."""
        nodes, leaves, trend = self.tree.nodes, self.tree.leaves, self.features.trend
        tests = np.delete(nodes, leaves)
        left, right = nodes[tests["left"]], nodes[tests["left"] + 1]
        between = (left["mean"] - right["mean"]) ** 2 * left["weight"] * right["weight"]
        explained = np.bincount(tests["column"], between / tests["weight"], len(trend))
        within = (nodes["spread"] ** 2 * nodes["weight"] - nodes["error"])[leaves].clip(0)
        slopes = without_trend(self.tree.models[leaves], trend)[:, :TREND]
        shares = _shares(slopes * self._deviations()[leaves, :-1])
        return explained[:-1] + explained[-1] * _shares(trend[:-1]) + within @ shares

    def _deviations(self) -> Floats:
        """Roughly, of each feature in each node: a test narrows it as much as it does the node."""
        nodes = self.tree.nodes
        deviations = np.ones((len(nodes), len(self.features.trend)))
        for depth in range(1, nodes["depth"].max() + 1):
            level = np.flatnonzero(nodes["depth"] == depth)
            parents = nodes["parent"][level]
            deviations[level] = deviations[parents]
            kept = nodes["weight"][level] / nodes["weight"][parents]
            deviations[level, nodes["column"][parents]] *= kept
        return deviations


def _shares(slopes: Floats) -> Floats:
    return slopes**2 / np.maximum((slopes**2).sum(axis=-1, keepdims=True), 1e-300)


def _largest(sizes: Floats, weights: Floats, place: int) -> float:
    """The size in the given place from the top, where a weight counts as so many examples."""
    top = np.argpartition(-sizes, min(place, len(sizes) - 1))[:place]
    top = top[np.argsort(-sizes[top])]
    reached = int(np.searchsorted(weights[top].cumsum(), place))
    return float(sizes[top[min(reached, len(top) - 1)]])


def standardise(examples: Examples) -> tuple[Examples, float, float]:
    """The examples with a target of mean 0 and deviation 1, and its former mean and deviation."""
    summary = summarise(examples.targets[:, None], examples.weights)
    centre, scale = float(summary.mean[0]), float(summary.deviation[0]) or 1.0
    return examples._replace(targets=(examples.targets - centre) / scale), centre, scale


class Learner:
    """A workspace with its features, on which any number of model trees can be grown."""

    def __init__(
        self, examples: Examples, leaf_model: str, trend_tests: bool, max_bins: int
    ) -> None:
        width = examples.values.shape[1]
        self.ridge = leaf_model == "ridge"
        self.work = make_workspace(examples, width + 3, trend_tests)
        if len(self.work.signatures):
            sign(self.work)
        if leaf_model == "constant":
            self.features = blank_features(width)
        else:
            self.features = learn_features(examples, self.work, self.ridge)
        self.terms = self._screened()
        self.room = make_moments(min(width, MAX_TERMS + CHILD_TERMS), len(self.work.columns))
        self.grower = Grower(self.work, width + 4, N_SUMS, max_bins)
        self.trend = np.zeros(len(examples.values))

    def fit_trend(self, shorten: bool) -> Tree:
        """Fit one linear model to all the examples, and offer its prediction to later trees."""
        stump = self.grow(Settings(LINES, 1.0, 0, 2), self.terms, len(self.terms), 0)
        if shorten:
            drop_terms(self.work.columns, stump.nodes, stump.leaves, stump.models, self.room)
        slopes, width = stump.models[0, :TREND], len(self.features.centre)
        self.features.trend[:] = [*slopes, stump.models[0, INTERCEPT]]
        self.work.columns[width] = slopes @ self.work.columns[:width] + self.features.trend[-1]
        # Rounding lets sums that are equal on paper share a rank.
        self.trend = self.work.columns[width].round(8)
        if len(self.work.ranks) > width:
            rank(self.trend, self.work.ranks[width])
        self.terms = self.terms[np.argsort(-np.abs(slopes[self.terms]).round(8), kind="stable")]
        return stump

    def tame_outliers(self, examples: Examples, min_leaf: float) -> bool:
        """Shrink the trend's gross residuals, and learn the features again if there are any.

        They are too few to earn a leaf, yet their squares would drown all that the rest can teach.
        """
        columns, few = self.work.columns, min(FEW, int(min_leaf))
        if columns[WEIGHT].sum() < 12 * FEW:
            return False
        residuals = columns[TARGET] - self.trend
        usual = _largest(np.abs(residuals), columns[WEIGHT], few)
        gross = np.flatnonzero(np.abs(residuals) > GROSS * usual + 1e-4)
        # Where the trend is at its most extreme and falls short, the target is merely curved.
        extreme = _largest(np.abs(self.trend), columns[WEIGHT], few) if len(gross) else 0.0
        gross = gross[self.trend[gross] * np.sign(residuals[gross]) <= extreme + 1e-6]
        if len(gross):
            columns[TARGET] = examples.targets
            columns[TARGET, gross] -= residuals[gross] - residuals[gross].clip(-usual, usual)
            self.features = learn_features(examples, self.work, shrink=True)
            self.terms = self._screened()
        return len(gross) > 0

    def _screened(self) -> Ints:
        return screen(self.work, np.flatnonzero(np.isfinite(self.features.scale)), self.ridge)

    def grow(self, settings: Settings, preferred: Ints, root_terms: int, child_terms: int) -> Tree:
        """Grow a tree on the targets now in the workspace."""
        with_partners = settings.criterion == LINES and settings.max_depth > 0
        recipe = Recipe(self.ridge, preferred, root_terms, child_terms, with_partners)
        fit = partial(fit_level, self.work.columns, recipe, self.room)
        return self.grower.grow(settings, fit)
