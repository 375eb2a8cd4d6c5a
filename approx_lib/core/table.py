"""The one table reader: an array or a data frame becomes a float matrix and its schema."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal

import numpy as np
import pandas as pd
from scipy import sparse

from approx_lib.core.attribute import Attribute, learn_attribute
from approx_lib.core.compile import Floats, subroutine
from approx_lib.core.misread_files import check_header

Order = Literal["C", "F"]
FEW_ROWS = 16
# Copying between layouts a block of rows at a time keeps the strided writes in the cache.
BLOCK_ROWS = 4096
# Arithmetic rounds at 10⁻¹⁶, and a subtraction of near neighbours can magnify that a thousandfold.
ROUNDING = 1e-12
SINGLE_ROUNDING = 2e-6
"""The same for float32, which has too few digits to allow more than a few of its last steps."""
LARGEST_RESIDUE = 2.0**-30


@subroutine
def varies(low: float, high: float, rounding: float = ROUNDING) -> bool:
    """Whether two numbers differ by more than rounding error. Whole numbers are taken as exact.

    >>> varies(0.3, 0.1 + 0.2), varies(1e15, 1e15 + 1)
    (False, True)
    """
    size = max(abs(low), abs(high))
    if high - low > rounding * size:
        return True
    return bool(high > low and size < 2.0**53 and low % 1 == 0 and high % 1 == 0)


@dataclass(frozen=True)
class Schema:
    """The attributes of a training table. ``keys`` are its column names, if it had any."""

    attributes: tuple[Attribute, ...]
    keys: tuple[Any, ...] | None = None
    numbered: bool = False
    """The table was a frame with the columns 0, 1, 2, ..., by which later ones can be found."""

    @cached_property
    def names(self) -> list[str]:
        """The name of each attribute; ``x0``, ``x1``, ... for an array."""
        return [attribute.name for attribute in self.attributes]

    @cached_property
    def is_numeric(self) -> bool:
        """Whether every attribute is a plain number."""
        return all(a.kind == "continuous" and a.time is None for a in self.attributes)

    def read(
        self, X: Any, owner: str = "the model", order: Order = "C", *, scan: bool = True
    ) -> Floats:
        """Read later rows. A frame's columns are found by name, and extra ones are ignored.

        A caller that would notice an infinity in its own result may save the ``scan`` for one.
        """
        table = self.aligned(X, owner)
        if isinstance(table, np.ndarray):
            return _finished(table, self, table, order) if scan else frozen(table)
        values = self._read_plain_cells(table) if len(table) <= FEW_ROWS else None
        if values is None:
            columns = [a.read(column) for a, (_, column) in zip(self.attributes, table.items())]
            values = _stacked(columns, order)
        return _finished(values, self, table, order)

    def extended(self, X: Any, owner: str = "the model") -> "Schema":
        """This schema with the labels that ``X`` brings, for learning in chunks."""
        if self.is_numeric and (self.keys is None or not any(a.empty for a in self.attributes)):
            return self
        columns = pd.DataFrame(self.aligned(X, owner)).items()
        attributes = tuple(a.extended(column) for a, (_, column) in zip(self.attributes, columns))
        unchanged = all(new is old for new, old in zip(attributes, self.attributes))
        return self if unchanged else replace(self, attributes=attributes)

    def joined(self, other: "Schema") -> "Schema":
        """The schema of two partitions of one table; this one's codes stay."""
        if other is self or other == self:
            return self
        if other.names != self.names:
            raise ValueError(f"Partitions need the same columns: {self.names} and {other.names}.")
        return replace(
            self, attributes=tuple(map(Attribute.joined, self.attributes, other.attributes))
        )

    def check_width(self, width: int, owner: str) -> None:
        """Refuse a table without names that has another number of columns than in training."""
        if width != len(self.attributes):
            raise ValueError(
                f"X has {width} features, but {owner} is expecting {len(self.attributes)} "
                "features as input. Give the columns of training, in their order."
            )

    def aligned(self, X: Any, owner: str = "the model") -> Any:
        """The training columns of a later table, in their order: by name, or else by position."""
        table = as_table(X)
        keys = self._keys_in(table)
        if keys is None:
            self.check_width(table.shape[1], owner)
            return table if self.is_numeric else pd.DataFrame(table)
        if tuple(table.columns.tolist()) == keys:
            return table
        if absent := [key for key in keys if key not in table.columns]:
            check_header(table)
            raise ValueError(
                f"{owner} was fitted with columns that are now absent: {absent[:10]}. "
                "Add them, filled with NaN if their values are unknown."
            )
        table = table[list(keys)]
        check_header(table)
        return table

    def _keys_in(self, table: Any) -> tuple[Any, ...] | None:
        """The names to look for in ``table``; None if only positions can be meant."""
        if isinstance(table, np.ndarray):
            return None
        if self.numbered and any(isinstance(key, int) for key in table.columns.tolist()):
            return tuple(range(len(self.attributes)))
        if self.keys and (_has_names(table) or all(key in table.columns for key in self.keys)):
            return self.keys
        return None

    def _read_plain_cells(self, frame: pd.DataFrame) -> Floats | None:
        """Skip pandas' cost per column when a few rows hold only numbers and known labels."""
        cells = [
            cell
            if type(cell) in (float, int) and a.kind == "continuous" and a.time is None
            else (a.codes.get(cell) if type(cell) in (str, bool, int) else None)
            for row in frame.to_numpy(dtype=object).tolist()
            for a, cell in zip(self.attributes, row)
        ]
        return None if None in cells else np.array(cells, dtype=np.float64).reshape(frame.shape)


