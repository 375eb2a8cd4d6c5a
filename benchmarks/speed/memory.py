"""The k-d tree, nearest neighbours, kernel and local regression, and bounded memory."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import cycle
from typing import Any

import napf
import numpy as np
from pykdtree.kdtree import KDTree as PyKDTree
from river.neighbors import KNNRegressor, LazySearch
from scipy.spatial import cKDTree
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier, KNeighborsRegressor, NearestNeighbors
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler
from statsmodels.nonparametric.kernel_regression import KernelReg
from statsmodels.nonparametric.smoothers_lowess import lowess

from approx_lib import (
    KDTree,
    KernelRegressor,
    LocalRegressor,
    NeighborsClassifier,
    NeighborsRegressor,
)
from benchmarks.harness import Job, Race, as_accurate, close
from benchmarks.inputs import Layout, mixed, numbers


def sample(rows: int, columns: int, asked: int, layout: Layout = "uniform") -> tuple[Any, ...]:
    return *numbers(rows, columns, layout), *numbers(asked, columns, layout, seed=7)


def tree_query(*shape: Any, k: int = 10) -> Race:
    X, _, Q, _ = sample(*shape)
    ours = KDTree(X)
    if X.shape[1] > 12:
        brute = NearestNeighbors(n_neighbors=k, algorithm="brute").fit(X)
        peers = {"scikit-learn brute force": lambda: brute.kneighbors(Q)[0]}
    else:
        scipy, pykdtree, nanoflann = cKDTree(X), PyKDTree(X), napf.KDT(X)
        peers = {
            "scipy": lambda: scipy.query(Q, k)[0],
            "pykdtree": lambda: pykdtree.query(Q, k)[0],
            "napf": lambda: np.sqrt(nanoflann.knn_search(Q, k, 1)[0]),
        }
    return Race(lambda: ours.query(Q, k)[0], peers, close())


def tree_build(rows: int, columns: int, layout: Layout = "uniform") -> Race:
    X, _, Q, _ = sample(rows, columns, 10, layout)
    peers = {"scipy": lambda: cKDTree(X).query(Q, 3)[0]}
    return Race(lambda: KDTree(X).query(Q, 3)[0], peers, close())


def tree_radius() -> Race:
    X, _, Q, _ = sample(200_000, 3, 20_000)
    ours, theirs = KDTree(X), cKDTree(X)
    peers = {"scipy": lambda: theirs.query_ball_point(Q, 0.1)}
    return Race(lambda: ours.query_ball_point(Q, 0.1), peers, np.array_equal)


def fit_predict(ours: Any, peers: dict[str, Any], data: tuple[Any, ...], exact: bool) -> Race:
    X, y, Q, truth = data

    def call(model: Any) -> Callable[[], Any]:
        return lambda: model.fit(X, y).predict(Q)

    agree = close() if exact else as_accurate(truth)
    return Race(call(ours), {name: call(model) for name, model in peers.items()}, agree)


def neighbours(*shape: Any) -> Race:
    # Among tied neighbours scikit-learn picks some, and we take all.
    peers = {"KNeighborsRegressor": KNeighborsRegressor(10)}
    return fit_predict(
        NeighborsRegressor(10, scale=None), peers, sample(*shape), "tied" not in shape
    )


def votes() -> Race:
    X, y, Q, _ = sample(30_000, 4, 30_000, "clustered")
    peers = {"KNeighborsClassifier": KNeighborsClassifier(9)}
    data = X, (y > np.median(y)).astype(int), Q, None
    return fit_predict(NeighborsClassifier(9, scale=None), peers, data, True)


def neighbours_on_a_frame(rows: int) -> Race:
    encode = make_column_transformer(
        (StandardScaler(), make_column_selector("number")),
        remainder=OneHotEncoder(sparse_output=False),
    )
    peers = {"scikit-learn pipeline": make_pipeline(encode, KNeighborsRegressor(10))}
    # Two labels' indicators lie √2 apart.
    (X, y), queries = mixed(rows), mixed(min(rows, 5000), seed=7)
    alpha = [2**0.5 if "text" in name else 1 / X[name].std(ddof=0) for name in X]
    return fit_predict(NeighborsRegressor(10, scale=alpha), peers, (X, y, *queries), True)


def defaults(ours: Any, rows: int, columns: int) -> Race:
    search = GridSearchCV(KNeighborsRegressor(), {"n_neighbors": [2, 8, 32]}, cv=3)
    peers = {"GridSearchCV, 3 sizes × 3 folds": search}
    return fit_predict(ours, peers, sample(rows, columns, min(rows, 10_000)), False)


def one_query() -> Race:
    X, y, Q, _ = sample(30_000, 4, 1)
    ours, theirs = NeighborsRegressor(10, scale=None).fit(X, y), KNeighborsRegressor(10).fit(X, y)
    return Race(lambda: ours.predict(Q), {"scikit-learn": lambda: theirs.predict(Q)}, close())


def stream(eviction: str) -> Race:
    X, y = numbers(3000, 4)
    rows = [dict(enumerate(row)) for row in X.tolist()]
    ours = NeighborsRegressor(5, scale=None, capacity=1000, eviction=eviction, random_state=0)
    theirs = KNNRegressor(5, engine=LazySearch(window_size=1000))
    ours.fit(X[:1000], y[:1000])
    for row, target in zip(rows[:1000], y):
        theirs.learn_one(row, target)
    our_starts, their_starts = cycle(range(1000, 3000, 200)), cycle(range(1000, 3000, 200))

    def our_steps() -> float:
        errors = []
        for i in range(start := next(our_starts), start + 200):
            errors.append(y[i] - ours.predict(X[i : i + 1])[0])
            ours.partial_fit(X[i : i + 1], y[i : i + 1])
        return float(np.linalg.norm(errors))

    def their_steps() -> float:
        errors = []
        for i in range(start := next(their_starts), start + 200):
            errors.append(y[i] - theirs.predict_one(rows[i]))
            theirs.learn_one(rows[i], y[i])
        return float(np.linalg.norm(errors))

    return Race(our_steps, {"river": their_steps}, as_accurate(0.0, 1.1))


def kernel(rows: int, columns: int, asked: int, deviation: float) -> Race:
    X, y, Q, _ = sample(rows, columns, asked)
    ours = KernelRegressor(bandwidth=deviation * 2**0.5, scale=None)

    def statsmodels() -> Any:
        return KernelReg(y, X, "c" * columns, "lc", [deviation] * columns, rng=0).fit(Q)[0]

    def matrix() -> Any:
        weights = rbf_kernel(Q, X, gamma=0.5 / deviation**2)
        return weights @ y / weights.sum(axis=1)

    peers = {"statsmodels KernelReg": statsmodels} if columns <= 2 else {"rbf_kernel": matrix}
    return Race(lambda: ours.fit(X, y).predict(Q), peers, close())


def kernel_width() -> Race:
    X, y, Q, truth = sample(300, 2, 300)
    peers = {"statsmodels KernelReg": lambda: KernelReg(y, X, "cc", "lc", rng=0).fit(Q)[0]}
    return Race(lambda: KernelRegressor().fit(X, y).predict(Q), peers, as_accurate(truth, 1.1))


def local_lines(rows: int, k: int) -> Race:
    X, y = numbers(rows, 1)
    peers = {"statsmodels lowess": lambda: lowess(y, X[:, 0], k / rows, 0, return_sorted=False)}
    return Race(lambda: LocalRegressor(k, shrinkage=0).fit(X, y).predict(X), peers, close())


def local_planes() -> Race:
    X, y, Q, _ = sample(30_000, 5, 10_000, "clustered")

    def batched() -> Any:
        near = cKDTree(X).query(Q, 40)[1]
        Phi = np.concatenate([np.ones((*near.shape, 1)), X[near] - Q[:, None]], axis=2)
        return np.linalg.solve(Phi.mT @ Phi, Phi.mT @ y[near, None])[:, 0, 0]

    ours = LocalRegressor(40, weights="uniform", shrinkage=0, scale=None)
    return Race(lambda: ours.fit(X, y).predict(Q), {"scipy and batched NumPy": batched}, close())


def jobs() -> Iterator[Job]:
    for rows, columns, asked in [(500_000, 3, 200_000), (200_000, 8, 50_000)]:
        size = f"{rows:,} × {columns}"
        race = partial(tree_query, rows, columns, asked)
        yield Job(f"k-d query, k = 10, {size}, {asked:,} queries", race, 3, True)
        yield Job(f"k-d build, {size}", partial(tree_build, rows, columns), 1, True)
    yield Job(
        "neighbours, fit and predict, 100,000 × 4", partial(neighbours, 10**5, 4, 10**5), 4, True
    )
    race = partial(kernel, 20_000, 2, 20_000, 0.2)
    yield Job("Gaussian kernel regression, 20,000 × 2", race, 20, True)
    yield Job("local lines, 50,000 × 1, k = 500", partial(local_lines, 50_000, 500), 5, True)

    races = {
        "k-d query, 300 × 3": partial(tree_query, 300, 3, 300),
        "k-d query, k = 1, 30,000 × 2": partial(tree_query, 30_000, 2, 30_000, k=1),
        "k-d query, k = 100, 30,000 × 5, clustered": partial(
            tree_query, 30_000, 5, 5000, "clustered", k=100
        ),
        "k-d query, 30,000 × 4, tied": partial(tree_query, 30_000, 4, 30_000, "tied"),
        "k-d query, 30,000 × 16": partial(tree_query, 30_000, 16, 2000),
        "k-d query, 30,000 × 100": partial(tree_query, 30_000, 100, 2000),
        "k-d radius search, 200,000 × 3": tree_radius,
        "k-d build, 1,000,000 × 2, clustered": partial(tree_build, 10**6, 2, "clustered"),
        "neighbours, 300 × 5": partial(neighbours, 300, 5, 300),
        "neighbours, 1,000,000 × 3, clustered": partial(neighbours, 10**6, 3, 10**5, "clustered"),
        "neighbours, 30,000 × 3, tied": partial(neighbours, 30_000, 3, 30_000, "tied"),
        "neighbours, 30,000 × 40": partial(neighbours, 30_000, 40, 3000),
        "neighbours, mixed frame, 300 × 9": partial(neighbours_on_a_frame, 300),
        "neighbours, mixed frame, 30,000 × 9": partial(neighbours_on_a_frame, 30_000),
        "neighbours' vote, 30,000 × 4, clustered": votes,
        "neighbours, one query in 30,000 × 4": one_query,
        "kernel regression, 300 × 1": partial(kernel, 300, 1, 300, 0.2),
        "kernel regression, 10,000 × 30": partial(kernel, 10_000, 30, 2000, 2.0),
        "kernel regression, width chosen, 300 × 2": kernel_width,
        "local lines, 300 × 1, k = 30": partial(local_lines, 300, 30),
        "local lines, 6,000 × 1, k = 4,000": partial(local_lines, 6000, 4000),
        "local planes, 30,000 × 5, clustered, k = 40": local_planes,
    }
    for make in (NeighborsRegressor, KernelRegressor, LocalRegressor):
        for rows in (300, 30_000):
            races[f"{make.__name__} defaults, {rows:,} × 5"] = partial(defaults, make(), rows, 5)
    for eviction in ("oldest", "random", "least_used"):
        races[f"stream, 200 × (predict, learn), capacity 1,000, {eviction}"] = partial(
            stream, eviction
        )
    for name, prepare in races.items():
        yield Job(name, prepare)
