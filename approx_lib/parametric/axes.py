"""Each column as an axis from 0 to 1, which is how both expansions see a table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.table import Schema

SPACINGS = ("balanced", "uniform", "quantile")
N_QUANTILES = 16
QUANTILE_ROWS = 30_000


class Axes(NamedTuple):
    """A rising broken line for each ordered column, and a number for each nominal label."""

    knots: Floats
    """Row j holds the values at which the line of column j bends, padded with infinity."""
    levels: Floats
    """The position of each knot."""
    n_knots: Ints
    """0 for a nominal column, and 1 for a constant one."""
    label_starts: Ints
    label_numbers: Floats
    """The labels of column j, from ``label_starts[j]`` on, numbered from 1 by frequency."""
    n_values: Floats
    """How many different values each column has; infinite if its range was given."""

    def positions(self, values: Floats) -> Floats:
        """Each cell's position in [0, 1], or its label's number (0 if unseen). NaN stays NaN."""
        out = np.empty(values.shape)
        place_values(values, *self[:5], out)
        return out

    def count_strays(self, values: Floats) -> int:
        """How many rows have a new label, or a value outside a range that was not given."""
        return _count_strays(values, self.knots, self.n_knots, self.n_values)


def lay_axes(
    schema: Schema, values: Floats, spacing: str, ranges: Any, edges: Mapping[int, Any] = {}
) -> Axes:
    """Use a column's ``edges`` if it has any, else its range if given, else its values."""
    width, given = values.shape[1], _read_ranges(schema, ranges)
    given |= {j: _rising(schema.attributes[j], cuts, "edges") for j, cuts in edges.items()}
    room = max([N_QUANTILES + 1, *map(len, given.values())])
    knots, levels = np.full((width, room), np.inf), np.zeros((width, room))
    n_knots, n_values = np.zeros(width, np.int64), np.full(width, np.inf)
    if len(given) < width:
        sample = np.sort(_sample_columns(values))
    for j, attribute in enumerate(schema.attributes):
        if attribute.kind == "nominal":
            n_values[j] = len(attribute.labels)
            continue
        if j in given:
            line = given[j], np.linspace(0, 1, len(given[j]))
        else:
            ordered = sample[j, : np.searchsorted(sample[j], np.inf)]
            line = _broken_line(ordered, spacing)
            n_values[j] = np.count_nonzero(ordered[1:] != ordered[:-1]) + 1
        n_knots[j] = len(line[0])
        knots[j, : n_knots[j]], levels[j, : n_knots[j]] = line
    starts = np.append(0, np.where(n_knots == 0, n_values, 0)).cumsum().astype(np.int64)
    used = max(n_knots.max(), 1)
    knots, levels = knots[:, :used].copy(), levels[:, :used].copy()
    axes = Axes(knots, levels, n_knots, starts, np.zeros(starts[-1]), n_values)
    if starts[-1]:
        _number_labels(axes, values)
    return axes


def column_number(schema: Schema, key: Any, parameter: str) -> int:
    """The position of a column that a parameter calls by its name or its position."""
    keys = schema.keys or schema.names
    if key in keys:
        return list(keys).index(key)
    if isinstance(key, int | np.integer) and 0 <= key < len(keys):
        return int(key)
    raise ValueError(f"{parameter} names {key!r}, which is not among the columns {keys[:20]}.")


def _read_ranges(schema: Schema, ranges: Any) -> dict[int, Floats]:
    attributes = schema.attributes
    if ranges is None:
        return {}
    if isinstance(ranges, Mapping):
        pairs = {column_number(schema, key, "ranges"): pair for key, pair in ranges.items()}
    elif np.iterable(ranges) and not any(map(pd.api.types.is_list_like, ranges)):
        pairs = {j: ranges for j, a in enumerate(attributes) if a.kind == "continuous"}
    elif np.iterable(ranges) and len(list(ranges)) == len(attributes):
        pairs = {j: pair for j, pair in enumerate(ranges) if pair is not None}
    else:
        raise ValueError(
            f"ranges must be one pair (low, high), a pair for each of the {len(attributes)} "
            f"columns, or a dict from column to pair; got {ranges!r}."
        )
    return {j: _rising(attributes[j], pair, "range") for j, pair in pairs.items()}


