"""Linear regression solved directly."""

import warnings
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from approx_lib.core.compile import Floats, frozen
from approx_lib.core.encoding import Encoding
from approx_lib.core.estimator import atomic, check_choice
from approx_lib.core.examples import Examples
from approx_lib.core.least_squares import ReducedSystem, reduce_examples
from approx_lib.parametric.delta_rule import LinearRegressor, TrainingSet, mean_change
from approx_lib.parametric.step_control import conjugate_gradients

MAX_SPARSE_FEATURES = 1500
MAX_WAITING_ROWS = 128


class LeastSquaresRegressor(LinearRegressor):
    """The weights that minimise the squared error of a linear hypothesis, (13.25) to (13.28).

    The equations are the first three functions of ``approx_lib.core.least_squares``.

    The inverse in (13.28) is never formed. Columns are standardised, and the examples are reduced
    to one small triangular system: through the normal equations when those are well conditioned,
    and by QR otherwise. If several weight vectors fit equally well, the shortest is chosen, as
    measured on the standardised columns. With more than 1,500 labels or sparse columns, ``fit``
    iterates on the sparse matrix instead, and ``partial_fit`` and ``merge`` are refused.

    Parameters
    ----------
    fit_intercept : bool, default=True
        Whether to add the constant feature.
    wild_cells : {"missing", "keep"}, default="missing"
        What to do with a few cells that lie over 30 times a column's range beyond it, although
        their targets are ordinary. One such cell, if kept, forces the column's slope to zero.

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
    _stream: "_Stream | None"
    _solution: tuple[Encoding, Floats] | None

    def __init__(self, *, fit_intercept: bool = True, wild_cells: str = "missing") -> None:
        self.fit_intercept = fit_intercept
        self.wild_cells = wild_cells

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Solve for the weights."""
        examples = self._read_examples(X, y, sample_weight, counts)
        encoding, examples = _encode(examples, bool(self.fit_intercept), self.wild_cells)
        if _is_too_wide(encoding):
            self._stream, self._solution = None, (encoding, _solve_iteratively(encoding, examples))
            return self
        system = reduce_examples(encoding, examples)
        self._stream, self._solution = _Stream(system), (encoding, system.model)
        if system.has_lost_digits():
            errors = examples.targets - self._predict_values(examples.values)
            given = TrainingSet(encoding.table(examples.values), frozen(errors), examples.weights)
            moments = mean_change(given, np.zeros(encoding.n_features), True)[0]
            correction = system.correction(moments * examples.weights.sum())
            self._solution = encoding, system.model + correction
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Add examples. The result is that of one ``fit`` on all so far, in bounded memory."""
        is_first = not self.__sklearn_is_fitted__()
        examples = self._read_chunk(X, y, sample_weight, counts)
        if not is_first and self._stream is not None and self._stream.has_room_for(examples):
            self._stream, self._solution = self._stream.extended(examples, self.wild_cells), None
            return self
        encoding, examples = _encode(examples, bool(self.fit_intercept), self.wild_cells)
        _refuse_if_too_wide(encoding)
        system = reduce_examples(encoding, examples)
        return self._adopt(system if is_first else self._reduced().merged(system, examples.schema))

    @atomic
    def merge(self, other: "LeastSquaresRegressor") -> Self:
        """Add the examples that ``other`` was fitted on, such as another partition of the table."""
        mine, theirs = self._reduced(), other._reduced()
        schema = self.schema_.joined(other.schema_)
        return self._adopt(mine.merged(theirs, schema, other._weight_unit / self._weight_unit))

    @property
    def rank_(self) -> int | None:
        """The number of independent features."""
        self._check_fitted()
        return None if self._stream is None else len(self._stream.total.svd[1])

    # A stream of chunks is solved when a result is asked for, not once per chunk.
    @property
    def encoding_(self) -> Encoding:  # type: ignore[override]
        """How the attributes become features."""
        self._check_fitted()
        return self._reduced().encoding if self._solution is None else self._solution[0]

    @property
    def _model(self) -> Floats:  # type: ignore[override]
        return self._reduced().model if self._solution is None else self._solution[1]

    def _adopt(self, system: ReducedSystem) -> Self:
        _refuse_if_too_wide(system.encoding)
        self._stream, self._solution, self.schema_ = _Stream(system), None, system.encoding.schema
        return self

    def _reduced(self) -> ReducedSystem:
        self._check_fitted()
        if self._stream is None:
            _refuse_if_too_wide(self.encoding_)
        return cast(_Stream, self._stream).total


class _Stream:
    """A reduced system, and a few rows that wait to join it together, which is far cheaper."""

    def __init__(
        self, system: ReducedSystem, waiting: tuple[Floats, ...] = (), wild_cells: str = "keep"
    ) -> None:
        self.system, self.waiting, self.wild_cells = system, waiting, wild_cells

    def has_room_for(self, examples: Examples) -> bool:
        is_plain = isinstance(examples.values, np.ndarray) and len(examples.targets) == 1
        return is_plain and examples.schema is self.system.encoding.schema

    def extended(self, examples: Examples, wild_cells: str) -> "_Stream":
        row = np.concatenate([examples.values[0], examples.targets, examples.weights])
        if len(self.waiting) == MAX_WAITING_ROWS or "total" in self.__dict__:
            return _Stream(self.total, (row,), wild_cells)
        return _Stream(self.system, (*self.waiting, row), wild_cells)

    @cached_property
    def total(self) -> ReducedSystem:
        if not self.waiting:
            return self.system
        rows, known = np.array(self.waiting), self.system.encoding
        examples = Examples(known.schema, rows[:, :-2], rows[:, -2], rows[:, -1])
        added = reduce_examples(*_encode(examples, known.constant, self.wild_cells))
        return self.system.merged(added, known.schema)


def _encode(examples: Examples, constant: bool, wild_cells: str) -> tuple[Encoding, Examples]:
    check_choice("wild_cells", wild_cells, ("missing", "keep"))
    return Encoding(examples.schema, constant=constant).updated(examples, wild_cells == "missing")


def _solve_iteratively(encoding: Encoding, examples: Examples) -> Floats:
    """The model, by conjugate gradients, for more sparse features than a square system holds."""
    targets, weights = examples.targets, examples.weights
    origin = np.average(targets, weights=weights) if encoding.constant else 0.0
    unit = np.abs(targets - origin).max() or 1.0
    given = TrainingSet(encoding.table(examples.values), frozen((targets - origin) / unit), weights)
    start, own_steps = np.zeros(encoding.n_features), encoding.inverse_mean_squares()
    descent = conjugate_gradients(partial(mean_change, given), start, own_steps, range(5000), 1e-12)
    if not descent.has_settled:
        message = "The sparse features are nearly dependent, so the fit is approximate."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
    solution = unit * descent.weights
    solution[encoding.n] += origin
    return encoding.to_model(solution)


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
