"""The test of an attribute set: learn a tree from it, and judge tree and definitions together."""

import copy
import itertools
from dataclasses import dataclass, replace
from functools import cached_property
from math import log2
from numbers import Integral
from typing import Any

import numpy as np

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, frozen
from approx_lib.core.estimator import check_number
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema
from approx_lib.induction.codes import class_bits, message_bits, order_bits, value_bits
from approx_lib.induction.description import residual_bits, subset_bits
from approx_lib.induction.evaluation import (
    Folds,
    Verdict,
    complexity,
    make_folds,
    pessimistic_error,
)
from approx_lib.induction.expressions import Column, Expression, Rows, Selector
from approx_lib.trees.base import subset
from approx_lib.trees.nodes import LEAF
from approx_lib.trees.printing import Names
from approx_lib.trees.workspace import deal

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
    examples: Examples
    criterion: str
    folds: Folds
    """With one fold, the hypothesis is learnt from its primary set, and otherwise from all rows."""
    keep: Attributes = ()
    """Attributes that stay even if the tree ignores them."""

    def __call__(self, offered: Attributes) -> Verdict:
        tree = self.learn(offered, self.primary)
        nodes = tree.tree_.nodes
        tested = np.unique(nodes["column"][nodes["left"] != LEAF])
        # The linear models in the leaves of a model tree use every attribute.
        used = offered if self.examples.classes is None else tuple(offered[j] for j in tested)
        wrong, count = float(nodes["error"][nodes["left"] == LEAF].sum()), nodes["weight"][0]
        kept = tuple(a for a in offered if a in used or a in self.keep)
        hypothesis = Hypothesis(tree, offered, kept, wrong / count)
        size = complexity(tree.n_leaves_, [a.size for a in used if not isinstance(a, Column)])
        if self.criterion == "mdl":
            return Verdict(round(self._bits(hypothesis, used), 6), size, None, hypothesis)
        if not self.folds:
            error = pessimistic_error(wrong, count, size + 1)
            return Verdict(round(error, 12), size, None, hypothesis)
        losses = self.losses(offered, tree if len(self.folds) == 1 else None)
        error = round(float(np.average(losses, weights=self.held_out_weights)), 10)
        return Verdict(error, size, losses, hypothesis)

    @property
    def primary(self) -> Any:
        """The rows that hypotheses are learnt from, and that operators may see."""
        return self.folds[0][0] if len(self.folds) == 1 else slice(None)

    @property
    def held_out_weights(self) -> Any:
        return np.hstack([self.examples.weights[s] for _, s in self.folds]) if self.folds else None

    def losses(self, attributes: Attributes, learnt: Any = None) -> Floats:
        """The loss on each held-out example: 1 for a wrong class, or the squared error."""
        projected, parts = self._projected(attributes), []
        for primary, held in self.folds:
            tree = learnt or self._fit(subset(projected, primary), attributes)
            gaps = tree.predict_values(projected.values[held]) - projected.targets[held]
            parts.append(gaps**2 if projected.classes is None else 1.0 * (gaps != 0))
        return np.hstack(parts)

    def learn(self, attributes: Attributes, rows: Any = slice(None)) -> Any:
        """The learner's tree for the projected examples; under MDL, pruned to its shortest."""
        return self._fit(subset(self._projected(attributes), rows), attributes)

    def _projected(self, attributes: Attributes) -> Examples:
        schema, values = self.examples[:2]
        new = Schema(tuple(_named(attributes, schema))) if attributes else NOTHING
        return self.examples._replace(schema=new, values=project(Rows(schema, values), attributes))

    def _fit(self, examples: Examples, attributes: Attributes) -> Any:
        tree = copy.copy(self.learner).fit_examples(examples)
        if self.criterion != "mdl" or examples.classes is None:
            return tree
        nodes = tree.tree_.nodes
        prices = (_test_bits(nodes, attributes) + log2(max(len(attributes), 1))).tolist()
        # Pruning adds up leaves only, so the price of a test is handed down to the left.
        handed = [0.0] * len(nodes)
        for k, left in enumerate(nodes["left"].tolist()):
            if left != LEAF:
                handed[left] = handed[k] + prices[k]
        return tree.prune_by(1 + class_bits(tree.tree_.models.T) + handed)

    def _bits(self, hypothesis: Hypothesis, used: Attributes) -> float:
        """Which columns are kept, the definitions, the tree, and the targets given the tree."""
        tree, n_columns = hypothesis.tree.tree_, len(self.examples.schema.attributes)
        leaves = tree.nodes["left"] == LEAF
        new = [a for a in used if not isinstance(a, Column)]
        # The definitions come in the order of their first use, which then needs no pointer.
        bits = message_bits(word for a in new for word in a.words(n_columns)) - order_bits(len(new))
        bits += subset_bits(n_columns, len(used) - len(new)) + leaves.sum()
        bits += (_test_bits(tree.nodes, hypothesis.offered)[~leaves] + log2(len(used) or 1)).sum()
        if self.examples.classes is not None:
            return float(bits + class_bits(tree.models[leaves].T).sum())
        count, parameters = tree.nodes["weight"][0], tree.nodes["parameters"][leaves].sum()
        return float(bits + residual_bits(hypothesis.training_error, count, parameters))


def folds_of(examples: Examples, cv: Any, seed: int) -> Folds:
    """Folds that keep the copies of a row together: learning it by heart must not pass for gain."""
    if len(examples.values) < 2:
        return []
    if not isinstance(cv, Integral):
        return make_folds(cv, examples.targets, examples.classes is not None, seed)
    check_number("cv", cv, 2, integer=True)
    if examples.classes is not None:  # Classes are told apart by their size, not their spelling.
        examples = examples._replace(
            targets=np.bincount(examples.targets, examples.weights)
            .argsort()
            .argsort()[examples.targets]
        )
    dealt = deal(examples, int(cv), seed)
    folds: Folds = [
        (np.flatnonzero(dealt != k), np.flatnonzero(dealt == k)) for k in np.unique(dealt)
    ]
    return folds if len(folds) > 1 else []


def _named(attributes: Attributes, schema: Schema) -> list[Attribute]:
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
