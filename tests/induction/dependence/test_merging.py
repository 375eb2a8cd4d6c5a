"""The merging loop against a naive one, and ValueMerger and Discretizer as users meet them."""

from itertools import combinations, pairwise

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.pipeline import make_pipeline
from sklearn.tree import DecisionTreeClassifier

from approx_lib.induction import Discretizer, ValueMerger, relevance
from approx_lib.induction.dependence.merging import group_values


def merge_rows(counts, ordered=False, threshold=None, max_groups=None):
    return group_values(np.array(counts, dtype=float), ordered, 0.05, threshold, max_groups)


def naive_groups(counts, ordered, threshold, max_groups):
    groups = [[row] for row in range(len(counts))]

    def chi2(pair):
        table = np.array([counts[group].sum(axis=0) for group in pair])
        expected = stats.contingency.expected_freq(table)
        return ((table - expected) ** 2 / expected).sum()

    while len(groups) > 1:
        first, second = min(pairwise(groups) if ordered else combinations(groups, 2), key=chi2)
        if chi2((first, second)) > threshold and len(groups) <= (max_groups or len(counts)):
            break
        groups.remove(second)
        first.extend(second)
    return sorted(map(sorted, groups))


def as_sets(groups):
    return sorted(np.flatnonzero(groups == group).tolist() for group in set(groups))


@pytest.mark.parametrize("ordered", [False, True])
@pytest.mark.parametrize(("threshold", "max_groups"), [(1.0, None), (6.0, None), (0.5, 3)])
def test_the_lectures_algorithm_against_a_naive_loop(ordered, threshold, max_groups):
    rng = np.random.default_rng(0)
    for size, classes in [(1, 2), (2, 2), (8, 3), (16, 2), (17, 4)]:
        counts = rng.uniform(0.1, 20, (size, classes))
        found = merge_rows(counts, ordered, threshold=threshold, max_groups=max_groups)
        assert as_sets(found) == naive_groups(counts, ordered, threshold, max_groups)


def test_the_threshold_is_tested_first_and_without_yates():
    assert merge_rows([[10, 0], [0, 10]], threshold=3.84).max() == 1
    assert merge_rows([[8, 2], [3, 7]], threshold=5.05).max() == 1
    assert merge_rows([[8, 2], [3, 7]], threshold=5.06).max() == 0


def test_three_classes():
    merger = ValueMerger().fit(pd.DataFrame({"v": list("abcd") * 30}), [0, 0, 1, 2] * 30)
    assert sorted(merger.groups_["v"]) == [["a", "b"], ["c"], ["d"]]
    assert (
        len(
            ValueMerger(max_groups=2)
            .fit([[v] for v in "abcd"] * 30, [0, 0, 1, 2] * 30)
            .groups_["x0"]
        )
        == 2
    )


def test_merged_noise_is_seldom_significant():
    significant = {None: 0, 3.84: 0}
    for seed in range(40):
        rng = np.random.default_rng(seed)
        X, y = rng.integers(20, size=(1000, 1)), rng.integers(2, size=1000)
        for threshold in significant:
            merger = ValueMerger(threshold=threshold).fit(X, y)
            significant[threshold] += relevance(merger.transform(X), y)["log_p"].item() < np.log(
                0.05
            )
        assert merger.log_p_["x0"] == pytest.approx(relevance(X, y)["log_p"].item())
    assert significant[None] <= 4
    assert significant[3.84] >= 38


def test_thousands_of_values_fall_into_their_true_groups():
    rng = np.random.default_rng(0)
    shares = np.array([[0.7, 0.1, 0.1, 0.1], [0.1, 0.7, 0.1, 0.1], [0.05, 0.05, 0.45, 0.45]])
    truth = rng.integers(3, size=3000)
    groups = merge_rows(rng.multinomial(80, shares[truth]))
    assert groups.max() == 2
    assert len(set(zip(groups, truth))) == 3


def test_names_of_values_and_classes_break_no_ties():
    rng = np.random.default_rng(0)
    for _ in range(30):
        counts = rng.integers(4, size=(12, 3)) + [1, 0, 0]
        rows, classes = rng.permutation(12), rng.permutation(3)
        renamed = merge_rows(counts[rows][:, classes], threshold=2.0)
        assert renamed.tolist() == merge_rows(counts, threshold=2.0)[rows].tolist()


def test_ordinal_values_join_only_neighbours():
    levels = ["XS", "S", "M", "L", "XL", "XXL"]
    size = pd.Categorical(["XS", "S", "L", "XXL", None] * 30, levels, ordered=True)
    X, y = pd.DataFrame({"size": size}), [0, 0, 1, 0, 0] * 30
    merger = ValueMerger().fit(X, y)
    assert merger.groups_["size"] == [["XS", "S"], ["L"], ["XXL"], [None]]
    later = pd.DataFrame({"size": pd.Categorical([*levels, None], levels, ordered=True)})
    assert merger.transform(later)["size"].tolist() == [0, 0, 0, 1, 1, 2, 3]


