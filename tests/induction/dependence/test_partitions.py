import pickle

import numpy as np
import pandas as pd
import pytest

from approx_lib.core.version import SOURCE_DIGEST
from approx_lib.induction import ContingencyTables, association, relevance


@pytest.fixture(scope="module")
def data():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "id": np.arange(600),
            "town": np.sort(rng.choice(list("abcdefg"), 600)).astype(object),
            "length": rng.normal(size=600),
            "rooms": rng.integers(1, 5, 600),
            "sold": rng.random(600) < 0.3,
            "name": [f"n{k}" for k in range(600)],
            "day": pd.Timestamp("2024-01-01") + pd.to_timedelta(rng.integers(9, size=600), "D"),
        }
    )
    X.loc[:49, ["town", "length"]] = np.nan
    y = np.where(X.index > 500, "late", np.where(X["length"] > 0, "long", "short"))
    return X, y, rng.integers(1, 3, 600)


@pytest.mark.parametrize("order", [[0, 1, 2, 3, 4], [4, 1, 0, 3, 2]])
@pytest.mark.parametrize(
    ("argument", "power"), [("counts", 0), ("counts", 1), ("sample_weight", 0.5)]
)
@pytest.mark.parametrize("numeric", [False, True])
def test_the_sum_of_partitions_is_the_whole(data, order, argument, power, numeric):
    X, y, weights = data
    y, weights = X["length"].fillna(0).round(2).to_numpy() if numeric else y, weights**power
    cuts = [slice(0, 30), slice(30, 30), slice(30, 31), slice(31, 400), slice(400, None)]
    parts = [
        ContingencyTables.count(
            X[rows].infer_objects(), y[rows], pairs=True, **{argument: weights[rows]}
        )
        for rows in cuts
    ]
    total = sum(pickle.loads(pickle.dumps(parts[k])) for k in order)
    exactly = {"rtol": 1e-11, "atol": 1e-11}
    expected = relevance(X, y, **{argument: weights})
    pd.testing.assert_frame_equal(total.relevance(), expected, check_like=True, **exactly)
    expected = association(X, bias_correction=True, **{argument: weights})
    pd.testing.assert_frame_equal(total.association(bias_correction=True), expected, **exactly)


def test_without_a_class(data):
    X = data[0]
    total = ContingencyTables.count(X[:100]) + ContingencyTables.count(X[100:])
    pd.testing.assert_frame_equal(total.association(), association(X))
    with pytest.raises(ValueError, match="No class was counted"):
        total.relevance()


def test_partitions_that_do_not_match_are_refused(data):
    X, y, _ = data
    first = ContingencyTables.count(X, y)
    with pytest.raises(ValueError, match="same columns"):
        first + ContingencyTables.count(X.drop(columns="id"), y)
    with pytest.raises(ValueError, match="'rooms' has different types"):
        first + ContingencyTables.count(X.assign(rooms="many"), y)
    with pytest.raises(ValueError, match="different types"):
        first + ContingencyTables.count(X, X["rooms"])
    with pytest.raises(ValueError, match="pairs=True"):
        first.association()


def test_a_pickle_of_another_version_is_refused(data):
    written = pickle.dumps(ContingencyTables.count(data[0]))
    with pytest.raises(ValueError, match="another version"):
        pickle.loads(written.replace(SOURCE_DIGEST.encode(), b"0" * len(SOURCE_DIGEST)))
