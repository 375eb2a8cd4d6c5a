"""Accuracy of constructive induction: ``python -m benchmarks.accuracy.construction [part ...]``.

The parts are classic, random, real and regression. Every estimator has its default settings.
"""

import os
import sys
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import KFold
from sklearn.tree import DecisionTreeClassifier

from approx_lib import (
    ConstructiveClassifier,
    ConstructiveRegressor,
    ModelTreeRegressor,
    TreeClassifier,
)
from approx_lib.book import concepts
from approx_lib.book.data import load
from benchmarks.accuracy.random_concepts import FAMILIES, draw

Split = tuple[pd.DataFrame, pd.DataFrame, pd.Series, pd.Series]
SEEDS = range(5)
CLASSIFIERS: dict[str, Callable[[int], Any]] = {
    "scikit-learn tree": lambda seed: DecisionTreeClassifier(random_state=seed),
    "its boosting": lambda seed: HistGradientBoostingClassifier(random_state=seed),
    "TreeClassifier": lambda seed: TreeClassifier(),
    "ConstructiveClassifier": lambda seed: ConstructiveClassifier(random_state=seed),
}
REGRESSORS: dict[str, Callable[[int], Any]] = {
    "ModelTreeRegressor": lambda seed: ModelTreeRegressor(),
    "ConstructiveRegressor": lambda seed: ConstructiveRegressor(random_state=seed),
}


def original_monks(problem: int) -> Split:
    folder = os.environ.get("APPROX_REFERENCE_DATA") or sys.exit("Set APPROX_REFERENCE_DATA.")
    X, y = concepts.monks(problem)
    rows = np.loadtxt(Path(folder) / f"monks/monks-{problem}.train", int, usecols=range(7))
    return (
        pd.DataFrame(rows[:, 1:], columns=X.columns).astype(X.dtypes),
        X,
        pd.Series(rows[:, 0]),
        y,
    )


def folds(package: str, item: str, target: str) -> list[Split]:
    table = load(package, item)
    X, y = table.drop(columns=target), table[target]
    pairs = KFold(5, shuffle=True, random_state=0).split(X)
    return [(X.iloc[a], X.iloc[b], y.iloc[a], y.iloc[b]) for a, b in pairs]


def classic() -> Iterator[tuple[str, list[Split]]]:
    for problem in (1, 2, 3):
        yield f"MONK's {problem}, the original split", [original_monks(problem) for _ in SEEDS]
    for name, problem, rows in [
        ("tic-tac-toe endings", concepts.tic_tac_toe(), 670),
        ("11-bit multiplexer", concepts.multiplexer(), 500),
        ("parity of 4 bits among 12", concepts.parity(), 1000),
    ]:
        for wrong, note in ((0, ""), (0.05, ", 5% wrong")):
            yield f"{name}, {rows}{note}", [concepts.split(*problem, rows, wrong, s) for s in SEEDS]


def random() -> Iterator[tuple[str, list[Split]]]:
    for name, (*_, rows) in FAMILIES.items():
        yield f"{name}, {rows}, 5% wrong", [concepts.split(*draw(name, s), 0.05, s) for s in SEEDS]


def real() -> Iterator[tuple[str, list[Split]]]:
    for item, target in [
        ("credit_data", "Status"),
        ("attrition", "Attrition"),
        ("mlc_churn", "churn"),
    ]:
        yield item, folds("modeldata", item, target)


def regression() -> Iterator[tuple[str, list[Split]]]:
    for function, noise in ((1, 1.0), (2, 125.0), (3, 0.1)):
        splits = []
        for seed in SEEDS:
            X, y = concepts.friedman(function, 1000, noise, seed)
            X_test, y_test = concepts.friedman(function, 2000, 0.0, seed + 100)
            splits.append((X, X_test, y, y_test))
        yield f"Friedman {function}, 1000, noise {noise:g}", splits
    yield "concrete", folds("modeldata", "concrete", "compressive_strength")
    yield "Boston", folds("MASS", "Boston", "medv")


def measure(model: Any, split: Split) -> tuple[float, float]:
    """The test accuracy or RMSE, and the seconds of processor time that fitting took."""
    X, X_test, y, y_test = split
    if type(model).__module__.startswith("sklearn"):
        indicators = pd.get_dummies(pd.concat([X, X_test]))
        X, X_test = indicators[: len(X)], indicators[len(X) :]
    start = time.process_time()
    model.fit(X, y)
    seconds, predicted = time.process_time() - start, model.predict(X_test)
    if hasattr(model, "classes_"):
        return float(np.mean(predicted == y_test)), seconds
    return float(np.sqrt(np.mean((predicted - y_test) ** 2))), seconds


def report(problems: Iterable[tuple[str, list[Split]]], models: dict[str, Any]) -> None:
    print(f"\n| problem | {' | '.join(models)} | its fit |\n|---|{'--:|' * (len(models) + 1)}")
    for name, splits in problems:
        means = [
            np.mean([measure(make(seed), split) for seed, split in enumerate(splits)], axis=0)
            for make in models.values()
        ]
        scores = " | ".join(f"{score:.3f}" for score, _ in means)
        print(f"| {name} | {scores} | {means[-1][1]:.2f} s |", flush=True)


if __name__ == "__main__":
    parts = {part.__name__: part for part in (classic, random, real, regression)}
    for name in sys.argv[1:] or parts:
        report(parts[name](), REGRESSORS if name == "regression" else CLASSIFIERS)
