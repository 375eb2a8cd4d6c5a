"""Cross-validation of least squares on any subset of the columns, from one pass over the rows."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from approx_lib.core.examples import Examples
from approx_lib.core.jit import Floats, Ints, kernel
from approx_lib.core.normal_equations import factorize, solve_factorized
from approx_lib.core.scaling import summarise
from approx_lib.core.work import blocks, map_threads
from approx_lib.induction.evaluation import Folds, Verdict
from approx_lib.induction.judges import HOPELESS, Judge, Subset

DEPENDENT = 1e-11
"""A column is left out if the earlier ones explain all but this share of its sum of squares."""


def is_least_squares(learner: Any, examples: Examples) -> bool:
    """Whether ``learner`` would fit plain least squares to exactly the numbers that were read."""
    plain = type(learner) is LinearRegression and not learner.positive
    numbers = all(
        (a.kind == "continuous" and not a.time) or a.labels == (False, True)
        for a in examples.schema.attributes
    )
    plain = plain or getattr(learner, "is_plain_least_squares", False)
    return bool(plain and numbers and not np.isnan(examples.values).any())


class LeastSquaresJudge(Judge):
    """The normal equations (13.27) of a subset are some rows and columns of those of the whole.

    So each fold needs two small matrices, made once: the products of the columns over its primary
    set, and a triangular R with ‖R v‖ = ‖Z v‖, where Z holds the rows of its secondary set.
    """

    is_cheap = True

    def __init__(self, examples: Examples, folds: Folds, intercept: bool, n_jobs: int | None):
        weights, self.folds, self.n_jobs = examples.weights, folds, n_jobs
        table = np.column_stack([examples.values, np.ones(len(weights)), examples.targets])
        summary = summarise(table, weights)
        centre = summary.mean * intercept
        centre[-2] = 0.0
        spread = np.hypot(summary.deviation, summary.mean - centre)
        spread[spread == 0] = 1.0
        table -= centre
        table /= spread
        table *= np.sqrt(weights)[:, None]
        self.table, self.intercept, self.unit = table, intercept, spread[-1] ** 2
        self.weights = np.concatenate([weights[held] for _, held in folds])
        width = table.shape[1]
        self.products, self.held = np.zeros((2, len(folds), width, width))
        for k, (primary, held) in enumerate(folds):
            for rows in blocks(len(primary), 4096):
                part = table[primary[rows]]
                self.products[k] += part.T @ part
            for rows in blocks(len(held), 2048):
                self.held[k] = np.linalg.qr(np.vstack([self.held[k], table[held[rows]]]), mode="r")

    @property
    def loss_weights(self) -> Floats:
        return self.weights

    def is_safe(self) -> bool:
        """False if a fold has dependent columns in doubt, or that are dependent only there."""
        for products, held in zip(self.products[:, :-1, :-1], self.held[:, :, :-1]):
            sizes, directions = np.linalg.eigh(products)
            null = sizes < 1e-9 * sizes[-1]
            if np.abs(held @ directions[:, null]).max(initial=0) > 1e-10 * np.sqrt(sizes[-1]):
                return False
        return True

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        if subsets == [()]:
            return [HOPELESS]
        columns = np.array(subsets, dtype=np.int64)
        if self.intercept:
            columns = np.column_stack([np.full(len(columns), self.table.shape[1] - 2), columns])
        pieces = blocks(len(columns), 1 + 10**7 // columns.shape[1] ** 3 // len(self.folds))
        found = map_threads(partial(self._solve, columns), pieces, self.n_jobs)
        errors = np.concatenate([squares for squares, _ in found]) / self.weights.sum()
        verdicts = [Verdict(self.unit * error, len(subsets[0])) for error in errors.tolist()]
        verdicts, leader = self._with_one_leader(verdicts)
        fits = self.table @ self._solve(columns, slice(leader, leader + 1))[1].T
        residuals = np.concatenate([fits[held, k] for k, (_, held) in enumerate(self.folds)])
        losses = residuals**2 / self.weights * self.unit
        verdicts[leader] = verdicts[leader]._replace(losses=losses)
        return verdicts

    def _solve(self, columns: Ints, piece: slice) -> tuple[Floats, Floats]:
        chosen, size = columns[piece], columns.shape[1]
        squares, last = np.zeros(len(chosen)), np.zeros(self.products.shape[:2])
        work = np.empty((size, size)), np.empty(size)
        _held_out_squares(self.products, self.held, chosen, *work, squares, last)
        return squares, last


@kernel(sums=True)
def _held_out_squares(
    products: Floats,
    held: Floats,
    subsets: Ints,
    gram: Floats,
    w: Floats,
    squares: Floats,
    v: Floats,
) -> None:
    """Sum each subset's squared residuals Z v, and leave in ``v`` those of the last, by fold."""
    size, width = subsets.shape[1], products.shape[1]
    for s in range(len(subsets)):
        for fold in range(len(products)):
            for a in range(size):
                w[a] = products[fold, subsets[s, a], width - 1]
                for b in range(a + 1):
                    gram[a, b] = products[fold, subsets[s, a], subsets[s, b]]
            factorize(gram, size, DEPENDENT)
            solve_factorized(gram, w, size)
            for j in range(width):
                v[fold, j] = j == width - 1
            for a in range(size):
                v[fold, subsets[s, a]] = -w[a]
            for i in range(width):
                residual = 0.0
                for j in range(width):
                    residual += held[fold, i, j] * v[fold, j]
                squares[s] += residual * residual
