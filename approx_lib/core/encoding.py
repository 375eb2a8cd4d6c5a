"""Attributes as the features of a linear model: scaled numbers, ranks and indicators (13.45)."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.features import Features
from approx_lib.core.table import Schema

# An attribute's indicators: "missing", then for a nominal one "unseen" and one per label.
FIRST_LABEL = 2
BLOCK_ROWS = 256


class Summary(NamedTuple):
    """Weighted statistics of each column, over the cells that are not missing."""

    weight: Floats
    mean: Floats
    """0 where every cell is missing."""
    deviation: Floats
    """The population standard deviation; exactly 0 for a constant or empty column."""
    low: Floats
    high: Floats
    has_missing: np.ndarray


def summarise(values: Floats, weights: Floats) -> Summary:
    """Summarise the columns of a matrix.

    >>> summary = summarise(np.array([[1e200], [3e200], [np.nan]]), np.ones(3))
    >>> summary.mean, summary.deviation
    (array([2.e+200]), array([1.e+200]))
    """
    statistics = np.zeros((6, values.shape[1]))
    add_rows(statistics, frozen(values), frozen(weights))
    weight, mean, deviation, low, high, missing = statistics
    return Summary(weight, mean, deviation, low, high, missing > 0)


@kernel
def add_rows(statistics: Floats, values: Floats, weights: Floats) -> None:
    """Update ``statistics``, whose rows are the fields of ``Summary``, with further examples."""
    count, width = values.shape
    low, high, shrink = np.empty(width), np.empty(width), np.empty(width)
    weight, first, second = np.empty(width), np.empty(width), np.empty(width)
    # A block is read twice while it is in the cache: for its range, then for sums in units of
    # that range, where squares can neither overflow nor vanish.
    for start in range(0, count, BLOCK_ROWS):
        block, block_weight = values[start : start + BLOCK_ROWS], 0.0
        for j in range(width):
            low[j], high[j], weight[j], first[j], second[j] = np.inf, -np.inf, 0.0, 0.0, 0.0
        for i in range(len(block)):
            for j in range(width):
                value = block[i, j]
                low[j] = value if value < low[j] else low[j]
                high[j] = value if value > high[j] else high[j]
        for j in range(width):
            shrink[j] = 1.0 / (high[j] - low[j]) if high[j] - low[j] > 1e-300 else 0.0
        for i in range(len(block)):
            row_weight = weights[start + i]
            block_weight += row_weight
            for j in range(width):
                position = (block[i, j] - low[j]) * shrink[j]
                share = row_weight if position == position else 0.0
                position = position if position == position else 0.0
                weight[j] += share
                first[j] += share * position
                second[j] += share * position * position
        for j in range(width):
            centre, span = first[j] / weight[j], high[j] - low[j]
            spread = span * np.sqrt(max(second[j] / weight[j] - centre * centre, 0.0))
            mean, missing = low[j] + centre * span, block_weight - weight[j]
            pool(statistics, j, weight[j], mean, spread, low[j], high[j], missing)


@kernel
def pool(
    statistics: Floats,
    j: int,
    weight: float,
    mean: float,
    deviation: float,
    low: float,
    high: float,
    missing: float,
) -> None:
    """Pool the statistics of column ``j`` with those of another set of examples."""
    statistics[5, j] += missing
    if weight > 0:
        before = statistics[0, j]
        old, new = before / (before + weight), weight / (before + weight)
        gap = mean - statistics[1, j]
        unit = max(statistics[2, j], deviation, abs(gap), 1e-300)  # so that no square overflows
        within = old * (statistics[2, j] / unit) ** 2 + new * (deviation / unit) ** 2
        statistics[0, j] += weight
        statistics[1, j] += new * gap
        statistics[2, j] = unit * np.sqrt(within + old * new * (gap / unit) ** 2)
        statistics[3, j] = min(low, statistics[3, j]) if before > 0 else low
        statistics[4, j] = max(high, statistics[4, j]) if before > 0 else high


class Encoding:
    """Turns the matrix of the table reader into features, and weights into the user's units.

    Feature 0 is the constant, and feature 1 + j is attribute j, centred and scaled (0 if it is
    missing or nominal). Attribute j's indicators follow, from ``slots[j]`` to ``slots[j + 1]``.
    A *model* is a vector in the same layout but in the user's units: the intercept, the slopes, and
    what an attribute adds to the prediction when it is missing or has a given label.

    Without a constant, or on sparse input, columns are scaled by their largest magnitude and not
    centred. With ``scale=False`` they are left as they are.
    """

    def __init__(self, schema: Schema, *, scale: bool = True, constant: bool = True) -> None:
        self.schema, self.scale, self.constant, self.saw_sparse = schema, scale, constant, False
        sizes = [
            FIRST_LABEL + len(a.labels) if a.kind == "nominal" else 1 for a in schema.attributes
        ]
        self.slots = np.array([1 + len(sizes), *sizes], dtype=np.int64).cumsum()
        self.width = int(self.slots[-1])
        self.n_nominal = sum(a.kind == "nominal" for a in schema.attributes)
        self.statistics = np.zeros((6, len(sizes)))
        self.counts = np.zeros(self.width)
        """The weight of all examples at 0, and of those that set each indicator."""
        self.scaling = np.zeros((2, len(sizes)))
        """Each attribute's centre, and the factor that then multiplies it."""

    def updated(self, schema: Schema, values: Any, weights: Floats) -> "Encoding":
        """A new encoding that has also seen these examples, read with ``schema``."""
        new = self._copy_for(schema)
        if isinstance(values, np.ndarray):
            add_rows(new.statistics, values, weights)
            count_indicators(values, weights, new.slots, new.statistics, new.counts)
        else:
            new.saw_sparse = True
            new.counts[0] += weights.sum()
            np.maximum.at(new.statistics[4], values.indices, np.abs(values.data))
        return new._rescaled()

    def pooled(self, other: "Encoding") -> "Encoding":
        """The encoding of two sets of examples together."""
        new = self._copy_for(self.schema.joined(other.schema))
        new.saw_sparse = self.saw_sparse or other.saw_sparse
        new.counts[new.places_of(other)] += other.counts
        for j, column in enumerate(other.statistics.T):
            pool(new.statistics, j, *column)
        if other.saw_sparse:
            new.statistics[4] = np.maximum(new.statistics[4], other.statistics[4])
        return new._rescaled()

    def places_of(self, other: "Encoding") -> Any:
        """Where each feature of ``other``, whose labels this one has too, stands here."""
        if other.schema is self.schema:
            return slice(None)
        places = list(range(self.slots[0]))
        pairs = zip(self.schema.attributes, other.schema.attributes)
        for start, (mine, theirs) in zip(self.slots.tolist(), pairs):
            places.append(start)
            if mine.kind == "nominal":
                places.append(start + 1)
                places += [start + FIRST_LABEL + int(mine.codes[v]) for v in theirs.labels]
        return np.array(places)

    def features(self, values: Any, rows: Any) -> Features:
        """The features of the given rows; for all the rows of a sparse matrix, ``slice(None)``."""
        if not isinstance(values, np.ndarray):
            part = values if isinstance(rows, slice) else values[rows]
            return Features(
                np.full((part.shape[0], 1), float(self.constant)),
                part.indptr.astype(np.int64),
                part.indices.astype(np.int64) + 1,
                part.data * self.scaling[1, part.indices],
            )
        return Features(*encode(values, rows, self.scaling, self.slots, self.constant))

    def state(self) -> tuple[Any, ...]:
        """Everything that a kernel needs in order to update this encoding in place."""
        return self.statistics, self.counts, self.scaling, self.slots, self.scale, self.constant

    def used(self) -> Ints:
        """The places of the constant, the attributes, and the indicators that are ever set."""
        used = self.counts > 0
        used[: self.slots[0]] = True
        return used.nonzero()[0]

    def to_model(self, weights: Floats) -> Floats:
        """Weights in the user's units. What training never saw gets its attribute's mean effect."""
        model = weights.copy()
        to_model(model, self.scaling, self.statistics, self.slots, self.counts)
        return model

    def to_weights(self, model: Floats, earlier: "Encoding") -> Floats:
        """The weights that predict as ``model``, a model of an ``earlier`` encoding, does."""
        weights = model.copy()
        if earlier.schema is not self.schema:
            sizes = np.diff(self.slots)
            unseen = model[earlier.slots[:-1] + (sizes > 1)]
            weights = np.concatenate([model[: self.slots[0]], np.repeat(unseen, sizes)])
            weights[self.places_of(earlier)] = model
        to_weights(weights, self.scaling, self.slots)
        return weights

    def terms(self) -> dict[str, int]:
        """The name and place of each number's slope and each label's indicator, in table order."""
        places = {}
        for j, attribute in enumerate(self.schema.attributes):
            if attribute.kind != "nominal":
                places[attribute.name] = 1 + j
                continue
            for place, label in enumerate(attribute.labels, self.slots[j] + FIRST_LABEL):
                places[f"{attribute.name} = {label!r}"] = place
        return places

    def _copy_for(self, schema: Schema) -> "Encoding":
        if schema is self.schema:
            new = object.__new__(Encoding)
            new.__dict__.update(
                self.__dict__, counts=self.counts.copy(), scaling=self.scaling.copy()
            )
        else:
            new = Encoding(schema, scale=self.scale, constant=self.constant)
            new.counts[new.places_of(self)] = self.counts
        new.statistics, new.saw_sparse = self.statistics.copy(), self.saw_sparse
        return new

    def _rescaled(self) -> "Encoding":
        centre = self.constant and not self.saw_sparse
        choose_scaling(self.scaling, self.statistics, self.slots, self.scale, centre)
        return self


