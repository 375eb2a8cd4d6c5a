"""Choosing a subset of the attributes, around a learner or without one."""

from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor

from approx_lib.core.encoding import summarise
from approx_lib.core.estimator import atomic, check_choice, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.induction.coding import uneven
from approx_lib.induction.columns import Selector
from approx_lib.induction.directions import DeterminingSearch, SubsetSearch
from approx_lib.induction.evaluation import make_folds
from approx_lib.induction.judges import HeldOutJudge, Judge, TrainingSetJudge
from approx_lib.induction.linear_judge import LeastSquaresJudge, is_least_squares
from approx_lib.induction.table_judge import TableJudge

DEFAULT_BEAM = 5


class SubsetSelector(Selector):
    """Keep the smallest subset of the attributes that is as good as the best one found.

    Parameters
    ----------
    estimator : scikit-learn estimator, optional
        The learner, which gets a frame's columns with their dtypes. With None, seek the smallest
        subset that determines the class as well as all the attributes do.
    direction : {"backward", "forward", "beam", "exhaustive"}
        Remove attributes one at a time, or add them; or add them to each of the best few subsets;
        or try all subsets. A search that adds then removes what has become needless.
    cv : int, float, splitter or list of pairs
        The number of shuffled folds, or the share of the rows in one secondary set, or the folds.
    criterion : {"auto", "error", "pessimistic", "mdl"}
        Held-out loss ("auto": from probabilities, where the learner gives them) or error; or, on
        the training set, the pessimistic error of a classifier or the description length.
    scoring : str or callable, optional
        A scikit-learn score to use, fold by fold, in place of the held-out loss.
    margin : float
        A smaller subset wins if its loss is within this many paired standard errors of the lowest.
    tolerance : float
        With no learner: the further share of the examples that a subset may leave undetermined.
    patience : int or None
        How many rounds in a row may fail to improve.
    beam_width : int, optional
        How many subsets each round passes on: by default 5 for "beam", and otherwise 1.
    shortlist : float or None
        Where the first fold holds out 100 rows or more, only this share of a round's subsets, the
        best on that fold, go on to the other folds. None judges all of them in full.
    max_features : int, optional
        The largest subset allowed.
    n_jobs : int, optional
        How many hypotheses joblib learns at once, on whichever backend is active.
    random_state : int, optional
        Seeds the folds, and a learner that has no seed.
    verbose : bool
        Show a progress bar.

    Attributes
    ----------
    support_ : array of bool
        Which attributes are kept: at least one, and possibly all.
    history_ : DataFrame
        The leader of each round: its ``size``, ``attributes`` and ``error`` (by the criterion),
        how many subsets were ``judged``, and whether it is the one ``chosen``.

    Examples
    --------
    >>> bits = (np.arange(32)[:, None] >> np.arange(5)) & 1
    >>> SubsetSelector().fit(bits, bits[:, 3] ^ bits[:, 4]).get_support(indices=True).tolist()
    [3, 4]
    """

    def __init__(
        self,
        estimator: Any = None,
        *,
        direction: str = "backward",
        cv: Any = 5,
        criterion: str = "auto",
        scoring: Any = None,
        margin: float = 1.0,
        tolerance: float = 0.0,
        patience: int | None = 3,
        beam_width: int | None = None,
        shortlist: float | None = 0.25,
        max_features: int | None = None,
        n_jobs: int | None = None,
        random_state: Any = 0,
        verbose: bool = False,
    ):
        self.estimator = estimator
        self.direction = direction
        self.cv = cv
        self.criterion = criterion
        self.scoring = scoring
        self.margin = margin
        self.tolerance = tolerance
        self.patience = patience
        self.beam_width = beam_width
        self.shortlist = shortlist
        self.max_features = max_features
        self.n_jobs = n_jobs
        self.random_state = random_state
        self.verbose = verbose

    @property
    def _target(self) -> Any:  # type: ignore[override]
        return (
            "numbers" if self.estimator is not None and is_regressor(self.estimator) else "labels"
        )

    @atomic
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None
    ) -> "SubsetSelector":
        """Search. The rows of one of the ``groups`` are never on both sides of a fold."""
        self._check_parameters()
        examples = self._read_examples(X, y, sample_weight)
        names = self.schema_.names
        judge: Judge
        if self.estimator is None:
            judge = TableJudge(examples, self.criterion == "mdl", self.tolerance)
            usable = judge.usable
        else:
            judge = self._judge_of_learner(self._aligned(X), examples, groups)
            usable = tuple(range(len(names)))
        largest = min(self.max_features or len(usable), len(usable))
        search = SubsetSearch(judge, usable, largest, self.patience, self._beam, self.verbose)
        if isinstance(judge, TableJudge) and not judge.mdl:
            search = DeterminingSearch(judge, usable, largest, None, self._beam, self.verbose)
        ways = {"backward": search.backward, "exhaustive": search.exhaustive}
        outcome = ways.get(self.direction, search.forward)()
        chosen, rounds = outcome.state, [done for done in outcome.rounds if done.state]
        self.support_ = np.isin(np.arange(len(names)), chosen)
        self.history_ = pd.DataFrame(
            {
                "size": [len(done.state) for done in rounds],
                "attributes": [tuple(names[j] for j in done.state) for done in rounds],
                "error": [done.verdict.error for done in rounds],
                "judged": [done.n_judged for done in rounds],
                "chosen": [done is outcome.rounds[outcome.best] for done in rounds],
            }
        )
        return self

    def _check_parameters(self) -> None:
        check_choice("direction", self.direction, ["backward", "forward", "beam", "exhaustive"])
        if self.estimator is not None and not hasattr(self.estimator, "fit"):
            raise TypeError(f"estimator must be a learner or None; got {self.estimator!r}.")
        counts_mistakes = self.estimator is not None and self._target == "labels"
        criteria = ["auto", "error", "mdl"] + ["pessimistic"] * counts_mistakes
        check_choice("criterion, for this estimator,", self.criterion, criteria)
        held_out = self.estimator is not None and self.criterion in ("auto", "error")
        if self.scoring is not None and not held_out:
            raise ValueError("scoring needs an estimator, and criterion='auto'.")
        check_number("margin", self.margin, 0)
        check_number("tolerance", self.tolerance, 0, 1)
        check_number("patience", self.patience, 0, integer=True, also=[None])
        check_number("beam_width", self.beam_width, 1, integer=True, also=[None])
        check_number("shortlist", self.shortlist, 0, 1, above=True, also=[None])
        check_number("max_features", self.max_features, 1, integer=True, also=[None])

    @property
    def _beam(self) -> int:
        return self.beam_width or (DEFAULT_BEAM if self.direction == "beam" else 1)

    def _judge_of_learner(self, X: Any, examples: Examples, groups: Any) -> Judge:
        regression, weights = examples.classes is None, uneven(examples.weights)
        y = examples.targets if regression else examples.classes[examples.targets]
        seed = draw_seed(self.random_state)
        learner = clone(self.estimator)
        unset = [name for name, value in learner.get_params().items() if value is None]
        learner.set_params(**{name: seed for name in unset if name.endswith("random_state")})
        data = learner, X if examples.kept is None else X[examples.kept], y, weights, self.n_jobs
        if self.criterion in ("pessimistic", "mdl"):
            return TrainingSetJudge(*data, examples, self.criterion)
        folds = make_folds(self.cv, examples.targets, not regression, seed, groups, examples.kept)
        shortlist = None if self.direction == "exhaustive" else self.shortlist
        settings = self.scoring, self.criterion == "auto", shortlist, self._beam
        refitter = HeldOutJudge(*data, folds, *settings)
        judge: Judge = refitter
        if regression and self.scoring is None:
            judge.floor = 1e-18 * summarise(y[:, None], examples.weights).deviation[0] ** 2
            if is_least_squares(refitter, examples):
                judge = LeastSquaresJudge(refitter, examples)
        judge.margin = self.margin
        return judge
