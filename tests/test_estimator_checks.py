"""Guarantee 1: every estimator is a good citizen of scikit-learn."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

import approx_lib
from tests.estimators import (
    each_estimator,
    fitted,
    make,
    public_estimators,
    result,
    table,
    target_for,
)


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@parametrize_with_checks([make(cls) for cls in public_estimators()])
def test_scikit_learn_check(estimator, check):
    check(estimator)


@each_estimator()
def test_pickle_keeps_the_model(cls):
    X, y = table()
    model = fitted(cls, X, y)
    np.testing.assert_array_equal(result(pickle.loads(pickle.dumps(model)), X), result(model, X))


@each_estimator()
def test_works_in_a_pipeline_under_grid_search(cls):
    X, y = table()
    steps = [make(cls)]
    y = target_for(steps[0], y)
    if not hasattr(cls, "predict"):
        y = y if y.dtype.kind == "f" else (y == "high").astype(int)
        steps.append(approx_lib.LeastSquaresRegressor())
    pipeline = make_pipeline(*steps)
    name, value = next((k, v) for k, v in pipeline.get_params().items() if "__" in k)
    search = GridSearchCV(pipeline, {name: [value]}, cv=2, error_score="raise").fit(X, y)
    assert search.score(X, y) > (0.2 if is_regressor(pipeline) else 0.6)


@each_estimator(lambda cls: hasattr(cls, "transform"))
def test_set_output_gives_a_named_frame(cls):
    X, y = table()
    X.index += 1000
    model = fitted(cls, X, y)
    if "sparse_output" in model.get_params():
        model.set_params(sparse_output=False)
    out = model.set_output(transform="pandas").transform(X)
    assert isinstance(out, pd.DataFrame)
    assert list(out.columns) == list(model.get_feature_names_out())
    assert out.index.equals(X.index)
