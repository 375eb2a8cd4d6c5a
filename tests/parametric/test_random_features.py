import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from approx_lib import RandomThresholdFeatures


def held_out_score(X, y, **settings):
    model = make_pipeline(RandomThresholdFeatures(**settings), Ridge(0.1))
    return model.fit(X[::2], y[::2]).score(X[1::2], y[1::2])


@pytest.mark.parametrize("max_inputs", [None, 1, 3])
def test_features_match_the_definition(max_inputs):
    X = np.random.default_rng(0).uniform(-5, 15, size=(333, 6))
    model = RandomThresholdFeatures(max_inputs=max_inputs, ranges=(0, 10)).fit(X)
    expected = np.clip(X / 10, 0, 1) @ model.components_.T > model.thresholds_
    np.testing.assert_array_equal(model.transform(X), expected)
    inputs = set(np.count_nonzero(model.components_, axis=1))
    assert inputs == (set(range(1, max_inputs + 1)) if max_inputs else {6})


def test_without_offsets_only_the_direction_is_seen():
    settings = {"coefficients": "signs", "max_inputs": None, "ranges": (0, 1)}
    X = [[0.1, 0.2], [0.4, 0.8]]
    blind = RandomThresholdFeatures(offsets=False, **settings).fit(X)
    assert set(blind.components_.ravel()) == {-1, 1}
    np.testing.assert_array_equal(*blind.transform(X))
    assert not np.array_equal(*RandomThresholdFeatures(**settings).fit_transform(X))


def test_a_step_at_zero_gives_zero():
    model = RandomThresholdFeatures(offsets=False, ranges=(0, 1))
    assert not model.fit_transform([[0.0, 0.0]]).any()


def test_a_feature_of_one_column_parts_two_points_as_often_as_they_are_far():
    Phi = RandomThresholdFeatures(20_000, ranges=(0, 1)).fit_transform([[0.2], [0.5]])
    assert np.mean(Phi[0] != Phi[1]) == pytest.approx(0.3, abs=0.015)


def test_labels_and_gaps_interact_with_numbers():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame({"x": rng.random(2000), "g": rng.choice(["a", "b", "c", None], 2000)})
    y = np.select([frame["g"] == "b", frame["g"].isna()], [frame["x"], -frame["x"]], 0.3)
    assert held_out_score(frame, y, n_components=400) > 0.98


def test_spelling_is_irrelevant_even_when_labels_are_equally_frequent():
    frame = pd.DataFrame({"g": list("abcabc"), "h": list("uuuvvv")})
    renamed = frame.replace({"a": "z", "u": "y"})
    np.testing.assert_array_equal(*map(RandomThresholdFeatures().fit_transform, (frame, renamed)))


def test_a_first_gap_and_a_new_label_sit_in_the_middle():
    model = RandomThresholdFeatures(spacing="uniform").fit(
        pd.DataFrame({"x": [0, 4], "g": list("ab")})
    )
    Phi = model.transform(pd.DataFrame({"x": [2, np.nan], "g": ["new", None]}))
    middle = model.components_.sum(axis=1) / 2 > model.thresholds_
    np.testing.assert_array_equal(Phi, [middle, middle])


def test_one_outlier_does_not_squeeze_the_rest():
    x = np.random.default_rng(0).random(1000)
    y, x[0] = np.sin(6 * x), 1e9
    assert held_out_score(x[:, None], y) > 0.98


def test_too_many_features_are_refused():
    with pytest.raises(ValueError, match="would take .* Lower n_components"):
        RandomThresholdFeatures(10**10).fit([[0.0]])
