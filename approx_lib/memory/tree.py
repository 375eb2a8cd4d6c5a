"""Building a k-d tree as a few flat arrays.

Points are halved along their widest axis until ``WIDTH`` are left. A leaf stores them column by
column, so that one vector instruction measures several at once. Boxes are stored the same way: a
*node* holds the boxes of its ``WIDTH`` descendants five halvings down. Vacant places hold NaN,
which is never near anything.
"""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel, subroutine
from approx_lib.core.work import blocks
from approx_lib.memory.lanes import WIDTH

_SAMPLED_PAIRS = 24
_BATCH = 2**16


class Tree(NamedTuple):
    """What a search reads. The point at position p is ``cells[p // WIDTH, :, p % WIDTH]``."""

    cells: Floats
    masses: Floats
    """By position: how many examples the point stands for."""
    lows: Floats
    highs: Floats
    """``lows[node, :, i]`` and ``highs[node, :, i]`` are the corners of child i's box."""
    parents: Ints
    first_child: Ints
    """Nodes are numbered from the root, 0, and the leaves after them."""
    caps: Floats
    """The most that each axis can add to a squared distance: finite for a nominal attribute."""
    even: bool = True
    """Whether every point has the mass 1, so that counting can take the place of weighing."""


class Splits(NamedTuple):
    """The test that parts leaf i - 1 from leaf i: is the coordinate below the threshold?"""

    axes: Ints
    thresholds: Floats


