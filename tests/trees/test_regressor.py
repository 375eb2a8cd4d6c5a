import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_friedman1

from approx_lib.book.data import load
from approx_lib.trees import M5_PRIME, ModelTreeEnsembleRegressor, ModelTreeRegressor

BOTH = pytest.mark.parametrize("make", [ModelTreeRegressor, ModelTreeEnsembleRegressor])
x = np.arange(100.0)
V = np.abs(x - 50)


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (1.7e9, 1), (0, 1e-6)])
def test_a_v_is_two_exact_lines_in_any_units(offset, unit):
    X = (x + offset)[:, None]
    tree = ModelTreeRegressor().fit(X, V * unit)
    assert tree.n_leaves_ == 2
    np.testing.assert_allclose(tree.predict(X) / unit, V, atol=1e-4)


@BOTH
@pytest.mark.parametrize("labels", [("a,b", "c:d"), ("?", "N/A")])
def test_awkward_and_new_labels(make, labels):
    model = make().fit(pd.DataFrame({"x": x, "g": labels * 50}), x + 100 * (x % 2))
    batch = pd.DataFrame({"x": 10.0, "g": [*labels, "new"]})
    np.testing.assert_allclose(model.predict(batch), [10, 110, 60], atol=0.5)


def test_the_bound_is_printed_and_can_be_lifted():
    tree = ModelTreeRegressor().fit(x[:, None], 2 * x + 1)
    assert "y = clip(1 + 2 * x0, -9, 209)" in tree.to_text()
    assert tree.predict([[200]]) == pytest.approx(209)
    free = ModelTreeRegressor(extrapolation=None).fit(x[:, None], 2 * x + 1)
    assert "y = 1 + 2 * x0 " in free.to_text() and free.predict([[200]]) == pytest.approx(401)


def test_a_small_slope_is_printed():
    assert "2e-05 * x0" in ModelTreeRegressor().fit(1e5 * x[:, None], 2 * x + 1).to_text()


@BOTH
def test_no_diamond_gets_an_absurd_price(make):
    diamonds = load("ggplot2", "diamonds")
    sample = diamonds.sample(1500, random_state=0)
    prices = make().fit(sample.drop(columns="price"), sample["price"]).predict(diamonds)
    assert prices.min() > 0 and prices.max() < 25_000
    assert np.sqrt(np.mean((prices - diamonds["price"]) ** 2)) < 950


def test_an_exact_additive_model_is_one_leaf_despite_a_duplicate_column():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"a": rng.normal(size=400), "g": rng.choice(list("pqrst"), 400)})
    y = 3 * X["a"] + X["g"].map(dict(zip("pqrst", [4, -1, 0, 9, 2])))
    tree = ModelTreeRegressor().fit(X.assign(b=X["a"]), y)
    assert tree.n_leaves_ == 1
    np.testing.assert_allclose(tree.predict(X.assign(b=X["a"])), y, atol=1e-3)


def test_least_squares_leaves_are_least_squares():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(200, 3))
    y = X[:, 0] ** 2 + X[:, 1] + rng.normal(size=200)
    plain = {"smoothing": None, "pruning": None, "max_depth": 2, "min_samples_leaf": 15}
    tree, Phi = ModelTreeRegressor(**M5_PRIME | plain).fit(X, y), np.c_[X, np.ones(200)]
    for leaf, row in tree.to_frame().iterrows():
        inside = tree.apply(X) == leaf
        expected = np.linalg.lstsq(Phi[inside], y[inside])[0]
        np.testing.assert_allclose(row[["x0", "x1", "x2", "intercept"]].tolist(), expected, 1e-6)


def test_further_attempts_are_kept_only_when_they_promise_less_error():
    gains = []
    for seed in range(12):
        X, y = make_friedman1(400, noise=1.0, random_state=seed)
        later, truth = make_friedman1(1000, random_state=99)
        one, three = (ModelTreeRegressor(attempts=k).fit(X, y).score(later, truth) for k in (1, 3))
        gains.append(three - one)
    assert np.mean(gains) > 0 and 0 in np.round(gains, 12)


