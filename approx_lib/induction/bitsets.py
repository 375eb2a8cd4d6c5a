"""Sets of examples as bits, 64 to a word, so that thousands of tests are tried in a moment."""

from typing import Any

import numpy as np
from numba.extending import intrinsic, overload
from numpy.typing import NDArray

from approx_lib.core.compile import Ints, frozen, kernel

Bits = NDArray[np.uint64]


def pack(truth: Any) -> Bits:
    """Booleans, with the examples along the last axis, as words."""
    truth = np.asarray(truth, dtype=bool)
    padded = np.zeros((*truth.shape[:-1], -(-truth.shape[-1] // 64) * 64), dtype=bool)
    padded[..., : truth.shape[-1]] = truth
    return np.packbits(padded, axis=-1).view(np.uint64)


def sizes(sets: Bits) -> Ints:
    """The number of examples in each set."""
    return np.bitwise_count(sets).sum(axis=-1, dtype=np.int64)


def overlaps(sets: Bits, others: Bits) -> Ints:
    """How many examples each of ``sets``, of any shape, shares with each row of ``others``.

    >>> overlaps(pack([1, 1, 0]), pack([[1, 1, 1], [0, 1, 1], [0, 0, 1]])).tolist()
    [2, 1, 0]
    """
    flat = frozen(sets.reshape(-1, sets.shape[-1]), np.uint64)
    shared = np.zeros((len(flat), len(others)), dtype=np.int64)
    _overlaps(flat, frozen(others, np.uint64), shared)
    return shared.reshape(*sets.shape[:-1], len(others))


@kernel
def _overlaps(sets: Bits, others: Bits, shared: Ints) -> None:
    for i in range(len(sets)):
        if not sets[i].any():
            continue
        for j in range(len(others)):
            total = 0
            for word in range(sets.shape[1]):
                total += _ones(sets[i, word] & others[j, word])
            shared[i, j] = total


def _ones(word: Any) -> int:
    return int(word).bit_count()


@intrinsic
def _count_instruction(_context: Any, word: Any) -> Any:
    return word(word), lambda _context, builder, _signature, words: builder.ctpop(words[0])


@overload(_ones, strict=False)
def _compiled_ones(word: Any) -> Any:
    """numba does not know ``bit_count``, but the processor has an instruction for it."""
    return lambda word: np.int64(_count_instruction(word))
