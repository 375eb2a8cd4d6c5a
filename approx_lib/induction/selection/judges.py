"""Verdicts on subsets of the attributes: around a learner, or from the table alone."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from math import ceil, log2
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import is_classifier
from sklearn.linear_model import LinearRegression
from sklearn.metrics import check_scoring

from approx_lib.core.compile import Floats
from approx_lib.core.encoding import Encoding
from approx_lib.core.examples import Examples, read_examples
from approx_lib.core.work import blocks
from approx_lib.induction.dependence.chi_square import cross_tabulate, log_p, sparse_chi_square
from approx_lib.induction.dependence.coding import code_classes, code_table
from approx_lib.induction.description import description_length, mistake_bits, residual_bits
from approx_lib.induction.evaluation import (
    Folds,
    Verdict,
    count_leaves,
    learn,
    lef,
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
WELL_CONDITIONED = 1e-9
"""The least ratio of eigenvalues at which all solvers of least squares give the same fit."""


class Judge:
    """Gives a verdict on each subset of a round, and says how verdicts compare."""

    is_cheap = False

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        raise NotImplementedError

    def rank(self, verdict: Verdict) -> Any:
        """The sort key among subsets of one size. Rounding error must break no tie."""
        return float(f"{verdict.error:.9e}")

    def choose(self, verdicts: list[Verdict]) -> int:
        """The position of the best among subsets of different sizes."""
        return lef([(self.rank(verdict), verdict.complexity) for verdict in verdicts])


@dataclass
class Relearner(Judge):
    """Judges a subset by the hypotheses that ``learner`` finds with it."""

    learner: Any
    X: Any
    y: Any
    weights: Floats | None
    n_jobs: int | None

    @cached_property
    def variance(self) -> float:
        """Of a numeric target."""
        mean = np.average(self.y, weights=self.weights)
        return float(np.average((self.y - mean) ** 2, weights=self.weights))


@dataclass
class TrainingSetJudge(Relearner):
    """The pessimistic error, or the description length, of one hypothesis learnt from all rows."""

    criterion: str
    n_tests: Any
    """How many different tests each attribute allows."""

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        return map_jobs(self._judge, subsets, self.n_jobs)

    def _judge(self, subset: Subset) -> Verdict:
        if not subset:
            return HOPELESS
        X = self.X.take(list(subset), axis=1)
        hypothesis = learn(self.learner, X, self.y, self.weights)
        weights = np.ones(len(self.y)) if self.weights is None else self.weights
        loss, count = float(weights @ losses_of(hypothesis, X, self.y)), weights.sum()
        leaves = count_leaves(hypothesis)
        if self.criterion == "pessimistic":
            return Verdict(pessimistic_error(loss, count, leaves), len(subset))
        if not is_classifier(hypothesis):
            parameters = getattr(hypothesis, "n_coefficients_", leaves)
            bits = residual_bits(loss / count / (self.variance or 1.0), count, parameters)
        elif hasattr(hypothesis, "coef_"):
            bits = leaves * log2(count) / 2 + mistake_bits(loss, count, len(hypothesis.classes_))
        else:
            n_tests = self.n_tests[list(subset)].sum()
            bits = description_length(leaves, loss, count, n_tests, len(hypothesis.classes_))
        # The message first names each attribute of the subset.
        return Verdict(bits + len(subset) * log2(len(self.n_tests)), len(subset))


@dataclass
class HeldOutJudge(Relearner):
    """The mean loss on secondary sets: per example, or with ``scoring`` per fold."""

    folds: Folds
    scoring: Any
    use_probabilities: bool
    margin: float
    shortlist: float | None
    beam_width: int

    @cached_property
    def loss_weights(self) -> Floats | None:
        """The weight of each entry of a verdict's ``losses``."""
        if self.weights is None or self.scoring is not None:
            return None
        return np.concatenate([self.weights[held] for _, held in self.folds])

    @cached_property
    def floor(self) -> float:
        """Errors closer than this differ only by rounding."""
        return 1e-12 if self.scoring or self.y.dtype.kind != "f" else 1e-18 * self.variance

    def rank(self, verdict: Verdict) -> Any:
        return super().rank(verdict) if abs(verdict.error) > self.floor else 0.0

    def choose(self, verdicts: list[Verdict]) -> int:
        return simplest_of_the_best(verdicts, self.margin, self.floor, self.loss_weights)

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        verdicts, lowest = dict.fromkeys(subsets, HOPELESS), HOPELESS
        leader: Subset = ()
        for subset, losses in self._losses([subset for subset in subsets if subset]):
            error = float(np.average(losses, weights=self.loss_weights))
            verdicts[subset] = Verdict(error, len(subset))
            # Only a round's leader is compared example by example, so only it keeps its losses.
            if self.rank(verdicts[subset]) < self.rank(lowest):
                leader, lowest = subset, Verdict(error, len(subset), losses)
        verdicts[leader] = lowest
        return [verdicts[subset] for subset in subsets]

    def _losses(self, subsets: list[Subset]) -> Iterator[tuple[Subset, Floats]]:
        """The losses on all the folds, of the subsets that do well enough on the first."""
        done, first_fold = {}, len(self.folds[0][1])
        places = max(ceil(len(subsets) * (self.shortlist or 1)), self.beam_width, 3)
        if places < len(subsets) and len(self.folds) > 2 and first_fold >= SMALLEST_SCREEN:
            tasks = [(subset, 0) for subset in subsets]
            done = dict(zip(tasks, map_jobs(self._refit, tasks, self.n_jobs)))
            weights = None if self.loss_weights is None else self.loss_weights[:first_fold]
            errors = [np.average(done[task], weights=weights) for task in tasks]
            subsets = [subsets[k] for k in sorted(np.argsort(errors, kind="stable")[:places])]
        folds = range(len(self.folds))
        for batch in blocks(len(subsets), MOST_NUMBERS_HELD // len(self.y)):
            tasks = [(s, k) for s in subsets[batch] for k in folds if (s, k) not in done]
            done.update(zip(tasks, map_jobs(self._refit, tasks, self.n_jobs)))
            for subset in subsets[batch]:
                yield subset, np.concatenate([done.pop((subset, k)) for k in folds])

    def _refit(self, task: tuple[Subset, int]) -> Floats:
        """The losses of one subset on one fold."""
        X, (primary, held) = self.X.take(list(task[0]), axis=1), self.folds[task[1]]
        hypothesis = learn(self.learner, X, self.y, self.weights, primary)
        X, y = take_rows(X, held), self.y[held]
        if self.scoring is not None:
            extra = {} if self.weights is None else {"sample_weight": self.weights[held]}
            losses = -np.array([check_scoring(hypothesis, self.scoring)(hypothesis, X, y, **extra)])
        elif self.use_probabilities and hasattr(hypothesis, "predict_proba"):
            # Half the Brier score, which is the error rate when every probability is 0 or 1.
            errors = hypothesis.predict_proba(X) - (y[:, None] == hypothesis.classes_)
            losses = ((errors**2).sum(axis=1) + ~np.isin(y, hypothesis.classes_)) / 2
        else:
            losses = losses_of(hypothesis, X, y)
        if not np.isfinite(losses).all():
            raise ValueError(
                f"The loss is NaN or infinite on fold {task[1]} with the columns at {task[0]}. "
                "Use fewer folds or another scoring, or rescale the target."
            )
        return losses


class LeastSquaresJudge(HeldOutJudge):
    """The normal equations (13.27) of a subset are some rows and columns of those of the whole.

    So they are formed once for each fold. Solvers differ in what they do with a subset that is
    badly conditioned or has wild cells, so for such a subset the learner itself is fitted.
    """

    is_cheap = True

    @staticmethod
    def applies(learner: Any, X: Any, examples: Examples, n_folds: int) -> bool:
        """Whether the learner would fit plain least squares to exactly the numbers in ``X``."""
        plain = type(learner) is LinearRegression and not learner.positive
        plain = plain or getattr(learner, "is_plain_least_squares", False)
        dtypes = X.dtypes if isinstance(X, pd.DataFrame) else [X.dtype]
        numbers = all(dtype.kind in "iub" or str(dtype).lower() == "float64" for dtype in dtypes)
        fits = n_folds * X.shape[1] ** 2 <= MOST_NUMBERS_HELD
        return bool(plain and numbers and fits and not np.isnan(examples.values).any())

    @cached_property
    def _equations(self) -> tuple[Floats, list[Floats]]:
        """Each fold's ΦᵀΦ and its secondary set, with the target as the last column of both."""
        table = np.column_stack([np.asarray(self.X, dtype=np.float64), self.y])
        weights = np.ones(len(table)) if self.weights is None else self.weights
        # Ours scales each column by itself. scikit-learn's does not, and drops the small ones.
        units = np.abs(table - table[0] * self.learner.fit_intercept).max(axis=0)
        if isinstance(self.learner, LinearRegression):
            units[:-1] = units[:-1].max()
        units[units == 0] = 1.0
        products, secondary = [], []
        for primary, held in self.folds:
            rows, w = table[primary], weights[primary]
            centre = w @ rows / w.sum() * self.learner.fit_intercept
            rows = (rows - centre) / units * np.sqrt(w)[:, None]
            products.append(rows.T @ rows)
            secondary.append(np.asfortranarray((table[held] - centre) / units * units[-1]))
        return np.array(products), secondary

    @cached_property
    def _wild_columns(self) -> set[int]:
        """The columns in which the learner would take a wild cell for missing, in some fold."""
        wild: set[int] = set()
        if getattr(self.learner, "wild_cells", "keep") != "keep":
            for rows, _ in self.folds:
                weights = None if self.weights is None else self.weights[rows]
                part = read_examples(take_rows(self.X, rows), self.y[rows], weights)
                wild.update(Encoding(part.schema).updated(part, hide_wild=True)[0].wild_columns)
        return wild

    def _is_well_conditioned(self, gram: Floats) -> bool:
        eigenvalues = np.linalg.eigvalsh(gram)
        least = max(WELL_CONDITIONED, (10 * getattr(self.learner, "tol", 0)) ** 2)
        return bool((eigenvalues[:, 0] > least * np.maximum(eigenvalues[:, -1], 1)).all())

    def _losses(self, subsets: list[Subset]) -> Iterator[tuple[Subset, Floats]]:
        products, secondary = self._equations
        used = sorted(set().union(*subsets))
        # No subset is worse conditioned than a set that contains it.
        all_safe = bool(used) and self._is_well_conditioned(products[:, used][:, :, used])
        for subset in subsets:
            rows = products[:, subset]
            gram, is_tame = rows[:, :, subset], self._wild_columns.isdisjoint(subset)
            if is_tame and (all_safe or self._is_well_conditioned(gram)):
                w = np.zeros(products.shape[:2])
                w[:, subset], w[:, -1] = np.linalg.solve(gram, rows[:, :, -1:])[:, :, 0], -1.0
                yield subset, np.concatenate([held @ v for held, v in zip(secondary, w)]) ** 2
            else:
                yield from super()._losses([subset])


class TableJudge(Judge):
    """Judges a subset by the table that gives each combination of its values the majority class.

    The error is the share of the examples that the table gets wrong. It is ``enough`` when within
    ``tolerance`` of that of all the ``usable`` attributes, which exclude identifiers and constants.
    With ``mdl`` the error is a length in bits: of the subset, the table and its mistakes.
    """

    is_cheap = True

    def __init__(self, examples: Examples, mdl: bool, tolerance: float):
        columns, self.weights, self.mdl = code_table(examples), examples.weights, mdl
        classes = code_classes(examples.targets, self.weights, examples.classes is None)
        self.classes, self.n_classes = classes.codes, len(classes.totals)
        self.log_p = np.array(
            [
                log_p(
                    sparse_chi_square(column.codes, classes.codes, self.weights),
                    (len(column.totals) - 1) * (self.n_classes - 1),
                )
                for column in columns
            ]
        )
        # A random 64-bit number stands for each value, and their sum for a combination of values.
        draw = np.random.default_rng(0).bit_generator.random_raw
        self.keys = np.array([draw(len(column.totals))[column.codes] for column in columns])
        usable = [j for j, c in enumerate(columns) if len(c.totals) > 1 and not c.identifier]
        self.usable = tuple(usable or [int(np.argmin([len(c.totals) for c in columns]))])
        self.enough = -np.inf if mdl else self.verdict(self.usable).error + tolerance + 1e-12

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        return [self.verdict(subset) for subset in subsets]

    def verdict(self, subset: Subset) -> Verdict:
        """Its ``tie_breakers`` are the Gini impurity, and the summed ln p of the attributes."""
        if not subset:
            return HOPELESS
        combinations = pd.factorize(self.keys[list(subset)].sum(axis=0))[0]
        table = cross_tabulate(self.classes, combinations, self.weights)
        totals, count = table.sum(axis=0), self.weights.sum()
        mistakes = (totals - table.max(axis=0)).sum()
        error = mistakes / count
        if self.mdl:
            error = len(totals) * log2(self.n_classes) + mistake_bits(
                mistakes, count, self.n_classes
            )
            error += len(subset) * log2(len(self.keys))
        impurity = 1 - ((table**2).sum(axis=0) / totals).sum() / count
        tie_breakers = round(impurity, 12), round(self.log_p[list(subset)].sum(), 9)
        return Verdict(error, len(subset), tie_breakers=tie_breakers)

    def rank(self, verdict: Verdict) -> Any:
        # Impurity falls before the error does, so it is the better guide.
        first = super().rank(verdict) if self.mdl else verdict.error > self.enough
        return first, verdict.tie_breakers

    def choose(self, verdicts: list[Verdict]) -> int:
        return lef([(max(verdict.error, self.enough), verdict.complexity) for verdict in verdicts])

    def without_the_needless(self) -> Subset:
        """The usable attributes, less those that add nothing: one pass, the weakest first."""
        subset, impurity = self.usable, self.verdict(self.usable).tie_breakers[0]
        for j in sorted(self.usable, key=lambda j: (round(self.log_p[j], 9), j), reverse=True):
            rest = tuple(k for k in subset if k != j)
            if rest and self.verdict(rest).tie_breakers[0] <= impurity:
                subset = rest
        return subset
