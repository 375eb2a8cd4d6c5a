"""Model trees boosted on cross-validation folds, which also say when to stop."""

from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.checks import check_number
from approx_lib.core.estimator import TableEstimator, atomic
from approx_lib.core.examples import Examples
from approx_lib.core.jit import Floats, frozen
from approx_lib.core.work import map_threads, progress
from approx_lib.trees.base import UNLIMITED, as_counts, as_shares, draw_seed, subset
from approx_lib.trees.criteria import LINES
from approx_lib.trees.grow import place_thresholds
from approx_lib.trees.learner import Forest, Learner, standardise
from approx_lib.trees.models import evaluate
from approx_lib.trees.nodes import Tree, join
from approx_lib.trees.prune import charges, estimated_squared_errors, least_errors
from approx_lib.trees.smooth import outer_bounds
from approx_lib.trees.split import Settings
from approx_lib.trees.workspace import TARGET, deal

FOLDS = 6
MANY_ROWS = 200_000
"""From this size on, two chains learn from a half each, and are checked on part of the other."""
TERMS = 4
COLUMN_SHARE, LEAST_COLUMNS = 0.5, 3
WAIT, TOLERANCE = 5, 0.002
"""Boosting stops when so many rounds have not cut the held-out error by this fraction."""
R0 = 1.0
INM = 0.1
EA, EB = 0.0, 0.5
PW = 0.5
BINS = 32
PAT, MG = 2, 0.0
TT = True
OV = 1.0
DEP = 0


class Chain:
    """Trees that each correct the sum of those before, and that sum's errors on a held-out fold."""

    def __init__(self, examples: Examples, held_out: np.ndarray, seed: list[int]) -> None:
        self.values, self.rows = examples.values, np.flatnonzero(~held_out)
        self.learner = Learner(subset(examples, self.rows), "ridge", trend_tests=TT)
        self.check = subset(examples, np.flatnonzero(held_out))
        self.rng = np.random.default_rng(seed)
        self.trees: list[Tree] = []
        features = self.learner.work.columns[: examples.values.shape[1]]
        low, high = features.min(axis=1), features.max(axis=1)
        self.learner.features.limits[:] = low - INM * (high - low), high + INM * (high - low)
        self.error = self._add(self.learner.fit_trend(shorten=False), R0)

    def extend(self, settings: Settings, learning_rate: float) -> None:
        """Grow one more tree, with random attributes for its tests and terms."""
        learner = self.learner
        chances = (np.abs(learner.features.trend[learner.terms]).round(6) + 0.01) ** PW
        terms = learner.terms[np.argsort(self.rng.exponential(size=len(chances)) / chances)]
        settings = settings._replace(seed=int(self.rng.integers(UNLIMITED)))
        tree = learner.grow(settings, terms, TERMS, TERMS)
        errors = estimated_squared_errors(tree.nodes)
        tree = tree.cut(least_errors(tree, errors, charges(tree.nodes, EA, EB)) == errors)
        place_thresholds(tree, self.values, learner.trend, self.rows)
        self.error = self._add(tree, learning_rate)

    def _add(self, tree: Tree, step: float) -> float:
        tree.models[:] *= step
        self.trees.append(tree)
        columns, leaves = self.learner.work.columns, tree.leaves
        leaves = leaves[np.argsort(tree.nodes["start"][leaves])]
        reached = np.repeat(leaves, (tree.nodes["stop"] - tree.nodes["start"])[leaves])
        predictions = np.zeros(len(reached))
        evaluate(frozen(tree.models), reached[None], columns[:-4].T, predictions)
        columns[TARGET] -= predictions
        forest = Forest(self.learner.features, tree, np.zeros(1, dtype=np.int64))
        self.check.targets[:] -= forest.predict(self.check.values)
        return float(self.check.targets**2 @ self.check.weights)


