"""Attributes that say whether an odd number of some tests hold."""

from collections.abc import Iterator, Sequence
from functools import partial
from itertools import combinations
from math import comb

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.induction.bitsets import Bits, overlaps, sizes
from approx_lib.induction.codes import class_bits
from approx_lib.induction.combining import (
    Combination,
    asking_for_one,
    best_polished,
    extended_bits,
    padded,
)
from approx_lib.induction.evidence import Attributes, Evidence, Pool, Situation
from approx_lib.induction.expressions import Odd, Selector

MOST_BITS, MOST_HALVES, ATTEMPTS = 64, 1400, 60


def parities(situation: Situation) -> Iterator[Attributes]:
    """The parities that tell most about the class.

    Leave out one bit of a parity and the rest say nothing, so no search can creep up on it. Short
    ones are all tried, and long ones are solved for.
    """
    evidence, pool = situation.evidence, situation.pool
    seeds = evidence.once("parities", lambda: _parity_seeds(evidence, pool))
    for depth in (0, 2) if len(situation.hypothesis.paths) > 1 else (0,):
        extend = partial(_extend_parities, evidence, pool, situation.partition(depth))
        longer = (pool.chosen(tests) for tests in best_polished(extend, seeds) if len(tests) > 2)
        found = [Odd(tuple(map(asking_for_one, tests))) for tests in longer]
        if found:
            yield (*situation.attributes, found[0])
            yield tuple(found[:4])


def _extend_parities(
    evidence: Evidence, pool: Pool, parts: Bits, chosen: Sequence[Combination]
) -> Floats:
    cells = (evidence.class_sets[:, None] & parts)[:, :, None]
    odd = np.bitwise_xor.reduce(pool.truth[padded(chosen)], axis=1)
    table = overlaps(cells & ~odd, pool.truth) - overlaps(cells & odd, pool.truth)
    table += sizes(cells & odd)[..., None]
    data = class_bits(table) + class_bits(sizes(cells)[..., None] - table)
    return data.sum(axis=0) + extended_bits(pool, chosen)


def _parity_seeds(evidence: Evidence, pool: Pool) -> list[Combination]:
    """Seeds among the plain tests, which have the same numbers in every round's pool."""
    plain = list(enumerate(pool.tests[1 : len(evidence.plain_tests) + 1], 1))
    bits = {}
    for k, test in sorted(plain, key=lambda pair: pair[1].operands[0].n_values):
        if isinstance(test, Selector) and test.relation == "in" and test.operand.n_values <= 4:
            bits[test.operand if test.operand.n_values == 2 else test] = k
    numbers = sorted(list(bits.values())[:MOST_BITS])
    if len(numbers) < 3 or len(evidence.class_sets) < 2:
        return []
    return _short_parities(evidence, pool, numbers) + _solved_parities(evidence, pool, numbers)


def _short_parities(evidence: Evidence, pool: Pool, numbers: list[int]) -> list[Combination]:
    """Meet in the middle: every parity of up to 2k bits is the sum of two of up to k."""
    halves: list[Combination] = [()]
    for size in range(1, 4):
        if len(halves) + comb(len(numbers), size) <= MOST_HALVES:
            halves += combinations(numbers, size)
    odd = np.bitwise_xor.reduce(pool.truth[padded(halves)], axis=1)
    shares = []
    for side in (evidence.class_sets[0], pool.truth[0] & ~evidence.class_sets[0]):
        alone = sizes(odd & side)
        shares.append((alone[:, None] + alone - 2 * overlaps(odd & side, odd)) / sizes(side))
    _, first = np.unique(-np.abs(shares[0] - shares[1]).round(9), return_index=True)
    pairs = (divmod(place, len(halves)) for place in first[:40].tolist())
    found = (tuple(sorted({*halves[a]} ^ {*halves[b]})) for a, b in pairs)
    return [tests for tests in found if len(tests) > 2][:6]


def _solved_parities(evidence: Evidence, pool: Pool, numbers: list[int]) -> list[Combination]:
    """Gaussian elimination modulo 2 on a few random examples, again until none is mislabelled."""
    target = evidence.class_sets[0]
    columns = np.vstack([target, pool.truth[[0, *numbers]]])
    matrix = np.unpackbits(columns.view(np.uint8), axis=1)[:, : len(evidence.rows)]
    packed = np.packbits(matrix.T, axis=1, bitorder="little")
    rng, found = np.random.default_rng(evidence.seed), []
    for _ in range(ATTEMPTS):
        pivots: dict[int, int] = {}
        for row in packed[rng.permutation(len(packed))[: len(columns) + 8]]:
            equation = int.from_bytes(row.tobytes(), "little")
            while equation.bit_length() in pivots:
                equation ^= pivots[equation.bit_length()]
            if equation > 1:
                pivots[equation.bit_length()] = equation
        solution = 1
        for length in sorted(pivots):
            solution |= ((pivots[length] & solution).bit_count() % 2) << (length - 1)
        found.append(tuple(k for j, k in enumerate(numbers, 2) if solution >> j & 1))
    extend = partial(_extend_parities, evidence, pool, evidence.everything)
    costs = extend(found)[:, 0]
    best = int(costs.argmin())
    return [found[best]] if costs[best] < class_bits(sizes(evidence.class_sets)) else []
