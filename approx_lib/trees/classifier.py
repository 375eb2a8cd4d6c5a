"""A decision tree for classes, from the same grower as the model tree."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from scipy.special import betaincinv
from sklearn.base import ClassifierMixin

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import check_choice, check_number
from approx_lib.core.examples import Examples
from approx_lib.trees.base import SingleTree, as_shares, least_leaf
from approx_lib.trees.grow import grow_for_classes
from approx_lib.trees.printing import Names
from approx_lib.trees.prune import prune
from approx_lib.trees.reading import rule_frame
from approx_lib.trees.rules import Description, Rule, spell, walk
from approx_lib.trees.split import CRITERIA, Settings


class TreeClassifier(ClassifierMixin, SingleTree):
    """A pruned decision tree that tests nominal attributes as they are.

    Parameters
    ----------
    criterion : {"gini", "entropy"}, default="gini"
        The impurity that a test should reduce.
    nominal_tests : {"membership", "equality"}, default="membership"
        Whether a test may name a set of labels, or only one.
    min_samples_leaf : float, default=1
        The least number of examples, or total weight, in a leaf.
    max_depth : int or None, default=None
    max_bins : int or None, default=256
        Attributes are compared on at most this many thresholds each, and the winner's is then
        refined. None tries every threshold.
    pruning : {"estimate", "holdout", None}, default="estimate"
        Prune by a pessimistic estimate of the error, on a third of the examples set aside, or not
        at all. Tests that gain nothing are grown too, since those below them may.
    confidence : float, default=0.25
        A leaf's error rate is taken to be so high that no more mistakes than it made would occur
        with this probability. Smaller values prune more.
    random_state : int, RandomState or None, default=0
        Chooses the examples set aside.

    Attributes
    ----------
    classes_ : ndarray
    n_leaves_, n_nodes_, depth_ : int
    estimated_error_ : float
        The pessimistic estimate of the error rate.
    feature_importances_ : ndarray
        Each attribute's share of the impurity removed.

    Examples
    --------
    >>> X = pd.DataFrame({"sky": ["sun", "rain", "cloud", "snow"] * 5})
    >>> TreeClassifier().fit(X, X["sky"] == "sun").rules()[0].premise
    "sky == 'sun'"
    """

    _target = "labels"

    def __init__(
        self,
        criterion: str = "gini",
        nominal_tests: str = "membership",
        min_samples_leaf: float = 1,
        max_depth: int | None = None,
        max_bins: int | None = 256,
        pruning: str | None = "estimate",
        confidence: float = 0.25,
        random_state: Any = 0,
    ) -> None:
        self.criterion = criterion
        self.nominal_tests = nominal_tests
        self.min_samples_leaf = min_samples_leaf
        self.max_depth = max_depth
        self.max_bins = max_bins
        self.pruning = pruning
        self.confidence = confidence
        self.random_state = random_state

    def predict(self, X: Any) -> np.ndarray:
        """The commonest class in the leaf that each row reaches."""
        positions = self._predict_values(self._read(X))
        return self.classes_[positions]

    def predict_proba(self, X: Any) -> Floats:
        """The share of each of ``classes_`` in the leaf that each row reaches."""
        return self.proba_values(self._read(X))

    def _predict_values(self, values: Floats) -> Ints:
        """Positions in ``classes_``, for a matrix that the table reader has already read."""
        return self._winners[self._route(values)]

    def proba_values(self, values: Floats) -> Floats:
        """``predict_proba`` for a matrix that the table reader has already read."""
        counts = self.tree_.models[self._route(values)]
        return counts / counts.sum(axis=1, keepdims=True)

    def prune_by(self, errors: Floats) -> Self:
        """Prune by any measure that adds up over leaves, given for each of ``tree_.nodes``."""
        super().prune_by(errors)
        self._winners = self.tree_.models.argmax(axis=1)
        return self

    @property
    def estimated_error_(self) -> float:
        """The pessimistic estimate of the error rate."""
        leaves = self.tree_.nodes[self.tree_.leaves]
        return float(estimated_mistakes(leaves, self.confidence).sum() / leaves["weight"].sum())

    @property
    def feature_importances_(self) -> Floats:
        """Each attribute's share of the impurity removed."""
        tests = np.delete(self.tree_.nodes, self.tree_.leaves)
        return as_shares(np.bincount(tests["column"], tests["gain"].clip(0), self.n_features_in_))

    def to_frame(self) -> pd.DataFrame:
        """A row for each leaf: its rule, its size, its class and its mistakes."""
        return rule_frame(self.rules(), lambda r: {"class": r.prediction, "mistakes": r.error})

    def _grow(self, examples: Examples) -> None:
        check_choice("criterion", self.criterion, ("gini", "entropy"))
        check_choice("nominal_tests", self.nominal_tests, ("membership", "equality"))
        check_number("min_samples_leaf", self.min_samples_leaf, 0, above=True)
        check_number("confidence", self.confidence, 0, 0.5, above=True)
        self.classes_ = examples.classes
        settings = Settings(
            CRITERIA[self.criterion],
            least_leaf(self.min_samples_leaf, examples),
            equality_only=self.nominal_tests == "equality",
            **self._limits(),
        )
        tree = grow_for_classes(examples, settings)
        if self.pruning == "estimate":
            tree = prune(tree, estimated_mistakes(tree.nodes, self.confidence))
        self.tree_ = tree
        self._winners = self.tree_.models.argmax(axis=1)

    def _losses(self, examples: Examples) -> Callable[[Ints, Ints], Floats]:
        truths = pd.Index(self.classes_).get_indexer(examples.classes)[examples.targets]
        return lambda rows, nodes: self._winners[nodes] != truths[rows]

    def _describe(self, taken: Any = ()) -> Description:
        self._check_fitted()
        tree, attributes = self.tree_, self.schema_.attributes
        classes = tuple(pd.Series(self.classes_).tolist())
        target = Names([*self.schema_.names, *taken]).new(self.target_name_)
        facts, rules = tree.nodes[["left", "weight", "error"]].tolist(), []
        for k, path in walk(tree, attributes, self._has_missing, self._units):
            (left, weight, error), label = facts[k], classes[self._winners[k]]
            counts, conclusion = tree.models[k].round(9), f"{target} = {spell(label)}"
            shares = tree.models[k] / tree.models[k].sum()
            rules.append(Rule(k, not left, path, weight, error, label, conclusion, counts, shares))
        return Description(target, attributes, rules, classes)


def estimated_mistakes(nodes: Any, confidence: float) -> Floats:
    """The number of mistakes at the upper limit of a binomial confidence interval."""
    n, wrong = nodes["weight"], nodes["error"]
    return n * betaincinv(wrong + 1, n - wrong, 1 - confidence)
