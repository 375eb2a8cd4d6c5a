"""Guarantees 2, 4 and 5, as seeded properties of every estimator."""

import inspect
import sys
from concurrent.futures import ThreadPoolExecutor

import joblib
import numpy as np
import pandas as pd
import pytest
from sklearn.base import is_regressor
from sklearn.exceptions import NotFittedError

from tests.estimators import assert_same, each_estimator, fitted, make, result, table, target_for

seeds = pytest.mark.parametrize("seed", [1, 2])
# These learn from one example after another, or hold out rows drawn by position.
DEPEND_ON_ROW_ORDER = {
    "DeltaRuleRegressor",
    "ExponentiatedGradientRegressor",
    "CMACRegressor",
    "ModelTreeEnsembleRegressor",
    "SubsetSelector",
    "ConstructiveClassifier",
    "ConstructiveRegressor",
}


def assert_unaffected_by(change, cls, seed):
    X, y = table(seed)
    new, _ = table(seed + 100, rows=40)
    assert_same(result(fitted(cls, change(X), y), change(new)), result(fitted(cls, X, y), new))


@seeds
@each_estimator()
def test_units_and_offsets_of_inputs(cls, seed):
    def change(X):
        later = X["day"] + pd.Timedelta(days=4000)
        return X.assign(length=X["length"] * 2540 + 1.7e9, load=X["load"] * 1e-7, day=later)

    assert_unaffected_by(change, cls, seed)


@seeds
@each_estimator(lambda cls: is_regressor(make(cls)))
def test_units_and_offset_of_the_target(cls, seed):
    X, y = table(seed)
    changed = fitted(cls, X, y * 1e-6 + 0.01).predict(X)
    assert_same((changed - 0.01) * 1e6, fitted(cls, X, y).predict(X))


@seeds
@each_estimator()
def test_spelling_of_labels_and_names(cls, seed):
    def change(X):
        colour = X["colour"].map({"red": "<b>", "green": "Łódź, ul. 3:4", "blue": "?"})
        size = X["size"].cat.rename_categories(["z", "$x_1$", "a"])
        return X.assign(colour=colour, size=size).rename(columns={"length": "$x_1$ <i>"})

    assert_unaffected_by(change, cls, seed)


@each_estimator()
def test_order_of_unordered_categories(cls):
    categories = pd.CategoricalDtype(["unused", "red", "blue", "green"])
    assert_unaffected_by(lambda X: X.astype({"colour": categories}), cls, 3)


@seeds
@each_estimator(lambda cls: cls.__name__ not in DEPEND_ON_ROW_ORDER)
def test_row_order(cls, seed):
    X, y = table(seed)
    order = np.random.default_rng(seed).permutation(len(y))
    assert_same(result(fitted(cls, X.iloc[order], y[order]), X), result(fitted(cls, X, y), X))


def weighted(cls):
    return "sample_weight" in inspect.signature(cls.fit).parameters


@pytest.mark.parametrize("scale", [1e-9, 2, 1e6])
@each_estimator(weighted)
def test_scale_of_the_weights(cls, scale):
    X, y = table(1)
    weights = np.random.default_rng(1).uniform(0.3, 2, len(y))
    for given, same in [(weights * scale, weights), (np.full(len(y), scale), None)]:
        found, expected = (fitted(cls, X, y, sample_weight=w) for w in (given, same))
        assert_same(result(found, X), result(expected, X))


@each_estimator(lambda cls: weighted(cls) and hasattr(cls, "predict"))
def test_whole_weights_are_no_more_evidence_than_others(cls):
    X, y = table(2)
    weights = np.random.default_rng(2).integers(500, 1500, len(y))
    found, expected = (fitted(cls, X, y, sample_weight=w) for w in (weights, weights / 1000))
    assert_same(result(found, X), result(expected, X))


