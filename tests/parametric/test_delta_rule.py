import re

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import SGDRegressor

from approx_lib import DeltaRuleRegressor, ExponentiatedGradientRegressor, LeastSquaresRegressor
from approx_lib.book.data import load

PLAIN = {"scale": False, "shuffle": False, "average": False, "tol": None}
both_rules = pytest.mark.parametrize("cls", [DeltaRuleRegressor, ExponentiatedGradientRegressor])
both_modes = pytest.mark.parametrize("mode", ["incremental", "batch"])


def noisy_plane(rows=120, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(rows, 3)) * (rng.random((rows, 3)) < 0.7)
    return X, X @ [2, -1, 0.5] + 3 + 0.1 * rng.normal(size=rows)


def weights_of(model):
    return np.append(model.coef_, model.intercept_)


def test_incremental_rule_matches_scikit_learn():
    X, y = noisy_plane()
    weights = np.linspace(0.5, 2, len(y))
    peer = SGDRegressor(
        penalty=None, learning_rate="constant", eta0=0.02, shuffle=False, max_iter=3, tol=None
    )
    model = DeltaRuleRegressor(step_size=0.02, max_cycles=3, **PLAIN).fit(X, y, weights)
    peer.fit(X, y, sample_weight=weights * weights.sum() / (weights @ weights))  # in Kish's unit
    np.testing.assert_allclose(weights_of(model), weights_of(peer))


@pytest.mark.parametrize("normalise", [False, True])
@pytest.mark.parametrize("form", [np.asarray, sparse.csr_array])
def test_batch_rule_and_its_learning_curve(normalise, form):
    X, y = noisy_plane()
    Phi, w, curve = np.column_stack([X, np.ones(len(X))]), np.zeros(4), []
    for cycle in range(5):
        errors = y - Phi @ w
        curve.append(np.mean(errors**2))
        w += 0.004 / (1 + 0.5 * cycle) * (errors / (Phi**2).sum(axis=1) ** normalise) @ Phi
    settings = {"mode": "batch", "schedule": "decay", "decay": 0.5, "normalise": normalise}
    model = DeltaRuleRegressor(step_size=0.004, max_cycles=5, **settings, **PLAIN).fit(form(X), y)
    np.testing.assert_allclose(weights_of(model), w)
    np.testing.assert_allclose(model.learning_curve_, curve)


@both_rules
def test_sparse_and_dense_learn_alike(cls):
    X, y = noisy_plane()
    settings = PLAIN | {"step_size": 0.02, "max_cycles": 3, "shuffle": True}
    dense, thin = (cls(**settings).fit(form, y) for form in (X, sparse.csc_matrix(X)))
    np.testing.assert_allclose(weights_of(thin), weights_of(dense))


def test_labels_are_learnt_as_their_indicators():
    X, y = noisy_plane()
    frame = pd.DataFrame({"g": list("abc") * 40, "x": X[:, 0]})
    coded = np.column_stack([np.tile(np.eye(3), (40, 1)), X[:, 0]])
    model = DeltaRuleRegressor(step_size=0.05, max_cycles=2, **PLAIN)
    np.testing.assert_allclose(weights_of(model.fit(frame, y)), weights_of(model.fit(coded, y)))


@both_rules
@both_modes
def test_raw_data_needs_no_tuning(cls, mode):
    x = np.arange(1000.0, 1100.0)
    assert cls(mode=mode).fit(x[:, None], 2 * x + 1).predict([[1050]]) == pytest.approx(2101)
    auto = load("ISLR", "Auto")
    X, y = auto.drop(columns=["mpg", "name"]), auto["mpg"]
    assert (
        cls(mode=mode).fit(X, y).score(X, y) > LeastSquaresRegressor().fit(X, y).score(X, y) - 0.003
    )


@pytest.mark.parametrize(
    "settings", [{}, {"scale": False, "fit_intercept": False, "step_size": 0.5}]
)
def test_normalised_rule_ignores_the_size_of_the_data(settings):
    X = noisy_plane()[0][:, :2] * 1e-4
    model = DeltaRuleRegressor(normalise=True, **settings).fit(X, X @ [2, -1])
    np.testing.assert_allclose(model.coef_, [2, -1], rtol=1e-6)


@both_modes
@pytest.mark.parametrize("cycles", [2, 1000])
def test_too_large_a_step_is_refused_and_the_advice_works(mode, cycles):
    X, y = noisy_plane()
    model = DeltaRuleRegressor(step_size=2.5, mode=mode, max_cycles=cycles, tol=None)
    with pytest.raises(ValueError, match=r"step_size=2\.5 is too large") as refusal:
        model.fit(X, y)
    safe = float(re.search(r"step_size=(\S+) is safe", str(refusal.value))[1])
    assert model.set_params(step_size=safe, max_cycles=200).fit(X, y).score(X, y) > 0.99


