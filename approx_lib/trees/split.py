"""Choose a node's test: compare the attributes on a few cuts each, then place the winner's exactly.

The examples are gathered in buckets by the attribute's value. Every criterion needs only sums,
which run along the buckets, so each further cut costs a few operations.
"""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, subroutine

NEGLIGIBLE = 1e-22
"""A mean square below this, for a standardised feature or target, is rounding error."""


@subroutine(inline=True)
def spread(size: float, total: float, squares: float) -> float:
    """σ_f(P), the population deviation of the targets, from |P|, Σf and Σf²."""
    variation = size * squares - total * total
    return np.sqrt(variation) / size if variation > 1e-13 * size * squares else 0.0


@subroutine(inline=True)
def is_uniform(sigma: float, theta: float) -> bool:
    """The stop criterion σ_f(P) ≤ θ_σ (13.40)."""
    return sigma <= theta


@subroutine(inline=True)
def spread_after(size_1: float, sigma_1: float, size_2: float, sigma_2: float) -> float:
    """Σ_r |P_tr| / |P| · σ_f(P_tr), for a test with two outcomes (13.41)."""
    return (size_1 * sigma_1 + size_2 * sigma_2) / (size_1 + size_2)


@subroutine(inline=True)
def spread_reduction(
    sigma: float, size_1: float, sigma_1: float, size_2: float, sigma_2: float
) -> float:
    """σ_f(P) - Σ_r |P_tr| / |P| · σ_f(P_tr), the gain of a test (13.42)."""
    return sigma - spread_after(size_1, sigma_1, size_2, sigma_2)


@subroutine(inline=True)
def explained_by_line(w: float, r: float, u: float, uu: float, ur: float) -> float:
    """The sum of squared residuals r that a line in u explains, from the sums of its arguments."""
    variation, covariation = uu * w - u * u, ur * w - u * r
    if variation <= (1e-9 * uu + NEGLIGIBLE * w) * w:
        return r * r / w
    return (r * r * variation + covariation * covariation) / (w * variation)


LINES, SPREAD, GINI, ENTROPY = range(4)
CRITERIA = {"residual": LINES, "spread": SPREAD, "gini": GINI, "entropy": ENTROPY}
W, R, U, UU, UR = range(5)
"""The sums for regression: of weights w, and of w·r, w·u, w·u² and w·u·r, for residuals r and a
regressor u. For ``SPREAD`` u is the target. For classes, the weight of each follows ``W``."""
RESIDUAL, TARGET, WEIGHT = -3, -2, -1
"""The rows of ``Workspace.columns`` that follow the features."""
ALONE, GAPS_FIRST, GAPS_LAST = -1, 0, 1
BY_REGRESSOR, BY_RESIDUAL = 0, 1
"""The ways to order buckets. ``ALONE`` sets one label, or the gaps, against the rest. For classes,
each way from 0 on orders labels by their share of another class."""

TIE = 1e-9
"""Numbers that differ by less than this fraction are equal, so that rounding decides nothing."""
CHARGE = 12.0
"""A gain, in noise variances, that a useless test seldom reaches, beyond its freedom."""
PARTNER_FREEDOM = 3.0
"""What choosing a partner among the features gains by chance, in noise variances."""
MANY_LABELS = 32
"""With more labels than this, setting one against the rest would grow a chain, not a tree."""
MOST_ORDERS = 8
"""Labels are ordered by the shares of at most so many classes, the commonest first."""
CORNER_PLACES = 32
DECISIVE = 0.75


class Workspace(NamedTuple):
    """The training set by columns. Growing reorders them so that a node's examples are adjacent."""

    values: Floats
    rows: Ints
    """The table as it was read, which stays as it is, and the row of each example in it."""
    ranks: Ints
    """A row per attribute: the value's rank among distinct values, a label's code, or -1."""
    columns: Floats
    """For models the features and ``RESIDUAL``; then ``TARGET`` and ``WEIGHT``."""
    offsets: Ints
    """Where the labels of each attribute begin in ``signatures``; -1 if it is not nominal."""
    signatures: Floats
    """A number for each label that breaks ties, whatever its spelling."""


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
    find_corners: bool = False
    equality_only: bool = False


class Buckets(NamedTuple):
    """One attribute in one node. Bucket 0 holds the missing values."""

    of: Ints
    """The bucket of each example."""
    sums: Floats
    order: Ints
    """The buckets that are occupied, in the order in which they may be cut."""
    keys: Floats
    """What they were ordered by. No cut parts equal keys."""
    running: Floats
    """Row k totals the buckets ``order[:k]``."""
    goes_left: np.ndarray