def predict(model: Floats, slots: Ints, values: Any) -> Floats:
    """The linear hypothesis (13.10) for each row, straight from the table's values."""
    if not isinstance(values, np.ndarray):
        return values @ model[1 : slots[0]] + model[0]
    out = np.empty(len(values))
    _predict(model, slots, values, out)
    return out


@kernel(inline=True)
def indicator(value: float, slots: Ints, j: int) -> int:
    """The indicator (13.45) that a cell sets, or -1 for a number."""
    if value != value:
        return slots[j]
    return slots[j] + FIRST_LABEL + int(value) if slots[j + 1] - slots[j] > 1 else -1


@kernel
def count_indicators(
    values: Floats, weights: Floats, slots: Ints, statistics: Floats, out: Floats
) -> None:
    """Add the examples' weights to the counts of an encoding whose ``statistics`` include them."""
    width = values.shape[1]
    has_labels = slots[width] - slots[0] > width
    for i in range(len(values)):
        out[0] += weights[i]
        for j in range(width if has_labels else 0):
            slot = indicator(values[i, j], slots, j)
            if slot >= 0:
                out[slot] += weights[i]
    for j in range(width):
        out[slots[j]] = statistics[5, j]


@kernel
def choose_scaling(out: Floats, statistics: Floats, slots: Ints, scale: bool, centre: bool) -> None:
    """Each attribute's centre and factor. A constant attribute gets the factor 0."""
    for j in range(out.shape[1]):
        size = statistics[2, j] if centre else max(abs(statistics[3, j]), abs(statistics[4, j]))
        out[0, j], out[1, j] = 0.0, 1.0
        if slots[j + 1] - slots[j] > 1:
            out[1, j] = 0.0
        elif scale:
            out[0, j] = statistics[1, j] if centre else 0.0
            out[1, j] = 1.0 / size if size > 1e-300 else 0.0


