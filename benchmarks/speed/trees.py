"""Model trees beside Cubist, and the decision tree beside scikit-learn's."""

import warnings
from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
from cubist import Cubist
from lightgbm import LGBMRegressor
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OrdinalEncoder
from sklearn.tree import DecisionTreeClassifier

from approx_lib import ModelTreeEnsembleRegressor, ModelTreeRegressor, TreeClassifier
from benchmarks import inputs, tables
from benchmarks.harness import Job, Race, as_accurate

Data = Callable[[], tuple[Any, Any]]


def decision_tree(X: Any) -> Any:
    """scikit-learn's tree, behind the cheapest encoder if there is text."""
    tree = DecisionTreeClassifier(random_state=0)
    if not isinstance(X, pd.DataFrame):
        return tree
    text = (OrdinalEncoder(), make_column_selector(dtype_exclude="number"))
    return make_pipeline(make_column_transformer(text, remainder="passthrough"), tree)


PEERS: dict[type, tuple[str, Callable[[Any], Any]]] = {
    ModelTreeRegressor: ("Cubist", lambda X: Cubist()),
    ModelTreeEnsembleRegressor: ("Cubist, 20 committees", lambda X: Cubist(n_committees=20)),
    TreeClassifier: ("scikit-learn tree", decision_tree),
}


def parts(ours: type, data: Data) -> tuple[Any, Any, Any, Any]:
    """Four fifths to learn from and a fifth to predict; two classes for the classifier."""
    X, y = data()
    y = np.asarray(y > np.median(y), dtype=int) if ours is TreeClassifier else np.asarray(y, float)
    tested = np.arange(len(y)) % 5 == 0
    return X[~tested], y[~tested], X[tested], y[tested]


def fit_and_predict(ours: type, data: Data, peer: Any = None) -> Race:
    X, y, queries, truth = parts(ours, data)
    name, make = peer or PEERS[ours]
    return Race(
        lambda: ours().fit(X, y).predict(queries),
        {name: lambda: make(X).fit(X, y).predict(queries)},
        # Sixty rows cannot tell two good models apart as finely as thousands can.
        as_accurate(truth, slack=1.05 if len(truth) > 1000 else 1.25),
    )


def predict(ours: type, data: Data, one_at_a_time: bool = False) -> Race:
    X, y, queries, truth = parts(ours, data)
    name, make = PEERS[ours]
    batches = [queries[i : i + 1] for i in range(30)] if one_at_a_time else [queries]

    def asking(model: Any) -> Callable[[], Any]:
        return lambda: np.concatenate([model.predict(batch) for batch in batches])

    agree = as_accurate(truth[:30], 1.5) if one_at_a_time else as_accurate(truth)
    return Race(asking(ours().fit(X, y)), {name: asking(make(X).fit(X, y))}, agree)


def diamonds() -> tuple[pd.DataFrame, pd.Series]:
    X, y = tables.load("ggplot2", "diamonds", "price", [])
    return X.rename(columns={"y": "width"}), y  # Cubist fails on a column called y.


def threads() -> Race:
    X, y, queries, _ = parts(ModelTreeEnsembleRegressor, partial(inputs.numbers, 30_000, 10))
    one, two = (ModelTreeEnsembleRegressor(n_jobs=n_jobs) for n_jobs in (1, 2))
    peers = {"ours, one thread": lambda: one.fit(X, y).predict(queries)}
    return Race(lambda: two.fit(X, y).predict(queries), peers, np.array_equal)


def jobs() -> Iterator[Job]:
    warnings.filterwarnings("ignore", "X does not have valid feature names")  # Cubist, on arrays.
    tree, ensemble, classifier = ModelTreeRegressor, ModelTreeEnsembleRegressor, TreeClassifier
    names = {tree: "model tree", ensemble: "tree ensemble", classifier: "decision tree"}
    for ours, goal in ((tree, 10), (ensemble, 5)):
        race = partial(fit_and_predict, ours, diamonds)
        yield Job(f"{names[ours]}: fit and predict, diamonds", race, goal, headline=True)
    shapes: dict[str, tuple[Data, list[type]]] = {
        "300 × 5": (partial(inputs.numbers, 300, 5), [tree, ensemble, classifier]),
        "300 × 9 mixed": (partial(inputs.mixed, 300), [tree, ensemble, classifier]),
        "30,000 × 10": (partial(inputs.numbers, 30_000, 10), [tree, classifier]),
        "30,000 × 10 clustered": (partial(inputs.numbers, 30_000, 10, "clustered"), [tree]),
        "30,000 × 10 tied": (partial(inputs.numbers, 30_000, 10, "tied"), [tree, classifier]),
        "30,000 × 9 mixed": (partial(inputs.mixed, 30_000), [tree, classifier]),
        "5,000 × 9 mixed": (partial(inputs.mixed, 5000), [ensemble]),
        "2,000 × 100": (partial(inputs.numbers, 2000, 100), [tree, ensemble, classifier]),
    }
    for shape, (data, estimators) in shapes.items():
        for ours in estimators:
            yield Job(
                f"{names[ours]}: fit and predict, {shape}", partial(fit_and_predict, ours, data)
            )
    # Cubist would need minutes here, so the peer is the fastest tree with linear leaves there is.
    linear = partial(LGBMRegressor, linear_tree=True, n_jobs=1, verbose=-1)
    million = partial(inputs.numbers, 1_000_000, 20)
    race = partial(fit_and_predict, tree, million, ("LightGBM, linear trees", lambda X: linear()))
    yield Job("model tree: fit and predict, 1,000,000 × 20", race)
    for ours, name in names.items():
        rows = 5000 if ours is ensemble else 30_000
        many, few = partial(inputs.numbers, rows, 10), partial(inputs.mixed, 1000)
        yield Job(f"{name}: predict {rows // 5:,} × 10", partial(predict, ours, many))
        yield Job(f"{name}: predict 30 rows singly, mixed", partial(predict, ours, few, True))
    yield Job("tree ensemble: two threads, 30,000 × 10", threads, goal=1.7)
