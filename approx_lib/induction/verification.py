"""The test of an attribute set: learn a tree from it, and judge tree and definitions together."""

import copy
import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from math import log2
from typing import Any

import numpy as np

from approx_lib.core.attribute import Attribute
from approx_lib.core.examples import Examples
from approx_lib.core.jit import Floats, frozen
from approx_lib.core.table import Schema
from approx_lib.induction.codes import class_bits, message_bits, order_bits, value_bits
from approx_lib.induction.description import residual_bits, subset_bits
from approx_lib.induction.evaluation import Folds, Verdict, complexity, pessimistic_error
from approx_lib.induction.expressions import Column, Expression, Rows, Selector
from approx_lib.trees.nodes import LEAF
from approx_lib.trees.prune import prune
from approx_lib.trees.text import Names

Attributes = tuple[Expression, ...]
NOTHING = Schema((Attribute("nothing"),))


@dataclass
class Hypothesis:
    """A tree, the attributes that it was ``offered``, and the ``attributes`` that are kept."""

    tree: Any
    offered: Attributes
    attributes: Attributes
    training_error: float

    @cached_property
    def importance(self) -> dict[Expression, float]:
        return dict(zip(self.offered, self.tree.feature_importances_.round(9).tolist()))

    @cached_property
    def weights(self) -> list[float]:
        """The weight of the examples in each leaf."""
        return [rule.weight for rule in self._rules]

    @cached_property
    def paths(self) -> list[Attributes]:
        """For each leaf, the tests on the way to it."""
        width = len(self.offered)
        return [
            tuple(self._selector(test) for test in rule.conditions if test.column < width)
            for rule in self._rules
        ]

    @cached_property
    def _rules(self) -> Any:
        return self.tree.rules()

    def _selector(self, test: Any) -> Selector:
        attribute, relation, value = self.offered[test.column], test.operator, test.value
        if relation in ("in", "not in"):
            codes = frozenset(map(float, value))
            if len(attribute.attribute.labels) == 2 and len(codes) == 1 and relation == "not in":
                return Selector(attribute, "in", frozenset({0.0, 1.0} - codes))
            if not codes:
                return Selector(attribute, "missing" if relation == "in" else "not missing")
            return Selector(attribute, relation, codes)
        if np.isinf(value):
            return Selector(attribute, "missing" if test.missing else "not missing")
        if len(attribute.attribute.labels) == 2:
            return Selector(attribute, "in", frozenset([float(relation == ">")]))
        ordinal = attribute.attribute.kind == "ordinal"
        return Selector(
            attribute, relation, float(np.floor(value) if ordinal else value), test.slack
        )


