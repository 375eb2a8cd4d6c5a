"""Attributes that say the same thing twice: drop one, or replace them by their product."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import atomic, check_number
from approx_lib.core.examples import Examples
from approx_lib.induction.coding import Column, code_classes, code_table, combine, uneven
from approx_lib.induction.columns import ColumnEditor, code_dtype
from approx_lib.induction.contingency import Margins, chi_squares, count_all_pairs, cramers_v
from approx_lib.induction.merging import merge_rows, most_typical, sum_groups
from approx_lib.induction.recoders import class_table, find
from approx_lib.induction.significance import table_log_p

FEWEST_EXAMPLES = 5
"""A combination of values with fewer examples is not trusted to choose its own group."""
BY_CHANCE = 0.1
"""A functional dependence that chance would give more often than this is not believed."""


class _Product(NamedTuple):
    """The merged Cartesian product of the attributes at ``members``, the most telling first."""

    members: list[int]
    values: list[Floats]
    pairs: list[Floats]
    """For each member after the first, the pairs of ``combine`` that training saw."""
    groups: Ints
    fallbacks: Ints
    """The group of an unseen combination, by its first value; the last is for an unseen one."""
    dtype: Any

    def apply(self, table: Floats) -> Ints:
        first, *others = (find(v, table[:, j]) for v, j in zip(self.values, self.members))
        codes = first
        for other, values, pairs in zip(others, self.values[1:], self.pairs):
            codes = find(pairs, np.where(other < 0, -1, codes * len(values) + other))
        return np.where(codes < 0, self.fallbacks[first], self.groups[codes])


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
    >>> import pandas as pd
    >>> X = pd.DataFrame({"a": [0, 1, 2, 3] * 5, "half": [0, 0, 1, 1] * 5})
    >>> DependencyReducer().fit(X, X["a"] % 2).dropped_
    {'half': 'a'}
    """

    def __init__(self, min_association: float = 0.8, *, alpha: float = 0.05):
        self.min_association = min_association
        self.alpha = alpha

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> "DependencyReducer":
        """Find the dependent attributes; the classes ``y`` decide what becomes of them."""
        check_number("min_association", self.min_association, 0, 1, above=True)
        check_number("alpha", self.alpha, 0, 1, above=True)
        examples = self._read_examples(X, y, sample_weight)
        columns, names = code_table(examples), self.schema_.names
        plain, corrected = _associations(columns, examples)
        dropped = _determined(columns, plain, code_classes(examples))
        corrected[list(dropped)] = corrected[:, list(dropped)] = 0.0
        self.dropped_ = {names[j]: None if k is None else names[k] for j, k in dropped.items()}
        self._products, self.products_, self.groups_ = {}, {}, {}
        gone = set(dropped)
        for members in _cliques(corrected, self.min_association):
            product, combinations = _merged_product(members, columns, examples, self.alpha)
            if product.groups.max() > 0:
                self._products[members[0]] = product
                gone.update(members[1:])
                name = self._name(members, names)
                self.products_[name], self.groups_[name] = [names[j] for j in members], combinations
        self._kept = [j for j in range(len(columns)) if j not in gone]
        return self

    def transform(self, X: Any) -> Any:
        """``X`` without the dropped columns, and with a product in place of its first member."""
        values = self._read(X)
        new = {j: (product.apply(values), product.dtype) for j, product in self._products.items()}
        return self._edited(X, self._kept, new)

    def get_feature_names_out(self, input_features: Any = None) -> Any:
        """The names of the columns that stay; a product is named like ``a × b``."""
        names = self._input_names(input_features)
        new = {j: self._name(sorted(p.members), names) for j, p in self._products.items()}
        return np.array([new.get(j, names[j]) for j in self._kept], dtype=object)

    @staticmethod
    def _name(members: Sequence[int], names: Sequence[str]) -> str:
        name = " × ".join(names[j] for j in members)
        while name in names:
            name += "′"
        return name


def _associations(columns: list[Column], examples: Examples) -> tuple[Floats, Floats]:
    """V and corrected V below the diagonal; 0 for measurements and identifiers."""
    both = np.zeros((2, len(columns), len(columns)))
    usable = [j for j, column in enumerate(columns) if not (column.binned or column.identifier)]
    if usable:
        discrete = [columns[j] for j in usable]
        values = Margins.of([column.totals for column in discrete])
        chi2 = chi_squares(count_all_pairs(discrete, uneven(examples.weights)), values, values)
        for v, corrected in zip(both, (False, True)):
            v[np.ix_(usable, usable)] = np.tril(cramers_v(chi2, values, values, corrected), -1)
    return both[0], both[1]


def _determined(columns: list[Column], v: Floats, classes: Column) -> dict[int, int | None]:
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
            pairs = combine(columns[coarse].codes, classes.codes, len(classes.totals))[1]
            if len(classes.totals) > 1 and len(pairs) == sizes[coarse]:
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
    members: list[int], columns: list[Column], examples: Examples, alpha: float
) -> tuple[_Product, list[list[tuple[Any, ...]]]]:
    """The product, and the combinations of the user's values in each of its groups."""
    ranked = sorted(members, key=lambda j: round(table_log_p(class_table(columns[j], examples)), 9))
    leader = columns[ranked[0]]
    codes, pairs = leader.codes, []
    for j in ranked[1:]:
        codes, seen = combine(codes, columns[j].codes, len(columns[j].totals))
        pairs.append(seen.astype(np.float64))
    example = np.empty(codes.max() + 1, dtype=np.intp)
    example[codes] = np.arange(len(codes))
    totals: Any = np.bincount(codes, examples.weights)
    counts = class_table(Column(codes, pairs[-1], totals), examples)
    own = _pool_rare(totals, leader.codes[example].astype(np.intp))
    pooled = sum_groups(counts, own)
    groups = merge_rows(pooled, alpha=alpha)
    fallbacks = np.r_[groups[: len(leader.totals)], most_typical(sum_groups(pooled, groups))]
    combinations: list[list[tuple[Any, ...]]] = [[] for _ in range(groups.max() + 1)]
    attributes = [examples.schema.attributes[j] for j in members]
    for cells, group in zip(examples.values[example][:, members].tolist(), groups[own]):
        combinations[group].append(tuple(a.decode(cell) for a, cell in zip(attributes, cells)))
    values, dtype = [columns[j].values for j in ranked], code_dtype(len(combinations), False)
    return _Product(ranked, values, pairs, groups[own], fallbacks, dtype), combinations


def _pool_rare(totals: Floats, first: Ints) -> Ints:
    """The row of each combination in the table to be merged.

    Row v holds the rare combinations whose first value is v. If they are rare even together, it
    holds that value's commonest combination as well.
    """
    rare = totals < FEWEST_EXAMPLES
    too_few = np.bincount(first, totals * rare) < FEWEST_EXAMPLES
    most = np.zeros(len(too_few))
    np.maximum.at(most, first, totals)
    pooled = rare | (too_few[first] & (totals == most[first]))
    keys = np.where(pooled, first, len(most) + np.arange(len(totals)))
    return np.unique(keys, return_inverse=True)[1]
