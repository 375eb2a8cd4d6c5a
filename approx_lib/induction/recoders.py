"""Transformers that give an attribute fewer values: groups of labels, intervals of numbers."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import atomic, check_number
from approx_lib.core.examples import Examples
from approx_lib.induction.coding import Column, code_column, is_measurement, locate, uneven
from approx_lib.induction.columns import ColumnEditor, code_dtype
from approx_lib.induction.contingency import cross_tabulate
from approx_lib.induction.merging import merge_rows, most_typical, sum_groups
from approx_lib.induction.significance import table_log_p


def find(values: Any, cells: Any) -> Ints:
    """The position of each cell among sorted ``values``, of which NaN is the last; -1 if absent."""
    known = values[~np.isnan(values)]
    at = locate(known, cells)
    missing = len(known) if len(known) < len(values) else -1
    return np.where(
        np.r_[known, np.nan, np.nan][at] == cells, at, np.where(at > len(known), missing, -1)
    )


def class_table(column: Column, examples: Examples) -> Floats:
    """The counts of a column's values by classes."""
    sizes = len(column.totals), len(examples.classes)
    return cross_tabulate(column.codes, examples.targets, *sizes, uneven(examples.weights))


class _Groups(NamedTuple):
    """A lookup from a few values to their groups; the last entry of ``groups`` is for any other."""

    values: Floats
    groups: Ints
    dtype: Any
    numbers: bool

    def apply(self, cells: Floats) -> Ints:
        if self.numbers:
            return self.groups[find(self.values, cells)]
        # A label's code is its position. Missing (-2) and unseen (-1) count from the end.
        return self.groups[np.fmax(cells, -2.0).astype(np.intp)]


class _Intervals(NamedTuple):
    cuts: Floats
    dtype: Any

    def apply(self, cells: Floats) -> Ints:
        return locate(self.cuts, cells)


class _Merger(ColumnEditor):
    alpha: float
    threshold: float | None
    _recodings: dict[int, Any]

    def transform(self, X: Any) -> Any:
        """``X`` with each merged column replaced by the numbers of its groups."""
        values = self._read(X)
        new = {j: (how.apply(values[:, j]), how.dtype) for j, how in self._recodings.items()}
        return self._edited(X, range(self.n_features_in_), new)

    def _check_parameters(self, name: str, limit: int | None) -> None:
        check_number("alpha", self.alpha, 0, 1, above=True)
        check_number("threshold", self.threshold, 0, also=[None])
        check_number(name, limit, 1, integer=True, also=[None])

    def _merge_in_order(self, column: Column, counts: Floats, limit: int | None) -> Ints:
        """The group of each value that is not missing."""
        known = counts[: len(counts) - int(np.isnan(column.values[-1]))]
        if not len(known):
            return np.zeros(0, dtype=np.int64)
        return merge_rows(known, True, self.alpha, self.threshold, limit)


