"""Tile coding as a transformer, and the settings that it shares with CMAC."""

import math
from collections.abc import Mapping
from itertools import combinations
from typing import Any, Self

import numpy as np
from pandas.api.types import is_list_like
from scipy import sparse
from sklearn.base import TransformerMixin

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.estimator import (
    TableEstimator,
    atomic,
    check_choice,
    check_memory,
    check_number,
)
from approx_lib.core.work import blocks
from approx_lib.parametric.axes import SPACINGS, Axes, column_number, lay_axes
from approx_lib.parametric.grouping import MOST_TOGETHER, groups_by_shape
from approx_lib.parametric.tiling import Group, Tilings

BLOCK_TILES = 30_000
MOST_CELLS = 50_000
"""Automatic intervals make no grid much larger than this."""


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
        return self._gather_tiles(self._read(X), np.int64)

    def _gather_tiles(self, values: Floats, dtype: Any) -> Ints:
        shape = len(values), self._tilings.n_active
        check_memory(12 * shape[0] * shape[1], "The active tiles", "Pass fewer rows at a time.")
        out = np.empty(shape, dtype)
        for block in self._blocks(len(values)):
            out[block] = self._tiles(values[block])
        return out

    def _tiles(self, values: Floats) -> Ints:
        return self._tilings.tiles(self._tilings.axes.positions(values))

    def _blocks(self, count: int) -> list[slice]:
        return blocks(count, BLOCK_TILES // self._tilings.n_active)

    def _lay_axes(self, values: Floats) -> Axes:
        check_number("n_tilings", self.n_tilings, 1, integer=True)
        check_choice("spacing", self.spacing, SPACINGS)
        check_number("table_size", self.table_size, 1, 2**31, integer=True, also=(None,))
        check_choice("hashing", self.hashing, ("mix", "modulo"))
        if not is_list_like(self.offsets):
            check_choice("offsets", self.offsets, ("spread", "diagonal"))
        edges = {j: cuts for j, cuts in self._given_intervals().items() if is_list_like(cuts)}
        return lay_axes(self.schema_, values, self.spacing, self.ranges, edges)

    def _lay_tilings(self, axes: Axes, groups: list[Group], count: int, zoom: float = 1) -> None:
        """Lay grids that suit ``count`` examples, or that are ``zoom`` times as fine."""
        given = self._given_intervals()

        def n_intervals(j: int, group: Group) -> int:
            if axes.n_knots[j] == 0:
                return int(axes.n_values[j])
            if j in given:
                return len(given[j]) - 1 if is_list_like(given[j]) else int(given[j])
            # The usual rate for a histogram, slowed by the number of grids that share the data.
            wanted = (count / len(groups)) ** (1 / (2 + len(group)))
            most = min(axes.n_values[j], MOST_CELLS ** (1 / len(group)))
            return max(1, round(min(zoom * min(wanted, axes.n_values[j] / 2), most)))

        intervals = [[n_intervals(j, group) for j in group] for group in groups]
        self._tilings = Tilings(
            axes, groups, intervals, self.n_tilings, self.offsets, self.table_size, self.hashing
        )
        self.groups_ = [tuple(self.schema_.names[j] for j in group) for group in groups]
        self.intervals_, self.n_tiles_ = intervals, self._tilings.n_tiles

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


class TileCoder(TransformerMixin, TiledEstimator):
    """Sparse binary features (13.32): one active tile in each of several shifted grids.

    A value outside its column's range counts as the nearer end of the range. A missing value has
    an interval of its own, and so has each nominal label; labels that training never saw share one.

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

    def __init__(
        self,
        n_tilings: int = 8,
        intervals: Any = "auto",
        *,
        groups: Any = "auto",
        ranges: Any = None,
        spacing: str = "balanced",
        offsets: Any = "spread",
        table_size: int | None = None,
        hashing: str = "mix",
        sparse_output: bool = True,
    ) -> None:
        self.n_tilings, self.intervals, self.groups = n_tilings, intervals, groups
        self.ranges, self.spacing, self.offsets = ranges, spacing, offsets
        self.table_size, self.hashing, self.sparse_output = table_size, hashing, sparse_output

    @atomic
    def fit(self, X: Any, y: Any = None) -> Self:
        """Lay the grids over the columns of ``X``."""
        values = self._read_examples(X).values
        axes = self._lay_axes(values)
        self._lay_tilings(axes, self._given_groups() or groups_by_shape(axes), len(values))
        return self

    def transform(self, X: Any) -> Any:
        """The features (13.32) of each row."""
        values = self._read(X)
        count, active, width = len(values), self._tilings.n_active, self._tilings.width
        if not self.sparse_output:
            check_memory(8 * count * width, "The dense features", "Set sparse_output=True.")
        dtype = np.int32 if max(width, count * active) < 2**31 else np.int64
        tiles = self._gather_tiles(values, dtype).reshape(-1)
        starts = np.arange(0, len(tiles) + 1, active, dtype=dtype)
        features = sparse.csr_array((np.ones(len(tiles)), tiles, starts), shape=(count, width))
        if self._tilings.hashing:
            features.sum_duplicates()
        return features if self.sparse_output else features.toarray()

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        """``tile0``, ``tile1`` and so on."""
        self._input_names(input_features)
        return np.array([f"tile{i}" for i in range(self._tilings.width)], dtype=object)
