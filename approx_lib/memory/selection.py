"""Leave-one-out: each example is predicted from the others, by hiding it from the search."""

from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints
from approx_lib.core.table import Schema
from approx_lib.memory.finder import neighbourhoods
from approx_lib.memory.found import Found, narrow
from approx_lib.memory.index import Index
from approx_lib.memory.points import Points
from approx_lib.memory.search import Queries

MOST_TRIALS = 1000
_MOST_CALLS = 200_000


class Trials(NamedTuple):
    """The points that are left out in turn, with what the index holds for each."""

    memory: Index
    rows: Ints
    """Their rows among the points."""
    queries: Queries
    targets: Floats
    deviations: Floats
    weights: Floats
    unit: float
    """Errors are measured in this unit, so that their squares stay in range."""

    def some(self, part: slice) -> Queries:
        """The queries of some of the trials."""
        return Queries._make(field[part] for field in self.queries)

    def squared_errors(self, run: slice, predicted: Floats, leverages: Floats) -> Floats:
        """The mean squared error over the examples that each point stands for.

        Taking one example from a merged point moves the mean of the rest away from it, and the
        prediction follows by that example's leverage.
        """
        own = (self.targets[run] - predicted.T) / self.unit
        return (own**2 + (self.deviations[run] / self.unit * (1 + leverages.T)) ** 2).T


def pick_trials(points: Points, index: Index, schema: Schema, most: int = MOST_TRIALS) -> Trials:
    """Leave out every point or, if they are many, a sample spread evenly over the targets.

    Exact copies of an example leave with it, since they would give the answer away. Examples in
    one place whose targets differ leave one at a time.
    """
    count = len(points.masses)
    most = max(_MOST_CALLS // count, 50) if index.function else most
    positions = np.arange(count)
    if count > most:
        by_target = np.argsort(points.targets[index.rows[:count]])
        positions = np.sort(by_target[(2 * np.arange(most) + 1) * count // (2 * most)])
    rows, masses = index.rows[positions], index.tree.masses[positions]
    several = (index.deviations[positions] > 0) & (masses > 1)
    queries = index.queries(schema, points.values[rows])
    queries = queries._replace(own=positions, own_mass=np.where(several, masses - 1, 0.0))
    targets, deviations = index.targets[positions], several * index.deviations[positions]
    unit = max(np.ptp(points.targets), deviations.max()) or 1.0
    return Trials(index, rows, queries, targets, deviations, masses / masses.sum(), unit)


def candidate_sizes(masses: Floats, least: int, most: int, step: float) -> list[float]:
    """Neighbourhood sizes in geometric steps, counted in points of a typical weight."""
    light, typical = (1.0, 1.0) if (masses == 1).all() else np.quantile(masses, [0.1, 0.5])
    top = min(most * typical / light, masses.sum() / light)
    steps = np.arange(np.ceil(np.log(max(top / least, 1)) / np.log(step)) + 1)
    sizes = light * np.unique(np.minimum(np.round(least * step**steps), np.ceil(top - 1e-9)))
    return [round(size) if abs(size - round(size)) < 1e-9 * size else size for size in sizes]


def try_sizes(
    trials: Trials, sizes: list[float], score: Callable[[slice, Found, float], Any]
) -> list[Floats]:
    """``score(run, found, size)`` for every trial and size, from one search for the largest."""
    scores: list[list[Any]] = [[] for _ in sizes]
    for run, found in neighbourhoods(trials.memory.tree, trials.queries, sizes[-1]):
        for number in reversed(range(len(sizes))):
            if number < len(sizes) - 1:
                narrow(found, float(sizes[number]))
            scores[number].append(score(run, found, sizes[number]))
    return [np.concatenate(parts) for parts in scores]


def grow_while_better(
    candidates: list[float], errors_of: Callable[[list[float]], list[float]], first: int, more: int
) -> dict[float, float]:
    """The errors of the ``first`` candidates, and of ``more`` at a time while that still pays."""
    errors = errors_of(candidates[:first])
    while len(errors) < len(candidates):
        if min(errors[-more:]) >= 0.998 * min(errors[:-more], default=np.inf):
            break
        errors += errors_of(candidates[len(errors) : len(errors) + more])
    return dict(zip(candidates, errors))


def best_of(errors: dict[Any, float]) -> Any:
    """The first candidate whose error is the least, rounding aside."""
    least = min(errors.values())
    return next(key for key, error in errors.items() if error <= least * (1 + 1e-7) + 1e-20)
