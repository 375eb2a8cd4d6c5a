import numpy as np
import pytest
from scipy.optimize import curve_fit

from approx_lib import ParametricRegressor


def decay(X, w):
    return w[0] * np.exp(-w[1] * X[:, 0]) + w[2]


def decay_gradient(X, w):
    fall = np.exp(-w[1] * X[:, 0])
    return np.column_stack([fall, -w[0] * X[:, 0] * fall, np.ones(len(X))])


def measurements(time_unit=1.0, size=1.0):
    rng = np.random.default_rng(0)
    X = rng.uniform(0, 8, size=(60, 1))
    return X * time_unit, (decay(X, [4, 0.7, 1]) + 0.1 * rng.normal(size=60)) * size


@pytest.mark.parametrize("gradient", [None, decay_gradient])
@pytest.mark.parametrize("time_unit, size", [(1, 1), (3600, 1e6), (1e-6, 1e-5)])
def test_agrees_with_scipy_in_any_units(gradient, time_unit, size):
    expected = curve_fit(lambda X, *w: decay(X, w), *measurements(), [1, 1, 0])[0]
    units = np.array([size, 1 / time_unit, size])
    model = ParametricRegressor(decay, gradient, units * [1, 3, 0]).fit(
        *measurements(time_unit, size)
    )
    np.testing.assert_allclose(model.weights_ / units, expected, rtol=1e-4)


@pytest.mark.parametrize("mode", ["incremental", "batch"])
def test_the_plain_rule(mode):
    (X, y), w = measurements(), np.ones(3)
    for rows in 4 * ([slice(None)] if mode == "batch" else [[i] for i in range(60)]):
        w = w + 0.005 * (y[rows] - decay(X[rows], w)) @ decay_gradient(X[rows], w)
    plain = {"scale": False, "shuffle": False, "average": False, "tol": None, "max_cycles": 4}
    model = ParametricRegressor(
        decay, decay_gradient, [1, 1, 1], step_size=0.005, mode=mode, **plain
    )
    np.testing.assert_allclose(model.fit(X, y).weights_, w)


def test_incremental_defaults_converge():
    X, y = measurements()
    model = ParametricRegressor(decay, decay_gradient, [3, 1, 0], mode="incremental", tol=1e-4)
    assert model.fit(X, y).score(X, y) > 0.98


@pytest.mark.parametrize(
    "settings, message",
    [
        ({"initial_weights": None}, "needs initial_weights"),
        ({"mapping": lambda X, w: w[0] * X}, r"must return shape \(60,\)"),
        ({"gradient": lambda X, w: X}, r"must return shape \(60, 3\)"),
        ({"initial_weights": [1, -1e4, 0]}, "not finite at initial_weights"),
        ({"mapping": lambda X, w: w[0] * w[1] * X[:, 0], "initial_weights": [0, 0]}, "is zero"),
        ({"step_size": 30.0}, "step_size=30.0 is too large"),
    ],
)
def test_mistakes_are_named(settings, message):
    with pytest.raises(ValueError, match=message):
        ParametricRegressor(decay, initial_weights=[1, 1, 0]).set_params(**settings).fit(
            *measurements()
        )
