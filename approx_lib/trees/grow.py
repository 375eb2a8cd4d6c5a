"""Top-down growth, a level at a time, for regression and classification alike."""

from collections.abc import Callable
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel, subroutine
from approx_lib.core.estimator import check_memory
from approx_lib.trees.buckets import sort_by
from approx_lib.trees.criteria import LINES
from approx_lib.trees.nodes import NODE, Tree
from approx_lib.trees.split import Scratch, Settings, choose_test
from approx_lib.trees.workspace import MISSING, Workspace

UNPLACED = -np.inf
FitLevel = Callable[[Any, Floats, int, int, Ints], None]
"""Given the nodes, their models and a range of them: fit those, and fill their partners."""


class Grower:
    """Grows trees on a workspace. A model is a row of ``model_size`` numbers."""

    def __init__(self, work: Workspace, model_size: int, n_sums: int, max_bins: int) -> None:
        self.work, self.model_size, count = work, model_size, len(work.rows)
        span = max(int(work.ranks.max()) + 1, count)  # The trend is not ranked yet.
        size = max(min(span, max_bins), 4 * span // max_bins, len(work.signatures)) + 8
        check_memory(8.0 * size * n_sums, "Counting each class by label", "Merge the rare ones.")
        self.room = Scratch(
            buckets=np.empty(count, dtype=np.uint32),
            sums=np.zeros((size, n_sums)),
            order=np.zeros(size, dtype=np.uint32),
            keys=np.zeros(size),
            side=np.zeros(size, dtype=bool),
        )
        self.places, self.spare = np.empty(count, dtype=np.uint32), np.empty(count)
        self.labels = np.empty(count if len(work.signatures) else 0)

    def grow(self, settings: Settings, fit_level: FitLevel) -> Tree:
        """Fit and split a level at a time, until all have stopped. Thresholds are placed later."""
        nodes, models = np.zeros(127, dtype=NODE), np.zeros((127, self.model_size))
        nodes["stop"][0] = len(self.work.rows)
        tools = (self.work, settings, self.room, self.places, self.spare, self.labels)
        first, last, label_sets, n_labels = 0, 1, [], 0
        while first < last:
            if len(nodes) < (needed := last + 2 * (last - first)):
                check_memory(needed * models[0].nbytes, "The tree", "Raise min_samples_leaf.")
                nodes, models = _enlarged(nodes, 2 * needed), _enlarged(models, 2 * needed)
            partners = np.zeros((last - first, len(self.work.ranks)), dtype=np.int32)
            fit_level(nodes, models, first, last, partners)
            total, listed = _split_level(*tools, nodes, first, last, partners, n_labels)
            label_sets.append(self.labels[:listed].copy())
            first, last, n_labels = last, total, n_labels + listed
        return Tree(nodes[:last], np.concatenate(label_sets), models[:last])


def place_thresholds(tree: Tree, values: Floats, trend: Any = (), used: Any = ()) -> None:
    """Put each threshold midway between the nearest examples on its two sides.

    The tree was grown on the rows ``used`` of ``values``; by default, on all.
    """
    _place_thresholds(tree.nodes, frozen(values), frozen(trend), frozen(used, np.int64))


@kernel
def _place_thresholds(nodes: Any, values: Floats, trend: Floats, used: Ints) -> None:
    for k in range(len(nodes)):
        node = nodes[k]
        if node["threshold"] == UNPLACED:
            j, low, high = node["column"], node["row_below"], node["row_above"]
            if j == values.shape[1]:
                below, above = trend[low], trend[high]
            elif len(used):
                below, above = values[used[low], j], values[used[high], j]
            else:
                below, above = values[low, j], values[high, j]
            # A value exactly midway goes left in any units, however the division was rounded.
            middle = below / 2 + above / 2 + 6e-16 * max(abs(below), abs(above))
            node["threshold"], node["gap"] = middle if middle < above else below, above - below


def _enlarged(array: np.ndarray, size: int) -> np.ndarray:
    larger = np.zeros((size, *array.shape[1:]), dtype=array.dtype)
    larger.view(np.uint8).ravel()[: array.nbytes] = array.view(np.uint8).ravel()
    return larger


@kernel
def _split_level(
    work: Workspace,
    settings: Settings,
    room: Scratch,
    places: Ints,
    spare: Floats,
    labels: Floats,
    nodes: Any,
    first: int,
    last: int,
    partners: Ints,
    labels_before: int,
) -> tuple[int, int]:
    """Split the nodes first:last that do not stop. Returns the totals of nodes and new labels."""
    total, listed = last, 0
    for k in range(first, last):
        node = nodes[k]
        if _stops(node, settings):
            continue
        count = choose_test(work, settings, room, node, partners[k - first])
        if count == 0:
            continue
        node["missing_left"] = room.side[0]
        if work.offsets[node["column"]] >= 0:
            node["threshold"], node["first_label"] = np.nan, labels_before + listed
            listed += _list_labels(room, count, labels[listed:])
            node["last_label"] = labels_before + listed
        else:
            _find_neighbours(work, room, node)
        middle = _partition(work, room, node["start"], node["stop"], places, spare)
        node["left"] = total
        for start, stop in ((node["start"], middle), (middle, node["stop"])):
            child = nodes[total]
            child["start"], child["stop"] = start, stop
            child["parent"], child["depth"] = k, node["depth"] + 1
            total += 1
    return total, listed


@subroutine
def _stops(node: Any, settings: Settings) -> bool:
    """The stops on spread (13.40), on size and on depth, and where the model is already exact."""
    return (
        node["spread"] <= settings.min_spread
        or node["weight"] < max(settings.min_split, 2 * settings.min_leaf) * (1 - 1e-9)
        or node["depth"] >= settings.max_depth
        or (settings.criterion == LINES and node["error"] == 0)
    )


@subroutine
def _list_labels(room: Scratch, count: int, labels: Floats) -> int:
    for bucket in room.order[:count]:
        room.keys[bucket] = bucket
    sort_by(room.order, count, room.keys)
    listed = 0
    for bucket in room.order[:count]:
        if bucket > 0 and room.side[bucket]:
            labels[listed] = bucket - 1.0
            listed += 1
    return listed


@subroutine
def _find_neighbours(work: Workspace, room: Scratch, node: Any) -> None:
    """Note the examples nearest the cut, or that the test only asks if the value is missing."""
    ranks, rows = work.ranks[node["column"], node["start"] :], work.rows[node["start"] :]
    below, above = MISSING, 2**31
    for i in range(node["stop"] - node["start"]):
        left = room.side[room.buckets[i]]
        if left & (ranks[i] > below):
            below, node["row_below"] = ranks[i], rows[i]
        if (not left) & (ranks[i] > MISSING) & (ranks[i] < above):
            above, node["row_above"] = ranks[i], rows[i]
    node["threshold"] = np.nan if below == MISSING else np.inf if above == 2**31 else UNPLACED


@subroutine
def _partition(
    work: Workspace, room: Scratch, start: int, stop: int, places: Ints, spare: Floats
) -> int:
    """Move the examples that go left to the front, and return where the others begin."""
    count, n_left = stop - start, 0
    for i in range(count):
        n_left += room.side[room.buckets[i]]
    left, right = 0, n_left
    for i in range(count):
        goes_left = 1 if room.side[room.buckets[i]] else 0
        places[right + goes_left * (left - right)] = i
        left, right = left + goes_left, right + 1 - goes_left
    for j in range(len(work.columns)):
        _reorder(work.columns[j, start:stop], places, spare)
    for j in range(len(work.ranks)):
        _reorder(work.ranks[j, start:stop], places, spare)
    _reorder(work.rows[start:stop], places, spare)
    return start + n_left


@subroutine
def _reorder(cells: Any, places: Ints, spare: Floats) -> None:
    for i in range(len(cells)):
        spare[i] = cells[i]
    for i in range(len(cells)):
        cells[i] = spare[places[i]]
