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
from benchmarks.inputs import mixed, numbers

L, M, BETA = 8, 10, 0.02


def unit_sample(rows: int, columns: int) -> tuple[Any, Any]:
    X, y = numbers(rows, columns)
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


def learning(rows: int, columns: int, cycles: int) -> Race:
    X, y = unit_sample(rows, columns)
    model = lecture_cmac(columns, cycles)

    def chapter() -> Any:
        w, tiles = np.zeros(L * (M + 1) ** columns), numpy_tiles(X, model.offsets)
        for _ in range(cycles):
            numpy_learn(w, tiles, y)
        return w[tiles[:100]].sum(axis=1)

    return Race(lambda: model.fit(X, y).predict(X[:100]), {"chapter 6's NumPy": chapter}, close())


def streaming(size: int) -> Race:
    """Each call learns the next chunk. The first call of each is compared."""
    X, y = unit_sample(200 * size, 2)
    chunks = [(X[k : k + size], y[k : k + size]) for k in range(0, len(y), size)]
    model = lecture_cmac(2)
    sgd = SGDRegressor(penalty=None, fit_intercept=False, learning_rate="constant", eta0=BETA)
    sgd.set_params(shuffle=False)
    streams = [cycle(chunks) for _ in range(2)]

    def scikit_learn() -> Any:
        rows, targets = next(streams[1])
        return sgd.partial_fit(numpy_features(rows, model.offsets), targets).coef_

    first = lecture_cmac(2).partial_fit(*chunks[0]).coef_
    peers = {"NumPy tiles and SGDRegressor": scikit_learn}
    return Race(lambda: model.partial_fit(*next(streams[0])), peers, lambda _, w: close()(first, w))


def numpy_features(X: Any, offsets: Any) -> Any:
    tiles = numpy_tiles(X, offsets, M + 2).astype(np.int32).ravel()
    parts = np.ones(len(tiles)), tiles, np.arange(0, len(tiles) + 1, L, dtype=np.int32)
    return sparse.csr_array(parts, shape=(len(X), L * (M + 2) ** X.shape[1]))


def by_type(numeric: Any, *, dense: bool) -> Any:
    return make_column_transformer(
        (numeric, make_column_selector(dtype_include="number")),
        remainder=OneHotEncoder(sparse_output=not dense),
    )


def expanding(expansion: Any, rows: int, columns: int) -> Race:
    """Default ``fit_transform``. Features differ, so ridge regression on each must do as well."""
    X, y = mixed(rows, columns)
    if expansion is TileCoder:
        name, peer = "SplineTransformer", by_type(SplineTransformer(10), dense=False)
    else:
        fourier = RBFSampler(gamma="scale", n_components=200, random_state=0)
        name, peer = "RBFSampler", make_pipeline(by_type(StandardScaler(), dense=True), fourier)
    half = min(rows // 2, 5000)

    def agree(*results: Any) -> bool:
        found = [Ridge(5).fit(Phi[:half], y[:half]).predict(Phi[-half:]) for Phi in results]
        return as_accurate(y[-half:], 1.25)(*found)

    return Race(lambda: expansion().fit_transform(X), {name: lambda: peer.fit_transform(X)}, agree)


def default_cmac(rows: int, columns: int) -> Race:
    X, y = mixed(rows + 2000, columns)
    X = X.astype(dict.fromkeys(X.filter(like="text"), "category"))

    def call(model: Any) -> Any:
        return lambda: model.fit(X[:rows], y[:rows]).predict(X[rows:])

    peers = {"HistGradientBoostingRegressor": call(HistGradientBoostingRegressor(random_state=0))}
    return Race(call(CMACRegressor()), peers, as_accurate(y[rows:]))


def jobs() -> Iterator[Job]:
    yield Job("CMAC learning, 100,000 × 2, 5 cycles", partial(learning, 100_000, 2, 5), 50, True)
    yield Job("CMAC partial_fit, one row at a time", partial(streaming, 1))
    shape = 30_000, 9
    yield Job("CMAC defaults, 30,000 × 9 mixed", partial(default_cmac, *shape))
    for expansion in (TileCoder, RandomThresholdFeatures):
        name = f"{expansion.__name__} defaults, 30,000 × 9 mixed"
        yield Job(name, partial(expanding, expansion, *shape))
