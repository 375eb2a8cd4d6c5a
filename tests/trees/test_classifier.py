import numpy as np
import pandas as pd
import pytest

from approx_lib.book.concepts import monks, multiplexer, parity
from approx_lib.core.examples import read_examples
from approx_lib.trees import TreeClassifier


@pytest.mark.parametrize(
    "concept", [lambda: monks(1), lambda: multiplexer(2), lambda: parity(3, 3)]
)
def test_a_whole_domain_is_learnt_exactly_even_where_no_first_test_gains(concept):
    X, y = concept()
    assert TreeClassifier(pruning=None).fit(X, y).score(X, y) == 1


def test_membership_needs_one_test_where_equality_needs_three():
    X = pd.DataFrame({"a": list("pqrstuv") * 20})
    y = X["a"].isin(["q", "s", "v"])
    assert TreeClassifier().fit(X, y).rules()[0].premise == "a in {'q', 's', 'v'}"
    assert TreeClassifier(nominal_tests="equality").fit(X, y).n_leaves_ == 4


def test_pruning_removes_most_of_the_noise():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(3, size=(1000, 6))).astype("category")
    truth = (X[0] == 1) & (X[1] != 2)
    tree = TreeClassifier().fit(X, truth ^ (rng.random(1000) < 0.1))
    assert tree.n_leaves_ < 12 and tree.score(X, truth) > 0.98


def test_identifiers_are_not_taken_for_knowledge():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"id": [f"row{k}" for k in range(2000)], "a": rng.choice(list("pq"), 2000)})
    tree = TreeClassifier(pruning=None).fit(X, (X["a"] == "p") ^ (rng.random(2000) < 0.3))
    assert tree.feature_importances_.tolist() == [0, 1]


def test_a_tie_in_a_leaf_goes_the_parents_way_whatever_the_classes_are_called():
    X = np.array([[0]] * 6 + [[1]] * 2)
    for usual, rare in ("ab", "ba"):
        tree = TreeClassifier(pruning=None).fit(X, [usual] * 7 + [rare])
        assert tree.predict([[1]]) == usual


def test_examples_already_read_give_the_same_tree(messy):
    X, y = messy(0)
    examples = read_examples(X, y > y.median(), target="labels")
    direct, usual = TreeClassifier()._fit_examples(examples), TreeClassifier().fit(X, y > y.median())
    assert (direct.classes_[direct._predict_values(examples.values)] == usual.predict(X)).all()