@kernel(sums=True)
def encode(
    values: Floats, rows: Ints, scaling: Floats, slots: Ints, constant: bool
) -> tuple[Floats, Ints, Ints, Floats]:
    """The fields of ``Features`` for ``values[rows]``."""
    width, centre, factor = values.shape[1], scaling[0], scaling[1]
    dense, starts = np.empty((len(rows), 1 + width)), np.zeros(len(rows) + 1, np.int64)
    gaps = 0
    # This loop has no branch, so the processor fetches many shuffled rows from memory at once.
    for i in range(len(rows)):
        row, out = values[rows[i]], dense[i]
        out[0] = 1.0 if constant else 0.0
        for j in range(width):
            out[1 + j] = (row[j] - centre[j]) * factor[j]
            gaps += row[j] != row[j]
    nominal = 0
    for j in range(width):
        nominal += slots[j + 1] - slots[j] > 1
    positions = np.empty(gaps + nominal * len(rows), np.int64)
    used = 0
    for i in range(len(rows) if len(positions) else 0):
        for j in range(width):
            slot = indicator(values[rows[i], j], slots, j)
            if slot >= 0:
                dense[i, 1 + j], positions[used] = 0.0, slot
                used += 1
        starts[i + 1] = used
    return dense, starts, positions, np.ones(used)


@kernel
def to_model(w: Floats, scaling: Floats, statistics: Floats, slots: Ints, counts: Floats) -> None:
    """Turn weights into a model, in place."""
    for j in range(scaling.shape[1]):
        missing, slope = slots[j], w[1 + j] * scaling[1, j]
        w[0] -= slope * scaling[0, j]
        w[1 + j] = slope
        w[missing] += slope * scaling[0, j]
        usual = slope * statistics[1, j]
        if slots[j + 1] - missing > 1:
            for slot in range(missing, slots[j + 1]):
                usual += w[slot] * (counts[slot] / counts[0])
            w[missing + 1] = usual
        if counts[missing] == 0:
            w[missing] = usual


@kernel
def to_weights(w: Floats, scaling: Floats, slots: Ints) -> None:
    """Turn a model into weights, in place."""
    for j in range(scaling.shape[1]):
        slope = w[1 + j]
        w[0] += slope * scaling[0, j]
        w[slots[j]] -= slope * scaling[0, j]
        w[1 + j] = slope / scaling[1, j] if scaling[1, j] > 0 else 0.0


@kernel(sums=True)
def _predict(model: Floats, slots: Ints, values: Floats, out: Floats) -> None:
    width = values.shape[1]
    slopes, has_labels = model[1 : 1 + width], slots[width] - slots[0] > width
    for i in range(len(values)):
        total = 0.0
        for j in range(width):
            total += values[i, j] * slopes[j]
        if has_labels or total != total:
            total = 0.0
            for j in range(width):
                slot = indicator(values[i, j], slots, j)
                total += model[slot] if slot >= 0 else values[i, j] * slopes[j]
        out[i] = model[0] + total
