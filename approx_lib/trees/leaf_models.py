"""The linear model of a node: its parent's model, plus as much correction as its examples bear."""

from typing import Any

import numpy as np

from approx_lib.core.additive import (
    FIRST_PENALTY,
    MAX_TERMS,
    NO_LIMIT,
    count_labels,
    fit_additive,
    fit_ridge,
)
from approx_lib.core.compile import Floats, Ints, kernel, subroutine
from approx_lib.core.examples import Examples
from approx_lib.core.normal_equations import factorize, solve_factorized
from approx_lib.trees.grow import grow, make_workspace, rank
from approx_lib.trees.nodes import HIGH, INTERCEPT, LOW, TREND, Tree, without_trend
from approx_lib.trees.split import LINES, NEGLIGIBLE, RESIDUAL, TARGET, TIE, WEIGHT, Settings

MOST_CORRECTED = 16
"""A node corrects at most this many slopes."""
FEW_ROWS = 4.0
"""A slope whose evidence is shared among fewer rows than this must survive the loss of two."""
TERM_PRICE = 2.0
"""A term stays if losing it would move the fit by more than this many noise variances."""
EXACT = 1e-10
"""A model that leaves less than this fraction of its node's variance is exact."""
BLOCK = 256
"""Examples are centred this many at a time, so that they stay in the processor's cache."""


class Learner:
    """A training set with its features and its trend, on which model trees can be grown.

    The targets must be standardised. ``terms`` are the features that models may use, best first.
    """

    def __init__(self, examples: Examples, leaf_model: str, trend_tests: bool) -> None:
        values, width = examples.values, examples.values.shape[1]
        self.ridge, self.width = leaf_model == "ridge", width
        n_labels = count_labels(examples.schema)
        additive = fit_additive(
            values, examples.targets, examples.weights, n_labels, examples.counts
        )
        if not self.ridge:
            additive.limits[0], additive.limits[1] = -NO_LIMIT, NO_LIMIT
        if leaf_model == "constant":
            additive.scale[:], additive.effects[:], additive.trend[:] = np.inf, 0.0, 0.0
        self.additive, self.work = additive, make_workspace(examples, width + 2, trend_tests)
        additive.write_features(values, self.work.columns)
        screened = self.ridge or width > MAX_TERMS
        self.terms = np.flatnonzero(
            (additive.scale < np.inf) & ~(screened & (additive.trend == 0))[:-1]
        )
        self.declined = self._declined()

    def _declined(self) -> Floats:
        """The part of each residual that the shrinking of effects left there on purpose.

        Nodes are not asked to explain it, or they would scale the effects up again.
        """
        columns, weights = self.work.columns, self.work.columns[WEIGHT]
        residuals, declined = columns[TARGET] - columns[self.width], np.zeros(len(weights))
        for j in np.flatnonzero(self.additive.offsets >= 0) if self.ridge else ():
            declined += columns[j] * np.average(
                columns[j] * (residuals - declined), weights=weights
            )
        return declined

    def fit_trend(self, shorten: bool) -> Tree:
        """Fit one linear model to all the examples, and offer its prediction to later trees."""
        columns, trend = self.work.columns, self.additive.trend
        stump = self.grow(Settings(LINES, 1.0, 0, 2), self.terms, len(self.terms))
        if shorten:
            _drop_terms(columns, stump.nodes, stump.models)
        trend[:] = np.append(stump.models[0, :TREND], stump.models[0, INTERCEPT])
        columns[self.width] = trend[:-1] @ columns[: self.width] + trend[-1]
        if len(self.work.ranks) > self.width and np.count_nonzero(trend[:-1]) > 1:
            # Rounding lets sums that are equal on paper share a rank.
            self.work.ranks[self.width] = rank(columns[self.width].round(8))
        self.terms = self.terms[np.argsort(-np.abs(trend[self.terms]).round(8), kind="stable")]
        return stump

    def grow_from_trend(self, settings: Settings) -> Tree:
        """Grow a tree whose root corrects the trend."""
        return self.grow(settings, np.append(self.width, self.terms), MOST_CORRECTED, 1.0)

    def grow(
        self, settings: Settings, terms: Ints, most: int, multiple: float = 0.0, offer: Any = None
    ) -> Tree:
        """Grow a tree whose root corrects a ``multiple`` of the trend.

        A node corrects at ``most`` so many of the ``terms``. ``offer`` gives, for a shape of nodes
        by attributes, a mask of those that may be tested.
        """
        columns, attributes = self.work.columns, np.arange(len(self.work.ranks))
        trend, ridge = self.additive.trend, self.ridge
        columns[RESIDUAL] = columns[TARGET] - self.declined[self.work.rows]
        if multiple:
            columns[RESIDUAL] -= multiple * columns[self.width]

        def fit_level(nodes: Any, models: Floats, first: int, last: int) -> Ints:
            if first == 0:
                models[0, TREND] = multiple
            shape = (last - first, len(attributes))
            partners = np.where(offer(shape) if offer else np.ones(shape, bool), attributes, -1)
            lines = settings.criterion == LINES and nodes[first]["depth"] < settings.max_depth
            _fit_level(columns, trend, nodes, models, first, terms, most, ridge, lines, partners)
            return partners

        return grow(self.work, settings, fit_level, self.width + 4)

    def shorten(self, tree: Tree, keep_trend: bool) -> None:
        """Drop the leaves' weak terms. A leaf names the trend only if that shortens the tree."""
        leaves, trend = tree.nodes[tree.leaves], self.additive.trend
        if not keep_trend:
            tree.models[:] = without_trend(tree.models, trend)
        relative = tree.models[tree.leaves]
        plain = without_trend(relative, trend)
        _drop_terms(self.work.columns, leaves, plain)
        if keep_trend and (length := np.count_nonzero(trend[:-1])) > 1:
            _drop_terms(self.work.columns, leaves, relative)
            saved = (plain[:, :INTERCEPT] != 0).sum(1) - (relative[:, :INTERCEPT] != 0).sum(1)
            is_tested = (np.delete(tree.nodes["column"], tree.leaves) == self.width).any()
            if saved[saved > 0].sum() > (0 if is_tested else length + 1):
                plain[saved > 0] = relative[saved > 0]
        # A leaf whose targets are all alike needs none of what it inherited.
        level = leaves["spread"] == 0
        plain[level, :INTERCEPT], plain[level, INTERCEPT] = 0.0, leaves["mean"][level]
        tree.models[tree.leaves] = plain


