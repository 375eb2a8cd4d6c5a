"""Top-down growth, a level at a time, for regression and classification alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.estimator import check_memory
from approx_lib.core.examples import Examples
from approx_lib.core.table import ROUNDING, frozen, varies
from approx_lib.trees.nodes import NODE, Tree
from approx_lib.trees.split import (
    GINI,
    LINES,
    TARGET,
    TIE,
    WEIGHT,
    Buckets,
    Settings,
    Workspace,
    choose_test,
    is_uniform,
    list_labels,
    place_cut,
)

NODES_AT_ONCE = 128
"""Python sees Ctrl-C only between compiled calls, so a broad level is done in parts."""
FitLevel = Callable[[Any, Floats, int, int], Ints]
"""Fits the models of a range of nodes, and returns each one's partners for ``choose_test``."""


def grow(work: Workspace, settings: Settings, fit_level: FitLevel, model_size: int) -> Tree:
    """Fit the nodes of a level and divide them, until all have stopped."""
    buckets = _make_buckets(work, 1 + model_size if settings.criterion >= GINI else 5)
    nodes, models = np.zeros(127, dtype=NODE), np.zeros((127, model_size))
    nodes["stop"][0] = len(work.rows)
    labels = np.zeros(0)
    first, total = 0, 1
    while first < total:
        last = min(total, first + NODES_AT_ONCE)
        if len(nodes) < (needed := total + 2 * (last - first)):
            check_memory(3 * needed * models[0].nbytes, "The tree", "Raise min_samples_leaf.")
            nodes, models = _enlarged(nodes, 2 * needed), _enlarged(models, 2 * needed)
        partners = fit_level(nodes, models, first, last)
        total, listed = _divide(work, settings, buckets, nodes, first, total, partners, len(labels))
        first, labels = last, np.concatenate([labels, listed])
    return Tree(nodes[:total], labels, models[:total])


def grow_for_classes(examples: Examples, settings: Settings) -> Tree:
    """A tree whose models are the weights of the classes."""
    # Numbered by their weight, the classes leave no tie to their spelling.
    totals = np.bincount(examples.targets, examples.weights, len(examples.classes))
    places = np.argsort(-totals.round(6), kind="stable").argsort()
    work = make_workspace(examples._replace(targets=places[examples.targets]))

    def fit_level(nodes: Any, counts: Floats, first: int, last: int) -> Ints:
        _count_classes(work.columns, nodes, counts, first, last)
        return np.tile(np.arange(len(work.ranks)), (last - first, 1))

    tree = grow(work, settings, fit_level, len(places))
    return tree._replace(models=tree.models.take(places, axis=1))


def make_workspace(examples: Examples, extra_rows: int = 0, with_trend: bool = False) -> Workspace:
    """Rank the attributes. The caller fills the rows before ``TARGET``, and ranks the trend."""
    count, width = examples.values.shape
    ranks = np.zeros((width + with_trend, count), dtype=np.int32)
    offsets, signatures = np.full(len(ranks), -1), np.zeros(0)
    for j, attribute in enumerate(examples.schema.attributes):
        column = examples.values[:, j]
        ranks[j] = rank(column) if attribute.kind == "continuous" else np.fmax(column, -1)
        if attribute.kind == "nominal":
            marks = examples.weights * (np.e + examples.targets)
            totals = np.bincount(ranks[j] + 1, marks, len(attribute.labels) + 1)
            offsets[j], signatures = len(signatures), np.append(signatures, totals)
    columns = np.zeros((extra_rows + 2, count))
    columns[TARGET], columns[WEIGHT] = examples.targets, examples.weights
    rows = np.arange(count, dtype=np.int32)
    return Workspace(frozen(examples.values), rows, ranks, columns, offsets, signatures)


def rank(column: Floats) -> Ints:
    """Number the distinct values from 0, and gaps -1. Those equal but for rounding share a rank."""
    known = np.fmin(column, np.inf)  # NaN would keep NumPy from its fastest sort.
    return _rank(frozen(known), known.argsort(), np.count_nonzero(known < np.inf))