class ValueMerger(_Merger):
    """Merge the values of each discrete attribute that the class does not tell apart, by (9.6).

    Nominal values may join any others, and ordinal ones only their neighbours. Numbers pass
    through, except in a table of numbers alone, where columns of repeated values count as labels.

    Parameters
    ----------
    alpha : float
        About the chance that an attribute unrelated to the class keeps more than one group.
    threshold : float, optional
        Ignore ``alpha`` and stop, as the lecture does, once the smallest χ² is above this.
    max_groups : int, optional
        Merge on until there are no more groups than this.

    Attributes
    ----------
    groups_ : dict
        For each merged attribute, the values of group 0, group 1 and so on. None stands for
        missing, which is one more nominal value, or a last group of an ordinal attribute.
    unseen_ : dict
        The group that takes a value which training did not see: the one whose shares of the
        classes are nearest to those of all the examples.
    log_p_ : dict
        The significance of each attribute *before* merging. A test after it would flatter.

    Examples
    --------
    >>> import pandas as pd
    >>> X = pd.DataFrame({"letter": list("abcd") * 30})
    >>> sorted(ValueMerger().fit(X, [0, 0, 1, 2] * 30).groups_["letter"])
    [['a', 'b'], ['c'], ['d']]
    """

    def __init__(
        self, alpha: float = 0.05, *, threshold: float | None = None, max_groups: int | None = None
    ):
        self.alpha = alpha
        self.threshold = threshold
        self.max_groups = max_groups

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "ValueMerger":
        """Find the groups of each discrete attribute from the classes ``y``."""
        self._check_parameters("max_groups", self.max_groups)
        examples = self._read_examples(X, y, sample_weight)
        self._recodings = {}
        self.groups_: dict[str, list[list[Any]]] = {}
        self.unseen_: dict[str, int] = {}
        self.log_p_: dict[str, float] = {}
        for j, attribute in enumerate(self.schema_.attributes):
            if attribute.kind != "continuous" or self.schema_.is_numeric:
                column = code_column(examples.values[:, j], uneven(examples.weights), attribute)
                if not is_measurement(attribute, column.totals):
                    self._recodings[j] = self._group(attribute, column, examples)
        return self

    def _group(self, attribute: Attribute, column: Column, examples: Examples) -> _Groups:
        counts, name = class_table(column, examples), attribute.name
        ordinal, numbers = attribute.kind == "ordinal", attribute.kind == "continuous"
        if ordinal:
            groups = self._merge_in_order(column, counts, self.max_groups)
            groups = np.r_[groups, groups.max(initial=-1) + 1][: len(counts)]
        else:
            groups = merge_rows(counts, False, self.alpha, self.threshold, self.max_groups)
        unseen = self.unseen_[name] = most_typical(sum_groups(counts, groups))
        self.log_p_[name] = table_log_p(counts)
        members: list[list[Any]] = [[] for _ in range(groups.max() + 1)]
        self.groups_[name] = members
        for value, group in zip(column.values.tolist(), groups.tolist()):
            members[group].append(attribute.decode(value))
        dtype, lookup = code_dtype(len(members), ordinal), np.r_[groups, unseen]
        if numbers:
            return _Groups(column.values, lookup, dtype, True)
        at = find(column.values, np.r_[np.arange(len(attribute.labels)), np.nan, -1.0])
        if ordinal and (at[:-2] >= 0).any():
            # A declared level that training did not see joins the nearest one below, if any.
            at[:-2] = np.maximum.accumulate(np.maximum(at[:-2], 0))
        return _Groups(column.values, lookup[at], dtype, False)


class Discretizer(_Merger):
    """Cut each continuous attribute into intervals, by merging neighbouring values by (9.6).

    Intervals are numbered from 0, and hold their upper end. The outer two have no outer end, and
    missing gets the number after the last. Other columns pass through.

    Parameters
    ----------
    alpha : float
        About the largest chance that an attribute unrelated to the class gets a cut.
    threshold : float, optional
        Ignore ``alpha`` and stop, as the lecture does, once the smallest χ² is above this.
    max_bins : int, optional
        Merge on until there are no more intervals than this.

    Attributes
    ----------
    cuts_ : dict
        For each continuous attribute, its cuts, each halfway between two values of training.

    Examples
    --------
    >>> x = np.arange(100.0)
    >>> Discretizer().fit(x[:, None], (x >= 30) & (x < 70)).cuts_
    {'x0': [29.5, 69.5]}
    """

    def __init__(
        self, alpha: float = 0.05, *, threshold: float | None = None, max_bins: int | None = None
    ):
        self.alpha = alpha
        self.threshold = threshold
        self.max_bins = max_bins

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "Discretizer":
        """Find the cuts of each continuous attribute from the classes ``y``."""
        self._check_parameters("max_bins", self.max_bins)
        examples = self._read_examples(X, y, sample_weight)
        self._recodings, self.cuts_ = {}, {}
        for j, attribute in enumerate(self.schema_.attributes):
            if attribute.kind == "continuous":
                column = code_column(examples.values[:, j], uneven(examples.weights), attribute)
                groups = self._merge_in_order(column, class_table(column, examples), self.max_bins)
                last = np.flatnonzero(np.diff(groups))
                low, high = column.values[last], column.values[last + 1]
                cuts = np.where((middle := low / 2 + high / 2) < high, middle, low)
                self._recodings[j] = _Intervals(cuts, code_dtype(len(cuts) + 2, ordered=True))
                self.cuts_[attribute.name] = [attribute.decode(cut) for cut in cuts.tolist()]
        return self
