"""Random threshold features, tile coding and CMAC."""

from collections.abc import Iterator
from functools import partial
from itertools import cycle
from typing import Any

import numpy as np
from scipy import sparse
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.kernel_approximation import RBFSampler
from sklearn.linear_model import Ridge, SGDRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, SplineTransformer, StandardScaler

from approx_lib import CMACRegressor, RandomThresholdFeatures, TileCoder
from benchmarks.harness import Job, Race, as_accurate, close
from benchmarks.inputs import Layout, mixed, numbers

L, M, BETA = 8, 10, 0.02


def unit_sample(rows: int, columns: int, layout: Layout = "uniform") -> tuple[Any, Any]:
    X, y = numbers(rows, columns, layout)
    return (X - X.min() + 0.01) / (np.ptp(X) + 0.03), y


def grid(columns: int) -> dict[str, Any]:
    offsets = np.outer(np.arange(L), 2 * np.arange(columns) + 1) % L / L
    return {"n_tilings": L, "intervals": M, "ranges": (0, 1), "groups": "all", "offsets": offsets}


def lecture_cmac(columns: int, cycles: int = 1) -> CMACRegressor:
    settings = {"fit_intercept": False, "shuffle": False, "tol": None, "max_cycles": cycles}
    return CMACRegressor(**grid(columns), step_size=BETA, **settings)


def numpy_tiles(X: Any, offsets: Any, side: int = M + 1) -> Any:
    """Chapter 6's ``active_tiles``: all rows at once."""
    coordinates = np.floor(X[:, None, :] * M + offsets).astype(int)
    numbers = np.arange(len(offsets))
    for j in range(X.shape[1]):
        numbers = numbers * side + coordinates[:, :, j]
    return numbers


def numpy_learn(w: Any, tiles: Any, y: Any) -> Any:
    """Chapter 6's ``learn``."""
    for active, f in zip(tiles, y):
        w[active] += BETA * (f - w[active].sum())
    return w


def learning(rows: int, columns: int, cycles: int, layout: Layout = "uniform") -> Race:
    X, y = unit_sample(rows, columns, layout)
    model = lecture_cmac(columns, cycles)

    def chapter() -> Any:
        w, tiles = np.zeros(L * (M + 1) ** columns), numpy_tiles(X, model.offsets)
        for _ in range(cycles):
            numpy_learn(w, tiles, y)
        return w[tiles[:100]].sum(axis=1)

    return Race(lambda: model.fit(X, y).predict(X[:100]), {"chapter 6's NumPy": chapter}, close())


def predicting(rows: int, columns: int) -> Race:
    X, y = unit_sample(max(rows, 1000), columns)
    model, Q = lecture_cmac(columns).fit(X, y), X[:rows]

    def chapter() -> Any:
        return model.coef_[numpy_tiles(Q, model.offsets, M + 2)].sum(axis=1)

    return Race(lambda: model.predict(Q), {"chapter 6's NumPy": chapter}, close())


def streaming(size: int) -> Race:
    """Each call learns the next chunk. The first call of each is compared."""
    X, y = unit_sample(200 * size, 2)
    chunks = [(X[k : k + size], y[k : k + size]) for k in range(0, len(y), size)]
    model, w = lecture_cmac(2), np.zeros(L * (M + 2) ** 2)
    sgd = SGDRegressor(penalty=None, fit_intercept=False, learning_rate="constant", eta0=BETA)
    sgd.set_params(shuffle=False)
    streams = [cycle(chunks) for _ in range(3)]

    def chapter() -> Any:
        rows, targets = next(streams[1])
        return numpy_learn(w, numpy_tiles(rows, model.offsets, M + 2), targets)

    def scikit_learn() -> Any:
        rows, targets = next(streams[2])
        return sgd.partial_fit(numpy_features(rows, model.offsets), targets).coef_

    first = lecture_cmac(2).partial_fit(*chunks[0]).coef_
    peers = {"chapter 6's NumPy": chapter, "NumPy tiles and SGDRegressor": scikit_learn}
    return Race(lambda: model.partial_fit(*next(streams[0])), peers, lambda _, w: close()(first, w))


def numpy_features(X: Any, offsets: Any) -> Any:
    tiles = numpy_tiles(X, offsets, M + 2).astype(np.int32).ravel()
    parts = np.ones(len(tiles)), tiles, np.arange(0, len(tiles) + 1, L, dtype=np.int32)
    return sparse.csr_array(parts, shape=(len(X), L * (M + 2) ** X.shape[1]))


def coding(rows: int, columns: int, layout: Layout = "uniform") -> Race:
    X = unit_sample(max(rows, 10), columns, layout)[0][:rows]
    coder = TileCoder(**grid(columns)).fit(X)
    peers = {"NumPy tiles as CSR": lambda: numpy_features(X, coder.offsets)}
    return Race(lambda: coder.transform(X), peers, lambda a, b: (a != b).nnz == 0)


