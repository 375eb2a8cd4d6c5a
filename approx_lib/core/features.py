"""Feature vectors with a dense part and a sparse part, and the loops that work on one of them."""

from typing import Any, NamedTuple

import numpy as np
from scipy import sparse

from approx_lib.core.compile import Floats, Ints, kernel


class Features(NamedTuple):
    """Row i has ``dense[i]`` as its first features; the rest are zero but for a few.

    Those few are ``entries[k]`` at ``positions[k]``, for k from ``starts[i]`` to ``starts[i + 1]``.
    The integer arrays are int64.
    """

    dense: Floats
    starts: Ints
    positions: Ints
    entries: Floats

    def sparse_part(self, width: int) -> Any:
        """The sparse part alone, as a CSR array with ``width`` columns."""
        used = self.starts[-1]
        parts = (self.entries[:used], self.positions[:used], self.starts)
        return sparse.csr_array(parts, shape=(len(self.dense), width))

    def matrix(self, columns: Ints, width: int) -> Floats:
        """The chosen ``columns``, in rising order, of all ``width`` features as a dense matrix."""
        is_dense = columns < self.dense.shape[1]
        dense = self.dense[:, columns[is_dense]]
        if is_dense.all():
            return dense
        return np.hstack([dense, self.sparse_part(width)[:, columns[~is_dense]].toarray()])


@kernel(sums=True, inline=True)
def add_multiple(features: Features, i: int, factor: float, out: Floats, first: int) -> None:
    """Add ``factor`` times row ``i`` to ``out``, in which the dense part begins at ``first``."""
    dense, starts, positions, entries = features
    for j in range(dense.shape[1]):
        out[first + j] += factor * dense[i, j]
    for k in range(starts[i], starts[i + 1]):
        out[np.uint64(positions[k])] += factor * entries[k]


def gram_matrix(features: Features, weights: Floats, place: Ints, out: Floats) -> None:
    """Add the weighted ΦᵀΦ of (13.27) to the lower triangle of ``out``.

    Feature j goes to row and column ``place[j]``; the dense features keep their places.
    """
    dense = features.dense
    if weights.min() < 1 or weights.max() > 1:
        dense = dense * np.sqrt(weights)[:, None]
    out[: dense.shape[1], : dense.shape[1]] += dense.T @ dense
    if features.starts[-1]:
        _add_sparse_products(features, weights, place, out)


@kernel(sums=True)
def _add_sparse_products(features: Features, weights: Floats, place: Ints, out: Floats) -> None:
    dense, starts, positions, entries = features
    for i in range(len(dense)):
        for k in range(starts[i], starts[i + 1]):
            row, factor = place[positions[k]], weights[i] * entries[k]
            for j in range(dense.shape[1]):
                out[row, j] += factor * dense[i, j]
            for other in range(starts[i], k + 1):
                out[row, place[positions[other]]] += factor * entries[other]
