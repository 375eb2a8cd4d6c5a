"""A tree as flat arrays, and the way of an example down it: the modelling hypothesis."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.additive import AdditiveModel
from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.table import frozen
from approx_lib.core.work import blocks

LEAF = 0
"""The ``left`` of a leaf. Node 0 is a root, so it is nobody's child."""
TREND, INTERCEPT, LOW, HIGH = -4, -3, -2, -1
"""A linear model is a row of numbers: a slope for each attribute's feature, and then these. Its
prediction is kept between ``LOW`` and ``HIGH``."""
BATCH = 256

NODE = np.dtype(
    [
        ("left", "i8"),  # the child for which the test holds; the other child is the next node
        ("column", "i8"),  # the attribute tested; one past the last stands for the trend
        ("threshold", "f8"),  # the test is "value <= threshold", unless this is NaN
        ("missing_left", "i8"),
        ("first_label", "i8"),  # then it is "value in labels[first_label:last_label]"
        ("last_label", "i8"),
        ("parent", "i8"),
        ("depth", "i8"),
        ("start", "i8"),  # while growing, the node's examples lie at start:stop of the workspace
        ("stop", "i8"),
        ("partner", "i8"),  # the feature whose slope differs most between the children
        ("way", "i8"),  # how the values were ordered for the test
        ("weight", "f8"),
        ("mean", "f8"),
        ("spread", "f8"),  # of the target; for classes, 0 if the node is pure and otherwise 1
        ("error", "f8"),  # of the node's own model: squared errors, or mistakes
        ("parameters", "f8"),  # how many the model has, in effect
        ("freedom", "f8"),  # the gain, in noise variances, that choosing the test gives by chance
        ("gain", "f8"),
        ("gap", "f8"),  # between the values on either side of the threshold
    ]
)


class Tree(NamedTuple):
    """Nodes in breadth-first order, the label sets of their tests, and a model for each."""

    nodes: Any
    labels: Floats
    """Sorted within each test, so that a set costs its size, however many labels there are."""
    models: Floats
    """Class weights, or the linear model for standardised features and targets."""

    @property
    def leaves(self) -> Ints:
        return np.flatnonzero(self.nodes["left"] == LEAF)

    def cut(self, is_leaf: np.ndarray) -> "Tree":
        """A copy in which the marked nodes are leaves, and their descendants are gone."""
        nodes = np.empty_like(self.nodes)
        origins = np.zeros(len(nodes), dtype=np.int64)
        count = _copy_reachable(frozen(self.nodes, NODE), frozen(is_leaf, bool), nodes, origins)
        return Tree(nodes[:count].copy(), self.labels, self.models[origins[:count]])

    def route(self, values: Floats, trend: Floats, roots: Any = (0,)) -> Ints:
        """The leaf that each row reaches from each root, with a row per root."""
        reached = np.empty((len(roots), len(values)), dtype=np.int64)
        nodes, labels = frozen(self.nodes, NODE), frozen(self.labels)
        _route(nodes, labels, frozen(roots, np.int64), frozen(values), frozen(trend), reached)
        return reached

    def evaluate(self, reached: Ints, features: Floats) -> Floats:
        """For each row, the sum of the predictions of the nodes that it has ``reached``."""
        predictions = np.zeros(len(features))
        _evaluate(frozen(self.models), reached, features, predictions)
        return predictions


