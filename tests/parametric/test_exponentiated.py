import numpy as np
import pytest

from approx_lib import DeltaRuleRegressor, ExponentiatedGradientRegressor

PLAIN = {"scale": False, "shuffle": False, "average": False, "tol": None}


@pytest.mark.parametrize("total", [None, 8.0])
@pytest.mark.parametrize("mode", ["incremental", "batch"])
def test_matches_the_rule_on_doubled_features(mode, total):
    X = np.random.default_rng(0).uniform(-1, 1, size=(30, 3))
    y, Phi = X @ [1, -2, 0], np.column_stack([X, np.ones(30), -X, -np.ones(30)])
    w = np.ones(8)
    for rows in 3 * ([slice(None)] if mode == "batch" else [[i] for i in range(30)]):
        w *= np.exp(0.01 * (y[rows] - Phi[rows] @ w) @ Phi[rows])
        w *= total / w.sum() if total else 1
    model = ExponentiatedGradientRegressor(
        step_size=0.01, mode=mode, max_cycles=3, start_weight=1, total_weight=total, **PLAIN
    ).fit(X, y)
    np.testing.assert_allclose([*model.coef_, model.intercept_], w[:4] - w[4:])


@pytest.mark.parametrize("target", [21, 100, -1e6])
def test_the_automatic_step_does_not_overflow(target):
    model = ExponentiatedGradientRegressor(scale=False).fit(np.zeros((20, 1)), np.full(20, target))
    assert model.intercept_ == pytest.approx(target)


@pytest.mark.parametrize("total", [None, 200])
def test_an_unsafe_step_is_refused_with_a_finite_safe_one(total):
    model = ExponentiatedGradientRegressor(
        step_size=0.1, start_weight=1, total_weight=total, **PLAIN
    )
    with pytest.raises(
        ValueError, match=r"step_size=0\.1 is too large.*step_size=0\.00\d+ is safe"
    ):
        model.fit(np.zeros((20, 1)), np.full(20, 100.0))


def test_beats_the_additive_rule_when_few_features_matter():
    X = np.random.default_rng(1).normal(size=(600, 300))
    y = X[:, :3] @ [1, -1, 1]
    scores = [
        cls().fit(X[:100], y[:100]).score(X[100:], y[100:])
        for cls in (ExponentiatedGradientRegressor, DeltaRuleRegressor)
    ]
    assert scores[0] > 0.9 and scores[1] < 0.5
