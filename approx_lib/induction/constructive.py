"""Trees that make their own attributes: hypothesis-driven constructive induction."""

from dataclasses import replace
from typing import Any, ClassVar

import numpy as np
from sklearn.base import ClassifierMixin, RegressorMixin

from approx_lib.core.compile import Floats
from approx_lib.induction.constructor import Constructor
from approx_lib.induction.evaluation import paired_standard_error
from approx_lib.induction.operators import ANY_TARGET, FOR_CLASSES
from approx_lib.induction.verification import Attributes, Verifier, folds_of
from approx_lib.trees import ModelTreeRegressor, TreeClassifier


class ConstructiveClassifier(ClassifierMixin, Constructor):
    """A decision tree that constructs its attributes, by the KIH algorithm of lecture 9.

    Each round learns a tree, lets the operators propose other attribute sets, and verifies the
    likeliest by learning again. The best set of all rounds is kept.

    Parameters
    ----------
    estimator : TreeClassifier, optional
        The learner. By default it splits by entropy.
    operators : sequence of str or callable
        ``"remove"``, ``"patterns"`` and ``"merge"`` read the tree, and ``"rules"`` a rule set.
        ``"equality"``, ``"count"``, ``"parity"``, ``"cartesian"``, ``"arithmetic"`` and
        ``"unit_free_arithmetic"`` read the data. Without ``"remove"`` every column stays.
    extra_operators : sequence of callable
        Operators of your own. Each gets a ``Situation`` and yields attribute sets, the most
        promising first.
    attributes : dict, optional
        Attributes that you know of, by name: a text for ``DataFrame.eval``, or a function from a
        frame to a value per row. They join the columns, and stay if they prove useful.
    criterion : {"mdl", "error", "pessimistic"}
        The bits that describe definitions, tree and classes, to which the tree is also pruned; the
        error on held-out examples; or a training error raised for every test and definition.
    cv : float, int or splitter
        For ``"error"``: the share of the secondary set, which no operator sees, or the folds.
    margin : float
        What longer definitions must gain: bits under MDL, or standard errors of held-out error.
    patience : int
        How many rounds in a row may fail to improve.
    rollback : bool
        After a round that fails, return to the best set and verify its next proposals.
    n_candidates, max_rounds : int
        How many proposals a round verifies by relearning, and how many rounds there may be.
    max_samples : int or None
        The search sees at most this many rows. The final tree learns from all.
    random_state : int, RandomState or None
        Decides the rows that are sampled or held out.
    n_jobs : int, optional
        How many joblib workers verify the candidates. The result does not depend on it.
    verbose : bool
        Show a progress bar over the rounds.

    Attributes
    ----------
    definitions_ : list of str
        The constructed attributes, in the original column names.
    attributes_ : tuple of Expression
        The best attribute set: the columns that were kept, and then the constructed ones. Every
        column is put back if cross-validation prefers the learner's own, larger tree.
    estimator_ : TreeClassifier
        The tree learnt from that set and all the examples.
    history_ : DataFrame
        A row per round: the winning operator, its score, what it added and removed, and more.
    best_round_ : int
        The row of ``history_`` with the best attribute set.
    classes_ : array
        The class labels.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.choice(list("rgb"), (100, 3)), columns=["hat", "coat", "scarf"])
    >>> ConstructiveClassifier().fit(X, X["hat"] == X["scarf"]).definitions_
    ['hat == scarf']
    """

    _operators, _criteria, _tree_class = (
        FOR_CLASSES,
        ("mdl", "error", "pessimistic"),
        TreeClassifier,
    )

    def __init__(
        self,
        estimator: Any = None,
        *,
        operators: Any = (
            "rules",
            "count",
            "parity",
            "equality",
            "remove",
            "patterns",
            "merge",
            "cartesian",
            "arithmetic",
        ),
        extra_operators: Any = (),
        attributes: Any = None,
        criterion: str = "mdl",
        cv: Any = 1 / 3,
        margin: float = 2.0,
        patience: int = 1,
        rollback: bool = True,
        n_candidates: int = 20,
        max_rounds: int = 12,
        max_samples: int | None = 20_000,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator, self.operators, self.extra_operators = estimator, operators, extra_operators
        self.attributes, self.criterion, self.cv, self.margin = attributes, criterion, cv, margin
        self.patience, self.rollback, self.n_candidates = patience, rollback, n_candidates
        self.max_rounds, self.max_samples = max_rounds, max_samples
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose

    def _learner(self) -> Any:
        if self.estimator is None and self.criterion == "mdl":
            return TreeClassifier(criterion="entropy", pruning=None)
        return super()._learner()

    def _reconsider(
        self, best: Attributes, columns: Attributes, verifier: Verifier, seed: int
    ) -> tuple[Attributes, Verifier]:
        """The shortest tree can be too short, above all for many classes.

        So it meets the learner's own tree, on all columns and the new ones, in cross-validation.
        """
        if self.criterion != "mdl":
            return best, verifier
        shortest = replace(verifier, folds=folds_of(verifier.examples, 5, seed))
        plain = replace(shortest, learner=super()._learner(), criterion="error")
        offered = tuple(dict.fromkeys((*columns, *best)))
        if not shortest.folds:
            return best, verifier
        short, long = shortest.losses(best), plain.losses(offered)
        weights = plain.held_out_weights
        # Where description length saw only noise, it takes strong evidence to overrule it.
        doubt = (1 if best else 3) * paired_standard_error(short, long, weights)
        if np.average(short - long, weights=weights) <= doubt:
            return best, verifier
        return offered, plain

    def predict(self, X: Any) -> Any:
        """The class of each row."""
        values = self._projected(X)
        return self.classes_[self.estimator_.predict_values(values)]

    def predict_proba(self, X: Any) -> Floats:
        """The share of each of ``classes_`` in the leaf that each row reaches."""
        values = self._projected(X)
        return self.estimator_.proba_values(values)


class ConstructiveRegressor(RegressorMixin, Constructor):
    """A model tree that constructs products, ratios and differences, by the KIH algorithm.

    Parameters
    ----------
    estimator : ModelTreeRegressor, optional
        The learner.
    operators : sequence of str or callable
        Any of ``"arithmetic"``, ``"unit_free_arithmetic"``, ``"remove"``, ``"patterns"`` and
        ``"merge"``. Without ``"remove"`` every column stays.
    criterion : {"error", "mdl"}
        The squared error on held-out examples, as a share of the target's variance; or the bits
        that describe definitions, tree and residuals.
    cv : int, float or splitter
        For ``"error"``: the folds, or the share of one secondary set, which no operator sees.
    margin : float
        What longer definitions must gain: standard errors of held-out error, or bits under MDL.
    extra_operators, attributes, patience, rollback, n_candidates, max_rounds, max_samples
        As for ``ConstructiveClassifier``.
    random_state, n_jobs, verbose
        Likewise.

    Attributes
    ----------
    estimator_ : ModelTreeRegressor
        The tree learnt from the best attribute set and all the examples.
    definitions_, attributes_, history_, best_round_
        As for ``ConstructiveClassifier``.

    Examples
    --------
    >>> import numpy as np, pandas as pd
    >>> rng = np.random.default_rng(0)
    >>> X = pd.DataFrame(rng.uniform(1, 9, (200, 3)), columns=["distance", "load", "time"])
    >>> ConstructiveRegressor().fit(X, X["distance"] / X["time"]).definitions_
    ['distance / time']
    """

    _target: ClassVar[Any] = "numbers"
    _operators, _criteria, _tree_class = ANY_TARGET, ("error", "mdl"), ModelTreeRegressor

    def __init__(
        self,
        estimator: Any = None,
        *,
        operators: Any = ("arithmetic", "remove"),
        extra_operators: Any = (),
        attributes: Any = None,
        criterion: str = "error",
        cv: Any = 5,
        margin: float = 2.0,
        patience: int = 1,
        rollback: bool = True,
        n_candidates: int = 6,
        max_rounds: int = 12,
        max_samples: int | None = 5000,
        random_state: Any = 0,
        n_jobs: int | None = None,
        verbose: bool = False,
    ) -> None:
        self.estimator, self.operators, self.extra_operators = estimator, operators, extra_operators
        self.attributes, self.criterion, self.cv, self.margin = attributes, criterion, cv, margin
        self.patience, self.rollback, self.n_candidates = patience, rollback, n_candidates
        self.max_rounds, self.max_samples = max_rounds, max_samples
        self.random_state, self.n_jobs, self.verbose = random_state, n_jobs, verbose

    def predict(self, X: Any) -> Floats:
        """The model tree's value for each row."""
        values = self._projected(X)
        return self.estimator_.predict_values(values)