class Forest(NamedTuple):
    """Model trees on the same features, in one array, whose predictions add up."""

    additive: AdditiveModel
    tree: Tree
    roots: Ints

    def predict(self, values: Floats) -> Floats:
        """The standardised prediction for each row."""
        predictions = np.zeros(len(values))
        for rows in blocks(len(values), 2**17 // max(values.shape[1], len(self.roots))):
            features = self.additive.features(values[rows])
            reached = self.tree.route(values[rows], features[:, -1], self.roots)
            predictions[rows] = self.tree.evaluate(reached, features)
        return predictions

    def importances(self) -> Floats:
        """The sum of squares that each attribute explains, by its tests and by its terms."""
        nodes, leaves, trend = self.tree.nodes, self.tree.leaves, self.additive.trend
        tests = np.delete(nodes, leaves)
        left, right = nodes[tests["left"]], nodes[tests["left"] + 1]
        between = (left["mean"] - right["mean"]) ** 2 * left["weight"] * right["weight"]
        explained = np.bincount(tests["column"], between / tests["weight"], len(trend))
        within = (nodes["spread"] ** 2 * nodes["weight"] - nodes["error"])[leaves].clip(0)
        # Roughly, a test narrows its feature as much as it does the node.
        deviations = np.ones((len(nodes), len(trend)))
        for depth in range(1, nodes["depth"].max() + 1):
            level = np.flatnonzero(nodes["depth"] == depth)
            parents = nodes["parent"][level]
            deviations[level] = deviations[parents]
            kept = nodes["weight"][level] / nodes["weight"][parents]
            deviations[level, nodes["column"][parents]] *= kept
        slopes = without_trend(self.tree.models[leaves], trend)[:, :TREND]
        shares = _squared_shares(slopes * deviations[leaves, :-1])
        return explained[:-1] + explained[-1] * _squared_shares(trend[:-1]) + within @ shares


def _squared_shares(slopes: Floats) -> Floats:
    return slopes**2 / np.maximum((slopes**2).sum(axis=-1, keepdims=True), 1e-300)


def without_trend(models: Floats, trend: Floats) -> Floats:
    """The same models, with the trend written out."""
    plain = models.copy()
    plain[..., :TREND] += models[..., [TREND]] * trend[:-1]
    plain[..., INTERCEPT] += models[..., TREND] * trend[-1]
    plain[..., TREND] = 0.0
    return plain


def join(trees: list[Tree]) -> tuple[Tree, Ints]:
    """Several trees in one array, and their roots."""
    sizes = np.array([(len(tree.nodes), len(tree.labels)) for tree in trees])
    starts = sizes.cumsum(axis=0) - sizes
    node_shifts, label_shifts = np.repeat(starts, sizes[:, 0], axis=0).T
    # As bytes, since NumPy would compare the fields of every pair of parts.
    nodes = np.concatenate([tree.nodes.view(np.uint8) for tree in trees]).view(NODE)
    nodes["left"] += node_shifts * (nodes["left"] != LEAF)
    nodes["parent"] += node_shifts
    nodes["first_label"] += label_shifts
    nodes["last_label"] += label_shifts
    labels, models = (np.concatenate(parts) for parts in list(zip(*trees))[1:])
    return Tree(nodes, labels, models), starts[:, 0].copy()


@kernel
def _copy_reachable(nodes: Any, is_leaf: np.ndarray, copies: Any, origins: Ints) -> int:
    copies[0] = nodes[0]
    done, count = 0, 1
    while done < count:
        left = copies[done]["left"]
        copies[done]["left"] = LEAF
        if left != LEAF and not is_leaf[origins[done]]:
            copies[done]["left"] = count
            for child in range(left, left + 2):
                copies[count], origins[count] = nodes[child], child
                copies[count]["parent"] = done
                count += 1
        done += 1
    return count


@kernel
def _route(
    nodes: Any, labels: Floats, roots: Ints, values: Floats, trend: Floats, reached: Ints
) -> None:
    # A batch of rows descends in step, so that the processor can wait for many nodes at once.
    travelling, width = np.empty(BATCH, dtype=np.uint32), values.shape[1]
    for begin in range(0, len(values), BATCH):
        for tree in range(len(roots)):
            count = min(BATCH, len(values) - begin)
            for k in range(count):
                travelling[k], reached[tree, begin + k] = begin + k, roots[tree]
            while count > 0 and nodes[roots[tree]]["left"] != LEAF:
                still = 0
                for k in range(count):
                    i = travelling[k]
                    node = nodes[np.uint64(reached[tree, i])]
                    j = node["column"]
                    value = values[i, np.uint64(j)] if j < width else trend[i]
                    child = node["left"] + (1 - _holds(node, labels, value))
                    reached[tree, i], travelling[still] = child, i
                    still += nodes[np.uint64(child)]["left"] != LEAF
                count = still


@subroutine
def _holds(node: Any, labels: Floats, value: float) -> bool:
    if value != value:
        return node["missing_left"] == 1
    if node["threshold"] == node["threshold"]:
        return value <= node["threshold"]
    low, size = node["first_label"], node["last_label"] - node["first_label"]
    while size > 1:
        half = size // 2
        low += half if labels[low + half] <= value else 0
        size -= half
    return size > 0 and labels[low] == value


@kernel(sums=True)
def _evaluate(models: Floats, reached: Ints, features: Floats, out: Floats) -> None:
    for tree in range(len(reached)):
        for i in range(len(features)):
            k = reached[tree, i]
            total = models[k, INTERCEPT]
            for j in range(features.shape[1]):
                total += models[k, j] * features[i, j]
            out[i] += min(max(total, models[k, LOW]), models[k, HIGH])
