"""Chance that units, spelling and the order of rows cannot change: folds, and an integer hash."""

from typing import Any

import numpy as np

from approx_lib.core.compile import Floats, Ints, subroutine
from approx_lib.core.examples import Examples

MOST_COPIES = 16


@subroutine(inline=True)
def hash_integer(number: Any) -> Any:
    """Scramble an int64, or an array of them, into 32 bits that each depend on all of its own."""
    # Factors below 2³¹ keep every product within 64 bits.
    bits = ((number & 0xFFFFFFFF) ^ ((number >> 32) * 0x2C1B3C6D)) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 16)) * 0x21F0AAAD + 1) & 0xFFFFFFFF
    bits = ((bits ^ (bits >> 15)) * 0x735A2D97) & 0xFFFFFFFF
    return bits ^ (bits >> 15)


def assign_folds(examples: Examples, n_folds: int, seed: int) -> Ints:
    """A fold from 0 to ``n_folds - 1`` for each example. With few distinct rows, some stay empty.

    Every fold gets its share of each class, or of high and low targets. Copies of an example share
    a fold, or they would vouch for each other. Very many copies are parted after all: they are a
    common case of a discrete table, which every fold must be able to learn.
    """
    rng = np.random.default_rng(seed)
    order, differs = _sorted_rows(examples, rng)
    place = np.arange(len(order))
    is_new = (place - np.maximum.accumulate(place * differs)) % MOST_COPIES == 0
    # Each run of n_folds distinct rows, in that order, is shared out among the folds at random.
    turns = rng.random((is_new.sum() // n_folds + 1, n_folds)).argsort(axis=1).ravel()
    folds = np.empty(len(order), dtype=np.int64)
    folds[order] = turns[np.cumsum(is_new) - 1]
    return folds


def share_out(examples: Examples, n_folds: int, seed: int) -> Floats:
    """The share of each example that lies in each fold, with a row per example.

    Every copy of a row draws its own fold, and so does each occurrence that ``counts`` stands for.
    That suits a question about the next row to be drawn, which may well repeat an old one.
    """
    rng = np.random.default_rng(seed)
    order, differs = _sorted_rows(examples, rng)
    distinct = np.empty(len(order), dtype=np.int64)
    distinct[order] = differs.cumsum() - 1
    copies = np.bincount(distinct, examples.counts).astype(np.int64)
    return (rng.multinomial(copies, np.full(n_folds, 1 / n_folds)) / copies[:, None])[distinct]


def shuffled_rows(examples: Examples, seed: int) -> Ints:
    """A random order of the examples, which is the same whatever order they came in."""
    rng = np.random.default_rng(seed)
    return rng.permutation(np.lexsort(_row_keys(examples, rng)))


def _sorted_rows(examples: Examples, rng: np.random.Generator) -> tuple[Ints, np.ndarray]:
    """An order that brings copies together, and whether each row in it differs from the last."""
    keys, strata = _row_keys(examples, rng)
    order = np.lexsort((keys, strata))
    return order, np.append(True, (np.diff(keys[order]) != 0) | (np.diff(strata[order]) != 0))


def _row_keys(examples: Examples, rng: np.random.Generator) -> tuple[Floats, Floats]:
    """A random projection of each row, which is equal for copies, and the row's stratum."""
    weights, targets = examples.weights, examples.targets
    keys, labels = np.zeros(len(weights)), []
    for attribute, column in zip(examples.schema.attributes, examples.values.T):
        if attribute.kind == "nominal":
            labels.append(np.nan_to_num(column + 1).astype(np.int64))
        else:
            keys += rng.normal() * _in_unit_range(column)
    if examples.classes is not None:
        targets = _label_keys(targets, keys, weights)
    # A label's code follows its spelling, so the label is known by the rows that have it instead.
    for codes in labels:
        keys += rng.normal() * _label_keys(codes, keys + _in_unit_range(targets), weights)
    return keys, targets


def _in_unit_range(column: Floats) -> Floats:
    low, high = np.fmin.reduce(column), np.fmax.reduce(column)
    return np.fmax((column - low) / (high - low if high > low else 1.0), -1.0)  # A gap is -1.


def _label_keys(codes: Ints, keys: Floats, weights: Floats) -> Floats:
    # The sine keeps labels apart whose rows only have the same mean.
    totals = np.bincount(codes, weights * np.sin(1 + 7 * keys)) / weights.sum()
    return totals.round(9)[codes]
