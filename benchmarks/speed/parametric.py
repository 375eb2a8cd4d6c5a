"""The delta rule, exponentiated gradient, the generalised rule and least squares."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import padasip
from river import linear_model, optim, preprocessing
from scipy import sparse
from scipy.optimize import curve_fit
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.linear_model import LinearRegression, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from approx_lib import (
    DeltaRuleRegressor,
    ExponentiatedGradientRegressor,
    LeastSquaresRegressor,
    ParametricRegressor,
)
from benchmarks.harness import Job, Race, close
from benchmarks.inputs import mixed, numbers

Maker = Callable[[], Any]


def fitting(data: Maker, ours: Maker, peer_name: str, peer: Maker, slack: float = 1.01) -> Race:
    """Fit both; our training error may be at most ``slack`` times the peer's."""
    X, y = data()

    def agree(mine: Any, theirs: Any) -> bool:
        errors = [np.linalg.norm(y - model.predict(X)) for model in (mine, theirs)]
        return bool(errors[0] <= slack * errors[1])

    return Race(lambda: ours().fit(X, y), {peer_name: lambda: peer().fit(X, y)}, agree)


def predicting(data: Maker, peer: Maker, rows: int | None = None) -> Race:
    X, y = data()
    ours, theirs, queries = LeastSquaresRegressor().fit(X, y), peer().fit(X, y), X[:rows]
    peers = {"LinearRegression": lambda: theirs.predict(queries)}
    return Race(lambda: ours.predict(queries), peers, close(1e-3))


def encoded(model: Maker) -> Maker:
    text = make_column_selector(dtype_exclude="number")
    return lambda: make_pipeline(
        make_column_transformer((OneHotEncoder(), text), remainder=StandardScaler()), model()
    )


def sparse_rows(rows: int, columns: int, active: int) -> tuple[Any, np.ndarray]:
    rng = np.random.default_rng(0)
    X = sparse.random_array((rows, columns), density=active / columns, format="csr", rng=rng)
    return X, X @ rng.normal(size=columns) + 0.3 * rng.normal(size=rows)


def five_cycles(shuffle: bool) -> tuple[Maker, str, Maker]:
    ours = partial(DeltaRuleRegressor, max_cycles=5, tol=None, shuffle=shuffle)
    peer = partial(SGDRegressor, penalty=None, max_iter=5, tol=None, shuffle=shuffle)
    return ours, "SGDRegressor", peer


def streaming(chunk: int, count: int, make: Maker, peers: dict[str, Callable[..., Any]]) -> Race:
    """Learn ``count`` chunks in turn; each call returns its predictions for the first 200 rows."""
    X, y = numbers(chunk * count, 10)
    chunks = [(X[i : i + chunk], y[i : i + chunk]) for i in range(0, len(y), chunk)]
    records = [dict(enumerate(row)) for row in X.tolist()] if chunk == 1 else []

    def agree(mine: Any, theirs: Any) -> bool:
        return bool(np.linalg.norm(y[:200] - mine) <= 1.1 * np.linalg.norm(y[:200] - theirs))

    calls = {name: partial(peer, chunks, X, y, records) for name, peer in peers.items()}
    return Race(partial(by_partial_fit, make, chunks, X), calls, agree)


def by_partial_fit(make: Maker, chunks: list[Any], X: np.ndarray, *_: Any) -> np.ndarray:
    model = make()
    for chunk in chunks:
        model.partial_fit(*chunk)
    return model.predict(X[:200])


def by_river(_chunks: Any, _X: Any, y: np.ndarray, records: list[Any], scale: bool) -> np.ndarray:
    model = linear_model.LinearRegression(optim.SGD(0.005))
    model = preprocessing.StandardScaler() | model if scale else model
    for record, target in zip(records, y.tolist()):
        model.learn_one(record, target)
    return np.array([model.predict_one(record) for record in records[:200]])


def by_padasip(make: Maker, _chunks: Any, X: np.ndarray, y: np.ndarray, _records: Any) -> Any:
    model, inputs = make(), np.column_stack([X, np.ones(len(X))])
    for row, target in zip(inputs, y):
        model.adapt(target, row)
    return inputs[:200] @ model.w


def exponentiated_cycle(rows: int, columns: int) -> Race:
    X, y = numbers(rows, columns)
    settings = {"step_size": 0.002, "start_weight": 0.1, "scale": False, "shuffle": False}

    def in_numpy() -> np.ndarray:
        w, Phi = np.full(2 * columns + 2, 0.1), np.column_stack([X, np.ones(rows)])
        for phi, target in zip(np.hstack([Phi, -Phi]), y):
            w *= np.exp(0.002 * (target - w @ phi) * phi)
        return w[:columns] - w[columns + 1 : -1]

    model = ExponentiatedGradientRegressor(max_cycles=1, tol=None, **settings)
    return Race(lambda: model.fit(X, y).coef_, {"a NumPy loop": in_numpy}, close())


