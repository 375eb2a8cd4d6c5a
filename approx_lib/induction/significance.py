"""How surprising a χ² is: far in the tail, in a sparse table, and among many tests."""

from typing import Any

import numpy as np
from scipy import special

from approx_lib.core.compile import Floats
from approx_lib.induction.contingency import Margins, as_cells, chi_squares, degrees_of_freedom

CORRECTIONS = ("holm", "fdr", None)


def log_p(chi2: Any, dof: Any) -> Any:
    """The natural logarithm of the chance of a χ² this large under independence.

    >>> round(float(log_p(2000, 1)))
    -1004
    """
    x, a = np.divide(chi2, 2.0), np.divide(dof, 2.0)
    p = np.where(a > 0, special.gammaincc(np.maximum(a, 1e-300), x), 1.0)
    result = np.array(np.log(np.maximum(p, 1e-280)))
    if (far := p < 1e-280).any():
        # Here p would soon underflow, but the continued fraction for it has converged.
        x, a, tail = np.broadcast_to(x, far.shape)[far], np.broadcast_to(a, far.shape)[far], 0.0
        for k in range(12, 0, -1):
            tail = k * (a - k) / (x + 2 * k + 1 - a + tail)
        result[far] = a * np.log(x) - x - special.gammaln(a) - np.log(x + 1 - a + tail)
    return result[()]


def is_sparse(values: Margins, classes: Margins) -> Any:
    """For each attribute: is an expected count (9.2) below 1, or over a fifth of them below 5?"""
    ordered, needed = np.sort(classes.totals), values.n_examples / values.totals
    below_1, below_5 = (
        np.bincount(values.owner, np.searchsorted(ordered, least * needed)) for least in (1, 5)
    )
    return (below_1 > 0) | (5 * below_5 > values.sizes * len(ordered))


def shuffled_moments(values: Margins, classes: Margins) -> tuple[Floats, Floats, Floats]:
    """The mean and variance of each attribute's χ² over all shufflings of the classes, exactly.

    The third result is, roughly, the extra third moment from rare examples that meet in a cell.
    """
    n = values.n_examples

    def terms(side: Margins) -> tuple[Floats, Floats, Any]:
        inverse = 1 / side.totals
        uneven = (n * np.bincount(side.owner, inverse) - side.sizes**2) / (n - 2)
        even = (side.sizes - 1) * (n - side.sizes) / (n - 1) - uneven
        return even, uneven, np.bincount(side.owner, np.maximum(inverse - inverse**2, 0))

    (even, uneven, thin), (class_even, class_uneven, class_thin) = terms(values), terms(classes)
    mean = degrees_of_freedom(values, classes)[:, 0] * n / (n - 1)
    variance = 2 * n / (n - 3) * even * class_even + n**2 / (n - 1) * uneven * class_uneven
    return mean, variance, 4 * n * np.maximum(thin * class_uneven, class_thin * uneven)


def cautious_log_p(chi2: Floats, values: Margins, classes: Margins) -> Floats:
    """``log_p``, raised where a sparse table makes large values of χ² commoner than it assumes.

    There the χ² distribution is shifted and stretched to have the moments that shuffling gives.
    """
    result = log_p(chi2, degrees_of_freedom(values, classes)[:, 0])
    if values.n_examples > 3 and (sparse := is_sparse(values, classes)).any():
        moments = shuffled_moments(values, classes)
        sparse &= (moments[0] > 0) & (moments[1] > 0)
        mean, variance, skew = (moment[sparse] for moment in moments)
        # Two moments fit the near tail better, and three the far one: take the larger p.
        scale = variance / (2 * mean) + np.outer([0, 1], skew / (4 * variance))
        dof = variance / (2 * scale**2)
        matched = log_p(np.maximum((chi2[sparse] - mean) / scale + dof, 0), dof)
        result[sparse] = np.maximum(result[sparse], matched.max(axis=0))
    return result


def table_log_p(counts: Any) -> float:
    """``cautious_log_p`` for one table of values by classes."""
    cells, values, classes = as_cells(counts)
    return cautious_log_p(chi_squares([cells], values, classes)[:, 0], values, classes).item()


def adjust(log_ps: Floats, correction: str | None) -> Floats:
    """Raise p-values for their number, by Holm's rule or by Benjamini and Hochberg's ("fdr").

    >>> np.exp(adjust(np.log([0.01, 0.04, 0.03]), "holm")).round(3).tolist()
    [0.03, 0.06, 0.06]
    """
    order = np.argsort(log_ps)
    rising, count, place = log_ps[order], len(order), np.arange(len(order))
    if correction == "holm":
        rising = np.maximum.accumulate(rising + np.log(count - place))
    elif correction == "fdr":
        rising = np.minimum.accumulate((rising + np.log(count / (place + 1)))[::-1])[::-1]
    return np.minimum(rising, 0.0)[np.argsort(order)]
