"""The model tree: tests that divide the domain, and a linear model for each part."""

from collections.abc import Callable
from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats, Ints, frozen
from approx_lib.core.estimator import check_choice, check_number
from approx_lib.core.examples import Examples
from approx_lib.core.work import blocks
from approx_lib.trees.base import UNLIMITED, SingleTree, as_shares, least_leaf
from approx_lib.trees.criteria import CRITERIA
from approx_lib.trees.grow import place_thresholds
from approx_lib.trees.learner import CHILD_TERMS, PATIENCE, Forest, Learner, standardise
from approx_lib.trees.models import evaluate
from approx_lib.trees.reading import ReadableModelTree
from approx_lib.trees.simplify import shorten_leaves
from approx_lib.trees.smooth import outer_bounds, prune_and_smooth, widen_bounds
from approx_lib.trees.split import Settings, Taste

M5_PRIME: dict[str, Any] = {
    "criterion": "spread",
    "leaf_model": "least_squares",
    "min_samples_leaf": 2,
    "min_spread": 0.05,
    "stop_at_zero_gain": True,
    "max_bins": None,
    "smoothing": "lecture",
    "extrapolation": None,
}
"""The parameters of ``ModelTreeRegressor`` that give the lecture's method."""

TASTES = (Taste(), Taste(balance=0.6, trend=0.5, partner=0.85), Taste(balance=0.3, trend=0.0))
"""Greedy growth can go wrong at its first test, so it is tried with each of these."""
RARE_LEAF = 5.0
CELLS_FOR_ATTEMPTS = 200_000


