"""Attributes as the features of a linear model: scaled numbers, ranks and indicators (13.45)."""

import warnings
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.examples import Examples
from approx_lib.core.table import Schema, frozen, refuse_infinities, varies

# An attribute's indicators: "missing", then for a nominal one "unseen" and one per label.
FIRST_LABEL = 2
# The rows of an array of column statistics, in the order of the fields of ``Summary``.
WEIGHT, MEAN, DEVIATION, LOW, HIGH, MISSING = range(6)
BLOCK_ROWS = 256
# A cell is wild if it lies this many times the range of the other cells beyond them all.
WILD_GAP = 30
FEW_ROWS = 10
NO_INTS, NO_FLOATS = frozen([], np.int64), frozen([])


class EncodedTable(NamedTuple):
    """A table, dense or else in compressed sparse rows, and what ``encode_row`` does to it."""

    values: Floats
    starts: Ints
    positions: Ints
    entries: Floats
    centre: Floats
    factor: Floats
    slots: Ints
    constant: float


class TrainingSet(NamedTuple):
    """Examples as the rules take them, with standardised targets."""

    table: EncodedTable
    targets: Floats
    weights: Floats


class FeatureVector(NamedTuple):
    """φ(x). It begins with ``dense``, and the rest is zero but for a few features.

    Those are ``entries[k]`` at ``positions[k]``, for k below ``n_sparse[0]``.
    """

    dense: Floats
    positions: Ints
    entries: Floats
    n_sparse: Ints


@subroutine(inline=True)
def indicator(value: float, slots: Ints, j: int) -> int:
    """The place of the indicator (13.45) that a cell of attribute j sets, or -1 for a number."""
    if np.isnan(value):
        return slots[j]
    return slots[j] + FIRST_LABEL + int(value) if slots[j + 1] - slots[j] > 1 else -1