@subroutine
def choose_test(
    work: Workspace, settings: Settings, buckets: Buckets, node: Any, partners: Ints
) -> bool:
    """Note in ``node`` the best test, by its gain less what chance would gain. Is there any?

    An attribute is tried with a line in its own feature, and with one in its partner. One whose
    partner is -1 is not on offer.
    """
    criterion, best, tie = settings.criterion, -np.inf, _tie(settings.criterion, node)
    for j in range(len(partners)):
        nominal = work.offsets[j] >= 0
        ranks = work.ranks[j, node["start"] : node["stop"]]
        top = _fill(ranks, nominal, settings.max_bins, buckets.of) if partners[j] >= 0 else 0
        for trial in range(0 if top == 0 else 1 if partners[j] == j else 2):
            regressor = partners[j] if trial else j
            count = _add_up(criterion, work.columns, node, regressor, top, buckets)
            first, last = _ways(settings, buckets.sums, nominal, trial == 1, count)
            for way in range(first, last + 1):
                _arrange(criterion, buckets, count, way, work.offsets[j], work.signatures)
                latest = 1 if way == ALONE and not nominal else count
                gain, _ = _best_cut(settings, buckets, node, 0, count, latest, way == ALONE)
                # Labels sorted by what the test is to explain give it a free choice for each.
                by_target = nominal and way >= (BY_RESIDUAL if criterion == LINES else 0)
                freedom = np.log(min(count - 1, latest, 31)) * (2 if criterion >= GINI else 1)
                # In entropy, a label of one or two examples gains as much as ln 2 by chance.
                per_label = 1.5 if criterion == ENTROPY and count > MANY_LABELS else 1.1
                freedom += per_label * (count - 2) * by_target + PARTNER_FREEDOM * trial
                noise = _noise(criterion, node, buckets.running, count)
                if criterion == GINI and by_target and count > MANY_LABELS:
                    # The order suits one class, so only that class's impurity is gained by chance.
                    d = _class_present(buckets.sums, buckets.order[:count], way)
                    share = buckets.running[count, d] / node["weight"]
                    noise = 2 * share * (1 - share)
                score = gain - freedom * noise
                if way == ALONE and not nominal:
                    # A threshold that parts the gaps and a few other rows from the rest always
                    # gains a little more than "is it missing?". It must gain clearly more.
                    score += min(gain, CHARGE * 2 / 3 * noise)
                if score > best + tie and not (by_target and count > MANY_LABELS and score < 0):
                    best, node["column"], node["partner"] = score, j, regressor
                    node["way"], node["freedom"] = way, freedom
            _clear(buckets.sums, buckets.order, count)
    return best > -np.inf


@subroutine
def place_cut(work: Workspace, settings: Settings, buckets: Buckets, node: Any) -> int:
    """Try every cut of the chosen attribute, and mark the best in ``buckets.goes_left``.

    Returns the number of different values in the node.
    """
    criterion, j, way = settings.criterion, node["column"], node["way"]
    nominal = work.offsets[j] >= 0
    top = _fill(work.ranks[j, node["start"] : node["stop"]], nominal, 2**31, buckets.of)
    count = _add_up(criterion, work.columns, node, node["partner"], top, buckets)
    _arrange(criterion, buckets, count, way, work.offsets[j], work.signatures)
    latest = 1 if way == ALONE and not nominal else count
    node["gain"], cut = _best_cut(settings, buckets, node, 0, count, latest, way == ALONE)
    may_bend = not nominal and way != ALONE and node["partner"] == j
    if may_bend and settings.find_corners and node["depth"] + 1 < settings.max_depth:
        low, high = _around_nearest_corner(buckets.running, count, cut, node, settings.min_leaf)
        corner = _best_cut(settings, buckets, node, low, high, high, False)[1]
        cut = corner if corner > 0 else cut
    # What training never saw, a gap or a new label, is to take the heavier branch.
    begin, running = cut - 1 if way == ALONE else 0, buckets.running
    heavier = 2 * (running[cut, W] - running[begin, W]) > running[count, W] * (1 + TIE)
    swap = nominal and heavier and not settings.equality_only
    buckets.goes_left[0] = heavier and not nominal
    for place in range(count):
        buckets.goes_left[buckets.order[place]] = (begin <= place < cut) != swap
    _clear(buckets.sums, buckets.order, count)
    return count


