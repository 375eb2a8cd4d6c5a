"""The training set as the grower holds it: by columns, with each node's examples side by side."""

from typing import Any, NamedTuple

import numpy as np

from approx_lib.core.compile import Floats, Ints, frozen, kernel, subroutine
from approx_lib.core.examples import Examples

MISSING = -1
FITTED, RESIDUAL, TARGET, WEIGHT = -4, -3, -2, -1
"""The rows of ``Workspace.columns`` that follow the features."""
PRIME = 2**31 - 1


class Workspace(NamedTuple):
    """Arrays with a column per example. Growing reorders them all alike."""

    rows: Ints
    """The position of each example in the training set."""
    ranks: Ints
    """A row per attribute: the rank of the value among distinct values, or the label's code."""
    columns: Floats
    """For models the features, ``FITTED`` and ``RESIDUAL``; then ``TARGET`` and ``WEIGHT``."""
    offsets: Ints
    """Where the labels of each attribute begin in ``signatures``; -1 if it is not nominal."""
    signatures: Ints
    """A number for each label that breaks ties, whatever its spelling."""


def make_workspace(examples: Examples, extra_rows: int = 0, with_trend: bool = False) -> Workspace:
    """Rank the attributes. The caller fills the rows before ``TARGET``, and ranks the trend."""
    count, width = examples.values.shape
    ranks = np.zeros((width + with_trend, count), dtype=np.int32)
    offsets = np.full(len(ranks), -1, dtype=np.int64)
    n_labels = 0
    for j, attribute in enumerate(examples.schema.attributes):
        column = examples.values[:, j]
        if attribute.kind == "continuous":
            rank(column, ranks[j])
        else:
            ranks[j] = np.fmax(column, MISSING)
        if attribute.kind == "nominal":
            offsets[j], n_labels = n_labels, n_labels + len(attribute.labels) + 1
    columns = np.zeros((extra_rows + 2, count))
    columns[TARGET], columns[WEIGHT] = examples.targets, examples.weights
    return Workspace(
        np.arange(count, dtype=np.int32),
        ranks,
        columns,
        offsets,
        np.zeros(n_labels, dtype=np.int64),
    )


def rank(column: Floats, out: Ints) -> None:
    """Number the distinct values from 0, in order."""
    known = np.fmin(column, np.inf)  # NaN would keep NumPy from its fastest sort.
    _rank(frozen(known), known.argsort(), out)


@kernel
def _rank(column: Floats, order: Ints, out: Ints) -> None:
    current, previous = -1, -np.inf
    for i in order:
        current += column[i] > previous
        previous = column[i]
        out[i] = current if previous < np.inf else MISSING


def sign(work: Workspace) -> Ints:
    """Fill ``work.signatures``, and return a signature for each example.

    A signature is a hash that neither units, nor spelling, nor the order of rows can change.
    """
    hashes = np.empty(len(work.rows), dtype=np.int32)
    rank(work.columns[TARGET], hashes)
    _sign(work.ranks, work.offsets, work.columns[WEIGHT], hashes, work.signatures)
    return hashes


def deal(examples: Examples, n_folds: int, seed: int) -> Ints:
    """A fold for each example. Copies of an example share theirs, and so cannot vouch for it."""
    hashes = sign(make_workspace(examples)).astype(np.int64)
    shuffled = (hashes + seed) % PRIME * 48271 % PRIME
    _, first, copies = np.unique(shuffled, return_index=True, return_inverse=True)
    # Dealing in order of the target gives every fold its share of high and low values.
    order = np.argsort(examples.targets[first], kind="stable")
    folds = np.empty(len(first), dtype=np.int64)
    rounds = np.random.default_rng(seed).random((len(first) // n_folds + 1, n_folds))
    folds[order] = rounds.argsort(axis=1).ravel()[: len(first)]
    return folds[copies]


@subroutine
def mix(a: Any, b: Any) -> Any:
    """A pseudo-random number below ``PRIME`` that depends on two others."""
    mixed = (np.int64(a) * 1103515245 + np.int64(b) + 12345) & PRIME
    mixed = ((mixed ^ (mixed >> 15)) * 739982445) & PRIME
    return mixed ^ (mixed >> 13)


@kernel
def _sign(ranks: Ints, offsets: Ints, weights: Floats, hashes: Ints, signatures: Ints) -> None:
    # Ordered attributes go first. Labels go twice, so that each attribute learns of the others.
    for sweep in range(3):
        for label in range(len(signatures)):
            signatures[label] = 0
        for j in range(len(ranks)):
            if sweep == 0 and offsets[j] < 0:
                for i in range(len(hashes)):
                    hashes[i] = mix(hashes[i], np.int64(ranks[j, i]))
            elif sweep > 0 and offsets[j] >= 0:
                for i in range(len(hashes)):
                    label, copies = offsets[j] + 1 + ranks[j, i], int(weights[i] % PRIME)
                    signatures[label] = (signatures[label] + copies * np.int64(hashes[i])) & PRIME
                for i in range(len(hashes)):
                    hashes[i] = mix(hashes[i], signatures[offsets[j] + 1 + ranks[j, i]])
