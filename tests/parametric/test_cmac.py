import pickle

import numpy as np
import pandas as pd
import pytest

from approx_lib import CMACRegressor, TileCoder
from approx_lib.parametric.stream import CAPACITY

GRID = {"n_tilings": 4, "intervals": 5, "ranges": (0, 1)}
LECTURE = GRID | {"fit_intercept": False, "shuffle": False, "tol": None}


def sample(rows, width=2, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.random((rows, width))
    return X, np.sin(6 * X[:, 0]) * np.cos(4 * X[:, 1]) + noise * rng.normal(size=rows)


def streamed(model, X, y, size):
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    return model


@pytest.mark.parametrize(
    "hashing", [{}, {"table_size": 7}, {"table_size": 49, "hashing": "modulo"}]
)
def test_learning_is_the_delta_rule_on_the_tile_features(hashing):
    X, y = sample(200)
    Phi = TileCoder(**GRID, **hashing, sparse_output=False).fit_transform(X)
    w = np.zeros(Phi.shape[1])
    for phi, f in [*zip(Phi, y)] * 3:
        w += 0.05 * (f - w @ phi) * phi
    settings = LECTURE | hashing | {"step_size": 0.05}
    model = CMACRegressor(**settings, max_cycles=3).fit(X, y)
    np.testing.assert_allclose(model.coef_, w, atol=1e-12)
    np.testing.assert_allclose(model.predict(X), Phi @ w, atol=1e-12)
    chunked = streamed(CMACRegressor(**settings), np.tile(X, (3, 1)), np.tile(y, 3), 7)
    np.testing.assert_allclose(chunked.coef_, w, atol=1e-12)


def test_long_and_short_chunks_learn_alike():
    X, y = sample(20_000)
    long, short = (streamed(CMACRegressor(**LECTURE, step_size=0.1), X, y, n) for n in (9000, 500))
    np.testing.assert_allclose(long.coef_, short.coef_, atol=1e-12)


@pytest.mark.parametrize("settings", [{}, GRID, LECTURE | {"step_size": 0.1}])
def test_a_plain_row_is_learnt_as_a_frame_of_one_row_is(settings):
    X, y = sample(150)
    plain, framed = (streamed(CMACRegressor(**settings), T, y, 1) for T in (X, pd.DataFrame(X)))
    np.testing.assert_allclose(plain.coef_, framed.coef_, atol=1e-12)
    np.testing.assert_allclose(plain.learning_curve_, framed.learning_curve_)


def test_one_update_changes_the_active_weights_alone_and_in_place():
    model = CMACRegressor(**LECTURE, step_size=0.25).partial_fit([[0.1, 0.1]], [0.0])
    table = model.coef_
    model.partial_fit([[0.6, 0.3]], [8.0])
    assert model.coef_ is table
    assert table.nonzero()[0].tolist() == model.active_tiles([[0.6, 0.3]])[0].tolist()
    assert model.predict([[0.6, 0.3]]) == [8.0]


def test_an_unstable_step_is_refused_and_undone():
    X, y = sample(50)
    model = CMACRegressor(**LECTURE, step_size=0.1).fit(X, y)
    before = model.coef_.copy()
    for learn in (model.set_params(step_size=0.5).fit, model.partial_fit):
        with pytest.raises(ValueError, match="step_size=0.5 is too large.*step_size=0.25 is safe"):
            learn(X, y)
        np.testing.assert_array_equal(model.coef_, before)


def test_the_automatic_step_survives_tilings_that_all_collide():
    X, y = sample(2000)
    model = CMACRegressor(16, 5, ranges=(0, 1), table_size=49, hashing="modulo")
    assert model.fit(X, y).score(X, y) > 0.5


CONCEPTS = {
    "a product of three": (3, lambda X: (X - 0.5).prod(axis=1)),
    "a product among idle columns": (20, lambda X: (X[:, -2:] - 0.5).prod(axis=1)),
    "a fast wave": (1, lambda X: np.sin(200 * X[:, 0])),
    "many small effects": (30, lambda X: X.sum(axis=1)),
}


@pytest.mark.parametrize("concept", CONCEPTS)
def test_defaults_find_the_groups_and_widths(concept):
    width, f = CONCEPTS[concept]
    X, new = np.random.default_rng(0).random((2, 4000, width))
    assert CMACRegressor().fit(X, f(X)).score(new, f(new)) > 0.97


def test_defaults_do_not_fit_noise():
    rng = np.random.default_rng(0)
    X, y = rng.random((2000, 6)), rng.normal(size=2000)
    assert CMACRegressor().fit(X, y).predict(X).std() < 0.3


def test_labels_and_a_new_label():
    x = np.arange(100.0)
    frame = pd.DataFrame({"x": x, "g": ["a,b", "c:d"] * 50})
    model = CMACRegressor().fit(frame, x + 100 * (x % 2))
    found = model.predict(pd.DataFrame({"x": 10.0, "g": ["a,b", "c:d", "new"]}))
    np.testing.assert_allclose(found[:2], [10, 110], atol=3)
    assert 40 < found[2] < 80


def test_a_few_cells_with_many_copies_get_their_means():
    rng = np.random.default_rng(0)
    X = rng.integers(3, size=(20_000, 1))
    y = rng.random(20_000) < np.array([0.1, 0.8, 0.3])[X[:, 0]]
    found = CMACRegressor().fit(X, y).predict([[0], [1], [2]])
    np.testing.assert_allclose(found, [0.1, 0.8, 0.3], atol=0.03)


def test_fractional_weights_favour_their_rows():
    X, y = sample(2000)
    weights = np.repeat([0.9, 0.1], 2000)
    model = CMACRegressor().fit(np.vstack([X, X]), np.append(y + 1, y - 1), weights)
    assert np.mean(model.predict(X) - y) == pytest.approx(0.8, abs=0.1)


@pytest.mark.parametrize("settings", [{}, {"ranges": (0, 1)}, GRID])
@pytest.mark.parametrize("size", [1, 300])
def test_a_stream_with_or_without_ranges(settings, size):
    model = streamed(CMACRegressor(**settings), *sample(3000, noise=0.1), size)
    assert model.score(*sample(1000, seed=1)) > 0.95


def test_a_stream_that_outgrows_its_range_and_labels_in_bounded_memory():
    x = np.arange(60_000.0)
    late = (x > 30_000) & (x % 2 == 0)
    frame, y = pd.DataFrame({"x": x, "g": np.where(late, "late", "early")}), np.sin(x / 4000) + late
    model = streamed(CMACRegressor(), frame, y, 500)
    assert model.score(frame, y) > 0.97
    assert len(pickle.dumps(model)) < 4 * 8 * CAPACITY + 8 * model.n_tiles_ + 10_000


def test_settled_grids_keep_no_rows():
    assert len(pickle.dumps(streamed(CMACRegressor(**GRID), *sample(5000), 100))) < 6000


def test_a_stream_follows_a_target_that_changes():
    X, y = sample(40_000)
    model = streamed(CMACRegressor(), X, np.where(np.arange(40_000) < 20_000, y, -y), 1000)
    assert model.score(X, -y) > 0.95


def test_a_pickled_stream_carries_on_alike():
    X, y = sample(900)
    model = streamed(CMACRegressor(), X[:300], y[:300], 50)
    twin = pickle.loads(pickle.dumps(model))
    found = [streamed(each, X[300:], y[300:], 50).predict(X) for each in (model, twin)]
    np.testing.assert_array_equal(*found)


def test_error_labels():
    model = CMACRegressor(**LECTURE, step_size=0.25).partial_fit([[0.5]], [2.0])
    assert model.partial_fit_errors([[0.5]], [3.0]).predict([[0.5]]) == [5.0]


def test_a_stream_that_begins_with_nothing_but_gaps():
    X, y = sample(2000)
    frame = pd.DataFrame({"a": X[:, 0], "b": X[:, 1], "g": pd.Categorical(["u", "v"] * 1000)})
    y = y + (frame["g"] == "u").to_numpy()
    frame.loc[:49, ["b", "g"]] = np.nan
    assert streamed(CMACRegressor(), frame, y, 50).score(frame[50:], y[50:]) > 0.95
