"""A k-d tree with what is known about each of its points, which takes insertions and evictions."""

from collections.abc import Callable
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.table import Schema
from approx_lib.memory.finder import as_queries, for_blocks
from approx_lib.memory.metric import Metric, users_squares
from approx_lib.memory.points import Points
from approx_lib.memory.search import Queries
from approx_lib.memory.tree import WIDTH, build, place
from approx_lib.memory.trend import Trend


class Index:
    """Points in tree order. With a ``trend``, the targets kept are what it leaves unexplained.

    A new point goes to the ``room`` at the tree's end, and an evicted one is blanked where it is.
    When the room is used up, the owner builds a new index.
    """

    def __init__(
        self,
        points: Points,
        metric: Metric,
        function: Callable[[Any, Any], float] | None = None,
        trend: Trend | None = None,
        room: int = 0,
    ) -> None:
        self.metric, self.function, self.trend = metric, function, trend
        coordinates = metric.coordinates(points.values)
        self.tree, self.splits, order = build(coordinates, metric.caps, room)
        self.size, places = 0, len(self.tree.masses)
        self.targets, self.deviations = np.zeros((2, places))
        self.features = np.zeros((places if trend else 0, len(trend.columns) if trend else 0))
        self.values = np.zeros((places if function else 0, points.values.shape[1]))
        self.rows = np.zeros(places, dtype=np.int64)
        """By position: the row of ``points``, which is the slot if nothing was merged."""
        self._positions: Any = None
        self._append(points, order, order)

    @property
    def room(self) -> int:
        """How many more points fit."""
        return len(self.rows) - self.size

    def insert(self, points: Points, slots: Ints, capacity: int | None) -> None:
        """Add the points in these ``slots`` of a store, in place of those that were there."""
        if capacity is not None:
            self._evict(slots)
        order = np.arange(len(slots))
        place(self.tree, self.metric.coordinates(points.values), order, self.size)
        self._append(points, order, slots)

    def _evict(self, slots: Ints) -> None:
        if self._positions is None:
            self._positions = np.full(len(self.rows), -1)
            self._positions[self.rows[: self.size]] = np.arange(self.size)
        _blank(self.tree.cells, self.tree.masses, self._positions, slots, self.size)

    def _append(self, points: Points, order: Ints, rows: Ints) -> None:
        new, targets = slice(self.size, self.size + len(order)), points.targets
        if self.trend:
            explained, features = self.trend.apply(points.values)
            targets, self.features[new] = targets - explained, features.take(order, axis=0)
        if self.function:
            self.values[new] = points.values[order]
        self.targets[new], self.rows[new] = targets[order], rows
        self.tree.masses[new], self.deviations[new] = points.masses[order], points.deviations[order]
        self.size = new.stop
        if self.tree.even and np.count_nonzero(points.masses != 1):
            self.tree = self.tree._replace(even=False)

    def for_queries(
        self,
        work: Callable[[Ints, Queries], Any],
        schema: Schema,
        values: Floats,
        n_jobs: int | None = None,
        verbose: Any = False,
    ) -> list[Any]:
        """Call ``work(rows, queries)`` on blocks of the rows ``values``."""
        points = self.metric.coordinates(values)

        def ask(rows: Ints) -> Any:
            if self.function:
                return work(rows, self.queries(schema, values[rows]))
            return work(rows, as_queries(points.take(rows, axis=0)))

        most = max(2**20 // self.size, 1) if self.function else 4096
        return for_blocks(ask, self.tree, self.splits, points, n_jobs, verbose, most)

    def queries(self, schema: Schema, values: Floats) -> Queries:
        """Rows of the table reader as queries."""
        queries = as_queries(self.metric.coordinates(values))
        if self.function is None:
            return queries
        # The user's distances take the place of each leaf's, and no box can rule anything out.
        alive, n_nodes = np.flatnonzero(self.tree.masses), len(self.tree.lows)
        known = np.full((len(values), n_nodes + len(self.tree.cells), WIDTH), np.nan)
        known[:, :n_nodes] = 0 * self.tree.lows[:, 0]
        squares = users_squares(self.function, schema, values, self.values[alive])
        known[:, n_nodes + alive // WIDTH, alive % WIDTH] = squares
        return queries._replace(known=known)


@kernel
def _blank(cells: Floats, masses: Floats, positions: Ints, slots: Ints, first_free: int) -> None:
    """Blank the points that these slots held, and note where their successors will be."""
    for i, slot in enumerate(slots):
        old, positions[slot] = positions[slot], first_free + i
        if old >= 0:
            cells[old // WIDTH, 0, old % WIDTH], masses[old] = np.nan, 0.0