@seeds
@each_estimator()
def test_a_column_that_varies_only_by_rounding(cls, seed):
    X, y = table(seed)
    net = np.random.default_rng(seed).uniform(10, 1000, len(y))
    rate = (net * 1.23 - net) / net
    model, expected = fitted(cls, X.assign(rate=rate), y), fitted(cls, X.assign(rate=0.23), y)
    for later in (0.22, np.float32(0.23)):
        assert_same(result(model, X.assign(rate=later)), result(expected, X.assign(rate=0.23)))


@seeds
@each_estimator(lambda cls: hasattr(cls, "predict"))
def test_rounding_residue_on_a_column_of_few_values(cls, seed):
    X, y = table(seed)
    rng = np.random.default_rng(seed)
    rate, net = rng.choice([0.05, 0.08, 0.23], len(y)), rng.uniform(10, 1000, len(y))
    clean, y = X.assign(rate=rate), y + 10 * rate
    rounded = X.assign(rate=(net * (1 + rate) - net) / net)
    assert_same(result(fitted(cls, rounded, y), clean), result(fitted(cls, clean, y), clean))


@pytest.mark.parametrize("cuts", [[10], [1, 2, 3, 700], [500, 501, 1490], range(100, 1500, 100)])
@each_estimator(lambda cls: hasattr(cls, "partial_fit") and is_regressor(make(cls)))
def test_a_sorted_stream_in_uneven_chunks_is_learnt_nearly_as_well_as_a_table(cls, cuts):
    rng = np.random.default_rng(0)
    X = np.column_stack([np.arange(1500.0), rng.normal(size=1500)])
    truth = 0.004 * X[:, 0] + 3 * X[:, 1]
    y, model = truth + rng.normal(size=1500), make(cls)
    for rows in np.split(np.arange(1500), cuts):
        model.partial_fit(X[rows], y[rows])
    fresh = truth + rng.normal(size=1500)
    errors = [np.linalg.norm(m.predict(X) - fresh) for m in (model, make(cls).fit(X, y))]
    assert errors[0] < 1.25 * errors[1]


@each_estimator(lambda cls: hasattr(cls, "partial_fit") and is_regressor(make(cls)))
def test_weights_keep_their_ratios_between_chunks(cls):
    rng = np.random.default_rng(0)
    X, predictions = rng.random((200, 1)), []
    for scale in (1e-6, 1e6):
        model = make(cls).partial_fit(X, np.zeros(200), np.full(200, scale))
        model.partial_fit(X, np.ones(200), np.full(200, scale / 1e5))
        predictions.append(model.predict(X))
    np.testing.assert_allclose(*predictions, atol=1e-6)
    assert predictions[0].mean() < 0.1


@each_estimator(lambda cls: hasattr(cls, "partial_fit"))
def test_a_model_mapped_from_its_file_can_learn_on(cls, tmp_path):
    (X, y), (more, targets) = table(), table(1)
    model = fitted(cls, X, y)
    joblib.dump(model, tmp_path / "model")
    mapped = joblib.load(tmp_path / "model", mmap_mode="r")
    for each in (model, mapped):
        each.partial_fit(more, target_for(model, targets))
    assert_same(result(mapped, X), result(model, X))


@seeds
@each_estimator(lambda cls: hasattr(cls, "partial_fit") and cls.__name__ not in DEPEND_ON_ROW_ORDER)
def test_chunks_equal_one_fit(cls, seed):
    X, y = table()
    order = np.argsort(X["colour"].fillna("zero").to_numpy(), kind="stable")  # labels arrive late
    X, y, model = X.iloc[order], y[order], make(cls)
    if "n_neighbors" in model.get_params():
        model.set_params(n_neighbors=20)
    if "bandwidth" in model.get_params():
        model.set_params(bandwidth=1.0)
    if "scale" in model.get_params():
        X = X.drop(columns="day")
        model.set_params(scale=None)
    y = target_for(model, y)
    extra = (
        {"classes": np.unique(y)}
        if "classes" in inspect.signature(model.partial_fit).parameters
        else {}
    )
    cuts = np.random.default_rng(seed).choice(np.arange(2, len(y)), 4, replace=False)
    for rows in np.split(np.arange(len(y)), [1, *sorted(cuts)]):
        model.partial_fit(X.iloc[rows], y[rows], **extra)
    chunked = result(model, X)
    assert_same(chunked, result(model.fit(X, y), X))


