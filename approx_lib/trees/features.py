"""One standardised feature for each attribute: its value, or the effect of its label."""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.core.encoding import summarise
from approx_lib.core.examples import Examples
from approx_lib.core.normal_equations import factorize, solve_factorized
from approx_lib.core.work import blocks
from approx_lib.trees.screen import screen
from approx_lib.trees.workspace import TARGET, WEIGHT, Workspace

NUMBER, INDICATOR = -1, -2
"""The offsets of an attribute that needs no table of effects: it is ordered, or has two labels."""
MAX_SWEEPS = 30
FAR = 1e100
"""No feature goes beyond this, so that a sum of terms is always finite."""


class Features(NamedTuple):
    """A number x becomes (x - centre) / scale; a missing number or a new label becomes 0.

    After the attributes' features comes the trend: the prediction of the root's linear model.
    """

    centre: Floats
    scale: Floats
    offsets: Ints
    """Where an attribute's effects begin, with that of a missing label."""
    effects: Floats
    trend: Floats
    """A coefficient for each attribute's feature, and an intercept."""
    limits: Floats
    """The lowest and the highest value of each attribute's feature."""

    def of(self, values: Floats) -> Floats:
        """The features of some rows."""
        features = np.empty((len(values), values.shape[1] + 1))
        tables = (self.centre, self.scale, self.effects, self.trend, self.limits)
        _encode(*map(frozen, tables), frozen(self.offsets, np.int64), frozen(values), features)
        return features


@kernel
def _encode(
    centre: Floats,
    scale: Floats,
    effects: Floats,
    trend: Floats,
    limits: Floats,
    offsets: Ints,
    values: Floats,
    out: Floats,
) -> None:
    for i in range(len(values)):
        total = trend[-1]
        for j in range(values.shape[1]):
            value, feature = values[i, j], 0.0
            if offsets[j] >= 0 and not value < 0:
                feature = effects[offsets[j] + (int(value) + 1 if value == value else 0)]
            elif (offsets[j] == NUMBER and value == value) or value >= 0:
                feature = (value - centre[j]) / scale[j]
            out[i, j] = min(max(feature, limits[0, j]), limits[1, j])
            total += trend[j] * out[i, j]
        out[i, -1] = total


def blank_features(width: int) -> Features:
    """Features that are all 0, for trees with constant leaves."""
    zeros, limits = np.zeros(width), np.outer([-FAR, FAR], np.ones(width))
    offsets = np.full(width, NUMBER)
    return Features(zeros, zeros + np.inf, offsets, np.zeros(0), np.zeros(width + 1), limits)


def learn_features(examples: Examples, work: Workspace, shrink: bool) -> Features:
    """Learn the features, but for the trend, and write the examples' into a new workspace."""
    values, attributes = examples.values, examples.schema.attributes
    summary = summarise(values, examples.weights)
    features = blank_features(len(attributes))._replace(
        centre=summary.mean,
        scale=np.where(summary.deviation > 0, summary.deviation, np.inf),
        effects=np.zeros(len(work.signatures)),
    )
    tables = {}
    for j, attribute in enumerate(attributes):
        if len(attribute.labels) > 2 and attribute.kind == "nominal":
            features.offsets[j] = work.offsets[j]
            tables[j] = features.effects[work.offsets[j] :][: len(attribute.labels) + 1]
        elif attribute.kind == "nominal":
            features.offsets[j] = INDICATOR
    for rows in blocks(len(values), 2**15 // len(attributes)):
        work.columns[: len(attributes) + 1, rows] = features.of(values[rows]).T
    if tables:
        _learn_effects(work, features, tables, shrink)
    return features


def _learn_effects(
    work: Workspace, features: Features, tables: dict[int, Floats], shrink: bool
) -> None:
    weights, total = work.columns[WEIGHT], work.columns[WEIGHT].sum()
    residuals = _backfit(work, np.flatnonzero(features.offsets < 0), tables, shrink)
    for j, effects in tables.items():
        column = effects[work.ranks[j] + 1]
        deviation = np.sqrt(column**2 @ weights / total)
        features.scale[j] = deviation if deviation > 1e-9 else np.inf
        effects /= features.scale[j]
        work.columns[j] = column / features.scale[j]
        if shrink:
            # Shrunk effects leave a trace of themselves in the residuals. A tree would follow it
            # and undo the shrinking, so it is taken out of the targets.
            trace = work.columns[j] * (work.columns[j] @ (residuals * weights) / total)
            work.columns[TARGET] -= trace
            residuals -= trace


def _backfit(work: Workspace, numbers: Ints, tables: dict[int, Floats], shrink: bool) -> Floats:
    """Fit an additive model, by turns its slopes and each table. Returns its residuals."""
    columns, weights = work.columns, work.columns[WEIGHT]
    numbers = screen(work, numbers, shrink)
    factor = np.eye(len(numbers)) * shrink
    for a, j in enumerate(numbers):
        factor[a] += (columns @ (columns[j] * weights))[numbers]
    factorize(factor, len(numbers), 1e-9)
    residuals, slopes, error = columns[TARGET].copy(), np.zeros(len(columns)), np.inf
    for _ in range(MAX_SWEEPS):
        residuals -= residuals @ weights / weights.sum()
        step = (columns @ (residuals * weights))[numbers]
        solve_factorized(factor, step, len(numbers))
        slopes[numbers] = step
        residuals -= slopes @ columns
        for j, effects in tables.items():
            _refit_effects(work.ranks[j], weights, residuals, effects, shrink)
        before, error = error, residuals**2 @ weights
        if error > before * (1 - 1e-3) or error < 1e-20 * len(weights):
            break
    return residuals


@kernel
def _refit_effects(
    codes: Ints, weights: Floats, residuals: Floats, effects: Floats, shrink: bool
) -> None:
    """Make each effect its label's mean residual, shrunk as an analysis of variance suggests."""
    sizes, sums = np.zeros(len(effects)), np.zeros(len(effects))
    total, squares, mean = 0.0, 0.0, 0.0
    for i in range(len(codes)):
        residuals[i] += effects[codes[i] + 1]
        total, mean = total + weights[i], mean + weights[i] * residuals[i]
    for i in range(len(codes)):
        residuals[i] -= mean / total
        sizes[codes[i] + 1] += weights[i]
        sums[codes[i] + 1] += weights[i] * residuals[i]
        squares += weights[i] * residuals[i] ** 2
    n_labels, between, room = 0, 0.0, total
    for k in range(len(effects)):
        if sizes[k] > 0:
            n_labels, between = n_labels + 1, between + sums[k] ** 2 / sizes[k]
            room -= sizes[k] ** 2 / total
    prior, noise = 0.0, 0.0
    if shrink:
        repeats = max(total - n_labels, 1e-9)
        noise = max(squares - between, 0.0) / repeats
        # What labels without any effect would explain, and two of its standard deviations.
        chance = noise * (n_labels - 1 + 2 * np.sqrt(2 * (n_labels - 1) * total / repeats))
        real = between > chance and n_labels > 1 and repeats > 0.101 * total
        prior = noise * room / (between - chance) if real else np.inf
    for k in range(len(effects)):
        effect = sums[k] / (sizes[k] + prior) if sizes[k] > 0 else 0.0
        effects[k] = effect if effect * sums[k] >= 0.5 * noise else 0.0
    for i in range(len(codes)):
        residuals[i] -= effects[codes[i] + 1]
