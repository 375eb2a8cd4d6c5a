"""Overlapping grids of tiles, and the numbers of the tiles that an example falls in."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.estimator import check_memory
from approx_lib.core.features import Features
from approx_lib.parametric.axes import Axes

Group = tuple[int, ...]
# A value on the border of two tiles belongs to the upper one, however it was rounded.
NUDGE = 1e-9
# Multiples of these fall as evenly as any can, modulo 1.
EVEN_TURNS = ((5**0.5 - 1) / 2, 2**0.5 - 1)


class Tilings:
    """``n_tilings`` shifted grids over each group of columns.

    An axis with m intervals has m + 2 coordinates: the shift exposes one more, and the last is for
    a missing value. A nominal axis has one for unseen labels, one per label, and one for missing.
    Tiles are numbered from 0: by group, by tiling, then with the last coordinate changing fastest.
    """

    def __init__(
        self,
        axes: Axes,
        groups: Sequence[Group],
        intervals: Sequence[Sequence[int]],
        n_tilings: int,
        offsets: Any,
        table_size: int | None,
        hashing: str,
    ) -> None:
        self.axes, self.hashing = axes, hashing if table_size else None
        self.n_active = len(groups) * n_tilings
        check_memory(
            64 * n_tilings * sum(map(len, groups)), "The tilings", "Lower n_tilings, or the groups."
        )
        bases, strides, self.n_tiles = [], [], 0
        for counts in intervals:
            sizes = [count + 2 for count in counts]
            strides += [math.prod(sizes[k + 1 :]) for k in range(len(sizes))]
            bases += [self.n_tiles + tiling * math.prod(sizes) for tiling in range(n_tilings)]
            self.n_tiles += n_tilings * math.prod(sizes)
        self.width = int(table_size or self.n_tiles)
        check_memory(
            8 * self.width,
            f"A table of about 10^{math.log10(self.width):.0f} tiles",
            "Set a smaller table_size, use fewer intervals, or tile fewer columns in each group.",
        )
        if self.n_tiles >= 2**62:
            bases, strides = self._shortened(bases), self._shortened(strides)
        columns = [j for group in groups for j in group]
        first_tiles = np.array(bases, dtype=np.int64).reshape(len(groups), n_tilings)
        ends = np.cumsum([len(group) for group in groups])
        counts = [count for group in intervals for count in group]
        facts = [columns, counts, strides, axes.n_knots[columns] == 0]
        shifts = _offsets(offsets, groups, n_tilings, len(axes.n_knots))
        self.arrays = np.array(facts, dtype=np.int64).T.copy(), shifts, ends, first_tiles

    def tiles(self, positions: Floats) -> Ints:
        """The set I(x) of (13.32) for each row, hashed if there is a table size."""
        out = np.empty((len(positions), self.n_active), np.int64)
        find_tiles(positions, *self.arrays, out)
        if self.hashing:
            _hash_tiles(out.reshape(-1), self.width, self.hashing == "mix")
        return out

    def features(self, positions: Floats) -> Features:
        """The features (13.32) of each row. Tiles that share a weight add up."""
        tiles, count = self.tiles(positions).ravel(), len(positions)
        starts, entries = np.arange(0, len(tiles) + 1, self.n_active), np.empty(len(tiles))
        entries.fill(1.0)
        if self.hashing:
            owners = np.full(4 << self.n_active.bit_length(), -1)
            _merge_repeats(tiles, entries, self.n_active, owners)
        return Features(np.empty((count, 0)), starts, tiles, entries)

    def _shortened(self, numbers: list[int]) -> list[int]:
        """Stand-ins for tile numbers too long for 64 bits; (13.46) gives the same remainders."""
        modulus = self.width if self.hashing == "modulo" else 2**47 - 115  # a prime
        return [number % modulus for number in numbers]


def _offsets(offsets: Any, groups: Sequence[Group], n_tilings: int, width: int) -> Floats:
    """The shift of each axis of each group (rows) in each tiling (columns), in tile widths."""
    if isinstance(offsets, str):
        orders = [np.arange(n_tilings)]
        for k in range(max(map(len, groups)) - 1):
            if offsets == "diagonal":
                orders.append(orders[0])
            elif k < len(EVEN_TURNS):
                orders.append((orders[0] * EVEN_TURNS[k] % 1).argsort().argsort())
            else:
                orders.append(np.random.RandomState(k).permutation(n_tilings))
        return np.array([order for group in groups for order in orders[: len(group)]]) / n_tilings
    shifts = np.asarray(offsets, dtype=np.float64)
    if shifts.shape != (n_tilings, width) or not ((shifts >= 0) & (shifts < 1)).all():
        raise ValueError(
            f"offsets must have a row for each of the {n_tilings} tilings and a column for each of "
            f"the {width} columns, and hold fractions of a tile, from 0 to just under 1."
        )
    return shifts.T[[j for group in groups for j in group]].copy()


@kernel
def find_tiles(
    positions: Floats, facts: Ints, offsets: Floats, ends: Ints, bases: Ints, out: Ints
) -> None:
    """Number each row's tile in each tiling.

    The axes of group g end at ``ends[g]``. Each has its ``facts``: its column, number of intervals
    and stride, and whether it is nominal. ``bases`` holds the first number of each tiling.
    """
    n_tilings = bases.shape[1]
    for i in range(len(positions)):
        axis = 0
        for group in range(len(ends)):
            tiles = out[i, group * n_tilings : (group + 1) * n_tilings]
            for tiling in range(n_tilings):
                tiles[tiling] = bases[group, tiling]
            while axis < ends[group]:
                place, count, stride = positions[i, facts[axis, 0]], facts[axis, 1], facts[axis, 2]
                if place != place:
                    place = count + 1.0
                elif not facts[axis, 3]:
                    place = min(place * count + NUDGE, count * (1 - NUDGE))
                # The coordinate is ⌊place + offset⌋, which is ⌊place⌋ or one more.
                whole = int(place)
                to_next, lower = whole + 1 - place, whole * stride
                for tiling in range(n_tilings):
                    tiles[tiling] += lower + (stride if offsets[axis, tiling] >= to_next else 0)
                axis += 1


@kernel(inline=True)
def mix(number: Any) -> int:
    """Scramble a whole number into 32 bits, each of which depends on all of its own."""
    # Factors below 2³¹ keep every product within 64 bits.
    bits = ((number & 0xFFFFFFFF) ^ ((number >> 32) * 0x2C1B3C6D)) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD + 1) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return bits ^ (bits >> 15)


@kernel
def _hash_tiles(tiles: Ints, size: int, mixed: bool) -> None:
    """Replace each logical number by a physical one: by (13.46), or by mixing its bits."""
    for k in range(len(tiles)):
        tiles[k] = (mix(tiles[k]) * size) >> 32 if mixed else tiles[k] % size


@kernel
def _merge_repeats(tiles: Ints, entries: Floats, n_active: int, owners: Ints) -> None:
    """Give a weight that a row hits twice one entry of 2, so that the row's ‖φ‖² is right."""
    mask = len(owners) - 1
    for start in range(0, len(tiles), n_active):
        for k in range(start, start + n_active):
            slot = tiles[k] & mask
            while owners[slot] >= start and tiles[owners[slot]] != tiles[k]:
                slot = (slot + 1) & mask
            if owners[slot] >= start:
                entries[owners[slot]] += 1.0
                entries[k] = 0.0
            else:
                owners[slot] = k


@kernel(sums=True)
def add_active_weights(tiles: Ints, weights: Floats, start: float, out: Floats) -> None:
    """The hypothesis (13.29) for binary features (13.32): the sum of the active weights."""
    for i in range(len(tiles)):
        total = 0.0
        for k in range(tiles.shape[1]):
            total += weights[tiles[i, k]]
        out[i] = start + total