@kernel
def _fit_level(
    columns: Floats,
    trend: Floats,
    nodes: Any,
    models: Floats,
    first: int,
    preferred: Ints,
    most: int,
    ridge: bool,
    with_partners: bool,
    partners: Ints,
) -> None:
    """Fit the nodes from ``first`` on: as ridge corrections, or afresh by least squares (13.27)."""
    terms = np.empty(most + 1, np.int64)
    for k in range(first, first + len(partners)):
        node, model = nodes[k], models[k]
        size = _choose_terms(nodes, k if ridge else 0, preferred, terms)
        terms[size] = len(columns) + RESIDUAL
        for j in range(len(model) if ridge else 0):
            model[j] = models[node["parent"], j]
        for i in range(node["start"], node["start"] if ridge else node["stop"]):
            columns[RESIDUAL, i] = columns[TARGET, i]
        node["weight"], means, gram = _moments(columns, node, terms[: size + 1])
        changes, parameters = fit_ridge(gram, size, node["weight"], 1.0 if ridge else 0.0)
        while ridge and _bar_terms(columns, node, terms[:size], means, gram, model, changes, trend):
            changes, parameters = fit_ridge(gram, size, node["weight"], 1.0)
        node["parameters"] = 1 + parameters
        if ridge and k > 0:
            # What the node does not refit it inherits, with its share of the parent's parameters.
            parent, kept = nodes[node["parent"]], 1 - parameters / max(size, 1)
            share = node["weight"] / parent["weight"]
            node["parameters"] += kept * share * (parent["parameters"] - 1)
        _correct(columns, node, model, terms[:size], means, changes)
        if with_partners:
            _find_partners(columns, node, terms[: min(size, 20)], means, gram, partners[k - first])


@subroutine
def _choose_terms(nodes: Any, k: int, preferred: Ints, terms: Ints) -> int:
    """Fill all but the last of ``terms``: from the tests above the node, then the ``preferred``."""
    size, above = 0, 2 * nodes[k]["depth"]
    for step in range(above + len(preferred)):
        if step >= above:
            j = preferred[step - above]
        elif step % 2 == 0:
            k = nodes[k]["parent"]
            j = nodes[k]["column"]
        else:
            j = nodes[k]["partner"]
        new = size < len(terms) - 1
        for a in range(size):
            new = new and terms[a] != j
        if new:
            terms[size], size = j, size + 1
    return size


