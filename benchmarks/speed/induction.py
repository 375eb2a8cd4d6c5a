"""Relevance, association, merging and subset search, beside SciPy, pandas and scikit-learn."""

from collections.abc import Iterator
from functools import partial, reduce
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from scipy import stats
from sklearn.feature_selection import SelectKBest, SequentialFeatureSelector
from sklearn.linear_model import LinearRegression
from sklearn.model_selection import KFold
from sklearn.preprocessing import KBinsDiscretizer, TargetEncoder
from sklearn.tree import DecisionTreeClassifier

from approx_lib.induction import (
    ContingencyTables,
    DependencyReducer,
    Discretizer,
    RelevanceSelector,
    SubsetSelector,
    ValueMerger,
    association,
    relevance,
)
from benchmarks.harness import Job, Race, close
from benchmarks.inputs import numbers

Data = tuple[Any, np.ndarray]


def table(rows: int, columns: int, kind: str, values: int = 5, classes: int = 2) -> Data:
    """Whole-number "codes" (also "skewed", or as "text"), or numbers in one of their layouts."""
    if kind in ("uniform", "clustered", "tied"):
        X, y = numbers(rows, columns, kind)  # type: ignore[arg-type]
        return X, (y > np.median(y)).astype(int)
    rng = np.random.default_rng(0)
    X = rng.integers(values, size=(rows, columns))
    if kind == "skewed":
        X *= rng.random(X.shape) < 0.1
    y = np.where(rng.random(rows) < 0.7, X[:, 0] % 3 % classes, rng.integers(classes, size=rows))
    if kind == "text":
        names = np.array([f"label_{k}" for k in range(values)], dtype=object)
        return pd.DataFrame(names[X]).add_prefix("text_"), y
    return X, y


def coded(X: Any) -> list[np.ndarray]:
    """Contiguous columns of codes, by the quickest means: as given, factorised, or in deciles."""
    if isinstance(X, pd.DataFrame):
        return [column.factorize()[0] for _, column in X.items()]
    columns = list(np.ascontiguousarray(X.T))
    if X.dtype.kind == "i":
        return columns
    if len(np.unique(X[:100, 0])) <= 10:
        return [pd.factorize(column)[0] for column in columns]
    ends = (len(X) * np.arange(1, 10) + 9) // 10 - 1
    return [np.searchsorted(np.sort(column)[ends], column) for column in columns]


def counted(a: np.ndarray, b: np.ndarray, height: int, width: int) -> np.ndarray:
    counts = np.bincount(a * width + b, minlength=height * width).reshape(height, width)
    return counts[counts.any(axis=1)][:, counts.any(axis=0)]


def loop_association(X: Any) -> np.ndarray:
    columns = coded(X)
    sizes, v = [column.max() + 1 for column in columns], np.eye(len(columns))
    for i, j in combinations(range(len(columns)), 2):
        counts = counted(columns[i], columns[j], sizes[i], sizes[j])
        v[i, j] = v[j, i] = stats.contingency.association(counts)
    return v


def loop_relevance(X: Any, y: np.ndarray) -> np.ndarray:
    tables = [counted(column, y, column.max() + 1, y.max() + 1) for column in coded(X)]
    return np.array([stats.chi2_contingency(counts, correction=False)[:2] for counts in tables])


def matrix_merging(X: pd.DataFrame, y: np.ndarray, n_groups: int) -> list[np.ndarray]:
    """One test of each attribute, then merging on a matrix of (9.6), renewing a row a merge."""
    found = []
    for codes in coded(X):
        counts = counted(codes, y, codes.max() + 1, y.max() + 1).astype(float)
        groups = np.arange(len(counts))
        stats.chi2_contingency(counts)

        def against_all(a: int, counts: np.ndarray = counts) -> np.ndarray:
            totals = counts.sum(axis=1)
            gaps = (counts / totals[:, None] - counts[a] / totals[a]) ** 2
            return totals * totals[a] * (gaps / np.maximum(counts + counts[a], 1e-9)).sum(axis=1)

        costs = np.array([against_all(a) for a in groups])
        np.fill_diagonal(costs, np.inf)
        for _ in range(len(counts) - n_groups):
            a, b = divmod(costs.argmin(), len(costs))
            counts[a] += counts[b]
            groups[groups == b] = a
            costs[b] = costs[:, b] = np.inf
            costs[a] = costs[:, a] = np.where(np.isinf(costs[a]), np.inf, against_all(a))
        found.append(groups[codes])
    return found


def majority_accuracy(codes: Any, y: np.ndarray) -> float:
    return pd.crosstab(np.asarray(codes), y).max(axis=1).sum() / len(y)


def race_association(*shape: Any) -> Race:
    X = table(*shape)[0]
    return Race(
        partial(association, X), {"bincount + SciPy": partial(loop_association, X)}, close()
    )