def test_a_batch_step_just_past_the_limit_is_refused():
    X, y = noisy_plane()
    Phi = np.column_stack([X, np.ones(len(X))])
    limit = 2 / np.linalg.eigvalsh(Phi.T @ Phi).max()
    DeltaRuleRegressor(step_size=0.99 * limit, mode="batch", max_cycles=50, **PLAIN).fit(X, y)
    with pytest.raises(ValueError, match="diverged"):
        DeltaRuleRegressor(step_size=1.01 * limit, mode="batch", max_cycles=50, **PLAIN).fit(X, y)


@both_modes
@pytest.mark.parametrize("first_step", [1e-7, 50.0])
def test_an_adaptive_step_recovers_from_either_side(mode, first_step):
    X, y = noisy_plane()
    settings = {"schedule": "adaptive", "mode": mode, "max_cycles": 200, "tol": None}
    model = DeltaRuleRegressor(step_size=first_step, **settings).fit(X, y)
    assert model.score(X, y) > 0.99 and model.n_iter_ == 200


def test_running_out_of_cycles_is_reported():
    with pytest.warns(ConvergenceWarning, match="max_cycles=2"):
        DeltaRuleRegressor(max_cycles=2).fit(*noisy_plane())


@both_rules
@pytest.mark.parametrize("size", [1, 50])
def test_chunks_equal_one_cycle(cls, size):
    X, y = noisy_plane()
    model = cls(step_size=0.03, max_cycles=1, **PLAIN)
    for start in range(0, len(y), size):
        model.partial_fit(X[start : start + size], y[start : start + size])
    np.testing.assert_allclose(weights_of(model), weights_of(model.fit(X, y)))


@pytest.mark.parametrize(
    "settings", [{}, {"normalise": True}, {"fit_intercept": False}, {"step_size": 0.01}]
)
def test_a_single_row_learns_the_same_as_an_array_or_a_list(settings):
    X, y = noisy_plane()
    arrays, lists = DeltaRuleRegressor(**settings), DeltaRuleRegressor(**settings)
    for row, target in zip(X * 100 + 1e4, y):
        arrays.partial_fit(row[None, :], [target])
        lists.partial_fit([row.tolist()], [target])
    np.testing.assert_allclose(weights_of(arrays), weights_of(lists), rtol=1e-8)
    np.testing.assert_allclose(arrays.learning_curve_, lists.learning_curve_, rtol=1e-6)


@both_rules
def test_a_raw_stream_with_late_labels_is_learnt(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.uniform(1000, 1100, 6000), "g": rng.choice(list("ab"), 6000)})
    X.loc[(X.index > 1000) & (X.index % 3 == 0), "g"] = "A late one"
    y, model = 2 * X["x"] + 50 * (X["g"] == "A late one"), cls()
    for start in range(0, len(y), 100):
        model.partial_fit(X[start : start + 100], y[start : start + 100])
    assert model.score(X, y) > 0.999


@pytest.mark.parametrize("row, target", [([[900.0, 0, 0]], [1.0]), ([[1.0, 0, 0]], [np.nan])])
def test_a_refused_single_row_changes_nothing(row, target):
    model = DeltaRuleRegressor(step_size=0.05, max_cycles=1, **PLAIN).fit(*noisy_plane())
    before = weights_of(model)
    with pytest.raises(ValueError, match="diverged|row 0"):
        model.partial_fit(np.array(row), target)
    np.testing.assert_array_equal(weights_of(model), before)


def test_errors_as_labels():
    X, y = noisy_plane()
    by_value, by_error = (DeltaRuleRegressor(step_size=0.05, **PLAIN) for _ in range(2))
    by_error.partial_fit_errors(X[:60], y[:60])
    by_error.partial_fit_errors(X[60:], y[60:] - by_error.predict(X[60:]))
    np.testing.assert_allclose(weights_of(by_error), weights_of(by_value.partial_fit(X, y)))


def test_feature_map_spares_the_constant_and_names_a_bad_cell():
    X = pd.DataFrame({"dose": np.linspace(1, 3, 21)})
    model = DeltaRuleRegressor(feature_map=np.log).fit(X, 2 * np.log(X["dose"]) + 5)
    np.testing.assert_allclose(weights_of(model), [2, 5])
    with pytest.raises(ValueError, match="'dose', row 1"):
        model.predict(pd.DataFrame({"dose": [1.0, -1.0]}))


@pytest.mark.parametrize(
    "name, value", [("step_size", 0), ("mode", "online"), ("max_cycles", 1.5), ("tol", -1)]
)
def test_a_bad_parameter_is_named(name, value):
    with pytest.raises(ValueError, match=f"{name} must be"):
        DeltaRuleRegressor(**{name: value}).fit(*noisy_plane())
