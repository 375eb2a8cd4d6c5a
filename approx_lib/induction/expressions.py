"""Definitions of attributes: each can be computed, printed, and charged for in bits.

An expression prints as Python in the user's column names, with two functions of tests: ``count``
says how many hold, and ``odd`` whether an odd number do. A missing cell is like NaN: it
satisfies ``!=`` and ``not in``, and nothing else.
"""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from math import log2
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from approx_lib.core.attribute import UNSEEN, Attribute
from approx_lib.core.compile import Floats
from approx_lib.core.table import Schema
from approx_lib.induction.codes import (
    NEGATION_BITS,
    NUMBER_BITS,
    OPERATOR_BITS,
    Word,
    order_bits,
    shape_bits,
    value_bits,
)
from approx_lib.trees.printing import Names
from approx_lib.trees.rules import Condition, spell


class Rows:
    """Examples as the table reader gives them, and every attribute computed from them so far."""

    def __init__(self, schema: Schema, values: Floats) -> None:
        self.schema, self.values = schema, values
        self._known: dict[Expression, Floats] = {}

    def __len__(self) -> int:
        return len(self.values)

    def __getitem__(self, expression: "Expression") -> Any:
        """An attribute's value in every row: booleans, numbers, or the codes of labels."""
        found = self._known.get(expression)
        if found is None:
            found = self._known[expression] = expression.evaluate(self)
        return found

    def take(self, positions: Any) -> "Rows":
        return Rows(self.schema, np.asfortranarray(self.values[positions]))

    def project(self, attributes: Iterable["Expression"]) -> Floats:
        """The projection of the examples on a set of attributes."""
        return np.array([self[a] for a in attributes], dtype=np.float64).reshape(-1, len(self)).T


class Expression:
    """An attribute. Equal definitions are equal objects."""

    operands: tuple["Expression", ...]
    n_values: int = 2

    def evaluate(self, rows: Rows) -> Any:
        raise NotImplementedError

    @cached_property
    def attribute(self) -> Attribute:
        """What a learner is told of it."""
        return Attribute(self.term, "ordinal", (False, True))

    @property
    def term(self) -> str:
        """Its text as a part of a longer one."""
        return f"({self})"

    @property
    def size(self) -> int:
        """How many times its definition mentions an original attribute."""
        return sum(operand.size for operand in self.operands)

    @cached_property
    def compares_labels(self) -> bool:
        """Whether an equality of two attributes is a part of it."""
        return any(isinstance(part, Equal) for part in self.parts())

    def bits(self, n_columns: int) -> float:
        """The length of its definition, for a receiver who knows ``n_columns`` attributes."""
        return sum(word.bits for word in self.words(n_columns))

    def words(self, n_columns: int) -> list[Word]:
        """Its own words, and those of its operands."""
        return self._own_words() + [w for part in self.operands for w in part.words(n_columns)]

    def _own_words(self) -> list[Word]:
        return [Word(OPERATOR_BITS)]

    def parts(self) -> Iterator["Expression"]:
        """Itself, and everything that it is made of."""
        yield self
        for operand in self.operands:
            yield from operand.parts()


@dataclass(frozen=True)
class Column(Expression):
    """An original attribute, with the number of values that it takes in training."""

    position: int
    original: Attribute = field(compare=False)
    n_values: int = field(compare=False, default=2**31)
    operands: tuple[Expression, ...] = field(default=(), init=False, compare=False)

    def evaluate(self, rows: Rows) -> Floats:
        return rows.values[:, self.position]

    @cached_property
    def attribute(self) -> Attribute:
        return self.original

    @property
    def term(self) -> str:
        return Names.column(str(self))

    @property
    def size(self) -> int:
        return 1

    def words(self, n_columns: int) -> list[Word]:
        return [Word(log2(n_columns))]

    def __str__(self) -> str:
        return self.original.name


