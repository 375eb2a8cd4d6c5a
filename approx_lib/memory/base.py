"""What the memory-based estimators share: remembering, forgetting and asking."""

import math
from collections.abc import Callable, Iterator
from typing import Any, ClassVar, Self

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.encoding import Summary, summarise
from approx_lib.core.estimator import TableEstimator, atomic, check_choice, check_number, draw_seed
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema
from approx_lib.memory.finder import entry_owners, neighbourhoods
from approx_lib.memory.found import Found
from approx_lib.memory.index import Index
from approx_lib.memory.metric import Metric, make_metric
from approx_lib.memory.points import Points, merged
from approx_lib.memory.search import Queries
from approx_lib.memory.store import EVICTIONS, Store
from approx_lib.memory.weighting import neighbour_weights

SHARED_PARAMETERS = """metric : callable, optional
        Your own dissimilarity ``metric(example, query)``, in place of ``scale``. It need not obey
        any axiom, and is called for every pair.
    capacity : int, optional
        The most examples to remember.
    eviction : {"oldest", "random", "least_used"}, default="oldest"
        Which example a newcomer to a full memory replaces. ``"least_used"`` counts uses in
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
        The examples now remembered, by their places in the stream, from 0."""


class MemoryEstimator(TableEstimator):
    """A store of examples and an index over it. Subclasses say what to learn and how to answer."""

    _scales: ClassVar[tuple[str, ...]] = ("standard",)
    scale: Any
    metric: Any
    capacity: int | None
    eviction: str
    random_state: Any
    n_jobs: int | None
    verbose: Any

    def __init_subclass__(cls, **kwargs: Any) -> None:
        super().__init_subclass__(**kwargs)
        cls.__doc__ = cls.__doc__ and cls.__doc__.replace("{shared}", SHARED_PARAMETERS)

    @atomic
    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Remember these examples and no others. A weight of 2 means the example twice."""
        return self._remember(X, y, sample_weight, reset=True)

    @atomic
    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Remember more examples, evicting others if the memory is full."""
        return self._remember(X, y, sample_weight, reset=not self.__sklearn_is_fitted__())

    @property
    def memory_(self) -> Ints:
        """The examples now remembered, by their places in the stream."""
        self._check_fitted()
        return np.sort(self._store.arrivals[: self._store.size])

    def _remember(self, X: Any, y: Any, sample_weight: Any, reset: bool) -> Self:
        self._check_parameters()
        examples = self._read_examples(X, y, sample_weight, reset=reset)
        if reset:
            rng = None
            if self.eviction == "random":
                rng = np.random.default_rng(draw_seed(self.random_state))
            self._store = Store(self.n_features_in_, self.capacity, self.eviction, rng)
            self._learnt_at = 0
        elif (self.capacity, self.eviction) != (self._store.capacity, self._store.eviction):
            raise ValueError("capacity or eviction has changed since the last call. Call fit.")
        targets, count = self._targets(examples, reset), len(examples.weights)
        # Learning again once an eighth of the memory is new costs a constant amount per example.
        news = self._store.n_seen + count - self._learnt_at
        relearn = not self._learnt_at or 8 * news >= self._store.size
        if relearn or count > self._index.room:
            self._store = self._store if reset else self._store.copy()
            self._store.add(examples.values, targets, examples.weights)
            self._rebuild(relearn, 0 if reset else 16 * math.isqrt(self._store.size))
        else:
            slots = self._store.add(examples.values, targets, examples.weights)
            chosen = slice(slots[0], slots[0] + 1) if len(slots) == 1 else slots
            self._index.insert(self._points(chosen), slots, self.capacity)
        return self

    def _points(self, slots: Any) -> Points:
        store = self._store
        masses = store.weights[slots]
        return Points(store.values[slots], masses, store.targets[slots], np.zeros(len(masses)))

    def _rebuild(self, relearn: bool, room: int) -> None:
        points = self._points(slice(self._store.size))
        if self.capacity is None:  # An example that can be evicted must remain a point of its own.
            points = merged(points.values, points.targets, points.masses, self._target == "labels")
        if relearn:
            self._index: Index = self._learn(points, summarise(points.values, points.masses), room)
            self._learnt_at, self.alpha_ = self._store.n_seen, self._index.metric.alpha
        else:
            old = self._index
            self._index = Index(points, old.metric, old.function, old.trend, room)

    def _targets(self, examples: Examples, reset: bool) -> Floats:
        return examples.targets

    def _check_parameters(self) -> None:
        check_number("capacity", self.capacity, 1, integer=True, also=[None])
        check_choice("eviction", self.eviction, EVICTIONS)
        if isinstance(self.scale, str) and self.scale not in self._scales:
            named = ", ".join(map(repr, self._scales))
            raise ValueError(f"scale must be {named}, None or a weight per column: {self.scale!r}.")
        if self.metric is not None and not callable(self.metric):
            raise ValueError(f"metric must be a function of two rows, or None: {self.metric!r}.")

    def _learn(self, points: Points, summary: Summary, room: int) -> Index:
        """Choose the metric and whatever else the user left open, and index the points."""
        raise NotImplementedError

    def _make_metric(self, summary: Summary, relevance: Any = 1.0) -> Metric:
        scale = np.zeros(self.n_features_in_) if self.metric else self.scale
        return make_metric(self.schema_, summary, scale, relevance)

    def _read_queries(self, X: Any) -> tuple[Schema, Floats]:
        self._check_fitted()
        owner = type(self).__name__
        # The user's own metric may well make sense of a label that training did not see.
        schema = self.schema_.extended(X, owner) if self._index.function else self.schema_
        return schema, schema.read(X, owner)

    def _for_queries(
        self, work: Callable[[Ints, Queries], None], schema: Schema, values: Floats
    ) -> None:
        self._index.for_queries(work, schema, values, self.n_jobs, self.verbose)

    def _neighbours(
        self, queries: Queries, size: float, scheme: str
    ) -> Iterator[tuple[slice, Found, Floats]]:
        """Runs of queries with their neighbours and the neighbours' weights."""
        for run, found in neighbourhoods(self._index.tree, queries, size):
            self._count_uses(found)
            yield run, found, neighbour_weights(found, size, scheme)[0]

    def _count_uses(self, found: Found) -> None:
        if self._counts_uses():
            slots = self._index.rows[found.positions[: found.starts[-1]]]
            self._store.count_uses(slots, len(found.edges))

    def _counts_uses(self) -> bool:
        return self._store.eviction == "least_used" and self._store.capacity is not None

    def _spreads(self, found: Found, weights: Floats, fitted: Floats) -> Floats:
        """The root of the weighted mean square by which the examples miss the ``fitted`` values."""
        positions = found.positions[: len(weights)]
        misses = np.hypot(
            self._index.targets[positions] - fitted, self._index.deviations[positions]
        )
        unit = misses.max() or 1.0
        return unit * np.sqrt(np.bincount(entry_owners(found), weights * (misses / unit) ** 2))
