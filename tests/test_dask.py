"""Against a real cluster: a scheduler and two worker processes, on the loopback address."""

import copy
import re

import numpy as np
import pandas as pd
import pytest
from joblib import parallel_config
from sklearn.base import clone
from sklearn.model_selection import cross_val_score

import approx_lib as al
from approx_lib.book.concepts import friedman, monks, split

distributed = pytest.importorskip("distributed")


@pytest.fixture(scope="module")
def client():
    cluster = distributed.LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address="127.0.0.1:0",
        scheduler_kwargs={"dashboard": False},
    )
    with cluster, distributed.Client(cluster) as client:
        yield client


def on_the_cluster(client, work):
    """The result of ``work()`` under joblib's Dask backend, which must have used the workers."""

    def tasks_done():
        return sum(client.run(lambda dask_worker: dask_worker.state.executed_count).values())

    before = tasks_done()
    with parallel_config(backend="dask"):
        result = work()
    assert tasks_done() >= before + 2
    return result


def test_subset_search_is_the_same_as_on_one_core(client):
    X, y = monks(1)
    local = al.SubsetSelector(al.TreeClassifier()).fit(X, y)
    spread = on_the_cluster(client, lambda: clone(local).set_params(n_jobs=-1).fit(X, y))
    assert list(spread.get_feature_names_out()) == ["a1", "a2", "a5"]
    pd.testing.assert_frame_equal(spread.history_, local.history_, check_exact=True)


@pytest.mark.parametrize(
    ("learner", "concept"),
    [
        (al.ConstructiveClassifier(), lambda: monks(2)),
        (al.ConstructiveRegressor(max_rounds=3), lambda: friedman(2, 400, 10.0, 0)),
    ],
    ids=["classifier", "regressor"],
)
def test_construction_is_the_same_as_on_one_core(client, learner, concept):
    X, X_test, y, _ = split(*concept(), rows=170)
    local = clone(learner).fit(X, y)
    spread = on_the_cluster(client, lambda: clone(learner).set_params(n_jobs=-1).fit(X, y))
    np.testing.assert_array_equal(spread.predict(X_test), local.predict(X_test))


@pytest.mark.parametrize("name", ["DeltaRuleRegressor", "LocalRegressor", "ModelTreeRegressor"])
def test_cross_validation_is_the_same_as_on_one_core(client, name):
    X, y = friedman(1, 300, 1.0, 0)
    model = getattr(al, name)()
    if "random_state" in model.get_params():
        model.set_params(random_state=0)
    local = cross_val_score(model, X, y)
    spread = on_the_cluster(client, lambda: cross_val_score(model, X, y, n_jobs=-1))
    np.testing.assert_allclose(spread, local, rtol=1e-9)


@pytest.fixture
def unlike_parts():
    """A table cut so that no part has every label, one has a single row, and one lacks a column."""
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "time": 1.7e9 + np.arange(600.0),
            "load": np.where(np.arange(600) < 101, np.nan, rng.normal(size=600)),
            "site": np.repeat(["Łódź", "b", "c", "d"], 150),
            "colour": rng.choice(["red", "blue"], 600),
        }
    )
    y = np.arange(600) / 100 + X["load"].fillna(0) + 2 * (X["site"] == "c") + rng.normal(size=600)
    cuts = [0, 100, 101, 320, 600]
    return X, y, [(X[a:b], y[a:b]) for a, b in zip(cuts, cuts[1:])]


@pytest.mark.parametrize("order", [(0, 1, 2, 3), (3, 1, 0, 2)])
def test_least_squares_merges_on_the_workers(client, unlike_parts, order):
    X, y, parts = unlike_parts
    models = client.map(lambda part: al.LeastSquaresRegressor().fit(*part), parts, pure=False)

    def merge(first, second):
        return client.submit(lambda a, b: copy.deepcopy(a).merge(b), first, second)

    a, b, c, d = (models[k] for k in order)
    merged = merge(merge(a, b), merge(c, d)).result()
    whole = al.LeastSquaresRegressor().fit(X, y)
    np.testing.assert_allclose(merged.predict(X), whole.predict(X), atol=1e-7)
    coefficients = [dict(zip(model.terms_, model.coef_)) for model in (merged, whole)]
    assert coefficients[0] == pytest.approx(coefficients[1], abs=1e-8)


def test_contingency_tables_add_up_on_the_workers(client, unlike_parts):
    X, y, parts = unlike_parts

    def count(part):
        return al.ContingencyTables.count(part[0], part[1] > 4, pairs=True)

    tables = client.submit(sum, client.map(count, [*parts, (X[:0], y[:0])])).result()
    pd.testing.assert_frame_equal(tables.relevance(), al.relevance(X, y > 4))
    pd.testing.assert_frame_equal(tables.association(), al.association(X))


def test_the_examples_of_the_manual_page(client, root):
    text = (root / "docs/dask.md").read_text(encoding="utf-8")
    _start_cluster, *examples = re.findall(r"(?s)```python\n(.*?)```", text)
    page = {"client": client, "__name__": "__main__"}
    exec("\n".join(examples), page)
    assert list(page["selector"].get_feature_names_out()) == ["width", "height", "metal"]
    assert page["scores"].min() > 0.9
    X, y = map(pd.concat, zip(*map(page["read_part"], range(8))))
    features = pd.get_dummies(X).to_numpy(float)
    np.testing.assert_allclose(page["model"].predict(X), features @ np.linalg.lstsq(features, y)[0])
    pd.testing.assert_frame_equal(page["ranking"], al.relevance(X, y > 1))
