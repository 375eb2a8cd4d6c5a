"""The automatic settings of tile coding and CMAC. Chapter 6 builds each of them in NumPy."""

from collections.abc import Callable, Iterable
from itertools import combinations
from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.examples import Examples, unit_of_weight
from approx_lib.core.folds import hash_integer
from approx_lib.core.table import Schema, frozen, without_residue
from approx_lib.parametric.unit_axes import Axes

Group = tuple[int, ...]
Cycle = Callable[[Floats, float], float]
"""``cycle(w, beta)`` makes one pass over some examples, and returns their mean squared error."""

MOST_TOGETHER, MOST_PAIRED = 4, 8
MOST_LABELS = 64
"""A column with more labels is tiled only alone."""
MOST_CELLS = 50_000
"""No automatic grid is much larger than this."""
SCREENS = {2: (32, 16), 3: (10, 4), 4: (6, 2)}
"""For each size of group: among how many of the strongest columns to look, and the most to keep."""
EVIDENCE = 2.0
"""A group counts if it explains this many standard deviations more than noise would."""
FIRST_GAIN = 0.5
"""A gain is β‖φ′‖²: the share of an example's error that its own update removes."""
CUT, MOST_CUTS = 0.25, 3
ZOOMS, MOST_ZOOMED_GROUPS = (1, 3, 9, 27), 6
"""With few groups, trials are cheap, and ever finer grids are tried."""
SCREENED_ROWS, SAMPLE_ROWS = 20_000, 50_000
"""The most rows on which groups are chosen, and the most in a trial or in a stream's sample."""
GROWTH, MOST_SURPRISE = 0.1, 10.0
"""A stream is fitted anew when it has grown by 10% or, if it is full of surprises, by 1%."""
MOST_REPEATED_CELLS = 2_000_000
"""Counts that would make a larger table than this are scaled down."""


def spread_offsets(n_tilings: int, places: Ints) -> Floats:
    """The shifts l / L, in another order for each place k of an axis in its group.

    The order is that of the fractional parts of lα, where α is the k-th metallic mean: 1, the
    golden ratio, 1 + √2 and so on. The multiples of such a number fall very evenly.
    """
    alphas = (places + np.sqrt(places**2 + 4)) / 2
    fractions = np.outer(alphas, np.arange(n_tilings)) % 1
    return fractions.argsort(kind="stable").argsort() / n_tilings


def automatic_intervals(axes: Axes, groups: list[Group], n_rows: int, zoom: int) -> list[list[int]]:
    """The usual rate for a histogram in k dimensions, with the rows shared among the groups."""

    def count(j: int, k: int) -> int:
        if axes.is_nominal[j]:
            return int(axes.n_values[j])
        usual = min((n_rows / len(groups)) ** (1 / (2 + k)), axes.n_values[j] / 2)
        return max(1, round(min(zoom * usual, axes.n_values[j], MOST_CELLS ** (1 / k))))

    return [[count(j, len(group)) for j in group] for group in groups]


def groups_by_shape(axes: Axes) -> list[Group]:
    """A few numbers all together; else each column alone and, if there are not many, in pairs."""
    columns = range(len(axes.n_values))
    if len(columns) <= MOST_TOGETHER and not axes.is_nominal.any():
        return [tuple(columns)]
    pairs = combinations(_joinable(axes, columns), 2) if len(columns) <= MOST_PAIRED else ()
    return [*combinations(columns, 1), *pairs]


def groups_by_evidence(axes: Axes, phi: Floats, targets: Floats, weights: Floats) -> list[Group]:
    """The columns, pairs, triples and fours that explain some of what the earlier groups leave."""
    residuals, groups = targets - np.average(targets, weights=weights), []

    def screen(candidates: Iterable[Group], size: int, most: int | None) -> list[Group]:
        """Keep those of the best candidates that still count in their turn. Returns the best."""
        bins, sizes = _bin(axes, phi, size)

        def evidence(group: Group) -> float:
            # Rounding must not decide between two equally good groups.
            return round(_evidence(bins, sizes, np.array(group), residuals, weights), 6)

        at_first = {group: evidence(group) for group in candidates}
        best = sorted(at_first, key=lambda group: -at_first[group])[:most]
        for group in best:
            # A column is cheap, and stays even if a correlated one has taken its credit.
            if evidence(group) > EVIDENCE or (size == 1 and at_first[group] > EVIDENCE):
                groups.append(tuple(sorted(group)))
                cells = np.ravel_multi_index(tuple(bins[list(group)]), sizes[list(group)])
                # The 1 holds back the mean of a cell with few examples.
                means = np.bincount(cells, weights * residuals) / (np.bincount(cells, weights) + 1)
                residuals[:] -= means[cells]
        return best

    ranked = screen(combinations(range(phi.shape[1]), 1), 1, None)
    joinable = _joinable(axes, (j for (j,) in ranked))
    groups = groups or [(j,) for (j,) in ranked if axes.n_values[j] > 1] or ranked[:1]
    for size, (among, most) in SCREENS.items():
        if size <= len(joinable):
            screen(combinations(joinable[:among], size), size, most)
    # Coarse bins miss a fine pattern, so a few ordered columns are tiled together in any case.
    ordered = tuple(sorted(j for j in joinable if not axes.is_nominal[j]))
    if len(ordered) > 1 and len(joinable) <= MOST_TOGETHER and ordered not in groups:
        groups.append(ordered)
    return groups


def _joinable(axes: Axes, columns: Iterable[int]) -> list[int]:
    too_many = axes.is_nominal & (axes.n_values > MOST_LABELS)
    return [j for j in columns if axes.n_values[j] > 1 and not too_many[j]]