@pytest.mark.parametrize("labels", [("p", "q", "r", "new"), (10, 20.5, -3, 15)])
def test_unseen_and_missing_values_join_the_most_typical_group(labels):
    X = pd.DataFrame({"v": [labels[0]] * 60 + [labels[1]] * 40 + [labels[2]] * 60})
    merger = ValueMerger().fit(X, [0] * 60 + [0, 1] * 20 + [1] * 60)
    found = merger.transform(pd.DataFrame({"v": [*labels, None]}))["v"].tolist()
    assert len(set(found[:3])) == 3
    assert found[3:] == [found[1]] * 2 == [merger.unseen_["v"]] * 2


def test_other_columns_pass_through_and_scikit_learn_can_follow():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"age": rng.integers(20, 60, 400), "job": rng.choice([*"abcde", None], 400)})
    y = X["job"].isin(["a", "d"]) | X["job"].isna()
    pd.testing.assert_series_equal(ValueMerger().fit_transform(X, y)["age"], X["age"])
    pd.testing.assert_series_equal(Discretizer().fit_transform(X, y)["job"], X["job"])
    stump = make_pipeline(ValueMerger(), Discretizer(), DecisionTreeClassifier(max_depth=1))
    assert stump.fit(X, y).score(X, y) == 1


@pytest.mark.parametrize("rows", [3000, 120_000])
def test_discretizer_finds_noisy_steps(rows):
    rng = np.random.default_rng(0)
    x = rng.random(rows)
    y = rng.random(rows) < np.select([x < 0.3, x < 0.55], [0.1, 0.8], 0.3)
    assert Discretizer().fit(x[:, None], y).cuts_["x0"] == pytest.approx([0.3, 0.55], abs=0.01)
    assert len(Discretizer(max_bins=2).fit(x[:, None], y).cuts_["x0"]) == 1


@pytest.mark.parametrize("share", [0.5, 0.04])
def test_discretizer_seldom_cuts_noise(share):
    rng = np.random.default_rng(0)
    cuts = Discretizer().fit(rng.normal(size=(1000, 100)), rng.random(1000) < share).cuts_
    assert sum(map(bool, cuts.values())) <= 8


def test_intervals_hold_their_upper_end_and_missing_is_apart():
    x = np.arange(40.0)
    discretizer = Discretizer().fit(np.c_[x, np.full(40, np.nan)], x >= 20)
    later = np.c_[[-1e9, 19.5, 19.6, 1e9, np.nan], [0, 0, 0, 0, np.nan]]
    assert discretizer.transform(later).T.tolist() == [[0, 0, 1, 1, 2], [0, 0, 0, 0, 1]]


def test_cuts_between_adjacent_floats_and_between_days():
    close = np.repeat([2.0**52 + 1, 2.0**52 + 2], 20)
    X = pd.DataFrame({"close": close, "day": pd.date_range("2024-01-01", periods=40)})
    discretizer = Discretizer().fit(X, np.arange(40) >= 20)
    assert discretizer.transform(X)["close"].tolist() == [0] * 20 + [1] * 20
    assert discretizer.cuts_["day"] == [pd.Timestamp("2024-01-20 12:00")]


def test_column_names_need_not_be_text():
    X = pd.DataFrame({2024: np.arange(40.0), 7: ["a", "b"] * 20})
    assert Discretizer().fit_transform(X, X[2024] > 9).columns.tolist() == [2024, 7]


def test_a_table_that_cannot_fit_is_refused(monkeypatch):
    monkeypatch.setenv("APPROX_MEMORY_LIMIT_GB", "0.001")
    with pytest.raises(ValueError, match="1,000 values by 500.*Round the values"):
        Discretizer().fit(np.arange(1000.0)[:, None], pd.Categorical(np.arange(1000) // 2))


@pytest.mark.parametrize(("rows", "intercept", "slope"), [(2000, -4, 0.7), (1500, 0, 0.25)])
def test_a_smooth_rise_in_risk_is_cut_when_it_is_clearly_significant(rows, intercept, slope):
    rng, cut = np.random.default_rng(0), []
    for _ in range(40):
        x = rng.normal(size=rows)
        y = rng.random(rows) < 1 / (1 + np.exp(-intercept - slope * x))
        if stats.pearsonr(x, y).pvalue < 1e-4:
            cut.append(bool(Discretizer().fit(x[:, None], y).cuts_["x0"]))
    assert len(cut) > 20 and np.mean(cut) > 0.9


@pytest.mark.parametrize("steps", [[3], [996], [137, 151], [17, 333, 334 + 250, 901]])
def test_a_sharp_step_is_cut_at_its_exact_place(steps):
    x = np.arange(1000.0)
    cuts = Discretizer().fit(x[:, None], np.searchsorted(steps, x, side="right") % 2).cuts_["x0"]
    assert cuts == [step - 0.5 for step in steps]


def test_three_lone_events_make_no_cut():
    rng = np.random.default_rng(0)
    cuts = Discretizer().fit(rng.normal(size=(1000, 100)), np.arange(1000) < 3).cuts_
    assert sum(map(bool, cuts.values())) <= 5
