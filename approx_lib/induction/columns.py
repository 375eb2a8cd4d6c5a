"""The bases of transformers that keep, drop or replace whole columns, and touch no other."""

import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from approx_lib.core.estimator import TableEstimator
from approx_lib.core.table import as_table


class ColumnEditor(TransformerMixin, TableEstimator):
    """A frame comes out as a frame, with its index and dtypes, and an array as an array."""

    _target = "labels"
    _order = "F"

    def _aligned(self, X: Any) -> Any:
        """``X`` as a table with the columns of training, in their order."""
        table, keys = as_table(X), self.schema_.keys
        if keys is None or isinstance(table, np.ndarray) or tuple(table.columns.tolist()) == keys:
            return table
        return table[list(keys)]

    def _edited(self, X: Any, kept: Sequence[int], new: Mapping[int, tuple[Any, Any]]) -> Any:
        """The columns ``kept``; ``new`` gives, for those replaced, their codes and dtype."""
        table = self._aligned(X)
        if isinstance(X, pd.DataFrame) or hasattr(X, "to_pandas"):
            if not new:
                return table.take(kept, axis=1)
            columns = [
                pd.Categorical.from_codes(new[j][0], dtype=new[j][1], validate=False)
                if j in new
                else table.iloc[:, j]
                for j in kept
            ]
            keys = dict(zip(self.schema_.names, table.columns.tolist()))
            names = [keys.get(name, name) for name in self.get_feature_names_out()]
            return pd.DataFrame(dict(zip(names, columns)), index=table.index)
        result = np.asarray(table).take(kept, axis=1)
        if new and result.dtype.kind != "O":
            result = result.astype(np.promote_types(result.dtype, np.int32), copy=False)
        for place, j in enumerate(kept):
            if j in new:
                result[:, place] = new[j][0]
        return result

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that ``transform`` gives."""
        return np.array(self._input_names(input_features), dtype=object)


class Selector(ColumnEditor):
    """Keeps the columns marked in ``support_``."""

    support_: Any

    def get_support(self, indices: bool = False) -> Any:
        """Which attributes are kept: a mask, or with ``indices`` their positions."""
        self._check_fitted()
        return np.flatnonzero(self.support_) if indices else self.support_.copy()

    def transform(self, X: Any) -> Any:
        """The selected columns of ``X``, as they are."""
        self._check_fitted()
        if not (isinstance(X, pd.DataFrame) and tuple(X.columns.tolist()) == self.schema_.keys):
            self._read(X)
        if not self.support_.any():
            warnings.warn(
                "No attribute was selected: none depends on the class by itself. SubsetSelector "
                "finds attributes that matter only together.",
                stacklevel=3,
            )
        return self._edited(X, self.get_support(indices=True), {})

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the selected columns."""
        return super().get_feature_names_out(input_features)[self.support_]


def code_dtype(size: int, ordered: bool) -> Any:
    """Categories 0, 1, ...: labels to this library, and numbers to scikit-learn's learners."""
    return pd.CategoricalDtype(np.arange(size), ordered=ordered)
