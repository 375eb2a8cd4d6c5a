import numpy as np
import pandas as pd
import pytest

from approx_lib.core.examples import read_examples
from approx_lib.core.folds import assign_folds, hash_integer, shuffled_rows
from tests.estimators import table


@pytest.mark.parametrize("target", ["numbers", "labels"])
def test_folds_ignore_units_spelling_and_the_order_of_rows(target):
    X, y = table()
    y, other_y = (y, 3 * y + 1) if target == "numbers" else (y > 5, y <= 5)
    respelt = X["colour"].map({"red": "a", "green": "c", "blue": "b"})
    order = np.random.default_rng(0).permutation(len(y))
    other_X = X.assign(length=X["length"] * 254 + 1e6, colour=respelt).iloc[order]
    first = read_examples(X, y, target=target)
    second = read_examples(other_X, other_y[order], target=target)
    np.testing.assert_array_equal(assign_folds(second, 5, 0), assign_folds(first, 5, 0)[order])
    np.testing.assert_array_equal(order[shuffled_rows(second, 0)], shuffled_rows(first, 0))
    assert (assign_folds(first, 5, 0) != assign_folds(first, 5, 1)).mean() > 0.5


def test_every_fold_gets_its_share_of_a_rare_class():
    X, _ = table()
    rare = np.arange(len(X)) < 15
    folds = assign_folds(read_examples(X, rare, target="labels"), 5, 0)
    assert np.bincount(folds).tolist() == [30] * 5
    assert np.abs(np.bincount(folds[rare]) - 3).max() <= 1


def test_a_few_copies_share_a_fold_and_very_many_do_not():
    X, y = table()
    folds = assign_folds(read_examples(pd.concat([X] * 3), np.tile(y, 3)), 5, 0)
    assert (folds.reshape(3, -1) == folds[: len(y)]).all()
    assert len(set(assign_folds(read_examples(np.ones((200, 1)), np.ones(200)), 5, 0))) == 5


def test_each_bit_of_a_number_flips_half_of_its_hash():
    numbers = np.random.default_rng(0).integers(0, 2**40, 2000)
    for bit in range(40):
        flipped = np.bitwise_count(hash_integer(numbers) ^ hash_integer(numbers ^ (1 << bit)))
        assert abs(flipped.mean() - 16) < 0.5
