"""CMAC on a stream: one example in one call, and a sample from which to lay the grids again."""

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.examples import Examples
from approx_lib.core.features import Features
from approx_lib.parametric.axes import place_values
from approx_lib.parametric.tiling import find_tiles, mix
from approx_lib.parametric.update import PLAIN, learn_example

CAPACITY = 16_384
STRAY_SHARE = 0.1


class Reservoir:
    """An even sample of the rows so far, and the counts that tell when grids are out of date."""

    def __init__(self, width: int) -> None:
        self.rows = np.empty((0, width + 2))
        self.seen = self.seen_when_laid = self.strays = 0

    def is_due(self, count: int, strays: int) -> bool:
        """Whether ``count`` more rows double a young stream, or too many have missed the grids."""
        laid = self.seen_when_laid
        doubled = laid < CAPACITY and self.seen + count >= min(2 * laid, CAPACITY)
        return doubled or self.strays + strays > STRAY_SHARE * laid

    def add(self, values: Floats, targets: Floats, weights: Floats, strays: int) -> None:
        """Offer rows to the sample."""
        count = len(targets)
        if len(self.rows) < min(self.seen + count, CAPACITY):
            size = min(2 * (self.seen + count), CAPACITY)
            self.rows = np.pad(self.rows, ((0, size - len(self.rows)), (0, 0)))
        elif not self.rows.flags.writeable:
            self.rows = self.rows.copy()
        _offer(self.rows, self.seen, values, frozen(targets), frozen(weights))
        self.seen, self.strays = self.seen + count, self.strays + strays

    def renewed(self, examples: Examples) -> tuple["Reservoir", Examples]:
        """A copy that has also been offered ``examples`` and counts afresh, and its sample."""
        new = Reservoir(0)
        new.rows, new.seen = self.rows.copy(), self.seen
        new.add(examples.values, examples.targets, examples.weights, 0)
        new.seen_when_laid, kept = new.seen, new.rows[: new.seen]
        parts = (frozen(part.copy()) for part in (kept[:, :-2], kept[:, -2], kept[:, -1]))
        return new, Examples(examples.schema, *parts)


@kernel
def _offer(rows: Floats, seen: int, values: Floats, targets: Floats, weights: Floats) -> None:
    """Once the sample is full, the t-th row replaces a random one with probability size / t."""
    width = values.shape[1]
    for i in range(len(values)):
        t = seen + i
        slot = t if t < len(rows) else int(mix(t) / 2**32 * (t + 1))
        if slot < len(rows):
            for j in range(width):
                rows[slot, j] = values[i, j]
            rows[slot, width], rows[slot, width + 1] = targets[i], weights[i]


@kernel(sums=True)
def learn_tiled_row(
    row: Floats,
    knots: Floats,
    levels: Floats,
    n_knots: Ints,
    label_starts: Ints,
    label_numbers: Floats,
    facts: Ints,
    offsets: Floats,
    ends: Ints,
    bases: Ints,
    target: float,
    weights: Floats,
    step: float,
) -> float:
    """Place one row, find its tiles and update their weights (13.17); returns the error."""
    positions, tiles = np.empty(row.shape), np.empty((1, bases.size), np.int64)
    place_values(row, knots, levels, n_knots, label_starts, label_numbers, positions)
    find_tiles(positions, facts, offsets, ends, bases, tiles)
    starts = np.zeros(2, np.int64)
    starts[1] = bases.size
    features = Features(np.empty((1, 0)), starts, tiles[0], np.ones(bases.size))
    return learn_example(features, 0, 0, target, weights, weights, step, PLAIN)[0]
