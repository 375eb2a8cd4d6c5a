import numpy as np
import pandas as pd
import pytest
from sklearn import datasets

from approx_lib.book import concepts


@pytest.mark.parametrize(("problem", "wrong"), [(1, 0), (2, 0), (3, 6)])
def test_monks_agrees_with_the_published_files(reference_data, problem, wrong):
    X, y = concepts.monks(problem)
    truth = dict(zip(map(tuple, X.to_numpy()), y))
    for part, expected in (("test", 0), ("train", wrong)):
        rows = np.loadtxt(reference_data / f"monks/monks-{problem}.{part}", int, usecols=range(7))
        assert sum(truth[tuple(row[1:])] != row[0] for row in rows) == expected
    assert len(truth) == 432


def test_tic_tac_toe_has_the_known_number_of_endings():
    X, y = concepts.tic_tac_toe()
    assert (len(X.drop_duplicates()), y.sum()) == (958, 626)
    assert set((X == "x").sum(axis=1) - (X == "o").sum(axis=1)) == {0, 1}


def test_the_multiplexer_returns_the_addressed_bit():
    X, y = concepts.multiplexer()
    assert X.shape == (2048, 11)
    for row, label in zip(X.to_dict("records"), y):
        assert label == row[f"d{4 * row['a0'] + 2 * row['a1'] + row['a2']}"]


def test_parity_depends_on_the_first_bits_alone():
    X, y = concepts.parity(3, 5)
    bits = X.astype(int)
    assert len(X) == 32
    assert (y == bits.b0 ^ bits.b1 ^ bits.b2).all()


def test_corral_has_one_useless_and_one_tempting_decoy():
    X, y = concepts.corral()
    assert y.mean() == 7 / 16
    assert (X.correlated.astype(int) == y).mean() == 0.75
    assert y.groupby(X.irrelevant, observed=True).mean().tolist() == [7 / 16, 7 / 16]


@pytest.mark.parametrize("function", [1, 2, 3])
def test_friedman_agrees_with_scikit_learn(function):
    class SameDraws(np.random.RandomState):
        def uniform(self, size):
            return np.random.default_rng(7).uniform(size=size)

    theirs = getattr(datasets, f"make_friedman{function}")(50, random_state=SameDraws())
    for ours, expected in zip(concepts.friedman(function, 50, seed=7), theirs):
        np.testing.assert_allclose(ours, expected)


def test_split_flips_training_labels_only():
    X, y = concepts.parity()
    X_train, X_test, y_train, y_test = concepts.split(X, y, 1000, wrong=0.05, seed=1)
    assert sorted([*X_train.index, *X_test.index]) == list(X.index)
    assert (y_train != y[X_train.index]).sum() == 50
    pd.testing.assert_series_equal(y_test, y[X_test.index])
