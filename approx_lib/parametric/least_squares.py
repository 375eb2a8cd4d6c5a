"""Linear regression solved directly."""

import warnings
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any, Self, cast

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from approx_lib.core.compile import Floats
from approx_lib.core.encoding import Encoding, TrainingSet, target_scaling
from approx_lib.core.estimator import atomic, check_choice
from approx_lib.core.examples import Examples
from approx_lib.core.least_squares import ReducedSystem, reduce_examples
from approx_lib.core.table import frozen
from approx_lib.parametric.delta_rule import LinearRegressor, mean_change, predict_rows
from approx_lib.parametric.step_control import conjugate_gradients

MAX_SPARSE_FEATURES = 1500
MAX_WAITING_ROWS = 128


@dataclass(frozen=True)
class _Stream:
    """A system, and the single rows that wait to join it, since many cost no more than one."""

    reduced: ReducedSystem
    hide_wild: bool
    waiting: tuple[Floats, ...] = ()

    @cached_property
    def system(self) -> ReducedSystem:
        """The system of all the rows so far."""
        if not self.waiting:
            return self.reduced
        rows, schema = np.array(self.waiting), self.reduced.encoding.schema
        examples = Examples(schema, rows[:, :-2], rows[:, -2], rows[:, -1])
        return self.reduced.extended(*self.reduced.encoding.updated(examples, self.hide_wild))


class LeastSquaresRegressor(LinearRegressor):
    """The weights that minimise the squared error of a linear hypothesis, (13.25) to (13.28).

    The equations are the first three functions of ``approx_lib.core.least_squares``.

    The inverse in (13.28) is never formed. Columns are standardised, and the examples are reduced
    to one small triangular system: through the normal equations when those are well conditioned,
    and by QR otherwise. If several weight vectors fit equally well, the shortest is chosen, as
    measured on the standardised columns. With more than 1,500 labels or sparse columns, ``fit``
    iterates on the sparse matrix instead, and ``partial_fit`` and ``merge`` are refused. Otherwise
    they give the result of one ``fit`` on all the examples, in bounded memory.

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
    _stream: _Stream | None
    _solution: tuple[Encoding, Floats] | None = None

    def __init__(self, *, fit_intercept: bool = True, wild_cells: str = "missing") -> None:
        self.fit_intercept = fit_intercept
        self.wild_cells = wild_cells

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Solve for the weights."""
        encoding, examples = self._encode(self._read_examples(X, y, sample_weight, counts))
        if _is_too_wide(encoding):
            self._stream, self._solution = None, (encoding, _solve_iteratively(encoding, examples))
            return self
        self._adopt(system := reduce_examples(encoding, examples))
        if system.has_lost_digits():
            raw = tuple(encoding.table(examples.values, scaled=False))
            errors = frozen(examples.targets - predict_rows(raw, system.model)[0])
            given = TrainingSet(encoding.table(examples.values), errors, examples.weights)
            moments = mean_change(given, np.zeros(encoding.n_features), True)[0]
            correction = system.correction(moments * examples.weights.sum())
            self._solution = encoding, system.model + correction
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Add the next examples of a stream."""
        if not self.__sklearn_is_fitted__():
            encoding, examples = self._encode(self._read_examples(X, y, sample_weight, counts))
            _check_narrow(encoding)
            self._adopt(reduce_examples(encoding, examples))
            return self
        stream = self._open_stream()
        stream.reduced.check_constant(bool(self.fit_intercept))
        if (target := self._plain_example(X, y, sample_weight, counts)) is not None:
            row = np.array([*X.tolist()[0], target, 1.0])
        else:
            examples = self._read_examples(X, y, sample_weight, counts, reset=False)
            is_row = isinstance(examples.values, np.ndarray) and len(examples.targets) == 1
            if not is_row or examples.schema is not stream.reduced.encoding.schema:
                encoding, examples = self.encoding_.updated(examples, self._hides_wild_cells())
                _check_narrow(encoding)
                self._adopt(stream.system.extended(encoding, examples))
                return self
            row = np.concatenate([examples.values[0], examples.targets, examples.weights])
        if len(stream.waiting) == MAX_WAITING_ROWS:
            stream = _Stream(stream.system, stream.hide_wild)
        self._stream = _Stream(stream.reduced, stream.hide_wild, (*stream.waiting, row))
        self._solution = None
        return self

    @atomic
    def merge(self, other: "LeastSquaresRegressor") -> Self:
        """Add the examples that ``other`` was fitted on, such as another partition of the table."""
        mine, theirs = self._open_stream().system, other._open_stream().system
        self.schema_ = self.schema_.joined(other.schema_)
        merged = mine.merged(theirs, self.schema_, other._weight_unit / self._weight_unit)
        _check_narrow(merged.encoding)
        self._adopt(merged)
        return self

    @property
    def rank_(self) -> int | None:
        """The number of independent features."""
        self._check_fitted()
        return None if self._stream is None else len(self._stream.system.svd[1])

    @property
    def encoding_(self) -> Encoding:  # type: ignore[override]
        """How the columns become features."""
        return self._solution[0] if self._solution else self._open_stream().system.encoding

    @property
    def _model(self) -> Floats:  # type: ignore[override]
        """A stream is solved when a result is asked for, not once for each chunk."""
        return self._solution[1] if self._solution else self._open_stream().system.model

    def _hides_wild_cells(self) -> bool:
        check_choice("wild_cells", self.wild_cells, ("missing", "keep"))
        return self.wild_cells == "missing"

    def _encode(self, examples: Examples) -> tuple[Encoding, Examples]:
        empty = Encoding(examples.schema, constant=bool(self.fit_intercept))
        return empty.updated(examples, self._hides_wild_cells())

    def _adopt(self, system: ReducedSystem) -> None:
        self._stream, self._solution = _Stream(system, self._hides_wild_cells()), None

    def _open_stream(self) -> _Stream:
        self._check_fitted()
        if self._stream is None:
            _check_narrow(self.encoding_)
        return cast(_Stream, self._stream)


def _solve_iteratively(encoding: Encoding, examples: Examples) -> Floats:
    """The model, by conjugate gradients, for more sparse features than a square system holds."""
    targets, weights = examples.targets, examples.weights
    origin, unit = target_scaling(encoding.target_statistics, encoding.constant, False)
    given = TrainingSet(encoding.table(examples.values), frozen((targets - origin) / unit), weights)
    start, own_steps = np.zeros(encoding.n_features), encoding.inverse_mean_squares()
    descent = conjugate_gradients(partial(mean_change, given), start, own_steps, range(5000), 1e-12)
    if not descent.has_settled:
        message = "The sparse features are nearly dependent, so the fit is approximate."
        warnings.warn(message, ConvergenceWarning, stacklevel=4)
    return encoding.to_model(descent.weights, origin, unit)


def _is_too_wide(encoding: Encoding) -> bool:
    dense = 1 if encoding.saw_sparse else encoding.slots[0]
    return len(encoding.used()) - dense > MAX_SPARSE_FEATURES


def _check_narrow(encoding: Encoding) -> None:
    if _is_too_wide(encoding):
        raise ValueError(
            f"With {len(encoding.used())} features, over {MAX_SPARSE_FEATURES} of them labels or "
            "sparse, least squares cannot be fitted in parts. Call fit on all the rows, or use "
            "DeltaRuleRegressor.partial_fit."
        )
