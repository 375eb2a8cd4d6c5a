"""Attributes from rules: learn a rule set by covering, and propose the complex of each rule."""

from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.induction.bitsets import Bits, overlaps, sizes
from approx_lib.induction.codes import class_bits
from approx_lib.induction.combining import (
    GROUP_BITS,
    Combination,
    attribute_of,
    cheapest,
    extended_bits,
    padded,
    polish,
)
from approx_lib.induction.evidence import Attributes, Pool, Situation
from approx_lib.induction.expressions import All, AnyOf, Count, Expression

BEAM, LONGEST, MOST_RULES = 16, 7, 32
DOUBT = 3.0
"""Rules are compared by their precision less this many standard errors."""


def from_rules(situation: Situation) -> Iterator[Attributes]:
    """The rule set of each class as one attribute, or each of its complexes as one."""
    # Learning again pays when there are new tests to use, or thresholds to refine.
    counting = any(isinstance(a, Count) for a in situation.constructed)
    sets_before = [a for a in situation.constructed if isinstance(a, All)]
    cuts = frozenset(t for a in sets_before for t in a.parts() if getattr(t, "slack", 0))
    key = "rules", situation.novelties, counting, cuts
    sets = situation.evidence.once(key, lambda: _rule_sets(situation))
    whole: list[Attributes] = [(_joined(AnyOf, rules),) for rules in sets]
    if len(situation.evidence.class_sets) > 2:  # No single class's rules would do.
        whole, sets = [sum(whole, ())], [sum(sets, ())]
    options = [tuple(map(attribute_of, tests)) for tests in whole + sets if tests]
    yield from options
    for new in options:
        yield from situation.adding(*new)
    for rules in sets:
        yield (*situation.attributes, *map(attribute_of, rules[:1]))


def _rule_sets(situation: Situation) -> list[Attributes]:
    """The complexes for each class that has any, the class with the shortest description first."""
    pool, found = situation.pool, []
    for members in situation.evidence.class_sets:
        bits, rules = learn_rules(pool, np.array([members, pool.truth[0] & ~members]))
        if rules:
            found.append((bits, tuple(_joined(All, pool.chosen(tests)) for tests in rules)))
    return [rules for _, rules in sorted(found, key=lambda pair: pair[0])]


def learn_rules(pool: Pool, sides: Bits) -> tuple[float, list[Combination]]:
    """Rules that tell the examples ``sides[0]`` from ``sides[1]``, and their description length.

    Covering makes rules that are pure but too specific. Each is then revised in the light of the
    others, which is what drops a test that only dodges a wrong label.
    """
    best: tuple[float, list[Combination]] = (_length(pool, sides, []), [])
    for words in pool.vocabularies():
        found = _improve(words, sides, _cover(words, sides, []))
        pooled = _revise(pool, sides, list(dict.fromkeys(best[1] + found[1])))
        best = min(best, found, (_length(pool, sides, pooled), pooled))
    return best


def _cover(
    pool: Pool, sides: Bits, rules: list[Combination], patience: int = 2
) -> list[Combination]:
    """Add rules for the examples not yet covered, until several in a row fail to pay."""
    bits, failures = _length(pool, sides, rules), 0
    while len(rules) < MOST_RULES and failures <= patience:
        if not (rule := _grow(pool, sides & ~_union(pool, rules))):
            break
        rules = [*rules, rule]
        before, bits = bits, _length(pool, sides, rules)
        failures = 0 if bits < before else failures + 1
    return rules


def _improve(pool: Pool, sides: Bits, rules: list[Combination]) -> tuple[float, list[Combination]]:
    """Revise and cover in turn, while the description gets shorter."""
    best = (np.inf, rules)
    while True:
        rules = _revise(pool, sides, rules)
        if (bits := _length(pool, sides, rules)) >= best[0]:
            return best
        best, rules = (bits, rules), _cover(pool, sides, rules, patience=0)


def _grow(pool: Pool, sides: Bits) -> Combination:
    """A beam search that is led by information gain, and returns the surest rule that it meets."""
    positives, negatives = sizes(sides)
    if not positives or not negatives:
        return ()
    prior = positives / (positives + negatives)
    beam: list[Combination] = [()]
    best: tuple[float, Combination] = (-prior, ())
    for _ in range(LONGEST):
        hits, misses = overlaps(sides[:, None] & _covered(pool, beam), pool.truth)
        count = np.maximum(hits + misses, 1)
        doubts = np.where(pool.bits < np.inf, -_lower_limit(hits, count), np.inf)
        best = min(best, cheapest(beam, doubts, 1)[0], key=lambda found: found[0])
        gain = hits * np.log2(np.maximum(hits, 0.5) / count / prior)
        # Go on only from rules that got narrower, still err, and could yet beat the best.
        hopeful = (misses < misses[:, :1]) & (misses > 0) & (hits / (hits + DOUBT**2) > -best[0])
        costs = np.where(hopeful, pool.bits - gain, np.inf)
        beam = [tests for _, tests in cheapest(beam, costs, BEAM)]
        if not beam:
            break
    return best[1]


def _lower_limit(hits: Floats, count: Floats) -> Floats:
    """The lower end of Wilson's interval for a share."""
    spread = DOUBT * np.sqrt(hits * (count - hits) / count + DOUBT**2 / 4)
    return (hits + DOUBT**2 / 2 - spread) / (count + DOUBT**2)


def _revise(pool: Pool, sides: Bits, rules: list[Combination]) -> list[Combination]:
    """Polish or drop each rule, from the last, so as to shorten the description of the set."""
    rules = list(rules)
    for k in reversed(range(len(rules))):
        others = rules[:k] + rules[k + 1 :]
        # One equality can stand for two selectors, so two tests may go at once.
        _, rules[k] = polish(partial(_extend, pool, sides, _union(pool, others)), rules[k], reach=2)
        if not rules[k] or _length(pool, sides, others) <= _length(pool, sides, rules):
            rules = others
    return rules


def _extend(pool: Pool, sides: Bits, taken: Bits, rules: Sequence[Combination]) -> Floats:
    added = overlaps((sides & ~taken)[:, None] & _covered(pool, rules), pool.truth)
    inside = sizes(sides & taken)[:, None, None] + added
    outside = sizes(sides)[:, None, None] - inside
    return class_bits(inside) + class_bits(outside) + extended_bits(pool, rules)


def _length(pool: Pool, sides: Bits, rules: list[Combination]) -> float:
    taken = _union(pool, rules)
    definitions = sum(pool.bits[list(tests)].sum() + GROUP_BITS[len(tests)] for tests in rules)
    data = class_bits(sizes(sides & taken)) + class_bits(sizes(sides & ~taken))
    return round(float(definitions + data), 6)


def _covered(pool: Pool, rules: Sequence[Combination]) -> Bits:
    return np.bitwise_and.reduce(pool.truth[padded(rules)], axis=1)


def _union(pool: Pool, rules: list[Combination]) -> Bits:
    return np.bitwise_or.reduce(_covered(pool, rules)) if rules else np.zeros_like(pool.truth[0])


def _joined(group: type[All], tests: Attributes) -> Expression:
    return group(tests) if len(tests) > 1 else tests[0]
