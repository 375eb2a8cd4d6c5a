"""The distance between examples, and the weights that it gives to neighbours (chapter 7)."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.encoding import Summary, summarise
from approx_lib.core.table import Schema, frozen, varies

WEIGHTS = ("uniform", "distance", "tricube")
TIE = 1e-9
"""Squared distances that differ by less than this fraction are tied: rounding may part them."""
FARTHEST = 1e140
"""No coordinate goes beyond this, so that a sum of squares is always finite."""
WILD_LEAP, WILD_SHARE = 4.0, 0.1
"""Cells are wild if all are so many times further from the median than any other, and so few."""


@subroutine(inline=True)
def continuous_term(alpha_phi_1: float, alpha_phi_2: float) -> float:
    """A term α² (φ(x₁) - φ(x₂))² of the distance (13.33). Coordinates are stored as α φ(x)."""
    return (alpha_phi_1 - alpha_phi_2) ** 2


@subroutine(inline=True)
def nominal_distance(a_1: float, a_2: float) -> float:
    """The distance (13.44) between two labels: 0 if they are equal, and otherwise 1."""
    return 0.0 if a_1 == a_2 else 1.0


@subroutine(inline=True)
def add_attribute(squares: Floats, column: Floats, x: float, label_alpha: float) -> None:
    """Add one attribute's term α² δᵢ² of (13.43) to some examples' squared distances from x."""
    if label_alpha > 0:
        for i in range(len(squares)):
            squares[i] += label_alpha**2 * nominal_distance(column[i], x)
    else:
        for i in range(len(squares)):
            squares[i] += continuous_term(column[i], x)


class Metric(NamedTuple):
    """Turns rows of the table reader into points, between which (13.43) is the distance.

    A missing number lies at its column's mean, and one deviation away along an axis of its own.
    Its squared distance from a known value is then the one expected of a random example.
    """

    alpha: Floats
    unit: float
    """The distance that coordinates 1 apart stand for: a power of two, so that squares fit."""
    columns: Ints
    """By axis, like the next four: the column that it shows."""
    centres: Floats
    factors: Floats
    missing: Floats
    label_alpha: Floats
    """α on an axis of labels, and 0 on an axis of numbers."""
    function: Callable[[Any, Any], float] | None
    """The user's own dissimilarity. If there is one, every example has the same coordinates."""

    def read(self, schema: Schema, X: Any, owner: str) -> tuple[Schema, Floats]:
        """Read queries. The user's own function may make sense of labels that are new."""
        schema = schema.extended(X, owner) if self.function else schema
        return schema, schema.read(X, owner)

    def coordinates(self, values: Floats) -> Floats:
        """A point for each row."""
        return _coordinates(frozen(values), self.columns, self.centres, self.factors, self.missing)

    def users_squares(self, schema: Schema, queries: Floats, examples: Floats) -> Floats:
        """The squares of the user's own dissimilarity, from each query to each example."""
        assert self.function is not None

        def decoded(values: Floats) -> Any:
            if schema.is_numeric:
                return list(frozen(values))
            return [[a.decode(cell) for a, cell in zip(schema.attributes, row)] for row in values]

        rows = decoded(examples)
        deltas = np.array([[self.function(row, x) for row in rows] for x in decoded(queries)])
        wrong = ~((deltas >= 0) & (deltas < FARTHEST))
        if deltas.ndim != 2 or wrong.any():
            got = deltas[0, 0] if deltas.ndim != 2 else deltas[wrong][0]
            raise ValueError(
                f"metric must return one finite number of at least 0; it returned {got}."
            )
        return deltas.astype(np.float64) ** 2


@kernel
def _coordinates(
    values: Floats, columns: Ints, centres: Floats, factors: Floats, missing: Floats
) -> Floats:
    points = np.empty((len(values), len(columns)))
    for i in range(len(values)):
        for axis, column in enumerate(columns):
            x = (values[i, column] - centres[axis]) * factors[axis]
            points[i, axis] = missing[axis] if np.isnan(x) else max(-FARTHEST, min(x, FARTHEST))
    return points


def wild_cells(column: Floats, weights: Floats) -> Any:
    """Which cells, if any, are few and lie far beyond all the others."""
    offsets = np.abs(column - np.nanmedian(column))
    ranked = np.sort(offsets[offsets > 0])
    for reach in ranked[:-1][ranked[1:] > WILD_LEAP * ranked[:-1]]:
        if weights @ (offsets > reach) <= WILD_SHARE * (weights @ (offsets >= 0)):
            return offsets > reach
    return np.zeros(len(column), dtype=bool)


def ordinary_summary(schema: Schema, values: Floats, weights: Floats) -> Summary:
    """Summarise the columns, with the wild cells left out of their means and deviations.

    One cell of 99999 would otherwise make all the other differences in its column look small.
    """
    summary = summarise(values, weights)
    for j, attribute in enumerate(schema.attributes):
        reach = max(summary.high[j] - summary.mean[j], summary.mean[j] - summary.low[j])
        if not (summary.weight[j] and varies(summary.low[j], summary.high[j])):
            summary.deviation[j] = 0.0
        elif attribute.kind == "continuous" and reach > 2 * summary.deviation[j]:
            tame = np.where(wild_cells(values[:, j], weights), np.nan, values[:, j])
            ordinary = summarise(tame[:, None], weights)
            summary.mean[j], summary.deviation[j] = ordinary.mean[0], ordinary.deviation[0]
    return summary


