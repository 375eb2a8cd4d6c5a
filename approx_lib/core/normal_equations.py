"""Weighted least squares by the normal equations (13.27), for global, local and tree-node fits.

These kernels allocate nothing, so other kernels can call them once per query or node. They square
the condition number: centre and scale the columns first, and add a ridge or check the condition.
"""

import numpy as np

from approx_lib.core.compile import Floats, kernel


@kernel(sums=True)
def factorize(gram: Floats, size: int, tolerance: float) -> int:
    """Overwrite the lower triangle of ``gram[:size, :size]`` with L, where L Lᵀ = gram.

    A column is left out, as a zero column of L, when the earlier ones explain all but the fraction
    ``tolerance`` of its sum of squares. Returns the number of columns kept.
    """
    rank = 0
    for a in range(size):
        for b in range(a + 1):
            rest = gram[a, b]
            for k in range(b):
                rest -= gram[a, k] * gram[b, k]
            if b < a:
                gram[a, b] = rest / gram[b, b] if gram[b, b] > 0 else 0.0
            elif rest > tolerance * gram[a, a]:
                gram[a, a] = np.sqrt(rest)
                rank += 1
            else:
                gram[a, a] = 0.0
    return rank


@kernel(sums=True)
def solve_factorized(factor: Floats, right: Floats, size: int) -> None:
    """Overwrite ``right`` with the w that solves L Lᵀ w = right; a column left out gets 0."""
    for a in range(size):
        rest = right[a]
        for k in range(a):
            rest -= factor[a, k] * right[k]
        right[a] = rest / factor[a, a] if factor[a, a] > 0 else 0.0
    for a in range(size - 1, -1, -1):
        right[a] = right[a] / factor[a, a] if factor[a, a] > 0 else 0.0
        solved = right[a]
        for k in range(a):
            right[k] -= factor[a, k] * solved
