"""Transformers that give attributes fewer values, or replace those that say the same thing."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import TableEstimator, atomic, check_number
from approx_lib.core.examples import Examples
from approx_lib.induction.dependence.chi_square import (
    cramers_v,
    cross_tabulate,
    pairwise_chi_squares,
    table_log_p,
)
from approx_lib.induction.dependence.coding import (
    FEWEST_EXAMPLES,
    CodedColumn,
    code_classes,
    code_table,
    code_values,
    find_values,
    is_measurement,
    refuse_ambiguous_weights,
    with_its_kind,
)
from approx_lib.induction.dependence.merging import group_values, most_typical, sum_groups

BY_CHANCE = 0.1
"""A functional dependence that chance would give more often than this is not believed."""


class ColumnEditor(TransformerMixin, TableEstimator):
    """Keeps, drops or recodes whole columns. A frame stays a frame, with its index and dtypes."""

    _order = "F"
    _target: Any = "labels"  # type: ignore[misc]  # Each fit decides, from its y.
    _kept: Sequence[int]
    _recodings: Mapping[int, Any]
    """For each column that is replaced, what gives its new codes from the values of the table."""

    def _read_for_tests(
        self, X: Any, y: Any, sample_weight: Any, counts: Any
    ) -> tuple[Examples, CodedColumn]:
        """The examples, and their classes or the bands of their target."""
        refuse_ambiguous_weights(sample_weight, counts)
        y, self._target = with_its_kind(y)
        examples = self._read_examples(X, y, sample_weight, counts)
        self._kept, self._recodings = range(self.n_features_in_), {}
        return examples, code_classes(examples.targets, examples.weights, examples.classes is None)

    def transform(self, X: Any) -> Any:
        """The columns of ``X`` that are kept; a merged one holds the numbers of its groups."""
        values, table = self._read(X), self.schema_.aligned(X, type(self).__name__)
        new = {j: recoding.apply(values) for j, recoding in self._recodings.items()}
        has_no_names = isinstance(X, np.ndarray | list) and not isinstance(X[0], Mapping)
        if has_no_names or isinstance(table, np.ndarray):
            result = np.asarray(table).take(self._kept, axis=1)
            result = result.astype(np.promote_types(result.dtype, np.int32)) if new else result
            for j, column in new.items():
                result[:, self._kept.index(j)] = column.codes
            return result
        keys = dict(zip(self.schema_.names, self.schema_.keys or table.columns))
        names = [keys.get(name, name) for name in self.get_feature_names_out()]
        result = table.take(self._kept, axis=1).set_axis(names, axis=1)
        for j, column in new.items():
            result.isetitem(self._kept.index(j), column)
        return result

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that ``transform`` gives."""
        return np.array(self._input_names(input_features), dtype=object)[list(self._kept)]


class ColumnSelector(ColumnEditor):
    """Keeps the columns marked in ``support_``."""

    def _keep(self, positions: Any) -> None:
        self.support_ = np.isin(np.arange(self.n_features_in_), positions)
        self._kept, self._recodings = np.flatnonzero(self.support_).tolist(), {}

    def get_support(self, indices: bool = False) -> Any:
        """Which attributes are kept: a mask, or with ``indices`` their positions."""
        self._check_fitted()
        return np.flatnonzero(self.support_) if indices else self.support_.copy()

    def transform(self, X: Any) -> Any:
        """The selected columns of ``X``, as they are."""
        if not self.get_support().any():
            warnings.warn(
                "No attribute was selected: none depends on the class by itself. SubsetSelector "
                "finds attributes that matter only together.",
                stacklevel=3,
            )
        return super().transform(X)


def _as_categories(codes: Ints, size: int, ordered: bool) -> Any:
    """Categories 0, 1, ...: labels to this library, and numbers to scikit-learn's learners."""
    return pd.Categorical.from_codes(codes, pd.RangeIndex(size), ordered, validate=False)


class _Lookup(NamedTuple):
    """The group of each of a column's ``values``; the last of ``groups`` is for any other."""

    column: int
    values: Floats
    groups: Ints
    ordered: bool

    def apply(self, table: Floats) -> Any:
        cells, known = table[:, self.column], self.values[~np.isnan(self.values)]
        if self.ordered and len(known):
            # A level that training did not see joins the nearest one below it, or the lowest.
            below = np.maximum(np.searchsorted(known, cells, side="right") - 1, 0)
            cells = np.where(np.isnan(cells), cells, known[below])
        groups = self.groups[find_values(self.values, cells)]
        return _as_categories(groups, self.groups.max() + 1, self.ordered)


