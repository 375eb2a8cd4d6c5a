"""One linear model for the whole memory, which local models correct and the metric learns from."""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.encoding import Summary, summarise
from approx_lib.core.estimator import check_memory
from approx_lib.core.table import Schema
from approx_lib.core.work import blocks
from approx_lib.memory.points import Points

MOST_INDICATORS = 400
_RIDGES = np.geomspace(1e-9, 1e3, 49)


class Trend(NamedTuple):
    """A sum of one effect per attribute, and the features in which local models are linear.

    A quantity's feature is its standard score, 0 if it is missing. A nominal attribute's is the
    effect of its label, 0 if that is new. One more feature, the last, is the trend itself.
    """

    mean: float
    unit: float
    """The targets' deviation, in units of which effects are kept."""
    lines: Floats
    """By attribute: centre, 1 / deviation, slope, and the effect of a missing cell."""
    offsets: Ints
    effects: Floats
    """From ``offsets[j]`` on, for a nominal attribute j: missing, new, and then each label."""
    columns: Ints
    factors: Floats
    """The features that are in use, and what each is multiplied by."""

    def apply(self, values: Floats) -> tuple[Floats, Floats]:
        """The trend's prediction for each row, and the row's features."""
        total, features = np.empty(len(values)), np.empty((len(values), len(self.columns)))
        _apply(frozen(values), *self[2:], total, features)
        return self.mean + self.unit * total, features


@kernel
def _apply(
    values: Floats,
    lines: Floats,
    offsets: Ints,
    effects: Floats,
    columns: Ints,
    factors: Floats,
    total: Floats,
    features: Floats,
) -> None:
    width = values.shape[1]
    row = np.empty(width + 1)
    for i in range(len(values)):
        effect = 0.0
        for j in range(width):
            value, n_levels = values[i, j], offsets[j + 1] - offsets[j]
            if n_levels:
                level = 0 if value != value else int(value) + 2
                row[j] = effects[offsets[j] + (level if level < n_levels else 1)]
            else:
                score = (value - lines[0, j]) * lines[1, j] if lines[1, j] else 0.0
                row[j] = 0.0 if value != value else max(-1e100, min(score, 1e100))
            effect += lines[3, j] if value != value and not n_levels else lines[2, j] * row[j]
        total[i] = row[width] = effect
        for k in range(len(columns)):
            features[i, k] = row[columns[k]] * factors[k]


def fit_trend(points: Points, schema: Schema, summary: Summary) -> Trend:
    """Ridge regression on standard scores and the indicators (13.45) of labels and of gaps.

    Attributes with many labels get no indicators, but each label's shrunken mean residual.
    """
    values, weights = points.values, points.masses / points.masses.mean()
    target = summarise(points.targets[:, None], weights)
    mean, unit = target.mean[0], target.deviation[0] or 1.0
    y, width = (points.targets - mean) / unit, values.shape[1]
    n_levels = np.array([(len(a.labels) + 2) * (a.kind == "nominal") for a in schema.attributes])
    offsets, numeric = np.concatenate([[0], np.cumsum(n_levels)]), np.flatnonzero(n_levels == 0)
    gappy = numeric[summary.has_missing[numeric]]
    levels = {j: np.nan_to_num(values[:, j] + 2).astype(np.int64) for j in np.flatnonzero(n_levels)}
    coded = [j for j in levels if n_levels[n_levels <= n_levels[j]].sum() <= MOST_INDICATORS]
    starts = np.cumsum([len(numeric) + len(gappy), *n_levels[coded]])
    lines = np.zeros((4, width))
    lines[0], lines[2] = summary.mean, 1.0
    np.divide(1.0, summary.deviation, out=lines[1], where=summary.deviation > 0)

    check_memory(24.0 * starts[-1] ** 2, "The global linear model", "Select fewer columns.")
    gram, sums = np.zeros((starts[-1] + 1,) * 2), np.zeros(starts[-1] + 1)
    for part in blocks(len(y), 2048):
        design = np.zeros((part.stop - part.start, starts[-1] + 1))
        scores = (values[part, numeric] - lines[0, numeric]) * lines[1, numeric]
        design[:, : len(numeric)], design[:, -1] = np.where(scores == scores, scores, 0.0), y[part]
        design[:, len(numeric) : starts[0]] = np.isnan(values[part, gappy])
        for j, start in zip(coded, starts):
            design[np.arange(len(design)), start + levels[j][part]] = 1.0
        sums += weights[part] @ design
        design *= np.sqrt(weights[part, None])
        gram += design.T @ design
    w = _ridge(gram - np.outer(sums, sums) / len(y), len(y))

    lines[2, numeric], lines[3, gappy] = w[: len(numeric)], w[len(numeric) : starts[0]]
    effects = np.zeros(offsets[-1])
    for j, start, stop in zip(coded, starts, starts[1:]):
        effects[offsets[j] : offsets[j + 1]] = w[start:stop]
    mean -= unit * (w @ sums[:-1]) / len(y)
    trend = Trend(mean, unit, lines, offsets, effects, np.arange(width + 1), np.ones(width + 1))
    for j in sorted(set(levels) - set(coded), key=lambda j: n_levels[j]):
        residuals = (points.targets - trend.apply(values)[0]) / unit
        effects[offsets[j] : offsets[j + 1]] = shrunken(levels[j], residuals, weights, n_levels[j])
    return trend


def _ridge(gram: Floats, count: int) -> Floats:
    """Weights from centred products, with the target last. The penalty is 0 for an exact fit, and
    otherwise the one with the least generalised cross-validation error."""
    sizes, directions = np.linalg.eigh(gram[:-1, :-1])
    real = sizes > 1e-13 * sizes.max(initial=count)
    sizes, directions = sizes[real], directions[:, real]
    products = directions.T @ gram[:-1, -1]
    explained = products**2 / sizes
    left, penalty = gram[-1, -1] - explained.sum(), 0.0
    if left > 1e-11 * count or len(sizes) >= count - 1 and len(sizes) < len(real):
        penalties = count * _RIDGES
        lost = penalties[:, None] / (sizes + penalties[:, None])
        # Counting each degree of freedom 1.4 times curbs the criterion's taste for too little.
        spare = count - 1 - 1.4 * (1 - lost).sum(axis=1)
        errors = (max(left, 0.0) + lost**2 @ explained) / np.maximum(spare, 1e-9) ** 2
        penalty = penalties[np.argmin(np.where(spare > 0, errors, np.inf))]
    return directions @ (products / (sizes + penalty))


def shrunken(groups: Ints, residuals: Floats, weights: Floats, n_groups: int) -> Floats:
    """Each group's mean, drawn towards 0 as far as noise could account for it."""
    mass, total = (np.bincount(groups, w, n_groups) for w in (weights, weights * residuals))
    squares = np.bincount(groups, weights**2, n_groups)
    # Two residuals of one group have only the group's effect in common.
    pairs = mass @ mass - squares.sum()
    common = (total @ total - np.sum((weights * residuals) ** 2)) / pairs if pairs > 1e-6 else 0.0
    if common <= 0:
        return np.zeros(n_groups)
    noise = max(weights @ residuals**2 / weights.sum() - common, 1e-3 * common)
    return common * total * mass / np.maximum(common * mass**2 + noise * squares, 1e-300)
