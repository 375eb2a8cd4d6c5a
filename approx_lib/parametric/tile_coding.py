"""Tile coding: overlapping grids of tiles, and the tiles that an example falls in."""

import math
from collections.abc import Mapping
from dataclasses import KW_ONLY, dataclass
from itertools import combinations
from typing import Any, Self

import numpy as np
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.base import TransformerMixin

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.estimator import (
    TableEstimator,
    atomic,
    check_choice,
    check_memory,
    check_number,
)
from approx_lib.core.folds import hash_integer
from approx_lib.core.work import blocks
from approx_lib.parametric.cmac_defaults import (
    MOST_TOGETHER,
    Group,
    automatic_intervals,
    groups_by_shape,
    spread_offsets,
)
from approx_lib.parametric.unit_axes import Axes, column_number, lay_axes

BLOCK_TILES = 50_000
NUDGE = 1e-9
"""A value on the border of two tiles belongs to the upper one, however it was rounded."""


def tile_features(tiles: Ints, n_tiles: int) -> Any:
    """(13.32): φ′ᵢ is 1 if i is in I(x), a row of ``tiles``, and otherwise 0."""
    starts = np.arange(0, tiles.size + 1, tiles.shape[1], dtype=tiles.dtype)
    return sparse.csr_array((np.ones(tiles.size), tiles.ravel(), starts), (len(tiles), n_tiles))


def modulo_hash(i: Ints, size: int) -> Ints:
    """(13.46): tile i has the weight j = i mod n″."""
    return i % size


def mixing_hash(i: Ints, size: int) -> Ints:
    """(13.46′): the bits of i are scrambled first, so that no coordinate is lost."""
    return modulo_hash(hash_integer(i), size)


@kernel
def _find_tiles(phi: Floats, layout: Ints, offsets: Floats, first_tiles: Ints, out: Ints) -> None:
    """Write I(x) for each row to ``out``, which is indexed by row, group and tiling."""
    for i in range(len(phi)):
        for group in range(out.shape[1]):
            for tiling in range(out.shape[2]):
                out[i, group, tiling] = first_tiles[group, tiling]
        for axis in range(len(layout)):
            group, j, m = layout[axis, 0], layout[axis, 1], layout[axis, 2]
            stride, is_nominal, place = layout[axis, 3], layout[axis, 4], phi[i, j]
            if np.isnan(place):
                place = m + 1.0
            elif not is_nominal:
                place = min(m * place + NUDGE, m * (1 - NUDGE))
            # The coordinate q = ⌊mφ + offset⌋ is ⌊mφ⌋ or one more.
            whole = int(place)
            to_next, lower = whole + 1 - place, whole * stride
            for tiling in range(out.shape[2]):
                out[i, group, tiling] += lower + (stride if offsets[axis, tiling] >= to_next else 0)