@subroutine
def new_feature_vector(table: EncodedTable) -> FeatureVector:
    """Room for the features of any one row, with the constant in its place."""
    n, width = len(table.centre), table.values.shape[1]
    # The processor takes 16 numbers at a time faster than it takes a remainder, so pad with zeros.
    dense = np.zeros(min(16 * (width // 16 + 1), table.slots[-1]) if width else 0)
    positions, entries = np.empty(n + 1, np.int64), np.empty(n + 1)
    if width:
        dense[n] = table.constant
    else:
        positions[0], entries[0] = n, table.constant
    return FeatureVector(dense, positions, entries, np.empty(1, np.int64))


@subroutine(sums=True, inline=True)
def encode_row(table: EncodedTable, i: int, phi: FeatureVector) -> float:
    """Write the features of row i into ``phi``, and return ‖φ‖²."""
    width, length, size = table.values.shape[1], 0.0, 0
    for j in range(width):
        feature = (table.values[i, j] - table.centre[j]) * table.factor[j]
        phi.dense[j], length = feature, length + feature * feature
    if table.slots[width] - table.slots[0] > width or np.isnan(length):  # labels or gaps
        length = 0.0
        for j in range(width):
            place = indicator(table.values[i, j], table.slots, j)
            if place >= 0:
                phi.dense[j], phi.positions[size], phi.entries[size] = 0.0, place, 1.0
                size += 1
            length += 1.0 if place >= 0 else phi.dense[j] ** 2
    if width == 0:
        size = 1
        for k in range(table.starts[i], table.starts[i + 1]):
            j = table.positions[k]
            phi.positions[size], phi.entries[size] = j, table.entries[k] * table.factor[j]
            length, size = length + phi.entries[size] ** 2, size + 1
    # Every path ends by using both tuples. Otherwise numba counts references to their arrays,
    # which takes as long as all the rest.
    phi.n_sparse[0] = size
    return length + table.constant


class Encoding:
    """Turns the matrix of the table reader into features, and weights into the user's units.

    Feature j is attribute j, centred and scaled (0 if it is missing, nominal or never varies), and
    feature n is the constant. Attribute j's indicators follow, from ``slots[j]`` to
    ``slots[j + 1]``. A *model* is a vector in the same layout but in the user's units: the slopes,
    the intercept, and what an attribute adds when it is missing or has a given label.

    Without a constant, or on sparse input, columns are scaled by their largest magnitude and not
    centred. With ``scale=False`` they are left as they are.
    """

    def __init__(self, schema: Schema, *, scale: bool = True, constant: bool = True) -> None:
        self.schema, self.scale, self.constant, self.saw_sparse = schema, scale, constant, False
        sizes = [
            FIRST_LABEL + len(a.labels) if a.kind == "nominal" else 1 for a in schema.attributes
        ]
        self.n = len(sizes)
        self.slots = frozen(np.cumsum([self.n + 1, *sizes]), np.int64)
        self.n_features = int(self.slots[-1])
        self.n_nominal = sum(size > 1 for size in sizes)
        self.statistics, self.target_statistics = np.zeros((6, self.n)), np.zeros((6, 1))
        self.frequencies = np.zeros(self.n_features)
        """The weight of all the examples at n, and of those that set each indicator after it."""
        self.wild_columns: dict[int, float] = {}
        """For each column with wild cells, the total weight at which they are down to a tenth."""
        self._unscaled = frozen(np.zeros(self.n)), frozen(np.ones(self.n))

    @cached_property
    def scaling(self) -> Floats:
        """A row of centres and a row of factors. The factor 0 switches an attribute off."""
        flags = self.scale, self.constant, self.saw_sparse
        return choose_scaling(self.statistics, self.slots, *flags)

    def updated(self, examples: Examples, hide_wild: bool = False) -> tuple["Encoding", Examples]:
        """A new encoding that has also seen these examples, and the examples as it saw them.

        With ``hide_wild``, their wild cells have been emptied.
        """
        values, weights = examples.values, frozen(examples.weights)
        new = self.copy_for(examples.schema)
        add_rows(new.target_statistics, frozen(examples.targets[:, None]), weights)
        if not isinstance(values, np.ndarray):
            new.saw_sparse = True
            new.frequencies[self.n] += weights.sum()
            _pool_columns(new.statistics, _sparse_statistics(values, weights), 1.0)
            return new, examples
        add_rows(new.statistics, frozen(values), weights)
        if np.isnan(new.statistics[MISSING]).any():
            refuse_infinities(values, new.schema, values)
        if hide_wild and (wild := find_wild_cells(examples, new.statistics, self)):
            values, new.statistics = values.copy(), np.array(self.statistics)
            for j, rows in wild.items():
                warnings.warn(
                    f"Column {new.schema.names[j]!r} holds {values[rows[0], j]:g}, far from its "
                    f"other values, with an ordinary target. {len(rows)} cell(s) count as missing.",
                    stacklevel=2,
                )
                values[rows, j] = np.nan
                paid_by = max(self.wild_columns.get(j, 0.0), self.frequencies[self.n])
                new.wild_columns = new.wild_columns | {j: paid_by + 10 * weights[rows].sum()}
            add_rows(new.statistics, frozen(values), weights)
            examples = examples._replace(values=values)
        count_indicators(frozen(values), weights, new.slots, new.statistics, new.frequencies)
        return new, examples

    def without_wild_cells(self, values: Any) -> Any:
        """Later rows, with their wild cells emptied in the columns that had some in training."""
        if not self.wild_columns or not isinstance(values, np.ndarray):
            return values
        values = values.copy()
        for j in self.wild_columns:
            is_near = _is_near(values[:, j], *self.statistics[[LOW, HIGH], j])
            values[~is_near & np.isfinite(values[:, j]), j] = np.nan
        return values

    def pooled(self, other: "Encoding", schema: Schema, ratio: float) -> "Encoding":
        """The encoding of two sets of examples together, the other's weights times ``ratio``."""
        new = self.copy_for(schema)
        _pool_columns(new.statistics, other.statistics, ratio)
        _pool_columns(new.target_statistics, other.target_statistics, ratio)
        new.frequencies[new.places_of(other)] += ratio * other.frequencies
        new.saw_sparse |= other.saw_sparse
        new.wild_columns = other.wild_columns | self.wild_columns
        return new

    def table(self, values: Any, *, scaled: bool = True) -> EncodedTable:
        """The rows as kernels take them: ``scaled`` for weights, and otherwise for a model."""
        if isinstance(values, np.ndarray):
            cells = frozen(values), NO_INTS, NO_INTS, NO_FLOATS
        else:
            indices = frozen(values.indptr, np.int64), frozen(values.indices, np.int64)
            cells = frozen(np.empty((values.shape[0], 0))), *indices, frozen(values.data)
        centre, factor = frozen(self.scaling) if scaled else self._unscaled
        return EncodedTable(*cells, centre, factor, self.slots, float(self.constant or not scaled))

    def features(self, values: Any) -> tuple[Floats, Any]:
        """Φ in two parts: dense columns that end with the constant, and a sparse rest or None.

        The rest has a column for each feature in ``used``, and is zero under the dense ones.
        """
        dense, starts, positions, entries = _encode_rows(self.table(values))
        if len(entries) == 0:
            return dense, None
        rest = sparse.csr_array((entries, positions, starts), shape=(len(dense), self.n_features))
        return dense, rest[:, self.used()]

    def matrix(self, values: Any) -> Floats:
        """Φ as a dense matrix, with a column for each feature in ``used``."""
        dense, rest = self.features(values)
        matrix = np.zeros((len(dense), len(self.used()))) if rest is None else rest.toarray()
        matrix[:, self.n + 1 - dense.shape[1] : self.n + 1] = dense
        return matrix

    def used(self) -> Ints:
        """The places of the attributes, the constant, and the indicators that are ever set."""
        is_used = self.frequencies > 0
        is_used[: self.n] = True
        return is_used.nonzero()[0]

    def mean_squares(self) -> Floats:
        """The mean of each feature's square over the examples seen."""
        return mean_squares(self.statistics, self.frequencies, *self.scaling, float(self.constant))

    def inverse_mean_squares(self) -> Floats:
        """A step for each weight. A feature that is seldom on gets one that much larger."""
        squares = self.mean_squares()
        return np.divide(1, squares, out=np.zeros_like(squares), where=squares > 0)

    def places_of(self, other: "Encoding") -> Any:
        """Where each feature of ``other``, whose labels this one has too, stands here."""
        if other.schema is self.schema:
            return slice(None)
        places = list(range(self.n + 1))
        pairs = zip(self.schema.attributes, other.schema.attributes)
        for start, (mine, theirs) in zip(self.slots.tolist(), pairs):
            places.append(start)
            if mine.kind == "nominal":
                places.append(start + 1)
                places += [start + FIRST_LABEL + int(mine.codes[v]) for v in theirs.labels]
        return np.array(places)

    def to_model(self, weights: Floats, origin: float = 0.0, unit: float = 1.0) -> Floats:
        """Weights, for targets measured from ``origin`` in ``unit``, in the user's units."""
        model, mean = np.array(weights), self.statistics[MEAN]
        weights_to_model(model, self.scaling, self.slots, origin, unit, mean, self.frequencies)
        return model

    def widened(self, model: Floats, earlier: "Encoding") -> Floats:
        """A copy of an ``earlier`` encoding's model. A new label gets the effect of "unseen"."""
        sizes = np.diff(self.slots)
        unseen = model[earlier.slots[:-1] + (sizes > 1)]
        widened = np.concatenate([model[: self.n + 1], np.repeat(unseen, sizes)])
        widened[self.places_of(earlier)] = model
        return widened

    def terms(self) -> dict[str, int]:
        """The name and place of each number's slope and each label's indicator, in table order."""
        places = {}
        for j, attribute in enumerate(self.schema.attributes):
            if attribute.kind != "nominal":
                places[attribute.name] = j
                continue
            for place, label in enumerate(attribute.labels, self.slots[j] + FIRST_LABEL):
                places[f"{attribute.name} = {label!r}"] = place
        return places

    def copy_for(self, schema: Schema) -> "Encoding":
        """A copy that further examples may be added to, with room for the labels of ``schema``."""
        if schema is self.schema:
            new = object.__new__(Encoding)
            new.__dict__ = self.__dict__.copy()
            new.__dict__.pop("scaling", None)
            new.frequencies = self.frequencies.copy()
        else:
            new = Encoding(schema, scale=self.scale, constant=self.constant)
            new.frequencies[new.places_of(self)] = self.frequencies
            new.saw_sparse, new.wild_columns = self.saw_sparse, self.wild_columns
        new.statistics, new.target_statistics = (
            self.statistics.copy(),
            self.target_statistics.copy(),
        )
        return new


def find_wild_cells(examples: Examples, statistics: Floats, earlier: Encoding) -> dict[int, Ints]:
    """For each column that has any, the rows of the few cells that are far from all the others.

    One 99999 among ordinary numbers, with an ordinary target, would force the column's slope to
    zero. If its target is extraordinary too, the cell may well be true, and is left alone.
    ``statistics`` include these examples, and ``earlier`` has seen the stream before them.
    """
    values, targets, weights = examples.values, examples.targets, examples.weights
    if len(targets) < FEW_ROWS:
        return _wild_by_the_stream(examples, earlier)
    # The ordinary range starts as the middle four fifths of a sample. Gaps are sorted to the end.
    sample = np.sort(values[:: 1 + len(values) // 500], axis=0)
    n_known, columns = np.count_nonzero(~np.isnan(sample), axis=0), np.arange(values.shape[1])
    lows, highs = sample[n_known // 10, columns], sample[n_known - 1 - n_known // 10, columns]
    is_suspect = (lows < highs) & ~_is_near(statistics[[LOW, HIGH]], lows, highs).all(axis=0)
    wild: dict[int, Ints] = {}
    for j in np.flatnonzero(is_suspect).tolist():
        if examples.schema.attributes[j].kind != "continuous":
            continue
        column, ends, grown = values[:, j], None, (lows[j], highs[j])
        seen = earlier.statistics[[LOW, HIGH], j] if earlier.statistics[WEIGHT, j] else NO_FLOATS
        while grown != ends:  # It takes in all that is near it, until it grows no more.
            ends, near = grown, np.append(column[_is_near(column, *grown)], seen)
            grown = near.min(), near.max()
        is_wild = (column < grown[0]) | (column > grown[1])
        others = targets[~is_wild]
        is_ordinary = _is_near(targets[is_wild], others.min(), others.max(), gap=1).all()
        if is_ordinary and 0 < weights[is_wild].sum() <= 0.1 * weights.sum():
            wild[j] = np.flatnonzero(is_wild)
    return wild


def _wild_by_the_stream(examples: Examples, earlier: Encoding) -> dict[int, Ints]:
    """A few rows are judged by those before. A dozen far cells in a row are a change of scale."""
    values = frozen(examples.values)
    wild: dict[int, Ints] = {}
    if has_far_cell(values, earlier.statistics):
        low, high = earlier.target_statistics[[LOW, HIGH], 0]
        for j, attribute in enumerate(examples.schema.attributes):
            column, seen = values[:, [j]], earlier.statistics[:, [j]]
            rows = np.flatnonzero([has_far_cell(frozen([cell]), seen) for cell in column])
            is_rare = earlier.wild_columns.get(j, 0.0) < earlier.frequencies[earlier.n] + 100
            is_ordinary = _is_near(examples.targets[rows], low, high, gap=1).all()
            if len(rows) and is_rare and is_ordinary and attribute.kind == "continuous":
                wild[j] = rows
    return wild


@kernel
def has_far_cell(values: Floats, statistics: Floats) -> bool:
    """Whether a cell lies far enough beyond the ``statistics`` of its column to be wild."""
    for j in range(values.shape[1]):
        low, high = statistics[LOW, j], statistics[HIGH, j]
        if statistics[WEIGHT, j] >= FEW_ROWS and varies(low, high):
            for cell in values[:, j]:
                if max(low - cell, cell - high) > WILD_GAP * (high - low):
                    return True
    return False


def _is_near(values: Floats, low: Any, high: Any, gap: float = WILD_GAP) -> Any:
    return (values >= low - gap * (high - low)) & (values <= high + gap * (high - low))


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
    """Summarise the columns of a matrix, safely at any magnitude.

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
    """Update the ``statistics`` of the columns with further examples.

    An infinite cell makes its column's ``MISSING`` weight NaN.
    """
    count, width = values.shape
    room = np.empty((6, width))
    low, high, shrink, weight, first, second = room[0], room[1], room[2], room[3], room[4], room[5]
    # A block is read twice while it is in the cache: for its range, then for sums in units of
    # that range, where squares can neither overflow nor vanish. Taking four rows at a time saves
    # most of the stores. The last row fills up the last four, with no weight.
    for start in range(0, count, BLOCK_ROWS):
        stop, block_weight = min(start + BLOCK_ROWS, count), 0.0
        last = stop - 1
        for j in range(width):
            low[j], high[j], weight[j], first[j], second[j] = np.inf, -np.inf, 0.0, 0.0, 0.0
        for i in range(start, stop, 4):
            for j in range(width):
                least, most = low[j], high[j]
                for k in range(4):
                    value = values[np.uint64(min(i + k, last)), j]
                    least, most = value if value < least else least, value if value > most else most
                low[j], high[j] = least, most
        for j in range(width):
            shrink[j] = 1.0 / (high[j] - low[j]) if high[j] - low[j] > 1e-300 else 0.0
        for i in range(start, stop, 4):
            w_1 = weights[i + 1] if i + 1 < stop else 0.0
            w_2 = weights[i + 2] if i + 2 < stop else 0.0
            shares = weights[i], w_1, w_2, weights[i + 3] if i + 3 < stop else 0.0
            block_weight += sum(shares)
            for j in range(width):
                total, sum_1, sum_2 = weight[j], first[j], second[j]
                for k in range(4):
                    position = (values[np.uint64(min(i + k, last)), j] - low[j]) * shrink[j]
                    share = shares[k] if position == position else 0.0
                    position = position if position == position else 0.0
                    total, sum_1 = total + share, sum_1 + share * position
                    sum_2 += share * position * position
                weight[j], first[j], second[j] = total, sum_1, sum_2
        for j in range(width):
            is_infinite = low[j] == -np.inf or high[j] == np.inf
            statistics[MISSING, j] += np.nan if is_infinite else block_weight - weight[j]
            if weight[j] > 0:
                centre, span = first[j] / weight[j], high[j] - low[j]
                spread = span * np.sqrt(max(second[j] / weight[j] - centre * centre, 0.0))
                _pool(statistics, j, (weight[j], low[j] + centre * span, spread, low[j], high[j]))


def _sparse_statistics(values: Any, weights: Floats) -> Floats:
    (count, width), columns, total = values.shape, values.indices, weights.sum()
    statistics = np.zeros((6, width))
    is_full = np.bincount(columns, minlength=width) == count  # The others hold a zero.
    statistics[WEIGHT], statistics[LOW, is_full], statistics[HIGH, is_full] = total, np.inf, -np.inf
    np.minimum.at(statistics[LOW], columns, values.data)
    np.maximum.at(statistics[HIGH], columns, values.data)
    unit = np.maximum(np.abs(statistics[[LOW, HIGH]]).max(axis=0), 1e-300)
    squares = sparse.csr_array(
        ((values.data / unit[columns]) ** 2, columns, values.indptr), shape=values.shape
    )
    statistics[MEAN] = weights / total @ values
    variance = weights / total @ squares - (statistics[MEAN] / unit) ** 2
    statistics[DEVIATION] = unit * np.sqrt(np.maximum(variance, 0))
    return statistics


@subroutine
def _pool(statistics: Floats, j: int, other: tuple[float, float, float, float, float]) -> None:
    """Pool the statistics of column j with those of another set of examples."""
    (weight, mean, deviation, low, high), before = other, statistics[WEIGHT, j]
    old, new = before / (before + weight), weight / (before + weight)
    gap = mean - statistics[MEAN, j]
    unit = max(statistics[DEVIATION, j], deviation, abs(gap), 1e-300)  # so that no square overflows
    within = old * (statistics[DEVIATION, j] / unit) ** 2 + new * (deviation / unit) ** 2
    statistics[WEIGHT, j] += weight
    statistics[MEAN, j] += new * gap
    statistics[DEVIATION, j] = unit * np.sqrt(within + old * new * (gap / unit) ** 2)
    statistics[LOW, j] = min(low, statistics[LOW, j]) if before > 0 else low
    statistics[HIGH, j] = max(high, statistics[HIGH, j]) if before > 0 else high


@kernel
def _pool_columns(statistics: Floats, other: Floats, ratio: float) -> None:
    for j in range(statistics.shape[1]):
        weight, mean, deviation, low, high, missing = other[:, j]
        statistics[MISSING, j] += ratio * missing
        if weight > 0:
            _pool(statistics, j, (ratio * weight, mean, deviation, low, high))


@kernel
def count_indicators(
    values: Floats, weights: Floats, slots: Ints, statistics: Floats, frequencies: Floats
) -> None:
    """Add the examples to the frequencies of an encoding whose ``statistics`` include them."""
    n, total = values.shape[1], 0.0
    has_labels = slots[n] - slots[0] > n
    for i in range(len(values)):
        total += weights[i]
        for j in range(n if has_labels else 0):
            place = indicator(values[i, j], slots, j)
            if place >= 0:
                frequencies[place] += weights[i]
    frequencies[n] += total
    for j in range(n):
        frequencies[slots[j]] = statistics[MISSING, j]


@kernel
def choose_scaling(
    statistics: Floats, slots: Ints, scale: bool, constant: bool, is_sparse: bool
) -> Floats:
    """A row of centres and a row of factors. The factor 0 switches an attribute off."""
    scaling, centred = np.zeros((2, statistics.shape[1])), constant and not is_sparse
    for j in range(statistics.shape[1]):
        low, high = statistics[LOW, j], statistics[HIGH, j]
        size = statistics[DEVIATION, j] if centred else max(abs(low), abs(high))
        if slots[j + 1] - slots[j] > 1:
            continue
        if not scale:
            scaling[1, j] = 1.0
            continue
        scaling[0, j] = statistics[MEAN, j] if centred else 0.0
        if size > 1e-300 and (varies(low, high) or not constant):
            scaling[1, j] = 1.0 / size
    return scaling


@subroutine
def target_scaling(statistics: Floats, standardise: bool, raw: bool) -> tuple[float, float]:
    """The origin and the unit of the targets. Unless they are ``raw``, no square overflows."""
    if standardise:
        return statistics[MEAN, 0], statistics[DEVIATION, 0] or 1.0
    return 0.0, 1.0 if raw else max(-statistics[LOW, 0], statistics[HIGH, 0]) or 1.0


@kernel
def mean_squares(
    statistics: Floats, frequencies: Floats, centre: Floats, factor: Floats, constant: float
) -> Floats:
    """The mean of each feature's square over the examples seen."""
    n, squares = len(centre), np.empty(len(frequencies))
    for j in range(len(squares)):
        squares[j] = frequencies[j] / frequencies[n]
    for j in range(n):
        spread, offset = statistics[DEVIATION, j], statistics[MEAN, j] - centre[j]
        share = statistics[WEIGHT, j] / frequencies[n]
        squares[j] = share * ((spread * factor[j]) ** 2 + (offset * factor[j]) ** 2)
    squares[n] = constant
    return squares


@kernel(sums=True)
def _encode_rows(table: EncodedTable) -> tuple[Floats, Ints, Ints, Floats]:
    """The dense features and the constant, then the other features in compressed sparse rows."""
    (count, width), phi = table.values.shape, new_feature_vector(table)
    dense, starts, used = np.empty((count, width + 1)), np.zeros(count + 1, np.int64), 0
    most = count * width + len(table.entries)
    positions, entries = np.empty(most, np.int64), np.empty(most)
    for i in range(count):
        encode_row(table, i, phi)
        for j in range(width):
            dense[i, j] = phi.dense[j]
        dense[i, width] = table.constant
        for k in range(width == 0, phi.n_sparse[0]):  # without the constant
            positions[used], entries[used] = phi.positions[k], phi.entries[k]
            used += 1
        starts[i + 1] = used
    return dense, starts, positions[:used], entries[:used]


@kernel
def model_to_weights(w: Floats, scaling: Floats, slots: Ints, origin: float, unit: float) -> None:
    """The inverse of ``weights_to_model``."""
    centre, factor, n = scaling[0], scaling[1], scaling.shape[1]
    for j in range(n):
        w[n] += w[j] * centre[j]
        w[slots[j]] -= w[j] * centre[j]
        w[j] = w[j] / factor[j] if factor[j] > 0 else w[j]
    w[n] -= origin
    for j in range(len(w)):
        w[j] /= unit


@kernel
def weights_to_model(
    w: Floats, scaling: Floats, slots: Ints, origin: float, unit: float, mean: Floats, seen: Floats
) -> None:
    """Change to the user's units. What was never ``seen`` gets its attribute's mean effect."""
    centre, factor, n = scaling[0], scaling[1], scaling.shape[1]
    for j in range(len(w)):
        w[j] *= unit
    w[n] += origin
    for j in range(n):
        missing, slope = slots[j], w[j] * factor[j]
        w[j] = slope
        w[n] -= slope * centre[j]
        w[missing] += slope * centre[j]
        mean_effect = slope * mean[j]
        if slots[j + 1] - missing > 1:
            for place in range(missing, slots[j + 1]):
                mean_effect += w[place] * (seen[place] / seen[n])
            w[missing + 1] = mean_effect
        if seen[missing] == 0:
            w[missing] = mean_effect
