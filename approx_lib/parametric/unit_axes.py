"""Each column as an axis from 0 to 1, which is how both expansions see a table."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.attribute import Attribute
from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.estimator import check_choice
from approx_lib.core.table import ROUNDING, SINGLE_ROUNDING, Schema, varies

N_QUANTILES = 16
FENCE = 2.0
"""A value is far out if it lies this many widths of the column's bulk beyond that bulk."""


class Axes(NamedTuple):
    """A rising broken line for each ordered column, and a number for each nominal label."""

    knots: Floats
    """The values at which the lines bend. Column j has those from ``starts[j]`` on."""
    levels: Floats
    """The position of each knot. For a nominal column, the number of each label."""
    starts: Ints
    is_nominal: Any
    gaps: Floats
    """The position of a missing value: NaN, a place of its own, unless training had no gaps."""
    n_values: Floats
    """How many different values each column has; infinite if its range was given."""

    def positions(self, values: Floats) -> Floats:
        """Each cell's position in [0, 1], or its label's number (from 1, and 0 if unseen)."""
        out = np.empty(values.shape)
        _place(values, self.knots, self.levels, self.starts, self.is_nominal, self.gaps, out)
        return out


def lay_axes(
    schema: Schema, values: Floats, spacing: str, ranges: Any, edges: Mapping[int, Any] = {}
) -> Axes:
    """Use a column's ``edges`` if it has any, else its range if given, else its values."""
    check_choice("spacing", spacing, ("balanced", "uniform", "quantile"))
    given = _read_ranges(schema, ranges)
    given |= {j: _rising(schema.attributes[j], cuts, "edges") for j, cuts in edges.items()}
    is_nominal = np.array([attribute.kind == "nominal" for attribute in schema.attributes])
    lines, gaps, n_values = [], np.full(len(is_nominal), np.nan), np.full(len(is_nominal), np.inf)
    for j, attribute in enumerate(schema.attributes):
        if is_nominal[j]:
            n_values[j] = len(attribute.labels)
            lines.append(np.zeros((2, len(attribute.labels))))
        elif j in given:
            lines.append(np.array([given[j], np.linspace(0, 1, len(given[j]))]))
        else:
            ordered = np.sort(values[:, j])  # Gaps come last.
            gaps[j] = np.nan if np.isnan(ordered[-1]) else 0.5
            line, n_values[j] = _broken_line(ordered[: np.searchsorted(ordered, np.inf)], spacing)
            lines.append(line)
    knots, levels = np.hstack(lines)
    starts = np.cumsum([0, *(line.shape[1] for line in lines)])
    axes = Axes(knots, levels, starts, is_nominal, gaps, n_values)
    if is_nominal.any():
        _number_labels(axes, values)
    return axes


def _broken_line(ordered: Floats, spacing: str) -> tuple[Floats, int]:
    """The knots and levels for a column's sorted values, and how many of them differ."""
    # A stream's sample has lost its types, but a number that was a float32 has only 24 bits.
    ends = ordered[[0, -1]] if len(ordered) else np.zeros(2)
    rounding = ROUNDING if (np.frexp(ends)[0] * 2**24 % 1).any() else SINGLE_ROUNDING
    if not varies(ends[0], ends[1], rounding):
        return np.array([[0.0], [0.5]]), 1
    # Neighbours that differ only by rounding are one value, unless the whole range is as narrow.
    slack = np.minimum(ROUNDING * np.abs(ordered[1:]), 1e-9 * (ends[1] - ends[0]))
    is_new = np.append(True, np.diff(ordered) > slack)
    distinct = ordered[is_new]
    ordered = distinct[np.cumsum(is_new) - 1]
    if spacing == "uniform":
        return np.array([ends, [0, 1]]), len(distinct)
    # Distance stops counting at the fences, so that a wild cell cannot squeeze the other values.
    tail = max(len(distinct) // N_QUANTILES, 1)
    low, high = distinct[tail], distinct[-1 - tail]
    reach = FENCE * (high - low) if high > low else np.inf
    fences = low - reach, high + reach
    inside = distinct[(fences[0] <= distinct) & (distinct <= fences[1])]
    quantiles = ordered[np.arange(N_QUANTILES + 1) * (len(ordered) - 1) // N_QUANTILES]
    knots = np.unique(np.append(quantiles, inside[[0, -1]]))
    ranks = np.searchsorted(ordered, knots, "left") + np.searchsorted(ordered, knots, "right")
    by_rank, by_value = ((v - v[0]) / (v[-1] - v[0]) for v in (ranks, knots.clip(*fences)))
    levels = by_rank if spacing == "quantile" else (by_rank + by_value) / 2
    return np.array([knots, levels]), len(distinct)


def _number_labels(axes: Axes, values: Floats) -> None:
    """Number the labels by frequency, then by their rows, so that spelling decides nothing."""
    row_totals = np.nan_to_num(axes.positions(values), copy=False).sum(axis=1)
    for j in np.flatnonzero(axes.is_nominal):
        rows = np.flatnonzero(values[:, j] >= 0)
        codes, size = values[rows, j].astype(np.int64), int(axes.n_values[j])
        first_row = np.zeros(size)
        first_row[codes[::-1]] = rows[::-1]
        totals = np.bincount(codes, row_totals[rows], size).round(5)
        order = np.lexsort((first_row, totals, -np.bincount(codes, minlength=size)))
        axes.levels[axes.starts[j] + order] = np.arange(1, size + 1)


@kernel
def _place(
    values: Floats,
    knots: Floats,
    levels: Floats,
    starts: Ints,
    is_nominal: Any,
    gaps: Floats,
    out: Floats,
) -> None:
    for i in range(len(values)):
        for j in range(values.shape[1]):
            value, first, last = values[i, j], starts[j], starts[j + 1] - 1
            if np.isnan(value):
                out[i, j] = gaps[j]
            elif is_nominal[j]:
                out[i, j] = levels[first + int(value)] if 0 <= value <= last - first else 0.0
            elif first == last:
                out[i, j] = levels[first]
            else:
                k = first
                # Counting has no branch to mispredict, and beats bisection on so few knots.
                for inner in range(first + 1, last):
                    k += knots[np.uint64(inner)] <= value
                share = min(max((value - knots[k]) / (knots[k + 1] - knots[k]), 0.0), 1.0)
                out[i, j] = levels[k] + share * (levels[k + 1] - levels[k])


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
