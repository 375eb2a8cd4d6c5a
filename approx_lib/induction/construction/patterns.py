"""The lecture's readings of a tree: the tests that it repeats, and the values that it joins."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import chain

from approx_lib.induction.construction.evidence import Situation
from approx_lib.induction.expressions import All, Attributes, Expression, Merged, Selector


def frequent_patterns(situation: Situation) -> Iterator[Attributes]:
    """The last two tests above a leaf, for the pairs that most examples pass through.

    A tree that has no word for a conjunction must repeat it in branch after branch, at its fringe.
    """
    support: dict[frozenset[Expression], float] = defaultdict(float)
    patterns, hypothesis = {}, situation.hypothesis
    for path, leaf in zip(hypothesis.paths, hypothesis.tree.rules()):
        tests = tuple(dict.fromkeys(chain.from_iterable(map(_conjuncts, path[-2:]))))
        if len(path) > 1 and len(tests) > 1:
            support[frozenset(tests)] += leaf.weight
            patterns[frozenset(tests)] = All(tests)
    ranked = [patterns[key] for key in sorted(support, key=lambda key: -support[key])]
    for count in (24, 4, 1) if ranked else ():
        yield (*situation.attributes, *ranked[:count])


def _conjuncts(test: Expression) -> Attributes:
    """A test that a pattern holds is spelt out, so that patterns grow without nesting."""
    if isinstance(test, Selector) and isinstance(test.operand, All) and test.value == {1.0}:
        return test.operand.operands
    return (test,)


def merged_values(situation: Situation) -> Iterator[Attributes]:
    """Join the values that no test of the hypothesis separates; the many-valued attribute first."""
    sets = defaultdict(list)
    for test in dict.fromkeys(chain.from_iterable(situation.hypothesis.paths)):
        if isinstance(test, Selector) and test.operand.attribute.kind == "nominal":
            sets[test.operand].append(test.value or ())
    for attribute in sorted(sets, key=lambda a: -a.n_values):
        groups = defaultdict(list)
        for code in map(float, range(attribute.n_values)):
            groups[tuple(code in codes for codes in sets[attribute])].append(code)
        if 1 < len(groups) < attribute.n_values:
            merged = Merged((attribute,), tuple(map(tuple, groups.values())))
            yield tuple(merged if a == attribute else a for a in situation.attributes)
