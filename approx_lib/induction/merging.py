"""Bottom-up merging of an attribute's values, and when to stop it."""

from typing import Any

import numpy as np
from scipy import special

from approx_lib.core.compile import Floats, Ints
from approx_lib.induction.agglomeration import Rule, agglomerate
from approx_lib.induction.significance import table_log_p


def merge_rows(
    counts: Any,
    ordered: bool = False,
    alpha: float = 0.05,
    threshold: float | None = None,
    max_groups: int | None = None,
) -> Ints:
    """The merging algorithm: group the rows of a table of values by classes, by χ² (9.6).

    Parameters
    ----------
    counts : array of shape (values, classes)
        No row may be empty.
    ordered : bool
        Merge only neighbouring rows, as for an ordinal or a continuous attribute.
    alpha : float
        About the chance that values with the same class distribution end in several groups.
    threshold : float, optional
        Ignore ``alpha`` and stop, as the lecture does, once the smallest χ² is above this.
    max_groups : int, optional
        Merge on until there are no more groups than this.

    Returns
    -------
    array of int
        The group of each row. Ordered groups are numbered in order, and others by their shares of
        the classes.

    Examples
    --------
    >>> merge_rows([[30, 0], [2, 28], [29, 1]]).tolist()
    [0, 1, 0]
    """
    counts = _with_classes_in_a_fixed_order(counts)
    start = _join_identical(counts, ordered)
    table = sum_groups(counts, start)
    never = np.full(counts.shape[1] + 1, np.inf)
    if threshold is not None:
        rule = Rule(ordered, np.full_like(never, threshold))
    elif ordered:
        dof = np.maximum(np.arange(len(never)) - 1, 1)
        rule = Rule(True, special.chdtri(dof, alpha / _n_tests(len(counts))), tempered=True)
    else:
        rule = Rule(False, never)
    merges, left = agglomerate(table, np.arange(len(table)), rule)
    if max_groups is not None and len(left) > max_groups:
        more = agglomerate(table, left, rule._replace(limits=never), max_groups)[0]
        merges = np.concatenate([merges, more])
    if threshold is None and not ordered:
        merges = _undo_significant(merges, counts, start, alpha, max_groups)
    groups = _groups_after(merges, len(table))[start]
    return groups if ordered else _join_identical(sum_groups(counts, groups), False)[groups]


def sum_groups(counts: Floats, groups: Ints) -> Floats:
    """The table with a row per group."""
    return np.column_stack([np.bincount(groups, column) for column in counts.T])


def most_typical(counts: Floats) -> int:
    """The row whose shares of the classes are nearest to the whole table's; of equals, the largest.

    A value that training did not see says nothing of the class, so it joins this group.
    """
    totals = counts.sum(axis=1)
    gaps = np.abs(counts / totals[:, None] - counts.sum(axis=0) / totals.sum()).sum(axis=1)
    return int(np.lexsort([-totals, gaps.round(12)])[0])


def _n_tests(n_rows: int) -> float:
    """Each of the boundaries could have become a cut, between intervals of many widths."""
    return max(n_rows - 1, 1) * max(np.log(n_rows) / 2, 1.0)


def _with_classes_in_a_fixed_order(counts: Any) -> Floats:
    """The commonest class first, so that the names of the classes break no ties."""
    counts = np.asarray(counts, dtype=np.float64)
    weights = counts @ np.ones(counts.shape[-1])
    if counts.ndim != 2 or not (counts.min() >= 0 and 0 < weights.min() <= weights.max() < np.inf):
        raise ValueError("Give a 2D table of finite counts, none negative, with no empty row.")
    keys = [weights**2 @ counts, weights @ counts**2, np.ones(len(counts)) @ counts]
    return counts.take(np.lexsort(keys)[::-1], axis=1)


def _join_identical(counts: Floats, ordered: bool) -> Ints:
    """Rows with the same shares have χ² = 0 and would be merged first: do that in one step.

    Unordered rows are then numbered by their shares, so that their names break no ties either.
    """
    shares = (counts / (counts @ np.ones(counts.shape[1]))[:, None]).T
    order = slice(None) if ordered else np.lexsort(-shares[::-1])
    differs = np.zeros(len(counts), dtype=bool)
    for share in shares[:, order]:
        differs[1:] |= share[1:] != share[:-1]
    groups = np.empty(len(counts), dtype=np.int64)
    groups[order] = np.cumsum(differs)
    return groups


def _groups_after(merges: Ints, size: int) -> Ints:
    parent: Ints = np.arange(size)
    parent[merges[:, 1]] = merges[:, 0]
    while ((grandparent := parent[parent]) != parent).any():
        parent = grandparent
    return (np.cumsum(parent == np.arange(size)) - 1)[parent]


def _undo_significant(
    merges: Ints, counts: Floats, start: Ints, alpha: float, max_groups: int | None
) -> Ints:
    """From the last merge back, undo each whose group of original values depends on the class.

    The two halves of a group always differ, since merging chose them for it. The table of the
    group's unmerged values is a fair test. Each group gets its values' share of ``alpha``.
    """
    stands = np.ones(len(merges), dtype=bool)
    groups: Ints = np.zeros(len(merges) + 1, dtype=np.int64)
    waiting = stands.copy()
    while waiting.any() and groups.max() + 1 != max_groups:
        last = np.flatnonzero(waiting)[-1]
        inside = groups == groups[merges[last, 0]]
        members = inside[start]
        if table_log_p(counts[members]) <= np.log(alpha * members.mean()):
            stands[last] = waiting[last] = False
            groups = _groups_after(merges[stands], len(groups))
        else:
            waiting &= ~inside[merges[:, 0]]
    return merges[stands]
