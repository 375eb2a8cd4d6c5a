"""What local regression learns from the data: its metric, neighbourhood size and shrinkage."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats
from approx_lib.core.encoding import summarise
from approx_lib.core.table import Schema
from approx_lib.memory.found import Found
from approx_lib.memory.index import Index
from approx_lib.memory.local_fit import LocalFits, fit_locally
from approx_lib.memory.points import Points
from approx_lib.memory.selection import (
    Trials,
    best_of,
    candidate_sizes,
    grow_while_better,
    pick_trials,
    try_sizes,
)
from approx_lib.memory.trend import Trend, shrunken
from approx_lib.memory.weighting import neighbour_weights

PENALTIES = (10.0, 1.0, 0.1, 0.01, 0.001)
MOST_NEIGHBOURS = 512
MOST_SLOPES = 20
LEAST_RELEVANCE = 0.03
MOST_ROUNDS = 4


class Choice(NamedTuple):
    """An index with the settings that suit it best, and the leave-one-out RMSE of each size."""

    memory: Index
    size: Any
    penalty: float
    share: float
    errors: dict[float, float]
    trials: Any = None

    @property
    def error(self) -> float:
        """The leave-one-out RMSE of this choice."""
        return self.errors[self.size]


@dataclass
class Tuner:
    """Chooses whichever of ``size`` and ``penalty`` is "auto", and how relevant each column is.

    ``make_index(relevance, trend)`` indexes the points, under a metric that may heed the relevance.
    """

    points: Points
    schema: Schema
    trend: Trend
    make_index: Callable[[Floats, Trend], Index]
    scheme: str
    size: Any
    penalty: Any

    def __post_init__(self) -> None:
        explained, features = self.trend.apply(self.points.values)
        self.deviations = summarise(features, self.points.masses).deviation
        self.deviations[self.deviations < 1e-9] = 0.0
        self.effects = self._effects(features, (self.points.targets - explained) / self.trend.unit)

    def choose(self, learn_metric: bool) -> Choice:
        """Start from each column's overall effect, or from equality, and refine while it helps."""
        equal, is_open = np.ones(len(self.effects)), "auto" in (self.size, self.penalty)
        compare = len(equal) > 1 and (learn_metric or self.penalty == "auto")
        if len(self.points.masses) < 3 or not (compare or is_open):
            size = self.points.masses.sum() if self.size == "auto" else self.size
            penalty = PENALTIES[0] if self.penalty == "auto" else float(self.penalty)
            return Choice(self._index(equal), size, penalty, 1.0, {})
        best = self._judge(self.effects)
        if compare:
            plain = self._judge(equal)
            best = plain if self._is_better(plain, best) else best
            for _ in range(MOST_ROUNDS):
                refined = self._judge(self._bends(best), best.size)
                if not self._is_better(refined, best):
                    break
                best, gain = refined, 1 - refined.error / best.error
                if gain < 0.005:
                    break
        return best

    def _is_better(self, choice: Choice, other: Choice) -> bool:
        return choice.error < other.error - 1e-7 * self.trend.unit

    def _effects(self, features: Floats, residuals: Floats) -> Floats:
        """How much each column alone moves the target: its line, and steps fitted to the rest."""
        weights, sizes = self.points.masses / self.points.masses.mean(), []
        for j, attribute in enumerate(self.schema.attributes):
            effect = self.trend.lines[2, j] * features[:, j]
            if attribute.kind != "nominal":
                missing = np.isnan(self.points.values[:, j])
                # An irrational width keeps the edges of the steps away from round values.
                steps = np.where(missing, 13, np.rint(np.e * features[:, j]).clip(-6, 6) + 6)
                steps = steps.astype(np.int64)
                effect += shrunken(steps, residuals, weights, 14)[steps]
                effect += missing * self.trend.lines[3, j]
            sizes.append(weights @ (effect - weights @ effect / len(effect)) ** 2 / len(effect))
        return np.sqrt(sizes)

    def _bends(self, choice: Choice) -> Floats:
        """How far the local slopes along each column depart from the global one.

        Neighbours need to be close only where the target bends: the trend handles what is straight.
        """

        def slopes(run: slice, found: Found, size: float) -> Floats:
            return self._fit(choice.trials, run, found, size, [choice.penalty])[0].slopes[:, 0]

        trend, straight = choice.trials.memory.trend, self.trend.lines[2]
        local = np.zeros((len(choice.trials.rows), len(self.deviations)))
        local[:, trend.columns] = try_sizes(choice.trials, [choice.size], slopes)[0] / trend.unit
        local[:, trend.columns] *= choice.share * trend.factors
        departures = local[:, :-1] + local[:, -1:] * straight
        squares = choice.trials.weights @ departures**2 + 0.1 * straight**2
        return np.sqrt(squares) * self.deviations[:-1]

    def _index(self, relevance: Floats) -> Index:
        """Index the points. A less relevant column's slope is penalised more."""
        largest = relevance.max()
        relevance = relevance / largest if largest > 1e-9 else np.ones(len(relevance))
        floored = np.maximum(relevance, LEAST_RELEVANCE)
        factors = np.append(np.ones(len(floored)) if self.penalty == 0 else floored, 1.0)
        columns = np.lexsort((-self.effects.round(9), -relevance.round(9)))
        columns = columns[self.deviations[columns] > 0]
        if len(columns) > MOST_SLOPES and self.penalty != 0:
            # The trend itself stands in for the columns that get no slope of their own.
            columns = np.append(columns[: MOST_SLOPES - 1], len(floored))
            columns = columns[self.deviations[columns] > 0]
        factors = factors[columns] / self.deviations[columns]
        return self.make_index(floored, self.trend._replace(columns=columns, factors=factors))

    def _fit(
        self, trials: Trials, run: slice, found: Found, size: float, penalties: Any
    ) -> tuple[LocalFits, Floats]:
        weights, leverages = neighbour_weights(found, size, self.scheme)
        features = trials.memory.features[trials.queries.own[run]]
        fits = fit_locally(
            trials.memory, found, weights, features, np.array(penalties, dtype=float)
        )
        return fits, leverages[:, None] * (1 + fits.leverages)

    def _judge(self, relevance: Floats, near: float = 0.0) -> Choice:
        """The best settings for this relevance, trying sizes from about ``near`` if it is known."""
        trials = pick_trials(self.points, self._index(relevance), self.schema)
        penalties = PENALTIES if self.penalty == "auto" else (float(self.penalty),)
        settings = {}

        def score(run: slice, found: Found, size: float) -> Floats:
            fits, leverages = self._fit(trials, run, found, size, penalties)
            return np.stack([fits.values, leverages], axis=1)

        def errors_of(sizes: list[float]) -> list[float]:
            least = []
            for size, scores in zip(sizes, try_sizes(trials, sizes, score)):
                shares = self._shares(trials, scores[:, 0])
                losses = trials.squared_errors(slice(None), *(shares * scores).swapaxes(0, 1))
                errors = dict(enumerate(trials.weights @ losses))
                best = best_of(errors)
                settings[size] = penalties[best], float(shares[best])
                least.append(errors[best])
            return least

        sizes = [self.size]
        if self.size == "auto":
            sizes = candidate_sizes(self.points.masses, 8, MOST_NEIGHBOURS, 2)
            sizes = [size for size in sizes if size > near / 2.5]
        errors = grow_while_better(sizes, errors_of, 3 if near else 4, 1)
        size = best_of(errors)
        rmse = {size: float(trials.unit * error**0.5) for size, error in errors.items()}
        return Choice(trials.memory, size, *settings[size], rmse, trials)

    def _shares(self, trials: Trials, corrections: Floats) -> Floats:
        """For each penalty, the multiple of the local corrections that fits the residuals best."""
        if self.penalty != "auto":
            return np.ones(1)
        corrections, residuals = corrections / trials.unit, trials.targets / trials.unit
        products = (trials.weights * residuals) @ corrections
        return np.clip(products / (trials.weights @ corrections**2 + 1e-24), 0.0, 1.0)
