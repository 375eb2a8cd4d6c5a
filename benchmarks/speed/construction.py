"""Constructive induction. No library does this job, so the baseline is the loop one would write.

For classes it starts from indicators, equalities and counts, and adds the fringe of scikit-learn's
tree until cross-validation has failed twice. For numbers it ranks products, ratios and differences
by their correlation with the residuals, and cross-validates the best six.
"""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import cross_val_predict, cross_val_score
from sklearn.preprocessing import OneHotEncoder
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from approx_lib import ConstructiveClassifier, ConstructiveRegressor
from benchmarks import inputs
from benchmarks.harness import Job, Race, as_accurate


class Baseline:
    """Each step appends columns to a matrix; ``transform`` replays the steps of the best round."""

    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def fit(self, X: Any, y: np.ndarray) -> "Baseline":
        indicators = OneHotEncoder(handle_unknown="ignore", sparse_output=False)
        labels = make_column_selector(dtype_exclude="number")
        self.encoder = make_column_transformer((indicators, labels), remainder="passthrough")
        self.labelled = labels(X) if isinstance(X, pd.DataFrame) else []
        if self.labelled:
            self.encoder.fit(X)
        self.steps: list[Callable[[np.ndarray], np.ndarray]] = []
        matrix = self.transform(X)
        best, kept, failures = cross_val_score(self.tree, matrix, y).mean(), 0, 0
        while failures < 2 and len(self.steps) < 12:
            steps = self.propose(matrix, y)
            scores = [
                cross_val_score(self.tree, np.hstack([matrix, s(matrix)]), y).mean() for s in steps
            ]
            self.steps.append(steps[int(np.argmax(scores))])
            matrix = np.hstack([matrix, self.steps[-1](matrix)])
            failures += 1
            if max(scores) > best:
                best, kept, failures = max(scores), len(self.steps), 0
        del self.steps[kept:]
        self.tree.fit(self.transform(X), y)
        return self

    def propose(self, matrix: np.ndarray, y: np.ndarray) -> list[Any]:
        if isinstance(self.tree, DecisionTreeClassifier):
            return [partial(conjunctions, fringe(self.tree.fit(matrix, y).tree_))]
        residuals = y - cross_val_predict(self.tree, matrix, y)
        leading = np.argsort(-self.tree.fit(matrix, y).feature_importances_)[:10]
        steps = [
            lambda m, f=f, a=a, b=b: f(m[:, [a]], m[:, [b]])
            for a, b in combinations(leading, 2)
            for f in (np.multiply, ratio, np.subtract)
        ]
        with np.errstate(invalid="ignore"):  # A constant candidate has no correlation.
            fits = [abs(np.corrcoef(step(matrix)[:, 0], residuals)[0, 1]) for step in steps]
        return [steps[k] for k in np.argsort(-np.array(fits))[:6]]

    def transform(self, X: Any) -> np.ndarray:
        matrix = np.asarray(X) if not self.labelled else self.encoder.transform(X)
        if self.labelled and isinstance(self.tree, DecisionTreeClassifier):
            cells = X[self.labelled].to_numpy()
            same = [a == b for a, b in combinations(cells.T, 2)]
            counts = [(cells == label).sum(axis=1) for label in ("label_0", "label_1")]
            matrix = np.column_stack([matrix, *same, *counts])
        for step in self.steps:
            matrix = np.hstack([matrix, step(matrix)])
        return matrix

    def predict(self, X: Any) -> np.ndarray:
        return self.tree.predict(self.transform(X))


def fringe(tree: Any) -> list[tuple[Any, ...]]:
    """The last two tests above the 30 largest positive leaves, as (column, threshold, above)."""
    found, stack = [], [(0, ())]
    while stack:
        node, path = stack.pop()
        if tree.children_left[node] >= 0:
            test = tree.feature[node], tree.threshold[node]
            stack.append((tree.children_left[node], (*path[-1:], (*test, False))))
            stack.append((tree.children_right[node], (*path[-1:], (*test, True))))
        elif tree.value[node].argmax() == 1 and path:
            found.append((tree.n_node_samples[node], path))
    return list(dict.fromkeys(path for _, path in sorted(found, reverse=True)))[:30]