class ModelTreeEnsembleRegressor(RegressorMixin, TableEstimator):
    """Boosted model trees that choose their own number.

    Each of several chains leaves out one fold of the examples, starts from a linear model, and
    adds a small model tree for its residuals in every round. The rounds stop when the error on the
    folds left out no longer falls. The prediction is the mean of the chains'.

    Parameters
    ----------
    learning_rate : float, default=0.3
        The fraction of each tree's prediction that is added.
    max_rounds : int, default=300
    max_depth : int, default=6
    min_samples_leaf : float, default=10
    random_state : int, RandomState or None, default=0
        Chooses the folds, and the attributes that each tree may use.
    n_jobs : int or None, default=None
        Threads. The result does not depend on their number.
    verbose : bool, default=False
        Whether to show a progress bar.

    Attributes
    ----------
    n_rounds_ : int
        The number of trees kept in each chain, after its linear model.
    validation_rmse_ : ndarray
        The error of single chains on their held-out folds, after 0, 1, ... rounds.
    feature_importances_ : ndarray
        Each attribute's share of the variance that tests and terms explain.

    Examples
    --------
    >>> X = np.random.default_rng(0).uniform(-2, 2, size=(600, 2))
    >>> y = np.sin(2 * X[:, 0]) * X[:, 1]
    >>> ModelTreeEnsembleRegressor().fit(X[:500], y[:500]).score(X[500:], y[500:]) > 0.98
    True
    """

    def __init__(
        self,
        learning_rate: float = 0.3,
        max_rounds: int = 300,
        max_depth: int = 6,
        min_samples_leaf: float = 10,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.learning_rate = learning_rate
        self.max_rounds = max_rounds
        self.max_depth = max_depth
        self.min_samples_leaf = min_samples_leaf
        self.random_state = random_state
        self.n_jobs = n_jobs
        self.verbose = verbose

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Boost until the held-out error stops falling."""
        return self.fit_examples(self._read_examples(X, y, sample_weight))

    @atomic
    def fit_examples(self, examples: Examples) -> Self:
        """Fit to a table that ``approx_lib.core.examples.read_examples`` has already read."""
        settings = self._settings(examples.values.shape[1])
        self.schema_, self.n_features_in_ = examples.schema, examples.values.shape[1]
        examples, centre, scale = standardise(as_counts(examples))
        chains = self._start_chains(examples)
        errors = [sum(chain.error for chain in chains)]
        for _ in progress(range(self.max_rounds), self.verbose, "rounds"):
            map_threads(
                lambda chain: chain.extend(settings, self.learning_rate), chains, self.n_jobs
            )
            errors.append(sum(chain.error for chain in chains))
            if (
                len(errors) > WAIT
                and min(errors[-WAIT:]) >= min(errors[:-WAIT]) * (1 - TOLERANCE) - 1e-12
            ):
                break
        self.n_rounds_ = min(
            len(errors) - 1,
            int(OV * np.argmax(np.array(errors) <= min(errors) * (1 + 1e-6) + 1e-12)),
        )
        checked = sum(chain.check.weights.sum() for chain in chains)
        self.validation_rmse_ = scale * np.sqrt(np.array(errors) / (checked or 1.0))
        self.forests_ = [
            Forest(chain.learner.features, *join(chain.trees[: self.n_rounds_ + 1]))
            for chain in chains
        ]
        self._units, self._bounds = (centre, scale), outer_bounds(examples, 0.1)
        return self

    def predict(self, X: Any) -> Floats:
        """The mean of the chains' predictions, kept near the range of the training targets."""
        return self.predict_values(self._read(X))

    def predict_values(self, values: Floats) -> Floats:
        """``predict`` for a matrix that the table reader has already read."""
        sums = map_threads(
            lambda forest: forest.predict(values),
            self.forests_,
            self.n_jobs if len(values) > 500 else None,
        )
        return self._units[0] + self._units[1] * np.clip(sum(sums) / len(sums), *self._bounds)

    @property
    def feature_importances_(self) -> Floats:
        """Each attribute's share of the variance that tests and terms explain."""
        return as_shares(np.sum([forest.importances() for forest in self.forests_], axis=0))

    def _settings(self, width: int) -> Settings:
        check_number("learning_rate", self.learning_rate, 0, 1, above=True)
        check_number("max_rounds", self.max_rounds, 0, integer=True)
        check_number("max_depth", self.max_depth, 0, integer=True)
        check_number("min_samples_leaf", self.min_samples_leaf, 0, above=True)
        share = max(COLUMN_SHARE, LEAST_COLUMNS / width)
        leaf, depth = float(self.min_samples_leaf), int(self.max_depth)
        return Settings(LINES, leaf, depth, BINS, patience=PAT, min_gain=MG, column_share=share)

    def _start_chains(self, examples: Examples) -> list[Chain]:
        seed = draw_seed(self.random_state)
        folds = deal(examples, 2 if len(examples.targets) >= MANY_ROWS else FOLDS, seed)
        held_out = [folds == fold for fold in np.unique(folds)]
        if len(held_out) == 1:
            held_out = [~held_out[0]]
        return map_threads(
            lambda k: Chain(examples, held_out[k], [seed, k]), range(len(held_out)), self.n_jobs
        )