@BOTH
def test_two_typing_errors_in_the_target_do_not_drown_the_rest(make):
    X = np.random.default_rng(0).uniform(-1, 1, size=(1000, 3))
    truth = abs(X[:, 0]) + X[:, 1]
    assert make().fit(X, np.r_[300, 300, truth[2:]]).score(X, truth) > 0.98


def test_a_rare_group_gets_its_own_leaf_and_a_steep_curve_keeps_its_end():
    x = np.arange(1000.0)[:, None]
    spike = ModelTreeRegressor().fit(x, 10.0 * (x[:, 0] >= 994))
    np.testing.assert_allclose(spike.predict([[993], [994]]), [0, 10], atol=1e-6)
    steep = np.exp(x[:, 0] / 3 - 333)
    robust, plain = (ModelTreeRegressor(robust=r).fit(x, steep).predict(x) for r in (True, False))
    np.testing.assert_array_equal(robust, plain)


def test_noise_columns_and_identifiers_are_left_out():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(600, 12))).add_prefix("a")
    X["id"], X["junk"] = (
        [f"row{k}" for k in range(600)],
        rng.choice([f"j{k}" for k in range(90)], 600),
    )
    tree = ModelTreeRegressor().fit(X, 4 * abs(X["a0"]) + 2 * X["a1"] + rng.normal(size=600))
    importances = pd.Series(tree.feature_importances_, X.columns)
    assert importances[["id", "junk"]].sum() == 0 and tree.n_coefficients_ < 16
    # The variances explained are 16 (1 - 2/π) and 4.
    np.testing.assert_allclose(importances[["a0", "a1"]], [0.59, 0.41], atol=0.12)


def test_the_effects_of_rare_labels_are_shrunk():
    rng = np.random.default_rng(0)
    effects, codes = rng.normal(size=400), rng.integers(400, size=1200)
    X, y = (
        pd.DataFrame({"g": [f"g{k}" for k in codes]}),
        effects[codes] + 1.5 * rng.normal(size=1200),
    )
    error = np.mean((ModelTreeRegressor().fit(X, y).predict(X) - effects[codes]) ** 2)
    assert error < 0.75 * np.mean(
        (pd.Series(y).groupby(codes).transform("mean") - effects[codes]) ** 2
    )


@BOTH
def test_weights_that_are_not_counts_have_no_scale(make):
    weights = np.random.default_rng(0).uniform(1, 2, 100)
    small, large = (make().fit(x[:, None], V, weights * k).predict(x[:, None]) for k in (1e-4, 1e4))
    np.testing.assert_allclose(small, large, atol=1e-4)
    assert np.abs(small - V).mean() < 1


def test_a_wide_table_keeps_its_few_real_columns():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(700, 600))
    y = 3 * X[:, 17] - 2 * X[:, 512] + rng.normal(size=700)
    assert ModelTreeRegressor().fit(X[:300], y[:300]).score(X[300:], y[300:]) > 0.9


def test_memory_stays_near_twice_the_input_and_labels_are_never_made_dense():
    rng = np.random.default_rng(0)
    numbers = rng.normal(size=(60_000, 20))
    labels = pd.DataFrame({"g": pd.Categorical(rng.integers(50_000, size=60_000))})
    for X in (numbers, labels):
        ModelTreeRegressor().fit(X[:200], numbers[:200, 0])
        tracemalloc.start()
        ModelTreeRegressor().fit(X, np.abs(numbers[:, 0]))
        peak = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert peak < 2.4 * numbers.nbytes


@pytest.mark.parametrize(
    "bad", [{"criterion": "gini"}, {"min_samples_leaf": 0}, {"max_bins": 1}, {"smoothing": 15}]
)
def test_a_bad_parameter_is_named(bad):
    with pytest.raises(ValueError, match=next(iter(bad))):
        ModelTreeRegressor(**bad).fit(x[:, None], V)