def build(points: Floats, caps: Floats, room: int = 0) -> tuple[Tree, Splits, Ints]:
    """A tree with ``room`` vacant places at its end, and the row of ``points`` at each position."""
    points, caps = frozen(points), np.array(caps, dtype=np.float64)
    count, width = points.shape
    n_filled, n_leaves = -(-count // WIDTH), -(-(count + room) // WIDTH)
    splits = Splits(np.zeros(n_filled, dtype=np.int64), np.zeros(n_filled))
    order, keys = np.arange(count), np.empty(count)
    span = 1 << (n_filled - 1).bit_length()
    # The top levels take a call each, so that Ctrl-C is heard; the rest go a cacheful at a time.
    while span * WIDTH > _BATCH:
        _split(points, caps, order, keys, *splits, 0, n_filled, span, span // 2)
        span //= 2
    for part in blocks(n_filled, span):
        _split(points, caps, order, keys, *splits, part.start, part.stop, span, 1)

    sizes = [-(-n_leaves // WIDTH)]
    while sizes[0] > 1:
        sizes.insert(0, -(-sizes[0] // WIDTH))
    ends = np.cumsum(sizes)
    first_child = np.concatenate([end + WIDTH * np.arange(n) for end, n in zip(ends, sizes)])
    lows, highs, cells = (_vacant(n, width) for n in (ends[-1], ends[-1], n_leaves))
    masses = np.zeros(n_leaves * WIDTH)
    masses[:count] = 1.0
    parents = np.searchsorted(first_child, np.arange(ends[-1] + n_leaves), side="right") - 1
    tree = Tree(cells, masses, lows, highs, parents, first_child, caps)
    place(tree, points, order, 0)
    return tree, splits, order


def _vacant(count: int, width: int) -> Floats:
    """An array of NaN that starts on a cache line, so that no vector load straddles two."""
    size = count * width * WIDTH
    memory = np.full(size + 8, np.nan)
    skip = -memory.__array_interface__["data"][0] % 64 // 8
    return memory[skip : skip + size].reshape(count, width, WIDTH)


@kernel
def _split(
    points: Floats,
    caps: Floats,
    order: Ints,
    keys: Floats,
    axes: Ints,
    thresholds: Floats,
    first: int,
    last: int,
    span: int,
    final_span: int,
) -> None:
    """Halve each run of ``span`` leaves between two leaves, until runs of ``final_span`` remain."""
    while span > final_span:
        for leaf in range(first, last - span // 2, span):
            middle = leaf + span // 2
            start, stop = leaf * WIDTH, min((leaf + span) * WIDTH, len(order))
            rows, values = order[start:stop], keys[start:stop]
            axis = _widest_axis(points, caps, rows)
            for i in range(len(rows)):
                values[i] = points[np.uint64(rows[i]), axis]
            axes[middle], thresholds[middle] = axis, _select(values, rows, span // 2 * WIDTH)
        span //= 2


@subroutine(sums=True)
def _widest_axis(points: Floats, caps: Floats, rows: Ints) -> int:
    """The axis that adds most to the squared distances between some pairs of the rows."""
    half = len(rows) // 2
    step = max(half // _SAMPLED_PAIRS, 1)
    widest, most = 0, 0.0
    for axis in range(points.shape[1]):
        total = 0.0
        for i in range(0, half, step):
            gap = points[rows[i], axis] - points[rows[i + half], axis]
            total += min(gap * gap, caps[axis])
        if total > most:
            widest, most = axis, total
    return widest


@subroutine
def _select(keys: Floats, rows: Ints, rank: int) -> float:
    """Quickselect: move the ``rank`` smallest keys, and their rows, to the front."""
    start, stop, luck = 0, len(keys), 1
    while True:
        # The median of three keys at scattered places, so that no ordering of the rows is slow.
        luck = luck * 48271 % 2147483647
        third = (stop - start) // 3
        at = start + (luck * third >> 31)
        a, b, c = keys[at], keys[at + third], keys[at + 2 * third]
        pivot = max(min(a, b), min(max(a, b), c))
        cut = _partition(keys, rows, start, stop, pivot, False)
        if cut == start:  # The pivot is the least key: set all its copies aside at once.
            cut = _partition(keys, rows, start, stop, pivot, True)
            if cut > rank:
                return pivot
        if cut == rank:
            return pivot
        start, stop = (cut, stop) if cut < rank else (start, cut)


@subroutine(inline=True)
def _partition(keys: Floats, rows: Ints, start: int, stop: int, pivot: float, equal: bool) -> int:
    # Swapping every key costs less than a branch that is mispredicted half of the time.
    # Unsigned subscripts, here and elsewhere, spare numba its test for negative ones.
    cut = np.uint64(start)
    for i in range(np.uint64(start), np.uint64(stop)):
        key, row = keys[i], rows[i]
        keys[i], rows[i] = keys[cut], rows[cut]
        keys[cut], rows[cut] = key, row
        cut += np.uint64(key <= pivot if equal else key < pivot)
    return np.int64(cut)  # type: ignore[return-value]


@kernel
def place(tree: Tree, points: Floats, rows: Ints, start: int) -> None:
    """Put ``points[rows]`` at the positions from ``start`` on, and widen the boxes round them."""
    cells, _, lows, highs, parents, first_child, _, _ = tree
    stop = start + len(rows)
    for position in range(start, stop):
        for axis in range(cells.shape[1]):
            cells[position // WIDTH, axis, position % WIDTH] = points[rows[position - start], axis]
    for leaf in range(start // WIDTH, (stop + WIDTH - 1) // WIDTH):
        for axis in range(cells.shape[1]):
            low, high = np.inf, -np.inf
            for i in range(WIDTH):
                value = cells[leaf, axis, i]
                low, high = value if value < low else low, value if value > high else high
            child = len(lows) + leaf
            while child > 0:
                node = parents[child]
                i = child - first_child[node]
                if not lows[node, axis, i] <= low:
                    lows[node, axis, i] = low
                if not highs[node, axis, i] >= high:
                    highs[node, axis, i] = high
                child = node


@kernel
def descend(axes: Ints, thresholds: Floats, queries: Floats, leaves: Ints) -> None:
    """The leaf that each query falls into."""
    span = 1
    while span < len(axes):
        span *= 2
    while span > 1:
        span //= 2
        for i in range(len(queries)):
            middle = leaves[i] + span
            if middle < len(axes):
                leaves[i] += span * (queries[i, axes[middle]] >= thresholds[middle])