@kernel
def _rank(column: Floats, order: Ints, count: int) -> Ints:
    ranks, current = np.full(len(column), -1, np.int32), 0
    # What is left of a difference that should be 0 is small beside the column, not beside itself.
    usual = max(abs(column[order[count // 50]]), abs(column[order[count - 1 - count // 50]]))
    for k in range(count):
        below, value = column[order[max(k - 1, 0)]], column[order[k]]
        if value - below > min(ROUNDING / 100 * usual, 0.5) and varies(below, value):
            current += 1
        ranks[order[k]] = current
    return ranks


def _make_buckets(work: Workspace, n_sums: int) -> Buckets:
    size = int(work.ranks.max()) + 4
    check_memory(16.0 * size * n_sums, "Counting each class by value", "Merge the rare classes.")
    of, order = np.empty(len(work.rows), np.uint32), np.zeros(size, np.uint32)
    sums, running = np.zeros((2, size, n_sums))
    return Buckets(of, sums, order, np.zeros(size), running, np.zeros(size, bool))


def _enlarged(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.zeros((size, *array.shape[1:]), dtype=array.dtype)
    larger.view(np.uint8).ravel()[: array.nbytes] = array.view(np.uint8).ravel()
    return larger


@kernel
def _divide(
    work: Workspace,
    settings: Settings,
    buckets: Buckets,
    nodes: Any,
    first: int,
    total: int,
    partners: Ints,
    n_labels: int,
) -> tuple[int, Floats]:
    """Divide the nodes from ``first`` on. Returns the new total, and their tests' labels."""
    labels, listed = np.empty(len(work.rows)), 0
    for k in range(first, first + len(partners)):
        node = nodes[k]
        if _stops(node, settings):
            continue
        if not choose_test(work, settings, buckets, node, partners[k - first]):
            continue
        count = place_cut(work, settings, buckets, node)
        if settings.stop_at_zero_gain and node["gain"] <= TIE * node["weight"] * node["spread"]:
            continue
        node["missing_left"] = buckets.goes_left[0]
        if work.offsets[node["column"]] >= 0:
            node["threshold"], node["first_label"] = np.nan, n_labels + listed
            listed += list_labels(buckets, count, labels[listed:])
            node["last_label"] = n_labels + listed
        else:
            _place_threshold(work, buckets, node)
        middle = _partition(work, buckets, node["start"], node["stop"])
        node["left"] = total
        for start, stop in ((node["start"], middle), (middle, node["stop"])):
            child = nodes[total]
            child["start"], child["stop"] = start, stop
            child["parent"], child["depth"] = k, node["depth"] + 1
            total += 1
    return total, labels[:listed]


@subroutine
def _stops(node: Any, settings: Settings) -> bool:
    """The stops on spread, on size and on depth, and where the model is already exact."""
    return (
        is_uniform(node["spread"], settings.min_spread)
        or node["weight"] < max(settings.min_split, 2 * settings.min_leaf) * (1 - TIE)
        or node["depth"] >= settings.max_depth
        or (settings.criterion == LINES and node["error"] == 0)
    )


@subroutine
def _place_threshold(work: Workspace, buckets: Buckets, node: Any) -> None:
    """Midway between the nearest values on the two sides, unless the test asks only for gaps."""
    j, start, goes_left, of = node["column"], node["start"], buckets.goes_left, buckets.of
    values, rows, columns = work.values, work.rows[start:], work.columns
    highest, lowest = 0, 2**31
    for i in range(node["stop"] - start):
        highest = max(highest, of[i] if goes_left[of[i]] else 0)
        lowest = min(lowest, of[i] if of[i] > 0 and not goes_left[of[i]] else 2**31)
    below, above = -np.inf, np.inf
    for i in range(node["stop"] - start):
        if of[i] == highest or of[i] == lowest:
            value = values[rows[i], j] if j < values.shape[1] else columns[j, start + i]
            below = value if of[i] == highest and value > below else below
            above = value if of[i] == lowest and value < above else above
    if highest == 0 or lowest == 2**31:
        node["threshold"] = np.nan if highest == 0 else np.inf
        return
    # A value exactly midway goes left in any units, however the division was rounded.
    middle = below / 2 + above / 2 + 6e-16 * max(abs(below), abs(above))
    node["threshold"], node["gap"] = middle if middle < above else below, above - below


@subroutine
def _partition(work: Workspace, buckets: Buckets, start: int, stop: int) -> int:
    """Move the examples that go left to the front, and return where the others begin."""
    goes_left, of, count, n_left = buckets.goes_left, buckets.of, stop - start, 0
    for i in range(count):
        n_left += goes_left[of[i]]
    places, left, right = np.empty(count, np.uint32), 0, n_left
    for i in range(count):
        step = 1 if goes_left[of[i]] else 0  # Arithmetic, since a branch could not be predicted.
        places[right + step * (left - right)] = i
        left, right = left + step, right + 1 - step
    numbers, integers = np.empty(count), np.empty(count, np.int32)
    for j in range(len(work.columns)):
        _reorder(work.columns[j, start:stop], places, numbers)
    for j in range(len(work.ranks)):
        _reorder(work.ranks[j, start:stop], places, integers)
    _reorder(work.rows[start:stop], places, integers)
    return start + n_left


@subroutine
def _reorder(cells: Any, places: Ints, spare: Any) -> None:
    for i in range(len(cells)):
        spare[i] = cells[i]
    for i in range(len(cells)):
        cells[i] = spare[places[i]]


@kernel
def _count_classes(columns: Floats, nodes: Any, counts: Floats, first: int, last: int) -> None:
    for k in range(first, last):
        node, most, present = nodes[k], 0.0, 0
        for i in range(node["start"], node["stop"]):
            counts[k, int(columns[TARGET, i])] += columns[WEIGHT, i]
        for count in counts[k]:
            most, present = max(most, count), present + (count > 0)
            node["weight"] += count
        node["error"], node["spread"] = node["weight"] - most, present > 1
