"""Choose a node's test: screen every attribute coarsely, then place the winner's cut exactly."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, subroutine
from approx_lib.trees.buckets import (
    TIE,
    WHOLE,
    best_cut,
    fill_buckets,
    label_key,
    list_occupied,
    sort_by,
)
from approx_lib.trees.criteria import GINI, LINES, SPREAD, W, add_up, quality
from approx_lib.trees.workspace import TARGET, Workspace, mix

PARTNER_FREEDOM = 3.0
"""What choosing a partner among the features gains by chance, in noise variances."""
MIN_GAIN, DECISIVE = 4.0, 0.75
ALONE = -1
MAX_LABELS_ALONE = 32
"""Among more labels than this, setting one against the rest would grow a chain, not a tree."""
MOST_LABELS = 1000
"""More labels than this, with under five examples each, are left to their effects."""


class Taste(NamedTuple):
    """How to weigh the gains of rival attributes, which only estimate what a refit would gain."""

    balance: float = 0.0
    """The fraction of its gain that a wholly lopsided test forfeits."""
    trend: float = 1.0
    partner: float = 1.0
    """Factors for a test on the trend, and for a line in a partner."""


class Settings(NamedTuple):
    """What the grower is asked for."""

    criterion: int
    min_leaf: float
    max_depth: int
    max_bins: int
    rare_leaf: float = np.inf
    """A leaf may be this small after all, if its test explains ``DECISIVE`` of the error."""
    min_split: float = 0.0
    min_spread: float = 0.0
    stop_at_zero_gain: bool = False
    equality_only: bool = False
    patience: int = 2**30
    """From this depth on, a test must gain ``MIN_GAIN`` noise variances more than chance would."""
    column_share: float = 1.0
    seed: int = 0
    taste: Taste = Taste()


class Scratch(NamedTuple):
    """Room for one search. After a scan, example i goes left if ``side[buckets[i]]``."""

    buckets: Ints
    sums: Floats
    order: Ints
    keys: Floats
    side: np.ndarray


@subroutine
def choose_test(
    work: Workspace, settings: Settings, room: Scratch, node: Any, partners: Ints
) -> int:
    """Find the best test, and return how many buckets it fills; 0 if there is no test.

    An attribute is tried with a line in its own feature, and with one in its partner, if any.
    """
    start, stop = node["start"], node["stop"]
    tie = TIE * (node["weight"] * node["spread"] if settings.criterion == SPREAD else node["error"])
    best, window, luck = -np.inf, (0, 0, 0), mix(settings.seed, int(node["weight"] + 0.123))
    for j in range(len(work.ranks)):
        if mix(luck, j) % 1000 >= 1000 * settings.column_share:
            continue
        low, shift, top = _coarse_window(work.ranks[j, start:stop], work.offsets[j], settings)
        fill_buckets(work.ranks[j, start:stop], low, shift, top, room.buckets)
        for trial in range(
            0 if top == 0 else 2 if settings.criterion == LINES and partners[j] != j else 1
        ):
            regressor = partners[j] if trial == 1 else j if settings.criterion == LINES else TARGET
            score, _, _, cut, _ = _scan(work, settings, room, node, j, regressor, top, tie)
            if score > best + tie:
                best, node["column"], node["partner"] = score, j, regressor
                window = (low, shift, top)
                if shift > 0:
                    # A bucket for each rank, within one coarse bucket of the cut.
                    window = (low + ((cut - 1) << shift), 0, (2 << shift) + 1)
    if best == -np.inf:
        return 0
    j, (low, shift, top) = node["column"], window
    fill_buckets(work.ranks[j, start:stop], low, shift, top, room.buckets)
    _, node["gain"], node["freedom"], _, count = _scan(
        work, settings, room, node, j, node["partner"], top, tie
    )
    needed = tie if settings.stop_at_zero_gain else -np.inf
    if node["depth"] >= settings.patience:
        needed = (node["freedom"] + MIN_GAIN) * node["error"] / node["weight"]
    return count if node["gain"] > needed else 0


@subroutine
def _coarse_window(ranks: Ints, offset: int, settings: Settings) -> tuple[int, int, int]:
    """The arguments of ``fill_buckets`` that cover these ranks; no buckets if all are alike."""
    low, high, lowest = np.int32(2**31 - 1), np.int32(-1), np.int32(2**31 - 1)
    for i in range(len(ranks)):
        low = min(low, ranks[i] if ranks[i] >= 0 else np.int32(2**31 - 1))
        high, lowest = max(high, ranks[i]), min(lowest, ranks[i])
    if lowest == high:
        return 0, 0, 0
    if offset >= 0:
        return 0, 0, int(high) + 1
    shift = 0
    while (high - low) >> shift >= settings.max_bins:
        shift += 1
    return int(low), shift, int((high - low) >> shift) + 1


@subroutine
def _scan(
    work: Workspace,
    settings: Settings,
    room: Scratch,
    node: Any,
    j: int,
    regressor: int,
    top: int,
    tie: float,
) -> tuple[float, float, float, int, int]:
    """The best way to part the filled buckets, left in ``room.side``.

    Returns its score, gain and freedom, its last bucket on the left, and how many are occupied.
    """
    criterion, sums, order, keys = settings.criterion, room.sums, room.order, room.keys
    buckets = room.buckets[: node["stop"] - node["start"]]
    add_up(criterion, buckets, work.columns, node["start"], regressor, sums)
    count = list_occupied(buckets, top, sums, order, keys)
    nominal, n_classes = work.offsets[j] >= 0, sums.shape[1] - 1
    crowded = nominal and criterion == LINES and MOST_LABELS < count > node["weight"] / 5
    # The ways to order the buckets: missing values first or last, or those of ``label_key``.
    first, last = 0, 1 if sums[0, W] > 0 else 0
    if nominal and criterion == LINES:
        first, last = (0, 1) if regressor == j else (1, 2)
    elif nominal:
        first = ALONE if count <= MAX_LABELS_ALONE or settings.equality_only else 0
        last = n_classes - 1 if criterion >= GINI and n_classes > 2 else 0
        last = ALONE if settings.equality_only else last
    impurity = node["error"] if criterion == LINES else -quality(criterion, sums, WHOLE)
    leaves = settings.min_leaf, min(settings.min_leaf, settings.rare_leaf), DECISIVE * impurity
    best, best_gain, best_freedom, cut = -np.inf, -np.inf, 0.0, 0
    for way in range(first, first if crowded else last + 1):
        alone = way == ALONE
        if criterion >= GINI and nominal and not alone and sums[WHOLE, 1 + way] == 0:
            continue
        if nominal:
            for bucket in order[:count]:
                signature = float(work.signatures[work.offsets[j] + bucket])
                keys[bucket] = signature if alone else label_key(criterion, way, sums, bucket)
        elif way == 1:
            keys[0] = top + 1.0
        if nominal or way == 1:
            sort_by(order, count, keys)
        gain, k, weight = best_cut(criterion, sums, order[:count], keys, alone, *leaves, tie)
        # Labels sorted by what the test is to explain give it a free choice for each of them.
        fitted = nominal and (way > 0 if criterion == LINES else criterion >= GINI and not alone)
        freedom = 1.1 * (count - 2) if fitted else 0.0
        if criterion == LINES:
            freedom += np.log(min(count, settings.max_bins) - 1.0)
            freedom += PARTNER_FREEDOM * (regressor != j)
        if k < 0:
            continue
        taste, lean = settings.taste, 2 * weight / node["weight"] - 1
        appeal = (1 - taste.balance * lean**2) * (taste.partner if regressor != j else 1.0)
        appeal *= taste.trend if j == len(work.ranks) - 1 else 1.0
        score = gain * appeal - freedom * impurity / node["weight"]
        if fitted and count > MAX_LABELS_ALONE and score < 0:
            continue
        if score > best + tie:
            best, best_gain, best_freedom, cut = score, gain, freedom, order[k]
            room.side[0] = not nominal and 2 * weight >= sums[WHOLE, W] * (1 - TIE)
            for place in range(count):
                room.side[order[place]] = place == k or (place < k and not alone)
            if nominal and not settings.equality_only:
                _name_the_lighter_side(room, count, work.signatures[work.offsets[j] :])
    for bucket in order[:count]:
        for s in range(sums.shape[1]):
            sums[bucket, s] = 0.0
    return best, best_gain, best_freedom, cut, count


@subroutine
def _name_the_lighter_side(room: Scratch, count: int, signatures: Ints) -> None:
    """Make the test list the lighter side's labels, so that a new label joins the heavier."""
    excess, parity = 0.0, 0
    for bucket in room.order[:count]:
        sign = 1 if room.side[bucket] else -1
        excess, parity = excess + sign * room.sums[bucket, W], parity + sign * signatures[bucket]
    if excess > 0 if abs(excess) > TIE * room.sums[WHOLE, W] else parity > 0:
        for bucket in room.order[:count]:
            room.side[bucket] = not room.side[bucket]