def make_metric(
    schema: Schema, summary: Summary, scale: Any, function: Any = None, relevance: Any = 1.0
) -> Metric:
    """The metric for a ``scale``: None, the weights α, or a word, for relevance / deviation."""
    nominal = np.array([attribute.kind == "nominal" for attribute in schema.attributes])
    has_gaps = summary.has_missing & (summary.weight > 0)
    spread = np.where(nominal, (summary.deviation > 0) | has_gaps, summary.deviation)
    if isinstance(scale, str) and function is None:
        step = relevance * np.ones(len(spread))
        alpha = np.divide(step, spread, out=np.zeros(len(spread)), where=spread > 0)
        centres, unit = np.where(nominal, 0.0, summary.mean), 1.0
    else:
        alpha = np.zeros(len(spread)) if function else _given_weights(schema, scale)
        centres, step = np.zeros(len(spread)), alpha * spread
        unit = float(np.ldexp(1.0, np.frexp(step.max() or (alpha * abs(summary.mean)).max())[1]))
    # A label keeps its code, and "missing" is one more label.
    factors = np.where(nominal, 1.0, alpha / unit) * (alpha > 0)
    missing = np.where(nominal, -2.0, summary.mean - centres) * factors
    axes = np.array([centres, factors, missing, nominal * alpha / unit])
    used = np.flatnonzero(alpha > 0) if alpha.any() else np.zeros(1, dtype=np.int64)
    gappy = np.flatnonzero(has_gaps & ~nominal & (step > 0))
    gap_axes = np.outer([0, 0, 1, 0], step[gappy] / unit)
    centres, factors, missing, label_alpha = np.hstack([axes[:, used], gap_axes]).copy(order="C")
    columns = np.append(used, gappy)
    return Metric(alpha, unit, columns, centres, factors, missing, label_alpha, function)


def _given_weights(schema: Schema, scale: Any) -> Floats:
    names = list(schema.keys or schema.names)
    if scale is None:
        return np.ones(len(names))
    if isinstance(scale, Mapping | pd.Series):
        if wrong := set(dict(scale)).symmetric_difference(names):
            raise ValueError(f"scale must name every column and no other; check {list(wrong)}.")
        scale = [scale[name] for name in names]
    alpha = pd.to_numeric(np.ravel(scale), errors="coerce").astype(np.float64)
    if len(alpha) != len(names) or not (np.isfinite(alpha) & (alpha >= 0)).all():
        raise ValueError(
            f"scale must give a finite weight of at least 0 to each of the {len(names)} columns; "
            f"got {scale!r}."
        )
    return alpha


class Neighbours(NamedTuple):
    """Query q's neighbours are the entries from ``starts[q]`` to ``starts[q + 1]``, unsorted."""

    starts: Ints
    edges: Floats
    """By query: the squared distance of the k-th neighbour."""
    squares: Floats
    """By entry, like the next two: the squared distance."""
    counts: Floats
    """How many examples lie at this point."""
    positions: Ints
    """Where the index keeps the point."""

    def sums(self, terms: Floats) -> Floats:
        """Add up a term for each entry, query by query."""
        return np.add.reduceat(terms, self.starts[:-1])

    def repeated(self, by_query: Any) -> Any:
        """Each query's item, once for each of its entries."""
        return np.repeat(by_query, np.diff(self.starts), axis=0)

    def spreads(self, weights: Floats, data: dict[str, Floats], fitted: Floats) -> Floats:
        """The weighted root mean square by which each query's examples miss ``fitted`` values."""
        misses = np.hypot(
            data["targets"][self.positions] - fitted, data["deviations"][self.positions]
        )
        unit = misses.max() or 1.0
        return unit * np.sqrt(self.sums(weights * (misses / unit) ** 2) / self.sums(weights))


@kernel(sums=True)
def neighbour_weights(near: Neighbours, k: float, scheme: int, example_weights: Floats) -> Floats:
    """A weight for each entry, by the scheme ``WEIGHTS[scheme]``."""
    weights = np.empty(len(near.squares))
    for q, edge in enumerate(near.edges):
        entries = slice(near.starts[q], near.starts[q + 1])
        squares, counts, w = (near.squares[entries], near.counts[entries], weights[entries])
        tied_from, nearer, tied, coincident = edge * (1 - TIE), 0.0, 0.0, 0
        for i in range(len(w)):
            count = counts[i]
            nearer += count if squares[i] < tied_from else 0.0
            tied += 0.0 if squares[i] < tied_from else count
            coincident += squares[i] == 0
        if scheme == 2 and nearer > 0:
            for i in range(len(w)):
                ratio = squares[i] * (1 / edge)
                w[i] = (1 - ratio * np.sqrt(ratio)) ** 3 if squares[i] < tied_from else 0.0
        else:
            # The examples that tie for the last place share the votes that the others leave.
            share = min((k - nearer) / tied, 1.0)
            for i in range(len(w)):
                w[i] = 1.0 if squares[i] < tied_from else share
        for i in range(len(w) if scheme == 1 else 0):
            w[i] *= 1.0 * (squares[i] == 0) if coincident else np.sqrt(edge / squares[i])
        for i, position in enumerate(near.positions[entries]):
            w[i] *= counts[i] * example_weights[np.uint64(position)]
    return weights