@subroutine
def _best_cut(
    settings: Settings, buckets: Buckets, node: Any, low: int, high: int, latest: int, alone: bool
) -> tuple[float, int]:
    """The gain and the place of the best cut of ``order[low:high]``, at ``latest`` or before.

    It sets the buckets before it, or only the last of those ``alone``, against the rest.
    """
    criterion, running = settings.criterion, buckets.running
    order, keys = buckets.order, buckets.keys
    whole, weight = _impurity(criterion, running, low, high, low, low), node["weight"]
    best, place, tie = -np.inf, -1, _tie(criterion, node)
    for cut in range(low + 1, min(latest, high if alone else high - 1) + 1):
        begin = cut - 1 if alone else low
        size = running[cut, W] - (running[begin, W] if alone else 0.0)
        lighter = min(size, weight - size) * (1 + TIE)
        if lighter < min(settings.min_leaf, settings.rare_leaf):
            continue
        if not alone and keys[order[cut]] - keys[order[cut - 1]] <= TIE:
            continue
        left = _impurity(criterion, running, begin, cut, begin, begin)
        right = _impurity(criterion, running, low, high, begin, cut)
        if criterion == SPREAD:
            gain = weight * spread_reduction(whole, size, left, weight - size, right)
        else:
            gain = whole - left - right
        if gain > best + tie and (lighter >= settings.min_leaf or gain > DECISIVE * node["error"]):
            best, place = gain, cut
    return best, place


@subroutine(inline=True)
def _impurity(criterion: int, running: Floats, low: int, high: int, a: int, b: int) -> float:
    """How bad a leaf the buckets low:high without a:b would make. For lines, up to a constant."""

    def total(s: int) -> float:
        return (running[high, s] - running[b, s]) + (running[a, s] - running[low, s])

    if criterion == LINES:
        return -explained_by_line(total(W), total(R), total(U), total(UU), total(UR))
    if criterion == SPREAD:
        return spread(total(W), total(U), total(UU))
    weight, impurity = total(W), 0.0
    for d in range(1, running.shape[1]):
        share = total(d) / weight
        if share > 0:
            impurity += share * (1 - share if criterion == GINI else -np.log(share))
    return weight * impurity


@subroutine
def _noise(criterion: int, node: Any, running: Floats, count: int) -> float:
    """What a useless test gains on average for each free choice. The lecture charges nothing."""
    if criterion == GINI:
        return _impurity(GINI, running, 0, count, 0, 0) / node["weight"]
    if criterion == LINES:
        return node["error"] / node["weight"]
    return 0.5 if criterion == ENTROPY else 0.0


@subroutine
def _tie(criterion: int, node: Any) -> float:
    return TIE * (node["weight"] * node["spread"] if criterion == SPREAD else node["error"])


@subroutine
def _around_nearest_corner(
    running: Floats, count: int, cut: int, node: Any, min_leaf: float
) -> tuple[int, int]:
    """Fit a broken line, and return the ends of the two pieces that meet nearest to ``cut``.

    Two lines fit three pieces best by parting in the middle of one, and no later test undoes that.
    """
    n_places, left_over = min(count, CORNER_PLACES), node["error"]
    places, before = np.zeros(n_places + 1, np.int64), np.zeros(n_places + 1, np.int64)
    for b in range(1, n_places + 1):
        places[b] = b * count // n_places
        left_over += _impurity(LINES, running, places[b - 1], places[b], 0, 0)
    noise = max(left_over, 0.0) / max(node["weight"] - 2 * n_places, node["weight"] / 4)
    # Dynamic programming: least[b] is the least cost of pieces that end at place b.
    least, tie = np.zeros(n_places + 1), TIE * node["error"]
    price = (CHARGE + 2 * np.log(n_places - 1)) * noise + 2 * tie  # what pruning asks of a test
    for b in range(1, n_places + 1):
        least[b] = np.inf
        for a in range(b):
            if (running[places[b], W] - running[places[a], W]) * (1 + TIE) >= min_leaf:
                cost = least[a] + _impurity(LINES, running, places[a], places[b], 0, 0)
                if cost + price < least[b] - tie:
                    least[b], before[b] = cost + price, a
    later, b, low, high, distance = n_places, n_places, 0, n_places, count
    while before[b] > 0:
        corner, a = before[b], before[before[b]]
        if abs(places[corner] - cut) < distance:
            # A sliver of a piece only holds a corner that fell between two places: look past it.
            low, high = before[a] if corner - a <= 2 else a, later if b - corner <= 2 else b
            distance = abs(places[corner] - cut)
        later, b = b, corner
    return places[low], places[high]


@subroutine
def _fill(ranks: Ints, nominal: bool, max_bins: int, bucket_of: Ints) -> int:
    """Give each label a bucket, or equally many ranks. Returns the last, or 0 if all are alike."""
    low, high, lowest = np.int32(2**31 - 1), np.int32(-1), np.int32(2**31 - 1)
    for i in range(len(ranks)):
        low = min(low, ranks[i] if ranks[i] >= 0 else np.int32(2**31 - 1))
        high, lowest = max(high, ranks[i]), min(lowest, ranks[i])
    if lowest == high:
        return 0
    low, shift = np.int32(0) if nominal else low, 0
    while not nominal and (high - low) >> shift >= max_bins:
        shift += 1
    for i in range(len(ranks)):
        bucket_of[i] = ((ranks[i] - low) >> shift) + 1 if ranks[i] >= 0 else 0
    return int((high - low) >> shift) + 1


