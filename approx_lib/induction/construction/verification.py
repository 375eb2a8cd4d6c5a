"""The test of an attribute set: learn a tree from it, and judge tree and definitions together.

All that the search knows of how a tree is stored is in this file.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from math import log2
from typing import Any

import numpy as np
from sklearn.base import clone

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema, frozen
from approx_lib.induction.description import class_bits, order_bits, residual_bits, subset_bits
from approx_lib.induction.evaluation import paired_standard_error, pessimistic_error
from approx_lib.induction.expressions import (
    Attributes,
    Column,
    Count,
    Expression,
    Rows,
    Selector,
    expression_bits,
    value_bits,
)
from approx_lib.trees.base import subset
from approx_lib.trees.nodes import LEAF
from approx_lib.trees.rules import Condition, walk


@dataclass
class Hypothesis:
    """A tree, the attributes that it was ``offered``, the ``attributes`` kept, and its score."""

    tree: Any
    offered: Attributes
    attributes: Attributes
    training_error: float
    complexity: int
    score: float
    losses: Any
    """The loss on each held-out example, if ``score`` is their mean."""

    @cached_property
    def importance(self) -> dict[Expression, float]:
        """Each attribute's share of what the tree explains."""
        return dict(zip(self.offered, self.tree.feature_importances_.round(9).tolist()))

    @cached_property
    def paths(self) -> list[Attributes]:
        """For each leaf, in the order of ``tree.rules()``, the tests on the way to it."""
        tree, width = self.tree, len(self.offered)
        # A model tree may also test its trend, which is numbered after the attributes.
        nodes = walk(
            tree.tree_,
            (*tree.schema_.attributes, Attribute("trend")),
            tree._has_missing,
            tree._units,
        )
        return [
            tuple(_selector(self.offered[c.column], c) for c in path if c.column < width)
            for k, path in nodes
            if tree.tree_.nodes["left"][k] == LEAF
        ]


@dataclass
class Verifier:
    """The learner, the examples and the judge. It pickles, and so runs on any worker."""

    learner: Any
    examples: Examples
    criterion: str
    folds: list[tuple[Ints, Ints]]
    """With one fold, the hypothesis is learnt from its primary set, and otherwise from all rows."""
    keep: Attributes = ()
    """Attributes that stay even if the tree ignores them."""

    def verify(self, offered: Attributes) -> Hypothesis:
        """Learn from the examples projected on an attribute set, and score the result."""
        examples = project(self.examples, offered)
        if self.criterion == "mdl" and examples.classes is not None:
            tree = self._shortest_tree(examples, offered)
        else:
            tree = self._learn(subset(examples, self.primary))
        nodes, used, losses = tree.tree_.nodes, offered, None
        if examples.classes is not None:  # The leaves of a model tree use every attribute.
            used = tuple(offered[j] for j in np.unique(nodes["column"][nodes["left"] != LEAF]))
        wrong, count = float(nodes["error"][nodes["left"] == LEAF].sum()), nodes["weight"][0]
        size = tree.n_leaves_ - 1 + defined_size(used)
        if self.criterion == "mdl":
            score = round(self._description_length(tree.tree_, offered, used), 6)
        elif self.folds:
            losses = self._losses(examples, tree)
            score = round(float(np.average(losses, weights=self.held_out_weights)), 10)
        else:
            score = round(pessimistic_error(wrong, count, size + 1), 12)
        kept = tuple(a for a in offered if a in used or a in self.keep)
        return Hypothesis(tree, offered, kept, wrong / count, size, score, losses)

    def improves(self, new: Hypothesis, old: Hypothesis, margin: float) -> bool:
        """Any gain will do, but one that takes longer definitions must exceed the margin."""
        if new.score == old.score:
            return new.complexity < old.complexity
        if defined_size(new.attributes) <= defined_size(old.attributes):
            return new.score < old.score
        unit = 1.0 if self.criterion == "mdl" else 0.0
        if new.losses is not None:
            unit = paired_standard_error(new.losses, old.losses, self.held_out_weights)
        return new.score < old.score - margin * unit

    def final(self, best: Hypothesis, columns: Attributes) -> Attributes:
        """The attributes to learn from at the end.

        With many classes and few examples of each, the shortest tree may not even name them all.
        It then cannot say which columns are needless, and the learner's own tree decides.
        """
        classes = () if self.examples.classes is None else self.examples.classes
        if self.criterion != "mdl" or len(classes) <= max(best.tree.n_leaves_, 2):
            return best.attributes
        offered = tuple(dict.fromkeys((*columns, *best.attributes)))
        return replace(self, criterion="pessimistic").verify(offered).attributes

    @property
    def primary(self) -> Any:
        """The rows that hypotheses are learnt from, and that operators may see."""
        return self.folds[0][0] if len(self.folds) == 1 else slice(None)

    @property
    def held_out_weights(self) -> Floats:
        return np.hstack([self.examples.weights[held] for _, held in self.folds])

    def _losses(self, examples: Examples, learnt: Any) -> Floats:
        """The loss on each held-out example: 1 for a wrong class, or the squared error."""
        parts = []
        for primary, held in self.folds:
            tree = learnt if len(self.folds) == 1 else self._learn(subset(examples, primary))
            gaps = tree._predict_values(examples.values[held]) - examples.targets[held]
            parts.append(gaps**2 if examples.classes is None else 1.0 * (gaps != 0))
        return np.hstack(parts)

    def _learn(self, examples: Examples) -> Any:
        return clone(self.learner)._fit_examples(examples)

    def _shortest_tree(self, examples: Examples, attributes: Attributes) -> Any:
        """A decision tree, pruned so that it and the classes take the fewest bits."""
        unpruned = clone(self.learner).set_params(pruning=None)
        nodes = unpruned._fit_examples(examples).tree_.nodes
        prices = _test_bits(nodes, attributes, len(attributes)).tolist()
        # Pruning adds up leaves only, so the price of a test is handed down to the left.
        handed = [0.0] * len(nodes)
        for k, left in enumerate(nodes["left"].tolist()):
            if left != LEAF:
                handed[left] = handed[k] + prices[k]
        return unpruned.prune_by(1 + class_bits(unpruned.tree_.models.T) + handed)

    def _description_length(self, tree: Any, offered: Attributes, used: Attributes) -> float:
        """Which columns are kept, the definitions, the tree, and the targets given the tree."""
        n_columns, new = len(self.examples.schema.attributes), constructed(used)
        nodes, leaves = tree.nodes, tree.leaves
        bits = subset_bits(n_columns, len(used) - len(new))
        # The definitions come in the order of their first use, which then needs no pointer.
        bits += expression_bits(new, n_columns) - order_bits(len(new))
        bits += _test_bits(nodes, offered, len(used)).sum() + len(leaves)
        if self.examples.classes is not None:
            return float(bits + class_bits(tree.models[leaves].T).sum())
        count, parameters = nodes["weight"][0], nodes["parameters"][leaves].sum()
        return float(bits + residual_bits(nodes["error"][leaves].sum() / count, count, parameters))