@dataclass(frozen=True)
class Selector(Expression):
    """A test of one attribute: is it [not] ``in`` some codes, ``<=``, ``>``, [not] ``missing``?"""

    operand: Expression
    relation: Any
    value: Any = None
    slack: float = field(default=0.0, compare=False)
    """How far the threshold may be rounded in print."""

    @property
    def operands(self) -> tuple[Expression, ...]:  # type: ignore[override]
        return (self.operand,)

    def evaluate(self, rows: Rows) -> Any:
        cells = rows[self.operand]
        if self.value is None:
            return np.isnan(cells) == (self.relation == "missing")
        if self.relation in ("<=", ">"):
            return cells <= self.value if self.relation == "<=" else cells > self.value
        codes = list(self.value)
        inside = cells == codes[0] if len(codes) == 1 else np.isin(cells, codes)
        return inside if self.relation == "in" else ~inside

    def _own_words(self) -> list[Word]:
        if not isinstance(self.value, frozenset):
            return [Word(1 + value_bits(self.operand.n_values))]
        labels = frozenset(map(self.operand.attribute.decode, self.value))
        bits = 1 + value_bits(self.operand.n_values, len(labels))
        bits += NEGATION_BITS * (self.relation == "not in")
        return [Word(bits, "outcome", (self.relation, labels))]

    def __str__(self) -> str:
        name, attribute, relation = self.operand.term, self.operand.attribute, self.relation
        if self.value is None:
            return f"{relation}({name})"
        if isinstance(self.operand, Count) and relation in ("<=", ">"):
            return f"{name} {relation} {spell(self.value)}"
        if attribute.kind == "continuous" and relation in ("in", "not in"):
            value = spell(attribute.decode(*self.value))
            return f"{name} {'==' if relation == 'in' else '!='} {value}"
        return Condition(0, attribute, relation, self.value, False, self.slack).of_known(name)


@dataclass(frozen=True)
class Equal(Expression):
    """Whether two original attributes have the same value or, if ``negated``, different ones."""

    operands: tuple[Column, Column]
    negated: bool = False

    def evaluate(self, rows: Rows) -> Any:
        first, second = (rows[column] for column in self.operands)
        one, other = (rows.schema.attributes[column.position] for column in self.operands)
        known = (first == first) & (second == second)
        if one.labels != other.labels:
            recoded = np.array([*(one.codes.get(label, -2) for label in other.labels), -2])
            second = recoded[np.where(known, second, UNSEEN).astype(np.intp)]
        return (known & (first == second)) != self.negated

    def _own_words(self) -> list[Word]:
        return [Word(OPERATOR_BITS + NEGATION_BITS * self.negated)]

    def __str__(self) -> str:
        return (" != " if self.negated else " == ").join(column.term for column in self.operands)


@dataclass(frozen=True)
class Group(Expression):
    """A function of several tests, whose order does not matter."""

    operands: tuple[Expression, ...]
    function: ClassVar[str]

    def tally(self, rows: Rows) -> Floats:
        return sum((rows[test] for test in self.operands), np.zeros(len(rows)))

    def _own_words(self) -> list[Word]:
        size = len(self.operands)
        return [
            Word(shape_bits(size), "shape", (type(self).__name__, size)),
            Word(-order_bits(size)),
        ]

    @property
    def term(self) -> str:
        return str(self)

    def __str__(self) -> str:
        return f"{self.function}({', '.join(map(str, self.operands))})"


class All(Group):
    """Whether every one of the tests holds: a pattern, or the complex of a rule."""

    def evaluate(self, rows: Rows) -> Any:
        return self.tally(rows) == len(self.operands)

    @property
    def term(self) -> str:
        return f"({self})"

    def __str__(self) -> str:
        return " and ".join(map(str, self.operands))


class AnyOf(All):
    """Whether at least one of the tests holds: a rule set, if they are complexes."""

    def evaluate(self, rows: Rows) -> Any:
        return self.tally(rows) > 0

    def __str__(self) -> str:
        return " or ".join(t.term if isinstance(t, All) else str(t) for t in self.operands)


