"""What the linear learners share: a model in the user's units, and predictions from it."""

from typing import Any

import numpy as np
from sklearn.base import RegressorMixin

from approx_lib.core.compile import Floats
from approx_lib.core.encoding import Encoding, predict
from approx_lib.core.estimator import TableEstimator


class LinearRegressor(RegressorMixin, TableEstimator):
    """A linear hypothesis (13.10) over numbers, ranks and the indicators (13.45) of labels."""

    _accepts_sparse = True
    encoding_: Encoding
    _model: Floats

    @property
    def coef_(self) -> Floats:
        """The weight of each of ``terms_``, in the user's units."""
        self._check_fitted()
        return self._model[list(self.encoding_.terms().values())]

    @property
    def intercept_(self) -> float:
        """The weight of the constant feature."""
        self._check_fitted()
        return float(self._model[0])

    @property
    def terms_(self) -> list[str]:
        """The column, or column and label, that each element of ``coef_`` belongs to."""
        self._check_fitted()
        return list(self.encoding_.terms())

    @property
    def missing_effects_(self) -> Floats:
        """What each column adds to the prediction, in place of its term, when it is missing."""
        self._check_fitted()
        return self._model[self.encoding_.slots[:-1]]

    def predict(self, X: Any) -> Floats:
        """Predict by (13.10). A label that training never saw adds its column's mean effect."""
        values = self._mapped(self._read(X, scan=False))
        predictions = predict(self._model, self.encoding_.slots, values)
        finite = np.isfinite(predictions)
        if np.count_nonzero(finite) < len(finite):
            self._read(X)
            raise ValueError(
                f"The prediction for row {finite.argmin()} is too large for a floating-point "
                "number. Check the row, or use units that are nearer to 1."
            )
        return predictions

    def _mapped(self, values: Any) -> Any:
        return values
