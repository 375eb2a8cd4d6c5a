"""Running searches: queries in leaf order, in blocks, on threads, into a buffer of bounded size."""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.work import blocks, map_threads
from approx_lib.memory.found import Found
from approx_lib.memory.screen import screened
from approx_lib.memory.search import Queries, search
from approx_lib.memory.tree import WIDTH, Splits, Tree, descend

_ENTRIES = 2**16
_PROBES = 3
_NO_POSITIONS, _NO_NUMBERS, _NOTHING_KNOWN = np.zeros(0, np.int64), np.zeros(0), np.zeros((0, 0, 0))


def as_queries(points: Floats) -> Queries:
    """Queries about which nothing is known yet."""
    return Queries(points, _NO_POSITIONS, _NO_NUMBERS, _NOTHING_KNOWN, _NO_NUMBERS)


def queries_per_call(tree: Tree) -> int:
    """So few that a call ends in a second, and Ctrl-C is heard, even if nothing is skipped."""
    return max(6 * 10**9 // (len(tree.masses) * (len(tree.caps) + 8)), _PROBES)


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
    if len(points) <= min(_PROBES, most):
        return [work(np.arange(len(points)))]
    leaves = np.zeros(len(points), dtype=np.int64)
    parts = blocks(len(points), 2048)
    map_threads(lambda part: descend(*splits, points[part], leaves[part]), parts, n_jobs)
    # NumPy sorts 16-bit integers in linear time.
    coarse = leaves >> max(len(splits.axes).bit_length() - 16, 0)
    order = np.argsort(coarse.astype(np.uint16), kind="stable")
    size = min(queries_per_call(tree), max(len(points) // 16, 512), most)
    return map_threads(work, [order[part] for part in blocks(len(order), size)], n_jobs, verbose)


def neighbourhoods(
    tree: Tree, queries: Queries, wanted: float, radius: float = -1.0, ties: bool = True
) -> Iterator[tuple[slice, Found]]:
    """Search, and yield runs of queries with their neighbours. Each run overwrites the last."""
    count, done = len(queries.points), 0
    size = int(min(count * (min(wanted, _ENTRIES) + 8) + 16 * WIDTH, _ENTRIES))
    lists = np.empty(size), np.empty(size), np.empty(size, dtype=np.int64)
    wide = len(tree.caps) >= 12 and count >= WIDTH and wanted and not queries.known.size
    while done < count:
        starts, edges = np.zeros(count - done + 1, dtype=np.int64), np.empty(count - done)
        probing = wide and done == 0
        stop = _PROBES if probing else done + queries_per_call(tree)
        asked = queries._replace(points=queries.points[:stop]) if stop < count else queries
        found = Found(starts, edges, *lists)
        answered, measured = search(tree, asked, done, float(wanted), radius, ties, found)
        if answered:
            run = Found(starts[: answered + 1], edges[:answered], *lists)
            yield slice(done, done + answered), run
            done += answered
        if not answered or (answered < 16 and done < len(asked.points) and size < 2**20):
            size *= 2
            lists = np.empty(size), np.empty(size), np.empty(size, dtype=np.int64)
        elif probing:
            # Where boxes spare little, a matrix product finds the leaves to measure sooner.
            spared = measured / answered - 2 * wanted
            if spared > 0.25 * len(tree.cells):
                queries = screened(tree, queries, wanted)


def entry_owners(found: Found) -> Ints:
    """For each entry, the query of its run that it belongs to."""
    return np.repeat(np.arange(len(found.edges)), np.diff(found.starts))
