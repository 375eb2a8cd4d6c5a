"""Cross-validation of least squares on any subset of the columns, from one pass over the rows."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from sklearn.linear_model import LinearRegression

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import summarise
from approx_lib.core.examples import Examples
from approx_lib.core.normal_equations import factorize, solve_factorized
from approx_lib.core.work import blocks, map_threads
from approx_lib.induction.evaluation import Verdict
from approx_lib.induction.judges import HOPELESS, HeldOutJudge, Judge, Subset

DEPENDENT = 1e-9
"""A column is left out if the earlier ones explain all but this share of its sum of squares."""
MOST_PRODUCTS = 30_000_000


def is_least_squares(refitter: HeldOutJudge, examples: Examples) -> bool:
    """Whether the learner would fit plain least squares to exactly the numbers that were read."""
    learner, attributes = refitter.learner, examples.schema.attributes
    plain = type(learner) is LinearRegression and not learner.positive
    plain = plain or getattr(learner, "is_plain_least_squares", False)
    numbers = all(
        (a.kind == "continuous" and not a.time) or a.labels == (False, True) for a in attributes
    )
    fits = len(refitter.folds) * len(attributes) ** 2 <= MOST_PRODUCTS
    return bool(plain and numbers and fits and not np.isnan(examples.values).any())


class LeastSquaresJudge(Judge):
    """The normal equations (13.27) of a subset are some rows and columns of those of the whole.

    So each fold needs two small matrices, made once: the products of the columns over its primary
    set, and a triangular R with ‖R v‖ = ‖Z v‖, where Z holds the rows of its secondary set. A
    subset whose result depends on how the learner treats dependent columns goes to ``refitter``.
    """

    is_cheap = True

    def __init__(self, refitter: HeldOutJudge, examples: Examples):
        self.refitter, self.folds, self.floor = refitter, refitter.folds, refitter.floor
        self.intercept, weights = bool(refitter.learner.fit_intercept), examples.weights
        self.weights = np.concatenate([weights[held] for _, held in self.folds])
        self.table = np.column_stack([examples.values, np.ones(len(weights)), examples.targets])
        summary = summarise(self.table, weights)
        centre = summary.mean * self.intercept
        centre[-2] = 0.0
        spread = np.hypot(summary.deviation, summary.mean - centre)
        self.unit = spread[-1] ** 2
        self.table -= centre
        self.table /= np.where(spread > 0, spread, 1.0)
        self.table *= np.sqrt(weights)[:, None]
        width = self.table.shape[1]
        height = min(width, max(len(held) for _, held in self.folds))
        self.products = np.zeros((len(self.folds), width, width))
        self.held = np.zeros((len(self.folds), width, height))
        for k, (primary, held) in enumerate(self.folds):
            for rows in blocks(len(primary), 4096):
                part = self.table[primary[rows]]
                self.products[k] += part.T @ part
            triangle: Any = np.empty((0, width))
            for rows in blocks(len(held), 2048):
                triangle = np.linalg.qr(np.vstack([triangle, self.table[held[rows]]]), mode="r")
            self.held[k, :, : len(triangle)] = triangle.T
        self.any_solution_will_do = all(map(self._dependent_only_exactly, range(len(self.folds))))

    @property
    def loss_weights(self) -> Floats:
        return self.weights

    def _dependent_only_exactly(self, fold: int) -> bool:
        """Whether each dependence of the columns holds in the secondary set too, as copies do."""
        if len(self.folds[fold][0]) < self.table.shape[1]:
            return False
        sizes, directions = np.linalg.eigh(self.products[fold, :-1, :-1])
        null = directions[:, sizes < 10 * DEPENDENT * sizes[-1]]
        return np.abs(null.T @ self.held[fold, :-1]).max(initial=0) <= 1e-10 * np.sqrt(sizes[-1])

    def __call__(self, subsets: Sequence[Subset]) -> list[Verdict]:
        if subsets == [()]:
            return [HOPELESS]
        columns, size = np.array(subsets, dtype=np.int64), len(subsets[0])
        if self.intercept:
            columns = np.column_stack([np.full(len(columns), self.table.shape[1] - 2), columns])
        squares = self._squares_without_each(columns)
        if squares is None:
            work = len(self.folds) * size * (size**2 + self.held.shape[2])
            pieces = [columns[piece] for piece in blocks(len(columns), 1 + 10**7 // work)]
            squares = np.concatenate(map_threads(self._squares, pieces, self.refitter.n_jobs))
        errors = squares / self.weights.sum() * self.unit
        verdicts = [Verdict(error, size) for error in errors.tolist()]
        doubtful = np.flatnonzero(np.isnan(errors)).tolist()
        for k, verdict in zip(doubtful, self.refitter([subsets[k] for k in doubtful])):
            verdicts[k] = verdict
        verdicts, leader = self._with_one_leader(verdicts)
        if leader not in doubtful:
            verdicts[leader] = verdicts[leader]._replace(losses=self._losses(columns[leader]))
        return verdicts

    def _losses(self, columns: Ints) -> Floats:
        fitted = np.empty((len(self.folds), len(columns)))
        self._squares(columns[None], fitted)
        v = np.zeros((self.table.shape[1], len(self.folds)))
        v[columns], v[-1] = -fitted.T, 1.0
        by_fold = self.table @ v
        residuals = np.concatenate([by_fold[held, k] for k, (_, held) in enumerate(self.folds)])
        return residuals**2 / self.weights * self.unit

    def _squares_without_each(self, subsets: Ints) -> Floats | None:
        """``_squares`` from one inverse, if each subset lacks one column of a well-conditioned set.

        With A the inverse and w the weights of the whole set, dropping column j leaves the weights
        w − A[:, j] w[j] / A[j, j].
        """
        whole = np.unique(subsets)
        if len(whole) != subsets.shape[1] + 1:
            return None
        sizes, directions = np.linalg.eigh(self.products[:, whole[:, None], whole])
        if (sizes[:, 0] <= 1e-5 * sizes[:, -1]).any():
            return None
        inverse = (directions / sizes[:, None]) @ directions.mT
        w = inverse @ self.products[:, whole, -1:]
        without = w - inverse * (w.mT / np.diagonal(inverse, axis1=1, axis2=2)[:, None])
        residuals = self.held[:, -1:] - without.mT @ self.held[:, whole]
        dropped = np.searchsorted(whole, whole.sum() - subsets.sum(axis=1))
        return (residuals**2).sum(axis=(0, 2))[dropped]

    def _squares(self, subsets: Ints, fitted: Floats | None = None) -> Floats:
        """Each subset's sum of squared residuals, or NaN. ``fitted`` gets the last's weights."""
        size, squares = subsets.shape[1], np.zeros(len(subsets))
        fitted = np.empty((len(self.folds), size)) if fitted is None else fitted
        least_rank = 0 if self.any_solution_will_do else size
        work = np.empty((size, size)), np.empty(self.held.shape[2])
        _held_out_squares(self.products, self.held, subsets, least_rank, *work, fitted, squares)
        return squares


@kernel(sums=True)
def _held_out_squares(
    products: Floats,
    held: Floats,
    subsets: Ints,
    least_rank: int,
    gram: Floats,
    residuals: Floats,
    fitted: Floats,
    squares: Floats,
) -> None:
    size, target = subsets.shape[1], products.shape[1] - 1
    for s in range(len(subsets)):
        for fold in range(len(products)):
            w = fitted[fold]
            for a in range(size):
                w[a] = products[fold, subsets[s, a], target]
                for b in range(a + 1):
                    gram[a, b] = products[fold, subsets[s, a], subsets[s, b]]
            if factorize(gram, size, DEPENDENT) < least_rank:
                squares[s] = np.nan
                break
            solve_factorized(gram, w, size)
            for i in range(len(residuals)):
                residuals[i] = held[fold, target, i]
            for a in range(size):
                column = held[fold, subsets[s, a]]
                for i in range(len(residuals)):
                    residuals[i] -= w[a] * column[i]
            for i in range(len(residuals)):
                squares[s] += residuals[i] * residuals[i]
