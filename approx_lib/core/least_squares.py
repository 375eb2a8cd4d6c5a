"""Weighted least squares on a whole table, reduced to a small system that can be merged."""

from collections.abc import Callable
from concurrent.futures import Future
from dataclasses import dataclass
from functools import cached_property
from threading import Thread
from typing import Any

import numpy as np
from scipy import sparse

from approx_lib.core.compile import Floats
from approx_lib.core.encoding import HIGH, LOW, MEAN, Encoding
from approx_lib.core.estimator import check_memory
from approx_lib.core.examples import Examples
from approx_lib.core.normal_equations import factorize
from approx_lib.core.table import Schema
from approx_lib.core.work import blocks

# The normal equations are trusted while every column keeps this share of its sum of squares
# after the earlier ones are accounted for. They then lose about five digits at most.
SAFE_PIVOT = 1e-5
# Directions this much weaker than the strongest are rounding noise.
RANK_TOLERANCE = 1e-12
BLOCK_CELLS = 50_000


def example_equations(encoding: Encoding, values: Any, y: Floats, weights: Floats) -> Floats:
    """An equation (13.25) for each example: the system Φw = y (13.26), as the matrix [Φ | y].

    Multiplying an equation by √weight multiplies its squared error by the weight.
    """
    return np.column_stack([encoding.matrix(values), y]) * np.sqrt(weights)[:, None]


