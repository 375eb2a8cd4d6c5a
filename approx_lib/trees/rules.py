"""A tree read as rules: each node is the conjunction of the tests above it."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from typing import Any, Literal

import numpy as np
import pandas as pd

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats
from approx_lib.trees.nodes import LEAF, Tree

Operator = Literal["<=", ">", "in", "not in"]
_OPPOSITES: dict[str, Operator] = {"<=": ">", ">": "<=", "in": "not in", "not in": "in"}


def shortest(value: float, tolerance: float) -> float:
    """The number with the fewest digits within ``tolerance`` of ``value``.

    >>> shortest(0.123456, 0.001), shortest(1700000049.5, 0.001)
    (0.123, 1700000049.5)
    """
    if abs(value) <= tolerance:
        return 0.0
    for digits in range(1, 17):
        if abs((rounded := float(f"{value:.{digits}g}")) - value) <= tolerance:
            return rounded
    return float(value)


def spell(value: Any) -> str:
    """A number or a label as Python would read it back."""
    return repr(value).removesuffix(".0") if isinstance(value, float) else repr(value)


@dataclass(frozen=True)
class Condition:
    """One outcome of a test.

    Attributes
    ----------
    column : int
        The position of the attribute. One past the last stands for a model tree's trend.
    attribute : Attribute
    operator : {"<=", ">", "in", "not in"}
    value : float or frozenset
        The threshold, or the codes of the labels, in the numbers of the table reader.
    missing : bool
        Whether a missing value satisfies the condition.
    """

    column: int
    attribute: Attribute = field(compare=False, repr=False)
    operator: Operator
    value: Any
    missing: bool
    slack: float = field(default=0.0, compare=False, repr=False)
    """How far the threshold may be rounded in print."""
    has_missing: bool = field(default=False, compare=False, repr=False)
    """Whether the column had missing values in training, so that they are worth a mention."""

    @property
    def labels(self) -> list[Any]:
        """The labels in the set, or the ordinal labels that satisfy the condition."""
        labels = self.attribute.labels
        if isinstance(self.value, frozenset):
            return [labels[int(code)] for code in sorted(self.value)]
        below = self.operator == "<="
        return [label for rank, label in enumerate(labels) if (rank <= self.value) == below]

    def negated(self) -> "Condition":
        """The other outcome of the same test."""
        return replace(self, operator=_OPPOSITES[self.operator], missing=not self.missing)

    def holds(self, values: Floats) -> np.ndarray:
        """Which rows of a matrix from the table reader satisfy the condition."""
        cells = values[:, self.column]
        if isinstance(self.value, frozenset):
            inside = np.isin(cells, list(self.value))
        else:
            inside = cells <= self.value
        return np.where(np.isnan(cells), self.missing, inside == (self.operator in ("<=", "in")))

    def of_known(self, name: str) -> str:
        """The condition on a value that is not missing; empty if it only asks about that."""
        if self.value in (frozenset(), np.inf):
            return ""
        if self.attribute.kind == "continuous":
            threshold = self.attribute.decode(shortest(self.value, self.slack))
            return f"{name} {self.operator} {spell(threshold)}"
        labels, negative = [spell(label) for label in self.labels], self.operator == "not in"
        if len(labels) == 1:
            return f"{name} {'!=' if negative else '=='} {labels[0]}"
        return f"{name} {'not in' if negative else 'in'} {{{', '.join(labels)}}}"

    def __str__(self) -> str:
        name = self.attribute.name
        if not (text := self.of_known(name)):
            return f"{name} is {'missing' if self.missing else 'known'}"
        return f"({text} or missing)" if self.missing and self.has_missing else text


@dataclass(frozen=True)
class Rule:
    """A node of a tree, with the way to it.

    Attributes
    ----------
    node : int
        The number of the node, as ``apply`` gives it.
    is_leaf : bool
    conditions : tuple of Condition
        The outcome of each test from the root down.
    weight : float
        The number of training examples covered, or their total weight.
    error : float
        Their sum of squared errors, or the weight of those misclassified.
    prediction
        Their mean target, or the class predicted.
    conclusion : str
        The formula or the class, as printed.
    counts : ndarray or None
        For a classifier, the weight of each of ``classes_``.
    """

    node: int
    is_leaf: bool
    conditions: tuple[Condition, ...]
    weight: float
    error: float
    prediction: Any
    conclusion: str
    counts: Any = field(default=None, compare=False)

    @property
    def merged(self) -> tuple[Condition, ...]:
        """The same conjunction with one set of labels, or two thresholds, for each attribute."""
        kept: dict[tuple[int, str], Condition] = {}
        for new in self.conditions:
            key = (new.column, "in" if isinstance(new.value, frozenset) else new.operator)
            kept[key] = _both(kept[key], new) if key in kept else new
        missing = {c.column: True for c in self.conditions} | {
            c.column: False for c in self.conditions if not c.missing
        }
        return tuple(replace(c, missing=missing[c.column]) for c in kept.values())

    @property
    def premise(self) -> str:
        """The merged conditions as text."""
        as_sets = replace(self, conditions=tuple(map(_as_set, self.conditions)))
        return " and ".join(map(str, as_sets.merged)) or "True"

    def holds(self, values: Floats) -> np.ndarray:
        """Which rows of a matrix from the table reader the rule covers."""
        covered = np.ones(len(values), dtype=bool)
        for condition in self.conditions:
            covered &= condition.holds(values)
        return covered

    def __str__(self) -> str:
        return f"if {self.premise}: {self.conclusion}"


def _as_set(condition: Condition) -> Condition:
    """A threshold on an ordinal attribute as a set of labels; any other condition as it is."""
    if condition.attribute.kind != "ordinal" or condition.value in (frozenset(), np.inf):
        return condition
    codes = frozenset(condition.attribute.codes[label] for label in condition.labels)
    return replace(condition, operator="in", value=codes)


def _both(old: Condition, new: Condition) -> Condition:
    """The conjunction, for known values, of two conditions of one kind."""
    if not isinstance(new.value, frozenset):
        return new if (new.value < old.value) == (new.operator == "<=") else old
    if old.operator == new.operator:
        both = old.value & new.value if new.operator == "in" else old.value | new.value
        return replace(new, value=both)
    inside, outside = (old, new) if old.operator == "in" else (new, old)
    return replace(inside, value=inside.value - outside.value)


def rule_frame(rules: list[Rule], columns: Callable[[Rule], dict[Any, Any]]) -> pd.DataFrame:
    """A row for each rule, with its premise, its weight and its further ``columns``."""
    rows = [{"rule": rule.premise, "rows": rule.weight} | columns(rule) for rule in rules]
    return pd.DataFrame(rows, index=pd.Index([rule.node for rule in rules], name="leaf"))


def walk(
    tree: Tree, attributes: list[Attribute], has_missing: Any, units: tuple[float, float]
) -> Iterator[tuple[int, tuple[Condition, ...]]]:
    """Every node with its conditions, depth first. ``units`` are the trend's centre and scale.

    Of two branches, the one that a missing value takes comes last.
    """
    stack: list[tuple[int, tuple[Condition, ...]]] = [(0, ())]
    while stack:
        at, path = stack.pop()
        yield at, path
        node = tree.nodes[at]
        if (left := int(node["left"])) == LEAF:
            continue
        j, value, slack = int(node["column"]), float(node["threshold"]), float(node["gap"]) / 1000
        if j == len(has_missing):
            value, slack = units[0] + units[1] * value, units[1] * slack
        labels = frozenset(tree.labels[node["first_label"] : node["last_label"]].tolist())
        test = Condition(
            j,
            attributes[j],
            "in" if np.isnan(value) else "<=",
            labels if np.isnan(value) else value,
            bool(node["missing_left"]) and j < len(has_missing),
            slack,
            j < len(has_missing) and bool(has_missing[j]),
        )
        branches = [(left + 1, (*path, test.negated())), (left, (*path, test))]
        stack += branches[::-1] if test.missing and test.operator == "<=" else branches
