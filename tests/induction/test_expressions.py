from itertools import product

import numpy as np
import pandas as pd
import pytest

from approx_lib.core.table import learn_table
from approx_lib.induction.bitsets import overlaps, pack, sizes
from approx_lib.induction.codes import Word, class_bits, message_bits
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
            Merged((HAT,), (((0.0,), (2.0,)), ((1.0,),))),
            "group(hat, {'blue', 'red'}, {'grey'})",
            [0, 0, 0, np.nan, 1],
        ),
        (
            Merged((HAT, COAT), (((2.0, 1.0),), ((0.0, 1.0), (1.0, 0.0)))),
            "group((hat, coat), {('red', 'red')}, {('blue', 'red'), ('grey', 'grey')})",
            [0, 1, np.nan, np.nan, 1],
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
    assert TESTS[0].bits(8) == pytest.approx(3 + np.log2(3) + 1)
    assert All(TESTS).size == 4
    assert All(TESTS).bits(8) > All(TESTS[:2]).bits(8)


@pytest.mark.parametrize("n_classes", [2, 3])
@pytest.mark.parametrize("dtype", [int, float])
def test_class_bits_is_a_complete_code(n_classes, dtype):
    sequences = product(range(n_classes), repeat=5)
    counts = np.array([np.bincount(s, minlength=n_classes) for s in sequences], dtype=dtype)
    assert (2 ** -class_bits(counts.T)).sum() == pytest.approx(1)


def test_words_get_cheaper_only_by_recurring():
    assert message_bits([Word(4, "outcome", k) for k in range(6)]) == 24
    assert message_bits([Word(4, "outcome", "x")] * 6) < 12
    assert message_bits([Word(4)] * 6) == 24


@pytest.mark.parametrize("count", [1, 63, 64, 200])
def test_overlaps_are_a_product_of_matrices(count):
    first, second = np.random.default_rng(0).integers(2, size=(2, 7, count))
    np.testing.assert_array_equal(overlaps(pack(first), pack(second)), first @ second.T)
    np.testing.assert_array_equal(sizes(pack(first)), first.sum(axis=1))
