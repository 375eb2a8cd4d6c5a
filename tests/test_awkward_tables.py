"""Awkward tables give the right result, or an error that names the column and the cure."""

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import is_classifier, is_regressor

from tests.estimators import assert_same, each_estimator, fitted, make, result, table, target_for

SAME_TABLE = {
    "nullable dtypes": lambda X: X.convert_dtypes(),
    "Arrow dtypes": lambda X: X.convert_dtypes(dtype_backend="pyarrow"),
    "objects": lambda X: X.astype(dict.fromkeys(X.columns.drop("size"), object)),
    "Polars": lambda X: pl.from_pandas(X).with_columns(
        pl.col("size").cast(pl.String).cast(pl.Enum(list("SML")))
    ),
    "a time zone": lambda X: X.assign(
        day=X["day"].dt.tz_localize("UTC").dt.tz_convert("Asia/Tokyo")
    ),
    "dates as ISO text": lambda X: X.assign(day=X["day"].astype(str)),
    "stray spaces": lambda X: X.assign(colour=X["colour"] + np.where(X.index % 2, " ", "")),
    "numbered columns": lambda X: X.set_axis(range(X.shape[1]), axis=1),
    "huge and tiny values": lambda X: X.assign(length=X["length"] * 1e150, load=X["load"] * 1e-150),
}


@pytest.mark.parametrize("form", SAME_TABLE)
@each_estimator()
def test_another_form_of_the_same_table(cls, form):
    X, y = table()
    other = SAME_TABLE[form](X)
    assert_same(result(fitted(cls, other, y), other), result(fitted(cls, X, y), X))


@pytest.mark.parametrize("factor", [1e150, 1e-150])
@each_estimator(lambda cls: is_regressor(make(cls)))
def test_huge_and_tiny_targets(cls, factor):
    X, y = table()
    assert_same(fitted(cls, X, y * factor).predict(X) / factor, fitted(cls, X, y).predict(X))


@each_estimator()
def test_float32(cls):
    X, y = table()
    single = X[["length", "load"]].to_numpy(np.float32)
    double = single.astype(np.float64)
    assert_same(result(fitted(cls, single, y), single), result(fitted(cls, double, y), double))


@each_estimator()
def test_wholly_empty_rows_change_nothing(cls):
    X, y = table()
    model = make(cls)
    y = pd.Series(target_for(model, y))
    padded = [-1, *range(70), -2, *range(70, len(y))]
    assert_same(
        result(model.fit(X.reindex(padded), y.reindex(padded)), X), result(make(cls).fit(X, y), X)
    )


@each_estimator()
def test_columns_are_found_by_name(cls):
    X, y = table()
    model = fitted(cls, X, y)
    assert_same(result(model, X[X.columns[::-1]].assign(extra=1)), result(model, X))
    with pytest.raises(ValueError, match="absent.*'length'"):
        result(model, X.drop(columns="length"))


@each_estimator()
def test_later_rows_in_other_forms(cls):
    X, y = table()
    model = fitted(cls, X, y)
    unnamed = X.set_axis(range(X.shape[1]), axis=1)
    for later in (unnamed, X.to_dict("records"), X.assign(**{"Unnamed: 0": X.index})):
        assert_same(result(model, later), result(model, X))
    assert_same(result(fitted(cls, unnamed, y), unnamed.iloc[:, ::-1]), result(model, X))


@each_estimator(lambda cls: is_classifier(make(cls)))
def test_classes_as_bytes_or_as_numbers_in_text(cls):
    X, y = table()
    model = make(cls)
    classes = target_for(model, y)
    expected = model.fit(X, classes).score(X, classes)
    assert expected == np.mean(model.predict(X) == classes)
    for written in (classes.astype(bytes), pd.Series([c.encode() for c in classes])):
        assert model.fit(X, written).score(X, written) == expected
    many = (y.argsort().argsort() * 20 // len(y)).astype(str)
    assert set(model.fit(X, many).classes_) == set(many)


@each_estimator(lambda cls: is_classifier(make(cls)))
def test_no_class_is_called_impossible(cls):
    X, y = table()
    assert fitted(cls, X, y).predict_proba(table(1)[0]).min() > 0


@each_estimator(lambda cls: is_regressor(make(cls)))
def test_a_rare_large_target_is_not_erased(cls):
    rng = np.random.default_rng(0)
    X, claims = rng.normal(size=(2000, 3)), np.zeros(2000)
    claims[rng.choice(2000, 4, replace=False)] = 75_000
    predicted = fitted(cls, X, claims).predict(rng.normal(size=(20_000, 3)))
    assert predicted.mean() == pytest.approx(150, rel=0.35)


@each_estimator()
def test_repeated_column_names(cls):
    X, y = table()
    with pytest.raises(ValueError, match="'load' appears more than once. Rename"):
        fitted(cls, pd.concat([X, X["load"]], axis=1), y)


@each_estimator(lambda cls: hasattr(cls, "predict"))
def test_constant_empty_and_copied_columns_do_little_harm(cls):
    X, y = table()
    new, truth = table(5)

    def padded(X):
        return X.assign(one=1.0, word="same", nothing=np.nan, no_word=None, copy=X["length"])

    truth = target_for(make(cls), truth)
    plain = fitted(cls, X, y).score(new, truth)
    assert fitted(cls, padded(X), y).score(padded(new), truth) > plain - 0.1


@each_estimator()
def test_one_row(cls):
    X, y = table()
    try:
        model = fitted(cls, X[:1], y[:1])
    except ValueError as error:
        assert any(words in str(error) for words in ("1 sample", "one class", "1 class"))
    else:
        assert np.isfinite(result(model, X)).all()
        if is_regressor(model):
            np.testing.assert_allclose(model.predict(X), y[0])


@each_estimator(lambda cls: hasattr(cls, "predict"))
def test_one_class_or_a_constant_target(cls):
    X, _ = table()
    model = make(cls)
    value = "only" if is_classifier(model) else 7.1
    predictions = model.fit(X, np.full(len(X), value)).predict(X)
    assert list(predictions) == pytest.approx([value] * len(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@each_estimator()
def test_more_columns_than_rows(cls):
    rng = np.random.default_rng(0)
    X, new = rng.normal(size=(2, 12, 25))
    found = result(fitted(cls, X, X[:, 0]), new)
    assert np.abs(found).max() < (10 if is_regressor(make(cls)) else np.inf)


@each_estimator(lambda cls: hasattr(cls, "predict"))
def test_a_row_of_nothing_but_gaps_is_predicted(cls):
    X, y = table()
    found = result(fitted(cls, X, y), X.reindex([-1]))
    assert (
        (y.min() < found < y.max()) if is_regressor(make(cls)) else found.sum() == pytest.approx(1)
    )


@each_estimator()
def test_infinity_at_prediction(cls):
    X, y = table()
    numbers = X[["length", "load"]].to_numpy()
    with pytest.raises(ValueError, match="'x1' is infinite in row 1"):
        result(fitted(cls, numbers, y), np.array([[1.0, 1.0], [1.0, -np.inf]]))
