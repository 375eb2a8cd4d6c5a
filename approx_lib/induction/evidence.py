"""What operators look at: a sample of the examples, the tests on it, and the last hypothesis."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cached_property
from itertools import combinations, islice
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints
from approx_lib.induction.bitsets import Bits, overlaps, pack, sizes
from approx_lib.induction.codes import class_bits
from approx_lib.induction.contingency import cross_tabulate
from approx_lib.induction.expressions import (
    All,
    Column,
    Count,
    Equal,
    Expression,
    Odd,
    Rows,
    Selector,
)
from approx_lib.induction.merging import merge_rows
from approx_lib.induction.verification import Attributes, Hypothesis

MOST_CLASSES, MOST_LABELS, MOST_PAIRS, MOST_TESTS = 10, 12, 5000, 600


class Pool(NamedTuple):
    """Tests to combine. Number 0 always holds and is free: choosing it means adding nothing."""

    tests: list[Expression]
    truth: Bits
    bits: Floats

    def chosen(self, numbers: Iterable[int]) -> Attributes:
        return tuple(self.tests[k] for k in sorted(numbers) if k)

    def vocabularies(self) -> Iterator["Pool"]:
        """The plainest tests, and then all: a rich language also offers more ways to go astray."""
        plain = [isinstance(test, Selector) and test.relation != "not in" for test in self.tests]
        if not all(plain[1:]):
            yield self._replace(bits=np.where([True, *plain[1:]], self.bits, np.inf))
        yield self


class Evidence:
    """The examples on which proposals are ranked, all of the same weight."""

    def __init__(self, rows: Rows, targets: Any, columns: Sequence[Column], seed: int) -> None:
        self.rows, self.targets, self.seed = rows, targets, seed
        self.columns = tuple(column for column in columns if column.n_values > 1)
        self.n_columns = len(columns)
        self._found: dict[Any, Any] = {}

    def once(self, key: Any, find: Callable[[], Any]) -> Any:
        """Remember a finding that holds for every round."""
        if key not in self._found:
            self._found[key] = find()
        return self._found[key]

    @cached_property
    def classes(self) -> Ints:
        """The class of each example, numbered from the commonest; the rarest are lumped."""
        codes = pd.factorize(self.targets)[0]
        ranks = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        return np.minimum(ranks[codes], MOST_CLASSES - 1)

    @cached_property
    def class_sets(self) -> Bits:
        return pack(self.classes == np.arange(self.classes.max() + 1)[:, None])

    @cached_property
    def everything(self) -> Bits:
        """The set of all examples, as a partition into one part."""
        return pack(np.ones((1, len(self.rows))))

    def truth(self, tests: Sequence[Expression]) -> Bits:
        """The examples that pass each test."""
        found = [self.once(test, lambda t=test: pack(t.evaluate(self.rows))) for test in tests]  # type: ignore[misc]
        return np.array(found, dtype=np.uint64).reshape(len(tests), self.everything.shape[1])

    def split_bits(self, truth: Bits, parts: Bits) -> Floats:
        """The bits that the classes need once each test has split every part of a partition."""
        cells = self.class_sets[:, None] & parts
        passing = overlaps(cells, truth)
        return (class_bits(passing) + class_bits(sizes(cells)[..., None] - passing)).sum(axis=0)

    def best(self, tests: Sequence[Expression], parts: Bits, count: int) -> list[Expression]:
        """The tests that tell most about the class within ``parts``."""
        order = np.argsort(self.split_bits(self.truth(tests), parts).round(6), kind="stable")
        return [tests[k] for k in order[:count]]

    def selectors(self, attribute: Expression) -> list[Expression]:
        """The tests worth trying on an attribute, each followed by its opposite."""
        if isinstance(attribute, Equal):
            return [Equal(attribute.operands, negated) for negated in (False, True)]
        cells = self.rows[attribute].astype(float)
        known = ~np.isnan(cells)
        found: list[Expression]
        if attribute.attribute.kind == "nominal" or attribute.n_values <= 2:
            sets = self._label_sets(cells[known], self.classes[known])
            found = [Selector(attribute, how, codes) for codes in sets for how in ("in", "not in")]
            if attribute.n_values <= 2:
                found = found[::2]
        else:
            values = np.unique(cells[known])
            places = np.arange(len(values))
            if len(values) > 16:
                eighths = np.quantile(cells[known], np.arange(1, 8) / 8, method="lower")
                places = np.unique(np.searchsorted(values, eighths))
            found = _thresholds(attribute, values, places, ("<=", ">"))
        return found + ([] if known.all() else [Selector(attribute, "missing")])

    def _label_sets(self, codes: Floats, classes: Ints) -> list[frozenset[float]]:
        """The commonest labels one by one, and the groups that merging makes of them all."""
        if not len(codes):
            return []
        positions, labels = pd.factorize(codes)
        counts = cross_tabulate(positions, classes, len(labels), len(self.class_sets))
        # Ordered by their counts, so that the spelling of labels breaks no tie.
        order = np.lexsort([*counts.T, -counts.sum(axis=1)])[:MOST_LABELS]
        sets = [frozenset([label]) for label in labels[order].tolist()]
        if len(labels) > 3:
            groups = merge_rows(counts, max_groups=3)
            merged = (frozenset(labels[groups == g].tolist()) for g in np.unique(groups))
            sets += [codes for codes in merged if 1 < len(codes) < len(labels) - 1]
        return sets

    @cached_property
    def plain_tests(self) -> list[Expression]:
        """The selectors of the original attributes; of very many, the most telling."""
        tests = [test for column in self.columns for test in self.selectors(column)]
        if len(tests) <= MOST_TESTS:
            return tests
        kept = set(self.best(tests, self.everything, MOST_TESTS))
        return [test for test in tests if test in kept]

    @cached_property
    def equalities(self) -> list[Expression]:
        """``a == b`` for the attributes that share at least half of their values."""
        labelled = [(c, set(c.attribute.labels)) for c in self.columns if c.attribute.labels]
        numbers = []
        for column in self.columns:
            if column.attribute.kind == "continuous" and column.n_values <= len(self.rows) / 4:
                numbers.append((column, set(self.rows[column].tolist())))
        pairs = (
            Equal((a, b))
            for family in (labelled, numbers)
            for (a, first), (b, second) in islice(combinations(family, 2), MOST_PAIRS)
            if len(first & second) >= max(2, min(a.n_values, b.n_values) / 2)
        )
        return list(pairs)


class Situation:
    """One round of the search as an operator sees it.

    Attributes
    ----------
    attributes : tuple of Expression
        The current attribute set.
    hypothesis : Hypothesis
        What was learnt from it: ``tree``, and ``paths`` with the tests above each leaf.
    evidence : Evidence
        The examples: ``evidence.rows[attribute]`` and ``evidence.targets``.
    """

    def __init__(self, evidence: Evidence, hypothesis: Hypothesis, equalities: bool) -> None:
        self.evidence, self.hypothesis, self._equalities = evidence, hypothesis, equalities
        self.attributes = hypothesis.attributes
        self.constructed = tuple(a for a in self.attributes if not isinstance(a, Column))
        self.novelties = tuple(a for a in self.constructed if not isinstance(a, All | Count))

    def column(self, name: str) -> Column:
        """An original attribute, by its name."""
        for column in self.evidence.columns:
            if str(column) == name:
                return column
        raise ValueError(f"No column named {name!r} varies in the training data. Check the name.")

    def adding(self, *new: Expression) -> Iterator[Attributes]:
        """The ways to bring in attributes: beside the current ones, alone, or with all columns."""
        yield (*self.attributes, *new)
        yield new
        yield (*self.evidence.columns, *self.constructed, *new)

    def partition(self, depth: int) -> Bits:
        """The examples in each node of the hypothesis at this depth, or leaf above it."""
        paths = dict.fromkeys(path[:depth] for path in self.hypothesis.paths)
        return self.evidence.truth([All(path) for path in paths])

    @cached_property
    def pool(self) -> Pool:
        """The plain tests, those that the hypothesis suggests, and the likeliest equalities."""
        evidence = self.evidence
        tests = [All(()), *evidence.plain_tests]
        tests += [
            t for a in self.constructed if not isinstance(a, All) for t in evidence.selectors(a)
        ]
        used = [test for path in self.hypothesis.paths for test in path[:4]]
        used += [t for a in self.constructed if not isinstance(a, Odd) for t in a.parts()]
        for test in dict.fromkeys(used):
            if isinstance(test, Selector) and not isinstance(test.operand, All):
                tests += [test, *self._nearby(test)]
        if self._equalities:
            for depth in (0, 3):
                likeliest = evidence.best(evidence.equalities, self.partition(depth), 16)
                tests += [test for equal in likeliest for test in evidence.selectors(equal)]
        tests = list(dict.fromkeys(tests))
        bits = np.array([0.0, *(test.bits(evidence.n_columns) for test in tests[1:])])
        return Pool(tests, evidence.truth(tests), bits)

    def _nearby(self, test: Selector) -> list[Expression]:
        """A threshold in use, moved by 1, 3, 9, ... values either way."""
        if test.relation not in ("<=", ">") or test.operand.n_values <= 16:
            return []
        values = np.unique(self.evidence.rows[test.operand])
        values = values[~np.isnan(values)]
        steps = np.outer([-1, 1], 3 ** np.arange(int(np.log(len(values) / 8 + 1) / np.log(3)) + 1))
        places = np.searchsorted(values, test.value, side="right") - 1 + steps.ravel()
        return _thresholds(test.operand, values, places, (test.relation,))


def _thresholds(
    attribute: Expression, values: Floats, places: Ints, relations: Sequence[str]
) -> list[Expression]:
    """Tests that cut after the given places among an attribute's sorted values."""
    places = places[(places >= 0) & (places < len(values) - 1)]
    gaps = np.diff(values)[places] * (attribute.attribute.kind == "continuous")
    # Just past the middle, so that a value exactly there goes the same way in any units.
    cuts = zip((values[places] + 0.5001 * gaps).tolist(), (gaps / 1000).tolist())
    return [Selector(attribute, how, cut, slack) for cut, slack in cuts for how in relations]