def learn_table(X: Any, order: Order = "C", *, scan: bool = True) -> tuple[Schema, Floats]:
    """Read a training table: its schema, and a read-only matrix with a column per attribute.

    With ``order="F"`` the matrix is stored by columns, so that its transpose is contiguous.
    Without ``scan``, the caller must itself refuse an infinity in an array.

    >>> schema, values = learn_table(pd.DataFrame({"size": [3, 5], "colour": ["red", "blue"]}))
    >>> schema.attributes[1].labels, values.tolist()
    (('blue', 'red'), [[3.0, 1.0], [5.0, 0.0]])
    """
    table = as_table(X)
    if isinstance(table, np.ndarray):
        schema = numeric_schema(table.shape[1])
        return schema, without_residue(_finished(table, schema, table, order, scan), table)
    check_header(table)
    named = _has_names(table)
    attributes, columns = zip(
        *(learn_attribute(str(key) if named else f"x{key}", cells) for key, cells in table.items())
    )
    schema = Schema(attributes, tuple(table.columns.tolist()) if named else None, not named)
    values = _finished(_stacked(list(columns), order), schema, table, order)
    return schema, without_residue(values, table)


def without_residue(values: Floats, table: Any) -> Floats:
    """``values``, in which each column that varies only by rounding error is made constant.

    Otherwise standardising would blow the error up into a feature. ``table`` shows which columns
    were rounded to float32.
    """
    sample = values[:: 1 + len(values) // 32]
    low, high = np.fmin.reduce(sample), np.fmax.reduce(sample)
    with np.errstate(invalid="ignore"):
        spread_out = high - low > np.maximum(SINGLE_ROUNDING * np.abs(high), 2 * LARGEST_RESIDUE)
    cleaned = values
    for j in np.flatnonzero(~spread_out) if len(values) > 1 else ():
        column = values[:, j]
        dtype = table.dtype if isinstance(table, np.ndarray) else table.dtypes.iloc[j]
        low, high = np.fmin.reduce(column), np.fmax.reduce(column)
        # What is left of a - b - c, where that should be 0, is tiny and has only a few bits.
        is_zero = max(-low, high) < LARGEST_RESIDUE and not np.any(
            np.frexp(column)[0] * 256 % 1 > 0
        )
        rounding = SINGLE_ROUNDING if str(dtype).lower() == "float32" else ROUNDING
        if -np.inf < low < high < np.inf and (is_zero or not varies(low, high, rounding)):
            cleaned = values.copy(order="K") if cleaned is values else cleaned
            cleaned[~np.isnan(column), j] = 0.0 if is_zero else low
    cleaned.setflags(write=False)
    return cleaned


def numeric_schema(width: int) -> Schema:
    """The schema of an array of numbers."""
    return Schema(tuple(Attribute(f"x{j}") for j in range(width)))


def as_table(X: Any) -> Any:
    """``X`` as a two-dimensional array of numbers or else a pandas frame, and not empty."""
    if type(X) is not np.ndarray and not isinstance(X, pd.DataFrame):
        if sparse.issparse(X):
            raise TypeError("This method does not take sparse input. Pass X.toarray().")
        if hasattr(X, "to_pandas"):
            X = _from_polars(X)
        elif isinstance(X, Mapping):  # One row, or a column for each name.
            X = pd.DataFrame(X if any(map(pd.api.types.is_list_like, X.values())) else [X])
        elif isinstance(X, np.ma.MaskedArray) or _is_records(X):
            X = pd.DataFrame(X)
        if not isinstance(X, pd.DataFrame):
            array = np.asarray(X)
            # NumPy would turn the numbers of a mixed list into text.
            X = np.asarray(X, dtype=object) if array.dtype.kind in "US" else array
    if X.ndim != 2:
        raise ValueError(
            f"Expected a 2D table with a row per example, got {X.ndim} dimension(s). Reshape your "
            "data: X.reshape(-1, 1) or frame[[name]] for one column, X.reshape(1, -1) for one row."
        )
    if 0 in X.shape:
        what = "sample" if X.shape[0] == 0 else "feature"
        raise ValueError(f"Found 0 {what}(s) (shape={X.shape}) while a minimum of 1 is required.")
    return pd.DataFrame(X) if isinstance(X, np.ndarray) and X.dtype.kind not in "fiub" else X


def frozen(array: Any, dtype: Any = np.float64) -> np.ndarray:
    """A contiguous read-only view.

    numba compiles anew for each layout, and for writable and read-only arrays. Freezing every
    input gives a kernel one signature, and keeps it from writing to the caller's data.
    """
    view = np.ascontiguousarray(array, dtype=dtype).view()
    view.setflags(write=False)
    return view


def row_name(table: Any, position: int) -> str:
    """A row as its owner knows it: by position, and by index label where that differs."""
    label = table.index[position] if isinstance(table, pd.DataFrame | pd.Series) else position
    return f"row {position}" + ("" if str(label) == str(position) else f" (index {label})")


def _is_records(X: Any) -> bool:
    return isinstance(X, list | tuple) and len(X) > 0 and isinstance(X[0], Mapping)


def _from_polars(table: Any) -> Any:
    frame = table.to_pandas()
    # Early versions of Polars lose an Enum's order on the way.
    for name, dtype in zip(getattr(frame, "columns", ()), getattr(table, "dtypes", ())):
        if type(dtype).__name__ == "Enum":
            frame[name] = frame[name].cat.set_categories(list(dtype.categories), ordered=True)
    return frame


def _has_names(table: Any) -> bool:
    if isinstance(table, np.ndarray):
        return False
    columns = table.columns
    return columns.dtype.kind != "i" or not columns.equals(pd.RangeIndex(len(columns)))


def _stacked(columns: list[Floats], order: Order) -> Floats:
    values = np.empty((len(columns[0]), len(columns)), order=order)
    step = BLOCK_ROWS if order == "C" else len(values)
    for start in range(0, len(values), step):
        for j, column in enumerate(columns):
            values[start : start + step, j] = column[start : start + step]
    return values


def _finished(values: Any, schema: Schema, table: Any, order: Order, scan: bool = True) -> Floats:
    may_be_infinite = scan and values.dtype.kind == "f"
    if order == "F" and not values.flags.f_contiguous:
        by_columns = np.empty(values.shape, order="F")
        for start in range(0, len(values), BLOCK_ROWS):
            by_columns[start : start + BLOCK_ROWS] = values[start : start + BLOCK_ROWS]
        values = by_columns
    values = frozen(values) if order == "C" else frozen(values.T).T
    if may_be_infinite:
        refuse_infinities(values, schema, table)
    return values


def refuse_infinities(values: Floats, schema: Schema, table: Any) -> None:
    """Name the first infinite cell among the ``values`` that were read from ``table``."""
    if np.count_nonzero(np.isinf(values)):
        row, column = np.argwhere(np.isinf(values))[0]
        raise ValueError(
            f"Column {schema.names[column]!r} is infinite in {row_name(table, row)}. "
            "Replace inf with a finite number, or with NaN if the value is unknown."
        )
