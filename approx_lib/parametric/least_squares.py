"""Linear regression solved directly."""

import warnings
from functools import partial
from typing import Any, Self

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
    _system: ReducedSystem | None
    _solution: Floats | None

    def __init__(self, *, fit_intercept: bool = True, wild_cells: str = "missing") -> None:
        self.fit_intercept = fit_intercept
        self.wild_cells = wild_cells

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Solve for the weights."""
        encoding, examples = self._encode(self._read_examples(X, y, sample_weight, counts))
        self.encoding_, self._waiting = encoding, ()
        if _is_too_wide(encoding):
            self._system, self._solution = None, _solve_iteratively(encoding, examples)
            return self
        system = reduce_examples(encoding, examples)
        self._system, self._solution = system, system.model
        if system.has_lost_digits():
            errors = examples.targets - self._predict_values(examples.values)
            given = TrainingSet(encoding.table(examples.values), frozen(errors), examples.weights)
            moments = mean_change(given, np.zeros(encoding.n_features), True)[0]
            self._solution = system.model + system.correction(moments * examples.weights.sum())
        return self

    @atomic
    def merge(self, other: "LeastSquaresRegressor") -> Self:
        """Add the examples that ``other`` was fitted on, such as another partition of the table."""
        mine, theirs = self._current()._reduced(), other._current()._reduced()
        self.schema_, self._waiting = self.schema_.joined(other.schema_), ()
        self._adopt(mine.merged(theirs, self.schema_, other._weight_unit / self._weight_unit))
        return self

    @property
    def rank_(self) -> int | None:
        """The number of independent features."""
        system = self._current()._system
        return None if system is None else len(system.svd[1])

    @property
    def _model(self) -> Floats:  # type: ignore[override]
        """A stream is solved when a result is asked for, not once for each chunk."""
        return self._reduced().model if self._solution is None else self._solution

    def _encode(self, examples: Examples) -> tuple[Encoding, Examples]:
        check_choice("wild_cells", self.wild_cells, ("missing", "keep"))
        empty = Encoding(examples.schema, constant=bool(self.fit_intercept))
        return empty.updated(examples, hide_wild=self.wild_cells == "missing")

    def _learn_chunk(self, examples: Examples, is_first: bool) -> None:
        encoding, examples = self._encode(examples)
        if _is_too_wide(encoding):
            raise _too_wide_for_parts(encoding)
        system = reduce_examples(encoding, examples)
        self._adopt(system if is_first else self._reduced().merged(system, examples.schema))

    def _accepts_any_row(self) -> bool:
        return self._system is not None and self.fit_intercept == self.encoding_.constant

    def _adopt(self, system: ReducedSystem) -> None:
        if _is_too_wide(system.encoding):
            raise _too_wide_for_parts(system.encoding)
        self.encoding_, self._system, self._solution = system.encoding, system, None

    def _reduced(self) -> ReducedSystem:
        if self._system is None:
            raise _too_wide_for_parts(self.encoding_)
        return self._system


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


def _too_wide_for_parts(encoding: Encoding) -> ValueError:
    return ValueError(
        f"With {len(encoding.used())} features, over {MAX_SPARSE_FEATURES} of them labels or "
        "sparse, least squares cannot be fitted in parts. Call fit on all the rows, or use "
        "DeltaRuleRegressor.partial_fit."
    )