def race_relevance(*shape: Any) -> Race:
    X, y = table(*shape)
    return Race(
        partial(relevance, X, y),
        {"bincount + SciPy": partial(loop_relevance, X, y)},
        lambda ours, theirs: np.allclose(np.sort(ours["chi2"]), np.sort(theirs[:, 0])),
    )


def race_selector(*shape: Any) -> Race:
    X, y = table(*shape)
    return Race(
        lambda: RelevanceSelector(correction=None).fit(X, y).get_support(),
        {"bincount + SciPy": lambda: loop_relevance(X, y)[:, 1] <= 0.05},
        np.array_equal,
    )


def race_partitions(*shape: Any) -> Race:
    X, y = table(*shape)
    parts = [(X[k::8], y[k::8]) for k in range(8)]

    def with_pandas() -> list[float]:
        sums = [[part.groupby([name, c]).size() for part, c in parts] for name in X]
        tables = [reduce(partial(pd.Series.add, fill_value=0), sizes).unstack() for sizes in sums]
        return [stats.chi2_contingency(counts).statistic for counts in tables]

    return Race(
        lambda: sum(ContingencyTables.count(*part) for part in parts).relevance()["chi2"][
            X.columns
        ],
        {"pandas groupby + SciPy": with_pandas},
        close(),
    )


def race_merger(*shape: Any) -> Race:
    X, y = table(*shape)

    def agree(ours: ValueMerger, theirs: list[np.ndarray]) -> bool:
        accuracy = majority_accuracy(ours.transform(X).iloc[:, 0], y)
        return accuracy > majority_accuracy(theirs[0], y) - 0.01

    peers = {"NumPy matrix of χ²": partial(matrix_merging, X, y, 3)}
    return Race(lambda: ValueMerger().fit(X, y), peers, agree)


def race_discretizer(*shape: Any) -> Race:
    X, y = table(*shape)
    tree = partial(DecisionTreeClassifier, criterion="entropy", max_leaf_nodes=8)

    def agree(ours: Discretizer, trees: list[Any]) -> bool:
        accuracy = majority_accuracy(ours.transform(X)[:, 0], y)
        return accuracy > trees[0].score(X[:, :1], y) - 1 / np.sqrt(len(y))

    peers = {"a tree per column": lambda: [tree().fit(x[:, None], y) for x in X.T]}
    return Race(lambda: Discretizer().fit(X, y), peers, agree)


def with_near_copy(rows: int, columns: int, kind: str) -> Data:
    X, y = table(rows, columns, kind)
    X["text_1"] = X["text_0"].where(np.arange(rows) % 20 > 0, X["text_1"])
    return X, y


def race_reducer(*shape: Any) -> Race:
    X, y = with_near_copy(*shape)

    def by_hand() -> list[list[str]]:
        pairs = [
            list(X.columns[pair]) for pair in np.argwhere(np.triu(loop_association(X), 1) > 0.8)
        ]
        for a, b in pairs:
            matrix_merging((X[a] + X[b]).to_frame(), y, 2)
        return pairs

    return Race(
        lambda: list(DependencyReducer().fit(X, y).products_.values()),
        {"bincount + SciPy + NumPy merging": by_hand},
        lambda ours, theirs: ours == theirs,
    )


def race_transform(cls: Any, rows: int, kind: str) -> Race:
    """Each transformer beside scikit-learn's that does the same work on a row."""
    X, y = (with_near_copy if kind == "text" else table)(max(rows, 3000), 10, kind)
    ours, rows_in = cls().fit(X[:3000], y[:3000]), X[:rows]
    if cls is RelevanceSelector:
        peer = SelectKBest(lambda *_: ours.get_support() * 1.0, k=ours.get_support().sum())
    elif cls is Discretizer:
        sizes = [max(len(cuts) + 1, 2) for cuts in ours.cuts_.values()]
        peer = KBinsDiscretizer(sizes, encode="ordinal", strategy="uniform")
    else:
        peer = TargetEncoder()
    # SelectKBest learns only from numbers, but passes on any frame that has the same names.
    numeric = X[:3000].map(len) if cls is RelevanceSelector and kind == "text" else X[:3000]
    peer.fit(numeric, y[:3000])
    if isinstance(X, pd.DataFrame):
        peer.set_output(transform="pandas")

    def agree(found: Any, theirs: Any) -> bool:
        if cls is RelevanceSelector:
            return np.array_equal(found, theirs)
        return len(found) == len(theirs) and found.shape[1] >= theirs.shape[1] - 1

    peers = {type(peer).__name__: partial(peer.transform, rows_in)}
    return Race(partial(ours.transform, rows_in), peers, agree)