class _Intervals(NamedTuple):
    column: int
    cuts: Floats

    def apply(self, table: Floats) -> Any:
        # NaN sorts after infinity, so a missing cell gets the number after the last interval.
        intervals = np.searchsorted(np.append(self.cuts, np.inf), table[:, self.column])
        return _as_categories(intervals, len(self.cuts) + 2, ordered=True)


class _Merger(ColumnEditor):
    alpha: float
    threshold: float | None

    def _check_parameters(self, name: str, most: int | None) -> None:
        check_number("alpha", self.alpha, 0, 1, above=True)
        check_number("threshold", self.threshold, 0, also=[None])
        check_number(name, most, 1, integer=True, also=[None])

    def _group(self, counts: Floats, ordered: bool, most: int | None) -> Ints:
        if not len(counts):
            return np.zeros(0, dtype=np.int64)
        return group_values(counts, ordered, self.alpha, self.threshold, most)


@dataclass(eq=False, repr=False)
class ValueMerger(_Merger):
    """Merge the values of each discrete attribute that the class does not tell apart, by (9.6).

    Nominal values may join any others, and ordinal ones only their neighbours. Numbers pass
    through, except in a table of numbers alone, where columns of a few values count as labels.
    The algorithm is ``merge``, and its default stop ``significant_groups``, in ``merging.py``.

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
    >>> X = pd.DataFrame({"letter": list("abcd") * 30})
    >>> sorted(ValueMerger().fit(X, [0, 0, 1, 2] * 30).groups_["letter"])
    [['a', 'b'], ['c'], ['d']]
    """

    alpha: float = 0.05
    _: KW_ONLY
    threshold: float | None = None
    max_groups: int | None = None

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Find the groups of each discrete attribute from the classes, or numbers, ``y``."""
        self._check_parameters("max_groups", self.max_groups)
        examples, classes = self._read_for_tests(X, y, sample_weight, counts)
        self.groups_: dict[str, list[list[Any]]] = {}
        self.unseen_: dict[str, int] = {}
        self.log_p_: dict[str, float] = {}
        lookups = self._recodings = {}
        for j, attribute in enumerate(self.schema_.attributes):
            if attribute.kind != "continuous" or self.schema_.is_numeric:
                column = code_values(examples.values[:, j], examples.weights)
                if attribute.kind != "continuous" or not is_measurement(column):
                    table = cross_tabulate(column.codes, classes.codes, examples.weights)
                    lookups[j] = self._merge_values(j, attribute, column, table)
        return self

    def _merge_values(
        self, j: int, attribute: Attribute, column: CodedColumn, table: Floats
    ) -> _Lookup:
        ordered, name = attribute.kind == "ordinal", attribute.name
        groups = self._group(
            table[: column.n_known] if ordered else table, ordered, self.max_groups
        )
        if len(groups) < len(table):  # Missing has no place in the order.
            groups = np.append(groups, groups.max(initial=-1) + 1)
        self.unseen_[name] = most_typical(sum_groups(table, groups))
        self.log_p_[name] = table_log_p(table)
        self.groups_[name] = [[] for _ in range(groups.max() + 1)]
        for value, group in zip(column.values.tolist(), groups.tolist()):
            self.groups_[name][group].append(attribute.decode(value))
        return _Lookup(j, column.values, np.append(groups, self.unseen_[name]), ordered)


@dataclass(eq=False, repr=False)
class Discretizer(_Merger):
    """Cut each continuous attribute into intervals, by merging neighbouring values by (9.6).

    Intervals are numbered from 0, and hold their upper end. The outer two have no outer end, and
    missing gets the number after the last. Other columns pass through. The algorithm is ``merge``,
    and its default stop ``significant_intervals``, in ``merging.py``.

    Parameters
    ----------
    alpha : float
        About the chance that an attribute unrelated to the class gets a cut.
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
    >>> Discretizer().fit(x[:, None], (x >= 33) & (x < 70)).cuts_
    {'x0': [32.5, 69.5]}
    """

    alpha: float = 0.05
    _: KW_ONLY
    threshold: float | None = None
    max_bins: int | None = None

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Find the cuts of each continuous attribute from the classes, or numbers, ``y``."""
        self._check_parameters("max_bins", self.max_bins)
        examples, classes = self._read_for_tests(X, y, sample_weight, counts)
        self.cuts_ = {}
        intervals = self._recodings = {}
        for j, attribute in enumerate(self.schema_.attributes):
            if attribute.kind == "continuous":
                column = code_values(examples.values[:, j], examples.weights)
                table = cross_tabulate(column.codes, classes.codes, examples.weights)
                groups = self._group(table[: column.n_known], True, self.max_bins)
                last = np.flatnonzero(np.diff(groups))
                low, high = column.values[last], column.values[last + 1]
                cuts = np.where((middle := low / 2 + high / 2) < high, middle, low)
                intervals[j] = _Intervals(j, cuts)
                self.cuts_[attribute.name] = [attribute.decode(cut) for cut in cuts.tolist()]
        return self


