"""The k-d tree, and exact search in it with backtracking (chapter 9).

Distances stay squared throughout. A vacant place holds NaN, which is never near anything.
Subscripts in the inner loops are unsigned, which spares numba its test for negative ones.
"""

from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.estimator import check_memory, check_number
from approx_lib.core.table import Schema, learn_table
from approx_lib.core.version import VersionedPickle
from approx_lib.core.work import blocks, map_threads
from approx_lib.memory.distance import (
    TIE,
    Metric,
    Neighbours,
    add_attribute,
    continuous_term,
    make_metric,
    nominal_distance,
    ordinary_summary,
)

LEAF = 32
"""The points in a leaf. They are stored column by column, so that several are measured at once."""
MOST_ENTRIES, MOST_CELLS = 2**16, 2**23
"""A search pauses after listing or measuring so many: its lists fit the cache; Ctrl-C is heard."""
_UNUSED = np.zeros((0, 0))


class PackedTree(NamedTuple):
    """The root is node 1, and node i has the children 2i and 2i + 1. The leaves come last."""

    axes: Ints
    thresholds: Floats
    """By inner node: the cut."""
    lows: Floats
    highs: Floats
    """By node: the corners of the smallest box round its points."""
    cells: Floats
    """The point at position p is ``cells[p // LEAF, :, p % LEAF]``."""
    counts: Floats
    """By position: how many examples the point stands for."""
    label_alpha: Floats


