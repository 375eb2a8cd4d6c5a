"""Training examples: a table together with its targets and weights."""

import warnings
from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.exceptions import DataConversionWarning

from approx_lib.core import misread_files
from approx_lib.core.attribute import factorize, learn_attribute, tidy
from approx_lib.core.compile import Floats
from approx_lib.core.table import (
    Order,
    Schema,
    as_table,
    frozen,
    learn_table,
    numeric_schema,
    refuse_infinities,
    row_name,
    without_residue,
)

Target = Literal["numbers", "labels"] | None


class Examples(NamedTuple):
    """Read-only arrays with a row per example that counts: none is empty or has weight zero."""

    schema: Schema
    values: Any
    """The matrix of ``learn_table``, or a CSR array for sparse input."""
    targets: Any
    """Floats, or positions in ``classes``; None without a target."""
    weights: Floats
    """``counts`` times ``sample_weight``, scaled to sum to the effective number of examples."""
    classes: Any = None
    kept: Any = None
    """Which rows of the input these are, as a mask; None if all."""
    counts: Any = None
    """How often each row occurred. The reader gives ones by default."""
    weight_unit: float = 1.0
    """The ``sample_weight`` that counts as one example."""


def read_examples(
    X: Any,
    y: Any = None,
    sample_weight: Any = None,
    counts: Any = None,
    *,
    weight_unit: float | None = None,
    target: Target = "numbers",
    schema: Schema | None = None,
    owner: str = "this function",
    order: Order = "C",
    accept_sparse: bool = False,
    scan: bool = True,
) -> Examples:
    """Read what ``fit`` was given or, with the ``schema`` so far, what ``partial_fit`` was."""
    is_sparse = accept_sparse and type(X) is not np.ndarray and sparse.issparse(X)
    table = read_sparse(X, schema, owner) if is_sparse else as_table(X)

    def read(rows: Any) -> tuple[Schema, Any]:
        if is_sparse:
            return schema or numeric_schema(rows.shape[1]), rows
        if schema is None:
            return learn_table(rows, order, scan=scan)
        wider = schema.extended(rows, owner)
        return wider, without_residue(wider.read(rows, owner, order), wider.aligned(rows, owner))

    found, values = read(table)
    n_rows = values.shape[0]
    given = {"sample_weight": sample_weight, "counts": counts}
    factors = {name: _read_factor(name, f, n_rows) for name, f in given.items() if f is not None}
    cells = None if target is None else _read_target(y, n_rows, target, owner)
    kept = _rows_that_count(table, values, cells, factors)
    if kept is not None:
        if not (scan or is_sparse):  # while the rows still have their numbers
            refuse_infinities(values, found, table)
        # Read again, so that a label seen only in a dropped row stays unseen.
        found, values = read(table[kept])
        factors = {name: factor[kept] for name, factor in factors.items()}
        cells = None if cells is None else cells[kept]
    if isinstance(table, pd.DataFrame):
        index = table.index if kept is None else table.index[kept]
        _check_totals(found, values, cells if target == "numbers" else None, index)
    classes, targets = _read_classes(cells) if target == "labels" else (None, cells)
    if targets is not None:
        targets = frozen(targets, np.int64 if target == "labels" else np.float64)
    counts = frozen(factors["counts"] if "counts" in factors else np.ones(values.shape[0]))
    relative: Any = factors.get("sample_weight", 1.0)
    unit = weight_unit or (unit_of_weight(relative, counts) if "sample_weight" in factors else 1.0)
    weights = frozen(relative / unit * counts) if factors or unit != 1 else counts
    return Examples(found, values, targets, weights, classes, kept, counts, unit)


def unit_of_weight(weights: Floats, counts: Floats) -> float:
    """The weight that is worth one example as evidence: Σw² / Σw.

    A weighted mean has the variance of a plain mean of (Σw)² / Σw² examples, which is Kish's
    effective sample size. Weights in this unit sum to that, never to more than the rows.

    >>> unit_of_weight(np.array([2.0, 2.0]), np.ones(2))
    2.0
    """
    ratios = weights / weights.max()  # so that no square overflows
    return float(weights.max() * np.average(ratios, weights=counts * ratios))


def read_sparse(X: Any, schema: Schema | None, owner: str) -> Any:
    """A sparse matrix as CSR with finite, unrepeated entries."""
    if X.ndim != 2 or 0 in X.shape:
        raise ValueError(f"Expected a 2D table with rows and columns, got shape {X.shape}.")
    if schema is not None:
        schema.check_width(X.shape[1], owner)
        if not schema.is_numeric:
            raise ValueError(f"{owner} was fitted on labels, which a sparse matrix cannot hold.")
    matrix = sparse.csr_array(X, dtype=np.float64)
    if not matrix.has_canonical_format:
        matrix = matrix.copy()
        matrix.sum_duplicates()
    if not np.isfinite(matrix.data).all():
        entry = np.argmin(np.isfinite(matrix.data))
        row = np.searchsorted(matrix.indptr, entry, side="right") - 1
        raise ValueError(
            f"Column {matrix.indices[entry]} is NaN or inf in row {row}. Sparse input must be "
            "finite: fill the cell, or pass a dense table, which may hold NaN."
        )
    return matrix


def _read_factor(name: str, given: Any, n_rows: int) -> Floats:
    factor = np.asarray(given, dtype=np.float64)
    if factor.ndim == 0:
        factor = np.full(n_rows, factor)
    if factor.shape != (n_rows,):
        raise ValueError(f"{name} has shape {factor.shape}; give one number for each row.")
    return factor