@subroutine(sums=True)
def _moments(columns: Floats, node: Any, terms: Ints) -> tuple[float, Floats, Floats]:
    """A node's weight, its mean of every column, and the centred sums of products of ``terms``."""
    weights, means = columns[WEIGHT, node["start"] : node["stop"]], np.zeros(len(columns))
    weight, size = 0.0, len(terms)
    for i in range(len(weights)):
        weight += weights[i]
    for j in range(len(columns) - 1):
        column, total = columns[j, node["start"] :], 0.0
        for i in range(len(weights)):
            total += weights[i] * column[i]
        means[j] = total / weight
    gram, block = np.zeros((size, size)), np.empty((size + 1, BLOCK))
    for begin in range(node["start"], node["stop"], BLOCK):
        count, weights = min(BLOCK, node["stop"] - begin), columns[WEIGHT, begin:]
        for a in range(size):
            column, mean = columns[terms[a], begin:], means[terms[a]]
            for i in range(count):
                block[a, i] = column[i] - mean
            for i in range(count):
                block[size, i] = weights[i] * block[a, i]
            for b in range(a + 1):
                total = 0.0
                for i in range(count):
                    total += block[size, i] * block[b, i]
                gram[a, b] += total
    for a in range(size):
        gram[a, a] = gram[a, a] if gram[a, a] > NEGLIGIBLE * weight else 0.0
    return weight, means, gram


@subroutine
def _bar_terms(
    columns: Floats,
    node: Any,
    terms: Ints,
    means: Floats,
    gram: Floats,
    model: Floats,
    changes: Floats,
    trend: Floats,
) -> bool:
    """Bar each term whose slope would grow on the evidence of a row or two. Was there any?"""
    width, rescaling, place, any_barred = len(trend) - 1, 0.0, -1, False
    for a in range(len(terms)):
        if terms[a] == width:
            rescaling, place = changes[a], a
    for a, j in enumerate(terms):
        in_trend = trend[j] if j < width else 0.0
        slope = model[j] + model[TREND] * in_trend
        grows = abs(slope + changes[a] + rescaling * in_trend) > abs(slope) + TIE
        if grows and gram[a, a] > 0 and _rests_on_few_rows(columns, node, j, means):
            gram[a, a], any_barred = 0.0, True  # The solver skips a term that does not vary.
    if any_barred and place >= 0:
        gram[place, place] = 0.0  # With the other terms, the trend could stand in for a barred one.
    return any_barred


@subroutine(sums=True)
def _rests_on_few_rows(columns: Floats, node: Any, j: int, means: Floats) -> bool:
    """Whether a row or two give the evidence for a slope, and the others do not bear them out."""
    start, stop = node["start"], node["stop"]
    inputs, residuals = columns[j, start:stop], columns[RESIDUAL, start:stop]
    weights, centre, level = columns[WEIGHT, start:stop], means[j], means[RESIDUAL]
    sizes, squares = 0.0, 0.0
    for i in range(len(inputs)):
        product = (inputs[i] - centre) * (residuals[i] - level)
        sizes, squares = sizes + weights[i] * abs(product), squares + weights[i] * product**2
    # For k equal products among zeros, the square of their sum is k times the sum of the squares.
    if sizes**2 >= FEW_ROWS * squares * (1 - TIE) or node["weight"] < 5:
        return False
    largest, second, top_size, next_size = 0, 0, -1.0, -1.0
    for i in range(len(inputs)):
        size = abs((inputs[i] - centre) * (residuals[i] - level))
        if size > top_size:
            largest, top_size, second, next_size = i, size, largest, top_size
        elif size > next_size:
            second, next_size = i, size
    # Does half of the slope remain without those two? A row that occurred twice is both.
    n = x = r = xx = xr = all_xx = all_xr = 0.0
    for i in range(len(inputs)):
        d, e, w = inputs[i] - centre, residuals[i] - level, weights[i]
        all_xx, all_xr = all_xx + w * d * d, all_xr + w * d * e
        if i in (largest, second):
            w = max(w - (2.0 if i == largest else max(2.0 - weights[largest], 0.0)), 0.0)
        n, x, r, xx, xr = n + w, x + w * d, r + w * e, xx + w * d * d, xr + w * d * e
    variation, covariation = n * xx - x * x, n * xr - x * r
    return variation <= 1e-12 * n * xx or covariation / variation / (all_xr / all_xx) < 0.5


