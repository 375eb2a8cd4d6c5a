"""The k-d tree as a tool of its own."""

from typing import Any

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.encoding import summarise
from approx_lib.core.estimator import check_memory, check_number
from approx_lib.core.table import learn_table
from approx_lib.memory.finder import as_queries, entry_owners, for_blocks, neighbourhoods
from approx_lib.memory.found import Found
from approx_lib.memory.lanes import WIDTH, count_marks, load, marks_within
from approx_lib.memory.metric import make_metric
from approx_lib.memory.tree import build

_FEW = 300


class KDTree:
    """Exact nearest-neighbour and radius search, under the distance (13.33) or (13.43).

    Parameters
    ----------
    points : array or data frame of shape (n, m)
        Nominal, ordinal and missing cells are allowed. The tree keeps a copy.
    scale : None, "standard", sequence or mapping, default=None
        The weights α: ones, one over each column's standard deviation, or your own.

    Attributes
    ----------
    n, m : int
        The numbers of points and of columns.

    Examples
    --------
    >>> tree = KDTree([[0, 0], [3, 4], [6, 8]])
    >>> tree.query([3, 0], k=2)
    (array([3., 4.]), array([0, 1]))
    >>> tree.query_ball_point([[0, 0], [9, 9]], r=5).tolist()
    [[0, 1], [2]]
    """

    def __init__(self, points: Any, scale: Any = None) -> None:
        if isinstance(scale, str) and scale != "standard":
            raise ValueError(f"scale must be None, 'standard' or a weight per column: {scale!r}.")
        self._schema, values = learn_table(points)
        self.n, self.m = values.shape
        self._metric = make_metric(self._schema, summarise(values, np.ones(self.n)), scale)
        coordinates = self._metric.coordinates(values)
        self._tree, self._splits, self._rows = build(coordinates, self._metric.caps)

    def query(self, x: Any, k: int = 1, *, n_jobs: int | None = None) -> tuple[Any, Any]:
        """The distances and row numbers of the ``k`` nearest points to each query, nearest first.

        As in SciPy, ``k=1`` and a single point each drop their axis, a neighbour that does not
        exist has distance ``inf`` and number ``n``, and a tie for the last place goes either way.
        """
        check_number("k", k, 1, integer=True)
        points, single = self._read(x)
        check_memory(16 * len(points) * k, "The answer", "Ask about fewer points at a time.")
        distances, numbers = np.empty((len(points), k)), np.empty((len(points), k), dtype=np.int64)
        wanted = min(k, self.n)
        distances[:, wanted:], numbers[:, wanted:] = np.inf, self.n

        def work(rows: Ints) -> None:
            queries = as_queries(points.take(rows, axis=0))
            for run, found in neighbourhoods(self._tree, queries, wanted, ties=False):
                if wanted > _FEW:
                    _sort(found)
                _rank(found, wanted, self._metric.unit, self._rows, rows[run], distances, numbers)

        for_blocks(work, self._tree, self._splits, points, n_jobs)
        where = (0 if single else slice(None), 0 if k == 1 else slice(None))
        return distances[where], numbers[where]

    def query_ball_point(
        self, x: Any, r: float, *, return_length: bool = False, n_jobs: int | None = None
    ) -> Any:
        """For each query, a sorted list of the rows within distance ``r``, or only its length."""
        check_number("r", r, 0)
        points, single = self._read(x)
        answers = np.empty(len(points), dtype=np.int64 if return_length else object)
        reach, totals = float(r) / self._metric.unit, []

        def work(rows: Ints) -> None:
            queries = as_queries(points.take(rows, axis=0))
            for run, found in neighbourhoods(self._tree, queries, 0, reach * reach):
                if return_length:
                    answers[rows[run]] = np.diff(found.starts)
                    continue
                starts = found.starts.tolist()
                totals.append(starts[-1])
                check_memory(40 * sum(totals), "The answer", "Use a smaller r, or return_length.")
                offsets = entry_owners(found) * self.n
                keys = np.sort(offsets + self._rows.take(found.positions[: starts[-1]]))
                numbers = (keys - offsets).tolist()
                for row, start, stop in zip(rows[run].tolist(), starts, starts[1:]):
                    answers[row] = numbers[start:stop]

        for_blocks(work, self._tree, self._splits, points, n_jobs)
        return answers[0] if single else answers

    def _read(self, x: Any) -> tuple[Floats, bool]:
        single = np.ndim(x) == 1
        if single:
            x = x.to_frame().T if isinstance(x, pd.Series) else [x]
        elif np.shape(x) == (0, self.m):
            return np.empty((0, len(self._metric.caps))), False
        return self._metric.coordinates(self._schema.read(x, "KDTree")), single


def _sort(found: Found) -> None:
    for start, stop in zip(found.starts, found.starts[1:]):
        order = start + np.argsort(found.squares[start:stop])
        found.squares[start:stop] = found.squares[order]
        found.positions[start:stop] = found.positions[order]


@kernel
def _rank(
    found: Found, k: int, unit: float, rows: Ints, asked: Ints, distances: Floats, numbers: Ints
) -> None:
    """Write each query's neighbours in order. More than a few must come already sorted."""
    starts, _, squares, _, positions = found
    for i in range(starts[-1]):  # In a loop of their own, these cache misses overlap.
        positions[i] = rows[np.uint64(positions[i])]
    for q in range(len(asked)):
        start, out = starts[q], np.uint64(asked[q])
        for i in range(k):
            square, place = squares[np.uint64(start + i)], i
            if k <= _FEW:
                # Counting who goes first takes more steps than sorting, but no branch.
                place = 0
                for first in range(0, k, WIDTH):
                    row = load(squares, start + first)
                    present = (1 << min(k - first, WIDTH)) - 1
                    earlier = (1 << max(min(i - first, WIDTH), 0)) - 1
                    nearer = ~marks_within(square - row, 0.0)
                    place += count_marks(nearer | marks_within(row, square) & earlier, present)
            distances[out, np.uint64(place)] = np.sqrt(square) * unit
            numbers[out, np.uint64(place)] = positions[np.uint64(start + i)]
