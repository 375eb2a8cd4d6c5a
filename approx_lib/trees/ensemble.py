"""Model trees boosted on cross-validation folds, which also say when to stop."""

from operator import methodcaller
from typing import Any, Self

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats
from approx_lib.core.estimator import TableEstimator, atomic, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.core.work import map_threads, progress
from approx_lib.trees.base import UNLIMITED, as_counts, as_shares, least_leaf
from approx_lib.trees.chain import BINS, Chain
from approx_lib.trees.criteria import LINES
from approx_lib.trees.learner import standardise
from approx_lib.trees.smooth import outer_bounds
from approx_lib.trees.split import Settings
from approx_lib.trees.workspace import deal

FOLDS = 6
MANY_ROWS, MANY_CELLS, MOST_HELD_OUT = 20_000, 4_000_000, 25_000
"""From this size on, two chains learn from a half each, and are checked on part of the other."""
COLUMN_SHARE, LEAST_COLUMNS = 0.5, 3
WAIT, TOLERANCE = 4, 0.002
"""Boosting stops when so many rounds have not cut the held-out error by this fraction, nor by
as much as three examples contribute."""
OVERSHOOT = 1.6
"""The mean of the chains overfits later than one does, so it keeps up to this many times the
rounds that were best for single chains."""
ROWS_FOR_THREADS = 500


def _solo_share(chains: list[Chain]) -> float:
    """How much of the solo trees to blend with the chains, judging by the folds held out."""
    along = across = 0.0
    for chain in chains:
        difference = (chain.check.targets - chain.solo_errors) * chain.check.weights
        along += difference @ chain.check.targets
        across += difference @ (chain.check.targets - chain.solo_errors)
    # A solo tree also steadies a single chain, which their mean does not need: discount that part.
    return float(np.clip(1.5 * along / across - 0.45, 0, 1)) if across > 1e-12 else 1.0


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
    max_depth : int or "auto", default="auto"
        "auto" rises from 3, below 256 examples, to 7.
    min_samples_leaf : float or "auto", default="auto"
        The least number of examples in a leaf; "auto" rises from 3 to 20 with the table's size.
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
        max_depth: int | str = "auto",
        min_samples_leaf: float | str = "auto",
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
        self.schema_, self.n_features_in_ = examples.schema, examples.values.shape[1]
        examples, centre, scale = standardise(as_counts(examples))
        chains = self._start_chains(examples, self._settings(examples))
        errors = [sum(chain.error for chain in chains)]
        extend = methodcaller("extend", self.learning_rate)
        tolerance = min(max(TOLERANCE, 3 / examples.weights.sum()), 0.05)
        for _ in progress(range(self.max_rounds), self.verbose, "rounds"):
            map_threads(extend, chains, self.n_jobs)
            errors.append(sum(chain.error for chain in chains))
            if min(errors[-WAIT:]) >= min(errors[:-WAIT], default=np.inf) * (1 - tolerance) - 1e-9:
                break
        best = np.argmax(np.array(errors) <= min(errors) * (1 + 1e-6) + 1e-9)
        self.n_rounds_ = min(int(OVERSHOOT * best), len(errors) - 1)
        checked = sum(chain.check.weights.sum() for chain in chains)
        self.validation_rmse_ = scale * np.sqrt(np.array(errors) / (checked or 1.0))
        share = _solo_share(chains)
        self.forests_ = [chain.forest(self.n_rounds_, share) for chain in chains]
        self._units, self._bounds = (centre, scale), outer_bounds(examples, 0.1)
        return self

    def predict(self, X: Any) -> Floats:
        """The mean of the chains' predictions, kept near the range of the training targets."""
        return self.predict_values(self._read(X))

    def predict_values(self, values: Floats) -> Floats:
        """``predict`` for a matrix that the table reader has already read."""
        n_jobs = self.n_jobs if len(values) >= ROWS_FOR_THREADS else None
        sums = map_threads(methodcaller("predict", values), self.forests_, n_jobs)
        return self._units[0] + self._units[1] * np.clip(sum(sums) / len(sums), *self._bounds)

    @property
    def feature_importances_(self) -> Floats:
        """Each attribute's share of the variance that tests and terms explain."""
        return as_shares(np.sum([forest.importances() for forest in self.forests_], axis=0))

    def _settings(self, examples: Examples) -> Settings:
        check_number("learning_rate", self.learning_rate, 0, 1, above=True)
        check_number("max_rounds", self.max_rounds, 0, integer=True)
        check_number("max_depth", self.max_depth, 0, integer=True, also=["auto"])
        share = max(COLUMN_SHARE, LEAST_COLUMNS / examples.values.shape[1])
        leaf = least_leaf(self.min_samples_leaf, examples, 6)
        automatic = min(max(int(np.log2(examples.weights.sum() / 16 + 1e-6)), 3), 7)
        depth = automatic if self.max_depth == "auto" else int(self.max_depth)
        return Settings(LINES, leaf, depth, BINS, column_share=share)

    def _start_chains(self, examples: Examples, settings: Settings) -> list[Chain]:
        seed = draw_seed(self.random_state, UNLIMITED)
        large = len(examples.values) >= MANY_ROWS and examples.values.size >= MANY_CELLS
        folds = deal(examples, 2 if large else FOLDS, seed)
        present = np.flatnonzero(np.bincount(folds)).tolist()

        def start(fold: int) -> Chain:
            inside = (folds == fold) & (len(present) > 1)
            held_out = np.flatnonzero(inside)
            held_out = held_out[:: 1 + len(held_out) // MOST_HELD_OUT].copy()
            return Chain(examples, np.flatnonzero(~inside), held_out, settings, [seed, fold])

        return map_threads(start, present, self.n_jobs)
