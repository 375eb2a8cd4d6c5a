"""Choosing a subset of the attributes, around a learner or without one."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from math import comb, log10
from typing import Any, Self

import numpy as np
import pandas as pd
from sklearn.base import clone, is_regressor

from approx_lib.core.estimator import atomic, check_choice, check_memory, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.induction.dependence.coding import (
    code_table,
    refuse_ambiguous_weights,
    with_its_kind,
)
from approx_lib.induction.dependence.transformers import ColumnSelector
from approx_lib.induction.evaluation import Verdict, make_folds, take_rows
from approx_lib.induction.search import Outcome, greedy_search
from approx_lib.induction.selection.judges import (
    HeldOutJudge,
    Judge,
    LeastSquaresJudge,
    Subset,
    TableJudge,
    TrainingSetJudge,
)

DEFAULT_BEAM = 5
MOST_SUBSETS = {True: 2**20, False: 2**16}
"""The limit of exhaustive search where a subset is cheap to judge, and where it is relearnt."""
SPARE_WORK = 10**8
"""The subsets times examples spent on looking for a smaller subset that determines the class."""


@dataclass
class SubsetSearch:
    """The ways to the best subset of ``usable`` that has at most ``largest`` attributes."""

    judge: Judge
    usable: Subset
    largest: int
    patience: int | None
    beam_width: int
    verbose: bool

    def backward(self, start: Subset) -> Outcome:
        """Remove one attribute in each round."""
        return self._run(start, self._smaller, self._choose)

    def forward(self) -> Outcome:
        """Start from none and add one in each round; then remove what later ones made needless."""
        grown = self._run((), self._larger, self._choose)
        # The first search's lowest error stays the yardstick, so that two margins do not add up.
        lowest = min((done.verdict for done in grown.rounds), key=lambda verdict: verdict.error)

        def choose(verdicts: list[Verdict]) -> int:
            return self.judge.choose([*verdicts, lowest]) % len(verdicts)

        pruning = replace(self, patience=0, beam_width=1)
        return _joined(grown, pruning._run(grown.state, self._smaller, choose))

    def exhaustive(self) -> Outcome:
        """Judge every subset, size by size: a forward search whose beam holds them all."""
        count = self._count(self.largest)
        if count > (limit := MOST_SUBSETS[self.judge.is_cheap]):
            size = f"{count:,}" if count < 10**15 else f"about 1e{int(log10(count))}"
            raise ValueError(
                f"Exhaustive search of {len(self.usable)} attributes would judge {size} subsets, "
                f"over the limit of {limit:,}. Set max_features, or use direction='beam'."
            )
        return replace(self, patience=None, beam_width=count)._run((), self._larger, self._choose)

    def with_small_subsets_tried(self, greedy: Outcome, n_examples: int) -> Outcome:
        """``greedy``, or a smaller subset that determines the class, among all that time allows.

        Among many attributes every row is unique, and greedy search takes its first steps blind.
        """
        others = [tuple(k for k in self.usable if k != j) for j in greedy.state]
        if not any(map(self._is_enough, self.judge(others))):
            return greedy  # No subset can do without any of these.
        # A subset costs as much in calls as a pass over 2,000 examples does.
        affordable, size = SPARE_WORK / (n_examples + 2000), 0
        while size + 1 < len(greedy.state) and self._count(size + 1) <= affordable:
            size += 1
        smaller = replace(self, largest=size).exhaustive()
        is_better = self._is_enough(smaller.rounds[smaller.best].verdict)
        return _joined(greedy, smaller) if is_better else greedy

    def _count(self, largest: int) -> int:
        return sum(comb(len(self.usable), size) for size in range(1, largest + 1))

    def _is_enough(self, verdict: Verdict) -> bool:
        return isinstance(self.judge, TableJudge) and verdict.error <= self.judge.enough

    def _run(self, start: Subset, propose: Any, choose: Any) -> Outcome:
        return greedy_search(
            start,
            propose,
            self.judge,
            rank=self.judge.rank,
            choose=choose,
            patience=self.patience,
            beam_width=self.beam_width,
            verbose=self.verbose,
        )

    def _choose(self, verdicts: list[Verdict]) -> int:
        allowed = [k for k, verdict in enumerate(verdicts) if verdict.complexity <= self.largest]
        if not allowed:
            return len(verdicts) - 1
        return allowed[self.judge.choose([verdicts[k] for k in allowed])]

    def _larger(self, subset: Subset, verdict: Verdict) -> Iterator[Subset]:
        if self._is_enough(verdict):  # Then no larger subset can win, from this one or another.
            self.largest = min(self.largest, len(subset))
        if len(subset) < self.largest:
            yield from (tuple(sorted((*subset, j))) for j in self.usable if j not in subset)

    def _smaller(self, subset: Subset, _verdict: Verdict) -> Iterator[Subset]:
        if len(subset) > 1:
            yield from (subset[:k] + subset[k + 1 :] for k in reversed(range(len(subset))))


def _joined(first: Outcome, second: Outcome) -> Outcome:
    """Two searches as one; the second started from no attributes or from the best of the first."""
    best = len(first.rounds) + second.best - 1 if second.best else first.best
    return Outcome(first.rounds + second.rounds[1:], best)


@dataclass(eq=False, repr=False)
class SubsetSelector(ColumnSelector):
    """Keep the smallest subset of the attributes that is as good as the best one found.

    The search is ``greedy_search``, and the verdicts on subsets are in ``judges.py``.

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

    estimator: Any = None
    _: KW_ONLY
    direction: str = "backward"
    cv: Any = 5
    criterion: str = "auto"
    scoring: Any = None
    margin: float = 1.0
    tolerance: float = 0.0
    patience: int | None = 3
    beam_width: int | None = None
    shortlist: float | None = 0.25
    max_features: int | None = None
    n_jobs: int | None = None
    random_state: Any = 0
    verbose: bool = False

    @atomic
    def fit(
        self, X: Any, y: Any, sample_weight: Any = None, groups: Any = None, *, counts: Any = None
    ) -> Self:
        """Search. The rows of one of the ``groups`` are never on both sides of a fold."""
        self._check_parameters()
        if self.criterion in ("pessimistic", "mdl"):  # These weigh the number of examples.
            refuse_ambiguous_weights(sample_weight, counts)
        if self.estimator is None:
            y, self._target = with_its_kind(y)
        else:
            self._target = "numbers" if is_regressor(self.estimator) else "labels"
        examples = self._read_examples(X, y, sample_weight, counts)
        if self.estimator is None:
            outcome = self._search_the_table(examples)
        else:
            judge = self._judge_of_learner(self.schema_.aligned(X), examples, groups)
            everything = tuple(range(self.n_features_in_))
            outcome = self._follow_direction(self._search(judge, everything), everything)
        self._keep(outcome.state)
        rounds = [done for done in outcome.rounds if done.state]
        self.history_ = pd.DataFrame(
            {
                "size": [len(done.state) for done in rounds],
                "attributes": [tuple(self.schema_.names[j] for j in done.state) for done in rounds],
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
        counts_mistakes = self.estimator is not None and not is_regressor(self.estimator)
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

    def _search(self, judge: Judge, usable: Subset) -> SubsetSearch:
        largest = min(self.max_features or len(usable), len(usable))
        return SubsetSearch(judge, usable, largest, self.patience, self._beam, self.verbose)

    def _follow_direction(self, search: SubsetSearch, everything: Subset) -> Outcome:
        if self.direction == "backward":
            return search.backward(everything)
        return search.exhaustive() if self.direction == "exhaustive" else search.forward()

    def _search_the_table(self, examples: Examples) -> Outcome:
        judge = TableJudge(examples, self.criterion == "mdl", self.tolerance)
        search = self._search(judge, judge.usable)
        if judge.mdl or self.direction == "exhaustive":
            return self._follow_direction(search, judge.usable)
        # Removing an attribute never lowers a table's error, and adding one may take long to.
        search.patience = 0 if self.direction == "backward" else None
        greedy = self._follow_direction(search, judge.without_the_needless())
        return search.with_small_subsets_tried(greedy, len(examples.weights))

    def _judge_of_learner(self, X: Any, examples: Examples, groups: Any) -> Judge:
        seed, learner = draw_seed(self.random_state), clone(self.estimator)
        unset = [name for name, value in learner.get_params().items() if value is None]
        learner.set_params(**{name: seed for name in unset if name.endswith("random_state")})
        # A counted row is written out, so that its copies can fall into different folds.
        cure = "Pass them as sample_weight instead."
        check_memory(8.0 * examples.counts.sum() * X.shape[1], "The rows that counts repeat", cure)
        copies = np.zeros(len(X), dtype=np.int64)
        copies[slice(None) if examples.kept is None else examples.kept] = np.ceil(examples.counts)
        X, repeats = take_rows(X, np.arange(len(X)).repeat(copies)), copies[copies > 0]
        targets, weights = (
            examples.targets.repeat(repeats),
            (examples.weights / repeats).repeat(repeats),
        )
        y = targets if examples.classes is None else examples.classes[targets]
        data = (
            learner,
            X,
            y,
            None if np.allclose(weights, 1, atol=0, rtol=1e-12) else weights,
            self.n_jobs,
        )
        if self.criterion in ("pessimistic", "mdl"):
            n_tests = np.array([len(column.totals) - 1 for column in code_table(examples, None)])
            return TrainingSetJudge(*data, self.criterion, n_tests)
        folds = make_folds(self.cv, targets, examples.classes is not None, seed, groups, copies)
        shortlist = None if self.direction == "exhaustive" else self.shortlist
        linear = self.scoring is None and LeastSquaresJudge.applies(
            learner, X, examples, len(folds)
        )
        settings = self.scoring, self.criterion == "auto", self.margin, shortlist, self._beam
        return (LeastSquaresJudge if linear else HeldOutJudge)(*data, folds, *settings)