@each_estimator()
def test_one_row_at_a_time_equals_all_at_once(cls):
    X, y = table()
    model = fitted(cls, X, y)
    if hasattr(model, "predict"):
        assert_same(
            np.concatenate([result(model, X[i : i + 1]) for i in range(30)]), result(model, X)[:30]
        )
    else:
        assert_same(result(model, X[:9]), result(model, X)[:9, :9])


@each_estimator()
def test_a_new_label_spoils_no_row(cls):
    X, y = table()
    model = fitted(cls, X, y)
    found = result(model, X.assign(colour=["mauve", *X["colour"][1:]]))
    rest = np.s_[1:] if hasattr(model, "predict") else np.s_[1:, 1:]
    assert np.isfinite(found).all()
    assert_same(found[rest], result(model, X)[rest])


@each_estimator()
def test_the_callers_data_is_neither_changed_nor_kept(cls):
    frame, y = table()
    X = np.ascontiguousarray(frame[["length", "load"]]).copy()
    before, model = X.copy(), make(cls)
    y = target_for(model, y).copy()
    targets = y.copy()
    expected = result(model.fit(X, y), X)
    np.testing.assert_array_equal(X, before)
    np.testing.assert_array_equal(y, targets)
    X[:], y[:] = 0, y[0]
    np.testing.assert_array_equal(result(model, before), expected)


@each_estimator()
def test_a_failed_call_leaves_the_model_as_it_was(cls):
    X, y = table()
    model = fitted(cls, X, y)
    expected = result(model, X)
    spoilt = X.assign(colour="new", length=np.where(X.index == 7, np.inf, 1.0))
    for method in {"fit", "partial_fit"} & set(dir(model)):
        with pytest.raises(ValueError, match="'length' is infinite in row 7"):
            getattr(model, method)(spoilt, target_for(model, y))
        np.testing.assert_array_equal(result(model, X), expected)


@each_estimator(lambda cls: is_regressor(make(cls)) and hasattr(cls, "partial_fit"))
def test_a_missing_target_ruins_nothing(cls):
    X, y = table()
    model = fitted(cls, X, y)
    expected = model.predict(X)
    with pytest.raises(ValueError, match="in 1 row.*row 3"):
        model.partial_fit(X[:5], [1, 2, 3, np.nan, 5])
    np.testing.assert_array_equal(model.predict(X), expected)


@each_estimator()
def test_use_before_fitting(cls):
    with pytest.raises(NotFittedError):
        result(make(cls), table()[0])


@each_estimator()
def test_calls_from_several_threads(cls):
    X, y = table()
    model = fitted(cls, X, y)
    with ThreadPoolExecutor(4) as pool:
        shared = pool.map(lambda _: result(model, X), range(8))
        separate = pool.map(lambda _: result(fitted(cls, X, y), X), range(2))
        for found in (*shared, *separate):
            assert_same(found, result(model, X))


@each_estimator()
def test_ctrl_c_at_the_last_moment_leaves_the_model_as_it_was(cls):
    X, y = table()
    model = fitted(cls, X, y)
    expected, (other, targets) = result(model, X), table(1)

    def interrupt(frame, event, _):
        is_fit = frame.f_code.co_name in ("fit", "_fit") and frame.f_locals.get("self") is model
        if event == "return" and is_fit:
            raise KeyboardInterrupt

    with pytest.raises(KeyboardInterrupt):
        sys.setprofile(interrupt)  # Python removes it when it raises.
        model.fit(other.drop(columns="day"), target_for(model, targets))
    np.testing.assert_array_equal(result(model, X), expected)
