"""The cheap search for a good combination of tests, which rules, counts and parities share.

A set of examples is a row of bits, 64 to a word, so that thousands of tests are tried in a moment.
A combination is a sorted tuple of numbers in a pool of tests. ``extend(combinations)`` gives, for
each of them and each test of the pool, the cost of the combination with that test added.
"""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.induction.description import order_bits
from approx_lib.induction.expressions import Attributes, Expression, Selector, group_bits
from approx_lib.induction.search import greedy_search

Bits = NDArray[np.uint64]
Combination = tuple[int, ...]
Extend = Callable[[Sequence[Combination]], Floats]
Costed = tuple[float, Combination]


def pack(truth: Any) -> Bits:
    """Booleans, with the examples along the last axis, as words."""
    truth = np.asarray(truth, dtype=bool)
    padded = np.zeros((*truth.shape[:-1], -(-truth.shape[-1] // 64) * 64), dtype=bool)
    padded[..., : truth.shape[-1]] = truth
    return np.packbits(padded, axis=-1).view(np.uint64)


def sizes(sets: Bits) -> Ints:
    """The number of examples in each set."""
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.int64)


def overlaps(sets: Bits, others: Bits) -> Ints:
    """How many examples each of ``sets``, of any shape, shares with each row of ``others``.

    >>> overlaps(pack([1, 1, 0]), pack([[1, 1, 1], [0, 1, 1], [0, 0, 1]])).tolist()
    [2, 1, 0]
    """
    flat = frozen(sets.reshape(-1, sets.shape[-1]), np.uint64)
    shared = np.zeros((len(flat), len(others)), dtype=np.int64)
    _count_shared(flat, frozen(others, np.uint64), shared)
    return shared.reshape(*sets.shape[:-1], len(others))


@kernel
def _count_shared(sets: Bits, others: Bits, shared: Ints) -> None:
    for i in range(len(sets)):
        for j in range(len(others)):
            total = 0
            for k in range(sets.shape[1]):
                # The compiler knows this loop, and puts one instruction in its place.
                word, ones = sets[i, k] & others[j, k], 0
                while word:
                    word &= word - np.uint64(1)
                    ones += 1
                total += ones
            shared[i, j] = total


class Pool(NamedTuple):
    """Tests to combine. Number 0 always holds and is free: choosing it means adding nothing."""

    tests: list[Expression]
    truth: Bits
    bits: Floats

    def chosen(self, numbers: Iterable[int]) -> Attributes:
        return tuple(self.tests[k] for k in sorted(numbers) if k)

    def plain_then_all(self) -> Iterator["Pool"]:
        """The plainest tests, and then all: a rich language also offers more ways to go astray."""
        plain = [isinstance(test, Selector) and test.relation != "not in" for test in self.tests]
        if not all(plain[1:]):
            yield self._replace(bits=np.where([True, *plain[1:]], self.bits, np.inf))
        yield self

    def extended_bits(self, combinations: Sequence[Combination]) -> Floats:
        """The length of each extended definition; infinite where a test would be repeated."""
        tests, lengths = padded(combinations), [len(tests) for tests in combinations]
        joining = np.array([group_bits(k) - order_bits(k) for k in range(max(lengths) + 2)])
        so_far = self.bits[tests].sum(axis=1)
        bits = (so_far + joining[1:][lengths])[:, None] + self.bits
        bits[np.arange(len(tests))[:, None], tests] = np.inf
        bits[:, 0] = so_far + joining[lengths]
        return bits


def padded(combinations: Sequence[Combination]) -> Ints:
    """Combinations as the rows of a matrix, filled up with the test that always holds."""
    width = max(1, *map(len, combinations))
    return np.array([(*tests, *[0] * (width - len(tests))) for tests in combinations])


def cheapest(combinations: Sequence[Combination], costs: Floats, width: int) -> list[Costed]:
    """The best extensions. Of those with the same cost, mostly one in disguise, only the first."""
    flat = costs.round(6).ravel()
    limit = min(8 * width, len(flat)) - 1
    near = np.flatnonzero((flat <= np.partition(flat, limit)[limit]) & (flat < np.inf))
    values, first = np.unique(flat[near], return_index=True)
    rows, tests = np.divmod(near[first[:width]], costs.shape[1])
    return [
        (cost, tuple(sorted({*combinations[row], test} - {0})))
        for cost, row, test in zip(values.tolist(), rows.tolist(), tests.tolist())
    ]


def grow(extend: Extend, width: int, longest: int, patience: int | None) -> list[Costed]:
    """Beam search: add one test to each of the ``width`` best. Gives the best of each length."""

    def longer(beam: tuple[Costed, ...], _cost: float) -> Iterator[tuple[Costed, ...]]:
        combinations = [tests for _, tests in beam]
        costs = extend(combinations)
        costs[:, 0] = np.inf
        # One test alone says little of the combination that it belongs to, so more of them go on.
        if found := cheapest(combinations, costs, width if combinations[0] else 4 * width):
            yield tuple(found)

    outcome = greedy_search(
        ((np.inf, ()),),
        longer,
        lambda beams: [beam[0][0] for beam in beams],
        patience=patience,
        max_rounds=longest,
    )
    return [done.state[0] for done in outcome.rounds[1:]]


def polish(extend: Extend, tests: Combination) -> Costed:
    """Drop a test, add one or swap one, again and again, while that lowers the cost."""

    def best_nearby(state: Costed, _cost: float) -> list[Costed]:
        _, now = state
        nearby = [now, *(now[:k] + now[k + 1 :] for k in range(len(now)))]
        return cheapest(nearby, extend(nearby), 1)

    return greedy_search((np.inf, tests), best_nearby, lambda found: [c for c, _ in found]).state
