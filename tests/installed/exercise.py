"""Use the library in a process of its own: ``exercise.py [NAME ...]``, by default every name.

It prints, as JSON, where the package is, what was compiled, and a number from each result.
"""

import json
import sys

import numpy as np
import pandas as pd
from numba.core import event
from scipy import sparse
from sklearn.base import BaseEstimator, is_regressor

import approx_lib

rng = np.random.default_rng(0)
X = pd.DataFrame({"a": rng.random(60), "b": rng.random(60), "c": rng.choice(list("pqr"), 60)})
y = (abs(X["a"] - 0.5) + (X["c"] == "p")).to_numpy() + 0.05 * rng.normal(size=60)
classes = (y > 0.7).astype(int)
FUNCTIONS = {
    "KDTree": lambda tree: tree(X[["a", "b"]].to_numpy()).query(np.eye(2), k=3)[0],
    "relevance": lambda relevance: relevance(X, classes)["chi2"],
    "association": lambda association: association(X),
    "ContingencyTables": lambda tables: tables.count(X, classes).relevance()["chi2"],
}


def use(name):
    public = getattr(approx_lib, name)
    if name in FUNCTIONS:
        return FUNCTIONS[name](public)
    if not (isinstance(public, type) and issubclass(public, BaseEstimator)):
        return 0
    model = public(approx_lib.TreeClassifier()) if name == "SubsetSelector" else public()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    model.fit(X, y if is_regressor(model) else classes)
    if hasattr(model, "predict"):
        return model.predict(X)
    table = model.transform(X)
    return table.sum() if sparse.issparse(table) else pd.DataFrame(table).nunique()


if __name__ == "__main__":
    with event.install_recorder("numba:compile") as recorder:
        results = {name: np.square(use(name)) for name in sys.argv[1:] or approx_lib.__all__}
    functions = {happened.data["dispatcher"].py_func for _, happened in recorder.buffer}
    report = {
        "package": approx_lib.__path__[0],
        "compiled": sorted(f"{function.__module__}.{function.__name__}" for function in functions),
        "results": {name: float(np.asarray(result).sum()) for name, result in results.items()},
    }
    print(json.dumps(report))
