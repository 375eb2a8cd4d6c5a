"""Attributes that count how many of some tests hold, as M-of-N concepts need."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import partial

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.induction.bitsets import Bits, overlaps, sizes
from approx_lib.induction.codes import class_bits
from approx_lib.induction.combining import (
    Combination,
    Extend,
    asking_for_one,
    asks_for_zero,
    attribute_of,
    best_polished,
    cheapest,
    extended_bits,
    padded,
    polish,
)
from approx_lib.induction.evidence import Attributes, Evidence, Pool, Situation
from approx_lib.induction.expressions import All, Column, Count, Equal, Selector

BEAM, LONGEST = 16, 16


def counts(situation: Situation) -> Iterator[Attributes]:
    """The counts that tell most about the class: alone, in pairs, and beside the best test."""
    found = situation.evidence.once(("counts", situation.constructed), lambda: _counts(situation))
    for proposals in zip(*(situation.adding(*new) for new in found)):
        yield from proposals


def _counts(situation: Situation) -> list[Attributes]:
    evidence, pool = situation.evidence, situation.pool
    alone = _best_count(situation, evidence.everything)
    found: list[tuple[Attributes, list[Combination]]] = [((), [alone])]
    # A second attribute multiplies the cells of the table, as further classes do.
    if len(evidence.class_sets) <= 3:
        if len(alone) > 3:
            found.append(((), _best_pair(evidence, pool, alone)))
        for test in evidence.best(pool.tests[1:], evidence.everything, 1):
            parts = evidence.truth([test, All(())])
            parts[1] ^= parts[0]
            found.append(((attribute_of(test),), [_best_count(situation, parts)]))
    return [
        (*beside, *(_count(pool.chosen(tests)) for tests in group))
        for beside, group in found
        if min(map(len, group)) > 1
    ]


def _count(tests: Attributes) -> Count:
    return Count(tuple(map(asking_for_one, tests)) if all(map(asks_for_zero, tests)) else tests)


def _best_count(situation: Situation, parts: Bits) -> Combination:
    """The best count within the parts of a partition. Later rounds only polish what was found."""
    evidence, pool = situation.evidence, situation.pool
    cells = evidence.class_sets[:, None] & parts
    extend = partial(_extend, pool, cells)

    def search() -> list[Attributes]:
        seeds = _same_value(pool)
        for words in pool.vocabularies():
            seeds += _beam_search(partial(_extend, words, cells))
        if not seeds:
            return []
        order = np.argsort(extend(seeds).min(axis=1).round(6), kind="stable")
        return [pool.chosen(seeds[k]) for k in order[:3]]

    starts = evidence.once(("count", situation.novelties, parts.tobytes()), search)
    in_use = [a.operands for a in situation.constructed if isinstance(a, Count)]
    numbers = {test: k for k, test in enumerate(pool.tests)}
    seeds = (sorted(numbers[t] for t in tests if t in numbers) for tests in [*in_use, *starts])
    polished = best_polished(extend, dict.fromkeys(map(tuple, seeds)))
    return next(iter(polished), ())


def _best_pair(evidence: Evidence, pool: Pool, tests: Combination) -> list[Combination]:
    """Two counts, where one has mixed them up: split it, then polish each half given the other."""

    def given(other: Combination) -> Extend:
        return partial(_extend, pool, evidence.class_sets[:, None] & _levels(pool, [other])[:-1, 0])

    def bits(pair: list[Combination]) -> float:
        first, second = (_levels(pool, [half])[:-1] for half in pair)
        cells = evidence.class_sets[:, None, None] & first & second[:, 0]
        return round(class_bits(sizes(cells)).sum() + extended_bits(pool, pair)[:, 0].sum(), 6)

    moved: Combination = ()
    splits = []
    for _ in range(len(tests) // 2):
        larger = (tuple(sorted((*moved, test))) for test in tests if test not in moved)
        splits.append(min(([tuple(sorted({*tests} - {*m})), m] for m in larger), key=bits))
        moved = splits[-1][1]
    pairs = [min(splits, key=bits)]
    # Two counts that act only together show as a count of equalities between their attributes.
    links = [pool.tests[k].operands for k in tests if isinstance(pool.tests[k], Equal)]
    if len(links) > 2:
        selector = evidence.selectors(links[0][0])[0]
        if selector in pool.tests:
            one = (pool.tests.index(selector),)
            pairs.append([one, _beam_search(given(one))[0]])
    for pair in pairs:
        for _ in range(3):
            pair[:] = pair[1], polish(given(pair[1]), pair[0])[1]
    return min(pairs, key=bits)


def _levels(pool: Pool, chosen: Sequence[Combination]) -> Bits:
    """For each count and each combination, the examples that have it; and a level to spare."""
    tests = padded(chosen)
    levels = np.zeros((tests.shape[1] + 2, len(chosen), pool.truth.shape[1]), dtype=np.uint64)
    levels[0] = pool.truth[0]
    for holds in pool.truth[tests.T]:
        rising = levels[:-1] & holds
        levels &= ~holds
        levels[1:] |= rising
    return levels


def _extend(pool: Pool, cells: Bits, chosen: Sequence[Combination]) -> Floats:
    """``cells`` holds the examples of each class in each part of a partition."""
    rising = overlaps(cells[:, :, None, None] & _levels(pool, chosen), pool.truth)
    table = rising[..., :1] - rising
    table[:, :, 1:] += rising[:, :, :-1]
    return class_bits(table).sum(axis=(0, 1)) + extended_bits(pool, chosen)


def _beam_search(extend: Extend) -> list[Combination]:
    """The best combination of the best length. The first tests of a count may gain nothing."""
    beam: list[Combination] = [()]
    leaders: list[tuple[float, Combination]] = []
    while beam and len(leaders) < LONGEST:
        costs = extend(beam)
        costs[:, 0] = np.inf
        found = cheapest(beam, costs, BEAM if leaders else 4 * BEAM)
        beam, leaders = [tests for _, tests in found], leaders + found[:1]
        if len(leaders) > 5 and leaders[-1][0] > leaders[-2][0] > leaders[-3][0]:
            break
    return [tests for _, tests in sorted(leaders)[:2] + leaders[-1:]]


def _same_value(pool: Pool) -> list[Combination]:
    """For the labels that most attributes share, the tests of whether each attribute has it."""
    having = defaultdict(list)
    for k, test in enumerate(pool.tests):
        if not (isinstance(test, Selector) and isinstance(test.operand, Column)):
            continue
        if test.relation == "in" and len(test.value) == 1:
            having[test.operand.attribute.decode(*test.value)].append(k)
    shared = [tuple(tests) for tests in having.values() if 2 < len(tests) <= LONGEST + 4]
    return sorted(shared, key=len, reverse=True)[:3]