def _bin(axes: Axes, phi: Floats, group_size: int) -> tuple[Ints, Ints]:
    """The bin of each cell, a column to a row, and the numbers of bins. The last is for gaps."""
    m = max(2, round(len(phi) ** (1 / (2 + group_size))))
    sizes = np.where(axes.is_nominal, axes.n_values + 2, m + 1).astype(np.int64)
    bins = np.minimum(phi * np.where(axes.is_nominal, 1, m) + 1e-9, sizes - 2)
    return np.where(np.isnan(bins), sizes - 1, bins).T.astype(np.int64, order="C"), sizes


@kernel(sums=True)
def _evidence(bins: Ints, sizes: Ints, group: Ints, residuals: Floats, weights: Floats) -> float:
    """By how many standard deviations the group's cell means explain more than noise would."""
    cells, n_cells = np.zeros(len(residuals), np.uint64), 1
    for j in group:
        for i in range(len(cells)):
            cells[i] += bins[j, i] * n_cells
        n_cells *= sizes[j]
    if len(group) > 1 and n_cells > MOST_CELLS:
        return 0.0
    sums, totals, noise = np.zeros(n_cells), np.zeros(n_cells), 0.0
    for i in range(len(cells)):
        sums[cells[i]] += weights[i] * residuals[i]
        totals[cells[i]] += weights[i]
        noise += weights[i] * residuals[i] ** 2 / len(cells)
    explained, freedom = 0.0, -1
    for cell in range(n_cells):
        if totals[cell] > 0:
            explained += sums[cell] ** 2 / totals[cell]
            freedom += 1
    if freedom == 0 or noise < 1e-20:
        return 0.0
    # By chance alone this ratio is χ², with the mean ``freedom`` and twice that as its variance.
    return (explained / noise - freedom) / (2 * freedom) ** 0.5


def trial_steps(
    learn: Cycle, held_out: Cycle, w: Floats, beta: float, cycles: Iterable[int], tol: float | None
) -> tuple[list[float], float]:
    """Learn in cycles, and cut the step whenever the error on the held-out rows stops falling.

    A cycle that raises that error is undone. Returns the steps of the others, and the error left.
    """
    steps, n_cuts = [], 0
    first = lowest = held_out(w, 0.0)
    for _ in cycles:
        moved = w.copy()
        learn(moved, beta)
        error = held_out(moved, 0.0)
        # On exact data the error falls for ever, so gains below a millionth of the first are none.
        has_stalled = not error < lowest * (1 - (tol or 0)) - 1e-6 * first
        if error < lowest or tol is None:
            w, lowest = moved, error
            steps.append(beta)
        if has_stalled and n_cuts < MOST_CUTS:
            beta, n_cuts = beta * CUT, n_cuts + 1
        elif has_stalled and tol is not None:
            break
    return steps or [beta], lowest


def at_most(limit: int, n_rows: int) -> Ints:
    """Evenly spaced rows."""
    return np.arange(0, n_rows, 1 + (n_rows - 1) // limit)


def take(examples: Examples, rows: Ints) -> Examples:
    """The given rows, each with a count of 1."""
    schema, values, targets, weights, *_ = examples
    parts = frozen(values.take(rows, axis=0)), targets[rows], weights[rows]
    return Examples(schema, *parts, counts=np.ones(len(rows)))


def as_visits(examples: Examples) -> Examples:
    """Show a heavy row several times, each with a weight of at most 1, so that none overshoots."""
    weights, counts = examples.weights, examples.counts
    if weights.max() <= 1 and counts.max() == 1:
        return examples
    visits = counts * np.maximum(np.ceil(weights / counts - 1e-9), 1)
    most = max(2 * len(visits), MOST_REPEATED_CELLS / examples.values.shape[1])
    visits = np.ceil(visits * min(most / visits.sum(), 1)).astype(np.int64)
    each = weights / visits
    shared_out = examples._replace(weights=each / max(each.max(), 1))
    return take(shared_out, np.repeat(np.arange(len(visits)), visits))


class Sample(NamedTuple):
    """An even sample of about ``SAMPLE_ROWS`` rows of a stream, in their order of arrival.

    Each row draws a ticket from [0, 1), and stays while that is below SAMPLE_ROWS / rows so far.
    """

    chunks: tuple[Floats, ...] = ()
    n_rows: int = 0
    total_weight: float = 0.0

    def offered(self, examples: Examples) -> "Sample":
        """The sample after these rows of the stream."""
        n_rows = self.n_rows + len(examples.targets)
        tickets = hash_integer(np.arange(self.n_rows, n_rows)) / 2**32
        kept = tickets * n_rows < SAMPLE_ROWS
        parts = examples.values, examples.targets, examples.weights, examples.counts, tickets
        new = [np.column_stack([part[kept] for part in parts])] if kept.any() else []
        return Sample((*self.chunks, *new), n_rows, self.total_weight + examples.weights.sum())

    def thinned(self, schema: Schema) -> tuple["Sample", Examples]:
        """The sample without the rows whose tickets have run out, and the examples that remain."""
        rows = np.vstack(self.chunks)
        rows = rows[rows[:, -1] * self.n_rows < SAMPLE_ROWS]
        targets, weights, counts = rows[:, -4:-1].T
        weights = weights / unit_of_weight(weights / counts, counts)
        values = without_residue(frozen(rows[:, :-4]), rows)
        examples = Examples(schema, values, targets, weights, counts=counts)
        return self._replace(chunks=(rows,)), examples


def stream_gain(n_rows: int) -> float:
    """Between two fits, the gain falls as in a running mean, so that little is forgotten."""
    return min(FIRST_GAIN, 10 / n_rows)


def surprise(error: float, usual_error: float) -> float:
    """As how many ordinary rows a new one counts towards the next fit."""
    return min(max(1.0, error / max(usual_error, 1e-300)), MOST_SURPRISE)
