"""Verdicts on subsets of the attributes, by relearning."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from math import ceil, log2
from typing import Any

import numpy as np
from sklearn.base import is_classifier
from sklearn.metrics import check_scoring

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import summarise
from approx_lib.core.examples import Examples
from approx_lib.induction.coding import code_table
from approx_lib.induction.description import (
    description_length,
    mistake_bits,
    residual_bits,
)
from approx_lib.induction.evaluation import (
    Folds,
    Verdict,
    count_leaves,
    learn,
    losses_of,
    pessimistic_error,
    simplest_of_the_best,
    take_rows,
)
from approx_lib.induction.search import map_jobs

Subset = tuple[int, ...]
HOPELESS = Verdict(np.inf, 0)
"""The verdict on the empty subset, and on one that was left off the shortlist."""
SMALLEST_SCREEN = 100
"""A fold with fewer held-out examples is too noisy to draw up a shortlist."""
MOST_NUMBERS_HELD = 10_000_000
"""How many numbers a judge keeps for the subsets of a round."""


class Judge:
    """Gives a verdict on each subset of a round, and says how verdicts compare."""

    is_cheap = False
    margin = 0.0
    floor = 1e-12
    """Errors closer than this differ only by rounding."""

    @property
    def loss_weights(self) -> Floats | None:
        """The weight of each entry of a verdict's ``losses``."""
        return None

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        raise NotImplementedError

    def rank(self, verdict: Verdict) -> Any:
        """The sort key among subsets of one size."""
        return verdict.error

    def choose(self, verdicts: list[Verdict]) -> int:
        """The position of the best among subsets of different sizes."""
        return simplest_of_the_best(verdicts, self.margin, self.floor, self.loss_weights)

    def goes_on(self, adding: bool, verdict: Verdict) -> bool:
        """Whether adding to, or removing from, a subset with this verdict could still pay."""
        return True

    def _with_one_leader(self, verdicts: list[Verdict]) -> tuple[list[Verdict], int]:
        """Let the first of the lowest errors lead, so that rounding breaks no tie.

        Only a leader is ever compared example by example, so the others give up their losses.
        """
        lowest = min(verdict.error for verdict in verdicts)
        level = lowest + abs(lowest) * 1e-10 + self.floor
        leader = next(k for k, verdict in enumerate(verdicts) if verdict.error <= level)
        others = [Verdict(verdict.error, verdict.complexity) for verdict in verdicts]
        others[leader] = verdicts[leader]._replace(error=lowest)
        return others, leader


@dataclass
class Relearner(Judge):
    """Judges a subset by the hypotheses that ``learner`` finds with it."""

    learner: Any
    X: Any
    y: Any
    weights: Floats | None
    n_jobs: int | None

    def _columns(self, subset: Subset) -> Any:
        return self.X.take(list(subset), axis=1)


@dataclass
class HeldOutJudge(Relearner):
    """The mean loss on secondary sets: per example, or with ``scoring`` per fold."""

    folds: Folds
    scoring: Any
    use_probabilities: bool
    shortlist: float | None
    beam_width: int

    @property
    def loss_weights(self) -> Floats | None:
        if self.weights is None or self.scoring is not None:
            return None
        return np.concatenate([self.weights[held] for _, held in self.folds])

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        finalists, done = [subset for subset in subsets if subset], {}
        places = max(ceil(len(finalists) * (self.shortlist or 1)), self.beam_width, 3)
        first_fold = self.folds[0][1]
        if places < len(finalists) and len(self.folds) > 2 and len(first_fold) >= SMALLEST_SCREEN:
            tasks = [(subset, 0) for subset in finalists]
            done = dict(zip(tasks, map_jobs(self._losses, tasks, self.n_jobs)))
            weights = None if self.loss_weights is None else self.loss_weights[: len(first_fold)]
            errors = [np.average(done[task], weights=weights) for task in tasks]
            finalists = [finalists[k] for k in sorted(np.argsort(errors, kind="stable")[:places])]
        verdicts: dict[Subset, Verdict] = {}
        weights, step = self.loss_weights, 1 + MOST_NUMBERS_HELD // len(self.y)
        for batch in (finalists[k : k + step] for k in range(0, len(finalists), step)):
            folds = range(len(self.folds))
            tasks = [(subset, k) for subset in batch for k in folds if (subset, k) not in done]
            done.update(zip(tasks, map_jobs(self._losses, tasks, self.n_jobs)))
            for subset in batch:
                losses = np.concatenate([done.pop((subset, k)) for k in folds])
                error = float(np.average(losses, weights=weights))
                verdicts[subset] = Verdict(error, len(subset), losses)
            verdicts = dict(zip(verdicts, self._with_one_leader(list(verdicts.values()))[0]))
        return [verdicts.get(subset, HOPELESS) for subset in subsets]

    def _losses(self, task: tuple[Subset, int]) -> Floats:
        X, (primary, held) = self._columns(task[0]), self.folds[task[1]]
        hypothesis = learn(self.learner, X, self.y, self.weights, primary)
        X, y = take_rows(X, held), self.y[held]
        if self.scoring is not None:
            extra = {} if self.weights is None else {"sample_weight": self.weights[held]}
            losses = -np.array([check_scoring(hypothesis, self.scoring)(hypothesis, X, y, **extra)])
        elif self.use_probabilities and hasattr(hypothesis, "predict_proba"):
            # Half the Brier score, which is the error rate when every probability is 0 or 1.
            shares = hypothesis.predict_proba(X)
            right = (shares * (y[:, None] == hypothesis.classes_)).sum(axis=1)
            losses = ((shares**2).sum(axis=1) + 1) / 2 - right
        else:
            losses = losses_of(hypothesis, X, y)
        if not np.isfinite(losses).all():
            raise ValueError(
                f"The loss is NaN or infinite on fold {task[1]} with the columns at {task[0]}. "
                "Use fewer folds or another scoring, or rescale the target."
            )
        return losses


@dataclass
class TrainingSetJudge(Relearner):
    """The pessimistic error, or the description length, of one hypothesis learnt from all rows.

    The message first names each attribute of the subset.
    """

    examples: Examples
    criterion: str

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        tests = np.array([len(column.totals) - 1 for column in code_table(self.examples, None)])
        return map_jobs(partial(self._judge, tests), subsets, self.n_jobs)

    def _judge(self, tests: Ints, subset: Subset) -> Verdict:
        if not subset:
            return HOPELESS
        X, weights = self._columns(subset), self.examples.weights
        hypothesis = learn(self.learner, X, self.y, self.weights)
        loss, count = float(weights @ losses_of(hypothesis, X, self.y)), weights.sum()
        leaves = count_leaves(hypothesis)
        if self.criterion == "pessimistic":
            return Verdict(pessimistic_error(loss, count, leaves), len(subset))
        if not is_classifier(hypothesis):
            spread = summarise(self.y[:, None], weights).deviation[0] or 1.0
            parameters = getattr(hypothesis, "n_coefficients_", leaves)
            bits = residual_bits(loss / count / spread**2, count, parameters)
        elif hasattr(hypothesis, "coef_"):
            bits = leaves * log2(count) / 2 + mistake_bits(loss, count, len(self.examples.classes))
        else:
            choices = tests[list(subset)].sum()
            bits = description_length(leaves, loss, count, int(choices), len(self.examples.classes))
        return Verdict(bits + len(subset) * log2(len(tests)), len(subset))
