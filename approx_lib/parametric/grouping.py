"""Which columns to tile together. One grid over many columns would be nearly all empty."""

from itertools import combinations

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.parametric.axes import Axes
from approx_lib.parametric.tiling import Group

MOST_TOGETHER = 4
MOST_PAIRED = 8
MOST_LABELS = 64
"""A column with more labels is tiled only alone."""
SCREENED_ROWS = 20_000
SCREENS = {2: (32, 16), 3: (10, 4), 4: (6, 2)}
"""For each size of group: among how many columns to look, and the most groups to keep."""
EVIDENCE = 3.0
"""An effect counts if it is this many standard deviations above what noise would give."""


def groups_by_shape(axes: Axes) -> list[Group]:
    """A few numbers all together; else each column alone and, if there are not many, in pairs."""
    width = len(axes.n_knots)
    if width <= MOST_TOGETHER and axes.n_knots.all():
        return [tuple(range(width))]
    pairs = combinations(_joinable(axes, np.arange(width)), 2) if width <= MOST_PAIRED else ()
    return [*((j,) for j in range(width)), *pairs]


def groups_by_evidence(
    axes: Axes, positions: Floats, targets: Floats, shares: Floats
) -> list[Group]:
    """The columns that matter, each alone, and the groups of two to four that interact.

    Effects are measured on coarse bins. A group's is what it explains of the residuals that the
    smaller groups leave. Up to four ordered columns are always tiled together as well.
    """
    if len(targets) > SCREENED_ROWS:
        rows = np.random.default_rng(0).choice(len(targets), SCREENED_ROWS, replace=False)
        positions, targets, shares = positions[rows], targets[rows], shares[rows]
    residuals = targets - np.average(targets, weights=shares)
    residuals /= np.abs(residuals).max() or 1.0
    bins, sizes = _binned(axes, positions, 1)
    alone = _effects(bins, sizes, np.arange(len(sizes))[:, None], residuals, shares)
    ranked = np.argsort(-alone[:, 0].round(9), kind="stable")
    effects = np.zeros((len(sizes), sizes.max()))
    _add_up(bins, ranked, shares, effects, residuals)

    def matters(j: int) -> bool:
        # A weak column may show only once the others' effects are out of the way.
        own = _effects(bins, sizes, np.array([[j]]), residuals + effects[j, bins[j]], shares)
        return bool(max(alone[j, 1], own[0, 1]) > EVIDENCE - 1)

    groups: list[Group] = [(int(j),) for j in list(filter(matters, ranked)) or ranked]
    joinable = _joinable(axes, ranked)
    for size, (among, most) in SCREENS.items():
        if size > len(joinable):
            break
        bins, sizes = _binned(axes, positions, size)
        candidates = np.array(list(combinations(joinable[:among], size)))
        found = _effects(bins, sizes, candidates, residuals, shares)
        best = np.argsort(-found[:, 0].round(9), kind="stable")
        for group in candidates[best[found[best, 1] > EVIDENCE][:most]]:
            cells = np.ravel_multi_index(tuple(bins[group]), sizes[group])[None]
            _add_up(cells, np.arange(1), shares, np.zeros((1, sizes[group].prod())), residuals)
            groups.append(tuple(sorted(group.tolist())))
    ordered = tuple(np.flatnonzero(axes.n_knots > 1).tolist())
    if len(ordered) > 1 and len(joinable) <= MOST_TOGETHER and ordered not in groups:
        groups.append(ordered)
    return groups


def _joinable(axes: Axes, columns: Ints) -> list[int]:
    few_labels = (axes.n_knots == 0) & (axes.n_values <= MOST_LABELS)
    return [int(j) for j in columns if axes.n_knots[j] > 1 or few_labels[j]]


def _binned(axes: Axes, positions: Floats, group_size: int) -> tuple[Ints, Ints]:
    """The bin of each cell, a column to a row, and the number of bins. The last is for gaps."""
    count = max(2, int(len(positions) ** (1 / (2 + group_size)) + 1e-9))
    nominal = axes.n_knots == 0
    sizes = np.where(nominal, np.minimum(axes.n_values, 1000) + 2, count + 1).astype(np.int64)
    bins = np.minimum(positions * np.where(nominal, 1, count) + 1e-9, sizes - 2)
    return np.where(np.isnan(bins), sizes - 1, bins).T.astype(np.int64, order="C"), sizes


@kernel(sums=True)
def _effects(bins: Ints, sizes: Ints, groups: Ints, targets: Floats, shares: Floats) -> Floats:
    """What each group's cell means explain beyond chance: in squares, and in deviations."""
    count, out = len(targets), np.zeros((len(groups), 2))
    cells, noise = np.zeros(count, np.int64), 0.0
    for i in range(count):
        noise += shares[i] * targets[i] ** 2 / count
    for g in range(len(groups) if noise > 1e-20 else 0):
        size = 1
        for j in groups[g]:
            kept = sizes[j] if size > 1 else 0
            for i in range(count):
                cells[i] = cells[i] * kept + bins[j, i]
            size *= sizes[j]
        if size > 20 * count + 2000:
            continue
        totals = np.zeros((size, 2))
        for i in range(count):
            totals[cells[i], 0] += shares[i] * targets[i]
            totals[cells[i], 1] += shares[i]
        excess, freedom = noise, -1
        for cell in range(size):
            if totals[cell, 1] > 0:
                excess += totals[cell, 0] ** 2 / totals[cell, 1] - noise
                freedom += 1
        if freedom > 0:
            out[g, 0], out[g, 1] = excess, excess / (noise * np.sqrt(2.0 * freedom))
    return out


@kernel
def _add_up(bins: Ints, order: Ints, shares: Floats, effects: Floats, residuals: Floats) -> None:
    """Move what each column's bins explain from ``residuals`` to ``effects``, a few times over."""
    for _ in range(4):
        for j in order:
            # The ones hold back the effect of a bin with few examples.
            sums, weights = np.zeros(effects.shape[1]), np.ones(effects.shape[1])
            for i in range(len(residuals)):
                residuals[i] += effects[j, bins[j, i]]
                sums[bins[j, i]] += shares[i] * residuals[i]
                weights[bins[j, i]] += shares[i]
            for cell in range(len(sums)):
                effects[j, cell] = sums[cell] / weights[cell]
            for i in range(len(residuals)):
                residuals[i] -= effects[j, bins[j, i]]
