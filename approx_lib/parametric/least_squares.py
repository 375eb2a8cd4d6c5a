"""Linear regression solved directly."""

import warnings
from typing import Any, Self

from sklearn.exceptions import ConvergenceWarning

from approx_lib.core.encoding import Encoding
from approx_lib.core.estimator import atomic
from approx_lib.core.examples import Examples
from approx_lib.core.jit import Floats
from approx_lib.core.least_squares import ReducedSystem, reduce_examples, solve_iteratively
from approx_lib.parametric.linear import LinearRegressor

MAX_SPARSE_FEATURES = 1500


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
    _system: ReducedSystem | None
    _solution: Floats | None

    def __init__(self, *, fit_intercept: bool = True) -> None:
        self.fit_intercept = fit_intercept

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Solve for the weights."""
        examples = self._read_examples(X, y, sample_weight)
        self.encoding_ = self._encode(examples)
        if self._is_too_wide(self.encoding_):
            self._system = None
            self._solution, converged = solve_iteratively(self.encoding_, examples)
            if not converged:
                message = "The sparse features are nearly dependent, so the fit is approximate."
                warnings.warn(message, ConvergenceWarning, stacklevel=3)
        else:
            self._system = reduce_examples(self.encoding_, examples)
            self._solution = self._system.refined_model(examples)
        return self

    @atomic
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Add examples. The result is that of one ``fit`` on all so far; no example is kept."""
        first = not self.__sklearn_is_fitted__()
        examples = self._read_examples(X, y, sample_weight, reset=first)
        encoding = self._encode(examples)
        self._refuse_if_too_wide(encoding)
        system = reduce_examples(encoding, examples)
        return self._adopt(system if first else self._reduced().merged(system))

    @atomic
    def merge(self, other: "LeastSquaresRegressor") -> Self:
        """Add the examples that ``other`` was fitted on, such as another partition of the table."""
        if other.fit_intercept != self.fit_intercept:
            raise ValueError("Only models with the same fit_intercept can be merged.")
        return self._adopt(self._reduced().merged(other._reduced()))

    @property
    def rank_(self) -> int | None:
        """The number of independent features."""
        self._check_fitted()
        return None if self._system is None else len(self._system.decomposition[1])

    @property
    def _model(self) -> Floats:  # type: ignore[override]
        # A stream of chunks is solved when a result is asked for, not once per chunk.
        return self._reduced().model if self._solution is None else self._solution

    def _encode(self, examples: Examples) -> Encoding:
        empty = Encoding(examples.schema, constant=bool(self.fit_intercept))
        return empty.updated(examples.schema, examples.values, examples.weights)

    def _adopt(self, system: ReducedSystem) -> Self:
        self._refuse_if_too_wide(system.encoding)
        self._system, self._solution = system, None
        self.encoding_, self.schema_ = system.encoding, system.encoding.schema
        return self

    def _reduced(self) -> ReducedSystem:
        self._check_fitted()
        self._refuse_if_too_wide(self.encoding_)
        assert self._system is not None
        return self._system

    @staticmethod
    def _is_too_wide(encoding: Encoding) -> bool:
        dense = 1 if encoding.saw_sparse else encoding.slots[0]
        return len(encoding.used()) - dense > MAX_SPARSE_FEATURES

    def _refuse_if_too_wide(self, encoding: Encoding) -> None:
        if self._is_too_wide(encoding):
            raise ValueError(
                f"With {len(encoding.used())} features, over {MAX_SPARSE_FEATURES} of them labels "
                "or sparse, least squares cannot be fitted in parts. Call fit on all the rows, "
                "or use DeltaRuleRegressor.partial_fit."
            )
