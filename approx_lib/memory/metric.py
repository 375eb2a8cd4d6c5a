"""The distance between examples, as coordinates that a k-d tree can hold."""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.encoding import Summary
from approx_lib.core.table import Schema

QUANTITY, LABEL, GAP = 0, 1, 2
_FARTHEST = 1e140


class Metric(NamedTuple):
    """The weighted Euclidean distance (13.33), generalised to every kind of attribute by (13.43).

    Ordinal values differ by their ranks. Nominal values differ by 0 or 1, as in (13.44) with its
    cases put right: they lie on an axis on which no gap counts for more than its cap. A missing
    quantity lies at the mean, and one deviation away along an axis of its own, so that its squared
    distance from a known value is the one expected of a random example.
    """

    alpha: Floats
    unit: float
    """The distance that coordinates 1 apart stand for: a power of two, so that squares fit."""
    caps: Floats
    columns: Ints
    kinds: Ints
    constants: Floats
    """By axis: what is subtracted, the factor, and the coordinate of a missing cell."""

    def coordinates(self, values: Floats) -> Floats:
        """Rows of the table reader as points."""
        points = np.empty((len(values), len(self.caps)))
        _place(frozen(values), self.columns, self.kinds, self.constants, points)
        return points


def make_metric(schema: Schema, summary: Summary, scale: Any, relevance: Any = 1.0) -> Metric:
    """The metric for a ``scale``: None, the weights α, or "standard" (times ``relevance``)."""
    nominal = np.array([attribute.kind == "nominal" for attribute in schema.attributes])
    spread = np.where(nominal, 1.0, summary.deviation)
    if isinstance(scale, str):
        gap = relevance * np.ones(len(spread))
        alpha = np.divide(gap, spread, out=np.zeros(len(spread)), where=spread > 0)
        centre, unit = np.where(nominal, 0.0, summary.mean), 1.0
    else:
        alpha, centre = _given_weights(schema, scale), np.zeros(len(spread))
        gap = alpha * spread
        unit = float(np.ldexp(1.0, np.frexp(gap.max() or (alpha * abs(summary.mean)).max())[1]))
    gaps = np.flatnonzero(summary.has_missing & ~nominal & (summary.weight > 0) & (gap > 0))
    used = np.flatnonzero(alpha > 0) if alpha.any() else np.zeros(1, dtype=np.int64)
    # Labels lie two steps apart, so that rounding cannot bring a gap below its cap of one step.
    factor = np.where(nominal, 2.0, 1.0) * alpha / unit
    missing = np.where(nominal, -2.0, summary.mean - centre) * factor
    constants = np.zeros((3, len(used) + len(gaps)))
    constants[:, : len(used)] = centre[used], factor[used], missing[used]
    constants[2, len(used) :] = gap[gaps] / unit
    columns = np.concatenate([used, gaps])
    kinds = np.concatenate([np.where(nominal[used], LABEL, QUANTITY), np.full(len(gaps), GAP)])
    caps = np.where(kinds == LABEL, constants[1] / 2, np.inf) ** 2
    return Metric(alpha, unit, caps, columns, kinds, constants)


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


@kernel
def _place(values: Floats, columns: Ints, kinds: Ints, constants: Floats, points: Floats) -> None:
    for i in range(len(values)):
        for axis in range(len(columns)):
            value = values[i, columns[axis]]
            if value != value:
                points[i, axis] = constants[2, axis]
            elif kinds[axis] == GAP or constants[1, axis] == 0:
                points[i, axis] = 0.0
            else:
                x = (value - constants[0, axis]) * constants[1, axis]
                points[i, axis] = max(-_FARTHEST, min(x, _FARTHEST))


def users_squares(
    function: Callable[[Any, Any], float], schema: Schema, queries: Floats, examples: Floats
) -> Floats:
    """The squares of the user's own dissimilarity, from each query to each example."""

    def decoded(values: Floats) -> Any:
        if schema.is_numeric:
            return list(frozen(values))
        return [[a.decode(cell) for a, cell in zip(schema.attributes, row)] for row in values]

    rows = decoded(examples)
    distances = np.array([[function(row, query) for row in rows] for query in decoded(queries)])
    wrong = ~((distances >= 0) & (distances < _FARTHEST))
    if distances.ndim != 2 or wrong.any():
        got = distances[0, 0] if distances.ndim != 2 else distances[wrong][0]
        raise ValueError(f"metric must return one finite number of at least 0; it returned {got}.")
    return distances.astype(np.float64) ** 2
