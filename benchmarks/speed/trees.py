"""Model trees beside Cubist, and the decision tree beside scikit-learn's."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from cubist import Cubist
from sklearn.tree import DecisionTreeClassifier

from approx_lib import ModelTreeEnsembleRegressor, ModelTreeRegressor, TreeClassifier
from benchmarks import inputs, tables
from benchmarks.harness import Job, Race, as_accurate

Data = Callable[[], tuple[Any, Any]]


PEERS: dict[type, tuple[str, Callable[[], Any]]] = {
    ModelTreeRegressor: ("Cubist", Cubist),
    ModelTreeEnsembleRegressor: ("Cubist, 20 committees", lambda: Cubist(n_committees=20)),
    TreeClassifier: ("scikit-learn tree", lambda: DecisionTreeClassifier(random_state=0)),
}


def parts(ours: type, data: Data) -> tuple[Any, Any, Any, Any]:
    """Four fifths to learn from and a fifth to predict; two classes for the classifier."""
    X, y = data()
    y = np.asarray(y > np.median(y), dtype=int) if ours is TreeClassifier else np.asarray(y, float)
    tested = np.arange(len(y)) % 5 == 0
    return X[~tested], y[~tested], X[tested], y[tested]


def fit_and_predict(ours: type, data: Data) -> Race:
    X, y, queries, truth = parts(ours, data)
    name, make = PEERS[ours]
    return Race(
        lambda: ours().fit(X, y).predict(queries),
        {name: lambda: make().fit(X, y).predict(queries)},
        as_accurate(truth),
    )


def diamonds() -> tuple[pd.DataFrame, pd.Series]:
    X, y = tables.load("ggplot2", "diamonds", "price", [])
    return X.rename(columns={"y": "width"}), y  # Cubist fails on a column called y.


def jobs() -> Iterator[Job]:
    warnings.filterwarnings("ignore", "X does not have valid feature names")  # Cubist, on arrays.
    tree, ensemble, classifier = ModelTreeRegressor, ModelTreeEnsembleRegressor, TreeClassifier
    names = {tree: "model tree", ensemble: "tree ensemble", classifier: "decision tree"}
    for ours, goal in ((tree, 10), (ensemble, 5)):
        race = partial(fit_and_predict, ours, diamonds)
        yield Job(f"{names[ours]}: fit and predict, diamonds", race, goal, headline=True)
    many, mixed = partial(inputs.numbers, 30_000, 10), partial(inputs.mixed, 5000)
    for ours, shape, data in (
        (tree, "30,000 × 10", many),
        (ensemble, "5,000 × 9 mixed", mixed),
        (classifier, "30,000 × 10", many),
    ):
        yield Job(f"{names[ours]}: fit and predict, {shape}", partial(fit_and_predict, ours, data))
