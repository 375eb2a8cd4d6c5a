import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pytest

from approx_lib.core.attribute import UNSEEN
from approx_lib.core.examples import read_examples
from approx_lib.core.table import FEW_ROWS, learn_table

NAN = np.nan
COLUMNS = {
    "floats": ([1.5, None], "continuous", [1.5, NAN]),
    "nullable": (pd.array([2, None], "Int64"), "continuous", [2, NAN]),
    "decimals": ([Decimal("1.5"), None], "continuous", [1.5, NAN]),
    "booleans": ([True, None, False], "ordinal", [1, NAN, 0]),
    "text": (["b", None, "a"], "nominal", [1, NAN, 0]),
    "digits": (["2", "1", "3"], "nominal", [1, 0, 2]),
    "category": (pd.Categorical([7, None, 5], [9, 7, 5]), "nominal", [1, NAN, 0]),
    "ordered": (pd.Categorical(["L", "S"], list("SML"), ordered=True), "ordinal", [2, 0]),
    "dates": ([datetime.date(1970, 1, 2), None], "continuous", [86400, NAN]),
    "zoned": (pd.to_datetime(["1970-01-01 09:00"]).tz_localize("Asia/Tokyo"), "continuous", [0]),
    "durations": (pd.to_timedelta(["2min", None]), "continuous", [120, NAN]),
}


@pytest.mark.parametrize("name", COLUMNS)
def test_each_kind_of_column(name):
    cells, kind, expected = COLUMNS[name]
    frame = pd.DataFrame({name: cells})
    schema, values = learn_table(frame)
    assert schema.attributes[0].kind == kind
    np.testing.assert_array_equal(values[:, 0], expected)
    for copies in (1, FEW_ROWS + 1):
        np.testing.assert_array_equal(
            schema.read(pd.concat([frame] * copies))[:, 0], expected * copies
        )
    assert schema.attributes[0].decode(values[0, 0]) in (frame[name][0], pd.Timestamp("1970-01-02"))


def test_later_labels():
    size = pd.Categorical(["S", "L"], ["S", "L"], ordered=True)
    schema, _ = learn_table(pd.DataFrame({"colour": ["red", "blue"], "size": size}))
    later = pd.DataFrame({"size": ["L", "XL"], "colour": ["amber", "red"]})
    np.testing.assert_array_equal(schema.read(later), [[UNSEEN, 1], [1, NAN]])
    assert schema.extended(later).attributes[0].labels == ("blue", "red", "amber")


def test_a_mixed_list_keeps_its_numbers_and_is_read_by_position():
    np.testing.assert_array_equal(learn_table([[1.5, "b"], [2.5, "a"]])[1], [[1.5, 1], [2.5, 0]])
    frame = pd.DataFrame({"x": [1.5, 2.5], "g": ["b", "a"]})
    schema, values = learn_table(frame)
    np.testing.assert_array_equal(schema.read(frame.to_numpy()), values)


@pytest.mark.parametrize(
    "before, after, message",
    [
        ([1.0, 2.0], ["x", "y"], "'a' held numbers in training"),
        (["1", "2"], [1, 2], "'a' held labels like '1' in training"),
        (
            pd.to_datetime(["2020-01-01"]),
            pd.to_datetime(["2020-01-01"], utc=True),
            "without a zone",
        ),
        (pd.to_datetime(["2020-01-01"]), [5.0], "'a' held times"),
    ],
)
def test_a_column_that_changes_its_type(before, after, message):
    with pytest.raises(ValueError, match=message):
        learn_table(pd.DataFrame({"a": before}))[0].read(pd.DataFrame({"a": after}))


@pytest.mark.parametrize("nothing", [None, NAN])
def test_a_column_that_was_empty_in_training(nothing):
    schema, _ = learn_table(pd.DataFrame({"pool": [nothing] * 2}))
    labels = pd.DataFrame({"pool": ["good", None]})
    assert np.isnan(schema.read(labels)).all()
    with pytest.raises(ValueError, match="'pool' was empty at first"):
        schema.extended(labels)
    with pytest.raises(ValueError, match="'pool' held numbers"):
        schema.extended(pd.DataFrame({"pool": [2.5]})).read(labels)


def test_missing_targets_are_counted_and_empty_rows_dropped():
    X = pd.DataFrame({"a": [1, NAN, 3, 4]}, index=list("pqrs"))
    assert read_examples(X, [1, NAN, 3, 4]).targets.tolist() == [1, 3, 4]
    with pytest.raises(ValueError, match=r"in 2 row\(s\), first in row 2 \(index r\)"):
        read_examples(X, [1, NAN, NAN, np.inf])


def test_a_label_with_no_weight_is_unseen():
    examples = read_examples(pd.DataFrame({"g": list("abc")}), [1, 2, 3], [1, 0, 2])
    assert examples.schema.attributes[0].labels == ("a", "c")
    with pytest.raises(ValueError, match="negative.*row 1"):
        read_examples([[1], [2]], [1, 2], [1, -1])
