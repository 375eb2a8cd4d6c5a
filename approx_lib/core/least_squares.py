"""Weighted least squares (13.26) on a whole table, reduced to a small system that can be merged."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.sparse.linalg import lsmr

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import Encoding, predict
from approx_lib.core.estimator import check_memory
from approx_lib.core.examples import Examples
from approx_lib.core.features import Features, add_multiple, gram_matrix
from approx_lib.core.normal_equations import factorize
from approx_lib.core.work import blocks

# The normal equations are trusted while every column keeps this share of its sum of squares
# after the earlier ones are accounted for. They then lose about five digits at most.
SAFE_PIVOT = 1e-5
# Directions this much weaker than the strongest are rounding noise.
RANK_TOLERANCE = 1e-12
BLOCK_CELLS = 50_000


@dataclass(frozen=True)
class ReducedSystem:
    """A few equations ``rows @ weights = right`` with the same solution as all the examples.

    Its size depends on the features alone. ``columns`` lists those that take part, and the targets
    are measured from ``origin``.
    """

    encoding: Encoding
    columns: Ints
    rows: Floats
    right: Floats
    origin: float

    def merged(self, other: "ReducedSystem") -> "ReducedSystem":
        """The system of both sets of examples."""
        if self.encoding.constant != other.encoding.constant:
            raise ValueError(
                "Parts of one fit need the same fit_intercept. Call fit to start anew."
            )
        encoding = self.encoding.pooled(other.encoding)
        columns = encoding.used()
        share = other.encoding.counts[0] / encoding.counts[0]
        origin = self.origin + share * (other.origin - self.origin)
        reduced = _triangle(
            np.vstack([s._in_terms_of(encoding, columns, origin) for s in (self, other)])
        )
        return ReducedSystem(encoding, columns, reduced[:, :-1], reduced[:, -1], origin)

    @cached_property
    def decomposition(self) -> tuple[Floats, Floats, Floats]:
        """The singular value decomposition, without the directions that are only rounding."""
        left, strengths, directions = np.linalg.svd(self.rows, full_matrices=False)
        # A column with a large offset was rounded at the scale of the offset, not of its spread.
        offsets = np.zeros(self.encoding.width)
        offsets[1 : self.encoding.slots[0]] = np.abs(self.encoding.scaling.prod(axis=0))
        noise = np.abs(directions) @ offsets[self.columns] * np.sqrt(self.encoding.counts[0])
        real = strengths > RANK_TOLERANCE * strengths[0] + 2 * np.finfo(float).eps * noise
        return left[:, real], strengths[real], directions[real]

    @cached_property
    def model(self) -> Floats:
        """The solution (13.28) in the user's units; the shortest one, if there are many."""
        left, strengths, directions = self.decomposition
        return self._as_model(self.right @ left / strengths @ directions, self.origin)

    def refined_model(self, examples: Examples) -> Floats:
        """``model``, corrected once by its own residuals where rounding has cost it digits."""
        _, strengths, directions = self.decomposition
        model, encoding = self.model, self.encoding
        cancelled = np.abs(model[1 : encoding.slots[0]]) @ np.abs(encoding.scaling[0])
        if not len(strengths) or (
            strengths[-1] > 0.01 * strengths[0] and cancelled <= 100 * abs(model[0])
        ):
            return model
        errors = examples.weights * (
            examples.targets - predict(model, encoding.slots, examples.values)
        )
        moments = np.zeros(encoding.width)
        for rows, features in _feature_blocks(encoding, examples.values):
            _add_moments(features, errors[rows], moments)
        return model + self._as_model(
            directions @ moments[self.columns] / strengths**2 @ directions
        )

    def _as_model(self, solution: Floats, origin: float = 0.0) -> Floats:
        weights = np.zeros(self.encoding.width)
        weights[self.columns] = solution
        weights[0] = weights[0] + origin if self.encoding.constant else 0.0
        return self.encoding.to_model(weights)

    def _in_terms_of(self, encoding: Encoding, columns: Ints, origin: float) -> Floats:
        """``[rows | right]`` for the centres, scales and labels of a wider encoding."""
        full = np.zeros((len(self.rows), encoding.width))
        full[:, np.arange(encoding.width)[encoding.places_of(self.encoding)][self.columns]] = (
            self.rows
        )
        (old_centre, old_factor), (centre, factor) = self.encoding.scaling, encoding.scaling
        ratio = np.divide(factor, old_factor, out=np.zeros_like(factor), where=old_factor > 0)
        known = full[:, :1] - full[:, encoding.slots[:-1]]
        numbers = full[:, 1 : encoding.slots[0]]
        numbers[:] = numbers * ratio + known * ((old_centre - centre) * factor)
        return np.column_stack([full[:, columns], self.right + full[:, 0] * (self.origin - origin)])


