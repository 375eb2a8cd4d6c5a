"""Linear regression solved directly."""

import warnings
from functools import cached_property
from typing import Any, Self, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from approx_lib.core.compile import Floats
from approx_lib.core.encoding import Encoding
from approx_lib.core.estimator import atomic
from approx_lib.core.examples import Examples, read_examples
from approx_lib.core.least_squares import ReducedSystem, reduce_examples, solve_iteratively
from approx_lib.parametric.linear import LinearRegressor

MAX_SPARSE_FEATURES = 1500
MAX_WAITING_ROWS = 128


class _Stream:
    """A reduced system, and single examples that wait to join it together, which is far cheaper."""

    def __init__(self, system: ReducedSystem, waiting: tuple[list[float], ...] = ()) -> None:
        self.system, self.waiting = system, waiting

    def with_row(self, row: list[float]) -> "_Stream":
        if len(self.waiting) == MAX_WAITING_ROWS or "total" in self.__dict__:
            return _Stream(self.total, (row,))
        return _Stream(self.system, (*self.waiting, row))

    @cached_property
    def total(self) -> ReducedSystem:
        if not self.waiting:
            return self.system
        rows, known = np.array(self.waiting), self.system.encoding
        examples = read_examples(rows[:, :-1], rows[:, -1], schema=known.schema)
        return self.system.merged(reduce_examples(_encode(examples, known.constant), examples))


class LeastSquaresRegressor(LinearRegressor):
    """The weights that minimise the squared error of a linear hypothesis, (13.25) to (13.28).

    The inverse in (13.28) is never formed. Columns are standardised, and the examples are reduced
    to one small triangular system: through the normal equations when those are well conditioned,
    and by QR otherwise. If several weight vectors fit equally well, the shortest is chosen, as
    measured on the standardised columns. With more than 1,500 labels or sparse columns, ``fit``
    iterates on the sparse matrix instead, and ``partial_fit`` and ``merge`` are refused.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to add the constant feature.

    Attributes
    ----------
    coef_ : ndarray
        One weight for each of ``terms_``, in the user's units.
    intercept_ : float
        The weight of the constant feature.
    rank_ : int or None
        The number of independent features, the constant included; None after an iterative fit.

    Examples
    --------
    >>> model = LeastSquaresRegressor().fit([[0], [1], [2]], [1, 3, 5])
    >>> model.coef_.round(9), round(model.intercept_, 9)
    (array([2.]), 1.0)
    """

    is_plain_least_squares = True
    _stream: _Stream | None
    _solution: tuple[Encoding, Floats] | None

    def __init__(self, *, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve for the weights."""
        examples = self._read_examples(X, y, sample_weight)
        encoding = _encode(examples, bool(self.fit_intercept))
        if _is_too_wide(encoding):
            self._stream, (model, converged) = None, solve_iteratively(encoding, examples)
            if not converged:
                message = "The sparse features are nearly dependent, so the fit is approximate."
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
        else:
            self._stream = _Stream(reduce_examples(encoding, examples))
            model = self._stream.system.refined_model(examples)
        self._solution = encoding, model
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add examples. The result is that of one ``fit`` on all so far, in bounded memory."""
        target = self._plain_example(X, y, sample_weight)
        if target is None or self._stream is None:
            return self._add_chunk(X, y, sample_weight)
        self._stream, self._solution = self._stream.with_row([*X.tolist()[0], target]), None
        return self

    @atomic
    def merge(self, other: "LeastSquaresRegressor") -> Self:
        """Add the examples that ``other`` was fitted on, such as another partition of the table."""
        return self._adopt(self._reduced().merged(other._reduced()))

    @property
    def rank_(self) -> int | None:
        """The number of independent features."""
        self._check_fitted()
        return None if self._stream is None else len(self._stream.total.decomposition[1])

    # A stream of chunks is solved when a result is asked for, not once per chunk.
    @property
    def encoding_(self) -> Encoding:  # type: ignore[override]
        """How the attributes become features."""
        self._check_fitted()
        return self._reduced().encoding if self._solution is None else self._solution[0]

    @property
    def _model(self) -> Floats:  # type: ignore[override]
        return self._reduced().model if self._solution is None else self._solution[1]

    @atomic
    def _add_chunk(self, X: Any, y: Any, sample_weight: Any) -> Self:
        first = not self.__sklearn_is_fitted__()
        examples = self._read_examples(X, y, sample_weight, reset=first)
        encoding = _encode(examples, bool(self.fit_intercept))
        _refuse_if_too_wide(encoding)
        system = reduce_examples(encoding, examples)
        return self._adopt(system if first else self._reduced().merged(system))

    def _adopt(self, system: ReducedSystem) -> Self:
        _refuse_if_too_wide(system.encoding)
        self._stream, self._solution, self.schema_ = _Stream(system), None, system.encoding.schema
        return self

    def _reduced(self) -> ReducedSystem:
        self._check_fitted()
        if self._stream is None:
            _refuse_if_too_wide(self.encoding_)
        return cast(_Stream, self._stream).total


def _encode(examples: Examples, constant: bool) -> Encoding:
    empty = Encoding(examples.schema, constant=constant)
    return empty.updated(examples.schema, examples.values, examples.weights)


def _is_too_wide(encoding: Encoding) -> bool:
    dense = 1 if encoding.saw_sparse else encoding.slots[0]
    return len(encoding.used()) - dense > MAX_SPARSE_FEATURES


def _refuse_if_too_wide(encoding: Encoding) -> None:
    if _is_too_wide(encoding):
        raise ValueError(
            f"With {len(encoding.used())} features, over {MAX_SPARSE_FEATURES} of them labels "
            "or sparse, least squares cannot be fitted in parts. Call fit on all the rows, "
            "or use DeltaRuleRegressor.partial_fit."
        )