def constructed(attributes: Attributes) -> Attributes:
    """Those that are no columns of the table."""
    return tuple(a for a in attributes if not isinstance(a, Column))


def defined_size(attributes: Attributes) -> int:
    """How many times their definitions mention a column."""
    return sum(a.size for a in constructed(attributes))


def project(examples: Examples, attributes: Attributes) -> Examples:
    """The examples as a tree is given them. It knows new attributes as ``new_1``, ``new_2``, ..."""
    taken = {*examples.schema.names}
    names = (name for k in range(1, 2**31) if (name := f"new_{k}") not in taken)
    described = tuple(
        a.attribute if isinstance(a, Column) else replace(a.attribute, name=next(names))
        for a in attributes
    )
    values = tree_input(Rows(examples.schema, examples.values), attributes)
    return examples._replace(schema=Schema(described or (Attribute("nothing"),)), values=values)


def tree_input(rows: Rows, attributes: Attributes) -> Floats:
    """With no attribute left, a tree gets one that never varies."""
    return frozen(rows.project(attributes) if attributes else np.zeros((len(rows), 1)))


def _test_bits(nodes: Any, attributes: Attributes, n_choices: int) -> Floats:
    """For each test: a bit that says "no leaf", its attribute, and its threshold or its labels."""
    inner = np.flatnonzero(nodes["left"] != LEAF)
    sizes = np.where(np.isnan(nodes["threshold"]), nodes["last_label"] - nodes["first_label"], -1)
    tests = list(zip(nodes["column"][inner].tolist(), sizes[inner].tolist()))
    n_values = [*(a.n_values for a in attributes), 2]
    prices = {(j, k): value_bits(n_values[j], None if k < 0 else k) for j, k in set(tests)}
    bits = np.zeros(len(nodes))
    bits[inner] = [1 + log2(max(n_choices, 1)) + prices[test] for test in tests]
    return bits


def _selector(operand: Expression, test: Condition) -> Selector:
    """A tree's test as an expression. Each outcome of a two-valued attribute has only one form."""
    relation, value, attribute = test.operator, test.value, operand.attribute
    if value in (frozenset(), np.inf):
        return Selector(operand, "missing" if test.missing else "not missing")
    if isinstance(value, frozenset):
        if len(attribute.labels) == 2 and len(value) == 1 and relation == "not in":
            return Selector(operand, "in", frozenset({0.0, 1.0} - value))
        return Selector(operand, relation, value)
    if len(attribute.labels) == 2:
        return Selector(operand, "in", frozenset([float(relation == ">")]))
    whole = attribute.kind == "ordinal" or isinstance(operand, Count)
    return Selector(operand, relation, float(np.floor(value)) if whole else test.threshold)