def decay_curve(rows: int) -> Race:
    def mapping(X: np.ndarray, w: Any) -> np.ndarray:
        return w[0] * np.exp(-w[1] * X[:, 0]) + w[2]

    rng = np.random.default_rng(0)
    X = rng.uniform(0, 8, size=(rows, 1))
    y = mapping(X, [40, 0.7, 5]) + rng.normal(size=rows)
    model = ParametricRegressor(mapping, initial_weights=[10, 1, 0])
    peers = {"scipy curve_fit": lambda: curve_fit(lambda X, *w: mapping(X, w), X, y, [10, 1, 0])[0]}
    return Race(lambda: model.fit(X, y).weights_, peers, close(1e-3))


def jobs() -> Iterator[Job]:
    big = partial(numbers, 1_000_000, 20)
    least = (LeastSquaresRegressor, "LinearRegression")
    for order, shuffle in (("shuffled", True), ("in order", False)):
        name = f"delta rule, 5 cycles {order}, 1,000,000 × 20"
        yield Job(name, partial(fitting, big, *five_cycles(shuffle)), headline=True)
    race = partial(fitting, big, *least, LinearRegression, 1 + 1e-9)
    yield Job("least squares, fit, 1,000,000 × 20", race, goal=4, headline=True)

    def scaled_sgd() -> Any:
        return make_pipeline(StandardScaler(), SGDRegressor())

    for rows, columns, layout in (
        (300, 6, "uniform"),
        (30_000, 13, "tied"),
        (30_000, 150, "clustered"),
    ):
        data, shape = partial(numbers, rows, columns, layout), f"{rows:,} × {columns} {layout}"
        yield Job(
            f"least squares, fit, {shape}",
            partial(fitting, data, *least, LinearRegression, 1 + 1e-9),
        )
        yield Job(
            f"delta rule, defaults, {shape}",
            partial(fitting, data, DeltaRuleRegressor, "scaler + SGDRegressor", scaled_sgd),
        )
    for rows, labels in ((300, 7), (30_000, 40), (200_000, 50_000)):
        data, shape = (
            partial(mixed, rows, 9 if labels < 100 else 5, labels),
            f"frame of {rows:,} rows, {labels:,} labels",
        )
        yield Job(
            f"least squares, fit, {shape}",
            partial(fitting, data, *least, encoded(LinearRegression)),
        )
        yield Job(
            f"delta rule, defaults, {shape}",
            partial(fitting, data, DeltaRuleRegressor, "SGDRegressor", encoded(SGDRegressor)),
        )
    data = partial(sparse_rows, 200_000, 20_000, 25)
    yield Job(
        "delta rule, 5 cycles, sparse 200,000 × 20,000", partial(fitting, data, *five_cycles(True))
    )
    for rows in (1, 300, 1_000_000):
        data = partial(numbers, max(rows, 300), 12)
        yield Job(
            f"linear predict, {rows:,} × 12", partial(predicting, data, LinearRegression, rows)
        )
    for rows in (1, 30_000):
        race = partial(predicting, partial(mixed, 30_000), encoded(LinearRegression), rows)
        yield Job(f"linear predict, frame of {rows:,} rows", race)

    sgd = {"SGDRegressor": partial(by_partial_fit, SGDRegressor)}
    yield Job(
        "delta rule, partial_fit, 100 chunks of 300",
        partial(streaming, 300, 100, DeltaRuleRegressor, sgd),
    )
    scaling = {"river with its scaler": partial(by_river, scale=True)}
    yield Job(
        "delta rule, partial_fit, 2,000 single rows",
        partial(streaming, 1, 2000, DeltaRuleRegressor, scaling),
    )
    lms = partial(padasip.filters.FilterLMS, 11, mu=0.01, w="zeros")
    bare = {"padasip LMS": partial(by_padasip, lms), "river": partial(by_river, scale=False)}
    unscaled = partial(DeltaRuleRegressor, step_size=0.01, scale=False)
    yield Job("the same, unscaled with a fixed step", partial(streaming, 1, 2000, unscaled, bare))
    rls = {
        "padasip RLS": partial(
            by_padasip, partial(padasip.filters.FilterRLS, 11, mu=1.0, w="zeros")
        )
    }
    yield Job(
        "least squares, partial_fit, 2,000 single rows",
        partial(streaming, 1, 2000, LeastSquaresRegressor, rls),
    )
    for rows, columns in ((300, 6), (30_000, 40)):
        yield Job(
            f"exponentiated gradient, 1 cycle, {rows:,} × {columns}",
            partial(exponentiated_cycle, rows, columns),
        )
    for rows in (300, 30_000):
        yield Job(f"generalised rule, a decay curve, {rows:,} rows", partial(decay_curve, rows))
