import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose
from scipy.spatial.distance import cdist
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor

from approx_lib import KernelRegressor, LocalRegressor, NeighborsClassifier, NeighborsRegressor
from approx_lib.book.data import load


def shared_weights(distances, k):
    """Weights of the k nearest, with ties for the last place sharing what is left."""
    edge = np.sort(distances, axis=1)[:, [k - 1]]
    tied = np.isclose(distances, edge, rtol=1e-10, atol=0)
    nearer = (distances < edge) & ~tied
    return (nearer + tied * (k - nearer.sum(1, keepdims=True)) / tied.sum(1, keepdims=True)) / k


@pytest.mark.parametrize("weights", ["uniform", "distance"])
@pytest.mark.parametrize("k", [1, 6, 300])
def test_means_and_votes_are_scikit_learns(k, weights):
    rng = np.random.default_rng(k)
    X, y, queries = rng.random((2000, 3)), rng.integers(4, size=2000), rng.random((700, 3))
    for ours, theirs, method in [
        (NeighborsRegressor, KNeighborsRegressor, "predict"),
        (NeighborsClassifier, KNeighborsClassifier, "predict_proba"),
    ]:
        found = getattr(ours(k, weights=weights, scale=None).fit(X, y), method)(queries)
        assert_allclose(found, getattr(theirs(k, weights=weights).fit(X, y), method)(queries))


@pytest.mark.parametrize("capacity", [None, 5000])
@pytest.mark.parametrize("k", [1, 7, 90])
def test_ties_share_the_last_place_and_the_spread_is_the_neighbours(k, capacity):
    rng = np.random.default_rng(0)
    X, y = rng.integers(9, size=(900, 3)) / 10, rng.normal(size=900)
    queries = rng.integers(18, size=(200, 3)) / 20
    weights = shared_weights(cdist(queries, X), k)
    model = NeighborsRegressor(k, scale=None, capacity=capacity).fit(X, y)
    means, spreads = model.predict(queries, return_std=True)
    assert_allclose(means, weights @ y)
    assert_allclose(spreads**2, weights @ y**2 - means**2, atol=1e-12)


@pytest.mark.parametrize("order", [1, -1])
def test_two_equally_near_examples_count_equally(order):
    assert NeighborsRegressor(1).fit([[-1], [1]][::order], [0, 10][::order]).predict([[0]]) == 5


@pytest.mark.parametrize("seed", [0, 1])
def test_one_carat_diamonds(seed):
    table = load("ggplot2", "diamonds").sample(frac=1, random_state=seed)
    model = NeighborsRegressor(5).fit(table[["carat"]], table["price"])
    assert model.predict(pd.DataFrame({"carat": [1.0]})) == pytest.approx(5241.6, abs=0.05)


@pytest.mark.parametrize("scale", [None, "standard"])
def test_a_large_offset_hides_no_neighbour(scale):
    X, y = 1.7e9 + np.arange(10.0)[:, None], np.arange(10.0)
    assert (NeighborsRegressor(1, scale=scale).fit(X, y).predict(X) == y).all()


def test_inverse_distance_at_a_repeated_point():
    model = NeighborsRegressor(3, weights="distance").fit([[0], [0], [1]], [2, 4, 100])
    assert model.predict([[0]]) == 3


def test_more_neighbours_than_examples_means_all():
    assert NeighborsRegressor(9).fit([[0], [1], [5]], [1, 2, 6]).predict([[0]]) == pytest.approx(3)


@pytest.mark.parametrize("levels", [10**9, 12])
def test_leave_one_out_errors_are_those_of_leaving_each_row_out(levels):
    rng = np.random.default_rng(1)
    X = rng.integers(levels, size=(300, 2)) / levels
    y = np.sin(5 * X[:, 0]) + 0.4 * rng.normal(size=300)
    model = NeighborsRegressor(scale=None).fit(X, y)
    distances = cdist(X, X) + 9 * np.eye(300)
    for k, error in model.loo_errors_.items():
        assert error == pytest.approx(np.sqrt(np.mean((y - shared_weights(distances, k) @ y) ** 2)))
    assert model.n_neighbors_ == min(model.loo_errors_, key=model.loo_errors_.get) > 3


def test_the_classifier_minimises_the_brier_score():
    rng = np.random.default_rng(2)
    X = rng.random((300, 2))
    y = (3 * X[:, 0] + rng.normal(size=300)).clip(0, 2).astype(int)
    truth, distances = np.eye(3)[y], cdist(X, X) + 9 * np.eye(300)
    for k, error in NeighborsClassifier(scale=None).fit(X, y).loo_errors_.items():
        misses = truth - shared_weights(distances, k) @ truth
        assert error**2 == pytest.approx(np.mean((misses**2).sum(axis=1)))


@pytest.mark.parametrize("make", [NeighborsRegressor, KernelRegressor, LocalRegressor])
def test_copies_of_the_table_do_not_fool_leave_one_out(make):
    rng = np.random.default_rng(3)
    X, y = rng.random((200, 2)), rng.normal(size=200)
    twice = make().fit(np.vstack([X, X]), np.tile(y, 2))
    assert_allclose(twice.predict(X), make().fit(X, y).predict(X), atol=1e-9)


@pytest.mark.parametrize("names", [["a", "b"], ["b", "a"]])
def test_a_tied_vote_goes_to_the_nearer_class_whatever_its_name(names):
    model = NeighborsClassifier(2).fit([[0], [1]], names)
    assert model.predict([[0.2], [0.8]]).tolist() == names
    assert model.classes_[model.predict_proba([[0.2], [0.8]]).argmax(axis=1)].tolist() == names


def test_classes_may_arrive_late():
    model = NeighborsClassifier(1).partial_fit(np.arange(50)[:, None], ["m"] * 50)
    model.partial_fit([[90]], ["z"]).partial_fit([[-90]], ["a"], classes=["a", "b", "m", "z"])
    assert model.predict([[-80], [9], [80]]).tolist() == ["a", "m", "z"]
    assert model.predict_proba([[80]]).tolist() == [[0, 0, 0, 1]]
    with pytest.raises(ValueError, match="one type"):
        model.partial_fit([[3]], [7])


@pytest.mark.parametrize(
    "model",
    [NeighborsRegressor(), KernelRegressor(), LocalRegressor(12, shrinkage=0, scale=None)],
    ids=repr,
)
def test_a_users_metric_that_is_euclidean_changes_nothing(model):
    rng = np.random.default_rng(4)
    X, y, queries = rng.random((70, 2)), rng.random(70), rng.random((40, 2))
    expected = model.set_params(scale=None).fit(X, y).predict(queries)
    model.set_params(metric=lambda a, b: np.hypot(*(a - b)))
    assert_allclose(model.fit(X, y).predict(queries), expected)


def test_a_users_metric_sees_the_users_labels_and_must_be_a_distance():
    words = pd.DataFrame({"word": ["ox", "horse", "elephant"]})
    model = NeighborsRegressor(1, metric=lambda a, b: abs(len(a[0]) - len(b[0])))
    model.fit(words, [2, 5, 8])
    assert model.predict(pd.DataFrame({"word": ["horse", "zebra", "antelope"]})).tolist() == [
        5,
        5,
        8,
    ]
    with pytest.raises(ValueError, match="at least 0; it returned -1"):
        NeighborsRegressor(metric=lambda a, b: -1).fit(words, [2, 5, 8])
