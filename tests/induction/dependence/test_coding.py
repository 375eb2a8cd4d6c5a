"""Measurements however they are rounded, numeric targets, and what weights mean."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from approx_lib import (
    ContingencyTables,
    DependencyReducer,
    Discretizer,
    RelevanceSelector,
    SubsetSelector,
    ValueMerger,
    association,
    relevance,
)
from approx_lib.book.data import load

TRANSFORMERS = [RelevanceSelector, DependencyReducer, ValueMerger, Discretizer]
ROUNDINGS = {
    "two places": lambda x: x.round(2),
    "one place": lambda x: x.round(1),
    "halves": lambda x: (2 * x).round() / 2,
    "whole cents": lambda x: (100 * x).round().astype(int) + 1000,
    "other units": lambda x: x.round(2) * 2.54e-6,
    "single precision": lambda x: x.round(1).astype(np.float32),
}


@pytest.mark.parametrize("rounding", ROUNDINGS)
def test_rounding_makes_no_association_and_hides_no_relevance(rounding):
    rng, rounded = np.random.default_rng(0), ROUNDINGS[rounding]
    assert association(rounded(rng.normal(size=(2000, 2)))).iloc[0, 1] < 0.1
    for _ in range(10):
        X = rng.normal(size=(2000, 1))
        y = rng.random(2000) < 1 / (1 + np.exp(-0.3 * X[:, 0]))
        assert RelevanceSelector().fit(rounded(X), y).get_support().all()


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_rounding_residue_makes_no_values(dtype):
    rng = np.random.default_rng(0)
    steps, y = rng.integers(-2, 3, 600), rng.random(600) < 0.5
    start = np.where(y, 0.1, 0.2).astype(dtype)  # so that the residue gives the class away
    x = np.where(y, steps / 10, ((start + dtype(0.1) * steps.astype(dtype)) - start))[:, None]
    assert len(np.unique(x)) > 5
    pd.testing.assert_frame_equal(relevance(x, y), relevance(steps[:, None], y))
    assert Discretizer().fit(x, y).cuts_["x0"] == []
    merger = ValueMerger().fit(steps[:, None] / 10, steps > 0)
    np.testing.assert_array_equal(merger.transform(x), merger.transform(steps[:, None] / 10))


@pytest.mark.parametrize(
    "values",
    [[0.5, 1.5, 1e20], [0, 1e-12, 1e-8, 1e-4, 1], [0, 1e15, 1e15 + 1], 1.7e9 + np.arange(9) / 1e3],
)
def test_small_true_differences_are_kept(values):
    x = np.tile(values, 10)[:, None]
    assert relevance(x, np.arange(len(x)) % 2)["dof"].item() == len(values) - 1


def test_a_rounded_measurement_is_not_merged_as_labels():
    rng = np.random.default_rng(0)
    x = rng.normal(size=2000)
    X = np.c_[x.round(1), (x + 0.01 * rng.normal(size=2000)).round(1)]
    for transformer in (ValueMerger(), DependencyReducer()):
        np.testing.assert_array_equal(transformer.fit_transform(X, x > 0), X)


@pytest.mark.parametrize("x", [np.arange(100), 1920 + np.arange(100), 5.0 * np.arange(100)])
def test_a_run_of_whole_numbers_is_a_quantity(x):
    selector = RelevanceSelector().fit(x[:, None], np.arange(100) >= 50)
    assert selector.get_support().all()
    assert selector.relevance_["cramers_v"].item() == 1


@pytest.mark.parametrize("form", [int, float, "Int64", object, "timedelta64[s]", "datetime64[s]"])
def test_a_price_is_cut_into_bands(form):
    houses = load("mosaicData", "SaratogaHouses")
    X = houses[["centralAir"]].assign(coin=np.random.default_rng(0).random(len(houses)) < 0.5)
    tests = relevance(X, houses["price"].astype(form))
    table = pd.crosstab(X["centralAir"], pd.qcut(houses["price"], 4))
    assert tests.loc["centralAir", "chi2"] == pytest.approx(stats.chi2_contingency(table).statistic)
    assert tests.loc["coin", "cramers_v"] < 0.07


@pytest.mark.parametrize(
    "y",
    [
        np.arange(600) < 5,
        (np.arange(600) < 5) * 1.0,
        np.arange(600) % 12,
        pd.Categorical(np.arange(600) % 30),
    ],
)
def test_classes_stay_classes(y):
    assert relevance(np.arange(600)[:, None] % 2, y)["dof"].item() == len(set(y)) - 1


@pytest.mark.parametrize("cls", TRANSFORMERS)
def test_a_numeric_target_is_its_quartiles(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=400), "kind": rng.choice(list("abcd"), 400)})
    y = np.exp(X["x"] + (X["kind"] < "c"))
    pd.testing.assert_frame_equal(
        cls().fit_transform(X, y), cls().fit_transform(X, pd.qcut(y, 4, labels=False))
    )


@pytest.fixture
def frequencies():
    return pd.DataFrame({"a": list("ppqq")}), [0, 1, 0, 1], np.array([80, 20, 30, 70])


@pytest.mark.parametrize("dtype", [int, float])
@pytest.mark.parametrize(
    "call",
    [
        relevance,
        ContingencyTables.count,
        lambda X, y, **weights: association(X, bias_correction=True, **weights),
        SubsetSelector(criterion="mdl").fit,
        *(cls().fit for cls in TRANSFORMERS),
    ],
)
def test_unequal_whole_weights_are_asked_about_and_both_cures_work(frequencies, call, dtype):
    X, y, w = frequencies
    with pytest.raises(ValueError, match=r"counts=w.*sample_weight=w / w.sum\(\)"):
        call(X, y, sample_weight=w.astype(dtype))
    call(X, y, counts=w)
    call(X, y, sample_weight=w / w.sum())


def test_counts_are_evidence_and_weights_only_ratios(frequencies):
    X, y, w = frequencies
    chi2 = stats.chi2_contingency(w.reshape(2, 2), correction=False).statistic
    assert relevance(X, y, counts=w)["chi2"].item() == pytest.approx(chi2)
    effective = w.sum() ** 2 / (w**2).sum()
    for scale in (1 / w.sum(), np.pi * 1e6):
        found = relevance(X, y, sample_weight=w * scale)["chi2"].item()
        assert found == pytest.approx(chi2 * effective / w.sum())
    pd.testing.assert_frame_equal(relevance(X, y, sample_weight=[7] * 4), relevance(X, y))
    v = association(X.assign(y=y), sample_weight=w).iloc[0, 1]
    assert v == pytest.approx(stats.contingency.association(w.reshape(2, 2)))


@pytest.mark.parametrize("cls", [*TRANSFORMERS, SubsetSelector])
def test_a_transformer_fitted_on_names_takes_a_table_without_them(cls):
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"x": rng.normal(size=200), "kind": rng.choice(list("abcd"), 200)})
    transformer = cls().fit(X, (X["x"] > 0) & (X["kind"] < "c"))
    expected = transformer.transform(X)
    pd.testing.assert_frame_equal(transformer.transform(X.set_axis([0, 1], axis=1)), expected)
    pd.testing.assert_frame_equal(transformer.transform(X.to_dict("records")), expected)
    assert (
        transformer.transform(X.to_numpy()).tolist() == expected.astype(object).to_numpy().tolist()
    )