def thresholding(rows: int, columns: int) -> Race:
    X = unit_sample(max(rows, 10), columns)[0][:rows]
    model = RandomThresholdFeatures(ranges=(0, 1)).fit(X)
    r, thresholds = model.components_.T.copy(), model.thresholds_
    peers = {"chapter 5's NumPy": lambda: (X @ r > thresholds).astype(float)}
    return Race(lambda: model.transform(X), peers, np.array_equal)


def one_row() -> Race:
    """The features differ in kind, so each answer is compared with its own model's batch."""
    X = numbers(100, 5)[0]
    ours, theirs = RandomThresholdFeatures().fit(X), RBFSampler(n_components=200).fit(X)

    def agree(*rows: Any) -> bool:
        return all(close()(row, m.transform(X)[0]) for row, m in zip(rows, (ours, theirs)))

    peers = {"RBFSampler": lambda: theirs.transform(X[:1])}
    return Race(lambda: ours.transform(X[:1]), peers, agree)


def table(rows: int, columns: int, kind: Any) -> tuple[Any, Any]:
    return mixed(rows, columns) if kind == "mixed" else numbers(rows, columns, kind)


def by_type(X: Any, numeric: Any, *, dense: bool) -> Any:
    if isinstance(X, np.ndarray):
        return numeric
    return make_column_transformer(
        (numeric, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=not dense),
    )


def expanding(expansion: Any, rows: int, columns: int, kind: str) -> Race:
    """Default ``fit_transform``. Features differ, so ridge regression on each must do as well."""
    X, y = table(rows, columns, kind)
    if expansion is TileCoder:
        name, peer = "SplineTransformer", by_type(X, SplineTransformer(10), dense=False)
    else:
        fourier = RBFSampler(gamma="scale", n_components=200, random_state=0)
        name, peer = "RBFSampler", make_pipeline(by_type(X, StandardScaler(), dense=True), fourier)
    half = min(rows // 2, 5000)

    def agree(*results: Any) -> bool:
        found = [Ridge(5).fit(Phi[:half], y[:half]).predict(Phi[-half:]) for Phi in results]
        return as_accurate(y[-half:], 1.25)(*found)

    return Race(lambda: expansion().fit_transform(X), {name: lambda: peer.fit_transform(X)}, agree)


def default_cmac(rows: int, columns: int, kind: str) -> Race:
    X, y = table(rows + 2000, columns, kind)
    if kind == "mixed":
        X = X.astype(dict.fromkeys(X.filter(like="text"), "category"))

    def call(model: Any) -> Any:
        return lambda: model.fit(X[:rows], y[:rows]).predict(X[rows:])

    peers = {"HistGradientBoostingRegressor": call(HistGradientBoostingRegressor(random_state=0))}
    return Race(call(CMACRegressor()), peers, as_accurate(y[rows:]))


def jobs() -> Iterator[Job]:
    yield Job("CMAC learning, 100,000 × 2, 5 cycles", partial(learning, 100_000, 2, 5), 50, True)
    for rows, columns, cycles, layout in [(300, 2, 5, "uniform"), (30_000, 4, 1, "clustered")]:
        name = f"CMAC learning, {rows:,} × {columns} {layout}, {cycles} cycle(s)"
        yield Job(name, partial(learning, rows, columns, cycles, layout))
    for size in (1, 100):
        yield Job(f"CMAC partial_fit, {size} row(s) at a time", partial(streaming, size))
    for rows, columns in [(1, 2), (300, 2), (1_000_000, 3)]:
        yield Job(f"CMAC predict, {rows:,} × {columns}", partial(predicting, rows, columns))
        yield Job(f"TileCoder transform, {rows:,} × {columns}", partial(coding, rows, columns))
    shapes = [(300, 5, "uniform"), (30_000, 9, "mixed"), (30_000, 40, "clustered")]
    for shape in [*shapes, (30_000, 3, "tied"), (500_000, 3, "uniform")]:
        yield Job("CMAC defaults, {:,} × {} {}".format(*shape), partial(default_cmac, *shape))
    for expansion in (TileCoder, RandomThresholdFeatures):
        for shape in shapes:
            name = "{} defaults, {:,} × {} {}".format(expansion.__name__, *shape)
            yield Job(name, partial(expanding, expansion, *shape))
    yield Job("RandomThresholdFeatures transform, one row, against a library", one_row)
    for rows, columns in [(1, 5), (100_000, 5), (30_000, 100)]:
        name = f"RandomThresholdFeatures transform, {rows:,} × {columns}"
        yield Job(name, partial(thresholding, rows, columns))