class _Product(NamedTuple):
    """The merged Cartesian product of the columns ``members``, the most telling first."""

    members: list[int]
    values: list[Floats]
    combinations: pd.MultiIndex
    groups: Ints
    fallbacks: Ints
    """The group of an unseen combination, by its first value; the last is for an unseen one."""

    def apply(self, table: Floats) -> Any:
        codes = [find_values(values, table[:, j]) for j, values in zip(self.members, self.values)]
        seen = self.combinations.get_indexer(pd.MultiIndex.from_arrays(codes))
        groups = np.where(seen < 0, self.fallbacks[codes[0]], self.groups[seen])
        return _as_categories(groups, self.groups.max() + 1, ordered=False)


@dataclass(eq=False, repr=False)
class DependencyReducer(ColumnEditor):
    """Drop attributes that others determine, and merge those that nearly determine each other.

    Where V (9.5) is 1, the attribute with more values stays, since it says all that the other
    does, unless the other determines the class by itself. Constants are dropped. Attributes with
    a high V are replaced by their Cartesian product, its values merged by (9.6), provided that the
    product depends on the class. Measurements and identifiers pass through.

    Parameters
    ----------
    min_association : float
        The least bias-corrected V, between every two of them, at which attributes are replaced.
    alpha : float
        As in ``ValueMerger``.

    Attributes
    ----------
    dropped_ : dict
        Each dropped attribute, with the one that stands in for it (None for a constant).
    products_ : dict
        Each new attribute, with the names of those that it replaces.
    groups_ : dict
        For each new attribute, the combinations of values in group 0, group 1 and so on. A rare or
        unseen combination follows the value of the member that says most about the class.

    Examples
    --------
    >>> X = pd.DataFrame({"a": [0, 1, 2, 3] * 5, "half": [0, 0, 1, 1] * 5})
    >>> DependencyReducer().fit(X, X["a"] % 2).dropped_
    {'half': 'a'}
    """

    min_association: float = 0.8
    _: KW_ONLY
    alpha: float = 0.05

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Find the dependent attributes; the classes, or numbers, ``y`` decide their fate."""
        check_number("min_association", self.min_association, 0, 1, above=True)
        check_number("alpha", self.alpha, 0, 1, above=True)
        examples, classes = self._read_for_tests(X, y, sample_weight, counts)
        columns, names = code_table(examples), self.schema_.names
        plain, corrected = _associations(columns, examples.weights)
        dropped = _determined(columns, plain, classes)
        corrected[list(dropped)] = corrected[:, list(dropped)] = 0.0
        self.dropped_ = {names[j]: None if k is None else names[k] for j, k in dropped.items()}
        self.products_, self.groups_, gone = {}, {}, set(dropped)
        products = self._recodings = {}
        for members in _cliques(corrected, self.min_association):
            product = _merged_product(members, columns, classes, examples.weights, self.alpha)
            if product.groups.max() > 0:
                products[members[0]], name = product, _product_name(members, names)
                gone.update(members[1:])
                self.products_[name] = [names[j] for j in members]
                self.groups_[name] = self._spelled_groups(product)
        self._kept = [j for j in range(len(columns)) if j not in gone]
        return self

    def _spelled_groups(self, product: _Product) -> list[list[tuple[Any, ...]]]:
        groups: list[list[tuple[Any, ...]]] = [[] for _ in range(product.groups.max() + 1)]
        for codes, group in zip(product.combinations, product.groups):
            cells = sorted((j, v[k]) for j, v, k in zip(product.members, product.values, codes))
            groups[group].append(
                tuple(self.schema_.attributes[j].decode(float(v)) for j, v in cells)
            )
        return groups

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that stay; a product is named like ``a × b``."""
        names = self._input_names(input_features)
        new = {j: _product_name(sorted(p.members), names) for j, p in self._recodings.items()}
        return np.array([new.get(j, names[j]) for j in self._kept], dtype=object)