@subroutine(sums=True)
def _correct(
    columns: Floats, node: Any, model: Floats, terms: Ints, means: Floats, changes: Floats
) -> None:
    """Move a correction from the residuals to the model, and note the error, spread and range."""
    start, stop = node["start"], node["stop"]
    residuals, targets = columns[RESIDUAL, start:stop], columns[TARGET, start:stop]
    weights = columns[WEIGHT, start:stop]
    model[INTERCEPT] += means[RESIDUAL]
    for a in range(len(terms)):
        column, mean, change = columns[terms[a], start:], means[terms[a]], changes[a]
        model[terms[a]] += change
        model[INTERCEPT] -= change * mean
        for i in range(len(residuals)):
            residuals[i] -= change * (column[i] - mean)
    error, squares, mean, shift = 0.0, 0.0, means[TARGET], means[RESIDUAL]
    for i in range(len(residuals)):
        residuals[i] -= shift
        error += weights[i] * residuals[i] ** 2
        squares += weights[i] * (targets[i] - mean) ** 2
    low, high = np.inf, -np.inf
    for i in range(len(targets)):
        low, high = min(low, targets[i]), max(high, targets[i])
    model[LOW], model[HIGH], node["mean"] = low, high, mean
    varies = squares > NEGLIGIBLE * node["weight"]
    node["spread"] = np.sqrt(squares / node["weight"]) if varies else 0.0
    node["error"] = error if varies and error > EXACT * squares else 0.0


@subroutine(sums=True)
def _find_partners(
    columns: Floats, node: Any, terms: Ints, means: Floats, gram: Floats, partners: Ints
) -> None:
    """For each attribute, the term whose product with its feature best follows the residuals.

    That term's slope is the one most likely to change across a test on the attribute.
    """
    products, block = np.zeros((len(partners), len(terms))), np.empty((len(terms), BLOCK))
    for begin in range(node["start"], node["stop"], BLOCK):
        count = min(BLOCK, node["stop"] - begin)
        weights, residuals = columns[WEIGHT, begin:], columns[RESIDUAL, begin:]
        for a in range(len(terms)):
            column, mean = columns[terms[a], begin:], means[terms[a]]
            for i in range(count):
                block[a, i] = (column[i] - mean) * weights[i] * residuals[i]
        for j in range(len(partners)):
            column, mean = columns[j, begin:], means[j]
            for a in range(len(terms) if partners[j] >= 0 else 0):
                total = 0.0
                for i in range(count):
                    total += block[a, i] * (column[i] - mean)
                products[j, a] += total
    for j in range(len(partners)):
        best = -1.0
        for a in range(len(terms) if partners[j] >= 0 else 0):
            if terms[a] != j and gram[a, a] > 0:
                score = products[j, a] ** 2 / gram[a, a]
                if score > best * (1 + 1e-6) + 1e-12 * node["error"]:
                    best, partners[j] = score, terms[a]


@kernel
def _drop_terms(columns: Floats, nodes: Any, models: Floats) -> None:
    """Backward elimination: drop each term whose work the others can nearly do.

    With H the matrix of the ridge equations, dropping a slope w[a] and refitting the others moves
    the fit by a sum of squares of w[a]² / H⁻¹[a, a].
    """
    for k in range(len(nodes)):
        node, model = nodes[k], models[k]
        terms, size = np.empty(len(model), np.int64), 0
        for j in range(len(model) + INTERCEPT):
            terms[size], size = j, size + (model[j] != 0)
        weight, means, gram = _moments(columns, node, terms[:size])
        noise = node["error"] / max(weight - node["parameters"], 1.0)
        variance = max(node["spread"] ** 2, noise, NEGLIGIBLE)
        # The penalty keeps a slope that the examples hardly settle from taking over much work.
        penalty = FIRST_PENALTY * noise / variance + 1e-10 * weight
        for a in range(size):
            gram[a, a] += penalty * (gram[a, a] / weight + 1e-14)
        factorize(gram, size, 0.0)
        inverse = np.zeros((size, size))
        for a in range(size):
            inverse[a, a] = 1.0
            solve_factorized(gram, inverse[a], size)
        for kept in range(size, 0, -1):
            # The price rises for a few terms picked from many, which look good by chance.
            price = TERM_PRICE * max(np.log((len(model) + TREND) / kept) - 0.5, 1.0) * noise
            price, weakest = price + 1e-11 * weight * variance, -1
            for a in range(size):
                slope = model[terms[a]]
                if slope != 0 and slope**2 <= price * (1 - 1e-4) * inverse[a, a]:
                    weakest, price = a, slope**2 / inverse[a, a]
            if weakest < 0:
                break
            slope = model[terms[weakest]]
            for a in range(size):
                ratio = inverse[a, weakest] / inverse[weakest, weakest]
                if model[terms[a]] != 0:
                    model[terms[a]] -= ratio * slope
                    model[INTERCEPT] += ratio * slope * means[terms[a]]
                for b in range(size if a != weakest else 0):
                    inverse[a, b] -= ratio * inverse[weakest, b]
            model[terms[weakest]] = 0.0
