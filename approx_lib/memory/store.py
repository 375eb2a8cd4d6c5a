"""What the memory-based estimators share: remembering examples, and forgetting them (chapter 9)."""

import copy
import math
import sys
import threading
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import Summary
from approx_lib.core.estimator import TableEstimator, atomic, check_choice, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.memory.distance import Metric, Neighbours, make_metric, ordinary_summary
from approx_lib.memory.kd_tree import Index
from approx_lib.memory.leave_one_out import Points, merge

EVICTIONS = ("oldest", "random", "least_used")
SHARED_PARAMETERS = """metric : callable, optional
        Your own dissimilarity ``metric(example, query)``, in place of ``scale``. It need not obey
        any axiom, and is called for every pair.
    capacity : int, optional
        The most rows to remember.
    eviction : {"oldest", "random", "least_used"}, default="oldest"
        Which row a newcomer to a full memory replaces. ``"least_used"`` counts uses in
        ``predict``, and spares the newest quarter of the memory.
    random_state : int, optional
        Seeds random eviction.
    n_jobs : int, optional
        Threads for prediction. The results do not depend on it.
    verbose : bool, default=False
        Show a progress bar in prediction.

    Attributes
    ----------
    alpha_ : ndarray
        The weight α of each column in the distance (13.43).
    memory_ : ndarray
        The rows now remembered, by their places in the stream, from 0."""
_COUNTING = threading.Lock()


