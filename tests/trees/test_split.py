"""The grower's choices, against exhaustive search and scikit-learn."""

from itertools import combinations

import numpy as np
import pandas as pd
import pytest
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from approx_lib.trees import M5_PRIME, ModelTreeRegressor, TreeClassifier

BARE = {"pruning": None, "smoothing": None, "extrapolation": None, "max_bins": None}
CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])


def lecture(**changes):
    return ModelTreeRegressor(**M5_PRIME | BARE | {"min_samples_leaf": 1} | changes)


def spread_after(y, left):
    return left.mean() * y[left].std() + (~left).mean() * y[~left].std()


def same_parts(leaves, left):
    return len(set(zip(leaves, left))) == 2


@pytest.mark.parametrize("seed", range(5))
def test_spread_chooses_the_test_that_minimises_13_41(seed):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(60, 3))
    y = X[:, 0] * X[:, 1] + rng.normal(size=60)
    tests = [column <= value for column in X.T for value in np.sort(column)[:-1]]
    best = min(tests, key=lambda left: spread_after(y, left))
    assert same_parts(lecture(max_depth=1).fit(X, y).apply(X), best)


@pytest.mark.parametrize("seed", range(5))
def test_residuals_choose_the_cut_where_two_lines_fit_best(seed):
    rng = np.random.default_rng(seed)
    x = rng.uniform(size=80)
    y = np.sin(5 * x) + 0.1 * rng.normal(size=80)

    def error(left):
        return sum(np.polyfit(x[s], y[s], 1, full=True)[1][0] for s in (left, ~left))

    best = min((x <= value for value in np.sort(x)[4:-5]), key=error)
    tree = lecture(criterion="residual", max_depth=1, min_samples_leaf=5).fit(x[:, None], y)
    assert same_parts(tree.apply(x[:, None]), best)


@pytest.mark.parametrize("seed", range(5))
def test_two_classes_get_the_best_of_all_sets_of_labels(seed):
    rng = np.random.default_rng(seed)
    labels = rng.choice(list("abcdef"), 3000)
    y = rng.random(3000) < pd.Series(rng.random(6), list("abcdef"))[labels].to_numpy()
    sets = [np.isin(labels, s) for size in (1, 2, 3) for s in combinations("abcdef", size)]
    best = min(sets, key=lambda left: sum(s.sum() * y[s].var() for s in (left, ~left)))
    X = pd.DataFrame({"a": labels})
    assert same_parts(TreeClassifier(max_depth=1, pruning=None).fit(X, y).apply(X), best)


@pytest.mark.parametrize("criterion", ["gini", "entropy"])
def test_the_classifier_grows_scikit_learns_tree(criterion):
    rng = np.random.default_rng(0)
    X, weights = rng.normal(size=(800, 4)).astype(np.float32), rng.uniform(1, 3, 800)
    y = (X[:, 0] * X[:, 1] + rng.normal(size=800) > 0).astype(int) + (X[:, 2] > 1)
    ours = TreeClassifier(criterion, max_depth=3, max_bins=None, pruning=None).fit(X, y, weights)
    theirs = DecisionTreeClassifier(criterion=criterion, max_depth=3).fit(X, y, weights)
    assert len(set(zip(ours.apply(X), theirs.apply(X)))) == ours.n_leaves_ == theirs.get_n_leaves()
    np.testing.assert_allclose(ours.feature_importances_, theirs.feature_importances_, atol=1e-9)


def test_constant_leaves_under_residuals_are_a_regression_tree():
    rng = np.random.default_rng(1)
    X = rng.normal(size=(500, 1)).astype(np.float32)
    y = np.sin(3 * X[:, 0]) + rng.normal(size=500)
    limits = {"max_depth": 4, "min_samples_leaf": 5}
    ours = ModelTreeRegressor(leaf_model="constant", **limits, **BARE).fit(X, y)
    np.testing.assert_allclose(
        ours.predict(X), DecisionTreeRegressor(**limits).fit(X, y).predict(X)
    )


@pytest.mark.parametrize("max_bins", [2, 3, 8])
def test_coarse_bins_still_place_a_step_exactly(max_bins):
    x = np.arange(5000.0)[:, None]
    tree = ModelTreeRegressor(max_bins=max_bins).fit(x, 10.0 * (x[:, 0] > 3210))
    assert {str(rule.conditions[0]) for rule in tree.rules()} == {"x0 <= 3210.5", "x0 > 3210.5"}


def test_a_slope_that_flips_is_found_though_no_mean_changes():
    X = np.random.default_rng(0).uniform(-1, 1, size=(1000, 5))
    tree = ModelTreeRegressor().fit(X, np.sign(X[:, 3]) * X[:, 1])
    assert tree.n_leaves_ == 2 and tree.rules()[0].conditions[0].column == 3


def test_labels_are_grouped_for_classes_that_are_not_the_commonest():
    X = pd.DataFrame({"a": [f"v{k}" for k in range(100)] * 4})
    classes = np.arange(400) % 50
    assert TreeClassifier(pruning=None).fit(X, classes).score(X, classes) == 1


def test_the_zero_gain_stop_misses_xor_and_can_be_lifted():
    y = np.array([0.0, 1, 1, 0])
    assert lecture(leaf_model="constant").fit(CORNERS, y).n_leaves_ == 1
    hopeful = lecture(leaf_model="constant", stop_at_zero_gain=False).fit(CORNERS, y)
    np.testing.assert_allclose(hopeful.predict(CORNERS), y, atol=1e-12)


def test_the_stops_on_spread_and_size():
    x = np.arange(64.0)[:, None]
    # Halving a ramp halves its deviation, to a little less than a half.
    assert lecture(min_spread=0.25).fit(x, x[:, 0]).n_leaves_ == 4
    assert lecture(min_spread=0, min_samples_split=16).fit(x, x[:, 0]).n_leaves_ == 8
    assert min(r.weight for r in lecture(min_samples_leaf=10).fit(x, x[:, 0] ** 3).rules()) >= 10


@pytest.mark.parametrize("like", [0, 10, 20])
def test_missing_values_join_the_side_that_they_resemble_or_stand_alone(like):
    x = np.r_[np.arange(60.0), [np.nan] * 30][:, None]
    y = np.r_[[0] * 30, [10] * 30, [like] * 30]
    assert TreeClassifier().fit(x, y).n_leaves_ == len(set(y))
    for tree in (TreeClassifier().fit(x, y), ModelTreeRegressor().fit(x, y)):
        np.testing.assert_allclose(tree.predict([[5], [55], [np.nan]]), [0, 10, like], atol=1e-4)


def test_what_training_never_saw_takes_the_heavier_branch():
    X = pd.DataFrame({"a": ["p"] * 10 + ["q"] * 30 + ["r"] * 30})
    tree = TreeClassifier().fit(X, X["a"] == "p")
    assert not tree.predict(pd.DataFrame({"a": ["new", None]})).any()
    x = np.arange(40.0)[:, None]
    assert TreeClassifier().fit(x, x[:, 0] > 9).predict([[np.nan]])[0]


def test_an_ordinal_attribute_is_cut_by_its_order_not_its_spelling():
    sizes = ["small", "medium", "large", "huge"]
    X = pd.DataFrame({"size": pd.Categorical(sizes * 10, sizes, ordered=True)})
    (first, _) = TreeClassifier().fit(X, X["size"] > "medium").rules()
    assert first.conditions[0].labels in (sizes[:2], sizes[2:])