def _rising(attribute: Attribute, cells: Any, what: str) -> Floats:
    """Bounds in the user's terms (numbers, times or ordered labels) as the reader's numbers."""
    if attribute.kind == "nominal":
        raise ValueError(f"Column {attribute.name!r} holds labels, so it can have no {what}.")
    cuts = np.asarray(cells)
    if cuts.ndim == 1 and (attribute.time or attribute.labels or cuts.dtype.kind not in "fiu"):
        cuts = attribute.read(pd.Series(list(cells)))
    enough = cuts.ndim == 1 and (len(cuts) == 2 or (len(cuts) > 2 and what == "edges"))
    if not (enough and np.isfinite(cuts).all() and (cuts[1:] > cuts[:-1]).all()):
        raise ValueError(
            f"The {what} of column {attribute.name!r} must be finite values that rise, such as "
            f"(0, 1); got {cells!r}."
        )
    return cuts.astype(np.float64)


def _sample_columns(values: Floats) -> Floats:
    """The columns as rows; of a long table, a fixed sample and the extremes."""
    if len(values) > QUANTILE_ROWS:
        rows = np.random.default_rng(0).integers(len(values), size=QUANTILE_ROWS)
        extremes = np.full((2, values.shape[1]), np.nan)
        _find_extremes(values, extremes)
        values = np.vstack([values[np.sort(rows)], extremes])
    return np.ascontiguousarray(values.T)


def _broken_line(ordered: Floats, spacing: str) -> tuple[Floats, Floats]:
    if len(ordered) == 0 or ordered[0] == ordered[-1]:
        return ordered[:1] if len(ordered) else np.zeros(1), np.array([0.5])
    steps = 1 if spacing == "uniform" else N_QUANTILES
    knots = np.unique(ordered[np.arange(steps + 1) * (len(ordered) - 1) // steps])
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    by_rank, by_value = ((line - line[0]) / (line[-1] - line[0]) for line in (ranks, knots / 2))
    return knots, by_rank if spacing == "quantile" else (by_rank + by_value) / 2


def _number_labels(axes: Axes, values: Floats) -> None:
    """Number the labels by what the table says of them, so that spelling decides nothing."""
    whereabouts = np.nan_to_num(axes.positions(values), copy=False).sum(axis=1)
    for j in np.flatnonzero(axes.n_knots == 0):
        rows = np.flatnonzero(values[:, j] >= 0)
        codes, size = values[rows, j].astype(np.int64), int(axes.n_values[j])
        first_row = np.zeros(size)
        first_row[codes[::-1]] = rows[::-1]
        totals = np.bincount(codes, whereabouts[rows], size).round(5)
        order = np.lexsort((first_row, totals, -np.bincount(codes, minlength=size)))
        axes.label_numbers[axes.label_starts[j] + order] = np.arange(1, size + 1)


@kernel
def _find_extremes(values: Floats, out: Floats) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value = values[i, j]
            if value == value:
                out[0, j] = out[0, j] if out[0, j] <= value else value
                out[1, j] = out[1, j] if out[1, j] >= value else value


@kernel
def place_values(
    values: Floats,
    knots: Floats,
    levels: Floats,
    n_knots: Ints,
    label_starts: Ints,
    label_numbers: Floats,
    out: Floats,
) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value, last = values[i, j], n_knots[j] - 1
            if value != value:
                out[i, j] = value
            elif last < 0:
                known = 0 <= value < label_starts[j + 1] - label_starts[j]
                out[i, j] = label_numbers[label_starts[j] + int(value)] if known else 0.0
            elif last == 0:
                out[i, j] = levels[j, 0]
            else:
                k = 0
                # Counting has no branch to mispredict, and beats bisection on so few knots.
                for inner in range(1, last):
                    k += knots[j, inner] <= value
                share = (value / 2 - knots[j, k] / 2) / (knots[j, k + 1] / 2 - knots[j, k] / 2)
                share = min(max(share, 0.0), 1.0)
                out[i, j] = levels[j, k] + share * (levels[j, k + 1] - levels[j, k])


@kernel
def _count_strays(values: Floats, knots: Floats, n_knots: Ints, n_values: Floats) -> int:
    count = 0
    for i in range(len(values)):
        strays = False
        for j in range(values.shape[1]):
            if n_knots[j] == 0:
                strays |= values[i, j] >= n_values[j]
            elif n_values[j] < np.inf:
                strays |= values[i, j] < knots[j, 0] or values[i, j] > knots[j, n_knots[j] - 1]
        count += strays
    return count