class Count(Group):
    """How many of the tests hold. A threshold on it is an M-of-N concept."""

    function = "count"

    def evaluate(self, rows: Rows) -> Floats:
        return self.tally(rows)

    @property
    def n_values(self) -> int:  # type: ignore[override]
        return len(self.operands) + 1

    @cached_property
    def attribute(self) -> Attribute:
        return Attribute(self.term, "ordinal", tuple(range(self.n_values)))


class Odd(Group):
    """Whether an odd number of the tests hold."""

    function = "odd"

    def evaluate(self, rows: Rows) -> Any:
        return self.tally(rows) % 2 == 1


@dataclass(frozen=True)
class Merged(Expression):
    """The number of the group that holds the value of an attribute, or the values of several.

    ``groups`` lists the combinations of codes in each group. For any other, it is missing.
    """

    operands: tuple[Expression, ...]
    groups: tuple[tuple[tuple[float, ...], ...], ...]

    def evaluate(self, rows: Rows) -> Floats:
        known = np.array([cell for group in self.groups for cell in group])
        numbers = np.repeat(np.arange(len(self.groups)), [len(group) for group in self.groups])
        keys, known_keys = np.zeros(len(rows)), np.zeros(len(known))
        for operand, column in zip(self.operands, known.T):
            seen = pd.Index(np.unique(column))
            ranks = seen.get_indexer(rows[operand])
            keys = np.where(ranks < 0, np.nan, keys * len(seen) + ranks)
            known_keys = known_keys * len(seen) + seen.get_indexer(column)
        return np.append(numbers, np.nan)[pd.Index(known_keys).get_indexer(keys)]

    @property
    def n_values(self) -> int:  # type: ignore[override]
        return len(self.groups)

    @cached_property
    def attribute(self) -> Attribute:
        return Attribute(self.term, "nominal", tuple(range(self.n_values)))

    @property
    def term(self) -> str:
        return str(self)

    def _own_words(self) -> list[Word]:
        return [Word(OPERATOR_BITS + sum(map(len, self.groups)) * log2(self.n_values))]

    def __str__(self) -> str:
        def joined(parts: list[str]) -> str:
            return parts[0] if len(parts) == 1 else f"({', '.join(parts)})"

        def spelt(cell: tuple[float, ...]) -> str:
            return joined([spell(a.attribute.decode(v)) for a, v in zip(self.operands, cell)])

        groups = ", ".join(f"{{{', '.join(map(spelt, group))}}}" for group in self.groups)
        return f"group({joined([a.term for a in self.operands])}, {groups})"


@dataclass(frozen=True)
class Formula(Expression):
    """A number computed from other attributes; missing wherever it is not finite.

    ``text`` has ``{0}``, ``{1}``, ... for the operands, and identifies the formula. ``function``
    gets a column for each operand, and then the ``constants``, which are charged for.

    >>> weight, height = Column(0, Attribute("weight")), Column(1, Attribute("height"))
    >>> print(Formula("{0} / {1} ** 2", lambda w, h: w / h**2, (weight, height)))
    weight / height ** 2
    """

    text: str
    function: Callable[..., Any] = field(compare=False)
    operands: tuple[Expression, ...]
    constants: tuple[float, ...] = ()
    n_values: int = field(default=2**31, init=False, compare=False)

    def evaluate(self, rows: Rows) -> Floats:
        with np.errstate(all="ignore"):
            cells = self.function(*(rows[a].astype(float) for a in self.operands), *self.constants)
        return np.where(np.isfinite(cells), cells, np.nan)

    @cached_property
    def attribute(self) -> Attribute:
        return Attribute(self.term)

    def _own_words(self) -> list[Word]:
        return [Word(OPERATOR_BITS + NUMBER_BITS * len(self.constants))]

    def __str__(self) -> str:
        return self.text.format(*(operand.term for operand in self.operands))
