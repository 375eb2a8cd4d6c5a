"""χ² tables counted on parts of the data, anywhere, and added up exactly."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import check_number
from approx_lib.core.examples import read_examples
from approx_lib.induction.coding import (
    DEFAULT_BINS,
    Column,
    code_classes,
    code_table,
    summarise_values,
    uneven,
)
from approx_lib.induction.contingency import Cells, count_against, count_all_pairs
from approx_lib.induction.filters import association_frame, ranked, relevance_frame


@dataclass(frozen=True, eq=False)
class _Side:
    """The values of one attribute, or of the class, as the user spells them, and their totals."""

    attribute: Attribute
    values: pd.Index
    totals: Floats

    @classmethod
    def of(cls, attribute: Attribute, column: Column) -> "_Side":
        if attribute.kind == "continuous":
            return cls(attribute, pd.Index(column.values), column.totals)
        labels = [attribute.decode(value) for value in column.values.tolist()]
        index = pd.Index(labels, dtype=object, tupleize_cols=False)
        return cls(replace(attribute, labels=()), index, column.totals)

    def joined(self, other: "_Side") -> tuple["_Side", Ints, Ints]:
        """The union of two sides, and where the values of each are in it."""
        filled = [side for side in (self, other) if side.values.notna().any()]
        if len({side._type() for side in filled}) > 1:
            raise ValueError(
                f"Column {self.attribute.name!r} has different types in two partitions. "
                "Give it one type in all of them (dtype= in read_csv)."
            )
        attribute = (filled or [self])[0].attribute
        both = np.concatenate([self.values, other.values])
        if attribute.kind == "continuous":
            values, places = np.unique(both.astype(np.float64), return_inverse=True)
        else:
            places, values = pd.factorize(both, use_na_sentinel=False)
        totals: Any = np.bincount(places, np.concatenate([self.totals, other.totals]))
        index = pd.Index(values, dtype=values.dtype, tupleize_cols=False)
        return (
            _Side(attribute, index, totals),
            places[: len(self.values)],
            places[len(self.values) :],
        )

    def _type(self) -> tuple[Any, ...]:
        has_text = any(isinstance(value, str) for value in self.values[:1000])
        return self.attribute.kind == "continuous", self.attribute.time, has_text

    def summarised(self, bins: int | None) -> tuple[Column, Ints]:
        """The column that the whole data would give, and the code in it of each value."""
        numbers = self.values.to_numpy()
        if self.attribute.kind != "continuous":
            numbers = np.where(self.values.isna(), np.nan, np.arange(len(self.values)))
        order = np.argsort(numbers)
        column = summarise_values(self.attribute, numbers[order], self.totals[order], bins)
        return column, np.searchsorted(column.values, numbers)


@dataclass(frozen=True, eq=False)
class ContingencyTables:
    """The counts behind ``relevance`` and ``association``, which can be pickled and added.

    Count each partition with ``count``, add the results with ``+`` or ``sum`` in any order, and ask
    the total. The answer is that for the whole data: labels are matched by their spelling, and
    measurements are binned only at the end. So the size grows with the number of distinct values.

    Examples
    --------
    >>> X, y = pd.DataFrame({"sky": ["clear"] * 5 + ["grey"] * 5}), np.repeat([0, 1], 5)
    >>> tables = ContingencyTables.count(X[:4], y[:4]) + ContingencyTables.count(X[4:], y[4:])
    >>> float(tables.relevance().loc["sky", "chi2"])
    10.0
    """

    sides: tuple[_Side, ...] = ()
    """The class, if it was given, and then the attributes."""
    counts: Any = None
    """A sparse matrix with a row and a column for each value of each side."""
    has_class: bool = False
    has_pairs: bool = False

    @classmethod
    def count(
        cls, X: Any, y: Any = None, *, sample_weight: Any = None, pairs: bool | None = None
    ) -> "ContingencyTables":
        """Count each attribute against the class ``y``, and with ``pairs`` against each other.

        By default pairs are counted only if there is no class. A partition may have no rows.
        """
        if np.shape(X)[:1] == (0,):
            return cls()
        target: Any = None if y is None else "labels"
        examples = read_examples(X, y, sample_weight, target=target, order="F")
        columns, weights = code_table(examples, bins=None), uneven(examples.weights)
        sides = [_Side.of(*both) for both in zip(examples.schema.attributes, columns)]
        pairs = y is None if pairs is None else pairs
        parts = [Cells(*np.zeros((3, 0), dtype=np.int64))]
        first = 0 if y is None else len(examples.classes)
        if y is not None:
            classes, labels = code_classes(examples), tuple(examples.classes.tolist())
            sides.insert(0, _Side.of(Attribute("y", "nominal", labels), classes))
            parts += count_against([classes], columns, weights)
        if pairs:
            parts += [
                p._replace(columns=p.columns + first) for p in count_all_pairs(columns, weights)
            ]
        rows, tops, counts = map(np.concatenate, zip(*parts))
        size = sum(len(side.totals) for side in sides)
        matrix = sparse.coo_array((counts.astype(float), (rows + first, tops)), shape=(size, size))
        return cls(tuple(sides), matrix, y is not None, pairs)

    def __add__(self, other: Any) -> "ContingencyTables":
        if not isinstance(other, ContingencyTables):
            return self if isinstance(other, int) and other == 0 else NotImplemented
        if not (self.sides and other.sides):
            return self if self.sides else other
        layouts = [(part._names, part.has_class, part.has_pairs) for part in (self, other)]
        if layouts[0] != layouts[1]:
            raise ValueError(
                f"Partitions with the columns {self._names} and {other._names} cannot be added. "
                "Count each with the same columns, in the same order, and the same y and pairs."
            )
        sides, ours, theirs = zip(*(a.joined(b) for a, b in zip(self.sides, other.sides)))
        sizes = [len(side.totals) for side in sides]
        counts = self._renumbered(ours, sizes) + other._renumbered(theirs, sizes)
        return replace(self, sides=sides, counts=counts.tocoo())

    __radd__ = __add__

    def relevance(
        self, *, correction: str | None = "holm", bins: int | None = DEFAULT_BINS
    ) -> pd.DataFrame:
        """What ``relevance`` gives for all the partitions together."""
        if not self.has_class:
            raise ValueError("No class was counted. Pass some rows, with y, to count.")
        (classes, *columns), counts = self._summarised(bins)
        first = len(classes.totals)
        cells = Cells(*sparse.find(counts[first:, :first]))
        return ranked(relevance_frame(self._names, columns, classes.totals, [cells], correction))

    def association(
        self, *, bias_correction: bool = False, bins: int | None = DEFAULT_BINS
    ) -> pd.DataFrame:
        """What ``association`` gives for all the partitions together."""
        if not self.has_pairs:
            raise ValueError("No pairs were counted. Pass some rows, with pairs=True, to count.")
        columns, counts = self._summarised(bins)
        first = len(columns.pop(0).totals) if self.has_class else 0
        cells = Cells(*sparse.find(counts[first:, first:]))
        return association_frame(self._names, columns, [cells], bias_correction)

    @property
    def _names(self) -> list[str]:
        return [side.attribute.name for side in self.sides[self.has_class :]]

    def _summarised(self, bins: int | None) -> tuple[list[Column], Any]:
        check_number("bins", bins, 2, integer=True, also=[None])
        columns, codes = zip(*(side.summarised(bins) for side in self.sides))
        return list(columns), self._renumbered(codes, [len(column.totals) for column in columns])

    def _renumbered(self, codes: Any, sizes: list[int]) -> Any:
        """The counts with new codes for the values of each side; cells that meet are added."""
        starts = np.cumsum([0, *sizes])
        new = np.concatenate([start + part for start, part in zip(starts, codes)])
        where = new[self.counts.row], new[self.counts.col]
        return sparse.csr_array((self.counts.data, where), shape=(starts[-1], starts[-1]))
