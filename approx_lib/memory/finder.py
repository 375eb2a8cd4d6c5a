"""Running searches: queries in leaf order, in blocks, on threads, into a buffer of bounded size."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from approx_lib.core.jit import Floats, Ints
from approx_lib.core.work import blocks, map_threads
from approx_lib.memory.found import Found
from approx_lib.memory.search import Queries, search
from approx_lib.memory.tree import WIDTH, Splits, Tree, descend

_ENTRIES = 2**16
_PROBES = 8
_NO_POSITIONS, _NO_NUMBERS, _NOTHING_KNOWN = np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0, 0))


def as_queries(points: Floats) -> Queries:
    """Queries about which nothing is known yet."""
    return Queries(points, _NO_POSITIONS, _NO_NUMBERS, _NOTHING_KNOWN, _NO_NUMBERS)


def for_blocks(
    work: Callable[[Any], Any],
    tree: Tree,
    splits: Splits,
    points: Floats,
    n_jobs: int | None = None,
    verbose: Any = False,
    most: int = 4096,
) -> list[Any]:
    """Call ``work(rows)`` on blocks of the points, ordered so that each block shares its leaves."""
    if len(points) <= min(WIDTH, most):
        return [work(np.arange(len(points)))]
    leaves = np.zeros(len(points), dtype=np.int64)
    parts = blocks(len(points), 2048)
    map_threads(lambda part: descend(*splits, points[part], leaves[part]), parts, n_jobs)
    # NumPy sorts 16-bit integers in linear time.
    coarse = leaves >> max(len(splits.axes).bit_length() - 16, 0)
    order = np.argsort(coarse.astype(np.uint16), kind="stable")
    # Even a block that measures every point ends within about a second.
    size = min(max(4 * 10**9 // tree.cells.size, 4), max(len(points) // 16, 512), most)
    return map_threads(work, [order[part] for part in blocks(len(order), size)], n_jobs, verbose)


def neighbourhoods(
    tree: Tree, queries: Queries, wanted: float, radius: float = -1.0, ties: bool = True
) -> Iterator[tuple[slice, Found]]:
    """Search, and yield runs of queries with their neighbours. Each run overwrites the last."""
    count, done, screened = len(queries.points), 0, False
    size = int(min(count * (min(wanted, _ENTRIES) + 8) + 16 * WIDTH, _ENTRIES))
    lists = np.empty(size), np.empty(size), np.empty(size, dtype=np.int64)
    wide = len(tree.caps) >= 12 and count >= 4 * _PROBES and wanted and not queries.known.size
    while done < count:
        starts, edges = np.zeros(count - done + 1, dtype=np.int64), np.empty(count - done)
        probing = wide and done == 0
        asked = queries._replace(points=queries.points[:_PROBES]) if probing else queries
        found = Found(starts, edges, *lists)
        answered, measured = search(tree, asked, done, float(wanted), radius, ties, found)
        if answered:
            run = Found(starts[: answered + 1], edges[:answered], *lists)
            yield slice(done, done + answered), run
            done += answered
        if not answered or (answered < 16 and done < len(asked.points) and size < 2**20):
            size *= 2
            lists = np.empty(size), np.empty(size), np.empty(size, dtype=np.int64)
        elif probing and not screened:
            # Where boxes spare little, a matrix product finds the leaves to measure sooner.
            spared = measured / answered - 2 * wanted
            if spared > 0.25 * len(tree.cells) and len(tree.cells) * count < 2**25:
                queries, screened = _screened(tree, queries, wanted), True


def _screened(tree: Tree, queries: Queries, wanted: float) -> Queries:
    """Bound each leaf by its nearest point, from ‖p‖² - 2 p·q + ‖q‖² in single precision.

    The bounds allow for the largest possible rounding error, so the search stays exact.
    """
    count, n_leaves, n_nodes = len(queries.points), len(tree.cells), len(tree.lows)
    centre = np.where(np.isinf(tree.caps), np.median(queries.points[:64], axis=0), 0.0)
    right = _single(queries.points, centre, tree.caps)
    right[:, :-2] *= -2
    right[:, -2:] = right[:, :-3:-1].copy()
    nearest = np.full((n_nodes + n_leaves + WIDTH, count), np.nan, dtype=np.float32)
    for part in blocks(n_leaves, 2**13 // min(count, 512)):
        points = tree.cells[part].transpose(0, 2, 1).reshape(-1, len(tree.caps))
        squares = _single(points, centre, tree.caps) @ right.T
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


def _single(points: Floats, centre: Floats, caps: Floats) -> Any:
    """Single-precision rows [p, ‖p‖² less its rounding error, 1], with labels as indicators."""
    labels = np.flatnonzero(np.isfinite(caps) & (caps > 0))
    width = len(caps) + 8 * len(labels)
    rows = np.zeros((len(points), width + 2), dtype=np.float32)
    # Clipping, and letting labels share eight indicators, can only bring points closer.
    np.clip(points - centre, -1e15, 1e15, out=rows[:, : len(caps)], casting="same_kind")
    for number, axis in enumerate(labels):
        step = np.sqrt(caps[axis])
        code = np.nan_to_num(np.rint(points[:, axis] / (2 * step))).astype(np.int64) % 8
        rows[np.arange(len(rows)), len(caps) + 8 * number + code] = step / np.sqrt(2)
        rows[:, axis] *= 0
    rows[:, -2] = np.einsum("ij,ij->i", rows, rows) * (1 - 3e-7 * (width + 8)) - 1e-30
    rows[:, -1] = 1
    return rows


def entry_owners(found: Found) -> Ints:
    """For each entry, the query of its run that it belongs to."""
    return np.repeat(np.arange(len(found.edges)), np.diff(found.starts))
