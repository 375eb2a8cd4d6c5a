"""Whatever a tree says of itself is true of its predictions."""

import numpy as np
import pandas as pd
import pytest
from matplotlib.figure import Figure

from approx_lib.trees import M5_PRIME, ModelTreeRegressor, TreeClassifier
from tests.trees.running import run_text


def printed(tree, X, target="y", digits=4):
    return [names[target] for names in run_text(tree.to_text(digits), X)]


def queries(messy):
    X, _ = messy(99, 300)
    X.loc[::7, "$x_1$"], X.loc[::9, "class"], X.loc[::11, "trend"] = "new", "maybe", np.nan
    X.loc[::13, "size"] *= 10
    return X


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize(
    "settings", [{}, M5_PRIME | {"min_samples_leaf": 40}, {"leaf_model": "constant"}]
)
def test_the_printed_model_is_the_model(messy, seed, settings):
    X, y = messy(seed)
    tree, later = ModelTreeRegressor(**settings).fit(X, y), queries(messy)
    assert tree.n_leaves_ > 3
    for digits, tolerance in ((None, 1e-7), (4, 5e-3)):
        found = printed(tree, later, "price_zł", digits)
        np.testing.assert_allclose(found, tree.predict(later), atol=tolerance * y.std())


def test_a_model_that_tests_its_trend_is_printed_whole():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(500, 5)), columns=list("abcde"))
    tree = ModelTreeRegressor().fit(X, np.maximum(X.sum(axis=1), 0) + 0.05 * rng.normal(size=500))
    assert tree.rules()[0].conditions[0].attribute.name == "trend"
    np.testing.assert_allclose(printed(tree, X), tree.predict(X), atol=1e-3)
    assert tree.n_coefficients_ == str(tree).count(" * ") + tree.n_leaves_ + 1
    np.testing.assert_allclose(tree.feature_importances_, 0.2, atol=0.08)


@pytest.mark.parametrize("nominal_tests", ["membership", "equality"])
def test_the_printed_classifier_is_the_classifier(messy, nominal_tests):
    X, y = messy(0)
    classes = pd.qcut(y, 3, labels=["<i>", "b", "it's"]).astype(str).rename("band")
    tree, later = TreeClassifier(nominal_tests=nominal_tests).fit(X, classes), queries(messy)
    assert (printed(tree, later, "band") == tree.predict(later)).all()


def test_each_row_meets_exactly_the_rule_of_its_leaf(messy):
    X, y = messy(1)
    tree, later = TreeClassifier(pruning=None).fit(X, y > y.median()), queries(messy)
    values, leaves = tree.schema_.read(later), tree.apply(later)
    for rule in tree.rules():
        merged = np.all([condition.holds(values) for condition in rule.merged], axis=0)
        assert (rule.holds(values) == (leaves == rule.node)).all()
        assert (merged == (leaves == rule.node)).all()
    assert tree.to_frame()["rows"].sum() == len(X)


def test_contributions_add_up_to_the_prediction(messy):
    tree, later = ModelTreeRegressor().fit(*messy(2)), queries(messy)
    explanations = [tree.explain(later.iloc[i]) for i in range(40)]
    sums = [explanation.terms["contribution"].sum() for explanation in explanations]
    np.testing.assert_allclose(sums, tree.predict(later[:40]), atol=1e-6)
    assert [explanation.rule.node for explanation in explanations] == list(tree.apply(later[:40]))
    assert any("bound" in explanation.terms.index for explanation in explanations)
    with pytest.raises(ValueError, match="one row"):
        tree.explain(later)


def test_the_frame_is_in_the_users_units():
    X = pd.DataFrame({"rows": np.arange(100.0) * 1000})
    frame = ModelTreeRegressor().fit(X, abs(X["rows"] / 1000 - 49.5)).to_frame()
    assert frame.columns.is_unique and frame["rows"].tolist() == [50, 50]
    np.testing.assert_allclose(sorted(frame.iloc[:, -1]), [-0.001, 0.001])


def test_users_text_stays_text():
    X = pd.DataFrame({"$x_1$": ["<b>", "Łódź", "c"] * 20})
    tree = TreeClassifier().fit(X, X["$x_1$"] == "<b>")
    markup = tree._repr_html_()
    assert "&lt;b&gt;" in markup and "<b>" not in markup
    ax = tree.plot(ax=Figure().subplots())
    ax.figure.draw_without_rendering()
    assert "$x_1$ == '<b>'" in [text.get_text() for text in ax.texts]
    assert not any(text.get_parse_math() for text in ax.texts)


def test_an_unfitted_tree_shows_its_parameters():
    assert str(ModelTreeRegressor(max_depth=2)) == "ModelTreeRegressor(max_depth=2)"
    assert "max_depth" in ModelTreeRegressor(max_depth=2)._repr_html_()
