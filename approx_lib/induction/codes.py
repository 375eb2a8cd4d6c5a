"""The code in which construction is charged: a sharper one than that of ``description``.

A search among millions of definitions is kept honest by their lengths alone, so every bit wasted
here is a true pattern that needs more examples to be believed.
"""

from collections import Counter, defaultdict
from collections.abc import Hashable, Iterable
from functools import cache
from math import lgamma, log, log2
from typing import Any, NamedTuple

import numpy as np
from scipy.special import gammaln

from approx_lib.core.compile import Floats, Ints, frozen, kernel
from approx_lib.induction.description import subset_bits

OPERATOR_BITS = 3.0
NEGATION_BITS = 0.01
"""Of two definitions that say the same, the one without "not" should win."""
NUMBER_BITS = 5.0
"""A threshold or a constant is charged as one choice among 32, since near ones act alike."""


class Word(NamedTuple):
    """A part of a definition. Words of one ``kind`` get cheaper when their ``meaning`` recurs."""

    bits: float
    kind: str | None = None
    meaning: Hashable = None


def class_bits(counts: Any) -> Any:
    """The bits that send the classes of some examples; ``counts`` has a row per class.

    Each class is sent with the probability that the examples before it suggest, (so many of that
    class + 1/|C|) / (so many in all + 1). A leaf thus pays for its mistakes and for its own label.

    >>> round(float(class_bits(np.array([2, 0]))), 3)  # probabilities 1/2 and 3/4
    1.415
    """
    prior = 1 / len(counts)
    if counts.dtype.kind == "i":
        bits = np.zeros(counts.shape[1:])
        flat = frozen(counts.reshape(len(counts), -1), np.int64)
        if _look_up(flat, _rising_bits(1.0), _rising_bits(prior), bits.reshape(-1)):
            return bits
    each = gammaln(counts + prior) - lgamma(prior)
    return (gammaln(counts.sum(axis=0) + 1) - each.sum(axis=0)) / log(2)


@cache
def _rising_bits(start: float) -> Floats:
    """log₂ of start × (start + 1) × ..., for each number of factors."""
    return (gammaln(np.arange(2**13) + start) - lgamma(start)) / log(2)


@kernel
def _look_up(counts: Ints, of_total: Floats, of_class: Floats, bits: Floats) -> bool:
    """``class_bits`` from tables; False if they are too short."""
    for k in range(len(bits)):
        total = 0
        for d in range(len(counts)):
            total += counts[d, k]
            if total >= len(of_total):
                return False
            bits[k] -= of_class[counts[d, k]]
        bits[k] += of_total[total]
    return True


def value_bits(n_values: int, set_size: int = -1) -> float:
    """Name a threshold of an attribute with so many values or, given its size, a set of them."""
    if n_values <= 2:
        return 0.0
    if set_size < 0:
        return min(log2(n_values - 1), NUMBER_BITS)
    if min(set_size, n_values - set_size) <= 1:
        return log2(n_values)
    return subset_bits(n_values, set_size)


def shape_bits(size: int) -> float:
    """Name an operator, and how many tests it joins."""
    return OPERATOR_BITS + 2 * log2(max(size, 1))


def order_bits(size: int) -> float:
    """What a list wastes on saying in which order a set comes."""
    return lgamma(size + 1) / log(2)


def message_bits(words: Iterable[Word]) -> float:
    """Send some words: each kind at full price or, if that is shorter, as ``class_bits`` would.

    Eight rules that all ask whether three squares hold an x need not say "three" and "x" each time.

    >>> x = Word(3.0, "outcome", "x")
    >>> message_bits([x]), round(message_bits([x] * 8), 1)
    (3.0, 6.5)
    """
    plain: dict[Any, float] = defaultdict(float)
    adaptive: dict[Any, float] = defaultdict(float)
    seen: Counter[Any] = Counter()
    for bits, kind, meaning in words:
        plain[kind] += bits
        if kind is not None and bits > 100:  # A long set of labels will not recur.
            adaptive[kind] += bits
        elif kind is not None:
            adaptive[kind] -= log2((seen[kind, meaning] + 2**-bits) / (seen[kind] + 1))
            seen.update([kind, (kind, meaning)])
    return sum(min(bits, 1 + adaptive[kind]) if kind else bits for kind, bits in plain.items())
