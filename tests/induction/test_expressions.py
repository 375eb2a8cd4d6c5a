from itertools import product

import numpy as np
import pandas as pd
import pytest

from approx_lib.core.table import learn_table
from approx_lib.induction.construction.evidence import overlaps, pack, sizes
from approx_lib.induction.description import class_bits, recurring_bits
from approx_lib.induction.expressions import (
    All,
    AnyOf,
    Column,
    Count,
    Equal,
    Formula,
    Merged,
    Odd,
    Rows,
    Selector,
    expression_bits,
)

FRAME = pd.DataFrame(
    {
        "hat": ["red", "blue", "red", None, "grey"],
        "coat": ["red", "red", "white", None, "grey"],
        "age <b>": [10.0, 20.0, np.nan, 0.0, 40.0],
    }
)
ROWS = Rows(*learn_table(FRAME))
HAT, COAT, AGE = (Column(j, a, len(a.labels) or 4) for j, a in enumerate(ROWS.schema.attributes))
RED = frozenset([HAT.attribute.codes["red"]])
TESTS = Selector(HAT, "in", RED), Selector(AGE, "<=", 15.0), Equal((HAT, COAT))
LISTED = "hat == 'red', row['age <b>'] <= 15, hat == coat"


@pytest.mark.parametrize(
    ("expression", "text", "cells"),
    [
        (Selector(HAT, "not in", RED), "hat != 'red'", [0, 1, 0, 1, 1]),
        (Selector(AGE, ">", 15.0), "row['age <b>'] > 15", [0, 1, 0, 0, 1]),
        (Selector(AGE, "missing"), "missing(row['age <b>'])", [0, 0, 1, 0, 0]),
        # "red" has different codes in the two columns, and two gaps are not equal.
        (Equal((HAT, COAT)), "hat == coat", [1, 0, 0, 0, 1]),
        (All(TESTS), LISTED.replace(",", " and"), [1, 0, 0, 0, 0]),
        (AnyOf(TESTS), LISTED.replace(",", " or"), [1, 0, 1, 1, 1]),
        (Count(TESTS), f"count({LISTED})", [3, 0, 1, 1, 1]),
        (Odd(TESTS), f"odd({LISTED})", [1, 0, 1, 1, 1]),
        (
            Merged((HAT,), ((0.0, 2.0), (1.0,))),
            "group(hat, {'blue', 'red'}, {'grey'})",
            [0, 0, 0, np.nan, 1],
        ),
        (
            Formula("1 / {0}", np.reciprocal, (AGE,)),
            "1 / row['age <b>']",
            [0.1, 0.05, np.nan, np.nan, 0.025],
        ),
    ],
)
def test_text_and_values(expression, text, cells):
    assert str(expression) == text
    np.testing.assert_array_equal(ROWS[expression].astype(float), cells)


def test_a_conjunction_is_no_count_of_the_same_tests():
    assert len({All(TESTS), AnyOf(TESTS), Count(TESTS), Odd(TESTS), Count(TESTS)}) == 4


def test_a_definition_is_charged_for_every_part():
    # Name a column of 8, a label of 3, and "==" or "!=".
    assert expression_bits(TESTS[:1], 8) == pytest.approx(3 + np.log2(3) + 1)
    assert All(TESTS).size == 4
    assert expression_bits([All(TESTS)], 8) > expression_bits([All(TESTS[:2])], 8)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("dtype", [int, float])
def test_class_bits_is_a_complete_code(n_classes, dtype):
    sequences = product(range(n_classes), repeat=5)
    counts = np.array([np.bincount(s, minlength=n_classes) for s in sequences], dtype=dtype)
    assert (2 ** -class_bits(counts.T)).sum() == pytest.approx(1)


def test_words_get_cheaper_only_by_recurring():
    assert recurring_bits([(k, 4) for k in range(6)]) == 24
    # After the first, each x has the probability (x's so far + 1/16) / (words so far + 1).
    assert recurring_bits([("x", 4)] * 3) == pytest.approx(1 + 4 - np.log2(17 / 32 * 33 / 48))


@pytest.mark.parametrize("count", [1, 63, 64, 200])
def test_overlaps_are_a_product_of_matrices(count):
    first, second = np.random.default_rng(0).integers(2, size=(2, 7, count))
    np.testing.assert_array_equal(overlaps(pack(first), pack(second)), first @ second.T)
    np.testing.assert_array_equal(sizes(pack(first)), first.sum(axis=1))
