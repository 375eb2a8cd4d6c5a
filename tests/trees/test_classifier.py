import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import log_loss, roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.utils.class_weight import compute_sample_weight

from approx_lib.book.concepts import monks, multiplexer, parity
from approx_lib.book.data import load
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


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_identifiers_are_not_taken_for_knowledge(criterion):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"id": [f"row{k}" for k in range(2000)], "a": rng.choice(list("pq"), 2000)})
    tree = TreeClassifier(criterion, pruning=None).fit(
        X, (X["a"] == "p") ^ (rng.random(2000) < 0.3)
    )
    assert tree.feature_importances_.tolist() == [0, 1]


def test_a_tie_in_a_leaf_goes_the_parents_way_whatever_the_classes_are_called():
    X = np.array([[0]] * 6 + [[1]] * 2)
    for usual, rare in ("ab", "ba"):
        tree = TreeClassifier(pruning=None).fit(X, [usual] * 7 + [rare])
        assert tree.predict([[1]]) == usual


def test_examples_already_read_give_the_same_tree(messy):
    X, y = messy(0)
    examples = read_examples(X, y > y.median(), target="labels")
    direct, usual = (
        TreeClassifier()._fit_examples(examples),
        TreeClassifier().fit(X, y > y.median()),
    )
    assert (direct.classes_[direct._predict_values(examples.values)] == usual.predict(X)).all()


@pytest.mark.parametrize("price", [0, 1, 3.8, 3.9])
def test_a_stump_by_hand(price):
    X, y = np.repeat([[0], [1]], 10, axis=0), [0] * 8 + [1] * 2 + [0] * 2 + [1] * 8
    saving = 20 * np.log(2) + 16 * np.log(0.8) + 4 * np.log(0.2)  # 3.85
    trust = max(saving - price, 0) / (saving + 2 * price)
    tree = TreeClassifier(price=price).fit(X, y)
    assert tree.n_leaves_ == 1 + (price < saving)
    assert tree.predict_proba([[1]])[0, 1] == pytest.approx(0.5 + trust * (8.5 / 11 - 0.5))


@pytest.mark.parametrize(
    ("balanced", "max_depth"), [(False, None), (True, None), (False, 4), (True, 4)]
)
def test_rare_bad_loans_are_ranked_and_their_probabilities_beat_the_base_rate(balanced, max_depth):
    loans = load("modeldata", "lending_club")
    X, y = loans.drop(columns="Class"), (loans["Class"] == "bad").to_numpy()
    weights, found = compute_sample_weight("balanced" if balanced else None, y), np.empty(len(y))
    for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y):
        tree = TreeClassifier(max_depth=max_depth).fit(X.iloc[train], y[train], weights[train])
        found[test] = tree.predict_proba(X.iloc[test])[:, 1]
    base = np.full(len(y), np.average(y, weights=weights))
    assert roc_auc_score(y, found) > 0.71
    assert log_loss(y, found, sample_weight=weights) < 0.95 * log_loss(
        y, base, sample_weight=weights
    )


@pytest.mark.parametrize("n_classes", [2, 6])
@pytest.mark.parametrize("levels", [2, 1000])
def test_noise_costs_next_to_nothing(n_classes, levels):
    rng = np.random.default_rng(0)
    X, y = rng.integers(levels, size=(3600, 6)), rng.integers(n_classes, size=3600)
    found = TreeClassifier().fit(X[:600], y[:600]).predict_proba(X[600:])
    assert log_loss(y[600:], found) < 1.02 * np.log(n_classes)


@pytest.mark.parametrize("pruning", ["estimate", "holdout", None])
def test_no_class_is_impossible(pruning):
    X = np.arange(3000.0)[:, None]
    y = np.where(X[:, 0] < 3, 2, X[:, 0] // 10 % 2)  # A tree hundreds of levels deep.
    found = TreeClassifier(pruning=pruning).fit(X, y).predict_proba(X)
    assert found.min() > 0
    np.testing.assert_allclose(found.sum(axis=1), 1)


@pytest.mark.parametrize(("n_labels", "n_classes"), [(50_000, 2), (2000, 2), (300, 4)])
def test_many_labels_that_say_nothing_are_ignored(n_labels, n_classes):
    rng = np.random.default_rng(0)
    size = max(2 * n_labels, 10_000)
    X = pd.DataFrame({"id": pd.Categorical(rng.integers(n_labels, size=size))})
    X["x"] = rng.normal(size=size)
    y = np.where(rng.random(size) < 0.5, X["x"] > 0, rng.integers(n_classes, size=size))
    assert TreeClassifier().fit(X, y).feature_importances_.tolist() == [0, 1]


def test_many_labels_that_say_something_are_used():
    rng = np.random.default_rng(0)
    codes = rng.integers(300, size=6000)
    X, truth = pd.DataFrame({"shop": pd.Categorical(codes)}), codes % 3 == 0
    assert TreeClassifier().fit(X, truth ^ (rng.random(6000) < 0.15)).score(X, truth) > 0.98


def test_counts_are_repeated_rows_and_are_evidence():
    X, y = parity(5, 5)
    counted = TreeClassifier().fit(X, y, counts=np.full(32, 10))
    repeated = TreeClassifier().fit(X.loc[X.index.repeat(10)], y.repeat(10))
    np.testing.assert_allclose(counted.predict_proba(X), repeated.predict_proba(X))
    assert counted.score(X, y) == 1
    assert TreeClassifier().fit(X, y, sample_weight=np.full(32, 10)).n_leaves_ == 1


def test_pruning_on_a_separate_set_goes_by_log_loss():
    # Class 0 is the commoner on both sides, so the test saves no mistake.
    X, y = np.repeat([[0], [1]], 100, axis=0), np.arange(200) % 100 < np.repeat([5, 40], 100)
    tree = TreeClassifier(pruning=None).fit(X, y)
    before = tree.predict_proba(X)
    np.testing.assert_array_equal(tree.prune(X, y).predict_proba(X), before)
    assert tree.prune(X, y[::-1]).n_leaves_ == 1
    assert tree.predict_proba(X)[0, 1] == pytest.approx(45.5 / 201)


def test_too_many_classes_for_the_memory_are_refused():
    X = np.random.default_rng(0).normal(size=(20_000, 3))
    with pytest.raises(ValueError, match="5000 classes.*min_samples_leaf"):
        TreeClassifier().fit(X, np.arange(20_000) % 5000)


def test_classes_may_be_bytes():
    X, y = np.arange(40.0)[:, None], np.repeat([b"no", b"yes"], 20)
    assert TreeClassifier().fit(X, y).score(X, y) == 1