def build(points: Floats, label_alpha: Floats, n_spare: int = 0) -> tuple[PackedTree, Ints]:
    """A tree with ``n_spare`` places at its end, and the row of ``points`` at each position."""
    count, width = points.shape
    n_leaves = -(-(count + n_spare) // LEAF)
    depth = (n_leaves - 1).bit_length()
    axes, thresholds, order = np.zeros(2**depth, np.int64), np.zeros(2**depth), np.arange(count)
    by_column = points.T.copy()
    for level in range(depth):
        # A row for each node of the level. The last is padded, with keys that sort last.
        size = LEAF << (depth - level)
        rows = np.append(order, np.full(-count % size, order[-1])).reshape(-1, size)
        nodes = slice(2**level, 2**level + len(rows))
        spreads = points.take(rows[:, :: max(size // 32, 8)].T, axis=0).var(axis=0)
        # However labels are numbered, they spread no more than if they all differed.
        spreads = np.where(label_alpha > 0, label_alpha**2 * spreads.clip(max=0.5), spreads)
        axes[nodes] = spreads.argmax(axis=1)
        keys = by_column.take(rows + count * axes[nodes, None])
        keys.ravel()[count:] = np.inf
        halved = np.argpartition(keys, size // 2) + size * np.arange(len(rows))[:, None]
        thresholds[nodes] = keys.take(halved[:, size // 2])
        order = order.take(halved[halved < count])
    lows, highs = np.full((2, 2 * len(axes), width), np.nan)
    cells = np.full((n_leaves, width, LEAF), np.nan)
    tree = PackedTree(axes, thresholds, lows, highs, cells, np.zeros(n_leaves * LEAF), label_alpha)
    place(tree, points.take(order, axis=0), 0)
    return tree, order


@kernel
def place(tree: PackedTree, points: Floats, start: int) -> None:
    """Put points at the positions from ``start`` on, and widen the boxes round them."""
    lows, highs = tree.lows, tree.highs
    for i in range(len(points)):
        leaf, slot = divmod(start + i, LEAF)
        for axis in range(points.shape[1]):
            x, node = points[i, axis], len(tree.axes) + leaf
            tree.cells[leaf, axis, slot] = x
            while node and not lows[node, axis] <= x <= highs[node, axis]:
                lows[node, axis] = np.fmin(lows[node, axis], x)
                highs[node, axis] = np.fmax(highs[node, axis], x)
                node //= 2


@subroutine(inline=True)
def box_distance(lows: Floats, highs: Floats, node: Any, query: Floats, alphas: Floats) -> float:
    """The squared distance to the nearest spot of a node's box, which no point in it can beat."""
    square = 0 * lows[node, 0]  # NaN if the box is empty
    for axis in range(len(query)):
        x, alpha = query[axis], alphas[axis]
        spot = min(max(x, lows[node, axis]), highs[node, axis])
        square += alpha**2 * nominal_distance(spot, x) if alpha > 0 else continuous_term(spot, x)
    return square


@subroutine(inline=True)
def measure_leaf(cells: Floats, leaf: int, query: Floats, alphas: Floats, row: Floats) -> None:
    """Write the squared distance (13.43) of each of a leaf's points into ``row``."""
    for i in range(len(row)):
        row[i] = 0 * cells[leaf, 0, i]  # NaN if the place is vacant
    for axis in range(len(query)):
        add_attribute(row, cells[leaf, axis], query[axis], alphas[axis])


@subroutine(inline=True)
def list_within(
    row: Floats,
    limit: float,
    leaf: int,
    stored_counts: Floats,
    squares: Floats,
    counts: Floats,
    positions: Ints,
    end: int,
) -> int:
    """List a measured leaf's points within the limit, from entry ``end`` on. Returns how many."""
    hits, entry, first = 0, np.uint64(end), np.uint64(leaf * LEAF)
    for i in range(len(row)):
        hits += row[i] <= limit
    if hits == LEAF:  # A whole leaf is copied with vector instructions.
        for j in range(np.uint64(len(row))):
            squares[entry + j], positions[entry + j] = row[j], first + j
            counts[entry + j] = stored_counts[first + j]
    elif hits:
        for j in range(np.uint64(len(row))):
            square = row[j]
            squares[entry], positions[entry] = square, first + j
            counts[entry] = stored_counts[first + j]
            entry += np.uint64(square <= limit)
    return hits


@subroutine(sums=True)
def kth_square(squares: Floats, counts: Floats, k: float) -> float:
    """The least of the squares within which k examples lie; the largest if there are fewer.

    A bracket round the answer is closed by interpolation. That moves nothing, and beats sorting.
    """
    low, fewer, high, more, trial, rounds = 0.0, 0.0, 0.0, 0.0, np.inf, 0
    while True:
        # Positive floats are ordered as their bits are, and minima of integers can be vectorised.
        count, below, above = 0.0, 0, 2**63 - 1
        for i in range(len(squares)):
            inside, examples = squares[i] <= trial, counts[i]
            bits: Any = np.float64(squares[i]).view(np.int64)
            count += examples if inside else 0.0
            below = max(below, bits if inside else 0)
            above = min(above, 2**63 - 1 if inside else bits)
        if count >= k or rounds == 0:
            high, more = np.int64(below).view(np.float64), count
        else:
            low, fewer = np.int64(above).view(np.float64), count
        if low >= high or more <= k:
            return high
        rounds += 1
        # Halving now and then keeps skewed distances from slowing the interpolation.
        trial = low + (high - low) * ((k - fewer) / (more - fewer) if rounds % 4 else 0.5)
        trial = trial if trial < high else low


@subroutine(inline=True)
def keep_nearest(near: Neighbours, start: int, stop: int, k: float, to: int) -> tuple[float, int]:
    """Move the k nearest of some entries, with any ties, down to ``to``. Returns edge and end."""
    squares, counts, positions = near.squares, near.counts, near.positions
    edge, end = kth_square(squares[start:stop], counts[start:stop], k), np.uint64(to)
    for i in range(np.uint64(start), np.uint64(stop)):
        # Writing every entry costs less than a branch that the processor cannot foresee.
        square = squares[i]
        squares[end], counts[end], positions[end] = square, counts[i], positions[i]
        end += np.uint64(square <= edge * (1 + TIE))
    return edge, np.int64(end)  # type: ignore[return-value]


class Queries(NamedTuple):
    """Points to search around. An array with no rows is not used."""

    points: Floats
    radii: Floats = np.zeros(0)
    """The squared radius within which every point is wanted, in place of the k nearest."""
    given: Floats = _UNUSED
    """By query and position: the squared distance under the user's own metric."""
    bounds: Floats = _UNUSED
    """By query and node: a closer bound on the distance than the node's box gives."""

    def part(self, rows: slice) -> "Queries":
        """Some of the queries."""
        return Queries._make(field[rows] for field in self)


@kernel
def search(
    tree: PackedTree, queries: Queries, k: float, ties: bool, near: Neighbours
) -> tuple[int, int]:
    """List the neighbours of the first queries. Returns how many, and the leaves measured.

    Points within a limit are appended to a list. Whenever that grows long it is cut down to the k
    nearest, the limit shrinks, and more boxes can be skipped.
    """
    axes, _, lows, highs, cells, stored_counts, label_alpha = tree
    points, radii, given, bounds = queries
    starts, edges, squares, counts, positions = near
    row, stack, stack_bounds = np.empty(cells.shape[2]), np.empty(64, np.int64), np.empty(64)
    # Near queries follow one another, so the last few radii foretell the next. The number of
    # points in a ball varies by about √k, and three times that is allowed for.
    margin, usual = (1 + 3 / np.sqrt(k)) ** (2 / points.shape[1]), np.inf
    q, measured, guess, most_leaves = 0, 0, np.inf, MOST_CELLS / cells[0].size
    while q < len(points) and starts[q] < MOST_ENTRIES and measured < most_leaves:
        query, start, end, count = points[q], starts[q], starts[q], 0.0
        limit = radii[q] if len(radii) else guess
        crowded = np.inf if len(radii) else 2 * k if guess < np.inf else k
        stack[0], stack_bounds[0], top = 1, 0.0, 1
        while top:
            top -= 1
            node, bound = stack[top], stack_bounds[top]
            # Go down through the nearer children, and leave the further ones on the stack.
            while node < len(axes) and bound <= limit:
                child = 2 * node
                if len(bounds):
                    left, right = bounds[q, child], bounds[q, child + 1]
                else:
                    left = box_distance(lows, highs, np.uint64(child), query, label_alpha)
                    right = box_distance(lows, highs, np.uint64(child + 1), query, label_alpha)
                turn = right < left
                stack[top], stack_bounds[top] = child + 1 - turn, left if turn else right
                top += stack_bounds[top] <= limit
                node, bound = child + turn, right if turn else left
            if not bound <= limit:
                continue
            leaf, measured = node - len(axes), measured + 1
            measure_leaf(cells, leaf, query, label_alpha, row)
            if len(given):
                for i in range(len(row)):
                    row[i] += given[q, leaf * LEAF + i]
            hits = list_within(row, limit, leaf, stored_counts, squares, counts, positions, end)
            if not len(radii):
                for entry in range(np.uint64(end), np.uint64(end + hits)):
                    count += counts[entry]
            end += hits
            if hits and count >= crowded:
                edge, end = keep_nearest(near, start, end, k, start)
                # Unless ties are wanted, further copies of the last point would change nothing.
                limit = min(limit, edge * (1 + TIE) if ties else np.nextafter(edge, -1.0))
                # Counted from k, the next cut comes when the list is about half as long again.
                count, crowded = k, k + (end - start) / 2
        if not len(radii):
            edges[q], end = keep_nearest(near, start, end, k, start)
            if guess < np.inf and (count < k or edges[q] * (1 + TIE) > guess):
                guess = np.inf  # The guess was too small, so this query is searched again.
                continue
            usual = (2 * usual + edges[q]) / 3 if usual < 100 * edges[q] else edges[q]
        q, guess = q + 1, usual * margin
        starts[q] = end
    return q, measured


@kernel
def narrow(near: Neighbours, k: float) -> Neighbours:
    """Cut every list down to the k nearest, in place."""
    starts, edges, squares, counts, positions = near
    start = 0
    for q in range(len(edges)):
        stop = starts[q + 1]
        edges[q], starts[q + 1] = keep_nearest(near, start, stop, k, starts[q])
        start = stop
    end = starts[-1]
    return Neighbours(starts, edges, squares[:end], counts[:end], positions[:end])


def neighbourhoods(
    tree: PackedTree, queries: Queries, k: float = 1, ties: bool = True, most: int = 1024
) -> Iterator[tuple[slice, Neighbours]]:
    """Yield runs of up to ``most`` queries, with their neighbours. Each overwrites the last."""
    size, done, is_wide = MOST_ENTRIES + len(tree.counts) + 1, 0, False
    lists: Any = np.empty(size), np.empty(size), np.empty(size, np.int64)
    rest = queries.part(slice(0))
    while done < len(queries.points):
        if not len(rest.bounds):  # Bounds that a pause left unused are too dear to throw away.
            rest = queries.part(slice(done, done + (min(most, 512) if is_wide else most)))
            rest = rest._replace(bounds=product_bounds(tree, rest.points)) if is_wide else rest
        starts, edges = np.zeros(len(rest.points) + 1, np.int64), np.zeros(len(rest.points))
        count, measured = search(tree, rest, float(k), ties, Neighbours(starts, edges, *lists))
        near = Neighbours(starts[: count + 1], edges[:count], *(a[: starts[count]] for a in lists))
        yield slice(done, done + count), near
        done, rest = done + count, rest.part(slice(count, None))
        # The switch is made if boxes spare little, and most of the leaves held no neighbour.
        wasted = (measured - starts[count]) / count / len(tree.cells)
        is_wide |= bool(wasted > 0.25 and np.count_nonzero(tree.label_alpha == 0) >= 16)


def product_bounds(tree: PackedTree, points: Floats) -> Floats:
    """Bound each node by its nearest point, from ‖p‖² - 2 p·q + ‖q‖² over the axes of numbers.

    In many dimensions that is much faster than measuring, the more so in single precision. It is
    also less accurate, so the most that rounding could add is taken off, and the search measures
    the best leaves again.
    """
    is_number, centre = tree.label_alpha == 0, np.median(points, axis=0)
    safe, first_leaf = 1 - 3e-7 * (len(centre) + 8), len(tree.axes)

    def single(rows: Floats) -> Any:
        # Clipping keeps the squares finite, and can only bring points closer.
        return ((rows - centre) * is_number).clip(-1e15, 1e15).astype(np.float32)

    q, bounds = single(points), np.full((2 * first_leaf, len(points)), np.nan)
    for leaves in blocks(len(tree.cells), 16):
        p = single(tree.cells[leaves].mT.reshape(-1, len(centre)))
        squares = p @ (-2 * q.T)
        squares += safe * (p**2).sum(axis=1, keepdims=True)
        bounds[first_leaf:][leaves] = np.fmin.reduce(squares.reshape(-1, LEAF, len(q)), axis=1)
    bounds += safe * (q**2).sum(axis=1) - 1e-30
    for level in reversed(range(first_leaf.bit_length() - 1)):
        children = bounds[2 << level : 4 << level]
        bounds[1 << level : 2 << level] = np.fmin(children[::2], children[1::2])
    return bounds.T.copy()


@kernel
def descend(axes: Ints, thresholds: Floats, points: Floats) -> Ints:
    """The leaf that each point falls into."""
    nodes = np.ones(len(points), np.int64)
    while nodes[0] < len(axes):
        for i, node in enumerate(nodes):
            nodes[i] = 2 * node + (points[i, axes[node]] >= thresholds[node])
    return nodes - len(axes)


class Index:
    """A tree of rows under a metric, and ``data`` about each row, kept in the tree's order.

    A new row takes a spare place at the tree's end, and an evicted one is blanked where it lies.
    """

    def __init__(
        self, metric: Metric, values: Floats, counts: Floats, n_spare: int = 0, **data: Floats
    ) -> None:
        self.metric, self.size = metric, len(values)
        self.tree, order = build(metric.coordinates(values), metric.label_alpha, n_spare)
        self.tree.counts[: self.size] = counts[order]
        self.rows = np.append(order, np.zeros(n_spare, np.int64))
        """By position: the number of the row."""
        data |= {"values": values} if metric.function else {}
        self.data = {name: column.take(self.rows, axis=0) for name, column in data.items()}

    def insert(self, rows: Ints, values: Floats, counts: Floats, **data: Floats) -> None:
        """Add rows with these numbers."""
        new, points = slice(self.size, self.size + len(rows)), self.metric.coordinates(values)
        place(self.tree, points, self.size)
        self.rows[new], self.tree.counts[new], self.size = rows, counts, new.stop
        for name, column in self.data.items():
            column[new] = data.get(name, values)

    def remove(self, positions: Ints) -> None:
        """Blank the points at these positions."""
        self.tree.cells[positions // LEAF, 0, positions % LEAF] = np.nan

    def queries(self, schema: Schema, values: Floats) -> Queries:
        """Rows of the table reader as queries."""
        points = self.metric.coordinates(values)
        if self.metric.function is None:
            return Queries(points)
        given = np.zeros((len(values), len(self.tree.counts)))
        alive = np.flatnonzero(self.tree.cells[:, 0].ravel() == 0)
        given[:, alive] = self.metric.users_squares(schema, values, self.data["values"][alive])
        return Queries(points, given=given)

    def for_blocks(
        self,
        work: Callable[[Ints, Queries], None],
        schema: Schema,
        values: Floats,
        n_jobs: int | None = None,
        verbose: Any = False,
    ) -> None:
        """Call ``work(rows, queries)`` on blocks of near rows, which need the same leaves."""
        order = np.arange(len(values))
        if len(values) > 1:
            leaves = descend(self.tree.axes, self.tree.thresholds, self.metric.coordinates(values))
            # NumPy sorts 16-bit integers in linear time.
            coarse = (leaves * 2**16 // len(self.tree.axes)).astype(np.uint16)
            order = np.argsort(coarse, kind="stable")
        # A thread hears of Ctrl-C only between blocks, so a block must be short even at its worst.
        most = 2**16 // self.size if self.metric.function else 2**31 // self.tree.cells.size
        parts = [order[part] for part in blocks(len(order), min(most, 1024))]

        def ask(rows: Ints) -> None:
            work(rows, self.queries(schema, values.take(rows, axis=0)))

        map_threads(ask, parts, n_jobs, verbose)


class KDTree(VersionedPickle):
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
        summary = ordinary_summary(self._schema, values, np.ones(self.n))
        self._index = Index(make_metric(self._schema, summary, scale), values, np.ones(self.n))

    def query(self, x: Any, k: int = 1, *, n_jobs: int | None = None) -> tuple[Any, Any]:
        """The distances and row numbers of the ``k`` nearest points to each query, nearest first.

        As in SciPy, ``k=1`` and a single point each drop their axis, a neighbour that does not
        exist has distance ``inf`` and number ``n``, and a tie for the last place goes either way.
        """
        check_number("k", k, 1, integer=True)
        values, single = self._read(x)
        check_memory(16 * len(values) * k, "The answer", "Ask about fewer points at a time.")
        distances, numbers = np.full((len(values), k), np.inf), np.full((len(values), k), self.n)
        index = self._index

        def work(rows: Ints, queries: Queries) -> None:
            for run, near in neighbourhoods(index.tree, queries, min(k, self.n), ties=False):
                _write_sorted(near, index.metric.unit, index.rows, rows[run], distances, numbers)

        index.for_blocks(work, self._schema, values, n_jobs)
        where = (0 if single else slice(None), 0 if k == 1 else slice(None))
        return distances[where], numbers[where]

    def query_ball_point(
        self, x: Any, r: Any, *, return_length: bool = False, n_jobs: int | None = None
    ) -> Any:
        """For each query, a sorted list of the rows within distance ``r``, or only its length.

        ``r`` is one number, or one for each query. A point at exactly that distance is included.
        """
        values, single = self._read(x)
        if np.shape(r) not in ((), (len(values),)) or not np.all(np.asarray(r, dtype=float) >= 0):
            raise ValueError(f"r must be a number of at least 0, or one for each query; got {r!r}.")
        answers = np.empty(len(values), dtype=np.int64 if return_length else object)
        index, totals = self._index, []
        with np.errstate(over="ignore"):
            # Two neighbouring squares can have the same root. The larger is the limit.
            reach = np.full(len(values), r, dtype=np.float64) / index.metric.unit
            above = np.nextafter(reach**2, np.inf)
            radii = np.where(np.sqrt(above) <= reach, above, reach**2)

        def work(rows: Ints, queries: Queries) -> None:
            for run, near in neighbourhoods(index.tree, queries._replace(radii=radii[rows])):
                if return_length:
                    answers[rows[run]] = np.diff(near.starts)
                    continue
                totals.append(len(near.squares))
                check_memory(40 * sum(totals), "The answer", "Use a smaller r, or return_length.")
                offsets = near.repeated(np.arange(len(near.edges)) * self.n)
                numbers = (np.sort(offsets + index.rows[near.positions]) - offsets).tolist()
                for row, start, stop in zip(rows[run], near.starts, near.starts[1:]):
                    answers[row] = numbers[start:stop]

        index.for_blocks(work, self._schema, values, n_jobs)
        return answers[0] if single else answers

    def _read(self, x: Any) -> tuple[Floats, bool]:
        if np.shape(x) == (0, self.m):
            return np.empty((0, self.m)), False
        single = np.ndim(x) == 1 and not isinstance(next(iter(x), None), dict)
        if single:
            x = x.to_frame().T if isinstance(x, pd.Series) else [x]
        return self._schema.read(x, "KDTree"), single


@kernel
def _write_sorted(
    near: Neighbours, unit: float, rows: Ints, asked: Ints, distances: Floats, numbers: Ints
) -> None:
    """Write the distances and row numbers of the queries ``asked``, nearest first."""
    starts, _, squares, _, positions = near
    for q, answer in enumerate(asked):
        start, count = starts[q], starts[q + 1] - starts[q]
        gap = count // 16 + 1
        while gap:  # Shell's sort, which for a short list is plain insertion.
            for i in range(start + gap, start + count):
                square, position, j = squares[i], positions[i], i
                while j >= start + gap and squares[j - gap] > square:
                    squares[j], positions[j], j = squares[j - gap], positions[j - gap], j - gap
                squares[j], positions[j] = square, position
            gap = (gap + 1) // 3
        for i in range(min(count, distances.shape[1])):
            distances[answer, i] = np.sqrt(squares[start + i]) * unit
            numbers[answer, i] = rows[positions[start + i]]
