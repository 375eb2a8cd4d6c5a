"""A weighted linear fit in each query's neighbourhood."""

from typing import NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, kernel
from approx_lib.core.normal_equations import add_products, factorize, solve_factorized
from approx_lib.memory.found import Found
from approx_lib.memory.index import Index

LEAST_PENALTY = 1e-11
"""Stands for none. It picks the smallest slopes where the neighbours leave them open."""
_CHUNK = 256


class LocalFits(NamedTuple):
    """By query and penalty: the value at the query, the slopes, and m' (G + λI)⁻¹ m.

    The last is what the slopes add to the leverage of an example at the query.
    """

    values: Floats
    slopes: Floats
    leverages: Floats


def fit_locally(
    index: Index, found: Found, weights: Floats, features: Floats, penalties: Floats
) -> LocalFits:
    """Fit the index's targets round queries with these ``features``, once for each penalty."""
    shape = len(features), len(penalties)
    fits = LocalFits(np.empty(shape), np.empty((*shape, features.shape[1])), np.empty(shape))
    _fit(
        found.starts, found.positions, weights, index.features, index.targets, features, penalties,
        *fits,
    )  # fmt: skip
    return fits


@kernel(sums=True)
def _fit(
    starts: Ints,
    positions: Ints,
    weights: Floats,
    features: Floats,
    targets: Floats,
    queries: Floats,
    penalties: Floats,
    values: Floats,
    slopes: Floats,
    leverages: Floats,
) -> None:
    """Solve the normal equations (13.27), with the query as the origin and a ridge on the slopes.

    The ridge is the penalty times the neighbours' mean square offset from the query, so it suits
    neighbourhoods of any size, and a tight cluster cannot send a steep slope far from itself.
    """
    n = queries.shape[1]
    columns, chunk = np.empty((n + 1, _CHUNK)), np.empty(_CHUNK)
    gram, factor = np.empty((n + 1, n + 1)), np.empty((n + 1, n + 1))
    means, right = np.empty(n + 1), np.empty(n)
    for q in range(len(queries)):
        for a in range(n + 1):
            means[a] = 0.0
            for b in range(a + 1):
                gram[a, b] = 0.0
        for first in range(starts[q], starts[q + 1], _CHUNK):
            count = min(_CHUNK, starts[q + 1] - first)
            places = positions[first : first + count]
            for i in range(count):
                chunk[i] = weights[np.uint64(first + i)]
                columns[n, i] = targets[np.uint64(places[i])]
            for a in range(n):
                origin = queries[q, a]
                for i in range(count):
                    columns[a, i] = features[np.uint64(places[i]), a] - origin
            for a in range(n + 1):
                total = 0.0
                for i in range(count):
                    total += chunk[i] * columns[a, i]
                means[a] += total
            add_products(gram, columns, chunk, n + 1, count)
        extent = 0.0
        for a in range(n):
            extent += gram[a, a] / n
        for k in range(len(penalties)):
            for a in range(n):
                right[a] = gram[n, a] - means[n] * means[a]
                for b in range(a + 1):
                    factor[a, b] = gram[a, b] - means[a] * means[b]
                factor[a, a] += max(penalties[k], LEAST_PENALTY) * extent + 1e-20
            factorize(factor, n, 0.0)
            solve_factorized(factor, right, n)
            values[q, k], leverages[q, k] = means[n], 0.0
            for a in range(n):
                values[q, k] -= right[a] * means[a]
                slopes[q, k, a], right[a] = right[a], means[a]
                for b in range(a):
                    right[a] -= factor[a, b] * right[b]
                right[a] = right[a] / factor[a, a] if factor[a, a] > 0 else 0.0
                leverages[q, k] += right[a] ** 2