@dataclass
class Verifier:
    """Called with an attribute set, gives its verdict. It pickles, and so runs on any worker."""

    learner: Any
    rows: Rows
    targets: Any
    weights: Floats
    classes: Any
    criterion: str
    n_columns: int
    folds: Folds
    """Empty unless the criterion is the error on held-out examples."""
    keep: Attributes = ()
    """Attributes that stay even if the tree ignores them."""

    def __call__(self, offered: Attributes) -> Verdict:
        values = self._projected(offered)
        primary = self.folds[0][0] if len(self.folds) == 1 else slice(None)
        tree = self.learn(offered, values, primary)
        used = self._used(tree, offered)
        nodes = tree.tree_.nodes
        wrong, count = float(nodes["error"][nodes["left"] == LEAF].sum()), nodes["weight"][0]
        kept = tuple(a for a in offered if a in used or a in self.keep)
        hypothesis = Hypothesis(tree, offered, kept, wrong / count)
        size = complexity(tree.n_leaves_, [a.size for a in used if not isinstance(a, Column)])
        if self.criterion == "mdl":
            return Verdict(round(self._bits(tree, offered, used), 6), size, None, hypothesis)
        if self.criterion == "pessimistic":
            error = pessimistic_error(wrong, count, size + 1)
            return Verdict(round(error, 12), size, None, hypothesis)
        parts = []
        for learnt, held in self.folds:
            model = tree if len(self.folds) == 1 else self.learn(offered, values, learnt)
            predicted, truth = model.predict_values(values[held]), self.targets[held]
            parts.append((predicted - truth) ** 2 if self.classes is None else predicted != truth)
        losses = np.concatenate(parts).astype(float)
        error = float(f"{np.average(losses, weights=self.held_out_weights):.8g}")
        return Verdict(error, size, losses, hypothesis)

    @cached_property
    def held_out_weights(self) -> Any:
        return np.concatenate([self.weights[s] for _, s in self.folds]) if self.folds else None

    def learn(self, attributes: Attributes, values: Any = None, rows: Any = slice(None)) -> Any:
        """The learner's tree for the projected examples; under MDL, pruned to its shortest."""
        values = self._projected(attributes) if values is None else values
        schema = Schema(tuple(named(attributes, self.rows.schema))) if attributes else NOTHING
        targets, weights = (
            frozen(self.targets[rows], self.targets.dtype),
            frozen(self.weights[rows]),
        )
        tree = copy.copy(self.learner)
        tree.fit_examples(Examples(schema, frozen(values[rows]), targets, weights, self.classes))
        if self.criterion == "mdl" and self.classes is not None:
            nodes, tests = tree.tree_.nodes, _test_bits(tree.tree_.nodes, attributes)
            # Pruning adds up leaves only, so the price of a test is handed down to the left.
            handed = np.zeros(len(nodes))
            for k, left in enumerate(nodes["left"].tolist()):
                if left != LEAF:
                    handed[left] = handed[k] + tests[k] + log2(len(attributes))
            tree.tree_ = prune(tree.tree_, 1 + handed + class_bits(tree.tree_.models.T))
            tree._winners = tree.tree_.models.argmax(axis=1)
        return tree

    def _projected(self, attributes: Attributes) -> Floats:
        return project(Rows(self.rows.schema, self.rows.values), attributes)

    def _used(self, tree: Any, offered: Attributes) -> Attributes:
        if self.classes is None:  # The linear models in the leaves use them all.
            return offered
        nodes = tree.tree_.nodes
        return tuple(offered[j] for j in np.unique(nodes["column"][nodes["left"] != LEAF]))

    def _bits(self, tree: Any, offered: Attributes, used: Attributes) -> float:
        """Which columns are kept, the definitions, the tree, and the targets given the tree."""
        nodes = tree.tree_.nodes
        leaves, count = nodes["left"] == LEAF, nodes["weight"][0]
        new = [a for a in used if not isinstance(a, Column)]
        # The definitions come in the order of their first use, which then needs no pointer.
        bits = message_bits(w for a in new for w in a.words(self.n_columns)) - order_bits(len(new))
        bits += subset_bits(self.n_columns, len(used) - len(new))
        bits += (_test_bits(nodes, offered)[~leaves] + log2(max(len(used), 1))).sum() + leaves.sum()
        if self.classes is not None:
            return float(bits + class_bits(tree.tree_.models[leaves].T).sum())
        residuals = self.targets - tree.predict_values(self._projected(offered))
        relative = np.average(residuals**2, weights=self.weights) / (self.targets.var() or 1.0)
        return float(bits + residual_bits(relative, count, nodes["parameters"][leaves].sum()))


def named(attributes: Attributes, schema: Schema) -> list[Attribute]:
    """The attributes as a tree knows them: the constructed ones are ``new_1``, ``new_2``, ..."""
    names, numbers = Names(schema.names), itertools.count(1)
    return [
        a.attribute
        if isinstance(a, Column)
        else replace(a.attribute, name=names.new(f"new_{next(numbers)}"))
        for a in attributes
    ]


def project(rows: Rows, attributes: Attributes) -> Floats:
    """What a tree is given. With no attribute left, it gets one that never varies."""
    return frozen(rows.project(attributes) if attributes else np.zeros((len(rows), 1)))


def _test_bits(nodes: Any, attributes: Attributes) -> Floats:
    """A bit that says "no leaf", and the threshold or the set of values."""
    sizes = np.where(np.isnan(nodes["threshold"]), nodes["last_label"] - nodes["first_label"], -1)
    inner = np.flatnonzero((nodes["left"] != LEAF) & (nodes["column"] < len(attributes)))
    tests = list(zip(nodes["column"][inner].tolist(), sizes[inner].tolist()))
    prices = {(j, size): value_bits(attributes[j].n_values, size) for j, size in set(tests)}
    bits = np.ones(len(nodes))
    bits[inner] += [prices[test] for test in tests]
    return bits
