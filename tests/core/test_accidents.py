"""Files as people save them: read wrongly they are refused, and the advice mends them."""

import io
import re
import warnings

import numpy as np
import pandas as pd
import pytest

from approx_lib.core.examples import read_examples
from approx_lib.core.table import learn_table

FILES = {
    "decimal commas": ('price,n\n"1,5",1\n"2,25",2\n', "price", {"decimal": ","}),
    "thousands": ('price,n\n"1,500",1\n"2,250,000",2\n', "price", {"thousands": ","}),
    "both marks": ('price,n\n"1.500,5",1\n"2,5",2\n', "price", {"decimal": ",", "thousands": "."}),
    "spaces": ("price,n\n1 500,1\n250,2\n", "price", {"thousands": " "}),
    "a stray mark": ("price,n\n1.5,1\n?,2\n2.5,3\n", "price", {"na_values": ["?"]}),
    "a stray among counts": ("doors,n\n2,1\n-,2\n4,3\n", "doors", {"na_values": ["-"]}),
    "dates": ("day,n\n2024-01-31,1\n2024-02-01,2\n", "day", {"parse_dates": ["day"]}),
    "dates in words": ("day,n\n31 Jan 2024,1\n1 Feb 2024,2\n", "day", {"parse_dates": ["day"]}),
    "semicolons": ("a;b\n1;2\n3;4\n", "a;b", {"sep": ";"}),
    "tabs": ("a\tb\n1\t2\n3\t4\n", "a\\tb", {"sep": "\t"}),
    "row numbers": (",a\n0,1.5\n1,2.5\n", "Unnamed: 0", {"index_col": 0}),
}


def read(text, **arguments):
    return learn_table(pd.read_csv(io.StringIO(text), **arguments))


@pytest.mark.parametrize("accident", FILES)
def test_the_refusal_names_the_column_and_an_argument_that_works(accident):
    text, column, cure = FILES[accident]
    with pytest.raises(ValueError, match=re.escape(column)) as refusal:
        read(text)
    assert all(f"{name}={value!r}" in str(refusal.value) for name, value in cure.items())
    assert all(attribute.kind == "continuous" for attribute in read(text, **cure)[0].attributes)


@pytest.mark.parametrize(
    "text, cure",
    [
        ("Sales in 2024,,\na,b,c\n1,2,3\n", "skiprows="),
        ("Sales in 2024\na,b,c\n1,2,3\n4,5,6\n", "skiprows="),
        ("a,b\n1,2\na,b\n3,4\n", "skiprows="),
        ("price,n\n$5.50,1\n$7,2\n", "converters="),
        ("share,n\n5%,1\n7%,2\n", "converters="),
        ("mass,n\n" + "".join(f"{k} kg,1\n" for k in range(30)), "converters="),
    ],
)
def test_other_accidents(text, cure):
    with pytest.raises(ValueError, match=cure):
        read(text)


def test_a_row_of_totals():
    table = pd.DataFrame({"shop": list("abcdefg"), "staff": range(7), "sales": range(10, 17)})
    table.loc[7] = ["Total", table["staff"].sum(), table["sales"].sum()]
    with pytest.raises(ValueError, match="skipfooter=1"):
        read_examples(table[["shop", "staff"]], table["sales"])
    assert len(read_examples(table[["shop"]].assign(staff=range(8)), table["sales"]).targets) == 8


def test_the_target_is_checked_too():
    with pytest.raises(ValueError, match="'price' holds numbers as text.*decimal=','"):
        read_examples([[1], [2]], pd.Series(["1,5", "2,25"], name="price"))


@pytest.mark.parametrize(
    "labels",
    [
        ["1", "2", "3"],
        ["2", "4", "5more"],
        ["?", "N/A"],
        ["36 months", "60 months"],
        ["1. Low", "2. High"],
        ["a,b", "c:d"],
    ],
)
def test_real_labels_pass(labels):
    assert learn_table(pd.DataFrame({"g": labels}))[0].attributes[0].kind == "nominal"


@pytest.mark.parametrize("labels", [["1,5", "2,5"], ["2024-01-31", "2024-02-01"], ["Red", "red "]])
def test_a_category_is_always_labels(labels):
    with warnings.catch_warnings(action="error"):
        _, values = learn_table(pd.DataFrame({"g": labels}, dtype="category"))
    np.testing.assert_array_equal(values, [[0], [1]])


def test_lookalike_labels_are_pointed_out():
    with pytest.warns(UserWarning, match="'colour'.*'Red' and 'red '"):
        learn_table(pd.DataFrame({"colour": ["Red", "red ", "blue"]}))
    schema, _ = learn_table(pd.DataFrame({"colour": ["red", "blue"]}))
    with pytest.warns(UserWarning, match="'red' and 'RED'"):
        schema.read(pd.DataFrame({"colour": ["RED"]}))