def reduce_examples(encoding: Encoding, examples: Examples) -> ReducedSystem:
    """Reduce by the normal equations (13.27) where they are safe, and by QR where they are not."""
    columns = encoding.used()
    size, weights = len(columns), examples.weights
    check_memory(40 * size**2, f"Least squares on {size} features", "Use DeltaRuleRegressor.")
    origin = _origin(encoding, examples)
    targets = examples.targets - origin
    if len(targets) > size:
        place = np.zeros(encoding.width, dtype=np.int64)
        place[columns] = np.arange(size)
        gram, moments = np.zeros((size + 1, size + 1)), np.zeros(encoding.width)
        for rows, features in _feature_blocks(encoding, examples.values):
            gram_matrix(features, weights[rows], place, gram)
            _add_moments(features, weights[rows] * targets[rows], moments)
        gram[size, :size] = moments[columns]
        # The indicators of a nominal attribute add up to the constant: that loss of rank is exact.
        repeats = max(encoding.n_nominal - (not encoding.constant), 0)
        expected = np.count_nonzero(gram.diagonal()) - repeats
        if factorize(gram, size + 1, SAFE_PIVOT) == expected:
            upper = np.triu(gram[:size, :size].T)
            return ReducedSystem(encoding, columns, upper, gram[size, :size], origin)
    reduced = np.empty((0, size + 1))
    for rows, features in _feature_blocks(encoding, examples.values, at_least=4 * size):
        block = np.column_stack([features.matrix(columns, encoding.width), targets[rows]])
        reduced = _triangle(np.vstack([reduced, block * np.sqrt(weights[rows])[:, None]]))
    return ReducedSystem(encoding, columns, reduced[:, :-1], reduced[:, -1], origin)


def solve_iteratively(encoding: Encoding, examples: Examples) -> tuple[Floats, bool]:
    """The model, and whether it converged, for more sparse features than a square system holds."""
    features = encoding.features(examples.values, np.arange(len(examples.targets)))
    dense, rest = features.dense, features.sparse_part(encoding.width)
    root = np.sqrt(examples.weights)
    matrix = sparse.diags_array(root) @ sparse.hstack([dense, rest[:, dense.shape[1] :]], "csr")
    lengths = np.sqrt(matrix.power(2).sum(axis=0))
    lengths[lengths == 0] = 1.0
    origin = _origin(encoding, examples)
    right = root * (examples.targets - origin)
    unit = np.abs(right).max() or 1.0
    solution, reason, *_ = lsmr(
        matrix @ sparse.diags_array(1 / lengths), right / unit, atol=1e-12, btol=1e-12, maxiter=5000
    )
    weights = solution * unit / lengths
    weights[0] += origin
    return encoding.to_model(weights), reason not in (3, 6, 7)


def _origin(encoding: Encoding, examples: Examples) -> float:
    weights = examples.weights
    return float(examples.targets @ weights / weights.sum()) if encoding.constant else 0.0


def _feature_blocks(encoding: Encoding, values: Any, at_least: int = 512) -> Iterator[Any]:
    for rows in blocks(values.shape[0], max(BLOCK_CELLS // values.shape[1], at_least)):
        yield rows, encoding.features(values, np.arange(rows.start, rows.stop))


def _triangle(matrix: Floats) -> Floats:
    """The R of a QR decomposition: fewer rows, the same least-squares problem."""
    if len(matrix) <= matrix.shape[1]:
        return matrix
    packed = linalg.lapack.dgeqrt(min(16, matrix.shape[1]), matrix)[0]
    return np.triu(packed[: matrix.shape[1]])


@kernel(sums=True)
def _add_moments(features: Features, factors: Floats, out: Floats) -> None:
    for i in range(len(factors)):
        add_multiple(features, i, factors[i], out, 0)