@subroutine
def _add_up(
    criterion: int, columns: Floats, node: Any, regressor: int, top: int, buckets: Buckets
) -> int:
    """Fill the sums of the buckets, list those that are occupied, and count them."""
    start, sums, order, keys = node["start"], buckets.sums, buckets.order, buckets.keys
    of, weights = buckets.of[: node["stop"] - start], columns[WEIGHT, start:]
    inputs = columns[regressor if criterion == LINES else TARGET, start:]
    if criterion >= GINI:
        for i in range(len(of)):
            sums[of[i], W] += weights[i]
            sums[of[i], np.uint32(inputs[i] + 1)] += weights[i]
    else:
        residuals, origin = columns[RESIDUAL, start:], inputs[0]
        for i in range(len(of)):
            # Measuring from a member keeps the digits of a node that lies far from the origin.
            bucket, w, r, u = of[i], weights[i], residuals[i], inputs[i] - origin
            sums[bucket, W] += w
            sums[bucket, R] += w * r
            sums[bucket, U] += w * u
            sums[bucket, UU] += w * u * u
            sums[bucket, UR] += w * u * r
    count = 0
    if top <= 32 * len(of):
        for bucket in range(top + 1):
            order[count], keys[bucket] = bucket, bucket
            count += sums[bucket, W] > 0
        return count
    for bucket in of:  # Most buckets are empty, so it is quicker to go by the examples.
        keys[bucket] = -1.0
    for bucket in of:
        order[count] = bucket
        count += keys[bucket] < 0
        keys[bucket] = bucket
    _sort(order, count, keys)
    return count


@subroutine
def _clear(sums: Floats, order: Ints, count: int) -> None:
    for k in range(count):
        for s in range(sums.shape[1]):
            sums[order[k], s] = 0.0


@subroutine
def _ways(
    settings: Settings, sums: Floats, nominal: bool, partnered: bool, count: int
) -> tuple[int, int]:
    """The first and the last way in which to order an attribute's buckets."""
    if not nominal:
        return (ALONE, GAPS_LAST) if sums[0, W] > 0 else (GAPS_FIRST, GAPS_FIRST)
    if settings.criterion == LINES:
        return BY_RESIDUAL if partnered else BY_REGRESSOR, BY_RESIDUAL
    if settings.equality_only:
        return ALONE, ALONE
    n_classes = sums.shape[1] - 1 if settings.criterion >= GINI else 0
    last = min(n_classes, MOST_ORDERS) - 1 if n_classes > 2 else 0
    return ALONE if count <= MANY_LABELS else 0, last


@subroutine
def _arrange(
    criterion: int, buckets: Buckets, count: int, way: int, offset: int, signatures: Floats
) -> None:
    """Order the buckets in one ``way``, and let the sums run along them."""
    sums, order, keys, running = buckets.sums, buckets.order, buckets.keys, buckets.running
    if offset >= 0:
        statistic = R if way == BY_RESIDUAL else U
        if criterion >= GINI:
            statistic = _class_present(sums, order[:count], way)
        for k in order[:count]:
            keys[k] = signatures[offset + k] if way == ALONE else sums[k, statistic] / sums[k, W]
        _sort(order, count, keys)
    elif way == GAPS_LAST:
        for k in range(count - 1):
            order[k] = order[k + 1]
        order[count - 1], keys[0] = 0, np.inf
    for k in range(count):
        for s in range(sums.shape[1]):
            running[k + 1, s] = running[k, s] + sums[order[k], s]


@subroutine
def _class_present(sums: Floats, occupied: Ints, place: int) -> int:
    """The column of ``sums`` for the class in that ``place`` among those that the node has."""
    for d in range(1, sums.shape[1]):
        present = False
        for k in occupied:
            present |= sums[k, d] > 0
        place -= present
        if place < 0:
            return d
    return W


@subroutine
def list_labels(buckets: Buckets, count: int, labels: Floats) -> int:
    """List the codes of the labels that go left, in order, and count them."""
    order, listed = buckets.order, 0
    for bucket in order[:count]:
        buckets.keys[bucket] = bucket
    _sort(order, count, buckets.keys)
    for bucket in order[:count]:
        if bucket > 0 and buckets.goes_left[bucket]:
            labels[listed] = bucket - 1.0
            listed += 1
    return listed


@subroutine
def _sort(order: Ints, count: int, keys: Floats) -> None:
    """Shell's sort, which compiles in a fraction of the time that NumPy's takes."""
    gap = 1
    while 3 * gap < count:
        gap = 3 * gap + 1
    while gap > 0:
        for i in range(gap, count):
            moved, k = order[i], i
            while k >= gap and keys[order[k - gap]] > keys[moved]:
                order[k] = order[k - gap]
                k -= gap
            order[k] = moved
        gap //= 3