def _read_target(y: Any, count: int, target: Target, owner: str) -> Any:
    if y is None:
        raise ValueError(f"{owner} requires y to be passed, but the target y is None.")
    y = y.to_pandas() if hasattr(y, "to_pandas") else y
    if not isinstance(y, pd.Series | pd.DataFrame):
        array = np.asarray(y)
        y = np.asarray(y, dtype=object) if array.dtype.kind == "U" and array is not y else array
    if y.ndim == 2 and y.shape[1] == 1:
        message = "A column-vector y was passed when a 1d array was expected. Pass y.ravel()."
        warnings.warn(message, DataConversionWarning, stacklevel=2)
        y = y.iloc[:, 0] if isinstance(y, pd.DataFrame) else y[:, 0]
    if y.shape != (count,):
        raise ValueError(
            f"X has {count} rows but y has shape {y.shape}: y should be a 1d array "
            "with one target per row."
        )
    name = "y" if getattr(y, "name", None) is None else str(y.name)
    if target == "labels":
        if y.dtype.kind not in "OU" or isinstance(y.dtype, pd.CategoricalDtype):
            return y
        positions, labels = factorize(name, pd.Series(y))
        misread_files.check_text(name, labels, len(y))
        misread_files.point_out_lookalikes(name, labels)
        # A class keeps a spelling of the user's, or a scorer would not know its predictions.
        written = sorted(pd.Series(y).dropna().unique(), key=lambda c: (c == tidy(c), str(c)))
        spelling = {tidy(label): label for label in written}
        labels = [spelling[label] for label in labels]
        return np.fromiter([*labels, None], dtype=object)[positions]
    if isinstance(y.dtype, np.dtype) and y.dtype.kind in "fiub":
        return np.asarray(y, dtype=np.float64)
    attribute, values = learn_attribute(name, pd.Series(y).astype(object))
    if attribute.kind == "nominal" or attribute.time:
        raise ValueError(
            f"The target {name!r} must hold numbers, but holds {pd.Series(y).dropna().iloc[0]!r}. "
            "Convert it with pd.to_numeric, or use a classifier for labels."
        )
    return values


def _rows_that_count(table: Any, values: Any, cells: Any, factors: dict[str, Floats]) -> Any:
    """A mask without the wholly empty rows and those of weight zero; None if there are none."""
    if cells is None:
        bad = np.isnan(values[:, 0])
    elif isinstance(cells, np.ndarray) and cells.dtype.kind == "f":
        bad = ~np.isfinite(cells)
    else:
        bad = np.asarray(pd.isna(cells))
    if not factors and not np.count_nonzero(bad):
        return None
    kept = np.ones(len(bad), dtype=bool)
    if not sparse.issparse(values):
        kept[bad] = ~np.isnan(values[bad]).all(axis=1)
    if cells is not None:
        kept |= np.asarray(pd.notna(cells))
        _refuse(table, bad & kept, "The target is missing (NaN) or infinite", "Drop or fill")
    for name, factor in factors.items():
        usable = np.isfinite(factor) & (factor >= 0)
        _refuse(table, ~usable & kept, f"{name} is negative, NaN or infinite", "Correct")
        kept &= factor > 0
    if "counts" in factors:
        broken = kept & (factors["counts"] != np.floor(factors["counts"]))
        _refuse(table, broken, "counts is not whole", "Pass it as sample_weight, or correct")
    if not kept.any():
        raise ValueError("No example is left: every row is empty or has a weight or count of zero.")
    return None if kept.all() else kept


def _check_totals(schema: Schema, values: Floats, targets: Any, index: pd.Index) -> None:
    """Refuse a row of totals. Suspect one labelled so, or with half the sum of the targets."""
    if len(values) < 4:
        return
    columns = list(zip(schema.attributes, values.T))
    labelled = [
        row
        for attribute, column in columns
        for word in misread_files.TOTALS
        if word in attribute.codes
        for row in np.flatnonzero(column == attribute.codes[word])[:1]
    ]
    if index.dtype.kind == "O":
        labelled += list(np.flatnonzero(index.get_level_values(0).isin(misread_files.TOTALS))[:1])
    numbers = [column for attribute, column in columns if attribute.kind == "continuous"]
    suspects = list(labelled)
    if targets is not None:
        numbers.append(targets)
        largest = np.abs(targets).argmax()
        if np.isclose(2 * targets[largest], targets.sum(), rtol=1e-4, atol=0):
            suspects.append(largest)
    for row in suspects:
        if misread_files.is_row_of_totals(row, numbers, row in labelled):
            raise ValueError(
                f"The row with index {index[row]} holds the totals of the others, so it is not an "
                "example. Drop it; if it is the last of its file, pass skipfooter=1 to read_csv."
            )


def _refuse(table: Any, bad: Any, cause: str, cure: str) -> None:
    if bad.any():
        first = row_name(table, int(bad.argmax()))
        raise ValueError(f"{cause} in {bad.sum()} row(s), first in {first}. {cure} those rows.")


def _read_classes(cells: Any) -> tuple[Any, Any]:
    positions, labels = pd.factorize(cells)
    classes = np.asarray(pd.Series(np.asarray(labels)).infer_objects())
    declared = isinstance(cells.dtype, pd.CategoricalDtype)
    if classes.dtype.kind == "f" and not declared and (classes % 1 != 0).any():
        raise ValueError(
            "Unknown label type: the target is continuous. Use a regressor, cut the target into "
            "classes, or declare its values labels with .astype('category')."
        )
    try:
        order = np.argsort(classes)
    except TypeError:
        raise ValueError("The target mixes text and numbers. Convert it to one type.") from None
    return classes[order], np.argsort(order)[positions]