class ModelTreeRegressor(RegressorMixin, SingleTree, ReadableModelTree):
    """A tree with a linear model in each leaf, which prints as the formula that it computes.

    The defaults are chosen for accuracy. ``ModelTreeRegressor(**M5_PRIME)`` is the lecture's M5′.

    Parameters
    ----------
    criterion : {"residual", "spread"}, default="residual"
        Score a test by the squared residuals that a line on each side explains, or by the
        reduction in the target's standard deviation (13.42).
    leaf_model : {"ridge", "least_squares", "constant"}, default="ridge"
        The parent's model with a ridge correction and without its weak terms; an independent
        least-squares fit; or the mean.
    min_samples_leaf : float or "auto", default="auto"
        The least number of examples in a leaf; "auto" rises from 3 to 20 with the table's size,
        but lets five suffice if their test explains three quarters of a node's error.
    min_samples_split : float, default=0
        A node with fewer examples is a leaf.
    min_spread : float, default=0
        The threshold of (13.40), as a fraction of the standard deviation of all the targets.
    stop_at_zero_gain : bool, default=False
        Whether a node is a leaf when no test gains anything.
    max_depth : int or None, default=None
    max_bins : int or None, default=32
        Attributes are compared on at most this many thresholds each, and the winner's is then
        refined. None tries every threshold.
    trend_tests : bool, default=True
        Whether tests and formulas may use the trend, the prediction of one linear model for all
        the rows. Only ridge models under the residual criterion do.
    attempts : {1, 2, 3, "auto"}, default="auto"
        Grow this many trees, weighing the residual criterion differently, and keep the one of
        least estimated error. "auto" is 3 for ridge models on up to 200,000 cells, and otherwise 1.
    robust : bool, default=True
        Whether ridge models rein in up to four targets that lie absurdly far from the trend.
    pruning : {"estimate", "holdout", None}, default="estimate"
        Prune by the estimated error, on a third of the examples set aside, or not at all.
    smoothing : {"gain", "m5", "lecture", None}, default="gain"
        Blend a model with its parent's the more, the less the test between them gained; or with
        weights n and 15, for n examples; or by the two nodes' numbers of examples.
    extrapolation : float or None, default=0.1
        A leaf predicts within the range of its targets, widened each way by this fraction of it.
        None sets no bound.
    random_state : int, RandomState or None, default=0
        Chooses the examples set aside.

    Attributes
    ----------
    n_leaves_, n_nodes_, depth_ : int
    n_coefficients_ : int
        The intercepts, slopes and effects of labels in the printed model.
    feature_importances_ : ndarray
        Each attribute's share of the variance that tests and terms explain.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"x": np.arange(100.0)})
    >>> for rule in ModelTreeRegressor().fit(X, abs(np.arange(100) - 49.5)).rules():
    ...     print(rule)
    if x > 49.5: y = clip(-49.5 + x, -1.5, 51.5)
    if x <= 49.5: y = clip(49.5 - x, -1.5, 51.5)
    """

    def __init__(
        self,
        criterion: str = "residual",
        leaf_model: str = "ridge",
        min_samples_leaf: float | str = "auto",
        min_samples_split: float = 0,
        min_spread: float = 0.0,
        stop_at_zero_gain: bool = False,
        max_depth: int | None = None,
        max_bins: int | None = 32,
        trend_tests: bool = True,
        attempts: int | str = "auto",
        robust: bool = True,
        pruning: str | None = "estimate",
        smoothing: str | None = "gain",
        extrapolation: float | None = 0.1,
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.leaf_model = leaf_model
        self.min_samples_leaf = min_samples_leaf
        self.min_samples_split = min_samples_split
        self.min_spread = min_spread
        self.stop_at_zero_gain = stop_at_zero_gain
        self.max_depth = max_depth
        self.max_bins = max_bins
        self.trend_tests = trend_tests
        self.attempts = attempts
        self.robust = robust
        self.pruning = pruning
        self.smoothing = smoothing
        self.extrapolation = extrapolation
        self.random_state = random_state

    def predict(self, X: Any) -> Floats:
        """The value of each row under the model of the leaf that it reaches."""
        return self.predict_values(self._read(X))

    def predict_values(self, values: Floats) -> Floats:
        """``predict`` for a matrix that the table reader has already read."""
        return self._units[0] + self._units[1] * self._forest().predict(values)

    @property
    def feature_importances_(self) -> Floats:
        """Each attribute's share of the variance that tests and terms explain."""
        return as_shares(self._forest().importances())

    def _settings(self, examples: Examples) -> Settings:
        check_choice("criterion", self.criterion, ("residual", "spread"))
        check_choice("leaf_model", self.leaf_model, ("ridge", "least_squares", "constant"))
        check_choice("smoothing", self.smoothing, ("gain", "m5", "lecture", None))
        for switch in ("trend_tests", "robust", "stop_at_zero_gain"):
            check_choice(switch, getattr(self, switch), (True, False))
        check_number("min_samples_split", self.min_samples_split, 0)
        check_number("min_spread", self.min_spread, 0)
        check_number("extrapolation", self.extrapolation, 0, also=[None])
        hopeful = self.pruning != "estimate" or self.criterion == "spread"
        return Settings(
            CRITERIA[self.criterion],
            least_leaf(self.min_samples_leaf, examples, 12),
            rare_leaf=RARE_LEAF if self.min_samples_leaf == "auto" else np.inf,
            min_split=float(self.min_samples_split),
            min_spread=float(self.min_spread),
            stop_at_zero_gain=bool(self.stop_at_zero_gain),
            patience=UNLIMITED if hopeful else PATIENCE,
            **self._limits(),
        )

    def _grow(self, examples: Examples) -> None:
        settings = self._settings(examples)
        examples, centre, scale = standardise(examples)
        bounds = outer_bounds(examples, self.extrapolation or 0.0)
        ridge = self.leaf_model == "ridge"
        with_trend = bool(self.trend_tests) and ridge and self.criterion == "residual"
        learner = Learner(examples, self.leaf_model, with_trend, settings.max_bins)
        limits_on_terms = (len(learner.terms), len(learner.terms))
        if ridge:
            learner.fit_trend(shorten=True)
            if self.robust and learner.tame_outliers(examples, settings.min_leaf):
                learner.fit_trend(shorten=True)
            kept = int(np.count_nonzero(learner.features.trend[:-1]))
            limits_on_terms = (max(kept, CHILD_TERMS), CHILD_TERMS)
        trend, least = learner.features.trend if with_trend else None, np.inf
        for attempt, taste in enumerate(self._tastes(examples, with_trend)):
            grown = learner.grow(settings._replace(taste=taste), learner.terms, *limits_on_terms)
            candidate, error = prune_and_smooth(
                grown, self.criterion == "residual", self.pruning == "estimate", self.smoothing
            )
            if attempt == 0 or error < least * (1 - 1e-6):
                tree, least = candidate, error
                place_thresholds(tree, examples.values, learner.trend)
                if ridge:
                    shorten_leaves(tree, learner.work.columns, learner.room, trend)
        widen_bounds(tree.models, bounds, self.extrapolation)
        self.tree_, self.features_, self._units = tree, learner.features, (centre, scale)

    def _tastes(self, examples: Examples, with_trend: bool) -> list[Taste]:
        check_number("attempts", self.attempts, 1, len(TASTES), integer=True, also=["auto"])
        small = examples.weights.sum() * self.n_features_in_ <= CELLS_FOR_ATTEMPTS
        usual = len(TASTES) if small and self.leaf_model == "ridge" else 1
        count = usual if self.attempts == "auto" else int(self.attempts)
        tastes = TASTES[: count if self.criterion == "residual" else 1]
        return [taste if with_trend else taste._replace(trend=1.0) for taste in tastes]

    def _forest(self) -> Forest:
        return Forest(self.features_, self.tree_, np.zeros(1, dtype=np.int64))

    def _route(self, values: Floats) -> Ints:
        parts = [values[rows] for rows in blocks(len(values), 2**14)]
        return np.hstack([self.tree_.route(v, self.features_.of(v)[:, -1])[0] for v in parts])

    def _losses(self, examples: Examples) -> Callable[[Ints, Ints], Floats]:
        features = self.features_.of(examples.values)
        targets = (examples.targets - self._units[0]) / self._units[1]

        def losses(rows: Ints, nodes: Ints) -> Floats:
            predictions = np.zeros(len(rows))
            evaluate(frozen(self.tree_.models), nodes[None], features[rows], predictions)
            return (targets[rows] - predictions) ** 2

        return losses
