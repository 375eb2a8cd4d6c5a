"""The remembered examples, and which of them to forget when the memory is full."""

import copy
import math
import threading
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel

EVICTIONS = ("oldest", "random", "least_used")
_COUNTING = threading.Lock()


class Store:
    """Examples in numbered slots. A newcomer to a full store takes the slot of the one it evicts.

    A chunk has the effect of its rows added one at a time.
    """

    def __init__(self, width: int, capacity: int | None, eviction: str, rng: Any) -> None:
        self.capacity, self.eviction, self.rng = capacity, eviction, rng
        self.size = self.n_seen = self.n_queries = self.n_uses = 0
        self.values = np.empty((0, width))
        self.targets, self.weights = np.empty(0), np.empty(0)
        # By slot: the number of its example in the stream, the queries before it, and its uses.
        self.arrivals, self.queries_before, self.uses = np.empty((3, 0), dtype=np.int64)
        self._shortlist: Ints = self.arrivals
        self._evictions_left = 0

    def copy(self) -> "Store":
        """A store that can be changed without touching this one."""
        return copy.deepcopy(self)

    def add(self, values: Floats, targets: Floats, weights: Floats) -> Ints:
        """Remember a chunk, and return the slots that changed."""
        count = len(values)
        changed: list[Ints] = []
        done = count if self.capacity is None else min(count, self.capacity - self.size)
        if done:
            self._grow(self.size + done)
            fresh = slice(self.size, self.size + done)
            self._write(fresh, np.arange(done), values[:done], targets[:done], weights[:done])
            changed.append(np.arange(fresh.start, fresh.stop))
            self.size += done
        while done < count:
            victims = self._victims(self.n_seen + done, count - done)
            rows: Any = done
            slots, done = victims[0], done + len(victims)
            if len(victims) > 1:  # A slot that is drawn twice keeps the later row.
                victims, from_end = np.unique(victims[::-1], return_index=True)
                slots, rows = victims, done - 1 - from_end
            self._write(slots, rows, values[rows], targets[rows], weights[rows])
            changed.append(victims)
        self.n_seen += count
        return changed[0] if len(changed) == 1 else np.unique(np.concatenate(changed))

    def count_uses(self, slots: Ints, n_queries: int) -> None:
        """Record that ``n_queries`` were answered from these slots."""
        with _COUNTING:
            np.add.at(self.uses, slots, 1)
            self.n_queries, self.n_uses = self.n_queries + n_queries, self.n_uses + len(slots)

    def _grow(self, size: int) -> None:
        if size > len(self.targets):
            # Doubling keeps the cost of copying constant per example.
            room = min(max(size, 2 * self.size), self.capacity or math.inf)
            for name in ("values", "targets", "weights", "arrivals", "queries_before", "uses"):
                old = getattr(self, name)
                new = np.zeros((int(room), *old.shape[1:]), dtype=old.dtype)
                new[: self.size] = old[: self.size]
                setattr(self, name, new)

    def _write(self, slots: Any, rows: Any, values: Any, targets: Any, weights: Any) -> None:
        self.values[slots], self.targets[slots], self.weights[slots] = values, targets, weights
        self.arrivals[slots] = self.n_seen + rows
        if self.n_queries:
            self.queries_before[slots], self.uses[slots] = self.n_queries, 0

    def _victims(self, arrival: int, most: int) -> Ints:
        """The slots for up to ``most`` newcomers, of which the first is number ``arrival``."""
        if self.eviction == "random":
            return (self.rng.random(most) * self.size).astype(np.int64)
        if self.eviction == "oldest" or not self.n_queries:
            first = arrival % self.size
            slots = np.arange(first, first + most)
            return slots if first + most <= self.size else slots % self.size
        if not self._evictions_left:
            # Ranking the whole store once in √n evictions costs about √n log n for each.
            self._evictions_left = max(math.isqrt(self.size) // 2, 1)
            grace = self.size // 4
            mature = np.flatnonzero(self.arrivals < arrival - grace)
            self._shortlist = self._least_used_first(mature)[: 4 * self._evictions_left]
        count = min(most, self._evictions_left)
        ranked = self._least_used_first(self._shortlist)
        self._shortlist, self._evictions_left = ranked[count:], self._evictions_left - count
        return ranked[:count]

    def _least_used_first(self, slots: Ints) -> Ints:
        """Order by uses per query since insertion, then by age; 0/0 counts as the average."""
        ratios, average = np.empty(len(slots)), self.n_uses / (self.n_queries * self.size)
        _usage(slots, self.uses, self.queries_before, self.n_queries, average, ratios)
        return slots[np.lexsort((self.arrivals[slots], ratios))]


@kernel
def _usage(
    slots: Ints, uses: Ints, queries_before: Ints, n_queries: int, average: float, ratios: Floats
) -> None:
    for i, slot in enumerate(slots):
        chances = n_queries - queries_before[slot]
        ratios[i] = uses[slot] / chances if chances else average
