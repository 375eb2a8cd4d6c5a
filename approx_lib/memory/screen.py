"""Brute force by matrix product, for when there are too many axes for boxes to help."""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, kernel
from approx_lib.core.work import blocks
from approx_lib.memory.lanes import WIDTH
from approx_lib.memory.search import Queries
from approx_lib.memory.tree import Tree

_INDICATORS = 8


def screened(tree: Tree, queries: Queries, wanted: float) -> Queries:
    """Bound each leaf by its nearest point, from ‖p‖² - 2 p·q + ‖q‖² in single precision.

    The bounds allow for the largest possible rounding error, so the search stays exact.
    """
    count, n_leaves, n_nodes = len(queries.points), len(tree.cells), len(tree.lows)
    centre = np.median(queries.points[:31], axis=0)
    right = _single(np.ascontiguousarray(queries.points.T[None]), centre, tree.caps)
    right[:-2] *= -2
    right[-2:] = right[:-3:-1].copy()
    nearest = np.full((n_nodes + n_leaves + WIDTH, count), np.nan, dtype=np.float32)
    for part in blocks(n_leaves, max(2**13 // count, 15)):
        squares = _single(tree.cells[part], centre, tree.caps).T @ right
        np.fmin.reduce(squares.reshape(-1, WIDTH, count), axis=1, out=nearest[n_nodes:][part])
    known = np.empty((count, n_nodes, WIDTH))
    for node in reversed(range(n_nodes)):
        first = tree.first_child[node]
        children = nearest[first : first + WIDTH].copy()
        children[tree.parents[first : first + WIDTH].searchsorted(node, "right") :] = np.nan
        known[:, node], nearest[node] = children.T, np.fmin.reduce(children)
    # One more leaf than there are points wanted is likely to hold them all.
    rank = min(int(wanted) + 1, n_leaves - 1)
    guesses = np.partition(nearest[n_nodes:].T.copy(), rank, axis=1)[:, rank].astype(np.float64)
    return queries._replace(known=known, guesses=np.where(guesses > 0, 1.001 * guesses, np.inf))


def _single(cells: Floats, centre: Floats, caps: Floats) -> Any:
    """A column for each point: p, then ‖p‖² less its rounding error, then 1."""
    width = len(caps) + _INDICATORS * np.count_nonzero(np.isfinite(caps))
    columns = np.zeros((width + 2, len(cells) * cells.shape[2]), dtype=np.float32)
    _fill(cells, centre, caps, columns)
    columns[-2] = np.einsum("ij,ij->j", columns, columns) * (1 - 3e-7 * (width + 8)) - 1e-30
    columns[-1] = 1
    return columns


@kernel
def _fill(cells: Floats, centre: Floats, caps: Floats, columns: Any) -> None:
    """Clipping, and letting labels share a few indicators, can only bring points closer."""
    size = np.uint64(cells.shape[2])
    for leaf in range(len(cells)):
        base, indicator = np.uint64(leaf) * size, len(caps)
        for axis in range(len(caps)):
            middle, step = centre[axis], np.sqrt(caps[axis])
            if step == np.inf:
                for i in range(size):
                    x = cells[leaf, axis, i] - middle
                    columns[axis, base + i] = 1e15 if x > 1e15 else -1e15 if x < -1e15 else x
                continue
            for i in range(size):
                code = cells[leaf, axis, i] / (2 * step) if step else 0.0
                if code == code:
                    row = indicator + int(np.rint(code)) % _INDICATORS
                    columns[row, base + i] = step / np.sqrt(2)
                else:
                    columns[axis, base + i] = np.nan
            indicator += _INDICATORS