def race_wrapper(rows: int, columns: int, direction: str, learner: Any) -> Race:
    """The peer is told how many attributes to keep; ours has to find that out."""
    rng = np.random.default_rng(0)
    X = rng.normal(size=(rows, columns))
    real = columns // 2 if isinstance(learner, LinearRegression) else 3
    y = X[:, :real] @ rng.uniform(0.7, 1.3, real) + 0.5 * rng.normal(size=rows)
    y = y if isinstance(learner, LinearRegression) else y > 0
    settings = {"direction": direction, "cv": KFold(5)}
    ours = SubsetSelector(learner, **settings)
    peer = SequentialFeatureSelector(learner, n_features_to_select=real, **settings)
    return Race(
        lambda: ours.fit(X, y).get_support(),
        {"SequentialFeatureSelector": lambda: peer.fit(X, y).get_support()},
        np.array_equal,
    )


def race_without_learner(rows: int, columns: int) -> Race:
    X = pd.DataFrame(table(rows, columns, "codes", 2)[0]).add_prefix("bit_")
    y = X.iloc[:, :4].sum(axis=1) % 2

    def with_pandas() -> list[str]:
        kept = list(X)
        for name in X:
            others = [X[other] for other in kept if other != name]
            if y.groupby(others, sort=False).nunique().max() == 1:
                kept.remove(name)
        return kept

    return Race(
        lambda: list(SubsetSelector().fit(X, y).get_feature_names_out()),
        {"pandas groupby, one sweep": with_pandas},
        lambda ours, theirs: ours == theirs,
    )


SHAPES = {
    ("association", race_association): [
        (100_000, 50, "codes", 30),
        (100_000, 20, "skewed"),
        (300, 10, "codes"),
        (300, 60, "text"),
        (30_000, 12, "text", 300),
        (1_000_000, 8, "codes"),
    ],
    ("relevance", race_relevance): [
        (300, 10, "codes"),
        (300, 1000, "uniform"),
        (30_000, 20, "codes"),
        (30_000, 20, "clustered"),
        (30_000, 20, "tied"),
        (30_000, 10, "text"),
        (1_000_000, 10, "codes"),
        (1_000_000, 4, "codes", 50_000),
    ],
    ("RelevanceSelector fit", race_selector): [(300, 30, "codes"), (30_000, 50, "uniform")],
    ("ContingencyTables, 8 parts", race_partitions): [(30_000, 10, "text")],
    ("ValueMerger fit", race_merger): [
        (300, 10, "text", 12),
        (30_000, 5, "text", 300, 3),
        (1_000_000, 1, "text", 2000, 3),
    ],
    ("Discretizer fit", race_discretizer): [
        (300, 10, "uniform"),
        (30_000, 10, "clustered"),
        (30_000, 10, "tied"),
        (1_000_000, 1, "uniform"),
    ],
    ("DependencyReducer fit", race_reducer): [(300, 10, "text"), (30_000, 30, "text")],
}


def jobs() -> Iterator[Job]:
    headline = partial(race_association, 100_000, 50, "codes")
    yield Job("association, 100,000 × 50 codes", headline, goal=5, headline=True)
    headline = partial(race_wrapper, 5000, 20, "backward", LinearRegression())
    yield Job(
        "SubsetSelector backward, least squares, 5,000 × 20", headline, goal=20, headline=True
    )
    for (name, race), shapes in SHAPES.items():
        for rows, columns, kind, *rest in shapes:
            detail = "".join(f", {n:,} {what}" for n, what in zip(rest, ("values", "classes")))
            prepare = partial(race, rows, columns, kind, *rest)
            yield Job(f"{name}, {rows:,} × {columns:,} {kind}{detail}", prepare)
    for cls, kind in [
        (RelevanceSelector, "uniform"),
        (RelevanceSelector, "text"),
        (Discretizer, "uniform"),
        (ValueMerger, "text"),
        (DependencyReducer, "text"),
    ]:
        for rows in (1, 30_000):
            prepare = partial(race_transform, cls, rows, kind)
            yield Job(f"{cls.__name__} transform, {rows:,} × 10 {kind}", prepare)
    tree = DecisionTreeClassifier(max_depth=5, random_state=0)
    for name, learner, rows, columns, direction in [
        ("least squares", LinearRegression(), 300, 8, "forward"),
        ("least squares", LinearRegression(), 100_000, 6, "backward"),
        ("least squares", LinearRegression(), 300, 40, "backward"),
        ("tree", tree, 1000, 12, "backward"),
        ("tree", tree, 1000, 30, "forward"),
    ]:
        prepare = partial(race_wrapper, rows, columns, direction, learner)
        yield Job(f"SubsetSelector {direction}, {name}, {rows:,} × {columns}", prepare)
    for rows, columns in [(300, 8), (30_000, 16)]:
        prepare = partial(race_without_learner, rows, columns)
        yield Job(f"SubsetSelector, no learner, {rows:,} × {columns}", prepare)
