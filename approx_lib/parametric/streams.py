"""What a rule needs for a stream: a sample to replay, and a single row made ready in one call."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.encoding import (
    MEAN,
    EncodedTable,
    TrainingSet,
    add_rows,
    choose_scaling,
    count_indicators,
    model_to_weights,
    target_scaling,
    weights_to_model,
)
from approx_lib.core.folds import hash_integer
from approx_lib.parametric.step_control import automatic_gain

MEMORY_ROWS, MEMORY_CELLS = 16_384, 2**22
# Each new example of a stream is followed by this many earlier ones.
REPLAYS = 4
# A slope that was learnt on the narrow range of a few rows would be huge on the full range. Until
# a stream is this long, rescaling keeps the standardised weights, and from then on the predictions.
YOUNG_ROWS = 30


@subroutine
def _is_admitted(position: Any, size: int, n_offered: int) -> Any:
    """Whether a row of the stream joins the sample. The same share does as of the rows before."""
    return hash_integer(position) / 2**32 * n_offered <= size


@kernel
def replayed(size: int, n_offered: int, n_seen: int, n_new: int, n_features: int) -> Ints:
    """The places in the sample of the rows that are to follow ``n_new`` new ones."""
    # The sample stands only for the rows that it was drawn from, and not for those of ``fit``.
    # With fewer than twenty rows of room for a feature, replaying it would teach its noise.
    trust = n_offered / n_seen * (min(1, size / (20 * n_features)) if n_offered > size else 1)
    seed = hash_integer(n_seen) << 16
    count = min(int(REPLAYS * trust * n_new + hash_integer(seed) / 2**32), MEMORY_ROWS)
    places = np.empty(count, np.int64)
    for k in range(count):
        places[k] = hash_integer(seed + 1 + k) % size
    return places


class ReplayMemory(NamedTuple):
    """An even sample of a stream. Going over it again keeps a sorted stream's start in mind.

    The sample is the first ``size`` rows of ``values`` and of ``labels``, which holds targets and
    weights. New rows are written beyond them, so an earlier memory stays as it was.
    """

    values: Any = np.empty((0, 0))
    labels: Floats = np.empty((0, 2))
    size: int = 0
    n_offered: int = 0

    def extended(self, values: Any, labels: Floats) -> "ReplayMemory":
        """A memory that has also been offered these rows."""
        is_dense = isinstance(values, np.ndarray)
        if is_dense != isinstance(self.values, np.ndarray):  # The two forms share no sample.
            self = ReplayMemory(values[:0])
        n_offered = self.n_offered + len(labels)
        chosen = _is_admitted(np.arange(self.n_offered, n_offered), self.size, self.n_offered)
        values, labels, size = values[chosen], labels[chosen], self.size + int(chosen.sum())
        if size < len(self.labels) and self.labels.flags.writeable:
            self.values[self.size : size], self.labels[self.size : size] = values, labels
            return ReplayMemory(self.values, self.labels, size, n_offered)
        if self.size:
            parts = self.values[: self.size], values
            values = np.vstack(parts) if is_dense else sparse.vstack(parts, "csr")
            labels = np.vstack([self.labels[: self.size], labels])
        limit = min(MEMORY_ROWS, 8 + MEMORY_CELLS * size // (1 + values.size))
        if size >= limit:  # Letting an eighth go makes room for many rows to come.
            kept = np.random.default_rng(n_offered).permutation(size)[: limit - limit // 8]
            values, labels, size = values[kept], labels[kept], len(kept)
        if is_dense:
            room = ((0, min(1 + size, limit - size)), (0, 0))
            values, labels = np.ascontiguousarray(np.pad(values, room)), np.pad(labels, room)
        return ReplayMemory(values, labels, size, n_offered)


class SingleRow(NamedTuple):
    """One dense example, and all that a kernel needs to learn it as a chunk would be learnt.

    Preparing a chunk takes Python a hundred times as long as the rule takes over one row.
    """

    values: Floats
    target: float
    weight: float
    model: Floats
    # The encoding. The kernel brings its first three arrays up to date, as it does the model.
    statistics: Floats
    target_statistics: Floats
    frequencies: Floats
    slots: Ints
    scale: bool
    constant: bool
    saw_sparse: bool
    # The memory, which has room for a row unless nothing is to be replayed.
    earlier_values: Floats
    earlier_labels: Floats
    size: int
    n_offered: int
    n_seen: int
    is_young: bool


@subroutine
def _scaling(row: SingleRow, raw_targets: bool) -> tuple[Floats, float, float]:
    origin, unit = target_scaling(row.target_statistics, row.scale and row.constant, raw_targets)
    columns = choose_scaling(row.statistics, row.slots, row.scale, row.constant, row.saw_sparse)
    return columns, origin, unit


@subroutine
def open_row(row: SingleRow, raw_targets: bool) -> tuple[TrainingSet, float, int]:
    """Bring the scaling and the sample up to date, and turn ``row.model`` into weights.

    Returns the row followed by those to replay, the automatic gain, and the size of the sample.
    """
    n, weight, size = row.values.shape[1], np.full(1, row.weight), row.size
    if row.is_young:
        scaling, origin, unit = _scaling(row, raw_targets)
        model_to_weights(row.model, scaling, row.slots, origin, unit)
    add_rows(row.statistics, row.values, weight)
    add_rows(row.target_statistics, np.full((1, 1), row.target), weight)
    count_indicators(row.values, weight, row.slots, row.statistics, row.frequencies)
    scaling, origin, unit = _scaling(row, raw_targets)
    if not row.is_young:
        model_to_weights(row.model, scaling, row.slots, origin, unit)
    if size < len(row.earlier_labels) and _is_admitted(row.n_offered, size, row.n_offered):
        for j in range(n):
            row.earlier_values[size, j] = row.values[0, j]
        row.earlier_labels[size, 0], row.earlier_labels[size, 1] = row.target, row.weight
        size += 1
    places = replayed(size, row.n_offered + 1, row.n_seen, 1 if size else 0, n + 1)
    values, labels = np.empty((1 + len(places), n)), np.empty((2, 1 + len(places)))
    for i in range(len(values)):
        cells = row.earlier_values[places[i - 1]] if i else row.values[0]
        target = row.earlier_labels[places[i - 1], 0] if i else row.target
        labels[0, i] = (target - origin) / unit
        labels[1, i] = row.earlier_labels[places[i - 1], 1] if i else row.weight
        for j in range(n):
            values[i, j] = cells[j]
    no_ints, constant = places[:0], 1.0 if row.constant else 0.0
    table = EncodedTable(
        values, no_ints, no_ints, weight[:0], scaling[0], scaling[1], row.slots, constant
    )
    gain = automatic_gain(1 + n, row.n_seen) * row.n_seen / row.frequencies[n]
    return TrainingSet(table, labels[0], labels[1]), gain, size


@subroutine
def close_row(row: SingleRow, raw_targets: bool) -> None:
    """Turn the weights that ``open_row`` left in ``row.model`` back into the user's units."""
    (scaling, origin, unit), mean = _scaling(row, raw_targets), row.statistics[MEAN]
    weights_to_model(row.model, scaling, row.slots, origin, unit, mean, row.frequencies)
