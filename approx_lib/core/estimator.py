"""The base of every estimator: tables go in as they are, and a failed call changes nothing."""

import math
import os
from collections.abc import Callable, Collection
from functools import wraps
from numbers import Integral, Real
from typing import Any, ClassVar, TypeVar, cast

import numpy as np
from scipy import sparse
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.exceptions import NotFittedError
from sklearn.utils import check_consistent_length, check_random_state

from approx_lib.core.attribute import tidy
from approx_lib.core.examples import Examples, Target, read_examples, read_sparse
from approx_lib.core.table import Order, Schema
from approx_lib.core.version import VersionedPickle

Method = TypeVar("Method", bound=Callable[..., Any])
DEFAULT_MEMORY_LIMIT_GB = 4.0
EXPECTED_FAILED_CHECKS = {
    f"check_sample_weight_equivalence_on_{form}_data": (
        "Only the ratios of sample_weight matter. It is counts that equals repeated rows."
    )
    for form in ("dense", "sparse")
}
"""The one check of scikit-learn that does not apply, for ``check_estimator``, with the reason."""


def atomic(method: Method) -> Method:
    """Restore the estimator's attributes if ``method`` fails or is interrupted.

    The copy is shallow, so the method must replace arrays, not write into them, while it can fail.
    """

    @wraps(method)
    def guarded(self: Any, *args: Any, **kwargs: Any) -> Any:
        before = self.__dict__.copy()
        try:
            return method(self, *args, **kwargs)
        except BaseException:
            self.__dict__ = before
            raise

    return cast(Method, guarded)


class TableEstimator(VersionedPickle, BaseEstimator):
    """Reads the arguments of ``fit`` for its subclasses, and remembers the schema."""

    _target: ClassVar[Target] = "numbers"
    _order: ClassVar[Order] = "C"
    _accepts_sparse: ClassVar[bool] = False
    schema_: Schema
    _weight_unit: float

    def _read_examples(
        self,
        X: Any,
        y: Any = None,
        sample_weight: Any = None,
        counts: Any = None,
        *,
        reset: bool = True,
        scan: bool = True,
    ) -> Examples:
        """Read training data; with ``reset=False``, a further chunk that may bring new labels."""
        examples = read_examples(
            X,
            y,
            sample_weight,
            counts,
            weight_unit=None if reset else self._weight_unit,
            target=self._target,
            schema=None if reset else self.schema_,
            owner=type(self).__name__,
            order=self._order,
            accept_sparse=self._accepts_sparse,
            scan=scan,
        )
        self.schema_ = examples.schema
        if reset:
            self._weight_unit = examples.weight_unit
            keys = examples.schema.keys
            self.n_features_in_ = len(examples.schema.attributes)
            self.__dict__.pop("feature_names_in_", None)
            if keys is not None and all(isinstance(key, str) for key in keys):
                self.feature_names_in_ = np.array(keys, dtype=object)
        return examples

    def _read(self, X: Any, *, scan: bool = True) -> Any:
        """Read the rows to predict or transform."""
        self._check_fitted()
        if self._accepts_sparse and type(X) is not np.ndarray and sparse.issparse(X):
            return read_sparse(X, self.schema_, type(self).__name__)
        return self.schema_.read(X, type(self).__name__, self._order, scan=scan)

    def _plain_example(
        self, X: Any, y: Any, sample_weight: Any, counts: Any = None
    ) -> float | None:
        """The target, if a fitted model is given one row of finite floats: no need to read it."""
        if (
            type(X) is np.ndarray
            and sample_weight is None
            and counts is None
            and X.shape == (1, self.__dict__.get("n_features_in_"))
            and X.dtype == np.float64
            and self.schema_.is_numeric
            and self._weight_unit == 1
        ):
            y = y.tolist() if type(y) is np.ndarray else y
            if type(y) is list and len(y) == 1 and isinstance(y[0], float | int):
                return float(y[0]) if math.isfinite(sum(X.tolist()[0], y[0])) else None
        return None

    def _check_fitted(self) -> None:
        if not self.__sklearn_is_fitted__():
            raise NotFittedError(f"This {type(self).__name__} is not fitted yet. Call fit first.")

    def _input_names(self, input_features: Any = None) -> list[str]:
        """The input names for ``get_feature_names_out``, by scikit-learn's rules."""
        self._check_fitted()
        if input_features is None:
            return self.schema_.names
        names = list(input_features)
        if hasattr(self, "feature_names_in_") and names != self.schema_.names:
            raise ValueError("input_features is not equal to feature_names_in_")
        if len(names) != self.n_features_in_:
            raise ValueError(f"input_features should have length equal to {self.n_features_in_}")
        return names

    def __sklearn_is_fitted__(self) -> bool:
        return "schema_" in self.__dict__

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        tags.input_tags.sparse = self._accepts_sparse
        tags.target_tags.required = self._target is not None
        return tags


class LabelClassifierMixin(ClassifierMixin):
    """A classifier whose ``score`` takes every kind of class that its ``fit`` does."""

    def score(self, X: Any, y: Any, sample_weight: Any = None) -> float:
        """The share of the rows whose class is predicted rightly."""
        predicted, classes = self.predict(X), np.asarray(y, dtype=object).ravel()
        check_consistent_length(predicted, classes, sample_weight)
        if {isinstance(c, str) for c in classes} != {isinstance(c, str) for c in self.classes_}:
            raise ValueError(f"y must hold classes like those of training, {self.classes_[:5]}.")
        is_right = [tidy(guess) == tidy(truth) for guess, truth in zip(predicted, classes)]
        return float(np.average(is_right, weights=sample_weight))


def check_choice(name: str, value: Any, options: Collection[Any]) -> None:
    """Refuse a parameter that is not one of ``options``."""
    if not (value is None or isinstance(value, str | int)) or value not in options:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, options))}; got {value!r}.")


def check_number(
    name: str,
    value: Any,
    low: float = -math.inf,
    high: float = math.inf,
    *,
    integer: bool = False,
    above: bool = False,
    also: Collection[str | None] = (),
) -> None:
    """Refuse a parameter outside [low, high] (``above`` excludes ``low``) and not in ``also``."""
    number: Any = value
    if value is None or isinstance(value, str):
        if value in also:
            return
    elif isinstance(value, (int, Integral) if integer else (float, int, Real)):
        in_range = low < number <= high or (number == low and not above)
        if in_range and math.isfinite(number):
            return
    wanted = "a whole number" if integer else "a finite number"
    if low > -math.inf:
        wanted += f" above {low:g}" if above else f" of at least {low:g}"
    if high < math.inf:
        wanted += f", at most {high:g}"
    others = "".join(f", or {option!r}" for option in also)
    raise ValueError(f"{name} must be {wanted}{others}; got {value!r}.")


def check_memory(n_bytes: float, what: str, cure: str) -> None:
    """Refuse, before allocating it, a structure larger than ``APPROX_MEMORY_LIMIT_GB``."""
    limit = float(os.environ.get("APPROX_MEMORY_LIMIT_GB", DEFAULT_MEMORY_LIMIT_GB))
    if n_bytes > limit * 1e9:
        size = min(n_bytes, 1e300) / 1e9
        raise ValueError(
            f"{what} would take {size:.3g} GB, over the limit of {limit:g} GB. {cure} "
            "The environment variable APPROX_MEMORY_LIMIT_GB sets the limit."
        )


def draw_seed(random_state: Any, below: int = 2**31) -> int:
    """A seed from an integer, a ``RandomState`` or None."""
    return int(check_random_state(random_state).randint(below))