def normal_equations(encoding: Encoding, values: Any, y: Floats, weights: Floats) -> Floats:
    """ΦᵀΦ w = Φᵀy (13.27), as the matrix ΦᵀΦ with Φᵀy below it. Indicators stay sparse."""
    size = len(encoding.used())
    system = np.zeros((size + 1, size))
    # Dense blocks fit in the cache. Sparse ones are longer, since each costs more to set up.
    cells = BLOCK_CELLS * (1 if size == encoding.n + 1 and not encoding.saw_sparse else 20)
    for rows in blocks(len(y), max(cells // encoding.n, 512)):
        (dense, rest), weight = encoding.features(values[rows]), weights[rows]
        own = slice(encoding.n + 1 - dense.shape[1], encoding.n + 1)
        weighted = dense if (weight == 1).all() else dense * weight[:, None]
        system[own, own] += weighted.T @ dense
        system[size, own] += y[rows] @ weighted
        if rest is not None:
            cross = rest.T @ weighted
            system[:size, own] += cross
            system[own] += cross.T
            system[:size] += (rest.T @ (sparse.diags_array(weight) @ rest)).toarray()
            system[size] += (weight * y[rows]) @ rest
    return system


def shortest_solution(svd: tuple[Floats, Floats, Floats], y: Floats) -> Floats:
    """w = (ΦᵀΦ)⁻¹Φᵀy (13.28), which for Φ = U S Vᵀ is V S⁻¹ Uᵀy. No inverse is formed."""
    U, S, Vt = svd
    return y @ U / S @ Vt


@dataclass(frozen=True)
class ReducedSystem:
    """A few equations [Φ | y] with the same solution as all the examples.

    There is a column for each feature that the encoding uses, and y is measured from its mean.
    """

    encoding: Encoding
    equations: Floats
    is_single: np.ndarray
    """Which attributes hold only numbers of single precision (float32)."""

    def check_constant(self, constant: bool) -> None:
        """Refuse further examples that differ from these in having a constant feature."""
        if constant != self.encoding.constant:
            raise ValueError(
                "Parts of one fit need the same fit_intercept. Call fit to start anew."
            )

    def extended(self, encoding: Encoding, examples: Examples) -> "ReducedSystem":
        """The system with further examples, which ``encoding`` has seen as well as these."""
        parts = self._in_terms_of(encoding), _reduced_equations(encoding, examples)
        is_single = self.is_single & _is_single(examples.values)
        return ReducedSystem(encoding, _triangle(np.vstack(parts)), is_single)

    def merged(self, other: "ReducedSystem", schema: Schema, ratio: float = 1.0) -> "ReducedSystem":
        """The system of both sets of examples, whose labels are all in ``schema``.

        The other's weights are multiplied by ``ratio``.
        """
        self.check_constant(other.encoding.constant)
        encoding = self.encoding.pooled(other.encoding, schema, ratio)
        mine, theirs = self._in_terms_of(encoding), other._in_terms_of(encoding)
        equations = _triangle(np.vstack([mine, ratio**0.5 * theirs]))
        return ReducedSystem(encoding, equations, self.is_single & other.is_single)

    @cached_property
    def svd(self) -> tuple[Floats, Floats, Floats]:
        """The singular value decomposition of Φ, without the directions that are only rounding."""
        encoding, n = self.encoding, self.encoding.n
        U, S, Vt = _interruptibly(np.linalg.svd, self.equations[:, :-1], False)
        # A column with a large offset was rounded at the scale of the offset, not of its spread.
        # Whole numbers are taken as exact, though they are numbers of single precision too.
        is_coarse = self.is_single & (encoding.statistics[[LOW, HIGH]] % 1 != 0).any(axis=0)
        precision = np.where(is_coarse, np.finfo(np.float32).eps, 2 * np.finfo(float).eps)
        rounding = precision * np.hypot(1, encoding.scaling.prod(axis=0))
        noise = np.abs(Vt[:, :n]) @ rounding * np.sqrt(encoding.frequencies[n])
        real = RANK_TOLERANCE * S[0] + noise < S
        return U[:, real], S[real], Vt[real]

    @cached_property
    def model(self) -> Floats:
        """The solution in the user's units."""
        return self._as_model(
            shortest_solution(self.svd, self.equations[:, -1]), _origin(self.encoding)
        )

    def has_lost_digits(self) -> bool:
        """Whether the system is ill conditioned, or the intercept a difference of large numbers."""
        S, n = self.svd[1], self.encoding.n
        cancelled = np.abs(self.model[:n]) @ np.abs(self.encoding.scaling[0])
        return len(S) > 0 and (S[-1] < 0.01 * S[0] or cancelled > 100 * abs(self.model[n]))

    def correction(self, moments: Floats) -> Floats:
        """The model of a model's own errors e, given Φᵀe. Adding it is iterative refinement."""
        _, S, Vt = self.svd
        return self._as_model(Vt @ moments[self.encoding.used()] / S**2 @ Vt, 0.0)

    def _as_model(self, solution: Floats, origin: float) -> Floats:
        encoding, weights = self.encoding, np.zeros(self.encoding.n_features)
        weights[encoding.used()] = solution
        weights[encoding.n] *= encoding.constant
        return encoding.to_model(weights, origin)

    def _in_terms_of(self, wider: Encoding) -> Floats:
        """The equations for the centres, scales and labels of a wider encoding."""
        own, n = self.encoding, wider.n
        Phi = np.zeros((len(self.equations), wider.n_features))
        places = np.arange(wider.n_features)[wider.places_of(own)]
        Phi[:, places[own.used()]] = self.equations[:, :-1]
        (centre, factor), (new_centre, new_factor) = own.scaling, wider.scaling
        stretch = np.divide(new_factor, factor, out=np.zeros(n), where=factor > 0)
        is_known = Phi[:, [n]] - Phi[:, wider.slots[:-1]]
        # A column that was switched off for not varying stood at its mean.
        stood_at = np.where(factor > 0, centre, own.statistics[MEAN])
        Phi[:, :n] = Phi[:, :n] * stretch + is_known * ((stood_at - new_centre) * new_factor)
        y = self.equations[:, -1] + Phi[:, n] * (_origin(own) - _origin(wider))
        return np.column_stack([Phi[:, wider.used()], y])


def reduce_examples(encoding: Encoding, examples: Examples) -> ReducedSystem:
    """The system of the examples that ``encoding`` has seen."""
    equations = _reduced_equations(encoding, examples)
    return ReducedSystem(encoding, equations, _is_single(examples.values))


def _origin(encoding: Encoding) -> float:
    return encoding.target_statistics[MEAN, 0] if encoding.constant else 0.0


def _is_single(values: Any) -> np.ndarray:
    """Which columns were once rounded to 24 bits, even if written out to 15 digits since."""
    if not isinstance(values, np.ndarray):
        return np.zeros(values.shape[1], bool)
    bits = np.frexp(values[:: 1 + len(values) // 100])[0] * 2**24
    return ~(np.abs(bits - np.rint(bits)) > 1e-6).any(axis=0)


def _reduced_equations(encoding: Encoding, examples: Examples) -> Floats:
    """Reduce by the normal equations where they are safe, and by QR where they are not."""
    values, weights, size = examples.values, examples.weights, len(encoding.used())
    n_bytes = 40 * size * min(size, len(weights))
    check_memory(n_bytes, f"Least squares on {size} features", "Use DeltaRuleRegressor.")
    y = examples.targets - _origin(encoding)
    if len(y) > size:
        factor = np.pad(normal_equations(encoding, values, y, weights), ((0, 0), (0, 1)))
        # The indicators of a nominal attribute add up to the constant: that loss of rank is exact.
        repeats = max(encoding.n_nominal - (not encoding.constant), 0)
        expected_rank = np.count_nonzero(factor.diagonal()) - repeats
        if _interruptibly(factorize, factor, size + 1, SAFE_PIVOT) == expected_rank:
            return np.triu(factor.T[:size])
    reduced = np.empty((0, size + 1))
    for rows in blocks(len(y), max(BLOCK_CELLS // size, 4 * size)):
        block = example_equations(encoding, values[rows], y[rows], weights[rows])
        reduced = _triangle(np.vstack([reduced, block]))
    return reduced


def _triangle(matrix: Floats) -> Floats:
    """The R of a QR decomposition: fewer rows, the same least-squares problem."""
    return matrix if len(matrix) <= matrix.shape[1] else _interruptibly(np.linalg.qr, matrix, "r")


def _interruptibly(factorise: Callable[..., Any], matrix: Floats, *arguments: Any) -> Any:
    """Python sees no Ctrl-C inside a compiled call, so it waits for a long one from outside."""
    if matrix.size * min(matrix.shape) < 1e8:
        return factorise(matrix, *arguments)
    outcome: Future[Any] = Future()

    def work() -> None:
        try:
            outcome.set_result(factorise(matrix, *arguments))
        except Exception as error:
            outcome.set_exception(error)

    thread = Thread(target=work, daemon=True)
    thread.start()
    while thread.is_alive():
        thread.join(0.1)
    return outcome.result()
