"""The remembered examples, and which of them to forget when the memory is full."""

import copy
import math
import threading
from typing import Any

import numpy as np

from approx_lib.core.jit import Floats, Ints

EVICTIONS = ("oldest", "random", "least_used")
_COUNTING = threading.Lock()


class Store:
    """Examples in numbered slots. A newcomer to a full store takes the slot of the one it evicts.

    A chunk has the effect of its rows added one at a time.
    """

    def __init__(self, width: int, capacity: int | None, eviction: str, rng: Any) -> None:
        self.capacity, self.eviction, self.rng = capacity, eviction, rng
        self.size = self.n_seen = self.n_queries = 0
        self.values = np.empty((0, width))
        self.targets, self.weights = np.empty(0), np.empty(0)
        # By slot: the number of its example in the stream, the queries before it, and its uses.
        self.arrivals, self.queries_before, self.uses = np.empty((3, 0), dtype=np.int64)
        self._shortlist, self._evictions_left = self.arrivals, 0

    def copy(self) -> "Store":
        """A store that can be changed without touching this one."""
        return copy.deepcopy(self)

    def add(self, values: Floats, targets: Floats, weights: Floats) -> Any:
        """Remember a chunk, and return the slots that changed, as an index."""
        count = len(values)
        free = count if self.capacity is None else min(count, self.capacity - self.size)
        self._grow(self.size + free)
        fresh = slice(self.size, self.size + free)
        self._write(fresh, slice(0, free), values, targets, weights, np.arange(free))
        self.size += free
        changed, done = [np.arange(fresh.start, fresh.stop)], free
        while done < count:
            victims = self._victims(self.n_seen + done, count - done)
            rows = np.arange(done, done + len(victims))
            done += len(victims)
            if len(victims) > 1:  # A slot that is drawn twice keeps the later row.
                victims, last = np.unique(victims[::-1], return_index=True)
                rows = rows[::-1][last]
            self._write(victims, rows, values, targets, weights, rows)
            changed.append(victims)
        self.n_seen += count
        return changed[-1] if free == count or count == 1 else np.unique(np.concatenate(changed))

    def count_uses(self, slots: Ints, n_queries: int) -> None:
        """Record that ``n_queries`` were answered from these slots."""
        with _COUNTING:
            np.add.at(self.uses, slots, 1)
            self.n_queries += n_queries

    def _grow(self, size: int) -> None:
        if size > len(self.targets):
            # Doubling keeps the cost of copying constant per example.
            room = min(max(size, 2 * self.size), self.capacity or math.inf)
            for name in ("values", "targets", "weights", "arrivals", "queries_before", "uses"):
                old = getattr(self, name)
                new = np.zeros((int(room), *old.shape[1:]), dtype=old.dtype)
                new[: self.size] = old[: self.size]
                setattr(self, name, new)

    def _write(
        self, slots: Any, rows: Any, values: Floats, targets: Floats, weights: Floats, numbers: Ints
    ) -> None:
        if len(numbers):
            self.values[slots], self.targets[slots] = values[rows], targets[rows]
            self.weights[slots], self.arrivals[slots] = weights[rows], self.n_seen + numbers
            if self.n_queries:
                self.queries_before[slots], self.uses[slots] = self.n_queries, 0

    def _victims(self, arrival: int, most: int) -> Ints:
        """The slots for up to ``most`` newcomers, of which the first is number ``arrival``."""
        if self.eviction == "random":
            return (self.rng.random(most) * self.size).astype(np.int64)
        if self.eviction == "oldest" or not self.n_queries:
            return np.arange(arrival, arrival + most) % self.size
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
        """Order by uses per query since insertion, then by age; 0/0 comes last."""
        chances = self.n_queries - self.queries_before[slots]
        ratios = np.where(chances > 0, self.uses[slots] / np.maximum(chances, 1), np.inf)
        return slots[np.lexsort((self.arrivals[slots], ratios))]