class Store:
    """Rows in numbered slots. A newcomer to a full store takes the slot of the one it evicts.

    A chunk has the effect of its rows added one at a time.
    """

    def __init__(self, width: int, capacity: int | None, eviction: str, seed: int) -> None:
        self.capacity, self.eviction, self.rng = capacity, eviction, np.random.default_rng(seed)
        self.counts_uses = capacity is not None and eviction == "least_used"
        self.size = self.n_seen = self.n_queries = self.n_uses = 0
        example = [("values", float, (width,)), ("count", float), ("weight", float), ("f", float)]
        history = [("arrival", np.int64), ("queries_before", np.int64), ("uses", np.int64)]
        self.slots = np.zeros(0, dtype=[*example, *history])

    def add(self, examples: Examples, targets: Floats) -> Ints:
        """Remember a chunk, and return the slots that changed."""
        new, count = np.zeros(len(targets), self.slots.dtype), len(targets)
        new["values"], new["f"], new["count"] = examples.values, targets, examples.counts
        new["weight"], new["queries_before"] = examples.weights / examples.counts, self.n_queries
        new["arrival"] = self.n_seen + np.arange(count)
        size = min(self.size + count, self.capacity or sys.maxsize)
        if size > len(self.slots):  # Doubling keeps the cost of copying constant per row.
            longer = np.zeros(min(size + self.size, self.capacity or sys.maxsize), new.dtype)
            longer[: self.size], self.slots = self.slots[: self.size], longer
        changed = np.arange(self.size, size)
        self.slots[self.size : size], new = new[: len(changed)], new[len(changed) :]
        if len(new):
            # A slot that is chosen twice keeps the later row.
            rows = dict(zip(self._victims(new["arrival"]).tolist(), range(len(new))))
            self.slots[list(rows)] = new[list(rows.values())]
            changed = np.array(sorted({*changed.tolist(), *rows}))
        self.size, self.n_seen = size, self.n_seen + count
        return changed

    def count_uses(self, slots: Ints, n_queries: int) -> None:
        """Record that ``n_queries`` were answered from these slots."""
        with _COUNTING:
            self.slots = np.require(self.slots, requirements="W")  # It may be mapped from a file.
            np.add.at(self.slots["uses"], slots, 1)
            self.n_queries, self.n_uses = self.n_queries + n_queries, self.n_uses + len(slots)

    def _victims(self, newcomers: Ints) -> Ints:
        """The slot of the full store that each newcomer takes, given its place in the stream."""
        capacity = len(self.slots)
        if self.eviction == "random":
            return (self.rng.random(len(newcomers)) * capacity).astype(np.int64)
        if self.eviction == "oldest" or not self.n_queries:
            return newcomers % capacity
        # Uses per query since a row came. One that has seen no query counts as average.
        arrivals, chances = (
            self.slots["arrival"].copy(),
            self.n_queries - self.slots["queries_before"],
        )
        average = self.n_uses / (self.n_queries * capacity)
        usage = np.where(chances > 0, self.slots["uses"] / chances.clip(1), average)
        victims = np.empty_like(newcomers)
        for i, newcomer in enumerate(newcomers):
            mature = np.where(arrivals < newcomer - capacity // 4, usage, np.inf)
            least = np.flatnonzero(mature == mature.min())
            victims[i] = victim = least[arrivals[least].argmin()]
            usage[victim], arrivals[victim] = average, newcomer
        return victims


@dataclass(eq=False, repr=False, kw_only=True)
class MemoryEstimator(TableEstimator):
    """A store of examples and an index over it. Subclasses say what to learn and how to answer."""

    _scales: ClassVar[tuple[str, ...]] = ("standard",)
    scale: Any = "standard"
    metric: Any = None
    capacity: int | None = None
    eviction: str = "oldest"
    random_state: Any = None
    n_jobs: int | None = None
    verbose: bool = False

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{shared}", SHARED_PARAMETERS)

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Remember these examples and no others.

        ``counts`` says how often each row occurred. ``sample_weight`` says how much it counts in an
        average, and has no say in which examples are the k nearest.
        """
        return self._remember(X, y, sample_weight, counts, reset=True)

    @atomic
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None, counts: Any = None) -> Self:
        """Remember more examples, evicting others if the memory is full."""
        return self._remember(X, y, sample_weight, counts, not self.__sklearn_is_fitted__())

    @property
    def memory_(self) -> Ints:
        """The rows now remembered, by their places in the stream."""
        self._check_fitted()
        return np.sort(self._store.slots["arrival"][: self._store.size])

    def _remember(self, X: Any, y: Any, sample_weight: Any, counts: Any, reset: bool) -> Self:
        self._check_parameters()
        examples = self._read_examples(X, y, sample_weight, counts, reset=reset)
        if reset:
            seed = draw_seed(self.random_state) if self.eviction == "random" else 0
            self._store = Store(self.n_features_in_, self.capacity, self.eviction, seed)
        elif (self.capacity, self.eviction) != (self._store.capacity, self._store.eviction):
            raise ValueError("capacity or eviction has changed since the last call. Call fit.")
        targets, relearn = self._targets(examples, reset), reset or self._is_outdated(examples)
        # An index that was mapped from a file cannot be written to.
        if relearn or len(targets) > self._n_spare() or not self._index.rows.flags.writeable:
            self._store = copy.deepcopy(self._store)  # If anything fails, the old one is intact.
            self._store.add(examples, targets)
            # With room for about √n newcomers, scanning them costs as much as rebuilding does.
            self._rebuild(relearn, n_spare=0 if reset else 16 * math.isqrt(self._store.size))
        else:
            held, index = self._store.size, self._index
            slots = self._store.add(examples, targets)
            if slots[0] < held:
                index.remove(self._positions[slots[slots < held]])
            if self.capacity is not None:
                self._positions[slots] = index.size + np.arange(len(slots))
            points = self._points(slots)
            index.insert(slots, points.values, points.counts, **self._data(points))
        return self

    def _n_spare(self) -> int:
        return len(self._index.rows) - self._index.size

    def _is_outdated(self, examples: Examples) -> bool:
        """Whether the chunk is large, an eighth of the memory is new, or a column's range doubles.

        Each is so rare that learning everything again costs a bounded amount per example.
        """
        count, news = len(examples.values), self._store.n_seen - self._learnt_at
        if max(64 * count, 8 * (news + count)) >= self._store.size:
            return True
        return bool(((examples.values < self._range[0]) | (examples.values > self._range[1])).any())

    def _points(self, slots: Any) -> Points:
        rows = self._store.slots[slots]
        fields = (rows[name].copy() for name in ("values", "count", "weight", "f"))
        return Points(*fields, np.zeros(len(rows)), rows["count"])  # type: ignore[call-arg]

    def _rebuild(self, relearn: bool, n_spare: int) -> None:
        rows = self._points(slice(self._store.size))
        points = merge(*rows[:4], classes=self._target == "labels")
        if relearn:
            summary = ordinary_summary(self.schema_, points.values, points.counts * points.weights)
            self._index = self._learn(points, summary, n_spare)
            self._learnt_at, self.alpha_ = self._store.n_seen, self._index.metric.alpha
            self._range = 2 * summary.low - summary.high, 2 * summary.high - summary.low
        if self.capacity is not None:  # A row that can be evicted must remain a point of its own.
            self._index = self._make_index(rows, self._index.metric, n_spare)
            self._positions = np.argsort(self._index.rows[: self._index.size])
            self._positions = np.append(self._positions, np.zeros(n_spare, np.int64))
        elif not relearn:
            self._index = self._make_index(points, self._index.metric, n_spare)

    def _learn(self, points: Points, summary: Summary, n_spare: int) -> Index:
        """Index the points under the metric. Subclasses also choose what the user left open."""
        metric = make_metric(self.schema_, summary, self.scale, self.metric)
        return self._make_index(points, metric, n_spare)

    def _make_index(self, points: Points, metric: Metric, n_spare: int) -> Index:
        return Index(metric, points.values, points.counts, n_spare, **self._data(points))

    def _data(self, points: Points) -> dict[str, Floats]:
        """What the index keeps about each point."""
        return {name: getattr(points, name) for name in ("weights", "targets", "deviations")}

    def _targets(self, examples: Examples, reset: bool) -> Floats:
        return examples.targets

    def _count_uses(self, near: Neighbours, used: Any = slice(None)) -> None:
        self._store.count_uses(self._index.rows[near.positions[used]], len(near.edges))

    def _check_parameters(self) -> None:
        check_number("capacity", self.capacity, 1, integer=True, also=[None])
        check_choice("eviction", self.eviction, EVICTIONS)
        if isinstance(self.scale, str) and self.scale not in self._scales:
            named = ", ".join(map(repr, self._scales))
            raise ValueError(f"scale must be {named}, None or a weight per column: {self.scale!r}.")
        if self.metric is not None and not callable(self.metric):
            raise ValueError(f"metric must be a function of two rows, or None: {self.metric!r}.")
