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
    assert schema.extended(later.assign(size="L")).attributes[0].labels == ("blue", "red", "amber")
    with pytest.raises(ValueError, match="new level 'XL'.*ordered category"):
        schema.extended(later)


def test_new_levels_of_a_stream_take_their_place_in_the_order():
    def sizes(*levels):
        return pd.DataFrame({"size": pd.Categorical(levels, levels, ordered=True)})

    later = sizes("XS", "S", "M", "L", "XL")
    schema = learn_table(sizes("S", "L"))[0].extended(later)
    assert schema.read(later).ravel().tolist() == [-1, 0, 0.5, 1, 2]
    assert schema.attributes[0].decode(0.5) == "M"


@pytest.mark.parametrize(
    "cells, seconds",
    [
        (["1970-01-02", None, "1970-01-03 00:01"], [86400, NAN, 2 * 86400 + 60]),
        (["1970-01-01T02:00:00+01:00", "1970-01-01T00:00:01Z"], [3600, 1]),
        (["1970/01/02 00:00:05", "1970/02/01"], [86405, 31 * 86400]),
        (["1970-02", "1970-03"], [31 * 86400, 59 * 86400]),
        (pd.PeriodIndex(["1970Q2", None], freq="Q"), [90 * 86400, NAN]),
        ([datetime.time(0, 1), None, datetime.time(2, 0, 0, 500_000)], [60, NAN, 7200.5]),
    ],
)
def test_other_ways_to_write_a_time(cells, seconds):
    frame = pd.DataFrame({"when": cells})
    schema, values = learn_table(frame)
    np.testing.assert_array_equal(values[:, 0], seconds)
    np.testing.assert_array_equal([schema.read(frame[i : i + 1])[0] for i in frame.index], values)


def test_dates_may_be_text_in_training_and_parsed_later_or_the_reverse():
    text = pd.DataFrame({"day": ["2024-01-31", "2024-02-01"]})
    parsed = text.apply(pd.to_datetime)
    for first, later in [(text, parsed), (parsed, text)]:
        schema, values = learn_table(first)
        np.testing.assert_array_equal(schema.read(later), values)
    with pytest.raises(ValueError, match="'2024-02-30', which is no date"):
        schema.read(pd.DataFrame({"day": ["2024-02-30"]}))


def test_invisible_differences_make_no_new_label():
    cells = ["yes", "yes ", " yes", "caf\u00e9", "cafe\u0301", "caf\u00e9\u00a0"]
    examples = read_examples(pd.DataFrame({"g": cells}), cells, target="labels")
    assert examples.schema.attributes[0].labels == tuple(examples.classes) == ("caf\u00e9", "yes")
    assert examples.targets.tolist() == [1, 1, 1, 0, 0, 0]
    assert (
        len(learn_table([["San José"], ["San\u00a0José"], ["San  José"]])[0].attributes[0].labels)
        == 1
    )
    for dtype in (object, "category"):
        found = examples.schema.read(pd.DataFrame({"g": cells}, dtype=dtype))
        np.testing.assert_array_equal(found, examples.values)


def test_a_class_that_is_always_written_one_way_keeps_its_spelling():
    assert read_examples(np.eye(2), [" TRUE", "FALSE"], target="labels").classes[0] == " TRUE"


@pytest.mark.parametrize("names", [[0, 1, 2], [2, 0, 1], [5, 7, 9]])
def test_columns_named_by_numbers_are_found_by_name(names):
    frame = pd.DataFrame([[1.0, 2, 3], [4, 5, 6]], columns=names)
    schema, values = learn_table(frame)
    for order in (sorted(names), sorted(names, reverse=True)):
        np.testing.assert_array_equal(schema.read(frame[order]), values)
    np.testing.assert_array_equal(schema.read(frame.to_numpy()), values)
    with pytest.raises(ValueError, match="absent"):
        schema.read(frame.rename(columns={names[0]: 11}))


def test_rows_as_dicts_and_with_saved_row_numbers():
    frame = pd.DataFrame({"x": [1.5, 2.5], "g": ["b", "a"]})
    schema, values = learn_table(frame)
    for later in (
        frame.to_dict("records"),
        frame.to_dict("list"),
        frame.assign(**{"Unnamed: 0": 7}),
    ):
        np.testing.assert_array_equal(schema.read(later), values)
    np.testing.assert_array_equal(schema.read({"g": "a", "x": None}), [[NAN, 0]])


@pytest.mark.parametrize("dtype", [np.float64, np.float32])
def test_a_column_that_varies_only_by_rounding_is_constant(dtype):
    net = np.random.default_rng(0).uniform(10, 1000, 300).astype(dtype)
    frame = pd.DataFrame({"net": net, "rate": (net * 1.23 - net) / net})
    for table in (frame, frame.to_numpy()):
        values = learn_table(table)[1]
        assert frame["rate"].nunique() > 1 == len(np.unique(values[:, 1]))
        np.testing.assert_allclose(values, frame, rtol=1e-5)
        np.testing.assert_array_equal(values[:, 0], net)


def test_a_difference_that_should_be_zero_is_zero():
    a, b = np.random.default_rng(0).uniform(10, 1000, (2, 300))
    residue = (a + b) - a - b
    assert residue.any() and not learn_table(residue[:, None])[1].any()


def test_small_real_differences_are_kept():
    steps = np.arange(100.0)
    real = np.column_stack([1e15 + steps, 1.7e9 + steps / 1000, steps * 1e-20, steps == 51])
    np.testing.assert_array_equal(learn_table(real)[1], real)


def test_weights_sum_to_the_effective_number_of_examples():
    X, y = np.eye(3), [1, 2, 3]
    for scale in (1e-200, 1, 7, 1e200):
        assert read_examples(X, y, np.full(3, scale)).weights.tolist() == [1, 1, 1]
        weights = read_examples(X, y, np.array([1, 1, 4]) * scale).weights
        np.testing.assert_allclose(weights, np.array([1, 1, 4]) / 6 * (6**2 / 18))


def test_counts_are_repeated_rows():
    X, y, weights, counts = np.eye(3), np.arange(3), np.array([1, 2, 5]), [3, 1, 2]
    repeated = read_examples(*(np.repeat(a, counts, axis=0) for a in (X, y, weights)))
    summed = np.bincount(repeated.targets.astype(int), repeated.weights)
    np.testing.assert_allclose(read_examples(X, y, weights, counts).weights, summed)
    with pytest.raises(ValueError, match="counts is not whole.*row 1.*sample_weight"):
        read_examples(X, y, counts=[1, 0.5, 2])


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