class Tilings:
    """Shifted grids over each group of columns. ``offsets`` has a row for each axis of each group.

    An axis with m intervals has m + 2 coordinates: the shift exposes one more, and the last is for
    a missing value. A nominal axis has one for unseen labels, one per label, and one for missing.
    Tiles are numbered from 0: by group, by tiling, then with the last coordinate changing fastest.
    """

    def __init__(
        self,
        axes: Axes,
        groups: list[Group],
        intervals: list[list[int]],
        offsets: Floats,
        table_size: int | None,
        hashing: str,
    ) -> None:
        self.axes, self.groups, self.intervals, self.offsets = axes, groups, intervals, offsets
        self.hash = {"mix": mixing_hash, "modulo": modulo_hash}[hashing] if table_size else None
        # Hashed grids may be too large to number in 64 bits. Remainders then stand in for their
        # strides: those of (13.46) itself, or those of a large prime.
        modulus = int(table_size) if table_size and hashing == "modulo" else 2**47 - 115
        layout, first_tiles, self.n_tiles = [], [], 0
        for g, (group, counts) in enumerate(zip(groups, intervals)):
            sizes = [m + 2 for m in counts]
            for k, (j, m) in enumerate(zip(group, counts)):
                layout.append([g, j, m, math.prod(sizes[k + 1 :]) % modulus, axes.is_nominal[j]])
            for _ in range(offsets.shape[1]):
                first_tiles.append(self.n_tiles % modulus)
                self.n_tiles += math.prod(sizes)
        self.n_active, self.n_weights = len(first_tiles), int(table_size or self.n_tiles)
        check_memory(
            8 * self.n_weights,
            f"A table of about 10^{math.log10(self.n_weights):.0f} tiles",
            "Set a smaller table_size, use fewer intervals, or tile fewer columns in each group.",
        )
        self.layout = np.array(layout, np.int64)
        self.first_tiles = np.array(first_tiles, np.int64).reshape(len(groups), -1)

    def active(self, phi: Floats) -> Ints:
        """The set I(x) for each row of positions, hashed if there is a table size."""
        out = np.empty((len(phi), *self.first_tiles.shape), np.int64)
        _find_tiles(phi, self.layout, self.offsets, self.first_tiles, out)
        tiles = out.reshape(len(phi), self.n_active)
        return self.hash(tiles, self.n_weights) if self.hash else tiles

    def fill_unseen_labels(self, w: Floats, phi: Floats) -> None:
        """Give the tiles of each label that ``phi`` lacks the mean weights of those that it has."""
        for group, counts, first in zip(self.groups, self.intervals, self.first_tiles[:, 0]):
            shape = self.offsets.shape[1], *(m + 2 for m in counts)
            for k in np.flatnonzero(self.axes.is_nominal[list(group)]):
                grids = w[first : first + math.prod(shape)].reshape(shape).swapaxes(k + 1, -1)
                labels = np.nan_to_num(phi[:, group[k]], nan=counts[k] + 1).astype(np.int64)
                shares = np.bincount(labels, minlength=counts[k] + 2) / len(labels)
                grids[..., shares == 0] = (grids @ shares)[..., None]

    def blocks(self, n_rows: int) -> list[slice]:
        """Runs of rows whose active tiles fit in the processor's cache."""
        return blocks(n_rows, BLOCK_TILES // self.n_active)


class TiledEstimator(TableEstimator):
    """Turns the parameters that describe tilings into ``Tilings``."""

    n_tilings: int
    intervals: Any
    groups: Any
    ranges: Any
    spacing: str
    offsets: Any
    table_size: int | None
    hashing: str

    def active_tiles(self, X: Any) -> Ints:
        """The set I(x) of (13.32) for each row: one tile for each tiling of each group."""
        values, tilings = self._read(X), self._tilings
        size = len(values) * tilings.n_active
        check_memory(12 * size, "The active tiles", "Pass fewer rows at a time.")
        dtype = np.int32 if max(size, tilings.n_weights) < 2**31 else np.int64
        out = np.empty((len(values), tilings.n_active), dtype)
        for block in tilings.blocks(len(values)):
            out[block] = tilings.active(tilings.axes.positions(values[block]))
        return out

    def _lay_axes(self, values: Floats) -> Axes:
        edges = {j: cuts for j, cuts in self._given_intervals().items() if is_list_like(cuts)}
        return lay_axes(self.schema_, values, self.spacing, self.ranges, edges)

    def _lay_tilings(self, axes: Axes, groups: list[Group], n_rows: int, zoom: int = 1) -> Tilings:
        """Grids that suit ``n_rows`` examples, or that are ``zoom`` times as fine."""
        check_number("n_tilings", self.n_tilings, 1, integer=True)
        check_number("table_size", self.table_size, 1, 2**31, integer=True, also=(None,))
        check_choice("hashing", self.hashing, ("mix", "modulo"))
        check_memory(64 * self.n_tilings * sum(map(len, groups)), "The tilings", "Lower n_tilings.")
        given = {
            j: len(entry) - 1 if is_list_like(entry) else int(entry)
            for j, entry in self._given_intervals().items()
            if not axes.is_nominal[j]
        }
        intervals = [
            [given.get(j, m) for j, m in zip(group, counts)]
            for group, counts in zip(groups, automatic_intervals(axes, groups, n_rows, zoom))
        ]
        offsets = self._read_offsets(groups)
        return Tilings(axes, groups, intervals, offsets, self.table_size, self.hashing)

    def _keep_tilings(self, tilings: Tilings) -> None:
        self._tilings, self.intervals_, self.n_tiles_ = tilings, tilings.intervals, tilings.n_tiles
        self.groups_ = [tuple(self.schema_.names[j] for j in group) for group in tilings.groups]

    def _read_offsets(self, groups: list[Group]) -> Floats:
        """The shift of each axis of each group (rows) in each tiling (columns), in tile widths."""
        if not is_list_like(self.offsets):
            check_choice("offsets", self.offsets, ("spread", "diagonal"))
            places = np.array([k for group in groups for k in range(len(group))])
            return spread_offsets(self.n_tilings, places * (self.offsets == "spread"))
        shifts, shape = np.asarray(self.offsets, np.float64), (self.n_tilings, self.n_features_in_)
        if shifts.shape != shape or not ((shifts >= 0) & (shifts < 1)).all():
            raise ValueError(
                f"offsets must have a row for each of the {shape[0]} tilings and a column for each "
                f"of the {shape[1]} columns, and hold fractions of a tile, from 0 to just under 1."
            )
        return shifts.T[[j for group in groups for j in group]].copy()

    def _given_intervals(self) -> dict[int, Any]:
        """The number of intervals, or their edges, for each column that has been given any."""
        schema, given = self.schema_, self.intervals
        if isinstance(given, Mapping):
            found = {column_number(schema, key, "intervals"): v for key, v in given.items()}
        elif is_list_like(given):
            if len(given) != self.n_features_in_:
                raise ValueError(
                    f"intervals has {len(given)} entries for {self.n_features_in_} column(s). Give "
                    "each column a number or a list of edges, as in [4, [0, 0.1, 0.5, 1]]."
                )
            found = dict(enumerate(given))
        else:
            found = dict.fromkeys(range(self.n_features_in_), given)
        for entry in found.values():
            if not is_list_like(entry):
                check_number("intervals", entry, 1, 1e8, integer=True, also=("auto",))
        return {j: entry for j, entry in found.items() if not isinstance(entry, str)}

    def _given_groups(self) -> list[Group] | None:
        """The groups, unless they are left to the data."""
        columns = tuple(range(self.n_features_in_))
        if is_list_like(self.groups):
            named = [group if is_list_like(group) else [group] for group in self.groups]
            if not named or not all(map(len, named)):
                raise ValueError("groups must list some columns, as in [['a', 'b'], ['c']].")
            return [tuple(column_number(self.schema_, key, "groups") for key in g) for g in named]
        check_choice("groups", self.groups, ("auto", "all", "single", "pairs"))
        if self.groups == "auto":
            is_own_grid = len(self._given_intervals()) == len(columns) <= MOST_TOGETHER
            has_labels = any(a.kind == "nominal" for a in self.schema_.attributes)
            return [columns] if is_own_grid and not has_labels else None
        size = {"all": len(columns), "single": 1, "pairs": min(2, len(columns))}[self.groups]
        count = math.comb(len(columns), size)
        check_memory(500 * count * self.n_tilings, f"{count:,} groups", "List fewer in groups.")
        return list(combinations(columns, size))


@dataclass(eq=False, repr=False)
class TileCoder(TransformerMixin, TiledEstimator):
    """Sparse binary features (13.32): one active tile in each of several shifted grids.

    A value outside its column's range counts as the nearer end of the range. Each nominal label
    has an interval of its own, and labels that training never saw share one. So do missing values,
    but in a column whose range was learnt from data without gaps they count as its middle.

    Parameters
    ----------
    n_tilings : int, default=8
        The number L of grids over each group of columns.
    intervals : "auto", int, list or dict, default="auto"
        How many intervals each range is cut into. A list, or a dict by column, gives each column
        its own number, or the rising edges of uneven intervals. "auto" grows with the rows.
    groups : {"auto", "all", "single", "pairs"} or list of lists, default="auto"
        The columns that are tiled together; "all" is the lecture's. "auto" is "all" for up to four
        columns without nominal labels. Otherwise it tiles each column alone and, if there are at
        most eight, each pair.
    ranges : (low, high), list of such pairs, or dict by column, optional
        Known ranges, which are cut evenly. Other columns take theirs from the training data.
    spacing : {"balanced", "uniform", "quantile"}, default="balanced"
        How a range from the data is cut: into equal widths, equal counts, or halfway between.
    offsets : {"spread", "diagonal"} or array of shape (n_tilings, n_columns), default="spread"
        Each grid's shift, as a fraction of a tile. "diagonal" shifts grid l by l / L on every axis.
        "spread" uses those shifts in another order on each axis. A column of zeros in an array
        leaves its axis unshifted.
    table_size : int, optional
        Hash the tiles into this many features. Tiles of one row that collide add up.
    hashing : {"mix", "modulo"}, default="mix"
        "modulo" is (13.46), which can lose a whole column. "mix" scrambles the number first.
    sparse_output : bool, default=True
        Return a CSR array. Set it to False to use ``set_output``.

    Attributes
    ----------
    groups_ : list of tuple of str
        The columns of each group.
    intervals_ : list of list of int
        The number of intervals, or labels, on each axis of each group.
    n_tiles_ : int
        The number n′ of tiles, before any hashing.

    Examples
    --------
    >>> coder = TileCoder(n_tilings=4, intervals=2, ranges=(0, 1)).fit([[0.0]])
    >>> Phi = coder.transform([[0.05], [0.2], [0.9]])
    >>> (Phi @ Phi.T).toarray()[0].tolist()  # tiles shared with the first row
    [4.0, 3.0, 0.0]
    """

    _target = None

    n_tilings: int = 8
    intervals: Any = "auto"
    _: KW_ONLY
    groups: Any = "auto"
    ranges: Any = None
    spacing: str = "balanced"
    offsets: Any = "spread"
    table_size: int | None = None
    hashing: str = "mix"
    sparse_output: bool = True

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Lay the grids over the columns of ``X``."""
        values = self._read_examples(X).values
        axes = self._lay_axes(values)
        groups = self._given_groups() or groups_by_shape(axes)
        self._keep_tilings(self._lay_tilings(axes, groups, len(values)))
        return self

    def transform(self, X: Any) -> Any:
        """The features (13.32) of each row."""
        features = tile_features(self.active_tiles(X), self._tilings.n_weights)
        if self._tilings.hash:
            features.sum_duplicates()
        if self.sparse_output:
            return features
        check_memory(8 * math.prod(features.shape), "The dense features", "Set sparse_output=True.")
        return features.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``tile0``, ``tile1`` and so on."""
        self._input_names(input_features)
        return np.array([f"tile{i}" for i in range(self._tilings.n_weights)], dtype=object)