def _product_name(members: Sequence[int], names: Sequence[str]) -> str:
    name = " × ".join(names[j] for j in members)
    while name in names:
        name += "′"
    return name


def _associations(columns: list[CodedColumn], weights: Floats) -> tuple[Floats, Floats]:
    """V and corrected V below the diagonal; 0 for measurements and identifiers."""
    usable = [j for j, column in enumerate(columns) if not (column.binned or column.identifier)]
    sizes, chi2 = np.array([len(c.totals) for c in columns]), np.zeros((len(columns),) * 2)
    if usable:
        codes = np.array([columns[j].codes for j in usable])
        chi2[np.ix_(usable, usable)] = pairwise_chi_squares(codes, sizes[usable], weights)
    tables = chi2, weights.sum(), sizes[:, None], sizes
    return cramers_v(*tables), cramers_v(*tables, corrected=True)


def _determined(columns: list[CodedColumn], v: Floats, classes: CodedColumn) -> dict[int, Any]:
    """The attributes to drop, each with the one that stands in for it."""
    sizes = [len(column.totals) for column in columns]
    constants = [j for j, size in enumerate(sizes) if size == 1]
    dropped: dict[int, Any] = dict.fromkeys(constants[len(constants) == len(columns) :])
    for later, earlier in np.argwhere(v == 1).tolist():
        fine, coarse = (later, earlier) if sizes[later] > sizes[earlier] else (earlier, later)
        if fine in dropped or coarse in dropped:
            continue
        if sizes[fine] > sizes[coarse]:
            totals = columns[coarse].totals
            # Every example but the first of each fine value has had to agree with that first.
            if (totals.max() / totals.sum()) ** max(totals.sum() - sizes[fine], 0) > BY_CHANCE:
                continue
            n_cells = np.unique([columns[coarse].codes, classes.codes], axis=1).shape[1]
            if n_cells == sizes[coarse] and len(classes.totals) > 1 and not classes.binned:
                fine, coarse = coarse, fine
        dropped = {j: fine if k == coarse else k for j, k in dropped.items()} | {coarse: fine}
    return dropped


def _cliques(v: Floats, least: float) -> list[list[int]]:
    """Sets in which every pair has a V of at least ``least``, grown from the strongest pairs."""
    close = v + v.T >= least
    sets = {j: [j] for j in range(len(v))}
    for a, b in sorted(np.argwhere(v >= least).tolist(), key=lambda pair: -v[*pair].round(12)):
        if sets[a] is not sets[b] and close[np.ix_(sets[a], sets[b])].all():
            joined = sorted(sets[a] + sets[b])
            sets.update(dict.fromkeys(joined, joined))
    return [members for j, members in sets.items() if len(members) > 1 and members[0] == j]


def _merged_product(
    members: list[int],
    columns: list[CodedColumn],
    classes: CodedColumn,
    weights: Floats,
    alpha: float,
) -> _Product:
    tables = {j: cross_tabulate(columns[j].codes, classes.codes, weights) for j in members}
    members = sorted(members, key=lambda j: round(table_log_p(tables[j]), 9))
    cells = pd.MultiIndex.from_arrays([columns[j].codes.astype(np.int64) for j in members])
    combinations = cells.unique().sort_values()
    table = cross_tabulate(combinations.get_indexer(cells), classes.codes, weights)
    # A rare combination could choose its group by luck, so it is counted with the commonest one
    # that has the same first value.
    totals, first = table.sum(axis=1), combinations.get_level_values(0).to_numpy()
    commonest = pd.Series(totals).groupby(first).idxmax().to_numpy()
    stand_in = np.where(totals < FEWEST_EXAMPLES, commonest[first], np.arange(len(table)))
    rows = np.unique(stand_in, return_inverse=True)[1]
    groups = group_values(sum_groups(table, rows), False, alpha, None, None)[rows]
    fallbacks = np.append(groups[commonest], most_typical(sum_groups(table, groups)))
    return _Product(members, [columns[j].values for j in members], combinations, groups, fallbacks)
