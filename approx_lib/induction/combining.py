"""The cheap search for a good combination of tests, shared by rules, counts and parities.

A combination is a sorted tuple of numbers in a pool. ``extend(combinations)`` gives, for each of
them and each test of the pool, the cost of the combination with that test added.
"""

import itertools
from collections.abc import Callable, Iterable, Sequence

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.induction.codes import order_bits, shape_bits
from approx_lib.induction.evidence import Pool
from approx_lib.induction.expressions import Expression, Selector

Combination = tuple[int, ...]
Extend = Callable[[Sequence[Combination]], Floats]
GROUP_BITS = np.array([shape_bits(size) - order_bits(size) for size in range(2000)])


def padded(combinations: Sequence[Combination]) -> Ints:
    """Combinations as the rows of a matrix, filled up with the test that always holds."""
    width = max(1, *map(len, combinations))
    return np.array([(*tests, *[0] * (width - len(tests))) for tests in combinations])


def attribute_of(test: Expression) -> Expression:
    """A lone selector needs no definition: the learner can test its attribute."""
    return test.operand if isinstance(test, Selector) else test


def asks_for_zero(test: Expression) -> bool:
    """Whether a test is ``bit == 0``, where a reader would sooner count the ones."""
    is_bit = isinstance(test, Selector) and test.operand.attribute.labels == (0, 1)
    return is_bit and test == Selector(test.operands[0], "in", frozenset([0.0]))


def asking_for_one(test: Expression) -> Expression:
    """``bit == 1`` in place of ``bit == 0``; any other test as it is."""
    return Selector(test.operands[0], "in", frozenset([1.0])) if asks_for_zero(test) else test


def extended_bits(pool: Pool, combinations: Sequence[Combination]) -> Floats:
    """The length of each extended definition; infinite where a test would be repeated."""
    tests, lengths = padded(combinations), np.array([len(tests) for tests in combinations])
    so_far = pool.bits[tests].sum(axis=1)
    bits = (so_far + GROUP_BITS[lengths + 1])[:, None] + pool.bits
    bits[np.arange(len(tests))[:, None], tests] = np.inf
    bits[:, 0] = so_far + GROUP_BITS[lengths]
    return bits


def cheapest(
    combinations: Sequence[Combination], costs: Floats, width: int
) -> list[tuple[float, Combination]]:
    """The best extensions. Of those with the same cost, mostly one in disguise, only the first."""
    flat = costs.round(6).ravel()
    limit = min(8 * width, len(flat)) - 1
    near = np.flatnonzero((flat <= np.partition(flat, limit)[limit]) & (flat < np.inf))
    values, first = np.unique(flat[near], return_index=True)
    found = []
    for cost, place in zip(values[:width].tolist(), near[first].tolist()):
        row, test = divmod(place, costs.shape[1])
        found.append((cost, tuple(sorted({*combinations[row], test} - {0}))))
    return found


def polish(extend: Extend, tests: Combination, reach: int = 1) -> tuple[float, Combination]:
    """Drop up to ``reach`` tests and add up to one, again and again, while that lowers the cost."""
    cost = np.inf
    while True:
        sizes = range(len(tests), max(len(tests) - reach, 0) - 1, -1)
        nearby = [fewer for size in sizes for fewer in itertools.combinations(tests, size)]
        [(lowest, best)] = cheapest(nearby, extend(nearby), 1)
        if lowest >= cost or best == tests:
            return min(cost, lowest), tests
        cost, tests = lowest, best


def best_polished(extend: Extend, seeds: Iterable[Combination]) -> list[Combination]:
    """What polishing makes of the seeds, the best first. Single tests are left to the learner."""
    polished = sorted((polish(extend, seed) for seed in seeds), key=lambda found: found[0])
    return list(dict.fromkeys(tests for _, tests in polished if len(tests) > 1))
