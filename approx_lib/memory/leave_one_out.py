"""Leave-one-out validation: each example is predicted from the others (chapter 7).

Equal examples are merged first, since they must be found, and hidden, together.
"""

from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import Summary
from approx_lib.core.examples import Examples
from approx_lib.core.folds import MOST_COPIES, assign_folds
from approx_lib.core.table import Schema
from approx_lib.memory.distance import Neighbours
from approx_lib.memory.kd_tree import Index, Queries, narrow, neighbourhoods

MOST_TRIALS = 1000
MOST_CALLS = 200_000
"""Of the user's own metric, for one search round all the trials."""


class Points(NamedTuple):
    """The examples, with those in one place merged into one point.

    Every example that ties for the k-th place takes part in an answer. Merging keeps that cheap in
    a table of a million rows and a hundred distinct ones.
    """

    values: Floats
    counts: Floats
    weights: Floats
    """Of each one of the point's examples."""
    targets: Floats
    deviations: Floats
    """The mean and the deviation of their targets."""
    hidden: Floats
    """How many are hidden together. A few exact copies would only give one another away."""


def merge(
    values: Floats, counts: Floats, weights: Floats, targets: Floats, classes: bool
) -> Points:
    """Merge the examples that have the same attributes, weight and, with ``classes``, class."""
    places, firsts = _groups(values.T)
    hidden = np.minimum(counts, MOST_COPIES)
    if len(firsts) == len(values):
        return Points(values, counts, weights, targets, np.zeros(len(values)), hidden)
    is_mixed = np.bincount(places, targets != targets[firsts][places]) > 0
    relative = (weights / weights.max()).astype(np.float32)  # Rounding must not part two weights.
    groups, firsts = _groups([places, relative, targets * classes])
    totals: Any = np.bincount(groups, counts)
    # Counting from a point's own first target keeps the deviation of equal targets exactly 0.
    steps = targets - targets[firsts][groups]
    shifts, unit = np.bincount(groups, counts * steps) / totals, np.abs(steps).max() or 1.0
    variances = np.bincount(groups, counts * ((steps - shifts[groups]) / unit) ** 2) / totals
    # Where targets differ in one place, equal ones are separate measurements and leave singly.
    hidden = np.where(is_mixed[places[firsts]], 1.0, np.minimum(totals, MOST_COPIES))
    means, deviations = targets[firsts] + shifts, np.sqrt(variances) * unit
    return Points(values[firsts], totals, weights[firsts], means, deviations, hidden)


def _groups(columns: Any) -> tuple[Ints, Ints]:
    """Each row's number among the distinct rows, and the first row that has each number."""
    groups: Any = 0
    for column in columns:
        codes, levels = pd.factorize(column, use_na_sentinel=False)
        groups = pd.factorize(groups * len(levels) + codes)[0]
        if groups[-1] == len(groups) - 1:  # Every row is already on its own.
            break
    return groups, np.flatnonzero(np.diff(np.maximum.accumulate(groups), prepend=-1))


def pick_trials(
    schema: Schema, points: Points, summary: Summary, metric: Any, classes: Any = None
) -> Ints:
    """The points to leave out in turn: all or, if they are many, an even sample of the targets."""
    count, ones = len(points.counts), np.ones(len(points.counts))
    # A rare class needs more trials to be seen at all.
    most = max(MOST_CALLS // count, 50) if metric else MOST_TRIALS * (1 if classes is None else 4)
    rows = np.arange(count)
    if count > most:
        targets = points.targets if classes is None else points.targets.astype(np.int64)
        examples = Examples(schema, points.values, targets, ones, classes, counts=ones)
        rows = np.flatnonzero(assign_folds(examples, -(-10 * count // most), seed=0) < 10)
    # Only a wild cell can lie √n deviations out. Its row would fail, and outshout all the others.
    reach = np.where(summary.deviation > 0, summary.deviation * points.counts.sum() ** 0.5, np.inf)
    is_tame = ~(np.abs(points.values[rows] - summary.mean) > reach).any(axis=1)
    return rows[is_tame] if is_tame.mean() > 0.5 else rows


class Trials:
    """Searches an index of ``points`` round some of them, with each hidden from itself."""

    def __init__(self, schema: Schema, points: Points, index: Index, rows: Ints) -> None:
        self.index, self.positions = index, np.flatnonzero(np.isin(index.rows[: index.size], rows))
        self.points = Points._make(field[index.rows[self.positions]] for field in points)
        self.queries = index.queries(schema, self.points.values)
        self.shares = self.points.counts * self.points.weights
        self.shares /= self.shares.sum()
        self.unit = max(np.ptp(points.targets), points.deviations.max()) or 1.0
        """Errors are measured in this unit, so that their squares stay in range."""

    def search(
        self, queries: Queries, k: float = 1, most: int = 1024
    ) -> Iterator[tuple[slice, Neighbours]]:
        """Runs of the trials, with at least k other examples each, or all within the radii."""
        hidden = self.points.hidden
        for run, near in neighbourhoods(self.index.tree, queries, k + hidden.max(), most=most):
            own = _entries_of(near, self.positions[run])
            near.counts[own] -= hidden[run]
            near.squares[own[near.counts[own] == 0]] = np.nan
            yield run, near

    def nearest(
        self, sizes: list[Any], most: int = 1024
    ) -> Iterator[tuple[int, slice, Neighbours]]:
        """The neighbours for each of the rising ``sizes``, by its number, from one search."""
        for run, near in self.search(self.queries, sizes[-1], most):
            for number in reversed(range(len(sizes))):
                near = narrow(near, float(sizes[number]))
                yield number, run, near

    def leverages(self, run: slice, near: Neighbours, weights: Floats) -> Floats:
        """The share of the weights that one example has, of those left at the trial's own point."""
        own = _entries_of(near, self.positions[run])
        return (own >= 0) * weights[own] / near.counts[own].clip(1) / near.sums(weights)

    def error(self, run: slice, misses: Floats, leverages: Floats) -> Any:
        """What a run adds to the mean squared error, from the misses of its points' mean targets.

        Hiding one example of a point moves the mean of the rest away from it, and the prediction
        follows by that example's leverage. The last axis of both arguments is the trial.
        """
        spreads = self.points.deviations[run] * (1 + leverages)
        return ((misses / self.unit) ** 2 + (spreads / self.unit) ** 2) @ self.shares[run]


@kernel
def _entries_of(near: Neighbours, positions: Ints) -> Ints:
    """The entry at which each query's list has the given position, or -1."""
    entries = np.full(len(positions), -1)
    for q, position in enumerate(positions):
        for entry in range(near.starts[q], near.starts[q + 1]):
            if near.positions[entry] == position:
                entries[q] = entry
                break
    return entries


def candidate_sizes(counts: Floats, least: int, most: int, step: float) -> list[int]:
    """Numbers of neighbours in geometric steps, up to ``most`` or all the other examples."""
    sizes = np.geomspace(least, most, round(np.log(most / least) / np.log(step)) + 1)
    return np.unique(sizes.round().clip(max=max(counts.sum() - 1, 1))).astype(int).tolist()


def first_least(errors: Any) -> Any:
    """The subscripts of the first error that is the least, rounding aside."""
    errors = np.asarray(errors)
    return np.argwhere(errors <= errors.min() * (1 + 1e-7) + 1e-20)[0].tolist()