def ratio(top: np.ndarray, bottom: np.ndarray) -> np.ndarray:
    return top / np.where(np.abs(bottom) < 1e-3, 1.0, bottom)


def conjunctions(patterns: list[tuple[Any, ...]], matrix: np.ndarray) -> np.ndarray:
    held = [[(matrix[:, j] > cut) == above for j, cut, above in tests] for tests in patterns]
    return np.column_stack([np.all(tests, axis=0) for tests in held])


def labels_only(rows: int, columns: int) -> tuple[pd.DataFrame, np.ndarray]:
    """Two rules and an equality among three-valued attributes, with 3% of the labels wrong."""
    rng = np.random.default_rng(0)
    a = rng.integers(3, size=(columns, rows))
    y = (a[0] == 0) & (a[1] == 1) | (a[2] == 1) & (a[3] == 2) | (a[4] == a[5]) & (a[6] == 0)
    names = ["label_0", "label_1", "label_2"]
    frame = pd.DataFrame({f"a{j}": pd.Categorical.from_codes(a[j], names) for j in range(columns)})
    return frame, (y ^ (rng.random(rows) < 0.03)).astype(int)


def table(kind: str, rows: int, columns: int, classes: bool) -> tuple[Any, np.ndarray]:
    if kind == "labels":
        return labels_only(rows, columns)
    if kind == "mixed":
        X, y = inputs.mixed(rows, columns)
    else:
        X, y = inputs.numbers(rows, columns, kind)
    first, second = np.asarray(X)[:, 1:3].astype(float).T
    y = y + first * second
    return X, (y > np.median(y)).astype(int) if classes else y


def race(classes: bool, method: str, kind: str, rows: int, columns: int) -> Race:
    ours = ConstructiveClassifier() if classes else ConstructiveRegressor()
    tree = DecisionTreeClassifier if classes else DecisionTreeRegressor
    theirs = Baseline(tree(min_samples_leaf=3, random_state=0))
    learnt, asked = (rows, 1000) if method == "fit" else (2000, max(rows, 1000))
    X, y = table(kind, learnt + asked, columns, classes)
    X, new, y, truth = X[:learnt], X[learnt:], y[:learnt], y[learnt:]
    if method == "fit":
        calls = [lambda model=model: model.fit(X, y) for model in (ours, theirs)]
    else:
        calls = [partial(getattr(model.fit(X, y), method), new[:rows]) for model in (ours, theirs)]

    def agree(mine: Any, other: Any) -> bool:
        complete = method == "fit" or len(mine) == len(other)
        return complete and as_accurate(truth)(ours.predict(new), theirs.predict(new))

    return Race(calls[0], {"a loop around scikit-learn's tree": calls[1]}, agree)


def jobs() -> Iterator[Job]:
    for classes, method, kind, rows, columns in [
        (True, "fit", "labels", 300, 10),
        (True, "fit", "labels", 30_000, 8),
        (True, "fit", "labels", 1000, 40),
        (True, "fit", "mixed", 300, 9),
        (True, "fit", "clustered", 5000, 8),
        (True, "predict", "labels", 1, 10),
        (True, "predict", "labels", 1_000_000, 10),
        (True, "predict", "mixed", 30_000, 9),
        (True, "transform", "labels", 30_000, 10),
        (False, "fit", "mixed", 300, 9),
        (False, "fit", "tied", 30_000, 6),
        (False, "fit", "uniform", 500, 40),
        (False, "predict", "uniform", 1, 8),
        (False, "predict", "uniform", 1_000_000, 8),
        (False, "transform", "mixed", 30_000, 9),
    ]:
        name = f"Constructive{'Classifier' if classes else 'Regressor'}.{method}"
        prepare = partial(race, classes, method, kind, rows, columns)
        yield Job(f"{name}, {kind}, {rows:,} × {columns}", prepare)
