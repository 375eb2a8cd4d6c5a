"""The loop of the merging algorithm: join the two rows of a table that differ least, and repeat."""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel

LARGEST_BLOCK = {False: 1_000, True: 32_768}
"""The most rows, unordered and ordered, that are all compared before any two are merged."""


class Rule(NamedTuple):
    """Which rows may be merged, and until when."""

    ordered: bool
    """Only neighbours may be merged."""
    limits: Floats
    """The largest χ² at which a pair is still merged, by the number of classes that occur in it."""
    tempered: bool = False
    """Use the likelihood-ratio form of χ² where it is smaller, as it is in very sparse pairs."""


def agglomerate(counts: Floats, rows: Ints, rule: Rule, down_to: int = 1) -> tuple[Ints, Ints]:
    """Merge ``rows`` of ``counts``, in place, until ``rule`` stops or ``down_to`` are left.

    Returns the merges in order, as pairs (row kept, row absorbed), and the rows that are left.
    A table too large for one block is halved, and each half is thinned first.
    """
    merges, largest = [], LARGEST_BLOCK[rule.ordered]
    if len(rows) > largest:
        if not rule.ordered:
            shares = counts[rows] / counts[rows].sum(axis=1, keepdims=True)
            rows = rows[np.argsort(shares[:, shares.var(axis=0).argmax()], kind="stable")]
        goal = max(largest // 8, down_to)
        halves = [agglomerate(counts, half, rule, goal) for half in np.array_split(rows, 2)]
        merges, rows = [half[0] for half in halves], np.concatenate([half[1] for half in halves])
    block, pairs = counts[rows], np.empty((max(len(rows) - down_to, 0), 2), dtype=np.int64)
    pairs = pairs[: _merge(block, block.sum(axis=1), rule, _Queue.of(len(rows)), pairs)]
    counts[rows] = block
    return np.concatenate([*merges, rows[pairs]]), np.delete(rows, pairs[:, 1])


class _Queue(NamedTuple):
    """For each row that is left, its cheapest partner among the later ones."""

    cost: Floats
    partner: Ints
    found_at: Ints
    changed_at: Ints
    """A partner that has changed since it was found leaves the cost as only a lower bound."""
    before: Ints
    after: Ints
    winner: Ints
    """A knock-out tournament of the costs: node 1 holds the cheapest row, the first of equals."""

    @classmethod
    def of(cls, size: int) -> "_Queue":
        leaves = 1 << size.bit_length()
        winner = np.concatenate([np.full(leaves, leaves - 1), np.arange(leaves)])
        partner, found_at, changed_at = np.zeros((3, size), dtype=np.int64)
        before, after = np.arange(-1, size), np.arange(1, size + 1)
        return cls(np.full(leaves, np.inf), partner, found_at, changed_at, before, after, winner)


@kernel(inline=True)
def pair_chi_square(counts: Floats, totals: Floats, a: int, b: int) -> float:
    """The χ² (9.6) of two rows, with the expected counts (9.9) multiplied out."""
    total = 0.0
    for d in range(counts.shape[1]):
        gap = counts[a, d] * totals[b] - counts[b, d] * totals[a]
        total += gap * gap / max(counts[a, d] + counts[b, d], 1e-300)
    return total / (totals[a] * totals[b])


@kernel
def _likelihood_ratio(counts: Floats, totals: Floats, a: int, b: int) -> float:
    total = 0.0
    for d in range(counts.shape[1]):
        share = (counts[a, d] + counts[b, d]) / (totals[a] + totals[b])
        for row in (a, b):
            if counts[row, d] > 0:
                total += counts[row, d] * np.log(counts[row, d] / (totals[row] * share))
    return 2 * total


@kernel(inline=True)
def _cost(counts: Floats, totals: Floats, tempered: bool, a: int, b: int) -> float:
    chi2 = pair_chi_square(counts, totals, a, b)
    return min(chi2, _likelihood_ratio(counts, totals, a, b)) if tempered else chi2


@kernel(inline=True)
def _enter(cost: Floats, winner: Ints, row: int, value: float) -> None:
    cost[row] = value
    node = (row + len(cost)) >> 1
    while node:
        left, right = winner[2 * node], winner[2 * node + 1]
        best = left if cost[left] <= cost[right] else right
        if best == winner[node] and best != row:
            break
        winner[node] = best
        node >>= 1


@kernel
def _merge(counts: Floats, totals: Floats, rule: Rule, queue: _Queue, pairs: Ints) -> int:
    cost, partner, found_at, changed_at, before, after, winner = queue
    ordered, limits, tempered = rule
    size, done, fresh = len(counts), 0, 0
    while done < len(pairs):
        # Every row first finds a partner; from then on, the cheapest row has its turn.
        a = fresh if fresh < size else winner[1]
        b = partner[a]
        if fresh == size and changed_at[b] <= found_at[a]:
            present = 0
            for d in range(counts.shape[1]):
                present += counts[a, d] + counts[b, d] > 0
            if cost[a] > limits[present]:
                break
            for d in range(counts.shape[1]):
                counts[a, d] += counts[b, d]
            totals[a] += totals[b]
            after[before[b]], before[after[b]] = after[b], before[b]
            pairs[done, 0], pairs[done, 1] = a, b
            done += 1
            changed_at[a] = changed_at[b] = done
            _enter(cost, winner, b, np.inf)
            earlier = before[a]
            while earlier >= 0:
                value = _cost(counts, totals, tempered, earlier, a)
                if ordered or value < cost[earlier]:
                    partner[earlier], found_at[earlier] = a, done
                    _enter(cost, winner, earlier, value)
                earlier = -1 if ordered else before[earlier]
        fresh = min(fresh + 1, size)
        lowest, later = np.inf, after[a]
        while later < size:
            value = _cost(counts, totals, tempered, a, later)
            if value < lowest:
                lowest, partner[a] = value, later
            later = size if ordered else after[later]
        found_at[a] = done
        _enter(cost, winner, a, lowest)
    return done
